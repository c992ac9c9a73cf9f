"""Telling which entries an earlier migration has brought, although ids repeat and titles change."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterable
from itertools import count

from gsd_journal.adapters.importers.names import alike
from gsd_journal.adapters.importers.trackers.contents import title_of
from gsd_journal.adapters.importers.trackers.entries import Entry
from gsd_journal.domain.core.items import Unit
from gsd_journal.domain.core.state import LEVELS, State
from gsd_journal.domain.records.documents import derived_uid

Mark = Callable[[str, str], Hashable]
"""From an id and a title, what an entry and a unit must share to be one."""


class Known:
    """A unit's uid follows from its source and its old id, so two clones that each migrate arrive at the same."""

    def __init__(self, state: State | None, source: str, entries: Iterable[Entry]) -> None:
        self.state, self._source = state, source
        self.units: dict[Entry, Unit] = {}
        self._used = Counter[tuple[str, str]]()
        self.every = [unit for kind in LEVELS for unit in state.each(kind, None, gone=True)] if state else []
        """The journal's units, gone or not, from the top down."""
        ids = {unit: unit.source["id"].casefold() for unit in self.every if unit.source and not unit.moved_to}
        ours = {self._uid("item", id, turn) for id, times in Counter(ids.values()).items() for turn in range(times)}
        self._left = {unit: id for unit, id in ids.items() if unit.uid in ours}
        tracked = [entry for entry in entries if entry.tracked] if self._left else []
        self._pair(tracked, lambda id, title: (id, title), lambda entry, unit: True)
        self._pair(tracked, lambda id, title: (id.rpartition("/")[0], title), _renumbered)
        self._pair(tracked, lambda id, title: id, _reworded)

    def new_uid(self, entry: Entry) -> str:
        key = "item" if entry.tracked else "other", entry.id.casefold()
        while True:
            uid = self._uid(*key, self._used[key])
            self._used[key] += 1
            if not (self.state and self.state.remembered(uid)):
                return uid

    def unit_for(self, entry: Entry) -> Unit | None:
        """It may be gone. A group that can hold no more work is passed over, so that a new one takes its place."""
        if entry.tracked or not self.state:
            return self.units.get(entry)
        found = (self.state.remembered(self._uid("other", entry.id.casefold(), turn)) for turn in count())
        latest = None
        while isinstance(unit := next(found), Unit):
            latest = unit
        return latest

    def _uid(self, kind: str, id: str, turn: int) -> str:
        return derived_uid(self._source, kind, id, str(turn))

    def _pair(self, entries: list[Entry], mark: Mark, fits: Callable[[Entry, Unit], bool]) -> None:
        waiting: dict[Hashable, deque[Unit]] = defaultdict(deque)
        for unit, id in self._left.items():
            waiting[mark(id, unit.title)].append(unit)
        for entry in (each for each in entries if each not in self.units):
            if (same := waiting[mark(entry.id.casefold(), title_of(entry))]) and fits(entry, same[0]):
                del self._left[unit := same.popleft()]
                self.units[entry] = unit


def _renumbered(entry: Entry, unit: Unit) -> bool:
    """Finished work that comes up again under a new id is new work."""
    return entry.closed or not unit.closed


def _reworded(entry: Entry, unit: Unit) -> bool:
    """Otherwise the tool has handed its id out again."""
    return "edited" in unit.verbs_seen or alike(title_of(entry), unit.title, 0.3)
