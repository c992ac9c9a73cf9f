"""One live journal for several hosts. The server orders the commands; views and files stay local."""

import json
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from gsd_journal.adapters.preferences.model import Preferences
from gsd_journal.domain.core.errors import NeedsConsent, Refusal, Run, Unavailable, WrongState
from gsd_journal.engine.core import catch_up, server_consent
from gsd_journal.engine.core.open_journal import Journal
from gsd_journal.journal.store.appending import Command
from gsd_journal.journal.store.codec import Unreadable, decode, verify
from gsd_journal.journal.store.event_log import Log
from gsd_journal.journal.sync.travelling_copy import Arrived
from gsd_journal.journal.sync.verification import Vetted, vet
from gsd_journal.journal.views.updater import ViewUpdater

if TYPE_CHECKING:
    from gsd_journal.journal.postgres.server import Server
    from gsd_journal.journal.postgres.table import Rows

R = TypeVar("R")


class Unreached(Refusal):
    """This clone and the server could not be brought level. It has the code and the advice of its cause."""

    def __init__(self, cause: Refusal) -> None:
        super().__init__(f"{str(cause).rstrip('.')}. Nothing was recorded.")
        self.code, self.next = cause.code, cause.next  # type: ignore[misc]


class _Bookmark(NamedTuple):
    """How far this clone and the server are known to hold the same events."""

    notification: int = 0
    hash: str = ""
    position: int = 0


def synchronise(journal: Journal, preferences: Preferences, url: str, *, writing: bool, sending: bool = True) -> bool:
    """Under the lock: take in what other hosts recorded, and say whether there was any."""
    head = journal.log.head()
    try:
        server = _server(journal, preferences, url)
        if _fetch(journal, server) and sending:
            with server.exclusively(patient=writing):
                _exchange(journal, server)
    except Refusal as refusal:
        if writing or not journal.log.head():
            raise Unreached(refusal) from None
        journal.notify(f"This may be stale. {refusal}")
    return journal.log.head() != head


def record(journal: Journal, preferences: Preferences, url: str, decide: Callable[[], tuple[R, Command]]) -> R:
    """Decide with the server's table held, so that a claim is atomic across hosts, and commit there first."""
    from gsd_journal.journal.postgres.server import Away

    server = _server(journal, preferences, url)
    with ExitStack() as holding:
        holding.enter_context(server.exclusively())
        _exchange(journal, server)
        with journal.database.transaction():
            result, command = decide()
            if command.events:
                last = server.append(command.events)
                try:
                    holding.close()
                except Away:
                    if not server.has_landed(last, command.events[-1][1]):
                        raise
                _keep(journal, _Bookmark(last, command.last.hash, journal.log.head()))
    return result


@contextmanager
def needing_driver() -> Iterator[None]:
    try:
        yield
    except ImportError:
        raise Unavailable("A journal on PostgreSQL needs its driver. Install gsd-journal[postgres].") from None


def _server(journal: Journal, preferences: Preferences, url: str) -> "Server":
    """The one way to a connection."""
    if url == server_consent.awaited(journal.dirs, preferences):
        raise NeedsConsent(
            f"The repository names a journal server, {url}, that this clone has not agreed to, so it was not "
            "contacted. Run ",
            Run("gsd journal connect"),
            " if you trust it, or set GSD_JOURNAL_URL=local to work without it.",
        )
    with needing_driver():
        from gsd_journal.journal.postgres.server import Server
    if journal.server is None or journal.server.url != url:
        journal.server = Server(url, lambda stream: _is_ours(journal.log, stream))
    return journal.server


def _is_ours(log: Log, stream: str) -> bool | None:
    """A clone that has added nothing may yet join any project."""
    if log.last_version(stream):
        return True
    return False if log.positions(types=["*.added"], last=1) else None


def _exchange(journal: Journal, server: "Server") -> None:
    """With the table held: also hand the server what reached this clone by other ways, such as git."""
    from gsd_journal.journal.postgres.server import PAGE

    log, lacking, mark = journal.log, _fetch(journal, server), None
    for start in range(0, len(lacking), PAGE):
        events = [(decode(line), line) for line in log.lines_at(lacking[start : start + PAGE])]
        mark = _Bookmark(server.append(events), events[-1][0].hash, log.head())
    if mark:  # if this is never committed, the bookmark names an event that the server lacks, and all is compared anew
        _keep(journal, mark)


def _fetch(journal: Journal, server: "Server") -> list[int]:
    """Take in the server's new events, and give the positions of those here that it lacks."""
    mark = _Bookmark(*json.loads(journal.database.get_meta("server") or "[]"))
    rows = server.page(mark.notification)
    if mark.notification and not (rows and rows[0][0] == mark.notification and mark.hash.encode() in rows[0][1][-70:]):
        mark, rows = _Bookmark(), server.page(0)  # another server, or one put back from a backup
    head = journal.log.head()
    unshared = set(range(mark.position + 1, head + 1))
    if not rows or rows[-1][0] == mark.notification:
        return sorted(unshared)

    unrelated = not mark.notification and bool(journal.log.positions(types=["*.added"], last=1))
    with journal.database.transaction():  # one for all pages, as a page may end inside a command
        updater = ViewUpdater(journal.views, journal.log)
        for page in server.pages(rows):
            vetted = _vetted(journal.log, server, page)
            updater.take_in(vetted.new)
            unshared -= set(vetted.held.values())
            unrelated = unrelated and not vetted.held
        if unrelated:
            raise WrongState(f"{server.name} holds another project's journal. Give each its own database or schema")
        catch_up.note_arrivals(journal, Arrived(journal.log.head() - head, 0, updater.finish()))
        if not unshared:
            _keep(journal, _Bookmark(page[-1][0], decode(page[-1][1]).hash, journal.log.head()))
    return sorted(unshared)


def _vetted(log: Log, server: "Server", rows: "Rows") -> Vetted:
    records, which = [], "An event"
    try:
        for notification, line in rows:
            which = f"Event {notification}"
            records.append((verify(line), line))
        which, vetted = "An event", vet(log, {"server": records})
        if vetted.refused:
            raise vetted.refused["server"]
    except Unreadable as error:
        raise type(error)(f"{which} on the journal server {server.name} was refused: {error}") from None
    return vetted


def _keep(journal: Journal, mark: _Bookmark) -> None:
    journal.database.set_meta("server", json.dumps(mark))
