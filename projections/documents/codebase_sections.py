"""A CODEBASE.md cut into its list of files and all else, so that a context can give only what it needs.

A read has no time to load mistune, and needs no more than headings and fences.
"""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from gsd_journal.projections.documents.codebase_reader import COLLAPSED, COUNTS, ENTRY, FOLDER, ROOT, TOP
from gsd_journal.projections.markdown.markup import normalise, plain

_HEADING = re.compile(r"(#{1,3}) +(.*)")
_FENCE = re.compile(r" {0,3}(`{3,}+(?!.*`)|~{3,})")
_COUNT = re.compile(r"- \*\((\d[\d,]{0,12}) ")
_COMMENT = re.compile(r"<!--(?:(?!-->).)*-->")


class MapSections(NamedTuple):
    passages: dict[str, str]
    """All but the list of files, by the heading or the folder that it stands under."""
    descriptions: dict[str, str]
    """By path. A folder's ends in a slash."""
    counts: dict[str, int]
    """How many files are listed under each folder."""
    foreign: str
    """The whole text, unless gsd or GSD generated it. Then there is no telling what of it can be spared."""


def split(text: str) -> MapSections:
    passages: dict[str, list[str]] = {}
    descriptions: dict[str, list[str]] = {}
    counts: Counter[str] = Counter()
    section, folder, described, generated, collapsed = TOP, "", "", False, False
    for line, literal in _lines(normalise(text)):
        above, described = described, ""
        heading = None if literal else _HEADING.fullmatch(line.rstrip())
        if literal:
            passages.setdefault(folder or section, []).append(line)
        elif line.strip() == ("-->" if collapsed else COLLAPSED):
            collapsed = not collapsed
        elif COUNTS.fullmatch(line.strip()):
            if count := _COUNT.match(line.strip()):
                counts[folder or ROOT] += int(count[1].replace(",", ""))
            generated |= not count
        elif above and line.startswith((" ", "\t")) and line.strip():
            descriptions[described := above].append(line.strip())
        elif heading and len(heading[1]) == 3 and (named := FOLDER.fullmatch(heading[2])):
            folder = plain(named[1].strip("`"))
            descriptions.setdefault(folder, []).append(named[2] or "")
        elif heading and len(heading[1]) < 3:
            section, folder = heading[0], ""
        elif folder and (entry := ENTRY.fullmatch(line)) and (path := _path(entry, folder)):
            counts[folder] += not collapsed
            descriptions.setdefault(described := path, []).append(entry[3])
        elif not _COMMENT.fullmatch(line.strip()):
            folder = "" if heading else folder
            passages.setdefault(folder or section, []).append(line)
    return MapSections(
        {place: words for place, lines in passages.items() if (words := "\n".join(lines).strip())},
        {path: words for path, lines in descriptions.items() if (words := " ".join(lines).strip())},
        dict(counts),
        "" if generated else text.strip(),
    )


def _path(entry: re.Match[str], folder: str) -> str:
    """Nothing for a line of prose that happens to begin with code."""
    path: str = entry[1] or entry[2]
    return path if folder == ROOT or path.startswith(folder) else ""


def _lines(text: str) -> Iterator[tuple[str, bool]]:
    """Each line, and whether it is fenced code. A fence that is never closed hides nothing."""
    fence = ""
    held: list[str] = []
    for line in text.split("\n"):
        if fence:
            held.append(line)
            if line.strip().startswith(fence) and not line.strip().strip(fence[0]):
                yield from ((each, True) for each in held)
                fence, held = "", []
        elif opening := _FENCE.match(line):
            fence, held = opening[1], [line]
        else:
            yield line, False
    yield from ((each, False) for each in held)
