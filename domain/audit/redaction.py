"""The event that has a secret masked. It names ranges, and so holds neither the secret nor any new text."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Annotated, Any, NamedTuple

from gsd_journal.domain.audit.masks import Range, is_range
from gsd_journal.domain.core.envelope import Envelope
from gsd_journal.domain.core.event import Deciding, Event, class_of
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
    """One for each time that the text stands there."""
    masked: Annotated[str, matching(r"([0-9a-f]{64})?")] = ""
    """The hash of the line that comes of it. So whoever signs the redaction vouches for that line."""


class Redacted(Event):
    verb = "redacted"
    kinds = ("project",)
    since = 2
    irreversible = ("A redaction cannot be undone, since its text is gone. To have that back, write it again.",)
    events: list[Masking]

    def evolve(self, item: Any, record: Envelope) -> None:
        """It changes the lines that it names, and so whatever is folded from those."""


class Occurrence(NamedTuple):
    record: Envelope
    ranges: list[Range]
    masked: str


def redact(found: Iterable[Occurrence]) -> Deciding[None]:
    events = [
        Masking(stream=event.stream, version=event.version, hash=event.hash, ranges=[*map(list, ranges)], masked=masked)
        for event, ranges, masked in found
    ]
    yield Redacted(events=events).of(PROJECT)


class Redactions:
    """The redactions among some events, and what they ask for. An event is named by its place and its hash at once."""

    def __init__(self, records: Iterable[Envelope]) -> None:
        ours = (each for each in records if (each.type, each.item) == (TYPE, PROJECT) and class_of(each))
        self.records = list({record.hash: record for record in ours}.values())
        self._named: dict[tuple[str, int, str], list[tuple[Envelope, Masking]]] = defaultdict(list)
        for record in self.records:
            for each in Redacted.restore(record.data, record.schema).events:
                self._named[each.stream, each.version, each.hash].append((record, each))

    @property
    def places(self) -> set[tuple[str, int]]:
        """The stream and version of each event that is named."""
        return {(stream, version) for stream, version, _ in self._named}

    def naming(self, event: Envelope) -> list[Envelope]:
        return [record for record, _ in self._of(event)]

    def giving(self, event: Envelope) -> list[Envelope]:
        """Those that have just this masked line for their result."""
        return [record for record, masking in self._of(event) if event.masked and masking.masked == event.masked]

    def ranges(self, event: Envelope) -> list[Range]:
        return [Range(*each) for _, masking in self._of(event) for each in masking.ranges]

    def _of(self, event: Envelope) -> list[tuple[Envelope, Masking]]:
        return self._named.get((event.stream, event.version, event.hash), [])
