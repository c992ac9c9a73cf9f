"""Which later commands rely on one that is being taken back or brought back. It knows no command by name.

A later command relies on it if both wrote the same field of an item, or if the change breaks a rule of the plan that
held before, and the later command wrote one of the fields that this rule is about.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator
from copy import deepcopy
from typing import Any, Protocol

from gsd_journal.domain.core.envelope import Envelope
from gsd_journal.domain.core.event import Context
from gsd_journal.domain.core.fold import Happened, fold, undone_commands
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

    def __init__(self, context: Context, ledger: Ledger, before: frozenset[str], after: frozenset[str]) -> None:
        self._context, self._ledger = context, ledger
        self._undos: list[Envelope] = ledger.undos()
        self._before, self._after = before, after
        records = [
            record
            for command in before ^ after
            for record, event in ledger.of_command(command)
            if record.kind != "command" and not event.quiet
        ]
        self._touched = list(dict.fromkeys(record.item for record in records))
        self._order = min((record.order for record in records), default="~")
        self._then = undone_commands({undo.command: undo.item for undo in self._undos if undo.order < self._order})
        self._breaches = _breaches(context.state, self._touched)
        self._claims = {
            item.uid: holder
            for item in map(context.state.get, self._touched)
            if isinstance(item, Claimable) and (holder := item.holder(context.now)) and holder != context.actor
        }

    def later_work(self) -> list[str]:
        """The commands that rely on it, latest first, which is the order in which they can be undone."""
        found: dict[str, str] = {}
        for uid in self._touched:
            ours, theirs = self._writes(uid)
            for record, fields in theirs:
                if ours & fields or _EXISTENCE in ours | fields:
                    found[record.command] = record.order
        suspects: dict[str, set[str]] = defaultdict(set)
        for breach in _breaches(self._context.state, self._touched) - self._breaches:
            for uid, name in breach:
                suspects[uid].add(name)
        for uid, names in suspects.items():
            for record, fields in self._writes(uid)[1]:
                if any(name in names or name in ("gone", "parent") for name, _ in fields):
                    found[record.command] = record.order
        return sorted(found, key=found.__getitem__, reverse=True)

    def stranded_claim(self) -> tuple[str, str] | None:
        """A unit that would vanish while someone else is working on it, and who that is."""
        state = self._context.state
        for uid, holder in self._claims.items():
            if state.get(uid) is None and (item := state.remembered(uid)):
                return address(state, item), holder
        return None

    def _writes(self, uid: str) -> tuple[set[Field], list[tuple[Envelope, set[Field]]]]:
        """What the command wrote of an item, and what each piece of later work did."""
        history = [(record, event) for record, event in self._ledger.of_item(uid) if not event.quiet]
        changing = self._before ^ self._after
        later: dict[str, Envelope] = {}
        for record, _ in history:
            if record.command in changing:
                continue
            if record.order > self._order and record.command not in self._before:
                later[record.command] = record
            elif record.order < self._order and (record.command in self._then) != (record.command in self._before):
                later[record.command] = self._last_undo(record.command)
        if not later:
            return set(), []
        written: dict[str, set[Field]] = defaultdict(set)
        # An event may change a field only with the command in place, or only without it.
        for undone in {self._before, self._after, self._then}:
            for command, fields in _changes(history, undone):
                written[command] |= fields
        ours = {field for command in changing for field in written[command]}
        return ours, [(record, written[command]) for command, record in later.items()]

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
