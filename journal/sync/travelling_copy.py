"""The travelling copy: the folder of write-once files through which git carries the journal."""

import json
import os
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple, Protocol

from gsd_journal.domain.core import limits
from gsd_journal.journal.store.codec import TooNew, Unreadable, decode
from gsd_journal.journal.store.event_log import Log
from gsd_journal.journal.sync import event_file

if TYPE_CHECKING:
    from gsd_journal.journal.sync.verification import EventKey
    from gsd_journal.journal.views.current import Views
    from gsd_journal.journal.views.updater import Progress, Relabelled, ViewUpdater

_PACKED, _PART = 8 * limits.MIB, 2 * limits.MIB
_TOO_NEW, _AS_OF = "too new", "as of "
"""A refused file's `stat`: the first, or the second and its stat. Release 1.0 wrote neither, so its are read again."""


class Arrived(NamedTuple):
    events: int = 0
    gaps: int = 0
    relabelled: Sequence["Relabelled"] = ()


class Files(Protocol):
    """The folder's files by name. `read` raises `Unreadable` for what cannot be a journal file."""

    def names(self) -> set[str]: ...
    def read(self, name: str) -> bytes: ...
    def write(self, name: str, data: bytes) -> None: ...
    def delete(self, name: str) -> None: ...
    def stat(self, name: str) -> str: ...


class TravellingCopy:
    """`segments` lists the files in this checkout with the positions of their events; `unsent` is the rest."""

    def __init__(self, files: Files, log: Log) -> None:
        self.files, self.log, self.database = files, log, log.database

    def refused(self) -> dict[str, str]:
        return dict(self.database.execute("SELECT name, problem FROM segments WHERE problem IS NOT NULL"))

    def too_new(self) -> list[str]:
        return self.database.column("SELECT name FROM segments WHERE problem IS NOT NULL AND stat = ?", (_TOO_NEW,))

    def mended(self) -> list[str]:
        """The refused files that have changed since, or that an upgrade may have made readable."""
        rows = self.database.execute("SELECT name, stat FROM segments WHERE problem IS NOT NULL")
        return [name for name, stat in rows if stat != _AS_OF + self.files.stat(name)]

    def unread(self) -> list[str]:
        """Forget the files that left the checkout, and give those that are still to be read."""
        present, known = self.files.names(), set(self.database.column("SELECT name FROM segments"))
        if dropped := (known - present) | set(self.mended()):
            self.database.connection.executemany("DELETE FROM segments WHERE name = ?", [(name,) for name in dropped])
            self.database.execute(
                """INSERT OR IGNORE INTO unsent SELECT rowid FROM stored_events
                EXCEPT SELECT value FROM segments, json_each(positions)"""
            )
        return sorted(present - (known - dropped))

    def read(self, names: Iterable[str], views: "Views", progress: "Progress | None" = None) -> Arrived:
        """Take in these files, oldest first and a few at a time, so that memory does not grow with the history."""
        from gsd_journal.journal.views.updater import ViewUpdater

        updater, head = ViewUpdater(views, self.log), self.log.head()
        outlines = sorted(map(self._outline, names))
        part: list[str] = []
        missing: list[EventKey] = []
        done, total, size = 0, sum(each.events for each in outlines), 0
        for each in outlines:
            part.append(each.name)
            done, size = done + each.events, size + each.size
            if size >= _PART or each is outlines[-1]:
                missing += self._read_part(part, updater)
                part, size = [], 0
                if progress:
                    progress(done, total)
        gaps = sum(self.log.find(*key) is None for key in missing)
        return Arrived(self.log.head() - head, gaps, updater.finish())

    def _read_part(self, names: Iterable[str], updater: "ViewUpdater") -> list["EventKey"]:
        """Give the events that those read here follow, and that are not held yet."""
        from gsd_journal.journal.sync.verification import key, vet

        sources, refused = {}, {}
        for name in names:
            try:
                sources[name] = event_file.parse(self.files.read(name))
            except Unreadable as error:
                refused[name] = error
        vetted = vet(self.log, sources)
        refused |= vetted.refused
        positions = updater.take_in(vetted.new)
        placed = vetted.held | {key(new.record): at for new, at in zip(vetted.new, positions, strict=True)}
        for name, records in sources.items():
            if name not in refused:
                self._carries(name, [placed[key(record)] for record, _ in records])
        if vetted.held:
            self.database.set_meta("returned", min(*vetted.held.values(), self.returned() or self.log.head()))
        for name, problem in refused.items():
            stat = _TOO_NEW if isinstance(problem, TooNew) else _AS_OF + self.files.stat(name)
            self.database.execute("REPLACE INTO segments VALUES (?, '[]', ?, ?)", (name, str(problem), stat))
        return vetted.missing

    def returned(self, *, forget: bool = False) -> int | None:
        """The first of the held events that git has brought again, as when a branch made in this clone is merged."""
        position: int | None = self.database.get_meta("returned")
        if forget and position:
            self.database.set_meta("returned", None)
        return position

    def lacks_work(self, up_to: int, after: int = 0) -> bool:
        """Whether the checkout is behind the journal, as on an old commit or another branch."""
        query = """SELECT 1 FROM unsent CROSS JOIN view_events USING (position)
            WHERE NOT quiet AND position > ? AND position <= ?"""
        return bool(self.database.value(query, (after, up_to)))

    def export(self, after: int = 0) -> None:
        """Write out the events that the checkout lacks."""
        self._write(self.database.column("SELECT position FROM unsent WHERE position > ?", (after,)))

    def pack(self, names: Iterable[str]) -> None:
        """Replace these files, which git must not be tracking, and the unsent events by as few files as will do."""
        loose = {name: held for name in names if (held := self.positions_in(name)) is not None}
        unsent = self.database.column("SELECT position FROM unsent")
        if len(loose) > 1 or unsent:
            self._write(sorted({*unsent, *(position for positions in loose.values() for position in positions)}))
            for name in loose:
                self.files.delete(name)
                self.database.execute("DELETE FROM segments WHERE name = ?", (name,))

    def positions_in(self, name: str) -> list[int] | None:
        """The events that a file held when it was written or first read here."""
        held = self.database.value("SELECT positions FROM segments WHERE name = ? AND problem IS NULL", (name,))
        return json.loads(held) if held else None

    def original(self, name: str) -> bytes | None:
        return None if (held := self.positions_in(name)) is None else event_file.encode(self.log.lines_at(held))

    def _write(self, positions: Sequence[int]) -> None:
        lines, start, size = self.log.lines_at(positions), 0, 0
        commands = self.database.column(
            "SELECT command FROM view_events WHERE position IN (SELECT value FROM json_each(?)) ORDER BY position",
            (json.dumps(positions),),
        )
        whole = 0  # where the command being measured begins
        for index, line in enumerate(lines):
            if index and commands[index] != commands[index - 1]:
                whole = index
            size += len(line)
            if size > _PACKED and whole > start:
                self._write_file(positions[start:whole], lines[start:whole])
                start, size = whole, sum(map(len, lines[whole : index + 1]))
        if lines:
            self._write_file(positions[start:], lines[start:])

    def _write_file(self, positions: Sequence[int], lines: Sequence[bytes]) -> None:
        name = f"{decode(lines[-1]).time[:10]}-{os.urandom(8).hex()}.jsonl"
        self.files.write(name, event_file.encode(lines))
        self._carries(name, positions)

    def _carries(self, name: str, positions: Sequence[int]) -> None:
        listed = json.dumps(positions)
        self.database.execute("REPLACE INTO segments VALUES (?, ?, NULL, NULL)", (name, listed))
        self.database.execute("DELETE FROM unsent WHERE position IN (SELECT value FROM json_each(?))", (listed,))

    def _outline(self, name: str) -> event_file.FileOutline:
        try:
            return event_file.outline(name, self.files.read(name))
        except Unreadable:
            return event_file.outline(name, b"")
