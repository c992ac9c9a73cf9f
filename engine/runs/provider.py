"""The provider's trouble, which is not the task's: waiting it out, or ending the run with its cause."""

import time
from datetime import UTC, datetime, timedelta

from gsd_journal.adapters.agents.presets.answer import Trouble
from gsd_journal.domain.core.envelope import timestamp
from gsd_journal.domain.core.errors import Run
from gsd_journal.domain.plan.schedule import Work
from gsd_journal.domain.runs.attempts import streak
from gsd_journal.domain.runs.guardrails import has_cost
from gsd_journal.engine.runs import waits
from gsd_journal.engine.runs.runner import POLL, CannotGoOn, Runner
from gsd_journal.engine.runs.waits import ProviderWait

_FIRST_WAIT, _LONGEST_WAIT = 5, 600
_AGAIN = "No task is blocked for it. Once that is put right, run: ", Run("gsd auto")


class Backoff:
    """The waits between the attempts at one piece of work."""

    def __init__(self, runner: Runner, work: Work) -> None:
        self._runner, self._work = runner, work
        self._since: float | None = None
        self._count = 0

    def wait_out(self, trouble: Trouble) -> None:
        runner, workspace = self._runner, self._runner.workspace
        if trouble.kind == "login":
            raise runner.give_up(
                CannotGoOn(f"The agent's login, account or model was refused: {trouble.cause}\n", *_AGAIN)
            )
        with workspace.reading() as state:
            cap = workspace.preferences.per_unit_cost_cap_usd
            capped = has_cost(state, streak(state, self._work.uid, self._work.kind), cap)
        if capped:
            spent = f"{self._work.id} has reached per_unit_cost_cap_usd in {waits.CAUSES[trouble.kind]}"
            raise runner.give_up(CannotGoOn(f"The run has ended, as {spent}: {trouble.cause}\n", *_AGAIN))
        self._since = self._since or time.monotonic()
        most = workspace.preferences.auto_supervisor.max_wait_minutes
        left = self._since + 60 * most - time.monotonic()
        if left <= 0 or (trouble.retry_after or 0) > left:
            lasting = f"{waits.CAUSES[trouble.kind]} outlasts auto_supervisor.max_wait_minutes ({most:g})"
            raise runner.give_up(CannotGoOn(f"The run has ended, as {lasting}: {trouble.cause}\n", *_AGAIN))
        seconds = min(self._next_wait(trouble.retry_after), left)
        until, deadline = timestamp(datetime.now(UTC) + timedelta(seconds=seconds)), time.monotonic() + seconds
        wait = ProviderWait(id=self._work.id, cause=trouble.kind, until=until)
        workspace.notify(f"{waits.told(wait)} It said: {trouble.cause}")
        with waits.shown(workspace.dirs, self._work.uid, trouble.kind, until):
            while time.monotonic() < deadline:
                runner.between_units()
                time.sleep(4 * POLL)

    def _next_wait(self, asked_for: float | None) -> float:
        """Twice the last. A provider's word is taken at first, and never undercut."""
        first = _FIRST_WAIT if asked_for is None else max(min(asked_for, _FIRST_WAIT), 1)
        doubled = min(first * 2.0 ** min(self._count, 10), _LONGEST_WAIT)
        self._count += 1
        return max(doubled, asked_for or 0)
