"""The history as a display tells it: a command at a time."""

from collections.abc import Collection
from typing import NamedTuple

from gsd_journal.engine.core.open_journal import Journal
from gsd_journal.engine.history import log
from gsd_journal.engine.history.log import LogEntry


class CommandRow(NamedTuple):
    entry: LogEntry
    """The one of its events that stands for it."""
    others: int
    end: int
    """Its last position."""
    visible: bool
    """It changed the plan or a record, as a claim or a git step does not."""


def latest(journal: Journal, position: int, count: int) -> list[CommandRow]:
    """The last visible ones up to a position, latest first."""
    firsts: list[int] = []
    while len(firsts) < count and (found := journal.log.positions(before=position + 1, quiet=False, last=1)):
        command = journal.log.command_at(found[0])
        firsts.append(_first_telling(journal, command))
        position = command.start - 1
    return rows(journal, firsts)


def at(journal: Journal, position: int) -> CommandRow | None:
    """The last one of any kind up to a position."""
    command = journal.log.command_at(position)
    return rows(journal, [_first_telling(journal, command)])[0] if command else None


def rows(journal: Journal, positions: Collection[int]) -> list[CommandRow]:
    """Latest first."""
    visible, found = set(journal.log.positions(positions=positions, quiet=False)), []
    for entry in reversed(log.entries(journal, positions=positions)):
        command = journal.log.command_at(entry["position"])
        found.append(CommandRow(entry, len(command) - 1, command[-1], entry["position"] in visible))
    return found


def _first_telling(journal: Journal, command: range) -> int:
    return min(journal.log.positions(positions=command[:10], quiet=False), default=command.start)
