"""Which milestone or quick task a run takes next."""

from collections.abc import Iterator, Sequence
from itertools import chain

from gsd_journal.domain.core.items import Task, Unit
from gsd_journal.domain.core.priorities import PRIORITIES, URGENT
from gsd_journal.domain.core.state import State, lineage
from gsd_journal.domain.plan import holds, schedule
from gsd_journal.engine.core.workspace import Workspace
from gsd_journal.engine.parallel import merge_queue


class Turns:
    """Urgent quick tasks come before the milestones, and the other quick tasks after them.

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
                self._quick_tasks(state, URGENT),
                merge_queue.finished(self._workspace, state, pushed=False),
                schedule.workable_milestones(state),
                self._quick_tasks(state, PRIORITIES[len(URGENT) :]),
            )
            return next((unit for unit in due if self._only in (None, unit.uid) and self._has_news(state, unit)), None)

    def end(self, unit: Unit, *, stuck: bool) -> None:
        with self._workspace.reading() as state:
            self.taken[unit.uid] = len(holds.asking(state, unit)) if stuck else None
            for waiting in state.referrers(unit.uid) if unit.quick and not stuck else ():
                self.taken.pop(lineage(state, waiting)[0].uid, None)

    def _quick_tasks(self, state: State, priorities: Sequence[str]) -> Iterator[Task]:
        found = () if self._only else (task for each in priorities for task in schedule.quick_tasks(state, each))
        return (task for task in found if task.is_for(self._workspace.actor))

    def _has_news(self, state: State, unit: Unit) -> bool:
        if unit.uid not in self.taken:
            return True
        asked = self.taken[unit.uid]
        return not unit.closed if asked is None else len(holds.asking(state, unit)) < asked
