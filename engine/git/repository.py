"""The repository around a project: its checkouts, and which of their paths are plans and which are code."""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from gsd_journal.adapters.disk import files, scaffold
from gsd_journal.adapters.disk.project_dirs import WORKTREES
from gsd_journal.adapters.git.command import Git
from gsd_journal.adapters.git.layout import top_of
from gsd_journal.domain.core.errors import NotFound, Run, Unavailable
from gsd_journal.domain.core.text import storable
from gsd_journal.engine.core.workspace import Workspace

_RECORDED, _NAMED = 10_000, 20


def named(paths: Sequence[str]) -> str:
    """Paths for one line of a message."""
    more = f" and {len(paths) - _NAMED} more" if len(paths) > _NAMED else ""
    return ", ".join(paths[:_NAMED]).replace("\n", "\\n") + more


class Repository:
    """Paths are relative to the top of a checkout, which is above the project's root in a monorepo."""

    def __init__(self, workspace: Workspace, lock: int = -1) -> None:
        self.workspace, self.dirs, self.notify = workspace, workspace.dirs, workspace.notify
        top = top_of(self.dirs.root)
        if top is None:
            raise Unavailable(f"{self.dirs.root} is not in a git repository. To make one, run: ", Run("git init"))
        self.git = Git.open(top, lock)
        self.preferences = workspace.preferences.git
        self.inner = self.dirs.root.relative_to(top)
        self.plans = str(self.inner / ".gsd")
        linked = self.dirs.linked and self.dirs.gsd.is_relative_to(top)
        self._planning = (f"{self.plans}/", *([f"{self.dirs.gsd.relative_to(top)}/"] if linked else []))

    @property
    def worktrees(self) -> Path:
        """Git would follow a link here, so one that the repository holds is refused."""
        files.real(folder := self.dirs.worktrees)
        return folder

    def worktree_folders(self) -> tuple[Path, ...]:
        """Where our worktrees may stand: the second is GSD Pi's older place. None is behind a repository's link."""
        found = []
        for folder in (self.dirs.worktrees, self.dirs.gsd / "worktrees"):
            with suppress(OSError):
                found.append(Path(files.real(folder)))
        return tuple(found)

    def is_plan(self, path: str) -> bool:
        return f"{path}/".startswith(self._planning) and not scaffold.is_runtime(path)

    def is_journal(self, path: str) -> bool:
        return path.startswith(f"{self.plans}/journal/events/")

    def is_code(self, path: str) -> bool:
        return not f"{path}/".startswith(self._planning) and not scaffold.is_runtime(path)

    def from_root(self, paths: Iterable[str]) -> list[str]:
        """The code among these paths, relative to the project's root."""
        top = self.git.top
        return [os.path.relpath(top / path, self.dirs.root) for path in paths if self.is_code(path)]

    def for_event(self, paths: Iterable[str]) -> list[str]:
        return [storable(path) for path in self.from_root(paths)[:_RECORDED]]

    def around(self, folder: Path) -> Git:
        """The checkout that a folder is in. One that is gone is an error, and never means the root."""
        top = top_of(folder)
        emptied = top == self.git.top and WORKTREES in folder.relative_to(self.git.top).parts
        if top is None or emptied or not folder.is_dir():
            raise NotFound(f"{folder} is not a checkout of this repository. See them with: ", Run("gsd worktree list"))
        return self.git.at(top)
