"""The milestone that the caller's checkout is for. It starts no git, so any command can ask."""

from pathlib import Path

from gsd_journal.domain.core.items import Milestone
from gsd_journal.domain.core.state import State, lineage
from gsd_journal.engine.core.branches import sighting
from gsd_journal.engine.core.open_journal import Journal


def milestone_at(journal: Journal, state: State, checkout: Path) -> Milestone | None:
    """That of a milestone's or a task's worktree, or of the root's branch while the milestone is open."""
    dirs, seen = journal.dirs, sighting.last(journal)
    in_root, home = checkout == dirs.root, dirs.worktrees
    if not (seen.branch in seen.kept if in_root else checkout.is_relative_to(home)):
        return None
    from gsd_journal.domain.git.steps import Worktree

    living = sorted(state.each(Worktree, None, status=("open", "merged")), key=lambda each: each.branch in seen.kept)
    for each in reversed(living):
        if each.branch == seen.branch if in_root else checkout.is_relative_to(home / each.name):
            milestone = lineage(state, each)[0]
            return milestone if isinstance(milestone, Milestone) and not (in_root and milestone.closed) else None
    return None
