"""The commands that go through the whole project: at ten times the size, and against release 1.0."""

from functools import partial
from pathlib import Path

from benchmarks import harness, releases
from benchmarks.harness import Bench, peak_mebibytes, race
from benchmarks.projects import with_tasks

COMMANDS = ("task list", "export", "log", "diff 1", "report", "replay", "doctor")
AGAINST_RELEASE = ("replay", "doctor")
"""The first leaves the views and the documents as that release has them."""
AT_MOST = 12


def run(bench: Bench) -> None:
    def copy(size: int, name: str) -> Path:
        harness.run(path := bench.copy(with_tasks(bench, size), f"sweeps-{name}"), "gsd", "status")
        return path

    gsd, released = releases.current(bench), releases.released(bench)
    ours = {"small": (copy(1_000, "small"), gsd), "large": (copy(10_000, "large"), gsd)}
    theirs = {"released": (copy(10_000, "released"), released)} if released else {}
    for line in COMMANDS:
        entrants = ours | theirs if line in AGAINST_RELEASE else ours
        runs = {name: (path, *words, *line.split()) for name, (path, words) in entrants.items()}
        peak = {name: peak_mebibytes(*each) for name, each in runs.items()}  # which warms up too
        took = race({name: partial(harness.run, *each) for name, each in runs.items()}, rounds=7, warm_up=0)
        bench.ratio(f"`{line}`, 10,000 tasks / 1,000", took["large"], took["small"], at_most=AT_MOST)
        what = f"`{line}` at 10,000 tasks, after {peak['small']:.0f} MiB at 1,000"
        bench.memory(what, peak["large"], under=AT_MOST * round(peak["small"]))
        if "released" in took:
            bench.ratio(f"`{line}` at 10,000 tasks / release 1.0", took["large"], took["released"])
