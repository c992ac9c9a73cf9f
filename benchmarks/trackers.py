"""Migrating each tool's largest tracker, and ten times its size.

GSD_TRACKERS may name a folder of real ones, as folders or `.tar.gz` files. Without it, a generated one stands in.
"""

import json
import re
import shutil
from collections.abc import Callable
from pathlib import Path

from benchmarks import harness
from benchmarks.harness import Bench, Timing, seconds
from benchmarks.migration import migrating, unpacked
from gsd_journal.adapters.importers.trackers import locations
from gsd_journal.engine import Project

_COPIES = range(1, 10)
_PROPORTION = 12


def run(bench: Bench) -> None:
    projects = sorted(unpacked(bench, "GSD_TRACKERS"), key=_items) or [_generate(bench.folder / "generated")]
    largest = {found.tool: project for project in projects for found in locations.within(project)}
    for tool, project in largest.items():
        tenfold = bench.copy(project, f"tenfold-{tool}")
        _GROW[tool](locations.within(tenfold)[0].path)
        what = f"{_items(tenfold):,} items of {locations.TOOLS[tool].title} / {_items(project):,}"
        rounds = [(*_costs(bench, tenfold), *_costs(bench, project)) for _ in range(3)]
        first, again, first_small, again_small = map(Timing, zip(*rounds, strict=True))
        bench.ratio(f"migrating {what}", first, first_small, at_most=_PROPORTION)
        bench.ratio("a second run of the same", again, again_small, at_most=_PROPORTION)
        bench.memory(
            "the larger", harness.peak_mebibytes(bench.copy(tenfold, "peak"), "gsd", "migrate", "-y"), under=1024
        )


def _costs(bench: Bench, source: Path) -> tuple[float, float]:
    first = migrating(bench, source, as_command=True)
    return first, seconds(lambda: harness.run(bench.folder / "migrating", "gsd", "migrate", "--yes"))


def _items(folder: Path) -> int:
    with Project(folder, actor="bench") as project:
        counts = project.migration.migrate(dry_run=True)["counts"]
    return sum(counts[name] for name in ("milestones", "slices", "tasks", "quick_tasks"))


def _generate(root: Path) -> Path:
    """3,000 issues of beads. Of each ten, the first has the next four in it, and the last five go in turn."""
    (root / ".beads").mkdir(parents=True)
    with (root / ".beads/issues.jsonl").open("w") as file:
        for n in range(3000):
            id = f"shop-{n // 10}.{n % 10}" if 0 < n % 10 < 5 else f"shop-{n // 10}" if n % 10 == 0 else f"shop-q{n}"
            waits = [f"shop-q{n - 1}"] if n % 10 > 5 else []
            row = {"id": id, "title": f"Part {n}", "description": "Check each row. " * 40, "blockedBy": waits}
            print(json.dumps(row | {"status": "closed" if n < 2000 else "open"}), file=file)
    return root


def _grow_beads(folder: Path) -> None:
    text = (path := folder / "issues.jsonl").read_text().rstrip() + "\n"
    named = re.compile("|".join({json.loads(line)["id"].partition("-")[0] + "-" for line in text.splitlines()}))
    path.write_text(text + "".join(named.sub(rf"\g<0>c{copy}-", text) for copy in _COPIES))


def _grow_backlog(folder: Path) -> None:
    for path in list(folder.rglob("*-*.md")):
        for copy in _COPIES:
            text = re.sub(r"(?i)\b(back|task|draft|m|decision)-(?=\d)", rf"\g<0>{copy}000", path.read_text())
            path.with_name(f"{copy}-{path.name}").write_text(text)


def _grow_taskmaster(path: Path) -> None:
    tags = json.loads(path.read_text())
    path.write_text(
        json.dumps(tags | {f"{name}-{copy}": tag for copy in _COPIES for name, tag in tags.items()}, indent=2)
    )


def _grow_speckit(folder: Path) -> None:
    for feature in [each for each in folder.iterdir() if each.is_dir()]:
        for copy in _COPIES:
            shutil.copytree(feature, feature.with_name(f"{copy}{feature.name}"))


_GROW: dict[str, Callable[[Path], None]] = {
    "beads": _grow_beads,
    "backlog": _grow_backlog,
    "taskmaster": _grow_taskmaster,
    "speckit": _grow_speckit,
}
