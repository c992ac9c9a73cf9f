"""The things a project is made of. Each is the fold of the events that name its uid."""

from dataclasses import dataclass, field, fields
from typing import Any, ClassVar, Literal, TypedDict, TypeVar, dataclass_transform

UnitStatus = Literal["pending", "active", "blocked", "parked", "complete", "skipped"]
CLOSED = ("complete", "skipped")
OPEN = ("pending", "active", "blocked", "parked")
UNITS = ("milestone", "slice", "task")
KNOWLEDGE = ("rule", "pattern", "lesson")
REQUIREMENT_STATUSES = ("active", "validated", "deferred", "out-of-scope")
RESEARCH_ROLES = ("STACK", "FEATURES", "ARCHITECTURE", "PITFALLS", "RESEARCH")
PROJECT_ROLES = ("PROJECT", "CODEBASE", *RESEARCH_ROLES, "PROJECT-DRAFT", "REQUIREMENTS-DRAFT")
UNIT_ROLES = ("CONTEXT", "RESEARCH", "CONTEXT-DRAFT", "UAT", "REPLAN", "NOTES", "SUMMARY-NOTES", "ASSESSMENT-NOTES")
"""The documents that can be saved as they are, for the project and for a unit."""
PROJECT = "project"
NOTES = "notes"
"""The uids of the two items that every clone shares."""

C = TypeVar("C")
KINDS: dict[str, type["Item"]] = {}


@dataclass_transform(kw_only_default=True, field_specifiers=(field,))
def item(cls: type[C]) -> type[C]:
    """A dataclass whose methods are not generated, since every command's start would pay for compiling them."""
    cls.__doc__ = cls.__doc__ or cls.__name__  # or else one is worked out from the signature
    built: Any = dataclass(init=False, eq=False, repr=False, match_args=False)(cls)
    plain = {each.name: each.default for each in fields(built)}
    fresh = [(each.name, each.default_factory) for each in fields(built) if callable(each.default_factory)]

    def initialise(self: C, **values: Any) -> None:
        self.__dict__ = plain | {name: make() for name, make in fresh} | values

    built.__init__ = initialise
    return cls


class Claim(TypedDict):
    actor: str
    work: str
    until: str


class Evidence(TypedDict):
    command: str
    exit_code: int
    verdict: str
    duration_ms: int


@item
class Item:
    kind: ClassVar[str]
    prefix: ClassVar[str] = ""
    """The letter of its labels. Kinds without one have names, which need not be unique."""
    digits: ClassVar[int] = 3

    uid: str
    parent: str = ""
    label: str = ""
    requested_label: str = ""
    """The label it was created with. `label` differs when another clone had handed that out first."""
    title: str = ""
    status: str = "pending"
    rank: float = 0
    gone: bool = False
    """Removed or undone. It keeps its label, so that no other item is ever mistaken for it."""
    created: str = ""
    stream: str = ""
    first_order: str = ""
    """Where its first event stands in fold order; `last_order` is the same for its last."""
    last_order: str = ""
    verbs_seen: list[str] = field(default_factory=list)
    """Every verb that ever applied, undone or not: it tells which of its files once existed."""
    overwritten: dict[str, Any] = field(default_factory=dict)
    """By field, the value that lost when two clones edited it at once."""
    details: dict[str, str] = field(default_factory=dict)
    """Further prose, by heading."""

    def __init_subclass__(cls) -> None:
        if "kind" in vars(cls):
            KINDS[cls.kind] = cls

    def __repr__(self) -> str:
        return f"<{self.kind} {self.label or self.uid} {self.status}>"

    def references(self) -> list[str]:
        """The uids of the other items that this one is meaningless without."""
        return [self.parent] if self.parent else []


@item
class Claimable(Item):
    claim: Claim | None = None

    def holder(self, now: str, work: str | None = None) -> str | None:
        """Who has an unexpired claim on it, for that kind of work or any."""
        claim = self.claim
        return claim["actor"] if claim and claim["until"] > now and work in (None, claim["work"]) else None


@item
class Settings(Claimable):
    kind = "project"
    layout: str = "documented"


@item
class Unit(Claimable):
    waits: dict[str, str] = field(default_factory=dict)
    """Each dependency's uid, with the place in fold order at which it was added."""
    ignored: list[str] = field(default_factory=list)
    """Dependencies that closed a cycle when two clones' edits met."""
    reason: str = ""
    summary: str = ""
    outcome: dict[str, str] = field(default_factory=dict)
    """The sections of its summary document, by heading."""
    key_files: list[str] = field(default_factory=list)
    key_decisions: list[str] = field(default_factory=list)
    evidence: list[Evidence] = field(default_factory=list)
    completed: str = ""
    verdict: str = ""
    verdict_notes: str = ""
    retest: bool = False
    """It was completed again after a failing verdict."""

    @property
    def closed(self) -> bool:
        return self.status in CLOSED

    @property
    def failed(self) -> bool:
        return self.status != "skipped" and self.verdict in ("fail", "needs-attention", "needs-remediation")

    @property
    def depends_on(self) -> list[str]:
        return [uid for uid in self.waits if uid not in self.ignored]

    def references(self) -> list[str]:
        return super().references() + self.depends_on


@item
class Milestone(Unit):
    kind = "milestone"
    prefix = "M"
    vision: str = ""
    criteria: list[str] = field(default_factory=list)
    done_when: list[str] = field(default_factory=list)
    started: bool = False


@item
class Slice(Unit):
    kind = "slice"
    prefix = "S"
    digits = 2
    goal: str = ""
    demo: str = ""
    risk: str = "medium"
    reassessed: bool = False
    reassessment: str = ""


@item
class Task(Unit):
    kind = "task"
    prefix = "T"
    digits = 2
    description: str = ""
    estimate: str = ""
    files: list[str] = field(default_factory=list)
    inputs: list[str] = field(default_factory=list)
    outputs: list[str] = field(default_factory=list)
    verify: str = ""
    skipped_with_slice: bool = False


@item
class Decision(Item):
    """Its `title` is what was decided on."""

    kind = "decision"
    prefix = "D"
    choice: str = ""
    rationale: str = ""
    constraint: str = ""
    scope: str = ""
    when: str = ""
    revisable: str = ""
    made_by: str = ""
    supersedes: str = ""
    unit: str = ""
    """The uid of the unit that was being worked on, or that the scope names."""

    def references(self) -> list[str]:
        return [self.supersedes] if self.supersedes else []


@item
class Requirement(Item):
    kind = "requirement"
    prefix = "R"
    category: str = ""
    description: str = ""
    why: str = ""
    source: str = ""
    owner: str = ""
    unit: str = ""
    """The uid of the unit that `owner` names, so that the reference follows a relabelling."""
    supporting: str = ""
    validation: str = ""
    notes: str = ""


@item
class Knowledge(Item):
    """Its `title` is its text, and `details` holds the other cells of its row."""

    raw: str = ""
    """The lines as a person typed them, which are never re-serialised."""


@item
class Rule(Knowledge):
    kind = "rule"
    prefix = "K"


@item
class Pattern(Knowledge):
    kind = "pattern"
    prefix = "P"


@item
class Lesson(Knowledge):
    kind = "lesson"
    prefix = "L"


@item
class Notes(Item):
    """KNOWLEDGE.md as a person left it, with a marker in place of each entry."""

    kind = "notes"
    text: str = ""
    original: str = ""
    """A migrated file, which is given back byte for byte until something in it changes."""
    path: str = ""


@item
class Document(Item):
    """A markdown document held whole. `parent` is the unit it belongs to, and `label` its role, such as CONTEXT."""

    kind = "document"
    text: str = ""
    path: str = ""
    """Where a migrated document stands under `.gsd/`. Without one, the layout decides."""
    basis: dict[str, Any] = field(default_factory=dict)
    """What the state was when the text was taken in, so that only later changes are spliced into it."""
