"""The `eventsourcing` recorder, made to work inside the transaction that also updates the views."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from eventsourcing.persistence import OperationalError, StoredEvent, Tracking
from eventsourcing.sqlite import SQLiteCursor, SQLiteDatastore, SQLiteProcessRecorder

from gsd_journal.domain.core.envelope import Envelope
from gsd_journal.journal.store.codec import SealedEvent
from gsd_journal.journal.store.database import FILES, Database
from gsd_journal.journal.store.upcasting import format_of


class _SharedDatastore(SQLiteDatastore):
    def __init__(self, database: Database) -> None:
        super().__init__(str(database.path), originator_id_type="text")
        self.database = database

    @contextmanager
    def transaction(self, *, commit: bool) -> Iterator[SQLiteCursor]:
        cursor = self.database.connection.cursor()
        cursor.row_factory = sqlite3.Row
        try:
            with self.database.transaction(write=commit):
                yield SQLiteCursor(cursor)
        except sqlite3.OperationalError as error:
            if not commit and self.database.lacks_table():  # `create_table` looks first, and expects this error
                raise OperationalError(error) from error
            raise


class Recorder(SQLiteProcessRecorder):
    def __init__(self, database: Database) -> None:
        super().__init__(_SharedDatastore(database))
        self._database = database

    def append(self, events: Sequence[SealedEvent]) -> Sequence[int]:
        """Store events, as ones that the travelling copy lacks, and give their positions."""
        positions = self.insert_events([stored(record, line) for record, line in events]) or []
        self._database.connection.executemany("INSERT INTO unsent VALUES (?)", [(at,) for at in positions])
        if (needed := max(format_of(record) for record, _ in events)) > 1:
            self._database.format = max(needed, self._database.format)
        return positions

    def set_rendered(self, position: int) -> None:
        self.insert_tracking(Tracking(FILES, position))


def stored(record: Envelope, line: bytes) -> StoredEvent:
    """The library's default topic is a Python path. Ours is the event's type, which survives any renaming."""
    return StoredEvent(originator_id=record.stream, originator_version=record.version, topic=record.type, state=line)
