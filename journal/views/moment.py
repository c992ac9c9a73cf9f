"""A point in a journal's history, told by how its events differ from those held now."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from gsd_journal.domain.core.envelope import Envelope


class Moment(NamedTuple):
    later: Collection[int] = ()
    """The positions of the events that it lacks."""
    foreign: Sequence[Envelope] = ()
    """Its events that this clone has never taken in, such as those on a branch that was only fetched."""
