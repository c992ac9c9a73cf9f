"""What was found in another tool's project: the one plan that is both previewed and imported."""

import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

from gsd_journal.adapters.importers.names import usable_label
from gsd_journal.domain.core import limits
from gsd_journal.domain.core.items import (
    CLOSED,
    Comment,
    Item,
    KnowledgeKind,
    Layout,
    Milestone,
    Slice,
    Source,
    Task,
    UnitStatus,
)
from gsd_journal.projections.documents.summary_reader import ReadVerdict
from gsd_journal.projections.markdown.source import ParsedDocument

_LONGEST = limits.TEXT // 4
"""In characters, so within the limit in any script. The document that holds the rest goes in whole."""
_COMMAND = re.compile(r"(?:[a-z][\w.-]*+|[.~]?/\S++|[A-Z_]+=\S*+)(?: [^`\n]*+)?")


class FileLine(NamedTuple):
    """A file as the user would type it, and a line counted from 1. Line 0 is the whole file."""

    path: str
    line: int = 0


class FoundRemark(NamedTuple):
    path: str
    line: int
    message: str


class Sign(Protocol):
    """Something that the source says of its own work, to be held against what was read once statuses are settled."""

    @property
    def place(self) -> FileLine: ...

    def objection(self) -> str:
        """How the two differ, or nothing if they agree."""


@dataclass(eq=False)
class FoundItem:
    """A unit, a decision or a requirement."""

    kind: type[Item]
    label: str
    place: FileLine
    parent: "FoundItem | None" = None
    fields: dict[str, Any] = field(default_factory=dict)
    details: dict[str, str] = field(default_factory=dict)
    children: dict[str, "FoundItem"] = field(default_factory=dict)
    depends: list["str | FoundItem"] = field(default_factory=list)
    """For a decision, the one that it supersedes."""
    status: UnitStatus = "pending"
    reason: str = ""
    stated: bool = False
    """Its status comes from a database, or from words that leave no doubt."""
    summarised: bool = False
    report: dict[str, Any] = field(default_factory=dict)
    """Fields of `Completed`."""
    verdict: ReadVerdict = ""
    unwritten: bool = False
    """Only the database has it, so the document that should list it gains it."""
    source: Source | None = None
    """The tool that it comes from, and the id by which `show` will find it."""
    created: str = ""
    comments: list[Comment] = field(default_factory=list)
    """Those that the journal lacks."""
    new_waits: list["FoundItem"] = field(default_factory=list)
    """If it is `present`: what it has come to depend on."""
    reopens: bool = False
    """It is `present`, and finished or parked, but only groups others, and work is joining it."""
    uid: str = ""
    present: bool = False
    """The journal has it already."""

    @property
    def closed(self) -> bool:
        return self.status in CLOSED

    @property
    def address(self) -> str:
        return f"{self.parent.address}/{self.label}" if self.parent else self.label

    @property
    def name(self) -> str:
        """What a remark calls it. One that is still to be labelled goes by what its source called it."""
        return self.source["id"] if self.source else self.address if self.label else self.title[:60]

    @property
    def title(self) -> str:
        return str(self.fields.get("title") or self.label)

    def learn(self, values: Mapping[str, Any]) -> None:
        """Fill what is still blank from a reader's values."""
        for name, value in fields_of(self.kind, values).items():
            if name.startswith("detail:"):
                self.details.setdefault(name[7:], value)
            elif not (name == "title" and value.lower() == self.label.lower()):
                self.fields.setdefault(name, value)
        self.depends = self.depends or list(values.get("depends", ()))

    def walk(self) -> Iterator["FoundItem"]:
        yield self
        for child in self.children.values():
            yield from child.walk()


def fields_of(kind: type[Item], values: Mapping[str, Any]) -> dict[str, Any]:
    """Those of a reader's values that an item of this kind can hold."""
    declared, kept = {each.name: each for each in kind.declared}, {}
    for name, value in values.items():
        if known := declared.get(name):
            if known.shape == "paths":
                value = [path for path in value if not re.match(r"/|\.\.(?:/|$)", posixpath.normpath(path))]
            elif known.shape == "command" and value and not _COMMAND.fullmatch(value):
                name = f"detail:{known.heading}"  # a command gets run, and this is a sentence
            elif not known.can_hold(value):
                name = f"detail:{known.heading}"
        elif name != "title" and not name.startswith("detail:"):
            continue
        if value.strip() if isinstance(value, str) else value:
            kept[name[:200]] = value[:_LONGEST] if isinstance(value, str) else [each[:_LONGEST] for each in value]
    return kept


@dataclass(eq=False)
class FoundDocument:
    """A markdown document, whole."""

    source: str
    text: str
    path: str = ""
    """Where it stands under `.gsd/`. Without one, the layout decides."""
    role: str = ""
    owner: FoundItem | None = None
    lines: dict[FoundItem, int] = field(default_factory=dict)
    """The line of each item that it lists, counted from 0."""
    read: bool = False
    """Items or their fields came from it. Otherwise it is kept only as text."""
    parsed: ParsedDocument | None = None
    """Its list of units, if that has been read."""


class FoundKnowledge(NamedTuple):
    """A rule, pattern or lesson that is not in this project's KNOWLEDGE.md."""

    kind: KnowledgeKind
    label: str
    text: str
    details: dict[str, str]


@dataclass
class FoundProject:
    layout: Layout = "nested"
    milestones: dict[str, FoundItem] = field(default_factory=dict)
    quick: list[FoundItem] = field(default_factory=list)
    """Tasks that belong to no slice. They are labelled as they go in, and the parked ones are the inbox."""
    decisions: list[FoundItem] = field(default_factory=list)
    requirements: list[FoundItem] = field(default_factory=list)
    documents: list[FoundDocument] = field(default_factory=list)
    knowledge: FoundDocument | None = None
    knowledge_entries: list[FoundKnowledge] = field(default_factory=list)
    folders: dict[FoundItem, str] = field(default_factory=dict)
    remarks: list[FoundRemark] = field(default_factory=list)
    signs: list[Sign] = field(default_factory=list)
    slots: dict[tuple[FoundItem | None, str], FoundDocument] = field(default_factory=dict)

    def remark(self, place: FileLine, message: str) -> None:
        self.remarks.append(FoundRemark(*place, message))

    def remark_on(self, item: FoundItem, what: str) -> None:
        """A remark that begins with the item's name, at the place where it was found."""
        self.remark(item.place, f"{item.name} {what}")

    def units(self) -> Iterator[FoundItem]:
        for milestone in self.milestones.values():
            yield from milestone.walk()
        yield from self.quick

    def under(self, parent: FoundItem | None) -> dict[str, FoundItem]:
        return parent.children if parent else self.milestones

    def find(self, labels: Iterable[str], within: FoundItem | None = None) -> FoundItem | None:
        """The unit that these labels lead down to."""
        for label in labels:
            if (within := self.under(within).get(label.lower())) is None:
                break
        return within

    def unit(self, parent: FoundItem | None, label: str, place: FileLine) -> FoundItem:
        """The unit with this label, which is added if it is new."""
        label = usable_label(label)
        siblings = self.under(parent)
        if label.lower() not in siblings:
            kind = Milestone if parent is None else Slice if parent.kind is Milestone else Task
            tidy = kind.prefix + label[1:] if re.match(rf"{kind.prefix}\d", label, re.IGNORECASE) else label
            siblings[label.lower()] = FoundItem(kind, tidy, place, parent)
        return siblings[label.lower()]

    def assign(self, document: FoundDocument, owner: FoundItem | None, role: str) -> bool:
        """Make it the document with this role, unless another is."""
        role = usable_label(role).upper()
        if (first := self.slots.setdefault((owner, role), document)) is not document:
            self.remark(FileLine(document.source), f"Kept as text, since {first.source} has the same purpose.")
            return False
        document.owner, document.role = owner, role
        return True
