"""Taking no task into a checkout where an unfinished one has left the `verification_commands` failing."""

from collections.abc import Iterator

from gsd_journal.adapters.agents import contract
from gsd_journal.domain.core.errors import Run, WrongState, in_lines
from gsd_journal.domain.core.items import Task
from gsd_journal.domain.core.state import State, address, lineage, units
from gsd_journal.domain.plan import holds
from gsd_journal.domain.plan.readiness import is_discarded, own_obstacle
from gsd_journal.domain.plan.schedule import Work
from gsd_journal.domain.runs.attempts import attempts_at
from gsd_journal.engine.runs.attempt import Workplace
from gsd_journal.engine.runs.checks import commands
from gsd_journal.engine.runs.execution import prior_changes
from gsd_journal.engine.runs.runner import Interrupted, Runner

_MOST_NAMED = 3


def require_passing(runner: Runner, work: Work, place: Workplace) -> None:
    """Or each further task would use up its retries, at a price, on a fault that is not its own.

    A task that has been begun, or that was asked for by name, may be the one that puts it right.
    """
    workspace = runner.workspace
    if not runner.shared_checks or work.uid == runner.asked_for or place.folder in runner.passing:
        return
    runner.require_working_agent()
    left = [each.task for each in prior_changes.unchecked(workspace) if each.folder == place.folder]
    with workspace.reading() as state:
        if attempts_at(state, work.uid):
            return
        unfinished = {task.uid: task for task in (*left, *_blocked_in(state, work, place))}
        standing = [_standing(state, task) for task in list(unfinished.values())[:_MOST_NAMED]]
    timeout = workspace.preferences.verification_timeout_seconds
    for command in runner.shared_checks if unfinished else ():
        environment = contract.environment(workspace.dirs, work.id, work.kind)
        checked = commands.check(command, place.folder, timeout, environment, stop=runner.must_stop)
        if runner.must_stop():
            raise Interrupted
        if checked["verdict"] != "pass":
            raise WrongState(
                *in_lines(standing),
                f"\nNo more tasks were begun in {place.folder}, since each must pass the verification_commands, and "
                f"as that work has left it, {commands.complaint(checked)}. Put that right there, and run this again.",
                "\nTo try the next task all the same, run: ",
                Run(f"gsd run {work.id}"),
            )


def _blocked_in(state: State, work: Work, place: Workplace) -> Iterator[Task]:
    """These may have committed their changes themselves, or have made them outside git."""
    milestone = lineage(state, units(state, [work.uid])[0])[0].uid
    for task in state.each(Task, None, status=("blocked",)):
        here = place.owner == "root" or lineage(state, task)[0].uid == milestone
        tried = any(each.checkout == place.owner for each in attempts_at(state, task.uid))
        if here and tried and not is_discarded(state, task):
            yield task


def _standing(state: State, task: Task) -> WrongState:
    name = address(state, task)
    if task.closed or task.gone:
        return WrongState(f"{name} was given up, and has left changes.")
    reason = holds.waiting(state, task) if task.question else own_obstacle(state, task)
    return reason or WrongState(f"{name} is unfinished. To go on, run: ", Run(f"gsd run {name}"))
