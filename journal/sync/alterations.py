"""What is wrong with a set of events, by themselves and against the lines that stood there before."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from gsd_journal.domain.audit import masks
from gsd_journal.domain.audit.redaction import Redactions
from gsd_journal.domain.core.envelope import Envelope
from gsd_journal.journal.store.masked_lines import masked, same_event
from gsd_journal.journal.sync.verification import EventKey, key

Copies = Mapping[EventKey, Sequence[Envelope]]
EXPOSED, REMOVED = "still shows what was redacted", "was removed"


class Alteration(NamedTuple):
    record: Envelope
    problem: str


def by_place(records: Iterable[Envelope]) -> Copies:
    found = defaultdict(list)
    for record in records:
        found[key(record)].append(record)
    return dict(found)


def neighbours(records: Iterable[Envelope]) -> set[EventKey]:
    """The places that `misfits` has to know of."""
    return {(record.stream, record.version + step) for record in records for step in (-1, 0, 1)}


def misfits(records: Iterable[Envelope], held: Copies, redactions: Redactions) -> Iterator[Alteration]:
    """Those that contradict another copy, their stream's chain, or the redactions. A gap in a stream is normal."""
    for record in records:
        before, same, after = (held.get((record.stream, record.version + step), ()) for step in (-1, 0, 1))
        if not all(same_event(record, other) for other in same):
            yield Alteration(record, "differs from another copy of that event")
        elif any(each.hash != record.previous for each in before) or any(
            each.previous != record.hash for each in after
        ):
            yield Alteration(record, "does not fit its stream's hash chain")
        elif record.masked and not masks.covers(redactions.ranges(record), masks.applied(record)):
            yield Alteration(record, "has masks that no redaction asks for")


def exposures(records: Iterable[Envelope], redactions: Redactions) -> Iterator[Alteration]:
    return (Alteration(each, EXPOSED) for each in records if masked(each, redactions.ranges(each)))


def losses(earlier: Iterable[Envelope], held: Copies) -> Iterator[Alteration]:
    """Those that are no longer there as they were. Masks aside, an event never changes."""
    for record in earlier:
        if not (copies := held.get(key(record))):
            yield Alteration(record, REMOVED)
        elif not all(same_event(record, copy) for copy in copies):
            yield Alteration(record, "was altered, by more than a mask" if copies[0].masked else "was altered")
        elif any(not masks.covers(masks.applied(copy), masks.applied(record)) for copy in copies):
            yield Alteration(record, "has lost a mask")
