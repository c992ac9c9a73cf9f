"""Reading QUICK.md."""

import re
from bisect import bisect_right

from gsd_journal.projections.documents.plan_reader import TASKS
from gsd_journal.projections.documents.quick import INBOX
from gsd_journal.projections.markdown.source import ParsedDocument, Source, key
from gsd_journal.projections.markdown.unit_list import listing

_QUICK = TASKS._replace(ids=re.compile(r"Q\d{1,9}", re.IGNORECASE))
_SECTION = re.compile(r"## ")


def quick_tasks(text: str) -> ParsedDocument:
    """An open entry is parked if it stands in the inbox, and only then."""
    source = Source(text)
    parsed = listing(source, _QUICK, _SECTION)
    inbox = [range(heading.line, stop) for heading, stop in source.sections() if key(heading.text) == key(INBOX)]
    for entry in parsed.entries:
        standing, parked = entry.values.get("standing", ""), any(entry.line in lines for lines in inbox)
        if parked and not (standing or entry.values.get("done")):
            entry.values["standing"] = "Parked"
        elif standing.startswith("Parked") and (entry.values.get("done") or not parked):
            entry.values["standing"] = ""
    return parsed


def first_stray_line(old: ParsedDocument, new: ParsedDocument) -> int | None:
    """The number, from 1, of a line that was typed and that no task can hold."""
    source, known = new.source, {line.strip() for line in old.source.lines}
    read = {entry.line for entry in new.entries}
    for start, end, _ in (spot for entry in new.entries for spot in entry.spots.values() if spot.end > spot.start):
        read.update(range(bisect_right(source.starts, start) - 1, bisect_right(source.starts, end - 1)))
    read.update(heading.line for heading in source.headings if key(heading.text) in ("open", "inbox", "closed"))
    typed = (number for number, line in enumerate(source.lines) if line.strip() and line.strip() not in known)
    return next((number + 1 for number in typed if number not in read), None)
