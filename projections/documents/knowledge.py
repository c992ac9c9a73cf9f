"""KNOWLEDGE.md: the person's own text, with each entry spliced in where it stood.

The text is held as a *frame*, in which a marker stands for each entry. A typed entry is given back exactly as it
was typed; only one that came from a command is formatted, in the shape of the entries before it.
"""

import re
from collections.abc import Iterator
from hashlib import sha256
from typing import NamedTuple

from gsd_journal.domain.core.items import NOTES, Knowledge, KnowledgeKind, Lesson, Notes, Pattern, Rule
from gsd_journal.domain.core.labels import number_of, register
from gsd_journal.domain.core.state import State
from gsd_journal.projections.documents import knowledge_reader
from gsd_journal.projections.documents.knowledge_reader import BULLET, COLUMNS, HEADINGS, SEPARATOR, KnowledgeTail
from gsd_journal.projections.markdown.markup import inline, normalise, row, table

BLANK = f"""# Project Knowledge

## Rules

<!-- Rules are yours: type them here, as table rows or bullets. So is any other text in this file. -->

{table(COLUMNS["rule"], [])}
"""
STAMP = re.compile(r"^[ \t]*<!-- gsd:rules ([0-9a-f]{12})[^\n]*-->[ \t]*(?:\n|\Z)", re.MULTILINE)
_BEFORE_ID = r"[\s#|*_`\[(+•-]*|\s*\d+[.)]\s+[*_`\[(]*"
_MARKER = re.compile(r"<!-- gsd:entry ([a-z0-9]+) -->")


class Rendering(NamedTuple):
    """One rendering, taken apart: its frame, and by uid the lines of each entry."""

    frame: str
    entries: dict[str, str]

    def starts(self) -> Iterator[tuple[str | None, int]]:
        """For each line of the frame, the uid that it marks, if any, and its first line in the text."""
        start = 0
        for uid in map(marked, self.frame.split("\n")):
            yield uid, start
            start += 1 + (self.entries[uid].count("\n") if uid else 0)

    def text(self) -> str:
        return "\n".join(self.entries[uid] if (uid := marked(line)) else line for line in self.frame.split("\n"))


def marker(uid: str) -> str:
    return f"<!-- gsd:entry {uid} -->"


def marked(line: str) -> str | None:
    match = _MARKER.fullmatch(line)
    return match[1] if match else None


def stored_frame(state: State) -> str:
    notes = state.get(NOTES)
    return notes.text if isinstance(notes, Notes) else BLANK


def snapshot(state: State, frame: str | None = None) -> Rendering:
    """Every entry in its place in the frame, and those that have none at the end of their section."""
    waiting = {entry.uid: entry for kind in (Rule, Pattern, Lesson) for entry in register(state, kind)}
    lines: list[str] = []
    entries: dict[str, str] = {}
    columns: tuple[str, ...] = ()  # of the table that the next line would be a row of
    for line in (stored_frame(state) if frame is None else frame).split("\n"):
        if (uid := marked(line)) is None:
            if lines and SEPARATOR.match(line):
                columns = knowledge_reader.columns_of(lines[-1])
            elif line.startswith("#"):
                columns = ()
            lines.append(line)
        elif entry := waiting.pop(uid, None):
            entries[uid] = _typed(entry) or _formatted(entry, columns)
            columns = () if BULLET.match(entries[uid]) else columns
            lines.append(line)
    for kind in HEADINGS:
        if unplaced := [entry for entry in waiting.values() if entry.kind == kind]:
            _append(kind, unplaced, lines, entries)
    return Rendering("\n".join(lines), entries)


def _append(kind: KnowledgeKind, unplaced: list[Knowledge], lines: list[str], entries: dict[str, str]) -> None:
    so_far = Rendering("\n".join(lines), entries)
    tail = knowledge_reader.read(so_far.text()).tails.get(kind)
    added = []
    if tail is None:
        place = len(lines) - (lines[-1] == "")
        added, tail = ["", f"## {HEADINGS[kind]}"], KnowledgeTail(place)
    else:
        place = sum(start < tail.line for _, start in so_far.starts())
    for entry in sorted(unplaced, key=lambda entry: entry.raw.startswith("#")):  # a heading owns what follows it
        typed = _typed(entry)
        as_row = typed.lstrip().startswith("|") if typed else not tail.bullet
        if as_row and not tail.columns:
            added, tail = [*added, "", *table(COLUMNS[kind], []).split("\n")], KnowledgeTail(place, COLUMNS[kind])
        elif not as_row and not tail.bullet:
            added, tail = [*added, ""], KnowledgeTail(place, bullet=True)
        entries[entry.uid] = typed or _formatted(entry, tail.columns)
        added.append(marker(entry.uid))
    crowded = place < len(lines) and lines[place].strip()
    lines[place:place] = [*added, ""] if crowded or place == len(lines) else added


def _typed(entry: Knowledge) -> str:
    """Its own lines. If the id typed there went to another entry, that alone is corrected."""
    typed = re.match(rf"({_BEFORE_ID})({entry.prefix}-?(\d{{1,6}}))\b", entry.raw, re.IGNORECASE)
    if not typed or int(typed[3]) == number_of(type(entry), entry.label):
        return entry.raw
    if any(words.lstrip("*_`[(").startswith(typed[2]) for words in (entry.title, *entry.details.values())):
        return entry.raw  # it only looks like an id
    return typed[1] + entry.label + entry.raw[typed.end() :]


def _formatted(entry: Knowledge, columns: tuple[str, ...]) -> str:
    if not columns:
        return f"- {entry.label}: {inline(entry.title)}"
    identifier, main = knowledge_reader.column_roles(columns)
    details = {name.lower(): value for name, value in entry.details.items()}
    cells = {identifier: entry.label, main: entry.title}
    return row(cells.get(index, details.get(name.lower(), "")) for index, name in enumerate(columns))


def stamp(state: State, rendering: Rendering) -> str:
    """Names this version. Forgotten rules count, so that a rule typed again after its deletion is a new one."""
    forgotten = sorted(rule.uid for rule in state.each(Rule, gone=True) if rule.gone)
    return sha256("\0".join([rendering.frame, rendering.text(), *forgotten]).encode()).hexdigest()[:12]


def untouched_original(state: State, rendering: Rendering) -> str | None:
    """A migrated file's own bytes, for as long as they still say the same."""
    notes = state.get(NOTES)
    original = notes.original if isinstance(notes, Notes) else ""
    return original if original and STAMP.sub("", normalise(original)) == rendering.text() else None


def render(state: State) -> str:
    rendering = snapshot(state)
    if original := untouched_original(state, rendering):
        return original
    text = rendering.text()
    top = re.match(r"---\n.*?\n---\n|# [^\n]*\n|", text, re.DOTALL)
    place = top.end() if top else 0
    line = f"<!-- gsd:rules {stamp(state, rendering)} (keep this line: it lets your edits merge) -->\n"
    return text[:place] + line + text[place:]
