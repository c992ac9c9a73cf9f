"""A tracker as its reader gives it: a flat list of entries, which know each other by the tool's own ids."""

import json
import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from gsd_journal.adapters.importers.model import FileLine, FoundItem, FoundRemark
from gsd_journal.domain.core import limits
from gsd_journal.domain.core.errors import TooLarge
from gsd_journal.domain.core.items import CLOSED, Milestone, Task, Unit, UnitStatus
from gsd_journal.domain.core.text import storable

_STATUSES: dict[UnitStatus, str] = {
    "pending": "open todo pending new ready backlog",
    "active": "inprogress doing started hooked review inreview",
    "blocked": "blocked",
    "parked": "deferred draft pinned onhold paused postponed someday icebox",
    "complete": "done closed complete completed finished resolved released shipped deployed",
    "skipped": "cancelled canceled wontdo wontfix skipped duplicate rejected obsolete abandoned superseded archived",
}
STATUS, TYPE = "Status when migrated", "Type"
"""The headings that keep the tool's own words for these."""
_LONGEST_ID = 1000
_MEANINGS = {word: status for status, words in _STATUSES.items() for word in words.split()}
_BULLET = re.compile(r"\s*+(?:[-*+]|\d++[.)])\s++(?:\[(.)\]\s*+)?(?:#\d++\s++)?")
_NEXT_NUMBER = re.compile(r"[;,]? (?=\d++\) )|(?:[;,]|(?<=\.)) (?=\d++\. )")


class OldComment(NamedTuple):
    author: str
    time: str
    text: str


@dataclass(eq=False)
class Entry:
    id: str
    title: str
    place: FileLine
    tracked: bool = True
    """The tool has it as an item. If not, `id` is made up, and only tells it from others when it is read again."""
    least: type[Unit] = Task
    """What it is even with nothing in it."""
    label: str = ""
    parent: "Entry | None" = None
    parent_ids: list[str] = field(default_factory=list)
    depends: list["Entry"] = field(default_factory=list)
    depends_ids: list[str] = field(default_factory=list)
    status: UnitStatus = "pending"
    reason: str = ""
    values: dict[str, Any] = field(default_factory=dict)
    """A task's fields."""
    details: dict[str, str] = field(default_factory=dict)
    created: str = ""
    finished: str = ""
    summary: str = ""
    comments: list[OldComment] = field(default_factory=list)
    documents: dict[str, tuple[str, str]] = field(default_factory=dict)
    """By role, a path and its text."""
    remarks: list[str] = field(default_factory=list)
    """Each goes on from its name."""
    shared_remarks: list[str] = field(default_factory=list)
    """Each is made once, with the names of all the entries that have it."""

    @property
    def closed(self) -> bool:
        return self.status in CLOSED

    @property
    def groups(self) -> bool:
        """Whether it only holds others, and so stands as they do."""
        return not self.tracked and self.least is not Task

    @property
    def name(self) -> str:
        """What a remark calls it."""
        return self.id[:200] if self.tracked or self.least is Milestone else f"“{self.title[:80]}”"

    def above(self) -> Iterator["Entry"]:
        entry = self
        while entry.parent:
            yield (entry := entry.parent)

    def keep(self, heading: str, value: object) -> None:
        """Hold on to what has no field here, as text."""
        if text := text_of(value):
            heading = text_of(heading)
            earlier = self.details.get(heading)
            self.details[heading] = f"{earlier}\n{text}" if earlier else text

    def keep_all(self, fields: Mapping[str, object]) -> None:
        for name, value in fields.items():
            self.keep(name.replace("_", " ").strip().capitalize() or "Other", value)

    def stand(self, word: str) -> None:
        """Take the status that the tool has this word for."""
        meant = meaning(word) if word else "pending"
        if meant not in ("pending", *CLOSED):
            self.keep(STATUS, word)
        if meant and meant != "active":
            self.status, self.reason = meant, f"was {word}" if meant in ("parked", "blocked", "skipped") else ""
            return
        why = "nobody has claimed them here" if meant else "gsd has no such status"
        self.shared_remarks.append(f"“{word[:40]}” comes in as plain open work, since {why}")

    def set_aside(self, status: UnitStatus, reason: str) -> None:
        if self.status == "pending" or (status == "skipped" and not self.closed):
            self.status, self.reason = status, reason


@dataclass
class Tracker:
    entries: list[Entry] = field(default_factory=list)
    """Of two with one id, the first is the one that others mean."""
    decisions: list[FoundItem] = field(default_factory=list)
    remarks: list[FoundRemark] = field(default_factory=list)
    left: list[str] = field(default_factory=list)
    key: Callable[[str], str] = str.casefold
    """What two spellings of one id have in common."""

    lasting_ids: bool = False
    """The tool never gives an id to a second item."""

    def add(self, entry: Entry) -> Entry:
        if len(entry.id) > _LONGEST_ID:
            raise TooLarge(f"{at(entry.place)}: this id is past the limit of {_LONGEST_ID:,} characters. Shorten it.")
        if len(self.entries) >= limits.PLAN_UNITS:
            raise TooLarge(f"{at(entry.place)}: this is past the limit of {limits.PLAN_UNITS:,} items. Split it.")
        self.entries.append(entry)
        return entry

    def remark(self, place: FileLine, message: str) -> None:
        self.remarks.append(FoundRemark(*place, message))


def at(place: FileLine) -> str:
    return f"{place.path}, line {place.line or 1}"


def meaning(word: str) -> UnitStatus | None:
    return _MEANINGS.get(letters(word))


def letters(word: str) -> str:
    """What `In-Progress` and `in_progress` have in common."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", word).casefold())


def text_of(value: object) -> str:
    """Any value of a JSON or YAML file. JSON can spell half a character, which no event can hold."""
    if isinstance(value, list) and all(isinstance(each, str) for each in value):
        value = ", ".join(value)
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False) if value else ""
    return storable(text).strip()


def texts_of(value: object) -> list[str]:
    """A list of names, which may have been typed as one text."""
    values = value if isinstance(value, list) else text_of(value).split(",")
    return list(filter(None, map(text_of, values)))


def set_criteria(entry: Entry, value: object) -> None:
    """From a list, or from a text with one to each bullet, number or line."""
    lines = texts_of(value) if isinstance(value, list) else text_of(value).split("\n")
    criteria: list[list[str]] = []
    ticked = []
    for line in (part for each in lines if each.strip() for part in _numbered_parts(each)):
        if line[0].isspace() and criteria and not ((inner := _BULLET.match(line)) and inner[1]):
            criteria[-1].append(line.strip())
        else:
            bullet = _BULLET.match(line)
            criteria.append([line[bullet.end() if bullet else 0 :].strip()])
            ticked += [str(len(criteria))] if bullet and bullet[1] in ("x", "X") else []
    entry.values["criteria"] = list(filter(None, map(" ".join, criteria)))
    entry.keep("Criteria ticked", ticked)


def _numbered_parts(line: str) -> list[str]:
    """`1) a; 2) b` is two. Numbers that are out of turn, or that close a bracket, are only part of the words."""
    parts = _NEXT_NUMBER.split(line)
    in_turn = all(part.startswith((f"{number}) ", f"{number}. ")) for number, part in enumerate(parts, 1))
    return parts if in_turn and all(part.rfind("(") <= part.rfind(")") for part in parts) else [line]
