import pytest

from gsd_journal.domain.core.errors import Refusal
from gsd_journal.domain.core.items import Milestone, Slice, Task
from gsd_journal.domain.core.labels import share_out
from gsd_journal.domain.core.merge3 import merge
from gsd_journal.domain.plan import completion, editing
from gsd_journal.domain.records import settings
from world import World

PLAN = """[{title: A, slices: [
  {title: a, tasks: [{title: one}, {title: two, depends_on: [T01]}]},
  {title: b, depends_on: [S01], tasks: [{title: three}]}]}]"""


def order(world, parent):
    return [line.label for line in world.state.lines(Task, world[parent].uid)]


def test_tasks_are_numbered_on_through_the_milestone():
    world = World(PLAN)
    assert world.when(editing.add, Task, world["M001/S01"], {"title": "four"}) == ["task.added M001/S01/T04"]
    assert world.when(editing.add, Task, world["M001/S02"], {"title": "own"}, "t01") == ["task.added M001/S02/T01"]


def test_task_numbers_restart_in_each_slice_of_the_nested_layout():
    world = World()
    world.when(settings.initialise, "nested")
    assert world.plan(PLAN)[-1] == "task.added M001/S02/T01"
    assert world.when(editing.add, Task, world["M001/S02"], {"title": "four"}) == ["task.added M001/S02/T02"]
    world.plan("[{id: M001, slices: [{id: S01}, {id: S02, tasks: [{id: T01}]}]}]", prune=True)
    assert world.plan("[{id: M001, slices: [{id: S02, tasks: [{title: five}]}]}]") == ["task.added M001/S02/T03"]


def test_applying_a_plan_again_changes_nothing():
    assert World(PLAN).plan(PLAN) == []


def test_a_plan_updates_by_id_and_keeps_what_it_omits():
    world = World(PLAN)
    events = world.plan("[{id: m001, slices: [{id: S01, tasks: [{id: T02, title: renamed, depends_on: []}]}]}]")
    assert events == ["task.edited M001/S01/T02", "task.relinked M001/S01/T02"]
    assert order(world, "M001/S01") == ["T01", "T02"]


def test_pruning_spares_finished_work_and_never_reuses_a_label():
    world = World(PLAN)
    world.when(completion.complete, world["M001/S01/T01"], {})
    events = world.plan("[{id: M001, slices: [{id: S01, tasks: [{title: new}]}]}]", prune=True)
    assert sorted(events) == [
        "slice.removed M001/S02",
        "task.added M001/S01/T04",
        "task.removed M001/S01/T02",
        "task.removed M001/S02/T03",
    ]
    assert "holds finished work" in world.notices[0]


def test_pruning_what_another_unit_needs_is_refused():
    with pytest.raises(Refusal, match="M001/S01 cannot be pruned: M001/S02 depends on it"):
        World(PLAN).plan("[{id: M001, slices: [{id: S02}]}]", prune=True)


def test_a_unit_may_depend_on_one_later_in_the_plan():
    world = World("[{title: A, slices: [{title: a, depends_on: [S02]}, {title: b}]}]")
    assert world["M001/S01"].depends_on == [world["M001/S02"].uid]


@pytest.mark.parametrize(
    ("unit", "dependency", "cycle"),
    [
        ("M001/S01/T01", "T01", "M001/S01/T01 -> M001/S01/T01"),
        ("M001/S01/T01", "T02", "M001/S01/T01 -> M001/S01/T02 -> M001/S01/T01"),
        ("M001/S01", "S02", "M001/S01 -> M001/S02 -> M001/S01"),
        ("M001/S01/T01", "S02/T03", "M001/S01/T01 -> M001/S02/T03 -> M001/S02 -> M001/S01 -> M001/S01/T01"),
    ],
)
def test_a_cycle_is_refused_and_printed(unit, dependency, cycle):
    world = World(PLAN)
    before = world[unit].depends_on
    with pytest.raises(Refusal, match=cycle):
        world.when(editing.edit, world[unit], {}, [dependency])
    assert world[unit].depends_on == before


def test_a_chain_longer_than_the_stack_is_checked():
    tasks = ",".join(f"{{id: T{n}, title: t, depends_on: [T{n + 1}]}}" for n in range(1, 1500))
    world = World(f"[{{title: A, slices: [{{title: a, tasks: [{tasks}, {{id: T1500, title: t}}]}}]}}]")
    with pytest.raises(Refusal, match="cycle"):
        world.when(editing.edit, world["M001/S01/T1500"], {}, ["T1"])


def test_moving_between_the_same_neighbours_never_runs_out_of_room():
    world = World("[{title: A, slices: [{title: a, tasks: [{title: x}, {title: y}, {title: z}]}]}]")
    for _ in range(80):
        first, second, third = order(world, "M001/S01")
        world.when(editing.move, world[f"M001/S01/{third}"], second)
        assert order(world, "M001/S01") == [first, third, second]


def test_an_id_in_use_is_refused_in_any_letter_case():
    world = World(PLAN)
    with pytest.raises(Refusal, match="M001/S01 exists already"):
        world.when(editing.add, Slice, world["M001"], {"title": "again"}, "s01")


@pytest.mark.parametrize("label", ["D001", "k012", "Project"])
def test_a_milestone_cannot_take_the_name_of_a_record_or_of_the_project(label):
    with pytest.raises(Refusal, match="mistaken"):
        World(PLAN).when(editing.add, Milestone, None, {"title": "odd"}, label)


@pytest.mark.parametrize(
    ("asked", "given"),
    [
        ("D001 D002 D002", "D001 D002 D003"),
        ("D002 D002 D003 D002", "D002 D004 D003 D005"),
        ("M002 M003 M002 M003", "M002 M003 M004 M005"),
        ("AUTH-09 AUTH-09 login login", "AUTH-09 AUTH-10 login login-2"),
    ],
)
def test_the_first_to_ask_keeps_a_label_and_uncontested_labels_stay(asked, given):
    assert share_out(asked.split()) == given.split()


@pytest.mark.parametrize(
    ("ours", "theirs", "merged"),
    [("a x b", "a b y", "a x b y"), ("b", "a b y", "b y"), ("a x b", "a y b", "a x y b"), ("a x", "a y", "a x y")],
)
def test_a_merge_of_lines_keeps_what_either_side_wrote(ours, theirs, merged):
    assert merge("a\nb", ours.replace(" ", "\n"), theirs.replace(" ", "\n")).split() == merged.split()
