"""What a release stored opens whole."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from promises.releases import FIXTURES, RELEASES, load, named
from support import Repo

JOURNALS = [release / "journal" for release in RELEASES]
FORMATS = sorted(FIXTURES.glob("format-*"))


def from_travelling_copy(journal, repo):
    shutil.copytree(journal / "events", repo.path / ".gsd/journal/events")


def from_database(journal, repo):
    (repo.path / ".gsd").mkdir()
    with closing(sqlite3.connect(repo.path / ".gsd/gsd.db")) as database:
        database.executescript((journal / "gsd.sql").read_text(encoding="utf-8"))


@pytest.fixture(params=[from_travelling_copy, from_database])
def restored(request, tmp_path, journal):
    repo = Repo(tmp_path)
    request.param(journal, repo)
    return repo


def within(new, old):
    """`new`, without the keys that have been added since `old`."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {key: within(new[key], old[key]) for key in old if key in new}
    if isinstance(old, list) and isinstance(new, list):
        return [*map(within, new, old), *new[len(old) :]]
    return new


@pytest.mark.parametrize("release", RELEASES, ids=named)
def test_a_releases_journal_holds_every_type_of_event_that_it_had(release):
    lines = (line for path in release.glob("journal/events/*") for line in path.read_bytes().splitlines()[:-1])
    assert {json.loads(line)["type"] for line in lines} == set(load(release / "names.json")["events"])


@pytest.mark.parametrize("journal", FORMATS + JOURNALS, ids=named)
def test_a_released_journal_gives_the_same_answers(restored, journal):
    for command, answer in load(journal / "answers.json").items():
        assert within(restored.json(*command.split()), answer) == answer, command


@pytest.mark.parametrize("journal", FORMATS + JOURNALS, ids=named)
def test_a_released_journal_is_sound_and_can_be_added_to(restored):
    with restored.open() as project:
        project.replay()
        assert [finding for finding in project.doctor() if finding.fault] == []
        assert project.decisions.add("Written by a later release").startswith("D")


@pytest.mark.parametrize("journal", JOURNALS, ids=named)
def test_a_replay_writes_the_same_documents(restored, journal):
    folder = journal / "documents"
    released = {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*.md")}
    restored.gsd("replay")
    assert restored.documents() == released


@pytest.mark.parametrize("journal", JOURNALS, ids=named)
def test_a_released_database_opens_with_everything_counting_although_no_commit_holds_it(repo, journal):
    from_database(journal, repo)
    repo.git("switch", "-qc", "side")
    assert within(repo.json("export"), answer := load(journal / "answers.json")["export"]) == answer
    repo.git("switch", "-q", "main")
    assert [entry for entry in repo.json("log", "--all") if entry["aside"]] == []
