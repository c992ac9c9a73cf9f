"""Fitting a tracker's tree, of any depth, into milestones, slices and tasks."""

from collections import defaultdict

from gsd_journal.adapters.importers.model import FileLine, FoundItem, FoundProject
from gsd_journal.adapters.importers.trackers.entries import Entry
from gsd_journal.adapters.importers.trackers.known import Known
from gsd_journal.adapters.importers.trackers.links import PART_OF
from gsd_journal.domain.core.items import Milestone, Slice, Task, Unit, UnitStatus
from gsd_journal.domain.core.priorities import PRIORITIES, USUAL, priority_of

_EMPTY: tuple[UnitStatus, str] = "parked", "has no tasks"


class Placing:
    """It adds to the plan that the journal has, in which nothing moves."""

    def __init__(self, project: FoundProject, known: Known, tool: str) -> None:
        self.project, self._known, self._tool = project, known, tool
        self.homes: dict[Entry, FoundItem] = {}
        """The unit of each entry, but for those that were removed after an earlier migration."""
        self.new: list[Entry] = []
        self._present = _present(known.every, project)
        self._below: dict[Entry | None, list[Entry]] = defaultdict(list)
        """The new entries in each. Those of an earlier run stay where they are."""
        self._catch_alls: dict[FoundItem | None, Entry] = {}

    def place(self, entries: list[Entry]) -> None:
        earlier = {entry: unit for entry in entries if (unit := self._known.unit_for(entry))}
        self._find_renamed_groups(entries, earlier)
        self.homes = {entry: self._present[unit.uid] for entry, unit in earlier.items() if unit.uid in self._present}
        by_depth = sorted(entries, key=lambda entry: sum(1 for _ in entry.above()))
        for entry in (each for each in by_depth if each not in earlier):
            self._follow_parent(entry, earlier)
        self._add_new(entries, earlier)
        self._settle_groups()

    def _add_new(self, entries: list[Entry], earlier: dict[Entry, Unit]) -> None:
        """Each after what it is in."""
        inside: dict[Entry | None, list[Entry]] = defaultdict(list)
        for entry in entries:
            inside[entry.parent].append(entry)
            if entry not in earlier:
                self._below[entry.parent].append(entry)
        linked = (each for entry in entries for other in entry.depends for each in (entry, other))
        for entry in (each for each in linked if each.tracked and not self._below[each]):
            entry.least = Task  # an empty slice could neither wait for a task nor hold one up
        inside = defaultdict(list, {parent: self._by_priority(siblings) for parent, siblings in inside.items()})
        waiting = inside[None][::-1]
        while waiting:
            entry = waiting.pop()
            waiting += inside[entry][::-1]
            if entry not in earlier and not (entry.groups and inside[entry]):
                self._add(entry)

    def _by_priority(self, siblings: list[Entry]) -> list[Entry]:
        """Only a task has a priority here, so that of a slice or milestone decides its place, after what it needs."""
        holders = {each for each in siblings if not each.closed and (self._below[each] or each.least is not Task)}
        waiting = sorted(siblings, key=lambda each: _urgency(each.values.get("priority") if each in holders else ""))
        waiting.reverse()
        placed: dict[Entry, None] = {}
        while waiting:
            entry = waiting.pop()
            if entry in holders:
                holders.remove(entry)
                waiting += [entry, *(each for each in reversed(entry.depends) if each in holders)]
            else:
                placed.setdefault(entry)
        return list(placed)

    def _settle_groups(self) -> None:
        for entry in sorted((each for each in self.new if each.groups), key=lambda each: each.least is Milestone):
            _stand_as_contents(self.homes[entry])
        for entry, home in self.homes.items():
            if home.present and entry.groups and _gains_work(home):
                home.reopens = True
                self.project.remark(entry.place, f"{home.name} is no longer {home.status}, as work joins it.")

    def _find_renamed_groups(self, entries: list[Entry], earlier: dict[Entry, Unit]) -> None:
        """A group that is not known by its name is the one that its entries went into, unless that has another."""
        taken = set(earlier.values())
        free = {each.uid: each for each in self._known.every if not (each.source or each.gone or each in taken)}
        for entry in reversed(entries):  # a group stands before its entries
            group, unit = entry.parent, earlier.get(entry)
            if unit and group and group.groups and group not in earlier and type(free.get(unit.parent)) is group.least:
                earlier[group] = free.pop(unit.parent)

    def _follow_parent(self, entry: Entry, earlier: dict[Entry, Unit]) -> None:
        """Open work could not be done inside a closed unit, so it moves up. Work in one that is put off waits too."""
        while (parent := entry.parent) and not parent.groups:
            home = self.homes.get(parent)
            status = home.status if home else "skipped" if parent in earlier else parent.status
            if status in ("parked", "blocked", "skipped") and entry.status == "pending":
                entry.set_aside("blocked" if status == "blocked" else "parked", f"{parent.id} is {status}")
            if (home or parent not in earlier) and (entry.closed or status not in ("complete", "skipped")):
                return
            entry.keep(PART_OF, _named(parent))
            if not entry.closed:
                entry.shared_remarks.append(f"Open in {parent.name}, which is closed, so they stay open outside of it")
            entry.parent = parent.parent

    def _add(self, entry: Entry) -> FoundItem:
        above = self._home(entry.parent) if entry.parent else None
        kind = self._kind(entry, above)
        if above and above.kind is Task and entry.parent:
            entry.keep(PART_OF, _named(entry.parent))
            entry.shared_remarks.append("Too deep to have a level of their own, so they stand beside their parents")
            above = above.parent
            if above and above.closed and not entry.closed:
                above = None
        elif (kind is Slice and not above) or (kind is Task and above and above.kind is Milestone):
            above = self._home(self._catch_all(above, entry))
        uid = self._known.new_uid(entry, kind)
        found = self.homes[entry] = FoundItem(kind, entry.label, entry.place, above, uid=uid)
        if entry.closed or kind is Task or (kind is Milestone and entry.groups):
            found.status, found.reason = entry.status, entry.reason
        elif entry.status != "pending":  # what is in it has taken that status
            entry.remarks.append(f"is {entry.status}, as no {kind.kind} can be. Only its open tasks are.")
        if kind is Task and not above:
            self.project.quick.append(found)
        else:
            self.project.under(above)[found.uid] = found
        self.new.append(entry)
        return found

    def _home(self, entry: Entry) -> FoundItem:
        """A group is made when something first needs it, and made anew if it has been given up or removed."""
        home = self.homes.get(entry)
        usable = home and not (entry.groups and any(each.status == "skipped" for each in (home, home.parent or home)))
        return home if home and usable else self._add(entry)

    def _kind(self, entry: Entry, above: FoundItem | None) -> type[Unit]:
        below = self._below[entry]
        put_off = entry.status in ("parked", "blocked") and not (below or entry.groups)  # as no slice can be
        if put_off or (above and above.kind is not Milestone):
            return Task
        if not above and (entry.least is Milestone or any(self._below[child] for child in below)):
            return Milestone
        return Slice if below or entry.least is not Task else Task

    def _catch_all(self, milestone: FoundItem | None, first: Entry) -> Entry:
        """The slice for a milestone's own tasks, or the milestone for the slices that have none."""
        if milestone not in self._catch_alls:
            of_slice, of_milestone = catch_all_titles(self._tool)
            id, title = (f"/{milestone.uid}", of_slice) if milestone else ("/", of_milestone)
            least = Slice if milestone else Milestone
            group = Entry(
                id, title, first.place, tracked=False, least=least, parent=first.parent if milestone else None
            )
            if (unit := self._known.unit_for(group)) and unit.uid in self._present:
                self.homes[group] = self._present[unit.uid]
            self._catch_alls[milestone] = group
        return self._catch_alls[milestone]


def catch_all_titles(tool: str) -> tuple[str, str]:
    return "Other tasks", f"From {tool}"


def _present(units: list[Unit], project: FoundProject) -> dict[str, FoundItem]:
    """By uid, the outline of the journal's plan, which is put into the project."""
    found: dict[str, FoundItem] = {}
    for unit in (each for each in units if not each.gone and (not each.parent or each.parent in found)):
        above = found.get(unit.parent)
        each = found[unit.uid] = FoundItem(type(unit), unit.label, FileLine(""), above, uid=unit.uid, present=True)
        given_up = above and above.status == "skipped" and not unit.closed  # as in a discarded milestone
        each.status = "skipped" if given_up else "pending" if unit.status == "active" else unit.status
        each.reason, each.source = unit.reason, unit.source
        if unit.quick:
            project.quick.append(each)
        else:
            project.under(above)[unit.uid] = each
    for unit in (each for each in units if each.uid in found):
        found[unit.uid].depends = [found[uid] for uid in unit.depends_on if uid in found]
    return found


def _urgency(priority: object) -> int:
    try:
        return PRIORITIES.index(priority_of(priority))
    except ValueError:
        return PRIORITIES.index(USUAL)


def _stand_as_contents(group: FoundItem) -> None:
    inside = group.children.values()
    if not inside:
        group.status, group.reason = _EMPTY
    elif all(each.closed for each in inside):
        group.status, group.reason = "complete", ""


def _gains_work(group: FoundItem) -> bool:
    """Whether what it was finished or parked for is no longer so."""
    new = [each for each in group.walk() if not each.present]
    if group.status == "complete":
        return not all(each.closed for each in new)
    return bool(new) and (group.status, group.reason) == _EMPTY


def _named(entry: Entry) -> str:
    return f"{entry.id} ({entry.title[:200]})" if entry.title else entry.id
