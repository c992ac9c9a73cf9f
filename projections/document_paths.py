"""Where each document stands under `.gsd/`."""

import re

from gsd_journal.domain.core.items import RESEARCH_ROLES, Document, Item, Layout, Milestone, Task
from gsd_journal.domain.core.labels import number_of
from gsd_journal.domain.core.state import State, lineage, settings
from gsd_journal.domain.records.migration_origin import origin

# Names of these shapes cannot be taken for another level's when a milestone's files share one folder.
_PLAIN_SLICE = r"(?i)(?![MT]\d)[A-Z]+\d[\w.]*"
_PLAIN_TASK = r"T\d[\w.]*"


def path_of(state: State, owner: Item | None, role: str) -> str:
    migration = origin(state)
    if owner is None:
        path = f"research/{role}.md" if role in RESEARCH_ROLES else f"{role}.md"
    else:
        path = f"{_stem(state, owner, role, migration.folders if migration else {})}-{role}.md"
    while migration and (path in migration.reserved or state.named(Document, loose_role(path))):
        path = f"{path.removesuffix('.md')}+.md"
    return path


def loose_role(path: str) -> str:
    """The role of a migrated document that has none: it stands for its path."""
    from hashlib import sha256  # slow to load, and only a migrated project needs it

    return f"FILE-{sha256(path.encode()).hexdigest()[:12]}"


def usual_folder(layout: Layout, label: str) -> str:
    """A milestone's folder, unless it came with another."""
    if layout != "phases":
        return f"milestones/{label}"
    team = label.partition("-")[2]
    return "phases/" + "-".join(filter(None, (f"{number_of(Milestone, label):02d}", team, label))).lower()


def _stem(state: State, owner: Item, role: str, folders: dict[str, str]) -> str:
    line, layout = lineage(state, owner), settings(state).layout
    labels = [unit.label for unit in line]
    if isinstance(line[0], Task):
        return f"quick/{owner.label}"
    folder = folders.get(line[0].uid) or usual_folder(layout, labels[0])
    if folder.startswith("phases/"):
        return f"{folder}/{_phase_stem(labels)}"
    if layout == "documented":
        return f"{folder}/{_flat_stem(state, owner, role, labels)}"
    if len(line) > 1:
        folder = (not line[1].moved and folders.get(line[1].uid)) or f"{folder}/slices/{labels[1]}"
    return f"{folder}{'/tasks' if len(line) > 2 else ''}/{labels[-1]}"


def _phase_stem(labels: list[str]) -> str:
    number = f"{number_of(Milestone, labels[0]):02d}"
    if len(labels) == 1:
        return number
    if len(labels) == 2 and re.fullmatch(r"S\d\d+", labels[1]):
        return f"{number}-{labels[1][1:]}"
    plain = re.fullmatch(_PLAIN_SLICE, labels[1])
    slice_ = labels[1] if plain else f"slice+{labels[1]}"
    if len(labels) == 2:
        return f"{number}-{slice_}"
    return f"{slice_}{'-' if plain and re.fullmatch(_PLAIN_TASK, labels[2]) else '+'}{labels[2]}"


def _flat_stem(state: State, owner: Item, role: str, labels: list[str]) -> str:
    if len(labels) == 1:
        return labels[0]
    plain = re.fullmatch(_PLAIN_SLICE, labels[1]) and labels[1].lower() != labels[0].lower()
    slice_ = labels[1] if plain else f"slice+{labels[1]}"
    if not isinstance(owner, Task):
        return slice_
    if not re.fullmatch(_PLAIN_TASK, owner.label):
        return f"{slice_}+{owner.label}"
    first, *others = state.namesakes(owner)
    migrated = (state.named(Document, role, uid, gone=True) for uid in others)
    if first == owner.uid and not any(held and held.path for held in migrated):
        return owner.label
    return f"{slice_}{'-' if plain else '+'}{owner.label}"
