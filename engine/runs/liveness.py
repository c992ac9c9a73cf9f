"""Who is alive, told only by locks that the system releases. No process id is ever trusted."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from time import monotonic, sleep
from typing import TYPE_CHECKING, Literal

from gsd_journal.adapters.disk import locks
from gsd_journal.adapters.disk.project_dirs import ProjectDirs
from gsd_journal.domain.core.errors import Refusal
from gsd_journal.domain.core.items import PROJECT, Claimable
from gsd_journal.domain.core.state import State
from gsd_journal.domain.runs.attempts import Attempt, running
from gsd_journal.engine.core.workspace import Workspace, now

if TYPE_CHECKING:
    from gsd_journal.domain.core.event import Context, Deciding

LockKind = Literal["attempt", "milestone", "checkout", "slot", "coordinator"]
MOMENT = 0.25
"""Seconds to wait for a lock that somebody may only be looking at, or whose holder was killed just now."""


def _lock(subject: LockKind, name: str) -> str:
    return f"running/{subject}-{name}.lock"


def holding(
    dirs: ProjectDirs, subject: LockKind, name: str, wait: float = MOMENT, otherwise: Refusal | None = None
) -> AbstractContextManager[int]:
    return locks.holding(dirs, _lock(subject, name), wait, otherwise)


@contextmanager
def attempting(workspace: Workspace, uid: str) -> Iterator[int]:
    """Show that an attempt is alive. One that is left unended, as by Ctrl-C, is ended as if it had been killed."""
    try:
        with holding(workspace.dirs, "attempt", uid) as descriptor:
            yield descriptor
    finally:
        workspace.dirs.own.delete(workspace.dirs.runtime / _lock("attempt", uid))  # its name is never used again
        with suppress(Refusal):  # the next run would do the same
            sweep(workspace)


def held(dirs: ProjectDirs, subject: LockKind, name: str) -> bool:
    return locks.holder_note(dirs, _lock(subject, name)) is not None


def write_pid(lock: int, pid: int) -> None:
    """Note in a lock's file which process holds it. That is only ever shown to people."""
    os.pwrite(lock, str(pid).ljust(16).encode(), 0)


def holder_pid(dirs: ProjectDirs, subject: LockKind, name: str) -> int | None:
    text = (locks.holder_note(dirs, _lock(subject, name)) or b"").strip()
    return int(text) if text.isdigit() else None


def alive(workspace: Workspace, state: State, attempt: Attempt, time: str) -> bool:
    """Another clone's locks are out of sight, so its attempt is taken to run for as long as its claim lasts."""
    if held(workspace.dirs, "attempt", attempt.uid):
        return True
    unit = state.get(attempt.parent or PROJECT)
    claimed = isinstance(unit, Claimable) and unit.holder(time, attempt.work) is not None
    return claimed and attempt.stream not in workspace.journal.streams()


def abandoned(workspace: Workspace, state: State, time: str, unit: str | None = None) -> list[Attempt]:
    return [attempt for attempt in running(state, unit) if not alive(workspace, state, attempt, time)]


def interrupted(workspace: Workspace, state: State, time: str) -> set[str]:
    """The uids of the units whose claim has outlasted its run."""
    return {attempt.parent for attempt in abandoned(workspace, state, time)}


def end_abandoned(workspace: Workspace, context: "Context", unit: str | None = None) -> "Deciding[None]":
    """A run that was killed holds nothing back."""
    for attempt in abandoned(workspace, context.state, context.now, unit):
        from gsd_journal.domain.runs.attempt_events import end

        yield from end(context, attempt, "interrupted")


def sweep(workspace: Workspace) -> None:
    """End the attempts whose process is gone, which frees their units."""
    with workspace.reading() as state:
        found = abandoned(workspace, state, now())
    if found:
        workspace.write(lambda context: end_abandoned(workspace, context))


def sweep_patiently(workspace: Workspace) -> None:
    """For a run that may follow a kill at once: a killed attempt's lock is held until its agent has been ended too."""
    with workspace.reading() as state:
        uids = [attempt.uid for attempt in running(state)]
    deadline = monotonic() + MOMENT
    while any(held(workspace.dirs, "attempt", uid) for uid in uids) and monotonic() < deadline:
        sleep(MOMENT / 25)
    sweep(workspace)
