"""Finding the branch that a teammate has pushed for a milestone, so that its start continues their work."""

from typing import NamedTuple

from gsd_journal.adapters.git import holdings, trees
from gsd_journal.domain.core.items import Milestone
from gsd_journal.domain.core.state import State
from gsd_journal.domain.git.steps import Worktree
from gsd_journal.engine.core.branches import revision, sighting
from gsd_journal.engine.git.repository import Repository
from gsd_journal.journal.views.at_moment import StateAtMoment
from gsd_journal.journal.views.moment import Moment


class Pushed(NamedTuple):
    name: str
    """As git knows it here, such as `origin/milestone/M002`."""
    branch: str
    commit: str
    milestone: Milestone
    """As it stands on that branch."""


def find(repository: Repository, label: str, uid: str = "") -> Pushed | None:
    """The unmerged branch of the milestone with this uid or, if this clone lacks it, with this label.

    It goes by the last fetch. Two clones can each have an M002, so the branch's own events say whose it is.
    """
    git, workspace, start = repository.git, repository.workspace, f"refs/remotes/{repository.preferences.remote}/"
    for ref, found in (holdings.refs(git.top) or {}).items():
        branch = ref.removeprefix(start)
        if not ref.startswith(f"{start}milestone/") or git.tip(branch):
            continue
        with workspace.reading() as views:
            journal = workspace.journal
            tips = sighting.last(journal).tips.values()
            theirs = revision.moment_of(journal, revision.files_of(journal, found.commit, next(iter(tips), "")))[0]
            milestone = _owner(StateAtMoment(views, journal.log, Moment((), theirs.foreign)), branch)
        if milestone and (milestone.uid == uid if uid else milestone.label.lower() == label.strip().lower()):
            merged = (git.contains(tip, found.commit) or trees.once_held(git, tip, found.commit, bool) for tip in tips)
            if not any(merged):
                return Pushed(ref.removeprefix("refs/remotes/"), branch, found.commit, milestone)
    return None


def _owner(state: State, branch: str) -> Milestone | None:
    records = [each for each in state.each(Worktree, None) if each.branch == branch]
    owner = state.get(records[-1].parent) if records else state.named(Milestone, branch.partition("/")[2])
    return owner if isinstance(owner, Milestone) else None
