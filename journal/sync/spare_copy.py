"""The spare copy: every event of the database once more, in one file that only grows.

The travelling copy lacks what is quiet, what another branch holds, and all of a private project. This has them, for
when the database is lost. After each run of events stands a bookmark, and what follows the last one does not count.
"""

import json
import os
from collections.abc import Iterable, Iterator
from typing import NamedTuple

_BOOKMARK = b'{"position":'
_LONGEST_BOOKMARK = 1024


class Bookmark(NamedTuple):
    """How far the database had got, and what it knew of itself."""

    position: int = 0
    hash: str = ""
    """The start of that event's hash, which tells one database from another."""
    place: str = ""
    streams: tuple[str, ...] = ()
    """The streams that the clone at this `place` has written."""


class SpareCopy:
    def __init__(self, descriptor: int) -> None:
        self.descriptor = descriptor

    def bookmark(self) -> Bookmark | None:
        """Nothing if the file was cut short."""
        size = os.fstat(self.descriptor).st_size
        tail = os.pread(self.descriptor, _LONGEST_BOOKMARK, max(0, size - _LONGEST_BOOKMARK))
        return _parsed(tail[tail.rfind(b"\n", 0, -1) + 1 :]) if size else Bookmark()

    def trim(self) -> Bookmark:
        """Cut off what a crash left after the last bookmark, and give that one."""
        if found := self.bookmark():
            return found
        last, end, reached = Bookmark(), 0, 0
        for line in self._all_lines():
            reached += len(line)
            if found := _parsed(line):
                last, end = found, reached
        os.ftruncate(self.descriptor, end)
        return last

    def lines(self) -> Iterator[bytes]:
        return (line[:-1] for line in self._all_lines() if not line.startswith(_BOOKMARK))

    def append(self, lines: Iterable[bytes], bookmark: Bookmark) -> None:
        with open(self.descriptor, "ab", closefd=False) as file:
            file.writelines(line + b"\n" for line in lines)
            file.write(json.dumps(bookmark._asdict(), separators=(",", ":")).encode() + b"\n")

    def _all_lines(self) -> Iterator[bytes]:
        with open(self.descriptor, "rb", closefd=False) as file:
            file.seek(0)
            yield from file


def _parsed(line: bytes) -> Bookmark | None:
    if not (line.startswith(_BOOKMARK) and line.endswith(b"\n")):
        return None
    try:
        fields = json.loads(line)
        return Bookmark(int(fields["position"]), fields["hash"], fields["place"], tuple(fields["streams"]))
    except (ValueError, TypeError, KeyError):
        return None
