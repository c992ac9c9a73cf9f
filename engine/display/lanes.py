"""The board: a lane for each milestone and one for the quick tasks. A page looks into only a few of them."""

from collections import Counter
from itertools import islice
from typing import NamedTuple

from gsd_journal.domain.core.errors import Invalid
from gsd_journal.domain.core.items import CLOSED, OPEN, QUICK, WORKABLE, Milestone, Task, Unit
from gsd_journal.domain.core.state import ItemRow, address, find, lineage, shown_status, units
from gsd_journal.domain.plan import schedule
from gsd_journal.domain.plan.readiness import unmet_dependency
from gsd_journal.domain.runs.workers import worker_of
from gsd_journal.engine.display.cards import Column, ColumnName, Columns, why_waiting
from gsd_journal.engine.display.filters import Wanted
from gsd_journal.engine.display.scene import Scene
from gsd_journal.engine.parallel import worker_status

QUICK_LANE = "~quick"
"""It is no id that a milestone could have."""


class Room(NamedTuple):
    """What fits on a page."""

    lanes: int = 12
    unfolded: int = 5
    """How many of the milestones show their cards."""
    open_tasks: int = 150
    """No further milestone is unfolded once those before it hold so many, unless its work is pressing."""
    cards: int = 5
    """In a column, when several lanes are unfolded."""
    done: int = 2
    """Of those, so many that are done even if the other columns have fewer."""
    cards_alone: int = 20


class Lane(NamedTuple):
    id: str
    """An address, or `QUICK_LANE`."""
    title: str
    status: str
    tasks: Counter[str]
    why: str = ""
    worker: str = ""
    """The state of the parallel worker that it has."""
    columns: dict[ColumnName, Column] = {}
    """It has none while it is folded."""


class Board(NamedTuple):
    lanes: list[Lane]
    more: bool
    """There is a next page."""
    milestones: list[ItemRow]
    """All of them: the open ones in order, and then the closed ones, latest first."""
    groundwork: str


def board(scene: Scene, room: Room, within: str, wanted: Wanted, page: int) -> Board:
    """`within` keeps to one lane, and then the pages go down its columns."""
    rows = scene.state.lines(Milestone)
    rows = [*(row for row in rows if row.status in OPEN), *(row for row in reversed(rows) if row.status in CLOSED)]
    if within:
        lanes, more = _one_lane(scene, room, _scope(scene, within), wanted, page)
    else:
        lanes, more = _matching(scene, room, rows, wanted, page) if wanted else _overview(scene, room, rows, page)
    return Board(lanes, more, rows, scene.groundwork)


def _one_lane(scene: Scene, room: Room, scope: Unit | None, wanted: Wanted, page: int) -> tuple[list[Lane], bool]:
    shown = slice((page - 1) * room.cards_alone, page * room.cards_alone)
    columns = Columns(scene, scope, wanted).fill(shown, thorough=True)
    return [_lane(scene, scope, columns)], any(column.total > shown.stop for column in columns.values())


def _matching(scene: Scene, room: Room, rows: list[ItemRow], wanted: Wanted, page: int) -> tuple[list[Lane], bool]:
    milestones = units(scene.state, (row.uid for row in rows))
    every = [*(each for each in milestones if not each.closed), None, *(each for each in milestones if each.closed)]
    found = (scope for scope in every if Columns(scene, scope, wanted).has_any())
    scopes = list(islice(found, (page - 1) * room.unfolded, page * room.unfolded + 1))
    return _unfolded(scene, room, scopes[: room.unfolded], wanted), len(scopes) > room.unfolded


def _overview(scene: Scene, room: Room, rows: list[ItemRow], page: int) -> tuple[list[Lane], bool]:
    state = scene.state
    coming = units(state, (work.uid for work in islice(schedule.ready(state, scene.policy), room.unfolded)))
    every = [row.uid for row in rows]
    pressing = [lineage(state, unit)[0].uid for unit in (*scene.held.values(), *coming) if not unit.quick]
    paged = list(dict.fromkeys([*pressing, *every]))[(page - 1) * room.lanes : page * room.lanes]
    milestones = units(state, sorted(paged, key=every.index))
    chosen = _worth_unfolding(scene, room, milestones, [uid for uid in paged if uid in pressing])
    quick = [None] if page == 1 and state.tally(Task, QUICK) else []
    unfolded = sorted(_unfolded(scene, room, [*chosen, *quick], None), key=_quietness)
    folded = [_lane(scene, each, {}) for each in milestones if each not in chosen]
    return [*unfolded, *folded], len(rows) > page * room.lanes


def _worth_unfolding(scene: Scene, room: Room, milestones: list[Unit], pressing: list[str]) -> list[Unit]:
    """Those with work under way or next in turn, and then the next in the plan; or else the last to be finished."""
    next_up: list[str] = []
    tasks, workable = 0, (each for each in milestones if each.status in WORKABLE)
    for milestone in sorted(workable, key=lambda each: unmet_dependency(scene.state, each) is not None):
        if tasks < room.open_tasks and len(next_up) < room.unfolded:
            next_up.append(milestone.uid)
            tasks += sum(count for status, count in scene.state.tally(Task, milestone.uid).items() if status in OPEN)
    first = list(dict.fromkeys([*pressing, *next_up]))[: room.unfolded]
    return [each for each in milestones if each.uid in first] or milestones[:1]


def _quietness(lane: Lane) -> tuple[bool, bool]:
    """The finished come last, and before them those that wait as a whole. No other lane changes its place."""
    put_off = lane.tasks["parked"] and not (lane.tasks["pending"] or lane.tasks["blocked"])
    return lane.status in CLOSED, bool(lane.why or put_off)


def _scope(scene: Scene, within: str) -> Unit | None:
    if within == QUICK_LANE:
        return None
    if isinstance(unit := find(scene.state, Unit, within), Task):
        raise Invalid(f"{within} is a task. The board shows a milestone, a slice or the quick tasks.")
    return unit


def _unfolded(scene: Scene, room: Room, scopes: list[Unit | None], wanted: Wanted) -> list[Lane]:
    """What is done makes a lane no taller than its open work does, unless it was looked for."""
    shown, lanes = slice(0, room.cards if scopes[1:] else room.cards_alone), []
    for scope in scopes:
        columns = Columns(scene, scope, wanted).fill(shown, thorough=bool(wanted))
        tallest = max(room.done, *(len(column.cards) for name, column in columns.items() if name != "done"))
        if scopes[1:] and not wanted:
            del columns["done"].cards[tallest:]
        lanes.append(_lane(scene, scope, columns))
    return lanes


def _lane(scene: Scene, scope: Unit | None, columns: dict[ColumnName, Column]) -> Lane:
    state = scene.state
    tasks = Counter(state.tally(Task, scope.uid if scope else QUICK))
    if scope is None:
        return Lane(QUICK_LANE, "Quick tasks", "", tasks, columns=columns)
    why, status = "" if scope.closed else why_waiting(scene, scope), shown_status(state, scope)
    return Lane(address(state, scope), scope.title, status, tasks, why, worker_state(scene, scope), columns)


def worker_state(scene: Scene, unit: Unit) -> str:
    worker = worker_of(scene.state, unit.uid) if scene.present else None
    if worker and isinstance(unit, Milestone) and worker_status.is_visible(scene.workspace, worker):
        return worker_status.state_of(scene.workspace, scene.state, unit, worker)
    return ""
