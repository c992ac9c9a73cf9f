"""Repositories inside a worktree. Their commits live with it, so a merge of the outer one does not save them."""

import os
from pathlib import Path

from gsd_journal.adapters.git.command import Git, entries
from gsd_journal.adapters.git.layout import git_dir_of
from gsd_journal.adapters.git.trees import GITLINK


def declared(git: Git, commit: str) -> set[str]:
    """The paths that a commit's `.gitmodules` names."""
    blob = git.find("rev-parse", "--quiet", "--verify", f"{commit}:.gitmodules")
    listing = blob and git.find("config", "--blob", blob, "-z", "--get-regexp", r"^submodule\..*\.path$")
    return {entry.partition("\n")[2] for entry in entries(listing or "")}


def staged(git: Git) -> dict[str, str]:
    """The commit that the index has for each submodule, by path."""
    rows = (entry.partition("\t") for entry in entries(git.ask("ls-files", "--stage", "-z")))
    return {path: facts.split()[1] for facts, _, path in rows if facts.startswith(GITLINK)}


def inner_repositories(git: Git, ignored: list[str]) -> list[str]:
    """Every folder in a checkout that has a `.git`, apart from those that git ignores."""
    found, skipped = [], {str(git.top / path) for path in ignored}
    for folder, folders, files in os.walk(git.top):
        if folder != str(git.top) and ".git" in (*folders, *files):
            found.append(os.path.relpath(folder, git.top))
            folders.clear()
        folders[:] = [name for name in folders if name != ".git" and f"{folder}/{name}" not in skipped]
    return found


def pointed_at(entry: str) -> str | None:
    """The commit, if this mode and object are those of a submodule."""
    mode, _, commit = entry.partition(" ")
    return commit if mode == GITLINK else None


def secure(root: Git, worktree: Path, path: str, commit: str) -> bool:
    """Make sure that a submodule's commit outlives the worktree, and say whether it does."""
    source, destination = worktree / path, root.top / path
    if not git_dir_of(source) or not root.at(source).commit_at(commit):
        return True  # it came from elsewhere
    if git_dir_of(destination):
        options = ("--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules")
        root.at(destination).do("fetch", *options, str(source), f"{commit}:refs/gsd/kept/{commit}")
        return True
    return bool(root.at(source).ask("for-each-ref", "--count=1", "--contains", commit, "refs/remotes"))
