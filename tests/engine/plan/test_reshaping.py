import pytest

from gsd_journal.engine import AlreadyDone, Refusal

T01, T02, T03 = "M001/S01/T01", "M001/S01/T02", "M001/S02/T03"
STUB = "no longer applies"


def ids(listing):
    return [each["id"] for each in listing]


def refused(project, words, action):
    before = project.history.log()
    with pytest.raises(Refusal, match=words):
        action()
    assert project.history.log() == before


def test_a_moved_task_keeps_its_history_and_every_id_that_it_had(repo, planned):
    planned.note(T02, "Half done")
    assert repo.json("move", T02, "--to", "M001/S02", "--before", "T03") == {"id": "M001/S02/T04"}
    assert ids(planned.tasks.list("M001/S02")) == ["M001/S02/T04", T03]
    assert planned.move(T02, to="inbox") == "Q001" and ids(planned.tasks.inbox()) == ["Q001"]
    for name in (T02, "m001/s02/t04", "Q001"):
        shown = planned.show(name)
        assert (shown["id"], shown["former_ids"], shown["depends_on"]) == ("Q001", [T02, "M001/S02/T04"], [T01])
    assert [entry["type"] for entry in planned.history.log(T02)][:3] == ["task.added", "task.noted", "task.relocated"]
    assert "Save a draft" not in repo.read(".gsd/milestones/M001/S01-PLAN.md")
    assert planned.tasks.add("M001/S01", "New") == "M001/S01/T05"
    refused(planned, "former id", lambda: planned.tasks.add("M001/S01", "Again", id="T02"))


def test_an_old_id_finds_a_task_whose_slice_has_moved_on_or_gone(planned):
    planned.move(T03, to="M001/S01")
    planned.slices.remove("M001/S02")
    planned.move("M001/S01", to=planned.milestones.add("Later"))
    assert planned.show(T03)["id"] == "M002/S01/T04" and planned.show(T01)["id"] == "M002/S01/T01"
    planned.tasks.remove(T03)
    refused(planned, "former id", lambda: planned.tasks.add("M002/S01", "Unrelated", id="T04"))


def test_a_moved_slice_takes_its_documents_and_its_commits_along(repo, planned):
    planned.decisions.add("Schema", scope="M001/S01")
    planned.documents.save("context", "Mine\n", "M001/S01")
    repo.write("db/schema.sql", "create")
    commit = planned.worktrees.complete_task(T01).commit
    planned.milestones.add("Later")
    assert planned.move("M001/S01", to="M002") == "M002/S01"
    documents = {name: text.decode() for name, text in repo.documents().items()}
    for role in ("S01-PLAN", "S01-CONTEXT", "T01-SUMMARY"):
        assert STUB in documents[f"milestones/M001/{role}.md"] and STUB not in documents[f"milestones/M002/{role}.md"]
    assert "depends:[M002/S01]" in documents["milestones/M001/M001-ROADMAP.md"]
    assert "| M002/S01 |" in documents["DECISIONS.md"]
    repo.commit()
    repo.git("commit", "-q", "--allow-empty", "-m", f"By hand\n\nGSD-Task: {T02}")
    story = planned.history.why("M002/S01")
    credited = {each["id"]: each["units"] for each in story["commits"]}
    assert credited == {commit: ["M002/S01/T01"], repo.git("rev-parse", "HEAD"): ["M002/S01/T02"]}
    assert [each["fields"]["id"] for each in planned.history.diff("HEAD~2") if each["kind"] == "slice"] == [
        {"before": "M001/S01", "after": "M002/S01"}
    ]


def test_a_migrated_plan_follows_its_slice_with_its_prose(repo):
    repo.write(".gsd/milestones/M001/M001-ROADMAP.md", "# M001: Old\n\n## Slices\n\n- [ ] **S01: Work** `risk:low`\n")
    repo.write(old := ".gsd/milestones/M001/slices/S01/S01-PLAN.md", "# S01: Work\n\nMine.\n\n- [ ] **T01: Do**\n")
    with repo.open() as project:
        project.migration.migrate()
        repo.commit()
        project.slices.add(project.milestones.add("New"), "First")
        project.move("M001/S01", to="M002")
        assert repo.read(".gsd/milestones/M002/slices/S02/S02-PLAN.md") == "# S02: Work\n\nMine.\n\n- [ ] **T01: Do**\n"
        assert STUB in repo.read(old) and "S01" not in repo.read(".gsd/milestones/M001/M001-ROADMAP.md")
        project.history.undo()
        assert "Mine." in repo.read(old) and [each for each in project.doctor() if each.fault] == []


def test_words_that_only_its_old_plan_held_go_along_with_a_task(repo, planned):
    name = ".gsd/milestones/M001/S02-PLAN.md"
    typed = repo.read(name).replace("VAT**", "VAT**\n  - Files: `a.py`\n  - remember: the cache is cold")
    planned.migration.import_file(repo.write(name, typed))
    planned.move(T03, to="quick")
    assert planned.show("Q001")["details"] == {"From Its Earlier Plan": "- remember: the cache is cold"}


def test_an_undone_move_keeps_its_id_from_being_used_again(planned):
    moved = planned.move(T02, to="M001/S02")
    planned.history.undo()
    assert planned.show(moved)["id"] == T02 and planned.tasks.add("M001/S02", "New") == "M001/S02/T05"


def test_a_move_is_not_undone_into_a_slice_that_has_been_completed_since(planned):
    planned.move(T02, to="quick")
    command = planned.history.log(limit=1)[0]["command"]
    planned.tasks.complete(T01)
    planned.slices.complete("M001/S01")
    refused(planned, "later work depends on it", lambda: planned.history.undo(command))


def test_a_move_that_makes_no_sense_is_refused(planned):
    planned.slices.skip(planned.slices.add("M001", "Closed"))
    refused(planned, "cycle", lambda: planned.move(T01, to="M001/S02"))
    refused(planned, "M001/S03 is skipped", lambda: planned.move(T01, to="M001/S03"))
    refused(planned, "M001 is a milestone, not a slice", lambda: planned.move(T01, to="M001"))
    refused(planned, "only be reordered", lambda: planned.move("M001", to="M001"))
    refused(planned, "no milestone M009", lambda: planned.move("M001/S01", to="M009"))
    refused(planned, "where it goes", lambda: planned.move(T01))
    with pytest.raises(AlreadyDone):
        planned.move(T01, to="M001/S01")


def test_finished_work_does_not_leave_the_branch_that_has_its_code(repo, planned):
    repo.commit()
    planned.milestones.start("M001", isolation="worktree")
    planned.tasks.complete(T01)
    refused(planned, "still on milestone/M001", lambda: planned.move(T01, to="quick"))
    assert planned.move(T02, to="quick") == "Q001"


def test_those_that_waited_for_a_task_wait_for_all_its_parts(planned):
    planned.tasks.quick("Before")
    planned.tasks.edit(T01, depends_on=["Q001"], verify="make test", priority=1, labels=["db"], criteria=["Fast"])
    parts = planned.tasks.split(T01, ["Columns", "Index", "Seed"])
    assert parts == [T01, "M001/S01/T04", "M001/S01/T05"] and ids(planned.tasks.list("M001/S01")) == [*parts, T02]
    shown = list(map(planned.show, parts))
    assert [(each["title"], each["verify"]) for each in shown] == [
        ("Columns", ""),
        ("Index", ""),
        ("Seed", "make test"),
    ]
    for each in shown:
        assert (each["depends_on"][0], each["priority"], each["labels"]) == ("Q001", 1, ["db"])
        assert each["details"] == {"Part of": "Add the table"}
    planned.tasks.complete("Q001")
    assert ids(planned.ready()) == parts[:2]
    for part in parts:
        assert T02 not in ids(planned.ready())
        planned.tasks.complete(part)
    assert ids(planned.ready()) == [T02]


def test_a_split_needs_an_open_task_that_is_free_and_two_titles(repo, planned):
    refused(planned, "2 to 100 parts", lambda: planned.tasks.split(T01, "Only"))
    refused(planned, "title is empty", lambda: planned.tasks.split(T01, ["One", " "]))
    with repo.open(actor="other") as other:
        other.tasks.claim(T01)
        refused(planned, "claimed by other", lambda: planned.move(T01, to="inbox"))
        refused(planned, "claimed by other", lambda: planned.tasks.split(T01, ["One", "Two"]))
        other.tasks.complete(T01)
    refused(planned, "is complete", lambda: planned.tasks.split(T01, ["One", "Two"]))
    planned.tasks.split(planned.tasks.capture("Idea"), ["One", "Two"])
    assert ids(planned.tasks.inbox()) == ["Q001", "Q002"]


def test_a_unit_is_removed_with_all_in_it_unless_that_is_needed_or_finished(repo, planned):
    before = planned.export()
    refused(planned, "M001/S01/T02 depends on it", lambda: planned.tasks.remove(T01))
    assert repo.json("milestone", "remove", "M001") == {"id": "M001"} and planned.export()["milestones"] == []
    assert planned.history.log(T01)[-1]["type"] == "task.removed"
    refused(planned, "it was removed", lambda: planned.show(T01))
    repo.gsd("undo")
    assert planned.export() == before
    planned.tasks.complete(T01)
    refused(planned, "gsd milestone discard M001", lambda: planned.milestones.remove("M001"))


def test_each_kind_shows_its_own(repo, planned):
    planned.decisions.add("Store")
    planned.requirements.add("Fast")
    for kind, id in {
        "milestone": "M001",
        "slice": "M001/S01",
        "task": T01,
        "decision": "D001",
        "requirement": "R001",
    }.items():
        assert repo.json(kind, "show", id) == planned.show(id)
    assert repo.json("task", "show", "M001", code=1)["error"]["next"] == ["gsd show M001"]
