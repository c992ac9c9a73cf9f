"""Which later commands rely on those that are being taken back or brought back. It knows no command by name.

A later command relies on one if both wrote the same field of an item, or if the change breaks a rule of the plan that
held before, and the later command wrote one of the fields that this rule is about. What is later is told for each field
and each rule, since other work may lie between the commands of one undo.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterator
from copy import deepcopy
from typing import Any, Protocol

from gsd_journal.domain.core.envelope import Envelope
from gsd_journal.domain.core.event import Context
from gsd_journal.domain.core.fold import Happened, fold, undoings_of, undone_commands
from gsd_journal.domain.core.items import OPEN, Claimable, Decision, Document, Item, Milestone, Slice, Task, Unit
from gsd_journal.domain.core.state import State, address, children, lineage, units
from gsd_journal.domain.plan.dependencies import cycle_from
from gsd_journal.domain.plan.readiness import satisfies

Field = tuple[str, str]
"""A field's name and, for a mapping, one of its keys."""
Breach = frozenset[tuple[str, str]]
"""A broken rule of the plan, as the uids and field names that together break it."""

_EXISTENCE = ("gone", "")
_UNDER: dict[str, list[type[Item]]] = {"milestone": [Slice, Document], "slice": [Task, Document], "task": [Document]}
_BOOKKEEPING = ("last_order", "verbs_seen", "places", "overwritten", "claim")


class Ledger(Protocol):
    """What an undo needs to know of the journal. Every list is in fold order."""

    def of_command(self, command: str) -> list[Happened]: ...

    def of_item(self, uid: str) -> list[Happened]: ...

    def undos(self) -> list[Envelope]: ...

    def headline(self, command: str) -> str: ...


class Reliance:
    """Made before an undo is folded, from the undone commands before and after it, and asked once it has been."""

    def __init__(
        self, context: Context, ledger: Ledger, before: frozenset[str], after: frozenset[str], returns_to: str = ""
    ) -> None:
        """A redo `returns_to` the order of its undo. What the rules allowed until then is no fault of earlier work."""
        self._context, self._ledger, self._returns_to = context, ledger, returns_to
        self._undos: list[Envelope] = ledger.undos()
        self._before, self._after, self._changing = before, after, before ^ after
        self._touched: dict[str, str] = {}
        """The items that change, each with the order of the first event that changes it."""
        for command in self._changing:
            for record, event in ledger.of_command(command):
                if record.kind != "command" and not event.quiet:
                    self._touched[record.item] = min(record.order, self._touched.get(record.item, "~"))
        self._undone_then: dict[int, frozenset[str]] = {}
        self._breaches = _breaches(context.state, self._touched)
        self._claims = {
            item.uid: holder
            for item in map(context.state.get, self._touched)
            if isinstance(item, Claimable) and (holder := item.holder(context.now)) and holder != context.actor
        }

    def later_work(self) -> list[str]:
        """The commands that rely on them, latest first, which is the order in which they can be undone."""
        found = {record.command: record.order for record in (*self._overwriting(), *self._breaching())}
        return sorted(found, key=found.__getitem__, reverse=True)

    def stranded_claim(self) -> tuple[str, str] | None:
        """A unit that would vanish while someone else is working on it, and who that is."""
        state = self._context.state
        for uid, holder in self._claims.items():
            if state.get(uid) is None and (item := state.remembered(uid)):
                return address(state, item), holder
        return None

    def _overwriting(self) -> Iterator[Envelope]:
        for uid, first in self._touched.items():
            ours, theirs = self._writes(uid, first)
            for record, fields in theirs:
                shared = {order for field, order in ours.items() if field in fields or _EXISTENCE in (field, *fields)}
                yield from filter(None, (self._done_after(order, record) for order in shared))

    def _breaching(self) -> Iterator[Envelope]:
        earliest = min(self._touched.values(), default="~")
        suspects: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
        for breach in _breaches(self._context.state, self._touched) - self._breaches:
            since = min((self._touched[uid] for uid, _ in breach if uid in self._touched), default=earliest)
            for uid, name in breach:
                suspects[uid][max(since, self._returns_to)] |= {name, "gone", "parent"}
        for uid, names_since in suspects.items():
            for record, fields in self._writes(uid, min(names_since))[1]:
                for since, names in names_since.items():
                    if any(name in names for name, _ in fields) and (later := self._done_after(since, record)):
                        yield later

    def _writes(self, uid: str, since: str) -> tuple[dict[Field, str], list[tuple[Envelope, set[Field]]]]:
        """When the changing commands first wrote each field of an item, and what each other command wrote of it."""
        history = [(record, event) for record, event in self._ledger.of_item(uid) if not event.quiet]
        records = {record.command: record for record, _ in history}
        others = [record for command, record in records.items() if command not in self._changing]
        moments = {since, *(record.order for command, record in records.items() if command in self._changing)}
        # Of moments between which nothing was undone, the first stands for all.
        moments = set({self._undone_at(moment): moment for moment in sorted(moments, reverse=True)}.values())
        if not any(self._done_after(moment, record) for record in others for moment in moments):
            return {}, []
        written: dict[str, set[Field]] = defaultdict(set)
        # An event may change a field only with a command in place, or only without it.
        outcomes = (self._before, self._after, *map(self._undone_at, moments))
        for undone in {each.intersection(records) for each in outcomes}:
            for command, fields in _changes(history, undone):
                written[command] |= fields
        latest_first = [record for record in reversed(records.values()) if record.command in self._changing]
        ours = {field: record.order for record in latest_first for field in written[record.command]}
        return ours, [(record, written[record.command]) for record in others]

    def _done_after(self, order: str, record: Envelope) -> Envelope | None:
        """The event by which another command has come to stand, or ceased to, since then."""
        if record.order > order:
            return None if record.command in self._before else record
        reversed_since = (record.command in self._undone_at(order)) != (record.command in self._before)
        return self._last_undo(record.command) if reversed_since else None

    def _undone_at(self, order: str) -> frozenset[str]:
        count = bisect_left(self._undos, order, key=lambda undo: undo.order)
        if count not in self._undone_then:
            self._undone_then[count] = undone_commands(undoings_of(self._undos[:count]))
        return self._undone_then[count]

    def _last_undo(self, command: str) -> Envelope:
        """Taking back something older than the command is later work as well."""
        chain = {command}
        for undo in self._undos:
            if undo.item in chain:
                chain.add(undo.command)
        return [undo for undo in self._undos if undo.item in chain][-1]


def _changes(history: list[Happened], undone: frozenset[str]) -> Iterator[tuple[str, set[Field]]]:
    item: Item | None = None
    old: dict[Field, Any] = {_EXISTENCE: True}
    for happened in history:
        if item := fold(item, [happened], undone):
            new = _fields(item)
            if happened[0].command not in undone:
                yield happened[0].command, {key for key in old.keys() | new.keys() if old.get(key) != new.get(key)}
            old = new


def _fields(item: Item) -> dict[Field, Any]:
    return {
        (name, key): deepcopy(each)
        for name, value in vars(item).items()
        if name not in _BOOKKEEPING
        for key, each in (value.items() if isinstance(value, dict) else [("", value)])
    }


def _breaches(state: State, touched: Collection[str]) -> set[Breach]:
    """The rules that are broken around these items."""
    near: dict[str, Item] = {}
    for item in filter(None, map(state.remembered, touched)):
        near |= {above.uid: above for above in lineage(state, item)}
        for inside in _within(state, item):
            near[inside.uid] = inside
            near |= {each.uid: each for other in state.referrers(inside.uid) for each in _within(state, other)}
    found = {frozenset(breach) for item in near.values() if not item.gone for breach in _broken_by(state, item)}
    if cycle := cycle_from(state, touched):
        found.add(frozenset((unit.uid, "waits") for unit in cycle))
    return found


def _within(state: State, item: Item) -> Iterator[Item]:
    """The item and all under it, even where it is gone."""
    yield item
    for kind in _UNDER.get(item.kind, ()):
        for child in state.each(kind, item.uid, gone=True):
            yield from _within(state, child)


def _broken_by(state: State, item: Item) -> Iterator[list[tuple[str, str]]]:
    for uid in item.references():
        if state.get(uid) is None and (missing := state.remembered(uid)):
            link = "gone" if uid == item.parent else "waits"
            yield [(item.uid, link), *((above.uid, "gone") for above in lineage(state, missing) if above.gone)]
    if isinstance(item, Decision) and len(rivals := state.referrers(item.supersedes)) > 1:
        yield [(rival.uid, "gone") for rival in rivals]
    if isinstance(item, Unit) and item.closed and not (isinstance(item, Milestone) and item.status == "skipped"):
        for child in children(state, item, status=OPEN):
            yield [(item.uid, "status"), (child.uid, "status")]
    if isinstance(item, Unit) and item.status == "complete":
        for above in units(state, (each.uid for each in lineage(state, item))):
            if above.status == "parked":
                yield [(item.uid, "status"), (above.uid, "status")]
            for unmet in units(state, above.depends_on):
                if not satisfies(unmet):
                    yield [(item.uid, "status"), (unmet.uid, "status"), (unmet.uid, "verdict")]
        if isinstance(item, Milestone):
            for judged in (item, *state.each(Slice, item.uid)):
                if judged.failed:
                    yield [(item.uid, "status"), (judged.uid, "verdict")]
