"""Parallel workers, one to a milestone, and which of them should start: a pure function of the state."""

from collections.abc import Collection, Iterator
from typing import Literal, NamedTuple

from gsd_journal.domain.core.items import OPEN, Item, Milestone, Slice, Task
from gsd_journal.domain.core.state import State
from gsd_journal.domain.plan.readiness import own_obstacle, unmerged_dependency
from gsd_journal.domain.plan.schedule import Policy, failures, focus_on, groundwork, ready
from gsd_journal.domain.plan.waves import written_by
from gsd_journal.domain.runs.guardrails import LocalFacts, available

WorkerEnding = Literal["finished", "conflict", "paused", "stopped", "error"]
AT_WORK = ("running", "pausing", "stopping")
MOST_RESTARTS = 10


class Worker(Item):
    """`parent` is its milestone. `status` is `queued`, one of `AT_WORK`, or how it ended."""

    kind = "worker"
    clone: str = ""
    """The stream of the clone that queued it. No other clone starts a process for it."""
    discuss: bool = False
    """It plans no slice that has not been discussed."""
    progress: int = 0
    restarts: int = 0
    """How often in a row it has been started with no `progress` in between."""


class SharedFiles(NamedTuple):
    milestones: tuple[str, str]
    files: list[str]


def worker_of(state: State, milestone: str) -> Worker | None:
    return next(state.each(Worker, milestone), None)


def ineligibility(state: State, policy: Policy, facts: LocalFacts, milestone: Milestone) -> str | None:
    """Why a worker would have nothing to do in this milestone."""
    if milestone.closed:
        return f"{milestone.label} is {'complete' if milestone.status == 'complete' else 'discarded'}."
    if policy.deep and groundwork(state):
        return "The project itself is not planned yet. Run: gsd run PROJECT"
    if reason := own_obstacle(state, milestone) or unmerged_dependency(state, milestone, facts.unmerged):
        return str(reason)
    if any(work.kind != "discuss-slice" for work in ready(state, policy, milestone)):
        return None
    waiting = f"{milestone.label} is waiting for a discussion. Run: gsd discuss"
    return str(next(iter(focus_on(state, milestone).blockers or failures(state, milestone)), waiting))


def to_start(
    state: State, policy: Policy, facts: LocalFacts, streams: Collection[str], driven: Collection[str], most: int
) -> list[Milestone]:
    """The milestones whose workers should start now. `driven` holds the uids of those that a process is running.

    A worker that is at work, by the journal, in a milestone that nothing drives has died, and goes first.
    """
    ours = [worker for worker in state.each(Worker, None, status=("queued", *AT_WORK)) if worker.clone in streams]
    free = most - sum(worker.parent in driven and worker.status in AT_WORK for worker in ours)
    idle = [(worker, unit) for worker in ours if worker.parent not in driven and (unit := _milestone(state, worker))]
    idle.sort(key=lambda pair: (pair[0].status == "queued", pair[1].rank, pair[1].first_order))

    def due() -> Iterator[Milestone]:
        for worker, milestone in idle:
            own = policy._replace(discuss=policy.discuss and worker.discuss)
            works = (work for work in available(state, own, facts, milestone) if work.kind != "discuss-slice")
            if worker.status == "running" or (
                worker.status == "queued" and not ineligibility(state, own, facts, milestone) and any(works)
            ):
                yield milestone

    return [milestone for _, milestone in zip(range(free), due(), strict=False)]


def _milestone(state: State, worker: Worker) -> Milestone | None:
    found = state.get(worker.parent)
    return found if isinstance(found, Milestone) else None


def overlaps(state: State, milestones: list[Milestone]) -> list[SharedFiles]:
    """The pairs of milestones whose open tasks name the same files."""
    seen: dict[str, list[str]] = {}
    shared: dict[tuple[str, str], list[str]] = {}
    for milestone in milestones:
        tasks = (task for line in state.lines(Slice, milestone.uid) for task in state.each(Task, line.uid, status=OPEN))
        for path in sorted({path for task in tasks for path in written_by(task)}):
            for earlier in seen.setdefault(path, []):
                shared.setdefault((earlier, milestone.label), []).append(path)
            seen[path].append(milestone.label)
    return [SharedFiles(pair, files) for pair, files in shared.items()]


def slices_can_land(state: State, policy: Policy, milestone: str) -> bool:
    """Whether a milestone's branch holds only whole slices, each of which has passed the UAT that it needs."""
    slices = list(state.each(Slice, milestone))
    done = [unit for unit in slices if unit.status == "complete"]
    begun = any(state.tally(Task, unit.uid).get("complete") for unit in slices if not unit.closed)
    return bool(done) and not begun and not any(unit.failed or (policy.uat and not unit.verdict) for unit in done)
