"""The projects that the benchmarks run on. They are built through the engine's own rules and write path."""

from collections.abc import Iterator
from itertools import product
from pathlib import Path

from benchmarks.harness import Bench, run
from gsd_journal.domain.core.event import Context, Deciding
from gsd_journal.domain.core.items import Unit
from gsd_journal.domain.core.state import find
from gsd_journal.domain.plan import completion, editing
from gsd_journal.domain.records import registers
from gsd_journal.engine import Project

WORDS = ["invoice", "tax", "ledger", "refund", "export", "draft", "customer", "payment", "report", "receipt", "audit"]


def task_ids(count: int) -> list[str]:
    """Milestones of ten slices of ten tasks."""
    places = product(range(1, count // 100 + 1), range(10), range(1, 11))
    return [f"M{m:03d}/S{s + 1:02d}/T{s * 10 + t:02d}" for m, s, t in places]


def open_tasks(count: int) -> Iterator[str]:
    return iter(task_ids(count)[count // 2 :])


def with_tasks(bench: Bench, count: int) -> Path:
    """A committed project whose first half is done. Copy it before changing it."""

    def build(path: Path) -> None:
        with _planned(path, count) as project:
            for start in range(0, count // 2, 10):
                _finish(project, task_ids(count)[start : start + 10], edits=0)
        _commit(path)

    return bench.prepared(f"tasks-{count}", build)


def with_history(bench: Bench) -> Path:
    """A committed project of 10,000 tasks and a little over 100,000 events. Copy it before changing it."""

    def build(path: Path) -> None:
        with _planned(path, 10_000) as project:
            tasks = task_ids(10_000)
            for start in range(0, 9_900, 10):
                _finish(project, tasks[start : start + 10], edits=8)
        _commit(path)

    return bench.prepared("history", build)


def _planned(path: Path, count: int) -> Project:
    def task(number: int) -> dict[str, object]:
        word = WORDS[number % len(WORDS)]
        return {"title": f"Build {word} part {number}", "files": [f"src/{word}/part{number}.py"], "verify": "true"}

    def slice_(number: int) -> dict[str, object]:
        return {"title": f"Slice {number}", "tasks": [task(number * 10 + n) for n in range(10)]}

    project = Project.init(path)
    project.plan(
        {
            "milestones": [
                {"title": f"Goal {m}", "slices": [slice_(m * 10 + s) for s in range(10)]} for m in range(count // 100)
            ]
        }
    )
    return project


def _finish(project: Project, tasks: list[str], edits: int) -> None:
    """Finish a slice's tasks, the slice and perhaps its milestone. One command for all keeps the building short."""

    def rule(context: Context) -> Deciding[None]:
        for name in tasks:
            for edit in range(edits):
                text = f"Revision {edit} of the {WORDS[edit]} notes for {name}"
                yield from editing.edit(context, find(context.state, Unit, name), {"description": text})
            yield from completion.complete(context, find(context.state, Unit, name), {"summary": f"Finished {name}"})
        milestone, slice_, _ = tasks[0].split("/")
        yield from completion.complete(context, find(context.state, Unit, f"{milestone}/{slice_}"), {})
        if slice_ == "S10":
            yield from registers.add_decision(context, {"title": f"Storage for {milestone}", "choice": "SQLite"})
            yield from completion.complete(context, find(context.state, Unit, milestone), {})

    project._workspace.write(rule)


def _commit(path: Path) -> None:
    run(path, "git", "add", "-A")
    run(path, "git", "commit", "-q", "-m", "Plan")
    run(path, "gsd", "status")
