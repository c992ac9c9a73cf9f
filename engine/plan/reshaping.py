"""`project.move`, and what it shares with splitting and removing."""

from gsd_journal.domain.core.errors import Invalid
from gsd_journal.domain.core.event import Context, Deciding
from gsd_journal.domain.core.items import Task, Unit
from gsd_journal.domain.core.state import State, document, units
from gsd_journal.domain.plan import editing, reshaping
from gsd_journal.engine.core.item_commands import act_on
from gsd_journal.engine.core.workspace import Workspace
from gsd_journal.engine.runs import liveness

_BROUGHT = "From Its Earlier Plan"


def move(workspace: Workspace, name: str, to: str | None, before: str | None) -> str:
    if to is None and before is None:
        raise Invalid("Say where it goes: to another unit, before a sibling, or both.")

    def decide(context: Context, unit: Unit) -> Deciding[None]:
        if to is not None:
            yield from liveness.end_abandoned(workspace, context)
            prose = _prose_in_its_list(context.state, unit)
            yield from reshaping.relocate(context, unit, to)
            for moved in units(context.state, [unit.uid] if prose else []):
                kept = "\n".join(filter(None, (moved.details.get(_BROUGHT), prose)))
                yield from editing.change(context, moved, {"details": {_BROUGHT: kept}})
        if before is not None:
            yield from editing.move(context, units(context.state, [unit.uid])[0], before)

    return act_on(workspace, Unit, name, decide)


def _prose_in_its_list(state: State, unit: Unit) -> str:
    """What people wrote in its entry that gsd has kept only as part of that document, which the unit is to leave."""
    parent, role = state.get(unit.parent), "PLAN" if isinstance(unit, Task) else "ROADMAP"
    if not (parent and (held := document(state, role, parent.uid)) and held.basis):
        return ""
    from gsd_journal.projections.migrated.current_text import current_text
    from gsd_journal.projections.migrated.splicing import READERS
    from gsd_journal.projections.migrated.unread import unread_lines

    parsed = READERS[parent.kind, role](current_text(state, held))
    entries = (entry for entry in parsed.entries if entry.bullet and entry.label.lower() == unit.label.lower())
    numbers = (number for entry in entries for number in unread_lines(state, unit, parsed.source, entry))
    return "\n".join(parsed.source.lines[number].strip() for number in numbers)
