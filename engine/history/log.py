"""The log: choosing events, and giving each with its item's present name and a line to read."""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple, TypedDict

from gsd_journal.domain.core.envelope import Envelope
from gsd_journal.domain.core.errors import Refusal
from gsd_journal.domain.core.fold import undone_commands
from gsd_journal.domain.core.items import Decision, Item, Lesson, Pattern, Requirement, Rule
from gsd_journal.domain.core.state import LEVELS, State, lookup
from gsd_journal.engine.core.open_journal import Journal
from gsd_journal.projections.log_lines import name_of, sentence

_SHORTEST_ID = 6
"""Fewer characters of a command id could be meant as something else: D001 is hexadecimal too."""
_WITHIN = """WITH RECURSIVE within (uid) AS (SELECT ? UNION SELECT view_items.uid FROM view_items JOIN within
    ON parent = within.uid) SELECT uid FROM within"""


class LogEntry(TypedDict):
    position: int
    type: str
    time: str
    actor: str
    command: str
    data: dict[str, Any]
    item: str
    """The uid of what it happened to. For an undo, that is the id of the command taken back."""
    id: str | None
    """The unit or id that it concerns, as labelled now."""
    text: str
    undone: bool


class Filter(NamedTuple):
    id: str | None = None
    since: str | int | None = None
    until: str | int | None = None
    types: Sequence[str] = ()
    actor: str | None = None


def entries(journal: Journal, wanted: Filter, *, last: int | None = None, after: int = 0) -> list[LogEntry]:
    return at(journal, positions(journal, wanted, last=last, after=after))


def positions(journal: Journal, wanted: Filter, *, last: int | None = None, after: int = 0) -> list[int]:
    conditions = [("position > ?", [after]), *_conditions(journal, wanted)]
    where = " AND ".join(f"({condition})" for condition, _ in conditions)
    parameters = [value for _, values in conditions for value in values]
    query = f"SELECT position FROM view_events WHERE {where} ORDER BY position DESC LIMIT ?"
    return journal.database.column(query, (*parameters, -1 if last is None else last))[::-1]


def at(journal: Journal, positions: Sequence[int]) -> list[LogEntry]:
    return told(journal, journal.log.select("position IN (SELECT value FROM json_each(?))", (json.dumps(positions),)))


def types(journal: Journal) -> list[str]:
    return journal.database.column("SELECT DISTINCT type FROM view_events ORDER BY type")


def own_entries(journal: Journal, item: Item) -> list[LogEntry]:
    """An item's events and their undos, without those of the items under it."""
    return told(journal, journal.log.select(*_of_items(journal, [item.uid])))


def told(journal: Journal, records: Iterable[tuple[int, Envelope]]) -> list[LogEntry]:
    undoings = journal.log.undoings()
    state, undone = journal.views, _undone_positions(journal, undoings)
    return [
        LogEntry(
            position=position,
            type=record.type,
            time=record.time,
            actor=record.actor,
            command=record.command,
            data=record.data,
            item=record.item,
            id=name_of(state, state.remembered(record.item)),
            text=_undoing(journal, undoings, record) if record.kind == "command" else sentence(state, record),
            undone=position in undone,
        )
        for position, record in records
    ]


def _undone_positions(journal: Journal, undoings: dict[str, str]) -> set[int]:
    undone = undone_commands(undoings)
    query = "SELECT position FROM view_events WHERE NOT quiet AND command IN (SELECT value FROM json_each(?))"
    return set(journal.database.column(query, (json.dumps(list(undone)),)))


def headline(journal: Journal, command: str) -> str:
    """A command in one line: its first event, and how many more it has. Quiet events count only if all are."""
    query = "SELECT min(position), count(*) FROM view_events WHERE command = ? GROUP BY quiet ORDER BY quiet"
    position, count = journal.database.execute(query, (command,)).fetchone() or (0, 0)
    if not count:
        return "a command of another branch"
    [(_, record)] = journal.log.select("position = ?", (position,))
    words = (name_of(journal.views, journal.views.remembered(record.item)), sentence(journal.views, record))
    more = f", and {count - 1} more event{'s' * (count > 2)}" if count > 1 else ""
    return " ".join(filter(None, words)) + more


def origin(undoings: dict[str, str], command: str) -> tuple[str, bool]:
    """The ordinary command at the bottom of a chain of undos, and whether taking back `command` brings it back."""
    chain = [command]
    while (target := undoings.get(chain[-1])) and target not in chain:
        chain.append(target)
    return chain[-1], len(chain) % 2 == 0


def _undoing(journal: Journal, undoings: dict[str, str], record: Envelope) -> str:
    command, restored = origin(undoings, record.item)
    return f"{'redid' if restored else 'undid'} {command[:8]}: {headline(journal, command)}"


def ever_named(state: State, name: str) -> Item | None:
    """The item with this name, even if it has been removed or undone: its history remains."""
    if found := lookup(state, name):
        return found
    labels = name.strip().strip("/").split("/")
    for level, label in zip(LEVELS, labels, strict=False):
        if (found := state.named(level, label, found.uid if found else "", gone=True)) is None:
            break
    registers = (state.named(kind, name.strip(), gone=True) for kind in (Decision, Requirement, Rule, Pattern, Lesson))
    return (found if len(labels) <= len(LEVELS) else None) or next(filter(None, registers), None)


def commands_beginning(journal: Journal, prefix: str) -> list[str]:
    prefix = prefix.strip().lower()
    query = "SELECT DISTINCT command FROM view_events WHERE command >= ?1 AND command < ?1 || '~' LIMIT 5"
    return journal.database.column(query, (prefix,)) if len(prefix) >= _SHORTEST_ID and prefix.isascii() else []


def _conditions(journal: Journal, wanted: Filter) -> Iterator[tuple[str, list[Any]]]:
    if wanted.id is not None:
        yield _about(journal, wanted.id)
    for when, upper in ((wanted.since, False), (wanted.until, True)):
        if when is not None:
            from gsd_journal.engine.history.when import bound

            later = json.dumps(list(bound(journal, when, upper=upper).later))
            yield f"position {'NOT ' * upper}IN (SELECT value FROM json_each(?))", [later]
    if wanted.types:
        names = [_storable(name).strip().lower() for each in wanted.types for name in each.split(",")]
        patterns = [pattern for name in names for pattern in (name, f"{name}.*", f"*.{name}")]
        yield " OR ".join(["type GLOB ?"] * len(patterns)), patterns
    if wanted.actor is not None:  # with the agents that act under that name
        yield "instr(lower(actor) || '/', lower(?) || '/') = 1", [_storable(wanted.actor)]


def _about(journal: Journal, name: str) -> tuple[str, list[Any]]:
    """The events of an item and of all under it, with the undos of those; or the events of one command."""
    if item := ever_named(journal.views, name):
        return _of_items(journal, journal.database.column(_WITHIN, (item.uid,)))
    if len(matches := commands_beginning(journal, name)) == 1:
        return "command = ?", matches
    raise Refusal(f"There is no unit, id or command {name}. To see what there is, run: gsd status")


def _of_items(journal: Journal, uids: list[str]) -> tuple[str, list[Any]]:
    condition, targets = "item IN (SELECT value FROM json_each(?))", []
    if undoings := journal.log.undoings():
        query = f"SELECT command FROM view_events WHERE {condition}"
        commands = set(journal.database.column(query, (json.dumps(uids),)))
        targets = [target for target in undoings.values() if origin(undoings, target)[0] in commands]
    return condition, [json.dumps(uids + targets)]


def _storable(text: str) -> str:
    return text.encode(errors="replace").decode()
