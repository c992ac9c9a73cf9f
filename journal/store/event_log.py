"""Reading the events that this clone holds. A position is the order in which they arrived here."""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from gsd_journal.domain.core.envelope import Envelope
from gsd_journal.journal.store.codec import decode
from gsd_journal.journal.store.database import Database


class Log:
    """Reads go straight to the recorder's table, so that they need not pay for importing the library."""

    def __init__(self, database: Database) -> None:
        self.database = database

    def head(self) -> int:
        return self.database.value("SELECT max(rowid) FROM stored_events") or 0

    def folded(self) -> int:
        """The position up to which the views hold."""
        return self.database.value("SELECT max(position) FROM view_events") or 0

    def last_visible(self) -> int:
        """The position of the last event that could have changed a projection."""
        return self.database.value("SELECT position FROM view_events WHERE NOT quiet ORDER BY position DESC") or 0

    def checkpoint(self, follower: str) -> int:
        return self.database.value("SELECT notification_id FROM tracking WHERE application_name = ?", (follower,)) or 0

    def lines(self, after: int = 0, up_to: int | None = None) -> Iterator[tuple[int, bytes]]:
        query = "SELECT rowid, state FROM stored_events WHERE rowid > ? AND rowid <= ? ORDER BY rowid LIMIT 2000"
        last = self.head() if up_to is None else up_to
        while rows := self.database.execute(query, (after, last)).fetchall():
            yield from rows
            after = rows[-1][0]

    def lines_at(self, positions: Iterable[int]) -> list[bytes]:
        query = "SELECT state FROM stored_events WHERE rowid IN (SELECT value FROM json_each(?)) ORDER BY rowid"
        return self.database.column(query, (json.dumps(list(positions)),))

    def select(
        self, where: str = "1", parameters: Sequence[Any] = (), *, last: int | None = None
    ) -> list[tuple[int, Envelope]]:
        """Positions and records, oldest first. `where` is SQL over `view_events`; users' text goes in `parameters`."""
        query = f"""SELECT position, state FROM view_events JOIN stored_events ON stored_events.rowid = position
            WHERE {where} ORDER BY position DESC LIMIT ?"""
        rows = self.database.execute(query, (*parameters, -1 if last is None else last)).fetchall()
        return [(position, decode(line)) for position, line in reversed(rows)]

    def of_item(self, uid: str) -> list[Envelope]:
        """An item's events in fold order."""
        return sorted((record for _, record in self.select("item = ?", (uid,))), key=lambda record: record.order)

    def find(self, stream: str, version: int) -> tuple[int, Envelope] | None:
        query = "SELECT rowid, state FROM stored_events WHERE originator_id = ? AND originator_version = ?"
        row = self.database.execute(query, (stream, version)).fetchone()
        return (row[0], decode(row[1])) if row else None

    def last_version(self, stream: str) -> int:
        query = "SELECT max(originator_version) FROM stored_events WHERE originator_id = ?"
        return self.database.value(query, (stream,)) or 0

    def undoings(self) -> dict[str, str]:
        """Each undo command with the command that it takes back, in fold order."""
        records = sorted((record for _, record in self.select("type = 'command.undone'")), key=lambda r: r.order)
        return {record.command: record.item for record in records}
