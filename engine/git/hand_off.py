"""Finding the branch that a teammate has pushed for a milestone, so that its start continues their work."""

from copy import copy
from typing import NamedTuple

from gsd_journal.adapters.git import holdings, trees
from gsd_journal.domain.core.items import Milestone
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
    git, start = repository.git, f"refs/remotes/{repository.preferences.remote}/"
    for ref, found in (holdings.refs(git.top) or {}).items():
        branch = ref.removeprefix(start)
        if not ref.startswith(f"{start}milestone/") or ((tip := git.tip(branch)) and git.contains(tip, found.commit)):
            continue
        milestone = owner(repository, branch, found.commit)
        wanted = milestone and (milestone.uid == uid if uid else milestone.label.lower() == label.strip().lower())
        if milestone and wanted and not is_merged(repository, found.commit):
            return Pushed(ref.removeprefix("refs/remotes/"), branch, found.commit, milestone)
    return None


def is_merged(repository: Repository, commit: str) -> bool:
    git, workspace = repository.git, repository.workspace
    with workspace.reading():
        tips = sighting.last(workspace.journal).tips.values()
    return any(git.contains(tip, commit) or trees.once_held(git, tip, commit, bool) for tip in tips)


def owner(repository: Repository, branch: str, commit: str) -> Milestone | None:
    """Whose a branch on the host is. A record that it holds itself outranks one here that has the same name."""
    with repository.workspace.reading() as views:
        journal = repository.workspace.journal
        trunk = next(iter(sighting.last(journal).tips.values()), "")
        theirs = revision.moment_of(journal, revision.files_of(journal, commit, trunk))[0]
        state = StateAtMoment(views, journal.log, Moment((), theirs.foreign))

        def likelihood(record: Worktree) -> tuple[bool, bool]:
            held = not any(position in theirs.later for position in journal.log.beginnings([record.uid]))
            return held, record.branch == branch

        records = [each for each in state.each(Worktree, None) if f"{branch}-".startswith(f"{each.branch}-")]
        record = max(reversed(records), key=likelihood, default=None)
        found = state.get(record.parent) if record else state.named(Milestone, branch.partition("/")[2])
        return copy(found) if isinstance(found, Milestone) else None
