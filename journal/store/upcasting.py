"""From a stored record to today's event, whichever schema version it was written in."""

from gsd_journal.domain.core.envelope import Envelope
from gsd_journal.domain.core.event import Event, event_class
from gsd_journal.domain.core.values import BadValue
from gsd_journal.journal.store.codec import UPGRADE, TooNew, Unreadable


def event_of(record: Envelope) -> Event:
    known = event_class(record.type)
    if known is None or record.schema > known.schema_version:
        raise TooNew(f"{record.type[:60]!r} (schema {record.schema}) is an event of a newer gsd-journal. {UPGRADE}")
    try:
        return known.restore(record.data, record.schema)
    except BadValue as error:
        raise Unreadable(f"the {'.'.join(map(str, error.place))} of its {record.type} {error.problem}") from None
