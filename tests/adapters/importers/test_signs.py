import pytest

from found_projects import as_windows_saves, found_in, objections, units

ROADMAP, PLAN = "milestones/M001/M001-ROADMAP.md", "milestones/M001/slices/S01/S01-PLAN.md"
DONE = "# M001: Billing\n\n## Slices\n\n- [x] **S01: Invoices**\n"
PHASES = {
    "ROADMAP.md": "## Phases\n\n- [x] **Phase 1: Cart** (1/1 plans)\n- [ ] **Phase 2: Pay**\n- [ ] **Phase 3: Ship**\n",
    "phases/01-cart/01-01-PLAN.md": "# Add\n",
    "phases/01-cart/01-01-SUMMARY.md": "# Added\n",
    "phases/02-pay/02-01-PLAN.md": "# Card\n",
}


def places(project):
    return [(name, line) for name, line, _ in objections(project)]


@pytest.mark.parametrize(
    ("more", "line"),
    [
        ("- [ ] Refunds\n", 6),
        ("- [ ] **Slice 2: Refunds**\n", 6),
        ("- [?] S02 Refunds\n", 6),
        ("- S02: Refunds\n", 6),
        ("- [ ] **M009/S02: Refunds**\n", 6),
        ("\n### S02: Refunds\n", 7),
        ("\n## Later\n\n| Id | What |\n|-|-|\n| S02 | Refunds |\n", 11),
        ("\n```\n### S02: Refunds\n", 8),
    ],
)
def test_an_open_row_that_gave_no_slice_is_named_and_keeps_its_milestone_open(tmp_path, more, line):
    for name, files in (("plain", {ROADMAP: DONE + more}), ("windows", as_windows_saves({ROADMAP: DONE + more}))):
        project = found_in(tmp_path / name / ".gsd", files)
        [remark] = project.remarks
        assert remark.line == line
        assert remark.message.endswith("looks like a slice, but gave none, and is kept as text. So M001 stays open.")
        assert units(project)["M001"][0] == "pending"


def test_a_ticked_row_that_gave_no_slice_is_named_and_holds_nothing_up(tmp_path):
    project = found_in(tmp_path / ".gsd", {ROADMAP: DONE + "- [x] Refunds\n"})
    assert (places(project), units(project)["M001"][0]) == ([("M001-ROADMAP.md", 6)], "complete")


def test_what_only_resembles_work_in_a_roadmap_or_a_plan_gives_no_remark(tmp_path):
    roadmap = (
        f"{DONE}  - [ ] shown to finance\n<!-- - [ ] **S02: Old** -->\n\n```\n- [ ] **S03: Sample**\n```\n\n"
        "## Success Criteria\n\n- [ ] Customers pay\n- [ ] S3 uploads work\n\n"
        "## Boundary Map\n\n### S01 → S09\n\n### S01-S04 in all\n"
    )
    plan = (
        "## Must-Haves\n\n- [ ] Totals add up\n\n## Tasks\n\n- [x] **T01: Table** — make it\n- [ ] a step of that\n\n"
        "### Task 1: Table\n\n- [x] **T02: Form**\n\n## Files Likely Touched\n\n- t1.py\n"
    )
    project = found_in(tmp_path / ".gsd", {ROADMAP: roadmap, PLAN: plan, "TEST-PLAN.md": "Click.\n"})
    assert (objections(project), units(project)["M001"][0]) == ([], "complete")


def test_tasks_and_plan_files_that_were_not_read_are_named(tmp_path):
    files = {
        ROADMAP: DONE.replace("[x]", "[ ]"),
        PLAN: "## Tasks\n\n- [ ] Add the table\n\n## Task 2: Form\n",
        PLAN.replace("S01", "S02"): '<tasks>\n<task type="auto">Print</task>\n</tasks>\n',
        PLAN.replace("S01", "S03"): "# S03: Post\n\nFirst weigh it, and then stamp it.\n",
        PLAN.replace("PLAN", "SUMMARY"): "All but done.\n",
        "milestones/M001/work/refunds/PLAN.md": "Refund.\n",
    }
    project = found_in(tmp_path / ".gsd", files)
    assert places(project) == [("PLAN.md", 0), ("S01-PLAN.md", 3), ("S01-PLAN.md", 5), ("S02-PLAN.md", 2)]
    assert [each.path[-11:] for each in project.remarks if "gave no task" in each.message] == ["S03-PLAN.md"]
    assert units(project)["M001/S01"][0] == "pending"


@pytest.mark.parametrize(
    ("state", "said"),
    [
        ("**Active Milestone:** M001: Billing\n**Active Slice:** S02: Tax\n\n## M001\n- Slices: 1/3\n", []),
        ("**Active Milestone:** None\n**Active Slice:** None\n", []),
        ("**Active Milestone:** M002: Tax\n", ["M002 is called current here, but no such work was read."]),
        (
            "**Active Milestone:** M001\n**Active Slice:** S01\n",
            ["S01 is called current here, but M001/S01 is complete."],
        ),
        (
            "**Active Milestone:** M001\n**Active Slice:** S03\n",
            ["S03 is called current here, but M001/S02 comes before it, and is open."],
        ),
        ("- ✅ **M001:** Billing\n", ["M001 is called finished here, but M001/S02 is open."]),
        ("## M001\n- Slices: 1/4\n", ["This counts 1 of 4 slices done, but M001 has 3, with 1 complete."]),
    ],
)
def test_gsd_pis_state_is_held_against_what_was_read(tmp_path, state, said):
    files = {ROADMAP: DONE + "- [ ] **S02: Tax**\n- [ ] **S03: Post**\n", "STATE.md": f"# GSD State\n\n{state}"}
    assert [words for _, _, words in objections(found_in(tmp_path / ".gsd", files))] == said


def progress(phases, plans):
    counts = zip(("total_phases", "completed_phases", "total_plans", "completed_plans"), phases + plans, strict=True)
    return "---\nmilestone: v1.0\nprogress:\n" + "".join(f"  {name}: {count}\n" for name, count in counts) + "---\n"


@pytest.mark.parametrize(
    ("state", "said"),
    [
        (progress((3, 1), (2, 1)) + "Phase: 2 of 3 (Pay)\nPlan: 1 of 1\nStatus: Executing\n", []),
        ("Phase: 1 of 3 (Cart)\nStatus: Phase complete\n\n### Pending Todos\n\n- None yet.\n", []),
        ("Phase: Not started (defining requirements)\n", []),
        (progress((3, 1), (20, 1)), [(6, "This counts 1 of 20 plans done, but the files gave 2, with 1 complete.")]),
        ("Phase: 7 of 7\n", [(1, "Phase 7 is called current here, but no such work was read.")]),
        ("**Current Phase:** 01\n", [(1, "Phase 1 is called current here, but M001/S01 is complete.")]),
        ("Phase: 2 (Pay) — COMPLETE\n", [(1, "Phase 2 is called finished here, but M001/S02/T01 is open.")]),
        ("Phase: 3\n", [(1, "Phase 3 is called current here, but M001/S02 comes before it, and is open.")]),
        ("Phase: 2\nPlan: 02-04\n", [(2, "Plan 02-04 is called current here, but no such work was read.")]),
        (
            "### Pending Todos\n\n- Renew the key\n",
            [(3, "This list of todos looks like a quick task, but gave none, and is kept as text.")],
        ),
    ],
)
def test_a_planning_state_is_held_against_what_was_read(tmp_path, state, said):
    for name, files in (("plain", {"STATE.md": state}), ("windows", as_windows_saves({"STATE.md": state}))):
        assert [each[1:] for each in objections(found_in(tmp_path / name / ".planning", PHASES | files))] == said


@pytest.mark.parametrize(
    ("more", "lines"),
    [
        ("- [ ] Phase 4 Returns\n- [ ] Fase 5: Trocas\n- [ ] Gift cards\n", [6, 7, 8]),
        (
            "\n## Later\n\n| Phase | Goal |\n|-|-|\n| Phase 4 | Returns |\n\n### Phase 5\n\n- [ ] 02-09: Tips\n",
            [11, 13, 15],
        ),
        ("\n| Phase | Plans Complete | Status |\n|-|-|-|\n| 2. Pay | 0/3 | Planned |\n| 3. Ship | 0/2 | - |\n", [9]),
        ("\n## Milestones\n\n- 🚧 **v1.0 Shop**\n- v1.1 Themes, later\n- 📋 **Gifts**\n", [10, 11]),
        ("\n### Phase 2: Pay\n**Plans:** 2 plans\n", [8]),
        ("\n### Phase 1 notes\n\n## Phase Numbering\n\n- [ ] Ask legal\n- Phase 9 may follow\n", []),
        ("\n## Progress\n\n| Phase | Status |\n|-|-|\n| 1-3 | Planned |\n| 7-9 | Complete |\n| Total | 3 |\n", []),
    ],
)
def test_a_planning_roadmaps_rows_and_counts_are_held_against_what_was_read(tmp_path, more, lines):
    project = found_in(tmp_path / ".planning", PHASES | {"ROADMAP.md": PHASES["ROADMAP.md"] + more})
    assert places(project) == [("ROADMAP.md", line) for line in lines]


@pytest.mark.parametrize(
    "files",
    [{"phases/returns/returns-PLAN.md": "# Take back\n"}, {"ROADMAP.md": "- [x] Phase 1: A\n- [ ] Phase 2 B\n"}],
)
def test_open_work_that_was_not_read_keeps_a_planning_project_open(tmp_path, files):
    project = found_in(tmp_path / ".planning", {"ROADMAP.md": "- [x] Phase 1: A\n"} | files)
    assert (len(objections(project)), units(project)["M001"][0]) == (1, "pending")


def test_plans_that_were_cleared_away_get_one_remark_for_all(tmp_path):
    roadmap = "## v1.0 Shop\n\n- [x] Phase 1: A (2/2 plans)\n- [x] Phase 2: B (3/3 plans)\n"
    [remark] = found_in(tmp_path / ".planning", {"ROADMAP.md": roadmap}).remarks
    assert (remark.line, remark.message.startswith("This and 1 more finished phases count plans")) == (3, True)


def test_the_last_milestone_may_be_called_active_when_all_is_done(tmp_path):
    state = "**Active Milestone:** M001: Billing\n**Active Slice:** None\n**Phase:** complete\n"
    assert objections(found_in(tmp_path / "done" / ".gsd", {ROADMAP: DONE, "STATE.md": state})) == []
    files = {ROADMAP: DONE + "- [ ] **S02: Refunds**\n", "STATE.md": state}
    assert places(found_in(tmp_path / "open" / ".gsd", files)) == [("STATE.md", 1)]


def test_a_checklist_that_stands_in_for_plans_is_named(tmp_path):
    roadmap = (
        "## Phase 1: Cart\n**Goal:** Hold items.\n- [x] Add one\n- [ ] Remove one\n- [ ] Empty it\n"
        "## Phase 2: Pay\n**Success Criteria** (all of them):\n- [ ] Cards work\n\nPlans:\n- [ ] TBD\n"
        "## Phase 3: Ship ✅\n- [ ] Print labels\n"
    )
    [remark] = found_in(tmp_path / ".planning", {"ROADMAP.md": roadmap}).remarks
    assert remark[1:] == (4, "This checklist gave no tasks, and is kept in M001/S01's text.")


def test_a_roadmap_that_gave_nothing_is_named(tmp_path):
    [remark] = found_in(tmp_path / ".planning", {"ROADMAP.md": "# Shop\n\n- **Step one**: a cart\n"}).remarks
    assert remark.message == "This roadmap gave no milestone and no slice, and is kept as text."
