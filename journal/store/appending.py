"""Adding events to the store: one command's own, or those that arrived from other clones."""

import os
from collections.abc import Sequence
from typing import NamedTuple, cast

from eventsourcing.persistence import Tracking

from gsd_journal.domain.core import limits
from gsd_journal.domain.core.envelope import Envelope
from gsd_journal.domain.core.errors import TooLarge
from gsd_journal.domain.core.event import Event, NewEvent
from gsd_journal.journal.store.codec import SealedEvent, seal
from gsd_journal.journal.store.event_log import FILES, Log
from gsd_journal.journal.store.recorder import stored
from gsd_journal.journal.views.current import Views
from gsd_journal.journal.views.updater import ViewUpdater


class Foreign(NamedTuple):
    """An event from elsewhere that has passed every check."""

    record: Envelope
    event: Event
    line: bytes


def new_id() -> str:
    return os.urandom(8).hex()


class Store:
    def __init__(self, views: Views, log: Log) -> None:
        self.views, self.log = views, log

    def insert(self, events: Sequence[SealedEvent]) -> Sequence[int]:
        positions = cast(
            Sequence[int], self.log.recorder.insert_events([stored(record, line) for record, line in events])
        )
        self.log.database.connection.executemany("INSERT INTO unsent VALUES (?)", [(at,) for at in positions])
        return positions

    def take_in(self, arrivals: Sequence[Foreign], updater: ViewUpdater) -> Sequence[int]:
        """Store and fold events that this clone lacks, and give their positions. The caller finishes the updater."""
        if not arrivals:
            return []
        positions = self.insert([(arrival.record, arrival.line) for arrival in arrivals])
        updater.absorb((at, each.record, each.event) for at, each in zip(positions, arrivals, strict=True))
        return positions

    def set_rendered(self, position: int) -> None:
        if position > self.log.rendered():
            self.log.recorder.insert_tracking(Tracking(FILES, position))


class Command:
    """The events of one command. Each is stored and folded at once, so that the rule sees its effect."""

    def __init__(self, store: Store, stream: str, actor: str, now: str) -> None:
        self.id = new_id()
        self.events: list[SealedEvent] = []
        self._store, self._updater, self._size = store, ViewUpdater(store.views, store.log), 0
        version = store.log.last_version(stream)
        tip = store.log.find(stream, version)
        clock = store.views.mark("clock") + 1
        self.last = Envelope("", 0, "", {}, now, actor, self.id, stream, version, clock, "", tip[1].hash if tip else "")

    def append(self, fact: NewEvent) -> None:
        record, line = seal(
            self.last._replace(
                type=f"{fact.kind}.{fact.event.verb}",
                schema=fact.event.schema_version,
                item=fact.uid,
                data=fact.event.data(),
                version=self.last.version + 1,
                previous=self.last.hash,
            )
        )
        self._size += len(line) + 1
        if self._size > limits.JOURNAL_FILE - 100:
            raise TooLarge(f"One command may record at most {limits.spell(limits.JOURNAL_FILE)}. Do it in parts.")
        self._updater.own(self._store.insert([(record, line)])[0], record, fact.event)
        self.events.append((record, line))
        self.last = record

    def finish(self) -> None:
        if self.events:
            self._store.views.set_mark("clock", self.last.clock)
            self._updater.finish()
