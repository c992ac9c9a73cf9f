"""What each tool's files say arrives in the right fields."""

import pytest

from old_trackers import BEADS, TASKMASTER, bead, beads, card, migrate, places, ready, says, statuses, tags, units


def test_a_bead_brings_its_fields_and_keeps_the_rest_as_text(repo):
    row = bead(
        "shop-a1",
        "closed",
        description="Round half up.",
        priority=0,
        assignee="billing",
        labels=["tax", "bug"],
        estimated_minutes=45,
        acceptance_criteria="- [x] 0.5 rounds up\n  in any currency\n- [ ] Totals match",
        design="Use decimals.",
        issue_type="bug",
        metadata={"ticket": "9"},
        comment_count=1,
        created_at="2026-01-02T09:00:00.123456789+09:00",
        closed_at="2026-01-05T10:00:00Z",
        close_reason="Done with decimals",
        comments=[{"id": "0f", "author": "qa", "text": "Seen twice", "created_at": "2026-01-03T08:00:00Z"}],
    )
    task = migrate(repo, beads(row))[0].show("SHOP-A1")
    wanted = {
        "id": "Q001",
        "source": {"tool": "beads", "id": "shop-a1"},
        "description": "Round half up.",
        "priority": 0,
        "assignee": "billing",
        "labels": ["bug", "tax"],
        "estimate": "45m",
        "criteria": ["0.5 rounds up in any currency", "Totals match"],
        "created": "2026-01-02T00:00:00.123Z",
        "completed": "2026-01-05T10:00:00.000Z",
        "summary": "Done with decimals",
        "comments": [{"actor": "qa", "time": "2026-01-03T08:00:00.000Z", "text": "Seen twice", "tool": "beads"}],
        "details": {"Criteria ticked": "1", "Type": "bug", "Design": "Use decimals.", "Metadata": '{"ticket": "9"}'},
    }
    assert {name: task[name] for name in wanted} == wanted
    assert "Note by qa in beads, 2026-01-03" in repo.read(".gsd/QUICK.md")


def test_beads_in_other_spellings(repo):
    other = {"id": "a.b-2", "title": "Two", "priority": "P1", "body": "Text", "blockedBy": ["a.b-1"]}
    child = {"id": "x-3", "title": "Three", "dependencies": [{"depends_on_id": "a.b-1", "type": "parent_child"}]}
    project, _ = migrate(repo, beads(bead("a.b-1"), bead("a.b-1.1"), other | {"createdAt": "2026-01-02"}, child))
    assert places(project) == {"a.b-1": "M001/S01", "a.b-1.1": "M001/S01/T01", "x-3": "M001/S01/T02", "a.b-2": "Q001"}
    two = project.show("a.b-2")
    assert (two["priority"], two["description"], two["created"][:10]) == (1, "Text", "2026-01-02")
    assert two["depends_on"] == ["M001/S01/T01", "M001/S01/T02"]


def test_what_beads_would_not_hand_out_is_not_offered(repo):
    rows = [bead("a", "deferred"), bead("b", "blocked"), bead("c", ephemeral=True), bead("d", issue_type="gate")]
    rows += [bead("e", defer_until="2999-01-01T00:00:00Z"), bead("f", defer_until="2001-01-01T00:00:00Z")]
    rows += [bead("g", "tombstone"), {"_type": "memory", "key": "k", "value": "v"}, bead("h"), bead("i", "triage")]
    project, remarks = migrate(repo, beads(*rows) | {".beads/deletions.jsonl": '{"id": "h"}\n'})
    assert statuses(project) == dict.fromkeys("acde", "parked") | {
        "b": "blocked",
        "f": "pending",
        "h": "skipped",
        "i": "pending",
    }
    assert says(remarks, "1 with the status tombstone") and says(remarks, f"{BEADS}:8", "memory")
    assert says(remarks, f"{BEADS}:10", "“triage”", ": i")


def test_of_two_lines_with_one_id_the_newer_counts(repo):
    new, old = bead("a", "closed", updated_at="2026-02-01T00:00:00Z"), bead("a", notes="Only here")
    project, remarks = migrate(repo, beads(new, old))
    assert statuses(project) == {"a": "complete"} and "Only here" in project.show("a")["details"]["Other version"]
    assert says(remarks, f"{BEADS}:1", "also on line 2")


CARD = """
## Description

<!-- SECTION:DESCRIPTION:BEGIN -->
Round half up.

## Why
Auditors ask.
<!-- SECTION:DESCRIPTION:END -->

## Acceptance Criteria
<!-- AC:BEGIN -->
- [x] #1 It rounds
- [ ] #2 It adds up
<!-- AC:END -->

## Verification

touch ran

## Comments

<!-- COMMENTS:BEGIN -->
author: @qa
created: 2026-01-03 08:00
---
Seen twice
---
<!-- COMMENTS:END -->
"""


def test_a_backlog_task_brings_its_sections_and_none_of_its_commands(repo):
    front = ["assignee:", "  - @tester", "  - @review", "labels: [tax]", "priority: high", "onStatusChange: touch ran"]
    project, _ = migrate(repo, card("TASK-1", "In-Progress", *front, title="[tax] Fix: totals", body=CARD))
    task = project.show("task-1")
    assert (task["title"], task["assignee"]) == ("[tax] Fix: totals", "@tester")
    assert task["labels"] == ["was-in-progress", "tax"]
    assert (task["priority"], task["criteria"]) == (1, ["It rounds", "It adds up"])
    assert task["description"] == "Round half up.\n\n## Why\nAuditors ask."
    assert [(each["actor"], each["text"]) for each in task["comments"]] == [("@qa", "Seen twice")]
    assert list(task["details"].values()).count("touch ran") == 2
    quick = repo.write(".gsd/QUICK.md", repo.read(".gsd/QUICK.md").replace("Fix: totals", "Fix: sums"))
    project.migration.import_file(quick)
    project.tasks.complete("task-1", check=True)
    assert project.show("task-1")["title"] == "[tax] Fix: sums"
    assert project.show("task-1")["verify"] == "" and not (repo.path / "ran").exists()


def test_backlog_statuses_follow_folders_and_settings(repo):
    files = {"backlog/config.yml": 'statuses: ["To Do", "Live"]\n', "backlog/tasks/readme.md": "status: To Do\n"}
    files |= card("task-1", "live") | card("task-2", "Won't Do") | card("task-3", "Completed")
    files |= card("task-4", folder="completed") | card("task-5", folder="archive/tasks")
    files |= card("draft-1", folder="drafts") | card("task-6", "to do", folder="tasks/later")
    project, remarks = migrate(repo, files | {"backlog/tasks/idea.md": "# An idea\n"})
    done = dict.fromkeys(("task-1", "task-3", "task-4"), "complete") | dict.fromkeys(("task-2", "task-5"), "skipped")
    assert statuses(project) == done | {"draft-1": "parked", "task-6": "pending"}
    assert says(remarks, "backlog/tasks/idea.md:1", "no frontmatter") and not says(remarks, "readme")


def test_backlog_ids_milestones_and_decisions(repo):
    files = {"backlog.config.yml": "backlog_directory: work\ntask_prefix: back\n"}
    cards = card("BACK-1", "To Do", "milestone: m-2") | card("BACK-1.01") | card("BACK-2", "To Do", "milestone: Later")
    cards |= card("BACK-3", "To Do", "dependencies: [task-2, 1.10]") | card("BACK-1.10")
    cards["backlog/milestones/m-2 - tax.md"] = '---\nid: m-2\ntitle: "Tax"\n---\n\n## Description\n\nAll of it.\n'
    cards["backlog/decisions/d.md"] = "---\nid: decision-1\ntitle: Money\n---\n## Context\nFloats\n## Decision\nCents\n"
    project, remarks = migrate(repo, files | {name.replace("backlog/", "work/"): text for name, text in cards.items()})
    assert [(each["title"], each["vision"]) for each in project.milestones.list()] == [
        ("Tax", "All of it."),
        ("Later", ""),
    ]
    assert (
        project.show("BACK-3")["depends_on"]
        == ["M002/S01/T01", "M001/S01/T02"]
        == [places(project)[id] for id in ("BACK-2", "BACK-1.10")]
    )
    assert says(remarks, "depends on task-2, which is taken to be the BACK-2")
    assert [project.show("D001")[name] for name in ("decision", "choice", "rationale")] == ["Money", "Cents", "Floats"]


def test_task_master_addresses_subtasks_as_the_tool_does(repo):
    subtasks = [
        {"id": 1, "title": "Rates", "status": "completed"},
        {"id": "2", "title": "Totals", "dependencies": [1, "1.1"], "testStrategy": "npm test"},
        {"id": 3, "description": "No title", "dependencies": [2.0, 100]},
    ]
    details = (
        "Plan\n<info added on 2026-01-03T08:00:00.000Z>\nHalf way\n</info added on 2026-01-03T08:00:00.000Z>\nMore"
    )
    master = [{"id": 1, "title": "Tax", "priority": "high", "subtasks": subtasks}, {"id": 100, "title": "Base"}]
    files = tags(master=master, next=[{"id": 1, "title": "Other", "status": "cancelled", "details": details}])
    project, _ = migrate(repo, files)
    totals, third, other = map(project.show, ("1.2", "1.3", "next/1"))
    assert (totals["depends_on"], totals["priority"], totals["verify"]) == (["T01"], 1, "")
    assert (third["title"], third["depends_on"]) == ("No title", ["T02", "Q001"])
    assert (other["status"], other["details"]) == ("skipped", {"Details": "Plan\nMore"})
    assert [(each["time"], each["text"]) for each in other["comments"]] == [("2026-01-03T08:00:00.000Z", "Half way")]
    assert project.show("1")["title"] == "Tax"


def test_task_master_before_tags_with_odd_numbers(repo):
    text = (
        '{"tasks": [\n{"id": 3, "title": "A", "subtasks": [\n{"id": 3.1, "title": "B"},\n{"id": 3.10, "title": "C"},\n'
    )
    project, remarks = migrate(repo, {"tasks/tasks.json": text + '{"id": 3.10, "title": "D"}]}]}'})
    assert [task["source"]["id"] for task in project.show("3")["tasks"]] == ["3.1", "3.10", "3.10"]
    assert says(remarks, "tasks/tasks.json:5", "3.10 is also the id at line 4")
    assert not (repo.path / TASKMASTER).exists()


TASKS = """# Tasks: Tax

- [P] tasks = different files

## Phase 1: Setup
- [X] **T001** Make the folder

## Phase 2 — Rates (US1)

**Goal**: Rates are known.
**Independent Test**: `touch ran`

### Tests
- [ ] T002 [P] [US1] Test low rates
- [ ] T003a [P] [US1] Test high rates
  - Above 25%
- [ ] T004 Load them
- [ ] Tell the auditors

```
- [ ] T900 An example
```

## Phase 3: Polish
- [ ] T005-T006 Write it up (depends on T002..T004)

## Dependencies
- T001 blocks T004
"""


def test_a_feature_is_a_milestone_whose_tasks_keep_their_numbers_and_order(repo):
    files = {"specs/001-tax/tasks.md": TASKS, "specs/001-tax/spec.md": "# Feature Specification: Sales tax\n"}
    project, remarks = migrate(repo, files)
    assert list(places(project).values()) == [
        *("M001/S01/T001", "M001/S02/T002", "M001/S02/T003a", "M001/S02/T004", "M001/S03/T005-T006")
    ]
    feature, phase, high = map(project.show, ("M001", "M001/S02", "T003a"))
    assert (feature["title"], list(feature["documents"])) == ("Sales tax", ["context", "notes"])
    assert (phase["goal"], phase["demo"]) == ("Rates are known.", "`touch ran`")
    assert (high["title"], high["labels"], high["description"]) == (
        "Test high rates",
        ["parallel", "US1"],
        "- Above 25%",
    )
    assert project.show("T004")["depends_on"] == ["M001/S01/T001", "T002", "T003a"]
    assert len(project.show("T005-T006")["depends_on"]) == 3
    assert ready(project) == {"001-tax/T002", "001-tax/T003a"}
    assert says(remarks, "tasks.md:18", "gives no task", "1 more") and "auditors" in phase["details"]["Notes"]


def test_features_without_boxes_or_in_the_archive(repo):
    headed = "## Phase 1\n#### T001: Rates\n- [x] Loaded\n#### T002: Totals\nIn cents.\n- [ ] Add up\n"
    files = {"specs/001-a/tasks.md": headed, "specs/002-b/spec.md": "# B\n"}
    project, remarks = migrate(repo, files | {"specs/archive/20260101-c/tasks.md": "- [ ] T001 Left over\n"})
    found = {address: unit["status"] for address, unit in units(project).items() if address.count("/") != 1}
    assert found == {
        "M001": "active",
        "M001/S01/T001": "complete",
        "M001/S01/T002": "pending",
        "M002": "parked",
        "M003": "parked",
        "M003/S01/T001": "pending",
    }
    assert project.show("M001/S01/T002")["criteria"] == ["Add up"]
    assert says(remarks, "specs/002-b/spec.md:1", "has no tasks") and says(remarks, "was archived")


@pytest.mark.parametrize(
    ("lines", "title", "status", "labels"),
    [
        ("- [ ] [P] [US1] T002 Add up", "Add up", "pending", ["parallel", "US1"]),
        ("* [x] **T-002**: [Setup] [p] Add up", "Add up", "complete", ["Setup", "parallel"]),
        ("1. [ ] Task T002: Add\nup, [all](a.md)\n   of it", "Add up, [all](a.md) of it", "pending", []),
        ("- ⬜ T002 Add up", "Add up", "pending", []),
        ("- [ ] ~~T002 Add up~~ (dropped)", "Add up (dropped)", "skipped", []),
        ("### T002: Add up\n**Status**: COMPLETED", "Add up", "complete", []),
        ("### T002: Show DONE badge\n- [ ] Green", "Show DONE badge", "pending", []),
        ("### T002: Add up (NOT COMPLETE)", "Add up (NOT COMPLETE)", "pending", []),
    ],
)
def test_a_spec_kit_task_in_other_spellings(repo, lines, title, status, labels):
    project, _ = migrate(repo, {"specs/001-a/tasks.md": f"## Phase 1\n- [x] T001 First\n{lines}\n"})
    task = project.tasks.list()[1]
    assert (task["title"], task["status"], task["labels"]) == (title, status, labels)


@pytest.mark.parametrize("line", ["- [ ] Call the bank", "- T003 [P] Print", "| T003 | Print | open |"])
def test_what_looks_like_a_task_anywhere_in_the_list_is_named(repo, line):
    _, remarks = migrate(repo, {"specs/001-a/tasks.md": f"- [x] T001 First\n\n## Later\n- T001 is first\n{line}\n"})
    assert says(remarks, "tasks.md:5", line)


def test_task_master_subtasks_of_any_depth_or_in_words(repo):
    inner = [{"id": 1, "title": "B", "status": "done", "subtasks": [{"id": 1, "title": "C"}]}, "Test it"]
    project, remarks = migrate(repo, tags(master=[{"id": 1, "title": "A", "subtasks": inner}]))
    assert ready(project) == {"1.1.1"} and project.show("1")["details"] == {"Subtasks": "Test it"}
    assert says(remarks, "only words")


def test_the_last_status_is_no_end_where_another_is_called_done(repo):
    files = {"backlog/config.yml": "statuses: [To Do, Done, Needs Human]\n"} | card("task-1", "Needs Human")
    project, remarks = migrate(repo, files)
    assert statuses(project) == {"task-1": "pending"} and says(remarks, "Backlog.md takes it for done")


def test_comments_past_the_limit_stay_as_text(repo):
    project, _ = migrate(repo, beads(bead("a", comments=[{"author": "qa", "text": f"No. {n}"} for n in range(1001)])))
    task = project.show("a")
    assert (len(task["comments"]), task["details"]) == (1000, {"Later comments": "- qa, No. 1000"})
    assert not project.migration.migrate()["changed"]


@pytest.mark.parametrize(
    "files",
    [
        beads(bead("1", "in_progress", issue_type="bug", labels=["docs"]), bead("2", issue_type="task")),
        card("1", "In Progress", "type: Bug", "labels: [docs]") | card("2", "To Do", "type: task"),
        tags(master=[{"id": 1, "status": "review", "type": "bug", "tags": ["docs"]}, {"id": 2, "type": "task"}]),
    ],
)
def test_a_type_and_work_under_way_can_be_listed_by_label(repo, files):
    project, _ = migrate(repo, files)
    assert [project.show(id)["labels"] for id in "12"] == [["bug", "was-in-progress", "docs"], []]
    assert "Status when migrated" in project.show("1")["details"]
    repo.commit()
    repo.write("totals.py", "mended")
    repo.gsd("task", "complete", "1", "--commit")
    assert "\nfix: " in repo.git("log", "--format=%n%s")


@pytest.mark.parametrize(
    ("typed", "criteria"),
    [
        ("1) a (T/A) holds; 2) b 3) c.", ["a (T/A) holds", "b", "c."]),
        ("1. It adds up. 2. It rounds", ["It adds up.", "It rounds"]),
        ("1. It reads format 2. And no other", ["It reads format 2. And no other"]),
        ("1) round(x, 2) is used", ["round(x, 2) is used"]),
        ("1) a; 3) b", ["a; 3) b"]),
    ],
)
def test_criteria_that_are_numbered_on_one_line(repo, typed, criteria):
    assert migrate(repo, beads(bead("a", acceptance_criteria=typed)))[0].show("a")["criteria"] == criteria
