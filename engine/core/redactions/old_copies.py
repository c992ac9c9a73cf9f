"""Keeping a secret from coming back as a Rule, out of a KNOWLEDGE.md from before its redaction."""

from contextlib import suppress

from gsd_journal.adapters.git import holdings, traces
from gsd_journal.domain.audit.secret import Secret
from gsd_journal.domain.core import limits
from gsd_journal.domain.core.envelope import Envelope
from gsd_journal.domain.core.items import KNOWLEDGE
from gsd_journal.engine.core.branches.revision import EVENTS
from gsd_journal.engine.core.open_journal import Journal
from gsd_journal.journal.store.codec import Unreadable
from gsd_journal.journal.store.erasures import Erasures
from gsd_journal.journal.sync import event_file


def secret(journal: Journal) -> Secret:
    """This clone no longer knows the secret. But where git has an old copy of the file, it has the old events too."""
    erasures, root, originals = Erasures(journal.log), journal.dirs.root, list[Envelope]()
    hashes = [record.hash for record in erasures.named().values() if record.kind in (*KNOWLEDGE, "notes")]
    if not (hashes and journal.dirs.top):
        return Secret(())
    with holdings.reading(root, limits.JOURNAL_FILE) as content:
        for blob in {each.blob for each in traces.versions(root, EVENTS, holding=hashes)}:
            with suppress(Unreadable):
                originals += filter(erasures.masked, (record for record, _ in event_file.parse(content(blob) or b"")))
    return Secret.named_by(erasures.redactions, originals)
