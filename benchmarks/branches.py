"""The first `status` after a switch of branch, in a large project against a small one."""

from pathlib import Path
from statistics import median

from benchmarks.harness import Bench, seconds
from benchmarks.harness import run as shell
from benchmarks.projects import open_tasks, with_tasks

ROUNDS = 9
SIZES = (10_000, 100)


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


def _status_on(path: Path, branch: str, decisions: int) -> float:
    shell(path, "git", "switch", "-q", branch)
    took = seconds(lambda: shell(path, "gsd", "status"))
    assert shell(path, "gsd", "decision", "list").count("Queue") == decisions
    return took


def run(bench: Bench) -> None:
    paths = {size: _with_proposals(bench, size) for size in SIZES}
    moves = {"to a new branch": ("pr{}", 1), "back to the trunk": ("main", 0), "to one seen before": ("pr{}", 1)}
    took: dict[tuple[str, int], list[float]] = {(move, size): [] for move in moves for size in SIZES}
    for number in range(ROUNDS):
        for move, (branch, decisions) in moves.items():
            for size, path in paths.items():
                took[move, size].append(_status_on(path, branch.format(number), decisions))
        for path in paths.values():
            _status_on(path, "main", 0)
    for move in moves:
        large, small = (median(took[move, size]) for size in SIZES)
        bench.ratio(f"`status` after a switch {move}: 10,000 tasks / 100", large, small, at_most=1.5)
