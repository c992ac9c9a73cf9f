"""A server that only the repository names is not contacted until the user says so. The server is a bare socket."""

import json
import shutil
import socket
import sqlite3
import tempfile
from contextlib import closing, suppress
from threading import Thread

import pytest

from gsd_journal.engine import Refusal


class Listener:
    def __init__(self, folder):
        self.url, self.calls = f"postgresql:///billing?host={folder}&user=gsd", 0
        self.socket = socket.socket(socket.AF_UNIX)
        self.socket.bind(f"{folder}/.s.PGSQL.5432")
        self.socket.listen()
        Thread(target=self._serve, daemon=True).start()

    def _serve(self):
        with suppress(OSError):
            while True:
                connection, _ = self.socket.accept()
                self.calls += 1
                connection.close()

    def contacted_by(self, action):
        before = self.calls
        with suppress(Refusal):
            action()
        return self.calls > before


@pytest.fixture
def server():
    with tempfile.TemporaryDirectory() as folder:  # a socket's path must be short
        listener = Listener(folder)
        yield listener
        listener.socket.shutdown(socket.SHUT_RDWR)
        listener.socket.close()


def name_server(repo, url):
    repo.prefer(json.dumps({"journal": {"url": url}}))


@pytest.fixture
def clone(repo, planned, server, tmp_path):
    name_server(repo, server.url)
    repo.commit()
    return repo.clone(tmp_path / "clone")


def test_reads_work_and_writes_name_the_way_on(clone, server, monkeypatch):
    with clone.open() as project:
        assert "gsd journal connect" in project.status()["notices"][0]
        for write in (lambda: project.decisions.add("Queue"), project.recover, lambda: project.move_journal("local")):
            with pytest.raises(Refusal, match="gsd journal connect"):
                write()
        monkeypatch.setenv("GSD_JOURNAL_URL", "local")
        assert (project.decisions.add("Queue"), server.calls) == ("D001", 0)


def test_doctor_names_the_server_that_it_left_out_until_the_user_agrees(clone, server):
    with clone.open() as project:
        assert [finding.cure for finding in project.doctor()] == ["gsd journal connect, if you trust it"]
        assert server.calls == 0
        assert server.contacted_by(project.connect_journal)
        assert project.doctor() == []


@pytest.mark.parametrize("word", ["connect", "move", "variable", "own preferences"])
def test_the_users_word_is_enough(clone, server, monkeypatch, tmp_path, word):
    if word == "variable":
        monkeypatch.setenv("GSD_JOURNAL_URL", server.url)
    elif word == "own preferences":
        monkeypatch.setenv("GSD_HOME", str(tmp_path))
        (tmp_path / "PREFERENCES.md").write_text(clone.read(".gsd/PREFERENCES.md"))
    else:
        clone.gsd("journal", word, *[server.url] * (word == "move"), code=1)
    with clone.open() as project:
        assert server.contacted_by(project.status)


def test_consent_outlasts_git_clean_but_not_a_change_of_address(clone, server):
    with clone.open() as project:
        assert server.contacted_by(project.connect_journal)
        clone.git("clean", "-fdXq")
        assert server.contacted_by(project.status)
        name_server(clone, server.url.replace("billing", "other"))
        assert not server.contacted_by(project.status)


def as_release_1_0_left_it(clone, url):
    clone.gsd("status")
    with closing(sqlite3.connect(clone.path / ".gsd/gsd.db")) as database, database:
        database.execute("REPLACE INTO meta VALUES ('server', '[1, \"a\", 1]')")
    clone.write(".gsd/runtime/preferences.json", json.dumps({"key": {"journal": {"url": url}}}))
    shutil.rmtree(clone.path / ".git/gsd")


@pytest.mark.parametrize("last_seen", ["this address", "none, as it has just moved there", "another"])
def test_a_clone_that_was_connected_stays_so(clone, server, last_seen):
    as_release_1_0_left_it(clone, {"this address": server.url, "another": "postgresql:///earlier"}.get(last_seen))
    with clone.open() as project:
        assert server.contacted_by(project.status) == (last_seen != "another")


def test_the_signs_of_an_earlier_connection_count_only_where_they_were_left(repo, clone, server, tmp_path):
    as_release_1_0_left_it(clone, server.url)
    victim = repo.clone(tmp_path / "victim")
    shutil.copytree(clone.path / ".gsd", victim.path / ".gsd", dirs_exist_ok=True, copy_function=shutil.copyfile)
    for _ in range(2):
        with victim.open() as project:
            assert not server.contacted_by(project.status)
        shutil.rmtree(victim.path / ".git/gsd")


def test_nobodys_consent_can_be_committed(clone, server, tmp_path):
    clone.gsd("journal", "connect", code=1)
    clone.write(".gsd/runtime/journal-server", clone.read(".git/gsd/files/.gsd/runtime/journal-server"))
    as_release_1_0_left_it(clone, server.url)
    clone.git("add", "-Af")
    clone.commit()
    with clone.clone(tmp_path / "victim").open() as project:
        assert not server.contacted_by(project.status)
