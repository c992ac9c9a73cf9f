"""Locks that the operating system releases when their holder dies, so that none is ever stale.

Each is named by its path under `runtime/`. Its file outlasts `git clean`, or two processes could each hold their own.
"""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager

from gsd_journal.adapters.disk.fingerprints import checksum
from gsd_journal.adapters.disk.project_dirs import ProjectDirs
from gsd_journal.domain.core.errors import Refusal


class Busy(Refusal):
    """Another process held a lock for longer than we would wait."""

    code = "busy"


@contextmanager
def holding(dirs: ProjectDirs, name: str, wait: float, otherwise: Refusal | None = None) -> Iterator[int]:
    """Hold a lock, or raise `otherwise` or `Busy`. A child that is passed its descriptor keeps the lock alive."""
    with dirs.own.lasting(name) as descriptor:
        deadline, pause = time.monotonic() + wait, 0.0005
        while not _take(descriptor):
            if time.monotonic() >= deadline:
                raise otherwise or Busy(
                    f"Another gsd process has held {dirs.runtime / name} for over {wait:g} seconds, and nothing was "
                    "recorded. Try again when it has finished."
                )
            time.sleep(pause)
            pause = min(pause * 2, 0.01)
        yield descriptor


@contextmanager
def in_turn(dirs: ProjectDirs, name: str, wait: float) -> Iterator[int]:
    """As `holding`, but a process that locks again and again cannot starve another: all queue at a gate."""
    with holding(dirs, f"{name}.gate", wait) as gate, holding(dirs, name, wait) as descriptor:
        fcntl.flock(gate, fcntl.LOCK_UN)
        yield descriptor


def holder_note(dirs: ProjectDirs, name: str) -> bytes | None:
    """What the holder of a lock has written into its file, or nothing if nobody holds it. No file is made."""
    try:
        with dirs.own.lasting(name, create=False) as descriptor:
            return None if _take(descriptor, fcntl.LOCK_SH) else os.pread(descriptor, 64, 0)
    except FileNotFoundError:
        return None


@contextmanager
def occupying(dirs: ProjectDirs, worktree: str) -> Iterator[int]:
    """Mark a worktree as in use, as any number may. A child that is passed the descriptor keeps the mark if we die."""
    with _occupancy(dirs, worktree) as descriptor:
        fcntl.flock(descriptor, fcntl.LOCK_SH)
        yield descriptor


@contextmanager
def vacant(dirs: ProjectDirs, worktree: str) -> Iterator[bool]:
    """Whether nobody is in a worktree. If so, nobody can enter meanwhile."""
    with _occupancy(dirs, worktree) as descriptor:
        yield _take(descriptor)


def in_use(dirs: ProjectDirs, worktree: str) -> bool:
    with vacant(dirs, worktree) as free:
        return not free


@contextmanager
def _occupancy(dirs: ProjectDirs, worktree: str) -> Iterator[int]:
    with dirs.own.lasting(f"occupied/{checksum(os.fsencode(worktree.lower()))}") as descriptor:
        try:
            yield descriptor
        finally:
            fcntl.flock(descriptor, fcntl.LOCK_UN)  # also for whatever a child left running


def _take(descriptor: int, kind: int = fcntl.LOCK_EX) -> bool:
    try:
        fcntl.flock(descriptor, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
