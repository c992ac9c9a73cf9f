"""What could be done next, and in which order: pure functions of the state."""

import shlex
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import Literal, NamedTuple, get_args

from gsd_journal.domain.core.errors import Run, Taken, WrongState
from gsd_journal.domain.core.items import (
    OPEN,
    PROJECT,
    QUICK,
    REMEDY,
    RESEARCH_ROLES,
    WORKABLE,
    Claimable,
    Item,
    Milestone,
    Requirement,
    Slice,
    Task,
    Unit,
)
from gsd_journal.domain.core.priorities import PRIORITIES, USUAL
from gsd_journal.domain.core.state import State, address, document, lineage
from gsd_journal.domain.plan import holds
from gsd_journal.domain.plan.readiness import AbsentCode, own_obstacle, unmerged_dependency
from gsd_journal.domain.runs.attempts import attempts_at

Groundwork = Literal["plan-project", "plan-requirements", "research-project"]
Preparation = Literal["plan-milestone", "discuss-slice", "research-slice", "plan-slice"]
Review = Literal["run-uat", "reassess-roadmap", "validate-milestone"]
WorkKind = Literal[Groundwork, Preparation, "execute-task", "complete-slice", Review, "complete-milestone"]
Stage = Literal["discuss", "research", "plan", "execute", "uat", "reassess", "close"]

KINDS_OF_WORK: dict[WorkKind, str] = {
    "plan-project": "Describe the project",
    "plan-requirements": "Write down the requirements",
    "research-project": "Research the project",
    "plan-milestone": "Plan the slices of",
    "discuss-slice": "Discuss",
    "research-slice": "Research",
    "plan-slice": "Plan the tasks of",
    "execute-task": "Execute",
    "complete-slice": "Complete",
    "run-uat": "Run the UAT of",
    "reassess-roadmap": "Reassess the roadmap after",
    "validate-milestone": "Validate again",
    "complete-milestone": "Complete",
}

STAGES: dict[Stage, tuple[WorkKind, ...]] = {
    "discuss": ("discuss-slice",),
    "research": ("research-project", "research-slice"),
    "plan": ("plan-project", "plan-requirements", "plan-milestone", "plan-slice"),
    "execute": ("execute-task", "complete-slice"),
    "uat": ("run-uat", "validate-milestone"),
    "reassess": ("reassess-roadmap",),
    "close": ("complete-milestone",),
}
NAMED_STAGES: tuple[Stage, ...] = ("research", "plan", "execute", "uat", "reassess")
"""Those that `gsd run` can be asked for."""
STAGE_OF: dict[str, Stage] = {kind: stage for stage, kinds in STAGES.items() for kind in kinds}
CLOSING: tuple[WorkKind, ...] = ("complete-slice", "complete-milestone")
"""The kinds of work that need no agent."""
PIECEMEAL: tuple[WorkKind, ...] = ("plan-requirements", "research-project", "plan-milestone", "plan-slice")
"""The kinds of work that an agent records a piece at a time."""


Who = Callable[[], str]
"""The actor, or nobody in particular. It is asked only about an assigned task, since finding out may start git."""


class Policy(NamedTuple):
    """Which optional steps the project takes."""

    deep: bool = False
    discuss: bool = True
    research: bool = False
    uat: bool = True
    reassess: bool = True
    remedy_rounds: int = 0
    """How often a run may add work to put a failing verdict right."""


class Work(NamedTuple):
    id: str
    kind: WorkKind
    uid: str
    title: str


def ready(state: State, policy: Policy, scope: Unit | None = None, *, only_quick: bool = False) -> Iterator[Work]:
    """All work whose dependencies are met, most pressing first, claimed or not. It is found as it is asked for.

    That is by priority, of which all work but tasks has the usual one; then in the plan's order, and quick tasks last.
    What an open question holds is left out. A `scope` in a plan that was left partial takes that plan as it stands.
    """
    asked, line = holds.asking(state), lineage(state, scope) if scope else []
    first = groundwork(state) if policy.deep and scope is None and not only_quick else None
    discussion = False
    for priority in PRIORITIES:
        if first and priority == USUAL and PROJECT not in (each.uid for each in asked):
            yield Work("PROJECT", first, PROJECT, "")
        planned = () if first or only_quick else _planned_work(state, policy, line, priority)
        for unit, kind in chain(planned, _quick_work(state, scope, priority)):
            if asked and holds.holding(state, asked, unit, closing=kind in CLOSING):
                continue
            if kind == "discuss-slice":  # discussions build on each other, so only the next is offered
                if discussion:
                    continue
                discussion = True
            if scope is None or scope.uid in (unit.uid, unit.parent) or isinstance(scope, Milestone):
                yield Work(address(state, unit), kind, unit.uid, unit.title)


def _planned_work(state: State, policy: Policy, line: list[Item], priority: str) -> Iterator[tuple[Unit, WorkKind]]:
    """In every milestone, or in the one that heads the scope's `line`."""
    for milestone in workable_milestones(state) if _has(state, "", priority) else ():
        if (not line or milestone.uid == line[0].uid) and _has(state, milestone.uid, priority):
            found = _milestone_work(state, policy, milestone, len(line), priority)
            yield from ((unit, kind) for unit, kind in found if priority == USUAL or kind == "execute-task")


def quick_tasks(state: State, priority: str) -> Iterator[Task]:
    """Those of this priority whose dependencies are met."""
    return _workable_tasks(state, "", priority) if _has(state, QUICK, priority) else iter(())


def _quick_work(state: State, scope: Unit | None, priority: str) -> Iterator[tuple[Unit, WorkKind]]:
    if scope is None:
        yield from ((task, "execute-task") for task in quick_tasks(state, priority))
    elif isinstance(scope, Task) and scope.quick and scope.priority == priority and scope.status == "pending":
        yield from ((task, "execute-task") for task in [scope] if not own_obstacle(state, task))


def unclaimed(state: State, work: Work, now: str) -> bool:
    item = state.get(work.uid)
    if work.kind == "discuss-slice" and under_discussion(state, now):
        return False
    return not (isinstance(item, Claimable) and item.holder(now, work.kind))


def assigned_elsewhere(state: State, work: Work, who: Who) -> Taken | None:
    """Why the work is not this actor's to take, if it is assigned to somebody else."""
    task = state.get(work.uid)
    if not (isinstance(task, Task) and task.assignee and (actor := who())) or task.is_for(actor):
        return None
    take_over = Run(f"gsd task edit {work.id} --assignee {shlex.quote(actor.partition('/')[0])}")
    return Taken(f"{work.id} is assigned to {task.assignee[:80]}. To take it over, run: ", take_over)


def under_discussion(state: State, now: str) -> Slice | None:
    """The one slice that somebody has claimed to discuss, until its context is written."""
    claimed = (unit for unit in state.each(Slice, None, status=OPEN) if unit.holder(now, "discuss-slice"))
    return next((unit for unit in claimed if not document(state, "CONTEXT", unit.uid)), None)


def groundwork(state: State) -> Groundwork | None:
    """Deep planning asks for three things first, in a project whose work has not begun."""
    if state.tally(Task).get("complete"):
        return None
    kinds: tuple[Groundwork, ...] = get_args(Groundwork)
    undone = (kind for kind in kinds if not any(pieces(state, PROJECT, kind)) or partial(state, PROJECT, kind))
    return next(undone, None)


def pieces(state: State, uid: str, kind: WorkKind) -> Iterator[Item]:
    """What the journal holds of a plan for the unit with this uid, or of the project's groundwork."""
    if kind in ("plan-project", "research-project"):
        roles = ("PROJECT",) if kind == "plan-project" else RESEARCH_ROLES
        return filter(None, (document(state, role) for role in roles))
    if kind == "plan-requirements":
        return state.each(Requirement)
    return state.each(Slice, uid) if kind == "plan-milestone" else state.each(Task, uid)


def partial(state: State, uid: str, kind: WorkKind) -> bool:
    """Whether a plan may lack pieces, since its planner has not ended well and nobody has taken it up since."""
    last = next((each for each in reversed(attempts_at(state, uid)) if each.work == kind), None)
    if kind not in PIECEMEAL or last is None or last.status == "passed":
        return False
    if (last.returned and last.status != "failed") or state.tally(Task, uid).get("complete"):
        return False
    latest = max((piece.last_order for piece in pieces(state, uid, kind)), default=None)
    return latest is not None and (last.status == "running" or latest < last.last_order)


def workable_milestones(state: State) -> Iterator[Milestone]:
    return (unit for unit in state.each(Milestone, status=WORKABLE) if not own_obstacle(state, unit))


def workable_slices(state: State, milestone: Milestone) -> Iterator[Slice]:
    return (unit for unit in state.each(Slice, milestone.uid, status=OPEN) if not own_obstacle(state, unit))


def _workable_tasks(state: State, slice_: str, priority: str) -> Iterator[Task]:
    """Those of the slice with this uid or, with none, the quick ones."""
    pending = state.each(Task, slice_, status=("pending",), priority=priority)
    return (unit for unit in pending if not own_obstacle(state, unit))


def tasks_in_turn(state: State, slice_: Slice) -> Iterator[Task]:
    """Those of its tasks that can be worked on, most pressing first."""
    priorities = (each for each in PRIORITIES if _has(state, slice_.uid, each))
    return (task for priority in priorities for task in _workable_tasks(state, slice_.uid, priority))


def _has(state: State, within: str, priority: str) -> bool:
    """Whether it is worth looking there for work of this priority."""
    return priority == USUAL or priority in state.priorities(within)


def _milestone_work(
    state: State, policy: Policy, milestone: Milestone, depth: int, priority: str
) -> Iterator[tuple[Unit, WorkKind]]:
    """`depth` is the scope's: 1 for a milestone, 2 for a slice and 3 for a task."""
    slices = state.tally(Slice, milestone.uid)
    if not slices or (depth < 2 and partial(state, milestone.uid, "plan-milestone")):
        yield milestone, "plan-milestone"
        return
    unfinished = any_open(slices)
    # A slice's review is pressing until the work moves on; after that it is still offered, but last.
    first = next(workable_slices(state, milestone), None)
    moved_on = bool(first and state.tally(Task, first.uid).get("complete"))
    if not moved_on:
        yield from _reviews(state, policy, milestone, unfinished)
    for slice_ in workable_slices(state, milestone):
        yield from _slice_work(state, policy, slice_, depth, priority)
    if moved_on:
        yield from _reviews(state, policy, milestone, unfinished)
    if not unfinished and not (failed := failures(state, milestone)):
        yield milestone, "complete-milestone"
    elif not unfinished and len(failed) == 1 and remedied(state, milestone):
        yield milestone, "validate-milestone"


def remedied(state: State, milestone: Milestone) -> bool:
    """Whether its validation has failed, and a slice has been added since to put that right."""
    slices = state.each(Slice, milestone.uid) if milestone.failed else ()
    return any(REMEDY in each.details and each.first_order > milestone.judged for each in slices)


def _reviews(state: State, policy: Policy, milestone: Milestone, unfinished: bool) -> Iterator[tuple[Unit, WorkKind]]:
    for slice_ in state.each(Slice, milestone.uid, status=("complete",)) if policy.uat or policy.reassess else ():
        if slice_.came_complete:  # so its reviews are past
            continue
        if policy.uat and (not slice_.verdict or slice_.retest):
            yield slice_, "run-uat"
        elif policy.reassess and unfinished and not slice_.reassessed and not slice_.failed:
            yield slice_, "reassess-roadmap"


def _slice_work(
    state: State, policy: Policy, slice_: Slice, depth: int, priority: str
) -> Iterator[tuple[Unit, WorkKind]]:
    tasks = state.tally(Task, slice_.uid)
    if tasks and depth < 3 and partial(state, slice_.uid, "plan-slice"):
        yield slice_, "plan-slice"
    elif any_open(tasks):
        yield from ((task, "execute-task") for task in _workable_tasks(state, slice_.uid, priority))
    elif tasks:
        yield slice_, "complete-slice"
    elif policy.discuss and not document(state, "CONTEXT", slice_.uid):
        yield slice_, "discuss-slice"
    elif policy.research and not document(state, "RESEARCH", slice_.uid):
        yield slice_, "research-slice"
    else:
        yield slice_, "plan-slice"


def any_open(tally: dict[str, int]) -> bool:
    return any(status in OPEN for status in tally)


def failures(state: State, milestone: Milestone) -> list[WrongState]:
    failed = [unit for unit in (*state.each(Slice, milestone.uid), milestone) if unit.failed]
    check = {"milestone": "milestone validate", "slice": "slice uat"}
    return [
        WrongState(
            f"The verdict on {address(state, unit)} is {unit.verdict}. Put that right, then run: ",
            Run(f"gsd {check[unit.kind]} {address(state, unit)} --verdict pass"),
        )
        for unit in failed
    ]


def active_milestone(state: State) -> Milestone | None:
    return next(workable_milestones(state), None)


def without_code(state: State, work: Work, absent: AbsentCode) -> WrongState | None:
    unit = state.get(work.uid) if absent else None
    return unmerged_dependency(state, unit, absent) if isinstance(unit, Unit) else None


def free(state: State, found: Iterable[Work], now: str, absent: AbsentCode) -> Iterator[Work]:
    """What of this work nobody has claimed, and has its code at hand."""
    return (work for work in found if unclaimed(state, work, now) and not without_code(state, work, absent))
