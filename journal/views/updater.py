"""Bringing the views up to date with stored events: new ones of our own, pulled ones, or all of them again."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple, TypeVar

from gsd_journal.domain.core.envelope import Envelope
from gsd_journal.domain.core.event import Event
from gsd_journal.domain.core.fold import fold, undone_commands
from gsd_journal.domain.core.items import Item, ItemKind, Unit
from gsd_journal.domain.core.labels import number_held, share_out
from gsd_journal.domain.core.state import LEVELS, lineage
from gsd_journal.domain.plan.dependencies import break_cycles, cycle_from
from gsd_journal.journal.store.codec import TooNew, Unreadable, verify
from gsd_journal.journal.store.database import Damaged, Database
from gsd_journal.journal.store.event_log import Log
from gsd_journal.journal.store.upcasting import event_of
from gsd_journal.journal.views.current import Views

Arrival = tuple[int, Envelope, Event]
Progress = Callable[[int, int], None]
_EventRow = tuple[int, str, str, str, str, str, int, bool]
_Stored = TypeVar("_Stored")
_Read = TypeVar("_Read")
_ROWS, _DRAFTS = 2000, 20_000
"""How much is held in memory before it is stored."""
_FEW = 200
_COMPARED = (
    "SELECT uid, live, root, label, status, body FROM view_items ORDER BY uid",
    "SELECT * FROM view_tally WHERE count ORDER BY 1, 2, 3",
    "SELECT * FROM view_links ORDER BY 1, 2",
    "SELECT * FROM view_events ORDER BY position",
)


class Foreign(NamedTuple):
    """An event from elsewhere that has passed every check."""

    record: Envelope
    event: Event
    line: bytes


class Relabelled(NamedTuple):
    uid: str
    was: str


class _Draft:
    """An item with events folded in that its row does not hold yet."""

    def __init__(self, item: Item | None, *, new: bool) -> None:
        self.item, self.new, self.visible = item, new, False


class ViewUpdater:
    """Folds events into the views. Call `finish` after the last of them, in the same transaction."""

    def __init__(self, views: Views, log: Log, *, empty: bool = False) -> None:
        self.views, self.log = views, log
        self._drafts: dict[str, _Draft] = {}
        self._drafts_are_all = empty
        """The views hold no item yet, so none need be looked for."""
        self._late: set[str] = set()
        """The items with an event that sorts before one they had, which are folded afresh."""
        self._undone: frozenset[str] | None = None
        """While absorbing: the commands that were undone when it began."""
        self._contested: set[tuple[ItemKind, str]] = set()
        self._relinked: list[str] = []
        self._checked, self._recounted = True, False
        self._position = 0

    def own(self, position: int, record: Envelope, event: Event) -> None:
        """A new event of this clone: it sorts last, and its decider has seen to labels and cycles."""
        item = self.views.remembered(record.item)
        if record.kind == "command" or event.relabels or (item is None and self._has_events(record.item)):
            self.absorb([(position, record, event)])
            if not event.is_continued():
                self._finish_absorbing()
            return
        self._index([_row(position, record, event)])
        item = fold(item, [(record, event)])
        moved = item and self.views.put(item, None if event.quiet else position)
        if isinstance(item, Unit) and (moved or item.ignored):
            self._relinked.append(item.uid)

    def take_in(self, arrivals: Sequence[Foreign], yielding: Iterable[int] = ()) -> Sequence[int]:
        """Store and fold events that this clone lacks, in the place of those `yielding`, and give their positions."""
        if not arrivals:
            return []
        for position in yielding:
            self.log.aside.give_way(position)
        positions = self.log.recorder.append([(each.record, each.line) for each in arrivals])
        self.absorb((at, each.record, each.event) for at, each in zip(positions, arrivals, strict=True))
        return positions

    def absorb(self, arrivals: Iterable[Arrival]) -> None:
        """Events that may sort anywhere into the past. An item is stored once for many of its events."""
        undone = self._begin_absorbing()
        rows: list[_EventRow] = []
        for position, record, event in arrivals:
            uid = record.item
            rows.append(_row(position, record, event))
            draft = self._drafts.get(uid) or (None if uid in self._late else self._draft(record, event))
            if draft and (draft.item is None or draft.item.last_order <= record.order):
                draft.item = fold(draft.item, ((record, event),), undone)
                draft.visible = draft.visible or not event.quiet
                self._drafts[uid] = draft
            else:
                self._late.add(uid)
            if len(rows) >= _ROWS or len(self._drafts) >= _DRAFTS:
                self._index(rows)
                rows.clear()
                if len(self._drafts) >= _DRAFTS:
                    self._store_drafts()
        self._index(rows)

    def set_aside(self, positions: Collection[int]) -> list[Item]:
        """Take events out of the fold, and give the items that they concern as those were."""
        if not positions:
            return []
        self._store_drafts()
        uids = self._begin_recounting(self.log.distinct("item", positions=positions))
        former = {item.uid: item for item in map(self.views.remembered, uids) if item}
        labels = [
            (position, item.kind, within, number_held(item, item.requested_label))
            for position, uid in self.log.items_at(positions=positions, types=["*.added", "*.relocated"])
            if (item := former.get(uid))
            for within in {item.parent, lineage(self.views, item)[0].uid if item.parent else ""}
        ]
        self.log.aside.put(positions, labels)
        return list(former.values())

    def replace_lines(self, lines: Mapping[int, bytes]) -> None:
        if lines:
            self._store_drafts()
            self.log.replace_lines(lines)
            self._begin_recounting(self.log.distinct("item", positions=lines))

    def bring_back(self, positions: Collection[int]) -> None:
        if positions:
            self._begin_recounting(self.log.with_aside().distinct("item", positions=positions))
            self.log.aside.take_back(positions, self.log.head())

    def finish(self) -> list[Relabelled]:
        """Share out contested labels and break cycles, in the same way in every clone."""
        self._finish_absorbing()
        if self._recounted:
            self.views.recounted(self._position)
        relabelled = []
        for kind, parent in sorted(self._contested):
            siblings = self.views.sibling_labels(kind, parent)
            for (uid, _, was), label in zip(siblings, share_out([asked for _, asked, _ in siblings]), strict=True):
                if label != was and (item := self.views.remembered(uid)):
                    item.label = label
                    self.views.put(item, self._position)
                    relabelled.append(Relabelled(uid, was))
        if self.views.mark("cycles"):
            suspect = bool(self._relinked) or not self._checked
        else:
            suspect = not self._checked and (len(self._relinked) > _FEW or bool(cycle_from(self.views, self._relinked)))
        if suspect:
            self._break_cycles()
        return relabelled

    def _begin_absorbing(self) -> frozenset[str]:
        self._checked = False
        if self._undone is None:
            self._undone = undone_commands(self.log.undoings())
            self.views.forget_entries()
        return self._undone

    def _begin_recounting(self, uids: list[str]) -> list[str]:
        self._begin_absorbing()
        self._late.update(uids)
        self._recounted, self._position = True, self.log.head()
        return uids

    def _break_cycles(self) -> None:
        everything = [unit for kind in LEVELS for unit in self.views.each(kind, None, gone=True)]
        ignored = break_cycles(unit for unit in everything if not unit.gone)
        for unit in everything:
            if unit.ignored != ignored.get(unit.uid, []):
                unit.ignored = ignored.get(unit.uid, [])
                self.views.put(unit, self._position)
        self.views.set_mark("cycles", len(ignored))

    def _draft(self, record: Envelope, event: Event) -> _Draft | None:
        """The item to fold this event onto, unless only a refold can tell what it is."""
        if event.creates and (self._drafts_are_all or not self._has_events(record.item)):
            return _Draft(None, new=True)
        return _Draft(item, new=False) if (item := self.views.take(record.item)) else None

    def _store_drafts(self) -> None:
        new: dict[Item, int | None] = {}
        known: dict[Item, int | None] = {}
        for draft in self._drafts.values():
            if draft.item:
                (new if draft.new else known)[draft.item] = self._position if draft.visible else None
        self._drafts.clear()
        self._drafts_are_all = False
        if new:
            self._add(new)
        for item, changed in known.items():
            self._put(item, changed)

    def _finish_absorbing(self) -> None:
        if self._undone is None:
            return
        self._store_drafts()
        undone = undone_commands(self.log.undoings())
        for uid in sorted(self._late.union(self.log.distinct("item", commands=self._undone ^ undone))):
            self._refold(uid, undone)
        self._late, self._undone = set(), None

    def _refold(self, uid: str, undone: frozenset[str]) -> None:
        old = self.views.remembered(uid)
        if item := fold(None, ((record, event_of(record)) for record in self.log.of_item(uid)), undone):
            if old and item.prefix and (item.parent, item.requested_label) == (old.parent, old.requested_label):
                item.label = old.label
            self._put(item, self._position)
            self._contested.update(self.views.contested([item]))
        elif old:
            self.views.drop(uid, self._position)
        if old and old.prefix and not (item and (item.first_order, item.parent) == (old.first_order, old.parent)):
            self._contested.add((old.kind, old.parent))  # its label may be free now
        if old:
            self._follow_moves(old)

    def _add(self, items: Mapping[Item, int | None]) -> None:
        self.views.add(items)
        self._relinked += (item.uid for item in items if isinstance(item, Unit))
        self._contested.update(self.views.contested(items))
        for item in items:
            self._follow_moves(item)

    def _put(self, item: Item, changed: int | None) -> None:
        if self.views.put(item, changed) and isinstance(item, Unit):
            self._relinked.append(item.uid)
        self._follow_moves(item)

    def _follow_moves(self, unit: Item) -> None:
        """Wherever it has come or gone, the labels are shared out again."""
        if unit.places and (places := self.views.keep_left_behind(unit.uid, self._position)):
            self._contested.update((each.kind, each.parent) for each in (unit, *places))

    def _index(self, rows: Sequence[_EventRow]) -> None:
        if not rows:
            return
        self.views.database.connection.executemany("INSERT INTO view_events VALUES (?, ?, ?, ?, ?, ?, ?, ?)", rows)
        self._position = rows[-1][0]
        if not self._checked:
            self.views.set_mark("clock", max(self.views.mark("clock"), *(row[6] for row in rows)))

    def _has_events(self, uid: str) -> bool:
        return bool(self.views.database.value("SELECT 1 FROM view_events WHERE item = ?", (uid,)))


def replay(views: Views, log: Log, progress: Progress | None = None) -> None:
    """Inside a transaction: build the views anew from the stored events that count."""

    def records() -> Iterator[tuple[int, Envelope]]:
        total, aside = log.head(), log.aside.positions()
        for position, line in log.lines():
            if position not in aside:
                yield position, _read(log.database, position, verify, line)
            if progress and (position % _ROWS == 0 or position == total):
                progress(position, total)

    _build(views, log, records())


def views_of(lines: Iterable[tuple[int, bytes]], source: Path | str = ":memory:") -> Views:
    """Views of some events, built apart from any journal. A refusal names their `source`."""
    with _apart(lines, source) as (views, log):
        replay(views, log)
    return views


def differs_from_replay(log: Log, records: Iterable[tuple[int, Envelope]]) -> bool:
    """`records` are all the stored events, verified and in order."""
    aside = log.aside.positions()
    with _apart(log.database.execute("SELECT rowid, state FROM stored_events"), log.database.path) as (views, copy):
        _build(views, copy, (each for each in records if each[0] not in aside))
    rows = (zip_longest(log.database.execute(query), views.database.execute(query)) for query in _COMPARED)
    return any(ours != theirs for pairs in rows for ours, theirs in pairs)


@contextmanager
def _apart(lines: Iterable[tuple[int, bytes]], source: Path | str) -> Iterator[tuple[Views, Log]]:
    scratch = Database("")  # SQLite keeps it in memory, and spills to a temporary file if it grows
    scratch.execute("CREATE TABLE stored_events (originator_id, originator_version, topic, state)")
    scratch.path = source
    with scratch.transaction():
        scratch.connection.executemany("INSERT INTO stored_events (rowid, state) VALUES (?, ?)", lines)
        yield Views(scratch), Log(scratch)


def _build(views: Views, log: Log, records: Iterable[tuple[int, Envelope]]) -> None:
    views.reset()
    updater = ViewUpdater(views, log, empty=True)
    updater.absorb((at, record, _read(log.database, at, event_of, record)) for at, record in records)
    updater.finish()


def _row(position: int, record: Envelope, event: Event) -> _EventRow:
    return position, record.item, record.command, record.type, record.actor, record.time, record.clock, event.quiet


def _read(database: Database, position: int, reader: Callable[[_Stored], _Read], stored: _Stored) -> _Read:
    try:
        return reader(stored)
    except TooNew as error:
        raise TooNew(f"{database.path} was left as it is: {error}") from None
    except Unreadable as error:
        raise Damaged(database.path, f"event {position}: {error}") from None
