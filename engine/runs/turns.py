"""Which milestone or quick task a run takes next."""

from collections.abc import Iterator, Sequence
from itertools import chain

from gsd_journal.domain.core.items import Task, Unit
from gsd_journal.domain.core.priorities import PRIORITIES, URGENT, USUAL
from gsd_journal.domain.core.state import State, lineage, units
from gsd_journal.domain.plan import holds, schedule
from gsd_journal.domain.plan.readiness import obstacle, unmerged_dependency
from gsd_journal.engine.core.workspace import Workspace
from gsd_journal.engine.parallel import merge_queue
from gsd_journal.engine.runs.local_facts import absent_code
from gsd_journal.journal.views.current import Views


class Turns:
    """What holds an urgent task comes first, then the milestones, and then the other quick tasks.

    A milestone is taken whole, after those quick tasks that it needs and that are ready, so that its branch has them.

    One that was stuck gets another turn once a question in it is answered, or a quick task that it needs is closed. One
    that was finished does once it is opened again.
    """

    def __init__(self, workspace: Workspace, only: str | None) -> None:
        self._workspace, self._only = workspace, only
        self.taken: dict[str, int | None] = {}
        """By uid, the number of questions that each was stuck with, or nothing for one that was finished."""

    def next(self) -> Unit | None:
        with self._workspace.reading() as state:
            due: Iterator[Unit] = chain(
                merge_queue.finished(self._workspace, state, pushed=False),
                *(chain(self._milestones(state, each), self._quick_tasks(state, [each])) for each in URGENT),
                self._milestones(state, USUAL),
                self._quick_tasks(state, PRIORITIES[len(URGENT) :]),
            )
            return next((unit for unit in due if self._only in (None, unit.uid) and self._has_news(state, unit)), None)

    def end(self, unit: Unit, *, stuck: bool) -> None:
        with self._workspace.reading() as state:
            self.taken[unit.uid] = len(holds.asking(state, unit)) if stuck else None
            for waiting in state.referrers(unit.uid) if unit.quick and not stuck else ():
                self.taken.pop(lineage(state, waiting)[0].uid, None)

    def _milestones(self, state: Views, priority: str) -> Iterator[Unit]:
        for milestone in schedule.workable_milestones(state):
            if priority == USUAL or priority in state.priorities(milestone.uid):
                yield from self._groundwork(state, state.quick_tasks_needed_in(milestone.uid))
                yield milestone

    def _groundwork(self, state: State, needed: Sequence[Unit]) -> Iterator[Task]:
        """Those of these quick tasks that are ready, and of those that they need in turn."""
        waiting, seen = list(needed), set()
        for task in waiting:
            if isinstance(task, Task) and task.quick and task.status == "pending" and task.uid not in seen:
                seen.add(task.uid)
                waiting += units(state, task.depends_on)
                if self._can_do(state, task):
                    yield task

    def _quick_tasks(self, state: State, priorities: Sequence[str]) -> Iterator[Task]:
        found = () if self._only else (task for each in priorities for task in schedule.quick_tasks(state, each))
        return (task for task in found if self._can_do(state, task))

    def _can_do(self, state: State, task: Task) -> bool:
        if not task.is_for(self._workspace.actor) or obstacle(state, task):
            return False
        return not (task.depends_on and unmerged_dependency(state, task, absent_code(self._workspace, state)))

    def _has_news(self, state: State, unit: Unit) -> bool:
        if unit.uid not in self.taken:
            return True
        asked = self.taken[unit.uid]
        return not unit.closed if asked is None else len(holds.asking(state, unit)) < asked
