"""One project's open journal: the database with its log, views and travelling copy, and this clone's stream."""

import os
from collections.abc import Iterable
from enum import IntFlag, auto
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from gsd_journal.adapters.disk import files
from gsd_journal.adapters.disk.event_files import EventFiles
from gsd_journal.adapters.disk.project_dirs import ProjectDirs
from gsd_journal.journal.store.database import Database
from gsd_journal.journal.store.event_log import Log
from gsd_journal.journal.sync.travelling_copy import TravellingCopy
from gsd_journal.journal.views.current import Views

if TYPE_CHECKING:
    from gsd_journal.journal.postgres.server import Server
    from gsd_journal.journal.store.appending import Store

_STREAMS_REMEMBERED = 20


class PendingRender(IntFlag):
    """What the files need, beyond the documents of the items that changed since their checkpoint."""

    RELATED = auto()
    """Events came from the past, so documents that only mention their items may have changed too."""
    EVERYTHING = auto()
    CHECKOUT = auto()
    """Git has moved files. The next ordinary write looks at them."""
    PULLED = auto()
    """Git has merged files. The next command of any kind looks at them."""
    KNOWLEDGE = auto()
    PUT_OFF = auto()
    """A read left the documents of a checkout that was behind. All are due once it has caught up."""


class Journal:
    def __init__(self, dirs: ProjectDirs) -> None:
        self.dirs = dirs
        self.database = Database.open(Path(files.real(dirs.database)))
        self.log, self.views = Log(self.database), Views(self.database)
        self.copy = TravellingCopy(EventFiles(dirs), self.log)
        self.server: Server | None = None

    def close(self) -> None:
        self.database.close()
        if self.server:
            self.server.close()

    @staticmethod
    def create(dirs: ProjectDirs) -> None:
        """Start an empty database. A deleted one's write-ahead log is set aside, as SQLite would apply it to this."""
        dirs.own.set_aside([Path(f"{dirs.database}{suffix}") for suffix in ("-wal", "-shm", "-journal")])
        with files.temporary_folder(dirs.runtime) as folder:  # so that its place never holds half a database
            Database.create(folder / "new.db")
            files.move(folder / "new.db", files.real(dirs.database))

    @cached_property
    def store(self) -> "Store":
        from gsd_journal.journal.store.appending import (
            Store,  # loads pydantic and eventsourcing, which a read can do without
        )

        return Store(self.views, self.log)

    def replaced(self) -> bool:
        try:
            stat = os.stat(self.dirs.database)
        except (FileNotFoundError, NotADirectoryError):
            return True
        return self.database.frozen or (stat.st_dev, stat.st_ino) != self.database.identity

    @property
    def pending(self) -> PendingRender:
        return PendingRender(self.database.get_meta("owed") or 0)

    def mark_pending(self, more: PendingRender) -> None:
        self.database.set_meta("owed", int(self.pending | more))

    def streams(self) -> tuple[str, ...]:
        """The streams that this clone has written, oldest first. What is pending in them is for it to finish.

        A database that was copied here has none. One that was lost hands its own on through the spare copy.
        """
        if self.database.get_meta("place") != self._place():
            return ()
        return (*(self.database.get_meta("earlier streams") or "").split(), *filter(None, [self._stream()]))

    def claim_streams(self, streams: Iterable[str]) -> None:
        self._start_anew([*streams, *self.streams()])

    def leave_stream(self, *, disowning: Iterable[str] = ()) -> None:
        """Append to none of the streams again. Those that someone else has added to are no longer ours at all."""
        self._start_anew(stream for stream in self.streams() if stream not in disowning)

    def writable_stream(self, lock: int) -> str:
        """The stream to append to. The write lock's file holds its last version, which shows a database put back."""
        stream = self._stream() if self.database.get_meta("place") == self._place() else None
        noted, _, version = os.pread(lock, 64, 0).decode(errors="replace").strip().partition(" ")
        if stream is None or (noted == stream and version.isdigit() and int(version) > self.log.last_version(stream)):
            self.leave_stream()
            self.database.set_meta("stream", stream := os.urandom(8).hex())
        return stream

    @staticmethod
    def note_tip(lock: int, stream: str, version: int) -> None:
        os.pwrite(lock, f"{stream} {version}".ljust(64).encode(), 0)

    def whereabouts(self) -> bytes:
        return os.fsencode(f"{os.uname().nodename} {self.dirs.gsd} ")

    def _stream(self) -> str | None:
        stream: str | None = self.database.get_meta("stream")
        return stream

    def _start_anew(self, earlier: Iterable[str]) -> None:
        self.database.set_meta("earlier streams", " ".join(list(dict.fromkeys(earlier))[-_STREAMS_REMEMBERED:]))
        self.database.set_meta("stream", None)
        self.database.set_meta("place", self._place())

    def _place(self) -> bytes:
        return b"%s%d" % (self.whereabouts(), self.database.identity[1])
