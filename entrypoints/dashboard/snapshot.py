"""All that the dashboard shows at one moment, as the engine gives it."""

from typing import NamedTuple, TypedDict

from gsd_journal.domain.core.items import OPEN, UnitStatus
from gsd_journal.engine import Project
from gsd_journal.engine.display.api import Display
from gsd_journal.engine.display.cards import ColumnName
from gsd_journal.engine.display.lanes import QUICK_LANE, Room
from gsd_journal.engine.history.log import LogEntry
from gsd_journal.engine.parallel.worker_status import ParallelStatus
from gsd_journal.engine.plan.board import BoardCard
from gsd_journal.engine.plan.work_queue import ReadyWork

EVENTS = 50
_ROOM = Room(lanes=20, unfolded=20, open_tasks=500, cards=30, cards_alone=30)
_OPEN: tuple[ColumnName, ...] = ("doing", "ready", "waiting")


class TaskRow(TypedDict):
    id: str
    title: str
    status: UnitStatus
    column: ColumnName
    why: str


class DashboardData(NamedTuple):
    milestones: list[BoardCard]
    parallel: ParallelStatus
    startable: list[ReadyWork]
    events: list[LogEntry]
    tasks: list[TaskRow]
    """The open ones that the first page of a large board would show."""
    open_quick_tasks: int


def take(project: Project) -> DashboardData:
    lanes, parallel = Display(project).lanes(_ROOM), project.parallel
    cards = (card for lane in lanes if lane.columns for name in _OPEN for card in lane.columns[name].cards)
    return DashboardData(
        milestones=project.board(),
        parallel=parallel.status(),
        startable=parallel.startable(),
        events=project.history.log(limit=EVENTS),
        tasks=[
            TaskRow(id=c.id, title=c.title, status=c.status, column=c.column, why=c.why)
            for c in cards
            if c.kind == "task"
        ],
        open_quick_tasks=sum(lane.tasks[status] for lane in lanes if lane.id == QUICK_LANE for status in OPEN),
    )
