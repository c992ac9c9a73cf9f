"""A task's files as they stand in a checkout, with their tests and their neighbours.

Only the folders that they are in, or that their tests would be in, are listed, and git is not asked. So the cost
follows the task, and not the repository.
"""

import posixpath
import re
from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import chain, islice, zip_longest
from pathlib import Path

from gsd_journal.adapters.codebase import symbols
from gsd_journal.adapters.codebase.folders import Folders
from gsd_journal.adapters.disk import files
from gsd_journal.adapters.disk.project_dirs import WORKTREES
from gsd_journal.adapters.git.secrets import looks_secret
from gsd_journal.projections.agent.code_map import Nearby, Sighting, counted

MOST_OWN, MOST_MATCHES, MOST_NEIGHBOURS, LARGEST = 40, 10, 24, 1 << 19
_NOT_CODE = {".git", ".gsd", WORKTREES, ".gsd-backups"}
_TEST_FOLDERS = ("tests", "test", "spec", "__tests__", "tests/unit", "test/unit")
_TEST_NAME = re.compile(r"test_(.+)|(.+)(?:[._-](?:test|spec)|Tests?|Spec)")
_WHY_NOT = {"absent": "does not exist yet", "link": "a link or behind one, so not read", "other": "cannot be read"}


def look(checkout: Path, names: Iterable[str], described: Container[str]) -> Nearby | None:
    """Nothing if no name is that of a file, a folder or a pattern. `described` are the paths that the map describes."""
    folders = Folders(checkout)
    paths = list(dict.fromkeys(posixpath.normpath(name.strip()) for name in names if name.strip()))
    own: dict[str, Sighting] = {}
    places: list[str] = []
    while paths and len(own) < MOST_OWN:
        for sighting, place in _named(folders, paths.pop(0)):
            own.setdefault(sighting.path, sighting)
            places += [] if place is None or place in places else [place]
    if not own:
        return None
    beside = _beside(folders, places, own, described)
    tests = _tests(folders, places)
    of_own, of_others = ([test for path in group for test in tests.get(_subject(path), ())] for group in (own, beside))
    wanted = [path for path in dict.fromkeys([*of_own, *beside, *of_others]) if path not in own]
    seen = (_file(folders, path) for path in islice(wanted, MOST_NEIGHBOURS))
    neighbours = [each._replace(symbols=()) if _tested(each.path) else each for each, read in seen if read]
    return Nearby(list(own.values()), neighbours, len(paths), max(0, len(wanted) - MOST_NEIGHBOURS))


def _named(folders: Folders, path: str) -> Iterator[tuple[Sighting, str | None]]:
    """What a name in a plan stands for, each with the folder in which its neighbours are."""
    if path.startswith(("/", "~/")) or path.partition("/")[0] == "..":
        yield Sighting(path, "outside the project, so not read"), None
    elif not _is_code(path):
        yield Sighting(path, "not code, so not read"), None
    elif (kind := folders.kind(path := "" if path == "." else path)) == "folder":
        inner = [f"{posixpath.basename(each)}/" for each in folders.subfolders(path)]
        count = counted(sum(folders.kind(each) == "file" for each in folders.inside(path)), "file")
        remark = f"a folder of {count}" + (f" and {counted(len(inner), 'folder')}" if inner else "")
        yield Sighting(f"{path or '.'}/", remark, inner), path
    elif kind == "file":
        yield _file(folders, path)[0], posixpath.dirname(path)
    elif kind == "absent" and any(mark in path for mark in "*?["):
        yield from _matches(folders, path)
    elif kind != "absent" or " " not in path:  # a migrated plan's input may be a sentence
        yield Sighting(path, _WHY_NOT[kind]), posixpath.dirname(path)


def _is_code(path: str) -> bool:
    return _NOT_CODE.isdisjoint(path.lower().split("/"))


def _matches(folders: Folders, pattern: str) -> Iterator[tuple[Sighting, str | None]]:
    found, finished = folders.matching(pattern)
    if not (found := list(filter(_is_code, found))) and finished:
        remark = "matches no file yet" if "*" in pattern or "?" in pattern else _WHY_NOT["absent"]  # app/[id].tsx
        yield Sighting(pattern, remark), posixpath.dirname(pattern)
        return
    count = counted(len(found), "file")
    yield Sighting(pattern, f"matches {count}" if finished else f"matches {count} in the first folders searched"), None
    for sighting, read in (_file(folders, path) for path in found[:MOST_MATCHES]):
        if read:
            yield sighting, posixpath.dirname(sighting.path)


def _file(folders: Folders, path: str) -> tuple[Sighting, bool]:
    """It also says whether the file was read as text."""
    try:
        if looks_secret(folders.checkout / path):
            return Sighting(path, "may hold secrets, so not read"), False
        data = files.read(folders.checkout / path, LARGEST + 1) or b""
    except OSError:
        return Sighting(path, _WHY_NOT["other"]), False
    if b"\0" in data:
        return Sighting(path, "binary"), False
    if len(data) > LARGEST:
        return Sighting(path, f"over {LARGEST >> 10} KiB, so not read"), False
    lines = data.count(b"\n") + (data[-1:] not in (b"", b"\n"))
    return Sighting(path, counted(lines, "line"), symbols.defined_in(path, data.decode("utf-8-sig", "replace"))), True


def _beside(folders: Folders, places: Sequence[str], own: Iterable[str], described: Container[str]) -> list[str]:
    """The folders take turns, so that a crowded one does not hide the others. Logs and the like are passed over."""
    endings = {posixpath.splitext(path)[1] for path in own} - {""}
    whole = {posixpath.normpath(path) for path in own if path.endswith("/")}

    def telling(place: str) -> list[str]:
        def rank(path: str) -> tuple[bool, bool, bool]:
            return path not in described, posixpath.splitext(path)[1] not in endings, not symbols.is_source(path)

        paths = (path for path in folders.inside(place) if place in whole or not all(rank(path)))
        paths = (path for path in paths if path in described or not path.endswith("__init__.py"))  # mostly empty
        return sorted((path for path in paths if folders.kind(path) == "file"), key=rank)

    return [path for path in chain.from_iterable(zip_longest(*map(telling, places))) if path]


def _subject(path: str) -> str:
    return posixpath.splitext(posixpath.basename(path))[0].lower()


def _tested(path: str) -> str:
    """The name of the file that this one tests, without its ending, if it is a test."""
    stem = posixpath.splitext(posixpath.basename(path))[0]
    if named := _TEST_NAME.fullmatch(stem):
        return (named[1] or named[2]).lower()
    return stem.lower() if "__tests__" in path.split("/") else ""


def _tests(folders: Folders, places: Sequence[str]) -> dict[str, list[str]]:
    """The tests that may be those of files in these folders, by what they test."""
    found: dict[str, list[str]] = {}
    for folder in dict.fromkeys(chain.from_iterable(_test_folders(folders, place) for place in places)):
        for path in folders.inside(folder):
            if symbols.is_source(path) and (subject := _tested(path)) and folders.kind(path) == "file":
                found.setdefault(subject, []).append(path)
    return found


def _test_folders(folders: Folders, place: str) -> Iterator[str]:
    """The folder itself, and each folder of tests above it, followed down as far as it mirrors the source."""
    yield place
    names = place.split("/") if place else []
    for depth in range(len(names) + 1):
        if folders.kind(above := "/".join(names[:depth])) != "folder":
            return
        for tests in _TEST_FOLDERS:
            if folders.kind(mirror := posixpath.join(above, tests)) == "folder":
                yield mirror
                for name in names[depth:]:  # a name such as src or main has no mirror
                    if folders.kind(f"{mirror}/{name}") == "folder":
                        yield (mirror := f"{mirror}/{name}")
