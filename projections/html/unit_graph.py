"""Units as the boxes of a dependency graph."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from gsd_journal.domain.core.items import Task, Unit, UnitStatus
from gsd_journal.domain.core.state import State, address, relative_address, shown_status, units
from gsd_journal.projections.html import graph

MOST_DRAWN = 150


@dataclass(eq=False)
class UnitNode:
    unit: Unit
    address: str
    status: UnitStatus
    after: list[str]
    """What it depends on, as its siblings would name it."""
    tasks: Counter[str]
    """The tasks in it, by status."""
    children: list["UnitNode"] = field(default_factory=list)


class Graph(NamedTuple):
    nodes: dict[str, UnitNode]
    wide: graph.Drawing
    narrow: graph.Drawing


def node(state: State, unit: Unit, now: str = "") -> UnitNode:
    """Without its children."""
    status = shown_status(state, unit, now)
    after = [relative_address(state, other, unit) for other in units(state, unit.depends_on)]
    tasks = Counter[str]([status]) if isinstance(unit, Task) else Counter(state.tally(Task, unit.uid))
    return UnitNode(unit, address(state, unit), status, after, tasks)


def of(siblings: Sequence[UnitNode]) -> Graph:
    """Of a great many, those around the first that is open."""
    first = next((index for index, each in enumerate(siblings) if not each.unit.closed), len(siblings))
    start = max(0, min(first - MOST_DRAWN // 2, len(siblings) - MOST_DRAWN))
    nodes = {each.unit.uid: each for each in siblings[start : start + MOST_DRAWN]}
    needs = {uid: [other for other in each.unit.depends_on if other in nodes] for uid, each in nodes.items()}
    return Graph(nodes, graph.draw(needs, graph.WIDE), graph.draw(needs, graph.NARROW))
