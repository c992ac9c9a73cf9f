"""What has changed in a tracker since it was migrated is named, and what has changed only here is not."""

import subprocess

import pytest

from old_trackers import SAMPLES, bead, beads, card, migrate, says, statuses, tags, write

EPICS = [bead("e", issue_type="epic"), bead("e.1"), bead("f", issue_type="epic"), bead("f.1")]
PHASES = "## Phase 1: Setup\n- [ ] T001 Rates\n{}## Phase 2: Polish\n- [ ] T003 Totals\n{}"


def changes(remarks):
    return [each.partition("but not here ")[2] for each in remarks if "Changed in the source" in each]


def test_each_field_that_has_changed_is_named_and_left_as_it_is(repo):
    changed = {
        "priority": {"priority": 0},
        "description": {"description": "Anew"},
        "assignee": {"assignee": "qa"},
        "labels": {"labels": ["tax"]},
        "notes": {"notes": "Half done"},
        "criteria": {"acceptance_criteria": "It adds up"},
        "type": {"issue_type": "bug"},
        "parent": {"parent": "e"},
    }
    states = ["deferred", "blocked", "in_progress"]
    before = [*EPICS, *map(bead, [*changed, *states, "touched"]), bead("freed", needs=["e"]), bead("back", "deferred")]
    state = migrate(repo, beads(*before))[0].export()
    after = [*EPICS, *(bead(id, **fields) for id, fields in changed.items()), *(bead(id, id) for id in states)]
    project, remarks = migrate(
        repo, beads(*after, bead("touched", updated_at="2026-03-01"), bead("freed"), bead("back"))
    )
    assert changes(remarks) == [
        *(f"({name}): {name}" for name in changed),
        "(status): deferred, blocked, in_progress, back",
        "(no longer depends on e.1): freed",
    ]
    assert project.export() == state


@pytest.mark.parametrize(
    ("before", "after", "named"),
    [
        (
            beads(*EPICS),
            beads(bead("e", priority=0, description="Why"), *EPICS[1:]),
            "(description, priority, type): e",
        ),
        (beads(*EPICS, bead("a", parent="e")), beads(*EPICS, bead("a", parent="f")), "(parent): a"),
        (beads(*EPICS, bead("a", parent="e")), beads(*EPICS, bead("a")), "(parent): a"),
        (card("task-1"), card("task-1", "To Do", "milestone: Launch"), "(milestone, parent): task-1"),
        (card("task-1"), card("task-1", "In Progress", body="## Notes\nBegun"), "(notes, status): task-1"),
        (tags(master=[{"id": 1}]), tags(master=[{"id": 1, "details": "In cents"}]), "(details): 1"),
        (SAMPLES["speckit"], {"specs/001-tax/spec.md": "# Feature Specification: Tax\nMore\n"}, "(spec.md): 001-tax"),
        (
            {"specs/001-tax/tasks.md": PHASES.format("", "- [ ] T002 Fees\n")},
            {"specs/001-tax/tasks.md": PHASES.format("- [ ] T002 Fees\n", "")},
            "(parent, now depends on 001-tax/T001, no longer depends on 001-tax/T003): 001-tax/T002",
        ),
        (
            card("task-1") | card("decision-1", "accepted", folder="decisions", body="## Decision\nRedis"),
            card("decision-1", "accepted", folder="decisions", body="## Decision\nSQLite"),
            "(choice): D001",
        ),
    ],
)
def test_a_change_is_named_in_each_tool_and_at_each_level(repo, before, after, named):
    migrate(repo, before)
    assert changes(migrate(repo, after)[1]) == [named]


def test_what_was_changed_here_or_on_both_sides_is_not_named(repo):
    rows = [*EPICS, bead("skipped"), bead("done", "closed"), bead("freed", needs=["skipped", "e", "f.1"])]
    rows += [bead("later", "deferred"), bead("done.1"), bead("later.1")]
    project, _ = migrate(repo, beads(*rows, bead("both")))
    project.tasks.skip("skipped")
    project.tasks.reopen("done")
    project.tasks.edit("freed", title="Mine", remove_depends_on=["e.1", "f.1"])
    project.tasks.unpark("later.1")
    project.move("e.1", to="f")
    project.tasks.edit("both", priority=0)
    project.tasks.park("both")
    assert migrate(repo, beads(*rows, bead("both", "deferred", priority=0)))[1] == []


def test_what_a_later_run_added_is_no_change(repo):
    migrate(repo, beads(*EPICS))
    grown = beads(bead("e", issue_type="epic", needs=["a"]), *EPICS[1:], bead("a"), bead("e.1.1"))
    assert [changes(migrate(repo, grown)[1]) for _ in range(2)] == [[], []]


def run_advice(repo):
    said = repo.gsd("migrate", "--yes").stdout
    commands = [line for line in said.split("\n") if line.startswith("    gsd ")]
    subprocess.run(["sh", "-ec", "\n".join(commands)], cwd=repo.path, check=True, capture_output=True)
    return said, commands


def test_the_commands_that_are_given_close_what_the_source_has_closed(repo):
    reason = "It's `touch ran` $(touch ran)\n\x1b[2Jdone"

    def rows(status, dropped, put_off):
        yield from (bead("e", status), bead("e.1", status, needs=["a"]), bead("a", put_off, close_reason=reason))
        yield from (bead("b", dropped, close_reason="-"), bead("c", status, needs=["d"]), bead("d"))

    migrate(repo, beads(*rows("open", "open", "deferred")))
    said, _ = run_advice(write(repo, beads(*rows("closed", "wontfix", "closed"))))
    closed = dict.fromkeys(["e", "e.1", "a"], "complete") | {"b": "skipped"}
    assert statuses(repo.open()) == closed | {"c": "pending", "d": "pending"}
    assert repo.json("show", "a")["summary"] == "It's `touch ran` $(touch ran) [2Jdone"
    assert "Held up by what is open here: c\n" in said and not (repo.path / "ran").exists()


def test_a_finished_phase_is_closed_on_the_way_to_the_next(repo):
    migrate(repo, {"specs/001-tax/tasks.md": PHASES.format("", "")})
    run_advice(write(repo, {"specs/001-tax/tasks.md": PHASES.format("", "").replace("[ ]", "[x]")}))
    assert set(statuses(repo.open()).values()) == {"complete"}


def test_only_so_many_commands_are_given(repo):
    ids = [f"x-{number}" for number in range(22)]
    migrate(repo, beads(*map(bead, ids)))
    _, remarks = migrate(repo, beads(*(bead(id, "closed") for id in ids)))
    assert sum("gsd task complete" in each for each in remarks) == 20 and says(remarks, "again after these: x-20, x-21")
