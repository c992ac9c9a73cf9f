"""Finding files in a checkout by their folders. No link is entered, and the search ends after a fixed effort."""

import os
import posixpath
import stat
from collections import deque
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Literal

from gsd_journal.adapters.disk import files

Kind = Literal["file", "folder", "link", "absent", "other"]
MOST_SEARCHED = 50
"""The folders that one pattern may look in."""
_PASSED_OVER = ("node_modules", "__pycache__", "venv", "target", "dist", "build", "vendor")


class Folders:
    """Paths are relative to the checkout and hold no `..`. The checkout itself is the empty path."""

    def __init__(self, checkout: Path) -> None:
        self.checkout = checkout
        self._kinds: dict[str, Kind] = {"": "folder"}
        self._names: dict[str, list[str]] = {}

    def kind(self, path: str) -> Kind:
        """What is behind a link counts as a link."""
        reached = ""
        for name in path.split("/"):
            if (above := self._kinds[reached]) != "folder":
                return "link" if above == "link" else "absent"
            if (reached := posixpath.join(reached, name)) not in self._kinds:
                self._kinds[reached] = self._kind(reached)
        return self._kinds[reached]

    def _kind(self, path: str) -> Kind:
        try:
            mode = os.lstat(self.checkout / path).st_mode
        except FileNotFoundError:
            return "absent"
        except (OSError, ValueError):
            return "other"
        kinds: dict[int, Kind] = {stat.S_IFREG: "file", stat.S_IFDIR: "folder", stat.S_IFLNK: "link"}
        return kinds.get(stat.S_IFMT(mode), "other")

    def inside(self, folder: str, *, hidden: bool = False) -> list[str]:
        """The paths directly in a folder, in order."""
        if folder not in self._names:
            try:
                names = files.names(self.checkout / folder) if self.kind(folder) == "folder" else []
            except OSError:
                names = []
            self._names[folder] = sorted(name for name in names if name.isprintable())
        return [posixpath.join(folder, name) for name in self._names[folder] if hidden or name[0] != "."]

    def subfolders(self, folder: str) -> list[str]:
        """Less those that hold what was built or fetched."""
        own = (path for path in self.inside(folder) if posixpath.basename(path) not in _PASSED_OVER)
        return [path for path in own if self.kind(path) == "folder"]

    def matching(self, pattern: str) -> tuple[list[str], bool]:
        """The files that a glob names, and whether the search was finished."""
        steps, waiting = pattern.split("/"), deque([("", 0)])
        found: set[str] = set()
        seen: set[tuple[str, int]] = set()
        while waiting and len(seen) < MOST_SEARCHED:
            if (visit := waiting.popleft()) in seen:
                continue
            seen.add(visit)
            folder, depth = visit
            step, last = steps[depth], depth == len(steps) - 1
            paths = self.inside(folder, hidden=step.startswith("."))
            paths = [path for path in paths if (name := posixpath.basename(path)) == step or fnmatchcase(name, step)]
            if last:
                found.update(path for path in paths if self.kind(path) == "file")
            if step == "**":
                waiting.extendleft([] if last else [(folder, depth + 1)])
                waiting.extend((path, depth) for path in self.subfolders(folder))
            elif not last:
                waiting.extend((path, depth + 1) for path in paths if self.kind(path) == "folder")
        return sorted(found), not waiting
