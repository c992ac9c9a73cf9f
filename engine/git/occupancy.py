"""Who is in a worktree: any number of shared locks, which the system releases, against one that removes it."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager

from gsd_journal.adapters import locks
from gsd_journal.adapters.fingerprints import checksum
from gsd_journal.adapters.home import Home


@contextmanager
def occupying(home: Home, name: str) -> Iterator[int]:
    """Mark a worktree as in use. A child that is passed the descriptor keeps the mark if we are killed."""
    with _opened(home, name) as descriptor:
        fcntl.flock(descriptor, fcntl.LOCK_SH)
        yield descriptor


@contextmanager
def vacant(home: Home, name: str) -> Iterator[bool]:
    """Whether nobody is in it. If so, nobody can enter meanwhile."""
    with _opened(home, name) as descriptor:
        yield locks.take(descriptor)


def in_use(home: Home, name: str) -> bool:
    with vacant(home, name) as free:
        return not free


@contextmanager
def _opened(home: Home, name: str) -> Iterator[int]:
    with home.own.lasting(f"occupied/{checksum(os.fsencode(name.lower()))}") as descriptor:
        try:
            yield descriptor
        finally:
            fcntl.flock(descriptor, fcntl.LOCK_UN)  # also for whatever a child left running
