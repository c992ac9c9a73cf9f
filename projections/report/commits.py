"""The commits that gsd made for the units of a report."""

from collections.abc import Iterator
from typing import NamedTuple

from gsd_journal.domain.core.items import Item, Milestone
from gsd_journal.domain.core.state import State, lineage
from gsd_journal.domain.git.steps import Step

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


def commits(state: State, milestone: Milestone | None) -> Iterator[ReportCommit]:
    """Oldest first. Those of a unit that was later removed are still in git, so they are listed too."""
    for step in state.each(Step, None, gone=True):
        if step.commit and (milestone is None or lineage(state, step)[0].uid == milestone.uid):
            yield ReportCommit(step.commit, _PURPOSES.get(step.action, "Commit"), state.get(step.parent), step)
