"""The open milestones and slices, as places to offer for what is added or moved."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from gsd_journal.domain.core.items import OPEN, Milestone, Slice
from gsd_journal.domain.core.state import State, lineage, lookup_unit

_MOST = 80


class Parent(NamedTuple):
    uid: str
    id: str
    title: str
    holds: str
    """The kind of unit that goes into it."""


def parents(state: State, near: str) -> list[Parent]:
    """The first few, beginning with the milestone that the unit with the id `near` is in."""
    unit = lookup_unit(state, near) if near else None
    home = lineage(state, unit)[0].uid if unit else ""

    def each() -> Iterator[Parent]:
        for top in sorted(
            (row for row in state.lines(Milestone) if row.status in OPEN), key=lambda row: row.uid != home
        ):
            yield Parent(top.uid, top.label, top.title, "slice")
            slices = (row for row in state.lines(Slice, top.uid) if row.status in OPEN)
            yield from (Parent(row.uid, f"{top.label}/{row.label}", row.title, "task") for row in slices)

    return list(islice(each(), _MOST))
