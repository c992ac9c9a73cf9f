"""What the journal can tell of the work that was done under a decision, a requirement or a Rule."""

import json
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property

from gsd_journal.domain.core.envelope import Envelope
from gsd_journal.domain.core.event import Event, class_of
from gsd_journal.domain.core.fold import Happened, undone_commands
from gsd_journal.domain.core.values import BadValue
from gsd_journal.domain.records.hindsight import Hindsight, Tick
from gsd_journal.journal.store.event_log import Log, in_fold_order
from gsd_journal.journal.store.upcasting import event_of

_UNITS = "kind IN ('milestone', 'slice', 'task')"


class PastWork:
    """The domain's `Past`, for one reading. `own_stream` is the one that this very database has been appending to."""

    def __init__(self, log: Log, own_stream: str) -> None:
        self._log, self._database, self._own_stream = log, log.database, own_stream
        self._undone = undone_commands(log.undoings())
        self._hindsight = Hindsight(self._ticks)
        self._positions: dict[str, int] = {}
        self._holding: dict[str, list[str]] = {}

    def of_item(self, uid: str) -> list[Happened]:
        return [(record, _event(record)) for record in self._standing(self._log.select(item=uid))]

    def of_units(self, uids: Collection[str], verbs: Sequence[str]) -> dict[str, list[Envelope]]:
        found: dict[str, list[Envelope]] = {uid: [] for uid in uids}
        for record in self._standing(self._log.select(items=uids, types=[f"*.{verb}" for verb in verbs])):
            if not record.optional or class_of(record):
                found[record.item].append(record)
        return found

    def had_seen(self, author: Envelope, other: Envelope) -> bool | None:
        """Of its own events, a database knows more than their clocks tell: what had arrived, and what was aside."""
        if author.stream != self._own_stream or author.command == other.command:
            return self._hindsight.had_seen(author, other)
        made, arrived = self._positions[author.order], self._positions[other.order]
        if arrived > made or other.clock >= author.clock:
            return False
        # What has come back since may have been aside then, unless the two went and came together.
        return None if self._returned.get(arrived, 0) >= made and made not in self._returned else True

    def holding(self, clues: Iterable[str]) -> set[str]:
        wanted = set(clues)
        for clue in wanted - self._holding.keys():
            self._holding[clue] = [uid for uid, text in self._texts if clue in text]
        return {uid for clue in wanted for uid in self._holding[clue]}

    def finished_within(self, uids: Collection[str] | None) -> set[str]:
        finished = f"{_UNITS} AND live AND status = 'complete'"
        if uids is None:
            return set(self._database.column(f"SELECT uid FROM view_items WHERE {finished}"))
        query = f"""WITH RECURSIVE within (uid) AS (SELECT value FROM json_each(?)
            UNION SELECT view_items.uid FROM within CROSS JOIN view_items ON parent = within.uid AND {_UNITS})
            SELECT uid FROM within CROSS JOIN view_items USING (uid) WHERE {finished}"""
        return set(self._database.column(query, (json.dumps(list(uids)),)))

    @cached_property
    def _texts(self) -> list[tuple[str, str]]:
        """One pass over the rows costs far less than building the index of `why`, which a write would wait for."""
        query = f"""SELECT CASE kind WHEN 'step' THEN parent ELSE uid END, body FROM view_items
            WHERE live AND ({_UNITS} OR kind = 'step')"""
        return [(uid, body.lower()) for uid, body in self._database.execute(query) if uid]

    @cached_property
    def _returned(self) -> dict[int, int]:
        """By position, how far the journal had got when an event last came back from being set aside."""
        return dict(self._database.execute("SELECT position, head FROM returned"))

    def _standing(self, selected: dict[int, Envelope]) -> list[Envelope]:
        self._positions |= {record.order: position for position, record in selected.items()}
        return in_fold_order(record for record in selected.values() if record.command not in self._undone)

    def _ticks(self) -> Iterator[Tick]:
        """An event that is set aside here may have counted elsewhere, and moved a clock on."""
        query = """SELECT clock, originator_id, min(originator_version), max(originator_version)
            FROM (SELECT position, clock FROM view_events UNION ALL SELECT position, clock FROM aside)
            CROSS JOIN stored_events ON stored_events.rowid = position GROUP BY 1, 2 ORDER BY 1, 2"""
        return map(Tick._make, self._database.execute(query))


def _event(record: Envelope) -> Event:
    """It was checked when it was stored, so one in today's shape is made as a decider makes it, without pydantic."""
    known = class_of(record)
    try:
        return known(**record.data) if known and record.schema == known.schema_version else event_of(record)
    except BadValue:  # it has a later release's keys
        return event_of(record)
