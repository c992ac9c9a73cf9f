import os
import sqlite3
import subprocess
import sys
from contextlib import closing

import psycopg
import pytest

from agent_scripts import WRITE, Agent, eventually
from audit_support import SECRET, leak, traces
from gsd_journal.engine import Project, Refusal
from killing import kills
from postgres_support import PASSWORD, Postgres
from support import Repo

pytestmark = pytest.mark.postgres


@pytest.fixture(scope="module")
def postgres():
    with Postgres.running() as server:
        yield server


@pytest.fixture
def url(postgres, monkeypatch):
    monkeypatch.setenv("PGPASSWORD", PASSWORD)
    monkeypatch.setattr("gsd_journal.journal.postgres.server.PAGE", 3)  # so that pages end inside commands
    return postgres.new_database()


@pytest.fixture
def other(repo, planned, url, tmp_path):
    """A second checkout of a project whose journal has moved to the server."""
    planned.knowledge.add("rule", "Shared rule")
    planned.move_journal(url)
    repo.commit()
    other = repo.clone(tmp_path / "other")
    assert PASSWORD not in other.json("journal", "connect")["url"]
    return other


def test_hosts_see_each_others_work_at_once_and_it_can_move_back(repo, planned, other, postgres):
    with other.open(actor="elsewhere") as elsewhere:
        assert elsewhere.decisions.add("There") == "D001"
        assert planned.decisions.add("Here") == "D002"
        planned.tasks.claim("M001/S01/T01")
        with pytest.raises(Refusal, match="claimed by tester"):
            elsewhere.tasks.claim("M001/S01/T01")
        elsewhere.decisions.add("Last")
        planned.move_journal("local")
        assert (planned.export(), repo.documents()) == (elsewhere.export(), other.documents())
        assert planned.doctor() == elsewhere.doctor() == []
        planned.decisions.add("Alone")
        assert len(elsewhere.decisions.list()) == 3


def test_a_follower_gets_another_hosts_events_once_although_its_database_is_lost(repo, planned, other):
    entries, follower = [], planned.history.follower("mine", type="decision", from_now=True)
    other.gsd("decision", "add", "First")
    follower.catch_up(entries.append)
    other.gsd("decision", "add", "Second")
    repo.lose_database()
    follower.catch_up(entries.append)
    assert [entry["id"] for entry in entries] == ["D001", "D002"]


def test_git_steps_run_only_on_the_host_that_asked(repo, planned, other):
    head = other.git("rev-parse", "HEAD")
    planned.milestones.complete(planned.milestones.add("Empty"))
    other.gsd("recover")
    assert other.json("show", "M002")["status"] == "complete"
    assert (other.git("rev-parse", "HEAD"), repo.git("log", "-1", "--format=%s")) == (
        head,
        "chore: complete-milestone M002",
    )


def test_while_the_server_is_away_reads_warn_and_writes_refuse(repo, planned, other, postgres):
    postgres.crash()
    try:
        status = planned.status()
        assert (status["task"]["id"], "stale" in status["notices"][-1]) == ("T01", True)
        assert "refused. Nothing was recorded" in repo.gsd("decision", "add", "x", code=1).stderr
        with other.open() as elsewhere:
            assert elsewhere.doctor() == []
            with pytest.raises(Refusal, match="GSD_JOURNAL_URL=local gsd journal move local"):
                elsewhere.move_journal("local")
            other.gsd("journal", "move", "local", env={"GSD_JOURNAL_URL": "local"})
            assert elsewhere.decisions.add("Alone") == "D001"
    finally:
        postgres.start()
    assert planned.decisions.add("Back") == "D001"


def test_a_password_reaches_no_file_and_no_message(repo, planned, url, monkeypatch):
    monkeypatch.delenv("PGPASSWORD")
    said = [
        repo.gsd("journal", "move", f"{url}?sslpassword=s3cret&application_name=gsd&%70assword={PASSWORD}"),
        repo.gsd("decision", "add", "x", env={"GSD_JOURNAL_URL": url}),
    ]
    assert url.replace(f":{PASSWORD}", "") + '?application_name=gsd"' in repo.read(".gsd/PREFERENCES.md")
    for broken in (
        url + "-missing",
        url.replace("gsd:", "nobody:"),
        url + "?nonsense=1",
        f"postgresql://127.0.0.1:{PASSWORD}",
        url.replace("-word", "-word%zz"),
    ):
        said.append(repo.gsd("decision", "add", "x", env={"GSD_JOURNAL_URL": broken}, code=1))
    assert not any("s3cret" in done.stdout + done.stderr for done in said)
    assert not any(b"s3cret" in path.read_bytes() for path in (repo.path / ".gsd").rglob("*") if path.is_file())


def test_another_projects_database_is_refused(other, url, tmp_path):
    with Project.init(Repo.create(tmp_path / "stranger").path) as stranger:
        stranger.milestones.add("Unrelated")
        with pytest.raises(Refusal, match="another project's journal"):
            stranger.move_journal(url)
        assert stranger.milestones.add("Still local") == "M002"


def test_a_server_that_lost_events_is_given_them_again(planned, other, url):
    planned.decisions.add("Acknowledged")
    with psycopg.connect(url) as connection:
        connection.execute("DELETE FROM gsd_events WHERE topic = 'decision.added'")
    planned.status()
    assert [each["decision"] for each in other.json("decision", "list")] == ["Acknowledged"]


def test_a_host_with_only_the_url_gets_the_project(planned, other, url, tmp_path):
    bare = Repo.create(tmp_path / "bare")
    bare.gsd("init", env={"GSD_JOURNAL_URL": url})
    assert bare.json("export", env={"GSD_JOURNAL_URL": url}) == planned.export()
    with closing(sqlite3.connect(bare.path / ".gsd/gsd.db")) as database:
        assert database.execute("SELECT count(DISTINCT originator_id) FROM stored_events").fetchone() == (1,)


CLAIMER = """
import sys, time
from gsd_journal.engine import Project, Refusal
project = Project(actor=sys.argv[1])
while True:
    try:
        work = project.next("M002", claim=True)
    except Refusal:
        time.sleep(0.1)
        continue
    if work is None:
        break
    print(work["id"], sys.argv[1], flush=True)
"""


def test_eight_processes_in_two_checkouts_claim_each_task_once_across_a_crash(repo, planned, other, postgres):
    planned.plan({"milestones": [{"title": "Many", "slices": [{"title": "All", "tasks": [{"title": "t"}] * 200}]}]})
    reading, writing = os.pipe()
    workers = [
        subprocess.Popen([sys.executable, "-c", CLAIMER, f"worker{n}"], cwd=(repo, other)[n % 2].path, stdout=writing)
        for n in range(8)
    ]
    os.close(writing)
    with open(reading) as output:
        acknowledged = [output.readline() for _ in range(80)]
        postgres.crash()
        postgres.start()
        acknowledged += output.readlines()
    assert [worker.wait() for worker in workers] == [0] * 8
    holders = {task["id"]: planned.show(task["id"])["claim"]["actor"] for task in planned.tasks.list("M002")}
    assert sorted(tuple(line.split()) for line in acknowledged) == sorted(holders.items())
    assert len(holders) == len(planned.history.log(type="task.claimed")) == 200
    assert {int(actor[-1]) % 2 for actor in holders.values()} == {0, 1}


def test_a_unit_and_a_milestone_are_run_on_one_host_only(repo, planned, other):
    agent = Agent(
        repo, f"mark begun; until_marked go; {WRITE}", journal={"url": planned._workspace.preferences.journal.url}
    )
    agent.prefer(parallel={"enabled": True, "auto_merge": "auto"})
    other.write(".gsd/PREFERENCES.md", repo.read(".gsd/PREFERENCES.md"))
    planned.parallel.start()
    agent.await_mark("begun")
    with other.open() as elsewhere:
        with pytest.raises(Refusal, match="already running"):
            elsewhere.agents.run("M001/S01/T01")
        assert "another host" in elsewhere.parallel.eligibility()["ineligible"][0]["reason"]
        assert [worker["state"] for worker in elsewhere.parallel.start(wait=True)["workers"]] == ["running"]
        elsewhere.parallel.stop("M001")
        eventually(lambda: elsewhere.parallel.status()["workers"][0]["state"] == "stopped")
        agent.mark("go")
        assert [worker["state"] for worker in elsewhere.parallel.start(wait=True)["workers"]] == ["merged"]
    assert agent.calls() == ["M001/S01/T01", "M001/S01/T01", "M001/S01/T02", "M001/S02/T03"]


def test_a_branch_that_is_only_looked_at_is_not_sent_and_nothing_is_built_on_it(repo, planned, other, tmp_path):
    stranger, offline = repo.clone(tmp_path / "stranger"), {"GSD_JOURNAL_URL": "local"}
    stranger.gsd("milestone", "add", "Theirs", env=offline)
    stranger.write(".gsd/KNOWLEDGE.md", stranger.read(".gsd/KNOWLEDGE.md") + "| | | Only typed | | |\n")
    stranger.commit()
    repo.git("fetch", "-q", str(stranger.path), "main:pr")
    repo.git("switch", "-q", "pr")
    assert planned.decisions.add("Unrelated") == "D001" and len(planned.knowledge.list("rule")) == 2
    with pytest.raises(Refusal, match="only this checkout holds"):
        planned.slices.add("M002", "Under theirs")
    seen = other.json("export")
    assert [len(seen[kind]) for kind in ("milestones", "rules", "decisions")] == [1, 1, 1]
    planned.adopt("HEAD")
    planned.slices.add("M002", "Under theirs")
    assert other.json("show", "M002/S01")["title"] == "Under theirs"


def dumped(postgres, url):
    """The lines are `bytea`, which a dump would otherwise give in hexadecimal."""
    options = os.environ | {"PGOPTIONS": "-c bytea_output=escape"}
    return subprocess.run([postgres.bin / "pg_dump", url], env=options, capture_output=True, check=True).stdout.decode()


def test_a_redaction_reaches_the_server_and_each_host_without_git(repo, planned, other, postgres, url, tmp_path):
    leak(repo, planned)
    third = repo.clone(tmp_path / "third")
    third.gsd("journal", "connect")
    other.gsd("note", "M001", f"Also {SECRET}")
    assert SECRET in dumped(postgres, url) and traces(other) and traces(third)
    planned.redact(SECRET)
    assert SECRET[4:] not in dumped(postgres, url) and "Deploy with" in dumped(postgres, url)
    for host in (repo, other, third):
        assert host.json("export") == planned.export()
        assert traces(host) == [] and host.json("doctor")["ok"]


def test_a_redaction_that_is_killed_at_any_step_is_finished_on_the_server_by_recover(
    repo, planned, postgres, monkeypatch
):
    planned.decisions.add(f"Token {SECRET}")
    planned.close()
    monkeypatch.setenv("PGPASSWORD", PASSWORD)
    outcomes = set()

    def on_its_own_server(copy):
        with copy.open() as project:
            project.move_journal(postgres.new_database())

    for killed in kills(repo, f"project.redact({SECRET!r})", on_its_own_server):
        with killed.open() as project:
            project.recover()
            recorded = bool(project.history.log(type="project.redacted"))
            assert bool(traces(killed)) == (SECRET in dumped(postgres, project.connect_journal())) != recorded
            outcomes.add(recorded)
    assert outcomes == {False, True}
