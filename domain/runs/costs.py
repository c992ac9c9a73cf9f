"""What each unit has cost."""

from collections import defaultdict

from gsd_journal.domain.core.state import State, lineage
from gsd_journal.domain.runs.attempts import Attempt


def spending(state: State) -> dict[str, float]:
    """By a unit's uid, the cost of the attempts at it and at all that is or was in it."""
    totals: dict[str, float] = defaultdict(float)
    for attempt in state.each(Attempt, None, gone=True):
        for unit in lineage(state, attempt)[:-1]:
            totals[unit.uid] += attempt.cost
    return dict(totals)
