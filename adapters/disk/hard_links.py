"""Giving files a second name elsewhere, so that they outlast the deletion of the first."""

import os
from contextlib import suppress
from pathlib import Path

from gsd_journal.adapters.disk import files


def mirror(source: Path, target: Path, *, replacing: bool = False) -> None:
    """Give `target` each file of `source` that it lacks; with `replacing`, also each that is another by now.

    Links are left out. One that the repository held would come back untracked, and so pass for the user's.
    """
    for name in files.walk(source) if os.path.isdir(source) else [""]:
        one, other = str(source / name), str(target / name)
        there = _identity(other)
        wanted = there is None or (replacing and there != _identity(one))
        if wanted and os.path.isfile(one) and not os.path.islink(one):
            try:
                files.hard_link(one, other)
            except OSError:  # on another disk, or one without hard links
                files.delete(other)
                files.copy(one, other)


def open_under_both(first: str, second: str, flags: int) -> int:
    """Open the one file that has both names, and give it whichever it lacks. Of two files, the second counts."""
    here, there = _identity(first), _identity(second)
    if here and here == there:
        with suppress(FileNotFoundError):  # unless it was deleted just now
            return files.descriptor(first, flags & ~os.O_CREAT)
    if here and not there and not os.path.islink(first):  # an earlier release or a sandboxed agent may be using it
        with suppress(OSError):
            files.hard_link(first, second, replacing=False)
    try:
        descriptor = files.descriptor(second, flags)
    except OSError:  # that folder is read-only, which still allows a lock on a file that is there
        return files.descriptor(second, os.O_RDONLY) if there else files.descriptor(first, flags)
    if flags & os.O_CREAT:
        with suppress(OSError):
            files.hard_link(second, first)
    return descriptor


def _identity(path: str) -> tuple[int, int] | None:
    try:
        stat = os.lstat(path)
    except OSError:
        return None
    return stat.st_dev, stat.st_ino
