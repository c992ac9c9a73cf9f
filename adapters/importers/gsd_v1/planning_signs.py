"""The signs of a `.planning/` folder: rows and plan files that gave no unit, and the roadmap's counts."""

import re
from collections.abc import Mapping

from gsd_journal.adapters.importers.gsd_v1.phase_ids import ID
from gsd_journal.adapters.importers.gsd_v1.phases import Phase
from gsd_journal.adapters.importers.gsd_v1.planning_plans import holds_steps, is_plan, key_among, plan_name
from gsd_journal.adapters.importers.gsd_v1.planning_roadmap import VERSION, Roadmap
from gsd_journal.adapters.importers.model import FileLine, FoundDocument, FoundItem, FoundProject
from gsd_journal.adapters.importers.rows import Row, rows
from gsd_journal.adapters.importers.signs import Count, note_unread
from gsd_journal.projections.markdown.source import Source

_RANGE = r"(?P<range> ?[-–] ?\d)?"
_PHASE = re.compile(
    rf"(?:[A-Z][A-Z\d._]{{1,40}} )?(?i:Phase)[ -]?(?P<id>{ID}|(?<= )(?![a-z]|Numbering)[\w.-]++(?= ?:)){_RANGE}"
)
_NUMBERED = re.compile(rf"(?:[^\W\d]{{2,12}} ?)?(?=\d)(?P<id>{ID}){_RANGE}(?: ?[:：.—–-]|$)")
"""A phase under another word, as in another language, or under none."""
_PLAN = re.compile(r"(?:Plan )?(\d[\w.]*+-\d[\w.-]*+)")
_LISTS = ("phases", "phase details", "progress")
_ASIDE = re.compile(r"(?:milestones/v[\d.]++[-/])?(?:quick|todos|research|debug|notes|seeds|codebase|templates?)/")


def note(
    project: FoundProject, roadmap: Roadmap, slices: Mapping[Phase, FoundItem], documents: Mapping[str, FoundDocument]
) -> None:
    # Only a milestone with no version is ever completed by inference.
    inferred = next((each.parent for each in slices.values() if each.parent and not each.parent.stated), None)
    named = {number for _, number in roadmap.removed}
    _live_rows(project, roadmap, named, inferred)
    for path, document in documents.items():
        folder, _, name = path[:-3].rpartition("/")
        if _ASIDE.match(path):
            continue
        if name.upper().endswith("ROADMAP") and document.source != roadmap.path:
            _other_rows(project, roadmap, named, document)
        elif not document.read and is_plan(name, document.text):
            live = folder.lower().startswith("phases")
            if live or folder.lower().startswith(("milestones", "archive")) or holds_steps(document.text):
                done = f"{folder}/{re.sub('(?i)PLAN', 'SUMMARY', name)}.md" in documents
                note_unread(
                    project, FileLine(document.source), "This file", "task", inferred if live and not done else None
                )
    _counts(project, slices)
    _checklists(project, slices)
    if roadmap.source.text.strip() and not (slices or any(group.title for group in roadmap.groups.values())):
        project.remark(FileLine(roadmap.path), "This roadmap gave no milestone and no slice, and is kept as text.")


def _live_rows(project: FoundProject, roadmap: Roadmap, named: set[str], inferred: FoundItem | None) -> None:
    read = roadmap.plan_lines | roadmap.phase_lines | {place.line - 1 for place, _ in roadmap.removed}
    for row in rows(roadmap.source):
        place, open_in = FileLine(roadmap.path, row.line + 1), inferred if row.open else None
        if row.line not in read and _is_unknown_milestone(roadmap, row):
            note_unread(project, place, row.quoted, "milestone", None)
            continue
        if row.line in read or VERSION.match(row.text):
            continue
        listing = not row.nested and (row.section in _LISTS or not roadmap.phase_lines)
        if row.shape == "box" and (plan := _PLAN.match(row.text)):
            if not _has_plan(roadmap, plan_name(plan[1])):
                note_unread(project, place, row.quoted, "task", open_in)
        elif (name := _unknown_phase(roadmap, row, listing)) and name not in named:
            named.add(name)
            note_unread(project, place, row.quoted, "slice", open_in)


def _other_rows(project: FoundProject, roadmap: Roadmap, named: set[str], document: FoundDocument) -> None:
    """An archived roadmap, or a draft, may have phases that the live one has not."""
    for row in rows(Source(document.text)):
        if (name := _unknown_phase(roadmap, row, listing=False)) and name not in named:
            named.add(name)
            note_unread(project, FileLine(document.source, row.line + 1), row.quoted, "slice", None)


def _is_unknown_milestone(roadmap: Roadmap, row: Row) -> bool:
    if row.section != "milestones" or row.nested or row.shape == "heading" or _PHASE.match(row.text):
        return False
    version, words = VERSION.search(row.text), row.text.lower()
    groups = [group for group in roadmap.groups.values() if group.phases or group.title]
    if version:
        return all(group.version != version[0].lower() for group in groups)
    return row.shape == "box" and not any(group.title and group.title.lower() in words for group in groups)


def _unknown_phase(roadmap: Roadmap, row: Row, listing: bool) -> str:
    """What a row calls its phase, if that is none of the roadmap's. `listing` says that it stands where phases do."""
    if row.shape == "bullet" and not listing:
        return ""
    if found := _PHASE.match(row.text) or (listing and row.shape != "bullet" and _NUMBERED.match(row.text)):
        number = roadmap.ids.key(found["id"])
        if found["range"] or roadmap.ids.is_range(found["id"]):  # finished phases are often summed up in one row
            return number if row.open and number.partition("-")[0] not in roadmap else ""
        return "" if number in roadmap else number
    return row.text if row.shape == "box" and listing and row.section == "phases" else ""


def _has_plan(roadmap: Roadmap, name: str) -> bool:
    number = roadmap.ids.split(name, roadmap)[0]
    phases = (group.phases[number] for group in roadmap.homes.get(number, ()))
    return any(key_among(name, number, phase.tasks) in phase.tasks for phase in phases)


def _checklists(project: FoundProject, slices: Mapping[Phase, FoundItem]) -> None:
    """A phase that has no plans may have its work as checkboxes in the roadmap."""
    for phase, slice_ in slices.items():
        if phase.checklist and not (slice_.closed or phase.tasks or phase.plans):
            project.remark(phase.checklist, f"This checklist gave no tasks, and is kept in {slice_.address}'s text.")


def _counts(project: FoundProject, slices: Mapping[Phase, FoundItem]) -> None:
    cleared: list[FileLine] = []
    for phase, slice_ in slices.items():
        if phase.unwritten:  # which has been remarked on
            continue
        # One that is still to be planned may say how many plans it expects.
        counts = [each for each in phase.counts if phase.tasks or each.done]
        if counts and slice_.closed and not phase.tasks:
            cleared.append(counts[0].place)
            continue
        readings = [list(phase.tasks.values()), [task for name, task in phase.tasks.items() if "FIX" not in name]]
        for each in {(each.done, each.total): each for each in reversed(counts)}.values():
            project.signs.append(Count(each.place, "plans", each.done, each.total, readings, slice_))
    if cleared:  # people clear old plans away by the dozen
        which = (
            f"This and {len(cleared) - 1} more finished phases count" if cleared[1:] else "This finished phase counts"
        )
        project.remark(cleared[0], f"{which} plans that have no files, and so gave no tasks.")
