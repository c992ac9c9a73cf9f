"""Handing each event that counts to a handler: in order, at least once, and from where that name left off."""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from threading import Event

from gsd_journal.adapters.disk import locks
from gsd_journal.adapters.disk.fingerprints import checksum
from gsd_journal.domain.core.errors import Refusal, unusable
from gsd_journal.engine.core.open_journal import Journal
from gsd_journal.engine.core.workspace import WRITER_WAIT, Workspace
from gsd_journal.engine.history import log
from gsd_journal.engine.history.log import LogEntry
from gsd_journal.journal.store.bookmark import Bookmark
from gsd_journal.journal.store.tracking import Tracked

Handler = Callable[[LogEntry], object]
_POLL_SECONDS = 0.25
_PAGE = 500


class Follower:
    """Made by `project.history.follower`. An event is done with when the handler has returned."""

    def __init__(self, workspace: Workspace, name: str, types: Sequence[str], from_now: bool) -> None:
        self._workspace, self._name, self._types, self._from_now = workspace, name, types, from_now
        self._file = f"followers/{checksum(name.encode())}"
        self._begin()

    def catch_up(self, handler: Handler, *, wait: float = WRITER_WAIT) -> int:
        """Hand over the events that are due now, and give their number. What the handler raises is raised here.

        It waits for up to `wait` seconds while another process is delivering under this name.
        """
        return _deliver(self._due(wait, Event()), handler)

    def follow(self, handler: Handler, *, stop: Event | None = None) -> int:
        """Catch up, and go on with each new event until `stop` is set."""
        return _deliver(self._until(stop or Event()), handler)

    def reset(self) -> None:
        """Start again from the journal's first event."""
        with self._turn(WRITER_WAIT) as bookmark, self._workspace.locked():
            Tracked(self._workspace.journal.log, self._name).forget()
            bookmark.clear()
            bookmark.save()

    def _begin(self) -> None:
        """Return only once there is a bookmark, whoever makes it, so that "now" is not some later moment."""
        with self._workspace.reading():
            own = self._workspace.dirs.own
        while True:
            with suppress(locks.Busy), self._turn(0.1):
                return
            with own.lasting(self._file) as descriptor:
                if Bookmark(descriptor).begun:
                    return

    @contextmanager
    def _turn(self, wait: float) -> Iterator[Bookmark]:
        """Be the only one to deliver under this name. No writer waits for this lock."""
        busy = locks.Busy(f"The follower {self._name} is at work elsewhere. Try again when it has caught up.")
        try:
            with locks.holding(self._workspace.dirs, self._file, wait, busy) as descriptor:
                if not (bookmark := Bookmark(descriptor)).begun:
                    self._start(bookmark)
                yield bookmark
        except Refusal:  # a refused link is an OSError too
            raise
        except OSError as error:
            raise unusable(error, self._workspace.dirs.runtime) from error

    def _start(self, bookmark: Bookmark) -> None:
        """Fill a new bookmark. If only the file was lost, the database still knows how far the follower had got."""
        with self._workspace.reading():
            journal = self._workspace.journal
            tracked = Tracked(journal.log, self._name)
            reached = tracked.position() or (journal.log.head() if self._from_now else 0)
            behind = set(journal.log.positions(before=reached + 1)).difference(tracked.returned())
            for stream, versions in journal.log.versions_of(behind).items():
                bookmark.add(stream, versions)
        bookmark.save()
        self._track(journal, reached)

    def _until(self, stop: Event) -> Generator[LogEntry, None, None]:
        level = None
        while not stop.is_set():
            try:
                with self._workspace.reading():
                    journal = self._workspace.journal
                    now = journal, journal.log.head(), journal.log.recounts()
                if now != level:
                    yield from self._due(0, stop)
                    level = now
            except locks.Busy:  # whoever is at work may end before it has caught up, so it is tried again
                pass
            except Refusal as refusal:  # such as preferences caught in the middle of an edit
                self._workspace.notify(str(refusal))
            stop.wait(_POLL_SECONDS)

    def _due(self, wait: float, stop: Event) -> Generator[LogEntry, None, None]:
        """Each event is marked as done when the next is asked for."""
        with self._turn(wait) as bookmark:
            while not (yield from self._pass(bookmark, stop)):
                pass

    def _pass(self, bookmark: Bookmark, stop: Event) -> Generator[LogEntry, None, bool]:
        """Go through the events that are there now, so that it ends even if the handler records more.

        It gives false if the database was replaced meanwhile, since positions then mean other events.
        """
        workspace = self._workspace
        with workspace.reading():
            journal = workspace.journal
            tracked = Tracked(journal.log, self._name)
            reached = tracked.position() or 0
            positions = [*tracked.returned(), *range(reached + 1, journal.log.head() + 1)]
        for start in range(0, len(positions), _PAGE):
            page = positions[start : start + _PAGE]
            with workspace.reading():
                if workspace.journal is not journal:
                    return False
                events = [
                    event
                    for event in tracked.counting(page)
                    if not bookmark.has(event.stream, event.version) or tracked.took_anothers_place(event)
                ]
                wanted = log.matching(workspace, types=self._types) | {"positions": [each.position for each in events]}
                entries = {entry["position"]: entry for entry in log.entries(journal, **wanted)}
            for event in events:
                if stop.is_set():
                    return True
                if entry := entries.get(event.position):
                    yield entry
                bookmark.add(event.stream, [event.version])
                if entry:
                    bookmark.save()
            bookmark.save()
            if page[-1] > reached:
                self._track(journal, page[-1])
        return True

    def _track(self, journal: Journal, position: int) -> None:
        with self._workspace.locked():
            if self._workspace.journal is journal:
                with journal.database.transaction(durable=False):
                    Tracked(journal.log, self._name).advance(position)


def _deliver(entries: Generator[LogEntry, None, None], handler: Handler) -> int:
    count = 0
    with closing(entries):
        for entry in entries:
            handler(entry)
            count += 1
    return count
