"""Release 1.0 and this one share a repository until the first event of format 2. Then 1.0 is told to upgrade."""

import json
import os
import shlex
import subprocess
import sys

import pytest

from gsd_journal.journal.store.codec import decode
from gsd_journal.journal.store.upcasting import format_of
from promises.releases import RELEASES, lines
from promises.shapes import within
from source_tree import LAYERS, ROOT
from support import Repo

COMMIT = "683e9e0"
PLAN = "milestones: [{title: Billing, slices: [{title: Invoices, tasks: [{title: Table}, {title: Draft}]}]}]"
MAIN = """
from gsd_journal.entrypoints.cli.main import main
raise SystemExit(main())
"""
READ = """
import sys
from gsd_journal.journal import envelope, upcasting
print(len([upcasting.event_of(envelope.verify(line)) for line in sys.stdin.buffer.read().splitlines()]))
"""


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    """A folder with that release's `gsd`: its source, on this Python and its libraries."""
    archive = subprocess.run(["git", "archive", COMMIT, *LAYERS], cwd=ROOT, capture_output=True)
    if archive.returncode:
        pytest.skip(f"release 1.0 is commit {COMMIT}, which a shallow clone or a source archive does not have")
    folder = tmp_path_factory.mktemp("release")
    (folder / "gsd_journal").mkdir()
    subprocess.run(["tar", "-x"], input=archive.stdout, cwd=folder / "gsd_journal", check=True)
    (folder / "main.py").write_text(MAIN)  # a script's own folder comes first on Python's path
    command = shlex.join([sys.executable, str(folder / "main.py")])
    (folder / "gsd").write_text(f'#!/bin/sh\nPYTHONDONTWRITEBYTECODE= exec {command} "$@"\n')
    (folder / "gsd").chmod(0o755)
    return folder


class NotUpgraded(Repo):
    """A checkout, as someone on release 1.0 uses it."""

    def __init__(self, path, release):
        super().__init__(path)
        self.env = {"PATH": f"{release}{os.pathsep}{os.environ['PATH']}", "GSD_ACTOR": "earlier"}

    def gsd(self, *arguments, **options):
        return super().gsd(*arguments, env=self.env, **options)


def faults(repo):
    return [finding for finding in repo.json("doctor", code=None)["findings"] if finding["fault"]] + repo.quarantined()


def stored(repo):
    """The travelling copy and the documents."""
    return {path.name: path.read_bytes() for path in repo.path.glob(".gsd/journal/events/*")} | repo.documents()


def type_rule(repo, text):
    repo.write(".gsd/KNOWLEDGE.md", repo.read(".gsd/KNOWLEDGE.md") + f"- {text}\n")


def texts(repo):
    with repo.open() as project:
        state = project.export()
    found = {"decisions": "decision", "rules": "text", "quick": "title"}
    return {each[key] for kind, key in found.items() for each in state[kind]}


def without_credits(entries):
    """Format 1 holds them in a completion's `outcome`, where release 1.0 shows them as one more section."""
    return {key: value for key, value in entries.items() if key != "For the Record"}


def assert_agree(earlier, later):
    state = json.loads(earlier.gsd("export").stdout, object_hook=without_credits)
    with later.open() as project:
        assert within(project.export(), state) == state
        assert [finding for finding in project.doctor() if finding.fault] + later.quarantined() == []
    assert faults(earlier) == []


def assert_told_to_upgrade(earlier, *commands):
    before = stored(earlier)
    for command in commands:
        assert "upgrade gsd-journal" in earlier.gsd(*command.split(), code=1).stderr.lower(), command
    assert (stored(earlier), earlier.quarantined()) == (before, [])


@pytest.fixture
def earlier(repo, release):
    """A project that release 1.0 began."""
    earlier = NotUpgraded(repo.path, release)
    earlier.gsd("init")
    earlier.gsd("plan", "-", input=PLAN)
    earlier.gsd("knowledge", "add", "rule", "Count cents")
    earlier.commit("Plan")
    return earlier


def test_clones_of_both_releases_push_and_pull(earlier, tmp_path):
    earlier.git("clone", "-q", "--bare", ".", host := str(tmp_path / "host.git"))
    later = Repo(host).clone(tmp_path / "later")

    def exchange(sender, receiver):
        sender.gsd("commit")
        sender.git("push", "-q", host, "main")
        receiver.git("pull", "-q", "--no-rebase", "--no-edit", host, "main")

    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", tmp_path / "key"], check=True)
    for setting in {"gpg.format": "ssh", "user.signingKey": str(tmp_path / "key"), "commit.gpgSign": "true"}.items():
        later.git("config", *setting)
    with later.open() as project:
        project.worktrees.complete_task("M001/S01/T01", "Made")
        project.tasks.split("M001/S01/T02", ["Save", "Print", "Spare"])
        project.tasks.remove("M001/S01/T04")
        project.decisions.add("Queue")
        project.decisions.add("A slip")
        project.history.undo()
    type_rule(later, "Hash passwords")
    earlier.gsd("decision", "add", "Cache")  # which asks for D001 too
    earlier.gsd("commit")
    exchange(later, earlier)
    assert list(earlier.path.glob(".gsd/journal/events/*.signed"))
    earlier.gsd("task", "complete", "M001/S01/T02")
    exchange(earlier, later)
    assert_agree(earlier, later)
    assert [task["status"] for task in later.json("task", "list")] == ["complete", "complete", "pending"]

    earlier.gsd("requirement", "add", "Not yet pushed")
    assert "format 2" in later.gsd("quick", "Fix a typo").stderr
    exchange(later, earlier)
    assert_told_to_upgrade(earlier, "decision add Refused", "commit")
    type_rule(earlier, "Typed while stopped")
    assert "upgrade gsd-journal" in earlier.gsd("status").stderr  # it can still read what it had

    upgraded = Repo(earlier.path)
    exchange(upgraded, later)
    assert texts(later) == {"Count cents", "Hash passwords", "Typed while stopped", "Queue", "Cache", "Fix a typo"}
    assert later.json("show", "R001")["title"] == "Not yet pushed"
    assert_agree(upgraded, later)


def test_a_redaction_of_what_release_1_0_wrote_stops_it_and_takes_effect_on_upgrading(earlier, tmp_path):
    later = earlier.clone(tmp_path / "later")
    with later.open() as project:
        project.redact("Count cents")
        project.worktrees.commit_planning()
    earlier.git("pull", "-q", "--ff-only", str(later.path), "main")
    assert_told_to_upgrade(earlier, "decision add Refused")
    assert_agree(upgraded := Repo(earlier.path), later)
    assert texts(upgraded) == {"«redacted»"}
    assert [path for path in earlier.path.glob(".gsd/**/*.*") if b"Count cents" in path.read_bytes()] == []


def test_both_releases_take_turns_in_one_checkout(earlier):
    later = Repo(earlier.path)
    with later.open() as project:  # kept open, as an MCP server would be
        project.tasks.complete("M001/S01/T01", "Made")
        project.knowledge.add("rule", "Hash passwords")
        type_rule(later, "Typed for 1.0")
        earlier.gsd("decision", "add", "Cache")
        earlier.gsd("task", "claim", "M001/S01/T02")
        type_rule(later, "Typed for 1.1")
        assert project.decisions.add("Queue") == "D002"
        assert project.next() is None
    earlier.gsd("task", "complete", "M001/S01/T02")
    assert_agree(earlier, later)

    later.gsd("quick", "Fix a typo")
    assert_told_to_upgrade(earlier, "status", "decision add Refused", "recover", "replay")
    rules = {"Count cents", "Hash passwords", "Typed for 1.0", "Typed for 1.1"}
    assert texts(later) == {*rules, "Cache", "Queue", "Fix a typo"}
    assert later.json("status")["progress"]["tasks"] == {"done": 2, "total": 2}
    assert faults(later) == []


def test_release_1_0_reads_every_event_that_is_said_to_be_of_format_1(release):
    plain = [line for line in lines(RELEASES[-1] / "journal") if format_of(decode(line)) == 1]
    done = subprocess.run([sys.executable, "-c", READ], cwd=release, input=b"\n".join(plain), capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    assert int(done.stdout) == len(plain) > 0
