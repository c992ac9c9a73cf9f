"""A checkout that is behind is brought up to date at the cost of what differs."""

import os
import time
from collections import Counter

import pytest

from gsd_journal.engine import Project
from support import Repo
from team import T01


def let_time_pass(repo):
    for folder, _, _ in os.walk(repo.path / ".gsd/milestones"):
        os.utime(folder, (time.time() - 60,) * 2)


def settle(repo, project):
    """As a clone stands once it has been in use: it has compared its files with folders that had not just changed."""
    repo.commit()
    let_time_pass(repo)
    repo.git("switch", "-qc", "meanwhile")
    project.status()  # with reftable, a switch there and back leaves no sign
    repo.git("switch", "-q", "main")
    project.decisions.add("Meanwhile")
    repo.commit()


def assert_as_replayed(repo, project):
    documents = repo.documents()
    assert (project.doctor(), repo.quarantined()) == ([], [])
    project.replay()
    assert repo.documents() == documents


def test_the_work_on_an_old_commit_and_back_does_not_grow_with_the_project(tmp_path, monkeypatch):
    def work(milestones):
        repo, counts, stat = Repo.create(tmp_path / str(milestones)), Counter(), os.stat
        with Project.init(repo.path, actor="tester") as project:
            slices = [{"title": f"s{n}", "tasks": [{"title": "t"}] * 5} for n in range(40)]
            project.plan({"milestones": [{"title": f"m{n}", "slices": slices} for n in range(milestones)]})
            settle(repo, project)
            project.tasks.complete(T01)
            project.tasks.add("M001/S02", "Later")
            repo.commit()
            project.status()
            connection = project._workspace.journal.database.connection
            for revision in ("HEAD~", "main"):
                repo.git("checkout", "-q", revision)
                with monkeypatch.context() as patch:
                    patch.setattr(os, "stat", lambda *given, **named: counts.update(["stat"]) or stat(*given, **named))
                    connection.set_progress_handler(lambda: counts.update(["SQL"]), 10)
                    project.next()
                    project.tasks.add("M001/S03", f"On {revision}")
                    connection.set_progress_handler(None, 0)
                assert "Later" in repo.read(".gsd/milestones/M001/S02-PLAN.md")
                repo.commit()
            assert project.doctor() == []
        return counts

    small, large = work(1), work(10)
    assert large["stat"] < 1.3 * small["stat"]
    assert large["SQL"] < 2 * small["SQL"]  # SQLite still skims the events' positions and their clocks


CHANGES = {
    "a finished task": lambda project: project.tasks.complete(T01),
    "a new milestone": lambda project: project.slices.add(project.milestones.add("New"), "New"),
    "a removal": lambda project: project.slices.remove("M001/S02"),
    "prose that is taken back": lambda project: project.history.undo(),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_write_on_an_old_commit_leaves_the_documents_as_a_replay_would(repo, planned, change):
    planned.documents.save("research", "First\n", "M001")
    settle(repo, planned)
    planned.documents.save("research", "Second\n", "M001")
    repo.commit()
    CHANGES[change](planned)
    old = repo.git("rev-parse", "HEAD")
    repo.commit()
    planned.status()
    repo.git("checkout", "-q", old)
    planned.decisions.add("On the old commit")
    assert_as_replayed(repo, planned)


def test_a_folder_that_had_no_document_is_watched_too(repo, planned):
    repo.write(".gsd/milestones/M002/sketch.txt", "Mine\n")
    settle(repo, planned)
    planned.milestones.add("New")
    repo.commit()
    planned.status()
    repo.git("rm", "-q", ".gsd/milestones/M002/M002-ROADMAP.md")
    repo.git("switch", "-qc", "other")
    planned.decisions.add("Elsewhere")
    assert_as_replayed(repo, planned)


def test_a_pull_also_finds_what_was_edited_in_place(team):
    ann, bob = team.join("ann"), team.join("bob")
    settle(ann, ann.project)
    written = ann.read(plan := ".gsd/milestones/M001/S02-PLAN.md")
    ann.write(plan, "# Mine\n")
    ann.commit()
    bob.project.tasks.quick("Theirs")
    bob.commit()
    bob.git("push", "-q")
    ann.git("pull", "-q", "--no-rebase", "--no-edit")
    assert f"Wrote {plan} again" in ann.said() and ann.read(plan) == written
