"""What is said at the start of a run, and told at its end, whichever command or worker it is."""

from collections.abc import Iterator
from contextlib import contextmanager

from gsd_journal.adapters.agents.families import ends_daemons
from gsd_journal.domain.core.errors import Refusal
from gsd_journal.domain.runs.guardrails import OverBudget
from gsd_journal.domain.runs.run_events import RunOutcome
from gsd_journal.engine.core.workspace import Workspace
from gsd_journal.engine.runs import announcing, budgets
from gsd_journal.engine.runs.runner import Runner


def introduce(workspace: Workspace) -> None:
    """A mistyped `agent.command` leaves the preset in force. Only the program is named: its words may hold a key."""
    agent = workspace.preferences.agent
    if agent.command or agent.preset:
        name, key = (agent.command[0], "command") if agent.command else (agent.preset, "preset")
        workspace.notify(f"The agent is {name}, from agent.{key}.")
    budgets.warn_if_blind(workspace)
    if not ends_daemons():
        workspace.notify("On this system, a process that leaves the agent's process group may outlive its attempt.")


@contextmanager
def announced(runner: Runner) -> Iterator[list[Refusal]]:
    """The body adds what stood in its way to the list, or raises it."""
    blockers: list[Refusal] = []
    with announcing.announcing(runner.workspace):
        try:
            yield blockers
        except Refusal as refusal:
            _record_end(runner, "blocked", [refusal])
            raise
        except BaseException:
            _record_end(runner, "interrupted", [])
            raise
        _record_end(runner, "blocked" if blockers else "done", blockers)


def _record_end(runner: Runner, outcome: RunOutcome, blockers: list[Refusal]) -> None:
    if over := next((each for each in blockers if isinstance(each, OverBudget)), None):
        announcing.record_budget(runner.workspace, str(over))
        outcome = "budget"
    passed, reasons = sum(step["outcome"] == "passed" for step in runner.steps), [*dict.fromkeys(map(str, blockers))]
    announcing.record_end(runner.workspace, outcome=outcome, reasons=reasons, steps=passed, cost=runner.cost)
