"""Every change of a unit's status but finishing it: starting, setting aside and reopening."""

from typing import ClassVar

from gsd_journal.domain.core.envelope import Envelope
from gsd_journal.domain.core.errors import AlreadyDone, Run
from gsd_journal.domain.core.event import Context, Deciding, Event, filled
from gsd_journal.domain.core.items import CLOSED, OPEN, UNITS, Milestone, Slice, Task, Unit, UnitKind, UnitStatus
from gsd_journal.domain.core.state import State, address, children, lineage, units
from gsd_journal.domain.core.values import Text
from gsd_journal.domain.plan.readiness import obstacle, require_open, require_ready


class MilestoneStarted(Event):
    verb = "started"
    kinds = ("milestone",)

    def evolve(self, item: Milestone, record: Envelope) -> None:
        item.started = True
        if item.status == "pending":
            item.status = "active"


class Reopened(Event):
    verb = "reopened"
    kinds = UNITS
    reason: Text = ""

    def evolve(self, item: Unit, record: Envelope) -> None:
        set_status(item, _open_status(item), self.reason)
        item.completed = ""
        if not item.failed:  # a pass speaks of the old work, while a failure stands until a later pass
            item.verdict = item.verdict_notes = ""
        if isinstance(item, Slice):
            item.reassessed = False


class SetAside(Event):
    status: ClassVar[UnitStatus] = "skipped"
    reason: Text = ""

    def evolve(self, item: Unit, record: Envelope) -> None:
        if item.status != "complete":  # finished work outranks another clone's wish to put it off
            set_status(item, self.status, self.reason)


class Skipped(SetAside):
    verb = "skipped"
    kinds = ("slice", "task")
    with_slice: bool = False

    def evolve(self, item: Unit, record: Envelope) -> None:
        super().evolve(item, record)
        if isinstance(item, Task) and item.status == "skipped":
            item.skipped_with_slice = self.with_slice


class Discarded(SetAside):
    verb = "discarded"
    kinds = ("milestone",)


class Parked(SetAside):
    verb = status = "parked"
    kinds = ("milestone",)


class TaskParked(SetAside):
    verb = status = "parked"
    kinds = ("task",)
    since = 2


class Blocked(SetAside):
    verb = status = "blocked"
    kinds = ("task",)


class Unparked(Event):
    verb = "unparked"
    kinds: ClassVar[tuple[UnitKind, ...]] = ("milestone",)

    def evolve(self, item: Unit, record: Envelope) -> None:
        if item.status == "parked":
            set_status(item, _open_status(item))


class TaskUnparked(Unparked):
    kinds = ("task",)
    since = 2


class Unblocked(Event):
    verb = "unblocked"
    kinds = ("task",)

    def evolve(self, item: Unit, record: Envelope) -> None:
        if item.status == "blocked":
            set_status(item, "pending")


def _open_status(unit: Unit) -> UnitStatus:
    return "active" if isinstance(unit, Milestone) and unit.started else "pending"


def set_status(unit: Unit, status: UnitStatus, reason: str = "") -> None:
    if status in CLOSED and not unit.closed:  # whoever closes it has settled the matter
        unit.question = ""
    unit.status, unit.reason, unit.claim = status, reason, None


def _already(state: State, unit: Unit, words: str) -> AlreadyDone:
    return AlreadyDone(f"{address(state, unit)} {words}. See it with: ", Run(f"gsd show {address(state, unit)}"))


def _require_change(state: State, unit: Unit, status: UnitStatus) -> None:
    """Refuse to give a unit a status that it has, or any status while it or a unit above it is closed."""
    if unit.status == status:
        raise _already(state, unit, f"is already {status}")
    require_open(state, lineage(state, unit))


def start(context: Context, milestone: Milestone) -> Deciding[None]:
    require_ready(context.state, milestone)
    if milestone.status == "pending":
        yield MilestoneStarted().on(milestone)


def reopen(context: Context, unit: Unit, reason: str = "", cascade: bool = False) -> Deciding[None]:
    """Open a closed unit. Its finished work stays finished, unless `cascade` is set."""
    state = context.state
    if not unit.closed:
        raise _already(state, unit, "is open already")
    require_open(state, lineage(state, unit)[:-1])
    yield Reopened(**filled({"reason": reason})).on(unit)
    for child in list(children(state, unit)):
        with_slice = isinstance(child, Task) and child.status == "skipped" and child.skipped_with_slice
        if child.closed and (cascade or with_slice):
            yield from reopen(context, child, reason, cascade)


def skip(context: Context, unit: Slice | Task, reason: str = "") -> Deciding[None]:
    _require_change(context.state, unit, "skipped")
    why = filled({"reason": reason})
    for task in list(children(context.state, unit, status=OPEN)):
        yield Skipped(**why, with_slice=True).on(task)
    yield Skipped(**why).on(unit)


def discard(context: Context, milestone: Milestone, reason: str = "") -> Deciding[None]:
    state = context.state
    _require_change(state, milestone, "skipped")
    yield Discarded(**filled({"reason": reason})).on(milestone)
    for other in units(state, (item.uid for item in state.referrers(milestone.uid))):
        if not other.closed and (consequence := obstacle(state, other)):
            context.notify(str(consequence))


def park(context: Context, unit: Unit, reason: str = "") -> Deciding[None]:
    _require_change(context.state, unit, "parked")
    yield (TaskParked if isinstance(unit, Task) else Parked)(**filled({"reason": reason})).on(unit)


def unpark(context: Context, unit: Unit) -> Deciding[None]:
    if unit.status != "parked":
        raise _already(context.state, unit, "is not parked")
    yield (TaskUnparked if isinstance(unit, Task) else Unparked)().on(unit)


def block(context: Context, task: Task, reason: str = "") -> Deciding[None]:
    _require_change(context.state, task, "blocked")
    yield Blocked(**filled({"reason": reason})).on(task)


def unblock(context: Context, task: Task) -> Deciding[None]:
    if task.status != "blocked":
        raise _already(context.state, task, "is not blocked")
    yield Unblocked().on(task)
