"""Where a checkout's top and its git directory are.

A read must start no process, so this follows the two pointers that gitrepository-layout(5) defines, `.git` and
`commondir`. No commit can hold either. Whatever git keeps inside its directory is asked of git.
"""

import os
from pathlib import Path


def git_dir_of(folder: Path) -> Path | None:
    """The git directory, if `folder` is the top of a checkout."""
    marker = folder / ".git"
    if os.path.isfile(marker):
        marker = folder / os.fsdecode(marker.read_bytes()).removeprefix("gitdir:").strip()
    return marker.resolve() if os.path.isfile(marker / "HEAD") else None


def top_of(folder: Path) -> Path | None:
    """The top of the checkout that a folder is in."""
    return next((each for each in (folder, *folder.parents) if git_dir_of(each)), None)


def common_dir(git_dir: Path) -> Path:
    """The directory that all worktrees of a repository share."""
    pointer = git_dir / "commondir"
    return (git_dir / os.fsdecode(pointer.read_bytes()).strip()).resolve() if pointer.is_file() else git_dir
