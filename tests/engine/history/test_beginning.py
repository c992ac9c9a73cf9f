"""A moment before the history began."""

import pytest

from gsd_journal.engine import Project, Refusal
from team import T01


def commit_in(repo, year, monkeypatch, tag):
    monkeypatch.setenv("GIT_COMMITTER_DATE", f"{year}-01-01T00:00:00Z")
    repo.commit()
    repo.git("tag", tag)


@pytest.mark.parametrize("when", ["1999-01-01", "old"])
@pytest.mark.parametrize("committed", [True, False])
def test_it_is_the_beginning_for_diff_and_since_but_not_for_at(repo, planned, when, committed):
    repo.git("tag", "old")
    planned.tasks.complete(T01)
    if committed:
        repo.commit()
    history = planned.history
    assert history.diff(when) == history.diff(0) != []
    assert {each["change"] for each in history.diff("now", when)} == {"removed"}
    assert history.log(since=when) == history.log()
    assert [each["id"] for each in history.digest(since=when)["finished"]] == [T01]
    with pytest.raises(Refusal, match=r"before the project began|holds no journal"):
        planned.status(at=when)


def test_a_trunk_that_has_moved_on_without_the_journal_precedes_the_branch_that_brings_it(repo, monkeypatch):
    commit_in(repo, 2090, monkeypatch, "later")
    repo.git("switch", "-qc", "plan")
    with Project.init(repo.path) as project:
        project.milestones.add("Billing")
        with pytest.raises(Refusal, match="holds no journal"):
            project.history.log(since="main")
        repo.commit()
        assert project.history.log(since="main") == project.history.log()
        assert "M001" in [each["id"] for each in project.history.review("plan", base="main")]


def test_where_no_commit_holds_the_journal_only_an_older_one_is_the_beginning(repo, monkeypatch):
    commit_in(repo, 2001, monkeypatch, "old")
    repo.prefer("git: {commit_docs: false}")
    with Project.init(repo.path) as project:
        project.milestones.add("Billing")
        monkeypatch.delenv("GIT_COMMITTER_DATE")
        repo.git("commit", "-qm", "Code", "--allow-empty")
        assert project.history.diff("old") == project.history.diff(0) != []
    for command in (["diff"], ["log", "--since"], ["digest", "--since"]):
        assert "does not commit it. Give a date" in repo.gsd(*command, "HEAD", code=1).stderr
    assert "Neither old nor HEAD holds a journal" in repo.gsd("diff", "old...HEAD").stderr


def test_a_revision_that_has_lost_the_journal_is_not_the_beginning(repo, planned):
    repo.commit()
    repo.git("rm", "-rq", "--cached", ".gsd")
    lost = repo.git("commit-tree", "-p", "HEAD", "-m", "Drop", repo.git("write-tree"))
    repo.git("reset", "-q")
    with pytest.raises(Refusal, match="holds no journal"):
        planned.history.diff(lost)


def test_the_future_is_still_no_moment_to_compare(planned):
    with pytest.raises(Refusal, match="in the future"):
        planned.history.diff("2999-01-01")
