"""The SQLite file: telling ours from another's, its own tables, and its transactions."""

import os
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import quote

from gsd_journal.domain.core.actors import acts_for
from gsd_journal.domain.core.errors import NoProject, Refusal, Run, Unavailable
from gsd_journal.journal.store.codec import FORMAT, UPGRADE, TooNew

APPLICATION_ID = b"GSDJ"
WAIT_SECONDS = 10
OLDEST_SQLITE = (3, 35)
"""The first with `RETURNING`, and with an upsert that names no column."""
FILES = "files"
"""The name under which the recorder tracks how far the files have followed the journal."""
SqliteError = sqlite3.DatabaseError

# Beside the events and the views: what this clone knows of itself and of its checkout. A replay keeps these.
_SCHEMA = (
    "CREATE TABLE meta (key TEXT PRIMARY KEY, value) WITHOUT ROWID",
    "CREATE TABLE unsent (position INTEGER PRIMARY KEY)",
    "CREATE TABLE segments (name TEXT PRIMARY KEY, positions TEXT, problem TEXT, stat TEXT) WITHOUT ROWID",
    "CREATE INDEX segments_refused ON segments (problem) WHERE problem IS NOT NULL",
    "CREATE TABLE files (path TEXT PRIMARY KEY, owner TEXT, role TEXT, digest TEXT, stat TEXT) WITHOUT ROWID",
    "CREATE INDEX files_slot ON files (owner, role)",
    "CREATE TABLE stamps (stamp TEXT PRIMARY KEY, snapshot TEXT)",
)
# Which events count, and what follows from that for the files. A database of release 1.0 gains these with its replay.
_LATER_SCHEMA = {
    "grounds": "(kind TEXT, key TEXT, seen TEXT, first INT, last INT)",
    "aside": "(position INTEGER PRIMARY KEY, item TEXT, command TEXT, type TEXT, actor TEXT, time TEXT, clock, quiet)",
    "reserved": "(position INT, kind TEXT, within TEXT, number INT)",
    "followers": "(position INTEGER PRIMARY KEY, leaders TEXT)",
    "returned": "(position INTEGER PRIMARY KEY, head INT)",
    "ahead": "(position INTEGER PRIMARY KEY)",
    "loose": "(name TEXT PRIMARY KEY) WITHOUT ROWID",
    "due": "(owner TEXT, role TEXT, PRIMARY KEY (owner, role)) WITHOUT ROWID",
}
_LATER_INDEXES = {
    "grounds_key": "grounds (kind, key)",
    "grounds_last": "grounds (kind, last)",
    "returned_head": "returned (head)",
    "reserved_number": "reserved (kind, within, number)",
}
_TABLES = {"stored_events", "tracking", "meta", "unsent", "segments", "files", "stamps"}


class Damaged(Refusal):
    code = "damaged"

    def __init__(self, path: Path | str, cause: object) -> None:
        self.problem = f"The journal {path} is damaged ({cause})."
        cure = " To set it aside and restore it from its travelling copy, run: "
        super().__init__(self.problem, cure, Run("gsd recover"))


class NotOurs(NoProject):
    def __init__(self, path: Path) -> None:
        problem = f"{path} is GSD Pi's database, and was left as it is."
        super().__init__(problem, " To bring it in, run: ", Run("gsd migrate"))


class Database:
    def __init__(self, path: Path | str, *, frozen: bool = False, existing: bool = False) -> None:
        """An `existing` file is never made: SQLite would put an empty one in place of one that was just deleted."""
        if sqlite3.sqlite_version_info < OLDEST_SQLITE:
            raise Unavailable(
                f"gsd needs SQLite {OLDEST_SQLITE[0]}.{OLDEST_SQLITE[1]} or newer, and this Python has "
                f"{sqlite3.sqlite_version}. Install gsd under a Python that is built with a newer one."
            )
        self.path, self.frozen = path, frozen
        name = f"file://{quote(bytes(Path(path).absolute()))}?mode=rw&immutable={frozen:d}" if existing else path
        self.connection = sqlite3.connect(
            name, timeout=WAIT_SECONDS, isolation_level=None, check_same_thread=False, uri=existing
        )
        self.connection.create_function("acts_for", 2, acts_for, deterministic=True)
        self.execute = self.connection.execute
        self.on_change: list[Callable[[], None]] = []
        """Called when what was read before may no longer hold: after a rollback, or another process's commit."""
        self.identity = (0, 0)
        self.writing = False
        """Whether the transaction that is open may write."""
        self._data_version = None
        self._durable: bool | None = None

    @classmethod
    def open(cls, path: Path) -> "Database":
        identity = require_ours(path)
        # Without a log beside it the file is whole, and can be read where SQLite could not create one.
        frozen = not os.access(path.parent, os.W_OK) and not os.path.exists(f"{path}-wal")
        with explained(path):
            database = cls(path, frozen=frozen, existing=True)
            database.identity = identity
            if (found := database.format) > FORMAT:
                database.close()
                raise TooNew(f"{path} has format {found}, from a newer gsd-journal, and was left as it is. {UPGRADE}")
            database.execute("PRAGMA fullfsync = ON")
        return database

    @classmethod
    def create(cls, path: Path, create_event_tables: Callable[["Database"], None]) -> None:
        """Build an empty journal in a file that does not exist yet."""
        with explained(path), closing(cls(path)) as database:
            with database.transaction():
                database.execute(f"PRAGMA application_id = {int.from_bytes(APPLICATION_ID)}")
                database.format = 1
                for statement in _SCHEMA:
                    database.execute(statement)
                create_event_tables(database)
            database.execute("PRAGMA journal_mode = WAL")

    @property
    def format(self) -> int:
        """The newest that any of its events needs."""
        return int(self.value("PRAGMA user_version"))

    @format.setter
    def format(self, number: int) -> None:
        self.execute(f"PRAGMA user_version = {number:d}")

    def close(self) -> None:
        self.connection.close()

    @contextmanager
    def transaction(self, *, write: bool = True, durable: bool = True) -> Iterator[None]:
        """Begin a transaction, or join the one that is open. Only bookkeeping that can be redone is not `durable`."""
        if self.connection.in_transaction:
            yield
            return
        if write and durable != self._durable:
            self.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
            self._durable = durable
        # A deferred BEGIN that reads and then writes fails at once if another process wrote, whatever the timeout.
        self.execute("BEGIN IMMEDIATE" if write else "BEGIN")
        self.writing = write
        try:
            if (version := self.value("PRAGMA data_version")) != self._data_version:
                self._data_version = version
                self._changed()
            yield
            self.execute("COMMIT")
        except BaseException:
            self.connection.rollback()
            self._changed()
            raise
        finally:
            self.writing = False

    def drop_free_pages(self) -> None:
        self.execute("VACUUM")  # which keeps the positions, as they run from 1 without a gap

    def empty_log(self, *, patient: bool) -> bool:
        """Move all of the write-ahead log into the file, and cut it off. A reader prevents that."""
        self.execute(f"PRAGMA busy_timeout = {int(WAIT_SECONDS * 1000) * patient}")
        try:
            return not self.value("PRAGMA wal_checkpoint(TRUNCATE)")
        finally:
            self.execute(f"PRAGMA busy_timeout = {int(WAIT_SECONDS * 1000)}")

    def _changed(self) -> None:
        for forget in self.on_change:
            forget()

    def value(self, query: str, parameters: Sequence[Any] = ()) -> Any:
        row = self.execute(query, parameters).fetchone()
        return row[0] if row else None

    def column(self, query: str, parameters: Sequence[Any] = ()) -> list[Any]:
        return [row[0] for row in self.execute(query, parameters)]

    def tables(self) -> set[str]:
        return set(self.column("SELECT name FROM sqlite_master WHERE type = 'table'"))

    def add_later_tables(self) -> None:
        for name, shape in _LATER_SCHEMA.items():
            self.execute(f"CREATE TABLE IF NOT EXISTS {name} {shape}")
        for name, shape in _LATER_INDEXES.items():
            self.execute(f"CREATE INDEX IF NOT EXISTS {name} ON {shape}")

    def lacks_table(self) -> bool:
        """SQLite has no error code for a missing table, so this is asked after its general one."""
        tables = self.tables()
        return not tables >= _TABLES or 0 < len(_LATER_SCHEMA.keys() - tables) < len(_LATER_SCHEMA)

    def get_meta(self, key: str) -> Any:
        return self.value("SELECT value FROM meta WHERE key = ?", (key,))

    def set_meta(self, key: str, value: bytes | str | int | None) -> None:
        self.execute("REPLACE INTO meta VALUES (?, ?)", (key, value))


def require_ours(path: Path) -> tuple[int, int]:
    """Check the file's header, and give its identity.

    An ordinary connection could change another tool's file. Nor may the header be read with `open`: closing any
    descriptor of a file drops all of this process's locks on it, and only SQLite knows to put that off.
    """
    stat = os.stat(path)
    if stat.st_size < 100:
        raise Damaged(path, "it is not a SQLite database")
    with explained(path), closing(Database(path, frozen=True, existing=True)) as header:
        header.execute("PRAGMA writable_schema = ON")  # or a checkpoint under way would look like damage
        if header.value("PRAGMA application_id") != int.from_bytes(APPLICATION_ID):
            raise NotOurs(path)
    return stat.st_dev, stat.st_ino


@contextmanager
def explained(path: Path | str, opened: Callable[[], Database | None] = lambda: None) -> Iterator[None]:
    """Turn SQLite's errors about the file and the disk into refusals that name the way out."""
    try:
        yield
    except sqlite3.DatabaseError as error:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        incomplete = code == sqlite3.SQLITE_ERROR and (database := opened()) and database.lacks_table()
        if incomplete or code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            raise Damaged(path, error) from error
        cure = {
            sqlite3.SQLITE_BUSY: "Another program is writing to it. Try again when that has finished.",
            sqlite3.SQLITE_FULL: "Free some disk space and try again.",
            sqlite3.SQLITE_IOERR: "Check that the disk is local and not full, and try again.",
            sqlite3.SQLITE_READONLY: "Make its folder writable and try again.",
            sqlite3.SQLITE_CANTOPEN: "Make its folder writable and try again.",
        }.get(code)
        if cure is None:
            raise
        problem = f"The journal {path} could not be used ({error}), and nothing was recorded."
        raise Unavailable(f"{problem} {cure}") from error
