"""Timing things against each other, and reporting the result beside its target."""

import os
import shutil
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from itertools import accumulate
from math import comb
from pathlib import Path
from statistics import median
from typing import Self, TypeVar

K = TypeVar("K")
Action = Callable[[], object]
# A child's peak memory starts at its parent's, so the command is started from a process that is small.
_PEAK = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True); "
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


ENOUGH_ROUNDS, ENOUGH_SECONDS = 7, 10


class Timing(float):
    """The median seconds of some rounds."""

    rounds: tuple[float, ...]

    def __new__(cls, rounds: Iterable[float]) -> Self:
        kept = tuple(rounds)
        timing = super().__new__(cls, median(kept))
        timing.rounds = kept
        return timing


class Bench:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.verdicts: Counter[str] = Counter()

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
        """Report `ours / theirs`, both in seconds. Two timings are compared round by round."""
        ratios = [ours / theirs]
        if isinstance(ours, Timing) and isinstance(theirs, Timing):
            ratios = [one / other for one, other in zip(ours.rounds, theirs.rounds, strict=False)]
        low, high = _bounds_of_median(ratios)
        figure = f"{median(ratios):.2f}x" + (f" ({low:.2f} to {high:.2f}, {len(ratios)} rounds)" if ratios[1:] else "")
        target = f"≤ {at_most:.3g}x" if at_most else f"≥ {at_least:g}x" if at_least else ""
        met = [bound <= at_most if at_most else bound >= (at_least or 0) for bound in (low, high)]
        self._row(what, f"{_spell(ours)} / {_spell(theirs)}", figure, target, *met)

    def memory(self, what: str, mebibytes: float, *, under: float) -> None:
        self._row(what, "peak", f"{mebibytes:.0f} MiB", f"< {under:g} MiB", mebibytes < under)

    def size(self, what: str, size: int, *, under: int) -> None:
        self._row(what, "as sent", f"{size / 1000:.0f} kB", f"< {under / 1000:g} kB", size < under)

    def remark(self, what: str, text: str) -> None:
        self._row(what, text, "", "")

    def skip(self, what: str, why: str) -> None:
        self.remark(what, f"skipped: {why}")

    def _row(self, what: str, measured: str, figure: str, target: str, *met: bool) -> None:
        verdict = "" if not target else "met" if all(met) else "too close to call" if any(met) else "missed"
        self.verdicts[verdict] += 1
        print(f"| {what} | {measured} | {figure} | {target} | {verdict} |", flush=True)


def _bounds_of_median(values: list[float]) -> tuple[float, float]:
    """Where the true median lies with 95% confidence, by the sign test. Under six values, it is only their range."""
    ranked, count = sorted(values), len(values)
    tails = accumulate(comb(count, below) / 2**count for below in range(count))
    outside = max(sum(tail <= 0.025 for tail in tails) - 1, 0)
    return ranked[outside], ranked[-1 - outside]


def run(folder: Path, *command: str) -> str:
    done = subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{' '.join(command)} exited {done.returncode}: {done.stderr[-2000:]}")
    return done.stdout


def seconds(action: Action) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def race(actions: Mapping[K, Action], rounds: int = 31, warm_up: int = 1) -> dict[K, Timing]:
    """They take turns, so that a slow spell of the machine falls on all alike. A slow one stops early."""
    for action in [*actions.values()] * warm_up:
        action()
    os.sync()
    times: dict[K, list[float]] = {name: [] for name in actions}
    for _ in range(rounds):
        for name, taken in times.items():
            if len(taken) < ENOUGH_ROUNDS or sum(taken) < ENOUGH_SECONDS:
                taken.append(seconds(actions[name]))
    return {name: Timing(taken) for name, taken in times.items()}


def peak_mebibytes(folder: Path, *command: str) -> float:
    return int(run(folder, sys.executable, "-c", _PEAK, *command)) / (2**20 if sys.platform == "darwin" else 2**10)


def _spell(duration: float) -> str:
    return f"{duration:.2f} s" if duration >= 1 else f"{duration * 1000:.{0 if duration >= 0.02 else 2}f} ms"
