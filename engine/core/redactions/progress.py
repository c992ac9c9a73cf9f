"""How far the erasing has got. Every command asks, so this loads nothing."""

from collections.abc import Callable
from enum import IntFlag

from gsd_journal.domain.core.items import PROJECT
from gsd_journal.engine.core.open_journal import Journal

_LEVEL, _RESIDUE = "erased as of", "residue"


class Residue(IntFlag):
    """Where old lines may still lie after the stored ones were masked."""

    FREE_PAGES = 1
    WRITE_AHEAD_LOG = 2
    SPARE_COPY = 4
    SERVER = 8


def behind(journal: Journal) -> bool:
    """Whether a redaction may have come to bind, or one was left half done."""
    return bool(residue(journal)) or _state(journal) not in ("", journal.database.get_meta(_LEVEL))


def only_looked_at(journal: Journal) -> set[int]:
    """The positions of the redactions that count but do not bind."""
    return set(_counting(journal)).difference(journal.log.binding_redactions())


def as_checked_out(journal: Journal) -> Callable[[str], str]:
    """From a document's text to what it is on this branch, where a write must not put back what is masked."""
    if not (positions := only_looked_at(journal)):
        return str
    from gsd_journal.engine.core.redactions.looking import secret_of

    return secret_of(journal.log, journal.log.select(positions=positions).values()).masked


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
    return f"{last} {journal.log.recounts()}" if last or journal.log.binding_redactions() else ""


def _counting(journal: Journal) -> list[int]:
    return journal.log.positions(item=PROJECT, types=["project.redacted"])
