from old_projects import M001, changes, faults, lay_out

PATH = f"{M001}/M001-ROADMAP.md"
ROADMAP = """\
# M001: Docs

**Vision:** Every module has a page that a
developer can follow.
**Owner:** the writers

## Slices

- [ ] **M001/S01: A guide for
  newcomers**
  `risk:high` `depends:[]`
  > After this: a reader can
  > install it
"""


def test_a_change_replaces_all_lines_of_a_wrapped_value_and_keeps_an_address(repo):
    project = lay_out(repo, {PATH: ROADMAP}).open()
    project.migration.migrate()
    assert project.show("M001")["vision"] == "Every module has a page that a developer can follow."
    guide = project.show("M001/S01")
    assert (guide["title"], guide["risk"], guide["demo"]) == (
        "A guide for newcomers",
        "high",
        "a reader can install it",
    )
    project.milestones.edit("M001", vision="Short pages.")
    project.slices.edit("M001/S01", title="Guide", demo="it runs", risk="low")
    assert repo.read(PATH) == (
        "# M001: Docs\n\n**Vision:** Short pages.\n**Owner:** the writers\n\n## Slices\n\n"
        "- [ ] **M001/S01: Guide**\n  `risk:low` `depends:[]`\n  > After this: it runs\n"
    )


def test_a_row_that_was_not_read_is_among_the_judgement_calls(repo):
    result = lay_out(repo, {PATH: "## Slices\n\n- [x] **S01: Guide**\n- [ ] Index\n"}).open().migration.migrate()
    assert [(each["path"], each["line"]) for each in result["remarks"]] == [(PATH, 4)]


def test_todos_reach_the_inbox_and_a_sources_own_quick_md_stays_as_it_is(repo):
    own = "# Small things\n\nAsk first.\n\n- [x] Mend the logo\n- [ ] Bump the year\n"
    files = {".gsd/QUICK.md": own, ".gsd/todos/pending/hats.md": "---\npriority: high\n---\n# Sell hats\n"}
    project = lay_out(repo, files).open()
    project.migration.migrate()
    assert [(each["id"], each["status"], each["title"]) for each in project.export()["quick"]] == [
        ("Q001", "complete", "Mend the logo"),
        ("Q002", "pending", "Bump the year"),
        ("Q003", "parked", "Sell hats"),
    ]
    assert (project.show("hats")["id"], project.show("hats")["source"]) == ("Q003", {"tool": "gsd", "id": "hats"})
    project.tasks.complete("Q002")
    assert changes(own, repo.read(".gsd/QUICK.md")) == []
    assert "Sell hats" in repo.read(".gsd/QUICK+.md")
    assert not project.migration.migrate()["changed"]
    assert faults(project) == []


def test_a_table_goes_on_after_a_cell_that_holds_a_whole_document(repo):
    cell = "# Trial\n\n## Steps\n\n| Do | See |\n|-|-|\n| Open | A page |\n |\n"
    table = (
        "| ID | Slice | Risk | Depends | Done | After this |\n|-|-|-|-|-|-|\n"
        f"| S01 | Guide | low | — | ✅ | {cell}| S02 | Index | high | S01 | ⬜ | {cell}"
    )
    project = lay_out(repo, {PATH: table}).open()
    assert project.migration.migrate()["remarks"] == []
    assert (project.show("M001/S02")["title"], project.show("M001/S02")["depends_on"]) == ("Index", ["S01"])
    project.slices.add("M001", "Search")
    assert repo.read(PATH) == f"{table}| S03 | Search | medium | — | ⬜ | — |\n"
    assert faults(project) == []


def test_phases_in_a_gsd_folder_can_be_worked_on_where_they_stand(repo):
    files = {
        ".gsd/ROADMAP.md": "### Phase 1: Guide\n**Status**: ⬜ Not Started\n",
        ".gsd/STATE.md": "- **Phase**: 1\n",
        ".gsd/KNOWLEDGE.md": "Write plainly.\n",
        ".gsd/phases/1/1-PLAN.md": "<objective>\nDraft it.\n</objective>\n",
    }
    project = lay_out(repo, files).open()
    project.migration.migrate()
    project.tasks.complete("M001/S01/T01")
    assert "- [x] **T01: Draft it**" in repo.read(f"{M001}/slices/S01/S01-PLAN.md")
    assert [path for path, text in files.items() if repo.read(path) != text] == [".gsd/STATE.md"]
    assert not project.migration.migrate()["changed"]
    assert faults(project) == []


def test_an_edit_reaches_the_slice_that_took_the_id_of_a_row_that_was_not_read(repo, monkeypatch):
    project = lay_out(repo, {PATH: "## Slices\n\n- [ ] **S01: Guide**\n- [ ] **M001/S02: Index**\n"}).open()
    with monkeypatch.context() as as_in_release_1:
        as_in_release_1.setattr("gsd_journal.projections.markdown.addresses.split", lambda typed: ([], typed))
        project.migration.migrate()
    project.slices.add("M001", "Search", id="S02")
    project.migration.import_file(repo.write(PATH, repo.read(PATH).replace("Search", "Find")))
    assert project.show("M001/S02")["title"] == "Find"
