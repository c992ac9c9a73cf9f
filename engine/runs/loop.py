"""The unattended loop: take the next piece of work, do it, and go on until nothing is left."""

import time
from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from itertools import chain, islice

from gsd_journal.adapters.agents import contract
from gsd_journal.domain.core.errors import Refusal, Run, Taken, WrongState, in_lines
from gsd_journal.domain.core.event import Context, Deciding
from gsd_journal.domain.core.items import PROJECT, WORKABLE, Milestone, Task, Unit
from gsd_journal.domain.core.state import State, address, lineage, units
from gsd_journal.domain.git.steps import open_worktrees, unsettled
from gsd_journal.domain.plan import holds, remedy, schedule, standing
from gsd_journal.domain.plan.readiness import obstacle
from gsd_journal.domain.plan.schedule import CLOSING, Work, WorkKind
from gsd_journal.domain.runs.attempts import FAILURES, running
from gsd_journal.domain.runs.guardrails import REVIEWS, OverBudget, available, hindrance, out_of_turn, require_budget
from gsd_journal.engine.core.workspace import Workspace
from gsd_journal.engine.git import pending_steps
from gsd_journal.engine.git.api import Worktrees
from gsd_journal.engine.git.repository import named
from gsd_journal.engine.parallel import merge_queue
from gsd_journal.engine.plan.milestones import Milestones
from gsd_journal.engine.runs import auto_close, liveness
from gsd_journal.engine.runs.attempt import Workplace, run_attempts
from gsd_journal.engine.runs.execution import hooks, places, prior_changes, settling, tasks
from gsd_journal.engine.runs.local_facts import branched_here, local_facts_of
from gsd_journal.engine.runs.runner import POLL, CannotGoOn, Runner, own_step
from gsd_journal.engine.runs.surroundings import Paused
from gsd_journal.engine.runs.turns import Turns


def run_all(runner: Runner, only: str | None = None) -> list[Refusal]:
    """Run each milestone and quick task, or only the milestone with this uid, and give what stood in the way."""
    blockers: dict[str, Refusal] = {}
    workspace, turns = runner.workspace, Turns(runner.workspace, only)
    liveness.sweep_patiently(workspace)
    with workspace.reading() as state:
        first = next(schedule.ready(state, runner.policy), None)
        if not (first.kind in CLOSING if first else merge_queue.finished(workspace, state)):
            contract.require_agent(workspace.preferences)
    try:
        with hooks.sending_back_commits(runner):
            pending_steps.resume(workspace, retry=True)
        plan_project(runner)
    except Refusal as refusal:
        return [refusal]
    while unit := turns.next():
        uid, label = unit.uid, unit.label
        blockers.pop(uid, None)
        try:
            if unit.quick:
                _do_quick_task(runner, uid, label)
            else:
                with _driving(runner, uid, label):
                    drive(runner, uid)
                    if merge_queue.land(workspace, uid) == "merged":
                        runner.tell(own_step(label, "merge"))
        except (OverBudget, CannotGoOn, Paused) as refusal:
            return [*blockers.values(), refusal]
        except Refusal as refusal:
            blockers[uid] = refusal
            if _root_is_unsettled(workspace):
                return [*blockers.values(), *runner.given_up, *_left_out(runner, only, {*turns.taken, uid})]
        turns.end(unit, stuck=uid in blockers)
    with runner.workspace.reading() as state:
        quick = (task for task in state.each(Task, status=("pending", "blocked")) if task.is_for(workspace.actor))
        left = units(state, [only]) if only else chain(state.each(Milestone, status=WORKABLE), quick)
        untried = (unit for unit in left if unit.uid not in turns.taken and not unit.closed)
        waiting = [why_not(runner, state, unit) for unit in islice(untried, 5)]
    return [*blockers.values(), *waiting, *runner.given_up]


def _do_quick_task(runner: Runner, uid: str, label: str) -> None:
    """It is done and committed in the root, on the branch that the run began on."""
    with taking_root(runner):
        settling.settle(runner, label)
        advance(runner, uid, ["execute-task"])
    with runner.workspace.reading() as state:
        for task in units(state, [uid]):
            if not task.closed:
                raise why_not(runner, state, task)


def _root_is_unsettled(workspace: Workspace) -> bool:
    """Whether the root holds changes that failed their checks or their commit. The next closeout would take them."""
    with workspace.reading() as state:
        failed = any(not step.name for step in unsettled(state, workspace.journal.streams()))
    return failed or any(left.folder == workspace.dirs.root for left in prior_changes.unchecked(workspace))


def _left_out(runner: Runner, only: str | None, tried: Collection[str]) -> list[Refusal]:
    with runner.workspace.reading() as state:
        others = [] if only else [each.label for each in schedule.workable_milestones(state) if each.uid not in tried]
    why = "was not run, since its closeout would commit the unchecked changes in the root. A worktree keeps them apart."
    return [WrongState(f"{others[0]} {why} See git.isolation.")] if others else []


def plan_project(runner: Runner) -> None:
    while runner.policy.deep:
        with runner.workspace.reading() as state:
            if (kind := schedule.groundwork(state)) is None:
                return
            work = Work("PROJECT", kind, PROJECT, "")
            if reason := out_of_turn(state, work) or runner.runaway(state, work):
                raise reason
        perform(runner, work)


@contextmanager
def _driving(runner: Runner, uid: str, name: str) -> Iterator[None]:
    taken = Taken(f"Another process is already running {name}. Watch it with: ", Run(f"gsd output {name} --follow"))
    with (
        liveness.holding(runner.workspace.dirs, "milestone", uid, otherwise=taken),
        nullcontext() if _has_worktree(runner, uid) else taking_root(runner),
    ):
        runner.drives = uid
        try:
            yield
        finally:
            runner.drives = ""
            runner.started.discard(uid)


def taking_root(runner: Runner) -> AbstractContextManager[int]:
    """One run at a time works in the root: another would switch its branch, or close out with its changes."""
    taken = "Another run is already working in the project's root. Wait for it, or set git.isolation to worktree."
    return liveness.holding(runner.workspace.dirs, "checkout", "root", otherwise=Taken(taken))


def _has_worktree(runner: Runner, uid: str) -> bool:
    """Whether the milestone has a worktree, or will be given one."""
    with runner.workspace.reading() as state:
        begun = open_worktrees(state, uid)
    return (begun[-1] if begun else runner.workspace.preferences.git).isolation == "worktree"


def drive(runner: Runner, uid: str) -> None:
    """Take a milestone to its closeout, or raise what stands in the way."""
    with runner.workspace.reading() as state:
        milestone = units(state, [uid])[0]
        isolated = runner.worker or uid in branched_here(runner.workspace, state)
        label, closed = milestone.label, milestone.closed
    with runner.occupied:
        if not closed and (isolated or _root_has_another_milestone(runner.workspace)):
            _start(runner, uid, label)
        settling.settle(runner, label)
        advance(runner, uid, schedule.KINDS_OF_WORK.keys() - {"discuss-slice"})
    with runner.workspace.reading() as state:
        for milestone in units(state, [uid]):
            if not milestone.closed:
                raise why_not(runner, state, milestone)


def _root_has_another_milestone(workspace: Workspace) -> bool:
    """Whether the root may have been left on an unmerged branch, whose code no other milestone should be planned on."""
    with workspace.reading() as state:
        left = any(each.isolation == "branch" for each in open_worktrees(state, None, workspace.journal.streams()))
    return left and workspace.preferences.git.isolation == "branch"


def advance(runner: Runner, scope: str, kinds: Collection[WorkKind]) -> None:
    """Do all work of these kinds in the unit with this uid, as it becomes ready."""
    while True:
        liveness.sweep(runner.workspace)
        if scope == runner.drives:
            _plan_remedies(runner)
        with runner.workspace.reading() as state:
            unit = state.get(scope)
            if not isinstance(unit, Unit):
                return
            offered = available(state, runner.policy, local_facts_of(runner.workspace, state), unit)
            work = next((each for each in offered if each.kind in kinds and not runner.runaway(state, each)), None)
            others = (each for each in running(state) if each.work != "discuss-slice")
            patient = runner.worker and any(lineage(state, each)[0].uid == scope for each in others)
        if work:
            with suppress(Taken):  # somebody was quicker, and the next round will see that
                perform(runner, work, scope)
        elif patient:
            runner.between_units()
            time.sleep(4 * POLL)
        else:
            return


def _plan_remedies(runner: Runner) -> None:
    workspace, rounds = runner.workspace, runner.policy.remedy_rounds

    def due(state: State) -> list[Unit]:
        milestone = state.get(runner.drives)
        return list(remedy.due(state, milestone, rounds)) if isinstance(milestone, Milestone) else []

    def decide(context: Context) -> Deciding[None]:
        for unit in due(context.state):
            context.notify((yield from remedy.plan(context, unit, rounds)))

    with workspace.reading() as state:
        wanted = due(state)
    if wanted:
        contract.require_agent(workspace.preferences)
        workspace.write(decide)


def perform(runner: Runner, work: Work, scope: str | None = None, *, forced: bool = False) -> None:
    """Do one piece of work, or the wave that it is in as far as that lies in `scope`.

    A task that fails is blocked, which holds up only what needs it, as a question does. Other failures are raised.
    """
    runner.between_units()
    if work.kind not in CLOSING:
        contract.require_agent(runner.workspace.preferences, CannotGoOn)
    label = work.id.partition("/")[0]
    if work.kind in (*CLOSING, *REVIEWS, "validate-milestone") and places.place_of(runner, label).owner == "root":
        _warn_of_closeout(runner, label)  # a run that goes on from here starts no task
    if work.kind in CLOSING:
        auto_close.close(runner, work)
    elif work.kind == "execute-task":
        milestone = _prepare(runner, work)
        tasks.execute(runner, work, scope or work.uid)
        hooks.check_waves(runner, milestone)
    else:
        place = _planning_place(runner, work)
        with runner.slot():
            step = run_attempts(runner, work, place, forced=forced)
        if step["outcome"] in FAILURES:
            failed = f"{work.id} failed at {work.kind}: {step['reason']}. To see why, run: "
            raise WrongState(failed, Run(f"gsd output {work.id}"), *_of_partial_plan(runner, work))
    if work.kind in ("complete-slice", "run-uat"):
        auto_close.land_slices(runner, work)


def _of_partial_plan(runner: Runner, work: Work) -> list[str]:
    with runner.workspace.reading() as state:
        if not schedule.partial(state, work.uid, work.kind):
            return []
        first = next(schedule.pieces(state, work.uid, work.kind))
        how = ["run: ", Run(f"gsd run {address(state, first)}")] if isinstance(first, Unit) else ["add to it yourself."]
    return ["\nWhat it recorded may be partial, so the next run asks it to finish. To go on with it as it is, ", *how]


def _prepare(runner: Runner, work: Work) -> str:
    """Start the work's milestone, unless the work could not begin anyway, and give its uid."""
    with runner.workspace.reading() as state:
        milestone = lineage(state, units(state, [work.uid])[0])[0]
        if isinstance(milestone, Task):  # a quick one, for which there is nothing to start
            return milestone.uid
        if milestone.status == "pending":
            require_budget(state, runner.budget, runner.background)
    _start(runner, milestone.uid, milestone.label)
    return milestone.uid


def _start(runner: Runner, uid: str, label: str) -> None:
    if uid in runner.started:
        return
    workspace = runner.workspace
    if runner.worker or workspace.preferences.git.isolation != "none":
        runner.home.require_for_start(workspace, uid)
    started = Milestones(workspace).start(label, isolation="worktree" if runner.worker else None)
    runner.started.add(uid)
    if started.branch:
        runner.occupied.enter_context(Worktrees(workspace).occupying(label))
    if started.isolation != "worktree":
        _warn_of_closeout(runner, label)


def _warn_of_closeout(runner: Runner, label: str) -> None:
    if runner.drives and (
        paths := [each for each in prior_changes.foreign(runner.workspace) if each not in runner.foreign]
    ):
        runner.foreign.update(paths)
        runner.workspace.notify(
            f"The closeout of {label} will commit these files too: {named(paths)}. "
            "To keep them out, move them away or have git ignore them."
        )


def _planning_place(runner: Runner, work: Work) -> Workplace:
    """Planning beside other work has no worktree. Whoever drives a milestone plans where its latest code is."""
    if not runner.drives and work.kind not in (*REVIEWS, "validate-milestone"):
        return Workplace(runner.workspace.dirs.root, "root")
    return places.place_of(runner, work.id.partition("/")[0])


def why_not(runner: Runner, state: State, unit: Unit) -> Refusal:
    """Why nothing more can be done in an open unit."""
    ready = list(schedule.ready(state, runner.policy, unit))
    work = next(iter(ready), None)
    milestone = lineage(state, unit)[0]
    assert isinstance(milestone, Unit)
    if reason := (work and hindrance(state, work, local_facts_of(runner.workspace, state))) or obstacle(state, unit):
        return reason
    if runaway := next(filter(None, (runner.runaway(state, each) for each in ready)), None):
        return runaway
    if work and work.kind == "discuss-slice":
        return WrongState(f"{work.id} has not been discussed. Run: ", Run("gsd discuss"))
    questions = [holds.waiting(state, each) for each in holds.asking(state, milestone)]
    if not isinstance(milestone, Milestone):
        return WrongState(*in_lines(questions or [f"{milestone.label} is not ready."]))
    if blockers := [*questions, *(standing.focus_on(state, milestone).blockers or schedule.failures(state, milestone))]:
        return WrongState(*in_lines([*blockers, *remedy.given_up(state, milestone, runner.policy.remedy_rounds)]))
    return WrongState(f"Nothing in {milestone.label} is ready. To see why, run: ", Run("gsd status"))
