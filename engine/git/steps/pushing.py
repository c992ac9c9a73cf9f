"""Sending a branch out for review, with its own part of the plan beside its code."""

from gsd_journal.adapters.git.command import GitFailed
from gsd_journal.domain.core.errors import NeedsAttention, Run
from gsd_journal.domain.git import commit_messages
from gsd_journal.domain.git.step_events import Pushed, Requested
from gsd_journal.domain.git.steps import Step, StepVerdict
from gsd_journal.engine.git import inventory, planning_files, pull_requests
from gsd_journal.engine.git.inventory import Site
from gsd_journal.engine.git.repository import named
from gsd_journal.engine.git.results import Declined, NotPushed, WorktreePush
from gsd_journal.engine.git.session import Session
from gsd_journal.engine.git.steps import committing, removing


def request(session: Session, site: Site, *, pull_request: bool) -> WorktreePush:
    remote = require_remote(session, site)
    for step in session.unsettled(action="closeout", branch=site.branch):
        session.run(step.uid)
    step = removing.take_step(session, inventory.of_branch(session, site.branch) or site, Requested(action="push"))
    base = session.preferences.pr_target_branch or step.target
    try:
        address = pull_requests.open_for(session, site, base) if pull_request else None
    except NeedsAttention as error:
        again = Run(f"gsd worktree push {site.label} --pr")
        raise NeedsAttention(error, "\nOnce that is put right, run: ", again) from None
    return WorktreePush(site.label, site.branch, remote, session.git.tip(site.branch) or "", address)


def require_remote(session: Session, site: Site) -> str:
    remote = pull_requests.push_remote(session, site.branch)
    if remote not in session.git.ask("remote").split("\n"):
        own = remote == session.preferences.remote
        setting = "git.remote" if own else f"git's branch.{site.branch}.pushRemote or remote.pushDefault"
        raise Declined(f"There is no remote {remote}. Add it with git remote add, or name another in {setting}.")
    return remote


def push(session: Session, step: Step) -> StepVerdict:
    site = inventory.of_branch(session, step.branch)
    if not site or not site.tip:
        return "dropped"
    if made := commit_plans(session, site):
        session.record(committing.committed(session, made).of(step.uid))
    try:
        send(session, site)
    except GitFailed as error:  # a later `recover` must not publish what the branch holds by then
        again = Run(f"gsd worktree push {site.label}")
        raise NotPushed(error, "\nOnce that is put right, run again: ", again) from None
    session.record(Pushed(tip=made or site.tip).of(step.worktree))
    return "pushed"


def commit_plans(session: Session, site: Site) -> str | None:
    """Put the branch's own work on it, and give the commit if that took one."""
    if not (site.holder and site.holder.present):
        raise Declined(f"{site.branch} is not checked out. Go back to it with git switch, and push again.")
    git = session.git.at(site.holder.top)
    planning = session.preferences.commit_docs
    if git.top == session.git.top:
        planning_files.prepare(session, packing=False)
    elif planning:
        planning_files.warn_if_ignored(session)
    made = committing.commit_changes(
        session, git, commit_messages.PLANNING, code=False, planning=planning, pushing=True
    )
    if left := inventory.uncommitted(session, site):
        session.notify(f"Not pushed, as they are not committed: {named(left)}.")
    return made


def send(session: Session, site: Site) -> None:
    git, branch = session.git.at(site.holder.top) if site.holder else session.git, f"refs/heads/{site.branch}"
    git.do("push", "--quiet", "--", require_remote(session, site), f"{branch}:{branch}", prompts=True)
