"""Parallel workers, one to a milestone, and which of them should start: a pure function of the state."""

from collections.abc import Collection, Container, Iterator
from itertools import chain, islice
from typing import Literal, TypedDict

from gsd_journal.domain.core.errors import Run, WrongState
from gsd_journal.domain.core.items import OPEN, Item, Milestone, Slice, Task
from gsd_journal.domain.core.state import State
from gsd_journal.domain.plan import holds, remedy
from gsd_journal.domain.plan.readiness import own_obstacle, unmerged_dependency
from gsd_journal.domain.plan.schedule import Policy, failures, groundwork, ready
from gsd_journal.domain.plan.standing import focus_on
from gsd_journal.domain.plan.waves import written_by
from gsd_journal.domain.runs.guardrails import LocalFacts, available

WorkerEnding = Literal["finished", "conflict", "paused", "stopped", "error"]
WorkerState = Literal["queued", "running", "pausing", "stopping", WorkerEnding]
Signal = Literal["pause", "resume", "stop"]
MergeOutcome = Literal["merged", "conflict", "held", "failed", "in-review"]
HALTING: tuple[WorkerState, ...] = ("pausing", "stopping")
AT_WORK: tuple[WorkerState, ...] = ("running", *HALTING)
MERGE_SUCCESSES: tuple[MergeOutcome, ...] = ("merged", "in-review")
"""Any other outcome leaves a person something to put right."""


class Worker(Item):
    """`parent` is its milestone."""

    kind = "worker"
    status: WorkerState
    clone: str = ""
    """The stream of the clone that queued it. No other clone starts a process for it."""
    discuss: bool = False
    """It plans no slice that has not been discussed."""
    progress: int = 0
    restarts: int = 0
    """How often in a row it has been started with no `progress` in between."""


class MilestoneMerge(TypedDict):
    id: str
    outcome: MergeOutcome
    files: list[str]
    """Those that conflict."""
    reason: str


def worker_of(state: State, milestone: str, streams: Container[str] | None = None) -> Worker | None:
    """A milestone's worker: whichever clone queued it, or only if the one with these streams did."""
    worker = next(state.each(Worker, milestone), None)
    return worker if worker and (streams is None or worker.clone in streams) else None


def own_workers(state: State, streams: Container[str], *statuses: WorkerState) -> list[Worker]:
    return [worker for worker in state.each(Worker, None, status=statuses) if worker.clone in streams]


def ineligibility(state: State, policy: Policy, facts: LocalFacts, milestone: Milestone) -> WrongState | None:
    """Why a worker would have nothing to do in this milestone."""
    if milestone.closed:
        return WrongState(f"{milestone.label} is {'complete' if milestone.status == 'complete' else 'discarded'}.")
    if policy.deep and groundwork(state):
        return WrongState("The project itself is not planned yet. Run: ", Run("gsd run PROJECT"))
    if reason := own_obstacle(state, milestone) or unmerged_dependency(state, milestone, facts.unmerged):
        return reason
    if any(work.kind != "discuss-slice" for work in ready(state, policy, milestone)):
        return None
    if any(remedy.due(state, milestone, policy.remedy_rounds)):
        return None
    if asked := holds.asking(state, milestone):
        return holds.waiting(state, asked[0])
    waiting = WrongState(f"{milestone.label} is waiting for a discussion. Run: ", Run("gsd discuss"))
    return next(iter(focus_on(state, milestone).blockers or failures(state, milestone)), waiting)


def to_start(
    state: State, policy: Policy, facts: LocalFacts, streams: Collection[str], driven: Collection[str], most: int
) -> list[Milestone]:
    """The milestones whose workers should start now. `driven` holds the uids of those that a process is running.

    A worker that is at work, by the journal, in a milestone that nothing drives has died, and goes first.
    """
    ours = own_workers(state, streams, "queued", *AT_WORK)
    free = most - sum(worker.parent in driven and worker.status in AT_WORK for worker in ours)
    pairs = ((worker, state.get(worker.parent)) for worker in ours if worker.parent not in driven)
    idle = [(worker, unit) for worker, unit in pairs if isinstance(unit, Milestone)]
    idle.sort(key=lambda pair: (pair[0].status == "queued", pair[1].rank, pair[1].first_order))

    def starting() -> Iterator[Milestone]:
        for worker, milestone in idle:
            own = policy._replace(discuss=policy.discuss and worker.discuss)
            works = (work for work in available(state, own, facts, milestone) if work.kind != "discuss-slice")
            due = chain(works, remedy.due(state, milestone, policy.remedy_rounds))
            if worker.status == "running" or (
                worker.status == "queued" and not ineligibility(state, own, facts, milestone) and any(due)
            ):
                yield milestone

    return list(islice(starting(), max(free, 0)))


def overlaps(state: State, milestones: list[Milestone]) -> dict[tuple[str, str], list[str]]:
    """For each pair of milestones, the files that open tasks of both name."""
    seen: dict[str, list[str]] = {}
    shared: dict[tuple[str, str], list[str]] = {}
    for milestone in milestones:
        tasks = (task for line in state.lines(Slice, milestone.uid) for task in state.each(Task, line.uid, status=OPEN))
        for path in sorted({path for task in tasks for path in written_by(task)}):
            for earlier in seen.setdefault(path, []):
                shared.setdefault((earlier, milestone.label), []).append(path)
            seen[path].append(milestone.label)
    return shared


def slices_can_land(state: State, policy: Policy, milestone: str) -> bool:
    """Whether a milestone's branch holds only whole slices, each of which has passed the UAT that it needs."""
    slices = list(state.each(Slice, milestone))
    done = [unit for unit in slices if unit.status == "complete"]
    begun = any(state.tally(Task, unit.uid).get("complete") for unit in slices if not unit.closed)
    return bool(done) and not begun and not any(unit.failed or (policy.uat and not unit.verdict) for unit in done)
