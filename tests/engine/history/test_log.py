import json
import os
import signal
import subprocess

import pytest

from gsd_journal.engine import Refusal


def test_filters_choose_by_unit_type_actor_position_and_number(repo, planned):
    planned.documents.save("research", "Text\n", "M001/S02")
    with repo.open(actor="ci/worker-1") as worker, repo.open(actor="circus") as other:
        worker.tasks.complete("M001/S01/T01")
        other.decisions.add("Storage")
    everything = planned.history.log()
    assert [entry["position"] for entry in everything] == list(range(1, len(everything) + 1))

    def types(*id, **filters):
        return [entry["type"] for entry in planned.history.log(*id, **filters)]

    assert types("m001/s02") == ["slice.added", "task.added", "document.saved"]
    assert types("D001") == types(everything[-1]["command"][:8]) == types(limit=1) == ["decision.added"]
    assert types(type="completed") == types(type="TASK.comp*") == types(actor="CI") == ["task.completed"]
    assert types("M001/S01", type=["slice", "completed"]) == ["slice.added", "task.completed"]
    assert types(since=len(everything) - 2, until=len(everything) - 1) == ["task.completed"]
    assert types(actor="' OR 1 --") == types(limit=0) == []
    with pytest.raises(Refusal, match="no unit, id or command M009"):
        types("M009")


def test_what_was_removed_keeps_its_history(planned):
    planned.knowledge.add("rule", "Round once")
    planned.knowledge.forget("K001")
    assert [entry["text"] for entry in planned.history.log("K001")] == [
        "added rule “Round once”",
        "removed rule “Round once”",
    ]


def test_each_event_is_one_line_under_its_command_whatever_it_holds(repo, planned):
    planned.tasks.edit("M001/S02/T03", title="Two\nlines \x1b[2J", depends_on=["S01/T01"])
    header, edit, link = repo.gsd("log", "-n", 2).stdout.splitlines()
    assert header.startswith(planned.history.log()[-1]["command"][:8])
    assert edit.endswith("M001/S02/T03 edited: title “Add VAT” → “Two lines \\x1b[2J”")
    assert link.endswith("M001/S02/T03 now waits for M001/S01/T01")


def test_an_edit_far_into_a_long_text_shows_the_part_that_changed(planned):
    for ending in ("old", "new"):
        planned.tasks.edit("M001/S01/T01", description=f"{'word ' * 100}{ending}")
    assert planned.history.log(limit=1)[0]["text"].endswith("word old” → “… word word word new”")


def test_following_prints_what_another_process_does_until_interrupted(repo, planned):
    command = ["gsd", "log", "--follow", "--json", "-n", "1", "--type", "added"]
    with subprocess.Popen(command, cwd=repo.path, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert json.loads(process.stdout.readline())["id"] == "M001/S02/T03"
            planned.tasks.complete("M001/S01/T01")
            planned.decisions.add("Storage")
            assert json.loads(process.stdout.readline())["id"] == "D001"
        finally:
            process.send_signal(signal.SIGINT)
    assert process.returncode == 0


@pytest.mark.parametrize("arguments", [["log", "-n", "20"], ["search", "table"], ["why", "db/schema.sql"]])
def test_reading_history_loads_nothing_heavy(repo, planned, arguments):
    planned.tasks.complete("M001/S01/T01")
    planned.history.undo()
    done = repo.gsd(*arguments, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    assert "M001/S01/T01" in done.stdout
    assert " click\n" in done.stderr
    assert not [name for name in ("pydantic", "eventsourcing", "mistune", "yaml") if name in done.stderr]


def test_an_edit_of_one_section_is_told_by_that_section_in_the_log_and_the_diff(repo, planned):
    planned.slices.edit("M001/S01", details={"Risks": "Many. " * 40, "Proof Level": "unit"})
    planned.slices.edit("M001/S01", details={"Proof Level": "contract"})
    [entry] = planned.history.log(limit=1)
    assert entry["text"] == "edited: Proof Level “unit” → “contract”"
    assert "\n    Proof Level: unit → contract\n\n" in repo.gsd("diff", entry["position"] - 1).stdout


def test_a_type_that_no_event_has_is_answered_with_those_that_there_are(repo, planned):
    assert "task.added" in repo.gsd("log", "--type", "add").stderr
    assert repo.gsd("log", "--type", "added", "--actor", "nobody").stderr == ""


def test_a_log_that_is_read_in_pages_is_the_same(planned, monkeypatch):
    whole = planned.history.log()
    monkeypatch.setattr("gsd_journal.engine.history.api._PAGE", 3)
    assert len(whole) > 6 and list(planned.history.events()) == whole


@pytest.mark.parametrize("typed", ["Équipe", "équipe", "@ÉQUIPE"])
def test_every_command_takes_an_actors_name_alike(repo, planned, typed):
    with repo.open(actor="Équipe/worker-1") as worker:
        worker.decisions.add("Theirs")
    assert [entry["id"] for entry in planned.history.log(actor=typed)] == ["D001"]
    assert "Theirs" in repo.gsd("digest", "--actor", typed).stdout
    assert "Theirs" in repo.gsd("undo", "--actor", typed, "--since", "today", "--dry-run").stdout
