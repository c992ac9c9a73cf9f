"""`project.tasks`."""

import os
from collections.abc import Iterator, Mapping, Sequence
from datetime import timedelta
from itertools import chain
from typing import Any, Unpack

from gsd_journal.domain.core.actors import is_meant, person_of
from gsd_journal.domain.core.event import Context, Deciding
from gsd_journal.domain.core.items import Task, Unit
from gsd_journal.domain.core.state import State, address, find, find_claimable, lookup_unit, units
from gsd_journal.domain.core.text import storable
from gsd_journal.domain.core.values import several
from gsd_journal.domain.plan import claims, readiness, statuses
from gsd_journal.domain.runs.attempts import running
from gsd_journal.engine.core.as_json import Json
from gsd_journal.engine.core.item_commands import act_on, create, titled
from gsd_journal.engine.core.workspace import Workspace
from gsd_journal.engine.plan.units import CompletionFields, Names, Seen, UnitFields, Units, edit
from gsd_journal.engine.runs import liveness
from gsd_journal.engine.runs.checks import completing as checked


class TaskFields(UnitFields, total=False):
    description: str | None
    estimate: str | None
    files: Names | None
    inputs: Names | None
    outputs: Names | None
    verify: str | None
    criteria: Names | None
    priority: int | str | None
    assignee: str | None
    labels: Names | None


class Tasks(Units[Task]):
    kind = Task

    def add(
        self, slice: str, title: str, *, id: str | None = None, depends_on: Names = (), **fields: Unpack[TaskFields]
    ) -> str:
        """Add a task at the end of a slice, and give its address."""
        return self._add(slice, title, self._as_meant(fields), id, depends_on)

    def quick(
        self,
        title: str,
        *,
        id: str | None = None,
        depends_on: Names = (),
        once: bool = False,
        **fields: Unpack[TaskFields],
    ) -> str:
        """Add a task that belongs to no slice, and give its id, such as Q001.

        With `once` it is safe to repeat: a pending task that has all of this already is given instead.
        """
        from gsd_journal.domain.plan.quick import add

        values = titled(Task, title, self._as_meant(fields))
        return create(self._workspace, lambda context: add(context, values, id, depends_on, once))

    def capture(
        self,
        text: str,
        *,
        origin: str | None = None,
        depends_on: Names = (),
        once: bool = False,
        **fields: Unpack[TaskFields],
    ) -> str:
        """Put a quick task in the inbox, where nobody is given it. The text's first line is its title.

        It remembers its `origin`: that unit, or else the one that this actor is working on. `once` is as for `quick`.
        """
        from gsd_journal.domain.plan.quick import capture

        values = titled(Task, None, self._as_meant(fields))

        def decide(context: Context) -> Deciding[str]:
            state = context.state
            source = find(state, Unit, origin) if origin else lookup_unit(state, os.environ.get("GSD_UNIT", ""))
            return capture(context, text, source, values, depends_on, once)

        return create(self._workspace, decide)

    def inbox(self) -> Sequence[Json]:
        """The quick tasks that are parked. `unpark`, `skip` or `project.move` settles one."""
        return self.list(status="parked", quick=True)

    def list(
        self,
        within: str | None = None,
        *,
        status: str | None = None,
        assignee: str | None = None,
        labels: Names = (),
        priority: int | str | None = None,
        ready: bool = False,
        waiting: bool = False,
        quick: bool = False,
    ) -> Sequence[Json]:
        """The tasks in the plan's order and then the quick ones, or those that pass every filter that is given.

        An empty `assignee` is nobody. Those that are `ready` are unclaimed, and come most pressing first. Those
        that are `waiting` are blocked, or wait for another unit.
        """
        from gsd_journal.engine.plan.task_lists import TaskFilter, is_waiting, ready_tasks

        def choose(state: State, top: Unit | None, time: str) -> Iterator[Task]:
            planned = () if quick and not top else self._all(state, top)
            every = chain(planned, () if top else state.each(Task))
            found = ready_tasks(self._workspace, state, top, time) if ready else every
            found = (task for task in found if is_waiting(state, task)) if waiting else found
            whose = assignee and person(self._workspace, assignee)
            return TaskFilter(whose, several(labels), priority, quick).apply(found)

        return self._list(within, status, choose)

    def split(self, task: str, titles: Names) -> Sequence[str]:
        """Make a task the first of several parts, and give their ids. What waited for it waits for them all."""
        from gsd_journal.domain.plan.reshaping import split

        def decide(context: Context) -> Deciding[Sequence[str]]:
            state = context.state
            yield from liveness.end_abandoned(self._workspace, context)
            parts = yield from split(context, find(state, Task, task), several(titles))
            return [address(state, part) for part in units(state, parts)]

        return self._workspace.execute(decide)

    def edit(
        self,
        task: str,
        *,
        title: str | None = None,
        depends_on: Names = (),
        remove_depends_on: Names = (),
        was: Seen = None,
        **fields: Unpack[TaskFields],
    ) -> str:
        """Change what is given. A list replaces the old one, while dependencies are added and removed.

        Assigning it to somebody else gives up this actor's claim on it. `was` holds fields as `show` gave them, and
        the edit is refused if it would replace one that has changed since.
        """
        values = titled(Task, title, self._as_meant(fields))

        def decide(context: Context, unit: Task) -> Deciding[None]:
            had = set(unit.labels)
            yield from edit(context, unit, values, depends_on, remove_depends_on, was)
            edited = find(context.state, Task, task)
            if had and edited.labels and not had.intersection(edited.labels):
                context.notify(f"Its labels were {', '.join(sorted(had))[:200]}. To keep those too, give them again.")
            handed_over = fields.get("assignee") and not edited.is_for(context.actor)
            if handed_over and edited.holder(context.now) == context.actor and not running(context.state, unit.uid):
                yield from claims.release(context, edited)

        return act_on(self._workspace, Task, task, decide)

    def complete(
        self,
        task: str,
        summary: str = "",
        *,
        check: bool = False,
        unchecked: str | None = None,
        question: str | None = None,
        **report: Unpack[CompletionFields],
    ) -> str:
        """Finish a task. While an agent is being run on it, this only stages the summary until the checks pass.

        With `check`, or under `verification_on_complete`, its checks are run first and must pass; `unchecked` is the
        reason why they are not. A `question` is asked in the same command.
        """
        proof = checked.proof_for(self._workspace, task, check, unchecked)

        def decide(context: Context, unit: Task) -> Deciding[None]:
            yield from checked.complete(self._workspace, context, unit, {"summary": summary, **report}, proof)
            if question:
                from gsd_journal.domain.plan.questions import ask

                yield from ask(context, units(context.state, [unit.uid])[0], question)

        return act_on(self._workspace, Task, task, decide)

    def completing(self, context: Context, task: Task, report: Mapping[str, Any]) -> Deciding[bool]:
        """The decider behind `complete`, for commands that record more with it. It says whether the task completed."""
        return checked.complete(self._workspace, context, task, report, checked.Proof())

    def staged(self, task: str) -> bool:
        """Whether an attempt at the task is under way, so that completing it only stages its summary."""
        with self._workspace.reading() as state:
            return bool(running(state, find(state, Task, task).uid))

    def skip(self, task: str, *, reason: str = "") -> str:
        return act_on(self._workspace, Task, task, statuses.skip, reason)

    def block(self, task: str, *, reason: str = "") -> str:
        return act_on(self._workspace, Task, task, statuses.block, reason)

    def unblock(self, task: str) -> str:
        return act_on(self._workspace, Task, task, statuses.unblock)

    def park(self, task: str, *, reason: str = "") -> str:
        """Put it off. A quick task is then in the inbox."""
        return act_on(self._workspace, Task, task, statuses.park, reason)

    def unpark(self, task: str) -> str:
        return act_on(self._workspace, Task, task, statuses.unpark)

    def claim(self, task: str, *, ttl: timedelta = claims.USUAL) -> str:
        """Hold a ready task for this actor. Claiming it again renews the claim."""

        def decide(context: Context, unit: Task) -> Deciding[None]:
            readiness.require_ready(context.state, unit)
            yield from liveness.end_abandoned(self._workspace, context, unit.uid)
            yield from claims.claim(context, unit, "execute-task", ttl)
            if not unit.is_for(context.actor):
                context.notify(f"{address(context.state, unit)} is assigned to {unit.assignee[:80]}.")

        return act_on(self._workspace, Task, task, decide)

    def release(self, unit: str, *, force: bool = False) -> str:
        """Give up a claim on a task, or on whatever else `next` claimed. With `force`, another actor's."""

        def decide(context: Context) -> Deciding[str]:
            state = context.state
            held = find_claimable(state, unit)
            yield from claims.release(context, held, force)
            yield from liveness.end_abandoned(self._workspace, context, held.uid)
            return address(state, held)

        return self._workspace.execute(decide)

    def _as_meant(self, fields: TaskFields) -> TaskFields:
        """With `me` spelt out, and a word on what looks like a slip."""
        workspace = self._workspace
        for label in (each for each in several(fields.get("labels") or ()) if isinstance(each, str) and "," in each):
            workspace.notify(f"{label[:60]!r} is one label. For several, give each by itself.")
        if not isinstance(typed := fields.get("assignee"), str) or not typed.strip("@ "):
            return fields
        name = person(workspace, typed)
        if not is_meant(name, workspace.actor):
            with workspace.reading():
                known = workspace.journal.log.positions(actor=storable(name), last=1)
            if not known:
                workspace.notify(f"{name[:60]!r} has recorded nothing here yet. Is that their name in git?")
        return fields | {"assignee": name}


def person(workspace: Workspace, typed: str) -> str:
    """The name, with `me` spelt out."""
    return person_of(workspace.actor) if typed.strip("@ ").lower() == "me" else typed
