from gsd_journal.domain.plan import completion, statuses
from gsd_journal.projections.html import burn_up
from world import World


def test_it_goes_by_each_tasks_own_dates_and_leaves_out_what_was_skipped():
    world = World("[{title: A, slices: [{title: a, tasks: [{title: one}, {title: two}, {title: three}]}]}]")
    world.when(completion.complete, world["M001/S01/T01"], {})
    world.when(statuses.skip, world["M001/S01/T03"])
    first, second = world["M001/S01/T01"], world["M001/S01/T02"]
    first.created_in_source, first.completed = "2020-01-01T00:00:00Z", "2020-01-04T00:00:00Z"
    second.created_in_source = "2020-01-03T00:00:00Z"
    chart = burn_up.of(world.state, "2020-01-05T00:00:00Z")
    assert chart.planned == ("M0 100H0V50H200V0H400", 2)
    assert chart.done == ("M0 100H300V50H400", 1)
    assert chart.cost == ("M0 100H400", 0)
    assert [chart.across(time) for time in ("1999-01-01T00:00:00Z", "2020-01-02T00:00:00Z", "nonsense")] == [0, 100, 0]


def test_a_plan_without_tasks_has_none():
    assert burn_up.of(World("[{title: A}]").state, "2030-01-01T00:00:00Z") is None
