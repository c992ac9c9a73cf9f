"""The real Backlog.md makes a tracker, and says what is ready in it."""

import json
import subprocess
from pathlib import Path

import pytest

from old_trackers import migrate, ready, says

pytestmark = pytest.mark.clients
PROGRAM = Path(__file__).parents[2] / ".clients/node_modules/.bin/backlog"


def test_what_it_calls_ready_is_offered_or_the_plan_says_why_not(repo):
    def backlog(*arguments):
        done = subprocess.run([PROGRAM, *arguments], cwd=repo.path, capture_output=True, text=True, timeout=120)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def its_ready():
        return {task["id"] for task in json.loads(backlog("task", "list", "--ready", "--json"))["tasks"]}

    backlog("init", "shop", "--defaults", "--integration-mode", "none")
    backlog("config", "set", "remoteOperations", "false")
    backlog("task", "create", "Rates", "--status", "Done")
    backlog("task", "create", "Totals: it's @home", "--dep", "1", "--ac", "Adds up", "--priority", "high")
    backlog("task", "create", "Print", "--dep", "2")
    backlog("task", "create", "Reports")
    backlog("task", "create", "By month", "--parent", "4")
    backlog("task", "create", "By year", "--parent", "4", "--dep", "3")
    backlog("task", "create", "Theirs", "--assignee", "@billing")
    backlog("draft", "create", "Some day")
    project, remarks = migrate(repo, {})
    assert (its_ready() - ready(project), ready(project)) == ({"TASK-4", "TASK-5"}, {"TASK-2", "TASK-4.1"})
    assert says(remarks, "become slices", "TASK-4") and says(remarks, "Assigned to @billing", "TASK-5")
    totals = project.show("TASK-2")
    assert (totals["title"], totals["criteria"], totals["priority"]) == ("Totals: it's @home", ["Adds up"], 1)

    backlog("task", "create", "Fees")
    backlog("task", "create", "Refunds", "--dep", "6")
    project, _ = migrate(repo, {})
    assert ready(project) == its_ready() - {"TASK-4", "TASK-5"} == {"TASK-2", "TASK-4.1", "TASK-6"}
