"""A moment's events, and from them the outline of every item of a kind: enough to count and order items by."""

import json
from collections import defaultdict
from fnmatch import fnmatchcase
from typing import NamedTuple

from gsd_journal.domain.core.envelope import Envelope
from gsd_journal.domain.core.fold import fold, undoings_of, undone_commands
from gsd_journal.domain.core.forwarding import left_behind, mover
from gsd_journal.domain.core.items import UNITS, Item, ItemKind
from gsd_journal.journal.store.event_log import Log, in_fold_order
from gsd_journal.journal.store.upcasting import event_of
from gsd_journal.journal.views.moment import Moment

# What is known of units' events, to spare folding them. Any other verb is taken to change anything.
_NOTHING = ("edited", "noted", "claimed", "released", "validated", "tested", "reassessed")
_STATUS = ("started", "completed", "reopened", "skipped", "discarded", "parked", "unparked", "blocked", "unblocked")
"""These change only the status, and in a way that does not depend on their data."""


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


class Family(NamedTuple):
    """All the items of one kind."""

    outlines: dict[str, ItemOutline]
    under: dict[str, list[ItemOutline]]
    relinked: list[str]
    """Those that may refer to something that they do not refer to now."""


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
        query = """SELECT rank, first_order, uid, parent, requested_label, status,
            iif(live, 0, json_extract(body, '$.gone')), refs, priority
            FROM view_items WHERE kind = ?"""
        outlines = {row[2]: ItemOutline._make(row) for row in self._database.execute(query, (kind,))}
        kept, differing = self._sort_events(kind)
        status_only = {f"{kind}.{verb}" for verb in _STATUS if kind in UNITS}
        relinked = []
        for uid in [
            uid for uid in outlines if mover(uid) != uid and not differing.get(mover(uid), set()) <= status_only
        ]:
            del outlines[uid]
        for uid, types in differing.items():
            now = outlines.pop(uid, None)
            if uid not in kept and uid not in self._foreign:
                continue
            if now and types <= status_only:
                outlines[uid] = now._replace(status=self._status(uid, kept[uid]))
            elif (item := self.item(uid)) and item.kind == kind:
                outlines |= {each.uid: _outline(each) for each in (item, *left_behind(item))}
                if not item.gone and (
                    now is None or now.gone or not set(item.references()) <= {now.parent, *now.refs.split()}
                ):
                    relinked.append(uid)
        under = defaultdict(list)
        for outline in outlines.values():
            under[outline.parent].append(outline)
        return Family(outlines, dict(under), relinked)

    def _sort_events(self, kind: ItemKind) -> tuple[dict[str, list[_Row]], dict[str, set[str]]]:
        """By item, the events that the moment has, and the types of those in which it differs from now."""
        query = """SELECT item, clock, position, command, type FROM view_events
            WHERE type GLOB ?1 AND (type NOT IN (SELECT value FROM json_each(?2)) OR (?3 AND type = 'task.edited'
                AND (SELECT instr(state, ?4) FROM stored_events WHERE rowid = position)))"""
        idle = [f"{kind}.{verb}" for verb in _NOTHING if kind in UNITS]
        # Of edits, only that of a priority shows in an outline, and format 1 has none.
        wanted = (f"{kind}.*", json.dumps(idle), self._database.format > 1, b'"priority":')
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
