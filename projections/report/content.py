"""What a report is about: its units as a tree, and the decisions and requirements that belong to them."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TypeVar

from gsd_journal.domain.core.items import Decision, Milestone, Requirement, Unit, UnitStatus
from gsd_journal.domain.core.labels import register
from gsd_journal.domain.core.state import State, address, children, relative_address, shown_status, units

RegisterEntry = TypeVar("RegisterEntry", Decision, Requirement)


@dataclass(eq=False)
class UnitNode:
    unit: Unit
    address: str
    status: UnitStatus
    after: list[str]
    """What it depends on, as its siblings would name it."""
    children: list["UnitNode"]
    tasks: Counter[str]
    """The tasks in it, by status."""


def tree(state: State, unit: Unit) -> UnitNode:
    below = [tree(state, child) for child in children(state, unit)]
    status = shown_status(state, unit)
    after = [relative_address(state, other, unit) for other in units(state, unit.depends_on)]
    tasks = Counter[str]([status]) if unit.kind == "task" else sum((child.tasks for child in below), Counter())
    return UnitNode(unit, address(state, unit), status, after, below, tasks)


def walk(nodes: Iterable[UnitNode]) -> Iterator[UnitNode]:
    for node in nodes:
        yield node
        yield from walk(node.children)


def entries(
    state: State, kind: type[RegisterEntry], milestone: Milestone | None, within: set[str]
) -> list[RegisterEntry]:
    """The whole register, or the entries that are tied to a unit of the milestone or name it."""
    found = register(state, kind)
    if milestone is None:
        return found
    label = re.compile(rf"(?<![\w-]){re.escape(milestone.label)}(?![\w-])", re.IGNORECASE)
    return [entry for entry in found if entry.unit in within or label.search(_placing(entry))]


def _placing(entry: Decision | Requirement) -> str:
    """The words that say where it belongs. `unit` is the surer guide, since it follows a relabelling."""
    if isinstance(entry, Decision):
        return "" if entry.unit else f"{entry.when} {entry.scope}"
    return entry.supporting if entry.unit else f"{entry.owner} {entry.supporting}"
