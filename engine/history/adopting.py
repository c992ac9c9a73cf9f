"""`gsd adopt`: choosing the commands, and showing them first."""

import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import NamedTuple

from gsd_journal.domain.core.errors import Invalid, NotFound, Run, WrongState
from gsd_journal.domain.core.state import address
from gsd_journal.domain.core.text import storable
from gsd_journal.domain.history.undo import listing
from gsd_journal.domain.history.undo_chains import counted
from gsd_journal.engine.core.branches import adoption, counting, notices
from gsd_journal.engine.core.open_journal import Journal
from gsd_journal.engine.core.workspace import Workspace
from gsd_journal.engine.history import last_adoption, log
from gsd_journal.engine.history.undo import JournalLedger
from gsd_journal.engine.history.undo_many import CommandSummary, summaries_of
from gsd_journal.journal.store.event_log import EventFilter
from gsd_journal.journal.sync.foundations import antecedents, commands_at


class Adoption(NamedTuple):
    commands: int
    """How many count now that did not, or did only while the checkout held them."""
    actors: list[str]
    adopted: list[CommandSummary]
    """Oldest first, with those of your own that had gone aside with them."""
    renumbered: dict[str, str]
    """The new id of each item that has lost its own to one of theirs."""


class _Rehearsed(Exception):
    """Rolls a rehearsal back."""


def adopt(
    workspace: Workspace, source: str | None, everything: bool, actor: str | None, named: Sequence[str], dry_run: bool
) -> Adoption:
    narrow = actor is not None or bool(named)
    if (source is not None or narrow) if everything else not (source is not None or narrow or dry_run):
        raise Invalid(
            "Name a revision, commands or an actor, or else ask for all that is set aside. To see that first, run: ",
            Run("gsd adopt --dry-run"),
        )
    with adoption.told_at_the_end(workspace), workspace.locked():
        workspace.catch_up(writing=True)
        journal, only = workspace.journal, None
        if narrow:
            with _rehearsal(journal):
                only = _chosen(journal, adoption.take(workspace, source).positions, source, actor, named)
        if dry_run:
            with _rehearsal(journal):
                return _result(journal, adoption.take(workspace, source, only))
        with journal.database.transaction():
            result = _result(journal, taken := adoption.take(workspace, source, only))
            counting.note_changes(journal, taken.changes, workspace.preferences.git)
            last_adoption.note(journal, workspace.actor, [each["command"] for each in result.adopted])
        adoption.publish(workspace, taken)
        return result


@contextmanager
def _rehearsal(journal: Journal) -> Iterator[None]:
    with suppress(_Rehearsed), journal.database.transaction():
        yield
        raise _Rehearsed


def _chosen(
    journal: Journal, offered: set[int], source: str | None, actor: str | None, named: Sequence[str]
) -> set[str]:
    """While all that is offered counts. The outcome of a git step goes with its request."""
    events, ids = journal.log, set[str]()
    for name in named:
        if len(matches := log.commands_beginning(journal, name)) != 1:
            problem = f"{name[:60]} is not the id of one command there. To see them, run: "
            raise NotFound(problem, Run(f"{_adopting(source)} --dry-run"))
        ids.update(matches)
    wanted = EventFilter(positions=offered, quiet=False)
    if named:
        wanted["commands"] = ids
    if actor is not None:
        wanted["actor"] = storable(actor)
        if not events.positions(actor=wanted["actor"], last=1):
            problem = f"{actor[:60]!r} has recorded nothing there. To see who has, run: "
            raise NotFound(problem, Run(f"{_adopting(source)} --dry-run"))
    chosen = set(events.distinct("command", **wanted))
    if needed := _built_on(journal, chosen, offered):
        raise WrongState(
            f"Nothing was adopted, because that builds on {counted(len(needed))} more:",
            listing(JournalLedger(journal), needed),
            "\nDo that work again here instead or, to take those too, run: ",
            Run(f"{_adopting(source)} {notices.only([*needed, *sorted(chosen)])}"),
        )
    steps = events.distinct("item", commands=chosen, types=["step.*"])
    outcomes = events.distinct("command", items=steps)
    return chosen | set(outcomes).difference(events.distinct("command", commands=outcomes, quiet=False))


def _built_on(journal: Journal, chosen: set[str], offered: set[int]) -> list[str]:
    """The other commands without which these make no sense. What has no earlier clock cannot have been seen."""
    events, found, new = journal.log, set(chosen), chosen
    while new:
        needed = set()
        for command in commands_at(events, events.positions(commands=new)):
            clock = max(record.clock for record in command.values())
            earlier = events.select(positions=antecedents(journal.views, events, command) & offered)
            needed |= {record.command for record in earlier.values() if record.clock < clock}
        found |= (new := needed - found)
    return list(dict.fromkeys(events.commands_of(events.positions(commands=found - chosen))))


def _adopting(source: str | None) -> str:
    return "gsd adopt" if source is None else f"gsd adopt {shlex.quote(source)}"


def _result(journal: Journal, taken: adoption.Taken) -> Adoption:
    events, changes, renumbered = journal.log, taken.changes, {}
    new = {*changes.arrived, *changes.came_back}
    for uid, was in changes.relabelled:
        if (item := journal.views.get(uid)) and not new.issuperset(events.beginnings([uid])):
            name = address(journal.views, item)
            renumbered[name.removesuffix(item.label) + was] = name
    commands = events.distinct("command", positions=taken.positions | changes.came_back, quiet=False)
    adopted = list(summaries_of(journal, commands).values())
    return Adoption(len(adopted), sorted({each["actor"] for each in adopted}), adopted, renumbered)
