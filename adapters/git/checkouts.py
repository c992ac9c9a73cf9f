"""Git's lists of worktrees and branches."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from gsd_journal.adapters.disk import files
from gsd_journal.adapters.git.command import Git
from gsd_journal.adapters.git.layout import git_dir_of
from gsd_journal.adapters.git.queries import worktree_facts

_RETURNS_TO = ("rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START")
"""No command of git's tells of these, and they are files in every format of refs."""


class Checkout(NamedTuple):
    top: Path
    head: str
    branch: str
    """Empty when HEAD is detached."""
    locked: bool

    @property
    def present(self) -> bool:
        return git_dir_of(self.top) is not None

    def has(self, branch: str) -> bool:
        """Whether it is on this branch, or will go back to it when its rebase or bisect ends."""
        folder = None if self.branch else git_dir_of(self.top)
        notes = (os.fsdecode(files.read(folder / name) or b"") for name in _RETURNS_TO) if folder else ()
        return branch in (self.branch, *(note.strip().removeprefix("refs/heads/") for note in notes if note))


def listed(git: Git) -> list[Checkout]:
    found: list[Checkout] = []
    for facts in worktree_facts(git.ask("worktree", "list", "--porcelain", "-z")):
        if "bare" in facts:
            continue
        top, branch = Path(facts["worktree"]).resolve(), facts.get("branch", "").removeprefix("refs/heads/")
        if top == git.folder:  # git names a submodule's checkout, and a separated one, by its git directory
            top = git.top
        found.append(Checkout(top, facts.get("HEAD", ""), branch, "locked" in facts))
    return found


def branches(git: Git) -> dict[str, str]:
    """Each local branch with its tip."""
    lines = git.ask("for-each-ref", "--format=%(refname:lstrip=2) %(objectname)", "refs/heads").split("\n")
    return dict(line.partition(" ")[::2] for line in lines if line)


def abandoned(git: Git) -> list[str]:
    """The commits that this checkout left on a detached HEAD, and that only its reflog still holds."""
    log = git.ask("log", "--walk-reflogs", "--no-show-signature", "--format=%gs", "--ignore-missing", "HEAD", "--")
    moves = re.findall(r"^checkout: moving from ([0-9a-f]{40,}) to ", log, re.MULTILINE)
    left = filter(git.commit_at, dict.fromkeys(reversed(moves)))
    return [commit for commit in left if not git.ask("for-each-ref", "--count=1", "--contains", commit)]


def renamed_from(git: Git, old: str) -> bool:
    """Whether the branch that is checked out had that name, and no other has it now."""
    branch = git.branch()
    if not (branch and git.tip(branch)) or git.tip(old):
        return False
    log = git.ask("log", "--walk-reflogs", "--no-show-signature", "--format=%gs", f"refs/heads/{branch}", "--")
    return f"renamed refs/heads/{old} to " in log
