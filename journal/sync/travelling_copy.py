"""The travelling copy: the folder of write-once files through which git carries the journal."""

import json
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from typing import Protocol

from gsd_journal.journal.store.codec import TooNew, Unreadable
from gsd_journal.journal.store.event_log import Log
from gsd_journal.journal.sync import event_file

_TOO_NEW, _AS_OF = "too new", "as of "
"""A refused file's `stat`: the first, or the second and its stat. Release 1.0 wrote neither, so its are read again."""
_LIST = "(SELECT value FROM json_each(?))"
_UNSENT = "FROM unsent CROSS JOIN view_events USING (position) WHERE position > ?"
_NOT_AHEAD = " AND position NOT IN (SELECT position FROM ahead)"
TakeIn = Callable[[Collection[str], Callable[[str], bytes]], Mapping[str, list[int] | Unreadable]]
"""From files' names and a way to read them, to the positions of each one's events or the reason for refusing it."""


class Files(Protocol):
    """The folder's files by name. `read` raises `Unreadable` for what cannot be a journal file."""

    def names(self) -> set[str]: ...
    def read(self, name: str) -> bytes: ...
    def write(self, name: str, data: bytes) -> None: ...
    def delete(self, name: str) -> None: ...
    def stat(self, name: str) -> str: ...


class TravellingCopy:
    """`segments` lists the files in this checkout with the positions of their events; `unsent` is the rest.

    A file is *loose* from when we write it until a commit carries it. It only shows what counts, and is no ground.
    """

    def __init__(self, files: Files, log: Log) -> None:
        self.files, self.log, self.database = files, log, log.database

    def names(self) -> set[str]:
        """The files that have been read or written, and are there."""
        return set(self.database.column("SELECT name FROM segments WHERE problem IS NULL"))

    def refused(self) -> dict[str, str]:
        return dict(self.database.execute("SELECT name, problem FROM segments WHERE problem IS NOT NULL"))

    def too_new(self) -> list[str]:
        return self.database.column("SELECT name FROM segments WHERE problem IS NOT NULL AND stat = ?", (_TOO_NEW,))

    def mended(self) -> list[str]:
        """The refused files that have changed since, or that an upgrade may have made readable."""
        rows = self.database.execute("SELECT name, stat FROM segments WHERE problem IS NOT NULL")
        return [name for name, stat in rows if stat != self._stat(name)]

    def compare(self) -> tuple[list[str], dict[str, list[int]]]:
        """The files that are new or have changed, and those that have left, each with the events that it held.

        One of ours never changes, but another branch can have a file of the same name.
        """
        present = self.files.names()
        known = dict(self.database.execute("SELECT name, stat FROM segments"))
        left = {name: self.positions_in(name) or [] for name in known.keys() - present}
        self._forget(left)
        return sorted(name for name in present if known.get(name) != self._stat(name)), left

    def read(self, names: Collection[str], take_in: TakeIn) -> list[str]:
        """Have these files taken in, note what they hold, and give those that held something else.

        Git writes a file in place. So its `stat` is taken first, and one that was caught half written is read again.
        """
        head, stats = self.log.head(), {name: self._stat(name) for name in names}
        found = take_in(names, self.files.read)
        before = {name: old for name in found if (old := self.positions_in(name)) is not None}
        replaced = {name: old for name, old in before.items() if isinstance(found[name], list) and found[name] != old}
        self._forget(replaced)
        for name, held in found.items():
            if not isinstance(held, Unreadable):
                self._holds(name, held, stats[name])
            elif name in before and not isinstance(held, TooNew):  # it is damaged, and `recover` can write it again
                self._holds(name, before[name], stats[name])
            else:
                stat = _TOO_NEW if isinstance(held, TooNew) else stats[name]
                self.database.execute("REPLACE INTO segments VALUES (?, '[]', ?, ?)", (name, str(held), stat))
        arrived = (held for name, held in found.items() if isinstance(held, list) and name not in before)
        if again := [min(held) for held in arrived if held and min(held) <= head]:
            self.database.set_meta("returned", min(*again, self.returned() or head))
        if found and self.log.binding_redactions():
            self._set_exposed({*self._exposed(), *found})
        return list(replaced)

    def note_exposed(self, positions: Collection[int]) -> None:
        """These events have been masked, so the files that hold them are out of date."""
        query = f"SELECT DISTINCT name FROM segments, json_each(positions) WHERE value IN {_LIST}"
        self._set_exposed({*self._exposed(), *self.database.column(query, (json.dumps(list(positions)),))})

    def mask_exposed(self, *, committed_too: bool) -> None:
        """Replace the files that still show what was redacted. A committed one waits for the redaction to be here."""
        if not (exposed := self._exposed()):
            return
        from gsd_journal.journal.store.erasures import Erasures

        erasures = Erasures(self.log)
        chosen = (
            exposed
            if committed_too and self.unsent().isdisjoint(self.log.binding_redactions())
            else exposed & self.loose()
        )
        named = erasures.named().keys()
        for name in sorted(chosen):
            with suppress(Unreadable):
                held = self.positions_in(name) or []
                if not named.isdisjoint(held) and (
                    data := event_file.with_lines(self.files.read(name), erasures.masked)
                ):
                    self.files.write(name, data)
                    self._holds(name, held, self._stat(name))
        self._set_exposed(exposed - chosen)

    def returned(self, *, forget: bool = False) -> int | None:
        """The first of the held events that git has brought again, as when a branch made in this clone is merged."""
        position: int | None = self.database.get_meta("returned")
        if forget and position:
            self.database.set_meta("returned", None)
        return position

    def lacks_work(self, up_to: int, after: int = 0, *, fetched: bool = False) -> bool:
        """Whether the checkout is behind the journal, as on an old commit. What a pull will bring is only `fetched`."""
        query = f"SELECT 1 {_UNSENT} AND NOT quiet AND position <= ?{_NOT_AHEAD * (not fetched)}"
        return bool(self.database.value(query, (after, up_to)))

    def unsent(self) -> set[int]:
        return set(self._unsent(0, True))

    def export(self, after: int = 0, *, fetched: bool = False) -> None:
        """Write out the events that count and that the checkout lacks."""
        self._write(self._unsent(after, fetched))

    def pack(self, names: Collection[str]) -> None:
        """Replace these files, which git must not be tracking, and the unsent events by as few files as will do."""
        loose = {name: held for name in names if (held := self.positions_in(name)) is not None}
        if (unsent := self._unsent(0, False)) or len(loose) > 1:
            self._replace(loose, {*unsent, *(position for positions in loose.values() for position in positions)})

    def take_out(self, positions: Collection[int]) -> None:
        """Write the loose files again without these events. Claims and git steps alone wait for the next write."""
        loose = {name: self.positions_in(name) or [] for name in (self.loose() if positions else ())}
        holding = {name: held for name, held in loose.items() if any(each in positions for each in held)}
        rest = {each for held in holding.values() for each in held if each not in positions}
        self._replace(holding, rest if rest and self.log.positions(positions=rest, quiet=False, last=1) else ())

    def loose(self) -> set[str]:
        """Also those that have left, since a stash may bring them back."""
        return set(self.database.column("SELECT name FROM loose"))

    def set_loose(self, names: Collection[str], loose: bool) -> None:
        query = "REPLACE INTO loose VALUES (?)" if loose else "DELETE FROM loose WHERE name = ?"
        self.database.connection.executemany(query, [(name,) for name in names])

    def positions_in(self, name: str) -> list[int] | None:
        """The events that a file held when it was written or last read here."""
        held = self.database.value("SELECT positions FROM segments WHERE name = ? AND problem IS NULL", (name,))
        return json.loads(held) if held else None

    def original(self, name: str) -> bytes | None:
        return None if (held := self.positions_in(name)) is None else event_file.of_events(self.log, held)

    def _exposed(self) -> set[str]:
        return set(json.loads(self.database.get_meta("exposed files") or "[]"))

    def _set_exposed(self, names: Collection[str]) -> None:
        self.database.set_meta("exposed files", json.dumps(sorted(names)))

    def _unsent(self, after: int, fetched: bool) -> list[int]:
        return self.database.column(f"SELECT position {_UNSENT}{_NOT_AHEAD * (not fetched)}", (after,))

    def _replace(self, old: Mapping[str, Sequence[int]], positions: Collection[int]) -> None:
        self._write(positions)
        for name in old:
            self.files.delete(name)
        self._forget(old)
        self.set_loose(old, False)

    def _write(self, positions: Collection[int]) -> None:
        for name, held, data in event_file.new_files(self.log, positions):
            self.files.write(name, data)
            self._holds(name, held, self._stat(name))
            self.set_loose([name], True)

    def _stat(self, name: str) -> str:
        return _AS_OF + self.files.stat(name)

    def _holds(self, name: str, positions: Sequence[int], stat: str) -> None:
        listed = json.dumps(positions)
        self.database.execute("REPLACE INTO segments VALUES (?, ?, NULL, ?)", (name, listed, stat))
        self.database.execute(f"DELETE FROM unsent WHERE position IN {_LIST}", (listed,))

    def _forget(self, files: Mapping[str, Sequence[int]]) -> None:
        self.database.connection.executemany("DELETE FROM segments WHERE name = ?", [(name,) for name in files])
        if held := sorted({position for positions in files.values() for position in positions}):
            query = """INSERT OR IGNORE INTO unsent SELECT value FROM json_each(?)
                EXCEPT SELECT value FROM segments, json_each(positions) WHERE value BETWEEN ? AND ?"""
            self.database.execute(query, (json.dumps(held), held[0], held[-1]))
