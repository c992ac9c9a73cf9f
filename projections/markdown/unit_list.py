"""Reading what roadmaps and plans have in common: a head about one unit, and a list of the units under it."""

import re
from collections.abc import Mapping
from functools import partial
from itertools import pairwise
from textwrap import dedent
from typing import Any, NamedTuple

from gsd_journal.projections.markdown import addresses, unit_table, wrapping
from gsd_journal.projections.markdown.field_values import either, parse, title_of
from gsd_journal.projections.markdown.markup import LISTS, plain, prose, spell, spell_block, trimmed
from gsd_journal.projections.markdown.source import Entry, ParsedDocument, Source, Spot, Tail, key

FIELD = re.compile(r"[ \t]*+(?:[-*+][ \t]++)?([*_]{0,2})([^\W\d][\w /?-]{0,40}?)(?:\1[:：]|[:：]\1)(?=\s|$)")
_ITEM = re.compile(
    r"([ \t]{0,4})(?:(?:[-*+•]|\d{1,3}[.)])[ \t]++|(?=\*\*))(~~)?(?:\[([ xX✓✔~-]?)\]|([✅🔄⬜⏸🚧📋]\ufe0f?))?[ \t]*+"
    r"(~~)?(\*\*|__)?(~~)?(?:(?i:slice|task|milestone) (?=[A-Za-z]\d))?([A-Za-z0-9]++(?:[./_-][A-Za-z0-9]++)*+)"
)
_MARKER = re.compile(r" *+(?:[-*+]|\d{1,3}[.)]) {1,4}")
_AFTER_ID = re.compile(r"(\*\*|__)?[ \t]*+([:：—–]|--?(?=\s)|\.(?=\s))?(\*\*|__)?[ \t]*+")
_TITLE_END = re.compile(r"(?:\*\*|__)(?=\s*+$|\s++[`—–·(_~\[-]|~~)")
_BARE_TITLE_END = re.compile(r" (?:`(?:est|risk|depends):|_\([^()]{1,80}\)_\s*+$|· )")
_TAGS = {
    "risk": re.compile(r"\brisk: ?([^`·]{0,80}?)(?=`| ·|$)", re.IGNORECASE),
    "depends": re.compile(r"\b(?:depends(?: on)?|deps): ?\[?([^`\]·]*+)", re.IGNORECASE),
    "estimate": re.compile(r"(?:`est:|_\((?=[^()]{1,80}\)_))([^`]{0,200}?)(?=`|\)_)"),
}
_LEADING_TAG = re.compile(r"\s*+`(?:est|risk|depends):")
_OPEN_TAG = re.compile(r"`(?:est|risk|depends):[^`]*+$")
_NEW_TAG = {"risk": " `risk:{}`", "depends": " `depends:[{}]`", "estimate": " `est:{}`"}
_HEADING = re.compile(
    r"[#\s]*+(?:\(?\d{1,3}[.)]\s++)?([✓✅]\s*+|\[[ xX]\]\s*+)?[*\[]{0,3}(?:(?:slice|task|milestone)\s++)?"
    rf"({addresses.ABOVE}[A-Za-z]\d[A-Za-z0-9]*+(?:[.-][A-Za-z0-9]++)*+|(?<=milestone\s)\d{{1,3}}(?![\w.]))[*\]]{{0,3}}",
    re.IGNORECASE,
)
_AFTER_HEADING_ID = re.compile(
    r"(?:\s(?:roadmap|plan|context|summary)(?=\s*+(?:[:—–-]|$)))?\s*+(?:[:：—–]|(?:--?|\.)\s)?\s*+", re.IGNORECASE
)
_ANY_ID = re.compile(r"(?![MT]\d)[A-Z][A-Z0-9.-]{1,15}")
_SUFFIX = re.compile(r"(?<=\d)(?:-[A-Za-z]{2,20}\d{0,3}){1,3}\Z")
"""As in T04-fix, and unlike the range T01-T03."""
_DONE_MARK = re.compile(r"(?:[✅✓]|\((?:complete|completed|done)\))\Z", re.IGNORECASE)
_SET_ASIDE = re.compile(r"[ \t]++- ((?:Skipped|Blocked|Parked)(?:: .*)?)$")
_REPORTED = re.compile(r"  - (?:Note by .*, \d{4}-\d\d-\d\d \d\d:\d\d UTC: |Captured during \S+$|Finished on \d{4}-)")
"""What gsd says under a task, and does not read back."""


class Level(NamedTuple):
    """How the units of one level are listed."""

    ids: re.Pattern[str]
    fields: Mapping[str, str]
    """The field that each name of a sub-bullet stands for."""
    tags: tuple[str, ...]
    heading: str


def head(source: Source, fields: Mapping[str, str], stop: int) -> Entry:
    """The title, and the fields in bold lines before line `stop` or in sections of their own."""
    entry = Entry(0, source.front.end, source.front.end)
    if first := next((heading for heading in source.headings if heading.level == 1 and heading.line < stop), None):
        entry.line, entry.end = first.line, source.end_of(first.line)
        if not _heading(source, entry, first.line):
            start = source.starts[first.line] + source.lines[first.line].find(first.text)
            entry.take("title", source.text, start, start + len(first.text))
        entry.values.pop("done", None)
        entry.spots.pop("done", None)
    for number in range(entry.line, stop):
        line = source.lines[number]
        found = FIELD.match(line) if line.startswith("**") and number not in source.literal else None
        if found and (name := fields.get(key(found[2]))) and name not in entry.values:
            wrapping.take(source, entry, name, number, found.end(), stop)
    for heading, end in source.sections():
        name = fields.get(key(heading.text), f"detail:{plain(heading.text)}")
        last = source.last_filled(heading.line, end)
        if heading.level == 2 and name and name not in entry.values and last > heading.line:
            entry.take(name, source.text, source.end_of(heading.line), source.end_of(last), partial(spell_block, name))
            spot = entry.spots[name]  # a new body must not inherit the indentation of the old
            entry.spots[name] = spot._replace(start=source.text.rfind("\n", 0, spot.start) + 1)
    return entry


def listing(source: Source, level: Level, closers: re.Pattern[str]) -> ParsedDocument:
    """The units as bullets, else as a table; and as headings. No entry reaches past a line that `closers` matches."""
    parsed = ParsedDocument(source, Entry(0, 0, 0), _bullets(source, level))
    maps = (range(each.line, stop) for each, stop in source.sections() if key(each.text).startswith("boundary map"))
    aside = set[int]().union(*maps)
    in_bullets = bool(parsed.entries)
    for table in source.tables():
        if table.line in aside or not (columns := unit_table.columns(source, table, level.ids)):
            continue
        rows = [unit_table.row(source, number, columns) for number in table.rows]
        rows = [row for row in rows if _is_id(level, row.label, with_risk={"risk", "done"} <= set(columns))]
        if in_bullets or "" in parsed.tails:
            parsed.mentions += rows
        elif rows or "risk" in columns:
            strays = unit_table.strays(source, table, columns, level.ids)
            last = unit_table.last_line(source, strays[-1].line if strays else table.last)
            parsed.entries, parsed.tails[""] = rows + strays, Tail(source.end_of(last), columns)
    listed = {entry.label.lower() for entry in parsed.entries}
    stops = {}
    for heading, stop in source.sections():
        entry = Entry(heading.line, source.starts[heading.line], source.end_of(heading.line), bullet="- ")
        if heading.line in aside or not _heading(source, entry, heading.line) or not level.ids.fullmatch(entry.label):
            continue
        if entry.label.lower() in listed:
            parsed.mentions.append(entry)
            del entry.spots["done"]
        elif entry.values["title"] and not entry.values["title"].startswith(("→", "->")):
            listed.add(entry.label.lower())
            parsed.entries.append(entry)
            stops[entry.line] = stop
    parsed.entries.sort(key=lambda entry: entry.line)
    following = [*(entry.line for entry in parsed.entries[1:]), len(source.lines)]
    for entry, limit in zip(parsed.entries, following, strict=False):
        if entry.bullet:
            _body(source, entry, level, min(limit, stops.get(entry.line, limit)), closers)
    parsed.tails.setdefault("", _tail(parsed, level))
    return parsed


def _is_id(level: Level, label: str, with_risk: bool) -> bool:
    """GSD takes any id for a slice, and only a slice is given a risk."""
    return bool(level.ids.fullmatch(label) or (with_risk and "risk" in level.tags and _ANY_ID.fullmatch(label)))


def _tail(parsed: ParsedDocument, level: Level) -> Tail:
    source = parsed.source
    if parsed.entries:
        return Tail(parsed.entries[-1].end)
    if "<tasks>" in source.lines:
        return Tail(source.end_of(source.lines.index("<tasks>")))
    for heading, stop in source.sections():
        if key(heading.text) == key(level.heading):
            return Tail(source.end_of(source.last_filled(heading.line, stop)))
    return Tail(source.end, heading=f"## {level.heading}")


def _bullets(source: Source, level: Level) -> list[Entry]:
    found: list[tuple[int, bool, Entry]] = []
    quoted = False
    for number, line in enumerate(source.lines):
        if number not in source.literal:
            quoted = False
        elif number - 1 not in source.literal:
            # A fence that a description opens and leaves open ends with its bullet.
            quoted = not line.startswith(" ") and source.closes(number)
        item = None if quoted else _ITEM.match(line)
        if item and (entry := _bullet(source, number, item, level)):
            found.append((len(item[1]), bool(item[6]), entry))
    bold = [(indent, is_bold, entry) for indent, is_bold, entry in found if is_bold]
    margin = min((indent for indent, _, _ in bold or found), default=0)
    known = {entry.label.lower() for _, _, entry in bold}
    outermost = ((is_bold, entry) for indent, is_bold, entry in found if indent <= margin + 1)
    return [entry for is_bold, entry in outermost if is_bold or entry.label.lower() not in known]


def _opening(source: Source, number: int, bold: str | None) -> str:
    """An entry's first line, with those that its bold title or its tags are wrapped onto. Offsets are kept."""
    lines = [source.lines[number]]
    for below in source.lines[number + 1 : number + 5]:
        sofar = " ".join(lines)
        unclosed = (bold and sofar.count(bold) == 1) or _OPEN_TAG.search(lines[-1][-200:])
        if not (wrapping.goes_on(below.strip()) and (unclosed or _LEADING_TAG.match(below))):
            break
        lines.append(below)
    whole = " ".join(lines)
    return (lines[0] if bold and whole.count(bold) == 1 else whole).rstrip()


def _bullet(source: Source, number: int, item: re.Match[str], level: Level) -> Entry | None:
    line, at = _opening(source, number, item[6]), source.starts[number]
    after = _AFTER_ID.match(line, item.end())
    assert after
    struck, boxed, tagged = item[2] or item[5] or item[7], item[3] is not None, "risk:" in line
    marked = boxed or item[4] or (item[6] and (struck or tagged))
    label = addresses.split(item[8])[1]
    label = _SUFFIX.sub("", label) if boxed and item[6] and after[2] else label
    # The engine takes any id, and in its own lists nothing else stands at the margin in this form.
    own = source.generated and boxed and item[6] and after[2] == ":" and not item[1] and level.tags != ("depends",)
    own = own and "/" not in item[8]
    if not (own or (marked and _is_id(level, label, with_risk=bool(tagged and item[6])))):
        return None
    if not (after[2] or after[1]):
        return None
    entry = Entry(number, at, at + len(line), bullet=f"{item[1]}  - ")
    if own:
        entry.put("label", item[8], at + item.start(8), at + item.end(8))
    else:
        entry.put_label(item[8], at + item.end(8))
    if boxed:
        entry.put("done", item[3] in tuple("xX✓✔"), at + item.start(3), at + item.end(3), either("x", " "))
    elif item[4]:
        entry.put("done", item[4][0] == "✅", at + item.start(4), at + item.end(4), either("✅", "⬜"))
    in_bold = item[6] and not (after[1] or after[3])
    closer = _TITLE_END.search(line, after.end()) if in_bold else _BARE_TITLE_END.search(line, after.end())
    end = closer.start() if closer else line.rfind(item[6]) if in_bold else -1
    end = end if end >= after.end() else len(line)
    entry.take("title", source.text, at + after.end(), at + end)
    title = entry.values["title"].removesuffix("~~")
    if end > len(source.lines[number]):
        title = " ".join(title.split())
    if source.text.startswith("~~", entry.spots["title"].start) and not source.generated:
        struck, title = "~~", title[2:].partition("~~")[0]
    if struck:
        entry.values["standing"] = "Skipped: struck through"
    entry.values["title"] = title_of(title, entry.label, source.generated)
    rest = min(end + 2, len(line)) if in_bold else end
    dash = re.compile(r" [—–] ").search(line, rest) if "estimate" in level.tags else None
    tags_end = dash.start() if dash else len(line)
    for name in level.tags:
        if tag := _TAGS[name].search(line, rest, tags_end):
            entry.take(name, source.text, at + tag.start(1), at + tag.end(1), _tag)
        else:
            entry.spots[name] = Spot(at + tags_end, at + tags_end, partial(_tag, form=_NEW_TAG[name]))
    if dash:
        entry.put("description", "", at + dash.end(), entry.end)
    return entry


def _tag(value: Any, form: str = "{}") -> str:
    text = ",".join(value) if isinstance(value, list) else " ".join(value.replace("`", "'").split())
    return form.format(text)


def _heading(source: Source, entry: Entry, number: int) -> bool:
    line, at = source.lines[number].rstrip(), source.starts[number]
    found = _HEADING.match(line)
    if not found:
        return False
    start = after.end() if (after := _AFTER_HEADING_ID.match(line, found.end())) else found.end()
    mark = _DONE_MARK.search(line, max(start, len(line) - 12))
    end = start + len(line[start : mark.start() if mark else None].rstrip(" *"))
    entry.put("label", f"M{found[2]:0>3}" if found[2].isdigit() else found[2], at + found.start(2), at + found.end(2))
    if not (found[2].isdigit() or (source.generated and "/" not in found[2])):
        entry.put_label(found[2], at + found.end(2))
    entry.take("title", source.text, at + start, at + end)
    if start == len(line):
        entry.spots["title"] = Spot(at + found.end(), at + start, lambda title: f": {spell('title', title)}")
    entry.values["title"] = title_of(entry.values["title"], found[2], source.generated)
    if found[1]:
        write = either("[x] ", "[ ] ") if "[" in found[1] else either(found[1], "")
        entry.put("done", "[ ]" not in found[1], at + found.start(1), at + found.end(1), write)
    else:
        bare = max(start, len(line[: mark.start()].rstrip())) if mark else len(line)
        entry.put("done", bool(mark), at + bare, at + len(line), either(" ✅", ""))
    return True


def _body(source: Source, entry: Entry, level: Level, limit: int, closers: re.Pattern[str]) -> None:
    """Read the lines under an entry. A description may stand at the margin, and hold headings of its own."""
    lines, under_heading = source.lines, entry.bullet == "- "
    opening = source.lines_of(entry)[-1]
    last, inside, fields = opening, True, list[tuple[int, str, int]]()
    for number in range(opening + 1, limit):
        line = lines[number]
        if closers.match(line):
            break
        if not line.strip() or line == "---":
            continue
        inside = inside and (under_heading or line[0] in " \t")
        found = FIELD.match(line) if number not in source.literal else None
        indent = len(line) - len(line.lstrip())
        name = level.fields.get(key(found[2])) if found and (under_heading or 0 < indent <= 4) else None
        if not inside and "description" not in entry.spots:
            break
        if _REPORTED.match(line):
            fields.append((number, "", 0))
        elif aside := _SET_ASIDE.match(line):
            fields.append((number, "standing", aside.start(1)))
        elif line.lstrip().lower().startswith("> after this:"):
            fields.append((number, "demo", line.index(":") + 1))
        elif found and name and (under_heading or line.lstrip()[0] in "-*+"):
            fields.append((number, name, found.end()))
        elif not inside:
            continue
        last = number
    if "description" in entry.spots and not fields and limit < len(lines):
        last = source.last_filled(entry.line, next((n for n in range(last, limit) if closers.match(lines[n])), limit))
    entry.end = source.end_of(last)
    for (number, name, column), (stop, _, _) in pairwise([*fields, (limit, "", 0)]):
        if not name:
            continue
        wrapped = wrapping.take(source, entry, name, number, column, stop)
        entry.end = max(entry.end, source.end_of(wrapped))
        if name in LISTS:
            _take_list(source, entry, name, range(number, wrapped + 1), column)
        if name == "standing":
            entry.spots[name] = Spot(source.end_of(number - 1), source.end_of(wrapped), partial(_aside, entry.bullet))
    if "estimate" in level.tags:
        _description(source, entry, opening, source.last_filled(opening, fields[0][0]) if fields else last)


def _take_list(source: Source, entry: Entry, name: str, numbers: range, column: int) -> None:
    """It stands on the lines that begin with its name, or else as bullets under that."""
    number, line = numbers[0], source.lines[numbers[0]]
    listed = " ".join([line[column:], *(source.lines[below].strip() for below in numbers[1:])])
    entry.values[name] = [each for each in map(plain, listed.split("; ")) if each]
    deeper = line[: len(line) - len(line.lstrip())] + " "
    last = source.last_of_run(number, lambda below: below.startswith(deeper) and below.strip())
    if last > number and not entry.values[name]:
        found = parse(name, dedent("\n".join(source.lines[number + 1 : last + 1])))
        entry.put(name, found, source.starts[number] + column, source.end_of(last), lambda new: f" {spell(name, new)}")


def _aside(bullet: str, standing: str) -> str:
    return f"\n{bullet}{spell('standing', standing)}" if standing else ""


def _description(source: Source, entry: Entry, opening: int, last: int) -> None:
    inline_start = entry.spots.get("description")
    start, end = inline_start.start if inline_start else source.end_of(opening), source.end_of(last)
    lead = "" if inline_start else "\n\n"
    margin = entry.bullet[:-2]
    item = _MARKER.match(source.lines[entry.line].expandtabs(4))
    inside = " " * item.end() if item else ""

    def write(text: str) -> str:
        block = prose(text, margin)
        if "<" in block or block.startswith(f"{margin}    "):  # code is code only as a block, at the item's own margin
            return f"\n\n{prose(text, inside)}"
        return (lead + block if lead else block.lstrip()) if text else ""

    text = dedent(source.text[start:end]).strip()
    if not inline_start and (block := trimmed(source.text[start:end])).startswith(f"{inside}    "):
        text = re.sub(f"(?m)^{inside}", "", block)
    entry.put("description", text.replace("&lt;", "<") if source.generated else text, start, end, write)
