"""What happened between two moments and still stands: not undone, not set aside, and not overtaken since."""

from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from gsd_journal.domain.core.envelope import Envelope
from gsd_journal.domain.core.fold import undoings_of, undone_commands
from gsd_journal.domain.core.items import Item
from gsd_journal.domain.records.migration_origin import command_of, origin
from gsd_journal.engine.core.workspace import Workspace
from gsd_journal.engine.history import when
from gsd_journal.journal.store.event_log import EventFilter, in_fold_order
from gsd_journal.journal.views.moment import When


class Deed(NamedTuple):
    item: Item
    record: Envelope
    actor: str
    """Empty if it was done before a migration, whose author only wrote it down."""
    time: str
    """Empty if that migration found no date."""


Choice = Callable[[Item, list[Envelope]], Sequence[Envelope]]
"""Of an item's standing events, in fold order, those that account for how it is now."""


class Period:
    """Use it inside the transaction in which it was made."""

    def __init__(self, workspace: Workspace, since: When, until: When) -> None:
        self._journal = journal = workspace.journal
        self.start = None if since is None else when.bound(workspace, since, upper=False)
        self.end = None if until is None else when.bound(workspace, until, upper=True)
        self.undated: list[Deed] = []
        """What `deeds` has passed over, since nobody knows on which side of the start it lies."""
        self._undone = undone_commands(journal.log.undoings())
        came = origin(journal.views)
        self._migrations = came.sources if came else {}
        self._beyond = self.end.moment.later if self.end else ()
        self._after = None if self.start is None else set(self.start.moment.later)
        if self._after is not None:
            self._after.update(self._redone(self._after))
        if self._after and self.start and isinstance(self.start.given, when.Revision) and not self.end:
            # As in `git log REVISION..`, what was only fetched is not part of what this checkout would ship.
            if fetched := self._after & journal.log.aside.ahead():
                workspace.notify("What has been fetched and not yet pulled is left out.")
            self._after -= fetched
        if self.end and self.end.moment.foreign:
            workspace.notify(f"{until} holds events that do not count in this checkout. They are left out.")

    def deeds(self, types: Sequence[str], choose: Choice, among: Collection[str] | None = None) -> Iterator[Deed]:
        """The events of these types that `choose` picks and that lie in the period, oldest first."""
        log, wanted = self._journal.log, EventFilter(types=types)
        if self._after is not None:
            wanted["positions"] = self._after
        if among is not None:
            wanted["items"] = among
        records = log.select(types=types, items=log.distinct("item", **wanted))
        positions = {record.order: position for position, record in records.items()}
        standing: dict[str, list[Envelope]] = {}
        for record in in_fold_order(records.values()):
            if record.command not in self._undone:
                standing.setdefault(record.item, []).append(record)
        items = filter(None, map(self._journal.views.get, standing))
        found = (self._deed(item, record) for item in items for record in choose(item, standing[item.uid]))
        ordered = sorted(found, key=lambda deed: (deed.time, deed.record.order))
        return (deed for deed in ordered if self._holds(deed, positions[deed.record.order]))

    def _deed(self, item: Item, record: Envelope) -> Deed:
        if record.data.get("at") is not None or command_of(record.order) in self._migrations:
            return Deed(item, record, "", record.data.get("at") or "")
        return Deed(item, record, record.actor, record.time)

    def _holds(self, deed: Deed, position: int) -> bool:
        if self._after is not None and position not in self._after:
            return False
        if deed.actor:
            return position not in self._beyond
        if deed.time:
            return deed.time >= self._begins and (position not in self._beyond or deed.time < self._ends)
        if self._begins or position in self._beyond:
            self.undated.append(deed)
            return False
        return True

    @cached_property
    def _begins(self) -> str:
        return when.time_of(self._journal, self.start) if self.start else ""

    @cached_property
    def _ends(self) -> str:
        return when.time_of(self._journal, self.end) if self.end else ""

    def _redone(self, after: Collection[int]) -> list[int]:
        """The events of the commands that stood undone at the start, and were brought back in the period."""
        undos = self._journal.log.undos()

        def undone_without(later: Collection[int]) -> frozenset[str]:
            return undone_commands(undoings_of(undo for position, undo in undos.items() if position not in later))

        return self._journal.log.positions(commands=undone_without(after) - undone_without(self._beyond))
