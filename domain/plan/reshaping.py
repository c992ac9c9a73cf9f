"""Reshaping a plan without losing its history: moving a unit elsewhere, splitting a task, and removing a unit."""

from collections.abc import Iterator, Mapping, Sequence

from gsd_journal.domain.core.envelope import Envelope
from gsd_journal.domain.core.errors import AlreadyDone, Invalid, Run, Taken, WrongState
from gsd_journal.domain.core.event import Context, Deciding, Event, NewEvent, Removed, filled
from gsd_journal.domain.core.forwarding import place_of
from gsd_journal.domain.core.items import Item, Milestone, Slice, Task, Unit
from gsd_journal.domain.core.labels import next_unit_label
from gsd_journal.domain.core.state import LEVELS, State, address, children, find, lineage, units
from gsd_journal.domain.core.values import Label, Rank, Text, Uid
from gsd_journal.domain.git.steps import open_worktrees
from gsd_journal.domain.plan import editing, statuses
from gsd_journal.domain.plan.claims import require_free
from gsd_journal.domain.plan.dependencies import refuse_cycles
from gsd_journal.domain.plan.readiness import require_open
from gsd_journal.domain.runs.attempts import running

MOST_PARTS = 100
_PART_OF = "Part of"
_OF_THE_WHOLE = ("verify", "criteria", "outputs")
"""What holds only once all the parts of a task are done."""


class Relocated(Event):
    """A slice goes to another milestone, or a task to another slice or among the quick tasks."""

    verb = "relocated"
    kinds = ("slice", "task")
    since = 2
    relabels = True
    parent: Uid = ""
    label: Label
    rank: Rank
    was: Uid = ""
    """The parent that the author saw, which shows a move made at the same time in another clone."""
    route: Text = ""
    """Its two addresses as they then were, for the log."""

    def evolve(self, item: Item, record: Envelope) -> None:
        item.overwritten.pop("place", None)
        if item.parent not in (self.was, self.parent):
            item.overwritten["place"] = item.label
        item.places = item.places | {place_of(item.parent, item.requested_label): list(item.verbs_seen)}
        item.parent, item.label, item.requested_label, item.rank = self.parent, self.label, self.label, self.rank
        item.moved = True
        if item.overwritten.pop("removed", None):  # by another clone, at the same time
            item.gone = False

    def leave_trace(self, item: Item) -> None:
        item.places = item.places | {place_of(self.parent, self.label): list(item.verbs_seen)}


def relocate(context: Context, unit: Unit, to: str) -> Deciding[None]:
    """Put a unit last in another. A task may also go to `quick` or to the `inbox`, and leaves the inbox otherwise."""
    state, name, to = context.state, address(context.state, unit), to.strip()
    parent = _destination(state, unit, to)
    above, parent_uid = (lineage(state, parent), parent.uid) if parent else ([], "")
    to_inbox, in_inbox = not parent and to.lower() == "inbox", not unit.parent and unit.status == "parked"
    if parent_uid == unit.parent and to_inbox == in_inbox:
        raise AlreadyDone(f"{name} is there already. To reorder it, run: ", Run(f"gsd move {name} --before UNIT"))
    require_open(state, (*lineage(state, unit)[:-1], *above))
    _require_at_rest(state, unit)
    if parent_uid != unit.parent:
        _require_code_at_hand(state, unit, above)
        label, rank = next_unit_label(state, type(unit), above), state.last_rank(type(unit), parent_uid) + 1
        route = f"from {name} to {'/'.join([*(each.label for each in above), label])}"
        parents = filled({"parent": parent_uid, "was": unit.parent})
        yield Relocated(label=label, rank=rank, route=route, **parents).on(unit)
        refuse_cycles(state, [unit.uid])
    [moved] = units(state, [unit.uid])
    if in_inbox:
        yield from statuses.unpark(context, moved)
    elif to_inbox and moved.status != "parked":
        require_free(context, moved)
        yield from statuses.park(context, moved)


def _destination(state: State, unit: Unit, name: str) -> Unit | None:
    if isinstance(unit, Milestone):
        reorder = Run(f"gsd move {unit.label} --before MILESTONE")
        raise Invalid("A milestone stands in nothing, so it can only be reordered: ", reorder)
    if isinstance(unit, Slice):
        return find(state, Milestone, name)
    return None if name.lower() in ("quick", "inbox") else find(state, Slice, name)


def _require_code_at_hand(state: State, unit: Unit, above: Sequence[Item]) -> None:
    """Elsewhere, its completion would reach the trunk without the code that is still on its milestone's branch."""
    top = lineage(state, unit)[0]
    leaving = top.uid not in (each.uid for each in above)
    if leaving and holds_finished_work(state, unit) and (branches := open_worktrees(state, top.uid)):
        raise WrongState(
            f"{address(state, unit)} holds finished work, whose code is still on {branches[0].branch}. "
            "Move only its open tasks, or first run: ",
            Run(f"gsd worktree merge {top.label}"),
        )


def _require_at_rest(state: State, unit: Unit) -> None:
    for attempt in running(state):
        line = lineage(state, attempt)
        if unit.uid in (each.uid for each in line):
            raise Taken(f"{address(state, line[-2])} is being run, by {attempt.actor}. Try again when that has ended.")


def split(context: Context, task: Task, titles: Sequence[str]) -> Deciding[list[str]]:
    """Make a task the first of several parts, and give their uids. The last takes its check, and so comes last."""
    state = context.state
    if not 2 <= len(titles) <= MOST_PARTS:
        raise Invalid(f"A task is split into 2 to {MOST_PARTS} parts. Give a title for each.")
    require_open(state, lineage(state, task))
    _require_at_rest(state, task)
    require_free(context, task)
    values = filled({field.name: getattr(task, field.name) for field in task.declared})
    of_the_whole = {name: values.pop(name) for name in _OF_THE_WHOLE if name in values}
    values.pop("estimate", None)
    values |= {"details": {_PART_OF: task.title} | task.details, "origin": task.origin}
    parent = next(iter(units(state, [task.parent])), None)
    waits = [address(state, other) for other in units(state, task.depends_on)]
    dependents = units(state, (other.uid for other in state.referrers(task.uid)))
    following = _after(state, task)
    parts: list[str] = []
    for number, title in enumerate(titles[1:], 2):
        own = of_the_whole if number == len(titles) else {}
        part = state.get((yield from editing.add(context, Task, parent, values | own | {"title": title})))
        assert isinstance(part, Task)
        earlier = [address(state, each) for each in units(state, [task.uid, *parts])] if own else []
        yield from editing.edit(context, part, {}, [*waits, *earlier])
        if following:
            yield from editing.move(context, part, address(state, following))
        if task.status in ("blocked", "parked"):
            yield from (statuses.block if task.status == "blocked" else statuses.park)(context, part, task.reason)
        parts.append(part.uid)
    emptied = {name: type(value)() for name, value in of_the_whole.items()}
    yield from editing.change(context, task, {"title": titles[0], "details": values["details"], **emptied})
    for other in dependents:
        yield from editing.change(context, other, {}, parts)
    if of_the_whole:
        last = address(state, units(state, parts[-1:])[0])
        context.notify(f"{last} takes the task's {' and '.join(of_the_whole)}, and so waits for the other parts.")
    return [task.uid, *parts]


def _after(state: State, task: Task) -> Item | None:
    uids = [row.uid for row in state.lines(Task, task.parent)]
    return next(map(state.get, uids[uids.index(task.uid) + 1 :]), None)


def remove(context: Context, unit: Unit, reason: str = "") -> Deciding[None]:
    """Take a unit and all that is in it out of the plan. Its history stays, and so its id is not handed out again."""
    state, name = context.state, address(context.state, unit)
    if holds_finished_work(state, unit):
        instead = f"gsd milestone discard {name}" if isinstance(unit, Milestone) else f"gsd {unit.kind} skip {name}"
        way_out = () if unit.closed else (" To give up the rest, run: ", Run(instead))
        raise WrongState(f"{name} is not removed, since it holds finished work.", *way_out)
    require_open(state, lineage(state, unit)[:-1])
    _require_at_rest(state, unit)
    doomed = list(_inside_out(state, unit))
    for each in doomed:
        require_free(context, each)
        for branch in open_worktrees(state, each.uid):
            cure = Run(f"gsd worktree remove {branch.name}")
            raise WrongState(f"{address(state, each)} has the branch {branch.branch}. First run: ", cure)
    names = {each.uid: address(state, each) for each in doomed}
    yield from (removal(each, reason) for each in doomed)
    require_unneeded(state, names, "removed")


def removal(unit: Unit, reason: str) -> NewEvent:
    place = place_of(unit.parent, unit.requested_label) if unit.moved else ""
    return Removed(was=unit.title, **filled({"reason": reason, "place": place})).on(unit)


def _inside_out(state: State, unit: Unit) -> Iterator[Unit]:
    """A unit, after all that is in it."""
    for child in list(children(state, unit)):
        yield from _inside_out(state, child)
    yield unit


def require_unneeded(state: State, taken_out: Mapping[str, str], how: str) -> None:
    """Refuse if anything still depends on one of these units, whose addresses are given by uid."""
    for uid, gone in taken_out.items():
        for other in state.referrers(uid):
            name = address(state, other)
            raise Invalid(f"{gone} cannot be {how}: {name} depends on it. Drop that dependency, or keep {gone}.")


def holds_finished_work(state: State, unit: Unit) -> bool:
    return unit.status == "complete" or any("complete" in state.tally(kind, unit.uid) for kind in LEVELS[1:])
