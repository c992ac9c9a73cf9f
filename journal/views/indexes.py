"""Indexes that follow the views. Whoever reads one brings it up to date, so that no write pays for it."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import ClassVar

from gsd_journal.domain.core.items import Item
from gsd_journal.journal.store.event_log import Log
from gsd_journal.journal.views.current import Views

_NOT_PROSE = frozenset(
    """uid parent label requested_label title status created stream first_order last_order verbs_seen overwritten
    claim waits ignored completed risk unit supersedes raw original path basis evidence judged
    credits places moved_to origin priority comments created_in_source title_in_source""".split()  # noqa: SIM905
)


class Index(ABC):
    mark: ClassVar[str]
    """Its key among the views' marks, which begins with `index`. A change of shape needs a new views version."""
    tables: ClassVar[set[str]]
    schema: ClassVar[tuple[str, ...]]

    def __init__(self, views: Views, log: Log) -> None:
        self.views, self.log, self.database = views, log, views.database

    def current(self) -> bool:
        return 0 < self._reached() == self.log.folded()

    def update(self) -> None:
        with self.database.transaction(durable=False):
            reached = self._reached()
            for statement in self.schema:
                self.database.execute(statement)
            # Git outcomes are quiet, so their items do not count as changed.
            query = """SELECT uid FROM view_items WHERE changed > ?1
                UNION SELECT item FROM view_events WHERE position > ?1 AND type GLOB 'step.*'"""
            for uid in self.database.column(query, (reached,)):
                if item := self.views.remembered(uid):
                    self.put(item)
            self.views.set_mark(self.mark, self.log.folded())

    def _reached(self) -> int:
        return self.views.mark(self.mark) if self.database.tables() >= self.tables else 0

    @abstractmethod
    def put(self, item: Item) -> None:
        """Replace what the index holds of an item. Whether the item is still live is for queries to ask."""


def prose(item: Item) -> str:
    """All that was written about an item, its title aside. What two fields both say is given once."""
    values = [value for name, value in vars(item).items() if name not in _NOT_PROSE]
    return " · ".join(dict.fromkeys(_texts([*values, *(each["text"] for each in item.comments.values())])))


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str) and value:
        yield value
    elif isinstance(value, list | dict):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _texts(each)
