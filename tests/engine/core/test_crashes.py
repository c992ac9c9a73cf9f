"""A write is killed at each of its appends, commits and file operations in turn."""

import json
import shutil
import subprocess
import sys

from gsd_journal.engine import Project
from support import Repo

# One process imports the engine, then forks a victim for each request, so that a kill costs no start-up.
KILLER = """
import json, os, signal, sqlite3, sys
from gsd_journal.engine import Project
import gsd_journal.engine.core.publishing, gsd_journal.adapters.input.plan_file
import gsd_journal.projections.documents.knowledge_merge
import gsd_journal.journal.store.appending

def step(*_):
    global left
    left -= 1
    if left == 0:
        os.kill(os.getpid(), signal.SIGKILL)

def connect(*arguments, real=sqlite3.connect, **options):
    connection = real(*arguments, **options)
    points = ("COMMIT", "INSERT INTO stored", "REPLACE INTO files")
    connection.set_trace_callback(lambda sql: sql.startswith(points) and step())
    return connection

for line in sys.stdin:
    folder, left, command = json.loads(line)
    if (child := os.fork()) == 0:
        sqlite3.connect = connect
        sys.addaudithook(lambda event, _: event in ("os.rename", "os.remove", "os.mkdir") and step())
        project = Project(folder, actor="victim")
        eval(command)
        os._exit(0)
    print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
"""


def kills(source, command):
    """A copy of the repository for each point at which the command can be killed."""
    with subprocess.Popen(
        [sys.executable, "-c", KILLER], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as killer:
        for point in range(1, 500):
            copy = shutil.copytree(
                source.path, source.path.with_name(f"killed-{point}"), ignore=shutil.ignore_patterns("hooks")
            )
            print(json.dumps([str(copy), point, command]), file=killer.stdin, flush=True)
            if (code := int(killer.stdout.readline())) == 0:
                assert point > 10
                return
            assert code == -9
            yield Repo(copy)


def test_a_killed_command_happened_wholly_or_not_at_all(repo, planned):
    planned.close()
    repo.write(".gsd/KNOWLEDGE.md", repo.read(".gsd/KNOWLEDGE.md") + "\n- Typed just before\n")
    outcomes = set()
    for killed in kills(repo, "project.slices.skip('M001/S01')"):
        with killed.open() as project:
            first = project.export()["milestones"][0]["slices"][0]
            outcomes.add((first["status"], *(task["status"] for task in first["tasks"])))
            assert [rule["text"] for rule in project.export()["rules"]] == ["Typed just before"]
            assert ("Skipped" in killed.read(".gsd/milestones/M001/S01-PLAN.md")) == (first["status"] == "skipped")
            assert project.decisions.add("Next") == "D001"
            assert (project.doctor(), killed.quarantined()) == ([], [])
            state = project.export()
        killed.lose_database()
        assert killed.open().export() == state
    assert outcomes == {("pending",) * 3, ("skipped",) * 3}


def test_a_killed_init_can_be_run_again(repo):
    for killed in kills(repo, "project.set_up()"):
        with Project.init(killed.path) as project:
            assert project.milestones.add("Billing") == "M001"
            assert (project.doctor(), killed.quarantined()) == ([], [])


def test_a_killed_restore_is_finished_by_the_next_command(repo, planned):
    state, documents = planned.export(), repo.documents()
    planned.close()
    repo.lose_database()
    shutil.rmtree(repo.path / ".gsd/milestones")
    for killed in kills(repo, "project.status()"):
        with killed.open() as project:
            assert (project.export(), killed.documents(), project.doctor()) == (state, documents, [])
