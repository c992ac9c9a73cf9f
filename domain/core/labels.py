"""Labels such as M003 and D012: handing them out, and sharing them out when two clones chose the same."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import count

from gsd_journal.domain.core.errors import Invalid
from gsd_journal.domain.core.items import Item, Milestone, Task
from gsd_journal.domain.core.state import State, T, address, settings

_QUICK = "Q"


def numbered(kind: type[Item], number: int) -> str:
    return f"{kind.prefix}{number:0{kind.digits}d}"


def number_of(kind: type[Item], label: str) -> int:
    """The 3 of `M003`, `M003-k3x9qa` or `S03.5`, and 0 for a label of another shape."""
    return _number(kind.prefix, label)


def number_held(item: Item, label: str) -> int:
    """The same for a label where this item stands, which tells a quick task from others."""
    return _number(_QUICK if item.kind == "task" and not item.parent else item.prefix, label)


@lru_cache(maxsize=1024)  # labels repeat in every milestone
def _number(prefix: str, label: str) -> int:
    match = re.match(rf"{prefix}(\d{{1,9}})(?!\d)", label, re.IGNORECASE) if prefix else None
    return int(match[1]) if match else 0


def quick_label(typed: str) -> str:
    """A quick task's id stands alone, so it must not look like any other."""
    if not re.fullmatch(rf"{_QUICK}[0-9]{{1,9}}", label := typed.strip().upper()):
        raise Invalid(f"{typed[:70]!r} cannot be a quick task's id. Choose one such as Q007, or leave the id out.")
    return f"{_QUICK}{int(label[1:]):03d}"


def tidy(kind: type[Item], label: str) -> str:
    label = label.strip()
    return kind.prefix + label[1:] if number_of(kind, label) else label


def next_label(state: State, kind: type[Item], within: str = "") -> str:
    return numbered(kind, state.highest(kind, within) + 1)


def next_unit_label(state: State, kind: type[Item], above: Sequence[Item]) -> str:
    """For a new unit under these, from the milestone down."""
    if kind is not Task:
        return next_label(state, kind, above[-1].uid if above else "")
    if above:
        return numbered(Task, highest_task(state, above[0].uid, above[-1].uid) + 1)
    labels = (f"{_QUICK}{number:03d}" for number in count(state.highest(Task) + 1))
    return next(label for label in labels if not state.named(Milestone, label, gone=True))


def restart_in_each_slice(state: State) -> bool:
    """Task numbers do, except in the layout that keeps all of a milestone's task summaries in one folder."""
    return settings(state).layout != "documented"


def highest_task(state: State, milestone: str, slice_: str) -> int:
    """The number after which the next task of this slice comes."""
    return state.highest(Task, slice_ if restart_in_each_slice(state) else milestone)


def reclaim(state: State, kind: type[Item], label: str, parent: str = "") -> str | None:
    """Check that a chosen label is free. If a removed item holds it, give that item's uid: it comes back."""
    holder = state.named(kind, label, parent, gone=True)
    if not (holder or parent):  # milestones and quick tasks are both named by a label alone
        holder = state.named(Task if kind is Milestone else Milestone, label)
    if holder and (holder.moved_to or holder.moved or not holder.gone):
        taken = "is a former id of a unit that has moved" if holder.gone else "exists already"
        raise Invalid(f"{address(state, holder)} {taken}. Choose another id, or leave the id out.")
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
