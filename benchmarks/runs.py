"""A run in a project with many old attempts, against the same run in a project with none."""

import json
from functools import partial
from pathlib import Path

from benchmarks import harness
from benchmarks.harness import Bench, Timing, seconds
from gsd_journal.domain.core.event import Context, Deciding
from gsd_journal.domain.core.items import Task
from gsd_journal.domain.runs.attempt_events import AttemptEnded, AttemptStarted, Returned
from gsd_journal.engine import Project

ATTEMPTS, TASKS, ROUNDS = 30_000, 10, 7
AGENT = """case $GSD_UNIT_KIND in run-uat) gsd slice uat $GSD_UNIT --verdict pass;; *) echo $GSD_UNIT >> done.txt;; esac
echo '{"total_cost_usd": 0.01}'"""
PREFERENCES = {"agent": {"command": ["sh", "-c", AGENT]}, "budget_ceiling": 1e6}


def run(bench: Bench) -> None:
    projects = [bench.prepared(f"attempts-{count}", partial(_build, count)) for count in (ATTEMPTS, 0)]
    rounds = [[_one_run(path) for path in projects] for _ in range(1 + ROUNDS)][1:]
    many, none = map(Timing, zip(*rounds, strict=True))
    bench.ratio(f"`auto` on {TASKS} tasks: after {ATTEMPTS:,} attempts / after none", many, none, at_most=1.25)


def _one_run(path: Path) -> float:
    with Project.open(path) as project:
        _add_milestone(project, TASKS)
    return seconds(lambda: harness.run(path, "gsd", "auto"))


def _add_milestone(project: Project, tasks: int) -> None:
    work = [{"title": f"Step {number}", "verify": "true"} for number in range(tasks)]
    title = f"Goal {len(project.milestones.list())}"
    project.plan({"milestones": [{"title": title, "slices": [{"title": "All of it", "tasks": work}]}]})


def _build(attempts: int, path: Path) -> None:
    def attempting(context: Context) -> Deciding[None]:
        tasks = list(context.state.each(Task, None))
        for number in range(attempts):
            uid = context.new_uid()
            yield AttemptStarted(parent=tasks[number % len(tasks)].uid, work="execute-task").of(uid)
            yield Returned(exit_code=1, cost=0.01).of(uid)
            yield AttemptEnded(outcome="failed", final=True).of(uid)

    with Project.init(path) as project:
        _add_milestone(project, 100)
        project._workspace.write(attempting)
        project.slices.skip("M001/S01")
        project.milestones.complete("M001")
    (path / ".gsd/PREFERENCES.md").write_text(f"---\n{json.dumps(PREFERENCES)}\n---\n")
