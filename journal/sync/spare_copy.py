"""The spare copy: every event of the database once more, in one file that only grows.

The travelling copy lacks what is quiet, what another branch holds, and all of a private project. This has them, for
when the database is lost. After each run of events stands a bookmark, and what follows the last one does not count.
Git cannot tell which events no commit has carried, so after a recount a line says that too.
"""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import NamedTuple

from gsd_journal.journal.store.codec import Unreadable, decode

_BOOKMARK, _STANDING = b'{"position":', b'{"uncarried":'
Versions = list[tuple[str, int, int]]
"""Runs of events, each a stream with a first and a last version."""
_LONGEST_BOOKMARK = 1024


class Bookmark(NamedTuple):
    """How far the database had got, and what it knew of itself."""

    position: int = 0
    hash: str = ""
    """The start of that event's hash, which tells one database from another."""
    place: str = ""
    streams: tuple[str, ...] = ()
    """The streams that the clone at this `place` has written."""
    recounts: int = 0


class Standing(NamedTuple):
    """What the database knew of which events count."""

    uncarried: Versions
    aside: Versions
    trunk: str = ""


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
        return (line[:-1] for line in self._all_lines() if not line.startswith((_BOOKMARK, _STANDING)))

    def standing(self) -> Standing:
        """The last one, with the events that were recorded since as uncarried too."""
        last = max((number for number, line in enumerate(self._all_lines()) if line.startswith(_STANDING)), default=0)
        found = Standing([], [])
        for line in islice(self._all_lines(), last, None):
            with suppress(Unreadable, ValueError, TypeError):
                if line.startswith(_STANDING):
                    found = Standing(**json.loads(line))
                elif not line.startswith(_BOOKMARK):
                    record = decode(line)
                    found.uncarried.append((record.stream, record.version, record.version))
        return found

    def append(self, lines: Iterable[bytes], bookmark: Bookmark, standing: Standing | None) -> None:
        notes = (json.dumps(note._asdict(), separators=(",", ":")).encode() for note in (standing, bookmark) if note)
        with open(self.descriptor, "ab", closefd=False) as file:
            file.writelines(line + b"\n" for line in chain(lines, notes))

    def _all_lines(self) -> Iterator[bytes]:
        with open(self.descriptor, "rb", closefd=False) as file:
            file.seek(0)
            yield from file


def _parsed(line: bytes) -> Bookmark | None:
    if not (line.startswith(_BOOKMARK) and line.endswith(b"\n")):
        return None
    try:
        fields = json.loads(line)
        return Bookmark(**fields | {"position": int(fields["position"]), "streams": tuple(fields["streams"])})
    except (ValueError, TypeError, KeyError):
        return None
