"""The code as a context gives it: a task's files and those near them, or else an outline of the folders."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from heapq import heappop, heappush
from typing import NamedTuple

from gsd_journal.projections.agent.context import CODEBASE, OWN_FILES, Part
from gsd_journal.projections.documents.codebase_reader import FACTS, FLOW, GONE, ROOT, TOP
from gsd_journal.projections.documents.codebase_sections import MapSections
from gsd_journal.projections.markdown.markup import code

_OWN_SYMBOLS, _NEIGHBOURS_SYMBOLS, _MOST_FOLDERS, _DEEPEST = 20, 5, 40, 12
_ENTRY_POINTS, _COMMANDS, _DEPENDENCIES, _CONVENTIONS = FACTS
_FIRST, _LAST = (_COMMANDS, _CONVENTIONS, FLOW), (_ENTRY_POINTS, _DEPENDENCIES)


class Sighting(NamedTuple):
    """What stands at a path in the checkout."""

    path: str
    """A folder's ends in a slash."""
    remark: str
    """Its size, or why there is none."""
    symbols: Sequence[str] = ()


class Nearby(NamedTuple):
    own: list[Sighting]
    neighbours: list[Sighting]
    """Most telling first."""
    more_own: int
    more_neighbours: int
    """How many there are besides, which were not looked at."""


def parts(sections: MapSections, near: Nearby | None) -> Iterator[Part]:
    """`near` is what was found of a task's files, if it names any."""
    descriptions = sections.descriptions
    above = list(dict.fromkeys(folder for each in (near.own if near else ()) for folder in _above(each.path)))
    if not sections.foreign and (sections.counts or descriptions or GONE in sections.passages):
        omitted = "other files and their descriptions" if near else "list of files"
        line = f"Not given here: CODEBASE.md's {omitted}. To read it all, run: gsd doc show codebase"
        yield Part(CODEBASE, "the list of files in CODEBASE.md", line)
    if near:
        rows = _rows(near.own, descriptions, _OWN_SYMBOLS, near.more_own)
        yield Part(OWN_FILES, "the sizes and symbols of its files", "\n".join(rows), divisible=True, percent=8)
        rows = [_row(folder, "", descriptions) for folder in above if folder in descriptions]
        if rows := rows + _rows(near.neighbours, descriptions, _NEIGHBOURS_SYMBOLS, near.more_neighbours):
            yield _listing("Near the task's files", "the files near its own", rows, 8)
    if sections.foreign:
        yield Part(CODEBASE, "CODEBASE.md", sections.foreign, divisible=True)
        return
    passages = {place: text for place, text in sections.passages.items() if place != GONE}
    first = [place for place in (*_FIRST, *above) if place in passages]
    yield from (_passage(place, passages[place]) for place in first)
    if not near and (rows := _outline(sections.counts, descriptions)):
        yield _listing("Folders", "the outline of the folders", rows, 10)
    others = sorted((place for place in passages if place not in first), key=lambda place: place in _LAST)
    yield from (_passage(place, passages[place]) for place in others)
    if not near and (rows := [_row(path, "", descriptions) for path in descriptions if path[-1] != "/"]):
        yield _listing("Described files", "the descriptions of files in CODEBASE.md", rows, 10)


def _listing(heading: str, name: str, rows: Sequence[str], percent: int) -> Part:
    return Part(CODEBASE, name, "\n".join([f"### {heading}", *rows]), divisible=True, percent=percent)


def _passage(place: str, text: str) -> Part:
    title = "Notes" if place == TOP else place.lstrip("# ")
    return Part(CODEBASE, f"{title[:60]} in CODEBASE.md", f"### {title}\n{text}", divisible=True)


def _rows(sightings: Sequence[Sighting], descriptions: Mapping[str, str], most: int, more: int) -> list[str]:
    rows = []
    for path, remark, symbols in sightings:
        names = [*symbols[:most], *([f"and {len(symbols) - most} more"] if len(symbols) > most else [])]
        rows.append(_row(path, f"{remark}: {', '.join(names)}" if names else remark, descriptions))
    return [*rows, f"- and {more:,} more"] if more else rows


def _row(path: str, remark: str, descriptions: Mapping[str, str]) -> str:
    words = descriptions.get(path)
    return f"- {code(path)}" + (f" ({remark})" if remark else "") + (f" — {words}" if words else "")


def _above(path: str) -> list[str]:
    """The folders that it is in, nearest first."""
    names = path.rstrip("/").split("/")[:-1][:_DEEPEST]
    return [f"{'/'.join(names[:depth])}/" for depth in range(len(names), 0, -1)] or [ROOT]


def _outline(counts: Mapping[str, int], descriptions: Mapping[str, str]) -> list[str]:
    """The top folders and the described ones, and the folders in the largest while there is room."""
    totals: Counter[str] = Counter()
    inside: dict[str, set[str]] = defaultdict(set)
    for folder, count in counts.items():
        way = _above(f"{folder}file")
        totals.update(dict.fromkeys(way, count))
        for child, parent in zip(way, [*way[1:], ""], strict=True):
            inside[parent].add(child)
    shown, closed = set(inside[""]), sorted((-totals[folder], folder) for folder in inside[""])
    while closed:
        _, folder = heappop(closed)
        if len(inside[folder]) == 1 and not counts.get(folder):  # a mere way down, such as src/main/
            shown.remove(folder)
        elif len(shown) + len(inside[folder]) > _MOST_FOLDERS:
            continue
        for child in inside[folder]:
            shown.add(child)
            heappush(closed, (-totals[child], child))
    shown.update(path for path in descriptions if path[-1] == "/")
    return [
        _row(folder, counted(totals[folder], "file") if totals[folder] else "", descriptions)
        for folder in sorted(shown, key=lambda folder: (folder != ROOT, folder.lower(), folder))
    ]


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
