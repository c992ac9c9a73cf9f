"""A point in a journal's history, told by how its events differ from those held now."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from gsd_journal.domain.core.envelope import Envelope

When = str | int | None
"""How people name a moment: a position from the log, a date or time, or a git revision."""


class Moment(NamedTuple):
    later: Collection[int] = ()
    """The positions of the events that it lacks."""
    foreign: Sequence[Envelope] = ()
    """Its events that this clone has never taken in, such as those on a branch that was only fetched."""

    @classmethod
    def at(cls, position: int, head: int) -> "Moment":
        return cls(range(position + 1, head + 1))
