"""Shaping the plan: adding, editing and ordering milestones, slices and tasks."""

import posixpath
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, ClassVar, Literal

from gsd_journal.domain.core.envelope import Envelope
from gsd_journal.domain.core.errors import Invalid, NotFound, Run, missing
from gsd_journal.domain.core.event import Added, Context, Deciding, Event, difference, filled, overwrite
from gsd_journal.domain.core.items import UNITS, Item, Milestone, Slice, Source, Task, Unit
from gsd_journal.domain.core.labels import next_unit_label, quick_label, reclaim, tidy
from gsd_journal.domain.core.model import Model
from gsd_journal.domain.core.state import LEVELS, State, address, by_old_id, find, lineage, lookup_unit
from gsd_journal.domain.core.values import BadValue, Label, Rank, Text, Time, Title, Uid, several
from gsd_journal.domain.plan.dependencies import refuse_cycles
from gsd_journal.domain.plan.readiness import require_open


class UnitData(Model):
    title: Title = ""
    details: dict[Text, Text] = {}


class MilestoneData(UnitData):
    item = Milestone


class SliceData(UnitData):
    item = Slice


class TaskData(UnitData):
    item = Task


class UnitAdded(Added):
    since_format_2: ClassVar[tuple[str, ...]] = ("tool", "old_id", "created_in_source")
    depends_on: list[Uid] = []
    tool: Label = ""
    """The one that it comes from, if it was not made here."""
    old_id: Text = ""
    created_in_source: Time | Literal[""] = ""

    def begin(self, item: Unit, record: Envelope) -> None:
        super().begin(item, record)
        item.waits = dict.fromkeys(vars(item).pop("depends_on", ()), record.order)
        tool, old_id = (vars(item).pop(name, "") for name in ("tool", "old_id"))
        if tool:
            item.source, item.title_in_source = Source(tool=tool, id=old_id), item.title


class MilestoneAdded(MilestoneData, UnitAdded):
    kinds = ("milestone",)
    parent: Literal[""] = ""


class SliceAdded(SliceData, UnitAdded):
    kinds = ("slice",)


class TaskAdded(TaskData, UnitAdded):
    kinds = ("task",)
    since_format_2 = (*UnitAdded.since_format_2, "origin")
    origin: Uid = ""

    @classmethod
    def fits_format_1(cls, data: Any) -> bool:
        """Release 1.0 would hide a task that has no slice."""
        return bool(data.get("parent")) and super().fits_format_1(data)


class Edited(Event):
    """`was` holds what the author saw, which shows an edit made at the same time in another clone."""

    verb = "edited"
    to: Model
    was: Model

    def evolve(self, item: Any, record: Envelope) -> None:
        overwrite(item, self.to.given(), self.was.given())


class MilestoneEdited(Edited):
    kinds = ("milestone",)
    to: MilestoneData
    was: MilestoneData


class SliceEdited(Edited):
    kinds = ("slice",)
    to: SliceData
    was: SliceData


class TaskEdited(Edited):
    kinds = ("task",)
    to: TaskData
    was: TaskData


class Relinked(Event):
    verb = "relinked"
    kinds = UNITS
    added: list[Uid] = []
    removed: list[Uid] = []

    def evolve(self, item: Unit, record: Envelope) -> None:
        waits = item.waits | {uid: record.order for uid in self.added if uid not in item.waits}
        item.waits = {uid: order for uid, order in waits.items() if uid not in self.removed}


class Moved(Event):
    verb = "moved"
    kinds = UNITS
    rank: Rank


ADDED: dict[type[Unit], type[UnitAdded]] = {Milestone: MilestoneAdded, Slice: SliceAdded, Task: TaskAdded}
EDITED: dict[type[Unit], type[Edited]] = {Milestone: MilestoneEdited, Slice: SliceEdited, Task: TaskEdited}


def add(
    context: Context,
    kind: type[Unit],
    parent: Unit | None,
    fields: Mapping[str, Any],
    label: str | None = None,
    depends_on: Sequence[str] = (),
    suffix: str = "",
) -> Deciding[str]:
    """Add a unit after its siblings, and give its uid. A task without a parent is a quick one.

    A `suffix` makes a team id of the next label.
    """
    state = context.state
    above = lineage(state, parent) if parent else []
    require_open(state, above)
    parent_uid = parent.uid if parent else ""
    if label is None:
        label = next_unit_label(state, kind, above) + suffix
    label = quick_label(label) if kind is Task and not parent else tidy(kind, label)
    if kind is Milestone and re.fullmatch(r"project|[drkpl]\d{3,}", label.lower()):
        raise Invalid(f"{label} would be mistaken for something that is not a milestone. Choose an id such as M007.")
    uid = reclaim(state, kind, label, parent_uid) or context.new_uid()
    dependencies = [dependency(state, kind, above, name) for name in several(depends_on)]
    waits = list(dict.fromkeys(unit.uid for unit in dependencies))
    values = {"parent": parent_uid, "depends_on": waits} | tidied(context, kind, fields)
    rank = state.last_rank(kind, parent_uid) + 1
    yield ADDED[kind](label=label, rank=rank, **filled(values) | {"title": fields["title"]}).of(uid)
    if any(unit.parent != parent_uid for unit in dependencies) or (state.referrers(uid) and dependencies):
        refuse_cycles(state, [uid])
    return uid


def edit(
    context: Context,
    unit: Unit,
    fields: Mapping[str, Any],
    depends_on: Sequence[str] = (),
    remove_depends_on: Sequence[str] = (),
) -> Deciding[None]:
    state = context.state
    above = lineage(state, unit)[:-1]
    added = [dependency(state, type(unit), above, name).uid for name in several(depends_on)]
    removed = [dependency(state, type(unit), above, name) for name in several(remove_depends_on)]
    for other in removed:
        if other.uid not in unit.waits:
            name = address(state, unit)
            problem = f"{name} does not depend on {address(state, other)}."
            raise Invalid(f"{problem} See what it does with: ", Run(f"gsd show {name}"))
    yield from change(context, unit, fields, added, [other.uid for other in removed])
    if added:
        refuse_cycles(state, [unit.uid])


def change(
    context: Context, unit: Unit, fields: Mapping[str, Any], added: Iterable[str] = (), removed: Iterable[str] = ()
) -> Deciding[bool]:
    """Record whatever of this differs from the unit, and say whether anything did."""
    edits = difference(unit, tidied(context, type(unit), fields))
    links = filled({"added": [uid for uid in dict.fromkeys(added) if uid not in unit.waits], "removed": list(removed)})
    if edits:
        yield EDITED[type(unit)](**edits).on(unit)
    if links:
        yield Relinked(**links).on(unit)
    return bool(edits or links)


def move(context: Context, unit: Unit, sibling: str) -> Deciding[None]:
    """Put a unit before the sibling with this name."""
    state = context.state
    above = [each.label for each in lineage(state, unit)[:-1]]
    before = near(state, above, sibling) or find(state, Unit, spelt_out(above, sibling))
    if unit.uid == before.uid or (unit.kind, unit.parent) != (before.kind, before.parent):
        raise Invalid(f"{address(state, unit)} can only move before another {unit.kind} beside it.")
    siblings = [other for other in state.each(type(unit), unit.parent) if other.uid != unit.uid]
    place = [other.uid for other in siblings].index(before.uid)
    floor = siblings[place - 1].rank if place else before.rank - 2
    if floor < (rank := (floor + before.rank) / 2) < before.rank:
        yield Moved(rank=rank).on(unit)
    else:  # two clones gave the neighbours one rank, so there is no room between them
        yield from arrange([*siblings[:place], unit, *siblings[place:]])


def arrange(siblings: Sequence[Unit]) -> Deciding[None]:
    for rank, unit in enumerate(siblings, 1):
        if unit.rank != rank:
            yield Moved(rank=rank).on(unit)


def dependency(state: State, kind: type[Unit], above: Sequence[Any], name: str) -> Unit:
    """The unit of this kind that `name` means under these ancestors: `T01`, `S01/T01` or a whole address."""
    found = near(state, [unit.label for unit in above], name)
    if found is None and kind is Task and above and "/" not in name:
        slices = state.lines(Slice, above[0].uid)
        matches = [task for line in slices if (task := state.named(Task, name.strip(), line.uid))]
        found = matches[0] if len(matches) == 1 else None
    found = found or by_old_id(state, name)
    if found is None:
        raise missing(f"There is no {kind.kind} {name} to depend on.", f"{kind.kind} list")
    if not isinstance(found, kind):
        problem = f"{name} is a {found.kind}, and a {kind.kind} can depend only on a {kind.kind}."
        if LEVELS.index(type(found)) > LEVELS.index(kind):
            raise missing(problem, f"{kind.kind} list")
        inside = Run(f"gsd {kind.kind} list {address(state, found)}")
        raise NotFound(f"{problem} Name those of its {kind.kind}s that must come first. To see them, run: ", inside)
    return found


def near(state: State, above: Sequence[str], name: str) -> Unit | None:
    """The unit that a name means under these labels. A quick task's means the same everywhere."""
    return lookup_unit(state, spelt_out(above, name)) or lookup_unit(state, name)


def spelt_out(above: Sequence[str], name: str) -> str:
    parts = name.strip().split("/")
    return "/".join([*above[: max(0, len(above) + 1 - len(parts))], *parts])


def tidied(context: Context, kind: type[Item], fields: Mapping[str, Any]) -> dict[str, Any]:
    """The fields as they are stored. The journal is shared, so a path must mean the same in every clone."""
    values = dict(fields)
    for field in (each for each in kind.declared if each.many and values.get(each.name) is not None):
        texts = several(values[field.name])
        values[field.name] = [*map(context.relative, texts)] if field.shape == "paths" else texts
        for path in values[field.name] if field.shape == "paths" else ():
            if posixpath.isabs(path) or posixpath.normpath(path).partition("/")[0] == "..":
                where = f"Give a {kind.kind}'s {field.name} relative to the project's root."
                raise Invalid(f"{path} is outside the project. {where}")
    for field in kind.declared:
        try:
            if field.tidy and values.get(field.name) is not None:
                values[field.name] = field.tidy(values[field.name])
        except (ValueError, TypeError) as error:
            raise BadValue([field.name], str(error) if isinstance(error, ValueError) else "should be text") from None
    return values
