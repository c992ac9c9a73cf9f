"""Migrating the largest project. GSD_CORPUS may name a folder of real ones, as folders or `.tar.gz` files."""

import os
import shutil
import sys
import tarfile
from collections.abc import Iterator
from pathlib import Path

import mistune

from benchmarks import harness
from benchmarks.harness import Bench, Timing, seconds
from gsd_journal.engine import Project

_ROUNDS = 7
_MILESTONES = 25
_PROSE = (
    "The **importer** reads `src/orders.py`, checks each [row](docs/rows.md) against the *ledger*, and keeps going.\n\n"
    "- A total that differs by a cent is reported with its `order_id`.\n- A missing customer stops the run.\n\n"
)
_PARSE = (
    "import mistune, pathlib; parse = mistune.create_markdown(renderer=None, plugins=['table']); "
    "[parse(path.read_text()) for path in pathlib.Path().rglob('*.md')]"
)


def run(bench: Bench) -> None:
    usual, tenfold = (_generate(bench.folder / f"old-{n}", n) for n in (_MILESTONES, 10 * _MILESTONES))
    if real := list(unpacked(bench, "GSD_CORPUS")):
        chosen = [max(real, key=_bytes), max(real, key=lambda path: len(_documents(path)))]
    else:
        chosen = [usual]
    parse = mistune.create_markdown(renderer=None, plugins=["table"])
    for project in dict.fromkeys(chosen):
        what = f"{len(_documents(project)):,} files of {_bytes(project) / 1e6:.1f} MB ({project.name})"
        rounds = [
            (
                migrating(bench, project),
                seconds(lambda: [parse(path.read_text()) for path in _documents(project)]),  # noqa: B023
                migrating(bench, project, as_command=True),
                seconds(lambda: harness.run(project, sys.executable, "-c", _PARSE)),  # noqa: B023
            )
            for _ in range(_ROUNDS)
        ]
        call, parsing, command, process = map(Timing, zip(*rounds, strict=True))
        bench.ratio(f"migrating {what} / mistune parsing them", call, parsing, at_most=3)
        bench.ratio("the same, each as a whole process", command, process, at_most=3)
    small, large = map(
        Timing, zip(*((migrating(bench, usual), migrating(bench, tenfold)) for _ in range(_ROUNDS)), strict=True)
    )
    bench.ratio(f"migrating {10 * _MILESTONES} milestones / {_MILESTONES}", large, small, at_most=12)


def migrating(bench: Bench, source: Path, as_command: bool = False) -> float:
    path = bench.copy(source, "migrating")
    harness.run(path, "git", "init", "-q")
    os.sync()
    if as_command:
        return seconds(lambda: harness.run(path, "gsd", "migrate", "--yes"))
    with Project(path, actor="bench") as project:
        return seconds(project.migration.migrate)


def unpacked(bench: Bench, variable: str) -> Iterator[Path]:
    """A copy of each project in the folder that this environment variable names."""
    for entry in sorted(Path(named).iterdir()) if (named := os.environ.get(variable)) else ():
        target = bench.folder / variable / entry.name.removesuffix(".tar.gz")
        if entry.name.endswith(".tar.gz"):
            with tarfile.open(entry) as archive:
                archive.extractall(target, filter="data")
            yield target
        elif entry.is_dir():
            yield Path(shutil.copytree(entry, target))


def _documents(project: Path) -> list[Path]:
    return list(project.rglob("*.md"))


def _bytes(project: Path) -> int:
    return sum(path.stat().st_size for path in _documents(project))


def _generate(root: Path, milestones: int) -> Path:
    """A finished project in the nested layout: four slices to a milestone, and three tasks to a slice."""

    def write(path: str, text: str) -> None:
        (root / ".gsd" / path).parent.mkdir(parents=True, exist_ok=True)
        (root / ".gsd" / path).write_text(text)

    def summary(label: str) -> str:
        front = f"---\nid: {label}\nkey_files:\n  - src/orders.py\ncompleted_at: 2026-01-05T10:00:00Z\n---\n\n"
        return f"{front}# {label}: Done\n\n**It works.**\n\n## What Happened\n\n{_PROSE * 8}"

    for m in (f"M{n:03d}" for n in range(1, milestones + 1)):
        slices = [f"- [x] **S0{n}: Slice {n}** `risk:low` `depends:[{f'S0{n - 1}' * (n > 1)}]`\n" for n in range(1, 5)]
        write(f"milestones/{m}/{m}-ROADMAP.md", f"# {m}: Orders\n\n{_PROSE * 6}## Slices\n\n{''.join(slices)}")
        write(f"milestones/{m}/{m}-SUMMARY.md", summary(m))
        for s in ("S01", "S02", "S03", "S04"):
            tasks = [f"- [x] **T0{n}: Task {n}** `est:1h`\n  - Files: `src/orders.py`\n" for n in range(1, 4)]
            write(f"milestones/{m}/slices/{s}/{s}-PLAN.md", f"# {s}: Slice\n\n{_PROSE * 6}## Tasks\n\n{''.join(tasks)}")
            write(f"milestones/{m}/slices/{s}/{s}-SUMMARY.md", summary(s))
            for t in ("T01", "T02", "T03"):
                write(f"milestones/{m}/slices/{s}/tasks/{t}-PLAN.md", f"# {t}: Task\n\n{_PROSE * 5}")
                write(f"milestones/{m}/slices/{s}/tasks/{t}-SUMMARY.md", summary(t))
    rows = "".join(
        f"| D{n:03d} | M001 | data | Store {n} | SQLite | No server | Yes |\n" for n in range(1, 2 * milestones)
    )
    write("DECISIONS.md", f"| # | When | Scope | Decision | Choice | Rationale | Revisable? |\n{'|---' * 7}|\n{rows}")
    return root
