"""`project.move`, and what it shares with splitting and removing."""

from gsd_journal.domain.core.errors import Invalid
from gsd_journal.domain.core.event import Context, Deciding
from gsd_journal.domain.core.items import Unit
from gsd_journal.domain.core.state import units
from gsd_journal.domain.plan import editing, reshaping
from gsd_journal.domain.runs.attempts import running
from gsd_journal.engine.core.item_commands import act_on
from gsd_journal.engine.core.workspace import Workspace


def move(workspace: Workspace, name: str, to: str | None, before: str | None) -> str:
    if to is None and before is None:
        raise Invalid("Say where it goes: to another unit, before a sibling, or both.")

    def decide(context: Context, unit: Unit) -> Deciding[None]:
        if to is not None:
            yield from end_dead_runs(workspace, context)
            yield from reshaping.relocate(context, unit, to)
        if before is not None:
            yield from editing.move(context, units(context.state, [unit.uid])[0], before)

    return act_on(workspace, Unit, name, decide)


def end_dead_runs(workspace: Workspace, context: Context) -> Deciding[None]:
    """A unit is not reshaped while it is being run, but a run that was killed holds nothing back."""
    if running(context.state):
        from gsd_journal.engine.runs import liveness

        yield from liveness.end_abandoned(workspace, context)
