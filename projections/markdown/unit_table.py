"""Reading a table of units: what each column holds, by its name or else by its cells, and each row."""

import re

from gsd_journal.domain.core.items import Slice, Task
from gsd_journal.projections.markdown import addresses
from gsd_journal.projections.markdown.field_values import either, title_of
from gsd_journal.projections.markdown.markup import cells
from gsd_journal.projections.markdown.source import Entry, Source, Table, columns_of, key

NAMED = "named"
"""A column that holds both the id and the title."""
_COLUMNS = {
    **dict.fromkeys(("id", "#"), "label"),
    **dict.fromkeys(("slice", "task", "milestone", "title", "name"), "title"),
    **dict.fromkeys(("depends", "deps", "depends on", "dependencies"), "depends"),
    **dict.fromkeys(("done", "status"), "done"),
    **dict.fromkeys(("after this", "demo"), "demo"),
    **{field.label.lower(): field.name for field in (*Slice.declared, *Task.declared) if field.tag},
}
_ID_AND_TITLE = re.compile(
    rf"[*`]{{0,2}}({addresses.ABOVE}[A-Za-z]\d[\w.]*+(?:-[a-z0-9]{{6}})?)[*`]{{0,2}}\s*+(?:[:：—–]|--?\s)[*\s]*+(?=\S)"
)
_CONTENTS = {
    "risk": re.compile(r"low|med(?:ium)?|high", re.IGNORECASE),
    "done": re.compile(r"[✅⬜☑✓✔]\ufe0f?|\[[ xX]\]"),
    "depends": re.compile(r"(?:[A-Z]\d[\w./]*+[-–, ]*+)++|none|-|"),
}


def columns(source: Source, table: Table, ids: re.Pattern[str]) -> tuple[str, ...]:
    """The field of each column, or nothing if the table cannot be a list of units with such ids."""
    names = columns_of(table, _COLUMNS)
    if "label" not in names and table.names[:1] in (["slice"], ["task"], ["milestone"]):
        names = columns_of(table._replace(names=["id", *table.names[1:]]), _COLUMNS)
    found = list(names)
    first = cells(source.lines[table.rows[0]]) if table.rows else []
    for index, cell in enumerate(first[: min(2, len(found))]):
        both = _ID_AND_TITLE.match(cell)
        if ids.fullmatch(addresses.split(both[1] if both else cell.strip("*`"))[1]):
            if both or found[index] != "label" or not {"title", "done"} & set(found):
                found = _by_contents(source, table, found, index, NAMED if both else "label")
            break
    if tuple(found) != names:  # only a tick or a risk tells such a table from one that merely mentions units
        return tuple(found) if {"risk", "done"} & set(found) else ()
    return names if "label" in names and {"title", "done"} & set(names) else ()


def _by_contents(source: Source, table: Table, names: list[str], index: int, holds: str) -> list[str]:
    """Like GSD, tell the columns whose names say nothing by what stands in them."""
    found = ["" if name == "label" else name for name in names]
    found[index] = holds
    rows = [cells(source.lines[number]) for number in table.rows]
    for column in range(index + 1, len(found)):
        if found[column].startswith("detail:"):
            below = [row[column] for row in rows if len(row) == len(found)]
            fitting = (name for name, form in _CONTENTS.items() if any(below) and all(map(form.fullmatch, below)))
            name = next(fitting, "title" if holds == "label" and any(below) else found[column])
            found[column] = found[column] if name in found else name
    return found


def strays(source: Source, table: Table, columns: tuple[str, ...], ids: re.Pattern[str]) -> list[Entry]:
    """The later rows of a table that a cell has broken off: GSD may write a whole document into the last one."""
    if source.lines[table.last].rstrip().endswith("|"):
        return []
    others = (each for each in source.tables() if len(each.names) == len(columns))
    taken = source.literal.union(*(each.rows for each in others))
    below = (n for n in range(table.last + 1, len(source.lines)) if source.lines[n].startswith("|") and n not in taken)
    found = (row(source, number, columns) for number in below)
    listed = {row(source, number, columns).label for number in table.rows}
    ticks = ((each, each.spots.get("done")) for each in found if ids.fullmatch(each.label) and each.label not in listed)
    return [each for each, tick in ticks if tick and _CONTENTS["done"].fullmatch(source.text, tick.start, tick.end)]


def last_line(source: Source, number: int) -> int:
    """Where the row on this line ends. One that was broken off is closed by a pipe on a line of its own."""
    below = () if source.lines[number].rstrip().endswith("|") else range(number + 1, len(source.lines))
    return next((n for n in below if source.lines[n].strip() == "|" and n not in source.literal), number)


def row(source: Source, number: int, columns: tuple[str, ...]) -> Entry:
    entry = source.row(number, columns, len(columns) - 1)
    risk = str(entry.values.get("risk", "low")).lower()
    if "title" in columns and not risk.startswith(("low", "med", "high")):  # so a surplus pipe is in the title
        entry = source.row(number, columns, columns.index("title"))
    if spot := entry.spots.get("done"):
        cell = source.text[spot.start : spot.end]
        entry.spots["done"] = spot._replace(write=either("[x]", "[ ]") if "[" in cell else either("✅", "⬜"))
        if key(cell) in ("skipped", "deferred"):
            entry.values["standing"] = "Skipped"
    if (spot := entry.spots.get("label")) and addresses.split(entry.label)[0]:
        entry.put_label(entry.label, spot.start + len(source.text[spot.start : spot.end].rstrip("*_`~[] ")))
    if (spot := entry.spots.pop(NAMED, None)) and (both := _ID_AND_TITLE.match(source.text, spot.start, spot.end)):
        entry.put_label(both[1], both.end(1))
        entry.take("title", source.text, both.end(), both.end() + len(source.text[both.end() : spot.end].rstrip("*")))
    entry.values["title"] = title_of(entry.values.get("title", ""), entry.label)
    return entry
