import pytest

from gsd_journal.engine import Refusal

TASK = "M001/S01/T02"


@pytest.fixture
def busy(planned):
    planned.tasks.edit(TASK, description="Write draft_invoice() for *new* rows", files=["billing/drafts.py"])
    planned.knowledge.add("rule", "Money is integer cents")
    planned.tasks.complete("M001/S01/T01", "Made the table", outcome={"Known Issues": "No index yet"})
    planned.decisions.add("Database", choice="MySQL")
    planned.decisions.add("Database", choice="SQLite", supersedes="D001")
    planned.knowledge.add("pattern", "Drafts are never numbered")
    planned.knowledge.add("lesson", "The logo must be a PNG")
    planned.documents.save("codebase", "# Map\n" + "".join(f"- module_{n}.py\n" for n in range(200)))
    return planned


def test_a_task_gets_what_it_needs_in_order_of_need(busy):
    context = busy.context(TASK.lower())
    wanted = ["draft_invoice() for *new*", "integer cents", "Made the table", "No index", "SQLite", "Drafts", "_199"]
    places = [context.text.index(words) for words in wanted]
    assert places == sorted(places)
    assert (context.id, context.left_out) == (TASK, [])
    assert "MySQL" not in context.text


def test_every_budget_is_kept_and_what_is_missing_is_said(busy):
    busy.knowledge.add("rule", "金額は整数で持つ" * 5)
    whole = busy.context(TASK)
    for budget in range(50, whole.tokens + 20, 7):
        context = busy.context(TASK, max_tokens=budget)
        assert len(context.text.encode()) <= 4 * context.tokens <= 4 * budget
        assert bool(context.left_out) == ("Left out" in context.text) == (budget < whole.tokens)


def test_unrelated_knowledge_goes_first_and_then_the_end_of_the_codebase_map(busy):
    context = busy.context(TASK, max_tokens=600)
    assert context.left_out == ["the rest of CODEBASE.md", "L001"]
    assert "Drafts are never numbered" in context.text
    assert "the rest of CODEBASE.md, L001" in context.text


def test_a_long_plan_does_not_crowd_out_the_rules(busy):
    busy.tasks.edit(TASK, description="Step. " * 5000)
    context = busy.context(TASK, max_tokens=300)
    assert "integer cents" in context.text
    assert context.left_out[0] == "the rest of the plan"


def test_long_background_does_not_crowd_out_what_follows_it(busy):
    busy.slices.edit("M001/S01", goal="Bill people", details={"Boundary Map": "Far. " * 5000})
    busy.documents.save("research", "Found. " * 5000, "M001")
    text = busy.context(TASK, max_tokens=2000).text
    assert all(words in text for words in ("Bill people", "Made the table", "SQLite", "Found.", "module_20.py"))


def test_a_long_summary_gives_way_to_its_headline(planned):
    planned.tasks.complete("M001/S01/T01", "Made the table\n" + "Then more. " * 5000)
    planned.decisions.add("Database", choice="SQLite")
    context = planned.context(TASK, max_tokens=500)
    assert "Made the table" in context.text and "SQLite" in context.text
    assert context.left_out == ["the rest of the summary of M001/S01/T01"]


def test_a_slice_closed_without_a_summary_is_told_by_its_tasks(busy):
    busy.tasks.complete(TASK, "Drafts save")
    busy.slices.complete("M001/S01")
    text = busy.context("M001/S02/T03").text
    assert text.index("Drafts save") < text.index("Made the table")


def test_planners_get_the_discussion_and_the_requirements(busy):
    busy.documents.save("context", "We agreed on one VAT rate.", "M001/S02")
    busy.documents.save("project", "A shop for bicycles.")
    busy.requirements.add("Invoices show tax")
    assert all(words in busy.context("M001/S02").text for words in ("one VAT rate", "Invoices show tax", "bicycles"))
    assert all(words in busy.context("project").text for words in ("Billing", "Invoices show tax", "integer cents"))


def test_a_budget_too_small_for_anything_is_refused(busy):
    with pytest.raises(Refusal, match="at least 50"):
        busy.context(TASK, max_tokens=5)


def test_the_command_prints_the_text_or_one_json_value(busy, repo):
    assert repo.gsd("context", TASK).stdout == busy.context(TASK).text
    assert repo.json("context", TASK, "--max-tokens", 600) == busy.context(TASK, max_tokens=600)._asdict()


def test_many_summaries_leave_room_for_the_decisions(planned):
    for number in range(12):
        planned.tasks.complete(planned.tasks.add("M001/S01", f"Step {number}"), f"Did {number}\n" + "More. " * 100)
    for number in range(3):
        planned.decisions.add(f"Question {number}", choice="The answer that everybody agreed on. " * 3)
    text = planned.context(TASK, max_tokens=1500).text
    assert all(words in text for words in ("Did 11\nMore.", "Did 0", "Question 0", "Question 2"))


def test_free_text_in_the_knowledge_file_is_handed_on_with_what_bears_on_the_work_first(planned, repo):
    planned.knowledge.add("rule", "Money is integer cents")
    path = repo.path / ".gsd/KNOWLEDGE.md"
    path.write_text(path.read_text().replace("## Rules", "Our lore.\n\n## Rules", 1))
    assert "Our lore." in planned.context(TASK).text
    path.write_text(f"{path.read_text()}\n## Logos\n\nOnly PNG.\n\n## Saving\n\nA draft has no number.\n")
    text = planned.context(TASK).text.partition("## Notes from KNOWLEDGE.md")[2].partition("## Codebase")[0]
    assert text.index("A draft has no number.") < text.index("Only PNG.")
    assert not any(words in text for words in ("<!--", "|", "Rules"))


def test_a_saved_summary_is_handed_on_and_a_draft_stands_in_for_a_missing_context(planned):
    planned.tasks.complete("M001/S01/T01")
    planned.documents.save("summary-notes", "The table has no index.", "M001/S01/T01")
    planned.documents.save("context-draft", "Perhaps one rate.", "M001/S02")
    assert "no index" in planned.context(TASK).text
    assert "Perhaps" in planned.context("M001/S02").text
    planned.documents.save("context", "Two rates.", "M001/S02")
    assert "Perhaps" not in planned.context("M001/S02").text
