"""From the ids by which entries name each other to the entries themselves, and what to do where that fails."""

from itertools import islice

from gsd_journal.adapters.importers.trackers.entries import Entry, Tracker, at
from gsd_journal.domain.core.errors import TooLarge

DEPTH = 32
PART_OF, ALSO_NEEDED = "Part of", "Also depended on"
"""The headings that keep a parent, and a dependency, that cannot be one here."""


def resolve(tracker: Tracker) -> None:
    by_key: dict[str, Entry] = {}
    shared = set()
    for entry in (each for each in tracker.entries if each.tracked):
        if (first := by_key.setdefault(tracker.key(entry.id), entry)) is not entry:
            where = f"line {first.place.line}" if first.place.path == entry.place.path else first.place.path
            entry.remarks.append(f"is also the id at {where}. Both come in, and links mean that one.")
            shared.add(first)
    for entry in tracker.entries:
        for id in dict.fromkeys(entry.parent_ids):
            _set_parent(entry, id, by_key.get(tracker.key(id)))
    for entry in tracker.entries:
        _above(entry)
    for entry in tracker.entries:
        for id in dict.fromkeys(entry.depends_ids):
            if (other := by_key.get(tracker.key(id))) is None:
                keep_as_text(entry, id, "which is not there")
                continue
            entry.depends.append(other)
            if not entry.closed and (other in shared or other.id.casefold() != id.casefold()):
                entry.remarks.append(f"depends on {id}, which is taken to be the {other.id} in {other.place.path}.")


def keep_as_text(entry: Entry, id: str, why: str) -> None:
    entry.keep(ALSO_NEEDED, id)
    entry.remarks.append(f"depends on {id[:200]}, {why}: kept as text{'' if entry.closed else ', and no obstacle'}.")


def _set_parent(entry: Entry, id: str, parent: Entry | None) -> None:
    if parent is None:
        why = "is not there"
    elif entry.parent and entry.parent.tracked:
        why = f"is a second one beside {entry.parent.id}"
    elif parent is entry or entry in _above(parent):
        why = "makes a cycle"
    else:
        entry.parent = parent
        return
    if parent is None or parent is not entry.parent:
        entry.keep(PART_OF, id)
        entry.remarks.append(f"has the parent {id[:200]}, which {why}: kept as text.")


def _above(entry: Entry) -> list[Entry]:
    """It refuses a tree that is too deep."""
    if len(above := list(islice(entry.above(), DEPTH))) == DEPTH:
        raise TooLarge(f"{at(entry.place)}: {entry.name} is nested deeper than the limit of {DEPTH} levels.")
    return above
