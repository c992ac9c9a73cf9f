"""The redactions that bind this clone, and the one change that is ever made to a stored line."""

import json
from collections.abc import Collection, Iterator
from functools import cached_property
from typing import NamedTuple

from gsd_journal.domain.audit import masks
from gsd_journal.domain.audit.redaction import TYPE, Redactions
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


def named(log: Log, redactions: Redactions) -> Iterator[tuple[int, Envelope]]:
    """The events that they name and this clone holds, by position, even those that have given way to another."""
    query = """SELECT rowid, state FROM stored_events WHERE originator_version = ?2
        AND (originator_id = ?1 OR originator_id BETWEEN ?1 || ?3 AND ?1 || ?3 || ?3)"""
    for place in sorted(redactions.places):
        for position, line in log.database.execute(query, (*place, YIELDED)).fetchall():
            if redactions.naming(record := decode(line)):
                yield position, record


class Erasures:
    """It remembers what it has read, so make one for each use."""

    def __init__(self, log: Log) -> None:
        self._log = log

    @classmethod
    def binding(cls, log: Log, streams: Collection[str]) -> "Erasures":
        """Note those that were made here, or have reached the trunk or the server. Each binds from then on.

        One that is only looked at must not erase anything, or any pull request could.
        """
        known = log.with_aside().positions(item=PROJECT, types=[TYPE])
        new = log.written_in(streams, known) | log.grounds.among(known, "trunk", "fetched", "server")
        if not new.issubset(noted := log.binding_redactions()):
            log.database.set_meta(BINDING, json.dumps(sorted({*noted, *new})))
        return cls(log)

    @cached_property
    def redactions(self) -> Redactions:
        return Redactions(map(decode, self._log.lines_at(self._log.binding_redactions())))

    def named(self) -> dict[int, Envelope]:
        return dict(named(self._log, self.redactions))

    def exposed(self) -> list[Exposed]:
        found = ((position, record, self.masked(record)) for position, record in self.named().items())
        return [Exposed(position, record, line) for position, record, line in found if line]

    def masked(self, record: Envelope) -> bytes | None:
        """The line that an event must have here, unless it has that."""
        sealed = masked_lines.masked(record, self.redactions.ranges(record))
        return sealed[1] if sealed else None

    def accounts_for(self, record: Envelope) -> bool:
        return masks.covers(self.redactions.ranges(record), masks.applied(record))
