"""A worker: the unattended loop for one milestone, in a background process that was handed the milestone's lock."""

from contextlib import suppress

from gsd_journal.domain.core.errors import Refusal
from gsd_journal.domain.core.event import Context, Deciding
from gsd_journal.domain.core.state import units
from gsd_journal.domain.plan.schedule import STAGES, ready
from gsd_journal.domain.runs import worker_events
from gsd_journal.domain.runs.guardrails import OverBudget
from gsd_journal.domain.runs.workers import WorkerEnding, worker_of
from gsd_journal.engine.core.workspace import Workspace
from gsd_journal.engine.parallel.coordinator import explain
from gsd_journal.engine.parallel.merge_queue import ending_for, land
from gsd_journal.engine.runs import loop
from gsd_journal.engine.runs.runner import Interrupted, Runner


def work(workspace: Workspace, milestone: str) -> None:
    with workspace.reading() as state:
        worker = worker_of(state, milestone)
        discuss = bool(worker and worker.discuss)
    runner = Runner(workspace, background=True, controlled_by=milestone, drives=milestone, discuss=discuss)
    ending, reason = _outcome(runner)
    explain(workspace, milestone, reason)

    def decide(context: Context) -> Deciding[None]:
        if worker := worker_of(context.state, milestone, workspace.journal.streams()):
            yield from worker_events.end(worker, ending) if ending else worker_events.halt(worker)

    workspace.write(decide)


def _outcome(runner: Runner) -> tuple[WorkerEnding | None, str]:
    """How the worker ended and why, or nothing if it only stepped aside."""
    try:
        loop.drive(runner, runner.drives)
    except Interrupted:
        return None, ""
    except OverBudget as refusal:
        return "stopped", str(refusal)
    except Refusal as refusal:
        return None if _waits_for_a_person(runner) else "error", str(refusal)
    try:
        if runner.workspace.preferences.parallel.auto_merge == "auto":
            land(runner.workspace, runner.drives)
    except Refusal as refusal:
        return ending_for(refusal), str(refusal)
    return "finished", ""


def _waits_for_a_person(runner: Runner) -> bool:
    """Whether its milestone was set aside, or has only a discussion left. Neither is the worker's failure."""
    with runner.workspace.reading() as state:
        found = units(state, [runner.drives])
        kinds = {work.kind for unit in found for work in ready(state, runner.policy, unit)}
    return kinds == {"discuss-slice"} or any(unit.status in ("parked", "skipped") for unit in found)


def plan(workspace: Workspace, milestone: str = "", slice_: str = "") -> None:
    """Research and plan one slice beside its milestone's worker or, given none, the project itself."""
    runner = Runner(workspace, background=True, controlled_by=milestone, discuss=True)
    with suppress(Interrupted):
        if slice_:
            loop.advance(runner, slice_, (*STAGES["research"], *STAGES["plan"]))
        else:
            loop.plan_project(runner)
