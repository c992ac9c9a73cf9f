"""JSON whose objects know the line that they begin on. Numbers stay text, so that the id 3.10 is not 3.1."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from gsd_journal.adapters.importers import load_folder
from gsd_journal.adapters.importers.model import FileLine
from gsd_journal.adapters.importers.trackers.entries import at, text_of
from gsd_journal.domain.core import limits
from gsd_journal.domain.core.errors import Invalid, TooLarge
from gsd_journal.domain.core.values import TOO_MANY_VALUES, too_many_json_values
from gsd_journal.projections.markdown.markup import normalise

_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[{}\n]')
_WORD_START = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|[ -]")


class Row(dict[str, Any]):
    place: FileLine

    def tidied(self) -> "Row":
        """With `createdAt` and `Created-At` as `created_at`. Of two such keys the second keeps its spelling."""
        row = Row()
        for name, value in self.items():
            plain = _WORD_START.sub("_", name).lower()
            row[name if plain in row else plain] = value
        row.place = self.place
        return row

    def take(self, *names: str) -> str:
        """The first of these that says something, which is then no longer among the rest."""
        for name in names:
            if text := text_of(self.pop(name, None)):
                return text
        return ""


def text_in(path: Path) -> str:
    return normalise(load_folder.read(path, limits.TRACKER_FILE))


def decode(text: str, start: FileLine) -> Any:
    lines = _opening_lines(text, start.line)

    def row(pairs: list[tuple[str, Any]]) -> Row:
        made = Row(pairs)
        made.place = start._replace(line=next(lines, start.line))
        return made

    if too_many_json_values(text):
        raise TooLarge(f"{at(start)}: this {TOO_MANY_VALUES}. Split it.")
    try:
        return json.loads(text, object_pairs_hook=row, parse_int=str, parse_float=_decimal, parse_constant=str)
    except json.JSONDecodeError as error:
        place = at(start._replace(line=start.line + error.lineno - 1))
        raise Invalid(
            f"{place}: this JSON is damaged or cut short ({error.msg.removesuffix(' at').lower()} at column "
            f"{error.colno}), so nothing was written. Mend it, or restore the file from git."
        ) from None
    except RecursionError:
        raise TooLarge(f"{at(start)}: this JSON is nested too deeply to be a tracker's.") from None


def rows(value: object, holder: FileLine, what: str) -> list[Row]:
    """The objects of a list, which may be absent."""
    if not (value is None or (isinstance(value, list) and all(isinstance(each, Row) for each in value))):
        raise Invalid(f"{at(holder)}: {what} should be a list of objects, so nothing was written. Mend it.")
    return [each.tidied() for each in value or ()]


def _decimal(typed: str) -> str:
    """A program that knows only floats writes the id 28 as 28.0."""
    return typed.removesuffix(".0")


def _opening_lines(text: str, line: int) -> Iterator[int]:
    """In the order in which the objects close, as that is when the decoder hands them over."""
    opened = []
    for token in _TOKEN.finditer(text):
        if token[0] == "\n":
            line += 1
        elif token[0] == "{":
            opened.append(line)
        elif token[0] == "}":
            yield opened.pop()
