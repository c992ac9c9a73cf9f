"""Handing out work: what is ready and unclaimed, taking the first of it, and keeping hold of that."""

from collections.abc import Iterator
from datetime import timedelta
from itertools import islice
from typing import TYPE_CHECKING, TypedDict

from gsd_journal.domain.core.actors import person_of
from gsd_journal.domain.core.errors import one_of
from gsd_journal.domain.core.items import Claimable, Task, Unit
from gsd_journal.domain.core.state import State, address_or_project, find, lookup_unit
from gsd_journal.domain.plan import schedule
from gsd_journal.domain.plan.readiness import AbsentCode
from gsd_journal.domain.runs.attempts import running
from gsd_journal.engine.core.workspace import Workspace, now

if TYPE_CHECKING:
    from gsd_journal.domain.core.event import Context, Deciding


class ReadyWork(TypedDict):
    id: str
    kind: schedule.WorkKind
    title: str


def ready(workspace: Workspace, scope: str | None, kind: str | None, limit: int | None, mine: bool) -> list[ReadyWork]:
    with workspace.reading() as state:
        return list(map(_offered, islice(_unclaimed(workspace, state, scope, kind, now(), mine), limit)))


def take_next(
    workspace: Workspace, scope: str | None, kind: str | None, claim: bool, ttl: timedelta | None, mine: bool
) -> ReadyWork | None:
    if claim:
        work = _claim_next(workspace, scope, kind, ttl, mine)
    else:
        work = next(iter(ready(workspace, scope, kind, 1, mine)), None)
    if work is None:
        _tell_of_own_claim(workspace)
    return work


def _tell_of_own_claim(workspace: Workspace) -> None:
    """A session that has ended leaves its claim behind, and the next would find nothing to do until that lapses."""
    with workspace.reading() as state:
        for held in state.listed("claimed"):
            holder = held.holder(now()) if isinstance(held, Claimable) and not running(state, held.uid) else None
            if holder and person_of(holder) == person_of(workspace.actor):
                name = address_or_project(state, held)
                release = f"gsd task release {name} --force"
                workspace.notify(f"{name} is claimed by {holder[:60]}. If that session has ended, run: {release}")
                return


def _claim_next(
    workspace: Workspace, scope: str | None, kind: str | None, ttl: timedelta | None, mine: bool
) -> ReadyWork | None:
    from gsd_journal.domain.plan import claims

    def decide(context: "Context") -> "Deciding[ReadyWork | None]":
        work = next(_unclaimed(workspace, context.state, scope, kind, context.now, mine), None)
        if work and isinstance(item := context.state.get(work.uid), Claimable):
            yield from claims.claim(context, item, work.kind, claims.USUAL if ttl is None else ttl)
        return _offered(work) if work else None

    return workspace.execute(decide)


def renew(workspace: Workspace, work: ReadyWork) -> bool:
    from gsd_journal.domain.plan import claims

    def decide(context: "Context") -> "Deciding[bool]":
        state = context.state
        for waiting in schedule.ready(state, workspace.preferences.policy(), lookup_unit(state, work["id"])):
            item = state.get(waiting.uid)
            if (waiting.id, waiting.kind) == (work["id"], work["kind"]) and isinstance(item, Claimable):
                if held := item.holder(context.now, waiting.kind) == context.actor:
                    yield from claims.claim(context, item, waiting.kind, claims.USUAL)
                return held
        return False

    return workspace.execute(decide)


def _unclaimed(
    workspace: Workspace, state: State, scope: str | None, kind: str | None, time: str, mine: bool
) -> Iterator[schedule.Work]:
    wanted = None if kind is None else one_of(kind, list(schedule.KINDS_OF_WORK), "kind of work")
    within = find(state, Unit, scope) if scope else workspace.milestone_here()
    found = (work for work in startable(workspace, state, within, time) if wanted in (None, work.kind))
    own = (work for work in found if not schedule.assigned_elsewhere(state, work, lambda: workspace.actor))
    return (work for work in own if not mine or (isinstance(task := state.get(work.uid), Task) and task.assignee))


def startable(workspace: Workspace, state: State, within: Unit | None, time: str) -> Iterator[schedule.Work]:
    """The ready work that nobody has claimed and whose code is at hand, whoever it is assigned to."""
    found = schedule.ready(state, workspace.preferences.policy(), within)
    return schedule.free(state, found, time, missing_code(workspace, state))


def missing_code(workspace: Workspace, state: State) -> AbsentCode:
    if not (workspace.journal.views.counts("worktree") or workspace.journal.log.is_ahead()):
        return {}
    from gsd_journal.engine.runs.local_facts import absent_code

    return absent_code(workspace, state)


def _offered(work: schedule.Work) -> ReadyWork:
    return ReadyWork(id=work.id, kind=work.kind, title=work.title)
