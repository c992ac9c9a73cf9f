"""Everyday commands among many quick tasks, against the same among few."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import count
from pathlib import Path

from benchmarks import harness
from benchmarks.harness import Bench, race
from benchmarks.projects import WORDS
from gsd_journal.domain.core.event import Context, Deciding
from gsd_journal.domain.core.items import Task
from gsd_journal.domain.core.state import find
from gsd_journal.domain.plan import completion, editing, quick
from gsd_journal.domain.records import comments
from gsd_journal.engine import Project

MANY, FEW = 5000, 100
COMMANDS: dict[str, Callable[[str], tuple[str, ...]]] = {
    "next": lambda task: ("next",),
    "quick": lambda task: ("quick", "Fix a typo"),
    "note": lambda task: ("note", task, "Half done"),
    "task complete": lambda task: ("task", "complete", task, "--summary", "Fixed"),
}


def run(bench: Bench) -> None:
    paths = prepared(bench)
    for name, arguments in COMMANDS.items():
        times = race({size: partial(_once, path, arguments, _open_tasks()) for size, path in paths.items()})
        bench.ratio(f"`{name}`: {MANY:,} quick tasks / {FEW}", times[MANY], times[FEW], at_most=1.5)
    times = race({size: partial(harness.run, path, "gsd", "next", "--mine") for size, path in paths.items()})
    bench.ratio(f"`next --mine`, which finds none: {MANY:,} quick tasks / {FEW}", times[MANY], times[FEW])


def prepared(bench: Bench) -> dict[int, Path]:
    return {size: bench.prepared(f"quick-{size}", partial(_build, size)) for size in (MANY, FEW)}


def _once(path: Path, arguments: Callable[[str], tuple[str, ...]], tasks: Iterator[str]) -> None:
    harness.run(path, "gsd", *arguments(next(tasks)))


def _open_tasks() -> Iterator[str]:
    return (f"Q{number:03d}" for number in count(4, 4))


def _build(size: int, path: Path) -> None:
    """Of every four, one is done, one is captured, one waits for that and is another person's, and one is free."""

    def adding(context: Context) -> Deciding[None]:
        state = context.state
        for number in range(1, size + 1):
            word, last = WORDS[number % len(WORDS)], f"Q{number - 1:03d}"
            fields = {"title": f"Mend {word} {number}", "description": f"The {word} is wrong. " * 4}
            fields |= {"priority": str(number % 5), "labels": word}
            if number % 4 == 2:
                yield from quick.capture(context, fields["title"], find(state, Task, last), fields)
            elif number % 4 == 3:
                yield from editing.add(context, Task, None, fields | {"assignee": "other"}, depends_on=[last])
            else:
                yield from editing.add(context, Task, None, fields)
            task = find(state, Task, f"Q{number:03d}")
            if number % 4 == 1:
                yield from comments.note(context, task, "Seen in production")
                yield from completion.complete(context, task, {"summary": f"Mended the {word}"})

    with Project.init(path) as project:
        project._workspace.write(adding)
    for command in (("git", "add", "-A"), ("git", "commit", "-q", "-m", "Plan"), ("gsd", "status")):
        harness.run(path, *command)
