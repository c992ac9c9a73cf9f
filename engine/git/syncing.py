"""`gsd sync`: following the host without making a commit, as a team must whose trunk is protected."""

import os
import shlex

from gsd_journal.adapters.git import commits, holdings, trees
from gsd_journal.domain.core.errors import Run, WrongState
from gsd_journal.domain.core.items import Milestone
from gsd_journal.engine.core import knowledge_sync
from gsd_journal.engine.core.branches import adoption, sighting
from gsd_journal.engine.core.pending_render import PendingRender
from gsd_journal.engine.git import carrying, inventory, merge_build, on_host, planning_files
from gsd_journal.engine.git.cargo import choice
from gsd_journal.engine.git.inventory import Site
from gsd_journal.engine.git.results import Declined, Sync, WorktreeRemoval
from gsd_journal.engine.git.session import Session
from gsd_journal.engine.git.steps import creating, removing


def sync(session: Session) -> Sync:
    git, branch = session.git, creating.require_branch(session)
    commits.require_at_rest(git)
    before = git.commit_at("HEAD")
    _fetch(session, branch)
    if upstream := _upstream(session, branch):
        _follow(session, branch, upstream)
        if (tip := git.tip(branch)) and not git.contains(upstream, tip):
            review = f"git push {shlex.quote(session.preferences.remote)} {tip[:12]}:refs/heads/review-{tip[:6]}"
            session.notify(
                f"{branch} has commits that the host lacks. gsd sync sends nothing, so push them. If {branch} is "
                f"protected, send them for a pull request with: {review}"
            )
    elif not inventory.of_branch(session, branch):
        session.notify(f"{branch} follows no remote branch, so it stays where it is.")
    removals = [_clean(session, site) for site in inventory.sites(session) if _is_merged(session, site)]
    for site in inventory.sites(session):
        on_host.tell_news(session, site)
    workspace = session.workspace
    with workspace.locked():
        workspace.catch_up(writing=True)
        journal = workspace.journal
        uncommitted = planning_files.untracked_events(session)
        held = journal.grounds.by_kind(uncommitted, ["branch", "checkout"])
        uncommitted -= held["branch"] - held["checkout"]  # the root's copy of a branch's work goes with that branch
        adoption.keep(workspace, journal.log.written_in(journal.streams(), uncommitted))
        with journal.database.transaction():
            choice.leave_over(session)
        if git.commit_at("HEAD") != before:
            workspace.publish(ordinary=True)
    now = git.commit_at("HEAD")
    return Sync(git.branch(), now or "", now != before, removals)


def _fetch(session: Session, branch: str) -> None:
    git = session.git
    with session.workspace.reading():
        trunk = session.workspace.journal.trunk
    named = {git.find("config", "--get", f"branch.{each}.remote") for each in (branch, trunk) if each}
    remotes = [each for each in git.ask("remote").split() if each in (*named, session.preferences.remote)]
    if not remotes:
        raise WrongState("There is no remote to follow. Add one with: ", Run("git remote add origin URL"))
    for remote in remotes:
        git.do("fetch", "--quiet", "--prune", "--", remote, prompts=True)


def _upstream(session: Session, branch: str) -> str:
    """The name of the branch that this one follows, if that exists."""
    refs = holdings.refs(session.git.top) or {}
    own = refs.get(f"refs/heads/{branch}")
    names = (own.upstream if own else "", f"refs/remotes/{session.preferences.remote}/{branch}")
    return next((name for name in names if name in refs), "")


def _follow(session: Session, branch: str, upstream: str) -> None:
    git, shown = session.git, upstream.removeprefix("refs/remotes/")
    old, new = git.tip(branch), git.ask("rev-parse", upstream)
    if not old or git.contains(old, new):
        return
    if not git.contains(new, old):
        fork = trees.merge_base(git, old, new)
        only_plans = fork and all(session.is_plan(each.path) for each in trees.differences(git, fork, old))
        undo = "\nThey hold only plans. To have those ride with the next pull request instead, run: "
        raise WrongState(
            f"{branch} has commits that {shown} lacks, so it was left as it is. To bring the two together, run: ",
            Run("gsd commit && git pull --rebase"),
            *((undo, Run(f"git reset -q {fork[:12]} && gsd sync")) if fork and only_plans else ()),
        )
    if holder := merge_build.holder(session, branch):
        if holder.top == git.top:
            _move_root(session, branch, old, new)
    else:
        merge_build.advance(session, None, branch, old, new)


def _move_root(session: Session, branch: str, old: str, new: str) -> None:
    """Generated documents stay as they are while git moves, and are written again afterwards."""
    git, workspace = session.git, session.workspace
    moves = trees.differences(git, old, new)
    arriving = {each.path: each.new.partition(" ")[2] for each in moves}
    with workspace.locked():  # what was fetched is taken in after the move, when its code is here too
        journal = workspace.journal
        met = {each.path for each in planning_files.uncommitted(session) if each.path in arriving}
        met |= {each.path for each in moves if each.added and session.is_plan(each.path)}  # git may be ignoring them
        met = {path for path in met if os.path.isfile(git.top / path)}
        documents = {path: file for path in met if (file := planning_files.written(session, path))}
        with journal.database.transaction():
            journal.written.add_due((file.owner or "", file.role) for file in documents.values() if file.role)
            journal.mark_pending(PendingRender.CHECKOUT)
            if f"{session.plans}/{knowledge_sync.path_of(journal)}" in documents:
                knowledge_sync.note_carried(journal, old)
    theirs = (path for path in met if path not in documents)
    carried = [*documents, *(path for path in theirs if git.ask("hash-object", "--", path) == arriving[path])]
    merge_build.require_room(git, new, [*carried, *carrying.own_gitignore(session, new)])
    with carrying.gitignore_aside(session, new):
        merge_build.advance(session, git, branch, old, new, carried)


def _is_merged(session: Session, site: Site) -> bool:
    """A worktree that has only been started is empty, and one whose milestone is open has more to come."""
    record = site.record
    with session.workspace.reading():
        kept = site.branch in sighting.last(session.workspace.journal).kept
    if not (kept and record and site.tip) or (isinstance(site.unit, Milestone) and not site.unit.closed):
        return False
    used = record.base != site.tip or bool(record.pushed and site.unit)  # a milestone may have been handed over
    return used and inventory.status_of_commits(session, site) != "unmerged"


def _clean(session: Session, site: Site) -> WorktreeRemoval:
    top = site.holder.top if site.holder else None
    if top != session.git.top and top == session.around(session.dirs.checkout).top:
        return WorktreeRemoval(site.label, False, f"it is checked out in {top}, where you are working")
    try:
        target = inventory.target_of(session, site)
        if top == session.git.top and (upstream := _upstream(session, target)):  # where the root goes next
            _follow(session, target, upstream)
        return removing.discard(session, site)
    except Declined as refusal:
        return WorktreeRemoval(site.label, False, str(refusal))
