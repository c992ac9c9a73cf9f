"""Whether the author of one event had another, as far as the journal proves it.

An event's clock is one more than the highest that its clone had seen. So a clock that is no higher proves that the
other event was not seen, but a higher one proves nothing: a busy clone gets there alone. The proof of having seen is a
leap in a stream's clocks, which only another clone's command at the clock just before can have caused.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import NamedTuple

from gsd_journal.domain.core.envelope import Envelope

_Horizon = dict[str, int]
"""By stream, the clock up to which it had been seen."""


class Tick(NamedTuple):
    """One command, with the first and the last of its versions."""

    clock: int
    stream: str
    first: int
    last: int


class Hindsight:
    def __init__(self, ticks: Callable[[], Iterable[Tick]]) -> None:
        """`ticks` gives every command by its clock. It is called only if two clones' events leave a doubt."""
        self._ticks = ticks

    def had_seen(self, author: Envelope, other: Envelope) -> bool | None:
        """`None` if the journal does not tell."""
        if author.stream == other.stream:
            return other.clock <= author.clock
        if author.clock <= other.clock:
            return False
        return _horizon(self._leaps[author.stream], author.clock).get(other.stream, 0) >= other.clock or None

    @cached_property
    def _leaps(self) -> dict[str, list[tuple[int, _Horizon]]]:
        leaps: dict[str, list[tuple[int, _Horizon]]] = defaultdict(list)
        streams_at: dict[int, list[str]] = defaultdict(list)
        clocks: list[int] = []
        previous: dict[str, Tick] = {}
        for tick in self._ticks():
            before = previous.get(tick.stream) or Tick(0, tick.stream, 0, 0)
            # Each of its own events that has not come here may have moved its clock on by one.
            lowest = tick.clock - 1 - max(0, tick.first - before.last - 1)
            if lowest > before.clock:
                near = clocks[bisect_right(clocks, lowest - 1) : bisect_right(clocks, tick.clock - 1)]
                causes = [_horizon(leaps[each], at) | {each: at} for at in near for each in streams_at[at]]
                known = _horizon(leaps[tick.stream], tick.clock)
                sure = {each: min(cause.get(each, 0) for cause in causes) for each in (causes[0] if causes else ())}
                learnt = {each: clock for each, clock in sure.items() if clock > known.get(each, 0)}
                leaps[tick.stream].append((tick.clock, known | learnt))
            if tick.clock not in streams_at:
                clocks.append(tick.clock)
            streams_at[tick.clock].append(tick.stream)
            previous[tick.stream] = tick
        return leaps


def _horizon(leaps: list[tuple[int, _Horizon]], clock: int) -> _Horizon:
    reached = bisect_right(leaps, clock, key=lambda leap: leap[0])
    return leaps[reached - 1][1] if reached else {}
