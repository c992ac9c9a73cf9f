"""Keeping the project whole: replaying the journal, and recovering from damage."""

from collections.abc import Iterator
from pathlib import Path

from gsd_journal.adapters.disk.own_files import SPARE
from gsd_journal.domain.core.errors import Run, Unavailable
from gsd_journal.domain.core.items import Milestone
from gsd_journal.engine.core import catch_up, spare_sync
from gsd_journal.engine.core.pending_render import PendingRender
from gsd_journal.engine.core.workspace import Workspace
from gsd_journal.engine.git import pending_steps
from gsd_journal.engine.git.session import write_report
from gsd_journal.engine.health import doctor
from gsd_journal.journal.store.database import Damaged
from gsd_journal.journal.store.integrity import require_sound


def replay(workspace: Workspace, *, insist: bool = True) -> int:
    with workspace.locked():
        workspace.catch_up(writing=True, render=False)
        count = catch_up.replay_views(workspace.journal)
        workspace.journal.mark_pending(PendingRender.CHECKOUT)
        workspace.publish(ordinary=True, insist=insist)
    with workspace.reading() as state:  # a migrated milestone was finished before it was added, and never had a report
        finished = [each.label for each in state.each(Milestone, status=("complete",)) if not each.came_complete]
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
            require_sound(workspace.journal.database)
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
        raise Unavailable(
            f"{dirs.database} is damaged, and {dirs.events} holds nothing to restore it from, so it was left as it is. "
            "Bring that folder back from git or a backup, and run ",
            Run("gsd recover"),
            " again.",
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
