"""Tasks that run side by side: a worktree for each, their commits on one branch, and the hooks once for all."""

from pathlib import Path

from gsd_journal.adapters.git import commits, trees
from gsd_journal.adapters.git.command import Git
from gsd_journal.domain.core.errors import Run, WrongState
from gsd_journal.domain.core.items import Task
from gsd_journal.domain.core.state import address, find, lineage
from gsd_journal.domain.git import commit_messages
from gsd_journal.domain.git.step_events import Merged
from gsd_journal.domain.git.steps import Step, StepVerdict, open_worktrees
from gsd_journal.engine.git import inventory, merge_build
from gsd_journal.engine.git.inventory import Site
from gsd_journal.engine.git.repository import Repository
from gsd_journal.engine.git.results import CheckFailed, Declined
from gsd_journal.engine.git.session import Session
from gsd_journal.engine.git.steps import committing, creating, removing


def checkout_of(repository: Repository, milestone: str) -> Git:
    """Where a milestone's work goes, given its uid. If it was isolated, that is never silently the root."""
    site = inventory.of_unit(inventory.sites(repository), milestone)
    if site and site.holder and site.holder.present and not site.off_branch:
        return repository.git.at(site.holder.top)
    with repository.workspace.reading() as state:
        unit, streams = state.remembered(milestone), repository.workspace.journal.streams()
        isolated = open_worktrees(state, milestone, streams)
    if unit and (isolated or (site and site.folder)):
        switch = (Run(f"git switch {site.branch}"), f", in {site.top}") if site and site.top else ()
        cure = switch or (Run(f"gsd milestone start {unit.label}"),)
        raise WrongState(f"The branch of {unit.label} is not checked out. To bring it back, run: ", *cure)
    return repository.git


def site_of(session: Session, task: str) -> Site | None:
    with session.workspace.reading() as state:
        uid = find(state, Task, task).uid
    return inventory.of_unit(inventory.sites(session), uid)


def add(session: Session, task: str) -> Path:
    with session.workspace.reading() as state:
        found = find(state, Task, task)
        uid, milestone, name = found.uid, lineage(state, found)[0].uid, address(state, found).replace("/", "-")
    sites = inventory.sites(session)
    site = inventory.of_unit(sites, uid)
    if not creating.ready(session, site, "worktree"):
        branch = f"task/{name}" if not session.git.tip(f"task/{name}") else f"task/{name}-{uid[:6]}"
        target = checkout_of(session, milestone).branch()
        step = session.take(creating.request(session, sites, site, uid, branch, "worktree", target))
        site = inventory.of_branch(session, step.branch)
    assert site and site.top
    return site.top / session.inner


def integrate(session: Session, step: Step) -> StepVerdict:
    git, site = session.git, inventory.of_branch(session, step.branch)
    commit: str | None = step.commit
    if not commit:
        onto = git.tip(step.target)
        if not onto:
            raise Declined(f"{step.branch} was not merged: {step.target} does not exist.")
        commit = merge_build.landed(session, step, onto) or (site and _land(session, step, site, onto))
        tip = git.commit_at(removing.kept_ref(step))
        events = [committing.committed(session, commit).of(step.uid)] if commit else []
        if commit or site:
            session.record(Merged(landed=tip or "", commit=commit or onto).of(step.worktree), *events)
    git.do("update-ref", "-d", merge_build.ref(step))
    removing.tear_down_merged(session, step)
    return "merged" if commit else "nothing-to-merge"


def _land(session: Session, step: Step, site: Site, onto: str) -> str | None:
    git = session.git
    if site.off_branch or not site.tip:
        raise Declined(f"{site.name} was not merged: its worktree has left {site.branch}. Switch it back.")
    git.do("update-ref", removing.kept_ref(step), site.tip)
    result = merge_build.merged(session, site, onto, site.tip)
    if conflicts := [*filter(session.is_code, result.conflicts)]:
        raise merge_build.conflict(session, step, conflicts, f"Its work is kept at {removing.kept_ref(step)}")
    tree = merge_build.composed(session, result.tree, onto)
    if not trees.differences(git, onto, tree):
        return None
    if holder := merge_build.holder(session, step.target):
        merge_build.require_room(holder, tree)
    with session.workspace.reading() as state:
        assert isinstance(site.unit, Task)
        message = commit_messages.task(state, site.unit)
    commit = commits.commit_tree(git, tree, onto, message)
    git.do("update-ref", merge_build.ref(step), commit)
    merge_build.advance(session, holder, step.target, onto, commit)
    return commit


def run_hooks(session: Session, step: Step) -> StepVerdict:
    """Show the pre-commit hook all changes since the step's base as one commit. What a formatter mends is committed."""
    git = checkout_of(session, step.parent)
    tip = git.ask("rev-parse", "HEAD")
    if tip == step.base:
        return "nothing-to-check"
    with merge_build.scratch_checkout(session, step.branch, step.base, git, tip) as scratch:
        if refusal := merge_build.hook_refusal(session, scratch):
            raise CheckFailed(f"The pre-commit hook rejects the new commits on {step.branch}. ", refusal)
        tree = merge_build.composed(session, scratch.do("write-tree"), tip)
    if trees.differences(git, tip, tree):
        merge_build.require_room(git, tree)
        commit = commits.commit_tree(git, tree, tip, commit_messages.HOOK_FIXES)
        merge_build.advance(session, git, step.branch, tip, commit)
        session.record(committing.committed(session, commit).of(step.uid))
    return "passed"
