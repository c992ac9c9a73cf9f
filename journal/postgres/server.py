"""The live journal on PostgreSQL, as the engine uses it. No password leaves this module."""

import time
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager

import psycopg

from gsd_journal.domain.core.errors import Run, Unavailable
from gsd_journal.journal.postgres.connection import Link
from gsd_journal.journal.postgres.table import TABLE, EventTable, Recognise, Rows, table
from gsd_journal.journal.postgres.url import address
from gsd_journal.journal.store.codec import SealedEvent
from gsd_journal.journal.store.recorder import stored

PAGE = 2000
"""How many events are held in memory at once."""
READ_SECONDS, WRITE_SECONDS, RECONNECT_SECONDS = 3.0, 30.0, 10.0


class Away(Unavailable):
    """The server could not be used."""


class Server:
    def __init__(self, url: str, recognise: Recognise = lambda stream: None) -> None:
        self._address = address(url)
        self.url, self.name = url, self._address.name
        self._link, self._recognise = Link(self._address), recognise
        self._held: EventTable | None = None

    def close(self) -> None:
        self._link.close()

    def page(self, start: int) -> Rows:
        """The first events from this notification id on."""
        if self._held:
            with self._explained():
                return self._held.page(start, PAGE)
        with self._table(READ_SECONDS) as events:
            return events.page(start, PAGE)

    def pages(self, rows: Rows) -> Iterator[Rows]:
        """This page and those after it. Only the last is sure to end with a whole command."""
        yield rows
        while len(rows) == PAGE and (rows := self.page(rows[-1][0] + 1)):
            yield rows

    @contextmanager
    def exclusively(self, *, patient: bool = True) -> Iterator[None]:
        """Hold the table, so that what is read in here is still the whole journal when it is appended to.

        A write is `patient`, and queues behind other hosts. A read has a stale answer to give instead.
        """
        with self._table(WRITE_SECONDS if patient else READ_SECONDS) as events:
            events.hold()
            self._held = events
            try:
                yield
            finally:
                self._held = None

    def append(self, events: Sequence[SealedEvent]) -> int:
        """Inside `exclusively`: append, and give the last notification id."""
        assert self._held
        self._held.mend()
        for start in range(0, len(events), PAGE):
            last = self._held.append([stored(*event) for event in events[start : start + PAGE]])
        return last

    def replace_lines(self, places: Collection[tuple[str, int]], masked: Callable[[bytes], bytes | None]) -> None:
        """Inside `exclusively`: mask the events that have these streams and versions."""
        assert self._held
        self._held.replace([(number, new) for number, line in self._held.at(places) if (new := masked(line))])

    def has_landed(self, notification: int, line: bytes) -> bool:
        """After the answer to a commit was lost: whether the commit happened."""
        deadline = time.monotonic() + RECONNECT_SECONDS
        while True:
            try:
                with self.exclusively():  # waits for a commit that is still under way
                    return (notification, line) in self.page(notification)
            except Away as error:
                if time.monotonic() > deadline:
                    raise Unavailable(
                        f"The journal server {self.name} went away as the command was being committed, so it is either "
                        "recorded whole or not at all. When the server is back, check with: ",
                        Run("gsd log -n 5"),
                    ) from error
                time.sleep(0.25)

    @contextmanager
    def _table(self, seconds: float) -> Iterator[EventTable]:
        with self._explained(), self._link.transaction(seconds) as connection:
            yield table(connection, self._recognise)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except psycopg.Error as error:
            cause = str(error).strip().partition("\n")[0].rstrip(".")  # the other lines are hints and SQL
            if isinstance(error, psycopg.errors.LockNotAvailable):
                cause = f"another session holds a lock on {TABLE} ({cause})"
            if password := self._address.parameters.get("password"):
                cause = cause.replace(password, "***")
            cause = " ".join(cause.split())
            raise Away(f"The journal server {self.name} cannot be used: {cause}.") from None
