import json
import os
import subprocess
import sys

import pytest

from agent_scripts import eventually, gone
from gsd_journal.adapters.agents import contract, processes


def sh(script, folder, **options):
    return processes.run(["sh", "-c", script], folder, **{"timeout": 60} | options)


def test_a_large_prompt_and_a_large_answer_do_not_block_each_other(tmp_path):
    done = sh("cat; echo end >&2; exit 3", tmp_path, input="x" * 400_000)
    assert (done.ending, done.code, len(done.stdout), done.stderr) == ("exited", 3, 400_000, "end\n")


def test_a_command_need_not_read_its_prompt(tmp_path):
    assert sh("exec <&-; echo fine", tmp_path, input="x" * 2_000_000).ok


def test_a_flood_keeps_its_start_and_its_end(tmp_path):
    script = "import sys; print('first'); sys.stdout.write('x' * 30_000_000); print('last')"
    done = processes.run([sys.executable, "-c", script], tmp_path, timeout=60, stdout=tmp_path / "out")
    kept = (tmp_path / "out").read_text()
    assert kept.startswith("first\n") and kept.endswith("last\n") and "29,000,011 bytes are left out" in kept
    assert len(kept) < 2 * processes.KEPT + 100 and done.stdout.endswith("last\n")


def test_output_between_the_two_limits_is_kept_whole(tmp_path):
    sh("seq 120000", tmp_path, stdout=tmp_path / "out")
    assert (tmp_path / "out").read_text().split() == [str(number) for number in range(1, 120_001)]


@pytest.mark.parametrize(
    ("rest", "options", "ending"),
    [("wait", {"timeout": 1}, "timed-out"), ("wait", {"idle_timeout": 1}, "idle"), ("exit", {}, "exited")],
)
def test_children_end_with_the_command_even_if_they_ignore_the_request(tmp_path, rest, options, ending):
    done = sh(f"(trap '' TERM; exec sleep 600) & echo $!; {rest}", tmp_path, **options)
    assert done.ending == ending
    eventually(lambda: gone(int(done.stdout)))


def test_a_missing_program_is_named(tmp_path):
    with pytest.raises(processes.CannotStart, match=r"\./no-agent could not be started \(No such file"):
        processes.run(["./no-agent"], tmp_path, timeout=1)


@pytest.mark.parametrize(
    ("output", "summary", "cost"),
    [
        ('log {"a": 1}\n{"result": "Done", "total_cost_usd": 0.25}\r\n\n', "Done", 0.25),
        ('{ unbalanced "\n' + json.dumps({"response": 'a } " \\', "stats": {"x": {}}}, indent=2), 'a } " \\', 0),
        ('no newline{"result": "Done", "total_cost_usd": "1.5"}', "Done", 1.5),
        ('{"result": "Early", "total_cost_usd": 1}\nmore text', "", 0),
        ('{"result": {"not": "text"}, "total_cost_usd": -1}', "", 0),
        ('{"total_cost_usd": NaN}', "", 0),
        ('{"total_cost_usd": true}', "", 0),
        ("{" * 100_000 + "}" * 100_000, "", 0),
    ],
    ids=range(8),
)
def test_the_answer_is_the_object_that_ends_the_output(output, summary, cost):
    assert contract.answer(output) == contract.AgentAnswer(summary, cost)


def test_a_command_that_asks_the_terminal_for_input_is_ended_and_not_waited_for(tmp_path):
    program = """import os, pathlib
from gsd_journal.adapters.agents import processes
os.login_tty(os.dup(0))
ran = processes.run(["sh", "-c", "sleep 0.3; read secret < /dev/tty"], pathlib.Path(), timeout=30)
pathlib.Path("ending").write_text(ran.ending)"""
    ours, theirs = os.openpty()
    with open(ours, "rb"), open(theirs, "rb") as terminal:
        subprocess.run([sys.executable, "-c", program], cwd=tmp_path, stdin=terminal, check=True)
    assert (tmp_path / "ending").read_text() == "prompted"
