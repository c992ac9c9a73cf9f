"""The log: choosing events, and giving each with its item's present name and a line to read."""

from collections.abc import Sequence
from typing import Any, TypedDict, Unpack

from gsd_journal.domain.core.envelope import Envelope
from gsd_journal.domain.core.errors import missing
from gsd_journal.domain.core.fold import Undoings, undone_commands
from gsd_journal.domain.core.items import Item
from gsd_journal.domain.core.state import State, lookup
from gsd_journal.domain.core.text import storable
from gsd_journal.domain.history import event_types
from gsd_journal.domain.history.undo_chains import effect, origins
from gsd_journal.engine.audit import vouching
from gsd_journal.engine.core.open_journal import Journal
from gsd_journal.engine.core.workspace import Workspace
from gsd_journal.journal.store.event_log import EventFilter, Log
from gsd_journal.journal.views.at_moment import StateAtMoment
from gsd_journal.journal.views.moment import Moment, When
from gsd_journal.projections.log_lines import name_of, sentence

_SHORTEST_ID = 6
"""Fewer characters of a command id could be meant as something else: D001 is hexadecimal too."""


class LogEntry(TypedDict):
    position: int
    type: str
    time: str
    actor: str
    command: str
    data: dict[str, Any]
    item: str
    """The uid of what it happened to. For an undo, that is the id of the command taken back."""
    id: str | None
    """The unit or id that it concerns, as labelled now."""
    text: str
    undone: bool
    aside: bool
    """It does not count here, as it is another branch's."""
    signed_by: str | None
    """Whose key vouches for it, of those that the trunk allows."""


def matching(
    workspace: Workspace,
    id: str | None = None,
    since: When = None,
    until: When = None,
    types: str | Sequence[str] = (),
    actor: str | None = None,
) -> EventFilter:
    """The journal's filter for what a user asks of the log."""
    wanted = EventFilter() if id is None else _about(workspace.journal, id)
    if since is not None or until is not None:
        from gsd_journal.engine.history.when import bound

        if since is not None:
            wanted["positions"] = bound(workspace, since, upper=False).moment.later
        if until is not None:
            wanted["except_positions"] = bound(workspace, until, upper=True).moment.later
    if given := [types] if isinstance(types, str) else types:
        wanted["types"] = event_types.patterns(map(storable, given))
    if actor is not None:
        wanted["actor"] = storable(actor)
    return wanted


def own_entries(journal: Journal, item: Item, *, last: int | None = None, before: int | None = None) -> list[LogEntry]:
    """An item's events and their undos, without those of the items under it."""
    uids = _with_undone_commands(journal, [item.uid])
    return entries(journal, last=last, items=uids, before=before or journal.log.head() + 1)


def entries(
    journal: Journal, *, last: int | None = None, all: bool = False, **wanted: Unpack[EventFilter]
) -> list[LogEntry]:
    log, undoings = journal.log.with_aside() if all else journal.log, journal.log.undoings()
    undone = set(journal.log.positions(commands=undone_commands(undoings), quiet=False))
    records = log.select(last=last, **wanted)
    aside = log.aside.among(records) if all else set()
    signers = dict(zip(records, vouching.signed_by(journal, records.values()), strict=True))
    with_all = StateAtMoment(journal.views, journal.log, _with_aside(log)) if aside else journal.views
    return [
        LogEntry(
            position=position,
            type=record.type,
            time=record.time,
            actor=record.actor,
            command=record.command,
            data=record.data,
            item=record.item,
            id=name_of(state, state.remembered(record.item)),
            text=_undoing(journal, undoings, record) if record.kind == "command" else sentence(state, record),
            undone=position in undone,
            aside=position in aside,
            signed_by=signers[position],
        )
        for position, record in records.items()
        for state in [with_all if position in aside else journal.views]
    ]


def _with_aside(log: Log) -> Moment:
    return Moment(foreign=list(log.select(positions=log.aside.positions()).values()))


def headline(journal: Journal, command: str) -> str:
    """A command in one line: its first event, and how many more it has. Quiet events count only if all are."""
    found = journal.log.positions(command=command, quiet=False) or journal.log.positions(command=command)
    if not (count := len(found)):
        return "a command of another branch"
    [record] = journal.log.select(positions=found[:1]).values()
    if record.kind == "command" and count > 1:
        return f"undid {count:,} commands"
    words = (name_of(journal.views, journal.views.remembered(record.item)), sentence(journal.views, record))
    more = f", and {count - 1} more event{'s' * (count > 2)}" if count > 1 else ""
    return " ".join(filter(None, words)) + more


def _undoing(journal: Journal, undoings: Undoings, record: Envelope) -> str:
    found = origins(undoings, record.item)
    return f"{effect(found)}: {headline(journal, next(reversed(found)))}{', and others' * (len(found) > 1)}"


def ever_named(state: State, name: str) -> Item | None:
    """The item with this name, even if it has been removed or undone: its history remains."""
    return lookup(state, name) or lookup(state, name, gone=True)


def commands_beginning(journal: Journal, prefix: str) -> list[str]:
    prefix = prefix.strip().lower()
    possible = len(prefix) >= _SHORTEST_ID and prefix.isascii()
    return journal.log.distinct("command", command_prefix=prefix)[:5] if possible else []


def _about(journal: Journal, name: str) -> EventFilter:
    """The events of an item and of all under it, with the undos of those; or the events of one command."""
    if item := ever_named(journal.views, name):
        return {"items": _with_undone_commands(journal, journal.views.subtree(item.uid))}
    if len(matches := commands_beginning(journal, name)) == 1:
        return {"command": matches[0]}
    raise missing(f"There is no unit, id or command {name}.")


def _with_undone_commands(journal: Journal, uids: list[str]) -> list[str]:
    """An undo's item is the command that it takes back."""
    undoings = journal.log.undoings()
    commands = set(journal.log.distinct("command", items=uids) if undoings else ())
    targets = {target for each in undoings.values() for target in each}
    return uids + [target for target in targets if not commands.isdisjoint(origins(undoings, target))]
