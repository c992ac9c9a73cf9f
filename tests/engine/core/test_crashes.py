"""A write is killed at each of its appends, commits and file operations in turn."""

import shutil

from gsd_journal.engine import Project
from killing import kills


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
