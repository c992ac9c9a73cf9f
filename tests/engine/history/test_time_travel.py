from random import Random

import pytest

from actions import act
from gsd_journal.domain.plan.schedule import Policy
from gsd_journal.engine import Refusal
from gsd_journal.engine.core import as_json, writer
from gsd_journal.engine.history.time_travel import state_at
from gsd_journal.engine.plan import status
from gsd_journal.journal.views.updater import views_of
from support import Repo


def head(project):
    return project.history.log(limit=1)[0]["position"]


def undo_any(project, random):
    try:
        project.history.undo(random.choice(project.history.log(limit=25))["command"])
    except Refusal:
        return


@pytest.mark.parametrize("seed", range(3))
def test_the_past_is_what_export_and_the_documents_gave_at_the_time(repo, planned, tmp_path, seed):
    random, seen = Random(seed), {}
    for _ in range(70):
        (undo_any if random.random() < 0.15 else act)(planned, random)
        seen[head(planned)] = planned.export(), repo.documents()
    assert len(seen) > 25
    for position, (export, _) in seen.items():
        assert planned.export(at=position) == export, position
    for position in random.sample(sorted(seen), 6):
        into = tmp_path / str(position)
        names = planned.history.write_documents(position, into)
        assert {name: (into / name).read_bytes() for name in names} == seen[position][1], position


@pytest.mark.parametrize("seed", range(2))
def test_every_position_of_a_merged_history_equals_a_fold_from_nothing(repo, planned, tmp_path, seed):
    random = Random(seed)
    planned.tasks.add("M001/S02", "Sibling")
    repo.commit()
    other = repo.clone(tmp_path / "other")
    with other.open() as theirs:
        for project, task, before in ((planned, "T03", "T04"), (theirs, "T04", "T03")):
            project.tasks.edit(f"M001/S02/{task}", depends_on=[before])
            project.milestones.add("Contested")
            for _ in range(20):
                act(project, random)
    for each in (repo, other):
        each.commit()
    repo.git("pull", "-q", "--no-rebase", "--no-edit", str(other.path), "main")
    planned.milestones.add("After the merge")
    for _ in range(10):
        undo_any(planned, random)
    for position in range(head(planned) + 1):
        with state_at(planned._workspace, position) as past:
            journal = planned._workspace.journal
            folded = views_of(journal.log.lines(0, position))
            assert as_json.export(past) == as_json.export(folded), position
            assert status.of(past, Policy(), "") == status.of(folded, Policy(), ""), position


def test_a_revision_means_the_events_in_its_tree_even_on_a_branch_that_was_only_fetched(repo, planned, tmp_path):
    repo.commit()
    repo.git("tag", "-a", "v1", "-m", "First")
    released = planned.export()
    other = repo.clone(tmp_path / "other")
    with other.open() as theirs:
        theirs.tasks.complete("M001/S01/T01")
        theirs.decisions.add("Theirs")
        fetched = theirs.export()
    other.commit()
    planned.decisions.add("Ours")
    repo.git("fetch", "-q", str(other.path), "main:theirs")
    assert planned.export(at="v1") == planned.export(at="HEAD") == released
    assert planned.export(at="theirs") == fetched
    assert [each["decision"] for each in planned.export()["decisions"]] == ["Ours"]
    changes = planned.history.diff("v1", "theirs")
    assert [(each["id"], each["change"]) for each in changes] == [("M001/S01/T01", "changed"), ("D001", "added")]
    with pytest.raises(Refusal, match="holds no journal"):
        planned.export(at="HEAD~1")


def test_a_day_counts_to_its_end_and_a_filter_begins_with_it(repo, monkeypatch):
    with repo.open() as project:
        for day in (10, 11, 12):
            monkeypatch.setattr(writer, "now", lambda day=day: f"2020-03-{day}T12:00:00.000Z")
            project.set_up()
            project.milestones.add(f"On the {day}th")
        for when, count in (("2020-03-11T11:59:59Z", 1), ("2020-03-11T12:00Z", 2), ("2020-03", 3), ("now", 3)):
            assert len(project.export(at=when)["milestones"]) == count, when
        between = project.history.log(since="2020-03-11T12:00Z", until="2020-03-11T12:00Z")
        assert [entry["id"] for entry in between] == ["M002"]
        assert project.history.log(since="1999-01-01") == project.history.log()


@pytest.mark.parametrize("when", [999, "9" * 5000, "-1", "1999-01-01", "2999-01-01", "nowhere", "--all", "a\0b", ""])
def test_a_moment_outside_the_history_says_what_the_range_is(planned, when):
    with pytest.raises(Refusal, match=rf"from position 1 \(.*\) to {head(planned)} \("):
        planned.status(at=when)


def test_writing_the_past_leaves_the_project_alone_and_overwrites_nothing(repo, planned, tmp_path):
    before = head(planned)
    planned.tasks.complete("M001/S01/T01", "Done")
    repo.commit()
    into = Repo(tmp_path / "then")
    assert "STATE.md" in repo.json("replay", "--at", before, "--into", into.path)["files"]
    assert "[ ] **T01" in into.read("milestones/M001/S01-PLAN.md")
    assert repo.git("status", "--porcelain") == ""
    into.write("DECISIONS.md", "Mine")
    with pytest.raises(Refusal, match=r"DECISIONS\.md exists"):
        planned.history.write_documents(None, into.path)
    assert into.read("DECISIONS.md") == "Mine"
    assert not (into.path / "milestones/M001/T01-SUMMARY.md").exists()
    with pytest.raises(Refusal, match="inside the project's"):
        planned.history.write_documents(before, repo.path / ".gsd")
    assert "--into" in repo.gsd("replay", "--at", before, code=2).stderr


def test_diff_speaks_of_units_fields_and_documents(repo, planned):
    planned.decisions.add("Storage", choice="Files")
    planned.documents.save("research", "One\nTwo\n", "M001")
    start = head(planned)
    planned.tasks.complete("M001/S01/T01", "Made it")
    planned.tasks.claim("M001/S01/T02")
    planned.tasks.edit("M001/S01/T02", title="Keep a draft")
    planned.tasks.edit("M001/S02/T03", title="There")
    planned.tasks.edit("M001/S02/T03", title="Add VAT")
    planned.move("M001/S02", before="S01")
    planned.decisions.add("Storage", choice="SQLite", supersedes="D001")
    planned.documents.save("research", "One\nThree\n", "M001")
    changes = {(each["id"], each["kind"]): each for each in planned.history.diff(start)}
    assert changes.pop(("M001/S02", "slice"))["fields"] == {"place": {"before": 2, "after": 1}}
    assert changes.pop(("M001/S01/T01", "task"))["fields"]["status"] == {"before": "pending", "after": "complete"}
    assert list(changes.pop(("M001/S01/T02", "task"))["fields"]) == ["title"]
    assert changes.pop(("D001", "decision"))["fields"] == {"superseded_by": {"before": None, "after": "D002"}}
    assert changes.pop(("D002", "decision"))["change"] == "added"
    assert {"-Two", "+Three"} < set(changes.pop(("M001", "document"))["patch"])
    assert changes == {}
    assert planned.history.diff(start, start) == []
    assert {each["change"] for each in planned.history.diff(start, 1)} == {"removed"}
    shown = repo.gsd("diff", f"{start}..").stdout
    assert "Add the table  completed" in shown
    assert "title: Save a draft → Keep a draft" in shown


def test_a_unit_that_came_later_is_denied_only_as_of_that_moment(planned):
    with pytest.raises(Refusal, match="As of 1: There is no item M001"):
        planned.show("M001", at=1)
