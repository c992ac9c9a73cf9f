"""A signature in the travelling copy: an entry for each event that it covers, and an SSH signature over those."""

import os
import re
from bisect import bisect_left
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from gsd_journal.domain.core.envelope import Envelope

SUFFIX = ".signed"
_HEAD, _ARMOUR = b"gsd-journal signature 1\n", b"-----BEGIN SSH SIGNATURE-----"
_NAME = re.compile(rf"(\d{{1,15}})-(\d{{1,15}})-[0-9a-f]+\{SUFFIX}")


class Signature(NamedTuple):
    statement: bytes
    armoured: bytes

    def entries(self) -> list[str]:
        return self.statement.decode(errors="replace").split("\n")[1:-1]


def entry(record: Envelope) -> str:
    """A masked line could claim any hash for its first, so more is said."""
    return " ".join((record.hash, record.stream, str(record.version), record.item, *record.type.split()))


def statement(entries: Iterable[str]) -> bytes:
    return _HEAD + "".join(f"{each}\n" for each in sorted(entries)).encode()


def name_for(records: Collection[Envelope]) -> str:
    """It gives the lowest and the highest clock, so that a reader need not open every file."""
    clocks = [record.clock for record in records]
    return f"{min(clocks)}-{max(clocks)}-{os.urandom(8).hex()}{SUFFIX}"


def that_may_cover(names: Iterable[str], records: Iterable[Envelope]) -> Iterator[str]:
    clocks = sorted(record.clock for record in records)
    for name in filter(None, map(_NAME.fullmatch, names)):
        if bisect_left(clocks, int(name[1])) < bisect_left(clocks, int(name[2]) + 1):
            yield name[0]


def parse(data: bytes) -> Signature | None:
    """Line ends and a BOM from a checkout do not count."""
    said, armour, rest = data.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n").partition(_ARMOUR)
    return Signature(said, armour + rest) if armour and said.startswith(_HEAD) else None
