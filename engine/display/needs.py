"""What only a person can move on: questions, blocked tasks, the inbox, and what has failed."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from gsd_journal.domain.core.items import OPEN, QUICK, Claimable, Milestone, Task, Unit
from gsd_journal.domain.core.state import State, address, address_or_project, lineage
from gsd_journal.domain.git.steps import Step, describe, unsettled
from gsd_journal.domain.plan import holds
from gsd_journal.domain.plan.readiness import is_discarded
from gsd_journal.domain.runs.workers import AT_WORK, Worker, own_workers
from gsd_journal.engine.core.findings import Finding
from gsd_journal.engine.core.workspace import Workspace
from gsd_journal.engine.git import pending_steps
from gsd_journal.engine.parallel import worker_status
from gsd_journal.engine.parallel.worker_status import WorkerStatus

PAGE = 30
_HALTED = ("error", "conflict", "dead")
_TOLD = (*_HALTED, "queued")


class Need(NamedTuple):
    id: str
    unit: Claimable
    origin: str = ""
    """The unit that was being worked on when it was captured."""


class Counts(NamedTuple):
    questions: int
    blocked: int
    verdicts: int
    git: int
    runs: int
    inbox: int

    def go_past(self, page: int) -> bool:
        return max(self) > page * PAGE


class Needs(NamedTuple):
    questions: list[Need]
    blocked: list[Need]
    verdicts: list[Need]
    """The slices and milestones whose verdict is a failing one."""
    git: list[str]
    """The steps that failed."""
    inbox: list[Need]
    runs: list[WorkerStatus]
    """The workers that have halted by themselves, or that wait for something."""
    merges: list[Finding]
    """Finished work that has not landed."""


def counts(workspace: Workspace, state: State) -> Counts:
    """From the tallies, since every page shows them."""
    quick, discarded = state.tally(Task, QUICK), state.each(Milestone, status=("skipped",))
    blocked = quick.get("blocked", 0) + state.tally(Task).get("blocked", 0)
    blocked -= sum(state.tally(Task, each.uid).get("blocked", 0) for each in discarded) if blocked else 0
    failed, halted = _failed(workspace, state), _halted(workspace, state)
    return Counts(
        len(holds.asking(state)), blocked, len(_judged(state)), len(failed), len(halted), quick.get("parked", 0)
    )


def needs(workspace: Workspace, state: State, page: int) -> Needs:
    def listed(found: Iterator[Claimable]) -> list[Need]:
        return [_need(state, unit) for unit in islice(found, (page - 1) * PAGE, page * PAGE)]

    blocked = (task for task in state.each(Task, None, status=("blocked",)) if not is_discarded(state, task))
    return Needs(
        questions=listed(iter(holds.asking(state))),
        blocked=listed(blocked),
        verdicts=listed(iter(_judged(state))),
        git=[describe(state, step) for step in _failed(workspace, state)],
        inbox=listed(state.each(Task, status=("parked",))),
        runs=[each for each in worker_status.status(workspace)["workers"] if each["reason"] and each["state"] in _TOLD],
        merges=list(pending_steps.waiting_merges(workspace, state)),
    )


def _need(state: State, unit: Claimable) -> Need:
    origin = state.get(unit.origin) if isinstance(unit, Task) and unit.origin else None
    return Need(address_or_project(state, unit), unit, address(state, origin) if origin else "")


def _judged(state: State) -> list[Unit]:
    failed = (unit for unit in state.listed("failed") if isinstance(unit, Unit))
    return [unit for unit in failed if lineage(state, unit)[0].status in OPEN]


def _halted(workspace: Workspace, state: State) -> list[Worker]:
    workers = own_workers(state, workspace.journal.streams(), "error", "conflict", *AT_WORK)
    pairs = ((each, state.get(each.parent)) for each in workers)
    return [
        each
        for each, milestone in pairs
        if isinstance(milestone, Milestone) and worker_status.state_of(workspace, state, milestone, each) in _HALTED
    ]


def _failed(workspace: Workspace, state: State) -> list[Step]:
    return [step for step in unsettled(state, workspace.journal.streams()) if step.status == "failed"]
