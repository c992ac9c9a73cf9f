"""Whether a merge can take all of a site's work, and the way out when it cannot."""

import shlex

from gsd_journal.adapters.git import commits, status, submodules, trees
from gsd_journal.adapters.git.command import GitFailed
from gsd_journal.domain.core.errors import Refusal, Run, WrongState
from gsd_journal.domain.core.state import address, lineage
from gsd_journal.domain.runs.attempts import running
from gsd_journal.engine.core.branches import delivery, revision, sighting
from gsd_journal.engine.core.workspace import now
from gsd_journal.engine.git import inventory, merge_build
from gsd_journal.engine.git.inventory import Site
from gsd_journal.engine.git.repository import named
from gsd_journal.engine.git.results import Declined
from gsd_journal.engine.git.session import Session
from gsd_journal.engine.git.steps import removing
from gsd_journal.engine.runs import liveness


def require_mergeable(session: Session, site: Site, target: str) -> tuple[str, str]:
    """The tips of the target and of the site's branch, if the one can take all the work of the other."""
    git = session.git
    if not git.branch():
        raise Declined(f"{git.top} is on a detached HEAD. Put it on a branch, and merge again.")
    onto = git.tip(target) if target and target != site.branch else None
    if not onto:
        lack = f"its integration branch, {target}, does not exist" if target else "no integration branch is recorded"
        lack = "it cannot be merged into itself" if target == site.branch else lack
        into = Run(f"gsd worktree merge {site.label} --into BRANCH")
        raise _not_merged(site, f"{lack}. Name the branch with: ", into)
    if (holder := merge_build.holder(session, target)) and holder.top != git.top:
        raise Declined(f"{target} is checked out in {holder.top}. Switch that to another branch, and merge again.")
    if problem := _unmergeable_work(session, site):
        raise _not_merged(site, problem, "\nThen run: ", inventory.merge_command(session, site, target))
    if not site.tip:
        raise Declined(f"{site.branch} has been deleted. If it was merged, run: ", Run("gsd worktree clean"))
    return onto, site.tip


def require_not_merged_on_host(session: Session, site: Site, target: str) -> None:
    """A second merge here would part the target from its remote branch."""
    with session.workspace.reading():
        journal, onto = session.workspace.journal, session.git.tip(target)
        if not (site.unit and onto and target == journal.trunk and delivery.is_on_trunk(journal, site.unit)):
            return
        if delivery.completion_of(journal, site.unit) not in delivery.marks(revision.files_of(journal, onto).values()):
            merged = f"{site.label} is merged into {sighting.last(journal).upstream}"
            raise Declined(f"{merged}, but {target} does not have it yet. Run: ", Run("gsd sync"))


def require_no_task_under_way(session: Session, site: Site) -> None:
    """A merge commits what it finds in the checkout, and so it would land a task's half-done, unchecked work."""
    with session.workspace.reading() as state:
        for attempt in running(state):
            if attempt.work == "execute-task" and attempt.checkout != "task" and site.unit:
                milestone, task = (line := lineage(state, attempt))[0], line[-2]
                if milestone.uid == site.unit.uid and liveness.alive(session.workspace, state, attempt, now()):
                    pause = Run(f"gsd parallel pause {site.label}")
                    wait = ("Run ", pause) if attempt.worker else ("Let that run end",)
                    busy = f"an agent is at work on {address(state, task)} there. "
                    raise _not_merged(site, busy, *wait, ", and then merge again.")


def _not_merged(site: Site, *reason: object) -> Declined:
    return Declined(f"{site.label} was not merged: ", *reason)


def _unmergeable_work(session: Session, site: Site) -> Refusal | None:
    """What keeps some of a worktree's work off its branch, if anything does."""
    folder = site.folder
    if not folder:
        return None
    if site.top:
        worktree = session.git.at(site.top)
        changes = status.changes(worktree)
        try:
            commits.require_at_rest(worktree, changes)
        except GitFailed as error:
            return error
        if nested := removing.foreign_repositories(worktree):
            return WrongState(
                f"{named(nested)} is a git repository of its own, which a merge would leave behind. "
                "Move it out of the worktree, make it a submodule, or move its .git away."
            )
        if dirty := [change.path for change in changes if change.dirty_submodule]:
            return WrongState(f"the submodule {named(dirty)} has uncommitted changes. Commit them in it.")
    elif folder.top.exists():
        repair = Run("git worktree repair")
        return WrongState(f"git has lost its link to {folder.top}. Run ", repair, ", or move that folder away.")
    if not site.off_branch:
        return None
    branch, head = shlex.quote(site.branch), shlex.quote(folder.branch) if folder.branch else folder.head[:12]
    where = f"{folder.top} is on {folder.branch or 'a detached HEAD'}, and not on {site.branch}"
    top = shlex.quote(str(folder.top))
    if not site.top:
        return WrongState(f"{where}. It was deleted, so bring it back with: ", Run(f"git worktree add -f {top} {head}"))
    cure = f"git switch {branch} && git merge {head}" if site.tip else f"git switch -c {branch}"
    return WrongState(f"{where}. Bring its commits over with: ", Run(f"cd {top} && {cure}"))


def secure_submodules(session: Session, site: Site, tip: str, arriving: list[trees.Difference]) -> None:
    pointers = {each.path: commit for each in arriving if (commit := submodules.pointed_at(each.new))}
    known = submodules.declared(session.git, tip) if pointers else set()
    for path, commit in pointers.items():
        if path not in known:
            problem = f"{path}/ was committed as a pointer to a repository of its own, without its files. "
            untrack = Run(f"git rm --cached {shlex.quote(path)}")
            raise _not_merged(site, problem, "Make it a submodule, or move its .git away and run: ", untrack)
        if site.top and not submodules.secure(session.git, site.top, path, commit):
            problem = f"commit {commit[:12]} of the submodule {path} exists only in the worktree. Push it, or run "
            raise _not_merged(site, problem, Run("git submodule update --init"), " in the root, and merge again.")
        session.notify(f"The submodule {path} changes. After the merge, run: git submodule update --init")
