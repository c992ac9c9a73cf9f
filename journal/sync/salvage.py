"""Taking whole commands from what cannot be used as it is: the spare copy, or a damaged or an untrusted database."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from gsd_journal.journal.store.codec import SealedEvent, Unreadable, verify
from gsd_journal.journal.store.event_log import Log
from gsd_journal.journal.sync.verification import vet
from gsd_journal.journal.views.current import Views
from gsd_journal.journal.views.updater import ViewUpdater

_PART = 2000
"""How many events are held in memory at once, unless one command has more."""


def take_in(views: Views, log: Log, lines: Iterable[bytes]) -> None:
    """Store the commands that these lines hold whole. An empty line stands for any that were lost."""
    updater, size = ViewUpdater(views, log), 0
    part: dict[str, list[SealedEvent]] = {}
    torn: set[str] = set()

    def store_part() -> None:
        vetted = vet(log, part)
        new = vetted.new
        lacking = torn.intersection(each.record.command for each in new if not each.event.quiet)
        updater.take_in([each for each in new if each.record.command not in lacking], vetted.yielding)
        part.clear()

    for command, whole in _commands(lines):
        name = command[0][0].command
        part.setdefault(name, []).extend(command)
        if not whole:
            torn.add(name)
        if (size := size + len(command)) >= _PART:
            store_part()
            size = 0
    store_part()
    updater.finish()


def _commands(lines: Iterable[bytes]) -> Iterator[tuple[list[SealedEvent], bool]]:
    """A command's events stand together, so one that borders on a lost line may have lost a part of itself."""
    command: list[SealedEvent] = []
    whole = True
    for line in lines:
        try:
            record = verify(line)
        except Unreadable:
            if command:
                yield command, False
            command, whole = [], False
            continue
        if command and command[0][0].command != record.command:
            yield command, whole
            command, whole = [], True
        command.append((record, line))
    if command:
        yield command, whole


class SalvagedDatabase:
    """A throwaway copy of a database, of which nothing is believed but the events that verify."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def place(self) -> bytes:
        """Where it says that it was last written."""
        with suppress(sqlite3.DatabaseError):
            for (place,) in self._rows("meta", "SELECT CAST(value AS BLOB) FROM meta WHERE key = 'place'"):
                return bytes(place or b"")
        return b""

    def lines(self) -> Iterator[bytes]:
        last = 0
        try:
            for position, line in self._rows("stored_events", "SELECT rowid, CAST(state AS BLOB) FROM stored_events"):
                yield from (b"",) * (position != last + 1)
                yield bytes(line or b"")
                last = position
        except sqlite3.DatabaseError:
            yield b""

    def _rows(self, table: str, query: str) -> Iterator[tuple[Any, ...]]:
        with closing(sqlite3.connect(self.path)) as connection:
            connection.execute("PRAGMA writable_schema = ON")  # makes SQLite read what it can of a truncated file
            stored = "SELECT 1 FROM sqlite_master WHERE name = ? AND sql LIKE 'CREATE TABLE%'"  # a view can be endless
            if connection.execute(stored, (table,)).fetchone():
                yield from connection.execute(query)
