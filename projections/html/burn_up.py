"""The burn-up: how the plan has grown, how much of it is done, and what that has cost, over time.

It goes by the dates of the tasks that are in the plan now, so a migrated project shows its days in the other tool.
"""

from bisect import bisect_right
from collections.abc import Sequence
from datetime import datetime
from itertools import accumulate
from typing import NamedTuple

from gsd_journal.domain.core.items import Milestone, Slice, Task
from gsd_journal.domain.core.state import State
from gsd_journal.domain.runs.attempts import Attempt
from gsd_journal.projections.html.templates import instant

WIDTH, HEIGHT = 400, 100
Step = tuple[datetime, float]


class Curve(NamedTuple):
    path: str
    """SVG path data, in a box of `WIDTH` by `HEIGHT`."""
    last: float


class BurnUp(NamedTuple):
    start: datetime
    end: datetime
    planned: Curve
    done: Curve
    cost: Curve

    def across(self, time: str) -> float:
        """Where a time stands on it, from 0 to `WIDTH`."""
        then = min(max(instant(time) or self.start, self.start), self.end)
        return round(WIDTH * ((then - self.start) / (self.end - self.start)), 1)


def of(state: State, now: str) -> BurnUp | None:
    """Work that was skipped or discarded is left out."""
    discarded = {row.uid for top in state.each(Milestone, status=("skipped",)) for row in state.lines(Slice, top.uid)}
    planned: list[Step] = []
    done: list[Step] = []
    for task in state.each(Task, None):
        added = instant(task.created_in_source) or instant(task.created)
        if added and task.status != "skipped" and task.parent not in discarded:
            finished = instant(task.completed) or added
            done += [(finished, 1)] if task.status == "complete" else []
            planned.append((min(added, finished) if task.status == "complete" else added, 1))
    runs = ((instant(run.ended or run.created), run.cost) for run in state.each(Attempt, None, gone=True))
    costs = [(time, cost) for time, cost in runs if time and cost]
    times = [time for time, _ in (*planned, *done, *costs)]
    start, end = min(times, default=None), max(filter(None, (*times, instant(now))))
    if start is None or start >= end:
        return None
    marks = [start + (end - start) * (x / WIDTH) for x in range(WIDTH)] + [end]
    tasks = [_curve(steps, marks, len(planned)) for steps in (planned, done)]
    return BurnUp(start, end, tasks[0], tasks[1], _curve(costs, marks, sum(cost for _, cost in costs)))


def _curve(steps: list[Step], marks: Sequence[datetime], top: float) -> Curve:
    steps.sort()
    times, totals = [time for time, _ in steps], list(accumulate((amount for _, amount in steps), initial=0.0))
    heights = [round(HEIGHT * (1 - totals[bisect_right(times, mark)] / (top or 1)), 1) for mark in marks]
    rises = (f"H{x}V{y:g}" for x, y in enumerate(heights) if y != (heights[x - 1] if x else HEIGHT))
    return Curve(f"M0 {HEIGHT}{''.join(rises)}H{WIDTH}", totals[-1])
