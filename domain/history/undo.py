"""Taking a command back. The event names the command, and every fold then leaves that command out."""

from gsd_journal.domain.core.errors import AlreadyDone, Run, Taken, WrongState
from gsd_journal.domain.core.event import Context, Deciding, Event
from gsd_journal.domain.core.fold import Happened, undone_commands
from gsd_journal.domain.core.state import State, address
from gsd_journal.domain.history.undo_conflicts import Ledger, Reliance

_NAMED = 5


class Undone(Event):
    """Its item is the id of the command that it takes back."""

    verb = "undone"
    kinds = ("command",)


def undo(context: Context, ledger: Ledger, command: str) -> Deciding[None]:
    """Take back any command. If that is itself an undo, what it took back returns."""
    undoings = {record.command: record.item for record in ledger.undos()}
    undone = undone_commands(undoings)
    if command in undone:
        by = next(other for other in reversed(undoings) if undoings[other] == command and other not in undone)
        again = Run(f"gsd undo {by[:8]}")
        raise AlreadyDone(f"{command[:8]} is undone already. To take that back in turn, run: ", again)
    if reason := why_irreversible(context.state, ledger.of_command(command)):
        raise reason
    reliance = Reliance(context, ledger, undone, undone_commands(undoings | {"": command}))
    yield Undone().of(command)
    if later := reliance.later_work():
        named = "".join(f"\n  {other[:8]}  {ledger.headline(other)}" for other in later[:_NAMED])
        more = f"\n  and {len(later) - _NAMED} more" if len(later) > _NAMED else ""
        raise WrongState(
            f"{command[:8]} ({ledger.headline(command)}) was not undone, because later work depends on it:{named}{more}"
            "\nUndo that work first, starting with: ",
            Run(f"gsd undo {later[0][:8]}"),
        )
    if holder := reliance.stranded_claim():
        raise Taken(
            f"{command[:8]} was not undone, because {holder[1]} has claimed {holder[0]}. Let them finish, or run: ",
            Run(f"gsd task release {holder[0]} --force"),
        )


def why_irreversible(state: State, happened: list[Happened]) -> WrongState | None:
    """Quiet events stand whatever happens, so a command can be undone as long as it did something else as well."""
    loud = [(record, event) for record, event in happened if not event.quiet]
    for record, event in reversed(loud or happened):
        if event.irreversible or not loud:
            item = state.remembered(record.item)
            unit = state.remembered(item.parent) if item and not item.prefix else item
            parts = event.irreversible or [f"A {record.type} event is a record of fact, and cannot be undone."]
            name = address(state, unit) if unit else "UNIT"
            return WrongState(*(type(part)(part.replace("{unit}", name)) for part in parts))
    return None
