"""Reading each field's value from its markdown. A detail's field is named `detail:` and its heading."""

import re
from collections.abc import Callable, Iterable
from typing import Any

from gsd_journal.domain.core.fields import Field
from gsd_journal.projections.markdown.addresses import ABOVE
from gsd_journal.projections.markdown.frontmatter import says_nothing
from gsd_journal.projections.markdown.markup import COMMANDS, LISTS, NAMES, PATHS, plain

_DEPENDS_READ = 20_000
"""Of a list of dependencies, in characters: a few of them can stand for a range of a thousand."""
_CODE = re.compile(r"(?<!`)(`{1,4}+)(.{1,2000}?)(?<!`)\1(?!`)")
_BULLET = re.compile(r"^[ \t]{0,1}(?:[-*+]|\d{1,3}[.)])[ \t\xa0]++(?:\[[ xX]\][ \t\xa0])?", re.MULTILINE)
_NAME = re.compile(r"[A-Za-z0-9][\w./–-]*+")
_RANGE = re.compile(r"([A-Z])(\d{1,3})(?:-|–|\.\.)\1(\d{1,3})", re.IGNORECASE)
_DONE = re.compile(r"\[x\]|[✅☑✓✔]|^\W*+(?:x|y|yes|true|done|completed?|shipped)\b", re.IGNORECASE)


def parse(name: str, raw: str) -> Any:
    if name in PATHS:
        lines = items(raw) if _BULLET.match(raw) else [raw]
        return [path for line in lines for path in _paths(line, alone=line is not raw) if not says_nothing(path)]
    if name in LISTS:
        return [plain(each) for each in items(raw) if not says_nothing(each)]
    if name in NAMES:
        return [plain(each) for each in (items(raw) if _BULLET.match(raw) else raw.split(",")) if each.strip()]
    if name == "depends":
        return [each for word in _NAME.findall(raw[:_DEPENDS_READ]) for each in _expanded(word.rstrip("."))]
    if name == "done":
        return bool(_DONE.search(raw))
    if name == "label":
        return plain(raw).strip("*_`~[] ")
    if name in COMMANDS and (span := _CODE.fullmatch(raw)):
        return span[2].strip()
    if name in COMMANDS:
        return "" if says_nothing(raw) else raw
    return "" if says_nothing(raw) and name != "title" else plain(raw)


def by_name(fields: Iterable[Field]) -> dict[str, str]:
    """For a reader: the field that each label, heading or alias stands for."""
    return {name.lower(): field.name for field in fields for name in (field.label, field.heading, *field.aliases)}


def either(yes: str, no: str) -> Callable[[Any], str]:
    return lambda done: yes if done else no


def title_of(text: str, label: str, once: bool = False) -> str:
    """A title less the ids that GSD has put before it, one more with each rebuild."""
    named = rf"{ABOVE}{re.escape(label)}(?: (?:roadmap|plan|context|summary))?"
    repeat = re.compile(rf"{named}\s*+(?:[:—–]|-\s|$)\s*+", re.I)
    start = 0
    while not once and (found := repeat.match(text, start)):
        start = found.end()
    return text[start:].strip()


def items(raw: str) -> list[str]:
    """The bullets of a list, each with its wrapped lines."""
    return [" ".join(each.partition("\n\n")[0].split()) for each in _BULLET.split(raw)[1:]]


def _paths(line: str, alone: bool) -> list[str]:
    if spans := [span[2].strip() for span in _CODE.finditer(line)]:
        return (spans[:1] if line.startswith("`") else []) if alone else spans
    return [word for each in line.split(",") if (word := each.strip()) and " " not in word]


def _expanded(word: str) -> list[str]:
    if span := _RANGE.fullmatch(word):
        return [f"{span[1]}{number:0{len(span[2])}d}" for number in range(int(span[2]), int(span[3]) + 1)]
    return [word] if (word.isupper() or any(map(str.isdigit, word))) and not says_nothing(word) else []
