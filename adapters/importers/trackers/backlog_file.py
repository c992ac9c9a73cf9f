"""One file of Backlog.md, taken apart into its frontmatter, its sections and its comments."""

import re
from contextlib import suppress
from typing import NamedTuple

from gsd_journal.adapters.importers.model import FileLine
from gsd_journal.adapters.importers.trackers.entries import OldComment, at
from gsd_journal.adapters.importers.trackers.json_rows import Row
from gsd_journal.adapters.input.yaml_input import YamlSource
from gsd_journal.domain.core.errors import Invalid, Refusal
from gsd_journal.projections.markdown import frontmatter
from gsd_journal.projections.markdown.headings import outline
from gsd_journal.projections.markdown.markup import normalise

_MARKER = re.compile(r"<!-- *+([A-Z_:]+):(BEGIN|END) *+--> *+", re.IGNORECASE)
_ABOUT = re.compile(r"(author|created): *+(.*+)", re.IGNORECASE)


class Page(NamedTuple):
    id: str
    place: FileLine
    fields: Row
    sections: dict[str, str]
    """By heading. What stands before the first has an empty one."""
    comments: list[OldComment]
    remarks: list[str]


def read(text: str, path: str) -> Page:
    text = normalise(text)
    front = frontmatter.read(text)
    fields = fields_of(text, front)
    if not front.end and re.match(r"\s*+---[ \t]*+\n(?:\w++:|\w*+\Z)", text):
        raise _cut_short(FileLine(path, text.count("\n") + 1), "its frontmatter")
    line = text.count("\n", 0, front.spans["id"][0]) + 1 if "id" in front.spans else 1
    page = Page(fields.take("id"), FileLine(path, line), fields, {}, [], [])
    if page.id:
        _read_body(page, text[front.end :], text.count("\n", 0, front.end) + 1)
    return page


def fields_of(text: str, front: frontmatter.Frontmatter) -> Row:
    """Each key as YAML or, where it is none, as with an unquoted `@name`, as it was typed."""
    fields = Row()
    for key, (start, end) in front.spans.items():
        typed = text[start:end].partition(":")[2].strip()
        fields[key] = front.values[key] if typed.startswith("- ") or typed[:1] + typed[-1:] == "[]" else typed
        with suppress(Refusal):
            if isinstance(pair := YamlSource(text[start:end], "").load(), dict):
                fields[key] = next(iter(pair.values()), None)
    return fields


def take(sections: dict[str, str], *headings: str) -> str:
    """Take out the sections with these headings, in any letter case."""
    found = [name for name in sections if name.lower().rstrip(":") in headings]
    return "\n\n".join(filter(None, map(sections.pop, found)))


def _read_body(page: Page, body: str, first_line: int) -> None:
    document = outline(body)
    headings = {heading.line: heading.text for heading in document.headings if heading.level == 2}
    markers = {number: found for number, line in enumerate(document.lines) if (found := _MARKER.fullmatch(line))}
    ends = {found[1].upper(): number for number, found in markers.items() if found[2].upper() == "END"}
    last = max([0, *ends.values(), *headings])
    parts: dict[str, list[str]] = {}
    heading, inside = "", ""
    comments: list[str] = []
    for number, line in enumerate(document.lines):
        if found := markers.get(number):
            name = found[1].upper()
            if found[2].upper() == "END":
                inside = "" if inside == name else inside
            elif ends.get(name, 0) > number:
                inside = inside or name
            elif not body.endswith("\n") and number > last:
                raise _cut_short(page.place._replace(line=first_line + number), "this section")
            else:
                page.remarks.append(f"has a section at line {first_line + number} that never ends: read as it stands.")
        elif number in headings and not inside:
            heading = headings[number]
        else:
            (comments if inside == "COMMENTS" else parts.setdefault(heading, [])).append(line)
    parts.setdefault("Comments", []).extend(_read_comments(page, comments))
    page.sections.update({name: text for name, lines in parts.items() if (text := "\n".join(lines).strip())})


def _read_comments(page: Page, lines: list[str]) -> list[str]:
    """Each has some lines about it, and then its text between two rules. It gives back what is no comment."""
    about: dict[str, str] = {}
    text: list[str] | None = None
    rest = []
    for line in lines:
        if line.strip() == "---" and text is None:
            text = []
        elif text is not None and line.strip() == "---":
            page.comments.append(OldComment(about.get("author", ""), about.get("created", ""), "\n".join(text)))
            about, text = {}, None
        elif text is not None:
            text.append(line)
        elif found := _ABOUT.fullmatch(line):
            about[found[1].lower()] = found[2].strip()
        else:
            rest.append(line)
    return [*rest, *(text or ())]


def _cut_short(place: FileLine, what: str) -> Invalid:
    return Invalid(
        f"{at(place)}: the file is cut short, as {what} never ends, so nothing was written. "
        "Mend it, or restore it from git."
    )
