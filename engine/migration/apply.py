"""Carrying out a migration so that a kill at any point leaves the old project, or one that a second run finishes."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from fnmatch import fnmatch
from pathlib import Path

from gsd_journal.adapters.codebase.scan import survey
from gsd_journal.adapters.disk import files, locks, scaffold
from gsd_journal.adapters.disk.event_files import EventFiles
from gsd_journal.adapters.disk.own_files import BACKUPS, DATABASE
from gsd_journal.adapters.disk.project_dirs import ProjectDirs, rule_against_journal
from gsd_journal.adapters.disk.rendered_files import digest
from gsd_journal.adapters.git.queries import paths
from gsd_journal.adapters.importers import to_events
from gsd_journal.adapters.importers.gsd.gsd_files import BEFORE
from gsd_journal.adapters.preferences import preference_files
from gsd_journal.adapters.preferences.writer import with_settings
from gsd_journal.domain.core.errors import Refusal, WrongState
from gsd_journal.domain.core.event import Context, Deciding, filled
from gsd_journal.domain.core.items import KNOWLEDGE, PROJECT, Document, Slice
from gsd_journal.domain.records import knowledge
from gsd_journal.domain.records.documents import derived_uid
from gsd_journal.domain.records.migration_origin import ORIGIN, SourceKind, is_gsd
from gsd_journal.domain.records.settings import Migrated as MigratedEvent
from gsd_journal.domain.records.settings import initialise
from gsd_journal.engine.core import knowledge_import, knowledge_sync, presence
from gsd_journal.engine.core.workspace import WRITER_WAIT, Workspace
from gsd_journal.engine.health.doctor import tracked_runtime_files
from gsd_journal.engine.migration import sources
from gsd_journal.engine.migration.preview import MigrationPlan, MigrationResult
from gsd_journal.engine.records import codebase
from gsd_journal.journal.sync import event_file
from gsd_journal.journal.views.current import Views
from gsd_journal.journal.views.updater import views_of
from gsd_journal.projections.document_paths import loose_role, usual_folder
from gsd_journal.projections.documents.codebase_reader import CodebaseNotes

_WHOLE = "migrate-*.db"
"""Under `runtime/`, a finished journal that is still to take the place of GSD Pi's database."""


def migrate(
    workspace: Workspace,
    path: str | os.PathLike[str] | None,
    source: SourceKind | None,
    choose: sources.Chooser | None,
    dry_run: bool,
    approve: Callable[[MigrationResult], object] | None,
) -> MigrationResult:
    workspace.close()
    if path is None and not workspace.dirs.gsd.is_dir() and (service := workspace.dirs.nearest(".planning")):
        old = workspace.dirs  # in a monorepo, the project begins beside its plans
        workspace.dirs = ProjectDirs(old.root / service.relative_to(old.checkout), service, old.start)
    dirs = workspace.dirs
    with workspace.starting(dry_run=dry_run):
        backup = None if dry_run else _change_over(workspace)
        pi = presence.is_foreign(dirs.gsd / DATABASE)
        with _journal_so_far(workspace, pi) as state:
            plan = sources.plan(dirs, path, source, choose, state, pi)
            head = 0 if pi or state is None else workspace.journal.log.last_visible()
        result = plan.preview()
        work = pi or not plan.repeated
        if dry_run:
            return result
        if work and approve:
            approve(result)
        if work:
            backup = _apply(workspace, plan, pi, head) or backup
        _finish(workspace)
        result["backup"], result["changed"] = backup, work or bool(backup)
        return result


@contextmanager
def _journal_so_far(workspace: Workspace, pi: bool) -> Iterator[Views | None]:
    dirs = workspace.dirs
    folder = EventFiles(dirs)
    travelled = sorted(folder.names())
    if pi and travelled:  # a teammate has migrated, and the database here is still the old one
        events = (event for name in travelled for event in event_file.parse(folder.read(name)))
        lines = {(record.stream, record.version): line for record, line in events}
        yield views_of(enumerate(lines.values(), 1))
    elif not pi and (travelled or dirs.database.exists()):
        with workspace.reading() as state:
            yield state if workspace.journal.log.head() else None
    else:
        yield None


def _apply(workspace: Workspace, plan: MigrationPlan, pi: bool, head: int) -> str | None:
    dirs, name = workspace.dirs, time.strftime("migrate-%Y%m%d-%H%M%S")
    with locks.holding(dirs, "migration.lock", WRITER_WAIT):
        if pi and not presence.is_foreign(dirs.gsd / DATABASE):
            raise _overtaken()
        saved = _take_settings_over(workspace, plan, name)
        for displaced in plan.displaced:
            _back_up(dirs, name, displaced)
        if not pi:
            _record(workspace, plan, head)
            return f"{BACKUPS}/{name}" if plan.displaced or saved else None
        for leftover in _in_runtime(dirs, "migrating.db*"):
            files.delete(leftover)
        staged = ProjectDirs(dirs.root, dirs.checkout, dirs.start, staged_database=dirs.runtime / "migrating.db")
        with closing(workspace.another(staged, workspace.notify)) as builder:  # which folds its write-ahead log in
            builder.founding, builder.progress = True, workspace.progress
            _record(builder, plan, None)
        files.move(staged.database, dirs.runtime / f"{name}.db")
        return _change_over(workspace)


def _take_settings_over(workspace: Workspace, plan: MigrationPlan, backup: str) -> bool:
    """It comes before the journal, so that no kill leaves private plans where they would be committed.

    It says whether there was a file before, which is then kept in the backup.
    """
    dirs = workspace.dirs
    path = preference_files.file_in(dirs.gsd)
    before = files.read(path) if plan.settings or plan.preferences else None
    if before is not None:
        files.replace(copy := dirs.root / BACKUPS / backup / path.name, before)
        dirs.own.keep(copy)
    if plan.settings or plan.preferences:
        scaffold.write_preferences(dirs)
        files.replace(path, with_settings(path, plan.settings, plan.preferences), dirs.runtime)
    if not workspace.preferences.git.commit_docs:
        scaffold.keep_git_files(dirs, workspace.preferences.git)
        if is_gsd(plan.source):
            _keep_source_private(workspace, plan.shown_as)
    return before is not None


def _keep_source_private(workspace: Workspace, source: str) -> None:
    """A closeout commits all that git does not ignore, and would take the old copy of the plans for code."""
    dirs = workspace.dirs
    folder = Path(os.path.normpath(dirs.root / source))
    inside = dirs.top and folder.is_relative_to(dirs.top) and source != ".gsd"
    if inside and paths(folder, "ls-files", "--others", "--exclude-standard"):
        scaffold.exclude(dirs, folder)
        workspace.notify(f"The plans are private, so git now ignores {source} too, by a line in its info/exclude.")


def _overtaken() -> Refusal:
    return WrongState(
        "The project changed while the migration was being planned, so nothing was written. Run it again."
    )


def _change_over(workspace: Workspace) -> str | None:
    """Put a finished journal in the place of GSD Pi's database, and say where that went."""
    dirs = workspace.dirs
    if not _in_runtime(dirs, _WHOLE):
        return None
    with workspace.locked(opening=False):
        for whole in _in_runtime(dirs, _WHOLE):
            for name in ("STATE.md", "gsd.db-shm", "gsd.db-wal", "gsd.db-journal", "gsd.db"):
                _back_up(dirs, whole.stem, name)
            files.move(whole, dirs.database)
            return f"{BACKUPS}/{whole.stem}"
    return None


def _in_runtime(dirs: ProjectDirs, pattern: str) -> list[Path]:
    return [dirs.runtime / name for name in files.names(dirs.runtime) if fnmatch(name, pattern)]


def _back_up(dirs: ProjectDirs, folder: str, name: str) -> None:
    if os.path.lexists(dirs.gsd / name):
        files.move(dirs.gsd / name, target := dirs.root / BACKUPS / folder / name)
        dirs.own.keep(target)


def _record(workspace: Workspace, plan: MigrationPlan, head: int | None) -> None:
    with workspace.locked():
        workspace.catch_up(writing=True, render=False)
        if head is not None and workspace.journal.log.last_visible() != head:
            raise _overtaken()
        if not plan.repeated or any(plan.counts().values()):
            workspace.record(lambda context: _reporting(workspace, plan, _events(workspace, plan, context)))
        # The engine reads and writes these two by name, so a link there would be followed after all.
        dirs, named = workspace.dirs, {"KNOWLEDGE.md", "STATE.md"}.intersection(plan.links)
        if place := dirs.own.set_aside([dirs.gsd / name for name in named]):
            workspace.notify(f"A symlink stood where the engine writes a file. It is now in {dirs.shown(place)}/")


def _events(workspace: Workspace, plan: MigrationPlan, context: Context) -> Deciding[None]:
    found_project, journal = plan.found_project, workspace.journal
    if context.state.get(PROJECT) is None:
        yield from initialise(context, found_project.layout)
    folders = {
        unit.uid: folder
        for unit, folder in found_project.folders.items()
        if not (unit.kind is Slice and folder.endswith(f"/slices/{unit.label}"))
        and folder != usual_folder(found_project.layout, unit.label)
    }
    yield MigratedEvent(source=plan.source, **filled({"folders": folders, "reserved": plan.links})).of(ORIGIN)
    yield from to_events.items(context, found_project)
    yield from to_events.documents(context, found_project)
    if notes := found_project.knowledge:
        yield from knowledge_import.take_in(
            journal, context, notes.text, kinds=KNOWLEDGE, original=notes.text, path=notes.path
        )
    for entry in found_project.knowledge_entries:
        uid = derived_uid(plan.source, entry.kind, entry.text)
        yield from knowledge.add(
            context, knowledge.SORTS[entry.kind], entry.text, entry.details, label=entry.label, uid=uid
        )
    if plan.codebase_map:
        yield from codebase.record(context, survey(workspace.dirs.checkout, workspace.notify), CodebaseNotes({}, {}))
    if plan.source == ".gsd":  # what stands there is now the journal's, and not a hand edit
        disk = journal.rendered_files()
        for document in (*found_project.documents, *filter(None, [found_project.knowledge])):
            if document.source == f".gsd/{document.path}":
                slot = knowledge_sync.SLOT if document is found_project.knowledge else to_events.slot_of(document)
                disk.remember(document.path, digest(document.text.encode()), slot)


def _reporting(workspace: Workspace, plan: MigrationPlan, events: Deciding[None]) -> Deciding[None]:
    report = workspace.progress or (lambda done, total: None)
    total = sum(count for name, count in plan.counts().items() if not name.endswith(("_done", "notes"))) + 1
    done = 0
    for new in events:
        yield new
        if new.event.creates and (done := done + 1) % 50 == 0:
            report(min(done, total - 1), total)
    report(total, total)


def _finish(workspace: Workspace) -> None:
    """What follows the journal. All of it is safe to repeat."""
    dirs = workspace.dirs
    with workspace.locked():
        workspace.catch_up(writing=True, render=False)
        scaffold.write_preferences(dirs)
        git = workspace.preferences.git
        scaffold.keep_git_files(dirs, git)
        with workspace.reading() as state:
            old = state.named(Document, loose_role(f"{BEFORE}/STATE.md"))
        if old and files.read(dirs.gsd / "STATE.md") == old.text.encode():  # or it would be taken for a hand edit
            files.delete(dirs.gsd / "STATE.md")
        workspace.publish(ordinary=True)
    if dirs.git_dir and git.commit_docs:
        _advise_on_git(workspace)
    elif dirs.git_dir and not dirs.linked and paths(dirs.gsd, "ls-files"):
        workspace.notify("The plans are private, but git still tracks files in .gsd/. Run: git rm -r --cached .gsd")


def _advise_on_git(workspace: Workspace) -> None:
    dirs = workspace.dirs
    if rule := rule_against_journal(dirs.gsd):
        workspace.notify(
            f"{rule.rpartition(':')[0]} makes git ignore the journal, and was left as it is. So the project's state "
            "stays in this clone, and no other has any of it. To share it, remove that line."
        )
    for finding in tracked_runtime_files(dirs):
        workspace.notify(f"{finding.message} Run: {finding.cure}")
