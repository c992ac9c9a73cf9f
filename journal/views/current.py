"""The current state as disposable tables, one row to an item, so that a command loads only what it touches."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple, cast

from gsd_journal.domain.core.forwarding import left_behind
from gsd_journal.domain.core.items import CLOSED, KINDS, QUICK, UNITS, Amount, Item, ItemKind, Listing, Slice, Task
from gsd_journal.domain.core.labels import number_held
from gsd_journal.domain.core.registry import definition
from gsd_journal.domain.core.state import ItemRow, T
from gsd_journal.domain.core.text import storable
from gsd_journal.journal.store.database import Database

VERSION = 8
"""Raise this when the tables, an item's fields, what an event does to them or a quick task's entry change. The views
are then replayed."""

_TABLES = {
    "view_items": """(uid TEXT PRIMARY KEY, kind TEXT, parent TEXT, root TEXT, live INT, status TEXT, refs TEXT,
        amounts TEXT, priority TEXT, label TEXT COLLATE NOCASE, requested_label TEXT, number INT, rank REAL,
        first_order TEXT, title TEXT, changed INT, entry TEXT, body TEXT)""",
    "view_links": "(target TEXT, source TEXT, PRIMARY KEY (target, source)) WITHOUT ROWID",
    "view_tally": "(within TEXT, kind TEXT, status TEXT, count INT, PRIMARY KEY (within, kind, status)) WITHOUT ROWID",
    "view_events": """(position INTEGER PRIMARY KEY, item TEXT, command TEXT, type TEXT, actor TEXT, time TEXT,
        clock INT, quiet INT)""",
    "view_marks": "(key TEXT PRIMARY KEY, value INT) WITHOUT ROWID",
}
_INDEXES = {
    "view_items_order": "view_items (kind, parent, rank, first_order, live, status, priority, uid)",
    "view_items_label": "view_items (parent, kind, label)",
    "view_items_number": "view_items (root, kind, number)",
    "view_items_changed": "view_items (changed)",
    "view_events_item": "view_events (item)",
    "view_events_command": "view_events (command)",
    "view_events_undo": "view_events (type) WHERE type = 'command.undone'",
}
_ABOVE = {"slice": ("milestone",), "task": ("slice", ""), "document": ("", *UNITS)}
"""What may stand above an item. Other kinds belong to the project, unless they name a unit."""
_PUT = """INSERT INTO view_items
    VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15, ifnull(?16, 0), NULL, ?17)
    ON CONFLICT (uid) DO UPDATE SET
    (kind, parent, root, live, status, refs, amounts, priority, label, requested_label, number, rank, first_order,
    title, changed, entry, body) =
    (?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15, ifnull(?16, changed), NULL, ?17)"""
_TOTAL, _PRIORITY = "total", "priority"
"""They stand for kinds in `view_tally`, in the rows that sum the items' amounts and count the tasks' priorities."""
_OLD_ID = "="
"""An old id is kept as a link too, to a target that begins with this."""
_CACHED = 2048
_ENCODE = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), check_circular=False).encode
_DECODE = json.JSONDecoder().raw_decode
_EACH = "(SELECT value FROM json_each(?))"
Found = tuple[Item | None, int]
"""An item, and whether it is in view."""
_ABSENT: Found = None, False


class _Placement(NamedTuple):
    kind: ItemKind
    parent: str
    root: str
    live: int
    status: str
    refs: str
    amounts: str
    priority: str


class Views:
    """The tables, read as a `State`."""

    def __init__(self, database: Database) -> None:
        self.database = database
        self._items: dict[str, Found] = {}
        database.on_change.append(self._items.clear)

    def usable(self) -> bool:
        return self.database.tables() >= set(_TABLES) and self.mark("version") == VERSION

    def reset(self) -> None:
        """Drop every table whose name begins with `view_`, followers' own included, and start empty."""
        for name in sorted(name for name in self.database.tables() if name.startswith("view_")):
            self.database.execute(f'DROP TABLE IF EXISTS "{name}"')
        for name, shape in _TABLES.items():
            self.database.execute(f"CREATE TABLE {name} {shape}")
        for name, shape in _INDEXES.items():
            self.database.execute(f"CREATE INDEX {name} ON {shape}")
        self.database.add_later_tables()
        self.set_mark("version", VERSION)
        self._items.clear()

    def mark(self, key: str) -> int:
        """A number that is forgotten with the views, such as how far an index of them has got."""
        return self.database.value("SELECT value FROM view_marks WHERE key = ?", (key,)) or 0

    def set_mark(self, key: str, value: int) -> None:
        self.database.execute("REPLACE INTO view_marks VALUES (?, ?)", (key, value))

    def changed_after(self, position: int) -> Iterator[Item]:
        """The items, gone or not, that changed other than quietly after this position."""
        return self._load(self.database.column("SELECT uid FROM view_items WHERE changed > ?", (position,)))

    def get(self, uid: str) -> Item | None:
        item, live = self._items.get(uid) or self._fetch(uid)
        return item if live else None

    def remembered(self, uid: str) -> Item | None:
        return (self._items.get(uid) or self._fetch(uid))[0]

    def take(self, uid: str) -> Item | None:
        """An item to change and `put` later. Until then, other readers get it as it is stored."""
        item = self.remembered(uid)
        self._items.pop(uid, None)
        return item

    def named(self, kind: type[T], label: str, parent: str = "", *, gone: bool = False) -> T | None:
        query = """SELECT uid FROM view_items INDEXED BY view_items_label
            WHERE parent = ? AND kind = ? AND label = ? AND live >= ? ORDER BY live DESC, first_order LIMIT 1"""
        uid = self.database.value(query, (parent, kind.kind, label, not gone)) if label.isascii() else None
        return cast(T, self.remembered(uid)) if uid else None

    def each(
        self,
        kind: type[T],
        parent: str | None = "",
        *,
        status: Sequence[str] = (),
        priority: str | None = None,
        gone: bool = False,
    ) -> Iterator[T]:
        query = f"""SELECT uid FROM view_items INDEXED BY view_items_order
            WHERE kind = ? AND parent {">=" if parent is None else "="} ? AND live >= ?
            AND priority = ifnull(?, priority)
            {f"AND status IN ({','.join('?' * len(status))})" if status else ""} ORDER BY rank, first_order"""
        uids = self.database.column(query, (kind.kind, parent or "", not gone, priority, *status))
        return cast(Iterator[T], self._load(uids))

    def lines(self, kind: type[Item], parent: str = "", *, last: int | None = None) -> list[ItemRow]:
        query = """SELECT uid, label, title, status FROM view_items INDEXED BY view_items_order
            WHERE kind = ? AND parent = ? AND live ORDER BY rank DESC, first_order DESC LIMIT ?"""
        rows = self.database.execute(query, (kind.kind, parent, -1 if last is None else last)).fetchall()
        return list(map(ItemRow._make, reversed(rows)))

    def finished(self, within: str) -> Iterator[Task]:
        column = "parent" if isinstance(self.remembered(within), Slice) else "root"
        query = f"""SELECT uid FROM view_items WHERE {column} = ? AND kind = 'task' AND live AND status IN (?, ?)
            ORDER BY ifnull(json_extract(body, '$.completed'), '') DESC, first_order DESC"""
        uids = self.database.column(query, ("" if within == QUICK else within, *CLOSED))
        return cast(Iterator[Task], self._load(uids))

    def quick_entries(self, render: Callable[[Task], str]) -> list[tuple[str, str]]:
        """They all stand in one document, so each text is kept until its task changes, or an id that it may name."""
        query = """SELECT uid, status, entry FROM view_items INDEXED BY view_items_order
            WHERE kind = 'task' AND parent = '' AND live ORDER BY rank, first_order"""
        rows = self.database.execute(query).fetchall()
        made = {task.uid: render(cast(Task, task)) for task in self._load([row[0] for row in rows if row[2] is None])}
        if self.database.writing:
            self.database.connection.executemany("UPDATE view_items SET entry = ?2 WHERE uid = ?1", made.items())
        return [(status, entry or made[uid]) for uid, status, entry in rows]

    def forget_entries(self) -> None:
        self.database.execute("UPDATE view_items SET entry = NULL WHERE kind = 'task' AND parent = '' AND entry > ''")

    def referrers(self, uid: str) -> list[Item]:
        sources = self.database.column("SELECT source FROM view_links WHERE target = ?", (uid,))
        return sorted(filter(None, map(self.get, sources)), key=lambda item: item.first_order)

    def listed(self, listing: Listing) -> list[Item]:
        return self.referrers(_as_target(listing))

    def known_as(self, old_id: str) -> list[Item]:
        return self.referrers(_OLD_ID + storable(old_id))

    def total(self, amount: Amount) -> int:
        query = "SELECT count FROM view_tally WHERE within = '' AND kind = ? AND status = ?"
        return int(self.database.value(query, (_TOTAL, amount)) or 0)

    def tally(self, kind: type[Item], within: str = "") -> dict[str, int]:
        return {status: count for status, count in self.counts(kind.kind, within).items() if count > 0}

    def priorities(self, within: str = "") -> set[str]:
        return {priority for priority, count in self.counts(_PRIORITY, within).items() if count > 0}

    def counts(self, kind: str, within: str = "") -> dict[str, int]:
        """As `tally`, with a zero for each status that some item had and none has now."""
        query = "SELECT status, count FROM view_tally WHERE within = ? AND kind = ?"
        return dict(self.database.execute(query, (within, kind)))

    def subtree(self, uid: str) -> list[str]:
        """The uids of an item and of all under it, gone or not."""
        query = """WITH RECURSIVE within (uid) AS (SELECT ? UNION SELECT view_items.uid FROM view_items JOIN within
            ON parent = within.uid) SELECT uid FROM within"""
        return self.database.column(query, (uid,))

    def quick_tasks_needed_in(self, milestone: str) -> list[Task]:
        """Those that the milestone's pending tasks depend on."""
        query = """SELECT DISTINCT quick.uid FROM view_items AS quick INDEXED BY view_items_order
            CROSS JOIN view_links ON target = quick.uid CROSS JOIN view_items AS waiting ON waiting.uid = source
            WHERE quick.kind = 'task' AND quick.parent = '' AND quick.live
            AND waiting.root = ? AND waiting.status = 'pending' AND waiting.live"""
        return cast(list[Task], list(self._load(self.database.column(query, (milestone,)))))

    def last_closeout(self) -> Item | None:
        """The latest step that closed out a milestone."""
        query = """SELECT uid FROM view_items INDEXED BY view_items_label
            WHERE parent IN (SELECT uid FROM view_items WHERE kind = 'milestone') AND kind = 'step'
            AND label = 'closeout' ORDER BY first_order DESC LIMIT 1"""
        return self.get(self.database.value(query) or "")

    def highest(self, kind: type[Item], within: str = "") -> int:
        query = "SELECT max(number) FROM view_items WHERE root = ? AND kind = ?"
        if isinstance(self.remembered(within), Slice):
            query = "SELECT max(number) FROM view_items INDEXED BY view_items_label WHERE parent = ? AND kind = ?"
        number: int = self.database.value(query, (within, kind.kind)) or 0
        reserved = "SELECT 1 FROM reserved WHERE kind = ? AND within = ? AND number = ?"
        while self.database.value(reserved, (kind.kind, within, number + 1)):
            number += 1
        return number

    def last_rank(self, kind: type[Item], parent: str = "") -> float:
        query = "SELECT max(rank) FROM view_items WHERE kind = ? AND parent = ?"
        return self.database.value(query, (kind.kind, parent)) or 0

    def namesakes(self, task: Task) -> list[str]:
        query = """SELECT uid FROM view_items WHERE root = (SELECT root FROM view_items WHERE uid = ?)
            AND kind = 'task' AND number = ? AND label = ? ORDER BY first_order"""
        return self.database.column(query, (task.uid, number_held(task, task.label), task.label))

    def sibling_labels(self, kind: ItemKind, parent: str) -> list[tuple[str, str, str]]:
        """The uid, requested label and label of every sibling, gone or not, in fold order."""
        query = "SELECT uid, requested_label, label FROM view_items WHERE kind = ? AND parent = ? ORDER BY first_order"
        return self.database.execute(query, (kind, parent)).fetchall()

    def contested(self, items: Iterable[Item]) -> list[tuple[ItemKind, str]]:
        """The kind and the parent of each of these that asked for a label which a sibling has."""
        query = f"""SELECT kind, parent FROM {_EACH} CROSS JOIN view_items AS ours ON uid = value WHERE EXISTS (
            SELECT 1 FROM view_items INDEXED BY view_items_label
            WHERE parent = ours.parent AND kind = ours.kind AND label = ours.requested_label AND rowid != ours.rowid)"""
        return self.database.execute(query, (_ENCODE([item.uid for item in items if item.prefix]),)).fetchall()

    def put(self, item: Item, changed: int | None) -> bool:
        """Store an item, and say whether it came into view, left it, or now refers to other items."""
        old, above = self._place(item.uid), self._place(item.parent) if item.parent else None
        new = _placement(item, above)
        self.database.execute(_PUT, _row(item, new, changed))
        self._remember(item, new.live)
        if old == new:
            return False
        self._count([(old, -1), (new, 1)] if old else [(new, 1)])
        relinked = new.refs != (old.refs if old else "")
        if relinked:
            self._unlink(item.uid, old)
            self._link({item.uid: new})
        moved = old is None or (old.live, old.root, old.parent) != (new.live, new.root, new.parent)
        if old and moved:
            query = "UPDATE view_items SET entry = NULL WHERE uid IN (SELECT source FROM view_links WHERE target = ?)"
            self.database.execute(query, (item.uid,))
        if moved and (_may_hold_others(item, above) or (old and old.live and item.kind in UNITS)):
            self._put_children(item.uid, changed)
        return relinked or moved

    def add(self, items: Mapping[Item, int | None]) -> None:
        """As `put` for each of many items that have no row yet, in a few statements for all."""
        query = f"SELECT value FROM {_EACH} WHERE EXISTS (SELECT 1 FROM view_items WHERE parent = value)"
        awaited = set(self.database.column(query, (_ENCODE([item.uid for item in items]),)))
        placed: dict[str, _Placement] = {}
        late_parents = []
        self._items.clear()  # these take their place, however many they are, since they are in memory anyway
        for item in items:
            above = (placed.get(item.parent) or self._place(item.parent)) if item.parent else None
            awaited.add(item.parent)
            if item.uid in awaited and _may_hold_others(item, above):
                late_parents.append(item)
            placed[item.uid] = place = _placement(item, above)
            self._items[item.uid] = item, place.live
        self.database.connection.executemany(_PUT, (_row(item, placed[item.uid], at) for item, at in items.items()))
        self._count(Counter(placed.values()).items())
        self._link(placed)
        for parent in late_parents:
            self._put_children(parent.uid, items[parent])

    def drop(self, uid: str, changed: int) -> None:
        """Forget an item whose events have been set aside."""
        if old := self._place(uid):
            self._count([(old, -1)])
            self._unlink(uid, old)
            self.database.execute("DELETE FROM view_items WHERE uid = ?", (uid,))
            self._items.pop(uid, None)
            self._put_children(uid, changed)

    def recounted(self, position: int) -> None:
        """Items have changed as of this position, which an index may have reached already."""
        self.database.execute("UPDATE view_marks SET value = min(value, ? - 1) WHERE key GLOB 'index *'", (position,))
        self.set_mark("clock", self.database.value("SELECT max(clock) FROM view_events") or 0)

    def keep_left_behind(self, uid: str, changed: int) -> list[Item]:
        """Store what a unit's moves have left behind and no more, and give all that this adds or takes away."""
        query = "SELECT uid FROM view_items WHERE uid > ?1 || '@' AND uid < ?1 || 'A'"
        stored = {place.uid: place for place in self._load(self.database.column(query, (uid,)))}
        unit, changes = self.remembered(uid), []
        for place in left_behind(unit) if unit else ():
            old = stored.pop(place.uid, None)
            place.label = old.label if old else place.label
            if old is None or vars(old) != vars(place):
                self.put(place, changed)
                changes.append(place)
        for stale in stored:
            self.drop(stale, changed)
        return [*changes, *stored.values()]

    def _put_children(self, uid: str, changed: int | None) -> None:
        for child in self._load(self.database.column("SELECT uid FROM view_items WHERE parent = ?", (uid,))):
            self.put(child, changed)

    def _link(self, places: Mapping[str, _Placement]) -> None:
        fresh = [(target, uid) for uid, place in places.items() for target in place.refs.split()]
        self.database.connection.executemany("REPLACE INTO view_links VALUES (?, ?)", fresh)

    def _unlink(self, uid: str, old: _Placement | None) -> None:
        stale = [(target, uid) for target in (old.refs.split() if old else ())]
        self.database.connection.executemany("DELETE FROM view_links WHERE target = ? AND source = ?", stale)

    def _place(self, uid: str) -> _Placement | None:
        query = "SELECT kind, parent, root, live, status, refs, amounts, priority FROM view_items WHERE uid = ?"
        row = self.database.execute(query, (uid,)).fetchone()
        return _Placement._make(row) if row else None

    def _count(self, steps: Iterable[tuple[_Placement, int]]) -> None:
        """Tally that there are so many more items, or fewer, of each placement."""
        changes: Counter[tuple[str, str, str]] = Counter()
        for place, step in steps:
            if place.live:
                for within in {"", place.parent, place.root} if place.parent or place.kind != "task" else [QUICK]:
                    changes[within, place.kind, place.status] += step
                    if place.priority and place.status == "pending":
                        changes[within, _PRIORITY, place.priority] += step
            if place.amounts:
                for name, amount in json.loads(place.amounts).items():
                    changes["", _TOTAL, name] += step * amount
        self.database.connection.executemany(
            "INSERT INTO view_tally VALUES (?, ?, ?, ?4) ON CONFLICT DO UPDATE SET count = count + ?4",
            [(*key, step) for key, step in changes.items() if step],
        )

    def _load(self, uids: list[str]) -> Iterator[Item]:
        return filter(None, map(self.remembered, uids))

    def _fetch(self, uid: str) -> Found:
        row = self.database.execute("SELECT kind, body, live FROM view_items WHERE uid = ?", (uid,)).fetchone()
        if item := row and restored(row[0], row[1]):
            return self._remember(item, row[2])
        return self._items.setdefault(uid, _ABSENT)  # every document asks for the origin, which few projects have

    def _remember(self, item: Item, live: int) -> Found:
        if len(self._items) > _CACHED and item.uid not in self._items:
            self._items.clear()
        self._items[item.uid] = item, live
        return item, live


def restored(kind: str, body: str) -> Item | None:
    known = KINDS.get(kind) or definition(KINDS, kind)
    return known(**_DECODE(body)[0]) if known else None


def _placement(item: Item, above: _Placement | None) -> _Placement:
    parent = item.parent
    fits = may_stand_under(type(item), above.kind if above else "")
    live = fits and not item.gone and (bool(above.live) if above else not parent)
    targets = [uid for uid in item.references() if uid != parent]
    targets += map(_as_target, item.listings())
    targets += map(_OLD_ID.__add__, item.old_ids())
    amounts = _ENCODE(own) if (own := item.amounts()) else ""
    root = (above and above.root) or parent
    return _Placement(
        item.kind, parent, root, live, item.status, " ".join(targets), amounts, getattr(item, "priority", "")
    )


def _row(item: Item, place: _Placement, changed: int | None) -> tuple[object, ...]:
    defaults = item.defaults
    body = _ENCODE({name: value for name, value in vars(item).items() if value != defaults[name]})
    naming = (item.label, item.requested_label, number_held(item, item.label))
    return item.uid, *place, *naming, item.rank, item.first_order, item.title, changed, body


def _may_hold_others(item: Item, above: _Placement | None) -> bool:
    """One that stands where it may not is never followed down, so that a circle of parents has an end."""
    return item.kind in UNITS and (not above or may_stand_under(type(item), above.kind))


def _as_target(listing: Listing) -> str:
    """A list is kept as links to a target that no uid can be."""
    return f"#{listing}"


def may_stand_under(kind: type[Item], above: str) -> bool:
    """Whether an item of this kind may stand under one of that kind, or under none if `above` is empty."""
    return above in _ABOVE.get(kind.kind, ("",) if kind.prefix else ("", *UNITS))
