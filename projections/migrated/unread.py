"""What a person wrote in a list of units that the units themselves do not hold."""

import re
from collections.abc import Iterator

from gsd_journal.domain.core.items import Slice, Task, Unit
from gsd_journal.domain.core.state import State
from gsd_journal.projections.documents import plan, roadmap
from gsd_journal.projections.markdown.markup import plain
from gsd_journal.projections.markdown.source import Entry, Source
from gsd_journal.projections.markdown.unit_list import FIELD

_WORD = re.compile(r"[^\W_]+")
_MARKS = {"x", "est", "risk", "depends", "on", "none", "after", "this"}
"""Words of the list's own syntax."""


def unread_lines(state: State, unit: Unit, source: Source, entry: Entry) -> Iterator[int]:
    """The lines of a unit's entry with a word that its documents would lack if they were written afresh."""
    held = _MARKS | _words(entry.label) | _words(_afresh(state, unit))
    for number in source.lines_of(entry):
        line, start = source.lines[number], source.starts[number]
        read = {name for name, spot in entry.spots.items() if start < spot.start <= source.end_of(number)}
        named = FIELD.match(line) if read and number > entry.line else None
        if not (named and "priority" in read) and not _words(line[named.end() :] if named else line) <= held:
            yield number


def _afresh(state: State, unit: Unit) -> str:
    if isinstance(unit, Task):
        return plan.task_entry(state, unit)
    return f"{roadmap.slice_entry(state, unit)}\n{unit.goal}" if isinstance(unit, Slice) else ""


def _words(markup: str) -> set[str]:
    return set(_WORD.findall(plain(markup).casefold()))
