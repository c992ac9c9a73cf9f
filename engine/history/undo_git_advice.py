"""What to run in git to take back a command's commits. An undo only ever says it."""

import shlex
from collections.abc import Collection, Iterator
from pathlib import Path

from gsd_journal.adapters.git import holdings, revisions
from gsd_journal.domain.core.envelope import Envelope
from gsd_journal.domain.core.items import UNITS
from gsd_journal.domain.git.steps import Step, open_worktrees
from gsd_journal.engine.core.open_journal import Journal

_MERGES = ("merge", "integrate")
_SAVE = "gsd commit"
_NOTHING_STAGED = "git --no-pager diff --cached --stat --exit-code"
"""A plain revert refuses while something is staged. With --no-commit it does not, and that would be committed too."""


def reverts(journal: Journal, command: str) -> list[str]:
    """The commands to run, in order; none if it led to no commit."""
    records = journal.log.select(command=command).values()
    steps = [step for record in records for step in _steps_of(journal, record) if step.commit]
    # A merge holds the commits that were made on its branch.
    merges = [step for step in steps if step.action in _MERGES]
    commits = list(dict.fromkeys(step.commit for step in reversed(merges or steps)))
    lines = _reverting(journal, commits)
    return lines if merges or lines[:1] == [_SAVE] else [*_entering(journal, steps), *lines]


def reverts_of_many(
    journal: Journal, undone: Collection[str], facts: Collection[str] = (), brought_by: str = ""
) -> list[str]:
    """The same for many commands, with the commits that their `facts` asked for, or the one that brought them all."""
    # The outcome of a step can be recorded or carried long after its request, along with other work.
    requests = [] if brought_by else journal.log.select(commands=facts, types=["step.requested"]).values()
    records = [*journal.log.select(commands=list(undone)).values(), *requests]
    found = {step.uid: step for record in records for step in _steps_of(journal, record)}
    steps = [step for step in found.values() if step.commit and step.action != "planning"]
    steps.sort(key=lambda step: step.first_order, reverse=True)
    if brought_by:
        return _reverting(journal, _with_commit(journal, brought_by, [step.commit for step in steps]))
    folders = {each.branch: journal.dirs.worktrees / each.name for each in open_worktrees(journal.views)}
    merged: set[str] = set()
    commits: dict[Path, list[str]] = {journal.dirs.root: []}
    for step in steps:
        branch = step.target if step.action in _MERGES else step.branch
        if branch not in merged:
            folder = folders.get(branch)
            commits.setdefault(folder if folder and folder.is_dir() else journal.dirs.root, []).append(step.commit)
        if step.action in _MERGES:
            merged.add(step.branch)
    lines, here = [], journal.dirs.checkout
    for folder, made_there in commits.items():
        if made_there:
            lines += [f"cd {shlex.quote(str(folder))}"] * (not _is_in(here, folder, journal))
            lines += _reverting(journal, made_there)
            here = folder
    return lines


def _is_in(checkout: Path, folder: Path, journal: Journal) -> bool:
    """The worktrees lie inside the root, and are no part of it."""
    return checkout == folder if folder == journal.dirs.root else checkout.is_relative_to(folder)


def _with_commit(journal: Journal, commit: str, others: list[str]) -> list[str]:
    """It, if it changed code, and those of the others that it does not hold. Only what has landed here counts."""
    folder = journal.dirs.checkout
    head, parent = revisions.commit_of(folder, "HEAD"), revisions.first_parent(folder, commit)
    if not head:
        return []
    landed = holdings.contained(folder, [commit, *others], [head])
    if commit not in landed or not revisions.changes_more_than(folder, commit, ".gsd"):
        return [each for each in others if each in landed and each != commit]
    earlier = holdings.contained(folder, others, [parent]) if parent else set()
    return [commit, *(each for each in others if each in earlier)]


def _reverting(journal: Journal, commits: list[str]) -> list[str]:
    folder, commits = journal.dirs.root, list(dict.fromkeys(commits))
    merges = revisions.merges_among(folder, commits)
    lines = [f"git revert {commit[:12]}{' -m 1' * (commit in merges)}" for commit in commits]
    if not revisions.any_touches(folder, commits, ".gsd"):
        return lines
    # A plain revert would also delete the journal files that the commit brought, and conflict with the documents.
    keeping = "--no-commit; git checkout HEAD -- .gsd && git commit --no-edit --allow-empty"
    return [_SAVE, *(f"{_NOTHING_STAGED} && {{ {line} {keeping}; }}" for line in lines)]


def _entering(journal: Journal, steps: list[Step]) -> list[str]:
    """A commit that was made in a worktree is reverted there."""
    dirs = journal.dirs
    folders = (dirs.worktrees / step.name for step in steps[-1:] if step.name)
    return [
        f"cd {shlex.quote(str(each))}" for each in folders if each.is_dir() and not dirs.checkout.is_relative_to(each)
    ]


def _steps_of(journal: Journal, record: Envelope) -> Iterator[Step]:
    """The step that an event belongs to or, for a completion, those for its unit until that was completed again."""
    if isinstance(step := journal.views.remembered(record.item), Step):
        yield step
    elif record.kind in UNITS and record.type.endswith(".completed"):
        again = (each.order for each in journal.log.of_item(record.item) if each.type == record.type)
        until = next((order for order in again if order > record.order), "~")
        yield from (step for step in journal.views.each(Step, record.item) if record.order < step.first_order < until)
