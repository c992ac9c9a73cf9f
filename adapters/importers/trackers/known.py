"""Telling which entries an earlier migration has brought, although ids are handed out again and titles change."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterator
from itertools import count

from gsd_journal.adapters.importers.names import alike, same
from gsd_journal.adapters.importers.trackers.contents import title_of
from gsd_journal.adapters.importers.trackers.entries import Entry, Tracker
from gsd_journal.domain.core.items import Unit
from gsd_journal.domain.core.state import LEVELS, State
from gsd_journal.domain.core.tokens import MASK
from gsd_journal.domain.records.documents import derived_uid
from gsd_journal.domain.records.migration_origin import origin
from gsd_journal.projections.markdown.frontmatter import moment

Mark = Callable[[str, str], Hashable]
"""From an id and a title, what an entry and a unit must share to be one."""


class Known:
    def __init__(self, state: State | None, source: str, tracker: Tracker) -> None:
        self._state, self._source, self._lasting_ids = state, source, tracker.lasting_ids
        self.every = [unit for kind in LEVELS for unit in state.each(kind, None, gone=True)] if state else []
        """The journal's units, gone or not, from the top down."""
        came = origin(state) if state else None
        ours = (unit for unit in self.every if came and came.source_of(unit) == source and not unit.moved_to)
        self.left = {unit: unit.source["id"].casefold() for unit in ours if unit.source}
        """Those that came from this source and are no entry of it, with their ids."""
        self.units: dict[Entry, Unit] = {}
        self._turns = Counter[tuple[str, ...]]()
        tracked = [entry for entry in tracker.entries if entry.tracked] if self.left else []
        if tracker.lasting_ids:
            self._pair(tracked, lambda id, title: id)
        self._pair(tracked, lambda id, title: (id, title))
        self._pair(tracked, lambda id, title: (id.rpartition("/")[2], title), _still_stands)  # its group was renamed
        self._pair(tracked, lambda id, title: (id.rpartition("/")[0], title), _still_stands)  # it was renumbered
        self._pair(tracked, lambda id, title: id, _reworded)

    def new_uid(self, entry: Entry, kind: type[Unit]) -> str:
        """Two clones that each migrate an item arrive at one uid. They must not for two items that share an id."""
        key = _key(entry, kind, "" if self._lasting_ids else title_of(entry))
        while True:
            uid = derived_uid(self._source, *key, str(self._turns[key]))
            self._turns[key] += 1
            if not (self._state and self._state.remembered(uid)):
                return uid

    def unit_for(self, entry: Entry) -> Unit | None:
        """It may be gone. Of a group that has been made anew, it is the latest."""
        if entry.tracked:
            return self.units.get(entry)
        return next(reversed(list(self._made_for(entry))), None)

    def _made_for(self, entry: Entry) -> Iterator[Unit]:
        uids = (derived_uid(self._source, *_key(entry, entry.least, ""), str(turn)) for turn in count())
        while self._state and isinstance(unit := self._state.remembered(next(uids)), Unit):
            yield unit

    def _pair(self, entries: list[Entry], mark: Mark, fits: Callable[[Entry, Unit], bool] | None = None) -> None:
        waiting: dict[Hashable, deque[Unit]] = defaultdict(deque)
        for unit, id in self.left.items():
            waiting[mark(id, unit.title_in_source)].append(unit)
        for entry in (each for each in entries if each not in self.units) if waiting else ():
            if (found := waiting[mark(entry.id.casefold(), title_of(entry))]) and (not fits or fits(entry, found[0])):
                del self.left[unit := found.popleft()]
                self.units[entry] = unit


def _key(entry: Entry, kind: type[Unit], title: str) -> tuple[str, ...]:
    return (entry.id.casefold(), kind.kind, title) if entry.tracked else (entry.id.casefold(),)


def _still_stands(entry: Entry, unit: Unit) -> bool:
    """Work that came finished or parked, and is open under another id, is new work."""
    return entry.status != "pending" or not (unit.came_complete or unit.status == "parked")


def _reworded(entry: Entry, unit: Unit) -> bool:
    """Otherwise the tool has handed its id out again."""
    made, title = moment(entry.created), title_of(entry)
    if made and unit.created_in_source and made != unit.created_in_source:
        return False
    like = same if unit.closed and not entry.closed else alike
    return MASK in unit.title_in_source or like(title, unit.title_in_source)
