"""What a completion by hand rests on: checks that are run for it, ones that were run before it, or somebody's word.

An ordinary completion comes through here, so what runs a check is loaded only if there is one to run or to look up.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

from gsd_journal.domain.core.errors import Invalid
from gsd_journal.domain.core.event import Context, Deciding
from gsd_journal.domain.core.items import NOT_CHECKED, Task
from gsd_journal.domain.core.state import address, find, units
from gsd_journal.domain.plan import completion, readiness
from gsd_journal.domain.plan.verification import commands_for
from gsd_journal.domain.runs.attempts import running
from gsd_journal.engine.core.workspace import Workspace, now
from gsd_journal.engine.runs import liveness
from gsd_journal.engine.runs.checks import notes


class Proof(NamedTuple):
    checks: completion.Checks = ()
    excuse: str = ""
    """Why none was run, if that was said."""


def proof_for(workspace: Workspace, name: str, check: bool, unchecked: str | None) -> Proof:
    """Run the task's checks if that is wanted, and refuse if they fail."""
    if unchecked is not None and (check or not unchecked.strip()):
        raise Invalid("Either have the checks run, or give the reason why they are not.")
    insist = check or (workspace.preferences.verification_on_complete and unchecked is None)
    excuse = (unchecked or "").strip()
    if not (insist or notes.any_in(workspace.dirs)):
        return Proof(excuse=excuse)
    from gsd_journal.engine.runs.checks.by_hand import UnitChecks

    with workspace.reading() as state:
        task = find(state, Task, name)
        in_a_run = any(liveness.alive(workspace, state, attempt, now()) for attempt in running(state, task.uid))
        if task.closed or (in_a_run and not check):  # the run has them run
            return Proof(excuse=excuse)
        readiness.require_ready(state, task)
    checks = UnitChecks(workspace, name)
    return Proof(checks.passed(in_a_run) if insist else checks.noted(), excuse)


def complete(
    workspace: Workspace, context: Context, task: Task, report: Mapping[str, Any], proof: Proof
) -> Deciding[bool]:
    """It says whether the task completed, which in a run it does only later."""
    state, (checks, excuse) = context.state, proof
    yield from liveness.end_abandoned(workspace, context, task.uid)
    failing = any(each.exit_code for each in checks)
    if excuse and (failing or not checks) and not running(state, task.uid):
        report = {**report, "outcome": {**(report.get("outcome") or {}), NOT_CHECKED: excuse}}
    yield from completion.complete(context, task, report, checks)
    if not units(state, [task.uid])[0].closed:
        return False
    name = address(state, task)
    if proof.checks:
        notes.forget(workspace.dirs, task.uid)
    if failing and not excuse:
        context.notify(f"{name} is complete, although its checks failed when they were last run. Its summary says so.")
    elif not (checks or excuse) and commands_for(state, task, workspace.preferences.verification_commands):
        context.notify(f"{name} is complete, but its checks were not run on this code. To run them: gsd check {name}")
    return True
