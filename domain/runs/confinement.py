"""What an agent may not record while its attempt runs."""

from typing import TypeVar

from gsd_journal.domain.core.errors import Run, WrongState
from gsd_journal.domain.core.event import Context, Decider, Deciding, Event, NewEvent
from gsd_journal.domain.core.items import Claimable, Document, Item, Task, Unit
from gsd_journal.domain.core.state import State, address_or_project, lineage, lookup_unit, settings
from gsd_journal.domain.plan.editing import TaskEdited
from gsd_journal.domain.plan.schedule import PIECEMEAL
from gsd_journal.domain.plan.verdicts import Judged
from gsd_journal.domain.runs.attempts import running
from gsd_journal.domain.runs.guardrails import PLANNERS

R = TypeVar("R")
_CAPTURING = ("added", "parked")


def confined(decide: Decider[R], unit_name: str) -> Decider[R]:
    """The decider as the agent at this unit may use it."""

    def within(context: Context) -> Deciding[R]:
        state = context.state
        own = settings(state) if unit_name == "PROJECT" else lookup_unit(state, unit_name)
        deciding = decide(context)
        works = {attempt.work for attempt in running(state, own.uid)} if own else set()
        if own is None or not works:
            return (yield from deciding)
        while True:
            try:
                new = next(deciding)
            except StopIteration as finished:
                result: R = finished.value
                return result
            yield new
            if refusal := _overstepping(state, own, works, new):
                raise refusal

    return within


def _overstepping(state: State, own: Claimable, works: set[str], new: NewEvent) -> WrongState | None:
    item, name = state.remembered(new.uid), address_or_project(state, own)
    if item is None or (
        isinstance(item, Task) and item.quick and item.origin == own.uid and new.event.verb in _CAPTURING
    ):
        return None
    if "discuss-slice" not in works and (what := _short_cut(own, item, works, new.event)):
        instead = " If that is what it needs, say so with: ", Run(f'gsd ask {name} "QUESTION"')
        return WrongState(f"The agent at {name} may not {what} {address_or_project(state, item)}.", *instead)
    elsewhere = isinstance(item, Unit | Document) and own.uid not in (above.uid for above in lineage(state, item))
    if elsewhere and works.intersection(PLANNERS):
        return WrongState(
            f"The planner of {name} may change only that slice and its documents, "
            f"not {address_or_project(state, item)}. Say in its plan what is needed elsewhere."
        )
    return None


def _short_cut(own: Claimable, item: Item, works: set[str], event: Event) -> str:
    """What it is doing, if that would get work past its checks, its reviewer or a person."""
    executing, planning = "execute-task" in works, not works.isdisjoint(PIECEMEAL)
    if event.verb == "answered":
        return "answer the question about"
    if isinstance(event, Judged) and executing:
        return "give the verdict on"
    if not isinstance(item, Task):
        return ""
    if event.verb == "completed":
        return "complete"
    was = event.was.given() if isinstance(event, TaskEdited) else {}
    if was.get("verify") and not planning:
        return "change the check of"
    if item.uid == own.uid and not {*was.get("files", ()), *was.get("outputs", ())} <= {*item.files, *item.outputs}:
        return "take files off"
    dropping = event.verb in ("skipped", "parked", "relocated") or (event.verb == "removed" and item.uid == own.uid)
    return "give up" if executing and dropping and (item.verify or item.files or item.outputs) else ""
