"""What the scheduler must be told that only this clone can see."""

from gsd_journal.adapters.git.layout import git_dir_of
from gsd_journal.domain.core.state import State
from gsd_journal.domain.git.steps import Worktree, open_worktrees
from gsd_journal.domain.runs.guardrails import LocalFacts
from gsd_journal.engine.core.workspace import Workspace, now


def local_facts_of(workspace: Workspace, state: State) -> LocalFacts:
    """News of a merge travels through git after the merge itself, so another clone's open branch proves nothing.

    On a shared journal it does, unless another host has taken the milestone over since.
    """
    shared = open_worktrees(state) if workspace.preferences.journal_url else ()
    latest = {each.parent for each in shared if each.uid == state.lines(Worktree, each.parent, last=1)[0].uid}
    return LocalFacts(now(), frozenset(branched_here(workspace, state) | latest))


def branched_here(workspace: Workspace, state: State) -> set[str]:
    """The uids of the units that have an unmerged branch in this repository."""
    streams, folder = workspace.journal.streams(), workspace.dirs.root / ".gsd-worktrees"
    branches = open_worktrees(state)
    return {each.parent for each in branches if each.stream in streams or git_dir_of(folder / each.name)}
