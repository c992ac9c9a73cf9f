"""What `gsd adopt` last took in. An adoption is no command, so undo would otherwise know nothing of it."""

import json
from typing import NamedTuple

from gsd_journal.engine.core.open_journal import Journal

_KEY = "last adoption"


class LastAdoption(NamedTuple):
    actor: str = ""
    head: int = 0
    """The journal's last position at the time."""
    commands: list[str] = []


def note(journal: Journal, actor: str, commands: list[str]) -> None:
    if commands:
        journal.database.set_meta(_KEY, json.dumps(LastAdoption(actor, journal.log.head(), commands)))


def read(journal: Journal) -> LastAdoption:
    return LastAdoption(*json.loads(journal.database.get_meta(_KEY) or "[]"))
