"""One live journal for several hosts. The server orders the commands; views and files stay local."""

import json
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from gsd_journal.adapters.preferences.preference_files import file_in
from gsd_journal.domain.core.errors import Refusal
from gsd_journal.engine.core import catch_up, server_consent
from gsd_journal.engine.core.workspace import Workspace
from gsd_journal.journal.store.codec import Unreadable, decode, verify
from gsd_journal.journal.store.event_log import Log
from gsd_journal.journal.sync.travelling_copy import Arrived

if TYPE_CHECKING:
    from gsd_journal.domain.core.event import Decider
    from gsd_journal.journal.postgres.server import Server
    from gsd_journal.journal.postgres.table import Rows
    from gsd_journal.journal.sync.verification import Vetted

R = TypeVar("R")
_OVERRIDDEN = "GSD_JOURNAL_URL is set, and overrides the preferences. Unset it, or change it to match."


class Unreached(Refusal):
    """This clone and the server could not be brought level."""


class _Bookmark(NamedTuple):
    """How far this clone and the server are known to hold the same events."""

    notification: int = 0
    hash: str = ""
    position: int = 0


def synchronise(workspace: Workspace, url: str, *, writing: bool) -> bool:
    """Under the lock: take in what other hosts recorded, and say whether there was any."""
    head = workspace.journal.log.head()
    try:
        server = _server(workspace, url)
        if _fetch(workspace, server) and not workspace.only_looking:
            with server.exclusively(patient=writing):
                _exchange(workspace, server)
    except Refusal as refusal:
        if writing or not workspace.journal.log.head():
            raise Unreached(f"{str(refusal).rstrip('.')}. Nothing was recorded.") from None
        workspace.notify(f"This may be stale. {refusal}")
    return workspace.journal.log.head() != head


def record(workspace: Workspace, url: str, rule: "Decider[R]") -> R:
    """Decide with the server's table held, so that a claim is atomic across hosts, and commit there first."""
    from gsd_journal.journal.postgres.server import Away

    server, journal = _server(workspace, url), workspace.journal
    with ExitStack() as holding:
        holding.enter_context(server.exclusively())
        _exchange(workspace, server)
        with journal.database.transaction():
            result, command = workspace.decide(rule)
            if command.events:
                last = server.append(command.events)
                try:
                    holding.close()
                except Away:
                    if not server.has_landed(last, command.events[-1][1]):
                        raise
                _keep(workspace, _Bookmark(last, command.last.hash, journal.log.head()))
    return result


def connect(workspace: Workspace) -> str:
    """Agree to the server that the preferences name, and come level with it."""
    url = workspace.preferences.journal.url
    if not url or url == "local":
        raise Refusal("The preferences name no journal server. To move the journal to one, run: gsd journal move URL")
    with workspace.locked():
        server_consent.give(workspace.dirs, url)
        workspace.catch_up(writing=True)
    if os.environ.get("GSD_JOURNAL_URL", url) != url:
        workspace.notify(_OVERRIDDEN)
    return _without_passwords(url)


def move(workspace: Workspace, destination: str) -> int:
    """Give the destination every event, and only then point the project at it."""
    from gsd_journal.adapters.preferences.writer import set_journal_url  # loads YAML and pydantic

    dirs, local = workspace.dirs, destination.strip().lower() == "local"
    public = None if local else _without_passwords(destination)
    with workspace.locked():
        if public and public == workspace.preferences.journal.url:
            server_consent.give(dirs, public)
        try:
            workspace.catch_up(writing=True)
        except Unreached as refusal:
            raise Refusal(
                f"{refusal} If that server is gone for good, pull the others' commits, and leave it with the events "
                "that are here: GSD_JOURNAL_URL=local gsd journal move local"
            ) from None
        if not local:
            synchronise(workspace, destination, writing=True)
        server_consent.give(dirs, public or "local")
        workspace.publish(ordinary=True)
        set_journal_url(file_in(dirs.gsd), public, dirs.runtime)
        if local and workspace.preferences.journal.url:  # the user's own preferences name a server
            set_journal_url(file_in(dirs.gsd), "local", dirs.runtime)
        if public and public != destination.rstrip("?&"):
            workspace.notify("The password was not saved. Give it in PGPASSWORD, ~/.pgpass or GSD_JOURNAL_URL.")
        if os.environ.get("GSD_JOURNAL_URL", destination) != destination:
            workspace.notify(_OVERRIDDEN)
        return workspace.journal.log.head()


def _without_passwords(url: str) -> str:
    with _needing_driver():
        from gsd_journal.journal.postgres.url import without_passwords
    return without_passwords(url)


@contextmanager
def _needing_driver() -> Iterator[None]:
    try:
        yield
    except ImportError:
        raise Refusal("A journal on PostgreSQL needs its driver. Install gsd-journal[postgres].") from None


def _server(workspace: Workspace, url: str) -> "Server":
    """The one way to a connection."""
    journal = workspace.journal
    if url == server_consent.awaited(workspace.dirs, workspace.preferences):
        raise Refusal(
            f"The repository names a journal server, {url}, that this clone has not agreed to, so it was not "
            "contacted. Run gsd journal connect if you trust it, or set GSD_JOURNAL_URL=local to work without it."
        )
    with _needing_driver():
        from gsd_journal.journal.postgres.server import Server
    if journal.server is None or journal.server.url != url:
        journal.server = Server(url, lambda stream: _is_ours(journal.log, stream))
    return journal.server


def _is_ours(log: Log, stream: str) -> bool | None:
    """A clone that has added nothing may yet join any project."""
    if log.last_version(stream):
        return True
    return False if log.select("type GLOB '*.added'", last=1) else None


def _exchange(workspace: Workspace, server: "Server") -> None:
    """With the table held: also hand the server what reached this clone by other ways, such as git."""
    from gsd_journal.journal.postgres.server import PAGE

    log, lacking, mark = workspace.journal.log, _fetch(workspace, server), None
    for start in range(0, len(lacking), PAGE):
        events = [(decode(line), line) for line in log.lines_at(lacking[start : start + PAGE])]
        mark = _Bookmark(server.append(events), events[-1][0].hash, log.head())
    if mark:  # if this is never committed, the bookmark names an event that the server lacks, and all is compared anew
        _keep(workspace, mark)


def _fetch(workspace: Workspace, server: "Server") -> list[int]:
    """Take in the server's new events, and give the positions of those here that it lacks."""
    journal = workspace.journal
    mark = _Bookmark(*json.loads(journal.database.get_meta("server") or "[]"))
    rows = server.page(mark.notification)
    if mark.notification and not (rows and rows[0][0] == mark.notification and mark.hash.encode() in rows[0][1][-70:]):
        mark, rows = _Bookmark(), server.page(0)  # another server, or one put back from a backup
    head = journal.log.head()
    unshared = set(range(mark.position + 1, head + 1))
    if not rows or rows[-1][0] == mark.notification:
        return sorted(unshared)

    from gsd_journal.journal.views.updater import ViewUpdater

    unrelated = not mark.notification and bool(journal.log.select("type GLOB '*.added'", last=1))
    with journal.database.transaction():  # one for all pages, as a page may end inside a command
        folder = ViewUpdater(journal.views, journal.log)
        for page in server.pages(rows):
            vetted = _vetted(journal.log, server, page)
            journal.store.take_in(vetted.new, folder)
            unshared -= set(vetted.held.values())
            unrelated = unrelated and not vetted.held
        if unrelated:
            raise Refusal(f"{server.name} holds another project's journal. Give each its own database or schema")
        catch_up.note_arrivals(workspace, Arrived(journal.log.head() - head, 0, folder.settle()))
        if not unshared:
            _keep(workspace, _Bookmark(page[-1][0], decode(page[-1][1]).hash, journal.log.head()))
    return sorted(unshared)


def _vetted(log: Log, server: "Server", rows: "Rows") -> "Vetted":
    from gsd_journal.journal.sync.verification import vet

    records, which = [], "An event"
    try:
        for notification, line in rows:
            which = f"Event {notification}"
            records.append((verify(line), line))
        which, vetted = "An event", vet(log, {"server": records})
        if vetted.refused:
            raise vetted.refused["server"]
    except Unreadable as error:
        raise Refusal(f"{which} on the journal server {server.name} was refused: {error}") from None
    return vetted


def _keep(workspace: Workspace, mark: _Bookmark) -> None:
    workspace.journal.database.set_meta("server", json.dumps(mark))
