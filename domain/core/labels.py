"""Labels such as M003 and D012: handing them out, and sharing them out when two clones chose the same."""

import re
from collections.abc import Sequence

from gsd_journal.domain.core.errors import Invalid
from gsd_journal.domain.core.items import Item, Task
from gsd_journal.domain.core.state import State, T, address, settings


def numbered(kind: type[Item], number: int) -> str:
    return f"{kind.prefix}{number:0{kind.digits}d}"


def number_of(kind: type[Item], label: str) -> int:
    """The 3 of `M003`, `M003-k3x9qa` or `S03.5`, and 0 for a label of another shape."""
    match = re.match(rf"{kind.prefix}(\d{{1,9}})(?!\d)", label, re.IGNORECASE) if kind.prefix else None
    return int(match[1]) if match else 0


def tidy(kind: type[Item], label: str) -> str:
    label = label.strip()
    return kind.prefix + label[1:] if number_of(kind, label) else label


def next_label(state: State, kind: type[Item], within: str = "") -> str:
    return numbered(kind, state.highest(kind, within) + 1)


def restart_in_each_slice(state: State) -> bool:
    """Task numbers do, except in the layout that keeps all of a milestone's task summaries in one folder."""
    return settings(state).layout != "documented"


def highest_task(state: State, milestone: str, slice_: str) -> int:
    """The number after which the next task of this slice comes."""
    return state.highest(Task, slice_ if restart_in_each_slice(state) else milestone)


def reclaim(state: State, kind: type[Item], label: str, parent: str = "") -> str | None:
    """Check that a chosen label is free. If a removed item holds it, give that item's uid: it comes back."""
    holder = state.named(kind, label, parent, gone=True)
    if holder and not holder.gone:
        raise Invalid(f"{address(state, holder)} exists already. Choose another id, or leave the id out.")
    return holder.uid if holder else None


def share_out(asked: Sequence[str]) -> list[str]:
    """The labels of siblings that asked for these, in fold order. The first to ask keeps a label."""
    taken = {label.lower() for label in asked}
    last: dict[str, str] = {}
    labels = []
    for label in asked:
        key = label.lower()
        if key in last:
            label = last[key]
            while label.lower() in taken:
                label = _successor(label)
            taken.add(label.lower())
        last[key] = label
        labels.append(label)
    return labels


def _successor(label: str) -> str:
    match = re.fullmatch(r"(.*?)(\d{1,9})(\D*)", label)
    return f"{match[1]}{int(match[2]) + 1:0{len(match[2])}d}{match[3]}" if match else f"{label}-2"


def register(state: State, kind: type[T]) -> list[T]:
    """All decisions, say, in the order of their numbers; or as they were added, if some have no number."""
    entries = list(state.each(kind))
    numbers = {entry.uid: number_of(kind, entry.label) for entry in entries}
    return sorted(entries, key=lambda entry: numbers[entry.uid]) if all(numbers.values()) else entries
