"""One connection to PostgreSQL, on which no wait is endless and nothing outlives its transaction.

A pooler may give each transaction to another session, and that session to another client. So there are no prepared
statements, and every setting is local.
"""

import selectors
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

import psycopg
from psycopg.abc import PQGen
from psycopg.pq import TransactionStatus
from psycopg.rows import TupleRow
from psycopg.sql import SQL

from gsd_journal.journal.postgres.url import Address

R = TypeVar("R")

GRACE_SECONDS = 2.0
"""How much longer than the server we wait, so that a server which is alive names the cause itself."""
_STALLED_SECONDS = 60
# The encoding is given because a SQL_ASCII database would otherwise send names as bytes.
_DEFAULTS = {"connect_timeout": 5, "keepalives_idle": 10, "tcp_user_timeout": 30_000, "client_encoding": "UTF8"}


class _Silent(psycopg.OperationalError):
    """The other end is there as far as TCP can tell, but says nothing."""


class Connection(psycopg.Connection[TupleRow]):
    """Gives up on silence, and not on slowness: a large page over a thin line takes as long as it takes."""

    silence: float

    def wait(self, gen: PQGen[R], *_: Any, **__: Any) -> R:
        """Every exchange passes through here. It yields what it needs of the socket, and is sent what is ready."""
        try:
            needed = next(gen)
            while True:
                with selectors.DefaultSelector() as selector:
                    selector.register(self.fileno(), needed)
                    ready = selector.select(self.silence)
                if not ready:
                    raise _Silent(f"it gave no answer for {self.silence:g} seconds")
                needed = gen.send(ready[0][1])
        except StopIteration as end:
            result: R = end.value
            return result


class Link:
    def __init__(self, address: Address) -> None:
        self._address = address
        self._connection: Connection | None = None

    def close(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None

    @contextmanager
    def transaction(self, seconds: float) -> Iterator[Connection]:
        """A transaction that waits this long for a lock or an answer."""
        try:
            connection = self._begin(seconds)
            yield connection
            connection.execute("COMMIT")
        except BaseException:
            self._abandon()
            raise

    def _begin(self, seconds: float) -> Connection:
        if self._connection:
            try:
                return self._begin_on(self._connection, seconds)
            except _Silent:
                raise
            except psycopg.Error:  # the server has restarted since this connection was last used
                self.close()
        parameters: dict[str, Any] = _DEFAULTS | self._address.parameters
        self._connection = Connection.connect(
            autocommit=True, prepare_threshold=None, cursor_factory=psycopg.RawCursor, **parameters
        )
        return self._begin_on(self._connection, seconds)

    def _begin_on(self, connection: Connection, seconds: float) -> Connection:
        settings = {
            "lock_timeout": f"{seconds}s",
            # A host that freezes while it holds the table must not stop the others for good.
            "idle_in_transaction_session_timeout": f"{_STALLED_SECONDS}s",
        }
        if self._address.search_path is not None:
            settings["search_path"] = self._address.search_path
        local = SQL(", ").join(SQL("set_config({}, {}, true)").format(*setting) for setting in settings.items())
        connection.silence = seconds + GRACE_SECONDS
        # At a stricter level, which a role may default to, what was committed while we waited would stay unseen.
        connection.execute(SQL("BEGIN ISOLATION LEVEL READ COMMITTED; SELECT {}").format(local))
        return connection

    def _abandon(self) -> None:
        """A rollback keeps the connection, and a pooler's too. Closing does the same job when there is no answer."""
        if connection := self._connection:
            if connection.info.transaction_status in (TransactionStatus.INTRANS, TransactionStatus.INERROR):
                connection.silence = GRACE_SECONDS
                with suppress(psycopg.Error):
                    connection.execute("ROLLBACK")
            if connection.info.transaction_status != TransactionStatus.IDLE:
                self.close()
