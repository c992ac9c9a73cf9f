"""The steps that commit in a checkout: a milestone's closeout, a task's commit, and the planning files'."""

from collections.abc import Collection
from functools import cache
from pathlib import Path
from typing import TypedDict

from gsd_journal.adapters.git import checkouts, commits, secrets, status
from gsd_journal.adapters.git.command import Git, GitFailed
from gsd_journal.adapters.git.status import FileChange
from gsd_journal.adapters.preferences import preference_files
from gsd_journal.domain.core.errors import Run
from gsd_journal.domain.core.items import Milestone, Task
from gsd_journal.domain.git import commit_messages
from gsd_journal.domain.git.step_events import Committed
from gsd_journal.domain.git.steps import Step, StepVerdict, bypassed
from gsd_journal.engine.git import inventory, planning_files
from gsd_journal.engine.git.cargo import loading
from gsd_journal.engine.git.repository import named
from gsd_journal.engine.git.session import Session
from gsd_journal.journal.store.appending import new_id

_MOST_NAMED = 200


class Deferral(str):
    """The notice that a merge is left for later, which a caller that goes on to merge need not pass on."""


class CommitPlace(TypedDict):
    """What a request says of the checkout in which it is to commit."""

    name: str
    branch: str
    base: str


def place(session: Session, git: Git) -> CommitPlace:
    name = "" if git.top == session.git.top else git.folder.name
    return CommitPlace(name=name, branch=git.branch(), base=git.commit_at("HEAD") or "")


def where_work_is(session: Session, milestone: str, *, committed: bool) -> Git:
    """The caller's checkout, unless the milestone's own worktree holds its work: `committed` work too, or only new."""
    here = session.around(session.dirs.checkout)
    site = inventory.of_unit(inventory.sites(session), milestone)
    if not (site and site.top) or site.top == here.top:
        return here
    if inventory.status_of(session, site) not in ("uncommitted", *(("unmerged", "merged") if committed else ())):
        return here
    if others := session.from_root(change.path for change in status.changes(here)):
        session.notify(f"{site.label}'s work is in {site.top}. Left uncommitted here: {named(others)}.")
    return session.git.at(site.top)


def code_changes(session: Session, git: Git, leave: Collection[str]) -> list[str]:
    """What a task's commit would take of the code, as an event names it."""
    changes = (each for each in status.changes(git) if not (each.repository or secrets.is_secret(git.top, each)))
    return [path for path in session.for_event(each.path for each in changes) if path not in leave][:_MOST_NAMED]


def close_out(session: Session, step: Step) -> StepVerdict:
    with session.workspace.reading() as state:
        milestone = state.get(step.parent)
        if not isinstance(milestone, Milestone) or milestone.status != "complete":
            return "dropped"
        label, message = milestone.label, commit_messages.closeout(milestone)
    verdict = _commit_once(session, step, message)
    if verdict == "dropped":
        return verdict
    site = inventory.of_unit(inventory.sites(session), step.parent)
    if site and site.branch == step.branch:
        if not site.ours:  # so that `status` knows of the merge that is now due here
            session.record(inventory.as_found(session, site).of(new_id()))
        merge = f"gsd worktree merge {label}"
        if not session.preferences.auto_pr and session.git.ask("remote"):
            merge += f", or for a review, as a protected trunk needs: gsd worktree push {label} --pr"
        session.notify(Deferral(f"{label} is on {site.branch}, and its merge is deferred to: {merge}"))
        return "milestone-branch"
    if step.isolation == "none":
        return verdict
    session.notify(bypassed(label, step))
    return "isolation-bypassed"


def commit_task(session: Session, step: Step) -> StepVerdict:
    with session.workspace.reading() as state:
        task = state.get(step.parent)
        if not isinstance(task, Task):
            return "dropped"
        message = commit_messages.task(state, task)
    return _commit_once(session, step, message)


def commit_planning(session: Session, step: Step) -> StepVerdict:
    return _commit_once(session, step, commit_messages.PLANNING, code=False)


def commit_changes(
    session: Session,
    git: Git,
    message: str,
    *,
    code: bool = True,
    planning: bool = False,
    pushing: bool = False,
    leave: Collection[str] = (),
    verify: bool = True,
    mark: str = "",
) -> str | None:
    """Commit a checkout's code, its planning files, or both, but never a secret or another repository."""
    left: dict[str, str] = {}
    in_root, staged = git.top == session.git.top, loading.load(session, git, pushing=pushing) if planning else None
    is_private = cache(_keeps_plans_private)  # of another project in this repository

    def concerns(path: str) -> bool:
        if session.is_plan(path):
            withheld = session.preferences.journal_only and in_root and planning_files.generated(session, [path])
            return planning and staged is None and not withheld
        if not (code and session.is_code(path)) or (leave and session.from_root([path])[0] in leave):
            return False
        project, in_its_plans, _ = f"/{path}".partition("/.gsd/")
        return not (in_its_plans and is_private(git.top / f".{project}/.gsd"))

    def wanted(change: FileChange) -> bool:
        if not concerns(change.path):
            return False
        if change.dirty_submodule:
            session.notify(f"The submodule {change.path} has uncommitted changes. Commit them in it.")
        if change.repository:
            left[change.path] = "git repositories of their own"
        elif secrets.is_secret(git.top, change):
            left[change.path] = "secrets"
        return change.path not in left

    as_staged = set(staged or ())
    if planning and in_root:
        as_staged |= planning_files.stage_blocks(session) | planning_files.untrack_documents(session)
    made = commits.commit(git, message, wanted, session.spare_index, verify=verify, as_staged=as_staged, mark=mark)
    for path in commits.files_of(git, made) if made and left else ():
        if left.pop(path, None):
            session.notify(f"A hook put {named([path])} into {made}, although it looks like a secret.")
    for sort in dict.fromkeys(left.values()):
        paths = named([path for path in left if left[path] == sort])
        session.notify(
            f"Left out of the commit, as they look like {sort}: {paths}. Have git ignore them, or commit them yourself."
        )
    return made


def _keeps_plans_private(gsd: Path) -> bool:
    return preference_files.stated(gsd, ("git", "commit_docs")) is False


def committed(session: Session, commit: str) -> Committed:
    return Committed(commit=commit, files=session.for_event(commits.files_of(session.git, commit)))


def _commit_once(session: Session, step: Step, message: str, *, code: bool = True) -> StepVerdict:
    if step.commit:
        return "committed"
    git = _checkout(session, step.name)
    if git and step.branch and git.branch() != step.branch and checkouts.renamed_from(git, step.branch):
        step.branch = git.branch()
    tip = checkouts.branches(session.git).get(step.branch) if step.branch else git and git.commit_at("HEAD")
    made = None
    if tip and tip != step.base:
        ref = f"refs/heads/{step.branch}" if step.branch else "HEAD"
        made = commits.marked(git or session.git, step.uid, message.rpartition("\n")[2], ref, step.base)
    if not made:
        if git is None or (step.branch and step.base and not tip):
            return "dropped"
        branch = git.branch()
        if step.branch and branch != step.branch:
            back = Run(f"git switch {step.branch}")
            raise GitFailed(f"It belongs on {step.branch}, which {git.top} has left. Go back: ", back)
        in_root = git.top == session.git.top
        if in_root:
            planning_files.prepare(session, with_code=code)
        # A worktree of ours gets its plan when it is pushed. The user pushes theirs with plain git.
        planning = session.preferences.commit_docs and (in_root or not code or git.top.parent != session.worktrees)
        made = commit_changes(
            session, git, message, code=code, planning=planning, leave={*step.leave}, verify=step.verify, mark=step.uid
        )
        late = code and step.base and tip != step.base  # what is uncommitted by now may be other work than was meant
        if made and late and (paths := session.from_root(commits.files_of(git, made))):
            session.notify(f"Other commits came in between, so {made[:12]} took what was left: {named(paths)}.")
        if made and not branch:
            session.notify(f"HEAD is detached, so no branch holds {made[:12]}. Make one: git switch -c NAME")
    if made:
        session.record(committed(session, made).of(step.uid))
    return "committed" if made else "nothing-to-commit"


def _checkout(session: Session, name: str) -> Git | None:
    if not name:
        return session.git
    present = (session.git.at(each.top) for each in checkouts.listed(session.git) if each.present)
    return next((git for git in present if git.folder.name == name), None)
