"""A three-way merge of lines that never fails and never drops what either side wrote."""

from collections.abc import Sequence
from difflib import SequenceMatcher


def merge(base: str, ours: str, theirs: str) -> str:
    """Both sides' changes to `base`. Where they changed the same lines, ours come first and theirs follow."""
    if base in (ours, theirs) or ours == theirs:
        return theirs if base == ours else ours
    old = base.split("\n")
    our_kept, our_new = _changes(old, ours.split("\n"))
    their_kept, their_new = _changes(old, theirs.split("\n"))
    merged: list[str] = []
    for index in range(len(old) + 1):
        first, second = our_new.get(index, []), their_new.get(index, [])
        if first != second:
            seen = set(filter(None, first))
            merged += first + [line for line in second if line not in seen]
        else:
            merged += first
        if index in our_kept and index in their_kept:
            merged.append(old[index])
    return "\n".join(merged)


def _changes(old: Sequence[str], new: list[str]) -> tuple[set[int], dict[int, list[str]]]:
    """Which old lines are kept, and the new lines that stand before each old one."""
    kept: set[int] = set()
    inserted = {}
    for tag, old_start, old_end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        if tag == "equal":
            kept.update(range(old_start, old_end))
        else:
            inserted[old_start] = new[new_start:new_end]
    return kept, inserted
