"""What can be seen of the workers, for `parallel status` and `doctor`."""

from typing import Literal, TypedDict

from gsd_journal.domain.core.items import Milestone
from gsd_journal.domain.core.state import State, address, lineage
from gsd_journal.domain.git.steps import open_worktrees
from gsd_journal.domain.plan.schedule import ready
from gsd_journal.domain.plan.standing import progress
from gsd_journal.domain.records.migration_origin import spending_limit
from gsd_journal.domain.runs.attempts import running, spending, spent
from gsd_journal.domain.runs.guardrails import hindrance, over_budget
from gsd_journal.domain.runs.workers import AT_WORK, Worker, WorkerState, ineligibility, worker_of
from gsd_journal.engine.core.findings import Finding
from gsd_journal.engine.core.workspace import Workspace, now
from gsd_journal.engine.plan.status import DoneCount
from gsd_journal.engine.runs import liveness, output
from gsd_journal.engine.runs.budgets import budget_of
from gsd_journal.engine.runs.local_facts import local_facts_of

ShownState = Literal[WorkerState, "dead", "merged", "parked", "discarded"]
"""The last three are its milestone's."""


class RunningWork(TypedDict):
    id: str
    kind: str


class WorkerStatus(TypedDict):
    id: str
    """Its milestone."""
    title: str
    state: ShownState
    unit: str | None
    """The first of `running`."""
    running: list[RunningWork]
    progress: DoneCount
    """Of its tasks."""
    skipped: int
    """How many of the tasks that count as done were skipped."""
    cost: float
    reason: str
    pid: int | None
    """For people to read. Nothing is ever decided by it."""


class ParallelStatus(TypedDict):
    workers: list[WorkerStatus]
    cost: float
    """What workers have spent, which `budget_ceiling` bounds."""
    total_cost: float
    """What every run has cost, also those of quick tasks and of the project's own planning."""
    budget_ceiling: float | None
    max_workers: int


def status(workspace: Workspace) -> ParallelStatus:
    settings = workspace.preferences.parallel
    with workspace.reading() as state:
        costs = spending(state)
        pairs = ((milestone, worker_of(state, milestone.uid)) for milestone in state.each(Milestone))
        workers = [
            _describe(workspace, state, milestone, worker, costs.get(milestone.uid, 0))
            for milestone, worker in pairs
            if worker and is_visible(workspace, worker)
        ]
        cost, total = spent(state, by_workers=True), spent(state)
        ceiling = spending_limit(state, settings.budget_ceiling)
    return ParallelStatus(
        workers=workers, cost=cost, total_cost=total, budget_ceiling=ceiling, max_workers=settings.max_workers
    )


def is_visible(workspace: Workspace, worker: Worker) -> bool:
    """What git brings of another clone's workers is history. Through a shared journal it is news."""
    return worker.clone in workspace.journal.streams() or bool(workspace.preferences.journal_url)


def state_of(workspace: Workspace, state: State, milestone: Milestone, worker: Worker) -> ShownState:
    if worker.status in AT_WORK:
        remote = worker.clone not in workspace.journal.streams()
        if remote or liveness.held(workspace.dirs, "milestone", milestone.uid):
            return worker.status
    if milestone.status == "complete" and milestone.uid not in local_facts_of(workspace, state).unmerged:
        return "merged"
    if milestone.status in ("parked", "skipped"):
        return "parked" if milestone.status == "parked" else "discarded"
    return "dead" if worker.status in AT_WORK else worker.status


def _describe(workspace: Workspace, state: State, milestone: Milestone, worker: Worker, cost: float) -> WorkerStatus:
    shown, tasks = state_of(workspace, state, milestone, worker), progress(state, milestone.uid)["tasks"]
    lines = ((each, lineage(state, each)) for each in running(state) if liveness.alive(workspace, state, each, now()))
    busy = [
        RunningWork(id=address(state, line[-2]), kind=each.work) for each, line in lines if line[0].uid == milestone.uid
    ]
    return WorkerStatus(
        id=milestone.label,
        title=milestone.title,
        state=shown,
        unit=busy[0]["id"] if busy else None,
        running=busy,
        progress=DoneCount(done=tasks["done"], total=tasks["total"]),
        skipped=tasks["skipped"],
        cost=round(cost, 6),
        reason=_reason(workspace, state, milestone, worker, shown),
        pid=liveness.holder_pid(workspace.dirs, "milestone", milestone.uid) if shown in AT_WORK else None,
    )


def _reason(workspace: Workspace, state: State, milestone: Milestone, worker: Worker, shown: ShownState) -> str:
    if shown == "queued":
        return _why_queued(workspace, state, milestone, worker)
    if shown in ("error", "conflict", "stopped"):
        reason = output.text_of(workspace.dirs, milestone.uid, "reason")
        again = "merge" if milestone.closed else "resume"
        return f"{reason}\nThen run: gsd parallel {again}" if reason and shown != "conflict" else reason
    if shown == "finished" and any(each.pushed for each in open_worktrees(state, milestone.uid)):
        return "Its branch is pushed. Once that is merged on the host, run: gsd sync"
    return {
        "dead": "Its process is gone. To carry on, run: gsd parallel start",
        "finished": f"To land it, run: gsd parallel merge {milestone.label}",
    }.get(shown, "")


def _why_queued(workspace: Workspace, state: State, milestone: Milestone, worker: Worker) -> str:
    preferences, seen = workspace.preferences, local_facts_of(workspace, state)
    policy = preferences.policy(attended=worker.discuss)
    if reason := ineligibility(state, policy, seen, milestone) or over_budget(state, budget_of(preferences), True):
        return str(reason)
    hindrances = [hindrance(state, work, seen) for work in ready(state, policy, milestone)]
    if all(hindrances):
        return str(next(filter(None, hindrances), ""))
    at_work = any(state.each(Worker, None, status=AT_WORK))
    return "" if at_work else f"{milestone.label} is ready, but no worker is running. Run: gsd parallel start"


def findings(workspace: Workspace) -> list[Finding]:
    found = []
    with workspace.reading() as state:
        for worker in state.each(Worker, None, status=AT_WORK):
            milestone = state.get(worker.parent)
            assert isinstance(milestone, Milestone)
            if state_of(workspace, state, milestone, worker) == "dead":
                found.append(Finding("workers", f"The worker for {milestone.label} has died.", "gsd parallel start"))
        for attempt in liveness.abandoned(workspace, state, now()):
            name = address(state, lineage(state, attempt)[-2]) if attempt.parent else "the project"
            found.append(Finding("workers", f"A run was interrupted at {name}.", "gsd auto", fault=False))
    return found
