"""All that the dashboard shows at one moment, as the engine gives it."""

from typing import NamedTuple

from gsd_journal.engine import Project
from gsd_journal.engine.history.log import LogEntry
from gsd_journal.engine.parallel.worker_status import ParallelStatus
from gsd_journal.engine.plan.board import BoardCard
from gsd_journal.engine.plan.work_queue import ReadyWork

EVENTS = 50


class DashboardData(NamedTuple):
    milestones: list[BoardCard]
    parallel: ParallelStatus
    startable: list[ReadyWork]
    events: list[LogEntry]


def take(project: Project) -> DashboardData:
    parallel = project.parallel
    return DashboardData(project.board(), parallel.status(), parallel.startable(), project.history.log(limit=EVENTS))
