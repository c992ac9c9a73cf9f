"""One live journal for several hosts. The server orders the commands; views and files stay local."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from gsd_journal.adapters.preferences.model import Preferences
from gsd_journal.domain.core.envelope import Envelope
from gsd_journal.domain.core.errors import NeedsConsent, Refusal, Run, Unavailable, WrongState
from gsd_journal.engine.core import server_consent
from gsd_journal.engine.core.branches import counting, notices
from gsd_journal.engine.core.open_journal import Journal
from gsd_journal.engine.core.redactions import progress
from gsd_journal.engine.core.redactions.progress import Residue
from gsd_journal.journal.store.appending import Command
from gsd_journal.journal.store.codec import Unreadable, decode, verify
from gsd_journal.journal.store.erasures import Erasures
from gsd_journal.journal.store.event_log import Log
from gsd_journal.journal.store.grounds import ACCEPTED
from gsd_journal.journal.sync.foundations import foundations
from gsd_journal.journal.sync.recount import Recount
from gsd_journal.journal.sync.verification import Vetted, vet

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
    """The last of the server's events that this clone is known to hold."""

    notification: int = 0
    hash: str = ""
    position: int = 0
    """Release 1.0 noted up to where the server has this clone's events, which their grounds now say."""


def synchronise(journal: Journal, preferences: Preferences, url: str, *, writing: bool, sending: bool = True) -> bool:
    """Under the lock: take in what other hosts recorded, and say whether there was any."""
    before = journal.log.recounts()
    try:
        server = _server(journal, preferences, url)
        if _fetch(journal, preferences, server) and sending:
            with server.exclusively(patient=writing):
                _exchange(journal, preferences, server)
    except Refusal as refusal:
        if writing or not journal.log.head():
            raise Unreached(refusal) from None
        journal.notify(f"This may be stale. {refusal}")
    return journal.log.recounts() != before


def record(journal: Journal, preferences: Preferences, url: str, decide: Callable[[], tuple[R, Command]]) -> R:
    """Decide with the server's table held, so that a claim is atomic across hosts, and commit there first."""
    from gsd_journal.journal.postgres.server import Away

    server = _server(journal, preferences, url)
    with ExitStack() as holding:
        holding.enter_context(server.exclusively())
        _exchange(journal, preferences, server)
        with journal.database.transaction():
            head = journal.log.head()
            result, command = decide()
            if command.events:
                positions = range(head + 1, journal.log.head() + 1)
                _require_shared_foundations(journal, journal.log.select(after=head))
                last = server.append(command.events)
                try:
                    holding.close()
                except Away:
                    if not server.has_landed(last, command.events[-1][1]):
                        raise
                _keep(journal, _Bookmark(last, command.last.hash), positions)
    return result


def erase(journal: Journal, preferences: Preferences, url: str) -> None:
    """Mask the server's own lines, which may have another host's masks already."""
    server, erasures = _server(journal, preferences, url), Erasures(journal.log)
    with server.exclusively():
        server.replace_lines(erasures.redactions.places, lambda line: erasures.masked(verify(line)))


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


def _require_shared_foundations(journal: Journal, command: Mapping[int, Envelope]) -> None:
    needed = foundations(journal.views, journal.log, command)
    if visiting := needed - journal.grounds.among(needed, *ACCEPTED):
        raise WrongState(
            f"Nothing was recorded. That builds on {notices.counted(journal, visiting) or 'work'} that only this "
            "checkout holds, and the server's other hosts would not have that. Merge this branch first, or share its "
            "plan with: ",
            Run("gsd adopt HEAD"),
        )


def _exchange(journal: Journal, preferences: Preferences, server: "Server") -> None:
    """With the table held: also hand the server what reached this clone by other ways, such as git."""
    from gsd_journal.journal.postgres.server import PAGE

    log, lacking, mark = journal.log, _fetch(journal, preferences, server), None
    for start in range(0, len(lacking), PAGE):
        events = [(decode(line), line) for line in log.lines_at(lacking[start : start + PAGE])]
        mark = _Bookmark(server.append(events), events[-1][0].hash)
    if mark:  # if this is never committed, the bookmark names an event that the server lacks, and all is compared anew
        with journal.database.transaction():
            _keep(journal, mark, lacking)


def _fetch(journal: Journal, preferences: Preferences, server: "Server") -> list[int]:
    """Take in the server's new events, and give the positions of those here that it lacks and should have."""
    mark = _Bookmark(*json.loads(journal.database.get_meta("server") or "[]"))
    rows = server.page(mark.notification)
    continued = rows and rows[0][0] == mark.notification and mark.hash.encode() in rows[0][1][-70:]
    with journal.database.transaction():  # one for all pages, as a page may end inside a command
        recount = journal.recount()
        if mark.notification and not continued:  # another server, or one put back from a backup
            had = journal.grounds.withdraw("server", [""])
            recount.adopt(had - journal.grounds.among(had, *ACCEPTED))
            mark, rows = _Bookmark(), server.page(0)
            _keep(journal, mark, ())
            progress.leave(journal, Residue.SERVER if journal.log.binding_redactions() else Residue(0))
        elif mark.position:
            _keep(journal, mark._replace(position=0), range(1, mark.position + 1))
        if rows and rows[-1][0] != mark.notification:
            _take_in(journal, recount, server, rows, first=not mark.notification)
            counting.note_changes(journal, recount.finish(), preferences.git)
    unshared = journal.grounds.missing("server", journal.log.head())
    return sorted(journal.grounds.among(unshared - journal.log.aside.among(unshared), *ACCEPTED))


def _take_in(journal: Journal, recount: Recount, server: "Server", rows: "Rows", *, first: bool) -> None:
    unrelated = first and bool(journal.log.positions(types=["*.added"], last=1))
    for page in server.pages(rows):
        vetted = _vetted(journal.log, server, page)
        held = {*recount.updater.take_in(vetted.new, vetted.yielding), *vetted.held.values()}
        recount.give("server", "", held - journal.grounds.among(held, "server"))
        unrelated = unrelated and not vetted.held
    if unrelated:
        raise WrongState(f"{server.name} holds another project's journal. Give each its own database or schema")
    _keep(journal, _Bookmark(page[-1][0], decode(page[-1][1]).hash), ())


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


def _keep(journal: Journal, mark: _Bookmark, sent: Iterable[int]) -> None:
    journal.grounds.give("server", "", sent)
    journal.database.set_meta("server", json.dumps(mark))
