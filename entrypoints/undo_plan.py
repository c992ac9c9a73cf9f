"""An undo of many commands as lines to read, before it is carried out."""

from collections.abc import Callable, Iterator, Sequence

from gsd_journal.domain.history.undo_chains import counted
from gsd_journal.domain.history.undo_many import WhyLeft
from gsd_journal.engine.history.undo_many import CommandSummary, UndoManyResult

Row = Callable[[CommandSummary], str]
_FEW = 5
_LEFT: dict[WhyLeft, str] = {
    "irreversible": "cannot be undone",
    "aside": "set aside",
    "already-undone": "undone already",
    "cancels-out": "undoing or redoing only these",
    "fact": "claims, attempts and git steps",
}


def plan_lines(plan: UndoManyResult, row: Row, most: int | None = None) -> Iterator[str]:
    """With `most`, long lists are cut."""
    dependents = {each["command"] for each in plan["dependents"]}
    chosen = [each for each in plan["undone"] if each["command"] not in dependents]
    yield from _section("To undo", chosen, row, most) if chosen else ["There is nothing to undo."]
    if len(plan["undone"]) == len(chosen) + len(dependents):
        yield from _section("To undo too, as later work that depends on them", plan["dependents"], row, most)
    else:
        yield from _section("In the way, as later work that depends on them", plan["dependents"], row, most)
        yield "The undo is refused until that work is undone, or you add --with-dependents."
    for reason, words in _LEFT.items():
        left = [each for each in plan["left"] if each["reason"] == reason]
        yield from _section(f"Left ({words})", left, row, most and _FEW)
    if plan["git"]:
        yield "Git keeps their changes. To take those back too, run after the undo:"
        yield from (f"  {line}" for line in plan["git"])


def _section(heading: str, commands: Sequence[CommandSummary], row: Row, most: int | None) -> Iterator[str]:
    if commands:
        yield f"{heading}, {counted(len(commands))}:"
        yield from (f"  {row(each)}" for each in commands[:most])
    if most and len(commands) > most:
        yield f"  and {len(commands) - most:,} more, which gsd undo --dry-run lists"
