"""The project as a display looks at it: now, at a past moment, or as it would be with a branch merged."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

from gsd_journal.domain.core.items import Claimable, Unit
from gsd_journal.domain.core.state import State
from gsd_journal.domain.plan import holds, schedule
from gsd_journal.domain.plan.readiness import ALL_AT_HAND, AbsentCode, is_discarded
from gsd_journal.domain.plan.schedule import Policy
from gsd_journal.engine.core.workspace import Workspace, now
from gsd_journal.engine.history import proposal, when
from gsd_journal.engine.plan.work_queue import missing_code
from gsd_journal.engine.runs import liveness
from gsd_journal.journal.views.at_moment import StateAtMoment
from gsd_journal.journal.views.moment import Moment


@dataclass
class Scene:
    workspace: Workspace
    state: State
    policy: Policy
    time: str
    position: int
    """The last of this clone's events that it holds."""
    held: dict[str, Unit]
    """What somebody is at work on, by uid."""
    absent: AbsentCode
    present: bool = False

    @cached_property
    def asked(self) -> list[Claimable]:
        return holds.asking(self.state)

    @cached_property
    def groundwork(self) -> str:
        """The planning of the project itself that has to come before any milestone's work."""
        return (self.policy.deep and schedule.groundwork(self.state)) or ""

    def offers(self, scope: Unit | None) -> Iterator[schedule.Work]:
        """The part of what `gsd next` would hand out that lies in a unit or, without one, among the quick tasks."""
        state = self.state
        found = () if scope and self.groundwork else schedule.ready(state, self.policy, scope, only_quick=not scope)
        in_turn = (work for work in found if work.kind != "discuss-slice" or work == self._discussion)
        return schedule.free(state, in_turn, self.time, self.absent)

    @cached_property
    def _discussion(self) -> schedule.Work | None:
        return next((work for work in schedule.ready(self.state, self.policy) if work.kind == "discuss-slice"), None)


@contextmanager
def looking(workspace: Workspace, at: str = "", branch: str = "") -> Iterator[Scene]:
    with workspace.reading() as views:
        log, policy, time = workspace.journal.log, workspace.preferences.policy(), now()
        if not (at or branch):
            held = held_now(workspace, views, time)
            yield Scene(workspace, views, policy, time, log.head(), held, missing_code(workspace, views), True)
            return
        if branch:
            moment = proposal.brought_by(workspace, branch)
        else:
            edge = edge_at(workspace, at)
            moment, time = edge.moment, min(when.time_of(workspace.journal, edge), time)
        state = StateAtMoment(views, log, moment)
        yield Scene(workspace, state, policy, time, last_position(workspace, moment), _held(state, time), ALL_AT_HAND)


def edge_at(workspace: Workspace, at: str) -> when.Edge:
    """A position inside a command stands for the moment before it, since nobody has seen half of one."""
    edge, log = when.bound(workspace, at, upper=True), workspace.journal.log
    if isinstance(edge.given, int) and edge.given + 1 in (command := log.command_at(edge.given)):
        return when.Edge(Moment.at(command.start - 1, log.head()), command.start - 1)
    return edge


def last_position(workspace: Workspace, moment: Moment) -> int:
    if isinstance(moment.later, range):
        return moment.later.start - 1
    return max(workspace.journal.log.positions(except_positions=moment.later, last=1), default=0)


def held_now(workspace: Workspace, state: State, time: str) -> dict[str, Unit]:
    """Not by a run that has died."""
    dead = liveness.interrupted(workspace, state, time)
    return {uid: unit for uid, unit in _held(state, time).items() if uid not in dead}


def _held(state: State, time: str) -> dict[str, Unit]:
    claimed = (unit for unit in state.listed("claimed") if isinstance(unit, Unit) and unit.holder(time))
    return {unit.uid: unit for unit in claimed if not is_discarded(state, unit)}
