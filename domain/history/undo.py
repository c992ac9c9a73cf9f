"""Taking a command back. The event names the command, and every fold then leaves that command out."""

from collections.abc import Sequence

from gsd_journal.domain.core.errors import AlreadyDone, Run, Taken, WrongState
from gsd_journal.domain.core.event import Context, Deciding, Event
from gsd_journal.domain.core.fold import Happened, undoings_of, undone_commands
from gsd_journal.domain.core.state import State, address
from gsd_journal.domain.history.undo_conflicts import Ledger, Reliance

_NAMED = 5


class Undone(Event):
    """Its item is the id of the command that it takes back. An undo of many commands has an event for each.

    A release that knows only schema 1 would heed just the last of those, so it has to be told to upgrade.
    """

    verb = "undone"
    kinds = ("command",)
    schema_version = 2
    part: int = 1
    parts: int = 1

    def is_continued(self) -> bool:
        return self.part < self.parts


class _UndoneAlone(Undone):
    """What every release can read."""

    schema_version = 1


def undo(context: Context, ledger: Ledger, command: str) -> Deciding[None]:
    """Take back any command. If that is itself an undo, what it took back returns."""
    undoings = undoings_of(ledger.undos())
    undone = undone_commands(undoings)
    if command in undone:
        by = next(other for other in reversed(undoings) if command in undoings[other] and other not in undone)
        others = f", with {len(undoings[by]) - 1:,} more" if len(undoings[by]) > 1 else ""
        again = Run(f"gsd undo {by[:8]}")
        raise AlreadyDone(f"{command[:8]} is undone already{others}. To take that back in turn, run: ", again)
    if reason := why_irreversible(context.state, happened := ledger.of_command(command)):
        raise reason
    returns_to = happened[0][0].order if command in undoings else ""
    reliance = Reliance(context, ledger, undone, undone_commands(undoings | {"": [command]}), returns_to)
    yield from taking_back([command])
    if later := reliance.later_work():
        raise WrongState(
            f"{command[:8]} ({ledger.headline(command)}) was not undone, because later work depends on it:"
            f"{listing(ledger, later)}\nUndo that work first, starting with: ",
            Run(f"gsd undo {later[0][:8]}"),
        )
    refuse_to_strand(reliance, f"{command[:8]} was not undone")


def taking_back(commands: Sequence[str]) -> Deciding[None]:
    for part, command in enumerate(commands, 1):
        yield (Undone(part=part, parts=len(commands)) if len(commands) > 1 else _UndoneAlone()).of(command)


def listing(ledger: Ledger, commands: Sequence[str]) -> str:
    """The first few, each on a new line."""
    named = "".join(f"\n  {command[:8]}  {ledger.headline(command)}" for command in commands[:_NAMED])
    return named + (f"\n  and {len(commands) - _NAMED} more" if len(commands) > _NAMED else "")


def refuse_to_strand(reliance: Reliance, outcome: str) -> None:
    if holder := reliance.stranded_claim():
        raise Taken(
            f"{outcome}, because {holder[1]} has claimed {holder[0]}. Let them finish, or run: ",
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
