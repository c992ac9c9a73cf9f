"""One file of the travelling copy: whole commands as JSON Lines, then a line that counts them."""

import json
import os
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import NamedTuple

from gsd_journal.domain.core import limits
from gsd_journal.domain.core.envelope import Envelope
from gsd_journal.journal.store.codec import FORMAT, UPGRADE, SealedEvent, TooNew, Unreadable, decode, verify
from gsd_journal.journal.store.event_log import Log

_PACKED = 8 * limits.MIB


class FileOutline(NamedTuple):
    order: str
    """Where its first event stands in fold order."""
    name: str
    events: int
    size: int


def encode(lines: Sequence[bytes], format: int = 1) -> bytes:
    return b"\n".join([*lines, b'{"format":%d,"events":%d}\n' % (format, len(lines))])


def of_events(log: Log, positions: Collection[int]) -> bytes:
    return _in_oldest_format(log, log.lines_at(positions))


def new_files(log: Log, positions: Collection[int]) -> Iterator[tuple[str, list[int], bytes]]:
    """Events that count as few files as will do, each with its name and its positions. No command is split."""
    ordered = sorted(positions)
    lines, commands = log.lines_at(ordered), log.commands_of(ordered)
    cuts, size, whole = [0], 0, 0  # `whole` is where the command being measured begins
    for index, line in enumerate(lines):
        if index and commands[index] != commands[index - 1]:
            whole = index
        size += len(line)
        if size > _PACKED and whole > cuts[-1]:
            cuts.append(whole)
            size = sum(map(len, lines[whole : index + 1]))
    for start, end in zip(cuts, [*cuts[1:], len(lines)], strict=True) if lines else ():
        name = f"{decode(lines[end - 1]).time[:10]}-{os.urandom(8).hex()}.jsonl"
        yield name, ordered[start:end], _in_oldest_format(log, lines[start:end])


def _in_oldest_format(log: Log, lines: Sequence[bytes]) -> bytes:
    if log.database.format == 1:
        return encode(lines)
    from gsd_journal.journal.store.upcasting import format_of

    return encode(lines, max((format_of(decode(line)) for line in lines), default=1))


def outline(name: str, data: bytes) -> FileOutline:
    """Nothing is checked here: `parse` refuses a file that is not what it seems."""
    try:
        return FileOutline(decode(data.partition(b"\n")[0]).order, name, data.count(b"\n") - 1, len(data))
    except (Unreadable, ValueError, TypeError):
        return FileOutline("", name, 0, 0)


def lines_of(data: bytes) -> list[bytes]:
    """Those of its events, if it is whole. Line ends and a BOM from a checkout do not count."""
    *lines, last = data.removeprefix(b"\xef\xbb\xbf").rstrip().split(b"\n")
    _check_trailer(last, len(lines))
    return [line.rstrip(b"\r") for line in lines]


def parse(data: bytes) -> list[SealedEvent]:
    """A file's records, if it is whole and unaltered."""
    records = []
    for number, line in enumerate(lines_of(data), 1):
        try:
            records.append((verify(line), line))
        except Unreadable as error:
            raise type(error)(f"line {number}: {error}") from None
    return records


def with_lines(data: bytes, replacement: Callable[[Envelope], bytes | None]) -> bytes | None:
    """A file with masked lines in the place of others, if it has any such. Every clone makes the same bytes of it."""
    lines = [(line, replacement(record)) for record, line in parse(data)]
    return encode([new or old for old, new in lines], FORMAT) if any(new for _, new in lines) else None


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
