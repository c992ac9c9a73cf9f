"""Carrying out the redactions that bind this clone. Call these under the write lock.

Only the unmasked events know the text. So it is first taken out of all else, and they go last: wherever the process is
killed, the next command finds what is left to do.
"""

from collections.abc import Iterable
from contextlib import suppress
from itertools import chain

from gsd_journal.domain.audit import masks, redaction
from gsd_journal.domain.audit.redaction import Occurrence
from gsd_journal.domain.audit.secret import Secret
from gsd_journal.domain.core.envelope import Envelope
from gsd_journal.domain.core.errors import Refusal
from gsd_journal.engine.core import catch_up, spare_sync
from gsd_journal.engine.core.open_journal import Journal
from gsd_journal.engine.core.pending_render import PendingRender
from gsd_journal.engine.core.redactions import own_files, progress
from gsd_journal.engine.core.redactions.progress import Residue
from gsd_journal.engine.core.writer import Writer
from gsd_journal.journal.store import masked_lines
from gsd_journal.journal.store.codec import decode
from gsd_journal.journal.store.erasures import Erasures, Exposed


def catch_up_with_redactions(writer: Writer) -> bool:
    """Erase what has come to be redacted, and say whether that took a redaction of our own.

    The redactor could name only the events that they had. Any other that repeats the text is redacted from here.
    """
    journal, more = writer.journal, 0
    try:
        erasures = _binding(journal)
        if exposed := erasures.exposed():
            secret = Secret.named_by(erasures.redactions, [each.record for each in exposed])
            reports, found = own_files.reports(journal.dirs, secret), unnamed(journal, secret)
            erase(writer, secret, found)
            more = len(found)
            _tell(writer, erasures, exposed, more, bool(reports))
        progress.note_level(journal)
        clear_residue(writer)
    except Refusal as refusal:
        writer.notify(f"A redaction is not yet carried out here, and the next command tries again. {refusal}")
    return bool(more)


def erase(writer: Writer, secret: Secret, found: list[Occurrence]) -> None:
    """Mask it wherever this clone holds it, after a redaction of what `unnamed` has found."""
    journal = writer.journal
    if found:
        writer.record(lambda _: redaction.redact(found))
    own_files.clear(journal, secret)
    with journal.database.transaction():
        if exposed := _binding(journal).exposed():
            journal.log.replace_lines({each.position: each.masked_line for each in exposed})
            journal.written.forget_snapshots()
            catch_up.replay_views(journal)
            journal.copy.note_exposed([each.position for each in exposed])
            own_files.mask_documents(journal, secret)
            journal.mark_pending(PendingRender.RECOUNTED)
        progress.leave(journal, ~Residue(0))


def unnamed(journal: Journal, secret: Secret, others: Iterable[Envelope] = ()) -> list[Occurrence]:
    """Of this clone's events, counting or not, and these others: those that show it where no redaction names it."""
    redactions, stored = Erasures(journal.log).redactions, (decode(line) for _, line in journal.log.lines())
    found: dict[tuple[str, str], Occurrence] = {}
    for record in chain(stored, others) if secret else ():
        ranges, known = secret.ranges_in(record), redactions.ranges(record)
        if not masks.covers(known, ranges) and (masked := masked_lines.masked(record, [*known, *ranges])):
            found.setdefault((record.order, record.hash), Occurrence(record, ranges, masked[0].masked))
    return list(found.values())


def clear_residue(writer: Writer) -> None:
    """What holds the old lines, although no query reaches them. None of this needs the text."""
    journal, left = writer.journal, progress.residue(writer.journal)
    if Residue.SPARE_COPY in left:
        with suppress(OSError):  # as in a sandbox, which leaves it to a later command
            spare_sync.write_anew(journal)
            progress.cleared(journal, Residue.SPARE_COPY)
    if Residue.FREE_PAGES in left:
        journal.database.drop_free_pages()
        progress.cleared(journal, Residue.FREE_PAGES)
    if Residue.WRITE_AHEAD_LOG in left:
        if journal.database.empty_log(patient=Residue.FREE_PAGES in left):
            progress.cleared(journal, Residue.WRITE_AHEAD_LOG)
        else:
            writer.notify(
                "Another program is reading the database, so its log still holds redacted text. The first command "
                "after that program has finished clears it."
            )
    if Residue.SERVER in left:
        if url := writer.preferences.journal_url:
            from gsd_journal.engine.core import postgres_sync

            postgres_sync.erase(journal, writer.preferences, url)
        progress.cleared(journal, Residue.SERVER)


def _binding(journal: Journal) -> Erasures:
    with journal.database.transaction():
        return Erasures.binding(journal.log, journal.streams())


def _tell(writer: Writer, erasures: Erasures, exposed: list[Exposed], more: int, reports: bool) -> None:
    theirs = (record for each in exposed for record in erasures.redactions.naming(each.record))
    actors = ", ".join(sorted({record.actor[:40] for record in theirs}))
    said = f"Masked what {actors} redacted, in {len(exposed):,} event{'s' * (len(exposed) > 1)}."
    if reports:
        said += " The reports that showed it are deleted, and gsd report writes them again."
    if more:
        said += f" It stood in {more:,} more here, now redacted too. To pass that on, run: gsd commit"
    writer.notify(said)
