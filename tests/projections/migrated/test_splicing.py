import pytest

from old_projects import (
    M001,
    NESTED,
    PLAN,
    PLAN_PATH,
    ROADMAP_PATH,
    SUMMARY,
    SUMMARY_PATH,
    changes,
    faults,
    lay_out,
)

REQUIREMENTS = ".gsd/REQUIREMENTS.md"


@pytest.fixture
def project(repo):
    with lay_out(repo, NESTED).open() as project:
        project.migration.migrate()
        yield project


@pytest.mark.parametrize(
    ("act", "path", "lines"),
    [
        (
            lambda project: project.tasks.complete("M001/S02/T01"),
            PLAN_PATH,
            ["- - [ ] **T01: Add rates** `est:45m`", "+ - [x] **T01: Add rates** `est:45m`"],
        ),
        (
            lambda project: project.tasks.edit("M001/S02/T02", title="A | *b*", files=["c.py"]),
            PLAN_PATH,
            [
                "- - [ ] **T02: Round totals** `est:20m`",
                "+ - [ ] **T02: A \\| \\*b\\*** `est:20m`",
                "+   - Files: `c.py`",
            ],
        ),
        (lambda project: project.tasks.block("M001/S02/T02", reason="Ill"), PLAN_PATH, ["+   - Blocked: Ill"]),
        (lambda project: project.tasks.add("M001/S02", "Test"), PLAN_PATH, ["+ - [ ] **T03: Test**"]),
        (
            lambda project: project.slices.edit("M001/S02", remove_depends_on=["S01"], risk="high"),
            ROADMAP_PATH,
            [
                "- - [ ] **S02: Tax** `[sketch]` `risk:low` `depends:[S01]`",
                "+ - [ ] **S02: Tax** `[sketch]` `risk:high` `depends:[]`",
            ],
        ),
        (
            lambda project: project.decisions.add("Rounding", choice="Up"),
            ".gsd/DECISIONS.md",
            ["+ | D003 | M001 | — | Rounding | Up | — | — | — |"],
        ),
        (
            lambda project: project.requirements.update("R002", owner="M001/S01"),
            REQUIREMENTS,
            ["+ - Primary owning slice: M001/S01", "- | R002 | active | none |", "+ | R002 | active | M001/S01 |"],
        ),
    ],
    ids=["tick", "edit", "block", "add", "tags", "decision", "requirement"],
)
def test_a_change_alters_only_its_own_lines_and_undo_gives_the_bytes_back(project, repo, act, path, lines):
    act(project)
    altered = {name: changes(text, repo.read(name)) for name, text in NESTED.items() if repo.read(name) != text}
    assert {name: sorted(found) for name, found in altered.items()} == {path: sorted(lines)}
    assert faults(project) == []
    project.history.undo()
    assert {name: repo.read(name) for name in NESTED} == NESTED


def test_a_windows_file_keeps_its_bom_and_line_ends(repo):
    def windows(text):
        return "\ufeff" + text.replace("\n", "\r\n")

    project = lay_out(repo, NESTED | {PLAN_PATH: windows(PLAN)}).open()
    project.migration.migrate()
    project.tasks.skip("M001/S02/T02")
    skipped = PLAN.replace("[ ] **T02", "[x] **T02").replace("missing\n", "missing\n  - Skipped\n")
    assert repo.read(PLAN_PATH) == windows(skipped)


def test_entries_move_and_go_with_their_prose(project, repo):
    first, second = PLAN[PLAN.index("- [ ] **T01") : PLAN.index("\n\n## Notes")].split("\n\n")
    project.move("M001/S02/T02", before="T01")
    assert repo.read(PLAN_PATH) == PLAN.replace(f"{first}\n\n{second}", f"{second}\n\n{first}")
    slices = [{"id": "S01"}, {"id": "S02", "tasks": [{"id": "T02"}]}]
    project.plan({"milestones": [{"id": "M001", "slices": slices}]}, prune=True)
    assert repo.read(PLAN_PATH) == PLAN.replace(f"{first}\n\n", "")


def test_a_requirement_moves_to_the_section_of_its_status(project, repo):
    project.requirements.update("R001", status="validated")
    project.requirements.update("R002", status="deferred")
    headings = [line.lstrip("# ")[:4] for line in repo.read(REQUIREMENTS).split("\n") if line.startswith("##")]
    assert headings == ["Acti", "Vali", "R003", "R001", "Defe", "R002", "Trac"]


def test_a_summary_keeps_its_words_through_reopening_and_completing_again(project, repo):
    project.slices.reopen("M001/S01")
    project.tasks.reopen("M001/S01/T02")
    assert repo.read(SUMMARY_PATH).startswith("---\nstatus: reopened\n")
    project.tasks.complete("M001/S01/T02", "Drafts expire")
    new, earlier = repo.read(SUMMARY_PATH).split("## Earlier Summary\n\n")
    assert ("**Drafts expire**" in new, earlier) == (True, SUMMARY)


def test_a_milestones_dependencies_go_into_its_context(repo):
    path = f"{M001}/M001-CONTEXT.md"
    project = lay_out(repo, NESTED | {path: "---\nowner: sales\n---\nWords.\n"}).open()
    project.migration.migrate()
    project.milestones.edit("M001", depends_on=[project.milestones.add("First")])
    assert repo.read(path) == "---\nowner: sales\ndepends_on:\n  - M002\n---\nWords.\n"


def test_a_label_that_another_clone_took_is_changed_in_the_text(project, repo, tmp_path):
    repo.commit()
    mate = repo.clone(tmp_path / "mate")
    mate.open().tasks.add("M001/S02", "Theirs")
    mate.commit()
    project.decisions.add("So that ours comes later")
    repo.write(PLAN_PATH, PLAN.replace("## Notes", "- [ ] **T03: Ours**\n  - By hand: yes\n\n## Notes"))
    project.migration.import_file(repo.path / PLAN_PATH)
    repo.commit()
    repo.git("pull", "-q", "--no-rebase", "--no-edit", str(mate.path), "main")
    project.status()
    assert faults(project) == []
    assert sorted(changes(PLAN, repo.read(PLAN_PATH))) == [
        "+   - By hand: yes",
        "+ - [ ] **T03: Theirs**",
        "+ - [ ] **T04: Ours**",
    ]


def test_a_list_of_milestones_gains_new_ones_but_none_that_its_author_left_out(repo):
    files = {".gsd/PROJECT.md": "# Shop\n", ".gsd/QUEUE.md": "# Queue\n\n- Nothing is queued.\n"}
    project = lay_out(repo, NESTED | files).open()
    project.migration.migrate()
    project.milestones.edit("M001", title="Invoicing")
    assert {name: repo.read(name) for name in files} == files
    project.milestones.add("Reports")
    assert changes(files[".gsd/PROJECT.md"], repo.read(".gsd/PROJECT.md"))[1:] == ["+ - [ ] M002: Reports"]
    assert repo.read(".gsd/QUEUE.md") == files[".gsd/QUEUE.md"]


def test_a_new_slice_among_headings_is_a_heading_so_that_the_others_can_still_be_imported(repo):
    project = lay_out(repo, {ROADMAP_PATH: "# M001: Billing\n\n### S01: Invoices\n"}).open()
    project.migration.migrate()
    project.slices.add("M001", "Tax", depends_on=["S01"])
    assert repo.read(ROADMAP_PATH).endswith("\n\n### S02: Tax\n\n- Risk: medium\n- Depends on: S01\n")
    project.migration.import_file(repo.write(ROADMAP_PATH, repo.read(ROADMAP_PATH).replace("Invoices", "Bills")))
    assert project.show("M001/S01")["title"] == "Bills"


def test_a_wrapped_value_of_which_only_the_first_line_was_migrated_is_still_replaced(repo, monkeypatch):
    text = "### R001 — Tax\n- Description: Totals carry\nthe local rate\n- Status: active\n"
    project = lay_out(repo, {REQUIREMENTS: text}).open()
    with monkeypatch.context() as as_in_release_1:
        as_in_release_1.setattr("gsd_journal.projections.markdown.wrapping.goes_on", lambda words: False)
        project.migration.migrate()
    project.requirements.update("R001", description="Flat rate")
    assert repo.read(REQUIREMENTS) == "### R001 — Tax\n- Description: Flat rate\n- Status: active\n"


def test_a_row_that_could_not_be_read_at_the_migration_is_changed_and_not_repeated(repo, monkeypatch):
    text = "## Slices\n\n- [ ] **M001/S02: Tax**\n"
    project = lay_out(repo, {ROADMAP_PATH: text, PLAN_PATH: "# S02: Tax\n"}).open()
    with monkeypatch.context() as as_in_release_1:
        as_in_release_1.setattr("gsd_journal.projections.markdown.addresses.split", lambda typed: ([], typed))
        assert "M001/S02 is in no roadmap" in str(project.migration.migrate()["remarks"])
    project.slices.edit("M001/S02", title="Duty")
    assert repo.read(ROADMAP_PATH) == text.replace("Tax", "Duty")
