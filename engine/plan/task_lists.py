"""Choosing tasks for a list."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from gsd_journal.domain.core.actors import is_meant
from gsd_journal.domain.core.items import Task, Unit
from gsd_journal.domain.core.priorities import priority_of
from gsd_journal.domain.core.state import State, lineage
from gsd_journal.domain.core.values import BadValue
from gsd_journal.domain.plan.readiness import is_discarded, unmet_dependency
from gsd_journal.engine.core.workspace import Workspace
from gsd_journal.engine.plan.work_queue import startable


class TaskFilter(NamedTuple):
    """`None`, or no labels, is any. An empty `assignee` is nobody."""

    assignee: str | None
    labels: Sequence[str]
    priority: int | str | None
    quick: bool

    def apply(self, tasks: Iterable[Task]) -> Iterator[Task]:
        try:
            priority = None if self.priority is None else priority_of(self.priority)
        except ValueError as error:
            raise BadValue(["priority"], str(error)) from None
        labels = {label.strip().casefold() for label in self.labels}
        return (
            task
            for task in tasks
            if priority in (None, task.priority)
            and labels <= {label.casefold() for label in task.labels}
            and (task.quick or not self.quick)
            and (self.assignee is None or is_meant(self.assignee, task.assignee))
        )


def ready_tasks(workspace: Workspace, state: State, within: Unit | None, now: str) -> Iterator[Task]:
    """Those that somebody could take now, most pressing first."""
    found = (state.get(work.uid) for work in startable(workspace, state, within, now))
    return (task for task in found if isinstance(task, Task))


def is_waiting(state: State, task: Task) -> bool:
    line = (unit for unit in lineage(state, task) if isinstance(unit, Unit))
    held = task.status == "blocked" or any(unmet_dependency(state, unit) for unit in line)
    return held and not task.closed and not is_discarded(state, task)
