"""Signing this clone's own events as they are committed, where git signs the commit with an SSH key."""

from collections.abc import Callable, Collection
from typing import NamedTuple

from gsd_journal.adapters.disk import files
from gsd_journal.adapters.disk.event_files import EventFiles
from gsd_journal.adapters.git import holdings
from gsd_journal.domain.audit.redaction import Redactions
from gsd_journal.domain.core import limits
from gsd_journal.domain.core.envelope import Envelope
from gsd_journal.domain.core.errors import Unavailable
from gsd_journal.engine.audit import signatures
from gsd_journal.engine.audit.signatures import Covering
from gsd_journal.engine.core.branches.revision import EVENTS
from gsd_journal.engine.git.session import Session
from gsd_journal.journal.store.erasures import named
from gsd_journal.journal.sync import signature_file
from gsd_journal.journal.sync.signature_file import entry

_SIGNED_UP_TO = "signed up to"
"""The position up to which what the trunk holds has been looked at."""


class Unsigned(NamedTuple):
    name: str
    entries: set[str]


def in_root(session: Session) -> Unsigned | None:
    """Under the write lock: what the root's files hold of ours that none of its signatures lists."""
    folder, journal = EventFiles(session.dirs), session.workspace.journal
    return session.signing_key and _unsigned(
        session, journal.copy.unsent(), lambda found: signatures.covering_in(folder, found)
    )


def in_commit(session: Session, base: str, lacking: Collection[int]) -> Unsigned | None:
    """The same of a commit on top of `base`, which is to hold all events but these."""

    def covering(records: Collection[Envelope]) -> Covering:
        held = holdings.files(session.dirs.root, EVENTS, base)
        with holdings.reading(session.dirs.root, limits.JOURNAL_FILE) as content:
            return signatures.covering(held, lambda name: content(held[name]) or b"", records)

    return session.signing_key and _unsigned(session, lacking, covering)


def sign_root(session: Session) -> None:
    """The lock is not held while a passphrase is asked for."""
    if not session.signing_key:
        return
    workspace = session.workspace
    with workspace.locked():
        unsigned, head = in_root(session), workspace.journal.log.head()
    signed = file_for(session, unsigned)
    with workspace.locked():
        for path, data in signed.items():
            files.replace(session.git.top / path, data, session.dirs.runtime)
        if signed or not unsigned:
            workspace.journal.database.set_meta(_SIGNED_UP_TO, head)


def file_for(session: Session, unsigned: Unsigned | None) -> dict[str, bytes]:
    """By its path from the top of a checkout. A signature that cannot be made stops no commit."""
    if not (unsigned and session.signing_key):
        return {}
    statement = signature_file.statement(unsigned.entries)
    try:
        return {f"{session.plans}/journal/events/{unsigned.name}": statement + session.signing_key.sign(statement)}
    except Unavailable as error:
        session.notify(f"The events are not signed. {error} Once that is put right, run: gsd commit")
        return {}


def _unsigned(
    session: Session, lacking: Collection[int], covering: Callable[[Collection[Envelope]], Covering]
) -> Unsigned | None:
    """Our own events, and the lines that we have masked. What the trunk holds is looked at only once."""
    journal = session.workspace.journal
    log, streams = journal.log, journal.streams()
    looked_at = journal.database.get_meta(_SIGNED_UP_TO) or 0
    recent = {*journal.grounds.missing("trunk", looked_at), *range(looked_at + 1, log.head() + 1)}
    own = list(log.select(positions=log.written_in(streams, recent.difference(lacking))).values())
    masked = [*own, *(record for position, record in named(log, Redactions(own)) if position not in lacking)]
    wanted = {entry(each, each.hash): each for each in own} | {
        entry(each, each.masked): each for each in masked if each.masked
    }
    entries = wanted.keys() - covering(list(wanted.values())).keys() if wanted else set()
    return Unsigned(signature_file.name_for([wanted[each] for each in entries]), entries) if entries else None
