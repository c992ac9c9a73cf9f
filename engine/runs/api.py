"""`project.agents`: running the user's agent on the plan. Reading its output loads nothing that runs one."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from gsd_journal.domain.core.errors import NeedsAttention, Refusal, one_of
from gsd_journal.domain.core.items import Milestone
from gsd_journal.domain.core.reassigned import wary
from gsd_journal.domain.core.state import State, find, lookup_unit
from gsd_journal.domain.plan.schedule import NAMED_STAGES
from gsd_journal.engine.core.workspace import Subject
from gsd_journal.engine.runs import output, surroundings
from gsd_journal.engine.runs.checks.commands import CheckResult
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
        from gsd_journal.engine.runs import bracket, loop

        surroundings.require_our_checkout(self._workspace)
        with self._typed_ids() as state:
            only = find(state, Milestone, milestone).uid if milestone else None
        bracket.introduce(self._workspace)
        with bracket.announced(runner := Runner(self._workspace, on_step)) as blockers:
            blockers += loop.run_all(runner, only)
        return _result(runner, blockers)

    def run(self, unit: str, *, stage: str | None = None, on_step: OnStep = None) -> RunResult:
        """Do a task, or one stage of a slice, of a milestone or of `PROJECT`: the named one, or else its next."""
        from gsd_journal.engine.runs import bracket, stages

        surroundings.require_our_checkout(self._workspace)
        wanted = None if stage is None else one_of(stage, NAMED_STAGES, "stage")
        with self._typed_ids() as state:
            lookup_unit(state, unit)
        bracket.introduce(self._workspace)
        with bracket.announced(runner := Runner(self._workspace, on_step)) as blockers:
            try:
                stages.run(runner, unit, wanted)
            except Refusal as refusal:
                if not runner.steps:
                    raise
                blockers.append(refusal)
        return _result(runner, blockers)

    def check(self, unit: str) -> list[CheckResult]:
        """Run the verification commands of a task, or of all the tasks in a unit, and record nothing.

        A task that is then completed on the same code has them recorded.
        """
        from gsd_journal.engine.runs.checks.by_hand import UnitChecks

        return UnitChecks(self._workspace, unit).run()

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

    @contextmanager
    def _typed_ids(self) -> Iterator[State]:
        """A run finds its unit before it writes, so it has to refuse an id that has just been reassigned itself."""
        with self._workspace.reading() as state:
            yield wary(self._workspace.journal.reassigned, state)


def _result(runner: Runner, blockers: list[Refusal]) -> RunResult:
    attention = any(isinstance(blocker, NeedsAttention) for blocker in blockers)
    return RunResult(runner.steps, runner.cost, list(dict.fromkeys(map(str, blockers))), attention)
