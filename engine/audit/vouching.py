"""Who vouches for this clone's events: by the root's signature files, and the signers that the trunk allows."""

from collections.abc import Collection

from gsd_journal.adapters.disk import files
from gsd_journal.adapters.disk.event_files import EventFiles
from gsd_journal.adapters.git import saved_answers
from gsd_journal.domain.core.envelope import Envelope
from gsd_journal.domain.core.errors import Unavailable
from gsd_journal.domain.core.items import PROJECT
from gsd_journal.engine.core.branches import sighting
from gsd_journal.engine.core.open_journal import Journal
from gsd_journal.engine.core.writer import now
from gsd_journal.journal.sync.signature_file import SUFFIX


def signed_by(journal: Journal, records: Collection[Envelope]) -> list[str | None]:
    """The principal for each, if it has one."""
    nobody: list[str | None] = [None] * len(records)
    trunk = next(iter(sighting.last(journal).tips.values()), "")
    names = files.names(journal.dirs.events) if trunk and records else ()
    if not (journal.dirs.git_dir and any(name.endswith(SUFFIX) for name in names)):
        return nobody
    from gsd_journal.domain.audit.redaction import TYPE, Redactions
    from gsd_journal.engine.audit import signatures

    redactions = Redactions(journal.log.with_aside().select(item=PROJECT, types=[TYPE]).values())
    if not (covering := signatures.covering_in(EventFiles(journal.dirs), [*records, *redactions.records])):
        return nobody
    signers = signatures.signers_at(journal.dirs.root / ".gsd", trunk)
    terms = [signers, now()[:13] if "valid-" in signers.lower() else ""]  # a key may expire
    note = journal.dirs.git_dir / "gsd" / "signatures"
    verdicts: dict[str, bool] = saved_answers.recall(note, terms) or {}
    known, vouchers = len(verdicts), signatures.Vouchers(covering, signers, redactions, verdicts)
    try:
        found = list(map(vouchers.of, records))
    except Unavailable as refusal:
        journal.notify(f"No signature was checked. {refusal}")
        return nobody
    if len(verdicts) > known:
        saved_answers.save(note, terms, verdicts)
    return found
