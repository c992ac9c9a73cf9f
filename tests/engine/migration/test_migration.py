import os
import re
import shutil
import signal
import sys
from itertools import count

import pytest

from gsd_journal.domain.core import limits
from gsd_journal.domain.core.errors import Refusal
from gsd_journal.engine import Project
from old_projects import (
    DECISIONS,
    FIRST_PLAN,
    M001,
    NESTED,
    PLAN,
    PLAN_PATH,
    PLANNING,
    ROADMAP,
    ROADMAP_PATH,
    SUMMARY,
    add_database,
    changes,
    everything,
    faults,
    lay_out,
    outline,
)
from support import Repo
from sweeps import sampled

EXPECTED = {
    "M001": ("active", "Billing", []),
    "M001/S01": ("complete", "Invoices", []),
    "M001/S01/T01": ("complete", "Add the table", []),
    "M001/S01/T02": ("complete", "Save a draft", []),
    "M001/S01/T03": ("skipped", "Print it", []),
    "M001/S02": ("pending", "Tax", ["S01"]),
    "M001/S02/T01": ("pending", "Add rates", []),
    "M001/S02/T02": ("pending", "Round totals", []),
}


def migrated(repo, files, **options):
    project = lay_out(repo, files).open()
    return project, project.migration.migrate(**options)


def remarks(result):
    return [(each["path"], each["line"], each["message"]) for each in result["remarks"]]


def test_a_project_comes_along_whole_and_no_file_changes(repo):
    project, result = migrated(repo, NESTED)
    assert outline(project) == EXPECTED
    kept = {name: data for name, data in repo.documents().items() if name not in ("STATE.md", "CODEBASE.md")}
    assert {f".gsd/{name}": data.decode() for name, data in kept.items()} == NESTED
    done = project.show("M001/S01/T02")
    assert (done["completed"], done["summary"]) == ("2026-01-09T09:30:00.000Z", "Drafts survive a restart.")
    assert done["key_decisions"] == ["`Draft` is a status: not a table"]
    task = project.show("M001/S02/T01")
    assert (task["files"], task["verify"]) == (["db/rates.sql", "app/tax.py"], "pytest -q tests/test_tax.py")
    older, newer = project.export()["decisions"]
    assert (older["superseded_by"], newer["rationale"]) == ("D002", "No server | no fuss")
    assert [rule["text"] for rule in project.export()["rules"]] == ["Never log card numbers"]
    plan = f"{M001}/slices/S01/S01-PLAN.md"
    assert remarks(result) == [
        (plan, 6, "M001/S01/T02 is not ticked, but has a summary: complete."),
        (plan, 7, "M001/S01/T03 is open in a finished slice: skipped."),
    ]
    assert result["text_only"] == [".gsd/notes/ideas.md"]
    assert project.next()["id"] == "M001/S02/T01"
    assert (project.notices(), faults(project)) == ([], [])


@pytest.mark.parametrize("files", [NESTED, PLANNING], ids=["gsd", "planning"])
def test_the_preview_is_the_import_and_a_second_run_adds_nothing(repo, files):
    project, before = lay_out(repo, files).open(), everything(repo)
    preview = project.migration.migrate(dry_run=True)
    assert everything(repo) == before
    assert project.migration.migrate() == preview | {"changed": True}
    tasks = [status for name, (status, _, _) in outline(project).items() if name.count("/") == 2]
    assert (preview["counts"]["tasks"], preview["counts"]["tasks_done"]) == (len(tasks), tasks.count("complete"))
    log, documents = project.history.log(), repo.documents()
    assert not project.migration.migrate()["changed"]
    assert project.history.log() == log
    for name in documents:
        (repo.path / ".gsd" / name).unlink()
    project.replay()
    assert repo.documents() == documents
    with pytest.raises(Refusal, match="migration cannot be undone"):
        project.history.undo()


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "  \n").rstrip(),
        lambda text: "\n\n" + text.replace("\n- [x]", "\n* [X]").replace("\n- [ ]", "\n* [ ]"),
        lambda text: text.replace("**S0", "**s0").replace("**T0", "**t0").replace("\n| D002", "\n\n| | |\n| d002"),
        lambda text: re.sub(r"(?m)^(#+|- \[.\]) |(amends) ", "\\1\\2\xa0", text).replace("human |", "human | (new)"),
    ],
    ids=["windows", "trailing-space", "stars", "lower-case-and-empty-rows", "no-break-spaces-and-remarks"],
)
def test_files_as_people_save_them_give_the_same_project(repo, tmp_path, saved):
    clean, _ = migrated(Repo.create(tmp_path / "clean"), NESTED)
    files = {name: saved(text) for name, text in NESTED.items()}
    project, _ = migrated(repo, files)
    assert outline(project) == EXPECTED
    for name in ("D002", "R001", "M001/S02/T01", "M001/S01/T02"):
        ours, theirs = ({**each.show(name), "created": "", "documents": ""} for each in (project, clean))
        assert ours == theirs
    assert {name: repo.read(name) for name in files} == files


TABLE = """\
# M001:

## Slice Overview
| ID | Slice | Risk | Depends | Done | After this |
|----|-------|------|---------|------|------------|
| S01 | S01 | high | — | ✅ | tabs A|B|C |
| S02 | Tax | low | S01 | ⬜ | Complete checkout |
"""
TAGGED = (
    "# S02: Tax\n\n<tasks>\n- [ ] **T01**: Add rates _(small)_\n  ## Steps\n- [ ] **T02**: Round totals\n</tasks>\n"
)
HEADED = "# S02: Tax\n\n## T01 — Add rates\n\nSome words.\n\n## T02 — Round totals\n"
LAYOUTS = {
    "documented": (
        {f"{M001}/M001-ROADMAP.md": ROADMAP, f"{M001}/S01-PLAN.md": FIRST_PLAN, f"{M001}/S02-PLAN.md": HEADED}
        | {f"{M001}/T02-SUMMARY.md": SUMMARY},
        "milestones/M001/S02-T01-SUMMARY.md",
        "milestones/M002/M002-ROADMAP.md",
    ),
    "phases": (
        {".gsd/phases/01-billing/01-ROADMAP.md": TABLE, ".gsd/phases/01-billing/01-CONTEXT.md": "# M001: Billing\n"}
        | {".gsd/phases/01-m001/01-01-PLAN.md": FIRST_PLAN, ".gsd/phases/01-m001/01-02-PLAN.md": TAGGED}
        | {".gsd/phases/01-m001/T02-SUMMARY.md": SUMMARY},
        "phases/01-billing/S02-T01-SUMMARY.md",
        "phases/02-m002/02-ROADMAP.md",
    ),
    "legacy-names": (
        {f"{M001}-orders/roadmap.md": ROADMAP, f"{M001}-orders/slices/s01-setup/S01-setup-PLAN.md": FIRST_PLAN}
        | {f"{M001}-orders/slices/s01-setup/tasks/t02-draft-summary.md": SUMMARY}
        | {f"{M001}-orders/slices/S02-tax/plan.md": PLAN, f"{M001}-orders/slices/research/research.md": "No slice.\n"},
        "milestones/M001-orders/slices/S02-tax/tasks/T01-SUMMARY.md",
        "milestones/M002/M002-ROADMAP.md",
    ),
    "hand-made": (
        {
            ".gsd/ROADMAP.md": "# Plan\n\n## M001 — Billing\n\n- [x] **S01 — Invoices** · risk: med\n"
            "- [ ] **S02 — Tax** · risk: low · depends: S01\n",
            ".gsd/S01-PLAN.md": FIRST_PLAN,
            ".gsd/M001-S02-PLAN.md": HEADED,
            ".gsd/T02-SUMMARY.md": SUMMARY,
        },
        "milestones/M001/S02-T01-SUMMARY.md",
        "milestones/M002/M002-ROADMAP.md",
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_project_and_is_kept(repo, layout):
    files, summary, roadmap = LAYOUTS[layout]
    project, _ = migrated(repo, files)
    assert outline(project) == EXPECTED
    assert {name: repo.read(name) for name in files} == files
    project.tasks.complete("M001/S02/T01")
    project.milestones.add("Reports")
    assert {summary, roadmap} <= repo.documents().keys()
    assert (repo.quarantined(), faults(project)) == ([], [])


def test_a_team_id_is_a_milestone_of_its_own(repo):
    team = f"{M001}-k3x9qa"
    project, _ = migrated(
        repo, NESTED | {f"{team}/M001-k3x9qa-ROADMAP.md": "# M001: Search\n", f"{team}/slices/S01/S01-PLAN.md": HEADED}
    )
    assert [name for name in outline(project) if name not in EXPECTED] == [
        f"M001-k3x9qa{rest}" for rest in ("", "/S01", "/S01/T01", "/S01/T02")
    ]


@pytest.mark.parametrize("layout", ["documented", "nested", "phases"])
def test_the_files_of_a_slice_with_an_odd_id_are_not_taken_for_its_milestones(repo, layout):
    odd = ("STH", "R01", "S02-fix")
    files = {
        ".gsd/phases/01-a/01-ROADMAP.md" if layout == "phases" else ROADMAP_PATH: "# M001: A\n\n"
        + "".join(f"- [ ] **{name}: B** `risk:low`\n" for name in odd)
    }
    for name in odd:
        plan, task = {
            "documented": (f"{M001}/{name}", f"{M001}/{name}-"),
            "nested": (f"{M001}/slices/{name}/{name}", f"{M001}/slices/{name}/tasks/"),
            "phases": (f".gsd/phases/01-a/01-{name}", f".gsd/phases/01-a/{name}-"),
        }[layout]
        files[f"{plan}-PLAN.md"] = "- [ ] **T01: C**\n- [ ] **T01-fix: D**\n"
        files[f"{task}T01-fix-SUMMARY.md"] = "Done.\n"
    project, _ = migrated(repo, files)
    assert {name: status for name, (status, _, _) in outline(project).items()} == {"M001": "active"} | {
        f"M001/{name}{task}": status
        for name in odd
        for task, status in (("", "active"), ("/T01", "pending"), ("/T01-fix", "complete"))
    }


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("PLANNING-SUMMARY.md", "We agreed on the slices.\n"),
        ("M001-RESEARCH-SUMMARY.md", "Tax is hard.\n"),
        ("M001-SUMMARY.md", "# M001: Billing\n\n**Verification failed: totals are off.**\n"),
    ],
)
def test_a_summary_of_something_else_or_of_a_failure_closes_no_milestone(repo, name, text):
    project, _ = migrated(repo, NESTED | {f"{M001}/{name}": text})
    assert outline(project) == EXPECTED


def test_where_both_trees_have_a_document_the_one_in_phases_counts(repo):
    newer = {".gsd/phases/01-billing-and-invoices-and-tax/01-ROADMAP.md": ROADMAP.replace("[ ]", "[x]")}
    project, _ = migrated(repo, NESTED | newer)
    assert outline(project)["M001/S02"][0] == "complete"


def test_records_with_one_id_and_one_title_are_two_if_they_say_different_things(repo):
    rows = "".join(f"| D001 | M001 | data | Storage | {choice} | Why not | Yes |\n" for choice in ("Redis", "S3", "S3"))
    entries = "".join(f"### R001 — Export\n- Description: {what}\n\n" for what in ("As CSV", "To a printer"))
    trace = "| ID | Status |\n|---|---|\n| R001 | active |\n| R001 | active |\n"
    project, _ = migrated(repo, {".gsd/DECISIONS.md": rows, ".gsd/REQUIREMENTS.md": f"{entries}## Trace\n\n{trace}"})
    assert [(each["id"], each["choice"]) for each in project.export()["decisions"]] == [
        ("D001", "Redis"),
        ("D002", "S3"),
    ]
    project.requirements.update("R002", status="deferred")
    assert repo.read(".gsd/REQUIREMENTS.md").endswith("| R001 | active |\n| R001 | deferred |\n")


def test_one_save_does_not_shrink_a_register_of_headings(repo):
    sections = "".join(f"## D{n:03d} — Choice {n}\n\n- **Rationale:** Reason {n}\n\n" for n in range(1, 73))
    text = f"# Decisions\n\nOnly ever add to this.\n\n{sections}"
    project, result = migrated(repo, {".gsd/DECISIONS.md": text})
    assert remarks(result) == [(".gsd/DECISIONS.md", 3, "This is not a decision, and is kept as text.")]
    assert project.decisions.add("One more") == "D073"
    assert len(project.export()["decisions"]) == 73
    assert repo.read(".gsd/DECISIONS.md").startswith(text.rstrip())
    assert "| D073 |" in repo.read(".gsd/DECISIONS.md")


def test_two_records_with_one_id_both_survive_and_a_repeat_is_one(repo):
    project, result = migrated(
        repo,
        {
            ".gsd/DECISIONS.md": f"## D-001 — Use tabs\n\n## D002: Queue backend\n\n## Decisions Table\n\n{DECISIONS}",
            ".gsd/REQUIREMENTS.md": "### R007 — Export as CSV\n\n### R007 — Export as PDF\n",
            ROADMAP_PATH: ROADMAP,
            PLAN_PATH: f"{PLAN}\n### T01: Add rates\n\nIn detail.\n\n- [x] **T02: Print labels**\n",
        },
    )
    state = project.export()
    assert [(each["id"], each["decision"]) for each in state["decisions"]] == [
        ("D001", "Queue backend"),
        ("D002", "Queue backend"),
        ("D003", "Use tabs"),
    ]
    assert [each["id"] for each in state["requirements"]] == ["R007", "R008"]
    assert [task["title"] for task in state["milestones"][0]["slices"][1]["tasks"]] == [
        "Add rates",
        "Round totals",
        "Print labels",
    ]
    assert (".gsd/DECISIONS.md", 1, "Another decision is D001, so this one is D003.") in remarks(result)
    project.requirements.update("R008", title="Export as ODT")
    assert repo.read(".gsd/REQUIREMENTS.md") == "### R007 — Export as CSV\n\n### R007 — Export as ODT\n"


def test_a_cycle_and_an_unknown_dependency_are_reported_and_left_out(repo):
    text = "- [ ] **S01: A** `depends:[S02]`\n- [ ] **S02: B** `depends:[S01,S09]`\n- ~~**S03: C**~~ deferred\n"
    project, result = migrated(repo, {ROADMAP_PATH: text})
    assert list(outline(project).values())[1:] == [
        ("pending", "A", ["S02"]),
        ("pending", "B", []),
        ("skipped", "C", []),
    ]
    assert [line for _, line, _ in remarks(result)] == [2, 2]


def test_titles_and_odd_ids_are_stable_through_rebuilds(project, repo, tmp_path):
    project.milestones.add("M001: A — B/C")
    project.slices.add("M001", "S03.5: x | **y** — `z`", id="S03.5")
    project.slices.add("M001", "Next", id="S04", depends_on=["S03.5"])
    project.tasks.add("M001/S03.5", "Do — it", files=["a b.py"], description="## Steps\n\n- [ ] **T09: no task**")
    project.tasks.add("M001/S03.5", "Not this", depends_on=["T01"])
    project.tasks.complete("M001/S03.5/T01")
    project.tasks.complete(project.tasks.add("M001/S03.5", "Set up", id="set-up"))
    project.tasks.skip("M001/S03.5/T02", reason="No need")
    wanted, documents = outline(project), repo.documents()
    for round_ in range(3):
        fresh = Repo.create(tmp_path / str(round_))
        rebuilt, _ = migrated(fresh, {f".gsd/{name}": data for name, data in documents.items() if name != "STATE.md"})
        assert outline(rebuilt) == wanted
        assert {**fresh.documents(), "STATE.md": b""} == {**documents, "STATE.md": b""}
        documents = fresh.documents()


def test_phases_become_slices_and_plans_tasks(repo):
    project, result = migrated(repo, PLANNING)
    assert outline(project) == {
        "M001": ("complete", "v1.0 Alpha", []),
        "M001/S01": ("complete", "Accounts", []),
        "M001/S01/T01": ("complete", "Sign up", []),
        "M002": ("active", "v1.1 Beta", []),
        "M002/S01": ("active", "Checkout", ["M001/S01"]),
        "M002/S01/T01": ("complete", "Card form", []),
        "M002/S01/T02": ("pending", "Charge the card", ["T01"]),
        "M002/S01/T03": ("pending", "Refund", ["T02"]),
        "M002/S02": ("pending", "Hotfix", ["M001/S01", "S01"]),
    }
    task = project.show("M002/S01/T02")
    assert task["files"] == ["app/cart.py"]
    assert "Keep a < b && use Vec<u8>" in task["description"]
    assert project.show("M001/S01")["completed"] == "2026-01-04T00:00:00.000Z"
    assert "03-04: Receipts" in repo.read(".gsd/milestones/M002/slices/S01/S01-PLAN.md")
    state = project.export()
    assert [(each["decision"], each["rationale"]) for each in state["decisions"]] == [
        ("Use Stripe", "Least paperwork"),
        ("Queue backend", "No server needed"),
    ]
    statuses = {each["id"]: each["status"] for each in state["requirements"]}
    assert statuses == {"NET-01": "validated", "PAY-01": "active", "PAY-02": "deferred"}
    assert ".planning/seeds/gift-cards.md" in result["text_only"]
    assert result["left"] == [".planning/config.json"]
    assert {name: repo.read(name) for name in PLANNING} == PLANNING
    held = set(repo.documents().values())
    assert [name for name, text in PLANNING.items() if text.encode() not in held] == [".planning/config.json"]
    assert project.next()["id"] == "M002/S01/T02"


def test_archives_with_no_roadmap_are_milestones_of_their_own(repo):
    folders = ("milestones/v1.0-phases/01-a", "milestones/v1.10-phases/01-c", "archive/v1.9/01-b", "phases/01-d")
    project, _ = migrated(repo, {f".planning/{folder}/01-01-PLAN.md": "Words.\n" for folder in folders})
    found = [(each["status"], each["slices"][0]["title"]) for each in project.export()["milestones"]]
    assert found == [("complete", "A"), ("complete", "B"), ("complete", "C"), ("active", "D")]


def test_each_workstream_brings_its_own_milestones(repo):
    files = {
        f".planning/workstreams/{name}/ROADMAP.md": "# Roadmap: Shop\n\n- [ ] Phase 1: A\n" for name in ("api", "ui")
    }
    project, _ = migrated(repo, files | {".planning/workstreams/ui/phases/01-a/01-01-PLAN.md": "# Draw it\n"})
    assert {name: title for name, (_, title, _) in outline(project).items()} == {
        "M001": "api: Shop",
        "M001/S01": "A",
        "M002": "ui: Shop",
        "M002/S01": "A",
        "M002/S01/T01": "Draw it",
    }


@pytest.mark.parametrize(
    ("names", "statuses"),
    [
        (("03-01-form-PLAN", "03-01-SUMMARY", "03-02-card-PLAN"), ["complete", "pending"]),
        (("03-PLAN", "03-01-SUMMARY"), ["complete"]),
        (("03-PLAN-01", "03-PLAN-02", "03-SUMMARY-01"), ["complete", "pending"]),
        (("03-01-PLAN", "03-01-SUMMARY 2", "03-02-PLAN", "03-RESEARCH-SUMMARY"), ["complete", "pending"]),
        (("03-01-PLAN", "03-01-FIX2-PLAN", "03-01-FIX2-SUMMARY"), ["pending", "complete"]),
    ],
)
def test_a_plan_and_its_summary_are_one_task_however_they_are_named(repo, names, statuses):
    project, _ = migrated(repo, {f".planning/phases/03-pay/{name}.md": "Words.\n" for name in names})
    assert [status for status, _, _ in outline(project).values()][2:] == statuses


def test_a_roadmap_of_headings_says_in_words_what_is_done(repo):
    roadmap = (
        "<details>\n<summary>✅ Prototype (Phases 1-2)</summary>\n\n- [x] Phase 1: Sketch\n</details>\n\n"
        "## v1.0 Shop\n\n### Phase 3: Cart\n**Status:** Complete\n\n### Phase 4: Pay\n- [x] 04-01: Form\n\n"
        "### Phase 5: Ship\n**Goal:** Parcels\narrive\n**Depends on:** Cart\n\n"
        "| Phase | Status |\n|---|---|\n| 5. Ship | Partially complete |\n"
    )
    project, _ = migrated(repo, {".planning/ROADMAP.md": roadmap})
    assert list(outline(project).values()) == [
        ("complete", "Prototype", []),
        ("complete", "Sketch", []),
        ("active", "v1.0 Shop", []),
        ("complete", "Cart", []),
        ("complete", "Pay", []),
        ("pending", "Ship", ["S01"]),
    ]
    assert project.show("M002/S03")["goal"] == "Parcels arrive"


def test_an_archived_roadmap_adds_the_phases_that_the_live_one_has_dropped(repo):
    live = (
        "- ✅ **v1.0 Alpha** — Phases 1-2\n\n| Phase | Milestone | Status |\n|-|-|-|\n| 1. Cart | v1.0 | Complete |\n"
    )
    old = "### Phase 1: Cart\n### Phase 2: Pay\n### Phase 3: Never begun\n"
    project, _ = migrated(repo, {".planning/ROADMAP.md": live, ".planning/milestones/v1.0-ROADMAP.md": old})
    assert [title for _, title, _ in outline(project).values()] == ["v1.0 Alpha", "Cart", "Pay"]


def test_planning_joins_a_project_that_was_started_first(project, repo):
    project.milestones.add("Mine")
    project.decisions.add("My own")
    lay_out(repo, PLANNING)
    project.migration.migrate()
    assert [each["title"] for each in project.export()["milestones"]] == ["Mine", "v1.0 Alpha", "v1.1 Beta"]
    assert [each["id"] for each in project.export()["decisions"]] == ["D001", "D002", "D003"]
    assert project.next("M003")["title"] == "Charge the card"
    assert (repo.quarantined(), faults(project)) == ([], [])


def test_a_requirement_keeps_its_owner_when_the_project_that_it_joins_has_that_id(planned, tmp_path):
    planned.migration.migrate(lay_out(Repo(tmp_path / "old"), NESTED).path)
    assert planned.show("R001")["owner"] == "M002/S02"


def test_documents_that_were_copied_into_a_started_project_come_in(project, repo):
    lay_out(repo, NESTED)
    project.migration.migrate()
    assert outline(project) == EXPECTED
    assert repo.read(".gsd/DECISIONS.md") == DECISIONS
    assert faults(project) == []


def test_a_project_with_nothing_foreign_is_left_alone(planned, repo):
    repo.write(".gsd/milestones/M001/S01-PLAN.md", repo.read(".gsd/milestones/M001/S01-PLAN.md").replace("[ ]", "[x]"))
    assert not planned.migration.migrate()["changed"]


def test_gsd_wins_over_planning_unless_told_otherwise(repo, tmp_path):
    project, result = migrated(repo, NESTED | PLANNING)
    assert outline(project) == EXPECTED
    assert "--from planning" in result["remarks"][-1]["message"]
    other = Repo.create(tmp_path / "other")
    project, result = migrated(other, NESTED | PLANNING, source="planning")
    assert outline(project)["M001"][1] == "v1.0 Alpha"
    assert other.read(f"{result['backup']}/DECISIONS.md") == DECISIONS


def test_a_project_elsewhere_is_read_and_not_touched(repo, tmp_path):
    old = lay_out(Repo(tmp_path / "old"), NESTED)
    add_database(old)
    before, project = everything(old), repo.open()
    project.migration.migrate(old.path)
    assert outline(project)["M001/S02/T03"][1] == "Show VAT"
    assert repo.read(ROADMAP_PATH) == ROADMAP
    assert everything(old) == before


def test_the_database_wins_on_status_and_adds_what_only_it_has(repo):
    add_database(lay_out(repo, NESTED | {".gsd/STATE.md": "# GSD State\n"}))
    before, project = everything(repo), repo.open()
    result = project.migration.migrate()
    assert outline(project) == EXPECTED | {
        "M001/S02": ("active", "Tax", ["S01"]),
        "M001/S02/T01": ("complete", "Add rates", []),
        "M001/S02/T03": ("pending", "Show VAT", []),
    }
    assert project.show("M001/S02/T01")["completed"] == "2026-02-01T08:00:00.000Z"
    assert project.show("R002")["status"] == "deferred"
    assert [each["text"] for each in project.export()["lessons"]] == ["Floats lost a cent"]
    assert changes(PLAN, repo.read(PLAN_PATH)) == ["+ - [ ] **T03: Show VAT**", "+   - Files: `a.py`, `b.py`"]
    assert changes(DECISIONS, repo.read(".gsd/DECISIONS.md")) == ["+ | D003 | — | — | Currency | Euro | — | — | — |"]
    assert repo.read(f"{M001}/slices/S01/S01-UAT.md") == "Open a draft."
    assert repo.read(".gsd/migration/before/STATE.md") == "# GSD State\n"
    for name in ("gsd.db", "gsd.db-wal"):
        assert everything(repo)[f"{result['backup']}/{name}"] == before[f".gsd/{name}"]
    assert (repo.quarantined(), project.notices(), faults(project)) == ([], [], [])


def test_prose_that_only_the_database_has_is_kept_and_a_garbled_row_is_no_second_decision(repo):
    add_database(
        lay_out(repo, {".gsd/DECISIONS.md": "| D007 | M001 | data | Tabs \\| spaces | Tabs | Habit | Yes |\n"}),
        """CREATE TABLE artifacts (path, artifact_type, milestone_id, full_content);
        INSERT INTO artifacts VALUES ('milestones/M001/M001-ROADMAP.md', 'ROADMAP', 'M001', 'Ask finance.');
        INSERT INTO decisions VALUES ('D007', 'Tabs \\', 'spaces', 'Tabs', NULL),
            ('D008', 'Queue (amends D001)', 'SQLite', '', NULL);
        """,
    )
    project, _ = migrated(repo, {})
    assert repo.read(".gsd/migration/database/milestones/M001/M001-ROADMAP.md") == "Ask finance."
    assert [(each["decision"], each["superseded_by"]) for each in project.export()["decisions"]] == [
        ("Queue backend", "D008"),
        ("Currency", None),
        ("Tabs | spaces", None),
        ("Queue", None),
    ]


def test_a_later_database_keeps_its_statuses_in_lifecycles(repo):
    add_database(
        repo,
        """CREATE TABLE project_authority (authority_epoch); INSERT INTO project_authority VALUES (1);
        CREATE TABLE workflow_item_lifecycles (milestone_id, slice_id, task_id, lifecycle_status);
        INSERT INTO workflow_item_lifecycles VALUES ('M001', 'S01', NULL, 'cancelled'),
            ('M001', 'S02', 'T03', 'paused');
        """,
    )
    project, _ = migrated(repo, {})
    statuses = [status for status, _, _ in outline(project).values()]
    assert statuses == ["active", "skipped", "pending", "pending", "blocked"]


def _killed_at(step, path):
    """Migrate in a child that dies just before its nth change to the disk, and say whether it got that far."""
    if child := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    try:
        steps = count()

        def hook(event, _):
            if event in ("os.rename", "os.remove", "sqlite3.connect") and next(steps) == step:
                os.kill(os.getpid(), signal.SIGKILL)

        sys.addaudithook(hook)
        Project(path, actor="tester").migration.migrate()
        os._exit(0)
    finally:
        os._exit(1)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_second_run_finishes_a_migration_that_was_killed_at_any_step(repo, tmp_path):
    add_database(lay_out(repo, NESTED))
    wal = everything(repo)[".gsd/gsd.db-wal"]
    whole = Repo(shutil.copytree(repo.path, tmp_path / "whole"))
    with whole.open() as project:
        project.migration.migrate()
        wanted, events = outline(project), len(project.history.log())
    for step in sampled(count()):
        copy = Repo(shutil.copytree(repo.path, tmp_path / str(step)))
        if (code := _killed_at(step, copy.path)) == 0:
            break
        assert code == -signal.SIGKILL
        with copy.open() as project:
            project.migration.migrate()
            assert (outline(project), len(project.history.log())) == (wanted, events)
        assert (copy.documents(), copy.quarantined()) == (whole.documents(), [])
        assert [path.read_bytes() for path in copy.path.glob(".gsd-backups/*/gsd.db-wal")] == [wal]
    assert step > 10


def test_a_teammate_keeps_the_committed_journal_and_adds_what_only_their_database_has(repo, tmp_path):
    project, _ = migrated(repo, NESTED)
    project.tasks.edit("M001/S02/T02", title="Round up")
    repo.commit()
    mate = repo.clone(tmp_path / "mate")
    add_database(mate)
    theirs = mate.open()
    result = theirs.migration.migrate()
    assert outline(theirs) == outline(project) | {"M001/S02/T03": ("pending", "Show VAT", [])}
    assert "M001/S02/T01 is complete here, but stays pending as in the journal." in [m for *_, m in remarks(result)]
    assert (mate.path / result["backup"] / "gsd.db").exists()
    assert (mate.quarantined(), faults(theirs)) == ([], [])


def test_two_clones_that_each_migrate_arrive_at_one_project(repo, tmp_path):
    lay_out(repo, NESTED).commit()
    mate = repo.clone(tmp_path / "mate")
    for clone in (repo, mate):
        clone.open().migration.migrate()
        clone.commit()
    repo.git("pull", "-q", "--no-rebase", "--no-edit", str(mate.path), "main")
    project = repo.open()
    assert outline(project) == EXPECTED
    assert [len(project.export()[name]) for name in ("decisions", "requirements", "rules")] == [2, 3, 1]
    assert (project.doctor(), repo.git("status", "--porcelain")) == ([], "")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        (PLAN_PATH, "A\n<<<<<<< ours\nB\n=======\nC\n>>>>>>> theirs\n", "S02-PLAN.md, line 2: this is a conflict"),
        (".gsd/gsd.db", b"SQLite format 3\0" + b"x" * 5000, "gsd.db is damaged"),
        (".gsd/big.md", b"x" * (limits.DOCUMENT + 1), "big.md is larger than the limit of 8 MiB"),
        (".gsd/old.md", b"caf\xe9\n", "old.md, line 1: this is not UTF-8"),
    ],
    ids=["conflict", "database", "size", "encoding"],
)
def test_bad_input_is_named_and_nothing_is_written(repo, name, content, cause):
    before = everything(lay_out(repo, NESTED | {name: content}))
    with pytest.raises(Refusal, match=cause):
        repo.open().migration.migrate()
    assert everything(repo) == before


def test_symlinks_that_lead_out_are_not_followed(repo, tmp_path):
    outside = Repo(tmp_path / "outside").write("M002-ROADMAP.md", "# M002: Private\n\n## Rules\n\n- Private\n")
    lay_out(repo, {name: text for name, text in NESTED.items() if name not in (ROADMAP_PATH, ".gsd/KNOWLEDGE.md")})
    for name, target in {
        ".gsd/milestones/M002": outside.parent,
        ROADMAP_PATH: outside,
        ".gsd/KNOWLEDGE.md": outside,
    }.items():
        (repo.path / name).symlink_to(target)
    project, result = migrated(repo, {})
    assert [message for *_, message in remarks(result)].count("This symlink is not followed.") == 3
    assert "Private" not in str(project.history.log())
    assert (repo.path / ROADMAP_PATH).is_symlink()
    assert outside.read_text().startswith("# M002: Private")


def test_the_journal_is_brought_out_from_under_the_old_ignore_line(repo):
    migrated(repo, NESTED | {".gitignore": ".gsd/journal/\n", ".gsd/journal/2026-01-01.jsonl": "{}\n"})
    repo.commit()
    assert [name.rpartition("/")[0] for name in repo.git("ls-files", ".gsd/journal").split()] == [".gsd/journal/events"]


def test_ignoring_all_of_gsd_is_left_and_explained(repo):
    project, _ = migrated(repo, NESTED | {".gitignore": "*.log\n.gsd\n"})
    assert project.notices()[0].startswith(".gitignore:2 makes git ignore the journal")
    assert ".gsd" not in repo.git("status", "--porcelain")
