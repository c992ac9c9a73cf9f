"""Reading the events that this clone holds. A position is the order in which they arrived here."""

import json
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypedDict, Unpack

from gsd_journal.domain.core.envelope import Envelope
from gsd_journal.domain.core.fold import Undoings, undoings_of
from gsd_journal.journal.store.codec import decode
from gsd_journal.journal.store.database import FILES, Database

if TYPE_CHECKING:
    from gsd_journal.journal.store.aside import Aside
    from gsd_journal.journal.store.grounds import Grounds
    from gsd_journal.journal.store.recorder import Recorder

BINDING = "binding redactions"
_PAGE = 2000
_LIST = "(SELECT value FROM json_each(?))"
_UNDO = "type = 'command.undone'"
"""Spelt out, since the partial index on it is not used for a parameter."""


class EventFilter(TypedDict, total=False):
    """Which events are wanted: those that meet every condition that is given."""

    item: Annotated[str, "item = ?"]
    items: Annotated[Collection[str], f"item IN {_LIST}"]
    command: Annotated[str, "command = ?"]
    commands: Annotated[Collection[str], f"command IN {_LIST}"]
    command_prefix: Annotated[str, "command >= ? AND command < ? || '~'"]
    positions: Annotated[Collection[int], f"position IN {_LIST}"]
    except_positions: Annotated[Collection[int], f"position NOT IN {_LIST}"]
    after: Annotated[int, "position > ?"]
    before: Annotated[int, "position < ?"]
    from_time: Annotated[str, "time >= ?"]
    quiet: Annotated[bool, "quiet = ?"]
    types: Annotated[Sequence[str], "type GLOB ?"]
    """Any of these patterns."""
    actor: Annotated[str, "acts_for(actor, ?)"]
    """In any letter case, and with the agents that act under that name."""


class Log:
    """The journal is read in order through the recorder. Look-ups go to its table, to spare importing the library.

    A look-up by filter finds only the events that count, unless the log was made `with_aside`.
    """

    def __init__(self, database: Database, *, with_aside: bool = False) -> None:
        self.database = database
        self._tables = ("view_events", "aside") if with_aside else ("view_events",)

    @cached_property
    def grounds(self) -> "Grounds":
        from gsd_journal.journal.store.grounds import Grounds

        return Grounds(self.database)

    @cached_property
    def aside(self) -> "Aside":
        from gsd_journal.journal.store.aside import Aside

        return Aside(self.database)

    def is_ahead(self) -> bool:
        """Whether any event counts only because a fetch has brought it."""
        return bool(self.database.value("SELECT 1 FROM ahead"))

    def with_aside(self) -> "Log":
        return Log(self.database, with_aside=True)

    @cached_property
    def recorder(self) -> "Recorder":
        from gsd_journal.journal.store.recorder import Recorder

        return Recorder(self.database)

    def head(self) -> int:
        return self.database.value("SELECT max(rowid) FROM stored_events") or 0

    def folded(self) -> int:
        """The position up to which the views hold."""
        return max(self.database.value(f"SELECT max(position) FROM {table}") or 0 for table in ("view_events", "aside"))

    def rendered(self) -> int:
        """The position up to which the files hold."""
        return self.database.value("SELECT notification_id FROM tracking WHERE application_name = ?", (FILES,)) or 0

    def set_rendered(self, position: int) -> None:
        if position > self.rendered():
            self.recorder.set_rendered(position)

    def recounts(self) -> int:
        """It grows whenever other events may count than before."""
        return self.database.get_meta("recounts") or 0

    def note_recount(self) -> None:
        self.database.set_meta("recounts", self.recounts() + 1)

    def last_visible(self) -> int:
        """The position of the last event that could have changed a projection."""
        return max(self.positions(quiet=False, last=1), default=0)

    def lines(self, after: int = 0, up_to: int | None = None) -> Iterator[tuple[int, bytes]]:
        last = self.head() if up_to is None else up_to
        while after < last and (page := self.recorder.select_notifications(after + 1, _PAGE, stop=last)):
            yield from ((notification.id, notification.state) for notification in page)
            after = page[-1].id

    def lines_at(self, positions: Iterable[int]) -> list[bytes]:
        query = f"SELECT state FROM stored_events WHERE rowid IN {_LIST} ORDER BY rowid"
        return self.database.column(query, (json.dumps(list(positions)),))

    def replace_lines(self, lines: Mapping[int, bytes]) -> None:
        """Only ever by a line of the same event with more masks or fewer."""
        self.database.connection.executemany("UPDATE stored_events SET state = ?2 WHERE rowid = ?1", lines.items())

    def binding_redactions(self) -> list[int]:
        """The positions of those that this clone carries out."""
        return list(json.loads(self.database.get_meta(BINDING) or "[]"))

    def select(self, *, last: int | None = None, **wanted: Unpack[EventFilter]) -> dict[int, Envelope]:
        """The events by position, oldest first; with `last`, only the latest."""
        return self._select(*_as_sql(wanted), last)

    def positions(self, *, last: int | None = None, **wanted: Unpack[EventFilter]) -> list[int]:
        events, parameters = self._events(*_as_sql(wanted))
        query = f"SELECT position FROM {events} ORDER BY position DESC LIMIT ?"
        return self.database.column(query, (*parameters, -1 if last is None else last))[::-1]

    def distinct(self, field: Literal["item", "command", "type", "actor"], **wanted: Unpack[EventFilter]) -> list[str]:
        events, parameters = self._events(*_as_sql(wanted))
        return sorted(self.database.column(f"SELECT DISTINCT {field} FROM {events}", parameters))

    def commands_of(self, positions: Collection[int]) -> list[str]:
        """The command of each of these events, in the order of their positions."""
        events, parameters = self._events(*_as_sql({"positions": positions}))
        return self.database.column(f"SELECT command FROM {events} ORDER BY position", parameters)

    def command_at(self, position: int) -> range:
        """The positions of the command that has the last event up to this one."""
        query = """SELECT (SELECT min(position) FROM view_events WHERE command = it),
            (SELECT max(position) + 1 FROM view_events WHERE command = it)
            FROM (SELECT command AS it FROM view_events WHERE position <= ? ORDER BY position DESC LIMIT 1)"""
        return range(*self.database.execute(query, (position,)).fetchone() or (0,))

    def moves_after(self, position: int) -> list[int]:
        """The last position of each later command that changed the plan, a record or a claim."""
        query = """SELECT max(position) FROM view_events WHERE position > ? GROUP BY +command
            HAVING max(NOT quiet OR type GLOB '*.claimed' OR type GLOB '*.released') ORDER BY 1"""
        return self.database.column(query, (position,))

    def items_at(self, **wanted: Unpack[EventFilter]) -> list[tuple[int, str]]:
        """The position and the item of each event."""
        events, parameters = self._events(*_as_sql(wanted))
        return self.database.execute(f"SELECT position, item FROM {events}", parameters).fetchall()

    def beginnings(self, items: Collection[str]) -> list[int]:
        """The first position of each of these items."""
        query = f"SELECT min(position) FROM view_events WHERE item IN {_LIST} GROUP BY item"
        return self.database.column(query, (json.dumps(list(items)),))

    def written_in(self, streams: Collection[str], positions: Collection[int]) -> set[int]:
        query = f"SELECT rowid FROM stored_events WHERE rowid IN {_LIST} AND +originator_id IN {_LIST}"
        return set(self.database.column(query, (json.dumps(list(positions)), json.dumps(list(streams)))))

    def versions_of(self, positions: Collection[int]) -> dict[str, list[int]]:
        """These events by their streams and versions, which are the same in every database."""
        query = f"""SELECT originator_id, json_group_array(originator_version) FROM stored_events
            WHERE rowid IN {_LIST} GROUP BY +originator_id"""
        return {stream: json.loads(held) for stream, held in self.database.execute(query, (json.dumps([*positions]),))}

    def positions_of(self, stream: str, first: int, last: int) -> list[int]:
        query = "SELECT rowid FROM stored_events WHERE originator_id = ? AND originator_version BETWEEN ? AND ?"
        return self.database.column(query, (stream, first, last))

    def quiet_commands(self, streams: Collection[str], *, after: int) -> set[int]:
        """The positions of these streams' commands that change no document, and hold no summary."""
        query = """SELECT json_group_array(position) FROM view_events WHERE position > ?
            GROUP BY +command HAVING min(quiet AND type != 'attempt.staged')"""
        found = self.database.column(query, (after,))
        return self.written_in(streams, [position for command in found for position in json.loads(command)])

    def of_item(self, uid: str) -> list[Envelope]:
        return in_fold_order(self.select(item=uid).values())

    def undos(self) -> dict[int, Envelope]:
        return self._select(_UNDO, [], None)

    def undoings(self) -> Undoings:
        return undoings_of(self.undos().values())

    def find(self, stream: str, version: int) -> tuple[int, Envelope] | None:
        query = "SELECT rowid, state FROM stored_events WHERE originator_id = ? AND originator_version = ?"
        row = self.database.execute(query, (stream, version)).fetchone()
        return (row[0], decode(row[1])) if row else None

    def place_of(self, record: Envelope) -> int | None:
        """The position of this very event, if it counts."""
        found = self.find(record.stream, record.version)
        return found[0] if found and found[1].hash == record.hash and found[0] not in self.aside else None

    def last_version(self, stream: str) -> int:
        query = "SELECT max(originator_version) FROM stored_events WHERE originator_id = ?"
        return self.database.value(query, (stream,)) or 0

    def time_span(self) -> tuple[str, str]:
        first, last = self.database.execute("SELECT min(time), max(time) FROM view_events").fetchone()
        return first or "", last or ""

    def commands_by(self, actor: str) -> list[tuple[int, bool, int]]:
        """Of each command, latest first: its first position, whether it is all quiet, and its number of events."""
        query = """SELECT min(position), min(quiet), count(*) FROM view_events WHERE actor = ?
            GROUP BY +command ORDER BY max(time) DESC, 1 DESC"""
        return self.database.execute(query, (actor,)).fetchall()

    def command_ends(self, items: Sequence[str], *, last: int) -> list[int]:
        """The last position of each command that may have changed these items, oldest first."""
        query = f"""SELECT max(position) FROM view_events
            WHERE {_UNDO} OR command IN (SELECT command FROM view_events WHERE NOT quiet AND item IN {_LIST})
            GROUP BY command ORDER BY 1 DESC LIMIT ?"""
        return self.database.column(query, (json.dumps(items), last))[::-1]

    def _events(self, where: str, parameters: list[object]) -> tuple[str, list[object]]:
        """Each table has the condition to itself. SQLite would not take a list into a union, and would read it all."""
        parts = " UNION ALL ".join(f"SELECT * FROM {table} WHERE {where}" for table in self._tables)
        return f"({parts})", parameters * len(self._tables)

    def _select(self, where: str, parameters: list[object], last: int | None) -> dict[int, Envelope]:
        events, parameters = self._events(where, parameters)
        query = f"""SELECT position, state FROM {events} JOIN stored_events ON stored_events.rowid = position
            ORDER BY position DESC LIMIT ?"""
        rows = self.database.execute(query, (*parameters, -1 if last is None else last)).fetchall()
        return {position: decode(line) for position, line in reversed(rows)}


def in_fold_order(records: Iterable[Envelope]) -> list[Envelope]:
    return sorted(records, key=lambda record: record.order)


def _as_sql(wanted: Mapping[str, Any]) -> tuple[str, list[object]]:
    conditions, parameters = ["1"], []
    for name, value in wanted.items():
        [condition] = EventFilter.__annotations__[name].__metadata__
        if name == "types":
            condition = " OR ".join([condition] * len(value))
            parameters += value
        else:
            parameters += [json.dumps(list(value)) if _LIST in condition else value] * condition.count("?")
        conditions.append(f"({condition})")
    return " AND ".join(conditions), parameters
