"""Reading the markdown of a `.gsd/` folder in any layout, unit by unit."""

import json
import re
from contextlib import suppress
from pathlib import Path

from gsd_journal.adapters.disk import files
from gsd_journal.adapters.importers import by_document, inbox, quick_work
from gsd_journal.adapters.importers.gsd.gsd_paths import (
    NAMED,
    ROLES,
    SLICE,
    PathClassifier,
    UnitFile,
    layout_of,
    with_suffix,
)
from gsd_journal.adapters.importers.model import FileLine, FoundDocument, FoundItem, FoundProject
from gsd_journal.adapters.importers.names import natural
from gsd_journal.domain.core import limits
from gsd_journal.domain.core.errors import Refusal
from gsd_journal.domain.core.items import RESEARCH_ROLES, Milestone
from gsd_journal.projections.documents import roadmap_reader, summary_reader
from gsd_journal.projections.markdown.markup import normalise

BEFORE = "migration/before"
"""The folder under `.gsd/` for a document whose own place the engine needs."""
_TOP = ("PROJECT", "CODEBASE", "DECISIONS", "REQUIREMENTS", "ROADMAP", "QUEUE", "PROJECT-DRAFT", "REQUIREMENTS-DRAFT")


def read(texts: dict[str, str], shown_as: str) -> FoundProject:
    project = FoundProject()
    documents = {path: FoundDocument(f"{shown_as}/{path}", text, path) for path, text in texts.items()}
    classifier = PathClassifier(documents)
    filed = classifier.everything()
    for path, document in documents.items():
        _top_level(project, path, document)
    project.documents = [document for document in documents.values() if document is not project.knowledge]
    # Listings first: they give the order, and the titles as they were planned.
    for each in filed:
        if each.milestone and not each.slice and not each.task and each.role == "ROADMAP":
            _assign(project, each, "ROADMAP")
    if overview := project.slots.get((None, "ROADMAP")):
        by_document.read_overview(project, overview)
    if classifier.expect(project):
        filed = classifier.everything()
    project.layout = layout_of(filed)
    for each in filed:
        if each.milestone and not each.slice and not each.task and each.role != "ROADMAP":
            _assign(project, each._replace(role="ROADMAP") if _is_roadmap(project, each) else each, "ROADMAP")
    planned = {(each.milestone, each.slice) for each in filed if each.task or each.role in ("PLAN", "SUMMARY")}
    for each in filed:
        if each.slice and not each.task:
            real = bool(SLICE.match(each.slice)) or (each.milestone, each.slice) in planned
            _assign(project, each, "PLAN", real)
    for each in filed:
        if each.task:
            _assign(project, each, "")
    for document in sorted(project.documents, key=lambda each: ("PLAN", "CONTEXT", each.role).index(each.role)):
        if not document.read:
            by_document.read_companion(document)
    _sequence(project)
    quick_work.read(project, documents)
    inbox.read(project, documents)
    project.milestones = dict(sorted(project.milestones.items(), key=lambda pair: natural(pair[0])))
    return project


def follow_queue(project: FoundProject, path: Path) -> None:
    """Put the milestones of QUEUE-ORDER.json first. Like GSD, this passes over a corrupt file."""
    with suppress(Refusal, ValueError, TypeError, KeyError, RecursionError):
        order = [str(label).lower() for label in json.loads(files.read_text(path, limits.TEXT))["order"]]
        queued = {label: project.milestones[label] for label in order if label in project.milestones}
        project.milestones = queued | project.milestones


def set_state_aside(project: FoundProject, document: FoundDocument) -> None:
    document.path = f"{BEFORE}/{document.path}"
    project.remark(FileLine(document.source), f"STATE.md is written anew. The old one is kept as .gsd/{document.path}.")


def _top_level(project: FoundProject, path: str, document: FoundDocument) -> None:
    name = path[:-3].upper()
    if name == "KNOWLEDGE" and project.knowledge is None:
        project.knowledge = document
    elif name == "STATE":
        set_state_aside(project, document)
    elif name in _TOP and project.assign(document, None, name):
        if name == "DECISIONS":
            by_document.read_decisions(project, document)
        elif name == "REQUIREMENTS":
            by_document.read_requirements(project, document)
    elif name.startswith("RESEARCH/") and name[9:] in RESEARCH_ROLES:
        project.assign(document, None, name[9:])


def _assign(project: FoundProject, filed: UnitFile, listing: str, real: bool = True) -> None:
    document, place = filed.document, FileLine(filed.document.source)
    owner = project.unit(None, filed.milestone, place) if filed.milestone else None
    if filed.slice and owner:
        if not real and filed.slice.lower() not in owner.children:
            return
        owner = _listed(project, owner, filed.slice, place)
    elif filed.slice or filed.task:
        owner = _slice_of(project, owner, filed)
    if owner is None:
        project.remark(place, "Kept as text, since nothing says which slice it belongs to.")
        return
    for unit, folder in zip((owner.parent or owner, owner), filed.folders, strict=False):
        project.folders.setdefault(unit, folder)
    if filed.task:
        filed = with_suffix(filed, owner)
        if filed.role not in ("PLAN", "SUMMARY") and filed.task.lower() not in owner.children:
            return
        owner = _listed(project, owner, filed.task, place)
    if project.assign(document, owner, filed.role) and document.role == listing:
        by_document.read_listing(project, document)


def _is_roadmap(project: FoundProject, filed: UnitFile) -> bool:
    """In a hand-made project, a milestone's one document has any name, and lists its slices."""
    milestone = project.milestones.get(filed.milestone.lower())
    if (filed.role in ROLES and filed.role != "PLAN") or (
        milestone and (milestone.children or (milestone, "ROADMAP") in project.slots)
    ):
        return False
    return (filed.role == "PLAN" or not filed.folders) and bool(roadmap_reader.roadmap(filed.document.text).entries)


def _listed(project: FoundProject, parent: FoundItem, label: str, place: FileLine) -> FoundItem:
    new = label.lower() not in parent.children
    unit = project.unit(parent, label, place)
    if new:
        listing = "roadmap" if parent.kind is Milestone else "plan"
        project.remark(place, f"{unit.address} is in no {listing}, and is imported from its files.")
    return unit


def _slice_of(project: FoundProject, milestone: FoundItem | None, filed: UnitFile) -> FoundItem | None:
    """The slice of a file whose path does not say: the one that it names, or the only one that it could be of."""
    text = normalise(filed.document.text[:4000])
    if milestone is None and (named := NAMED.search(text)):
        milestone = project.milestones.get(named[1].lower())
    stated = re.search(r"^\*\*Slice:\*\* *+(S\d[\w.]*+)", text, re.MULTILINE)
    label = filed.slice or summary_reader.summary(filed.document.text).parent.rpartition("/")[2]
    label = label or (stated[1] if stated else "")
    if milestone and SLICE.fullmatch(label):
        return _listed(project, milestone, label, FileLine(filed.document.source))
    above = [milestone] if milestone else list(project.milestones.values())
    if label:
        matches = [each.children[label.lower()] for each in above if label.lower() in each.children]
    else:
        matches = [each for top in above for each in top.children.values() if filed.task.lower() in each.children]
    return matches[0] if len(matches) == 1 else None


def _sequence(project: FoundProject) -> None:
    """PROJECT.md and QUEUE.md name milestones that were long since cleared away or never begun, so they add none."""
    for document in filter(None, (project.slots.get((None, role)) for role in ("PROJECT", "QUEUE"))):
        for entry in roadmap_reader.overview(document.text).entries:
            if entry.group:
                continue
            if milestone := project.milestones.get(entry.label.lower()):
                document.lines.setdefault(milestone, entry.line)
                milestone.learn({"title": entry.values["title"].partition(" — ")[0]})
                if entry.values.get("done") and not milestone.children:
                    milestone.summarised = True
            else:
                place = FileLine(document.source, entry.line + 1)
                project.remark(place, f"{entry.label} has no files, and is kept as text.")
