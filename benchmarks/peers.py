"""The same three jobs in Backlog.md and in GSD v1's gsd-tools. A peer that is not on the PATH is skipped.

To have both, with Node 22: npm install --global backlog.md get-shit-done-cc
"""

import shutil
from functools import partial
from itertools import count
from pathlib import Path

from benchmarks import harness
from benchmarks.harness import Action, Bench, race
from benchmarks.projects import open_tasks, with_tasks

SIZES = (100, 1000, 10_000)
AHEAD_OF_BACKLOG = {100: 1, 10_000: 15}
_PROJECTS = count()


def run(bench: Bench) -> None:
    installed = {"Backlog.md": shutil.which("backlog") and _backlog, "gsd-tools": gsd_tools_script() and gsd_tools}
    peers = {name: prepare for name, prepare in installed.items() if prepare}
    for name in installed.keys() - peers.keys():
        bench.skip(name, "not installed")
    for size in SIZES if peers else ():
        tools = {"gsd": gsd} | peers
        took = race({(tool, job): act for tool, make in tools.items() for job, act in make(bench, size).items()}, 7)
        for peer in peers:
            for job in ("status", "next", "task complete", "task add"):
                reading = job in ("status", "next")
                targets = {
                    "gsd-tools": 2 if reading else None,
                    "Backlog.md": not reading and AHEAD_OF_BACKLOG.get(size),
                }
                theirs = took[peer, "next" if reading else job]
                bench.ratio(f"{peer} / `{job}`, {size:,} tasks", theirs, took["gsd", job], at_least=targets[peer])


def gsd(bench: Bench, size: int, *program: str) -> dict[str, Action]:
    program = program or ("gsd",)
    path, tasks = bench.copy(with_tasks(bench, size), f"peers-{size}-{Path(program[-1]).name}"), open_tasks(size)
    command = partial(harness.run, path, *program)
    return {
        "status": partial(command, "status"),
        "next": partial(command, "next"),
        "task complete": lambda: command("task", "complete", next(tasks)),
        "task add": partial(command, "task", "add", f"M{size // 100:03d}/S10", "One more"),
    }


def _backlog(bench: Bench, size: int) -> dict[str, Action]:
    path = bench.repository(f"backlog-{size}")
    backlog, numbers = partial(harness.run, path, "backlog"), count(size // 2 + 1)
    backlog("init", "bench", "--defaults", "--integration-mode", "none")
    backlog("config", "set", "remoteOperations", "false")
    for number in range(1, size + 1):
        fields = f"id: TASK-{number}\ntitle: Part {number}\nstatus: {'Done' if number <= size // 2 else 'To Do'}"
        (path / f"backlog/tasks/task-{number} - Part-{number}.md").write_text(
            f"---\n{fields}\nassignee: []\ncreated_date: '2026-01-01 12:00'\nlabels: []\ndependencies: []\n---\n"
        )
    return {
        "next": partial(backlog, "task", "list", "--ready", "--limit", "1", "--plain"),
        "task complete": lambda: backlog("task", "edit", str(next(numbers)), "--status", "Done"),
        "task add": partial(backlog, "task", "create", "One more"),
    }


def gsd_tools_script() -> Path | None:
    """The script itself: the command of that name goes through a slower wrapper."""
    command = shutil.which("gsd-tools")
    scripts = (folder / "get-shit-done/bin/gsd-tools.cjs" for folder in Path(command or "").resolve().parents)
    return next((script for script in scripts if command and script.exists()), None)


def gsd_tools(bench: Bench, size: int) -> dict[str, Action]:
    """Ten plans to a phase. Its writes do less than ours: each changes one file, with no journal behind it."""
    path, phases = bench.repository(f"gsd-tools-{next(_PROJECTS)}"), size // 10
    for phase in range(1, phases + 1):
        folder = path / f".planning/phases/{phase:02d}-part"
        folder.mkdir(parents=True)
        for plan in range(1, 11):
            for kind in ("PLAN", "SUMMARY") if phase <= phases // 2 else ("PLAN",):
                (folder / f"{phase:02d}-{plan:02d}-{kind}.md").write_text(f"---\nphase: {phase}\nplan: {plan}\n---\n")
    details = "".join(f"### Phase {phase}: Part\n**Goal**: A part\n\n" for phase in range(1, phases + 1))
    (path / ".planning/ROADMAP.md").write_text(f"# Roadmap\n\n## Phase Details\n\n{details}")
    (path / ".planning/STATE.md").write_text(
        "# State\n\n**Current Plan:** 1\n**Total Plans in Phase:** 10\n**Status:** Ready\n"
    )
    tools, plans = partial(harness.run, path, "node", str(gsd_tools_script())), count(11)
    return {
        "next": partial(tools, "init", "progress"),
        "task complete": partial(tools, "state", "advance-plan"),
        "task add": lambda: tools("template", "fill", "plan", "--phase", str(phases), "--plan", str(next(plans))),
    }
