"""The views for a command that goes through all of them, which would otherwise ask several times for each item."""

from collections import Counter

from gsd_journal.domain.core.items import Document, Item, Task
from gsd_journal.domain.core.state import T
from gsd_journal.journal.views.current import Found, Views, restored


class WholeViews(Views):
    """Every item is loaded at once. It is for reading, and holds until the next event is folded."""

    def __init__(self, views: Views) -> None:
        self.database, self._items = views.database, dict[str, Found]()
        self._names: dict[str, tuple[str, str]] = {}
        self._documents: set[tuple[str, str]] = set()
        for uid, root, kind, live, body in self.database.execute("SELECT uid, root, kind, live, body FROM view_items"):
            item = views.take(uid) if uid in views._items else restored(kind, body)
            self._items[uid] = item, live
            if isinstance(item, Task):
                self._names[uid] = root, item.label.lower()
            elif isinstance(item, Document):
                self._documents.add((item.parent, item.label.lower()))
        self._sharing = Counter(self._names.values())

    def items(self) -> list[Item]:
        """Gone or not."""
        return [item for item, _ in self._items.values() if item]

    def named(self, kind: type[T], label: str, parent: str = "", *, gone: bool = False) -> T | None:
        if kind is Document and (parent, label.lower()) not in self._documents:
            return None
        return super().named(kind, label, parent, gone=gone)

    def namesakes(self, task: Task) -> list[str]:
        return [task.uid] if self._sharing[self._names[task.uid]] == 1 else super().namesakes(task)
