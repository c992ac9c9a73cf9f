"""The rows of the dashboard's main pane: milestones, their slices, the open tasks in those, and the quick tasks."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from gsd_journal.domain.core.items import CLOSED
from gsd_journal.engine import BoardCard, WorkerStatus
from gsd_journal.entrypoints.dashboard.snapshot import DashboardData, TaskRow


class Row(NamedTuple):
    id: str
    """Of its unit. A `heading` or a `remark` has that of the unit above it, or none among the quick tasks."""
    card: BoardCard | None = None
    worker: WorkerStatus | None = None
    task: TaskRow | None = None
    heading: str = ""
    remark: str = ""

    @property
    def milestone(self) -> str:
        return self.id.partition("/")[0] if "/" in self.id or not self.task else ""


def rows(snapshot: DashboardData) -> Iterator[Row]:
    workers = {worker["id"]: worker for worker in snapshot.parallel["workers"]}
    tasks = defaultdict(list)
    for task in snapshot.tasks:
        tasks[task["id"].rpartition("/")[0]].append(Row(task["id"], task=task))
    for milestone in snapshot.milestones:
        yield Row(milestone["id"], milestone, workers.get(milestone["id"]))
        for slice_ in milestone["slices"]:
            yield Row(slice_["id"], slice_)
            yield from tasks[slice_["id"]]
        if milestone["status"] not in CLOSED:
            shown = sum(len(tasks[slice_["id"]]) for slice_ in milestone["slices"])
            yield from _rest(milestone["id"], milestone["tasks"]["total"] - milestone["tasks"]["done"] - shown)
    if snapshot.open_quick_tasks:
        yield Row("", heading="Quick tasks")
        yield from tasks[""]
        yield from _rest("", snapshot.open_quick_tasks - len(tasks[""]))


def _rest(id: str, count: int) -> Iterator[Row]:
    if count > 0:
        yield Row(id, remark=f"… {count:,} more open. To list them: gsd task list {id}".strip())
