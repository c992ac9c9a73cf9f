"""Making a masked line, and holding one against another copy of its event."""

from collections.abc import Iterable

from gsd_journal.domain.audit import masks
from gsd_journal.domain.audit.masks import Misfit, Range
from gsd_journal.domain.core.envelope import Envelope
from gsd_journal.journal.store.codec import SealedEvent, Unreadable, seal_masked
from gsd_journal.journal.store.upcasting import event_of


def masked(record: Envelope, ranges: Iterable[Range]) -> SealedEvent | None:
    """The event with these ranges masked too. Nothing if they are already, or if it could not be read with them."""
    try:
        own = masks.applied(record)
        if (every := masks.joined([*own, *ranges])) == own:
            return None
        sealed = seal_masked(record._replace(data=masks.masked_data(record, every)), every)
        event_of(sealed[0])
    except (ValueError, Unreadable):
        return None
    return sealed


def require_honest(record: Envelope) -> None:
    """A masked line has its masks where it says, and only in free text."""
    try:
        if record.masked:
            masks.masked_data(record, ())
    except Misfit:
        raise Unreadable(f"it was altered: the masks of its {record.type} are not where it says") from None


def same_event(one: Envelope, other: Envelope) -> bool:
    """Whether two lines differ by nothing but masks. A masked line's `hash` is only its own word."""
    if one.hash != other.hash or one.masked == other.masked:
        return one.hash == other.hash
    try:
        every = masks.joined([*masks.applied(one), *masks.applied(other)])
        first, second = (
            seal_masked(each._replace(data=masks.masked_data(each, every)), every) for each in (one, other)
        )
    except ValueError:
        return False
    return first[1] == second[1]
