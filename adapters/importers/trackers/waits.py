"""A tracker's dependencies as ours, which join two units of one kind."""

from collections.abc import Callable, Iterator, Mapping
from functools import cache

from gsd_journal.adapters.importers.model import FoundItem
from gsd_journal.adapters.importers.trackers.entries import Entry
from gsd_journal.adapters.importers.trackers.links import ALSO_NEEDED, keep_as_text
from gsd_journal.domain.core.items import Milestone, Task

_MOST = 200
"""How many of ours one dependency may become."""


def connect(entries: list[Entry], homes: Mapping[Entry, FoundItem]) -> None:
    waits: dict[FoundItem, dict[FoundItem, None]] = {}
    inside = cache(_standing_for)
    still_needed = cache(lambda entry: [each for each in entry.depends if not each.closed][:_MOST])
    for entry in (each for each in entries if each in homes):
        for other in dict.fromkeys(_needed(entry, homes, still_needed)):
            if other not in homes:
                keep_as_text(entry, other.name, "which has been removed here")
                continue
            for waiting, needed in _pairs(entry, other, homes, inside):
                if not (waiting.present and needed.present):
                    waits.setdefault(waiting, {})[needed] = None
    for waiting, needed_ones in waits.items():
        if waiting.present:
            waiting.new_waits = [each for each in needed_ones if each not in waiting.depends]
        else:
            waiting.depends = list(needed_ones)


def _needed(
    entry: Entry, homes: Mapping[Entry, FoundItem], still_needed: Callable[[Entry], list[Entry]]
) -> Iterator[Entry]:
    """What a unit waits for holds up all that is in it, and so it should where that has come to stand beside it."""
    yield from entry.depends
    for above in entry.above() if not entry.closed else ():
        holding = [each for each in still_needed(above) if not _related(entry, each)]
        if holding and above.tracked:
            entry.shared_remarks.append("Held up by what their parents wait for")
        if above in homes and homes[above].kind is Task:
            yield from holding


def _related(one: Entry, other: Entry) -> bool:
    return one is other or one in other.above() or other in one.above()


def _pairs(
    entry: Entry,
    other: Entry,
    homes: Mapping[Entry, FoundItem],
    inside: Callable[[FoundItem], list[FoundItem]],
) -> list[tuple[FoundItem, FoundItem]]:
    waiting, needed = homes[entry], homes[other]
    if waiting is needed or _holds(needed, waiting):
        keep_as_text(entry, other.id, "which it is" if waiting is needed else "which it is a part of")
        return []
    if _holds(waiting, needed):  # as every unit does
        entry.keep(ALSO_NEEDED, other.id)
        return []
    if not entry.closed and needed.status == "skipped":
        entry.remarks.append(f"depends on {other.id}, which was given up, and so is no obstacle.")
    discarded = needed.kind is Milestone and needed.status == "skipped"  # which would hold the other up for good
    if waiting.kind is needed.kind and not discarded:
        return [(waiting, needed)]
    starts, ends = inside(waiting), inside(needed)
    if not 0 < len(starts) * len(ends) <= _MOST:
        keep_as_text(entry, other.id, f"which is a {needed.kind.kind} while it is a {waiting.kind.kind}")
        return []
    entry.keep(ALSO_NEEDED, other.id)
    if not (entry.closed or needed.closed):
        entry.shared_remarks.append(
            "They depend on another level, which holds for the tasks that are there now and for none that you add"
        )
    return [(start, end) for start in starts for end in ends]


def _holds(outer: FoundItem, inner: FoundItem) -> bool:
    return outer in (inner.parent, inner.parent and inner.parent.parent)


def _standing_for(unit: FoundItem) -> list[FoundItem]:
    """Its open tasks or, if it has none, its last."""
    tasks = [each for each in unit.walk() if each.kind is Task]
    return [task for task in tasks if not task.closed] or tasks[-1:]
