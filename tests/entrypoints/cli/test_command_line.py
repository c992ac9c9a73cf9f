import json
import os
import pty
import subprocess
import sys

import pytest

from gsd_journal.domain.core import limits

HOSTILE = "a\x1b]0;title\x07\x1b[2J\x9b31m\rb\nM999 fake row"


def test_a_project_is_planned_and_worked_from_the_command_line(repo):
    repo.gsd("init")
    assert repo.json("milestone", "add", "Billing", "--criterion", "Paid") == {"id": "M001"}
    assert repo.json("slice", "add", "m001", "Invoices", "--risk", "high") == {"id": "M001/S01"}
    task = repo.json(
        "task",
        "add",
        "m001/s01",
        "Table",
        "--description",
        "-",
        "--file",
        repo.path / "a.py",
        input="From\r\nstdin\r\n",
    )
    assert {"id": task["id"], "kind": "execute-task"}.items() <= repo.json("next", "--claim").items()
    assert repo.json("next") is None
    shown = repo.json("show", task["id"])
    assert (shown["description"], shown["files"], shown["claim"]["actor"]) == ("From\nstdin", ["a.py"], "tester")
    assert "claimed by tester" in repo.gsd("task", "complete", task["id"], env={"GSD_ACTOR": "other"}, code=1).stderr
    repo.gsd("-C", repo.path / ".gsd", "task", "complete", task["id"], "--summary", "Done")
    status = repo.json("status")
    assert (status["slice"], status["task"], status["phase"]) == (
        {"id": "S01", "title": "Invoices"},
        None,
        "summarizing",
    )
    assert status["progress"]["tasks"] == {"done": 1, "total": 1}
    assert repo.json("doctor") == {"ok": True, "findings": []}
    assert repo.git("rev-list", "--count", "HEAD") == "1"


@pytest.mark.parametrize(
    ("arguments", "text", "message"),
    [
        (
            ["task", "complete", "M001/S01/T09"],
            "",
            "There is no task M001/S01/T09. To see what there is, run: gsd task list",
        ),
        (["task", "complete", "M001/S01"], "", "is a slice, not a task"),
        (["milestone", "add", "x", "--id", "../../etc"], "", "cannot be an id"),
        (["milestone", "add", " "], "", "The title is empty"),
        (["task", "add", "M001/S01", "x", "--file", "/etc/passwd"], "", "outside the project"),
        (["decision", "add", "-"], "x" * (limits.TEXT + 1), "limit of 1 MiB"),
        (["decision", "add", "bad \udcff bytes"], "", "The title holds bytes that are not UTF-8"),
        (["plan", "-"], "milestones:\n- title: ok\n- title: bad\n  depends_on: [M404]\n", "depends on M404"),
        (["plan", "/dev/zero"], "", "limit of 32 MiB"),
        (["plan", "missing.yaml"], "", "missing.yaml cannot be read"),
        (["doc", "save", "context", "--file", "README.md"], "", "belongs to a unit"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_input_exits_1_with_the_cause_and_records_nothing(repo, planned, arguments, text, message):
    before = planned.history.log()
    done = repo.gsd(*arguments, "--json", input=text, code=1)
    assert message in done.stderr
    assert message in json.loads(done.stdout)["error"]["message"]
    assert planned.history.log() == before


def test_wrong_usage_exits_2_with_a_suggestion(repo):
    assert "Did you mean status" in repo.gsd("stauts", code=2).stderr
    assert "Did you mean complete" in repo.gsd("task", "compleet", code=2).stderr
    assert "gsd init" in repo.gsd("status", code=1).stderr


def test_a_closed_output_does_not_fail_a_command(repo, planned):
    subprocess.run("gsd status >&- <&-", shell=True, cwd=repo.path, check=True)


def on_a_terminal(repo, *arguments, **environment):
    ours, theirs = pty.openpty()
    subprocess.run(
        ["gsd", *arguments],
        cwd=repo.path,
        stdout=theirs,
        env=os.environ | {"TERM": "xterm", "NO_COLOR": ""} | environment,
        check=True,
    )
    text = os.read(ours, 65536).decode()
    os.close(ours)
    os.close(theirs)
    return text.replace("\r\n", "\n")


def test_a_title_cannot_steer_the_terminal(repo, project):
    project.milestones.add(HOSTILE)
    for command in (["status"], ["show", "M001"], ["milestone", "list"], ["log"], ["export"]):
        text = on_a_terminal(repo, *command, NO_COLOR="1")
        assert not set(text) & set("\x1b\x07\x9b\r"), command
        assert "\nM999" not in text, command


def test_status_says_who_holds_the_work_that_next_does_not_offer(repo, planned):
    planned.tasks.claim("M001/S01/T01")
    assert "gsd status" in repo.gsd("next").stdout
    assert "T01 Add the table  claimed by tester" in repo.gsd("status").stdout


def test_colour_is_for_terminals_only(repo, planned):
    assert "\x1b[1mM001 Billing" in on_a_terminal(repo, "status")
    assert "▸ M001 Billing  ░░░░░░░░░░ 0/3\n  ▸ S01 Invoices" in repo.gsd("status").stdout


def test_a_read_loads_no_heavy_library(repo, planned):
    planned.milestones.complete(planned.milestones.add("With a closeout"))
    planned.status()
    script = """
import sys
from gsd_journal.entrypoints.cli.root import run
for sys.argv[1:] in (["status"], ["next"], ["show", "M001/S01"], ["task", "list"], ["export"], ["log"]):
    assert run() == 0
print(*sys.modules, file=sys.stderr)
"""
    loaded = subprocess.run([sys.executable, "-c", script], cwd=repo.path, capture_output=True, text=True, check=True)
    assert not set(loaded.stderr.split()) & {"pydantic", "eventsourcing", "yaml", "mistune", "subprocess", "hashlib"}


def test_the_list_of_commands_loads_none_of_their_libraries(repo):
    script = "import sys; from gsd_journal.entrypoints.cli.root import run; run(); print(*sys.modules, file=sys.stderr)"
    shown = subprocess.run([sys.executable, "-c", script, "--help"], capture_output=True, text=True, check=True)
    assert "migrate" in shown.stdout
    assert not set(shown.stderr.split()) & {"pydantic", "eventsourcing", "yaml", "mistune", "jinja2", "mcp", "textual"}


def test_the_shell_can_complete_commands(repo):
    assert "_GSD_COMPLETE" in repo.gsd("completion", "zsh").stdout
    asked = {"_GSD_COMPLETE": "bash_complete", "COMP_WORDS": "gsd task cl", "COMP_CWORD": "2"}
    assert repo.gsd(env=asked).stdout == "plain,claim\n"
