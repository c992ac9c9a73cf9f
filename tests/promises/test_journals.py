"""What a release stored opens whole."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest

import surface
from gsd_journal.journal.store.codec import FORMAT
from promises.releases import FIXTURES, RELEASES, lines, load, named
from promises.shapes import within
from support import Repo

JOURNALS = [release / "journal" for release in RELEASES]
FORMATS = sorted(FIXTURES.glob("format-*"))


def events(*journals):
    return [json.loads(line) for journal in journals for line in lines(journal)]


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


@pytest.mark.parametrize("release", RELEASES, ids=named)
def test_a_releases_journal_holds_every_type_of_event_that_it_had(release):
    assert {event["type"] for event in events(release / "journal")} == set(load(release / "names.json")["events"])


def test_every_type_of_event_is_in_a_recorded_journal():
    assert set(surface.event_classes()) - {event["type"] for event in events(*JOURNALS)} == set()


def test_every_field_that_format_1_lacks_has_a_value_in_a_recorded_journal():
    """Kinds that share a class share its fields, so one of them is enough."""
    classes = surface.event_classes()
    later = {
        (each, field)
        for each in classes.values()
        for field in each.fields()
        if each.since > 1 or field not in each._first_fields()
    }
    given = {
        (classes[event["type"]], field)
        for event in events(*JOURNALS)
        for field, value in event["data"].items()
        if value
    }
    assert later - given == set()


def test_every_format_and_every_key_of_its_lines_is_in_a_recorded_journal():
    files = (path for journal in JOURNALS for path in journal.glob("events/*.jsonl"))
    assert {json.loads(path.read_bytes().splitlines()[-1])["format"] for path in files} == set(range(1, FORMAT + 1))
    assert {key for event in events(*JOURNALS) for key in event} >= {"optional", "needs", "masks", "masked"}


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


@pytest.mark.parametrize("journal", [each for each in JOURNALS if (each / "signed.json").exists()], ids=named)
def test_released_signatures_vouch_for_the_same_events(repo, journal):
    from_travelling_copy(journal, repo)
    shutil.copy(journal / "allowed_signers", repo.path / ".gsd")
    repo.commit()
    assert repo.json("audit", "--signed", code=None)["signed_by"] == load(journal / "signed.json") != {}


def test_a_database_of_release_1_0_opens_with_everything_counting_although_no_commit_holds_it(repo):
    from_database(journal := FIXTURES / "release-1.0/journal", repo)
    repo.git("switch", "-qc", "side")
    assert within(repo.json("export"), answer := load(journal / "answers.json")["export"]) == answer
    repo.git("switch", "-q", "main")
    assert [entry for entry in repo.json("log", "--all") if entry["aside"]] == []
