"""The board: each milestone and slice with the stage that it has reached, for a display that is kept open."""

from typing import Literal, TypedDict

from gsd_journal.domain.core.items import CLOSED, Milestone, Slice, Task, Unit, UnitStatus
from gsd_journal.domain.core.state import State, address, children, lineage, shown_status, units
from gsd_journal.domain.plan import schedule
from gsd_journal.domain.plan.readiness import obstacle, unmerged_dependency
from gsd_journal.domain.runs.attempts import spending
from gsd_journal.engine.core.workspace import Workspace
from gsd_journal.engine.plan.status import DoneCount
from gsd_journal.engine.runs import liveness
from gsd_journal.engine.runs.local_facts import local_facts_of

BoardStage = Literal[schedule.Stage, "merge", "waiting", "blocked", "parked", "skipped", "done"]


class BoardCard(TypedDict):
    id: str
    title: str
    status: UnitStatus
    stage: BoardStage
    busy: bool
    """Somebody holds a claim on it, or on something in it."""
    why: str
    """What holds it up, with the way out."""
    tasks: DoneCount
    skipped: int
    """How many of the tasks that count as done were skipped."""
    cost: float
    slices: list["BoardCard"]
    """Empty for a milestone that is closed."""


def board(workspace: Workspace) -> list[BoardCard]:
    with workspace.reading() as state:
        time, unmerged, _ = local_facts_of(workspace, state)
        dead = liveness.interrupted(workspace, state, time)
        stages: dict[str, BoardStage] = {}
        busy: set[str] = set()
        for work in schedule.ready(state, workspace.preferences.policy()):
            if isinstance(unit := state.get(work.uid), Unit):
                line = [each.uid for each in lineage(state, unit)]
                taken = unit.uid not in dead and unit.holder(time, work.kind) is not None
                stages |= {uid: schedule.STAGE_OF[work.kind] for uid in line if uid not in (busy if taken else stages)}
                busy.update(line if taken else ())
        costs = spending(state)

        def card(unit: Unit) -> BoardCard:
            below = state.each(Slice, unit.uid) if isinstance(unit, Milestone) and not unit.closed else ()
            stage, why = (stages[unit.uid], "") if unit.uid in stages else _standing(state, unit)
            top = units(state, [unit.parent])[0] if unit.parent else unit
            if unit.uid in stages and unit.uid not in busy and (reason := unmerged_dependency(state, top, unmerged)):
                stage, why = "waiting", str(reason)
            elif stage == "done" and unit.uid in unmerged:
                stage = "merge"
            tally = state.tally(Task, unit.uid)
            return BoardCard(
                id=address(state, unit),
                title=unit.title,
                status=shown_status(state, unit),
                stage=stage,
                busy=unit.uid in busy,
                why=why,
                tasks=DoneCount(done=sum(tally.get(status, 0) for status in CLOSED), total=sum(tally.values())),
                skipped=tally.get("skipped", 0),
                cost=round(costs.get(unit.uid, 0), 6),
                slices=[card(slice_) for slice_ in below],
            )

        return [card(milestone) for milestone in state.each(Milestone)]


def _standing(state: State, unit: Unit) -> tuple[BoardStage, str]:
    """The stage of a unit that has no work ready, and the reason."""
    if unit.failed:
        return "blocked", f"The verdict is {unit.verdict}. {unit.verdict_notes}".strip()
    if unit.status == "parked" and isinstance(unit, Task):  # its slice is not parked, but waits for it
        return "waiting", str(obstacle(state, unit))
    if unit.status in ("complete", "skipped", "parked"):
        return "done" if unit.status == "complete" else unit.status, unit.reason
    if reason := obstacle(state, unit):
        return "blocked" if unit.status == "blocked" else "waiting", str(reason)
    if isinstance(unit, Slice) and not state.tally(Task, unit.uid):
        return "waiting", "Slices are discussed one at a time, and an earlier one comes first."
    inside = [_standing(state, child) for child in children(state, unit) if child.failed or not child.closed]
    return min(inside, key=lambda standing: standing[0] != "blocked", default=("waiting", ""))
