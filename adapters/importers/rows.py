"""The lines of a document that could list work, whatever their markup. It asks far less of them than a reader does."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from gsd_journal.projections.markdown.field_values import parse
from gsd_journal.projections.markdown.markup import raw_cells
from gsd_journal.projections.markdown.source import Source, key

Shape = Literal["box", "bullet", "heading", "cells"]
_LEAD = re.compile(
    r"(?P<indent>[\s>]*+)(?:(?P<heading>#{1,6})\s*+|(?P<bullet>[-*+•]|\d{1,3}[.)])\s*+(?<!\*)|(?=\[.?\]|\*\*))"
    r"(?P<box>\[.?\](?!\()|[✅☑✓✔⬜☐🔄🚧📋⏳⏸])?"
)
_MARKUP = re.compile(r"[*`~\[\]\ufe0f]|<!--.*|(?<!\w)_|_(?!\w)")
_FINISHED = re.compile(r"[✅☑✓✔]|\[x\]|~~|[(—–|-] ?\**(?:done|completed?|shipped)\b", re.IGNORECASE)


class Row(NamedTuple):
    line: int
    """Counted from 0."""
    shape: Shape
    text: str
    """Without its markup. Of a table's row, the cells with a dash between them."""
    open: bool
    nested: bool
    section: str
    """The heading above it, as `key` gives it."""

    @property
    def quoted(self) -> str:
        return repr(self.text if len(self.text) <= 60 else f"{self.text[:59]}…")


def rows(source: Source) -> Iterator[Row]:
    """Code and comments hide their rows, unless they are left open and so hide the rest of the document."""
    tables = source.tables()
    in_tables = {number for table in tables for number in table.rows}
    heads = {number for table in tables for number in (table.line, table.line + 1)}
    headings = {heading.line: heading for heading in source.headings}
    section, level, hidden = "", 0, False
    for number, line in enumerate(source.lines):
        if number not in source.literal:
            hidden = False
        elif number - 1 not in source.literal:
            hidden = source.closes(number)
        if hidden:
            continue
        if (heading := headings.get(number)) and heading.level <= level:
            section = ""
        if number in in_tables or (line.startswith("|") and number not in heads):
            cells = [_bare(cell) for cell in raw_cells(line[:2000])]
            done = "~~" in line or any(parse("done", cell) for cell in cells[1:] if len(cell) < 30)
            yield Row(number, "cells", _bare(" — ".join(filter(None, cells))), not done, False, section)
        elif lead := _LEAD.match(line):
            shape: Shape = "heading" if lead["heading"] else "box" if lead["box"] else "bullet"
            finished = _FINISHED.search(line[: lead.end() + 4] if shape == "box" else line[:500])
            yield Row(number, shape, _bare(line[lead.end() :]), not finished, len(lead["indent"]) > 1, section)
        if heading:
            section, level = key(heading.text), heading.level


def _bare(text: str) -> str:
    return re.sub(r"^\W++", "", " ".join(_MARKUP.sub("", text[:500]).split()))
