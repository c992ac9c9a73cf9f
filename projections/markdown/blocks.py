"""Which lines of a markdown text GitHub takes for code, text or table rows, in lists and quotes of any depth.

mistune cannot say: it keeps no positions inside a list, and differs from GitHub in just the cases that matter here.
HTML blocks are not looked for, since people's HTML is escaped. Comments are, on request.
"""

import re
from collections.abc import Iterable
from typing import Literal, NamedTuple

LineKind = Literal[
    "blank", "text", "heading", "underline", "break", "row", "ruler", "fence", "fenced", "indented", "comment"
]
QUOTE = 0
"""Any other container is given as the width by which its lines are indented."""
_DEEPEST = 32
_SPACES = re.compile(" *")
_FENCE = re.compile(r"`{3,}+(?=[^`]*+\Z)|~{3,}+")
_HEADING = re.compile(r"#{1,6}(?: |\Z)")
_UNDERLINE = re.compile(r"(?:=++|-++) *+\Z")
_BREAK = re.compile(r"(?:(?:\* *+){3,}+|(?:- *+){3,}+|(?:_ *+){3,}+)\Z")
_ITEM = re.compile(r"(?:[-*+]|([0-9]{1,9})[.)])(?= |\Z)")
_EMPTY_TASK = re.compile(r"\[[ xX]\] ++\Z")
_FOOTNOTE = re.compile(r"\[\^[^\] ]++\]: *+")
_DEFINITION = re.compile(r"\[(?:\\.|[^\]\\])*+(?:\]:|\\?\Z)")
RULER = re.compile(r"\|?[ \t]*+:?-++:?[ \t]*+(?:\|[ \t]*+:?-++:?[ \t]*+)*+\|?[ \t]*+\Z")
PIPE = re.compile(r"(?<!\\)\|")


class BlockLine(NamedTuple):
    kind: LineKind
    lead: str
    """Its indentation and the marks of its containers, as typed."""
    content: str
    spaced: str
    """Both together, with spaces for the tabs that decide its structure."""
    surplus: int
    """Of code: how far it is indented, as a reader sees it, before `content` begins."""
    depth: int
    opened: tuple[str, ...]
    """The marks of the containers that begin on it."""
    continues: bool
    """It goes on with the paragraph of the line before."""
    doubtful: bool
    """It is text only if its first character is escaped. What it is otherwise was not worked out."""


class Blocks(NamedTuple):
    lines: list[BlockLine]
    closing: str
    """The line that would close a fence which the text leaves open."""


def blocks(lines: Iterable[str], *, comments: bool = False) -> Blocks:
    scanner = _Scanner(comments)
    found = [scanner.take(line) for line in lines]
    lead = "".join(" " * width or "> " for width in scanner.containers)
    return Blocks(found, lead + scanner.fence if scanner.fence else "")


def _width(row: str) -> int:
    row = row.strip(" ").removeprefix("|")
    return len(PIPE.findall(row)) + (not row.endswith("|") or row.endswith("\\|")) if row else 0


class _Scanner:
    """CommonMark's first phase: a line goes on with some of the open containers, and may open more."""

    def __init__(self, comments: bool) -> None:
        self.comments = comments
        self.containers: list[int] = []
        self.footnotes: set[int] = set()
        self.empty = False
        """Whether the innermost container is an item that holds nothing yet, which a blank line ends."""
        self.last: LineKind = "blank"
        self.fence = self.previous = self.text = ""
        self.in_comment = self.defining = self.doubtful = self.continues = self.no_table = False
        self.column = self.margin = self.fence_indent = 0
        self.opened: list[str] = []

    def take(self, line: str) -> BlockLine:
        self.text, self.column, self.opened = line.expandtabs(4), 0, []
        self.doubtful = self.continues = False
        matched = self._match_containers()
        if matched < len(self.containers):
            self.fence, self.in_comment = "", False
        self.last = kind = self._literal() if self.fence or self.in_comment else self._open(matched)
        index = column = self.column
        if "\t" in line:
            index = column = 0
            while column < self.column and index < len(line):
                column += 4 - column % 4 if line[index] == "\t" else 1
                index += 1
        lead, content, spaced = line[:index], line[index:], self.text[:column] + line[index:]
        surplus, depth = max(0, min(column, len(self.text)) - self.margin), len(self.containers)
        return BlockLine(kind, lead, content, spaced, surplus, depth, tuple(self.opened), self.continues, self.doubtful)

    def _first(self, column: int | None = None) -> int:
        """Where the spaces at this column, or else at the current one, end."""
        spaces = _SPACES.match(self.text, self.column if column is None else column)
        assert spaces
        return spaces.end()

    def _match_containers(self) -> int:
        first = self._first()
        for index, width in enumerate(self.containers):
            if width == QUOTE:
                if first - self.column > 3 or not self.text.startswith(">", first):
                    return index
                self.column = first + 1 + self.text.startswith(" ", first + 1)
                first = self._first()
            elif first - self.column >= width:
                self.column += width
            elif index in self.footnotes:
                if self.text:
                    return index
            elif first == len(self.text) and not (self.empty and index == len(self.containers) - 1):
                self.column = first
            else:
                return index
        return len(self.containers)

    def _literal(self) -> LineKind:
        if self.in_comment:
            self.in_comment = "-->" not in self.text
            return "comment"
        first = self._first()
        marks, indent = self.text[first:].rstrip(" "), first - self.column
        self.column = self.margin = self.column + min(indent, self.fence_indent)
        if marks.startswith(self.fence) and not marks.strip(self.fence[0]):
            self.column = first
            if indent < 4:
                self.fence = ""
                return "fence"
        return "fenced"

    def _open(self, matched: int) -> LineKind:
        """Open the containers that begin on this line, and say what the rest of it is."""
        while True:
            lazy = self.last == "text" and not self.opened
            above = self.last if matched == len(self.containers) and not self.opened else "blank"
            first = self._first()
            kind = self._leaf(first, lazy, above)
            container = None if kind or first - self.column > 3 else self._container(first, above == "text")
            if container and matched >= _DEEPEST:
                container, self.doubtful = None, True
            if not container:
                break
            mark, width, self.column = container
            self._close(matched)
            if mark.startswith("["):
                self.footnotes.add(matched)
            self.containers.append(width)
            self.opened.append(mark)
            self.empty, matched = width != QUOTE, matched + 1
        kind = kind or self._text(first, above)
        self.column = self.margin = self.column + 4 if kind == "indented" else first
        self.continues = lazy and kind == "text"
        if kind == "text":
            if not self.continues:
                self.defining, self.no_table = bool(_DEFINITION.match(self.text, first)), False
            self.previous = self.text[first:]
        if not self.continues:
            self._close(matched)
        self.empty = self.empty and kind == "blank"
        return kind

    def _close(self, kept: int) -> None:
        if kept < len(self.containers):
            del self.containers[kept:]
            self.footnotes, self.empty = {index for index in self.footnotes if index < kept}, False

    def _leaf(self, first: int, lazy: bool, above: LineKind) -> LineKind | None:
        text = self.text
        if first == len(text):
            return "blank"
        if first - self.column > 3:
            return "text" if lazy else "indented"
        if _HEADING.match(text, first):
            return "heading"
        if fence := _FENCE.match(text, first):
            self.fence, self.fence_indent = fence[0], first - self.column
            return "fence"
        if self.comments and text.startswith("<!--", first):
            self.in_comment = "-->" not in text
            return "comment"
        if above == "text" and _UNDERLINE.match(text, first):
            self.doubtful = self.defining  # under nothing but link definitions, it underlines nothing
            return "text" if self.doubtful else "underline"
        return "break" if _BREAK.match(text, first) else None

    def _container(self, first: int, interrupts: bool) -> tuple[str, int, int] | None:
        """The mark and width of the one that begins here, and the column at which its content does."""
        text = self.text
        if text[first] == ">":
            return ">", QUOTE, first + 1 + text.startswith(" ", first + 1)
        if note := _FOOTNOTE.match(text, first):
            return note[0].rstrip(), 4, note.end()
        if not (item := _ITEM.match(text, first)):
            return None
        words = self._first(item.end())
        empty = words == len(text)
        if interrupts and (empty or int(item[1] or 1) != 1):
            return None
        content = item.end() + 1 if empty or words - item.end() > 4 else words
        return item[0], content - self.column, min(content, len(text))

    def _text(self, first: int, above: LineKind) -> LineKind:
        rest = self.text[first:]
        if self.doubtful:
            return "row" if above in ("row", "ruler") else "text"
        if self.opened and _EMPTY_TASK.match(rest):
            self.doubtful = True  # whether this item is empty depends on the containers before it
        elif above == "text" and RULER.match(rest):
            if not self.no_table and _width(rest) == _width(self.previous):
                return "ruler"
            self.no_table = True  # GitHub tries only once in a paragraph
        elif above in ("row", "ruler") and _width(rest):
            return "row"
        return "text"
