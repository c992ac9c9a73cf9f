"""Where each tool keeps its tracker. This is asked often, so it loads no reader."""

import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from gsd_journal.adapters.disk import files
from gsd_journal.domain.core import limits

ToolName = Literal["beads", "backlog", "taskmaster", "speckit"]
BACKLOG_SETTINGS = "backlog.config.yml"


class Location(NamedTuple):
    tool: ToolName
    root: Path
    """The folder of the project that it belongs to."""
    path: Path

    @property
    def title(self) -> str:
        return TOOLS[self.tool].title


class Tool(NamedTuple):
    title: str
    usual_place: str
    candidates: Callable[[Path], Iterator[Path]]
    in_use: str
    """A pattern for what shows, in an agent's instructions or settings, that it is told to use the tool."""


def _beads(root: Path) -> Iterator[Path]:
    if (root / ".beads").is_dir():
        yield root / ".beads"


def _backlog(root: Path) -> Iterator[Path]:
    settings = files.read(root / BACKLOG_SETTINGS, limits.TEXT) if files.is_file(root / BACKLOG_SETTINGS) else None
    named = re.findall(rb"""backlog_?directory: *+["']?([^"'#\r\n\0]++)""", settings or b"", re.IGNORECASE)
    for name in (*(os.fsdecode(each.strip()) for each in named), "backlog", ".backlog"):
        folder = Path(os.path.normpath(root / name))
        inside = folder != root and folder.is_relative_to(root)
        if inside and any(os.path.exists(folder / part) for part in ("tasks", "completed", "drafts", "config.yml")):
            yield folder


def _taskmaster(root: Path) -> Iterator[Path]:
    return filter(os.path.isfile, (root / ".taskmaster/tasks/tasks.json", root / "tasks/tasks.json"))


def _speckit(root: Path) -> Iterator[Path]:
    """Many projects have a `specs/` of another kind."""
    for folder in filter(os.path.isdir, (root / "specs", root / ".specify/specs")):
        lists = (path for path in files.walk(folder) if re.search(r"(?:^|/)\d[^/]*+/tasks\.md$", path.lower()))
        if (root / ".specify").is_dir() or next(lists, None):
            yield folder


TOOLS: dict[ToolName, Tool] = {
    "beads": Tool(
        "beads", ".beads/", _beads, r"BEADS INTEGRATION|beads-mcp|\bb[dr] (?:prime|onboard|ready|create|close|sync)\b"
    ),
    "backlog": Tool(
        "Backlog.md", "backlog/", _backlog, r"BACKLOG\.MD.{0,5}GUIDELINES|\bbacklog (?:mcp|task (?:create|edit|list))\b"
    ),
    "taskmaster": Tool("task-master", ".taskmaster/tasks/tasks.json", _taskmaster, r"task-master|\.taskmaster/"),
    "speckit": Tool("spec-kit", "specs/", _speckit, r"/speckit[.-]|\.specify/"),
}


def within(*roots: Path) -> list[Location]:
    """Each tool's tracker, in the first of these folders that has one."""
    found = (
        next((Location(name, root, path) for root in dict.fromkeys(roots) for path in tool.candidates(root)), None)
        for name, tool in TOOLS.items()
    )
    return list(filter(None, found))


def around(given: Path) -> list[Location]:
    """The trackers of the project in this folder, or the one that this file or folder is, holds or lies in."""
    if own := within(given):
        return own
    near = within(*given.parents[:3])
    return [each for each in near if given.is_relative_to(each.path) or given in each.path.parents]
