"""The moments that a slider stops at: the end of each command that a board could show."""

from bisect import bisect_left, bisect_right
from typing import NamedTuple

from gsd_journal.engine.core.open_journal import Journal

_NEAR = 250
"""So many of the latest each get a stop on the slider, and as many again stand for all that came earlier."""


class Place(NamedTuple):
    """A moment among the stops. These are all positions in the log."""

    position: int
    stops: list[int]
    previous: int | None
    next: int | None
    """There is none after the last, which is the present."""

    @property
    def notch(self) -> int:
        return bisect_right(self.stops, self.position) - 1


class Stops:
    """It reads the history once, and after that only what is new."""

    def __init__(self) -> None:
        self._all, self._reached, self._of = [0], 0, object()

    def place(self, journal: Journal, position: int) -> Place:
        if (history := (journal.database.identity, journal.log.recounts())) != self._of:
            self._all, self._reached, self._of = [0], 0, history
        self._all += journal.log.moves_after(self._reached)
        self._reached, every = journal.log.head(), self._all
        here, earlier = bisect_right(every, position) - 1, every[:-_NEAR]
        stops = [*earlier[:: len(earlier) // _NEAR + 1], *every[-_NEAR:]]
        if every[here] not in stops:
            stops.insert(bisect_left(stops, every[here]), every[here])
        return Place(position, stops, every[here - 1] if here else None, next(iter(every[here + 1 : here + 2]), None))
