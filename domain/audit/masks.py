"""Masks over ranges of an event's free text.

A range counts in the text as it was first written. So masks can be added in any order, and two clones that have each
masked a part of one event come to the same line.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from itertools import count
from operator import itemgetter
from typing import Any, NamedTuple, get_args, get_origin

from gsd_journal.domain.core import limits
from gsd_journal.domain.core.envelope import Envelope
from gsd_journal.domain.core.event import class_of
from gsd_journal.domain.core.model import Model
from gsd_journal.domain.core.tokens import MASK
from gsd_journal.domain.core.values import LongText, Text, Title

_FREE = (Text, Title, LongText, Any)
_DEEPEST = 100


class Range(NamedTuple):
    string: int
    """Which of the strings in `data`, keys included, counted from 0 as the line has them. A key may be the secret."""
    start: int
    end: int


class Misfit(ValueError):
    """The ranges are not those of masks over free text."""


Pieces = list[tuple[int, str]]
"""What a text shows between its masks, each piece with its offset in the text as first written."""


def joined(ranges: Iterable[Iterable[int]]) -> list[Range]:
    """In order, with those that touch made one."""
    found: list[Range] = []
    for each in sorted(map(Range._make, ranges)):
        if found and found[-1].string == each.string and each.start <= found[-1].end:
            found[-1] = found[-1]._replace(end=max(each.end, found[-1].end))
        else:
            found.append(each)
    return found


def covers(ranges: Iterable[Range], others: Iterable[Range]) -> bool:
    whole = joined(ranges)
    return joined([*whole, *others]) == whole


def is_range(value: object) -> bool:
    numbers = value if isinstance(value, list) else []
    return (
        list(map(type, numbers)) == [int] * 3 and min(numbers) >= 0 and numbers[1] < numbers[2] <= limits.JOURNAL_FILE
    )


def applied(record: Envelope) -> list[Range]:
    """The ranges that a line says it has masked."""
    if not (record.masked and record.extra):
        return []
    ranges = record.extra.get("masks")
    if not (isinstance(ranges, list) and ranges and all(map(is_range, ranges))):
        raise Misfit
    return joined(ranges)


def free_texts(record: Envelope) -> dict[int, Pieces]:
    """By number, the strings that may be masked. An event that cannot be taken apart has none."""
    found: dict[int, Pieces] = {}

    def note(number: int, pieces: Pieces) -> str:
        found[number] = pieces
        return f"{MASK}{number}"  # so that no two keys become one

    try:
        _rewrite(record, note)
    except Misfit:
        return {}
    return found


def shown(pieces: Pieces, start: int, end: int) -> str | None:
    """That part of a text, unless a mask hides any of it."""
    offset, piece = pieces[bisect_right(pieces, start, key=itemgetter(0)) - 1]
    return piece[start - offset : end - offset] if start <= end <= offset + len(piece) else None


def masked_data(record: Envelope, ranges: Iterable[Range]) -> dict[str, Any]:
    """Its data with masks over these ranges, as well as over its own."""
    waiting = _by_string([*applied(record), *ranges])

    def mask(number: int, pieces: Pieces) -> str:
        own, length = waiting.pop(number, []), pieces[-1][0] + len(pieces[-1][1])
        starts, ends = [0, *(each.end for each in own)], [*(each.start for each in own), length]
        kept = [part for gap in zip(starts, ends, strict=True) if (part := shown(pieces, *gap)) is not None]
        if len(kept) < len(starts):
            raise Misfit
        return MASK.join(kept)

    data = _rewrite(record, mask)
    if waiting:
        raise Misfit
    return data


def filled_data(record: Envelope, by_length: Mapping[int, str]) -> dict[str, Any]:
    """Its data with a text in the place of each mask."""

    def fill(number: int, pieces: Pieces) -> str:
        text = ""
        for offset, piece in pieces:
            text += by_length.get(offset - len(text), "") + piece
        return text

    return _rewrite(record, fill)


def _by_string(ranges: Iterable[Range]) -> dict[int, list[Range]]:
    found = defaultdict(list)
    for each in joined(ranges):
        found[each.string].append(each)
    return found


def _rewrite(record: Envelope, change: Callable[[int, Pieces], str]) -> dict[str, Any]:
    """Its data with each free text changed. What a later release has added is taken to be free."""
    numbers, own = count(), _by_string(applied(record))

    def visit(value: Any, hint: Any, room: int = _DEEPEST) -> Any:
        if not room:
            raise Misfit
        if isinstance(value, str):
            number = next(numbers)
            return change(number, _pieces(value, own.get(number, []))) if hint in _FREE else value
        inner = get_args(hint) if get_origin(hint) in (list, dict) else ()
        if isinstance(value, list):
            return [visit(each, inner[0] if inner else hint, room - 1) for each in value]
        if not isinstance(value, dict):
            return value
        fields = _hints(hint)
        keys, values = inner if len(inner) == 2 else (str, Any)
        changed = {visit(key, keys): visit(each, fields.get(key, values), room - 1) for key, each in value.items()}
        if len(changed) < len(value):
            raise Misfit
        return changed

    data: dict[str, Any] = visit(record.data, class_of(record))
    return data


def _pieces(text: str, ranges: list[Range]) -> Pieces:
    pieces, read, offset = [], 0, 0
    for _, start, end in ranges:
        mask_at = read + start - offset
        if not text.startswith(MASK, mask_at):
            raise Misfit
        pieces.append((offset, text[read:mask_at]))
        read, offset = mask_at + len(MASK), end
    return [*pieces, (offset, text[read:])]


@cache
def _hints(model: Any) -> dict[str, Any]:
    """Those of a model's fields. One that people fill in is free, unless it holds one of a few values."""
    if not (isinstance(model, type) and issubclass(model, Model)):
        return {}
    open_ended = (each for each in model.item.declared if each.tidy and each.can_hold([MASK] if each.many else MASK))
    return model.fields() | {each.name: Any for each in open_ended}
