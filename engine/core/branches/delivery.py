"""Whether a complete milestone's code has reached a checkout. Its completion can get there without it.

When gsd puts a completion on the milestone's branch, it names the journal file for that command. A name is never
copied, so it arrives only with the branch, be that merged, squashed or rebased.
"""

import json
from collections.abc import Iterable
from pathlib import Path

from gsd_journal.adapters.disk import files
from gsd_journal.domain.core.items import Item
from gsd_journal.engine.core.open_journal import Journal

_KEY = "delivered"


def completion_of(journal: Journal, milestone: Item) -> str:
    """The command that completed it, if it is complete."""
    last = journal.log.positions(item=milestone.uid, types=["milestone.completed"], last=1)
    return "".join(journal.log.commands_of(last)) if milestone.status == "complete" else ""


def marked(name: str, command: str) -> str:
    return f"{name.removesuffix('.jsonl')}.{command}.jsonl"


def marks(names: Iterable[str]) -> set[str]:
    return {parts[1] for name in names if len(parts := name.split(".")) == 3}


def has_reached(journal: Journal, milestone: Item, checkout: Path) -> bool:
    return completion_of(journal, milestone) in marks(files.names(checkout / ".gsd/journal/events"))


def is_on_trunk(journal: Journal, milestone: Item) -> bool:
    """Whether it was seen there, if only by a fetch."""
    return completion_of(journal, milestone) in json.loads(journal.database.get_meta(_KEY) or "[]")


def note_on_trunk(journal: Journal, names: Iterable[str], *, only: bool) -> None:
    known = [] if only else json.loads(journal.database.get_meta(_KEY) or "[]")
    journal.database.set_meta(_KEY, json.dumps(sorted({*known, *marks(names)})))
