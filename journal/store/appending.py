"""Adding one command's own events to the journal."""

import os

from gsd_journal.domain.core import limits
from gsd_journal.domain.core.envelope import Envelope
from gsd_journal.domain.core.errors import TooLarge
from gsd_journal.domain.core.event import NewEvent
from gsd_journal.journal.store.codec import SealedEvent, seal
from gsd_journal.journal.store.event_log import Log
from gsd_journal.journal.views.current import Views
from gsd_journal.journal.views.updater import ViewUpdater


def new_id() -> str:
    return os.urandom(8).hex()


class Command:
    """The events of one command. Each is stored and folded at once, so that the decider sees its effect."""

    def __init__(self, views: Views, log: Log, stream: str, actor: str, now: str) -> None:
        self.id = new_id()
        self.events: list[SealedEvent] = []
        self.renames = False
        """It may have given a unit another id, by a move or an undo."""
        self._views, self._log, self._updater, self._size = views, log, ViewUpdater(views, log), 0
        version = log.last_version(stream)
        tip = log.find(stream, version)
        clock = max(views.mark("clock"), tip[1].clock if tip else 0) + 1  # our own last command may be set aside
        self.last = Envelope("", 0, "", {}, now, actor, self.id, stream, version, clock, "", tip[1].hash if tip else "")

    def append(self, new: NewEvent) -> None:
        record, line = seal(
            self.last._replace(
                type=f"{new.kind}.{new.event.verb}",
                schema=new.event.schema_version,
                item=new.uid,
                data=new.event.data(),
                version=self.last.version + 1,
                previous=self.last.hash,
                extra={"optional": True} if new.event.optional else None,
            )
        )
        self._size += len(line) + 1
        if self._size > limits.JOURNAL_FILE - 100:
            raise TooLarge(f"One command may record at most {limits.spell(limits.JOURNAL_FILE)}. Do it in parts.")
        self._updater.own(self._log.recorder.append([(record, line)])[0], record, new.event)
        self.events.append((record, line))
        self.last, self.renames = record, self.renames or new.kind == "command" or new.event.relabels

    def finish(self) -> None:
        if self.events:
            self._views.set_mark("clock", self.last.clock)
            self._updater.finish()
