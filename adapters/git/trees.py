"""Comparing and merging commits without touching any checkout."""

from collections.abc import Callable
from typing import NamedTuple

from gsd_journal.adapters.git.command import Git, GitFailed, entries

GITLINK = "160000"
_CANDIDATES = 30


class Difference(NamedTuple):
    path: str
    old: str
    new: str
    """Each a mode and an object. The mode is all zeros where there is no such path."""

    @property
    def added(self) -> bool:
        return self.old.startswith("000000")

    @property
    def deleted(self) -> bool:
        return self.new.startswith("000000")


class Merge(NamedTuple):
    tree: str
    conflicts: list[str]


def _parsed(output: str) -> list[Difference]:
    fields = entries(output)
    rows = ((*header[1:].split(), path) for header, path in zip(fields[::2], fields[1::2], strict=True))
    return [Difference(path, f"{was} {old}", f"{mode} {new}") for was, mode, old, new, _, path in rows]


def differences(git: Git, old: str, new: str) -> list[Difference]:
    return _parsed(git.ask("diff-tree", "-r", "-z", "--ignore-submodules=none", old, new, "--"))


def staged_since(git: Git, old: str) -> list[Difference]:
    return _parsed(git.ask("diff-index", "--cached", "-z", "--ignore-submodules=none", old, "--"))


def line_counts(git: Git, old: str, new: str) -> dict[str, tuple[int, int]]:
    """By path, the lines added and removed. A binary file has none."""
    rows = (entry.split("\t", 2) for entry in entries(git.ask("diff-tree", "-r", "-z", "--numstat", old, new, "--")))
    return {path: (int(added.strip("-") or 0), int(removed.strip("-") or 0)) for added, removed, path in rows}


def merge_base(git: Git, one: str, other: str) -> str | None:
    return git.find("merge-base", one, other)


def merge(git: Git, ours: str, theirs: str) -> Merge:
    code, output = git.answer("merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", ours, theirs)
    found = entries(output)
    if not found:
        raise GitFailed(f"git merge-tree could not merge {theirs[:12]} into {ours[:12]}.")
    # A file that meets a folder or a link of its name is listed with its side after a tilde.
    paths = dict.fromkeys(path.removesuffix(f"~{ours}").removesuffix(f"~{theirs}") for path in found[1:])
    return Merge(found[0], [*paths] or (["a renamed folder"] if code else []))


def holds(git: Git, commit: str, tip: str, counts: Callable[[str], bool]) -> bool:
    """Whether merging `tip` into this commit would change no path that counts."""
    merged = merge(git, commit, tip)
    paths = (*merged.conflicts, *(each.path for each in differences(git, commit, merged.tree)))
    return not any(map(counts, paths))


def once_held(git: Git, target: str, tip: str, counts: Callable[[str], bool]) -> bool:
    """Whether the target holds all of a branch's changes, or did at some commit, as after a squash elsewhere."""
    base = merge_base(git, target, tip)
    changed = [each.path for each in differences(git, base, tip) if counts(each.path)] if base else []
    if not changed:
        return False
    paths = (f":(literal){path}" for path in changed[:100])
    touching = git.ask("rev-list", "--reverse", target, f"^{base}", "--", *paths).split()
    return bool(touching) and any(holds(git, commit, tip, counts) for commit in (target, *touching[:_CANDIDATES]))
