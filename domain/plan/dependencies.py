"""What waits for what, and the cycles in that.

A unit begins after its dependencies have ended and its parent has begun, and ends after its children have. So a
task can close a cycle through its slice, and the search walks beginnings and ends rather than units.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import groupby, pairwise
from typing import NamedTuple

from gsd_journal.domain.core.errors import Invalid
from gsd_journal.domain.core.items import Milestone, Slice, Task, Unit
from gsd_journal.domain.core.state import State, address, units

StartOrEnd = tuple[str, bool]
"""A uid, and whether this is its end."""


class Node(NamedTuple):
    parent: str
    children: list[str]
    waits: Mapping[str, str]


def _find_cycle(
    starts: Iterable[StartOrEnd], node: Callable[[str], Node | None], cleared: set[StartOrEnd]
) -> list[StartOrEnd]:
    """`cleared` gains the moments that wait on no cycle."""

    def before(moment: StartOrEnd) -> Iterator[StartOrEnd]:
        uid, end = moment
        if found := node(uid):
            if end:
                yield uid, False
                yield from ((child, True) for child in found.children)
            else:
                yield from ((dependency, True) for dependency in found.waits)
                yield found.parent, False

    for start in starts:
        path = {start: before(start)}
        while path:
            step = next(path[next(reversed(path))], None)
            if step is None:
                cleared.add(path.popitem()[0])
            elif step in path:
                moments = list(path)
                return [*moments[moments.index(step) :], step]
            elif step not in cleared:
                path[step] = before(step)
    return []


def cycle_from(state: State, starts: Iterable[str]) -> list[Unit]:
    """A cycle that these units or those in them wait on, with its first unit repeated at the end; or nothing."""

    def node(uid: str) -> Node | None:
        unit = state.get(uid)
        if not isinstance(unit, Unit):
            return None
        below = Slice if isinstance(unit, Milestone) else Task
        inside = [] if isinstance(unit, Task) else [line.uid for line in state.lines(below, uid)]
        return Node(unit.parent, inside, dict.fromkeys(unit.depends_on, ""))

    known: dict[str, Node | None] = {}
    ends = ((uid, True) for uid in starts)
    cycle = _find_cycle(ends, lambda uid: known[uid] if uid in known else known.setdefault(uid, node(uid)), set())
    return units(state, (uid for uid, _ in groupby(uid for uid, _ in cycle)))


def refuse_cycles(state: State, starts: Iterable[str]) -> None:
    if names := [address(state, unit) for unit in cycle_from(state, starts)]:
        chain = " -> ".join(names if len(names) > 1 else names * 2)
        raise Invalid(f"That would make a dependency cycle: {chain}. Drop one of these dependencies.")


def break_cycles(everything: Iterable[Unit]) -> dict[str, list[str]]:
    """By uid, the dependencies to ignore so that no cycle is left: the latest of each cycle, in fold order."""
    given = list(everything)
    named = {unit.parent for unit in given}.union(*(unit.waits for unit in given if unit.waits))
    # No cycle needs any other. But one that has moved may come before its parent, and so decide which is found first.
    needed = (unit for unit in given if unit.waits or unit.uid in named or unit.moved)
    ordered = sorted(needed, key=lambda unit: unit.first_order)
    waits = {unit.uid: dict(unit.waits) for unit in ordered}
    nodes = {unit.uid: Node(unit.parent, [], waits[unit.uid]) for unit in ordered}
    for unit in ordered:
        if unit.parent in nodes:
            nodes[unit.parent].children.append(unit.uid)
    ignored: dict[str, list[str]] = {}
    cleared: set[StartOrEnd] = set()
    for start in nodes:
        while cycle := _find_cycle([(start, False)], nodes.get, cleared):
            edges = [(uid, other) for (uid, end), (other, other_end) in pairwise(cycle) if other_end and not end]
            uid, dependency = max(edges, key=lambda edge: waits[edge[0]][edge[1]])
            del waits[uid][dependency]
            ignored.setdefault(uid, []).append(dependency)
    return ignored
