"""Any tree and any dependencies become a plan that can be worked on."""

import random

import pytest

from old_trackers import BEADS, bead, beads, card, migrate, places, ready, says, statuses, tags, units, write


def test_levels_follow_depth_and_deeper_ones_say_where_they_were(repo):
    ids = ("a", "a.1", "a.1.1", "a.1.1.1", "a.2", "b", "b.1", "c")
    project, _ = migrate(repo, beads(*map(bead, ids), bead("d", issue_type="epic", priority=3)))
    assert places(project) == {
        "a": "M001",
        "a.1": "M001/S01",
        "a.1.1": "M001/S01/T01",
        "a.1.1.1": "M001/S01/T02",
        "a.2": "M001/S02/T03",
        "b": "M002/S01",
        "b.1": "M002/S01/T01",
        "c": "Q001",
        "d": "M002/S02",
    }
    assert project.show("a.1.1.1")["details"] == {"Part of": "a.1.1 (Do a.1.1)"}
    assert [project.show(id)["title"] for id in ("M001/S02", "M002")] == ["Other tasks", "From beads"]
    assert project.show("d")["details"]["Priority in beads"] == "3"


def test_open_work_in_a_finished_parent_can_still_be_done(repo):
    rows = [bead("a", "closed"), bead("a.1", "closed", needs=["a.2"]), bead("a.2"), bead("a.3")]
    project, remarks = migrate(repo, beads(*rows, bead("b", "deferred"), bead("b.1")))
    assert statuses(project) == {"a": "complete", "a.1": "complete", "b.1": "parked"} | dict.fromkeys(
        ["a.2", "a.3", "b"], "pending"
    )
    assert ready(project) == {"a.2", "a.3"} and says(remarks, f"{BEADS}:3", "Open in a, which is closed", ": a.2, a.3")
    project.tasks.complete("a.2")
    assert project.doctor() == []


@pytest.mark.parametrize(
    ("rows", "offered", "line", "words"),
    [
        ([bead("a", needs=["b"]), bead("b", needs=["a"])], {"b"}, 2, "b depends on a, which makes a cycle"),
        ([bead("a", needs=["external:x:1"])], {"a"}, 1, "external:x:1, which is not there"),
        ([bead("a"), bead("a.1", needs=["a"])], {"a.1"}, 2, "which it is a part of"),
        ([bead("a", "wontfix"), bead("b", needs=["a"])], {"b"}, 2, "which was given up"),
        ([bead("a", parent="b"), bead("b", parent="a")], {"a"}, 2, "has the parent a, which makes a cycle"),
        ([bead("a", parent="gone")], {"a"}, 1, "has the parent gone, which is not there"),
        ([bead("a", "in_progress")], {"a"}, 1, "nobody has claimed"),
        ([bead("a", assignee="billing")], set(), 1, "Assigned to billing"),
        ([bead("a", needs=["b"]), bead("a.1"), bead("a.2"), bead("b")], {"b"}, 1, "another level"),
    ],
)
def test_each_difference_from_the_old_tool_is_named_with_its_line(repo, rows, offered, line, words):
    project, remarks = migrate(repo, beads(*rows))
    assert ready(project) == offered
    assert says(remarks, f"{BEADS}:{line} ", words), remarks


def test_an_epic_with_nothing_in_it_still_holds_up_a_task(repo):
    project, _ = migrate(repo, beads(bead("a", issue_type="epic"), bead("b", needs=["a"])))
    assert ready(project) == {"a"}


def test_the_most_pressing_epic_is_offered_first(repo):
    rows = [bead("low", issue_type="epic", priority=4), bead("top", issue_type="epic", priority=0)]
    assert ready(migrate(repo, beads(*rows))[0]) == {"top"}


def test_parents_stand_by_priority_but_after_what_they_need(repo):
    parents = [("low", []), ("low", []), ("medium", []), ("high", [2])]
    tasks = [
        {"id": id, "priority": priority, "dependencies": needs, "subtasks": [{"id": 1}]}
        for id, (priority, needs) in enumerate(parents, 1)
    ]
    found = places(migrate(repo, tags(master=tasks))[0])
    assert sorted("1234", key=found.get) == list("2431")


def test_a_wait_for_an_epic_is_one_for_its_present_tasks_and_is_said_to_be(repo):
    plan = write(repo, beads(bead("a"), bead("a.1"), bead("b", needs=["a"]))).gsd("migrate", "--yes").stdout
    assert plan.startswith("From .beads\n") and "the tasks that are there now and for none that you add: b" in plan
    refusal = repo.json("task", "edit", "b", "--depends-on", "a", code=1)["error"]
    assert refusal["message"].startswith("a is a slice, and a task can depend only on a task.")
    assert refusal["next"] == ["gsd task list M001/S01"]


def test_both_items_with_one_id_come_in_and_only_show_chooses(repo):
    files = card("task-1", folder="archive/tasks", title="Old") | card("task-1", title="Live")
    project, remarks = migrate(repo, files | card("task-2", "To Do", "dependencies: [task-1]"))
    assert says(remarks, "backlog/archive/tasks/task-1 - card.md:2", "is also the id at backlog/tasks/")
    assert project.show(project.show("task-2")["depends_on"][0])["title"] == "Live"
    shown = repo.gsd("show", "task-1")
    assert "Live" in shown.stdout and "2 units came with the id task-1: Q001, Q003" in shown.stderr
    assert "Name the one" in repo.gsd("task", "complete", "task-1", code=1).stderr


def test_the_old_id_names_a_unit_wherever_it_goes(repo):
    project, _ = migrate(repo, beads(bead("shop-a1", title="Round"), bead("shop-a2", description="After shop-a1")))
    before = project.history.log()[-1]["position"]
    assert project.history.search("shop-a1")[0]["id"] == "Q001"
    repo.gsd("milestone", "add", "Billing")
    repo.gsd("slice", "add", "M001", "Totals")
    repo.gsd("move", "shop-a1", "--to", "M001/S01")
    repo.gsd("task", "edit", "shop-a2", "--depends-on", "shop-a1")
    assert project.show("shop-a2")["depends_on"] == ["M001/S01/T01"]
    repo.gsd("task", "remove", "shop-a2")
    assert repo.json("show", "shop-a2", "--at", before)["id"] == "Q002"
    assert "There is no" in repo.gsd("show", "shop-a2", code=1).stderr


@pytest.mark.parametrize("seed", range(12))
def test_any_tracker_arrives_whole_and_can_be_finished(repo, seed):
    dice, rows = random.Random(seed), []
    ids = [f"x-{n}" for n in range(24)]
    for id in ids:
        parent = dice.choice([None, dice.choice(ids)])
        kind, status = dice.choice(["task", "task", "epic"]), dice.choice(["open", "open", "closed"])
        rows.append(bead(id, status, parent=parent, needs=dice.sample(ids, dice.randrange(3)), issue_type=kind))
    migrate(repo, beads(*rows[:16]))
    project, _ = migrate(repo, beads(*rows))
    closed = {id for id, status in statuses(project).items() if status == "complete"}
    assert (sorted(statuses(project)), closed) == (
        sorted(ids),
        {row["id"] for row in rows if row["status"] == "closed"},
    )
    assert project.doctor() == []
    repo.prefer("phases: {skip_uat: true, skip_reassess: true}")
    project = repo.open()
    while work := project.ready(limit=1):
        kind, id = work[0]["kind"], work[0]["id"]
        finish = {"execute-task": project.tasks.complete, "complete-slice": project.slices.complete}
        finish |= {"complete-milestone": project.milestones.complete, "discuss-slice": project.slices.skip}
        finish[kind](id)
    assert {unit["status"] for unit in units(project).values()} <= {"complete", "skipped"}
