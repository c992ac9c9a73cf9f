"""The judgement calls that are the same for every source: statuses, labels and dependencies."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

from gsd_journal.adapters.importers import broken_checks
from gsd_journal.adapters.importers.model import FoundItem, FoundProject
from gsd_journal.adapters.importers.names import same
from gsd_journal.domain.core.items import Decision, Item, Milestone, Requirement, Slice, Task, Unit
from gsd_journal.domain.core.labels import number_of, numbered
from gsd_journal.domain.core.state import State
from gsd_journal.domain.plan.dependencies import break_cycles
from gsd_journal.domain.records.documents import derived_uid


def settle(project: FoundProject, source: str, state: State | None, in_place: bool) -> None:
    """Decide all that is open. `state` is the journal that the project joins, if there is one."""
    for milestone in project.milestones.values():
        _finish(project, milestone)
        _close_below(project, milestone)
        _drop_overtaken_verdicts(project, milestone)
    _link(project)
    _point_out_assignees(project)
    broken_checks.demote(project)
    addressed = {unit.address.lower(): unit for unit in reversed(list(project.units()))}
    labels = _Labels(project, source, state, in_place)
    labels.assign(Milestone, project.milestones.values())
    identify({task: task.name for task in project.quick}, "quick", source, state)
    labels.assign(Decision, project.decisions)
    labels.assign(Requirement, project.requirements)
    _follow_labels(project, addressed)
    for unit, other in drop_cycles(project):
        project.remark(unit.place, f"{unit.name}'s wait for {other.name} makes a cycle: kept as text.")


def _point_out_assignees(project: FoundProject) -> None:
    """A name in another tool's document may be no actor's, and then nobody would be given the task."""
    first = {unit.fields.get("assignee", ""): unit for unit in reversed(list(project.units())) if not unit.closed}
    for name, unit in reversed(first.items()):
        if name:
            project.remark_on(unit, f"is assigned to {name[:60]!r}. Only the actor of that name is given their tasks.")


def _finish(project: FoundProject, unit: FoundItem) -> None:
    """Complete what the files show to be done, from the tasks upwards."""
    below = unit.children.values()
    for child in below:
        _finish(project, child)
    if unit.stated or unit.closed:
        return
    all_closed = all(child.closed for child in below)
    if unit.summarised and (all_closed or unit.kind is Milestone):
        unit.status = "complete"
        if unit.parent and unit.place.line:
            project.remark_on(unit, "is not ticked, but has a summary: complete.")
    elif unit.summarised:
        project.remark_on(unit, "has a summary, but is not ticked and has open tasks: open.")
    elif unit.kind is Milestone and unit.status == "pending" and below and all_closed and not _doubted(unit):
        unit.status = "complete"
        project.remark_on(unit, "has no summary, but all its slices are closed: complete.")


def _doubted(milestone: FoundItem) -> bool:
    """It has a summary that records a failure, or a failing validation."""
    return "summary" in milestone.report or milestone.verdict not in ("", "pass")


def _close_below(project: FoundProject, unit: FoundItem) -> None:
    for child in unit.children.values():
        if unit.status == "complete" or (unit.closed and unit.kind is Slice):
            _close(project, unit, child)
        _close_below(project, child)
    if unit.status == "complete" and not unit.report.get("at"):
        unit.report["at"] = max((child.report.get("at", "") for child in unit.children.values()), default="")


def _close(project: FoundProject, above: FoundItem, unit: FoundItem) -> None:
    if unit.closed:
        return
    tasks = unit.children.values()
    if tasks and not unit.stated and all(task.closed for task in tasks):
        unit.status = "complete"
    else:
        unit.status, unit.reason = "skipped", f"left open when {above.label} was closed"
    project.remark_on(unit, f"is open in a finished {above.kind.kind}: {unit.status}.")


def _drop_overtaken_verdicts(project: FoundProject, milestone: FoundItem) -> None:
    """A failed UAT holds up later slices here, but did not in GSD."""
    moved_on = milestone.closed
    for slice_ in reversed(milestone.children.values()):
        if slice_.verdict == "fail" and moved_on:
            slice_.verdict = ""
            message = f"Work went on after {slice_.address} failed its UAT, so that is kept as text."
            project.remark(slice_.place, message)
        moved_on = moved_on or any(each.status == "complete" for each in slice_.walk())


def _link(project: FoundProject) -> None:
    for unit in project.units():
        found = [(name, _dependency(project, unit, name) if isinstance(name, str) else name) for name in unit.depends]
        for name, other in found:
            if other is None:
                project.remark_on(unit, f"depends on {name}, which is no {unit.kind.kind}: kept as text.")
        unit.depends = list(dict.fromkeys(other for _, other in found if other and other is not unit))
    first = {decision.label: decision for decision in reversed(project.decisions)}
    for decision in project.decisions:
        older = (first.get(name) if isinstance(name, str) else name for name in decision.depends)
        decision.depends = [each for each in older if each and each is not decision]


def _follow_labels(project: FoundProject, addressed: dict[str, FoundItem]) -> None:
    """Where a record names a unit, make it name the same one now. `addressed` is by the labels that they came with."""
    for record in (*project.decisions, *project.requirements):
        for name in ("owner", "when", "scope"):
            first, space, rest = record.fields.get(name, "").partition(" ")
            if unit := addressed.get(first.lower()):
                record.fields[name] = f"{unit.address}{space}{rest}"


def _dependency(project: FoundProject, unit: FoundItem, name: str) -> FoundItem | None:
    parts, above = name.lower().split("/"), unit
    top: FoundItem | None = None
    for _ in parts:
        top = above.parent
        above = top or above
    found = project.find(parts, top)
    if found is None and unit.kind is Task and len(parts) == 1 and unit.parent and unit.parent.parent:
        slices = unit.parent.parent.children.values()
        elsewhere = [each.children[parts[0]] for each in slices if parts[0] in each.children]
        found = elsewhere[0] if len(elsewhere) == 1 else None
    return found if found and found.kind is unit.kind else None


class _Labels:
    def __init__(self, project: FoundProject, source: str, state: State | None, in_place: bool) -> None:
        self.project, self.source, self.state, self.in_place = project, source, state, in_place

    def assign(self, kind: type[Item], siblings: Iterable[FoundItem], parent: str = "") -> None:
        """Give each its uid, and the next free label to any whose own is missing or taken."""
        siblings = list(siblings)
        held = {each.label.lower(): each for each in self.state.each(kind, parent, gone=True)} if self.state else {}
        highest = max((number_of(kind, label) for label in (*held, *(each.label for each in siblings))), default=0)
        taken: set[str] = set()
        for found in siblings:
            requested = found.label.lower()
            holder = held.get(requested) if requested not in taken else None
            # A unit's files stand where the journal's unit of that label has its own, so the two are one.
            if holder and self.in_place and (issubclass(kind, Unit) or same(holder.title, found.title)):
                found.uid, found.present = holder.uid, True
            else:
                if not requested or requested in taken or holder:
                    highest += 1
                    if requested:
                        message = f"Another {kind.kind} is {found.label}, so this one is {numbered(kind, highest)}."
                        self.project.remark(found.place, message)
                    found.label = numbered(kind, highest)
                # The title keeps apart what two clones, with different files, each call D007.
                title = "" if issubclass(kind, Unit) else found.title
                found.uid = derived_uid(self.source, kind.kind, parent, found.label.lower(), title)
                found.present = bool(self.state and self.state.remembered(found.uid))
            taken.add(requested)
            if found.children:
                self.assign(Slice if kind is Milestone else Task, found.children.values(), found.uid)


def identify(names: Mapping[FoundItem, str], sort: str, source: str, state: State | None) -> None:
    """Give each a uid by its name in the source, and by its turn among those that share that."""
    turns = Counter[str]()
    for found, name in names.items():
        turns[name] += 1
        found.uid = derived_uid(source, sort, name, str(turns[name]))
        found.present = bool(state and state.remembered(found.uid))


def drop_cycles(project: FoundProject) -> Iterator[tuple[FoundItem, FoundItem]]:
    """Take out the last dependency of each cycle, and give each such pair. Those in the journal count as first."""
    units = {unit.uid: unit for unit in project.units()}
    stand_ins = []
    for index, unit in enumerate(units.values()):
        order = f"{index:09d}"
        waits = {other.uid: "" if unit.present else order for other in unit.depends if isinstance(other, FoundItem)}
        waits |= {other.uid: order for other in unit.new_waits}
        parent = unit.parent.uid if unit.parent else ""
        stand_ins.append(Unit(uid=unit.uid, parent=parent, first_order=order, waits=waits))
    for uid, dropped in break_cycles(stand_ins).items():
        unit = units[uid]
        unit.depends = [each for each in unit.depends if isinstance(each, FoundItem) and each.uid not in dropped]
        unit.new_waits = [each for each in unit.new_waits if each.uid not in dropped]
        yield from ((unit, units[other]) for other in dropped)
