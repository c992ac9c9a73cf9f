"""Signing this clone's own events as they are committed, where git signs the commit with an SSH key."""

from collections.abc import Callable, Collection
from typing import NamedTuple

from gsd_journal.adapters.disk import files
from gsd_journal.adapters.disk.event_files import EventFiles
from gsd_journal.adapters.git import holdings, traces
from gsd_journal.domain.core.envelope import Envelope
from gsd_journal.domain.core.errors import Unavailable
from gsd_journal.engine.audit import signatures
from gsd_journal.engine.audit.signatures import Covering
from gsd_journal.engine.core.branches import sighting
from gsd_journal.engine.core.branches.revision import EVENTS
from gsd_journal.engine.git.session import Session
from gsd_journal.journal.sync import signature_file
from gsd_journal.journal.sync.signature_file import entry

_SIGNED_UP_TO = "signed up to"
"""The position up to which what the trunk holds has been looked at."""


class Unsigned(NamedTuple):
    """What a commit is to hold that none of its signatures lists."""

    own: list[Envelope]
    borrowed: dict[str, bytes]
    """By name, the signatures on other branches that cover its teammates' events."""

    def __bool__(self) -> bool:
        return any(self)


def in_root(session: Session) -> Unsigned:
    """Under the write lock."""
    folder, journal = EventFiles(session.dirs), session.workspace.journal
    return _unsigned(session, journal.copy.unsent, lambda records: signatures.covering_in(folder, records))


def in_commit(session: Session, base: str, lacking: Callable[[], Collection[int]]) -> Unsigned:
    """The same of a commit on top of `base`, which is to hold all events but these."""
    root = session.dirs.root
    return _unsigned(
        session, lacking, lambda records: signatures.covering_among(root, holdings.files(root, EVENTS, base), records)
    )


def sign_root(session: Session) -> None:
    """The lock is not held while a passphrase is asked for."""
    if not session.signing_key:
        return
    workspace = session.workspace
    with workspace.locked():
        unsigned, head = in_root(session), workspace.journal.log.head()
    signed = files_for(session, unsigned)
    with workspace.locked():
        for path, data in signed.items():
            files.replace(session.git.top / path, data, session.dirs.runtime)
        if len(signed) == len(unsigned.borrowed) + bool(unsigned.own):
            workspace.journal.database.set_meta(_SIGNED_UP_TO, head)


def files_for(session: Session, unsigned: Unsigned) -> dict[str, bytes]:
    """By their paths from the top of a checkout. A signature that cannot be made stops no commit."""
    found = dict(unsigned.borrowed)
    if unsigned.own and session.signing_key:
        statement = signature_file.statement(map(entry, unsigned.own))
        try:
            found[signature_file.name_for(unsigned.own)] = statement + session.signing_key.sign(statement)
        except Unavailable as error:
            session.notify(f"The events are not signed. {error} Once that is put right, run: gsd commit")
    return {f"{session.plans}/journal/events/{name}": data for name, data in found.items()}


def _unsigned(
    session: Session, lacking: Callable[[], Collection[int]], covering: Callable[[Collection[Envelope]], Covering]
) -> Unsigned:
    """Of what the trunk holds, only our own is looked at, and only once."""
    if not session.signing_key:
        return Unsigned([], {})
    journal, absent = session.workspace.journal, lacking()
    log, looked_at = journal.log, journal.database.get_meta(_SIGNED_UP_TO) or 0
    unmerged = journal.grounds.missing("trunk", log.head()).difference(absent)
    ours = log.written_in(journal.streams(), unmerged | set(range(looked_at + 1, log.head() + 1)).difference(absent))
    records = log.select(positions=ours | (unmerged - journal.grounds.among(unmerged, "fetched")))
    covered = covering(records.values()) if records else {}
    bare = {position: record for position, record in records.items() if entry(record) not in covered}
    theirs = [record for position, record in bare.items() if position not in ours]
    return Unsigned([record for position, record in bare.items() if position in ours], _borrowed(session, theirs))


def _borrowed(session: Session, records: list[Envelope]) -> dict[str, bytes]:
    """Work that is taken over or adopted comes without its branch, and so without its author's signatures."""
    if not records:
        return {}
    root, trunk = session.dirs.root, sighting.last(session.workspace.journal).tips.values()
    blobs = {each.path.rpartition("/")[2]: each.blob for each in traces.versions(root, EVENTS, beyond=trunk)}
    listing = signatures.covering_among(root, blobs, records).values()
    return {name: b"".join(signature) for by_name in listing for name, signature in by_name.items()}
