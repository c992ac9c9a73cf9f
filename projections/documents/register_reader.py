"""Reading DECISIONS.md and REQUIREMENTS.md: as tables, as sections, or as bullets."""

import re
from collections.abc import Iterator, Mapping
from typing import Literal

from gsd_journal.domain.core.items import RequirementStatus
from gsd_journal.projections.documents import decisions as decision_table
from gsd_journal.projections.documents.requirements import FIELDS, SECTIONS
from gsd_journal.projections.markdown import wrapping
from gsd_journal.projections.markdown.markup import plain, raw_cells, table
from gsd_journal.projections.markdown.source import Entry, ParsedDocument, Source, Spot, Table, Tail, columns_of, key
from gsd_journal.projections.markdown.unit_list import FIELD

TRACE = "traceability"
_USUAL = decision_table.FIELDS
_DECISION = {
    **dict(zip(map(key, decision_table.COLUMNS), _USUAL, strict=True)),
    **dict.fromkeys(("id", "no", "no.", "nr"), "label"),
    **dict.fromkeys(("title", "question"), "title"),
    **dict.fromkeys(("why", "reason"), "rationale"),
    "date": "when",
}
_DECISION_SECTION = {name: field for name, field in _DECISION.items() if field not in ("label", "title")}
_DECISION_SECTION["decision"] = "choice"
_REQUIREMENT = {label.lower(): name for name, label in FIELDS.items()} | {
    **dict.fromkeys(("primary owner", "primary slice", "owner"), "owner"),
    "why": "why",
    "validated by": "validation",
    "supporting": "supporting",
    "proof": "notes",
}
_REQUIREMENT_ROW = _REQUIREMENT | {"id": "label", "#": "label", "requirement": "title", "title": "title"}
_REQUIREMENT_ROW |= {"proof": "validation", "phase": "owner"}
_DECISION_ID = re.compile(r"(?:(?:DEC|ADR|D)[- ]?|#)?(\d{1,9})([a-z]?)", re.IGNORECASE)
_DECISION_ROW = re.compile(r"\s*+\|?[\s*`]*+D-?\d{1,9}[a-z]?[\s*`]*+\|", re.IGNORECASE)
_REQUIREMENT_ID = r"(?:[Rr]|N?FR|REQ|[A-Z][A-Z0-9]{0,15}(?:-[A-Z0-9]{1,15}){0,3}-[A-Z]?)\d{1,9}[a-z]?(?:\.\d{1,3}){0,2}"
_SEPARATOR = r"[*\]`]{0,3}(?![\w])\s*+(?:[:：.—–]|--?)?(?:\*\*)?\s*+"
_DECISION_HEADING = re.compile(rf"[#\s*\[]*+((?:DEC|ADR|D)-?\d{{1,9}}[a-z]?){_SEPARATOR}", re.IGNORECASE)
# "UTF-8 is supported" begins with no id, so one that is not GSD's own has to be set off.
_SET_OFF = r"(?=[Rr]\d|[\w.-]++(?:[*\]`:：]|\s++[—–-]|$))"
_REQUIREMENT_HEADING = re.compile(rf"[#\s*\[]*+{_SET_OFF}({_REQUIREMENT_ID}){_SEPARATOR}")
_BULLET = re.compile(r" ?(?:[-*+]|\d{1,4}[.)])[ \t]++(?:\[([ xX~-]?)\][ \t]*+)?")
_REQUIREMENT_BULLET = re.compile(rf"(?:~~)?[*`]{{0,2}}{_SET_OFF}({_REQUIREMENT_ID}){_SEPARATOR}")
# Nor does "D3 draws the charts".
_DECISION_BULLET = re.compile(
    rf"(?:[*\[]{{0,2}}(?=D-?\d))?(D-?(?:\d{{3,9}}\b|\d\d?(?=[*\]:：]|\s[—–-]))|)(?:(?<=\d){_SEPARATOR})?"
)
_ANY_HEADING = re.compile(r"#{2,3}\s++()(?!decisions\b)", re.IGNORECASE)
_LEADING_STATUS = re.compile(r"(active|validated|deferred|out.of.scope):\s*+", re.IGNORECASE)
_AMENDS = re.compile(r"\s?\((?:amends|supersedes)\s(D-?\d{1,9})\)", re.IGNORECASE)
_VERSION_SECTION = re.compile(r"v(\d{1,4})(?:\.\d+)* requirements")
_DENIED = re.compile(r"\b(?:not|partial(?:ly)?|partly|to be)(?: yet| fully)?[ -]\w+")
_STATUS_WORDS: tuple[tuple[RequirementStatus, re.Pattern[str]], ...] = (
    ("out-of-scope", re.compile(r"out.of.scope|rejected|dropped|removed|invalidated|won.t")),
    ("deferred", re.compile(r"deferred|future|backlog|later")),
    ("validated", re.compile(r"\b(?:validated|completed?|done|satisfied|shipped)\b")),
    ("active", re.compile(r"\b(?:active|pending|in.progress)\b")),
)


def decision_label(typed: str) -> str:
    found = _DECISION_ID.fullmatch(typed)
    return f"D{int(found[1]):03d}{found[2]}" if found else ""


def amendment(title: str) -> tuple[str, str]:
    """A decision's title less its "(amends D001)", and the decision that this names."""
    found = _AMENDS.search(title)
    return _AMENDS.sub("", title), decision_label(found[1]) if found else ""


def requirement_status(words: str) -> RequirementStatus | Literal[""]:
    """The status that comes first: what follows it is a remark, as in "validated, and the old code removed"."""
    words = _DENIED.sub("active", words[:200].lower())
    said = [(found.start(), status) for status, pattern in _STATUS_WORDS if (found := pattern.search(words))]
    return min(said)[1] if said else ""


def decisions(text: str) -> ParsedDocument:
    source = Source(text)
    parsed = ParsedDocument(source, Entry(0, 0, 0), list(_sections(source, _DECISION_HEADING, _DECISION_SECTION)))
    _decision_rows(parsed)
    # GSD appends its table to a file of any other shape.
    appended = next((each.line for each in source.headings if key(each.text) == "decisions table"), len(source.lines))
    if not any(entry.line < appended for entry in parsed.entries):
        free = _sections_with_fields(source) or _bullets(source, _DECISION_BULLET, _DECISION_SECTION)
        parsed.entries += [entry for entry in free if entry.line < appended]
    parsed.entries.sort(key=lambda entry: entry.line)
    for entry in parsed.entries:
        entry.values["label"] = decision_label(entry.label) or entry.label
        title, amended = amendment(entry.values.get("title", ""))
        if amended:
            entry.values["amends"] = amended
        entry.values["title"] = title[1:-1] if len(title) > 2 and title[0] == title[-1] == '"' else title
    if "" not in parsed.tails:
        header = f"---\n\n## Decisions Table\n\n{table(decision_table.COLUMNS, [])}"
        parsed.tails[""] = Tail(source.end, _USUAL, header)
    return parsed


def _decision_rows(parsed: ParsedDocument) -> None:
    source = parsed.source
    in_sections = {number for entry in parsed.entries for number in source.lines_of(entry)}
    columns_at: dict[int, tuple[str, ...]] = {}
    for found in source.tables():
        columns = columns_of(found, _DECISION)
        # A narrow table under a decision's own heading weighs its options.
        if "title" in columns and len(columns) >= (7 if found.line in in_sections else 2):
            columns_at |= dict.fromkeys(found.rows, columns)
        elif len(columns) >= 7 and found.line not in in_sections:  # GSD's columns, in another language
            columns = _USUAL[: len(columns)]
            columns_at |= {n: columns for n in found.rows if decision_label(source.row(n, columns, 1).label)}
        if "title" in columns and len(columns) >= 7:
            parsed.tails[""] = Tail(source.end_of(found.last), columns)
    for number, line in enumerate(source.lines):
        columns = columns_at.get(number, ())
        # GSD takes any such line for a row, though a heading or a comment has cut it off from its table.
        if len(columns) < 7 and number not in source.literal and _DECISION_ROW.match(line):
            width = len(raw_cells(line))
            columns = _USUAL[:width] if width >= 7 else columns
        if not columns:
            continue
        row = source.row(number, columns, columns.index("rationale" if "rationale" in columns else "title"))
        if row.values.get("title") or row.values.get("choice"):
            parsed.entries.append(row)
        if len(columns) >= 7 and row.end > parsed.tails.get("", Tail(0)).offset:
            parsed.tails[""] = Tail(row.end, columns)


def _sections_with_fields(source: Source) -> list[Entry]:
    """Decisions under headings with no ids. One with two fields shows that those with one are decisions too."""
    found = [(entry, len(entry.spots) - 2) for entry in _sections(source, _ANY_HEADING, _DECISION_SECTION)]
    marks = {source.lines[entry.line][:3] for entry, fields in found if fields > 1}
    return [entry for entry, fields in found if fields and source.lines[entry.line][:3] in marks]


def requirements(text: str) -> ParsedDocument:
    source = Source(text)
    parsed = ParsedDocument(source, Entry(0, 0, 0), list(_sections(source, _REQUIREMENT_HEADING, _REQUIREMENT)))
    inside = {n for entry in parsed.entries for n in source.lines_of(entry)}
    headed = {entry.label for entry in parsed.entries}
    for entry in _bullets(source, _REQUIREMENT_BULLET, _REQUIREMENT):
        if entry.line not in inside and entry.label not in headed:
            _bullet_status(source, entry)
            parsed.entries.append(entry)
    listed = {entry.label for entry in parsed.entries}
    for found in source.tables():
        _requirement_table(parsed, found, listed)
    parsed.entries.sort(key=lambda entry: entry.line)
    _group_by_status(parsed)
    last = max((entry.end for entry in parsed.entries if entry.bullet), default=source.end)
    parsed.tails[""] = Tail(last)
    for number, line in enumerate(source.lines):  # the coverage summary
        if number not in inside and line.startswith("- ") and (field := FIELD.match(line)):
            source.take_rest(parsed.head, f"count:{key(field[2])}", number, field.end())
    return parsed


def unread(parsed: ParsedDocument) -> list[int]:
    """The first line of each stretch of text that is no entry, heading, table head or comment."""
    source = parsed.source
    known = {n for entry in (*parsed.entries, *parsed.mentions) for n in source.lines_of(entry)} | source.literal
    known |= {heading.line for heading in source.headings} | {found.line for found in source.tables()}
    loose = {n for n, line in enumerate(source.lines) if n not in known and line.strip(" \t|:-")}
    return sorted(n for n in loose if n - 1 not in loose)


def _requirement_table(parsed: ParsedDocument, found: Table, listed: set[str]) -> None:
    source = parsed.source
    columns = columns_of(found._replace(names=["id", *found.names[1:]]), _REQUIREMENT_ROW)
    rows = [source.row(number, columns, len(columns) - 1) for number in found.rows]
    rows = [row for row in rows if re.fullmatch(_REQUIREMENT_ID, row.label)]
    for row in rows:
        row.values["title"] = row.values.get("title") or row.values.get("description", "")
        # GSD writes a requirement that has none of the four statuses nowhere but in its traceability table.
        only_here = "category" in columns and row.values.get("status") and not requirement_status(row.values["status"])
        new = row.label not in listed and (row.values["title"] or only_here)
        (parsed.entries if new else parsed.mentions).append(row)
    if rows and "status" in columns:
        parsed.tails[TRACE] = Tail(source.end_of(found.last), columns)


def _group_by_status(parsed: ParsedDocument) -> None:
    """Give each entry the status of its section, unless it states one."""
    source = parsed.source
    status_at: dict[int, str] = {}
    starts = {entry.line for entry in parsed.entries}
    current = 0
    for heading, stop in source.sections():
        if heading.level == 1 or heading.line in starts:
            continue
        words = key(heading.text)
        status = requirement_status(words) if heading.level == 2 else ""
        if version := _VERSION_SECTION.match(words):  # those after the one in hand are put off
            ticking = any("done" in entry.spots for entry in parsed.entries if heading.line < entry.line < stop)
            current = current or (int(version[1]) if ticking else 1)
            status = status or ("deferred" if int(version[1]) > current else "")
        if status:
            status_at |= dict.fromkeys(range(heading.line, stop), status)
        if status and words.startswith(SECTIONS[status].lower()):
            parsed.tails.setdefault(status, Tail(source.end_of(source.last_filled(heading.line, stop))))
    for entry in parsed.entries:
        entry.group = status_at.get(entry.line, "")
        stated = requirement_status(entry.values.get("status", ""))
        entry.values["status"] = stated or entry.group or "active"


def _bullet_status(source: Source, entry: Entry) -> None:
    title = entry.spots["title"]
    if stated := _LEADING_STATUS.match(source.text, title.start, title.end):
        entry.put("status", stated[1], *stated.span(1))
        entry.put("title", entry.values["title"][len(stated[0]) :], stated.end(), title.end)
    elif (bullet := _BULLET.match(source.lines[entry.line])) and bullet[1] is not None:
        span = (entry.start + bullet.start(1), entry.start + bullet.end(1))
        entry.values.setdefault("status", "validated" if bullet[1] in ("x", "X") else "")
        entry.spots["done"] = Spot(*span, lambda done: "x" if done else " ")


def _entry(source: Source, first: int, last: int, opening: re.Match[str], bullet: str) -> Entry:
    """An entry on these lines, with the id that `opening` found in the first, and the rest of that for its title."""
    at = source.starts[first]
    entry = Entry(first, at, source.end_of(last), bullet=bullet)
    entry.put("label", opening[1], at + opening.start(1), at + opening.end(1))
    source.take_rest(entry, "title", first, opening.end())
    return entry


def _sections(source: Source, opening: re.Pattern[str], fields: Mapping[str, str]) -> Iterator[Entry]:
    tried = ((each.line, stop, opening.match(source.lines[each.line].rstrip())) for each, stop in source.sections())
    found = [(line, stop, match) for line, stop, match in tried if match]
    following = [*(line for line, _, _ in found[1:]), len(source.lines)]
    for (line, stop, match), limit in zip(found, following, strict=False):
        last = source.last_filled(line, min(stop, limit))
        entry, loose, taken = _entry(source, line, last, match, bullet="- "), [], line
        for number in range(line + 1, last + 1):
            if number <= taken:
                continue
            text = source.lines[number]
            field = FIELD.match(text) if number not in source.literal and not text.startswith("  ") else None
            name = field and fields.get(key(field[2]), f"detail:{field[2]}")
            if field and name:
                taken = wrapping.take(source, entry, name, number, field.end(), last + 1)
                end = source.last_of_run(taken, lambda below: below.startswith(" ") and below.strip(), last + 1)
                if end > taken:  # a list or the like stands under it
                    entry.take(name, source.text, source.starts[number] + field.end(), source.end_of(end))
            elif not (text.startswith(" ") and len(entry.spots) > 2):
                loose.append(text)
        if prose := "\n".join(loose).strip():
            entry.values["text"] = plain(prose)
        yield entry


def _bullets(source: Source, opening: re.Pattern[str], fields: Mapping[str, str]) -> Iterator[Entry]:
    for number, line in enumerate(source.lines):
        bullet = _BULLET.match(line) if number not in source.literal else None
        match = bullet and opening.match(line.rstrip(), bullet.end())
        if bullet and match and line[match.end() :].strip():
            entry = _entry(source, number, number, match, bullet="  - ")
            wrapped = wrapping.take(source, entry, "title", number, match.end())
            last = source.last_of_run(wrapped, lambda below: below.startswith("  "))
            entry.end = source.end_of(last)
            for below in range(number + 1, last + 1):
                if (field := FIELD.match(source.lines[below])) and (name := fields.get(key(field[2]))):
                    wrapping.take(source, entry, name, below, field.end(), last + 1)
            yield entry
