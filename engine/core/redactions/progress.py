"""How far the erasing has got. Every command asks, so this loads nothing."""

import json
from enum import IntFlag

from gsd_journal.domain.core.items import PROJECT
from gsd_journal.engine.core.open_journal import Journal
from gsd_journal.journal.store.event_log import BINDING

_LEVEL, _RESIDUE = "erased as of", "residue"


class Residue(IntFlag):
    """Where old lines may still lie after the stored ones were masked."""

    DATABASE = 1
    SPARE_COPY = 2
    SERVER = 4


def behind(journal: Journal) -> bool:
    """Whether a redaction may have come to bind, or one was left half done."""
    return bool(residue(journal)) or _state(journal) not in ("", journal.database.get_meta(_LEVEL))


def only_looked_at(journal: Journal) -> bool:
    """Whether a redaction counts that does not bind, so that the checkout has masks which the journal does not."""
    return not set(_counting(journal)).issubset(json.loads(journal.database.get_meta(BINDING) or "[]"))


def note_level(journal: Journal) -> None:
    journal.database.set_meta(_LEVEL, _state(journal))


def residue(journal: Journal) -> Residue:
    return Residue(journal.database.get_meta(_RESIDUE) or 0)


def leave(journal: Journal, more: Residue) -> None:
    journal.database.set_meta(_RESIDUE, int(residue(journal) | more))


def cleared(journal: Journal, done: Residue) -> None:
    journal.database.set_meta(_RESIDUE, int(residue(journal) & ~done))


def _state(journal: Journal) -> str:
    """It changes when a redaction is made here, and when any event comes or gains a ground."""
    last = _counting(journal)[-1:]
    return f"{last} {journal.log.recounts()}" if last or journal.database.get_meta(BINDING) else ""


def _counting(journal: Journal) -> list[int]:
    return journal.log.positions(item=PROJECT, types=["project.redacted"])
