import re

import mistune

from gsd_journal.engine import Project
from gsd_journal.projections.documents.summary import split_headline
from gsd_journal.projections.markdown.markup import cells

HOSTILE = "a | b\n# Heading\n- [x] **T99: fake** `tick` <script>alert(1)</script> \x1b[31m 日本語 עברית"


def everything(project, text):
    project.milestones.add(text, vision=text, criteria=[text], done_when=[text])
    project.slices.add("M001", text, goal=text, demo=text, risk=text)
    project.tasks.add("M001/S01", text, files=[text], verify=text, estimate=text)
    project.decisions.add(text, choice=text, rationale=text, scope=text)
    project.requirements.add(text, owner=text)
    for kind in ("rule", "pattern", "lesson"):
        project.knowledge.add(kind, text)
    project.tasks.complete("M001/S01/T01", key_files=[text])
    project.slices.complete("M001/S01")
    project.slices.uat("M001/S01", "pass")


def test_hostile_text_stays_text_in_every_document(repo, project):
    everything(project, HOSTILE)
    render = mistune.create_markdown(escape=False, plugins=["table"])
    for name, data in repo.documents().items():
        shown = render(re.sub(r"\A---\n.*?\n---\n", "", data.decode(), flags=re.DOTALL))
        assert b"\x1b" not in data, name
        assert not re.search(r"<script|<h1>Heading|<strong>T99", shown), name
    assert cells(repo.read(".gsd/DECISIONS.md").split("\n")[4])[2:6] == [HOSTILE] * 4
    assert [entry["text"] for entry in project.knowledge.list()] == [HOSTILE] * 3


def test_no_document_has_an_empty_section(repo, project):
    everything(project, "plain")
    for name, data in repo.documents().items():
        assert not re.search(r"^##.*\n\s*(## |<!-- Generated|\Z)", data.decode(), re.MULTILINE), name


def test_a_task_id_that_is_used_again_gets_its_slice_in_the_file_name(repo, planned):
    planned.tasks.add("M001/S02", "Again", id="T01")
    planned.tasks.complete("M001/S01/T01", "first")
    planned.slices.skip("M001/S01")
    planned.tasks.complete("M001/S02/T01", "second")
    assert "**first**" in repo.read(".gsd/milestones/M001/T01-SUMMARY.md")
    assert "**second**" in repo.read(".gsd/milestones/M001/S02-T01-SUMMARY.md")


def test_a_summary_is_parted_only_where_its_headline_ends():
    assert split_headline("Added the table\nIt has an index.") == ("Added the table", "It has an index.")
    assert split_headline("Added the table and\nits index.\n\nmore") == ("Added the table and its index.", "more")
    for markdown in ("## Done\n\nAll of it", "- one\n- two", "```\ncode\n```"):
        assert split_headline(markdown) == ("", markdown)


def test_odd_ids_never_share_a_file(repo, project):
    project.milestones.add("m")
    for slice_, task in (("M001", "S01"), ("T01", "T01"), ("S01", "M001"), ("S01-T01", "x")):
        project.slices.add("M001", f"slice {slice_}", id=slice_)
        project.tasks.complete(project.tasks.add(f"M001/{slice_}", "task", id=task))
        project.slices.complete(f"M001/{slice_}")
    assert sum(name.endswith("-SUMMARY.md") for name in repo.documents()) == 8


def test_the_nested_layout_is_the_one_gsd_pi_reads(repo):
    with Project.init(repo.path, layout="nested") as project:
        everything(project, "x")
    assert {
        "milestones/M001/M001-ROADMAP.md",
        "milestones/M001/slices/S01/S01-PLAN.md",
        "milestones/M001/slices/S01/tasks/T01-PLAN.md",
        "milestones/M001/slices/S01/tasks/T01-SUMMARY.md",
    } <= set(repo.documents())


def test_state_names_the_active_units_progress_and_next_action(repo, planned):
    planned.tasks.complete("M001/S01/T01")
    state = repo.read(".gsd/STATE.md")
    for line in (
        "**Active Milestone:** M001: Billing",
        "**Active Slice:** S01: Invoices",
        "**Active Task:** T02: Save a draft",
        "**Phase:** executing",
        "1/3 tasks",
        "## Next Action\n\nExecute M001/S01/T02: Save a draft",
    ):
        assert line in state


def test_a_superseded_decision_stays_in_the_register(repo, project):
    project.decisions.add("Queue", choice="Redis")
    project.decisions.add("Queue", choice="SQLite", supersedes="d001")
    assert [each["superseded_by"] for each in project.export()["decisions"]] == ["D002", None]
    assert re.search(r"\| D001 .*Redis.*\n\| D002 .*Queue \(amends D001\)", repo.read(".gsd/DECISIONS.md"))


def test_an_obsolete_document_becomes_a_stub(repo, planned):
    planned.tasks.complete("M001/S01/T01")
    planned.tasks.reopen("M001/S01/T01")
    assert re.fullmatch("<!--.*no longer applies.*-->\n", repo.read(".gsd/milestones/M001/T01-SUMMARY.md"))
