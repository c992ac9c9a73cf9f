"""What the scheduler must be told that only this clone can see."""

from collections.abc import Iterator

from gsd_journal.adapters.git.layout import git_dir_of
from gsd_journal.domain.core.items import WORKABLE, Milestone
from gsd_journal.domain.core.state import State, units
from gsd_journal.domain.git.steps import Worktree, open_worktrees
from gsd_journal.domain.plan.readiness import Absence, AbsentCode
from gsd_journal.domain.runs.guardrails import LocalFacts
from gsd_journal.engine.core.branches import delivery, sighting
from gsd_journal.engine.core.workspace import Workspace, now
from gsd_journal.engine.runs import quick_code

_UNPULLED = Absence("pulled", "gsd sync")


def local_facts_of(workspace: Workspace, state: State) -> LocalFacts:
    return LocalFacts(now(), absent_code(workspace, state), workspace.actor)


def absent_code(workspace: Workspace, state: State) -> AbsentCode:
    """The units whose code is not where the work that needs it would be done."""
    log = workspace.journal.log
    fetched = log.distinct("item", positions=log.aside.ahead(), types=["*.completed"])
    unpulled = ((uid, _UNPULLED) for uid in fetched)
    return dict([*_unmerged(workspace, state), *unpulled, *_not_in_worktrees(workspace, state)])


def branched_here(workspace: Workspace, state: State) -> set[str]:
    """The uids of the units that have a branch in this repository which gsd has neither merged nor removed."""
    streams, folder = workspace.journal.streams(), workspace.dirs.worktrees
    branches = open_worktrees(state)
    return {each.parent for each in branches if each.stream in streams or git_dir_of(folder / each.name)}


def _unmerged(workspace: Workspace, state: State) -> Iterator[tuple[str, Absence]]:
    """News of a merge travels after the merge itself, so another clone's open branch is weighed against git.

    On a shared journal the news is prompt, unless another host has taken the milestone over since.
    """
    journal, here = workspace.journal, branched_here(workspace, state)
    for record in open_worktrees(state):
        milestone = state.get(record.parent)
        if not isinstance(milestone, Milestone):
            continue
        seen = sighting.last(journal)
        if seen.branch != record.branch and delivery.has_reached(journal, milestone, workspace.dirs.root):
            continue
        latest = record.uid == state.lines(Worktree, milestone.uid, last=1)[0].uid
        if delivery.is_on_trunk(journal, milestone):
            yield milestone.uid, _UNPULLED
        elif milestone.uid in here or (latest and workspace.preferences.journal_url):
            cure = "gsd sync" if record.pushed else f"gsd worktree merge {milestone.label}"
            yield milestone.uid, Absence("merged", cure, record.last_order if record.landed else "")
        elif latest and record.isolation == "worktree" and _is_awaited(state, milestone) and seen.head:
            from gsd_journal.engine.git.traces import shows_code_of

            if not shows_code_of(workspace, milestone, seen.head):
                yield milestone.uid, Absence(f"merged from {record.branch}, which a teammate has", "gsd sync")


def _is_awaited(state: State, milestone: Milestone) -> bool:
    others = state.referrers(milestone.uid) if milestone.status == "complete" else ()
    return any(other.status in WORKABLE for other in others)


def _not_in_worktrees(workspace: Workspace, state: State) -> Iterator[tuple[tuple[str, str], Absence]]:
    """A milestone that was started before its dependency was merged has a checkout without that code."""
    journal, root = workspace.journal, workspace.dirs.root
    for record in open_worktrees(state, None, journal.streams()):
        yield from quick_code.not_on_branch(workspace, state, record)
        top = workspace.dirs.worktrees / record.name
        checkout = top / root.relative_to(workspace.dirs.top or root)
        for milestone in units(state, [record.parent]) if top.is_dir() else ():
            for other in units(state, milestone.depends_on):
                if delivery.has_reached(journal, other, root) and not delivery.has_reached(journal, other, checkout):
                    cure = f"git -C {workspace.dirs.shown(top)} merge {record.target}"
                    yield (milestone.uid, other.uid), Absence("in its worktree", cure)
