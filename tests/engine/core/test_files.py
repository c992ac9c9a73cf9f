import os

import pytest

from gsd_journal.engine import Project, Refusal

PLAN = ".gsd/milestones/M001/S01-PLAN.md"


def test_a_hand_edit_is_saved_before_it_is_replaced_and_changes_no_state(repo, planned):
    edited = repo.read(PLAN).replace("- [ ] **T02", "- [x] **T02") + "\nMy paragraph\n"
    repo.write(PLAN, edited)
    planned.tasks.complete("M001/S01/T01")
    assert planned.show("M001/S01/T02")["status"] == "pending"
    [notice] = planned.notices()
    assert repo.read(notice.rpartition("gsd import ")[2]) == edited


def test_a_hand_edit_stays_while_its_document_does_not_change(repo, planned):
    roadmap = repo.write(".gsd/milestones/M001/M001-ROADMAP.md", "My own words\n")
    planned.tasks.complete("M001/S01/T01")
    assert roadmap.read_text() == "My own words\n"
    assert [finding.cure.split()[:2] for finding in planned.doctor()] == [["gsd", "import"]]
    planned.replay()
    assert (repo.quarantined(), planned.doctor()) == ([b"My own words\n"], [])


def test_an_edit_to_the_untracked_overview_is_saved_too(repo, planned):
    edited = repo.write(".gsd/STATE.md", repo.read(".gsd/STATE.md").replace("executing", "my note")).read_bytes()
    planned.tasks.complete("M001/S01/T01")
    planned.tasks.complete("M001/S01/T02")
    assert repo.quarantined() == [edited]
    assert "make the change by a command" in planned.notices()[0]


def test_completing_a_task_writes_only_the_files_that_it_affects(repo, planned):
    def identities():
        return {name: (repo.path / ".gsd" / name).stat().st_ino for name in repo.documents()}

    before = identities()
    keep = [(repo.path / ".gsd" / name).open() for name in before]  # so that no inode number is used again
    planned.tasks.complete("M001/S01/T01")
    changed = {name for name, inode in identities().items() if before.get(name) != inode}
    assert changed == {"STATE.md", "milestones/M001/S01-PLAN.md", "milestones/M001/T01-SUMMARY.md"}
    for file in keep:
        file.close()


def test_the_work_of_a_command_does_not_grow_with_the_project(tmp_path):
    def steps(milestones):
        (folder := tmp_path / str(milestones)).mkdir()
        with Project.init(folder, actor="tester") as project:
            slices = [{"title": f"s{n}", "tasks": [{"title": "t"}] * 50} for n in range(10)]
            project.plan({"milestones": [{"title": f"m{n}", "slices": slices} for n in range(milestones)]})
            ticks = []
            project._workspace.journal.database.connection.set_progress_handler(lambda: ticks.append(1), 10)
            project.tasks.complete("M001/S01/T01")
            project.next()
            return len(ticks)

    assert steps(10) < 1.3 * steps(1)


def test_a_render_that_fails_loses_nothing_and_is_finished_later(repo, planned):
    obstacle = repo.path / ".gsd/milestones/M001/T01-SUMMARY.md"
    obstacle.mkdir()
    planned.tasks.complete("M001/S01/T01", "Done")
    assert "could not be written" in planned.notices()[0]
    planned.tasks.complete("M001/S01/T02")
    obstacle.rmdir()
    planned.status()
    assert "**Done**" in obstacle.read_text()
    assert (repo.quarantined(), planned.doctor()) == ([], [])


def test_a_claim_writes_no_tracked_file(repo, planned):
    repo.commit()
    planned.tasks.claim("M001/S01/T01")
    planned.tasks.release("M001/S01/T01")
    planned.next(claim=True)
    assert planned.status()["tree"][0]["children"][0]["children"][0]["status"] == "active"
    assert repo.git("status", "--porcelain") == ""


def test_a_committed_link_to_a_folder_is_never_written_through(repo, project, tmp_path):
    (outside := tmp_path / "outside").mkdir()
    (repo.path / ".gsd/milestones").symlink_to(outside)
    repo.commit()
    project.milestones.add("Billing")
    assert "symlink that git tracks" in project.notices()[0]
    assert os.listdir(outside) == []


def test_init_twice_changes_nothing_and_ignores_only_runtime_paths(repo):
    repo.write(".gitignore", "*.jsonl\r\n.gsd/journal/")
    Project.init(repo.path).close()
    repo.commit()
    with Project.init(repo.path) as project:
        assert len({event["command"] for event in project.history.log()}) == 1
    assert repo.git("status", "--porcelain") == ""
    assert repo.read(".gitignore").startswith("*.jsonl\r\n.gsd/journal/\r\n")
    tracked = repo.git("ls-files", ".gsd")
    assert all(name in tracked for name in ("journal/events/", "KNOWLEDGE.md", "PREFERENCES.md", ".gitattributes"))
    assert not any(name in tracked for name in ("gsd.db", "STATE.md", "runtime"))


def test_a_folder_with_documents_but_no_journal_is_never_written_to(repo):
    repo.write(".gsd/DECISIONS.md", "# Mine\n")
    for attempt in (lambda: Project.init(repo.path), lambda: repo.open().decisions.add("x"), repo.open().status):
        with pytest.raises(Refusal, match="gsd migrate"):
            attempt()
    assert os.listdir(repo.path / ".gsd") == ["DECISIONS.md"]


def test_every_way_into_a_project_reaches_one_journal(repo, planned, tmp_path):
    repo.commit()
    repo.git("worktree", "add", "-q", str(tmp_path / "linked"))
    (tmp_path / "alias").symlink_to(repo.path)
    ways = [repo.path / ".gsd/milestones", tmp_path / "linked", tmp_path / "linked/.gsd", tmp_path / "alias"]
    assert [Project(way).decisions.add("x") for way in ways] == ["D001", "D002", "D003", "D004"]
    assert repo.read(".gsd/DECISIONS.md").count("| x |") == 4


def test_replay_brings_back_the_report_of_a_finished_milestone(repo, project):
    project.milestones.complete(project.milestones.add("Billing"))
    report = repo.read(".gsd/reports/M001-report.html")
    (repo.path / ".gsd/reports/M001-report.html").unlink()
    project.replay()
    assert (repo.read(".gsd/reports/M001-report.html"), repo.git("status", "--porcelain")) == (report, "")
