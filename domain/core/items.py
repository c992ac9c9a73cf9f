"""The things a project is made of. Each is the fold of the events that name its uid."""

from typing import Any, ClassVar, Literal, NotRequired, TypedDict, get_args

from gsd_journal.domain.core.actors import is_meant
from gsd_journal.domain.core.fields import Field, declare
from gsd_journal.domain.core.priorities import priority_of
from gsd_journal.domain.core.struct import Struct

UnitKind = Literal["milestone", "slice", "task"]
KnowledgeKind = Literal["rule", "pattern", "lesson"]
RecordKind = Literal["project", "decision", "requirement", "notes", "document", "migration", KnowledgeKind]
ItemKind = Literal[UnitKind, RecordKind, "step", "worktree", "attempt", "wave", "worker", "run"]
UnitStatus = Literal["pending", "active", "blocked", "parked", "complete", "skipped"]
RequirementStatus = Literal["active", "validated", "deferred", "out-of-scope"]
UatVerdict = Literal["pass", "fail", "partial"]
ValidationVerdict = Literal["pass", "needs-attention", "needs-remediation"]
Listing = Literal["running", "asking", "claimed", "failed"]
Amount = Literal["microdollars", "microdollars-of-workers", "tokens"]
Layout = Literal["documented", "nested", "phases"]

OPEN: tuple[UnitStatus, ...] = ("pending", "active", "blocked", "parked")
WORKABLE: tuple[UnitStatus, ...] = ("pending", "active")
CLOSED: tuple[UnitStatus, ...] = ("complete", "skipped")
UNITS: tuple[UnitKind, ...] = get_args(UnitKind)
COMMENTED: tuple[ItemKind, ...] = (*UNITS, "decision", "requirement")
KNOWLEDGE: tuple[KnowledgeKind, ...] = get_args(KnowledgeKind)
REQUIREMENT_STATUSES: tuple[RequirementStatus, ...] = get_args(RequirementStatus)
RESEARCH_ROLES = ("STACK", "FEATURES", "ARCHITECTURE", "PITFALLS", "RESEARCH")
PROJECT_ROLES = ("PROJECT", "CODEBASE", *RESEARCH_ROLES, "PROJECT-DRAFT", "REQUIREMENTS-DRAFT")
UNIT_ROLES = ("CONTEXT", "RESEARCH", "CONTEXT-DRAFT", "UAT", "REPLAN", "NOTES", "SUMMARY-NOTES", "ASSESSMENT-NOTES")
"""The documents that can be saved as they are, for the project and for a unit."""
ALSO_FINISHED = "Also Finished in Another Clone"
"""The section of a task's summary that keeps an earlier account of the same work."""
NOT_CHECKED = "Not Checked by gsd"
"""The section that says why a summary rests on its author's word. As a section, format 1 can hold it."""
CREDITS = "For the Record"
"""The section that gsd adds to a summary: who finished the work, and what it rests on."""
REMEDY = "Remedy"
"""The detail that marks a unit which was added to put a failing verdict right."""
PROJECT = "project"
NOTES = "notes"
"""The uids of the two items that every clone shares."""

QUICK = "quick"
"""Stands for the unit that quick tasks do not have, where they are counted."""

KINDS: dict[str, type["Item"]] = {}


class Claim(TypedDict):
    actor: str
    work: str
    until: str


class Evidence(TypedDict):
    command: str
    exit_code: int
    verdict: str
    duration_ms: int
    checked: NotRequired[Literal[True]]
    """gsd ran it. Without this, it is only what somebody reported. No caller can set this, nor `tree`."""
    tree: NotRequired[str]
    """Git's id for the code that it ran on."""


class Answer(TypedDict):
    question: str
    answer: str
    by: str


class Comment(TypedDict):
    actor: str
    time: str
    text: str
    tool: NotRequired[str]
    """The tracker that it was written in. Then `actor` and `time` are only what that tracker says."""


class Source(TypedDict):
    tool: str
    id: str


class Item(Struct):
    kind: ClassVar[ItemKind]
    prefix: ClassVar[str] = ""
    """The letter of its labels. Kinds without one have names, which need not be unique."""
    digits: ClassVar[int] = 3
    declared: ClassVar[tuple[Field, ...]] = ()

    uid: str = ""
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
    verbs_seen: list[str] = []
    """Every verb that ever applied, undone or not: it tells which of its files once existed."""
    overwritten: dict[str, Any] = {}
    """By field, the value that lost when two clones edited it at once."""
    details: dict[str, str] = {}
    """Further prose, by heading."""
    comments: dict[str, Comment] = {}
    """The notes on it, in fold order."""
    places: dict[str, list[str]] = {}
    """Where it has stood before a move, undone or not, each with its `verbs_seen` of that time."""
    moved: bool = False
    """It is not where it was added."""
    moved_to: str = ""
    """If it is only what a unit has left behind at one of those places, that unit's uid."""

    def __init_subclass__(cls) -> None:
        for field in [value.named(name) for name, value in vars(cls).items() if isinstance(value, Field)]:
            cls.declared += (field,)
            setattr(cls, field.name, [] if field.many else field.default)
        super().__init_subclass__()
        if "kind" in vars(cls):
            KINDS[cls.kind] = cls

    def __repr__(self) -> str:
        return f"<{self.kind} {self.label or self.uid} {self.status}>"

    def references(self) -> list[str]:
        """The uids of the other items that this one is meaningless without."""
        return [self.parent] if self.parent else []

    def listings(self) -> list[Listing]:
        """The short lists that it is on, by which it is found without a look at all others of its kind."""
        return []

    def old_ids(self) -> list[str]:
        """What finds it from its days in another tool."""
        return []

    def amounts(self) -> dict[Amount, int]:
        """What it adds to the project's totals, even once it is gone."""
        return {}


class Claimable(Item):
    claim: Claim | None = None
    question: str = ""
    """What a person has been asked about it, until they answer."""
    answers: list[Answer] = []

    def listings(self) -> list[Listing]:
        on: dict[Listing, object] = {"asking": self.question, "claimed": self.claim}
        return [listing for listing, reason in on.items() if reason]

    def holder(self, now: str, work: str | None = None) -> str | None:
        """Who has an unexpired claim on it, for that kind of work or any."""
        claim = self.claim
        return claim["actor"] if claim and claim["until"] > now and work in (None, claim["work"]) else None


class Settings(Claimable):
    kind = "project"
    layout: Layout = "documented"


class Unit(Claimable):
    status: UnitStatus = "pending"
    waits: dict[str, str] = {}
    """Each dependency's uid, with the place in fold order at which it was added."""
    ignored: list[str] = []
    """Dependencies that closed a cycle when two clones' edits met."""
    reason: str = ""
    summary: str = ""
    outcome: dict[str, str] = {}
    """The sections of its summary document, by heading."""
    key_files: list[str] = []
    key_decisions: list[str] = []
    evidence: list[Evidence] = []
    unchecked: str = ""
    """Why gsd ran no check, if that was said or if there is evidence that could pass for one."""
    completed: str = ""
    credits: str = ""
    """The text of its summary's section `CREDITS`."""
    verdict: UatVerdict | ValidationVerdict | Literal[""] = ""
    verdict_notes: str = ""
    judged: str = ""
    """Where its verdict stands in fold order."""
    retest: bool = False
    """It was completed again after a failing verdict."""
    source: Source | None = None
    created_in_source: str = ""
    title_in_source: str = ""

    @property
    def closed(self) -> bool:
        return self.status in CLOSED

    @property
    def quick(self) -> bool:
        """Whether it is a task that belongs to no slice."""
        return self.kind == "task" and not self.parent

    @property
    def came_complete(self) -> bool:
        """Whether it was finished before it was migrated."""
        return self.status == "complete" and self.completed < self.created

    @property
    def finished_twice(self) -> bool:
        return self.status == "complete" and ALSO_FINISHED in self.outcome

    @property
    def failed(self) -> bool:
        return self.status != "skipped" and self.verdict in ("fail", "needs-attention", "needs-remediation")

    def listings(self) -> list[Listing]:
        return [*super().listings(), "failed"] if self.failed else super().listings()

    @property
    def depends_on(self) -> list[str]:
        return [uid for uid in self.waits if uid not in self.ignored]

    def references(self) -> list[str]:
        return super().references() + self.depends_on

    def old_ids(self) -> list[str]:
        """An id such as `001-login/T012` is also known by its last part."""
        whole = old_id(self.source["id"]) if self.source else ""
        return list(filter(None, dict.fromkeys([whole, whole.rpartition("/")[2]])))


def old_id(typed: str) -> str:
    return "_".join(typed.casefold().split())


class Milestone(Unit):
    kind = "milestone"
    prefix = "M"
    vision: str = declare("prose", "What will be true when it is done.")
    criteria: list[str] = declare(
        "list", "A success criterion.", label="Success Criteria", flag="criterion", parameter="success_criteria"
    )
    done_when: list[str] = declare(
        "list",
        "A line of its definition of done.",
        label="Definition of Done",
        aliases=("milestone definition of done",),
        in_context="Done when",
        parameter="definition_of_done",
    )
    started: bool = False


class Slice(Unit):
    kind = "slice"
    prefix = "S"
    digits = 2
    goal: str = declare("prose", "What it achieves.")
    demo: str = declare("prose", "What can be shown after it.")
    risk: str = declare("line", "Usually low, medium or high.", default="medium", tag=True, in_context=None)
    reassessed: bool = False
    reassessment: str = ""


def _name(typed: str) -> str:
    return str.strip(typed) if str.strip(typed, "@ \t\n") else ""


def _distinct(names: list[str]) -> list[str]:
    first: dict[str, str] = {}
    for name in filter(None, map(str.strip, names)):
        first.setdefault(name.casefold(), name)
    return list(first.values())


class Task(Unit):
    kind = "task"
    prefix = "T"
    digits = 2
    description: str = declare("prose", "What to do.")
    estimate: str = declare("line", "How long it should take.", tag=True)
    files: list[str] = declare("paths", "A file that it touches.", flag="file", aliases=("files likely touched",))
    inputs: list[str] = declare("paths", "A file that it needs.", flag="input")
    outputs: list[str] = declare(
        "paths", "A file that it makes.", heading="Expected Output", flag="output", parameter="expected_output"
    )
    verify: str = declare(
        "command", "A shell command that passes when it is done.", heading="Verification", in_context="Verify with"
    )
    criteria: list[str] = declare(
        "list",
        "An acceptance criterion.",
        label="Acceptance Criteria",
        flag="criterion",
        aliases=("criteria",),
        since=2,
    )
    priority: str = declare("line", "From 0, the highest, to 4. The default is 2.", tidy=priority_of, since=2)
    assignee: str = declare("line", "Whose it is. Nobody else is given it.", tidy=_name, since=2)
    labels: list[str] = declare("names", "A word to find it by, such as bug.", flag="label", tidy=_distinct, since=2)
    origin: str = ""
    """The uid of the unit that was being worked on when it was captured."""
    skipped_with_slice: bool = False

    def is_for(self, actor: str) -> bool:
        """Whether it may be handed to this actor."""
        return not self.assignee or is_meant(self.assignee, actor)


class Decision(Item):
    """Its `title` is what was decided on."""

    kind = "decision"
    prefix = "D"
    choice: str = declare("prose", "What was chosen.")
    rationale: str = declare("prose", "Why.")
    constraint: str = declare("prose", "What later work must respect because of it.")
    scope: str = declare("line", "An area such as storage, or a unit.")
    when: str = declare("prose", "The unit or the time at which it was made.", parameter="when_context")
    revisable: str = declare("prose", "Whether, or when, to look at it again.")
    made_by: str = declare("prose", "Usually human, agent or collaborative.")
    supersedes: str = ""
    unit: str = ""
    """The uid of the unit that was being worked on, or that the scope names."""

    def references(self) -> list[str]:
        return [self.supersedes] if self.supersedes else []


class Requirement(Item):
    kind = "requirement"
    prefix = "R"
    category: str = declare(
        "prose", "Its class, such as core-capability.", label="Class", flag="class", parameter="class"
    )
    status: RequirementStatus = declare(
        "line", "Where it stands. A new one is active.", default="active", choices=REQUIREMENT_STATUSES
    )
    description: str = declare("prose", "What is required.")
    why: str = declare("prose", "Why it matters.", label="Why it matters")
    source: str = declare("prose", "Who asked for it.")
    owner: str = declare("line", "The unit that delivers it.", label="Primary owning slice", parameter="primary_owner")
    unit: str = ""
    """The uid of the unit that `owner` names, so that the reference follows a relabelling."""
    supporting: str = declare(
        "line", "Other slices that help.", label="Supporting slices", parameter="supporting_slices"
    )
    validation: str = declare("prose", "How it is, or will be, proven.")
    notes: str = declare("prose", "Anything else.")


class Knowledge(Item):
    """Its `title` is its text, and `details` holds the other cells of its row."""

    raw: str = ""
    """The lines as a person typed them, which are never re-serialised."""


class Rule(Knowledge):
    kind = "rule"
    prefix = "K"


class Pattern(Knowledge):
    kind = "pattern"
    prefix = "P"


class Lesson(Knowledge):
    kind = "lesson"
    prefix = "L"


REGISTERS: tuple[type[Item], ...] = (Decision, Requirement, Rule, Pattern, Lesson)
"""The kinds that are listed for the whole project, and named by a label alone."""


class Notes(Item):
    """KNOWLEDGE.md as a person left it, with a marker in place of each entry."""

    kind = "notes"
    text: str = ""
    original: str = ""
    """A migrated file, which is given back byte for byte until something in it changes."""
    path: str = ""


class Document(Item):
    """A markdown document held whole. `parent` is the unit it belongs to, and `label` its role, such as CONTEXT."""

    kind = "document"
    text: str = ""
    path: str = ""
    """Where a migrated document stands under `.gsd/`. Without one, the layout decides."""
    basis: dict[str, Any] = {}
    """What the state was when the text was taken in, so that only later changes are spliced into it."""
