"""`gsd run`: one task, or one stage of a larger unit, beside whatever else is running."""

from contextlib import nullcontext

from gsd_journal.domain.core.errors import AlreadyDone, Run, Taken, WrongState
from gsd_journal.domain.core.items import OPEN, PROJECT, Slice, Task, Unit
from gsd_journal.domain.core.state import State, address, find, lineage, units
from gsd_journal.domain.plan import holds
from gsd_journal.domain.plan.schedule import STAGE_OF, STAGES, Stage, Work, WorkKind, groundwork, partial, ready
from gsd_journal.domain.runs.guardrails import out_of_turn
from gsd_journal.engine.runs import liveness, loop
from gsd_journal.engine.runs.execution import settling
from gsd_journal.engine.runs.runner import Runner

_ON_REQUEST: dict[Stage, WorkKind] = {
    "research": "research-slice",
    "plan": "plan-slice",
    "uat": "run-uat",
    "reassess": "reassess-roadmap",
}
"""The stages that a slice goes through when they are asked for, whatever the preferences skip."""


def run(runner: Runner, name: str, stage: Stage | None) -> None:
    liveness.sweep_patiently(runner.workspace)
    if name.strip().upper() == "PROJECT":
        _project(runner, stage)
        return
    with runner.workspace.reading() as state:
        unit = find(state, Unit, name)
        forced = isinstance(unit, Slice) and stage in _ON_REQUEST
        work = _requested(state, unit, stage) if forced and stage else _next(runner, state, unit, stage)
        if reason := runner.hindrance(state, work):
            raise Taken(reason)
        scope, milestone = unit.uid, lineage(state, unit)[0].label
    runner.asked_for = scope
    executing = STAGE_OF[work.kind] == "execute"
    switching = executing and runner.workspace.preferences.git.isolation == "branch"
    with loop.taking_root(runner) if switching else nullcontext(), runner.occupied:
        if executing:
            settling.settle(runner, milestone)
        loop.perform(runner, work, scope, forced=forced)
        if executing:
            loop.advance(runner, scope, STAGES["execute"])
    with runner.workspace.reading() as state:
        for unit in units(state, [scope]):
            if work.kind == "execute-task" and _is_stuck(state, unit):
                raise loop.why_not(runner, state, unit)
            if asked := holds.asking(state, unit):
                raise holds.waiting(state, asked[0])


def _is_stuck(state: State, unit: Unit) -> bool:
    return unit.status in OPEN if isinstance(unit, Task) else "blocked" in state.tally(Task, unit.uid)


def _project(runner: Runner, stage: Stage | None) -> None:
    with runner.workspace.reading() as state:
        kind = groundwork(state)
        if kind is None or (stage and STAGE_OF[kind] != stage):
            nothing = f"The project has no {stage or 'planning'} stage due. To see what is, run: "
            raise AlreadyDone(nothing, Run("gsd next"))
        if reason := out_of_turn(state, work := Work("PROJECT", kind, PROJECT, "")):
            raise reason
    loop.perform(runner, work)


def _requested(state: State, slice_: Unit, stage: Stage) -> Work:
    work = Work(address(state, slice_), _ON_REQUEST[stage], slice_.uid, slice_.title)
    if reason := out_of_turn(state, work):
        raise reason
    if stage == "plan" and state.tally(Task, slice_.uid) and not partial(state, slice_.uid, work.kind):
        raise AlreadyDone(f"{work.id} has its tasks already. To do them, run: ", Run(f"gsd run {work.id}"))
    return work


def _next(runner: Runner, state: State, unit: Unit, stage: Stage | None) -> Work:
    due = [work for work in ready(state, runner.policy, unit) if stage in (None, STAGE_OF[work.kind])]
    if due:
        return min(due, key=lambda work: runner.hindrance(state, work) is not None)
    name = address(state, unit)
    if reason := out_of_turn(state, Work(name, "execute-task", unit.uid, "")):
        raise AlreadyDone(reason) if unit.closed else reason
    if stage and any(ready(state, runner.policy, unit)):
        raise WrongState(f"{name} is not at its {stage} stage. To see where it is, run: ", Run(f"gsd next {name}"))
    raise loop.why_not(runner, state, unit)
