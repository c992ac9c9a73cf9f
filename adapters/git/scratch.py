"""The throwaway checkout in which a commit is made and checked, away from everybody's files."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from gsd_journal.adapters.disk import files
from gsd_journal.adapters.git import SCRATCH, checkouts, submodules
from gsd_journal.adapters.git.command import Git
from gsd_journal.adapters.git.layout import git_dir_of

SUFFIX = ".gsd-landing"
"""What ends the name of its branch."""


@contextmanager
def checkout(git: Git, worktrees: Path, head: str, namesake: str) -> Iterator[Git]:
    """A checkout at `head` with no files yet. It never holds the only copy of anything.

    Many hooks read the branch's name and fail on a detached HEAD, so it has a branch, called after its `namesake`.
    """
    discard(git, worktrees)
    options = ("--quiet", "--force", "--force", "--no-checkout", "--no-track", "-B", (namesake or "HEAD") + SUFFIX)
    git.do("worktree", "add", *options, str(worktrees / SCRATCH), head)
    try:
        yield git.at(worktrees / SCRATCH)
    finally:
        discard(git, worktrees)
        files.delete_if_empty(worktrees)


def discard(git: Git, worktrees: Path) -> None:
    top = worktrees / SCRATCH
    files.delete(top)
    if left := next((each for each in checkouts.listed(git) if each.top == top.resolve()), None):
        if left.branch.endswith(SUFFIX):
            git.do("update-ref", "-d", f"refs/heads/{left.branch}")
        git.do("worktree", "remove", "--force", "--force", str(top))


def fill(git: Git, tree: str) -> None:
    """Make its index and files those of this tree."""
    git.do("read-tree", "--reset", "-u", "--no-recurse-submodules", tree)


def fill_submodules(git: Git, sources: Sequence[Path]) -> None:
    """Check out each submodule whose commit one of these checkouts has. It asks no server and writes in no source."""
    git = replace(git, hooks=None)
    for path, commit in submodules.staged(git).items():
        have = [top / path for top in sources if git_dir_of(top / path)]
        origin = next((top for top in have if git.at(top).commit_at(commit)), None)
        if origin and (git.top / path).is_dir():  # a sparse checkout may leave it out
            git.do("clone", "--quiet", "--shared", "--no-checkout", "--", str(origin), path)
            inner = git.at(git.top / path)
            if inner.commit_at(commit):  # a shallow origin shares no objects, and gives only what its refs hold
                inner.do("switch", "--quiet", "--force", "--no-recurse-submodules", "--detach", commit)
                fill_submodules(inner, have)


def lend_ignored(source: Git, top: Path, paths: list[str]) -> None:
    """Link installed dependencies and the like into it, where hooks and checks need them."""
    for path in paths:
        original, link = source.top / path, top / path
        if os.path.lexists(link) or original.name == "__pycache__" or not _made_folder(link.parent, top):
            continue
        if original.is_dir() and not original.is_symlink():
            files.make_folder(link)  # a pattern such as `node_modules/` matches a folder, and no link to one
            for name in files.names(original):
                files.symlink(original / name, link / name)
        elif original.name == ".gitignore":  # a `.venv` ignores itself by one, and git follows no link to it
            files.copy(original, link)
        else:
            files.symlink(original, link)


def _made_folder(folder: Path, top: Path) -> bool:
    """Make a folder inside `top`, unless a file or a link is in the way."""
    if folder == top:
        return True
    if not _made_folder(folder.parent, top) or folder.is_symlink() or folder.is_file():
        return False
    files.make_folder(folder)
    return True
