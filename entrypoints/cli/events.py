"""Log entries on a terminal, for the commands that show history."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import itemgetter
from typing import TYPE_CHECKING

from gsd_journal.adapters.input.dates import local
from gsd_journal.engine.history.log import LogEntry
from gsd_journal.entrypoints.cli.terminal import one_line, paint

if TYPE_CHECKING:
    from gsd_journal.engine.history.undo_many import CommandSummary


def event_text(entry: LogEntry) -> str:
    name = f"{paint(entry['id'], 'bold')} " if entry["id"] else ""
    text = one_line(entry["text"], 400)
    mark = "(aside)" if entry["aside"] else "(undone)" if entry["undone"] else ""
    return f"{name}{paint(text, 'dim')} {paint(mark, 'red')}" if mark else name + text


def who(actor: str, signed_by: str | None, most: int = 60) -> str:
    """The tick is spelt out in a name, which could otherwise be made to look signed."""
    name = paint(one_line(actor, most).replace("✓", "\\u2713"), "cyan")
    return f"{name} {paint(f'✓ signed by {one_line(signed_by, most)}', 'green')}" if signed_by else name


def command_row(each: "CommandSummary") -> str:
    name, actor = paint(each["command"][:8], "yellow"), paint(one_line(each["actor"], 60), "cyan")
    return f"{name}  {local(each['time'])}  {actor}  {one_line(each['text'])}"


def by_command(entries: Iterable[LogEntry]) -> Iterator[str]:
    for (command, time, actor, signer), events in groupby(entries, itemgetter("command", "time", "actor", "signed_by")):
        yield f"{paint(command[:8], 'yellow')}  {local(time)}  {who(actor, signer)}"
        yield from (f"{paint(format(entry['position'], '8'), 'dim')}  {event_text(entry)}" for entry in events)
