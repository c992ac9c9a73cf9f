"""Putting right what a UAT or a validation found. The remedy is ordinary work, after which the unit is judged again."""

from collections.abc import Iterator

from gsd_journal.domain.core.event import Context, Deciding
from gsd_journal.domain.core.items import OPEN, REMEDY, Milestone, Slice, Task, Unit
from gsd_journal.domain.core.state import State, address, children, units
from gsd_journal.domain.plan import editing, holds, statuses
from gsd_journal.domain.plan.schedule import remedied

_TEST = {"slice": "UAT", "milestone": "validation"}


def due(state: State, milestone: Milestone, rounds: int) -> Iterator[Unit]:
    """The units whose failing verdict is on their work as it stands, and that have had fewer than `rounds` remedies."""
    if milestone.closed or milestone.status == "parked":
        return
    failed: list[Unit] = [each for each in state.each(Slice, milestone.uid, status=("complete",)) if each.failed]
    if milestone.failed and not (failed or any(children(state, milestone, status=OPEN)) or remedied(state, milestone)):
        failed.append(milestone)
    for unit in failed:
        if not unit.retest and _rounds(state, unit) < rounds and not holds.holding(state, holds.asking(state), unit):
            yield unit


def plan(context: Context, unit: Unit, rounds: int) -> Deciding[str]:
    """Add a task to a slice, or a slice with that task to a milestone, and say what was done."""
    state, test = context.state, _TEST[unit.kind]
    name, round_ = address(state, unit), f"Round {_rounds(state, unit) + 1} of at most {rounds}"
    fields: dict[str, object] = {"title": f"Fix what the {test} of {name} found"}
    marked = fields | {"details": {REMEDY: round_}}
    found = unit.verdict_notes.strip() or f"Its verdict is {unit.verdict}, with no notes. Try it, to see what is wrong."
    if unit.kind == "slice":
        yield from statuses.reopen(context, unit, f"It failed its {test}")
        slice_, fields = unit, marked
    else:
        [slice_] = units(state, [(yield from editing.add(context, Slice, unit, marked))])
    [task] = units(state, [(yield from editing.add(context, Task, slice_, fields | {"description": found}))])
    return f"{name} failed its {test}, so {address(state, task)} is added to fix that. {round_}."


def given_up(state: State, milestone: Milestone, rounds: int) -> Iterator[str]:
    """A line for each unit that still fails after all its remedies."""
    for unit in (*state.each(Slice, milestone.uid), milestone):
        if unit.failed and not unit.retest and 0 < rounds <= _rounds(state, unit):
            name = address(state, unit)
            yield f"{name} has had all its rounds of remedy. For what was found, see: gsd show {name}"


def _rounds(state: State, unit: Unit) -> int:
    return sum(REMEDY in child.details for child in children(state, unit))
