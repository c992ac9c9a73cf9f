"""The part of a digest that is about the present: what is in hand, what is held up, and what comes next."""

from collections.abc import Iterator
from itertools import islice
from typing import Literal

from gsd_journal.domain.core.actors import acts_for
from gsd_journal.domain.core.items import CLOSED, WORKABLE, Claimable, Item, Milestone, Slice, Task, Unit
from gsd_journal.domain.core.priorities import PRIORITIES, USUAL
from gsd_journal.domain.core.state import State, address_or_project, lineage
from gsd_journal.domain.plan import holds, schedule
from gsd_journal.engine.core.workspace import Workspace, now
from gsd_journal.engine.plan.work_queue import startable
from gsd_journal.engine.runs import liveness
from gsd_journal.projections.digest_facts import DigestClaim, DigestHold, DigestNext

_MOST_NEXT = 5


class Outlook:
    """In one unit and for one actor, or in any and for all."""

    def __init__(self, workspace: Workspace, state: State, within: Unit | None, actor: str | None) -> None:
        self._workspace, self._state, self._within, self._actor, self._now = workspace, state, within, actor, now()

    def in_progress(self) -> Iterator[DigestClaim]:
        dead = liveness.interrupted(self._workspace, self._state, self._now)
        for item in self._state.listed("claimed"):
            if isinstance(item, Claimable) and item.claim and (holder := item.holder(self._now)):
                theirs = self._actor is None or acts_for(holder, self._actor)
                if theirs and item.uid not in dead and self._is_in_view(item):
                    name = address_or_project(self._state, item)
                    yield DigestClaim(id=name, title=item.title, actor=holder, kind=item.claim["work"])

    def held(self) -> Iterator[DigestHold]:
        state, within = self._state, self._within
        for item in holds.asking(state, within):
            yield from self._hold(item, "question", item.question, "asked")
        for task in state.each(Task, None, status=("blocked",)):
            yield from self._hold(task, "blocked", task.reason, "blocked")
        for top in lineage(state, within)[:1] if within else state.each(Milestone, status=WORKABLE):
            for unit in (*state.each(Slice, top.uid), top):
                if isinstance(unit, Unit) and unit.failed:
                    reason = ": ".join(filter(None, (unit.verdict, unit.verdict_notes)))
                    yield from self._hold(unit, "verdict", reason, "tested" if unit.parent else "validated")

    def next(self) -> tuple[list[DigestNext], bool]:
        """The most pressing work that nobody has taken, and whether there is more."""
        state, actor = self._state, self._actor
        ready = startable(self._workspace, state, self._within, self._now)
        found = list(
            islice(
                (work for work in ready if not (actor and schedule.assigned_elsewhere(state, work, lambda: actor))),
                _MOST_NEXT + 1,
            )
        )
        return list(map(self._coming, found[:_MOST_NEXT])), len(found) > _MOST_NEXT

    def _coming(self, work: schedule.Work) -> DigestNext:
        task = self._state.get(work.uid)
        priority = PRIORITIES.index(task.priority if isinstance(task, Task) else USUAL)
        return DigestNext(id=work.id, title=work.title, kind=work.kind, priority=priority, assignee=_assignee(task))

    def _hold(
        self, item: Item, why: Literal["blocked", "question", "verdict"], reason: str, verb: str
    ) -> Iterator[DigestHold]:
        if self._is_in_view(item) and self._is_their_concern(item, verb):
            name = address_or_project(self._state, item)
            yield DigestHold(id=name, title=item.title, why=why, reason=reason, assignee=_assignee(item))

    def _is_their_concern(self, item: Item, verb: str) -> bool:
        """It is assigned to them, or it was they who held it up."""
        if self._actor is None or (isinstance(item, Task) and item.assignee and item.is_for(self._actor)):
            return True
        last = self._workspace.journal.log.select(item=item.uid, types=[f"*.{verb}"], last=1)
        return any(acts_for(record.actor, self._actor) for record in last.values())

    def _is_in_view(self, item: Item) -> bool:
        """What is left open in a discarded milestone is nobody's concern."""
        line = lineage(self._state, item)
        given_up = isinstance(line[0], Milestone) and line[0].status in CLOSED
        return not given_up and (self._within is None or self._within.uid in (each.uid for each in line))


def _assignee(item: Item | None) -> str | None:
    return (item.assignee.removeprefix("@") or None) if isinstance(item, Task) else None
