"""Counting and listing the work under guidance that has changed, at 100,000 events."""

from functools import partial
from itertools import count

from benchmarks import harness
from benchmarks.harness import Bench, race
from benchmarks.projects import task_ids, with_history
from gsd_journal.engine import Project


def run(bench: Bench) -> None:
    path = bench.copy(with_history(bench), "impact")
    with Project.open(path) as project:
        project.requirements.add("Refunds are logged", owner="M100/S01")
        for task in task_ids(10_000)[9_900:9_910]:
            project.tasks.complete(task)
    gsd, numbers = partial(harness.run, path, "gsd"), count()
    took = race(
        {
            "plain": lambda: gsd("requirement", "update", "R001", "--notes", f"Note {next(numbers)}"),
            "counted": lambda: gsd("requirement", "update", "R001", "--title", f"Title {next(numbers)}"),
            "status": partial(gsd, "status"),
            "listed": partial(gsd, "impact"),
        }
    )
    bench.ratio("a requirement's new title, with 10 tasks under it / its notes", took["counted"], took["plain"])
    bench.ratio("`impact` of that / `status`", took["listed"], took["status"])
