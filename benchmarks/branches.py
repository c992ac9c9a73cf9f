"""The first commands after a switch of branch, and on an old commit, in a large project against a small one."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

from benchmarks.harness import Bench, Timing, seconds
from benchmarks.harness import run as shell
from benchmarks.projects import open_tasks, with_tasks

ROUNDS = 9
SIZES = (10_000, 100)
Timed = Iterator[tuple[str, float]]


def _with_proposals(bench: Bench, size: int) -> Path:
    """A clone that has fetched a teammate's branches, each with a finished task, a new one, a decision and a Rule."""
    host = bench.copy(with_tasks(bench, size), f"branches-host-{size}")
    for number, task in zip(range(ROUNDS), open_tasks(size), strict=False):
        shell(host, "git", "switch", "-qc", f"pr{number}", "main")
        for line in (
            f"task complete {task}",
            f"task add {task[:-4]} More",
            "decision add Queue",
            "knowledge add rule No",
        ):
            shell(host, "gsd", *line.split())
        shell(host, "gsd", "commit")
    shell(host, "git", "switch", "-q", "main")
    shell(bench.folder, "git", "clone", "-q", host.name, clone := f"branches-{size}")
    shell(bench.folder / clone, "gsd", "status")
    return bench.folder / clone


def _gsd(path: Path, line: str) -> float:
    return seconds(lambda: shell(path, "gsd", *line.split()))


def _commit(path: Path) -> None:
    shell(path, "git", "add", "-A")
    shell(path, "git", "commit", "-qm", "Plan")


def _look_at_a_branch(path: Path, number: int, task: str) -> Timed:
    moves = {"to a new branch": f"pr{number}", "back to the trunk": "main", "to one seen before": f"pr{number}"}
    for move, branch in moves.items():
        shell(path, "git", "switch", "-q", branch)
        yield f"`status` after a switch {move}", _gsd(path, "status")
        assert shell(path, "gsd", "decision", "list").count("Queue") == (branch != "main")
    shell(path, "git", "switch", "-q", "main")
    _gsd(path, "status")


def _work_on_an_old_commit(path: Path, number: int, task: str) -> Timed:
    """It lacks three commands."""
    for line in (f"task complete {task}", f"task add {task[:-4]} More", f"decision add Later{number}"):
        _gsd(path, line)
    _commit(path)
    _gsd(path, "status")
    for where, revision in {"on an old commit": "HEAD~", "back from it": "main"}.items():
        shell(path, "git", "checkout", "-q", revision)
        yield f"The first `status` {where}", _gsd(path, "status")
        yield f"The first `task add` {where}", _gsd(path, f"task add {task[:-4]} Another")
        assert f"Later{number}" in (path / ".gsd/DECISIONS.md").read_text()
        _commit(path)


def _compare(bench: Bench, paths: dict[int, Path], round_: Callable[[Path, int, str], Timed]) -> None:
    took: dict[str, dict[int, list[float]]] = defaultdict(lambda: defaultdict(list))
    for number in range(ROUNDS):
        for size, path in paths.items():
            for what, duration in round_(path, number, next(islice(open_tasks(size), number, None))):
                took[what][size].append(duration)
    for what, by_size in took.items():
        large, small = (Timing(by_size[size]) for size in SIZES)
        bench.ratio(f"{what}: 10,000 tasks / 100", large, small, at_most=1.5)


def run(bench: Bench) -> None:
    paths = {size: _with_proposals(bench, size) for size in SIZES}
    _compare(bench, paths, _look_at_a_branch)
    _compare(bench, paths, _work_on_an_old_commit)
