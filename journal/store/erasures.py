"""The redactions that bind this clone, and the one change that is ever made to a stored line."""

import json
from collections.abc import Collection, Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

from gsd_journal.domain.audit import masks, redaction
from gsd_journal.domain.audit.masks import Range
from gsd_journal.domain.core.envelope import Envelope
from gsd_journal.domain.core.items import PROJECT
from gsd_journal.journal.store import masked_lines
from gsd_journal.journal.store.aside import YIELDED
from gsd_journal.journal.store.codec import decode
from gsd_journal.journal.store.event_log import BINDING, Log


class Exposed(NamedTuple):
    """A stored event that still shows what a redaction names."""

    position: int
    record: Envelope
    masked_line: bytes


class Erasures:
    """It remembers what it has read, so make one for each use."""

    def __init__(self, log: Log) -> None:
        self._log, self._database = log, log.database
        self.positions: list[int] = json.loads(self._database.get_meta(BINDING) or "[]")
        """Those of the redactions."""

    @classmethod
    def binding(cls, log: Log, streams: Collection[str]) -> "Erasures":
        """Note those that were made here, or have reached the trunk or the server. Each binds from then on.

        One that is only looked at must not erase anything, or any pull request could.
        """
        known = log.with_aside().positions(item=PROJECT, types=[redaction.TYPE])
        new = log.written_in(streams, known) | log.grounds.among(known, "trunk", "fetched", "server")
        if not new.issubset(noted := cls(log).positions):
            log.database.set_meta(BINDING, json.dumps(sorted({*noted, *new})))
        return cls(log)

    @cached_property
    def redactions(self) -> list[Envelope]:
        return list(map(decode, self._log.lines_at(self.positions)))

    @cached_property
    def ranges(self) -> Mapping[str, list[Range]]:
        """By the hash of each event that is named."""
        return redaction.ranges_by_hash(self.redactions)

    @cached_property
    def places(self) -> set[tuple[str, int]]:
        """The stream and version of each."""
        return {(each.stream, each.version) for record in self.redactions for each in redaction.maskings(record)}

    def named(self) -> Iterator[tuple[int, Envelope]]:
        """Those that this clone holds, by position, even if they have given way to another event."""
        query = """SELECT rowid, state FROM stored_events WHERE originator_version = ?2
            AND (originator_id = ?1 OR originator_id BETWEEN ?1 || ?3 AND ?1 || ?3 || ?3)"""
        for place in sorted(self.places):
            for position, line in self._database.execute(query, (*place, YIELDED)).fetchall():
                if (record := decode(line)).hash in self.ranges:
                    yield position, record

    def exposed(self) -> list[Exposed]:
        found = ((position, record, self.masked(record)) for position, record in self.named())
        return [Exposed(position, record, line) for position, record, line in found if line]

    def masked(self, record: Envelope) -> bytes | None:
        """The line that an event must have here, unless it has that."""
        sealed = masked_lines.masked(record, self.ranges[record.hash]) if record.hash in self.ranges else None
        return sealed[1] if sealed else None

    def accounts_for(self, record: Envelope) -> bool:
        return masks.covers(self.ranges.get(record.hash, ()), masks.applied(record))
