"""Why each event counts in this clone. One that has no ground is set aside."""

import json
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import Literal

from gsd_journal.journal.store.database import Database

Ground = Literal[
    "checkout", "text", "for now", "trunk", "fetched", "uncarried", "quiet", "branch", "server", "made", "riding"
]
"""Each is listed with what its key is.

checkout   A file of the root's checkout holds it, and we did not put it there. The file's name.
text       It was read from a KNOWLEDGE.md that git brought. The commit that has that text, if one does.
for now    Nothing is to go aside at present, as during a rebase.
trunk      The trunk held it, at the commit that is `seen`. The file's object id.
fetched    The same of the trunk's remote-tracking branch.
uncarried  It was made or adopted here, and no commit has carried it yet.
quiet      It is a claim, a git step or an attempt of this clone's. An outcome may travel apart from its request.
branch     A branch that is kept for a milestone or a worktree holds it. The file's object id.
server     The project's server has it.
made       No ground, but a note for pull requests. The worktree or the branch in which it was made.
riding     No ground either. A branch whose work it is not has taken it along, which leaves it uncarried.
"""
OWN: tuple[Ground, ...] = ("uncarried", "quiet")
ACCEPTED: tuple[Ground, ...] = ("trunk", "fetched", "branch", "server", *OWN)
"""Those that do not depend on what is being looked at."""
COUNTING: tuple[Ground, ...] = ("checkout", "text", "for now", *ACCEPTED)
_LIST = "(SELECT value FROM json_each(?))"


class Grounds:
    """A row holds a run of positions, so that the table grows with the files and not with the events."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def give(self, kind: Ground, key: str, positions: Iterable[int], seen: str = "") -> None:
        rows = [(kind, key, seen, *run) for run in runs(positions)]
        longer = "UPDATE grounds SET last = ?5 WHERE kind = ?1 AND +key = ?2 AND seen = ?3 AND last = ?4 - 1"
        if rows and self._database.execute(longer, rows[0]).rowcount:
            del rows[0]
        self._database.connection.executemany("INSERT INTO grounds VALUES (?, ?, ?, ?, ?)", rows)

    def withdraw(self, kind: Ground, keys: Collection[str]) -> set[int]:
        query = f"DELETE FROM grounds WHERE kind = ? AND key IN {_LIST} RETURNING first, last"
        return _spread(self._database.execute(query, (kind, json.dumps(list(keys)))).fetchall())

    def release(self, kind: Ground, positions: Collection[int]) -> None:
        """Take a ground from these events, whatever its key."""
        wanted, ordered = set(positions), sorted(positions)
        query = "SELECT rowid, key, first, last FROM grounds WHERE kind = ? AND last >= ? AND first <= ?"
        rows = self._database.execute(query, (kind, ordered[0], ordered[-1])).fetchall() if ordered else ()
        for row, key, first, last in rows:
            if bisect_left(ordered, first) != bisect_right(ordered, last):
                self._database.execute("DELETE FROM grounds WHERE rowid = ?", (row,))
                self.give(kind, key, set(range(first, last + 1)) - wanted)

    def keys(self, kind: Ground) -> dict[str, str]:
        """Each with the commit at which it was seen."""
        return dict(self._database.execute("SELECT key, seen FROM grounds WHERE kind = ?", (kind,)))

    def keys_of(self, kind: Ground, positions: Iterable[int]) -> set[str]:
        query = "SELECT key FROM grounds WHERE kind = ?1 AND last >= ?2 AND first <= ?2"
        return {key for position in positions for key in self._database.column(query, (kind, position))}

    def has(self, kind: Ground, key: str) -> bool:
        return bool(self._database.value("SELECT 1 FROM grounds WHERE kind = ? AND key = ?", (kind, key)))

    def of(self, *kinds: Ground, keys: Collection[str] | None = None) -> set[int]:
        """The events that have one of these grounds."""
        return _spread(self._runs(kinds, keys))

    def missing(self, kind: Ground, up_to: int) -> set[int]:
        """The events that lack this ground."""
        return self.lacking([kind], up_to)

    def only(self, kind: Ground, *, without: Collection[Ground]) -> set[int]:
        """The events that have this ground and none of those. It costs what lacks those, and not the whole history."""
        last = self._database.value("SELECT max(last) FROM grounds WHERE kind = ?", (kind,))
        return self.among(self.lacking(without, last), kind) if last else set()

    def among(self, positions: Collection[int], *kinds: Ground) -> set[int]:
        """Those of these events that have one of these grounds."""
        return set().union(*self.by_kind(positions, kinds).values())

    def by_kind(self, positions: Collection[int], kinds: Collection[Ground]) -> dict[Ground, set[int]]:
        found: dict[Ground, set[int]] = defaultdict(set)
        if ordered := sorted(positions):
            query = f"SELECT kind, first, last FROM grounds WHERE kind IN {_LIST} AND last >= ? AND first <= ?"
            for kind, first, last in self._database.execute(query, (json.dumps(list(kinds)), ordered[0], ordered[-1])):
                found[kind].update(ordered[bisect_left(ordered, first) : bisect_right(ordered, last)])
        return found

    def lacking(self, kinds: Collection[Ground], up_to: int, keys: Collection[str] | None = None) -> set[int]:
        """The events that have none of these grounds, or none under these keys."""
        gaps, reached = [], 0
        for first, last in sorted([*self._runs(kinds, keys), (up_to + 1, up_to + 1)]):
            gaps.append((reached + 1, min(first - 1, up_to)))
            reached = max(reached, last)
        return _spread(gaps)

    def _runs(self, kinds: Collection[Ground], keys: Collection[str] | None) -> list[tuple[int, int]]:
        query = f"SELECT first, last FROM grounds WHERE kind IN {_LIST}" + f" AND key IN {_LIST}" * (keys is not None)
        lists = [json.dumps(list(each)) for each in (kinds, keys) if each is not None]
        return self._database.execute(query, lists).fetchall()


def runs(numbers: Iterable[int]) -> Iterator[tuple[int, int]]:
    """The first and the last of each unbroken run."""
    ordered, start = sorted(set(numbers)), 0
    for index, number in enumerate(ordered, 1):
        if index == len(ordered) or ordered[index] != number + 1:
            yield ordered[start], number
            start = index


def _spread(spans: Iterable[tuple[int, int]]) -> set[int]:
    return {position for first, last in spans for position in range(first, last + 1)}
