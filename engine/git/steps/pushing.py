"""Sending a branch out for review, with its own part of the plan beside its code."""

from gsd_journal.adapters.git.command import GitFailed
from gsd_journal.domain.core.errors import NeedsAttention, Run
from gsd_journal.domain.git import commit_messages
from gsd_journal.domain.git.step_events import Pushed, Requested
from gsd_journal.domain.git.steps import Step, StepVerdict
from gsd_journal.engine.git import inventory, on_host, planning_files, pull_requests
from gsd_journal.engine.git.cargo import loading
from gsd_journal.engine.git.inventory import Site
from gsd_journal.engine.git.repository import named
from gsd_journal.engine.git.results import Declined, NotPushed, WorktreePush
from gsd_journal.engine.git.session import Session
from gsd_journal.engine.git.steps import committing, removing


def request(session: Session, site: Site, *, pull_request: bool) -> WorktreePush:
    remote = require_remote(session, site)
    for step in session.unsettled(action="closeout", branch=site.branch):
        session.run(step.uid)
    again = Run(f"gsd worktree push {site.label}{' --pr' * pull_request}")
    try:
        step = removing.take_step(session, inventory.of_branch(session, site.branch) or site, Requested(action="push"))
    except NotPushed as error:  # the step does not know of --pr
        raise _not_pushed(error.__cause__, again) from None
    site = inventory.of_branch(session, site.branch) or site
    base = session.preferences.pr_target_branch or step.target
    _point_out_if_empty(session, site, base, again, insist=pull_request)
    try:
        address = pull_requests.open_for(session, site, base) if pull_request else None
    except NeedsAttention as error:
        raise NeedsAttention(error, "\nOnce that is put right, run: ", again) from None
    return WorktreePush(site.label, on_host.name_of(session, site), remote, site.tip or "", address)


def _not_pushed(cause: object, again: Run) -> NotPushed:
    return NotPushed(cause, "\nOnce that is put right, run again: ", again)


def _point_out_if_empty(session: Session, site: Site, base: str, again: Run, *, insist: bool) -> None:
    """Say what of the root's planning has stayed behind, which may be all that the branch was meant for."""
    onto = session.git.commit_at(f"refs/remotes/{session.preferences.remote}/{base}")
    behind = loading.left_behind(session, site) if session.preferences.commit_docs else ""
    why = f" The push leaves out {behind}, planned in the root since the last gsd sync." if behind else ""
    if onto and site.tip and session.git.contains(onto, site.tip):
        empty = f"{site.branch} holds nothing that {base} lacks{', so no pull request was opened' * insist}.{why}"
        cure = (" To send that, run: ", Run(f"gsd sync && {again}")) if behind else ()
        if insist:
            raise NeedsAttention(empty, *cure)
        session.notify("".join((empty, *cure)))
    elif behind:
        session.notify(f"{why.lstrip()} After the next sync, a push takes that along.")


def require_remote(session: Session, site: Site) -> str:
    remote = on_host.remote_of(session, site.branch)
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
        raise _not_pushed(error, Run(f"gsd worktree push {site.label}")) from error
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
    """Where the host has other work under the branch's name, it goes under a new one. Nothing is ever forced."""
    git = session.git.at(site.holder.top) if site.holder else session.git
    remote, name = require_remote(session, site), on_host.name_of(session, site)

    def push_as(name: str) -> None:
        git.do("push", "--quiet", "--", remote, f"refs/heads/{site.branch}:refs/heads/{name}", prompts=True)

    try:
        push_as(name)
    except GitFailed:
        tip, theirs = git.tip(site.branch), _fetched(session, remote, name)
        if not (tip and theirs and site.record) or git.contains(tip, theirs):
            raise
        if not (use := on_host.other_use(session, site, name, theirs)):
            raise GitFailed(
                f"{remote}/{name} has commits that {site.label} lacks here. To take them in, run: ",
                on_host.pull_command(session, site, remote, name),
            ) from None
        on_host.set_name(session, site.record.uid, spare := f"{site.branch}-{tip[:6]}")
        session.notify(f"{remote}/{name} holds {use}, so {site.label} goes to {spare}.")
        push_as(spare)


def _fetched(session: Session, remote: str, name: str) -> str | None:
    ref = f"refs/remotes/{remote}/{name}"
    try:
        session.git.do("fetch", "--quiet", "--", remote, f"+refs/heads/{name}:{ref}", prompts=True)
    except GitFailed:  # the push has said why
        return None
    return session.git.commit_at(ref)
