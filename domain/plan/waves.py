"""A slice's tasks in waves: those of one wave can run at the same time."""

import posixpath
from collections import defaultdict
from collections.abc import Sequence
from heapq import heapify, heappop, heappush

from gsd_journal.domain.core.items import Item, Slice, Task
from gsd_journal.domain.core.state import State


class Wave(Item):
    """Tasks that were run together, in the milestone that is its `parent`. It is `pending` until the hooks pass."""

    kind = "wave"
    base: str = ""
    """The commit that it started from."""


def written_by(task: Task) -> set[str]:
    return set(map(posixpath.normpath, task.files + task.outputs))


def read_by(task: Task) -> set[str]:
    return set(map(posixpath.normpath, task.inputs))


def clash(one: Task, other: Task) -> bool:
    """Whether one of them changes a file that the other names."""
    return bool(written_by(one) & (written_by(other) | read_by(other)) or read_by(one) & written_by(other))


def promised_inputs(state: State, slice_: Slice, tasks: Sequence[Task]) -> list[tuple[Task, str, Task]]:
    """Each input of these tasks that an earlier task was to produce: who needs it, its path, and who owed it."""
    needs = [(task, path) for task in tasks for path in sorted(read_by(task))]
    if not needs:
        return []
    place = {task.uid: number for number, wave in enumerate(waves(state, slice_)) for task in wave}
    first = min(place[task.uid] for task in tasks)
    everything = (task for line in state.lines(Slice, slice_.parent) for task in state.each(Task, line.uid))
    earlier = (task for task in everything if place.get(task.uid, -1 if task.closed else first) < first)
    producers = {posixpath.normpath(path): task for task in earlier for path in task.outputs}
    return [(task, path, producers[path]) for task, path in needs if path in producers]


def waves(state: State, slice_: Slice) -> list[list[Task]]:
    """Each task comes after those it depends on, and shares no wave with a task that names one of its files.

    Finished tasks keep their place, so that the waves do not shift while they run. Skipped ones have none.
    """
    tasks = [task for task in state.each(Task, slice_.uid) if task.status != "skipped"]
    place = {task.uid: index for index, task in enumerate(tasks)}
    waiting = [sum(uid in place for uid in task.depends_on) for task in tasks]
    dependents = defaultdict(list)
    for index, task in enumerate(tasks):
        for uid in task.depends_on:
            dependents[uid].append(index)
    free = [index for index, count in enumerate(waiting) if not count]
    heapify(free)
    wave_of: dict[str, int] = {}
    written: dict[str, int] = {}
    read: dict[str, int] = {}
    result: list[list[Task]] = []
    while free:
        task = tasks[heappop(free)]
        writes, reads = written_by(task), read_by(task)
        before = [wave_of.get(uid, -1) for uid in task.depends_on]
        before += [written.get(path, -1) for path in writes | reads] + [read.get(path, -1) for path in writes]
        wave = wave_of[task.uid] = 1 + max(before, default=-1)
        written |= dict.fromkeys(writes, wave)
        read |= {path: max(wave, read.get(path, -1)) for path in reads}
        if wave == len(result):
            result.append([])
        result[wave].append(task)
        for index in dependents[task.uid]:
            waiting[index] -= 1
            if not waiting[index]:
                heappush(free, index)
    return result
