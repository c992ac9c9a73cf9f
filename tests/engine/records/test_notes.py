import pytest

from gsd_journal.engine import Project, Refusal

T01, T02 = "M001/S01/T01", "M001/S01/T02"
AWKWARD = "<b>one</b>\n## two\n- [x] **T09: three**"
ESCAPED = "&lt;b>one&lt;/b><br>## two<br>- \\[x\\] \\*\\*T09: three\\*\\*"
DOCUMENTS = {
    "M001": "milestones/M001/M001-ROADMAP.md",
    "M001/S01": "S01-PLAN.md",
    T01: "S01-PLAN.md",
    "D001": "DECISIONS.md",
    "R001": "REQUIREMENTS.md",
}


def document_of(repo, id):
    [name] = [name for name in repo.documents() if name.endswith(DOCUMENTS[id])]
    return repo.path / ".gsd" / name


@pytest.fixture(params=["generated", "migrated"])
def filled(request, repo):
    if request.param == "migrated":
        repo.write(".gsd/milestones/M001/M001-ROADMAP.md", "# M001: Billing\n\n- [ ] **S01: Billing** `risk:low`\n")
        repo.write(".gsd/milestones/M001/slices/S01/S01-PLAN.md", "# S01: Billing\n\n- [ ] **T01: Billing**\n")
        repo.write(
            ".gsd/DECISIONS.md", "# Decisions\n\n| # | Decision | Choice |\n|---|---|---|\n| D001 | Billing | x |\n"
        )
        repo.write(".gsd/REQUIREMENTS.md", "# Requirements\n\n## Active\n\n### R001 — Billing\n- Class: core\n")
    with repo.open(actor="*dev*") if request.param == "migrated" else Project.init(repo.path, actor="*dev*") as project:
        if request.param == "migrated":
            project.migration.migrate()
        else:
            project.tasks.add(project.slices.add(project.milestones.add("Billing"), "Billing"), "Billing")
            project.decisions.add("Billing")
            project.requirements.add("Billing")
        yield project


@pytest.mark.parametrize("id", DOCUMENTS)
def test_a_note_reaches_show_search_and_its_document_and_stays_text(repo, filled, id):
    filled.note(id, AWKWARD)
    [comment], [entry] = filled.show(id)["comments"], filled.history.log(type="noted")
    assert comment == {"actor": "*dev*", "time": entry["time"], "text": AWKWARD}
    assert [hit["id"] for hit in filled.history.search("three")] == [id]
    text = (path := document_of(repo, id)).read_text()
    assert "Note by \\*dev\\*" in text and ESCAPED in text

    before = filled.show(id)
    path.write_text(text.replace("Billing", "Paying"))
    filled.migration.import_file(path)
    changed = {name for name, value in filled.show(id).items() if value != before[name]}
    assert changed <= {"title", "decision", "slices", "tasks"} and changed & {"title", "decision"}
    filled.note(id, "Another")
    assert path.read_text().count(ESCAPED) == path.read_text().count("Another") == 1


def test_notes_are_undone_one_by_one(planned):
    planned.note(T01, "First")
    command = planned.history.log(limit=1)[0]["command"]
    planned.note(T01, "Second")
    planned.history.undo(command)
    assert [each["text"] for each in planned.show(T01)["comments"]] == ["Second"]


def test_a_note_needs_words_and_something_that_takes_one(planned):
    planned.knowledge.add("rule", "Cents")
    before = planned.history.log()
    for id, text, words in ((T01, " \n", "empty"), ("K001", "x", "takes no notes"), ("Q001", "x", "There is no")):
        with pytest.raises(Refusal, match=words):
            planned.note(id, text)
    assert planned.history.log() == before


def test_notes_reach_the_next_context_and_a_long_plan_leaves_them_room(planned):
    planned.decisions.add("Store")
    planned.requirements.add("Fast", owner="M001")
    planned.tasks.edit(T02, description="word " * 5000)
    planned.tasks.complete(T01)
    for id in ("M001", T02, T01, "D001", "R001", "M001/S02"):
        planned.note(id, f"Mind {id}.")
    text = planned.context(T02).text
    assert all(f"Mind {id}." in text for id in ("M001", T02, T01, "D001", "R001")) and "Mind M001/S02." not in text
    short = planned.context(T02, max_tokens=500)
    assert f"Note by tester on {T02}" in short.text and "the rest of the plan" in short.left_out


def test_a_quick_task_is_told_where_it_came_from_and_nothing_of_other_quick_tasks(planned):
    planned.tasks.complete(planned.tasks.quick("Unrelated"), "Nothing to do with it")
    planned.tasks.complete(T01, "The table has no index")
    text = planned.context(planned.tasks.capture("Slow", origin=T01, criteria=["Under a second"])).text
    assert f"Captured during:\n- {T01}: Add the table" in text and "no index" in text and "- Under a second" in text
    assert "Unrelated" not in text
