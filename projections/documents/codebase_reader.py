"""What people wrote in a CODEBASE.md, told apart from what was generated. GSD's own maps are read as well."""

import re
from collections.abc import Container
from hashlib import sha256
from typing import NamedTuple

from gsd_journal.projections.markdown.markup import normalise, plain

TOP, FLOW, MODULES, GONE = "# Codebase Map", "## Data flow", "## Modules", "## No longer tracked"
FACTS = ("## Entry points", "## Build and test", "## Dependencies", "## Conventions")
ROOT = "(root)/"
_HEADINGS = {heading.lower(): heading for heading in (TOP, FLOW, MODULES, GONE, *FACTS)}
_DASH = r"(?:\s*[—–:]\s*|\s+-{1,2}\s+)"
ENTRY = re.compile(rf"[-*+] +(?:`([^`]+)`|``+ (.+?) ``+)(?:{_DASH}|\s*)(.*)")
FOLDER = re.compile(rf"(.*?/)(?:{_DASH}(.*))?")
_STAMP = re.compile(r'<!-- gsd:codebase-meta .*"notes": ?"(\w+)"')
COUNTS = re.compile(
    r"(?:Generated: \S+ \| )?Files: [\d,]+ \| Described: [\d,]+/[\d,]+|<!-- gsd:codebase-meta \{.*\} -->"
    r"|- \*\([\d,]+ (?:more )?files?(?::[^()]*(?:\(no ext\)[^()]*)?)?\)\*"
)
COLLAPSED = "<!-- gsd:collapsed-descriptions"


class CodebaseNotes(NamedTuple):
    descriptions: dict[str, str]
    """By path. A folder's ends in a slash."""
    passages: dict[str, str]
    """All other text, by the heading or the folder that it stands under."""

    def over(self, older: "CodebaseNotes") -> "CodebaseNotes":
        """These, and of the older ones whatever these say nothing about."""
        return CodebaseNotes(older.descriptions | self.descriptions, older.passages | self.passages)

    def beside(self, other: "CodebaseNotes") -> "CodebaseNotes":
        """Both, where neither author saw the other's. No text is lost."""
        descriptions = _both(self.descriptions, other.descriptions, "\n  ")
        return CodebaseNotes(descriptions, _both(self.passages, other.passages, "\n\n"))


def _both(ours: dict[str, str], theirs: dict[str, str], gap: str) -> dict[str, str]:
    joined = dict(ours)
    for key, text in theirs.items():
        own = ours.get(key, "")
        new = [part for part in text.split(gap) if part not in own]
        joined[key] = text if own in text else gap.join([own, *new])
    return joined


def mark(line: str) -> str:
    """What is remembered of a generated line, so that it is known again in any later copy of the file."""
    return sha256(line.strip().encode(errors="replace")).hexdigest()[:10]


def stamps(text: str) -> list[str]:
    """Which notes the file held when it was generated. A merge in git can leave several."""
    return _STAMP.findall(text)


def read(text: str, generated: Container[str], tracked: Container[str]) -> CodebaseNotes:
    """`generated` holds the `mark` of each line that was ever generated, other than headings and lists of files."""
    lines, headings, literal = _structure(normalise(text))
    descriptions: dict[str, str] = {}
    passages: dict[str, list[str]] = {}
    section = place = TOP
    described, collapsed = "", False

    def describe(path: str, words: str) -> None:
        if words.strip() and words.strip() not in descriptions.get(path, ""):
            descriptions[path] = "\n  ".join(filter(None, (descriptions.get(path), words.strip())))

    for number, line in enumerate(lines):
        level, title = headings.get(number, (0, ""))
        above, described = described, ""
        if line.strip() == (COLLAPSED if not collapsed else "-->"):
            collapsed = not collapsed
        elif COUNTS.fullmatch(line.strip()) or (mark(line) in generated and not line.startswith(" ")):
            pass
        elif above and line.startswith((" ", "\t")) and line.strip():
            described = above
            descriptions[above] = f"{descriptions[above]}\n{line.rstrip()}" if above in descriptions else line.strip()
        elif level == 3 and (folder := FOLDER.fullmatch(title)):
            place = plain(folder[1].strip("`"))
            describe(place, folder[2] or "")
        elif level in (1, 2):
            section = place = _HEADINGS.get(line.strip().lower(), line.strip())
            if section not in _HEADINGS.values():
                passages.setdefault(section, [])
        elif (collapsed or number not in literal) and (entry := _entry(line, place, tracked)):
            described = entry[0]
            describe(*entry)
        else:
            place = section if level == 3 and section not in (MODULES, GONE) else place
            passages.setdefault(place, []).append(line)
    texts = {key: _tidy(own) for key, own in passages.items()}
    own_heading = {key for key in texts if key.startswith("#") and key not in _HEADINGS.values()}
    return CodebaseNotes(descriptions, {key: text for key, text in texts.items() if text or key in own_heading})


def _structure(text: str) -> tuple[list[str], dict[int, tuple[int, str]], set[int]]:
    """The lines, the `#` headings and the lines of code. A fence that is never closed hides nothing."""
    from gsd_journal.projections.markdown.headings import outline  # which loads mistune, and a context needs none

    found = outline(f"{text}\n\n# end")
    lines = found.lines[:-2]
    if len(found.lines) - 1 in found.literal:
        start = max(found.literal)
        while start - 1 in found.literal:
            start -= 1
        found = outline("\n".join(line if number < start else line.lstrip(" `~<") for number, line in enumerate(lines)))
    headings = {each.line: (each.level, each.text) for each in found.headings}
    return lines, {n: each for n, each in headings.items() if n < len(lines) and lines[n][:1] == "#"}, found.literal


def _entry(line: str, place: str, tracked: Container[str]) -> tuple[str, str] | None:
    """The path and description of a line that lists a file. In somebody's own section, such a line is prose."""
    entry = ENTRY.fullmatch(line)
    if entry is None:
        return None
    path, folder = entry[1] or entry[2], "" if place == ROOT else place
    if place.startswith("#"):
        listed = place == GONE or (place in (TOP, MODULES) and path in tracked)
        return (path, entry[3]) if listed else None
    if path not in tracked and folder + path in tracked:
        return folder + path, entry[3]
    return (path, entry[3]) if path in tracked or path.startswith(folder) else None


def _tidy(lines: list[str]) -> str:
    """Without the blank lines at either end, which are what is left around generated lines."""
    filled = [number for number, line in enumerate(lines) if line.strip()]
    return "\n".join(lines[filled[0] : filled[-1] + 1]) if filled else ""
