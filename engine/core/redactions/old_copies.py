"""Keeping a secret from coming back as a Rule, out of a KNOWLEDGE.md from before its redaction.

This clone no longer knows the secret, and has two ways to tell it: git may still have the events as they were, and a
guess can be held against an event's first hash.
"""

from collections.abc import Iterator
from contextlib import suppress

from gsd_journal.adapters.git import holdings, traces
from gsd_journal.domain.audit import guessing
from gsd_journal.domain.audit.secret import Secret
from gsd_journal.domain.core import limits
from gsd_journal.domain.core.envelope import Envelope
from gsd_journal.domain.core.items import KNOWLEDGE
from gsd_journal.engine.core.branches.revision import EVENTS
from gsd_journal.engine.core.open_journal import Journal
from gsd_journal.journal.store.codec import Unreadable, first_hash
from gsd_journal.journal.store.erasures import Erasures
from gsd_journal.journal.sync import event_file
from gsd_journal.projections.documents import knowledge_reader
from gsd_journal.projections.markdown.markup import normalise


def secret(journal: Journal, text: str) -> Secret:
    erasures = Erasures(journal.log)
    if not (masked := [record for record in erasures.named().values() if record.kind in (*KNOWLEDGE, "notes")]):
        return Secret(())
    entries = knowledge_reader.read(text := normalise(text)).entries
    words = "\n".join([text, *(cell for entry in entries for cell in (entry.text, *entry.details.values()))])
    guesses = (each for record in masked for each in guessing.originals(record, words))
    guessed = (each._replace(extra=None) for each in guesses if first_hash(each) == each.hash)
    return Secret.named_by(erasures.redactions, [*guessed, *_in_git(journal, [record.hash for record in masked])])


def _in_git(journal: Journal, hashes: list[str]) -> Iterator[Envelope]:
    root = journal.dirs.root
    if blobs := {each.blob for each in traces.versions(root, EVENTS, holding=hashes)}:
        with holdings.reading(root, limits.JOURNAL_FILE) as content:
            for blob in blobs:
                with suppress(Unreadable):
                    yield from (record for record, _ in event_file.parse(content(blob) or b"") if record.hash in hashes)
