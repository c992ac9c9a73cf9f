"""Reading a slice's PLAN, and a task's."""

import re

from gsd_journal.domain.core.items import Slice, Task
from gsd_journal.projections.documents.comments import NOTE
from gsd_journal.projections.markdown.field_values import by_name
from gsd_journal.projections.markdown.markup import prose, trimmed
from gsd_journal.projections.markdown.source import ParsedDocument, Source
from gsd_journal.projections.markdown.unit_list import Level, head, listing

TASK_ID = re.compile(r"T\d[A-Za-z0-9.]{0,20}", re.IGNORECASE)
_TASK_FIELDS = by_name(field for field in Task.declared if field.name != "description")
_TASK_FIELDS |= dict.fromkeys(("depends", "depends on"), "depends")
_DETAILS = {name.lower(): f"detail:{name}" for name in ("Why", "Do", "Done when", "Duration", "Blocker", "Wave")}
TASKS = Level(TASK_ID, _TASK_FIELDS | _DETAILS, ("estimate",), "Tasks")
_HEAD = by_name(field for field in Slice.declared if not field.tag) | {"status": "standing", "tasks": ""}
_CLOSERS = re.compile(r"</tasks>|## Files Likely Touched", re.IGNORECASE)


def slice_plan(text: str) -> ParsedDocument:
    source = Source(text)
    parsed = listing(source, TASKS, _CLOSERS)
    parsed.head = head(source, _HEAD, parsed.entries[0].line if parsed.entries else len(source.lines))
    if parsed.entries:  # a section among the tasks belongs to a description
        first, last = parsed.entries[0].start, parsed.entries[-1].end
        for name, spot in list(parsed.head.spots.items()):
            if spot.start < last and spot.end > first:
                del parsed.head.spots[name], parsed.head.values[name]
    return parsed


def task_plan(text: str) -> ParsedDocument:
    source = Source(text)
    entry = head(source, _TASK_FIELDS | {"description": "description"}, len(source.lines))
    if "description" not in entry.values:
        below = (number for number in range(entry.line + 1, len(source.lines)) if number not in source.literal)
        stops = (number for number in below if source.lines[number].startswith(("## ", "**Depends on:**", f"**{NOTE}")))
        end = max(entry.end, source.end_of(source.last_filled(entry.line, next(stops, len(source.lines)))))
        description = trimmed(source.text[entry.end : end])
        entry.put("description", description, entry.end, end, lambda new: f"\n\n{prose(new)}")
    return ParsedDocument(source, entry)
