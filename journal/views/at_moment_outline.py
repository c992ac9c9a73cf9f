"""A moment's events, and from them the outline of every item of a kind: enough to count and order items by."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from gsd_journal.domain.core.envelope import Envelope
from gsd_journal.domain.core.fold import fold, undoings_of, undone_commands
from gsd_journal.domain.core.forwarding import left_behind, mover
from gsd_journal.domain.core.items import UNITS, Item, ItemKind
from gsd_journal.journal.store.database import Database
from gsd_journal.journal.store.event_log import Log, in_fold_order
from gsd_journal.journal.store.upcasting import event_of
from gsd_journal.journal.views.moment import Moment

# What is known of units' events, to spare folding them. Any other verb is taken to change anything.
_NOTHING = ("edited", "noted", "claimed", "released", "validated", "tested", "reassessed")
_STATUS = ("started", "completed", "reopened", "skipped", "discarded", "parked", "unparked", "blocked", "unblocked")
"""These change only the status, and in a way that does not depend on their data."""
_NEAR = 4
"""A moment that lacks less than one in so many events is near the present."""
_OUTLINES = """SELECT rank, first_order, uid, parent, requested_label, status,
    iif(live, 0, json_extract(body, '$.gone')), refs, priority FROM view_items"""


class ItemOutline(NamedTuple):
    rank: float
    first_order: str
    uid: str
    parent: str
    requested_label: str
    status: str
    gone: bool
    refs: str
    priority: str


def _outline(item: Item) -> ItemOutline:
    refs = " ".join(other for other in item.references() if other != item.parent)
    place = (item.rank, item.first_order, item.uid, item.parent, item.requested_label)
    return ItemOutline(*place, item.status, item.gone, refs, getattr(item, "priority", ""))


class Family:
    """All the items of one kind. Those that are the same now are read from the views, as they are asked for."""

    def __init__(
        self, database: Database, kind: ItemKind, differing: dict[str, ItemOutline | None], relinked: list[str]
    ) -> None:
        self._database, self._kind, self._differing = database, kind, differing
        self.relinked = relinked
        """Those that may refer to something that they do not refer to now."""
        self._by_uid = dict(differing)
        self._others = _by_parent(filter(None, differing.values()))
        self._under: dict[str, list[ItemOutline]] = {}
        self._whole = False

    def get(self, uid: str) -> ItemOutline | None:
        if not self._whole and uid not in self._by_uid:
            self._by_uid[uid] = next(self._same("uid = ?", uid), None)
        return self._by_uid.get(uid)

    def under(self, parent: str) -> Sequence[ItemOutline]:
        if not self._whole and parent not in self._under:
            self._under[parent] = [*self._same("parent = ?", parent), *self._others.get(parent, ())]
        return self._under.get(parent, ())

    def parents(self) -> list[str]:
        """To know them, all the rest are read."""
        if not self._whole:
            self._by_uid = {outline.uid: outline for outline in self._same("1")} | self._differing
            self._whole, self._under = True, _by_parent(filter(None, self._by_uid.values()))
        return list(self._under)

    def _same(self, condition: str, *values: str) -> Iterator[ItemOutline]:
        rows = self._database.execute(f"{_OUTLINES} WHERE kind = ? AND {condition}", (self._kind, *values))
        return (ItemOutline._make(row) for row in rows if row[2] not in self._differing)


def _by_parent(outlines: Iterable[ItemOutline]) -> dict[str, list[ItemOutline]]:
    under = defaultdict(list)
    for outline in outlines:
        under[outline.parent].append(outline)
    return under


class _Row(NamedTuple):
    clock: int
    position: int
    command: str
    type: str


class Refolder:
    def __init__(self, log: Log, moment: Moment) -> None:
        self._log, self._database, self._later = log, log.database, moment.later
        self._foreign: dict[str, list[Envelope]] = {}
        for record in moment.foreign:
            self._foreign.setdefault(record.item, []).append(record)
        undos = [record for at, record in log.undos().items() if at not in moment.later]
        undos += [record for record in moment.foreign if record.kind == "command"]
        self._undone = undone_commands(undoings_of(undos))
        self._reversed = self._undone ^ undone_commands(log.undoings())
        self._statuses: dict[tuple[tuple[str, bool], ...], str] = {}

    def changed(self) -> set[str]:
        """The uids of the items whose events differ from those that they have now."""
        later = self._log.distinct("item", positions=self._later)
        return {*later, *self._log.distinct("item", commands=self._reversed), *self._foreign}

    def having(self, type: str) -> set[str]:
        """The uids of the items with an event whose type fits this pattern, then or since."""
        foreign = (
            uid for uid, records in self._foreign.items() if any(fnmatchcase(each.type, type) for each in records)
        )
        return {*self._log.distinct("item", types=[type]), *foreign}

    def differs(self, uid: str) -> bool:
        uid = mover(uid)
        rows = self._database.execute("SELECT position, command FROM view_events WHERE item = ?", (uid,))
        return uid in self._foreign or any(at in self._later or command in self._reversed for at, command in rows)

    def item(self, uid: str) -> Item | None:
        if uid != mover(uid):
            unit = self.item(mover(uid))
            return next((place for place in (left_behind(unit) if unit else ()) if place.uid == uid), None)
        records = [record for at, record in self._log.select(item=uid).items() if at not in self._later]
        records = in_fold_order(records + self._foreign.get(uid, []))
        return fold(None, ((record, event_of(record)) for record in records), self._undone)

    def family(self, kind: ItemKind) -> Family:
        kept, differing = self._sort_events(kind)
        status_only = {f"{kind}.{verb}" for verb in _STATUS if kind in UNITS}
        refolded = [uid for uid, types in differing.items() if not types <= status_only]
        query = f"{_OUTLINES} WHERE +kind = ? AND uid IN (SELECT value FROM json_each(?))"
        stored = {row[2]: row for row in self._database.execute(query, (kind, json.dumps(list(differing))))}
        query = "SELECT uid FROM json_each(?) CROSS JOIN view_items WHERE uid > value || '@' AND uid < value || 'A'"
        outlines: dict[str, ItemOutline | None] = dict.fromkeys(
            [*differing, *self._database.column(query, (json.dumps(refolded),))]
        )
        relinked = []
        for uid, types in differing.items():
            if uid not in kept and uid not in self._foreign:
                continue
            now = ItemOutline._make(stored[uid]) if uid in stored else None
            if now and types <= status_only:
                outlines[uid] = now._replace(status=self._status(uid, kept[uid]))
            elif (item := self.item(uid)) and item.kind == kind:
                outlines |= {each.uid: _outline(each) for each in (item, *left_behind(item))}
                if not item.gone and (
                    now is None or now.gone or not set(item.references()) <= {now.parent, *now.refs.split()}
                ):
                    relinked.append(uid)
        return Family(self._database, kind, outlines, relinked)

    def _sort_events(self, kind: ItemKind) -> tuple[dict[str, list[_Row]], dict[str, set[str]]]:
        """By item, the events that the moment has, and the types of those in which it differs from now."""
        query = """SELECT item, clock, position, command, type FROM view_events
            WHERE type GLOB ?1 AND (type NOT IN (SELECT value FROM json_each(?2)) OR (?3 AND type = 'task.edited'
                AND (SELECT instr(state, ?4) FROM stored_events WHERE rowid = position)))"""
        idle = [f"{kind}.{verb}" for verb in _NOTHING if kind in UNITS]
        # Of edits, only that of a priority shows in an outline, and format 1 has none.
        wanted = [f"{kind}.*", json.dumps(idle), self._database.format > 1, b'"priority":']
        if len(self._later) * _NEAR < self._log.head():  # or else it is quicker to go through all
            query += " AND item IN (SELECT value FROM json_each(?5))"
            wanted.append(json.dumps(list(self.changed())))
        kept, differing = defaultdict(list), defaultdict(set)
        for uid, clock, position, command, type_ in self._database.execute(query, wanted):
            if position not in self._later:
                kept[uid].append(_Row(clock, position, command, type_))
            if position in self._later or command in self._reversed:
                differing[uid].add(type_)
        for uid, records in self._foreign.items():
            if records[0].kind == kind:
                differing[uid].add("foreign")
        return kept, differing

    def _status(self, uid: str, rows: list[_Row]) -> str:
        """Thousands of units have been through the same few steps, so one of them is folded for all."""
        rows.sort()
        steps = tuple((row.type, row.command in self._undone) for row in rows)
        concurrent = len(rows) > 1 and len({row.clock for row in rows}) < len({row.command for row in rows})
        if not concurrent and steps in self._statuses:
            return self._statuses[steps]
        status = item.status if (item := self.item(uid)) else "pending"
        return status if concurrent else self._statuses.setdefault(steps, status)
