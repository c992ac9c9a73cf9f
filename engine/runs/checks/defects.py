"""What can be told of a check before it runs: that no work could make it pass, or that it would judge other code."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from gsd_journal.adapters.agents import shell
from gsd_journal.adapters.disk.project_dirs import WORKTREES
from gsd_journal.domain.core.tokens import MASK
from gsd_journal.engine.core.workspace import Workspace
from gsd_journal.engine.git.repository import Repository

_REST_OF_PATH = r"""["']?((?:/[^\s"';&|<>():]*)?)(?![\w.-])"""
_AFTER_CD = re.compile(r"\b(?:cd|pushd)\s+(?!\.\./\.\.)")


def unreadable(command: str, folder: Path) -> str:
    if MASK in command:
        return "a part of it was redacted."
    said = shell.syntax_error(command, folder).strip()
    return said and f"bash cannot read it:\n{said}"


def misdirected(workspace: Workspace, command: str, folder: Path, named: set[str]) -> str:
    """Why a check that is to run in a worktree would look at the root's code instead. `named` are the task's files.

    What only the root has, such as an ignored `.venv`, may be used.
    """
    root = workspace.dirs.root
    for path in _paths_in_root(command, root, folder) if folder != root else ():
        if path in named or _is_tracked(workspace, folder, path):
            return (
                f"it names {os.path.normpath(root / path)}, in the project's root, and so would not judge the work in "
                f"{workspace.dirs.shown(folder)}. Give it a path relative to the project."
            )
    return ""


def _is_tracked(workspace: Workspace, folder: Path, path: str) -> bool:
    repository = Repository(workspace)
    return path == "." or bool(repository.around(folder).ask("ls-files", "--", f":(literal){repository.inner / path}"))


def _paths_in_root(command: str, root: Path, folder: Path) -> Iterator[str]:
    spellings = [re.escape(str(root)), r"\$GSD_PROJECT_ROOT", r"\$\{GSD_PROJECT_ROOT\}"]
    if not _AFTER_CD.search(command):
        spellings.append(re.escape(os.path.relpath(root, folder)))
    for match in re.finditer(rf"(?<![\w./-])(?:{'|'.join(spellings)}){_REST_OF_PATH}", command):
        path = os.path.normpath(f".{match[1]}")
        if path.partition("/")[0] not in ("..", ".gsd", WORKTREES):
            yield path
