"""`undo`: finding the command that is meant, and saying what git still holds of it."""

from collections.abc import Iterator
from typing import TypedDict

from gsd_journal.domain.core.envelope import Envelope
from gsd_journal.domain.core.errors import Invalid, NotFound, Run, WrongState
from gsd_journal.domain.core.event import Context, Deciding
from gsd_journal.domain.core.fold import Happened, undone_commands
from gsd_journal.domain.core.items import PROJECT, UNITS
from gsd_journal.domain.history.undo import undo, why_irreversible
from gsd_journal.domain.history.undo_chains import counted, origins
from gsd_journal.engine.core.open_journal import Journal
from gsd_journal.engine.core.workspace import Workspace
from gsd_journal.engine.history import last_adoption, log
from gsd_journal.engine.history.undo_git_advice import reverts, reverts_of_many
from gsd_journal.journal.store.event_log import in_fold_order
from gsd_journal.journal.store.upcasting import event_of


class UndoResult(TypedDict):
    command: str
    """The id of the undo itself. Undoing that is a redo."""
    undone: str
    """The id of the command that was taken back."""
    text: str
    events: list[log.LogEntry]
    """The events that were taken back or, by a redo, brought back."""
    git: list[str]
    """The git commands that would take back its commits as well. None of them was run."""


class JournalLedger:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal

    def of_command(self, command: str) -> list[Happened]:
        return [(record, event_of(record)) for record in self._journal.log.select(command=command).values()]

    def of_item(self, uid: str) -> list[Happened]:
        return [(record, event_of(record)) for record in self._journal.log.of_item(uid)]

    def undos(self) -> list[Envelope]:
        return in_fold_order(self._journal.log.undos().values())

    def headline(self, command: str) -> str:
        return log.headline(self._journal, command)


def take_back(workspace: Workspace, named: str | None) -> UndoResult:
    def decide(context: Context) -> Deciding[UndoResult]:
        journal = workspace.journal
        candidates = _deliberate(journal, context.actor, seen) if named is None else iter([_named(journal, named)])
        target = next(candidates, None)
        if named is None:
            _refuse_after_adoption(journal, context.actor, target)
        if target is None:
            raise NotFound(
                f"{context.actor} has no command to undo. To undo another's, give its id from: ", Run("gsd log")
            )
        _refuse_if_only_quiet(context, journal, target, candidates)
        yield from undo(context, JournalLedger(journal), target)
        [entry] = log.entries(journal, last=1)
        restored = origins(journal.log.undoings(), target)
        events = log.entries(journal, commands=restored, quiet=False)
        contrary = [event["command"] for event in events if event["undone"] == restored[event["command"]]]
        if contrary:
            context.notify(
                f"Another undo decides what becomes of {contrary[0][:8]}. To find it, run: gsd log --type undone"
            )
        ceased = [command for command, back in restored.items() if not back]
        git = reverts(journal, *ceased) if len(ceased) == 1 else reverts_of_many(journal, ceased)
        return UndoResult(command=entry["command"], undone=target, text=entry["text"], events=events, git=git)

    with workspace.locked():
        seen = workspace.journal.log.head()
        return workspace.write(decide)


def _named(journal: Journal, name: str) -> str:
    if name.isdecimal() and len(name) < 8 and (commands := journal.log.distinct("command", positions=[int(name)])):
        raise Invalid(
            f"{name} is a position, not a command id. To undo its command, run: ", Run(f"gsd undo {commands[0][:8]}")
        )
    if log.ever_named(journal.views, name):
        raise Invalid(f"{name} is not a command id. To see the commands that changed it, run: ", Run(f"gsd log {name}"))
    matches = log.commands_beginning(journal, name)
    if len(matches) > 1:
        raise Invalid(f"{name} could be {' or '.join(matches)}. Give more of the id.")
    if not matches:
        raise NotFound(f"There is no command {name}. An id heads each command in: ", Run("gsd log"))
    return matches[0]


def _deliberate(journal: Journal, actor: str, seen: int) -> Iterator[str]:
    """An actor's commands, latest first, without what the engine recorded on their behalf.

    `seen` is the last position before this command's own catching up, which may have imported Rules.
    """
    for position, quiet, count in journal.log.commands_by(actor):
        [first] = journal.log.select(positions=[position]).values()
        just_imported = position > seen and first.stream in journal.streams()
        # `gsd commit` only saves the commands before it, so those are what an undo is meant for.
        asked_of_git = first.type == "step.requested" and first.data["action"] != "planning"
        claim_alone = first.kind in (*UNITS, PROJECT) and count == 1  # and not as the start of an attempt
        if not just_imported and (not quiet or claim_alone or asked_of_git):
            yield first.command


def _refuse_after_adoption(journal: Journal, actor: str, latest: str | None) -> None:
    """Whoever has just adopted means that, and not their last command."""
    last = last_adoption.read(journal)
    if last.actor != actor or (latest and journal.log.positions(command=latest, after=last.head, last=1)):
        return
    if standing := set(journal.log.distinct("command", commands=last.commands)) - undone_commands(
        journal.log.undoings()
    ):
        reason: list[object] = [
            f"Nothing was undone: you last adopted {counted(len(standing))}. To take that back, run: "
        ]
        reason.append(Run("gsd undo --adopted"))
        if latest and latest not in standing and journal.log.positions(command=latest, quiet=False, last=1):
            what = log.headline(journal, latest)
            reason += [f"\nTo undo what came before it ({what}), run: ", Run(f"gsd undo {latest[:8]}")]
        raise WrongState(*reason)


def _refuse_if_only_quiet(context: Context, journal: Journal, command: str, before: Iterator[str]) -> None:
    if journal.log.positions(command=command, quiet=False, last=1):
        return
    ledger = JournalLedger(journal)
    reason: list[object] = [why_irreversible(context.state, ledger.of_command(command))]
    if lines := reverts(journal, command):
        reason = [f"{command[:8]} made a commit, and undo never changes git's history. To take it back, run:"]
        reason += [part for line in lines for part in ("\n  ", Run(line))]
    undoable = (each for each in before if not why_irreversible(context.state, ledger.of_command(each)))
    if earlier := next(undoable, None):
        what = log.headline(journal, earlier)
        reason += [f"\nTo undo what came before it ({what}), run: ", Run(f"gsd undo {earlier[:8]}")]
    raise WrongState(*reason)
