"""`undo --commit` and `undo --actor`: rehearsing an undo of many commands, and carrying out what was approved."""

from collections.abc import Callable, Sequence
from typing import TypedDict

from gsd_journal.domain.core.errors import AlreadyDone, NotFound, Refusal, Run, WrongState
from gsd_journal.domain.core.event import Context, Deciding
from gsd_journal.domain.core.state import address, units
from gsd_journal.domain.history import undo_many
from gsd_journal.domain.history.undo import listing
from gsd_journal.domain.history.undo_chains import counted
from gsd_journal.domain.history.undo_many import Outcome, WhyLeft
from gsd_journal.engine.core.open_journal import Journal
from gsd_journal.engine.core.workspace import Workspace
from gsd_journal.engine.history import log
from gsd_journal.engine.history.undo import JournalLedger
from gsd_journal.engine.history.undo_choice import Chosen
from gsd_journal.engine.history.undo_git_advice import reverts_of_many

_NAMED = 5


class CommandSummary(TypedDict):
    command: str
    actor: str
    time: str
    text: str


class LeftCommand(CommandSummary):
    reason: WhyLeft


class UndoManyResult(TypedDict):
    command: str | None
    """The id of the undo itself, once it is recorded. Undoing that redoes them all."""
    undone: list[CommandSummary]
    """Latest first."""
    dependents: list[CommandSummary]
    """Other commands that rely on them, latest first. With `with_dependents` they are among `undone` as well."""
    left: list[LeftCommand]
    """Those that were chosen, and that stay as they are."""
    git: list[str]
    """The git commands that would take back their commits as well. None of them was run."""


def take_back_many(
    workspace: Workspace,
    chosen: Chosen,
    with_dependents: bool,
    dry_run: bool,
    approve: Callable[[UndoManyResult], object] | None,
) -> UndoManyResult:
    commands, outcome = chosen.commands, _rehearse(workspace, chosen.commands)
    while with_dependents and (more := set(outcome.dependents).difference(commands)):
        commands = [*commands, *sorted(more)]
        outcome = _rehearse(workspace, commands)
    with workspace.reading():
        plan = _plan(workspace.journal, chosen, outcome)
        if dry_run:
            return plan
        if not outcome.undone:
            raise _nothing_to_undo(outcome)
        if outcome.dependents:
            raise _depended_on(workspace.journal, outcome, offer=not with_dependents)
    if approve:  # a person may take a while, so no lock is held
        approve(plan)

    def decide(context: Context) -> Deciding[str]:
        now = yield from undo_many.undo_many(context, JournalLedger(workspace.journal), commands)
        if now.dependents or (now.undone, now.ceased) != (outcome.undone, outcome.ceased):
            raise WrongState(
                "Nothing was undone, because work that bears on it was recorded meanwhile. Run the same command again."
            )
        _point_out_claims(context, workspace.journal, now)
        [own] = workspace.journal.log.select(last=1).values()
        return own.command

    plan["command"] = workspace.write(decide)
    return plan


def _rehearse(workspace: Workspace, commands: Sequence[str]) -> Outcome:
    return workspace.write(
        lambda context: undo_many.undo_many(context, JournalLedger(workspace.journal), commands), dry_run=True
    )


def _point_out_claims(context: Context, journal: Journal, outcome: Outcome) -> None:
    """A completion ends its unit's claim, which without it holds again until it lapses."""
    completed = journal.log.distinct("item", commands=outcome.ceased, types=["*.completed"])
    if held := [unit for unit in units(context.state, completed) if unit.holder(context.now)]:
        names = sorted(address(context.state, unit) for unit in held)
        context.notify(
            f"Claimed again, now that the work is open: {', '.join(names[:_NAMED])}{', …' * (len(names) > _NAMED)}. "
            f"To free one before its claim lapses, run: gsd task release {names[0]} --force"
        )


def _plan(journal: Journal, chosen: Chosen, outcome: Outcome) -> UndoManyResult:
    asked = set(chosen.commands)
    dependents = [*outcome.dependents, *(command for command in outcome.undone if command not in asked)]
    summaries = summaries_of(journal, [*outcome.undone, *outcome.dependents, *outcome.left])
    facts = [command for command, reason in outcome.left.items() if reason == "fact"]
    return UndoManyResult(
        command=None,
        undone=[summaries[command] for command in outcome.undone],
        dependents=[summaries[command] for command in dependents],
        left=[
            LeftCommand(**summaries[command], reason=outcome.left[command])
            for command in reversed(summaries)
            if command in outcome.left
        ],
        git=reverts_of_many(journal, outcome.ceased, facts, chosen.commit),
    )


def summaries_of(journal: Journal, commands: Sequence[str]) -> dict[str, CommandSummary]:
    """In the order of their arrival."""
    events = journal.log.with_aside()
    positions = events.positions(commands=commands)
    firsts = dict(zip(reversed(events.commands_of(positions)), reversed(positions), strict=True))
    return {
        each.command: CommandSummary(
            command=each.command, actor=each.actor, time=each.time, text=log.headline(journal, each.command)
        )
        for each in events.select(positions=list(firsts.values())).values()
    }


def _nothing_to_undo(outcome: Outcome) -> Refusal:
    if not outcome.left:
        return NotFound(
            "Nothing was undone: no command was found there. To see what was recorded, run: ", Run("gsd log")
        )
    settled = {"already-undone", "cancels-out"}.intersection(outcome.left.values())
    return (AlreadyDone if settled else WrongState)(
        f"Nothing was undone: of the {counted(len(outcome.left))} chosen, none both stands and can be undone. "
        "To see why, add --dry-run."
    )


def _depended_on(journal: Journal, outcome: Outcome, *, offer: bool) -> WrongState:
    return WrongState(
        f"Nothing was undone, because later work depends on the {counted(len(outcome.undone))} chosen:",
        listing(JournalLedger(journal), outcome.dependents),
        "\nTo take that work back too, add --with-dependents. Or undo" if offer else "\nUndo",
        " it first, starting with: ",
        Run(f"gsd undo {outcome.dependents[0][:8]}"),
    )
