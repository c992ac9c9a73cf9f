"""Reading frontmatter line by line, as GSD does: what it writes there is often not YAML."""

import json
import re
from datetime import UTC, datetime
from typing import NamedTuple

from gsd_journal.domain.core.envelope import timestamp

_BLOCK = re.compile(r"\n*+---[ \t]*\n")
_CLOSING = re.compile(r"^(?:---|\.\.\.)[ \t]*$", re.MULTILINE)
_KEY = re.compile(r"([A-Za-z_][\w -]{0,60}):(?:[ \t]|$)")
_NESTED_KEY = re.compile(r"[\w-]{1,60}:(?:[ \t]|$)")
_FLOW_ITEM = re.compile(r"""\s*+("(?:\\.|[^"\\])*+"|'[^']*+'|[^,]++)""")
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
    for line in text[offset : closing.start()].split("\n")[:-1]:
        start, offset, bare = offset, offset + len(line) + 1, line.strip()
        if named := _KEY.match(line):
            key = re.sub(r"[ -]", "_", named[1].strip().lower())
            front.values[key], front.spans[key] = _values(line[named.end() :]), (start, offset)
        elif key and bare and not bare.startswith("#"):
            front.spans[key] = front.spans[key][0], offset
            if bare.startswith("- "):
                front.values[key] += filter(None, [_scalar(bare[2:])])
            else:
                nested = _NESTED_KEY.match(bare)
                front.values[key] += _values(bare[nested.end() :] if nested else bare.removesuffix(","))
    return front if front.values else Frontmatter({}, {}, 0, 0)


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
    return [value] if text not in ("|", ">", "|-", ">-", "[", "]") and (value := _scalar(text)) else []


def _scalar(text: str) -> str:
    text = text.strip()
    if len(text) > 1 and text[0] == text[-1] and text[0] in "\"'":
        try:
            text = json.loads(text).encode().decode()  # an escape may stand for half a character
        except ValueError:
            text = text[1:-1]
    return "" if says_nothing(text) else text
