"""Reading a milestone's ROADMAP and CONTEXT, and the lists of milestones at the top of a project."""

import re
from bisect import bisect_right

from gsd_journal.domain.core.items import Milestone
from gsd_journal.projections.markdown.field_values import by_name, parse
from gsd_journal.projections.markdown.markup import frontmatter
from gsd_journal.projections.markdown.source import ParsedDocument, Source
from gsd_journal.projections.markdown.unit_list import Level, head, listing

MILESTONE_ID = re.compile(r"M\d{1,9}(?:-[a-z0-9]{6})?", re.IGNORECASE)
SLICE_ID = re.compile(r"S\d[A-Za-z0-9.]{0,20}", re.IGNORECASE)
_SUB_BULLETS = {"depends on": "depends", "depends": "depends", "risk": "risk", "after this": "demo", "demo": "demo"}
_SLICES = Level(SLICE_ID, _SUB_BULLETS | {"goal": "goal"}, ("risk", "depends"), "Slices")
_MILESTONES = Level(MILESTONE_ID, {"depends on": "depends"}, ("depends",), "Milestone Sequence")
_HEAD = {
    **by_name(Milestone.declared),
    "status": "standing",
    "depends on": "depends",
    **dict.fromkeys(("slices", "slice overview", "slice table", "slice summary", "slice status", "slice roadmap"), ""),
}
_CLOSERS = re.compile(r"## (?!.*\b[SM]\d)")


def roadmap(text: str) -> ParsedDocument:
    source = Source(text)
    parsed = listing(source, _SLICES, _CLOSERS)
    if any(entry.bullet != "- " for entry in parsed.entries):  # beside a real list, such headings are commentary
        parsed.entries = [entry for entry in parsed.entries if entry.bullet != "- "]
        if not parsed.tails[""].columns:
            parsed.tails[""] = parsed.tails[""]._replace(offset=parsed.entries[-1].end)
    parsed.mentions = [mention for mention in parsed.mentions if not mention.bullet]
    parsed.head = head(source, _HEAD, parsed.entries[0].line if parsed.entries else len(source.lines))
    if title := source.front.get("title"):
        parsed.head.values["title"] = parsed.head.values.get("title") or title
    return parsed


def context(text: str) -> ParsedDocument:
    source = Source(text)
    parsed = ParsedDocument(source, head(source, {}, len(source.lines)))
    front = source.front
    start, end = front.spans.get("depends_on", (front.closing, front.closing))

    def write(names: list[str]) -> str:
        block = frontmatter({"depends_on": names})
        return block[4:-3] if front.closing else f"{block}\n\n" if block else ""

    parsed.head.put("depends", parse("depends", " ".join(front.values.get("depends_on", ()))), start, end, write)
    return parsed


def overview(text: str) -> ParsedDocument:
    """A list of milestones. A slice's group is the milestone in its address, or else that of the heading above it."""
    source = Source(text)
    parsed = listing(source, _MILESTONES, _CLOSERS)
    headed = (entry for entry in (*parsed.entries, *parsed.mentions) if entry.bullet == "- ")
    above = sorted(headed, key=lambda entry: entry.line)
    starts = [entry.line for entry in above]
    for entry in listing(source, _SLICES, _CLOSERS).entries:
        if index := bisect_right(starts, entry.line):
            milestone = above[index - 1]
            entry.group, milestone.end = milestone.label, source.end_of(milestone.line)
            milestone.values.pop("depends", None)
            milestone.spots.pop("depends", None)
        if entry.above or entry.group:
            entry.group = entry.above[0] if entry.above else entry.group
            parsed.entries.append(entry)
    return parsed
