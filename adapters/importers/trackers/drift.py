"""What has changed in a source since it was migrated. That stays as it is here, so this only says so.

A change is named if the source differs both from what it brought and from what stands here now.
"""

import posixpath
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache
from itertools import product
from typing import Any

from gsd_journal.adapters.importers.model import FileLine, FoundItem, FoundProject
from gsd_journal.adapters.importers.trackers import closing, contents
from gsd_journal.adapters.importers.trackers.entries import STATUS, Entry
from gsd_journal.adapters.importers.trackers.known import Known
from gsd_journal.adapters.importers.trackers.links import ALSO_NEEDED, PART_OF
from gsd_journal.adapters.importers.trackers.placing import catch_all_titles
from gsd_journal.domain.core.items import Document, Item, Unit
from gsd_journal.domain.core.state import State
from gsd_journal.domain.core.tokens import MASK

Lookup = Callable[[str], Item | None]
"""From a uid to its item."""
_BY_THEMSELVES = {heading.lower() for heading in (STATUS, PART_OF, ALSO_NEEDED)}
_UPKEEP = {"created", "updated at", "updated date", "started at", "finished", "summary", "other version"}
"""What a tool notes in passing, as something else changes."""
_AIMS = {"vision": "description", "goal": "description"}


class Drift:
    def __init__(self, state: State, as_migrated: Lookup, homes: Mapping[Entry, FoundItem], tool: str) -> None:
        """`homes` has the unit of each entry of the source, and `tool` is what people call that."""
        self._state, self._as_migrated, self._homes, self._tool = state, cache(as_migrated), homes, tool
        self._entries = {home.uid: entry for entry, home in homes.items()}
        self._across_levels = set(self._waits_across_levels())

    def point_out(self, project: FoundProject, known: Known, place: FileLine) -> None:
        closed = []
        for entry, home in self._homes.items():
            was, now = self._as_migrated(home.uid), self._state.get(home.uid)
            if not (isinstance(was, Unit) and isinstance(now, Unit)):
                continue
            if names := ", ".join(dict.fromkeys(self._changes(entry, was, now))):
                entry.shared_remarks.append(f"Changed in the source, but not here ({names})")
            if entry.closed and not (was.closed or home.closed):
                closed.append(entry)
            elif was.closed and home.closed and not (entry.closed or entry.groups):
                entry.shared_remarks.append("Open in the source, but they stay closed here")
        for decision in project.decisions:
            was, now = self._as_migrated(decision.uid), self._state.get(decision.uid)
            if was and now and (names := ", ".join(self._fields(decision, was, now))):
                project.remark(decision.place, f"Changed in the source, but not here ({names}): {now.label}")
        ids = {entry.id.casefold() for entry in known.units}
        missing = (unit for unit, id in known.left.items() if id not in ids and not (unit.gone or unit.closed))
        if names := ", ".join(unit.source["id"] for unit in missing if unit.source):
            project.remark(place, f"No longer in the source, but they stay open here: {names}")
        for message in closing.advice(closed, self._homes, self._tool):
            project.remark(place, message)

    def _changes(self, entry: Entry, was: Unit, now: Unit) -> Iterator[str]:
        if was.source and was.source["id"].casefold() != entry.id.casefold():
            yield "id"
        fresh = FoundItem(type(was), was.label, entry.place, status=entry.status)
        contents.fill(fresh, entry, self._tool)
        yield from self._fields(fresh, was, now)
        if _has_other_status(entry, was, now):
            yield "status"
        if self._has_other_parent(entry, was, now):
            yield "parent"
        if not (entry.closed or entry.groups or now.closed):
            yield from self._dependencies(entry, was, now)
        for role, (path, text) in entry.documents.items():
            held = self._state.named(Document, role, now.uid)
            if held and isinstance(came := self._as_migrated(held.uid), Document):
                yield from [posixpath.basename(path)] if _is_news(text, came.text, held.text) else ()

    def _fields(self, fresh: FoundItem, was: Item, now: Item) -> Iterator[str]:
        defaults = {"title": fresh.title} | {each.name: each.default for each in was.declared}
        theirs = self._by_name(defaults | fresh.fields, fresh.details)
        came, here = (
            self._by_name({name: getattr(each, name) for name in defaults}, each.details) for each in (was, now)
        )
        changed = (name for name in theirs | came if _is_news(theirs.get(name), came.get(name), here.get(name)))
        return (_AIMS.get(name, name) for name in changed)

    def _by_name(self, fields: Mapping[str, Any], details: Mapping[str, str]) -> dict[str, Any]:
        """What it says, be that in a field or as text."""
        texts = {heading.removesuffix(f" in {self._tool}").lower(): text for heading, text in details.items()}
        added = contents.added_labels(details)
        own = {"labels": sorted(each for each in fields.get("labels") or () if each.lower() not in added)}
        said = {name: value for name, value in {**fields, **own}.items() if value}
        return said | {name: text for name, text in texts.items() if name not in _BY_THEMSELVES | _UPKEEP}

    def _has_other_parent(self, entry: Entry, was: Unit, now: Unit) -> bool:
        unusable = _lines(entry.details, PART_OF)
        left = [line.partition(" (")[0] for line in _lines(was.details, PART_OF) if line not in unusable]
        if left:  # it never stood in its parent
            return not entry.parent or entry.parent.id != left[0]
        return not (
            self._stands_in(entry.parent, was, self._as_migrated) or self._stands_in(entry.parent, now, self._state.get)
        )

    def _stands_in(self, parent: Entry | None, unit: Item, lookup: Lookup) -> bool:
        """The units that a migration adds for want of a parent are looked past."""
        if not isinstance(above := lookup(unit.parent), Unit):
            return parent is None
        if parent and (parent is self._entries.get(above.uid) or _is_called(above, parent)):
            return True
        is_catch_all = not above.source and above.title in catch_all_titles(self._tool)
        return is_catch_all and self._stands_in(parent, above, lookup)

    def _dependencies(self, entry: Entry, was: Unit, now: Unit) -> Iterator[str]:
        """Only those on open work, since no other holds anything up."""
        as_text = _lines(was.details, ALSO_NEEDED)
        for other in entry.depends:
            if (home := self._homes.get(other)) and home.present and not (home.closed or other.closed):
                had = home.uid in was.waits or (entry, other) in self._across_levels or other.name in as_text
                yield from () if had or home.uid in now.waits else [f"now depends on {other.name}"]
        needed = {other for each in (entry, *entry.above()) for other in each.depends}
        for unit in (self._state.get(uid) for uid in was.waits if uid in now.waits):
            if isinstance(unit, Unit) and unit.source and not unit.closed:
                old = self._entries.get(unit.uid)
                if not old or (not old.closed and needed.isdisjoint((old, *old.above()))):
                    yield f"no longer depends on {unit.source['id'][:200]}"

    def _waits_across_levels(self) -> Iterator[tuple[Entry, Entry]]:
        """Each pair of entries for which a wait between two tasks may have come to stand."""
        for uid, entry in self._entries.items():
            was = self._as_migrated(uid)
            for other in filter(None, map(self._entries.get, was.waits if isinstance(was, Unit) else ())):
                pairs = product(self._line(entry), self._line(other))
                yield from (pair for pair in pairs if self._homes[pair[0]].kind is not self._homes[pair[1]].kind)

    def _line(self, entry: Entry) -> Iterable[Entry]:
        return (each for each in (entry, *entry.above()) if each.tracked and each in self._homes)


def _is_news(theirs: object, came: object, here: object) -> bool:
    """What has been redacted cannot be compared."""
    return theirs not in (came, here) and MASK not in str(came)


def _has_other_status(entry: Entry, was: Unit, now: Unit) -> bool:
    """Closing and reopening are named apart."""
    if entry.groups or entry.closed != was.closed or entry.status == now.status != was.status:
        return False
    return entry.status != was.status if entry.closed else entry.details.get(STATUS) != was.details.get(STATUS)


def _is_called(unit: Unit, entry: Entry) -> bool:
    """It knows a parent that has been removed here, or a group that has been made anew."""
    return unit.source["id"] == entry.id if unit.source else entry.groups and unit.title == contents.title_of(entry)


def _lines(details: Mapping[str, str], heading: str) -> list[str]:
    return details[heading].split("\n") if heading in details else []
