"""The event that has a secret masked. It names ranges, and so holds neither the secret nor any new text."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Annotated, Any

from gsd_journal.domain.audit.masks import Range, is_range, joined
from gsd_journal.domain.core.envelope import Envelope
from gsd_journal.domain.core.event import Deciding, Event
from gsd_journal.domain.core.items import PROJECT
from gsd_journal.domain.core.model import Model
from gsd_journal.domain.core.values import Uid, matching, such_that

TYPE = "project.redacted"


class Masking(Model):
    """What is to be masked in one event."""

    stream: Uid
    version: Annotated[int, such_that(lambda version: 0 < version < 10**12, "is no event's version")]
    hash: Annotated[str, matching(r"[0-9a-f]{64}")]
    ranges: list[Annotated[list[int], such_that(is_range, "should be a string's number, a start and a later end")]]


class Redacted(Event):
    verb = "redacted"
    kinds = ("project",)
    since = 2
    irreversible = ("A redaction cannot be undone, since its text is gone. To have that back, write it again.",)
    events: list[Masking]

    def evolve(self, item: Any, record: Envelope) -> None:
        """It changes the lines that it names, and so whatever is folded from those."""


def redact(found: Iterable[tuple[Envelope, Iterable[Range]]]) -> Deciding[None]:
    events = [
        Masking(stream=record.stream, version=record.version, hash=record.hash, ranges=[*map(list, ranges)])
        for record, ranges in found
    ]
    yield Redacted(events=events).of(PROJECT)


def maskings(redaction: Envelope) -> list[Masking]:
    return Redacted.restore(redaction.data, redaction.schema).events


def ranges_by_hash(redactions: Iterable[Envelope]) -> Mapping[str, list[Range]]:
    found: dict[str, list[list[int]]] = defaultdict(list)
    for each in (each for redaction in redactions for each in maskings(redaction)):
        found[each.hash] += each.ranges
    return {hash: joined(ranges) for hash, ranges in found.items()}
