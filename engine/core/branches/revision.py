"""The journal that a commit holds, as a moment to read. Nothing of it is taken in."""

from gsd_journal.adapters.git import holdings
from gsd_journal.domain.core import limits
from gsd_journal.domain.core.envelope import Envelope
from gsd_journal.engine.core.open_journal import Journal
from gsd_journal.journal.store.codec import Unreadable, decode
from gsd_journal.journal.store.event_log import Log
from gsd_journal.journal.store.grounds import Ground
from gsd_journal.journal.store.masked_lines import same_event
from gsd_journal.journal.store.upcasting import event_of
from gsd_journal.journal.sync import event_file
from gsd_journal.journal.views.moment import Moment

EVENTS = ".gsd/journal/events"
_BY_BLOB: tuple[Ground, ...] = ("trunk", "fetched", "branch")


def files_of(journal: Journal, commit: str, since: str = "") -> dict[str, str]:
    """The names of its journal files by their object ids; with `since`, of those that differ from that commit's."""
    listed = holdings.files(journal.dirs.root, EVENTS, commit, since=since).items()
    return {blob: name for name, blob in listed if name.endswith(".jsonl") and "/" not in name}


def content_or_refusal(data: bytes | None) -> bytes:
    if data is None:
        raise Unreadable(f"it is not in this clone, or is larger than {limits.spell(limits.JOURNAL_FILE)}")
    return data


def moment_of(journal: Journal, files: dict[str, str]) -> tuple[Moment, dict[str, Unreadable]]:
    """The events in these files, and by name the files that cannot be read.

    A file is known by its content. Its name may be that of one which the checkout has, with other events in it.
    """
    log, known = journal.log, {blob for kind in _BY_BLOB for blob in journal.grounds.keys(kind)}
    later, unread = journal.grounds.lacking(_BY_BLOB, log.head(), files), [blob for blob in files if blob not in known]
    foreign: dict[str, Envelope] = {}
    refused = {}
    with holdings.reading(journal.dirs.root, limits.JOURNAL_FILE) as content:
        for blob in unread:
            try:
                placed = [(log.place_of(each), each) for each, _ in event_file.parse(content_or_refusal(content(blob)))]
                _require_true_masks(log, placed)
                new = {record.hash: record for position, record in placed if not position and event_of(record)}
            except Unreadable as error:
                refused[files[blob]] = error
            else:
                foreign |= new
                later.difference_update(position for position, _ in placed)
    return Moment(later, list(foreign.values())), refused


def _require_true_masks(log: Log, placed: list[tuple[int | None, Envelope]]) -> None:
    """A masked line passes for the event that we have, so it must not say anything else."""
    for position, record in placed:
        if position and record.masked and not same_event(record, decode(*log.lines_at([position]))):
            raise Unreadable(f"it was altered: its {record.type} differs from ours by more than masks")
