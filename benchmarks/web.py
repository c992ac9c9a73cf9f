"""The live board: its first page in a large project against a small one, and how soon a page hears of a write."""

import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

from benchmarks import projects, quick
from benchmarks.harness import Bench, Timing, seconds
from gsd_journal.engine import Project

_ROUNDS = 41
_open = build_opener(ProxyHandler({})).open


def run(bench: Bench) -> None:
    planned = {count: projects.with_tasks(bench, count) for count in (10_000, 100)}
    large = _compare(bench, "10,000 tasks / 100", *planned.values(), at_most=2)
    _compare(bench, f"{quick.MANY:,} quick tasks / {quick.FEW}", *quick.prepared(bench).values())
    with _serving(large) as (address, project):
        files = ("", "board.css", "morph.js", "board.js")
        size = sum(len(_fetch(address.replace("/?", f"/{name}?"))) for name in files)
        bench.size("The first page with its style and scripts, at 10,000 tasks", size, under=300_000)
        page, past = (_median(url) for url in (address, f"{address}&at=10000"))
        bench.ratio("The board at an earlier moment / now, at 10,000 tasks", past, page)
        bench.ratio(
            "From a write to the page that shows it, at worst / a second", _delay(address, project), 1, at_most=1
        )


def _compare(bench: Bench, what: str, large: Path, small: Path, at_most: float | None = None) -> Path:
    """Each page follows a write, so that nothing of it can have been kept."""
    paths = [bench.copy(path, f"web-{path.name}") for path in (large, small)]
    with ExitStack() as stack:
        served = [stack.enter_context(_serving(path)) for path in paths]

        def after_a_write(address: str, project: Project) -> float:
            project.requirements.add("Fast")
            return seconds(partial(_fetch, address))

        times = [[after_a_write(*each) for each in served] for _ in range(_ROUNDS)]
    bench.ratio(f"The board's first page: {what}", *map(Timing, zip(*times, strict=True)), at_most=at_most)
    return paths[0]


def _median(url: str) -> float:
    return Timing(seconds(partial(_fetch, url)) for _ in range(7))


def _delay(address: str, project: Project) -> float:
    delays = []
    with _open(address.replace("/?", "/changes?")) as stream:
        changes = (line for line in stream if line.startswith(b"data:"))
        next(changes)
        for number in range(10):
            project.tasks.edit(next(projects.open_tasks(10_000)), title=(title := f"Renamed {number}"))
            start = time.perf_counter()
            while next(changes) and title.encode() not in _fetch(address):
                pass
            delays.append(time.perf_counter() - start)
    return max(delays)


@contextmanager
def _serving(path: Path) -> Iterator[tuple[str, Project]]:
    server = subprocess.Popen(["gsd", "web"], cwd=path, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
    with server, Project(path) as project:
        assert server.stdout
        try:
            yield server.stdout.readline().strip(), project
        finally:
            server.terminate()


def _fetch(url: str) -> bytes:
    with _open(url) as response:
        return bytes(response.read())
