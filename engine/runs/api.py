"""`project.agents`: running the user's agent on the plan. Reading its output loads nothing that runs one."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from gsd_journal.domain.core.errors import NeedsAttention, Refusal, one_of
from gsd_journal.domain.core.items import Milestone, Unit
from gsd_journal.domain.core.state import address, find
from gsd_journal.domain.plan.schedule import NAMED_STAGES
from gsd_journal.engine.core.workspace import Subject
from gsd_journal.engine.runs import checks, output, surroundings
from gsd_journal.engine.runs.checks import CheckResult
from gsd_journal.engine.runs.output import AttemptOutput, OutputChunk
from gsd_journal.engine.runs.runner import Runner, RunStep

OnStep = Callable[[RunStep], None] | None


class RunResult(NamedTuple):
    steps: list[RunStep]
    cost: float
    blockers: list[str]
    """Why it ended before all was done, each with the way out."""
    needs_attention: bool
    """One of them is a git step that waits for a person."""


class Agents(Subject):
    def auto(self, milestone: str | None = None, *, on_step: OnStep = None) -> RunResult:
        """Do all that can be done, in the project or in one milestone. After an interruption, call it again."""
        from gsd_journal.engine.runs import loop

        surroundings.require_our_checkout(self._workspace)
        with self._workspace.reading() as state:
            only = find(state, Milestone, milestone).uid if milestone else None
        runner = Runner(self._workspace, on_step)
        return _result(runner, loop.run_all(runner, only))

    def run(self, unit: str, *, stage: str | None = None, on_step: OnStep = None) -> RunResult:
        """Do a task, or one stage of a slice, of a milestone or of `PROJECT`: the named one, or else its next."""
        from gsd_journal.engine.runs import stages

        surroundings.require_our_checkout(self._workspace)
        runner = Runner(self._workspace, on_step)
        try:
            stages.run(runner, unit, None if stage is None else one_of(stage, NAMED_STAGES, "stage"))
        except Refusal as refusal:
            if not runner.steps:
                raise
            return _result(runner, [refusal])
        return _result(runner, [])

    def check(self, unit: str) -> list[CheckResult]:
        """Run the verification commands of a task, or of all the tasks in a unit, and record nothing."""
        from gsd_journal.adapters.agents.contract import environment
        from gsd_journal.engine.runs.execution import folder_of

        workspace, dirs = self._workspace, self._workspace.dirs
        with workspace.reading() as state:
            found = find(state, Unit, unit)
            name = address(state, found)
            commands = checks.commands_for(state, found, workspace.preferences)
        folder = dirs.checkout if dirs.checkout != dirs.root else folder_of(workspace, found)
        timeout, values = workspace.preferences.verification_timeout_seconds, environment(dirs, name, "execute-task")
        return [checks.check(command, folder, timeout, values) for command in commands]

    def output(self, unit: str) -> list[AttemptOutput]:
        """Each attempt at a unit or at anything in it, oldest first, with what it printed."""
        return output.outputs(self._workspace, unit)

    def stream_output(self, unit: str, *, follow: bool = False) -> Iterator[OutputChunk]:
        """The same piece by piece. With `follow` it goes on for as long as an attempt is running."""
        return output.pieces(self._workspace, unit, follow)

    def discuss(self, slice: str | None = None) -> str:
        """Give the terminal to `agent.interactive` for the next discussion, and give the slice's address."""
        from gsd_journal.engine.runs.discussion import discuss

        return discuss(self._workspace, slice)


def _result(runner: Runner, blockers: list[Refusal]) -> RunResult:
    cost = round(sum(step["cost"] for step in runner.steps), 6)
    attention = any(isinstance(blocker, NeedsAttention) for blocker in blockers)
    return RunResult(runner.steps, cost, list(dict.fromkeys(map(str, blockers))), attention)
