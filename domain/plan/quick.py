"""Quick tasks, which belong to no slice, and the inbox, which is those of them that are parked."""

from collections.abc import Mapping, Sequence
from typing import Any

from gsd_journal.domain.core.actors import belong_together
from gsd_journal.domain.core.errors import Invalid
from gsd_journal.domain.core.event import Context, Deciding, difference
from gsd_journal.domain.core.items import Task, Unit, UnitStatus
from gsd_journal.domain.core.titles import cut_short
from gsd_journal.domain.core.values import several
from gsd_journal.domain.plan import editing, statuses

_LONGEST_TITLE = 120


def add(
    context: Context, fields: Mapping[str, Any], label: str | None, depends_on: Sequence[str], once: bool
) -> Deciding[str]:
    if once and (uid := _twin(context, "pending", fields, depends_on)):
        return uid
    return (yield from editing.add(context, Task, None, fields, label, depends_on))


def capture(
    context: Context,
    text: str,
    origin: Unit | None,
    fields: Mapping[str, Any],
    depends_on: Sequence[str] = (),
    once: bool = False,
) -> Deciding[str]:
    """Put something in the inbox, and give its uid. Without an `origin`, it comes from what the actor is working on."""
    first, _, rest = text.strip().partition("\n")
    if not first:
        raise Invalid("There is nothing to capture. Say what you noticed.")
    title = first.strip()
    if len(title) > _LONGEST_TITLE:
        title, rest = cut_short(title, _LONGEST_TITLE), text
    description = "\n\n".join(filter(None, (rest.strip(), fields.get("description"))))
    values = {**fields, "title": title, "description": description}
    if once and (twin := _twin(context, "parked", values, depends_on)):
        return twin
    origin = origin or _at_work_on(context)
    uid = yield from editing.add(context, Task, None, values | {"origin": origin and origin.uid}, depends_on=depends_on)
    yield statuses.TaskParked().of(uid)
    return uid


def _twin(context: Context, status: UnitStatus, fields: Mapping[str, Any], depends_on: Sequence[str]) -> str | None:
    """The uid of a quick task that has this text and all else that is given."""
    wanted = {"description": ""} | editing.tidied(context, Task, fields)
    waits = {editing.dependency(context.state, Task, (), name).uid for name in several(depends_on)}
    found = context.state.each(Task, status=(status,))
    return next((task.uid for task in found if waits <= task.waits.keys() and not difference(task, wanted)), None)


def _at_work_on(context: Context) -> Unit | None:
    """What this actor claimed last, or else one of its agents; or the milestone that its checkout is for."""
    holders = ((unit, unit.holder(context.now)) for unit in context.state.listed("claimed") if isinstance(unit, Unit))
    own = [(unit, holder) for unit, holder in holders if holder and belong_together(holder, context.actor)]
    own.sort(key=lambda held: (held[1] == context.actor, held[0].last_order))
    return own[-1][0] if own else context.milestone_here()
