"""Reading QUICK.md."""

import re
from itertools import count

from gsd_journal.projections.documents.plan_reader import TASKS
from gsd_journal.projections.documents.quick import INBOX
from gsd_journal.projections.markdown.source import ParsedDocument, Source, key
from gsd_journal.projections.markdown.unit_list import listing

_QUICK = TASKS._replace(ids=re.compile(r"Q\d{1,9}", re.IGNORECASE))
_LISTED_ID = re.compile(r"^[-*] \[.?\] \W{0,4}Q(\d{1,9})", re.MULTILINE | re.IGNORECASE)
_WITHOUT_ID = re.compile(r"^[-*] \[([ xX]?)\] (?!\W{0,4}[Qq]\d)([^\r\n]*\w[^\r\n]*)", re.MULTILINE)
_SECTION = re.compile(r"## ")


def with_ids(text: str, highest: int) -> str:
    """The text with an id, past this number and those that it holds, for each checkbox that was typed without one."""
    numbers = count(1 + max([highest, *map(int, _LISTED_ID.findall(text))]))
    return _WITHOUT_ID.sub(lambda box: f"- [{box[1] or ' '}] **Q{next(numbers):03d}: {box[2].strip('* ')}**", text)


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
