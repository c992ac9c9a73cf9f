"""Reading the events that this clone holds. A position is the order in which they arrived here."""

import json
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypedDict, Unpack

from gsd_journal.domain.core.envelope import Envelope
from gsd_journal.journal.store.codec import decode
from gsd_journal.journal.store.database import FILES, Database

if TYPE_CHECKING:
    from gsd_journal.journal.store.recorder import Recorder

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
    from_time: Annotated[str, "time >= ?"]
    quiet: Annotated[bool, "quiet = ?"]
    types: Annotated[Sequence[str], "type GLOB ?"]
    """Any of these patterns."""
    actor: Annotated[str, "instr(lower(actor) || '/', lower(?) || '/') = 1"]
    """In any letter case, and with the agents that act under that name."""


class Log:
    """The journal is read in order through the recorder. Look-ups go to its table, to spare importing the library."""

    def __init__(self, database: Database) -> None:
        self.database = database

    @cached_property
    def recorder(self) -> "Recorder":
        from gsd_journal.journal.store.recorder import Recorder

        return Recorder(self.database)

    def head(self) -> int:
        return self.database.value("SELECT max(rowid) FROM stored_events") or 0

    def folded(self) -> int:
        """The position up to which the views hold."""
        return self.database.value("SELECT max(position) FROM view_events") or 0

    def rendered(self) -> int:
        """The position up to which the files hold."""
        return self.database.value("SELECT notification_id FROM tracking WHERE application_name = ?", (FILES,)) or 0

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

    def select(self, *, last: int | None = None, **wanted: Unpack[EventFilter]) -> dict[int, Envelope]:
        """The events by position, oldest first; with `last`, only the latest."""
        return self._select(*_as_sql(wanted), last)

    def positions(self, *, last: int | None = None, **wanted: Unpack[EventFilter]) -> list[int]:
        where, parameters = _as_sql(wanted)
        query = f"SELECT position FROM view_events WHERE {where} ORDER BY position DESC LIMIT ?"
        return self.database.column(query, (*parameters, -1 if last is None else last))[::-1]

    def distinct(self, field: Literal["item", "command", "type"], **wanted: Unpack[EventFilter]) -> list[str]:
        where, parameters = _as_sql(wanted)
        return sorted(self.database.column(f"SELECT DISTINCT {field} FROM view_events WHERE {where}", parameters))

    def of_item(self, uid: str) -> list[Envelope]:
        return in_fold_order(self.select(item=uid).values())

    def undos(self) -> dict[int, Envelope]:
        return self._select(_UNDO, [], None)

    def undoings(self) -> dict[str, str]:
        """Each undo command with the command that it takes back, in fold order."""
        return {record.command: record.item for record in in_fold_order(self.undos().values())}

    def find(self, stream: str, version: int) -> tuple[int, Envelope] | None:
        query = "SELECT rowid, state FROM stored_events WHERE originator_id = ? AND originator_version = ?"
        row = self.database.execute(query, (stream, version)).fetchone()
        return (row[0], decode(row[1])) if row else None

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

    def _select(self, where: str, parameters: list[object], last: int | None) -> dict[int, Envelope]:
        query = f"""SELECT position, state FROM view_events JOIN stored_events ON stored_events.rowid = position
            WHERE {where} ORDER BY position DESC LIMIT ?"""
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
