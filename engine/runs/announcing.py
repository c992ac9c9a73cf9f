"""Telling people of a run through `on_event`. Without that preference, nothing is loaded, run or recorded."""

from collections.abc import Iterator
from contextlib import contextmanager

from gsd_journal.domain.core.errors import Refusal
from gsd_journal.domain.core.text import storable
from gsd_journal.domain.history.event_types import matches
from gsd_journal.domain.runs.run_events import BudgetReached, RunEnded, RunEvent, RunOutcome, record
from gsd_journal.engine.core.workspace import Workspace

_LONGEST_REASON = 4000


@contextmanager
def announcing(workspace: Workspace, *, attended: bool = False) -> Iterator[None]:
    """Deliver events while the body runs, and what remains when it ends. Hold no lock of the project's around it.

    If `attended`, as under `gsd watch`, only the user's own commands run, and what remains waits for the next time.
    """
    if not workspace.preferences.announced_types:
        yield
        return
    from gsd_journal.engine.runs.event_hooks import delivering

    with delivering(workspace, attended=attended):
        yield


def record_end(workspace: Workspace, *, outcome: RunOutcome, reasons: list[str], steps: int, cost: float) -> None:
    _record(workspace, RunEnded(outcome=outcome, reasons=list(map(_recorded, reasons)), steps=steps, cost=cost))


def record_budget(workspace: Workspace, reason: str) -> None:
    _record(workspace, BudgetReached(reason=_recorded(reason)))


def _record(workspace: Workspace, event: RunEvent) -> None:
    """Only if a command waits for it, since it moves the project to format 2. A failure must not hide the run's own."""
    type = f"run.{event.verb}"
    try:
        if matches(workspace.preferences.announced_types, type):
            workspace.write(lambda context: record(context, event))
    except Refusal as refusal:
        workspace.notify(f"on_event is not told of {type}. {refusal}")


def _recorded(text: str) -> str:
    return storable(text[:_LONGEST_REASON])
