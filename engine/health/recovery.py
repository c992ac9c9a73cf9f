"""Keeping the project whole: watching the Rules, replaying the journal, and recovering from damage."""

from collections.abc import Iterator
from pathlib import Path
from threading import Event

from gsd_journal.adapters.disk.own_files import SPARE
from gsd_journal.domain.core.errors import Refusal
from gsd_journal.domain.core.items import KNOWLEDGE, Milestone
from gsd_journal.engine.core import catch_up, spare_sync
from gsd_journal.engine.core.as_json import Json
from gsd_journal.engine.core.open_journal import PendingRender
from gsd_journal.engine.core.workspace import Workspace
from gsd_journal.engine.git import pending_steps
from gsd_journal.engine.git.session import write_report
from gsd_journal.engine.health import doctor
from gsd_journal.journal.store.database import Damaged


def watch(workspace: Workspace, stop: Event | None) -> Iterator[list[Json]]:
    from gsd_journal.adapters.disk.watcher import saves

    seen = None
    with workspace.reading():
        folder = workspace.dirs.gsd
    for _ in saves(folder, stop or Event()):
        try:
            with workspace.reading() as state:
                log, changes = workspace.journal.log, []
                for position, record in log.select("position > ?", (log.head() if seen is None else seen,)):
                    if record.kind in KNOWLEDGE and (entry := state.remembered(record.item)):
                        changes.append(
                            {"position": position, "type": record.type, "id": entry.label, "text": entry.title}
                        )
                first, seen = seen is None, log.head()
        except Refusal as refusal:  # such as preferences caught in the middle of an edit
            workspace.notify(str(refusal))
            continue
        if changes or first:
            yield changes


def replay(workspace: Workspace, *, insist: bool = True) -> int:
    with workspace.locked():
        workspace.catch_up(writing=True, render=False)
        count = catch_up.replay_views(workspace)
        workspace.journal.mark_pending(PendingRender.CHECKOUT)
        workspace.publish(ordinary=True, insist=insist)
    with workspace.reading() as state:  # a migrated milestone was finished before it was added, and never had a report
        finished = [
            each.label for each in state.each(Milestone, status=("complete",)) if each.completed >= each.created
        ]
    for label in finished:
        if not (workspace.dirs.gsd / f"reports/{label}-report.html").exists():
            write_report(workspace, label)
    return count


def recover(workspace: Workspace, *, skip: bool = False) -> list[str]:
    done: list[str] = []
    if workspace.dirs.own.has_lasting(SPARE):
        workspace.expect_project()
    missing = not workspace.dirs.database.exists()
    try:
        with workspace.locked():
            workspace.dirs.own.bring_back()
            doctor.require_sound(workspace.journal)
            done += _mend_travelling_copy(workspace)
            replay(workspace, insist=False)
    except Damaged:
        done.append(_restore(workspace))
    if missing:
        done.append("Restored the database from its copies.")
    if skip:
        done += pending_steps.skip_failed(workspace)
    return done + pending_steps.resume(workspace, retry=True)


def _mend_travelling_copy(workspace: Workspace) -> Iterator[str]:
    """Write again each file that no longer holds what this clone wrote or read. A power cut can leave one empty."""
    journal, dirs = workspace.journal, workspace.dirs
    for name in doctor.unsound_files(journal):
        original = journal.copy.original(name)
        if original or not (dirs.events / name).lstat().st_size:
            place = dirs.own.set_aside([dirs.events / name])
            if original:
                journal.copy.files.write(name, original)
            assert place
            yield f"Wrote the events of .gsd/journal/events/{name} again. The damaged file is in {dirs.shown(place)}/"


def _restore(workspace: Workspace) -> str:
    dirs = workspace.dirs
    if not (dirs.has_events() or dirs.own.has_lasting(SPARE) or workspace.preferences.journal_url):
        raise Refusal(
            f"{dirs.database} is damaged, and {dirs.events} holds nothing to restore it from, so it was left as it is. "
            "Bring that folder back from git or a backup, and run gsd recover again."
        )
    with workspace.locked(opening=False):
        workspace.close()
        place = dirs.own.set_aside([Path(f"{dirs.database}{suffix}") for suffix in ("", "-wal", "-shm")])
    assert place
    with workspace.locked():
        workspace.catch_up()
        spare_sync.take_from(workspace.journal, place / dirs.database.name)  # it may have been a command ahead
        replay(workspace, insist=False)
    return f"Restored the database from its copies. The damaged one is in {dirs.shown(place)}/"
