"""A document's structure with line numbers. mistune finds the blocks; the text itself is never re-serialised."""

import re
from bisect import bisect_right
from itertools import accumulate
from typing import NamedTuple

from mistune import BlockParser, BlockState


class Heading(NamedTuple):
    line: int
    level: int
    text: str


class Structure(NamedTuple):
    lines: list[str]
    headings: list[Heading]
    literal: set[int]
    """The lines of fenced code and comments, where nothing means what it looks like. Lines count from 0."""


class _Positions(BlockParser):
    """mistune's tokens carry no positions, so they are noted as each block is parsed.

    Lists, quotes and tables are left to the readers: mistune drops a whole table over one uneven row.
    """

    RULES = ["fenced_code", "atx_heading", "setex_heading", "raw_html", "blank_line"]

    def __init__(self) -> None:
        super().__init__()
        self.found: list[tuple[str, int, int]] = []

    def parse_method(self, m: re.Match[str], state: BlockState) -> int | None:
        rule = m.lastgroup or ""
        if rule == "setex_heading":
            self.found.append((rule, m.start(), m.end()))
            return m.end() + 1
        if rule == "raw_html" and not m[0].lstrip().startswith("<!--"):
            return None  # GSD wraps markdown in tags such as <tasks> and <details>
        end = super().parse_method(m, state)
        if end:
            self.found.append((rule, m.start(), end))
        return end


_UNBROKEN = re.compile(r"^(#{1,6})\xa0", re.MULTILINE)  # Option-Space, just after typing # on a Mac
_NOT_A_TITLE = re.compile(r"\s*(?:[-*+>#]|\d+[.)]|<|```|~~~|=|\Z)|.*\|")


def outline(text: str) -> Structure:
    """The outline of text whose line ends are `\\n`."""
    lines = text.split("\n")
    starts = [0, *accumulate(len(line) + 1 for line in lines)]
    parser, state = _Positions(), BlockState()
    spaced = _UNBROKEN.sub(r"\1 ", text)
    state.process(spaced if spaced.endswith("\n") else spaced + "\n")
    parser.parse(state, parser.RULES)
    headings: list[Heading] = []
    literal: set[int] = set()
    for rule, start, end in parser.found:
        line = bisect_right(starts, start) - 1
        if rule == "atx_heading":
            marks, _, title = lines[line].strip().replace("\t", " ").replace("\xa0", " ").partition(" ")
            closed = title.rstrip("#")
            headings.append(Heading(line, len(marks), (closed if closed.endswith(" ") else title).strip()))
        elif rule == "setex_heading":
            alone = line == 1 or (line > 1 and not lines[line - 2].strip())
            if alone and len(lines[line].strip()) > 1 and not _NOT_A_TITLE.match(lines[line - 1]):
                headings.append(Heading(line - 1, 1 if "=" in lines[line] else 2, lines[line - 1].strip()))
        elif rule != "blank_line":
            literal.update(range(line, bisect_right(starts, end - 1)))
    return Structure(lines, headings, literal)
