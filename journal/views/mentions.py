"""The index behind `why`: which items name which paths, units and ids."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Literal

from gsd_journal.domain.core.items import Decision, Item, Requirement, Task, Unit
from gsd_journal.domain.git.steps import Step
from gsd_journal.domain.records.named_paths import covers, listed_paths, paths_in
from gsd_journal.journal.views.indexes import Index, prose

Bearing = Literal["planned", "input", "changed", "committed", "named"]
"""How an item bears on a path."""
_ID = re.compile(r"(?<![\w/])(?:[DRQ]\d{3,}|M\d{3,}(?:-[a-z0-9]{6})?(?:/S\d+(?:/T\d+)?)?)\b")
_LIVE = "SELECT key, uid, how FROM view_mentions CROSS JOIN view_items USING (uid) WHERE live AND"


class Mentions(Index):
    mark, tables = "index mentions", {"view_mentions"}
    schema = (
        """CREATE TABLE IF NOT EXISTS view_mentions
            (sort TEXT, key TEXT, uid TEXT, how TEXT, PRIMARY KEY (sort, key, uid, how)) WITHOUT ROWID""",
        "CREATE INDEX IF NOT EXISTS view_mentions_uid ON view_mentions (uid)",
    )

    def put(self, item: Item) -> None:
        rows = [("pattern" if "*" in path else "path", path, item.uid, str(how)) for path, how in _paths(item)]
        if isinstance(item, Unit | Decision | Requirement):
            names = {*_ID.findall(f"{item.title}\n{prose(item)}"), getattr(item, "unit", "")} - {""}
            rows += [("item", name, item.uid, "") for name in names]
        self.database.execute("DELETE FROM view_mentions WHERE uid = ?", (item.uid,))
        self.database.connection.executemany("INSERT OR IGNORE INTO view_mentions VALUES (?, ?, ?, ?)", rows)

    def of_path(self, path: str) -> list[tuple[str, Bearing]]:
        """The uid of each item that names this path, a folder above it or anything under it, and how it does."""
        parts = path.split("/")
        above = json.dumps(["/".join(parts[:depth]) for depth in range(1, len(parts) + 1)])
        under = ("", "\U0010ffff") if path == "." else (f"{path}/", f"{path}0")
        query = f"""{_LIVE} sort = 'path' AND key IN (SELECT value FROM json_each(?))
            UNION ALL {_LIVE} sort = 'path' AND key >= ? AND key < ?"""
        found = self.database.execute(query, (above, *under)).fetchall()
        found += [row for row in self.database.execute(f"{_LIVE} sort = 'pattern'") if covers(row[0], path)]
        return [(uid, how) for _, uid, how in found]

    def naming(self, names: Iterable[str]) -> list[str]:
        """The uids of the items that name any of these ids or uids."""
        query = f"{_LIVE} sort = 'item' AND key IN (SELECT value FROM json_each(?))"
        return [uid for _, uid, _ in self.database.execute(query, (json.dumps(list(names)),))]

    def named_by(self, uids: Iterable[str]) -> list[str]:
        query = (
            "SELECT DISTINCT key FROM view_mentions WHERE uid IN (SELECT value FROM json_each(?)) AND +sort = 'item'"
        )
        return self.database.column(query, (json.dumps(list(uids)),))


def _paths(item: Item) -> Iterator[tuple[str, Bearing]]:
    if isinstance(item, Step):
        yield from ((path, "committed") for path in item.files)
    elif isinstance(item, Decision | Requirement):
        yield from ((path, "named") for path in paths_in(f"{item.title}\n{prose(item)}"))
    elif isinstance(item, Unit):
        lists: dict[Bearing, list[str]] = {"changed": item.key_files}
        if isinstance(item, Task):
            lists |= {"planned": item.files + item.outputs, "input": item.inputs}
        yield from ((path, how) for how, entries in lists.items() for path in listed_paths(entries))
