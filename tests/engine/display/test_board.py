"""Which card stands where, now and at earlier moments."""

import random
from contextlib import suppress
from datetime import timedelta

import pytest

from agent_scripts import eventually, milestones
from gsd_journal.engine import Refusal
from gsd_journal.engine.display.api import Display
from gsd_journal.engine.display.lanes import Room

ALL = Room(lanes=99, unfolded=99, open_tasks=999, cards=99, done=99, cards_alone=99)
T01, T02, T03 = "M001/S01/T01", "M001/S01/T02", "M001/S02/T03"


def cards(project, room=ALL, **options):
    lanes = Display(project).board(room, **options).board.lanes
    return [card for lane in lanes for column in lane.columns.values() for card in column.cards]


def places(project, **options):
    return {card.id: (card.column, card.why or card.work) for card in cards(project, **options)}


def test_each_card_says_what_is_next_or_what_it_waits_for(planned):
    planned.tasks.claim(T01)
    planned.slices.add("M001", "Refunds")
    planned.slices.add("M001", "Receipts")
    planned.milestones.add("Search")
    planned.tasks.block(planned.tasks.quick("Keys"), reason="No access")
    planned.ask(planned.tasks.quick("Logo"), "Which?")
    planned.tasks.capture("Idea")
    planned.tasks.skip(planned.tasks.quick("Old"))
    assert places(planned) == {
        T01: ("doing", "tester"),
        T02: ("waiting", "After T01"),
        T03: ("waiting", "After S01"),
        "M001/S03": ("ready", "discuss-slice"),
        "M001/S04": ("waiting", "After earlier planning"),
        "M002": ("ready", "plan-milestone"),
        "Q001": ("waiting", "Blocked: No access"),
        "Q002": ("waiting", "Needs an answer"),
        "Q003": ("waiting", "In the inbox"),
        "Q004": ("done", ""),
    }
    planned.milestones.park("M001", reason="Later")
    assert places(planned, within="M001")[T03] == ("waiting", "M001 is parked: Later")


@pytest.mark.parametrize("seed", range(3))
def test_every_task_has_one_card_that_agrees_with_the_scheduler_and_the_past_is_as_it_was(planned, seed):
    chance, tasks, seen = random.Random(seed), planned.tasks, {}
    actions = [
        *(tasks.complete, tasks.claim, tasks.block, tasks.unblock, tasks.park, tasks.skip, tasks.reopen, tasks.remove),
        lambda id: tasks.quick("Quick", depends_on=[id] * chance.randrange(2), priority=chance.randrange(5)),
        lambda id: tasks.add(chance.choice(["M001/S01", "M001/S02"]), "More"),
        lambda id: planned.move(id, to=chance.choice(["quick", "inbox", "M001/S01"])),
        lambda id: planned.ask(id, "Why?"),
        lambda id: planned.history.undo(),
    ]
    for _ in range(60):
        with suppress(Refusal):
            chance.choice(actions)(chance.choice([each["id"] for each in tasks.list()] or ["none"]))
        shown = seen[planned.history.log(limit=1)[0]["position"]] = cards(planned)
        of_tasks = [card for card in shown if card.kind == "task"]
        assert sorted(card.id for card in of_tasks) == sorted(each["id"] for each in tasks.list())
        ready = {card.id for card in of_tasks if card.column == "ready"}
        assert ready == {each["id"] for each in tasks.list(ready=True)}
    assert len(seen) > 20
    for position, shown in seen.items():
        assert cards(planned, at=str(position)) == shown, position


def test_a_position_inside_a_command_shows_the_moment_before_it(planned):
    first, *_, last = (entry["position"] for entry in planned.history.log("M001"))
    assert cards(planned, at=str(last - 1)) == cards(planned, at=str(first - 1)) == []
    assert len(cards(planned, at=str(last))) == 3
    for moments in ((str(last - 1), ""), (str(last), str(last - 1))):
        assert [each["change"] for each in Display(planned).compare(*moments).changes] == ["added"] * 6


def test_a_claim_that_lapses_is_news_although_nothing_is_recorded(planned):
    display = Display(planned)
    before = display.pulse()
    assert display.pulse() == before
    planned.tasks.claim(T01, ttl=timedelta(seconds=1))
    pulses = {before, display.pulse()}
    eventually(lambda: places(planned)[T01][0] == "ready")
    assert display.pulse() != before and len(pulses) == 2


def test_a_page_unfolds_the_next_milestones_and_those_at_work_and_the_pages_reach_all(project):
    project.plan(milestones(*[[{}] * 3] * 9))
    project.tasks.claim("M008/S01/T01")
    room, display = Room(lanes=4, unfolded=3, open_tasks=5, cards=2), Display(project)
    pages = [display.board(room, page=page).board for page in (1, 2, 3)]
    assert [lane.id for lane in pages[0].lanes if lane.columns] == ["M001", "M002", "M008"]
    assert sorted(lane.id for page in pages for lane in page.lanes) == [f"M00{number}" for number in range(1, 10)]
    assert [page.more for page in pages] == [True, True, False]
    ready = pages[0].lanes[0].columns["ready"]
    assert (len(ready.cards), ready.total, ready.at_least) == (2, 3, False)


def test_a_huge_column_is_counted_only_so_far_and_its_pages_reach_every_card(project):
    project.plan(milestones([{}] * 330))
    project.tasks.block("M001/S01/T330")
    project.tasks.edit("M001/S01/T329", depends_on=["T01"])
    room, display = Room(cards_alone=100), Display(project)
    first = display.board(room, within="M001").board.lanes[0].columns
    assert (first["ready"].total, first["ready"].at_least) == (300, True)
    assert [card.id[-4:] for card in first["waiting"].cards] == ["T330", "T329"]
    shown = [card.id for page in (1, 2, 3, 4) for card in cards(project, room, within="M001", page=page)]
    assert len(shown) == len(set(shown)) == 330
    assert not display.board(room, within="M001", page=4).board.more


def test_the_latest_completion_heads_its_column(project):
    for id in [project.tasks.quick("Fix") for _ in range(3)][::-1]:
        project.tasks.complete(id)
    assert [card.id for card in cards(project)] == ["Q001", "Q002", "Q003"]


def test_a_long_history_has_a_bounded_slider_whose_steps_miss_no_command(project, monkeypatch):
    monkeypatch.setattr("gsd_journal.engine.display.stops._NEAR", 3)
    display = Display(project)
    for _ in range(20):
        project.tasks.capture("Two events")
        place = display.board(ALL).place
    assert len(place.stops) <= 6 and (place.stops[0], place.stops[-3:], place.next) == (0, [38, 40, 42], None)
    visited = []
    while place.previous is not None:
        place = display.board(ALL, at=str(place.previous)).place
        visited.append(place.stops[place.notch])
    assert visited == [*range(40, 0, -2), 0]


def ready(project, **options):
    return {(card.id, card.work) for card in cards(project, **options) if card.column == "ready"}


def offered(project):
    return {(work["id"], work["kind"]) for work in project.ready()}


def test_only_the_one_discussion_that_is_next_is_ready(project):
    project.plan({"milestones": [{"title": "Goal", "slices": [{"title": "Bare"}]}] * 2})
    assert ready(project) == offered(project) == {("M001/S01", "discuss-slice")}
    project.next(claim=True)
    assert ready(project) == offered(project) == set()


def test_no_milestone_s_work_is_ready_before_the_project_is_planned(planned, repo):
    repo.prefer("planning_depth: deep")
    planned.tasks.quick("Fix")
    assert ready(planned) | {("PROJECT", Display(planned).board(ALL).board.groundwork)} == offered(planned)
    assert places(planned)[T01] == ("waiting", "After the project's own planning")


def test_the_first_page_unfolds_the_work_that_is_under_way_or_next_wherever_it_is(project):
    project.plan(milestones(*[[{}]] * 14))
    for number in range(1, 7):
        project.milestones.edit(f"M00{number}", depends_on=["M007"])
    project.tasks.edit("M014/S01/T01", priority=0)
    project.tasks.claim("M013/S01/T01")
    lanes = Display(project).board(Room()).board.lanes
    assert [lane.id for lane in lanes if lane.columns] == ["M007", "M008", "M009", "M013", "M014"]


def test_a_lane_keeps_its_place_when_its_work_is_blocked(planned):
    planned.tasks.quick("Fix")
    planned.tasks.block(T01)
    assert [lane.title for lane in Display(planned).lanes(ALL)] == ["Billing", "Quick tasks"]


def test_what_waits_behind_a_great_many_ready_tasks_is_found_on_its_lanes_page(planned):
    plan = milestones([{}] * 500)
    plan["milestones"][0]["slices"].append({"title": "Later", "depends_on": ["S01"], "tasks": [{"title": "Last"}]})
    planned.plan(plan)
    [overview] = (lane for lane in Display(planned).lanes(Room()) if lane.id == "M002")
    assert overview.columns["waiting"].at_least
    assert [card.title for card in cards(planned, room=Room(), within="M002") if card.column == "waiting"] == ["Last"]


def test_today_holds_the_claims_of_now_and_a_discarded_milestone_has_none(planned):
    planned.tasks.claim(T01)
    assert places(planned, at="today")[T01] == ("doing", "tester")
    planned.milestones.discard("M001")
    assert places(planned)[T01] == ("waiting", "M001 is discarded")


def test_a_search_gives_no_lane_without_cards(planned):
    display = Display(planned)
    assert display.board(ALL, wanted=display.matcher("Billing", "", "", "")).board.lanes == []
