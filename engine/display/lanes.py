"""The board: a lane for each milestone and one for the quick tasks. A page costs the same however many there are."""

from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

from gsd_journal.domain.core.errors import Invalid
from gsd_journal.domain.core.items import CLOSED, OPEN, QUICK, Milestone, Slice, Task, Unit
from gsd_journal.domain.core.state import ItemRow, address, find, lineage, shown_status, units
from gsd_journal.domain.plan import holds
from gsd_journal.domain.runs.workers import worker_of
from gsd_journal.engine.display.cards import Column, ColumnName, Columns, why_waiting
from gsd_journal.engine.display.scene import Scene
from gsd_journal.engine.parallel import worker_status


class Room(NamedTuple):
    """What fits on a page."""

    lanes: int = 12
    unfolded: int = 5
    """How many of the milestones show their cards."""
    open_tasks: int = 150
    """No further milestone is unfolded once those before it hold so many, unless somebody is at work in it."""
    cards: int = 5
    """In a column, when several lanes are unfolded."""
    cards_alone: int = 20


class Lane(NamedTuple):
    id: str
    """An address, or `quick`."""
    title: str
    status: str
    tasks: Counter[str]
    why: str = ""
    worker: str = ""
    """The state of the parallel worker that it has."""
    columns: dict[ColumnName, Column] = {}
    """None while it is folded."""
    open_slices: list[ItemRow] = []


class Board(NamedTuple):
    lanes: list[Lane]
    more: bool
    """There is a next page."""
    milestones: list[ItemRow]
    """All of them: the open ones in order, and then the closed ones, latest first."""


def board(scene: Scene, room: Room, within: str, wanted: Callable[[Unit], bool] | None, page: int) -> Board:
    """`within` keeps to one lane, and then the pages go down its columns."""
    rows = scene.state.lines(Milestone)
    rows = [*(row for row in rows if row.status in OPEN), *(row for row in reversed(rows) if row.status in CLOSED)]
    if within:
        shown = slice((page - 1) * room.cards_alone, page * room.cards_alone)
        lane = _lane(scene, _scope(scene, within), wanted, shown)
        return Board([lane], any(each.total > shown.stop or each.at_least for each in lane.columns.values()), rows)
    if wanted:
        found = (scope for scope in _scopes(scene, rows) if Columns(scene, scope, wanted).has_any())
        scopes = list(islice(found, (page - 1) * room.unfolded, page * room.unfolded + 1))
        return Board(_unfolded(scene, room, scopes[: room.unfolded], wanted), len(scopes) > room.unfolded, rows)
    busy = {lineage(scene.state, unit)[0].uid for unit in scene.held}
    paged = sorted(rows, key=lambda row: row.uid not in busy)[(page - 1) * room.lanes : page * room.lanes]
    milestones = units(scene.state, (row.uid for row in sorted(paged, key=rows.index)))
    chosen = _worth_unfolding(scene, room, milestones, busy)
    quick = [None] if page == 1 and scene.state.tally(Task, QUICK) else []
    unfolded = sorted(_unfolded(scene, room, [*chosen, *quick], None), key=_quietness)
    folded = [_lane(scene, each) for each in milestones if each not in chosen]
    return Board([*unfolded, *folded], len(rows) > page * room.lanes, rows)


def _quietness(lane: Lane) -> tuple[bool, bool]:
    """Lanes in which something can be done come before those that only wait, and those before the finished."""
    columns = lane.columns
    moving = columns["ready"].total or columns["doing"].total
    return not moving, not (moving or columns["waiting"].total)


def _worth_unfolding(scene: Scene, room: Room, milestones: list[Unit], busy: set[str]) -> list[Unit]:
    """The next ones in the plan, and those that are being worked on; or else the one that was finished last."""
    next_up: list[Unit] = []
    tasks = 0
    for milestone in (each for each in milestones if each.status in ("pending", "active")):
        if tasks < room.open_tasks and len(next_up) < room.unfolded:
            next_up.append(milestone)
            tasks += sum(count for status, count in scene.state.tally(Task, milestone.uid).items() if status in OPEN)
    first = [*(each for each in milestones if each.uid in busy), *(each for each in next_up if each.uid not in busy)]
    return [each for each in milestones if each in first[: room.unfolded]] or milestones[:1]


def _scopes(scene: Scene, rows: list[ItemRow]) -> Iterator[Unit | None]:
    yield from units(scene.state, (row.uid for row in rows if row.status in OPEN))
    yield None
    yield from units(scene.state, (row.uid for row in rows if row.status in CLOSED))


def _scope(scene: Scene, within: str) -> Unit | None:
    if within.strip().lower() == QUICK:
        return None
    if isinstance(unit := find(scene.state, Unit, within), Task):
        raise Invalid(f"{within} is a task. The board shows a milestone, a slice or the quick tasks.")
    return unit


def _unfolded(scene: Scene, room: Room, scopes: list[Unit | None], wanted: Callable[[Unit], bool] | None) -> list[Lane]:
    shown = slice(0, room.cards if scopes[1:] else room.cards_alone)
    return [_lane(scene, scope, wanted, shown) for scope in scopes]


def _lane(
    scene: Scene, scope: Unit | None, wanted: Callable[[Unit], bool] | None = None, shown: slice | None = None
) -> Lane:
    state, columns = scene.state, Columns(scene, scope, wanted).fill(shown) if shown else {}
    tasks = Counter(state.tally(Task, scope.uid if scope else QUICK))
    if scope is None:
        return Lane(QUICK, "Quick tasks", "", tasks, columns=columns)
    why = "" if scope.closed else why_waiting(scene, scope, holds.asking(state))
    slices = [row for row in state.lines(Slice, scope.uid) if row.status in OPEN] if shown else []
    status = shown_status(state, scope)
    return Lane(address(state, scope), scope.title, status, tasks, why, worker_state(scene, scope), columns, slices)


def worker_state(scene: Scene, unit: Unit) -> str:
    worker = worker_of(scene.state, unit.uid) if scene.present else None
    if worker and isinstance(unit, Milestone) and worker_status.is_visible(scene.workspace, worker):
        return worker_status.state_of(scene.workspace, scene.state, unit, worker)
    return ""
