"""The signs of a `.gsd/` folder: rows and plan files that gave no unit, its counts, and its STATE.md."""

import re
from collections.abc import Callable

from gsd_journal.adapters.importers import by_document
from gsd_journal.adapters.importers.gsd.gsd_files import BEFORE
from gsd_journal.adapters.importers.gsd.gsd_paths import ROLES
from gsd_journal.adapters.importers.model import FileLine, FoundDocument, FoundItem, FoundProject
from gsd_journal.adapters.importers.rows import Row, rows
from gsd_journal.adapters.importers.signs import Ahead, Count, Current, Unread, note_unread
from gsd_journal.domain.core.items import Milestone, Slice
from gsd_journal.projections.documents import plan_reader, roadmap_reader
from gsd_journal.projections.markdown.frontmatter import says_nothing
from gsd_journal.projections.markdown.source import ParsedDocument, Source

_LABEL = re.compile(r"[MST]-?\d(?:\w|\.\w)*+(?:-(?-i:[a-z0-9]{6})\b)?", re.IGNORECASE)
_NAMED = re.compile(
    rf"(?:\d{{1,3}}\W{{1,3}})?(?:(?:(?:milestone|slice|task) )?(?P<id>{_LABEL.pattern}(?:[/-]{_LABEL.pattern}){{0,2}})"
    r"|(?P<noun>milestone|slice|phase|task) #?(?P<number>\d{1,4})\b)(?P<rest>.*)",
    re.IGNORECASE,
)
_RELATION = re.compile(r" ?(?:→|->|[,+&]|['’]s\b)")
"""What follows an id in a boundary map, or in a list of several."""
_LISTS = {
    "milestone": re.compile(r"milestones|milestone (?:sequence|registry)"),
    "slice": re.compile(r"(?:\w+ )?(?:slices|phases)\b.*|slice (?:overview|table|summary|status|roadmap|plan)"),
    "task": re.compile(r"tasks\b.*|task (?:list|breakdown)"),
}
_COUNT = re.compile(r"(?i)^(?P<before>slices|tasks): (\d{1,4})/(\d{1,4})|\((\d{1,4})/(\d{1,4}) (?P<after>slices|tasks)")
_PLAN_FILE = re.compile(r"(?i)(?:^|[-_/])(?:PLAN|ROADMAP)\.md$")
_OF_A_UNIT = re.compile(r"(?i)(?:milestones|phases|slices|tasks)/(?![_.]|.*/\.)|[MST]\d")
_ACTIVE = re.compile(
    r"(?i)(?:active|current) (milestone|slice|task): ?(?:[\w-]++/)*+([A-Z]{1,3}\d[\w.]*+(?:-[a-z0-9]{6}\b)?)"
)


def note(project: FoundProject) -> None:
    remarked = {remark.path for remark in project.remarks}
    for document in project.documents:
        owner, role = document.owner, document.role
        if owner is None and role == "ROADMAP":
            _listing(project, document, roadmap_reader.overview, "milestone")
        elif owner is None and role == "PROJECT":
            _project(project, document)
        elif owner and (owner.kind, role) == (Milestone, "ROADMAP"):
            _listing(project, document, roadmap_reader.roadmap, "slice")
        elif owner and (owner.kind, role) == (Slice, "PLAN"):
            _listing(project, document, plan_reader.slice_plan, "task")
        elif document.path.upper() == f"{BEFORE}/STATE.md".upper():
            _state(project, document)
        elif _is_stray_plan(document) and document.source not in remarked:
            project.signs.append(Unread(FileLine(document.source), "This file", "slice or a task"))
        elif owner and owner.kind is Milestone and not owner.children and (role == "PLAN" or role not in ROLES):
            _prose(project, document, owner)


def _is_stray_plan(document: FoundDocument) -> bool:
    """A milestone has a roadmap here, so a numbered plan that was filed as its own is more likely of a slice."""
    of_milestone = document.owner and document.owner.kind is Milestone and re.search(r"\d-PLAN$", document.role)
    named = _PLAN_FILE.search(document.path) and _OF_A_UNIT.match(document.path) and document.text.strip()
    return bool(named and (of_milestone or not document.role))


def _listing(project: FoundProject, document: FoundDocument, read: Callable[[str], ParsedDocument], noun: str) -> None:
    parsed = document.parsed or read(document.text)
    units = {line: unit for unit, line in document.lines.items()}
    inside = {number for entry in parsed.entries if entry.line in units for number in parsed.source.lines_of(entry)}
    named, headed = set[tuple[FoundItem | None, str]](), None
    for row in rows(parsed.source):
        place = FileLine(document.source, row.line + 1)
        if unit := units.get(row.line):
            _count(project, place, row, unit)
        if noun == "milestone" and row.shape == "heading" and (label := roadmap_reader.MILESTONE_ID.match(row.text)):
            headed = project.milestones.get(label[0].lower())  # its slices may stand under it
        for owner, what in [] if unit else [(document.owner, noun), *([(headed, "slice")] if headed else [])]:
            if (name := _unknown(project, owner, row, what, row.line in inside)) and (owner, name) not in named:
                named.add((owner, name))
                note_unread(project, place, row.quoted, what, owner if row.open else None)
                break
    if noun == "task" and not (project.under(document.owner) or named or parsed.source.generated):
        _empty_plan(project, document, parsed.source)


def _empty_plan(project: FoundProject, document: FoundDocument, source: Source) -> None:
    tagged = [n for n, line in enumerate(source.lines) if re.match(r"\s*+<task[ >]", line) and n not in source.literal]
    for number in tagged:
        note_unread(project, FileLine(document.source, number + 1), "This <task>", "task", document.owner)
    if not tagged and by_document.says_something(document):
        project.remark(FileLine(document.source), "This plan gave no task, and is kept as its slice's text.")


def _unknown(project: FoundProject, owner: FoundItem | None, row: Row, noun: str, in_an_entry: bool) -> str:
    """What a row calls the work that it lists, if that is no unit."""
    in_list = bool(_LISTS[noun].fullmatch(row.section)) and not row.nested
    named, siblings = _NAMED.match(row.text), project.under(owner)
    if row.shape == "bullet" and not in_list:
        return ""
    if named and named["id"]:
        labels, rest = _LABEL.findall(named["id"]), named["rest"]
        levels = [label[0].lower() for label in labels]
        spanning = len(set(levels)) < len(levels) or _RELATION.match(rest)
        in_a_sentence = not in_list and rest[:1] == " " and rest[1:2].islower()
        starts = [owner, owner.parent, None] if owner and labels[1:] else [owner]
        known = any(project.find(labels, start) for start in starts)
        return "" if known or spanning or in_a_sentence or levels[-1] != noun[0] else named["id"].lower()
    if in_an_entry or row.nested:
        return ""
    if named and (named["noun"].lower() == noun or in_list or (noun == "slice" and not siblings)):
        label = f"{noun[0]}{int(named['number']):0{2 if owner else 3}d}"
        return "" if label in siblings else label
    # Where no row of a list was read, they are all in doubt.
    return row.text if in_list and (row.shape == "box" or not (siblings or says_nothing(row.text))) else ""


def _project(project: FoundProject, document: FoundDocument) -> None:
    """PROJECT.md adds no units, but ticks milestones, and may list slices by their addresses."""
    for entry in roadmap_reader.overview(document.text).entries:
        place, done = FileLine(document.source, entry.line + 1), entry.values.get("done")
        milestone = project.find([entry.group or entry.label])
        if milestone and done and not entry.group:
            project.signs.append(Current(place, entry.label, milestone, finished=True))
        elif milestone and entry.above and not project.find([entry.label], milestone):
            note_unread(project, place, f"{milestone.label}/{entry.label}", "slice", None if done else milestone)


def _prose(project: FoundProject, document: FoundDocument, milestone: FoundItem) -> None:
    """A hand-made project may plan a milestone in a document of any name."""
    found = (row for row in rows(Source(document.text)) if _unknown(project, milestone, row, "slice", False))
    if row := next(found, None):
        project.signs.append(Unread(FileLine(document.source, row.line + 1), row.quoted, "slice"))


def _count(project: FoundProject, place: FileLine, row: Row, unit: FoundItem) -> None:
    if found := _COUNT.search(row.text):
        noun, done, total = (found["before"] or found["after"]).lower(), found[2] or found[4], found[3] or found[5]
        counted = [each for each in unit.walk() if f"{each.kind.kind}s" == noun and each is not unit]
        if counted or int(done):
            project.signs.append(Count(place, noun, int(done), int(total), [counted], unit))


def _state(project: FoundProject, document: FoundDocument) -> None:
    active: FoundItem | None = None
    headed: FoundItem | None = None
    lines = list(rows(Source(document.text)))
    # When all is done, GSD goes on calling the last milestone active.
    over = any(row.text.lower() == "phase: complete" for row in lines)
    for row in lines:
        place = FileLine(document.source, row.line + 1)
        named = roadmap_reader.MILESTONE_ID.match(row.text)
        milestone = project.milestones.get(named[0].lower()) if named else None
        if current := _ACTIVE.match(row.text):
            active = _active(project, place, current[1].lower(), current[2], active, over)
        elif row.shape == "heading":
            headed = milestone
        elif headed:
            _count(project, place, row, headed)
        if named and (row.shape == "box" or (row.shape == "heading" and not milestone)):
            if milestone is None:
                project.signs.append(Unread(place, row.quoted, "milestone"))
            elif not row.open:
                project.signs.append(Current(place, named[0], milestone, finished=True))


def _active(
    project: FoundProject, place: FileLine, noun: str, label: str, above: FoundItem | None, finished: bool
) -> FoundItem | None:
    if noun != "milestone" and (above is None or (above.kind is Milestone) != (noun == "slice")):
        return None
    siblings = project.under(None if noun == "milestone" else above)
    unit = siblings.get(label.lower())
    project.signs.append(Current(place, label, unit, finished))
    if unit and noun != "task":
        order = list(siblings.values())
        project.signs.append(Ahead(place, label, [each for each in order[: order.index(unit)] if not each.depends]))
    return unit
