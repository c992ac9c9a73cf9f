"""Who is in a worktree: any number of shared locks, which the system releases, against one that removes it."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager

from gsd_journal.adapters.disk import locks
from gsd_journal.adapters.disk.fingerprints import checksum
from gsd_journal.adapters.disk.project_dirs import ProjectDirs


@contextmanager
def occupying(dirs: ProjectDirs, name: str) -> Iterator[int]:
    """Mark a worktree as in use. A child that is passed the descriptor keeps the mark if we are killed."""
    with _opened(dirs, name) as descriptor:
        fcntl.flock(descriptor, fcntl.LOCK_SH)
        yield descriptor


@contextmanager
def vacant(dirs: ProjectDirs, name: str) -> Iterator[bool]:
    """Whether nobody is in it. If so, nobody can enter meanwhile."""
    with _opened(dirs, name) as descriptor:
        yield locks.take(descriptor)


def in_use(dirs: ProjectDirs, name: str) -> bool:
    with vacant(dirs, name) as free:
        return not free


@contextmanager
def _opened(dirs: ProjectDirs, name: str) -> Iterator[int]:
    with dirs.own.lasting(f"occupied/{checksum(os.fsencode(name.lower()))}") as descriptor:
        try:
            yield descriptor
        finally:
            fcntl.flock(descriptor, fcntl.LOCK_UN)  # also for whatever a child left running
