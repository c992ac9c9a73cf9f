import pytest

from found_projects import as_windows_saves, found_in, objections, units

STEPS = '<objective>\nMend it.\n</objective>\n<task type="auto"><name>Do</name></task>\n'


def read(tmp_path, files):
    return found_in(tmp_path / ".planning", files)


def tasks(project):
    return [status for address, (status, _) in units(project).items() if address.count("/") == 2]


@pytest.mark.parametrize(
    ("code", "typed", "folder", "stem"),
    [
        ("shop", "1", "shop-01-login", "01"),
        ("", "1", "my-long-shop-01-login", "01"),
        ("3d", "1", "3d-01-login", "3d-01"),
        ("APP_V2", "APP_V2-01", "APP_V2-01-login", "APP_V2-01"),
        ("GSD", "2-01", "GSD-02-01-login", "02-01"),
        ("", "14", "14-2026-login", "14"),
        ("", "12a", "12A-login", "12A"),
        ("", "B7", "B7-login", "B7"),
        ("", "C", "phase-c-login", "C"),
        ("", "3 (Cluster B)", "03_login", "03"),
    ],
)
def test_a_phase_keeps_its_plans_whatever_its_id_and_its_prefix(tmp_path, code, typed, folder, stem):
    files = {
        "config.json": f'{{"project_code": "{code}"}}',
        "ROADMAP.md": f"### Phase {typed}: Login\n- [ ] {stem}-02-PLAN.md — Log out\n",
        f"phases/{folder}/{stem}-01-PLAN.md": "# Form\n",
        f"phases/{folder}/{stem}-01-SUMMARY.md": "# Built\n",
        f"phases/{folder}/{stem}-02-PLAN.md": f'---\ndepends_on: ["{stem}-01"]  # the form [first]\n---\n# Log out\n',
        f"phases/{folder}/{stem}-CONTEXT.md": "Passwords only.\n",
    }
    for name, saved in (("plain", files), ("windows", as_windows_saves(files))):
        project = read(tmp_path / name, saved)
        assert list(units(project).values())[1:] == [("pending", "Login"), ("complete", "Form"), ("pending", "Log out")]
        slice_ = project.find(["M001", "S01"])
        assert slice_.children["t02"].depends == [slice_.children["t01"]]
        assert (slice_, "CONTEXT") in project.slots
        assert objections(project) == []


@pytest.mark.parametrize(
    ("typed", "order"),
    [
        ("13 12A.1 12.10 12A 12.2 12", "12 12.2 12.10 12A 12A.1 13"),
        ("2-10 1-02 2-01", "1-02 2-01 2-10"),
        ("PAY-1 AUTH-1", "PAY-1 AUTH-1"),
    ],
)
def test_phases_come_in_gsds_order(tmp_path, typed, order):
    project = read(tmp_path, {"ROADMAP.md": "".join(f"### Phase {each}: {each}\n" for each in typed.split())})
    assert [title for _, title in units(project).values()][1:] == order.split()


def test_a_phase_with_its_milestones_number_belongs_to_it_and_can_be_waited_for(tmp_path):
    roadmap = (
        "- 🚧 **v1.0 Cart**\n- 📋 **v2.0 Pay**\n\n### Phase 1-01: Add\n### Phase 1-02: Drop\n"
        "### [SHOP] Phase 2-01: Card\n**Depends on:** Phase 1-02\n"
    )
    card = read(tmp_path, {"ROADMAP.md": roadmap}).find(["M002", "S01"])
    assert (card.title, [each.title for each in card.depends]) == ("Card", ["Drop"])


@pytest.mark.parametrize(
    ("files", "statuses"),
    [
        (dict.fromkeys(("01-REVIEW-FIX", "01-UI-REVIEW-FIX", "01-REVIEW-FIX-SUMMARY", "REVIEW-FIX"), "Done.\n"), []),
        (dict.fromkeys(("01-PLAN-CHECK", "01-PLAN-OUTLINE", "01-01-PLAN.pre-bounce", "01-PLAN-REVIEW"), STEPS), []),
        ({"01-01-FIX": "Words.\n", "01-UAT-FIX": STEPS, "01-UAT-FIX-SUMMARY": "Done.\n"}, ["complete", "pending"]),
        (
            dict.fromkeys(("plans/PLAN-01-form", "plans/SUMMARY-01-form", "plans/PLAN-02"), "A\n"),
            ["complete", "pending"],
        ),
        (dict.fromkeys(("1-PLAN-01-form", "1-PLAN-01-SUMMARY"), "A\n"), ["complete"]),
        (dict.fromkeys(("01-PLAN", "01-01-PLAN", "01-01-SUMMARY"), "A\n"), ["pending", "complete"]),
        ({"01-01-PLAN": "---\nstatus: superseded # by 02\n---\n", "01-02-PLAN": "A\n"}, ["skipped", "pending"]),
    ],
)
def test_plans_are_tasks_and_reports_are_not(tmp_path, files, statuses):
    files = {f"phases/01-login/{name}.md": text for name, text in files.items()}
    project = read(tmp_path, files | {"ROADMAP.md": "### Phase 1: Login\n"})
    assert sorted(tasks(project)) == sorted(statuses)
    assert objections(project) == []


@pytest.mark.parametrize(
    ("lines", "status"),
    [
        ("- 📋 **v1.1 Themes** — deferred to Backlog", "parked"),
        ("- ⏸️ **v1.1 Themes** — Phases 2-3", "parked"),
        ("## v1.1 Themes (on hold)", "parked"),
        ("## v1.1 Themes\n**Status:** Postponed until spring", "parked"),
        ("## Backlog\n\n- 📋 **v1.1 Themes**", "parked"),
        ("- ❌ **v1.1 Themes** — cancelled, never shipped", "skipped"),
        ("- ~~**v1.1 Themes**~~", "skipped"),
        ("- 📋 **v1.1 Themes** — Phases 2-3 (deferred from v1.0)", "pending"),
        ("- 🚧 **v1.1 Themes** — Phases 2-3 (Phase 3 deferred)", "pending"),
        ("- 📋 **v1.1 Themes** — backlog grooming and deferred loading", "pending"),
        ("- ✅ **v1.1 Themes** — shipped 2026-01-05 (dark mode: deferred)", "complete"),
    ],
)
def test_a_milestone_is_put_off_only_by_words_about_itself(tmp_path, lines, status):
    assert units(read(tmp_path, {"ROADMAP.md": f"# Roadmap\n\n{lines}\n"})) == {"M001": (status, "v1.1 Themes")}


def test_a_phase_that_is_put_off_is_skipped(tmp_path):
    roadmap = (
        "- [ ] **Phase 1: Cart** - lazy and deferred loading\n- [ ] **Phase 2: Fax** — DEFERRED to v2\n"
        "- [ ] **Phase 3: Telex**\n\n### Phase 4: Post (cancelled)\n\n"
        "| Phase | Status |\n|-|-|\n| 3. Telex | Cancelled |\n"
    )
    assert list(units(read(tmp_path, {"ROADMAP.md": roadmap})).values())[1:] == [
        ("pending", "Cart"),
        ("skipped", "Fax"),
        ("skipped", "Telex"),
        ("skipped", "Post"),
    ]


def test_comments_and_code_hide_what_they_hold(tmp_path):
    roadmap = (
        "### Phase 1: Login <!-- was Sign in -->\n```\n### Phase 8: Sample\n**Goal:** Wrong\n```\n"
        "**Goal:** People can\n`log in`\n<!--\n- [x] 01-01: Old\n### Phase 9: Idea\n-->\n"
    )
    plan = "<objective>\nBuild the form that\nlogs people in. Soon.\n</objective>\n<!--\n<task>Gone</task>\n-->\n"
    project = read(tmp_path, {"ROADMAP.md": roadmap, "phases/01-login/01-01-PLAN.md": plan})
    assert list(units(project).values())[1:] == [
        ("pending", "Login"),
        ("pending", "Build the form that logs people in"),
    ]
    assert project.find(["M001", "S01"]).fields["goal"] == "People can `log in`"
    assert "Gone" not in project.find(["M001", "S01", "T01"]).fields["description"]
    assert objections(project) == []


@pytest.mark.parametrize(
    ("heading", "status", "title"),
    [
        ("Till — complete the sale", "pending", "Till — complete the sale"),
        ("Till - Completeness of receipts", "pending", "Till - Completeness of receipts"),
        ("Till — mark a sale complete", "pending", "Till — mark a sale complete"),
        ("Till (2/3 plans complete)", "pending", "Till"),
        ("Till — In Progress", "pending", "Till"),
        ("Till — COMPLETE", "complete", "Till"),
        ("Till — cash and card — completed 2026-02-01", "complete", "Till — cash and card"),
        ("Till (3/3 plans complete)", "complete", "Till"),
        ("Till (DONE)", "complete", "Till"),
        ("Till [closed]", "complete", "Till"),
        ("Till (closed beta)", "pending", "Till (closed beta)"),
        ("Till — ✅", "complete", "Till"),
        ("Till — deferred", "skipped", "Till"),
    ],
)
def test_a_heading_finishes_its_phase_only_by_a_status(tmp_path, heading, status, title):
    assert units(read(tmp_path, {"ROADMAP.md": f"### Phase 1: {heading}\n"}))["M001/S01"] == (status, title)


@pytest.mark.parametrize("remarks", ["complete rewrite of the till", "Phases 1-4 (1/4 complete)"])
def test_a_milestone_is_not_shipped_by_a_word_in_its_description(tmp_path, remarks):
    project = read(tmp_path, {"ROADMAP.md": f"- 📋 **v2.0 Shop** — {remarks}\n\n### Phase 1: Till\n"})
    assert [status for status, _ in units(project).values()] == ["pending", "pending"]


@pytest.mark.parametrize(
    ("cells", "status"),
    [
        ("v1.0 | 1/2 | In progress (first plan done) | -", "pending"),
        ("v1.0 | 0/2 | Planning complete | -", "pending"),
        ("v1.0 | 1/2 | Complete (1/2, the rest dropped) | -", "complete"),
        ("2/2 | Complete | 2026-02-01 | -", "complete"),
    ],
)
def test_a_row_of_progress_is_read_for_what_it_says_of_the_phase(tmp_path, cells, status):
    table = f"| Phase | Milestone | Plans Complete | Status | Completed |\n|-|-|-|-|-|\n| 1. Till | {cells} |\n"
    assert units(read(tmp_path, {"ROADMAP.md": table}))["M001/S01"][0] == status


@pytest.mark.parametrize(
    ("prose", "labels"),
    [
        ("Phases 1, 2, and 4", ["S01", "S02", "S04"]),
        ("Phase 1 through Phase 3", ["S01", "S02", "S03"]),
        ("Phase 1; may run in parallel with Phase 2", ["S01"]),
        ("Phase 1 Parallel Jobs, Phase 2", ["S01", "S02"]),
        ("Phase 3, not Phase 4. Also Phase 1", ["S03", "S01"]),
    ],
)
@pytest.mark.parametrize("name", ["Depends on", "Dependencies"])
def test_a_phase_waits_for_those_that_its_words_mean(tmp_path, name, prose, labels):
    roadmap = "".join(f"### Phase {n}: Part {n}\n" for n in range(1, 6)) + f"**{name}**: {prose}\n"
    assert [each.label for each in read(tmp_path, {"ROADMAP.md": roadmap}).find(["M001", "S05"]).depends] == labels


def test_rows_that_were_copied_from_another_phase_neither_name_nor_finish_a_plan(tmp_path):
    rows = "- [x] 01-01-PLAN.md — Scan\n"
    files = {"ROADMAP.md": f"### Phase 1: Till\n{rows}### Phase 2: Stock\n{rows}", "phases/02-a/02-01-PLAN.md": STEPS}
    assert units(read(tmp_path, files))["M001/S02/T01"] == ("pending", "Mend it")


def test_the_day_that_gsd_appends_to_a_row_is_no_part_of_the_goal(tmp_path):
    project = read(tmp_path, {"ROADMAP.md": "- [x] **Phase 1: Till** - Take cash (completed 2026-02-01)\n"})
    assert project.find(["M001", "S01"]).fields["goal"] == "Take cash"
