"""A unit in a few words, and the column that it stands in. The scheduler decides what is ready."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain, islice
from typing import Literal, NamedTuple

from gsd_journal.domain.core.items import CLOSED, OPEN, QUICK, WORKABLE, Milestone, Slice, Task, Unit, UnitStatus
from gsd_journal.domain.core.state import address, address_or_project, lineage, relative_address, shown_status, units
from gsd_journal.domain.plan import holds
from gsd_journal.domain.plan.readiness import unmerged_dependency, unmet_dependency
from gsd_journal.engine.display.filters import Wanted
from gsd_journal.engine.display.scene import Scene
from gsd_journal.projections.log_lines import brief

ColumnName = Literal["ready", "doing", "waiting", "done"]
_COUNTED = 200
"""How far a column is counted beyond its cards, so that a huge one costs no more than a large one."""
_HALTS = {("quick", "parked"): "in the inbox", ("milestone", "skipped"): "discarded"}


class Card(NamedTuple):
    uid: str
    id: str
    kind: str
    title: str
    status: UnitStatus
    column: ColumnName
    work: str
    """The kind of work that is ready or claimed, such as `plan-slice`."""
    why: str
    """Who is at work on it, or what it waits for."""
    completed: str
    slice: str
    """The title of a task's slice."""
    priority: str
    assignee: str
    labels: list[str]
    notes: int


class Column(NamedTuple):
    cards: list[Card]
    total: int
    at_least: bool = False
    """Counting stopped there."""


def card(scene: Scene, unit: Unit, column: ColumnName, work: str = "", why: str = "") -> Card:
    state, task = scene.state, unit if isinstance(unit, Task) else Task()
    return Card(
        uid=unit.uid,
        id=address(state, unit),
        kind=unit.kind,
        title=unit.title,
        status=shown_status(state, unit, scene.time),
        column=column,
        work=work,
        why=why,
        completed=unit.completed if unit.status == "complete" else "",
        slice=lineage(state, task)[-2].title if task.parent else "",
        priority=task.priority,
        assignee=task.assignee,
        labels=list(task.labels),
        notes=len(unit.comments),
    )


def why_waiting(scene: Scene, unit: Unit) -> str:
    """What the scheduler holds against it, in a few words and without the way out."""
    state = scene.state
    line = units(state, (above.uid for above in lineage(state, unit)))
    if halted := next((each for each in reversed(line) if each.status not in WORKABLE), None):
        status = _HALTS.get(("quick" if halted.quick else halted.kind, halted.status), halted.status)
        told = status.capitalize() if halted.uid == unit.uid else f"{halted.label} is {status}"
        return f"{told}: {brief(halted.reason, 200)}" if halted.reason else told
    for each in line:
        if other := unmet_dependency(state, each):
            return f"After {relative_address(state, other, each)}"
    if asking := holds.holding(state, scene.asked, unit) if scene.asked else None:
        about = "" if asking.uid == unit.uid else f" about {address_or_project(state, asking)}"
        return f"Needs an answer{about}"
    if scene.groundwork and not unit.quick:
        return "After the project's own planning"
    if unit.holder(scene.time) and unit.uid not in scene.held:
        return "Its run was interrupted"
    return str(unmerged_dependency(state, unit, scene.absent) or "") if scene.absent else ""


class Columns:
    """Of a milestone, a slice or, with no `scope`, the quick tasks. A slice that has no tasks is a card itself."""

    def __init__(self, scene: Scene, scope: Unit | None, wanted: Wanted) -> None:
        self._scene, self._state, self._scope, self._wanted = scene, scene.state, scope, wanted

    def has_any(self) -> bool:
        """Most lanes have nothing that is wanted, which is quicker to tell than where it would stand."""
        tasks = (task for parent in self._holders for task in self._state.each(Task, parent))
        possible = any(self._among(chain(filter(None, [self._scope]), self._slices, tasks)))
        return possible and any(column.total for column in self.fill(slice(0, 0), thorough=True).values())

    def fill(self, shown: slice, *, thorough: bool) -> dict[ColumnName, Column]:
        """Unless `thorough`, what waits is not looked for far among tasks that are ready."""
        scene, most = self._scene, shown.stop + _COUNTED
        offered = list(islice(self._ready(), most + 1))
        ready = Column([card(scene, unit, "ready", work) for unit, work in offered[shown]], *_capped(offered, most))
        claims = [(unit, unit.claim) for unit in self._among(scene.held.values()) if unit.claim and self._holds(unit)]
        doing = [card(scene, unit, "doing", claim["work"], claim["actor"]) for unit, claim in claims[shown]]
        waiting = self._waiting({unit.uid for unit, _ in offered}, ready.at_least, shown, thorough)
        return {"ready": ready, "doing": Column(doing, len(claims)), "waiting": waiting, "done": self._done(shown)}

    def _ready(self) -> Iterator[tuple[Unit, str]]:
        for work in (work for work in self._scene.offers(self._scope) if work.uid not in self._scene.held):
            yield from ((unit, work.kind) for unit in self._among(units(self._state, [work.uid])))

    def _waiting(self, ready: set[str], more_are_ready: bool, shown: slice, thorough: bool) -> Column:
        scene, most = self._scene, shown.stop + _COUNTED
        others = (unit for unit in self._among(self._open()) if unit.uid not in ready and unit.uid not in scene.held)
        near = islice(others, None if thorough else most)
        found = list(islice((unit for unit in near if not more_are_ready or why_waiting(scene, unit)), most))
        cards = [card(scene, unit, "waiting", why=why_waiting(scene, unit) or _planning(unit)) for unit in found[shown]]
        return Column(cards, len(found), next(others, None) is not None)

    def _done(self, shown: slice) -> Column:
        within = self._scope.uid if self._scope else QUICK
        bare = [each for each in reversed(self._slices) if each.closed and not self._tallies[each.uid]]
        closed = sum(tally.get(status, 0) for tally in self._tallies.values() for status in CLOSED)
        most = shown.stop + _COUNTED
        finished = self._among(chain(self._state.finished(within) if closed else (), bare))
        found = list(islice(finished, most + 1 if self._wanted else shown.stop))
        cards = [card(self._scene, unit, "done") for unit in found[shown]]
        return Column(cards, *_capped(found, most)) if self._wanted else Column(cards, closed + len(bare))

    def _open(self) -> Iterator[Unit]:
        """The blocked first, since only a person can free them."""
        for status in ("blocked", "pending", "parked"):
            for parent in (parent for parent in self._holders if status in self._tallies[parent]):
                yield from self._state.each(Task, parent, status=(status,))
        yield from (each for each in self._slices if each.status in OPEN and not self._tallies[each.uid])

    def _among(self, found: Iterable[Unit]) -> Iterator[Unit]:
        return filter(self._wanted, found)

    def _holds(self, unit: Unit) -> bool:
        scope = self._scope
        return any(above.uid == scope.uid for above in lineage(self._state, unit)) if scope else unit.quick

    @cached_property
    def _slices(self) -> list[Unit]:
        scope = self._scope
        return list(self._state.each(Slice, scope.uid) if isinstance(scope, Milestone) else filter(None, [scope]))

    @cached_property
    def _holders(self) -> list[str]:
        return [each.uid for each in self._slices] if self._scope else [""]

    @cached_property
    def _tallies(self) -> dict[str, dict[str, int]]:
        return {parent: self._state.tally(Task, parent or QUICK) for parent in self._holders}


def _capped(found: list[Unit] | list[tuple[Unit, str]], most: int) -> tuple[int, bool]:
    return min(len(found), most), len(found) > most


def _planning(unit: Unit) -> str:
    return "Its plan is not finished" if isinstance(unit, Task) else "After earlier planning"
