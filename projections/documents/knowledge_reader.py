"""Reading KNOWLEDGE.md as people type it: which lines are entries, and what each says."""

import re
from textwrap import dedent
from typing import NamedTuple, cast

from gsd_journal.domain.core.items import KINDS, KnowledgeKind
from gsd_journal.domain.core.labels import numbered
from gsd_journal.projections.markdown.headings import Structure, outline
from gsd_journal.projections.markdown.markup import plain, raw_cells

_Section = tuple[KnowledgeKind, int, int]
"""The kind of its entries, its first line, and the line at which it stops."""
HEADINGS: dict[KnowledgeKind, str] = {"rule": "Rules", "pattern": "Patterns", "lesson": "Lessons Learned"}
COLUMNS: dict[KnowledgeKind, tuple[str, ...]] = {
    "rule": ("#", "Scope", "Rule", "Why", "Added"),
    "pattern": ("#", "Pattern", "Where", "Notes"),
    "lesson": ("#", "What Happened", "Root Cause", "Fix", "Scope"),
}
# Any word may qualify "rules". A person's "Design patterns" must stay theirs to edit, so those need the plain name.
_SECTION = re.compile(
    r"[\W\d_]*(?:project |team |our |[a-z]{1,20} (?=rules(?: and | &|\W*\Z)))?(rule|pattern|lesson)(?:s\b|\W*\Z)", re.I
)
_NUMBERED_RULE = re.compile(r"[*_`\[]{0,3}K-?(\d{3,6})[*_`\]]{0,3}(?:\s*[:.—–-][*_]{0,3})?\s+(?=\S)", re.IGNORECASE)
BULLET = re.compile(r"( {0,3})(?:[-*+•]|\d{1,3}[.)])(?:[ \t\xa0]+|\Z)")
_BREAK = re.compile(r" {0,3}([-*_])(?:[ \t]*\1){2,}[ \t]*\Z")
SEPARATOR = re.compile(r"(?=.*-)(?=.*\|)[\s|:-]+\Z")
_ID = re.compile(r"[*_`\[]{0,3}(?:([KPL]|MEM)-?)?(\d{1,6})[*_`\]]{0,3}", re.IGNORECASE)
# With only a space after it, an id needs its three digits: "k6 runs the load tests" and "P99 latency" are words.
_BULLET_ID = re.compile(
    r"[*_`\[(]{0,3}([KPL])-?(\d{1,6})(?:[*_`\])]{0,3}\s*[:.—–-][*_]{0,3}|[\])]|(?<=\d{3})[*_`\])]{0,3})\s+", re.I
)
_ID_COLUMNS = ("#", "id", "no", "no.", "nr", "key")
_TEXT_COLUMNS = ("rule", "pattern", "what happened", "lesson", "text", "description")


class KnowledgeEntry(NamedTuple):
    kind: KnowledgeKind
    start: int
    end: int
    raw: str
    label: str
    text: str
    details: dict[str, str]
    surplus: int = 0
    """How many cells its row has too many, which were read as part of its text."""


class KnowledgeTail(NamedTuple):
    """Where the next entry of a kind belongs, and what it would follow there."""

    line: int
    columns: tuple[str, ...] = ()
    bullet: bool = False


class ParsedKnowledge(NamedTuple):
    lines: list[str]
    entries: list[KnowledgeEntry]
    tails: dict[KnowledgeKind, KnowledgeTail]


def read(text: str) -> ParsedKnowledge:
    document = outline(text)
    reading = ParsedKnowledge(document.lines, [], {})
    headed = _headed_rules(document)
    taken = {number for entry in headed for number in range(entry.start, entry.end)}
    headings = [each for each in document.headings if each.line not in taken]
    document = Structure(document.lines, headings, document.literal | taken)
    sections = _sections(document)
    if all(kind != "rule" for kind, _, _ in sections):
        sections += _bare_table(document)
    starts = {entry.start for entry in headed}
    for kind, start, end in sections:
        # What is added after a headed rule would be read as part of its passage.
        last = next((number for number in range(start, end) if number in starts), end)
        _read_section(document, (kind, start, end), reading, last)
    reading.entries.extend(headed)
    reading.entries.sort(key=lambda entry: entry.start)
    return reading


def _headed_rules(document: Structure) -> list[KnowledgeEntry]:
    """Rules written as `## K001 — Title` over a passage. Each goes on to the next heading, wherever it stands."""
    lines, found = document.lines, []
    ends = [*(heading.line for heading in document.headings[1:]), len(lines)]
    for heading, end in zip(document.headings, ends, strict=False):
        if lines[heading.line].startswith("#") and (typed := _NUMBERED_RULE.match(heading.text)):
            while not lines[end - 1].strip() or _BREAK.match(lines[end - 1]):
                end -= 1
            passage = "\n".join(lines[heading.line + 1 : end]).strip()
            raw, title = "\n".join(lines[heading.line : end]), plain(heading.text[typed.end() :])
            details = {"Why": passage} if passage else {}
            found.append(KnowledgeEntry("rule", heading.line, end, raw, f"K{int(typed[1]):03d}", title, details))
    return found


def _bare_table(document: Structure) -> list[_Section]:
    """A table with a column of rules, under no heading but the file's title, as a section of its own."""
    lines = document.lines
    limit = next((heading.line for heading in document.headings if heading.level > 1), len(lines))
    for start in range(limit - 1):
        header = start not in document.literal and "|" in lines[start] and SEPARATOR.match(lines[start + 1])
        if header and any(re.match(r"rules?\b", name, re.IGNORECASE) for name in columns_of(lines[start])):
            rows = (number for number in range(limit - 1, start, -1) if "|" in lines[number])
            return [("rule", start, next(rows) + 1)]
    return []


def _sections(document: Structure) -> list[_Section]:
    """Each section's kind and lines. Its subheadings belong to it, whatever they say."""
    found: list[_Section] = []
    level = 0
    for heading in document.headings:
        if level > 1 and heading.level > level:
            continue
        match = _SECTION.match(heading.text)
        if level and (match or heading.level <= level):
            found[-1], level = (*found[-1][:2], heading.line), 0
        if match:
            found.append((cast(KnowledgeKind, match[1].lower()), heading.line + 1, len(document.lines)))
            level = heading.level
    return found


def _read_section(document: Structure, section: _Section, reading: ParsedKnowledge, last: int) -> None:
    """If the section holds no list or table, the next entry belongs before the line `last`."""
    kind, start, end = section
    lines, columns, in_table, tail = document.lines, COLUMNS[kind], False, None
    number = start
    while number < end:
        line, after = lines[number], number + 1
        if number in document.literal or _BREAK.match(line):
            in_table = False
        elif SEPARATOR.match(line) and len(line.strip()) > 1 and (in_table or line.count("-") > 2):
            in_table, tail = True, KnowledgeTail(after, columns)
        elif bullet := BULLET.match(line):
            in_table, after = False, _bullet_end(document, number, end, len(bullet[1]))
            if entry := _bullet(kind, lines, number, after, bullet.end()):
                reading.entries.append(entry)
                tail = KnowledgeTail(after, bullet=True)
        elif "|" in line and not in_table and after < end and SEPARATOR.match(lines[after]):
            columns, in_table = columns_of(line) or COLUMNS[kind], True
        elif line.lstrip().startswith("|") or (in_table and "|" in line):
            in_table, tail = True, KnowledgeTail(after, columns)
            if entry := _row(kind, line, number, columns):
                reading.entries.append(entry)
        else:
            in_table = False
        number = after
    if tail is None:
        while last > start and not lines[last - 1].strip():
            last -= 1
    if tail or kind not in reading.tails:
        reading.tails[kind] = tail or KnowledgeTail(last)


def _bullet_end(document: Structure, start: int, limit: int, indent: int) -> int:
    """A bullet goes on through wrapped lines, and through whatever is indented under it."""
    end = start + 1
    for number in range(start + 1, limit):
        line = document.lines[number].expandtabs(4)
        if not line.strip():
            continue
        nested = len(line) - len(line.lstrip()) >= indent + 2
        wrapped = number == end and number not in document.literal and not re.match(r"\s*[|#<>]", line)
        if not (nested or (wrapped and not BULLET.match(line) and not _BREAK.match(line))):
            break
        end = number + 1
    return end


def _bullet(kind: KnowledgeKind, lines: list[str], start: int, end: int, marker: int) -> KnowledgeEntry | None:
    first, label = lines[start][marker:], ""
    if (typed := _BULLET_ID.match(first)) and typed[1].upper() == KINDS[kind].prefix:
        first, label = first[typed.end() :], numbered(KINDS[kind], int(typed[2]))
    rest = dedent("\n".join(line.rstrip() for line in lines[start + 1 : end]))
    text = plain(f"{first.rstrip()}\n{rest}")
    return KnowledgeEntry(kind, start, end, "\n".join(lines[start:end]), label, text, {}) if text.strip() else None


def columns_of(header: str) -> tuple[str, ...]:
    return tuple(plain(cell).strip("*_ ") for cell in raw_cells(header))


def column_roles(columns: tuple[str, ...]) -> tuple[int | None, int]:
    """Which column holds the id, if any, and which the text."""
    names = [name.lower() for name in columns]
    identifier = next((index for index, name in enumerate(names) if name in _ID_COLUMNS), None)
    others = [index for index, name in enumerate(names) if index != identifier and name not in ("scope", "when")]
    named = (index for word in _TEXT_COLUMNS for index, name in enumerate(names) if word in name)
    return identifier, next(named, others[0] if others else 0)


def _rejoined(cells: list[str], width: int) -> list[str]:
    """Where a row has too many cells, a pipe inside a code span is the likeliest cause."""
    groups: list[list[str]] = []
    extra, in_code = len(cells) - width, False
    for cell in cells:
        if in_code and extra > 0:
            groups[-1].append(cell)
            extra -= 1
        else:
            groups.append([cell])
        in_code ^= len(re.findall(r"(?<!\\)`+", cell)) % 2 == 1
    return cells if in_code else ["|".join(group) for group in groups]


def _row(kind: KnowledgeKind, line: str, number: int, columns: tuple[str, ...]) -> KnowledgeEntry | None:
    cells = raw_cells(line)
    if [plain(cell).lower() for cell in cells] == [name.lower() for name in columns]:
        return None
    identifier, main = column_roles(columns)
    if "`" in line:
        cells = _rejoined(cells, len(columns))
    short = identifier == 0 and 0 < len(cells) < len(columns)
    if short and plain(cells[0]) and not _ID.fullmatch(cells[0].strip()):
        cells.insert(0, "")  # the id was left out, cell and all
    if extra := max(0, len(cells) - len(columns)):
        while extra and not cells[-1].strip():
            cells, extra = cells[:-1], extra - 1
        cells[main : main + extra + 1] = ["|".join(cells[main : main + extra + 1])]
    values = {index: value for index, cell in enumerate(cells) if (value := plain(cell)).strip() not in ("", "-")}
    label = ""
    if identifier in values and (typed := _ID.fullmatch(values[identifier])):
        label = numbered(KINDS[kind], int(typed[2])) if (typed[1] or "").upper() in ("", KINDS[kind].prefix) else ""
        del values[identifier]
    if main not in values and main < len(cells) and plain(cells[main]) == "-":
        values[main] = "-"
    if not values:
        return None
    text = values.pop(main if main in values else max(values, key=lambda index: len(values[index])))
    details = {columns[index].title(): value for index, value in values.items() if index != identifier}
    return KnowledgeEntry(kind, number, number + 1, line, label, text, details, extra)
