"""The table of events on PostgreSQL: which schema has it, and the statements that make, read and extend it."""

from collections.abc import Callable, Collection, Sequence
from functools import cache
from typing import NamedTuple

from eventsourcing.persistence import StoredEvent
from eventsourcing.postgres import PostgresApplicationRecorder, PostgresDatastore
from psycopg.errors import InvalidSchemaName
from psycopg.sql import SQL, Identifier

from gsd_journal.journal.postgres.connection import Connection

TABLE = "gsd_events"
Rows = list[tuple[int, bytes]]
Recognise = Callable[[str], bool | None]
"""Whether a stream of events is this project's. A clone of an empty project cannot tell."""

_PLACED = "gsd-journal, placed by search_path"
"""The comment on a table that release 1.0 did not make. That release uses `public`, whatever the search path."""
_PLACES = """
    SELECT nspname::text, coalesce(nspname = current_schema(), false), nspname = ANY(current_schemas(false)),
        obj_description(t.oid, 'pg_class') IS NOT DISTINCT FROM $2
    FROM pg_class t JOIN pg_namespace n ON n.oid = relnamespace
    WHERE relname = $1 AND (
        nspname = current_schema()
        OR (nspname = ANY(current_schemas(false)) OR nspname = 'public')
            AND has_schema_privilege(n.oid, 'USAGE') AND has_table_privilege(t.oid, 'SELECT'))
    ORDER BY array_position(current_schemas(false), nspname)"""


class _FoundTable(NamedTuple):
    schema: str
    first_on_path: bool
    on_path: bool
    placed: bool


class _Unconnected(PostgresDatastore):
    """Lets the library's recorder compose its statements, which then run on our connection and in our transaction."""

    def register_type_adapters(self) -> None:
        pass


@cache
def _recorder(schema: str) -> PostgresApplicationRecorder:
    datastore = _Unconnected("", "", "", "", "", schema=schema, originator_id_type="text")
    return PostgresApplicationRecorder(datastore, events_table_name=TABLE)


class EventTable:
    """The table, for the length of one transaction."""

    def __init__(self, connection: Connection, schema: str) -> None:
        self._execute, self._schema, self._name = connection.execute, schema, Identifier(schema, TABLE)

    def page(self, start: int, size: int) -> Rows:
        query = SQL("SELECT notification_id, state FROM {} WHERE notification_id >= $1 ORDER BY 1 LIMIT $2")
        return [(number, bytes(line or b"")) for number, line in self._execute(query.format(self._name), [start, size])]

    def at(self, places: Collection[tuple[str, int]]) -> Rows:
        query = SQL(
            """SELECT notification_id, state FROM {}
            WHERE (originator_id, originator_version) IN (SELECT * FROM unnest($1::text[], $2::bigint[]))"""
        )
        columns = [[stream for stream, _ in places], [version for _, version in places]]
        return [(number, bytes(line or b"")) for number, line in self._execute(query.format(self._name), columns)]

    def replace(self, rows: Rows) -> None:
        query = SQL("UPDATE {} SET state = $2 WHERE notification_id = $1").format(self._name)
        for row in rows:
            self._execute(query, row)

    def is_ours(self, recognise: Recognise, *, thorough: bool) -> bool | None:
        """Nearly every clone has the first event. Looking for any other in common reads the whole table."""
        first = SQL("SELECT originator_id FROM {} ORDER BY notification_id LIMIT 1").format(self._name)
        ours = next((recognise(stream) for (stream,) in self._execute(first)), None)
        if ours is False and thorough:
            every = SQL("SELECT DISTINCT originator_id FROM {}").format(self._name)
            return any(recognise(stream) for (stream,) in self._execute(every))
        return ours

    def hold(self) -> None:
        self._execute(SQL("LOCK TABLE {} IN EXCLUSIVE MODE").format(self._name))

    def append(self, events: Sequence[StoredEvent]) -> int:
        """Unlike the library's, this insert needs nothing but the table, which may be all that a backup holds."""
        insert = SQL(
            """INSERT INTO {} (originator_id, originator_version, topic, state)
            SELECT * FROM unnest($1::text[], $2::bigint[], $3::text[], $4::bytea[]) RETURNING notification_id"""
        )
        rows = [(event.originator_id, event.originator_version, event.topic, event.state) for event in events]
        columns = [list(column) for column in zip(*rows, strict=True)]
        return int(self._execute(insert.format(self._name), columns).fetchall()[-1][0])

    def mend(self) -> None:
        """While it is held: put back what a restore left out."""
        # Numbers from a sequence that is behind would clash, or fall into gaps that other hosts have read past.
        query = SQL(
            """SELECT setval(numbers, highest)
            FROM pg_get_serial_sequence($1, 'notification_id') numbers, (SELECT max(notification_id) highest FROM {}) t
            WHERE highest > coalesce(pg_sequence_last_value(numbers), 0)"""
        )
        self._execute(query.format(self._name), [self._name.as_string()])
        self._create_type()

    def create(self) -> None:
        for statement in _recorder(self._schema).sql_create_statements:
            if statement.as_string().startswith(("CREATE TABLE", "CREATE UNIQUE INDEX")):
                self._execute(statement)
        self._execute(SQL("COMMENT ON TABLE {} IS {}").format(self._name, _PLACED))
        self._create_type()

    def _create_type(self) -> None:
        """Hosts on release 1.0 write through the library's composite type, and only make it along with the table."""
        if self._schema != "public":
            return
        recorder = _recorder(self._schema)
        query = "SELECT WHERE to_regtype($1) IS NULL AND has_schema_privilege('public', 'CREATE')"
        if self._execute(query, [f"public.{recorder.stored_event_type_name}"]).rowcount:
            self._execute(next(each for each in recorder.sql_create_statements if "CREATE TYPE" in each.as_string()))


def table(connection: Connection, recognise: Recognise) -> EventTable:
    """This project's table, made in the first schema of the search path if there is none."""
    if found := _find(connection, recognise):
        return found
    connection.execute("SELECT pg_advisory_xact_lock(hashtext($1))", [TABLE])  # two hosts may both be first
    if found := _find(connection, recognise):
        return found
    [(schema, path)] = connection.execute("SELECT current_schema()::text, current_setting('search_path')")
    if schema is None:
        raise InvalidSchemaName(f"search_path ({path}) names no schema that exists and that this user may use")
    made = EventTable(connection, schema)
    made.create()
    return made


def _find(connection: Connection, recognise: Recognise) -> EventTable | None:
    """Asked in every transaction, since a host on release 1.0 can take the journal to `public` at any time."""
    likely = []
    for place in map(_FoundTable._make, connection.execute(_PLACES, [TABLE, _PLACED]).fetchall()):
        candidate = EventTable(connection, place.schema)
        if place.first_on_path:
            likely.append(candidate)
        elif place.schema == "public" or not likely:
            ours = candidate.is_ours(recognise, thorough=not likely)
            if ours:
                return candidate
            if ours is None and (place.on_path or not place.placed):
                likely.append(candidate)
    return likely[0] if likely else None
