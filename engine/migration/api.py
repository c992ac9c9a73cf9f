"""Bringing in what was written outside the journal: another tool's project, or one hand-edited document."""

from collections.abc import Callable
from os import PathLike

from gsd_journal.domain.records.migration_origin import SourceKind
from gsd_journal.engine.core.workspace import Subject
from gsd_journal.engine.migration.apply import migrate
from gsd_journal.engine.migration.import_file import ImportResult, import_file
from gsd_journal.engine.migration.preview import MigrationResult


class Migration(Subject):
    def migrate(
        self,
        path: str | PathLike[str] | None = None,
        *,
        source: SourceKind | None = None,
        dry_run: bool = False,
        approve: Callable[[MigrationResult], object] | None = None,
        choose: Callable[[list[SourceKind]], SourceKind] | None = None,
    ) -> MigrationResult:
        """Take in this project's `.gsd/`, `.planning/` or tracker, or the one at `path`, as one command.

        `approve` is shown the plan before anything is written, and stops the migration by raising. `choose` is asked
        where there are several sources.
        """
        return migrate(self._workspace, path, source, choose, dry_run, approve)

    def import_file(
        self,
        file: str | PathLike[str],
        *,
        dry_run: bool = False,
        approve: Callable[[ImportResult], object] | None = None,
    ) -> ImportResult:
        """Take in what was changed by hand in a document under `.gsd/`, or in a quarantined copy of one."""
        return import_file(self._workspace, file, dry_run, approve)
