"""The events that do not count. They stay in the store, and their rows stand here instead of among the views."""

import json
from collections.abc import Collection, Iterable

from gsd_journal.journal.store.database import Database

_LIST = "(SELECT value FROM json_each(?))"
YIELDED = "~"
"""Stands after the stream of an event that has given up its place there."""


class Aside:
    def __init__(self, database: Database) -> None:
        self._database = database

    def __contains__(self, position: object) -> bool:
        return bool(self._database.value("SELECT 1 FROM aside WHERE position = ?", (position,)))

    def among(self, positions: Collection[int]) -> set[int]:
        return set(self._database.column(f"SELECT position FROM aside WHERE position IN {_LIST}", _json(positions)))

    def positions(self) -> set[int]:
        return set(self._database.column("SELECT position FROM aside"))

    def yielded(self) -> set[int]:
        """Those that can never count again."""
        query = "SELECT position FROM aside JOIN stored_events AS e ON e.rowid = position WHERE instr(originator_id, ?)"
        return set(self._database.column(query, (YIELDED,)))

    def give_way(self, position: int) -> None:
        """Free an event's stream and version for another that claims them."""
        query = "UPDATE stored_events SET originator_id = originator_id || ? || rowid WHERE rowid = ?"
        self._database.execute(query, (YIELDED, position))

    def put(self, positions: Collection[int], labels: Iterable[tuple[int, str, str, int]]) -> None:
        """`labels` are those that the events handed out: each a position, a kind, a unit that it is in and a number."""
        self._move(positions, "view_events", "aside")
        self._database.connection.executemany("INSERT INTO reserved VALUES (?, ?, ?, ?)", labels)

    def take_back(self, positions: Collection[int], head: int) -> None:
        self._move(positions, "aside", "view_events")
        self._database.execute(f"DELETE FROM reserved WHERE position IN {_LIST}", _json(positions))
        self._database.execute("REPLACE INTO returned SELECT value, ? FROM json_each(?)", (head, *_json(positions)))

    def back_since(self, positions: Collection[int], position: int) -> set[int]:
        """Those that have come back since the event at `position` was made, and so did not count then."""
        query = f"SELECT position FROM returned WHERE head >= ? AND position IN {_LIST}"
        return set(self._database.column(query, (position, *_json(positions))))

    def followers(self) -> dict[int, list[int]]:
        """Each event that has gone aside with others that it builds on, and those others."""
        rows = self._database.execute("SELECT position, leaders FROM followers")
        return {position: json.loads(leaders) for position, leaders in rows}

    def follow(self, position: int, leaders: Collection[int]) -> None:
        self._database.execute("REPLACE INTO followers VALUES (?, ?)", (position, *_json(leaders)))

    def stop_following(self, positions: Collection[int]) -> None:
        self._database.execute(f"DELETE FROM followers WHERE position IN {_LIST}", _json(positions))

    def ahead(self) -> set[int]:
        """The events that count only because a fetch has brought them, and so without their code."""
        return set(self._database.column("SELECT position FROM ahead"))

    def set_ahead(self, positions: Collection[int]) -> None:
        self._database.execute("DELETE FROM ahead")
        self._database.execute("INSERT INTO ahead SELECT value FROM json_each(?)", _json(positions))

    def _move(self, positions: Collection[int], source: str, target: str) -> None:
        rows = f"FROM {source} WHERE position IN {_LIST}"
        self._database.execute(f"INSERT INTO {target} SELECT * {rows}", _json(positions))
        self._database.execute(f"DELETE {rows}", _json(positions))


def _json(positions: Collection[int]) -> tuple[str]:
    return (json.dumps(sorted(positions)),)
