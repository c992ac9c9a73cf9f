"""What one command costs: against the imports it cannot avoid, and at 10,000 tasks against 100."""

import sys
import uuid
from functools import partial
from itertools import count

from eventsourcing.persistence import StoredEvent
from eventsourcing.sqlite import SQLiteApplicationRecorder, SQLiteDatastore

from benchmarks import harness
from benchmarks.harness import Action, Bench, peak_mebibytes, race
from benchmarks.projects import open_tasks, with_tasks
from gsd_journal.engine import Project

SMALL, LARGE = 100, 10_000
READ_FLOOR = "import click, sqlite3, json"
WRITE_FLOOR = "import click, eventsourcing.sqlite, pydantic\nclass Model(pydantic.BaseModel):\n    title: str"


def run(bench: Bench) -> None:
    _command_line(bench)
    _python_api(bench)


def _command_line(bench: Bench) -> None:
    actions: dict[object, Action] = {
        floor: partial(harness.run, bench.folder, sys.executable, "-c", floor) for floor in (READ_FLOOR, WRITE_FLOOR)
    }
    for size in (SMALL, LARGE):
        path, tasks = bench.copy(with_tasks(bench, size), f"commands-{size}"), open_tasks(size)
        gsd = partial(harness.run, path, "gsd")
        actions["status", size], actions["next", size] = partial(gsd, "status"), partial(gsd, "next")
        actions["task complete", size] = lambda gsd=gsd, tasks=tasks: gsd("task", "complete", next(tasks))
        actions["task add", size] = partial(gsd, "task", "add", f"M{size // 100:03d}/S10", "One more")
    took = race(actions, rounds=45)
    bench.ratio(f"`status` / `{READ_FLOOR}`", took["status", LARGE], took[READ_FLOOR], at_most=1.5)
    for name in ("task complete", "task add"):
        bench.ratio(f"`{name}` / its bare imports", took[name, LARGE], took[WRITE_FLOOR], at_most=1.25)
    for name in ("status", "next", "task complete", "task add"):
        bench.ratio(f"`{name}`, 10,000 tasks / 100", took[name, LARGE], took[name, SMALL], at_most=1.3)
    for command in (["status"], ["task", "complete", next(tasks)]):
        bench.memory(f"`{' '.join(command[:2])}` at 10,000 tasks", peak_mebibytes(path, "gsd", *command), under=60)


def _python_api(bench: Bench) -> None:
    recorder = SQLiteApplicationRecorder(SQLiteDatastore(str(bench.folder / "append.db")))
    recorder.create_table()
    stream, versions = uuid.uuid4(), count(1)
    actions: dict[object, Action] = {
        "append": lambda: recorder.insert_events([StoredEvent(stream, next(versions), "task.completed", b"{}" * 150)])
    }
    for size in (SMALL, LARGE):
        project, tasks = Project.open(bench.copy(with_tasks(bench, size), f"api-{size}")), open_tasks(size)
        actions[size] = lambda project=project, tasks=tasks: project.tasks.complete(next(tasks), "Done")
    took = race(actions, rounds=45, warm_up=3)
    bench.ratio("a completion through the API / one durable append", took[LARGE], took["append"], at_most=10)
    bench.ratio("a completion through the API, 10,000 tasks / 100", took[LARGE], took[SMALL], at_most=1.3)
