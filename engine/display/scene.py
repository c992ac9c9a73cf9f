"""The project as a display looks at it: now, at a past moment, or as it would be with a branch merged."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from gsd_journal.domain.core.items import Unit
from gsd_journal.domain.core.state import State
from gsd_journal.domain.plan.readiness import ALL_AT_HAND, AbsentCode
from gsd_journal.domain.plan.schedule import Policy
from gsd_journal.engine.core.workspace import Workspace, now
from gsd_journal.engine.history import proposal, when
from gsd_journal.engine.plan.work_queue import missing_code
from gsd_journal.engine.runs import liveness
from gsd_journal.journal.views.at_moment import StateAtMoment
from gsd_journal.journal.views.moment import Moment


class Scene(NamedTuple):
    workspace: Workspace
    state: State
    policy: Policy
    time: str
    position: int
    """The last of this clone's events that it holds."""
    held: list[Unit]
    """What somebody is at work on."""
    absent: AbsentCode = ALL_AT_HAND
    present: bool = False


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
            moment, time = edge.moment, when.time_of(workspace.journal, edge)
        state = StateAtMoment(views, log, moment)
        yield Scene(workspace, state, policy, time, last_position(workspace, moment), _held(state, time))


def edge_at(workspace: Workspace, at: str) -> when.Edge:
    """A position inside a command stands for the moment before it, since nobody has seen half of one."""
    edge, log = when.bound(workspace, at, upper=True), workspace.journal.log
    if isinstance(edge.given, int) and edge.given + 1 in (command := log.command_at(edge.given)):
        return when.Edge(Moment.at(command.start - 1, log.head()), command.start - 1)
    return edge


def last_position(workspace: Workspace, moment: Moment) -> int:
    return next((each for each in range(workspace.journal.log.head(), 0, -1) if each not in moment.later), 0)


def held_now(workspace: Workspace, state: State, time: str) -> list[Unit]:
    """Not by a run that has died."""
    dead = {attempt.parent for attempt in liveness.abandoned(workspace, state, time)}
    return [unit for unit in _held(state, time) if unit.uid not in dead]


def _held(state: State, time: str) -> list[Unit]:
    return [unit for unit in state.listed("claimed") if isinstance(unit, Unit) and unit.holder(time)]
