"""The `eventsourcing` recorder, extended to write inside the transaction that also updates the views."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from eventsourcing.persistence import StoredEvent
from eventsourcing.sqlite import SQLiteCursor, SQLiteDatastore, SQLiteProcessRecorder

from gsd_journal.domain.core.envelope import Envelope

if TYPE_CHECKING:
    from gsd_journal.journal.store.database import Database


class _SharedDatastore(SQLiteDatastore):
    def __init__(self, database: "Database") -> None:
        super().__init__(str(database.path), originator_id_type="text")
        self.database = database

    @contextmanager
    def transaction(self, *, commit: bool) -> Iterator[SQLiteCursor]:
        with self.database.transaction(write=commit):
            yield SQLiteCursor(self.database.connection.cursor())


class Recorder(SQLiteProcessRecorder):
    def __init__(self, database: "Database") -> None:
        super().__init__(_SharedDatastore(database))

    def create_table(self) -> None:
        with self.datastore.transaction(commit=True) as cursor:
            self._create_table(cursor)


def stored(record: Envelope, line: bytes) -> StoredEvent:
    """The library's default topic is a Python path. Ours is the event's type, which survives any renaming."""
    return StoredEvent(originator_id=record.stream, originator_version=record.version, topic=record.type, state=line)
