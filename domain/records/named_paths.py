"""The paths that people name, in a list of files or in prose."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase

_WORD = re.compile(r"[\w./-]+")
_LISTED = re.compile(r"`([^`]+)`|(.+?)(?: [-–—] | \(|\Z)")


def paths_in(prose: str) -> Iterator[str]:
    """Each word that could be one."""
    words = (word.rstrip(".") for word in _WORD.findall(prose))
    return (posixpath.normpath(word) for word in words if "/" in word or "." in word)


def listed_paths(entries: Iterable[str]) -> Iterator[str]:
    for entry in filter(None, map(str.strip, entries)):
        # A plan often adds a note: `src/tax.py` — the rates
        bare = match[1] or match[2] if (match := _LISTED.match(entry)) else entry
        yield from (posixpath.normpath(path.replace("\\", "/")) for path in dict.fromkeys((bare, entry)))


def covers(pattern: str, path: str) -> bool:
    """Whether it matches the path, or lies under it. Brackets are part of a name, and `**/` may stand for no folder."""
    literal = pattern.replace("[", "[[]")
    matches = any(fnmatchcase(path, each) for each in (literal, literal.replace("**/", "")))
    return matches or path == "." or pattern.startswith(f"{path}/")
