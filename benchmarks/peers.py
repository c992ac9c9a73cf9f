"""The same jobs in release 1.0, GSD v1's gsd-tools, Backlog.md and Taskwarrior. One that is not there is skipped."""

import json
import shutil
from collections.abc import Callable
from functools import partial
from itertools import count
from pathlib import Path
from uuid import UUID

from benchmarks import harness
from benchmarks.harness import Action, Bench, race
from benchmarks.projects import open_tasks, with_tasks
from benchmarks.releases import current, released

SIZES = (100, 1000, 10_000)
READS, WRITES = ("status", "next"), ("task complete", "task add")
ROUNDS = 45
"""The smallest project has fifty tasks left to complete."""
Jobs = dict[str, Action]


def run(bench: Bench) -> None:
    ours, peers = partial(_gsd, bench, current(bench)), _installed(bench)
    for size in SIZES:
        tools = {"gsd": ours(size)} | {name: prepare(size) for name, prepare in peers.items()}
        turns = {(tool, job): jobs[job] for job in READS + WRITES for tool, jobs in tools.items() if job in jobs}
        took = race(turns, ROUNDS)
        for peer in peers:
            for job in READS + WRITES:
                theirs = took.get((peer, job)) or took[peer, "next"]  # to the others, the two reads are one
                what = f"`{job}` / {peer}, {size:,} tasks"
                bench.ratio(what, took["gsd", job], theirs, at_most=_target(peer, job, size))


def _target(peer: str, job: str, size: int) -> float | None:
    if peer == "release 1.0":
        return 1 if job in READS else 0.55
    if peer == "gsd-tools":
        return 1 if job in READS or size == SIZES[-1] else None
    if peer == "Backlog.md":
        return 1 / 15 if job in WRITES and size == SIZES[-1] else 1
    return None


def _installed(bench: Bench) -> dict[str, Callable[[int], Jobs]]:
    peers: dict[str, Callable[[int], Jobs]] = {}
    if release := released(bench):
        peers["release 1.0"] = partial(_gsd, bench, release)
    for name, program, version, prepare in (
        ("gsd-tools", _gsd_tools_script(), "node", _gsd_tools),
        ("Backlog.md", shutil.which("backlog"), "backlog", _backlog),
        ("Taskwarrior", shutil.which("task"), "task", _taskwarrior),
    ):
        if program:
            peers[name] = partial(prepare, bench)
            bench.remark(name, f"{version} {harness.run(bench.folder, version, '--version').strip()}")
        else:
            bench.skip(name, "it is not on the PATH")
    return peers


def _gsd(bench: Bench, program: tuple[str, ...], size: int) -> Jobs:
    path, tasks = bench.copy(with_tasks(bench, size), f"peers-{size}-{Path(program[-1]).name}"), open_tasks(size)
    command = partial(harness.run, path, *program)
    return {
        "status": partial(command, "status"),
        "next": partial(command, "next"),
        "task complete": lambda: command("task", "complete", next(tasks)),
        "task add": partial(command, "task", "add", f"M{size // 100:03d}/S10", "One more"),
    }


def _backlog(bench: Bench, size: int) -> Jobs:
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


def _gsd_tools_script() -> Path | None:
    """The script itself: the command of that name goes through a slower wrapper."""
    command = shutil.which("gsd-tools")
    scripts = (folder / "get-shit-done/bin/gsd-tools.cjs" for folder in Path(command or "").resolve().parents)
    return next((script for script in scripts if command and script.exists()), None)


def _gsd_tools(bench: Bench, size: int) -> Jobs:
    """Ten plans to a phase. Its writes do less than ours: each changes one file, with no journal behind it."""
    path, phases = bench.repository(f"gsd-tools-{size}"), size // 10
    for phase in range(1, phases + 1):
        folder = path / f".planning/phases/{phase:02d}-part"
        folder.mkdir(parents=True)
        for plan in range(1, 11):
            for kind in ("PLAN", "SUMMARY") if phase <= phases // 2 else ("PLAN",):
                (folder / f"{phase:02d}-{plan:02d}-{kind}.md").write_text(f"---\nphase: {phase}\nplan: {plan}\n---\n")
    details = "".join(f"### Phase {phase}: Part\n**Goal**: A part\n\n" for phase in range(1, phases + 1))
    (path / ".planning/ROADMAP.md").write_text(f"# Roadmap\n\n## Phase Details\n\n{details}")
    state = {"Current Plan": 1, "Total Plans in Phase": 50, "Status": "Ready", "Last Activity": "2026-01-01"}
    (path / ".planning/STATE.md").write_text("# State\n\n" + "".join(f"**{k}:** {v}\n" for k, v in state.items()))
    tools, plans = partial(harness.run, path, "node", str(_gsd_tools_script())), count(11)
    return {
        "next": partial(tools, "init", "progress"),
        "task complete": partial(tools, "state", "advance-plan"),
        "task add": lambda: tools("template", "fill", "plan", "--phase", str(phases), "--plan", str(next(plans))),
    }


def _taskwarrior(bench: Bench, size: int) -> Jobs:
    """A native program, as the baseline that starts no interpreter."""
    path = bench.repository(f"taskwarrior-{size}")
    (path / "taskrc").write_text(f"data.location={path}\nconfirmation=no\nhooks=off\nverbose=nothing\n")
    tasks = [
        {"uuid": str(UUID(int=n, version=4)), "description": f"Part {n}", "entry": "20260101T120000Z"}
        | ({"status": "completed", "end": "20260102T120000Z"} if n < size // 2 else {"status": "pending"})
        for n in range(size)
    ]
    (path / "tasks.json").write_text(json.dumps(tasks))
    task, pending = partial(harness.run, path, "task", f"rc:{path}/taskrc"), iter(tasks[size // 2 :])
    task("import", "tasks.json")
    return {
        "next": partial(task, "next", "limit:1"),
        "task complete": lambda: task(next(pending)["uuid"], "done"),
        "task add": partial(task, "add", "One more"),
    }
