"""Finding and overwriting a text in a file of any size and kind."""

import mmap
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gsd_journal.adapters.disk import files

_BLOT = b"[redacted]"


def holds(path: Path, pattern: re.Pattern[bytes]) -> bool:
    try:
        with _mapped(path, os.O_RDONLY, mmap.ACCESS_READ) as data:
            return pattern.search(data) is not None
    except (OSError, ValueError):  # it has gone, is empty, or is no regular file
        return False


def blot(path: Path, pattern: re.Pattern[bytes]) -> None:
    """In place and at the same length: so under each of the file's names, while an agent adds to it, and in a crash."""
    with _mapped(path, os.O_RDWR, mmap.ACCESS_WRITE) as data:
        for start, end in [match.span() for match in pattern.finditer(data)]:
            data[start:end] = _BLOT.ljust(end - start, b"#")[: end - start]
        data.flush()


@contextmanager
def _mapped(path: Path, flags: int, access: int) -> Iterator[mmap.mmap]:
    descriptor = files.descriptor(path, flags | os.O_NONBLOCK)
    try:
        with mmap.mmap(descriptor, 0, access=access) as data:
            yield data
    finally:
        os.close(descriptor)
