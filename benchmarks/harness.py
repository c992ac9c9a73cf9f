"""Timing things against each other, and reporting the result beside its target."""

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from statistics import median
from typing import TypeVar

K = TypeVar("K")
Action = Callable[[], object]
# A child's peak memory starts at its parent's, so the command is started from a process that is small.
_PEAK = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True); "
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


class Bench:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.targets = self.missed = 0

    def repository(self, name: str) -> Path:
        """A new git repository with one commit."""
        path = self.folder / name
        path.mkdir()
        for arguments in (
            "init -q -b main",
            "config user.name bench",
            "config user.email bench@example.invalid",
            "config commit.gpgsign false",
            "config gc.auto 0",
            "commit -q --allow-empty -m Start",
        ):
            run(path, "git", *arguments.split())
        return path

    def prepared(self, name: str, build: Callable[[Path], None]) -> Path:
        """A repository that `build` fills the first time it is asked for."""
        if not (self.folder / name).exists():
            build(self.repository(name))
        return self.folder / name

    def copy(self, source: Path, name: str) -> Path:
        shutil.rmtree(self.folder / name, ignore_errors=True)
        return Path(shutil.copytree(source, self.folder / name, symlinks=True))

    def ratio(
        self, what: str, ours: float, theirs: float, *, at_most: float | None = None, at_least: float | None = None
    ) -> None:
        """Report `ours / theirs`, both in seconds."""
        value = ours / theirs
        target = f"≤ {at_most:g}x" if at_most else f"≥ {at_least:g}x" if at_least else ""
        met = value <= at_most if at_most else value >= at_least if at_least else None
        self._row(what, f"{_spell(ours)} / {_spell(theirs)}", f"{value:.2f}x", target, met)

    def memory(self, what: str, mebibytes: float, *, under: float) -> None:
        self._row(what, "peak", f"{mebibytes:.0f} MiB", f"< {under:g} MiB", mebibytes < under)

    def size(self, what: str, size: int, *, under: int) -> None:
        self._row(what, "as sent", f"{size / 1000:.0f} kB", f"< {under / 1000:g} kB", size < under)

    def skip(self, what: str, why: str) -> None:
        self._row(what, why, "", "", None)

    def _row(self, what: str, measured: str, figure: str, target: str, met: bool | None) -> None:
        self.targets += met is not None
        self.missed += met is False
        verdict = {True: "met", False: "**missed**", None: ""}[met]
        print(f"| {what} | {measured} | {figure} | {target} | {verdict} |", flush=True)


def run(folder: Path, *command: str) -> str:
    done = subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{' '.join(command)} exited {done.returncode}: {done.stderr[-2000:]}")
    return done.stdout


def seconds(action: Action) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def race(actions: Mapping[K, Action], rounds: int = 15, warm_up: int = 1) -> dict[K, float]:
    """The median seconds of each. They take turns, so that a slow spell of the machine falls on all alike."""
    os.sync()
    times = [{name: seconds(action) for name, action in actions.items()} for _ in range(warm_up + rounds)]
    return {name: median(each[name] for each in times[warm_up:]) for name in actions}


def peak_mebibytes(folder: Path, *command: str) -> float:
    return int(run(folder, sys.executable, "-c", _PEAK, *command)) / (2**20 if sys.platform == "darwin" else 2**10)


def _spell(duration: float) -> str:
    return f"{duration:.2f} s" if duration >= 1 else f"{duration * 1000:.{0 if duration >= 0.02 else 2}f} ms"
