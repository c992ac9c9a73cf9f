import json

import pytest

from gsd_journal.engine import Refusal

T01, T02 = "M001/S01/T01", "M001/S01/T02"


def ids(listing):
    return [each["id"] for each in listing]


def edit_by_hand(repo, project, old, new):
    text = repo.read(".gsd/QUICK.md")
    assert old in text
    return project.migration.import_file(repo.write(".gsd/QUICK.md", text.replace(old, new)))["changes"]


def test_a_fix_is_one_commit_with_two_files_of_gsds(repo, project):
    repo.commit()
    assert repo.json("quick", "Fix a typo") == {"id": "Q001"}
    repo.write("README.md", "# The shop\n")
    commit = repo.json("task", "complete", "q001", "--commit")["commit"]
    assert repo.git("rev-list", "--count", "HEAD") == "3" and repo.git("status", "--porcelain") == ""
    document, events, code = repo.git("show", "--name-only", "--format=", commit).split()
    assert (document, events.rpartition("/")[0], code) == (".gsd/QUICK.md", ".gsd/journal/events", "README.md")
    assert repo.git("log", "-1", "--format=%s %(trailers:key=GSD-Task,valueonly)") == "fix: fix a typo Q001"
    assert "  - Done by tester\n  - Changed `README.md`" in repo.read(".gsd/QUICK.md")
    assert [(each["id"], each["units"]) for each in project.history.why("Q001")["commits"]] == [(commit, ["Q001"])]
    assert ids(project.history.why("README.md")["units"]) == ids(project.history.search("typo")) == ["Q001"]


def test_a_quick_task_needs_format_2_and_a_project_without_one_has_no_document(repo, planned):
    def formats():
        return {json.loads(path.read_text().splitlines()[-1])["format"] for path in events.iterdir()}

    events = repo.path / ".gsd/journal/events"
    planned.tasks.edit(T01, priority=2, labels=[], assignee=" ")
    planned.tasks.split(T02, ["One", "Two"])
    planned.tasks.complete(T01)
    assert formats() == {1} and "QUICK.md" not in repo.documents()
    planned.tasks.quick("Typo")
    assert 2 in formats()


def test_quick_and_planned_tasks_wait_for_each_other(planned):
    planned.tasks.quick("First")
    planned.tasks.quick("Last", depends_on=[T01])
    planned.tasks.edit(T01, depends_on=["Q001"])
    assert ids(planned.ready()) == ["Q001"]
    with pytest.raises(Refusal, match="cycle"):
        planned.tasks.edit("Q001", depends_on=["Q002"])
    planned.tasks.complete("Q001")
    planned.tasks.complete(T01)
    assert ids(planned.ready()) == [T02, "Q002"]
    planned.plan(
        {"milestones": [{"id": "M001", "slices": [{"id": "S01", "tasks": [{"id": "T02", "depends_on": "Q002"}]}]}]}
    )
    assert ids(planned.ready()) == ["Q002"]


def test_quick_tasks_are_counted_apart_and_do_not_end_deep_planning(repo, project):
    repo.prefer("planning_depth: deep")
    project.tasks.complete(project.tasks.quick("Done"))
    project.tasks.quick("Open")
    project.tasks.capture("Later")
    status = project.status()
    assert status["progress"]["tasks"] == {"done": 0, "total": 0}
    assert status["quick"] == {"open": 1, "inbox": 1, "complete": 1, "skipped": 0}
    assert ids(project.ready()) == ["PROJECT", "Q002"]
    assert ids(project.export()["quick"]) == ["Q001", "Q002", "Q003"]
    assert "Quick  1 open · 1 in the inbox · 1 done" in repo.gsd("status").stdout


def test_a_milestone_and_a_quick_task_never_share_an_id(project):
    project.milestones.add("First quarter", id="Q001")
    assert project.tasks.quick("Typo") == "Q002"
    for clash in (lambda: project.milestones.add("Second", id="q002"), lambda: project.tasks.quick("B", id="Q001")):
        with pytest.raises(Refusal, match="exists already"):
            clash()
    with pytest.raises(Refusal, match="such as Q007"):
        project.tasks.quick("Typo", id="D001")


def test_nobody_is_given_a_capture_until_it_is_settled(planned):
    for text in ("Keep", "Plan", "Drop"):
        planned.tasks.capture(text)
    assert ids(planned.tasks.inbox()) == ["Q001", "Q002", "Q003"] and ids(planned.ready()) == [T01]
    with pytest.raises(Refusal, match="gsd task unpark Q001"):
        planned.tasks.claim("Q001")
    planned.tasks.unpark("Q001")
    moved = planned.move("Q002", to="M001/S01")
    planned.tasks.skip("Q003")
    assert planned.tasks.inbox() == [] and ids(planned.ready()) == [T01, moved, "Q001"]


def test_a_capture_remembers_what_its_author_was_working_on(repo, planned):
    def origin(project, **options):
        return project.show(project.tasks.capture("Noticed", **options))["origin"]

    assert origin(planned) is None
    planned.tasks.claim(T01)
    with repo.open(actor="other") as other:
        assert (origin(planned), origin(other), origin(other, origin="M001")) == (T01, None, "M001")
    assert planned.show(T01)["claim"]["actor"] == "tester"
    moved = planned.move(T01, to="quick")
    assert planned.show("Q002")["origin"] == moved and f"Captured during {moved}" in repo.read(".gsd/QUICK.md")


def test_a_long_capture_loses_no_word(project):
    long = "word " * 60 + "end"
    assert project.show(project.tasks.capture("Title\n\nMore"))["description"] == "More"
    shown = project.show(project.tasks.capture(long))
    assert shown["description"] == long and shown["title"].endswith("word…")
    with pytest.raises(Refusal, match="nothing to capture"):
        project.tasks.capture(" \n")


def test_an_entry_follows_the_id_of_what_it_waits_for(repo, planned):
    planned.tasks.quick("Waits", depends_on=[T01])
    planned.move("M001/S01", to=planned.milestones.add("Later"))
    assert "Depends on: M002/S01/T01" in repo.read(".gsd/QUICK.md")
    planned.history.undo()
    assert f"Depends on: {T01}" in repo.read(".gsd/QUICK.md")


def test_a_quick_task_keeps_documents_of_its_own_in_one_folder(repo, project):
    assert project.documents.save("context", "Why\n", project.tasks.quick("Typo")) == "quick/Q001-CONTEXT.md"
    assert "Why" in project.context("Q001").text


def test_hand_edits_of_the_document_are_imported(repo, project):
    project.tasks.quick("Typo", description="In the title")
    project.tasks.quick("Link")
    project.tasks.capture("Idea")
    project.note("Q001", "Mine")
    new = "- [x] **Q002: Link**\n- [ ] **Q009: New**\n\n  Words\n  - Priority: high\n  - Labels: ui, bug\n"
    edit_by_hand(repo, project, "- [ ] **Q002: Link**\n\n## Inbox\n\n", new)
    edit_by_hand(repo, project, "In the title", "In the heading")
    found = {each["id"]: each for each in project.export()["quick"]}
    assert [each["status"] for each in found.values()] == ["pending", "complete", "pending", "pending"]
    assert [found["Q009"][name] for name in ("description", "priority", "labels")] == ["Words", 1, ["ui", "bug"]]
    assert found["Q001"]["description"] == "In the heading" and len(found["Q001"]["comments"]) == 1
    assert repo.quarantined() == [] and [each for each in project.doctor() if each.fault] == []


@pytest.mark.parametrize(
    "typed", ["Some prose", "- No checkbox", "- [ ] **Q002: New**\n  - Files: `a`\n  - Mood: good"]
)
def test_text_that_no_task_can_hold_is_refused_by_its_line_and_stays(repo, project, typed):
    project.tasks.quick("Typo")
    before = project.history.log()
    with pytest.raises(Refusal, match=rf"QUICK.md, line {7 + typed.count(chr(10))}:"):
        edit_by_hand(repo, project, "Typo**\n", f"Typo**\n\n{typed}\n")
    assert project.history.log() == before and typed in repo.read(".gsd/QUICK.md")


@pytest.mark.parametrize("typed", [" ask first", "\n  - Files: ../lib/x.py", "\n  - Depends on: their reply"])
def test_words_in_an_entry_that_the_task_would_lose_are_refused_too(repo, project, typed):
    project.tasks.quick("Typo")
    with pytest.raises(Refusal, match=rf"line {5 + typed.count(chr(10))}: no task can hold"):
        edit_by_hand(repo, project, "Typo**", f"Renamed**{typed}")
    assert project.show("Q001")["title"] == "Typo" and typed in repo.read(".gsd/QUICK.md")


def test_a_checkbox_that_is_typed_without_an_id_gets_the_next(repo, project):
    project.tasks.quick("Typo")
    edit_by_hand(
        repo, project, "Typo**\n", "Typo**\r\n- [ ] Update the changelog\r\n  - Assignee: ci\r\n* [x] **Check it**\r\n"
    )
    found = [(each["id"], each["title"], each["status"], each["assignee"]) for each in project.tasks.list()]
    assert found[1:] == [("Q002", "Update the changelog", "pending", "ci"), ("Q003", "Check it", "complete", "")]


def test_a_label_gives_the_commit_its_type_and_the_command_names_its_files(repo, project):
    project.tasks.quick("The total is wrong", labels=["billing", "Bug"])
    repo.commit()
    repo.write("total.py", "")
    assert repo.gsd("task", "complete", "Q001", "--commit").stdout.endswith("\nIt holds total.py.\n")
    assert repo.git("log", "-1", "--format=%s") == "fix: the total is wrong"


def test_a_quick_task_waits_until_the_root_has_the_code_that_it_needs(repo, planned):
    planned.tasks.quick("Afterwards", depends_on=[T01])
    repo.commit()
    (planned.milestones.start("M001", isolation="worktree").path / "table.sql").touch()
    planned.worktrees.complete_task(T01)
    assert ids(planned.ready()) == [T02]
    planned.worktrees.merge("M001", keep=True)
    assert ids(planned.ready()) == [T02, "Q001"]


def test_a_planned_task_waits_until_its_branch_has_the_quick_task_that_it_needs(repo, planned):
    planned.tasks.edit(T01, depends_on=[planned.tasks.quick("Library")])
    repo.commit()
    planned.milestones.start("M001", isolation="worktree")
    repo.write("library.py", "")
    planned.worktrees.complete_task("Q001")
    assert planned.ready() == []
    repo.git(*planned.status()["next_action"].partition("Run: git ")[2].split())
    assert ids(planned.ready()) == [T01]


def test_lists_give_what_is_open_and_what_waits(repo, planned):
    planned.tasks.block(planned.tasks.quick("Stuck"))
    planned.tasks.skip(planned.tasks.quick("Dropped", depends_on=["Q001"]))
    assert [each["id"] for each in repo.json("task", "list", "--waiting")] == ["M001/S01/T02", "M001/S02/T03", "Q001"]
    assert [each["id"] for each in repo.json("task", "list", "--quick", "--status", "open")] == ["Q001"]
    assert "Did you mean gsd task list --waiting?" in repo.gsd("blocked", code=2).stderr


def test_labels_that_an_edit_replaces_are_named(project):
    project.tasks.quick("Crash", labels=["bug"])
    project.tasks.edit("Q001", labels=["bug", "urgent"])
    assert project.notices() == []
    project.tasks.edit("Q001", labels=["ui"])
    assert project.notices() == ["Its labels were bug, urgent. To keep those too, give them again."]


def test_a_new_session_is_told_how_to_take_back_what_its_last_one_claimed(repo, project):
    with repo.open(actor="tester/mcp-1f") as earlier:
        earlier.tasks.claim(earlier.tasks.quick("Typo"))
    assert "release" not in repo.gsd("next", env={"GSD_ACTOR": "other"}).stderr
    advice = repo.gsd("next", "--claim").stderr.partition("run: gsd ")[2]
    repo.gsd(*advice.split())
    assert repo.json("next", "--claim")["id"] == "Q001"
