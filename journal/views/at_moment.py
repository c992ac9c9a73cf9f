"""The state at another moment, worked out from the present one.

An item whose events are the same then as now is taken from the views. Any other is folded again when it is asked
for. Only counting and ordering need every item of a kind, and for that an outline of each is enough.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from typing import cast

from gsd_journal.domain.core.items import CLOSED, QUICK, Amount, Item, ItemKind, Listing, Task, Unit
from gsd_journal.domain.core.labels import number_held, share_out
from gsd_journal.domain.core.state import LEVELS, ItemRow, T
from gsd_journal.domain.plan.dependencies import break_cycles, cycle_from
from gsd_journal.journal.store.event_log import Log
from gsd_journal.journal.views.at_moment_outline import Family, ItemOutline, Refolder
from gsd_journal.journal.views.current import Views, may_stand_under
from gsd_journal.journal.views.moment import Moment

_ENTERED_BY: dict[Listing, str] = {"asking": "*.asked", "claimed": "*.claimed", "running": "attempt.started"}
"""The type of event without which an item has never been on a list."""


class StateAtMoment:
    """A `State`. Use it inside the transaction in which it was made."""

    def __init__(self, views: Views, log: Log, moment: Moment) -> None:
        self._views, self._refolder = views, Refolder(log, moment)
        self._families: dict[str, Family] = {}
        self._labels: dict[tuple[str, str], dict[str, str]] = {}
        self._items: dict[str, Item | None] = {}
        self._referrers: dict[str, dict[str, list[str]]] = {}
        self._candidates: dict[Listing, set[str]] = {}
        self._ignored: dict[str, list[str]] | None = None

    def changed(self) -> set[str]:
        """The uids of the items that may differ from their present selves."""
        return self._refolder.changed()

    def get(self, uid: str) -> Item | None:
        item = self.remembered(uid)
        return item if item and not item.gone and self._is_live_under(item.parent, type(item)) else None

    def remembered(self, uid: str) -> Item | None:
        if self._ignored is None:
            self._break_cycles()
        if uid not in self._items:
            item = self._refolder.item(uid) if self._refolder.differs(uid) else copy(self._views.remembered(uid))
            if item and item.prefix:
                item.label = self.labels(item.kind, item.parent)[uid]
            if isinstance(item, Unit):
                item.ignored = (self._ignored or {}).get(uid, [])
            self._items[uid] = item
        return self._items[uid]

    def named(self, kind: type[T], label: str, parent: str = "", *, gone: bool = False) -> T | None:
        outlines = sorted(self._select(kind, parent, gone), key=lambda outline: (outline.gone, outline.first_order))
        labels = self.labels(kind.kind, parent) if kind.prefix else {}
        items = self._load(each.uid for each in outlines if labels.get(each.uid, label).lower() == label.lower())
        return next((cast(T, item) for item in items if item.label.lower() == label.lower()), None)

    def each(
        self,
        kind: type[T],
        parent: str | None = "",
        *,
        status: Sequence[str] = (),
        priority: str | None = None,
        gone: bool = False,
    ) -> Iterator[T]:
        outlines = sorted(each for each in self._select(kind, parent, gone) if priority in (None, each.priority))
        return cast(Iterator[T], self._load(each.uid for each in outlines if not status or each.status in status))

    def lines(self, kind: type[Item], parent: str = "", *, last: int | None = None) -> list[ItemRow]:
        found = [ItemRow(item.uid, item.label, item.title, item.status) for item in self.each(kind, parent)]
        return found if last is None else found[max(0, len(found) - last) :]

    def finished(self, within: str) -> Iterator[Task]:
        closed = self._load(each.uid for each in self._counted(Task, within) if each.status in CLOSED)
        tasks = cast(Iterator[Task], closed)
        return iter(sorted(tasks, key=lambda task: (task.completed, task.first_order), reverse=True))

    def quick_entries(self, render: Callable[[Task], str]) -> list[tuple[str, str]]:
        return [(task.status, render(task)) for task in self.each(Task)]

    def referrers(self, uid: str) -> list[Item]:
        """An item refers only to others of its own kind, its parent aside."""
        if (item := self.remembered(uid)) is None:
            return []
        if item.kind not in self._referrers:
            links = self._referrers[item.kind] = defaultdict(list)
            for outline in sorted(self._select(type(item), None, False), key=lambda outline: outline.first_order):
                for target in outline.refs.split():
                    links[target].append(outline.uid)
        return [other for other in self._load(self._referrers[item.kind][uid]) if uid in other.references()]

    def listed(self, listing: Listing) -> list[Item]:
        if listing not in self._candidates:
            self._candidates[listing] = self._refolder.having(_ENTERED_BY[listing])
        found = (item for item in map(self.get, self._candidates[listing]) if item and listing in item.listings())
        return sorted(found, key=lambda item: item.first_order)

    def known_as(self, old_id: str) -> list[Item]:
        uids = {*(item.uid for item in self._views.known_as(old_id)), *self.changed()}
        found = (item for item in map(self.get, uids) if item and old_id in item.old_ids())
        return sorted(found, key=lambda item: item.first_order)

    def total(self, amount: Amount) -> int:
        def part(items: Iterable[Item | None]) -> int:
            return sum(item.amounts().get(amount, 0) for item in items if item)

        then, now = map(self.remembered, self.changed()), map(self._views.remembered, self.changed())
        return self._views.total(amount) + part(then) - part(now)

    def tally(self, kind: type[Item], within: str = "") -> dict[str, int]:
        return dict(Counter(each.status for each in self._counted(kind, within)))

    def priorities(self, within: str = "") -> set[str]:
        return {each.priority for each in self._counted(Task, within) if each.priority and each.status == "pending"}

    def highest(self, kind: type[Item], within: str = "") -> int:
        holders = [kind(parent=uid) for uid in (self._holders(kind, within) if within else [""])]
        labels = ((each, label) for each in holders for label in self.labels(kind.kind, each.parent).values())
        return max((number_held(each, label) for each, label in labels), default=0)

    def last_rank(self, kind: type[Item], parent: str = "") -> float:
        return max((outline.rank for outline in self._select(kind, parent, True)), default=0)

    def namesakes(self, task: Task) -> list[str]:
        holder = self._family("slice").get(task.parent)
        found = [
            outline
            for parent in (self._holders(Task, holder.parent) if holder else [task.parent])
            for outline in self._family("task").under(parent)
            if self.labels("task", parent)[outline.uid].lower() == task.label.lower()
        ]
        return [outline.uid for outline in sorted(found, key=lambda outline: outline.first_order)]

    def _load(self, uids: Iterable[str]) -> Iterator[Item]:
        return filter(None, map(self.remembered, uids))

    def _select(self, kind: type[Item], parent: str | None, gone: bool = False) -> Iterator[ItemOutline]:
        family = self._family(kind.kind)
        for holder in self._holders(kind, "") if parent is None else [parent]:
            if gone or self._is_live_under(holder, kind):
                yield from (outline for outline in family.under(holder) if gone or not outline.gone)

    def _counted(self, kind: type[Item], within: str) -> Iterator[ItemOutline]:
        holders = [""] if within == QUICK else (uid for uid in self._holders(kind, within) if uid or kind is not Task)
        return (each for holder in holders for each in self._select(kind, holder))

    def _holders(self, kind: type[Item], within: str) -> list[str]:
        """The parents that an item of this kind can have at any depth under a unit."""
        if not within:
            for level in LEVELS[:-1]:  # each holder will be looked up among them
                self._family(level.kind).parents()
            return self._family(kind.kind).parents()
        holders = [within]
        for level in LEVELS[1:]:
            holders += [each.uid for holder in holders for each in self._family(level.kind).under(holder)]
        return holders

    def _is_live_under(self, parent: str, kind: type[Item]) -> bool:
        """Whether an item of this kind is live under this parent, unless it is gone itself."""
        if not parent:
            return may_stand_under(kind, "")
        for level in LEVELS:
            if above := self._family(level.kind).get(parent):
                return may_stand_under(kind, level.kind) and not above.gone and self._is_live_under(above.parent, level)
        return False

    def labels(self, kind: ItemKind, parent: str) -> dict[str, str]:
        """By uid, those of these siblings, whether or not they are gone."""
        if (kind, parent) not in self._labels:
            siblings = sorted(self._family(kind).under(parent), key=lambda outline: outline.first_order)
            labels = share_out([outline.requested_label for outline in siblings])
            self._labels[kind, parent] = {each.uid: label for each, label in zip(siblings, labels, strict=True)}
        return self._labels[kind, parent]

    def _family(self, kind: ItemKind) -> Family:
        if kind not in self._families:
            self._families[kind] = self._refolder.family(kind)
        return self._families[kind]

    def _break_cycles(self) -> None:
        """A cycle needs a dependency that is ignored now, or that has gone since."""
        self._ignored = {}
        suspects = [uid for level in LEVELS for uid in self._family(level.kind).relinked]
        if self._views.mark("cycles") or cycle_from(self, suspects):
            standing = [unit for level in LEVELS for unit in self.each(level, None, gone=True) if not unit.gone]
            self._ignored = break_cycles(standing)
            for unit in standing:
                unit.ignored = self._ignored.get(unit.uid, [])
