"""One file of the travelling copy: whole commands as JSON Lines, then a line that counts them."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from gsd_journal.journal.store.codec import FORMAT, UPGRADE, SealedEvent, TooNew, Unreadable, decode, verify


class FileOutline(NamedTuple):
    order: str
    """Where its first event stands in fold order."""
    name: str
    events: int
    size: int


def encode(lines: Sequence[bytes]) -> bytes:
    return b"\n".join([*lines, b'{"format":%d,"events":%d}\n' % (FORMAT, len(lines))])


def outline(name: str, data: bytes) -> FileOutline:
    """Nothing is checked here: `parse` refuses a file that is not what it seems."""
    try:
        return FileOutline(decode(data.partition(b"\n")[0]).order, name, data.count(b"\n") - 1, len(data))
    except (Unreadable, ValueError, TypeError):
        return FileOutline("", name, 0, 0)


def parse(data: bytes) -> list[SealedEvent]:
    """A file's records, if it is whole and unaltered. Line ends and a BOM from a checkout do not count."""
    *lines, last = data.removeprefix(b"\xef\xbb\xbf").rstrip().split(b"\n")
    _check_trailer(last, len(lines))
    records = []
    for number, raw in enumerate(lines, 1):
        line = raw.rstrip(b"\r")
        try:
            records.append((verify(line), line))
        except Unreadable as error:
            raise Unreadable(f"line {number}: {error}") from None
    return records


def _check_trailer(line: bytes, count: int) -> None:
    try:
        trailer = json.loads(line[:1000])
        version, expected = int(trailer["format"]), trailer.get("events")
    except (ValueError, TypeError, KeyError, OverflowError, RecursionError):
        raise Unreadable("it was cut short, or is not a journal file") from None
    if version > FORMAT:
        raise TooNew(f"it has format {version}, from a newer gsd-journal. {UPGRADE}")
    if expected != count:
        raise Unreadable(f"it was altered: it holds {count} events, and should hold {expected}")
