"""The history as a display tells it: a command at a time."""

from functools import cache
from typing import NamedTuple

from gsd_journal.domain.core.event import event_class
from gsd_journal.engine.core.open_journal import Journal
from gsd_journal.engine.history import log
from gsd_journal.engine.history.log import LogEntry


class CommandRow(NamedTuple):
    entry: LogEntry
    """The one of its events that stands for it."""
    others: int
    end: int
    """Its last position."""
    undoable: bool
    """By its kind, as a claim, a git step or a migration is not. What depends on it may still stand in the way."""


def latest(journal: Journal, position: int, count: int) -> list[CommandRow]:
    """The last ones up to a position that changed the plan or a record, latest first."""
    firsts: list[int] = []
    while len(firsts) < count and (found := journal.log.positions(before=position + 1, quiet=False, last=1)):
        command = journal.log.command_at(found[0])
        firsts.append(_first_telling(journal, command))
        position = command.start - 1
    return rows(journal, log.entries(journal, positions=firsts))


def at(journal: Journal, position: int) -> CommandRow | None:
    """The last one of any kind up to a position."""
    if not (command := journal.log.command_at(position)):
        return None
    return rows(journal, log.entries(journal, positions=[_first_telling(journal, command)]))[0]


def rows(journal: Journal, entries: list[LogEntry]) -> list[CommandRow]:
    """Latest first."""

    @cache
    def undoable(command: str) -> bool:
        kinds = [event_class(type) for type in journal.log.distinct("type", command=command, quiet=False)]
        return bool(kinds) and not any(kind and kind.irreversible for kind in kinds)

    found = []
    for entry in reversed(entries):
        command = journal.log.command_at(entry["position"])
        found.append(
            CommandRow(entry, len(command) - 1, command[-1], undoable(entry["command"]) and not entry["undone"])
        )
    return found


def _first_telling(journal: Journal, command: range) -> int:
    return min(journal.log.positions(positions=command[:10], quiet=False), default=command.start)
