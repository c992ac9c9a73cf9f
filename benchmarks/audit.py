"""`audit --base` on the same branch over a long history and a short one, and what signing costs a write."""

from pathlib import Path

from benchmarks.harness import Bench, race, seconds
from benchmarks.harness import run as shell
from benchmarks.projects import task_ids, with_history, with_tasks
from gsd_journal.engine import Project


def _proposal(bench: Bench, source: Path, name: str, tasks: list[str], planned: int = 0) -> Path:
    """As CI has it: a fresh clone with no database, on a branch that has finished these tasks and made a decision."""
    author = bench.copy(source, f"{name}-author")
    shell(author, "git", "switch", "-qc", "pr")
    if planned:
        slices = [{"title": f"{s}", "tasks": [{"title": f"{s}.{n}"} for n in range(10)]} for s in range(planned // 10)]
        with Project(author) as project:
            project.plan({"milestones": [{"id": "M900", "title": "More", "slices": slices}]})
    for line in (*(f"task complete {task}" for task in tasks), "decision add Queue", "commit"):
        shell(author, "gsd", *line.split())
    shell(bench.folder, "git", "clone", "-q", "--branch", "pr", author.name, name)
    return bench.folder / name


def _audit(path: Path, *options: str) -> None:
    assert "No faults" in shell(path, "gsd", "audit", *options)


def _signing(bench: Bench) -> Path:
    path, key = bench.copy(with_tasks(bench, 100), "audit-signing"), str(bench.folder / "audit-key")
    shell(path, "ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key)
    for setting in (("gpg.format", "ssh"), ("user.signingKey", key), ("commit.gpgSign", "true")):
        shell(path, "git", "config", *setting)
    shell(path, "gsd", "commit")
    return path


def run(bench: Bench) -> None:
    paths = {
        "long": _proposal(bench, with_history(bench), "audit-long", task_ids(10_000)[-3:]),
        "medium": _proposal(bench, with_tasks(bench, 1000), "audit-medium", task_ids(1000)[-3:]),
        "short": _proposal(bench, with_tasks(bench, 100), "audit-short", task_ids(100)[-3:]),
        "large": _proposal(bench, with_tasks(bench, 100), "audit-large", task_ids(100)[-3:], planned=5000),
    }
    took = race({name: lambda path=path: _audit(path, "--base", "origin/main") for name, path in paths.items()})
    bench.ratio("`audit --base`, same branch: 1,600 events / 170", took["medium"], took["short"], at_most=1.5)
    bench.ratio("`audit --base`, same branch: 100,000 events / 170", took["long"], took["short"], at_most=1.5)
    bench.ratio("`audit --base`, same history: 5,500 new events / 5", took["large"], took["short"])
    bench.ratio("`audit --base` / `audit`, at 100,000 events", took["long"], seconds(lambda: _audit(paths["long"])))
    places = {"signing": _signing(bench), "plain": bench.copy(with_tasks(bench, 100), "audit-plain")}
    took = race({name: lambda path=path: shell(path, "gsd", "quick", "Typo") for name, path in places.items()}, 31)
    bench.ratio("`quick` where git signs / where it does not", took["signing"], took["plain"], at_most=1.05)
