"""Reading frontmatter line by line, as GSD does: what it writes there is often not YAML."""

import json
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import NamedTuple

from gsd_journal.domain.core.envelope import timestamp

_BLOCK = re.compile(r"\n*+---[ \t]*\n")
_CLOSING = re.compile(r"^(?:---|\.\.\.)[ \t]*$", re.MULTILINE)
_KEY = re.compile(r"([A-Za-z_][\w -]{0,60}):(?:[ \t]|$)")
_NESTED_KEY = re.compile(r"[\w-]{1,60}:(?:[ \t]|$)")
_FLOW_ITEM = re.compile(r"""\s*+("(?:\\.|[^"\\])*+"|'[^']*+'|[^,]++)""")
_BLOCK_MARKS = ("|", ">", "|-", ">-", "|+", ">+")
_COMMENTED = re.compile(
    r"""((?:"(?:\\.|[^"\\])*+"|'[^']*+'|\[(?:"[^"]*+"|[^\]"])*+\]),?)\s++#|(?:(\S++)\s++)?#(?:\s|$)"""
)
_EMPTY_MARKS = {"", "—", "–", "-", "~", "[]"}
_NOTHING = _EMPTY_MARKS | {"none", "(none)", "none yet", "not provided", "n/a", "tbd", "null", "unmapped"}
_DAY = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)")


class Frontmatter(NamedTuple):
    values: dict[str, list[str]]
    """By key, in lower case with underscores. A scalar is a list of one, and nested lists are flattened."""
    spans: dict[str, tuple[int, int]]
    """Where the lines of each key begin and end."""
    closing: int
    """Where the closing line begins, or 0 if there is no frontmatter."""
    end: int

    def get(self, *keys: str) -> str:
        return next((found[0] for key in keys if (found := self.values.get(key))), "")


def read(text: str) -> Frontmatter:
    opening = _BLOCK.match(text)
    closing = opening and _CLOSING.search(text, opening.end())
    if not opening or not closing:
        return Frontmatter({}, {}, 0, 0)
    front = Frontmatter({}, {}, closing.start(), closing.end())
    key, offset = "", opening.end()
    typed: dict[str, list[str]] = {}
    for line in text[offset : closing.start()].split("\n")[:-1]:
        start, offset, bare = offset, offset + len(line) + 1, line.strip()
        if named := _KEY.match(line):
            key = re.sub(r"[ -]", "_", named[1].strip().lower())
            typed[key], front.spans[key] = [line], (start, offset)
        elif key and bare and not bare.startswith("#"):
            front.spans[key] = front.spans[key][0], offset
            typed[key].append(line)
    for key, lines in typed.items():
        front.values[key] = [value for each in _unwrapped(lines) for value in each]
    return front if front.values else Frontmatter({}, {}, 0, 0)


def _unwrapped(lines: list[str]) -> Iterator[list[str]]:
    """The values in a key's lines. One that is indented more, and is no item or key, goes on with the value above."""
    runs = [(0, False, [lines[0].partition(":")[2].strip()])]
    for line in lines[1:]:
        bare, indent = line.strip(), len(line) - len(line.lstrip())
        above, item, pieces = runs[-1]
        nested = _NESTED_KEY.match(bare)
        if bare == "]" or (indent > above and (pieces[0] in _BLOCK_MARKS or not (nested or bare.startswith("- ")))):
            pieces.append(bare)
        elif bare.startswith("- "):
            runs.append((indent, True, [bare[2:].strip()]))
        else:
            runs.append((indent, False, [bare[nested.end() :].strip() if nested else bare]))
    for _, item, (first, *others) in runs:
        if first in _BLOCK_MARKS:
            yield [(" " if first[0] == ">" else "\n").join(others)] if others else []
        else:
            text = " ".join(map(_without_comment, (first, *others))).strip()
            yield [value for value in [_scalar(text)] if value] if item else _values(text)


def _without_comment(text: str) -> str:
    """GSD leaves sentences unquoted, and a # in one is part of it. Only after a whole value does it begin a comment."""
    commented = _COMMENTED.match(text)
    return commented[1] or commented[2] or "" if commented else text


def says_nothing(text: str) -> bool:
    """Whether this is one of the placeholders that stand for an empty value."""
    text = text.strip()
    return text.lower().removesuffix(".") in _NOTHING or (text.startswith("{{") and text.endswith("}}"))


def moment(text: str) -> str:
    """A date or time as events hold it, or nothing if it is neither. Without a zone it is taken as UTC."""
    day = _DAY.search(text)
    for spelt in (text.strip(), f"{day[1]}-{day[2]:0>2}-{day[3]:0>2}" if day else ""):
        try:
            when = datetime.fromisoformat(spelt)
            return timestamp(when if when.tzinfo else when.replace(tzinfo=UTC))
        except (ValueError, OverflowError):
            continue
    return ""


def _values(text: str) -> list[str]:
    text = text.strip()
    if text.startswith("[") and "]" in text:
        return [value for each in _FLOW_ITEM.findall(text[1 : text.rindex("]")].strip()) if (value := _scalar(each))]
    return [value] if text not in ("[", "]") and (value := _scalar(text)) else []


def _scalar(text: str) -> str:
    text = text.strip()
    if len(text) > 1 and text[0] == text[-1] and text[0] in "\"'":
        try:
            text = json.loads(text).encode().decode()  # an escape may stand for half a character
        except ValueError:
            text = text[1:-1]
    return "" if says_nothing(text) else text
