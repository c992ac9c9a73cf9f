"""A value that its author or a formatter has wrapped over several lines."""

import re

from gsd_journal.projections.markdown.field_values import parse
from gsd_journal.projections.markdown.markup import COMMANDS, NAMES, PATHS
from gsd_journal.projections.markdown.source import Entry, Source

_BLOCK = re.compile(r"(?:[-*+•]|\d{1,3}[.)]|#{1,6})(?:\s|$)|[|>]|<[/!A-Za-z]|```|~~~|(?:[-=_*] *+){3,}+$")
_LABEL = re.compile(
    r"([*_]{1,2})[^*\n]{1,60}?(?:[:：]\1|\1(?: \([^()]{1,60}\))?[:：])"
    r"|[A-Z][\w/?-]*+(?: [\w/?-]++){0,2}[:：](?:\s|$)"
    r"|(?:choice|decision|rationale|why|status|goal|depends on|scope|when):\s"
    r"|(?:\*\*|__)[MST]\d"
)
_UNFINISHED = (",", "\\", "&&", "|")
_TERSE = (*COMMANDS, *PATHS, *NAMES, "depends", "risk", "estimate", "priority", "assignee", "status", "owner")
"""Values that are no sentences, so that words on the next line are more likely about something else."""


def take(source: Source, entry: Entry, name: str, first: int, column: int, stop: int | None = None) -> int:
    """Read the value that begins at this column, and give its last line. A new value replaces all of its lines."""
    line = source.lines[first]
    quoted, bullet = line.lstrip().startswith(">"), line.lstrip().startswith(("- ", "* ", "+ "))
    pieces, last = [source.text[source.starts[first] + column : source.end_of(first)].strip()], first
    in_code = pieces[0].count("`") % 2 == 1
    for number in range(first + 1, stop or len(source.lines)):
        words = source.text[source.starts[number] : source.end_of(number)].strip()
        words = words.removeprefix(">").lstrip() if quoted else words
        if number in source.literal or not goes_on(words):
            break
        hanging = bullet and _indent(source.lines[number]) > _indent(line) and not pieces[-1].endswith("`")
        unfinished = in_code or not pieces[-1] or pieces[-1].endswith(_UNFINISHED)
        if name in _TERSE and not (unfinished or hanging):
            break
        if name in COMMANDS:  # two lines that are each whole may be two commands, and must not be run as one
            pieces[-1] = pieces[-1].removesuffix("\\").rstrip()
        pieces += ["\n" if name in COMMANDS and not unfinished else " ", words]
        in_code, last = in_code ^ (words.count("`") % 2 == 1), number
    entry.take(name, source.text, source.starts[first] + column, source.end_of(last))
    if last > first:
        entry.values[name] = parse(name, "".join(pieces).strip())
        start, indented = source.starts[first] + column, source.last_of_run(first, _indent, last + 1)
        entry.cut_short[name] = [parse(name, source.text[start : source.end_of(n)].strip()) for n in (first, indented)]
    return last


def goes_on(words: str) -> bool:
    """Whether a line, less its indentation, continues the one above: it begins no block and no other field."""
    return bool(words) and not _BLOCK.match(words) and not _LABEL.match(words)


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
