import json
import os
import resource
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from gsd_journal.domain.core.envelope import Envelope
from gsd_journal.domain.core.event import Event
from gsd_journal.engine import Project, Refusal
from gsd_journal.journal.store import database
from gsd_journal.journal.store.codec import decode, seal
from gsd_journal.journal.store.integrity import require_sound
from gsd_journal.journal.store.upcasting import event_of


def sql(repo, *statements):
    with closing(sqlite3.connect(repo.path / ".gsd/gsd.db", isolation_level=None)) as connection:
        return [connection.execute(*each if isinstance(each, tuple) else [each]).fetchall() for each in statements][-1]


def test_events_are_stored_under_stable_names_in_a_chain(repo, planned):
    rows = sql(repo, "SELECT topic, state FROM stored_events ORDER BY rowid")
    events = [json.loads(state) for _, state in rows]
    assert sql(repo, "PRAGMA journal_mode") == [("wal",)]
    assert {"project.initialised", "task.added"} <= {topic for topic, _ in rows}
    assert [event["previous"] for event in events] == ["", *(event["hash"] for event in events[:-1])]
    assert [event["version"] for event in events] == list(range(1, len(events) + 1))
    assert str(repo.path) not in json.dumps(events)


def test_gsd_pis_database_is_never_touched(repo):
    (repo.path / ".gsd").mkdir()
    sql(repo, "PRAGMA journal_mode = WAL", "CREATE TABLE schema_version (version)")
    before = {path.name: path.read_bytes() for path in (repo.path / ".gsd").iterdir()}
    for command in (["init"], ["status"], ["decision", "add", "x"], ["recover"]):
        assert "gsd migrate" in repo.gsd(*command, code=1).stderr
    assert {path.name: path.read_bytes() for path in (repo.path / ".gsd").iterdir()} == before


@pytest.mark.parametrize("keep", [0, 50, 0.5])
def test_a_truncated_database_is_refused_then_set_aside_and_restored(repo, planned, keep):
    state, documents, path = planned.export(), repo.documents(), repo.path / ".gsd/gsd.db"
    planned.close()
    os.truncate(path, int(path.stat().st_size * keep) if keep == 0.5 else keep)
    damaged = path.read_bytes()
    with repo.open() as project:
        with pytest.raises(Refusal, match=r"damaged.*gsd recover"):
            project.decisions.add("x")
        assert [finding.cure for finding in project.doctor()] == ["gsd recover"]
        assert (path.read_bytes(), repo.documents()) == (damaged, documents)
        project.recover()
        assert (project.export(), project.doctor()) == (state, [])
    assert damaged in repo.quarantined()


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE stored_events SET state = CAST(replace(state, 'Billing', 'Bilking') AS BLOB)",
        "DELETE FROM stored_events WHERE rowid = 4",
        "DROP TABLE segments",
    ],
)
def test_an_altered_journal_is_found_and_recovered_with_its_claims(repo, planned, damage):
    state = planned.export()
    planned.tasks.claim("M001/S01/T01")
    sql(repo, damage)
    assert [finding.cure for finding in planned.doctor()] == ["gsd recover"]
    planned.recover()
    assert (planned.export(), planned.doctor()) == (state, [])
    assert planned.show("M001/S01/T01")["claim"]["actor"] == "tester"


def test_recover_keeps_the_whole_commands_that_only_the_damaged_database_holds(repo, planned):
    repo.commit()
    planned.decisions.add("Kept")
    planned.plan({"milestones": [{"title": "Half", "slices": [{"title": "Torn"}, {"title": "Rest"}]}]})
    planned.decisions.add("Kept too")
    repo.git("stash", "-qu")
    os.truncate(repo.path / ".gsd/runtime/spare.jsonl", 0)
    planned.close()
    sql(repo, "UPDATE stored_events SET state = x'00' WHERE CAST(state AS TEXT) LIKE '%Torn%'")
    planned.recover()
    assert [each["decision"] for each in planned.decisions.list()] == ["Kept", "Kept too"]
    assert ([each["title"] for each in planned.milestones.list()], planned.doctor()) == (["Billing"], [])


def test_views_are_disposable(repo, planned):
    state = planned.export()
    sql(repo, "UPDATE view_items SET status = 'complete'")
    assert "gsd replay" in [finding.cure for finding in planned.doctor()]
    for statement in ("DROP TABLE view_items", "UPDATE view_marks SET value = 0 WHERE key = 'version'"):
        sql(repo, statement)
        assert (planned.export(), planned.doctor()) == (state, [])


@pytest.mark.parametrize("change", [{"type": "task.teleported"}, {"schema": 99}, None])
def test_a_newer_journal_is_refused_without_writing(repo, planned, change):
    planned.close()
    if change:
        last = decode(sql(repo, "SELECT state FROM stored_events ORDER BY rowid DESC")[0][0])
        record, line = seal(last._replace(version=last.version + 1, previous=last.hash, **change))
        sql(repo, ("INSERT INTO stored_events VALUES (?, ?, ?, ?)", (record.stream, record.version, record.type, line)))
    else:
        sql(repo, "PRAGMA user_version = 3")
    before = (repo.path / ".gsd/gsd.db").read_bytes()
    with repo.open() as project:
        for attempt in (project.status, lambda: project.decisions.add("x"), project.replay, project.recover):
            with pytest.raises(Refusal, match="newer gsd-journal"):
                attempt()
    assert (repo.path / ".gsd/gsd.db").read_bytes() == before


def test_an_older_event_is_upcast_step_by_step():
    class Sampled(Event):
        verb, kinds, schema_version = "sampled", ("specimen",), 3
        words: list[str]

        @classmethod
        def upcast(cls, data, version):
            return {"text": data["name"]} if version == 1 else {"words": data["text"].split()}

    blank = Envelope("specimen.sampled", 0, "", {}, "", "", "", "", 1, 1, "")
    stored = [{"name": "a b"}, {"text": "a b"}, {"words": ["a", "b"]}]
    assert [event_of(blank._replace(schema=n, data=data)).words for n, data in enumerate(stored, 1)] == [["a", "b"]] * 3


def test_a_write_lock_held_past_the_limit_gives_a_plain_error(repo, planned, monkeypatch):
    monkeypatch.setattr(database, "WAIT_SECONDS", 0.05)
    with closing(sqlite3.connect(repo.path / ".gsd/gsd.db")) as other, repo.open() as project:
        other.execute("BEGIN IMMEDIATE")
        with pytest.raises(Refusal, match="Another program is writing"):
            project.decisions.add("x")
        other.rollback()
        assert project.decisions.add("y") == "D001"


def test_a_full_disk_records_nothing(repo, planned):
    state = planned.export()
    planned.close()
    done = subprocess.run(
        ["gsd", "decision", "add", "-"],
        cwd=repo.path,
        input="x" * 500_000,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000)),
    )
    assert done.returncode == 1
    assert "nothing was recorded" in done.stderr
    assert (planned.export(), planned.doctor()) == (state, [])


ADDER = """
from gsd_journal.engine import Project
for _ in range(25):
    with Project() as project:
        print(project.decisions.add("d"))
"""


def test_eight_processes_beside_a_reader_and_a_backup_get_two_hundred_ids(repo, project, tmp_path):
    with closing(sqlite3.connect(repo.path / ".gsd/gsd.db")) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT count(*) FROM stored_events").fetchall()
        writers = [
            subprocess.Popen([sys.executable, "-c", ADDER], cwd=repo.path, stdout=subprocess.PIPE) for _ in range(8)
        ]
        ids = writers[0].communicate()[0].split()
        sql(repo, ("VACUUM INTO ?", (str(tmp_path / "backup.db"),)))
        ids += [label for writer in writers[1:] for label in writer.communicate()[0].split()]
    assert [writer.returncode for writer in writers] == [0] * 8
    assert sorted(ids) == [b"D%03d" % number for number in range(1, 201)]
    assert repo.read(".gsd/DECISIONS.md").count("| d |") == 200
    assert (project.doctor(), repo.quarantined()) == ([], [])
    with closing(sqlite3.connect(tmp_path / "backup.db")) as backup:
        assert backup.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert backup.execute("SELECT count(*) FROM stored_events WHERE topic = 'decision.added'").fetchone()[0] >= 25


def test_outside_a_repository_everything_else_works(tmp_path):
    with Project.init(tmp_path, actor="tester") as project:
        project.milestones.complete(project.milestones.add("Billing"))
        assert (project.status()["phase"], project.doctor()) == ("complete", [])
    assert os.listdir(tmp_path) == [".gsd"]


def test_opening_a_project_keeps_the_locks_of_other_connections_in_the_process(repo, project):
    project.close()
    with closing(sqlite3.connect(repo.path / ".gsd/gsd.db")) as own:
        own.execute("SELECT count(*) FROM stored_events").fetchall()
        for _ in range(2):
            with repo.open() as other:
                other.status()
        repo.gsd("milestone", "add", "First")  # if it thought itself the last to close, it would delete the log
        assert (repo.path / ".gsd/gsd.db-wal").exists()


def test_an_old_sqlite_is_named_before_anything_is_recorded(repo, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    with pytest.raises(Refusal, match=r"SQLite 3\.35"):
        Project.init(repo.path)
    assert not (repo.path / ".gsd/gsd.db").exists()


@pytest.mark.parametrize("order", ["rowid", "rowid DESC"])
def test_a_break_in_a_chain_is_found_in_whichever_order_its_events_arrived(repo, planned, order):
    planned.close()
    with closing(database.Database.open(repo.path / ".gsd/gsd.db")) as store:
        rows = store.execute(f"SELECT * FROM stored_events ORDER BY {order}").fetchall()
        store.execute("DELETE FROM stored_events")
        store.connection.executemany("INSERT INTO stored_events VALUES (?, ?, ?, ?)", rows)
        require_sound(store)
        _, forged = seal(decode(rows[3][3])._replace(actor="another"))
        store.execute("UPDATE stored_events SET state = ? WHERE rowid = 4", (forged,))
        with pytest.raises(Refusal, match="hash chain"):
            require_sound(store)
