from datetime import timedelta

import pytest

from gsd_journal.domain.core.errors import AlreadyDone, Refusal
from gsd_journal.domain.plan import claims, completion, statuses, verdicts
from gsd_journal.domain.plan.schedule import Policy, ready
from gsd_journal.domain.plan.standing import focus, progress
from world import World

PLAN = """[
  {title: A, slices: [
    {title: a, tasks: [{title: one}, {title: two, depends_on: [T01]}]},
    {title: b, depends_on: [S01], tasks: [{title: three}]}]},
  {title: B, depends_on: [M001], slices: [{title: c, tasks: [{title: four}]}]}]"""


@pytest.fixture
def world():
    return World(PLAN)


def finish(world, *names):
    for name in names:
        world.when(completion.complete, world[name], {})


def offered(world, **policy):
    return [f"{work.kind} {work.id}" for work in ready(world.state, Policy(**policy))]


@pytest.mark.parametrize(
    ("unit", "message"),
    [
        ("M001/S01/T02", "M001/S01/T02 is waiting for T01. Finish it, or run: gsd task skip M001/S01/T01"),
        ("M001/S02/T03", "M001/S02 is waiting for S01. Finish it, or run: gsd slice skip M001/S01"),
        ("M002/S01/T01", "M002 is waiting for M001"),
        ("M001/S01", "still has open work: M001/S01/T01"),
        ("M001", "still has open work: M001/S01"),
    ],
)
def test_a_unit_waits_for_dependencies_at_every_level_and_for_its_children(world, unit, message):
    with pytest.raises(Refusal, match=message):
        finish(world, unit)


def test_completing_twice_is_refused_as_already_done(world):
    assert world.when(completion.complete, world["m001/s01/t01"], {}) == ["task.completed M001/S01/T01"]
    with pytest.raises(AlreadyDone):
        finish(world, "M001/S01/T01")


def test_skipping_a_slice_skips_its_open_tasks_and_reopening_brings_only_those_back(world):
    world.when(statuses.skip, world["M001/S01/T01"])
    assert world.when(statuses.skip, world["M001/S01"]) == ["task.skipped M001/S01/T02", "slice.skipped M001/S01"]
    assert offered(world) == ["execute-task M001/S02/T03"]
    assert world.when(statuses.reopen, world["M001/S01"]) == ["slice.reopened M001/S01", "task.reopened M001/S01/T02"]


def test_a_task_cannot_reopen_inside_a_closed_slice(world):
    finish(world, "M001/S01/T01", "M001/S01/T02", "M001/S01")
    with pytest.raises(Refusal, match="gsd slice reopen M001/S01"):
        world.when(statuses.reopen, world["M001/S01/T01"])


def test_a_slice_goes_through_plan_execute_complete_uat_and_reassess(world):
    seen = []
    for name in ("M001/S01/T01", "M001/S01/T02", "M001/S01"):
        seen.append((focus(world.state).phase, offered(world)[0]))
        finish(world, name)
    seen.append(offered(world)[0])
    world.when(verdicts.judge, world["M001/S01"], "pass")
    seen.append(offered(world)[0])
    world.when(verdicts.reassess, world["M001/S01"])
    assert [*seen, *offered(world)] == [
        ("executing", "execute-task M001/S01/T01"),
        ("executing", "execute-task M001/S01/T02"),
        ("summarizing", "complete-slice M001/S01"),
        "run-uat M001/S01",
        "reassess-roadmap M001/S01",
        "execute-task M001/S02/T03",
    ]


def test_a_failed_uat_blocks_dependents_until_a_later_pass(world):
    finish(world, "M001/S01/T01", "M001/S01/T02", "M001/S01")
    world.when(verdicts.judge, world["M001/S01"], "fail")
    assert focus(world.state).phase == "blocked"
    with pytest.raises(Refusal, match="failed its UAT"):
        finish(world, "M001/S02/T03")
    world.when(verdicts.judge, world["M001/S01"], "pass")
    finish(world, "M001/S02/T03", "M001/S02")
    assert focus(world.state).phase == "validating-milestone"


def test_a_failed_validation_blocks_the_milestone_until_a_later_pass():
    world = World("[{title: A, slices: [{title: a}]}]")
    finish(world, "M001/S01")
    world.when(verdicts.judge, world["M001"], "needs-remediation")
    with pytest.raises(Refusal, match="gsd milestone validate M001 --verdict pass"):
        finish(world, "M001")
    world.when(verdicts.judge, world["M001"], "pass")
    assert focus(world.state).phase == "completing-milestone"
    finish(world, "M001")
    assert focus(world.state).phase == "complete"


def test_parked_and_blocked_work_is_not_offered(world):
    world.when(statuses.block, world["M001/S01/T01"], "No key")
    assert offered(world) == []
    assert str(focus(world.state).blockers[0]).startswith("M001/S01/T01 is blocked (No key)")
    world.when(statuses.unblock, world["M001/S01/T01"])
    world.when(statuses.park, world["M001"])
    assert offered(world) == []
    world.when(statuses.unpark, world["M001"])
    assert offered(world) == ["execute-task M001/S01/T01"]


def test_a_discarded_milestone_counts_for_nothing_and_satisfies_no_dependency(world):
    world.when(statuses.discard, world["M001"])
    assert "M002 is waiting for M001, which was discarded" in world.notices[0]
    assert focus(world.state).phase == "blocked"
    assert list(progress(world.state).values()) == [{"done": 0, "total": 1, "skipped": 0}] * 3


def test_a_claim_keeps_others_out_until_it_lapses(world):
    def claim():
        return world.when(claims.claim, world["M001/S01/T01"], "execute-task", timedelta(minutes=30))

    assert claim() == claim() == ["task.claimed M001/S01/T01"]
    world.actor = "two"
    for attempt in (
        claim,
        lambda: finish(world, "M001/S01/T01"),
        lambda: world.when(claims.release, world["M001/S01/T01"]),
    ):
        with pytest.raises(Refusal, match=r"claimed by one until 2026-01-01T12:30"):
            attempt()
    world.now = "2026-01-01T12:30:00.001Z"
    claim()
    assert world["M001/S01/T01"].claim["actor"] == "two"
