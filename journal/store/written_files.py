"""What this clone last wrote to each document. Paths are relative to `.gsd/`."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from gsd_journal.domain.core.text import storable
from gsd_journal.journal.store.database import Database


class WrittenFile(NamedTuple):
    path: str
    owner: str | None
    role: str | None
    """The two are the document's slot. A file that no slot has any longer has neither."""
    digest: str
    stat: str


class WrittenFiles:
    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self) -> list[WrittenFile]:
        return list(map(WrittenFile._make, self._database.execute("SELECT * FROM files")))

    def outside(self, folders: Collection[str]) -> list[WrittenFile]:
        """Those that are at no depth in any of these folders. With a folder, all that are in it must be given."""
        starts = sorted(f"{folder}/" for folder in folders if folder.rpartition("/")[0] not in folders)
        gaps = zip(["", *(f"{start[:-1]}0" for start in starts)], [*starts, b""], strict=True)  # a blob sorts last
        query = "SELECT * FROM files WHERE path >= ? AND path < ?"
        return [WrittenFile._make(row) for gap in gaps for row in self._database.execute(query, gap)]

    def get(self, path: str) -> WrittenFile | None:
        row = self._database.execute("SELECT * FROM files WHERE path = ?", (storable(path),)).fetchone()
        return WrittenFile._make(row) if row else None

    def put(self, file: WrittenFile) -> None:
        self._database.execute("REPLACE INTO files VALUES (?, ?, ?, ?, ?)", file)

    def forget(self, path: str) -> None:
        self._database.execute("DELETE FROM files WHERE path = ?", (path,))

    def due(self) -> list[tuple[str, str]]:
        """The slots that are to be written, although no new event says so."""
        return self._database.execute("SELECT * FROM due").fetchall()

    def add_due(self, slots: Iterable[tuple[str, str]]) -> None:
        self._database.connection.executemany("INSERT OR IGNORE INTO due VALUES (?, ?)", slots)

    def clear_due(self) -> None:
        self._database.execute("DELETE FROM due")

    def paths_of(self, slot: tuple[str | None, str | None]) -> list[str]:
        return self._database.column("SELECT path FROM files WHERE owner IS ? AND role IS ?", slot)

    def vacate(self, slot: tuple[str, str], keeping: str) -> None:
        """Take from a slot the paths that it had before it moved to `keeping`."""
        query = "UPDATE files SET owner = NULL, role = NULL WHERE owner = ? AND role = ? AND path != ?"
        self._database.execute(query, (*slot, keeping))

    def forget_snapshots(self) -> None:
        self._database.execute("DELETE FROM stamps")

    def snapshot(self, stamp: str) -> bytes | None:
        """What release 1.0 kept of the KNOWLEDGE.md that had this stamp, if it wrote one."""
        return next(iter(self._database.column("SELECT snapshot FROM stamps WHERE stamp = ?", (stamp,))), None)
