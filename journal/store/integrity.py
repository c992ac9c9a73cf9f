"""Checking that the database holds what was written to it."""

from gsd_journal.journal.store.aside import YIELDED
from gsd_journal.journal.store.codec import Unreadable, verify
from gsd_journal.journal.store.database import Damaged, Database, explained


def require_sound(database: Database) -> None:
    """Check the database's pages, each event's hash, and each stream's chain."""
    with explained(database.path, lambda: database):
        if (verdict := database.value("PRAGMA integrity_check(1)")) != "ok":
            raise Damaged(database.path, " ".join(verdict.split()))
        query = "SELECT rowid, * FROM stored_events ORDER BY originator_id, originator_version"
        last = None
        for position, stream, version, topic, line in database.execute(query):
            try:
                record = verify(line)
            except Unreadable as error:
                raise Damaged(database.path, f"event {position}: {error}") from None
            if stream == f"{record.stream}{YIELDED}{position}":
                continue
            unchained = last and (last.stream, last.version + 1) == (stream, version) and last.hash != record.previous
            if unchained or (record.stream, record.version, record.type) != (stream, version, topic):
                raise Damaged(database.path, f"event {position} does not fit its stream's hash chain")
            last = record
        if database.value("SELECT count(*) != max(rowid) FROM stored_events"):
            raise Damaged(database.path, "events have been deleted from it")
