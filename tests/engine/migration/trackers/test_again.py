"""A tracker that is read again adds what is new, and nothing else."""

import pytest

from killing import kills
from old_trackers import SAMPLES, bead, beads, card, migrate, places, ready, says, statuses, tags, units, write


@pytest.mark.parametrize("tool", SAMPLES)
def test_the_preview_is_what_happens_and_a_second_run_adds_nothing(repo, tool):
    project = write(repo, SAMPLES[tool]).open()
    preview = project.migration.migrate(dry_run=True)
    assert not (repo.path / ".gsd").exists()
    assert project.migration.migrate() == preview | {"changed": True}
    log, state, documents = project.history.log(), project.export(), repo.documents()
    assert not project.migration.migrate()["changed"] and project.history.log() == log
    repo.gsd("replay")
    assert (repo.json("export"), repo.documents(), project.doctor()) == (state, documents, [])
    assert {name: repo.read(name) for name in SAMPLES[tool]} == SAMPLES[tool]


def test_growth_is_added_and_what_was_done_here_stands(repo):
    said = [{"author": "qa", "text": text, "created_at": "2026-01-03T08:00:00Z"} for text in ("One", "Two")]
    project, _ = migrate(repo, beads(bead("a", comments=said[:1]), bead("b"), bead("c"), bead("d"), bead("d.1")))
    project.tasks.edit("a", title="Quite another name")
    project.tasks.remove("c")
    rows = [bead("e", needs=["c"]), bead("a", comments=said, needs=["e"]), bead("b", "closed"), bead("c")]
    project, remarks = migrate(repo, beads(*rows, bead("d"), bead("d.1", needs=["a"]), bead("d.2"), bead("a.1")))
    assert places(project) == {
        "a": "Q001",
        "b": "Q002",
        "e": "Q004",
        "a.1": "Q005",
        "d": "M001/S01",
        "d.1": "M001/S01/T01",
        "d.2": "M001/S01/T02",
    }
    first = project.show("a")
    assert (first["title"], first["depends_on"]) == ("Quite another name", ["Q004"])
    assert [each["text"] for each in first["comments"]] == ["One", "Two"]
    assert statuses(project)["b"] == "pending" and says(remarks, "Closed in the source", ": b")
    assert says(remarks, "(now depends on a): d.1") and says(remarks, "depends on c, which has been removed")


@pytest.mark.parametrize("tool", ["beads", "backlog"])
def test_what_was_redacted_does_not_come_back(repo, tool):
    said = [{"author": "hunter2-Xy9", "text": "Use hunter2-Xy9", "created_at": time} for time in ("2026-01-03", "")]
    files = beads(bead("a", comments=said)) if tool == "beads" else card("task-1", title="hunter2-Xy9")
    migrate(repo, files)
    repo.gsd("redact", "hunter2-Xy9", "--yes")
    assert "hunter2" not in str(migrate(repo, files)[0].export())


def test_an_id_that_is_handed_out_again_is_a_new_item(repo):
    migrate(repo, card("task-1", title="Round the totals") | card("task-2", title="Print the invoice"))
    project, _ = migrate(repo, card("task-1", title="Round all the totals") | card("task-2", title="Export to CSV"))
    assert [task["title"] for task in project.export()["quick"]] == [
        "Round the totals",
        "Print the invoice",
        "Export to CSV",
    ]
    assert not project.migration.migrate()["changed"]


def test_renumbered_tasks_are_known_and_a_finished_feature_opens_for_a_new_one(repo):
    path, spec = "specs/001-tax/tasks.md", {"specs/002-fees/spec.md": "# Fees\n"}
    migrate(repo, spec | {path: "## Phase 1\n- [x] T001 Load rates\n- [x] T002 Add totals\n"})
    grown = {path: "## Phase 1\n- [x] T001 Load rates\n- [ ] T002 Cache them\n- [x] T003 Add totals\n"}
    project, _ = migrate(repo, grown | {"specs/002-fees/tasks.md": "- [ ] T001 Charge\n"})
    assert [task["title"] for task in project.tasks.list()] == ["Load rates", "Add totals", "Cache them", "Charge"]
    assert ready(project) == {"001-tax/T002", "002-fees/T001"}
    assert not project.migration.migrate()["changed"]


def test_new_work_does_not_vanish_into_a_discarded_milestone(repo):
    project, _ = migrate(repo, beads(bead("a"), bead("a.1")))
    project.milestones.discard("M001")
    project, _ = migrate(repo, beads(bead("a"), bead("a.1"), bead("a.2"), bead("b"), bead("b.1")))
    assert "b.1" in ready(project) and places(project)["a.2"] == "Q001"


@pytest.mark.parametrize("tool", ["beads", "speckit"])
def test_two_clones_that_each_migrate_arrive_at_one_project(repo, project, tmp_path, tool):
    write(repo, SAMPLES[tool]).commit()
    mate = repo.clone(tmp_path / "mate")
    for clone in (repo, mate):
        clone.open().migration.migrate()
        clone.commit()
    alone = {address: (unit["title"], len(unit["comments"])) for address, unit in units(project).items()}
    repo.git("pull", "-q", "--no-rebase", "--no-edit", "-X", "ours", str(mate.path), "main")
    assert {address: (unit["title"], len(unit["comments"])) for address, unit in units(repo.open()).items()} == alone


def test_a_second_run_finishes_one_that_was_killed_at_any_point(repo):
    wanted = {"shop-1": "active", "shop-1.1": "complete", "shop-1.2": "pending", "shop-2": "pending"}
    for copy in kills(write(repo, SAMPLES["beads"]), "project.migration.migrate()"):
        with copy.open() as project:
            project.migration.migrate()
            assert (statuses(project), len(project.show("shop-2")["comments"])) == (wanted, 1)
            assert "Do shop-2" in copy.read(".gsd/QUICK.md") and project.doctor() == []


@pytest.mark.parametrize(
    ("before", "after", "tasks", "said"),
    [
        (card("task-1", "Done", title="Fix login bug"), card("task-1", title="Fix export bug"), 2, ""),
        (card("task-1", "Done"), card("task-1"), 1, "Open in the source"),
        (card("task-1", title="Round totals"), card("task-1", title="Round all totals"), 1, "(title): task-1"),
        (beads(bead("a", title="One")), beads(bead("a", title="Two"), bead("b", title="One")), 2, "(title): a"),
        (beads(bead("a"), bead("b")), beads(bead("b")), 2, "No longer in the source"),
        (tags(old=[{"id": 1, "title": "Tax"}]), tags(new=[{"id": 1, "title": "Tax"}]), 1, "(id, parent): new/1"),
    ],
)
def test_a_change_in_the_source_is_added_or_named(repo, before, after, tasks, said):
    migrate(repo, before)
    project, remarks = migrate(repo, after)
    assert len(project.tasks.list()) == tasks
    assert not said or says(remarks, said)


def test_a_moved_feature_and_a_phase_put_in_between(repo):
    first, last = "## Phase 1: Setup\n- [x] T001 Rates\n", "- [ ] T003 Write it up\n"
    migrate(repo, {"specs/001-tax/tasks.md": f"{first}## Phase 2: Polish\n{last}"})
    repo.git("clean", "-fdq", "specs")
    grown = f"{first}## Phase 2: Login\n- [ ] T002 Form\n## Phase 3: Polish, at last\n{last}"
    project, _ = migrate(repo, {"specs/002-tax/tasks.md": grown})
    assert [task["id"] for task in project.tasks.list()] == ["M001/S01/T001", "M001/S02/T003", "M001/S03/T002"]
    assert ready(project) == {"002-tax/T002"}


def test_a_child_that_joins_a_waiting_epic_waits_too(repo):
    rows = [bead("q"), bead("e", needs=["q"]), bead("e.1")]
    migrate(repo, beads(*rows))
    assert ready(migrate(repo, beads(*rows, bead("e.2")))[0]) == {"q"}


def test_two_branches_that_give_one_id_to_different_work_keep_both(repo, project, tmp_path):
    repo.commit()
    mate = repo.clone(tmp_path / "mate")
    for clone, task in ((repo, {"title": "Export"}), (mate, {"title": "Log in", "status": "done"})):
        migrate(clone, tags(master=[task | {"id": 2}]))
        clone.commit()
    repo.git("pull", "-q", "--no-rebase", "--no-edit", "-X", "ours", str(mate.path), "main")
    found = {task["title"]: task["status"] for task in repo.open().tasks.list()}
    assert found == {"Export": "pending", "Log in": "complete"}
