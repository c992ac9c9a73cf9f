"""Keeping the project whole: watching the Rules, replaying the journal, and recovering from damage."""

from collections.abc import Iterator
from pathlib import Path
from threading import Event

from gsd_journal.adapters.own_files import SPARE
from gsd_journal.domain.errors import Refusal
from gsd_journal.domain.items import KNOWLEDGE, Milestone
from gsd_journal.engine import catching_up, doctor, spare, steps
from gsd_journal.engine.git.session import write_report
from gsd_journal.engine.journal import Owed
from gsd_journal.engine.reading import Json
from gsd_journal.engine.workspace import Workspace
from gsd_journal.journal.database import Damaged


def watch(workspace: Workspace, stop: Event | None) -> Iterator[list[Json]]:
    from gsd_journal.adapters.watcher import saves

    seen = None
    with workspace.reading():
        folder = workspace.home.gsd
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
        count = catching_up.replay_views(workspace)
        workspace.journal.owe(Owed.CHECKOUT)
        workspace.publish(ordinary=True, insist=insist)
    with workspace.reading() as state:  # a migrated milestone was finished before it was added, and never had a report
        finished = [
            each.label for each in state.each(Milestone, status=("complete",)) if each.completed >= each.created
        ]
    for label in finished:
        if not (workspace.home.gsd / f"reports/{label}-report.html").exists():
            write_report(workspace, label)
    return count


def recover(workspace: Workspace, *, skip: bool = False) -> list[str]:
    done: list[str] = []
    if workspace.home.own.has_lasting(SPARE):
        workspace.expect_project()
    missing = not workspace.home.database.exists()
    try:
        with workspace.locked():
            workspace.home.own.bring_back()
            doctor.require_sound(workspace.journal)
            done += _mend_travelling_copy(workspace)
            replay(workspace, insist=False)
    except Damaged:
        done.append(_restore(workspace))
    if missing:
        done.append("Restored the database from its copies.")
    if skip:
        done += steps.skip_failed(workspace)
    return done + steps.resume(workspace, retry=True)


def _mend_travelling_copy(workspace: Workspace) -> Iterator[str]:
    """Write again each file that no longer holds what this clone wrote or read. A power cut can leave one empty."""
    journal, home = workspace.journal, workspace.home
    for name in doctor.unsound_files(journal):
        original = journal.copy.original(name)
        if original or not (home.events / name).lstat().st_size:
            place = home.own.set_aside([home.events / name])
            if original:
                journal.copy.files.write(name, original)
            assert place
            yield f"Wrote the events of .gsd/journal/events/{name} again. The damaged file is in {home.shown(place)}/"


def _restore(workspace: Workspace) -> str:
    home = workspace.home
    if not (home.has_events() or home.own.has_lasting(SPARE) or workspace.preferences.journal_url):
        raise Refusal(
            f"{home.database} is damaged, and {home.events} holds nothing to restore it from, so it was left as it is. "
            "Bring that folder back from git or a backup, and run gsd recover again."
        )
    with workspace.locked(opening=False):
        workspace.close()
        place = home.own.set_aside([Path(f"{home.database}{suffix}") for suffix in ("", "-wal", "-shm")])
    assert place
    with workspace.locked():
        workspace.catch_up()
        spare.take_from(workspace.journal, place / home.database.name)  # it may have been a command ahead
        replay(workspace, insist=False)
    return f"Restored the database from its copies. The damaged one is in {home.shown(place)}/"
