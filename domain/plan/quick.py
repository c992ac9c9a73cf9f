"""Quick tasks, which belong to no slice, and the inbox, which is those of them that are parked."""

from collections.abc import Mapping, Sequence
from typing import Any

from gsd_journal.domain.core.actors import belong_together
from gsd_journal.domain.core.errors import Invalid
from gsd_journal.domain.core.event import Context, Deciding
from gsd_journal.domain.core.items import Task, Unit
from gsd_journal.domain.core.titles import cut_short
from gsd_journal.domain.plan import editing, statuses

_LONGEST_TITLE = 120


def capture(
    context: Context, text: str, origin: Unit | None, fields: Mapping[str, Any], depends_on: Sequence[str] = ()
) -> Deciding[str]:
    """Put something in the inbox, and give its uid. Without an `origin`, it comes from what the actor is working on."""
    first, _, rest = text.strip().partition("\n")
    if not first:
        raise Invalid("There is nothing to capture. Say what you noticed.")
    title = first.strip()
    if len(title) > _LONGEST_TITLE:
        title, rest = cut_short(title, _LONGEST_TITLE), text
    description = "\n\n".join(filter(None, (rest.strip(), fields.get("description"))))
    origin = origin or _at_work_on(context)
    values = {**fields, "title": title, "description": description, "origin": origin and origin.uid}
    uid = yield from editing.add(context, Task, None, values, depends_on=depends_on)
    yield statuses.TaskParked().of(uid)
    return uid


def _at_work_on(context: Context) -> Unit | None:
    """What this actor claimed last, or else one of its agents; or the milestone that its checkout is for."""
    holders = ((unit, unit.holder(context.now)) for unit in context.state.listed("claimed") if isinstance(unit, Unit))
    own = [(unit, holder) for unit, holder in holders if holder and belong_together(holder, context.actor)]
    own.sort(key=lambda held: (held[1] == context.actor, held[0].last_order))
    return own[-1][0] if own else context.milestone_here()
