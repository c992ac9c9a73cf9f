"""Bringing in what was written outside the journal: another tool's project, or one hand-edited document."""

from collections.abc import Callable
from os import PathLike
from typing import Literal, TypedDict

from gsd_journal.engine.core.workspace import Workspace


class Remark(TypedDict):
    path: str
    line: int | None
    message: str


class MigrationResult(TypedDict):
    source: str
    """The folder that was read."""
    layout: str
    counts: dict[str, int]
    """What is new to the journal."""
    remarks: list[Remark]
    """Every judgement call."""
    text_only: list[str]
    """The documents that go in whole, but from which no item was read."""
    left: list[str]
    """What is not a document, and stays out of the journal."""
    backup: str | None
    """Where GSD Pi's database went."""
    changed: bool


class ImportResult(TypedDict):
    path: str
    changes: list[str]
    changed: bool


class Migration:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def migrate(
        self,
        path: str | PathLike[str] | None = None,
        *,
        source: Literal["gsd", "planning"] | None = None,
        dry_run: bool = False,
        approve: Callable[[MigrationResult], object] | None = None,
    ) -> MigrationResult:
        """Take in this project's `.gsd/` or `.planning/`, or the one at `path`, as one command.

        `approve` is shown the plan before anything is written, and stops the migration by raising.
        """
        from gsd_journal.engine.migration.apply import migrate

        return migrate(self._workspace, path, source, dry_run, approve)

    def import_file(
        self,
        file: str | PathLike[str],
        *,
        dry_run: bool = False,
        approve: Callable[[ImportResult], object] | None = None,
    ) -> ImportResult:
        """Take in what was changed by hand in a document under `.gsd/`, or in a quarantined copy of one."""
        from gsd_journal.engine.migration.import_file import import_file

        return import_file(self._workspace, file, dry_run, approve)
