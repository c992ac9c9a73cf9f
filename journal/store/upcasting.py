"""From a stored record to today's event, whichever schema version it was written in."""

from gsd_journal.domain.core.envelope import Envelope
from gsd_journal.domain.core.event import Event, Unknown, class_of, event_class
from gsd_journal.domain.core.values import BadValue
from gsd_journal.journal.store.codec import FORMAT, UPGRADE, TooNew, Unreadable


def event_of(record: Envelope) -> Event:
    if (known := class_of(record)) is None:
        if record.optional:
            return Unknown()
        raise TooNew(f"{record.type[:60]!r} (schema {record.schema}) is an event of a newer gsd-journal. {UPGRADE}")
    try:
        return known.restore(record.data, record.schema)
    except BadValue as error:
        raise Unreadable(f"the {'.'.join(map(str, error.place))} of its {record.type} {error.problem}") from None


def format_of(record: Envelope) -> int:
    """The oldest format that can hold an event."""
    known = None if record.extra or record.schema > 1 else event_class(record.type)
    return known.since if known and known.fits_format_1(record.data) else FORMAT
