"""One project's open journal: the database with its log, views and travelling copy, and this clone's stream."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from gsd_journal.adapters.disk import files
from gsd_journal.adapters.disk.event_files import EventFiles
from gsd_journal.adapters.disk.project_dirs import ProjectDirs
from gsd_journal.adapters.disk.rendered_files import RenderedFiles
from gsd_journal.engine.core.pending_render import PendingRender
from gsd_journal.journal.store.database import Database
from gsd_journal.journal.store.event_log import Log
from gsd_journal.journal.store.written_files import WrittenFiles
from gsd_journal.journal.sync.travelling_copy import TravellingCopy
from gsd_journal.journal.views.current import Views

if TYPE_CHECKING:
    from gsd_journal.domain.core.reassigned import Reassigned
    from gsd_journal.engine.core.branches.news import News
    from gsd_journal.journal.postgres.server import Server
    from gsd_journal.journal.store.grounds import Grounds
    from gsd_journal.journal.sync.recount import Recount

Notify = Callable[[str], None]
Progress = Callable[[int, int], None]
_STREAMS_REMEMBERED = 20


class Journal:
    def __init__(self, dirs: ProjectDirs, notify: Notify, progress: Progress | None) -> None:
        self.dirs, self.notify, self.progress = dirs, notify, progress
        self.database = Database.open(Path(files.real(dirs.database)))
        self.log, self.views, self.written = Log(self.database), Views(self.database), WrittenFiles(self.database)
        self.copy = TravellingCopy(EventFiles(dirs), self.log)
        self.server: Server | None = None
        self.reassigned: Reassigned = {}
        """The labels that items have lost to a teammate's, while the caller cannot know of it."""
        self.knowledge_tried = b""
        """KNOWLEDGE.md as the last import found it, whether or not it could take that in."""
        self.untold: News | None = None
        """It gathers while a command is under way that will itself change what counts."""

    def close(self) -> None:
        self.database.close()
        if self.server:
            self.server.close()

    @staticmethod
    def create(dirs: ProjectDirs) -> None:
        """Start an empty database. A deleted one's write-ahead log is set aside, as SQLite would apply it to this."""
        dirs.own.set_aside([Path(f"{dirs.database}{suffix}") for suffix in ("-wal", "-shm", "-journal")])
        with files.temporary_folder(dirs.runtime) as folder:  # so that its place never holds half a database
            Database.create(folder / "new.db", lambda new: Log(new).recorder.create_table())
            files.move(folder / "new.db", files.real(dirs.database))

    @property
    def grounds(self) -> "Grounds":
        return self.log.grounds

    def recount(self) -> "Recount":
        from gsd_journal.journal.sync.recount import Recount

        return Recount(self.views, self.log, self.streams(), self.progress)

    @property
    def trunk(self) -> str:
        return self.database.get_meta("trunk") or ""

    @trunk.setter
    def trunk(self, name: str) -> None:
        if name != self.trunk:
            self.database.set_meta("trunk", name)
            self.log.note_recount()

    def rendered_files(self) -> RenderedFiles:
        return RenderedFiles(self.dirs, self.database, self.notify)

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
        self.set_pending(self.pending | more)

    def set_pending(self, pending: PendingRender) -> None:
        self.database.set_meta("owed", int(pending))

    def streams(self) -> tuple[str, ...]:
        """The streams that this clone has written, oldest first. What is pending in them is for it to finish.

        A database that was copied here has none. One that was lost hands its own on through the spare copy.
        """
        if self.database.get_meta("place") != self._place():
            return ()
        return tuple(
            name for key in ("earlier streams", "stream") for name in (self.database.get_meta(key) or "").split()
        )

    def claim_streams(self, streams: Iterable[str]) -> None:
        self._start_anew([*streams, *self.streams()])

    def leave_stream(self, *, disowning: Iterable[str] = ()) -> None:
        """Append to none of the streams again. Those that someone else has added to are no longer ours at all."""
        self._start_anew(stream for stream in self.streams() if stream not in disowning)

    def writable_stream(self, lock: int) -> str:
        """The stream to append to. The write lock's file holds its last version, which shows a database put back."""
        stream: str | None = self.database.get_meta("stream") if self.streams() else None
        noted, _, version = os.pread(lock, 64, 0).decode(errors="replace").strip().partition(" ")
        if stream is None or (noted == stream and version.isdigit() and int(version) > self.log.last_version(stream)):
            self.leave_stream()
            self.database.set_meta("stream", stream := os.urandom(8).hex())
        return stream

    @staticmethod
    def note_tip(lock: int, stream: str, version: int) -> None:
        os.pwrite(lock, f"{stream} {version}".ljust(64).encode(), 0)

    def location(self) -> bytes:
        return os.fsencode(f"{os.uname().nodename} {self.dirs.gsd} ")

    def _start_anew(self, earlier: Iterable[str]) -> None:
        self.database.set_meta("earlier streams", " ".join(list(dict.fromkeys(earlier))[-_STREAMS_REMEMBERED:]))
        self.database.set_meta("stream", None)
        self.database.set_meta("place", self._place())

    def _place(self) -> bytes:
        return b"%s%d" % (self.location(), self.database.identity[1])
