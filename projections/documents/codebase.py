"""CODEBASE.md: what was found in the repository, with people's notes in their places, in a size fit for a prompt."""

import json
import posixpath
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from gsd_journal.projections.documents.codebase_reader import FACTS, FLOW, GONE, MODULES, ROOT, TOP, CodebaseNotes, mark
from gsd_journal.projections.markdown.markup import code, inline, page

MOST_IN_A_FOLDER, MOST_LISTED = 20, 500
ROOM_FOR_MODULES, ROOM_FOR_FACTS = 16_000, 2_000
"""In characters, and for each section of facts. What people wrote is never cut, and comes on top."""
_INVITATIONS = {
    FLOW: "<!-- Say here how data moves through the code. What you type in this file survives a refresh. -->",
    MODULES: "<!-- To describe a file or folder, put a dash and some words after its name. -->",
}


class MapLine(NamedTuple):
    """One line: a label in plain words, and names or commands."""

    label: str
    names: Sequence[str]


class Survey(NamedTuple):
    files: list[str]
    entry_points: list[MapLine]
    commands: list[MapLine]
    dependencies: list[MapLine]
    conventions: list[MapLine]


def generated(survey: Survey) -> list[str]:
    """The marks of the lines that the reader could not otherwise tell from a person's."""
    return [mark(line) for lines in (*_facts(survey).values(), _INVITATIONS.values()) for line in lines]


def render(survey: Survey, notes: CodebaseNotes) -> str:
    descriptions, passages = notes
    described = sum(path in descriptions for path in survey.files)
    stamp = mark(json.dumps(notes, sort_keys=True))
    meta = {"fingerprint": mark("\0".join(survey.files)), "fileCount": len(survey.files), "notes": stamp}
    counts = f"Files: {len(survey.files)} | Described: {described}/{len(survey.files)}"
    comment = f"<!-- gsd:codebase-meta {json.dumps(meta, separators=(',', ':'))} -->"
    blocks = [TOP, f"{counts}\n{comment}", passages.get(TOP, "")]
    for heading, lines in _facts(survey).items():
        typed = passages.get(heading, "")
        # A line that somebody has added words to stands in for the generated one.
        body = ["\n".join(line for line in lines if f"\n{line}" not in f"\n{typed}"), typed]
        blocks += [heading, *body] if any(body) else []
    blocks += [FLOW, passages.get(FLOW) or _INVITATIONS[FLOW]]
    for heading, text in passages.items():
        blocks += [heading, text] if heading[0] == "#" and heading not in (TOP, FLOW, MODULES, GONE, *FACTS) else []
    blocks += [MODULES, "" if descriptions else _INVITATIONS[MODULES], passages.get(MODULES, "")]
    blocks += _modules(survey.files, notes)
    tracked = set(survey.files)
    gone = [_entry(path, descriptions) for path in sorted(descriptions) if path not in tracked and path[-1] != "/"]
    if gone or GONE in passages:
        blocks += [GONE, passages.get(GONE, ""), "\n".join(gone)]
    return page(*blocks)


def _facts(survey: Survey) -> dict[str, list[str]]:
    sections = (survey.entry_points, survey.commands, survey.dependencies, survey.conventions)
    return {heading: _within(map(_fact, facts)) for heading, facts in zip(FACTS, sections, strict=True)}


def _fact(fact: MapLine) -> str:
    names = _within((code(name[:120]) for name in dict.fromkeys(fact.names)), ROOM_FOR_FACTS // 3, "and {} more")
    return f"- {inline(fact.label[:200])}: {', '.join(names)}"


def _within(texts: Iterable[str], room: int = ROOM_FOR_FACTS, rest: str = "- and {} more") -> list[str]:
    kept: list[str] = []
    every = list(dict.fromkeys(texts))
    for text in every:
        if (room := room - len(text) - 2) < 0:
            return [*kept, rest.format(len(every) - len(kept))]
        kept.append(text)
    return kept


def _modules(files: Sequence[str], notes: CodebaseNotes) -> list[str]:
    """A group for each folder. Those nearest the top list their files while there is room, and the rest count them."""
    groups = _groups(files)
    room = ROOM_FOR_MODULES - _size(groups)
    listed: set[str] = set()
    for folder in sorted(groups, key=lambda folder: folder.count("/")):
        paths = groups[folder]
        cost = sum(len(path) + 5 for path in paths)
        if len(paths) <= MOST_IN_A_FOLDER and cost <= room and len(listed) + len(paths) <= MOST_LISTED:
            room -= cost
            listed.update(paths)
    listed.update(notes.descriptions)
    annotated = {key for key in (*notes.descriptions, *notes.passages) if key[-1] == "/" and key[0] != "#"}
    blocks = []
    for folder in sorted({*groups, *annotated}, key=lambda folder: (folder != ROOT, folder.lower(), folder)):
        paths = groups.get(folder, [])
        lines = [_entry(path, notes.descriptions) for path in paths if path in listed]
        if rest := [path for path in paths if path not in listed]:
            lines.append(_count(rest, more=bool(lines)))
        heading = f"### {inline(folder)}{_dash(notes.descriptions.get(folder))}"
        typed = notes.passages.get(folder)
        blocks.append("\n".join([heading, *([typed, ""] if typed else []), *lines]).rstrip())
    return blocks


def _groups(files: Sequence[str]) -> dict[str, list[str]]:
    """The files by folder. A folder's subfolders are counted with it unless there is room to name them."""
    groups, waiting = {ROOT: list(files)} if files else {}, [ROOT] if files else []
    size = _size(groups)
    for folder in waiting:
        prefix, parts = "" if folder == ROOT else folder, defaultdict(list)
        for path in groups[folder]:
            name, slash, _ = path[len(prefix) :].partition("/")
            parts[f"{prefix}{name}/" if slash else folder].append(path)
        grown = size + _size(parts) - _size([folder])
        if grown <= ROOM_FOR_MODULES // 2:
            del groups[folder]
            groups |= parts
            size = grown
            waiting += sorted(parts.keys() - {folder}, key=lambda part: (-len(parts[part]), part))
    return groups


def _size(folders: Iterable[str]) -> int:
    """About what their headings and counts take."""
    return sum(len(folder) + 40 for folder in folders)


def _entry(path: str, descriptions: Mapping[str, str]) -> str:
    return f"- {code(path)}{_dash(descriptions.get(path))}"


def _dash(description: str | None) -> str:
    return f" — {description}" if description else ""


def _count(paths: Sequence[str], *, more: bool) -> str:
    endings = Counter(posixpath.splitext(path)[1] for path in paths).most_common(3)
    kinds = ", ".join(f"{count} {ending}" for ending, count in endings if ending[1:].isalnum() and len(ending) < 12)
    return f"- *({len(paths)} {'more ' * more}file{'s' * (len(paths) > 1)}{': ' * bool(kinds)}{kinds})*"
