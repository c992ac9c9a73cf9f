"""All that there is to say of one unit, or of one decision, requirement or Rule."""

from collections.abc import Callable, Iterable
from itertools import islice
from typing import NamedTuple

from gsd_journal.domain.core.items import Claim, Document, Item, Task, Unit
from gsd_journal.domain.core.state import State, children, find, lineage, units
from gsd_journal.domain.plan.verification import commands_for
from gsd_journal.domain.records.impact import with_predecessors
from gsd_journal.domain.records.reach import Reach
from gsd_journal.engine.core import as_json
from gsd_journal.engine.display import commands
from gsd_journal.engine.display.cards import why_waiting
from gsd_journal.engine.display.commands import CommandRow
from gsd_journal.engine.display.lanes import worker_state
from gsd_journal.engine.display.scene import Scene
from gsd_journal.engine.history import log
from gsd_journal.journal.views.past_work import PastWork
from gsd_journal.projections.html.unit_graph import UnitNode, node

MOST_LISTED = 200
_MOST_EVENTS, _MOST_LINKED = 50, 12


class Detail(NamedTuple):
    item: Item
    shown: as_json.Json
    """As `show` gives it, without what is in it."""
    history: list[CommandRow]
    time: str
    above: list[UnitNode] = []
    below: list[UnitNode] = []
    """The first `MOST_LISTED`."""
    node: UnitNode | None = None
    linked: list[UnitNode] = []
    """Itself, among the nearest that it waits for and that wait for it."""
    why: str = ""
    claim: Claim | None = None
    worker: str = ""
    checks: list[str] = []
    checks_on_completion: bool = False
    documents: list[Document] = []
    resting: list[tuple[UnitNode, str]] = []
    """For guidance, the work that rests on it, each with the reason to think so."""
    everywhere: str = ""


def detail(scene: Scene, id: str) -> Detail:
    state, journal = scene.state, scene.workspace.journal
    item = find(state, Item, id)
    entries = log.own_entries(journal, item, last=_MOST_EVENTS, before=scene.position + 1)
    found = Detail(item, as_json.listed(state, item, scene.time), commands.rows(journal, entries), scene.time)
    return _of_unit(scene, item, found) if isinstance(item, Unit) else _of_guidance(scene, item, found)


def _of_unit(scene: Scene, unit: Unit, found: Detail) -> Detail:
    state, preferences = scene.state, scene.workspace.preferences

    def nodes(some: Iterable[Item]) -> list[UnitNode]:
        return [node(state, each, scene.time) for each in some if isinstance(each, Unit)]

    before = _nearest(unit, lambda each: units(state, each.depends_on))
    after = _nearest(unit, lambda each: _dependents(state, each))
    return found._replace(
        above=nodes(lineage(state, unit)[:-1]),
        below=nodes(islice(children(state, unit), MOST_LISTED)),
        node=node(state, unit, scene.time),
        linked=nodes([*reversed(before), unit, *after]) if before or after else [],
        why="" if unit.closed else why_waiting(scene, unit),
        claim=unit.claim if unit.uid in scene.held else None,
        worker=worker_state(scene, unit),
        checks=commands_for(state, unit, preferences.verification_commands) if isinstance(unit, Task) else [],
        checks_on_completion=preferences.verification_on_complete,
        documents=[each for each in state.each(Document, unit.uid) if not each.basis],
    )


def _of_guidance(scene: Scene, item: Item, found: Detail) -> Detail:
    state = scene.state
    reach = Reach(state, with_predecessors(state, item))
    tied = reach.tied(PastWork(scene.workspace.journal.log, "").holding(reach.clues()))
    resting = [(node(state, unit, scene.time), ground.text) for unit, ground in tied[:MOST_LISTED]]
    return found._replace(resting=resting, everywhere=reach.everywhere.text if reach.everywhere else "")


def _dependents(state: State, unit: Unit) -> list[Unit]:
    return [each for each in state.referrers(unit.uid) if isinstance(each, Unit) and unit.uid in each.depends_on]


def _nearest(unit: Unit, neighbours: Callable[[Unit], list[Unit]]) -> list[Unit]:
    """All its own neighbours, and then theirs while there is room."""
    reached = {each.uid: each for each in neighbours(unit)[: MOST_LISTED // 4]}
    for each in (queue := list(reached.values())):
        for other in neighbours(each) if len(reached) < _MOST_LINKED else ():
            if other.uid not in reached and len(reached) < _MOST_LINKED:
                queue.append(reached.setdefault(other.uid, other))
    return queue
