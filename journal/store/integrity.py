"""Checking that the database holds what was written to it."""

from collections import deque
from collections.abc import Iterator

from gsd_journal.domain.core.envelope import Envelope
from gsd_journal.journal.store.aside import YIELDED
from gsd_journal.journal.store.codec import Unreadable, verify
from gsd_journal.journal.store.database import Damaged, Database, explained


def require_sound(database: Database) -> None:
    deque(sound_events(database), maxlen=0)


def sound_events(database: Database) -> Iterator[tuple[int, Envelope]]:
    """Each event with its position, while checking the database's pages, each event's hash, and each stream's chain."""
    with explained(database.path, lambda: database):
        if (verdict := database.value("PRAGMA integrity_check(1)")) != "ok":
            raise Damaged(database.path, " ".join(verdict.split()))
        loose_ends: dict[tuple[str, int], str] = {}

        def joins(link: tuple[str, int], digest: str) -> bool:
            """An event and the next in its stream both give its hash, and either may have arrived first."""
            if link in loose_ends:
                return loose_ends.pop(link) == digest
            loose_ends[link] = digest
            return True

        query = "SELECT rowid, * FROM stored_events ORDER BY rowid"
        for position, stream, version, topic, line in database.execute(query):
            try:
                record = verify(line)
            except Unreadable as error:
                raise Damaged(database.path, f"event {position}: {error}") from None
            if (record.stream, record.version, record.type) == (stream, version, topic):
                fits = joins((stream, version - 1), record.previous) and joins((stream, version), record.hash)
            else:
                fits = stream == f"{record.stream}{YIELDED}{position}"
            if not fits:
                raise Damaged(database.path, f"event {position} does not fit its stream's hash chain")
            yield position, record
        if database.value("SELECT count(*) != max(rowid) FROM stored_events"):
            raise Damaged(database.path, "events have been deleted from it")
