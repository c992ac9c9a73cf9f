"""What a command builds on. It makes no sense, and may repeat their text, where those events are missing."""

import json
import re
from collections.abc import Collection, Iterator, Mapping
from itertools import groupby

from gsd_journal.domain.core.envelope import Envelope
from gsd_journal.journal.store.event_log import Log
from gsd_journal.journal.views.current import Views

_UID = r"\b[0-9a-f]{16}\b"
_PAGE = 2000


def commands_at(log: Log, positions: Collection[int]) -> Iterator[dict[int, Envelope]]:
    """These events, command by command, in the order of their arrival."""
    ordered = sorted(positions)
    pages = (log.select(positions=ordered[start : start + _PAGE]) for start in range(0, len(ordered), _PAGE))
    events = (event for page in pages for event in page.items())
    return (dict(command) for _, command in groupby(events, key=lambda event: event[1].command))


def foundations(views: Views, log: Log, command: Mapping[int, Envelope]) -> set[int]:
    """Those of its antecedents that counted when it was made."""
    found = antecedents(views, log, command)
    return found - log.aside.back_since(found, min(command))


def antecedents(views: Views, log: Log, command: Mapping[int, Envelope]) -> set[int]:
    """The earlier events on an item that it changes, names or sums up, and those that it undoes.

    A claim or a git step only needs its items to exist.
    """
    items: set[str] = set()
    first = min(command)
    for record in command.values():
        items.update((record.item, *re.findall(_UID, json.dumps(list(record.data.values()), ensure_ascii=False))))
        if record.type in ("slice.completed", "milestone.completed"):
            items.update(views.subtree(record.item))
    if log.positions(positions=command, quiet=False, last=1):
        undone = [record.item for record in command.values() if record.kind == "command"]
        return {*log.positions(items=items, quiet=False, before=first), *log.positions(commands=undone)}
    return {position for position in log.beginnings(items) if position < first}
