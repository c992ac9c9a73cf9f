"""Log entries on a terminal, for the commands that show history."""

from collections.abc import Iterable, Iterator
from itertools import groupby

from gsd_journal.adapters.input.dates import local
from gsd_journal.engine.history.log import LogEntry
from gsd_journal.entrypoints.cli.terminal import one_line, paint


def event_text(entry: LogEntry) -> str:
    name = f"{paint(entry['id'], 'bold')} " if entry["id"] else ""
    text = one_line(entry["text"], 400)
    mark = "(aside)" if entry["aside"] else "(undone)" if entry["undone"] else ""
    return f"{name}{paint(text, 'dim')} {paint(mark, 'red')}" if mark else name + text


def by_command(entries: Iterable[LogEntry]) -> Iterator[str]:
    for (command, time, actor), events in groupby(entries, lambda each: (each["command"], each["time"], each["actor"])):
        yield f"{paint(command[:8], 'yellow')}  {local(time)}  {paint(one_line(actor, 60), 'cyan')}"
        yield from (f"{paint(format(entry['position'], '8'), 'dim')}  {event_text(entry)}" for entry in events)
