import re

import pytest

from gsd_journal.domain.core.errors import Refusal
from old_projects import NESTED, PLAN_PATH, changes, faults, lay_out, outline
from support import Repo

PLAN, ROADMAP = ".gsd/milestones/M001/S01-PLAN.md", ".gsd/milestones/M001/M001-ROADMAP.md"


def edit(repo, name, *replacements):
    text = repo.read(name)
    for old, new in replacements:
        assert old in text
        text = text.replace(old, new, 1)
    return repo.write(name, text)


def test_ticks_titles_and_new_entries_come_in_as_one_command(planned, repo):
    before, original = outline(planned), repo.read(PLAN)
    added = "\n- [ ] **T07: Print** `est:5m`\n  - Depends on: T02\n\n<!--"
    file = edit(repo, PLAN, ("[ ] **T01", "[x] **T01"), ("Save a draft", "Keep a draft"), ("\n\n<!--", added))
    preview = planned.migration.import_file(file, dry_run=True)
    assert preview["changes"] == [
        "M001/S01/T07: added, as 'Print'",
        "M001/S01/T01: pending -> complete",
        "M001/S01/T02: title is now 'Keep a draft'",
        "M001/S01/T07: depends on T02",
    ]
    assert outline(planned) == before
    assert planned.migration.import_file(file) == preview | {"changed": True}
    assert outline(planned)["M001/S01/T07"] == ("pending", "Print", ["T02"])
    assert not planned.migration.import_file(file)["changed"]
    assert (repo.quarantined(), faults(planned)) == ([], [])
    planned.history.undo()
    assert (outline(planned), repo.read(PLAN)) == (before, original)


def test_prose_survives_later_changes_and_a_replay(planned, repo):
    file = edit(repo, ROADMAP, ("## Slices", "Finance wants this by *March*.\n\n## Slices"))
    text = file.read_text()
    planned.migration.import_file(file)
    planned.slices.edit("M001/S02", title="VAT")
    file.unlink()
    planned.replay()
    assert file.read_text() == text.replace("S02: Tax", "S02: VAT")


def test_the_quarantined_copy_does_not_take_back_the_command_that_displaced_it(planned, repo):
    text = edit(repo, PLAN, ("## Tasks", "Mind the index.\n\n## Tasks"), ("Save a draft", "Keep a draft")).read_text()
    planned.tasks.complete("M001/S01/T01")
    planned.tasks.add("M001/S01", "Later")
    copy = re.search(r"gsd import (\S+)", planned.notices()[0])[1]
    planned.migration.import_file(copy)
    assert outline(planned)["M001/S01/T01"][0] == "complete"
    assert changes(text, repo.read(PLAN)) == [
        "- - [ ] **T01: Add the table**",
        "+ - [x] **T01: Add the table**",
        "+ - [ ] **T04: Later**",
    ]
    assert not planned.migration.import_file(copy)["changed"]


@pytest.mark.parametrize("quarantined", [False, True])
def test_a_stale_copy_in_a_worktree_takes_back_no_newer_work(planned, repo, quarantined):
    planned.tasks.complete("M001/S01/T01")
    repo.commit()
    copy = Repo(planned.worktrees.add("spike"))
    file = edit(copy, PLAN, ("## Tasks", "Mind the index.\n\n## Tasks"), ("Save a draft", "Keep a draft"))
    planned.tasks.complete("M001/S01/T02")
    planned.tasks.edit("M001/S01/T01", title="Add two tables")
    if quarantined:
        file = re.search(r"gsd import (\S+)", copy.gsd("decision", "add", "Any").stderr)[1]
    assert planned.migration.import_file(file)["changes"] == [
        "M001/S01/T02: title is now 'Keep a draft'",
        "The text is kept as you wrote it",
    ]
    assert "Mind the index.\n\n## Tasks\n\n- [x] **T01: Add two tables**" in repo.read(PLAN)
    assert "- [x] **T02: Keep a draft**" in repo.read(PLAN)


def test_an_edit_brought_back_from_git_does_not_take_back_the_command_that_displaced_it(planned, repo):
    file = edit(repo, PLAN, ("## Tasks", "Mind the index.\n\n## Tasks"))
    repo.commit()
    planned.tasks.complete("M001/S01/T01")
    repo.git("restore", PLAN)
    planned.migration.import_file(file)
    assert "Mind the index.\n\n## Tasks\n\n- [x] **T01" in repo.read(PLAN)


def test_unticking_reopens_though_it_gives_a_text_that_git_has(planned, repo):
    repo.commit()
    planned.tasks.complete("M001/S01/T01")
    assert planned.migration.import_file(edit(repo, PLAN, ("[x]", "[ ]")))["changes"] == [
        "M001/S01/T01: complete -> pending"
    ]


def test_a_stale_copy_keeps_the_prose_that_came_in_since(planned, repo):
    edit(repo, PLAN, ("## Tasks", "First thought.\n\n## Tasks"), ("Add the table", "Add it"))
    planned.tasks.complete("M001/S01/T01")
    edit(repo, PLAN, ("\n\n<!--", "\n\nSecond thought.\n\n<!--"))
    planned.tasks.complete("M001/S01/T02")
    copies = [re.search(r"gsd import (\S+)", notice)[1] for notice in planned.notices()]
    for copy in reversed(copies):
        planned.migration.import_file(copy)
    assert not any(planned.migration.import_file(copy)["changed"] for copy in copies)
    assert re.findall(r"\w+ thought|\[.\] \*\*T.*", repo.read(PLAN)) == [
        "First thought",
        "[x] **T01: Add it**",
        "[x] **T02: Save a draft**",
        "Second thought",
    ]


def test_unticking_reopens_and_a_missing_entry_is_put_back(planned, repo):
    planned.tasks.complete("M001/S01/T01")
    file = edit(repo, PLAN, ("[x]", "[ ]"), ("- [ ] **T02: Save a draft**\n  - Depends on: T01\n", ""))
    planned.migration.import_file(file)
    assert outline(planned)["M001/S01/T01"][0] == "pending"
    assert "**T02: Save a draft**" in repo.read(PLAN)
    assert "M001/S01/T02 is missing from the file" in planned.notices()[0]


def test_an_edit_that_breaks_a_rule_is_refused_whole(planned, repo):
    before = outline(planned)
    file = edit(repo, PLAN, ("Add the table", "Add it"), ("[ ] **T02", "[x] **T02"))
    with pytest.raises(Refusal, match="T02 is waiting for T01"):
        planned.migration.import_file(file)
    assert outline(planned) == before
    assert "Add it" in file.read_text()


def test_awkward_cells_come_back_exactly(project, repo):
    awkward = "a | b `c|d` e\\\nf <br> g\\"
    project.decisions.add(awkward, choice="Old", rationale=awkward, constraint="Stay small")
    project.requirements.add(awkward)
    row = "|\n| D001 | | | Typed by hand | Yes |\n\n<!--"
    project.migration.import_file(
        edit(repo, ".gsd/DECISIONS.md", ("Old", "New"), ("small", "fast"), ("|\n\n<!--", row))
    )
    project.migration.import_file(edit(repo, ".gsd/REQUIREMENTS.md", ("Status: active", "Status: Deferred")))
    first = project.show("D001")
    assert [first[name] for name in ("decision", "choice", "rationale", "constraint")] == [
        awkward,
        "New",
        awkward,
        "Stay fast",
    ]
    assert "| D002 | | | Typed by hand | Yes |" in repo.read(".gsd/DECISIONS.md")
    assert (project.show("R001")["title"], project.show("R001")["status"]) == (awkward, "deferred")


def test_a_summary_a_verdict_and_a_pattern_come_in(planned, repo):
    planned.tasks.complete("M001/S01/T01", "Frist try\n\nThe story.")
    planned.slices.uat("M001/S01", "fail")
    planned.knowledge.add("pattern", "Retry once")
    for name, old, new in (
        ("milestones/M001/T01-SUMMARY.md", "Frist", "First"),
        ("milestones/M001/S01-ASSESSMENT.md", "FAIL", "PASS"),
        ("KNOWLEDGE.md", "Retry once", "Retry twice"),
    ):
        planned.migration.import_file(edit(repo, f".gsd/{name}", (old, new)))
    assert (planned.show("M001/S01/T01")["summary"], planned.show("M001/S01")["verdict"]) == (
        "First try\n\nThe story.",
        "pass",
    )
    assert planned.export()["patterns"][0]["text"] == "Retry twice"
    assert faults(planned) == []


def test_a_migrated_document_can_be_edited_and_imported(repo):
    project = lay_out(repo, NESTED).open()
    project.migration.migrate()
    project.tasks.complete("M001/S02/T01")
    file = edit(repo, PLAN_PATH, ("Totals are right", "Totals add up"), ("`est:20m`", "`est:2h`"), ("Norway", "Peru"))
    text = file.read_text()
    project.migration.import_file(file)
    assert (project.show("M001/S02")["goal"], project.show("M001/S02/T02")["estimate"]) == ("Totals add up.", "2h")
    project.tasks.complete("M001/S02/T02")
    assert file.read_text() == text.replace("[ ] **T02", "[x] **T02")


def test_units_with_ids_of_any_shape_are_read_and_not_listed_twice(planned, repo):
    planned.tasks.add("M001/S01", "Set up", id="set_up")
    planned.migration.import_file(edit(repo, PLAN, ("Set up", "Prepare"), ("## Tasks", "Mind it.\n\n## Tasks")))
    planned.tasks.complete("M001/S01/set_up")
    assert re.findall(r".*set_up.*", repo.read(PLAN)) == ["- [x] **set_up: Prepare**"]


def test_other_line_ends_are_no_edit(planned, repo):
    file = repo.write(PLAN, "\ufeff" + repo.read(PLAN).replace("\n", "\r\n"))
    assert planned.migration.import_file(file)["changes"] == []


@pytest.mark.parametrize(
    ("name", "cause"),
    [("README.md", "gsd doc save"), (".gsd/STATE.md", "only reports"), (".gsd/none.md", "cannot be read")],
)
def test_what_is_no_projection_is_refused(planned, repo, name, cause):
    with pytest.raises(Refusal, match=cause):
        planned.migration.import_file(repo.path / name)
