"""Where a project stands: what is active, what phase that is in, what holds it up, and how much is done."""

from collections.abc import Iterator
from itertools import islice
from typing import Literal, NamedTuple

from gsd_journal.domain.core.errors import WrongState
from gsd_journal.domain.core.items import (
    OPEN,
    PROJECT,
    QUICK,
    WORKABLE,
    Milestone,
    Slice,
    Task,
    Unit,
)
from gsd_journal.domain.core.state import State
from gsd_journal.domain.plan import holds
from gsd_journal.domain.plan.readiness import ALL_AT_HAND, AbsentCode, obstacle, own_obstacle
from gsd_journal.domain.plan.schedule import (
    KINDS_OF_WORK,
    Policy,
    Who,
    active_milestone,
    any_open,
    assigned_elsewhere,
    failures,
    ready,
    tasks_in_turn,
    without_code,
    workable_slices,
)

_Ending = Literal["summarizing", "validating-milestone", "completing-milestone", "complete"]
ProjectPhase = Literal["pre-planning", "planning", "executing", "blocked", _Ending]


class Focus(NamedTuple):
    milestone: Milestone | None
    slice: Slice | None
    task: Task | None
    phase: ProjectPhase
    blockers: list[WrongState]


def focus(state: State) -> Focus:
    """The first milestone, slice and task that can be worked on, and the phase that puts the project in."""
    milestone = active_milestone(state)
    if milestone is None:
        if blockers := _blockers(state, state.each(Milestone, status=WORKABLE)):
            return Focus(None, None, None, "blocked", blockers)
        tally = state.tally(Milestone)
        return Focus(
            None, None, None, "complete" if "complete" in tally and not any_open(tally) else "pre-planning", []
        )
    return focus_on(state, milestone)


def focus_in(state: State, milestone: Milestone) -> Focus:
    """The same for one open milestone, which may be held up itself."""
    reason = own_obstacle(state, milestone)
    return Focus(milestone, None, None, "blocked", [reason]) if reason else focus_on(state, milestone)


def focus_on(state: State, milestone: Milestone) -> Focus:
    slices = state.tally(Slice, milestone.uid)
    if not slices:
        return Focus(milestone, None, None, "pre-planning", [])
    if not any_open(slices):
        failed = failures(state, milestone)
        phase: ProjectPhase = "completing-milestone" if milestone.verdict else "validating-milestone"
        return Focus(milestone, None, None, "blocked" if failed else phase, failed)
    slice_ = next(workable_slices(state, milestone), None)
    if slice_ is None:
        return Focus(milestone, None, None, "blocked", _blockers(state, state.each(Slice, milestone.uid, status=OPEN)))
    tasks = state.tally(Task, slice_.uid)
    if not any_open(tasks):
        return Focus(milestone, slice_, None, "summarizing" if tasks else "planning", [])
    asked = holds.asking(state)
    free = (each for each in tasks_in_turn(state, slice_) if not (asked and holds.holding(state, asked, each)))
    task = next(free, None)
    blockers = _blockers(state, state.each(Task, slice_.uid, status=("blocked",) if task else OPEN))
    return Focus(milestone, slice_, task, "executing" if task else "blocked", blockers)


def blocked_quick_tasks(state: State) -> list[WrongState]:
    return _blockers(state, state.each(Task, status=("blocked",))) if "blocked" in state.tally(Task, QUICK) else []


def _blockers(state: State, held_up: Iterator[Unit], most: int = 5) -> list[WrongState]:
    reasons = (obstacle(state, unit) for unit in held_up)
    return list(islice(filter(None, reasons), most))


def next_action(
    state: State,
    policy: Policy,
    now: Focus,
    scope: Unit | None = None,
    absent: AbsentCode = ALL_AT_HAND,
    who: Who = str,
) -> str:
    waiting = None
    for work in ready(state, policy, scope):
        if not (reason := without_code(state, work, absent) or assigned_elsewhere(state, work, who)):
            return KINDS_OF_WORK[work.kind] + ("" if work.uid == PROJECT else f" {work.id}: {work.title}")
        waiting = waiting or reason
    waiting = waiting or next((holds.waiting(state, each) for each in holds.asking(state, scope)), None)
    if waiting or now.blockers:
        return str(waiting or now.blockers[0])
    if held := _blockers(state, state.each(Task, status=("pending", "blocked")), 1):
        return str(held[0])
    if "parked" in state.tally(Task, QUICK):
        return "Sort what has been captured: gsd inbox"
    if parked := next(state.each(Milestone, status=("parked",)), None):
        return f"Add a milestone, or run: gsd milestone unpark {parked.label}"
    if now.phase == "complete":
        return 'All milestones are complete. Add the next with: gsd milestone add "Title"'
    return 'Add a milestone with: gsd milestone add "Title"'


def progress(state: State, within: str = "") -> dict[str, dict[str, int]]:
    """Closed, skipped and total units at each level. A discarded milestone and its contents do not count."""
    discarded = [] if within else [unit.uid for unit in state.each(Milestone, status=("skipped",))]
    counted = {}
    for kind in (Milestone, Slice, Task):
        tallies = [(1, state.tally(kind, within)), *((-1, state.tally(kind, uid)) for uid in discarded)]
        total = sum(sign * count for sign, tally in tallies for count in tally.values())
        left = sum(sign * count for sign, tally in tallies for status, count in tally.items() if status in OPEN)
        skipped = sum(sign * tally.get("skipped", 0) for sign, tally in tallies)
        total, skipped = (total - len(discarded), 0) if kind is Milestone else (total, skipped)
        counted[f"{kind.kind}s"] = {"done": total - left, "total": total, "skipped": skipped}
    return counted
