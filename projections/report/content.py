"""What a report is about: its units as a tree, and the decisions, requirements and commits that belong to them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeVar

from gsd_journal.domain.core.items import Decision, Item, Milestone, Requirement, Unit
from gsd_journal.domain.core.labels import register
from gsd_journal.domain.core.state import State, children, lineage
from gsd_journal.domain.git.steps import Step
from gsd_journal.projections.html import unit_graph
from gsd_journal.projections.html.unit_graph import UnitNode

R = TypeVar("R", Decision, Requirement)
MOST_QUICK = 20
_PURPOSES = {
    "task": "Task",
    "closeout": "Closeout",
    "planning": "Planning documents",
    "merge": "Merge",
    "integrate": "Integration",
    "hooks": "Changes by hooks",
}


class ReportCommit(NamedTuple):
    id: str
    purpose: str
    unit: Item | None
    step: Step


def tree(state: State, unit: Unit) -> UnitNode:
    return replace(unit_graph.node(state, unit), children=[tree(state, child) for child in children(state, unit)])


def walk(nodes: Iterable[UnitNode]) -> Iterator[UnitNode]:
    for node in nodes:
        yield node
        yield from walk(node.children)


def most_telling(quick: Sequence[UnitNode]) -> list[UnitNode]:
    """Of many quick tasks: the first that are open, the latest in the inbox, and the latest that are closed."""
    open_ = [node for node in quick if node.status != "parked" and not node.unit.closed]
    inbox = [node for node in quick if node.status == "parked"]
    closed = sorted((node for node in quick if node.unit.closed), key=lambda node: node.unit.last_order)
    return [*open_[:MOST_QUICK], *inbox[-MOST_QUICK:], *closed[-MOST_QUICK:]]


def entries(state: State, kind: type[R], milestone: Milestone | None, within: set[str]) -> list[R]:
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


def commits(state: State, milestone: Milestone | None) -> Iterator[ReportCommit]:
    """Those that gsd made, oldest first. Those of a unit that was later removed are still in git, so they count."""
    for step in state.each(Step, None, gone=True):
        if step.commit and (milestone is None or lineage(state, step)[0].uid == milestone.uid):
            yield ReportCommit(step.commit, _PURPOSES.get(step.action, "Commit"), state.get(step.parent), step)
