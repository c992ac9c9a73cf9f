"""`gsd auto` is killed before and after each command that it records, and run again each time."""

import json
import subprocess
import sys

import pytest

from agent_scripts import SCRIPTED, Agent, events, milestones, trailers
from source_tree import ROOT

# Each run is a fork, so that it costs no start-up, and dies at the first point where none has died yet.
KILLER = """
import os, signal, sys, traceback
from pathlib import Path
from gsd_journal.engine import Project
from gsd_journal.engine.core.writer import Writer
from fork_server import import_all

import_all()
os.chdir(sys.argv[1])
seen = Path(sys.argv[2])
seen.touch()
append, record = Writer._append, Writer.record

def point(name):
    if name not in seen.read_text().splitlines():
        with open(seen, "a") as file:
            print(name, file=file)
        os.kill(os.getpid(), signal.SIGKILL)

def appending(self, decide):
    result, command = append(self, decide)
    items = [(each.type, self.journal.views.remembered(each.item)) for each, _ in command.events]
    self.last = " ".join(f"{type} {getattr(item, 'action', '')} {item.parent}" for type, item in items)
    point(f"before {self.last}")
    return result, command

def recording(self, decide, **options):
    result = record(self, decide, **options)
    point(f"after {self.last}")
    return result

Writer._append, Writer.record = appending, recording
while (child := os.fork()) and (code := os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])) == -9:
    pass
if child:
    sys.exit(code)
sys.exit("\\n".join(Project().agents.auto().blockers) or 0)
"""


def run_with_kills(repo):
    seen = repo.path.with_name("points")
    command = [sys.executable, "-c", KILLER, repo.path, seen]
    done = subprocess.run(command, cwd=ROOT / "tests", capture_output=True, text=True)
    assert done.returncode == 0, done.stderr + (seen.read_text()[-300:] if seen.exists() else "")
    return seen.read_text().splitlines()


@pytest.mark.long
def test_two_milestones_are_merged_once_each_wherever_the_run_is_killed(repo, project):
    plan = milestones([{"files": ["a.txt"], "verify": "test -s a.txt"}], [{"files": ["a.txt"]}])
    plan["milestones"][1]["depends_on"] = ["M001"]
    project.plan(plan)
    repo.prefer(
        json.dumps({"agent": {"command": SCRIPTED}, "git": {"isolation": "worktree", "merge_strategy": "merge"}})
    )

    repo.commit()

    assert len(run_with_kills(repo)) > 60

    tasks = ["M001/S01/T01", "M002/S01/T01"]
    assert trailers(repo, "GSD-Task") == events(project, "task.completed") == tasks
    assert trailers(repo, "GSD-Milestone") == events(project, "milestone.completed") == ["M001", "M002"]
    assert events(project, "slice.tested") == ["M001/S01", "M002/S01"]
    assert repo.read("a.txt") == "".join(f"{task}: Work\n" for task in tasks)
    assert (repo.git("branch"), repo.git("status", "--porcelain")) == ("* main", "")
    assert [finding for finding in project.doctor() if finding.fault] == []


@pytest.mark.parametrize("parallel", [{}, {"enabled": True, "max_workers": 1}], ids=["in turn", "in a wave"])
@pytest.mark.long
def test_an_agent_whose_return_is_recorded_never_runs_again(repo, project, parallel):
    project.plan(milestones([{}, {}]))
    agent = Agent(repo, 'echo "$GSD_UNIT" > "$NAME.txt"', parallel=parallel)
    run_with_kills(repo)
    tasks = ["M001/S01/T01", "M001/S01/T02"]
    assert trailers(repo, "GSD-Task") == events(project, "task.completed") == tasks
    assert [agent.calls().count(task) for task in tasks] == [2, 2]  # the kill just before the record costs one run
    assert repo.git("ls-files", "*.txt").split() == ["M001-T01.txt", "M001-T02.txt"]
    assert repo.git("branch") == "* main"
