"""What the agents' runs took, in money and time, for each part of a report."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain
from math import fsum
from typing import NamedTuple

from gsd_journal.domain.core.items import Milestone
from gsd_journal.domain.core.state import State, lineage
from gsd_journal.domain.runs.attempts import FAILURES, Attempt, attempts_within
from gsd_journal.projections.html.templates import instant
from gsd_journal.projections.html.unit_graph import UnitNode


class Spent(NamedTuple):
    node: UnitNode | None
    runs: int
    failed: int
    seconds: float
    dollars: float


class Bill(NamedTuple):
    parts: list[Spent]
    """One with no node stands for runs outside every row, such as planning and work that was later removed."""
    quick: Spent
    """The quick tasks together."""
    by_quick_task: dict[str, float]
    """Dollars, by uid."""
    total: Spent


def bill(state: State, milestone: Milestone | None, rows: Sequence[UnitNode], quick: Sequence[UnitNode]) -> Bill:
    by_uid = {row.unit.uid: row for row in (*rows, *quick)}
    runs: dict[UnitNode | None, list[Attempt]] = defaultdict(list)
    for attempt in attempts_within(state, milestone) if milestone else state.each(Attempt, None, gone=True):
        runs[next((by_uid[unit.uid] for unit in lineage(state, attempt) if unit.uid in by_uid), None)].append(attempt)
    parts = [_spent(row, runs[row]) for row in (*rows, None) if row in runs]
    of_quick = {node.unit.uid: runs[node] for node in quick if node in runs}
    dollars = {uid: fsum(run.cost for run in own) for uid, own in of_quick.items()}
    return Bill(parts, _spent(None, [*chain(*of_quick.values())]), dollars, _spent(None, [*chain(*runs.values())]))


def _spent(node: UnitNode | None, runs: Sequence[Attempt]) -> Spent:
    # An interrupted run is closed whenever the next one notices, which says nothing of how long it took.
    spans = ((instant(run.created), instant(run.ended)) for run in runs if run.status != "interrupted")
    seconds = fsum(max(0, (end - start).total_seconds()) for start, end in spans if start and end)
    return Spent(node, len(runs), sum(run.status in FAILURES for run in runs), seconds, fsum(run.cost for run in runs))
