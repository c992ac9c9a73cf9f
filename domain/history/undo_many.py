"""Taking back many commands as one, so that the project is as if none of them had run."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from gsd_journal.domain.core.event import Context, Deciding
from gsd_journal.domain.core.fold import undoings_of, undone_commands
from gsd_journal.domain.history.undo import refuse_to_strand, taking_back, why_irreversible
from gsd_journal.domain.history.undo_chains import origins
from gsd_journal.domain.history.undo_conflicts import Ledger, Reliance

WhyLeft = Literal["already-undone", "cancels-out", "irreversible", "fact", "aside"]


class Outcome(NamedTuple):
    undone: list[str]
    """Latest first."""
    left: dict[str, WhyLeft]
    dependents: list[str]
    """Other commands that rely on these, latest first. While there are any, the undo must not be kept."""
    ceased: frozenset[str] = frozenset()
    """The ordinary commands that stood before, and stand no longer."""


def undo_many(context: Context, ledger: Ledger, commands: Sequence[str]) -> Deciding[Outcome]:
    """What an undo among them took back returns, unless that is among them too."""
    undoings, chosen = undoings_of(ledger.undos()), set(commands)
    left: dict[str, WhyLeft] = {}
    orders: dict[str, str] = {}
    for command in commands:
        if not (happened := ledger.of_command(command)):
            left[command] = "aside"
        elif all(event.quiet for _, event in happened):
            left[command] = "fact"
        elif why_irreversible(context.state, happened):
            left[command] = "irreversible"
        elif command in undoings and chosen.issuperset(origins(undoings, command)):
            left[command] = "cancels-out"
        else:
            orders[command] = happened[0][0].order
    before, after = undone_commands(undoings), undone_commands(undoings | {"": list(orders)})
    # One that is undone now is still named if it would return with the undoing of its undo.
    covered = {target for undo, targets in undoings.items() if undo not in after for target in targets}
    left |= {command: "already-undone" for command in orders if command in covered}
    targets = sorted(orders.keys() - covered, key=orders.__getitem__, reverse=True)
    if (before ^ after) <= undoings.keys():
        return Outcome([], left | dict.fromkeys(targets, "cancels-out"), [])
    reliance = Reliance(context, ledger, before, after)
    yield from taking_back(targets)
    if not (dependents := reliance.later_work()):
        refuse_to_strand(reliance, "Nothing was undone")
    return Outcome(targets, left, dependents, after - before - undoings.keys())
