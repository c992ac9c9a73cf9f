"""Working beside a later release, and staying open to an earlier one."""

import json
import sqlite3
from contextlib import closing

import pytest

from gsd_journal.domain.core.envelope import Envelope
from gsd_journal.engine import Refusal
from gsd_journal.journal.store.codec import seal
from gsd_journal.journal.sync import event_file


def from_later(repo, type, data, extra=None, *, item="a" * 16, schema=1, version=1):
    names = ("2030-01-01T00:00:00.000Z", "later", f"command{version}", f"stream{version}")
    line = seal(Envelope(type, schema, item, data, *names, 1, 50, "", "", extra))[1]
    repo.write(f".gsd/journal/events/later-{version}.jsonl", event_file.encode([line], 2))
    return line


def formats(repo):
    files = (repo.path / ".gsd/journal/events").iterdir()
    with closing(sqlite3.connect(repo.path / ".gsd/gsd.db")) as database:
        [(stored,)] = database.execute("PRAGMA user_version")
    return {json.loads(path.read_text().splitlines()[-1])["format"] for path in files}, stored


def test_a_project_stays_on_format_1_until_it_holds_more(repo, planned):
    planned.worktrees.complete_task("M001/S01/T01")
    assert formats(repo) == ({1}, 1)
    from_later(repo, "comment.added", {}, {"optional": True})
    repo.commit()
    planned.decisions.add("Still plain")
    assert formats(repo) == ({1, 2}, 2)
    assert sum('"format":2' in path.read_text() for path in (repo.path / ".gsd/journal/events").iterdir()) == 1


@pytest.mark.parametrize(("type", "schema"), [("comment.added", 1), ("task.flagged", 1), ("task.completed", 7)])
def test_an_optional_event_is_carried_along_and_passed_over(repo, planned, type, schema):
    state, [task] = planned.export(), planned.history.log("M001/S01/T01")
    line = from_later(repo, type, {"new": 1}, {"optional": True}, item=task["item"], schema=schema)
    assert planned.export() == state
    assert "passes over" in " ".join(planned.notices())
    from_later(repo, type, {}, {"optional": True}, schema=schema, version=2)
    planned.decisions.add("Writing goes on")
    planned.worktrees.commit_planning()
    assert planned.notices() == [] and "passes over" in planned.history.log(actor="later")[0]["text"]
    [packed] = (repo.path / ".gsd/journal/events").iterdir()
    assert line in packed.read_bytes() and formats(repo) == ({2}, 2)
    assert planned.export(at="HEAD") == planned.export() and planned.doctor() == []


def test_unknown_keys_are_ignored_and_kept(repo, planned):
    [task] = planned.history.log("M001/S01/T01")
    data = {"to": {"title": "Renamed", "gone": True}, "was": {}, "mood": "good"}
    line = from_later(repo, "task.edited", data, {"trace": "x"}, item=task["item"])
    assert planned.show("M001/S01/T01")["title"] == "Renamed"
    planned.worktrees.commit_planning()
    [packed] = (repo.path / ".gsd/journal/events").iterdir()
    assert line in packed.read_bytes() and formats(repo) == ({2}, 2) and planned.doctor() == []


@pytest.mark.parametrize("extra", [None, {"optional": True, "needs": ["ciphers"]}])
def test_a_change_of_meaning_says_to_upgrade(repo, planned, extra):
    from_later(repo, "task.teleported", {"text": "secret"}, extra)
    if extra:  # what it needs may change how it is hashed
        path = repo.path / ".gsd/journal/events/later-1.jsonl"
        path.write_text(path.read_text().replace("secret", "███"))
    with pytest.raises(Refusal, match="newer gsd-journal"):
        planned.decisions.add("x")


def test_the_move_to_format_2_is_announced_once_where_there_are_teammates(repo, planned, tmp_path):
    repo.commit()
    clone = repo.clone(tmp_path / "clone")
    assert "format 2" in clone.gsd("ask", "M001", "Which?").stderr
    assert clone.gsd("answer", "M001", "This").stderr == repo.gsd("ask", "M001", "Alone?").stderr == ""
