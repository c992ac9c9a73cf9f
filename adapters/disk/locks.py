"""Locks that the operating system releases when their holder dies, so that none is ever stale.

Each is named by its path under `runtime/`. Its file outlasts `git clean`, or two processes could each hold their own.
"""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager

from gsd_journal.adapters.disk.project_dirs import ProjectDirs
from gsd_journal.domain.core.errors import Refusal


class Busy(Refusal):
    """Another process held a lock for longer than we would wait."""


@contextmanager
def holding(dirs: ProjectDirs, name: str, wait: float) -> Iterator[int]:
    """Hold a lock, and give its descriptor. A child that is passed it keeps the lock alive."""
    with dirs.own.lasting(name) as descriptor:
        deadline, pause = time.monotonic() + wait, 0.0005
        while not take(descriptor):
            if time.monotonic() >= deadline:
                raise Busy(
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
            return None if take(descriptor, fcntl.LOCK_SH) else os.pread(descriptor, 64, 0)
    except FileNotFoundError:
        return None


def take(descriptor: int, kind: int = fcntl.LOCK_EX) -> bool:
    try:
        fcntl.flock(descriptor, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
