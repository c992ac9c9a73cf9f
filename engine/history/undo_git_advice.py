"""What to run in git to take back a command's commits. An undo only ever says it."""

import shlex
from collections.abc import Iterator

from gsd_journal.adapters.git import revisions
from gsd_journal.domain.core.envelope import Envelope
from gsd_journal.domain.core.items import UNITS
from gsd_journal.domain.git.steps import Step
from gsd_journal.engine.core.open_journal import Journal


def reverts(journal: Journal, command: str) -> list[str]:
    """The commands to run, in order; none if it led to no commit."""
    records = journal.log.select(command=command).values()
    steps = [step for record in records for step in _steps_of(journal, record) if step.commit]
    # A merge holds the commits that were made on its branch.
    merges = [step for step in steps if step.action in ("merge", "integrate")]
    commits = list(dict.fromkeys(step.commit for step in reversed(merges or steps)))
    folder = journal.dirs.root
    lines = [f"git revert {commit[:12]}{' -m 1' * revisions.is_merge(folder, commit)}" for commit in commits]
    if not any(revisions.touches(folder, commit, ".gsd") for commit in commits):
        return lines if merges else [*_entering(journal, steps), *lines]
    # A plain revert would also delete the journal files that the commit brought, and conflict with the documents.
    keeping = "--no-commit; git checkout HEAD -- .gsd && git commit --no-edit --allow-empty"
    return ["gsd commit", *(f"{line} {keeping}" for line in lines)]


def _entering(journal: Journal, steps: list[Step]) -> list[str]:
    """A commit that was made in a worktree is reverted there."""
    dirs = journal.dirs
    folders = (dirs.root / ".gsd-worktrees" / step.name for step in steps[-1:] if step.name)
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
