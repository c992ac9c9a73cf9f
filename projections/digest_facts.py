"""What a digest holds, as `gsd digest --json` gives it. Every id is the one that its item has now."""

from typing import Literal, TypedDict

from gsd_journal.domain.core.items import UnitKind, UnitStatus

CheckOutcome = Literal["failed", "passed", "claimed", "not-run"]
"""gsd ran only the first two."""


class DigestEntry(TypedDict):
    id: str
    title: str
    actor: str | None
    """As recorded, such as `ci/mcp-1f`. It is null for what was done before a migration."""
    time: str | None
    """It is null if a migration found no date."""


class DigestWork(DigestEntry):
    kind: UnitKind
    person: str | None
    """Whom `actor` counts for."""
    summary: str
    """Its first line."""
    labels: list[str]


class DigestSkip(DigestEntry):
    kind: UnitKind
    reason: str


class DigestDecision(DigestEntry):
    choice: str
    supersedes: str | None
    superseded_by: str | None


class DigestVerdict(DigestEntry):
    kind: UnitKind
    verdict: str
    notes: str


class DigestNote(DigestEntry):
    text: str


class DigestCapture(DigestEntry):
    status: UnitStatus
    """It is `parked` while it is in the inbox."""
    origin: str | None


class DigestCheck(TypedDict):
    """One command with one outcome, and all the units that it had that outcome for."""

    outcome: CheckOutcome
    command: str
    """It is empty for work that has no check."""
    exit_code: int | None
    reason: str
    """Why it was not run, if that was said."""
    units: list[str]


class DigestClaim(TypedDict):
    id: str
    title: str
    actor: str
    kind: str
    """The kind of work, such as `execute-task`."""


class DigestHold(TypedDict):
    id: str
    title: str
    why: Literal["blocked", "question", "verdict"]
    reason: str
    assignee: str | None


class DigestNext(TypedDict):
    id: str
    title: str
    kind: str
    priority: int
    assignee: str | None


class DigestFacts(TypedDict):
    unit: str | None
    title: str | None
    since: str | None
    """A local time, `position 42` or a revision's name. So is `until`."""
    until: str | None
    actor: str | None
    finished: list[DigestWork]
    """Tasks, slices and milestones, oldest first. None is ever left out."""
    skipped: list[DigestSkip]
    decisions: list[DigestDecision]
    requirements: list[DigestEntry]
    """Those that were validated."""
    checks: list[DigestCheck]
    verdicts: list[DigestVerdict]
    notes: list[DigestNote]
    captured: list[DigestCapture]
    in_progress: list[DigestClaim]
    """This and the next three say how things stand now, so they are empty if the range has an end."""
    blocked: list[DigestHold]
    next: list[DigestNext]
    more_ready: bool
    left_out: dict[str, int]
    """By the key of a list, how many more it would have. `undated` counts what was migrated without a date."""


class Digest(DigestFacts):
    text: str
    """The same as markdown."""
