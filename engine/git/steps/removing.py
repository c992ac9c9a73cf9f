"""Taking a worktree and its branch away, once their content is proven to be elsewhere or has been put aside."""

from gsd_journal.adapters.disk import files, locks
from gsd_journal.adapters.disk.trash import DAYS, Trash
from gsd_journal.adapters.git import checkouts, secrets, status, submodules
from gsd_journal.adapters.git.command import Git, GitFailed
from gsd_journal.domain.core.errors import Refusal, Run, WrongState
from gsd_journal.domain.core.event import Context, Deciding
from gsd_journal.domain.git.step_events import Requested, WorktreeRemoved, requesting
from gsd_journal.domain.git.steps import Step, StepVerdict
from gsd_journal.engine.core import worktree_edits
from gsd_journal.engine.core.branches import adoption, revision
from gsd_journal.engine.git import inventory, merge_build
from gsd_journal.engine.git.inventory import Site
from gsd_journal.engine.git.repository import Repository, named
from gsd_journal.engine.git.results import Declined, WorktreeRemoval
from gsd_journal.engine.git.session import Session

_IN_USE = "it is in use by a run, a worker or another gsd -w"


def take_step(session: Session, site: Site, request: Requested) -> Step:
    """Request a step on a site, which replaces any that failed, and do it."""
    found = inventory.as_found(session, site)
    place = {name: getattr(found, name) for name in ("name", "branch", "target", "parent")}
    session.drop(session.unsettled(action=request.action, branch=site.branch))

    def decide(context: Context) -> Deciding[str]:
        uid = site.record.uid if site.record else context.new_uid()
        if not site.record:
            yield found.of(uid)
        return (yield from requesting(context, Requested(**place | request.given(), worktree=uid, base=site.tip or "")))

    return session.run(session.workspace.write(decide))


def kept_ref(step: Step) -> str:
    return f"refs/gsd/kept/{step.branch}-{step.uid[:8]}"


def pending_work(repository: Repository, site: Site, *, but_secrets: bool = False) -> str:
    """What would be lost with a site, if anything. The secrets that a merge leaves out go to the trash."""
    if paths := inventory.uncommitted(repository, site, but_secrets=but_secrets):
        return f"it has uncommitted changes ({named(paths)})"
    if inventory.status_of_commits(repository, site) == "unmerged":
        return f"it has unmerged commits, which {inventory.target_of(repository, site) or 'no known branch'} lacks"
    if nested := site.top and foreign_repositories(repository.git.at(site.top)):
        return f"it holds another git repository ({named(nested)})"
    return ""


def foreign_repositories(git: Git) -> list[str]:
    """The repositories in a worktree that are not its submodules."""
    inner = submodules.inner_repositories(git, status.ignored(git))
    known = submodules.declared(git, "HEAD") if inner else set()
    return [f"{path}/" for path in inner if path not in known]


def discard(session: Session, site: Site, *, force: bool = False, insist: bool = False) -> WorktreeRemoval:
    """Remove a site if that is safe. Otherwise say why not: in the result or, to `insist`, as a refusal."""
    reason = _obstacle(session, site) or ("" if force else pending_work(session, site))
    if reason := reason or (_IN_USE if locks.in_use(session.dirs, site.name) else ""):
        if insist:
            raise WrongState(f"{site.label} was kept: ", reason, ".")
        return WorktreeRemoval(site.label, False, str(reason))
    step = take_step(session, site, Requested(action="remove", force=force))
    return WorktreeRemoval(site.label, True, ref=kept_ref(step) if site.tip else None)


def clean(session: Session) -> list[WorktreeRemoval]:
    """Remove each site that nothing would be lost with, unless somebody stands in it."""
    here, found = session.around(session.dirs.checkout).top, []
    for site in inventory.sites(session):
        if site.holder and site.holder.top in (here, session.git.top):
            reason = f"it is checked out in {site.holder.top}, where you are working"
            found.append(WorktreeRemoval(site.label, False, reason))
            continue
        try:
            found.append(discard(session, site))
        except Declined as refusal:
            found.append(WorktreeRemoval(site.label, False, str(refusal)))
    return found


def remove(session: Session, step: Step) -> StepVerdict:
    site = inventory.of_branch(session, step.branch)
    if site and site.tip and site.tip != step.base:
        raise Declined(f"{site.label} was kept: {site.branch} has had new commits since its removal was asked for.")
    if reason := tear_down(session, step, site):
        raise Declined(f"{step.name} was kept: ", reason, ".")
    return "removed"


def tear_down(session: Session, step: Step, site: Site | None) -> Refusal | str:
    """Remove whatever is left of a site, or give the reason for keeping it."""
    git, trash = session.git, Trash(session.dirs.own, f"{step.name}-{step.uid[:8]}")
    with locks.vacant(session.dirs, step.name) as free:
        if site:
            work = "" if step.force else pending_work(session, site, but_secrets=step.action != "remove")
            reason = _obstacle(session, site) or work
            if reason or not free:
                return reason or _IN_USE
            _keep_commits(session, step, site)
            if not step.force:
                _keep_plans(session, site)
            if site.folder:
                _remove_folder(session, site, trash, step.force)
            elif site.holder:
                _leave_branch(session, step)
            if site.tip:  # unlike `git branch -D`, this fails if the branch has moved, and leaves git's config alone
                git.do("update-ref", "-d", f"refs/heads/{site.branch}", site.tip)
    if trash.folder.exists():
        session.notify(f"The files of {step.name} that no commit holds are kept {DAYS} days in {trash.folder}")
    trash.close()
    session.record(WorktreeRemoved(kept=kept_ref(step) if git.commit_at(kept_ref(step)) else "").of(step.worktree))
    session.drop([other for other in session.unsettled(branch=step.branch) if other.uid != step.uid])
    return ""


def tear_down_merged(session: Session, step: Step) -> None:
    """The merge stands whatever becomes of its site, so keeping that is only worth a notice."""
    if reason := tear_down(session, step, inventory.of_branch(session, step.branch)):
        session.notify(f"{step.name} was kept: {reason}. Later, run: gsd worktree clean")


def _obstacle(repository: Repository, site: Site) -> WrongState | None:
    """What not even force overrides."""
    if site.folder and site.folder.locked:
        return WrongState("it is locked; to allow its removal, run: ", Run(f"git worktree unlock {site.folder.top}"))
    if site.folder and not site.top and site.folder.top.exists():
        return WrongState(f"git has lost its link to {site.folder.top}; run: ", Run("git worktree repair"))
    others = (each.top for each in checkouts.listed(repository.git) if each.present) if site.top else ()
    if inside := next((top for top in others if site.top in top.parents), None):
        return WrongState(f"another worktree is inside it, at {inside}")
    if site.holder and site.holder != site.folder and (site.folder or site.holder.top != repository.git.top):
        return WrongState(f"{site.branch} is checked out in {site.holder.top}")
    return None


def _keep_commits(session: Session, step: Step, site: Site) -> None:
    if site.tip:
        session.git.do("update-ref", kept_ref(step), site.tip)
    if site.folder and site.folder.head != site.tip and site.folder.head.strip("0"):
        session.git.do("update-ref", f"{kept_ref(step)}-head", site.folder.head)
        session.notify(f"{site.label} was off its branch. Its HEAD is kept at {kept_ref(step)}-head")
    for commit in checkouts.abandoned(session.git.at(site.top)) if site.top else ():
        ref = f"{kept_ref(step)}-{commit[:12]}"
        session.git.do("update-ref", ref, commit)
        session.notify(f"{site.label} had left commits behind on a detached HEAD. They are kept at {ref}")


def _keep_plans(session: Session, site: Site) -> None:
    """Its code has landed. So what we recorded on the branch since must not go aside with it."""
    workspace = session.workspace
    with workspace.locked():
        workspace.catch_up(writing=True)
        journal = workspace.journal
        held = journal.grounds.of("branch", keys=revision.files_of(journal, site.tip) if site.tip else ())
        target = session.git.tip(inventory.target_of(session, site))
        lacking = revision.moment_of(journal, revision.files_of(journal, target))[0].later if held and target else held
        adoption.keep(workspace, journal.log.written_in(journal.streams(), held.intersection(lacking)))


def _leave_branch(session: Session, step: Step) -> None:
    commit = session.git.tip(step.target) if step.target else None
    if not commit:
        raise Declined(f"The root is on {step.branch}. Switch to another branch, and then remove it.")
    merge_build.switch(session, step.target, commit)


def _remove_folder(session: Session, site: Site, trash: Trash, force: bool) -> None:
    assert site.folder
    top, workspace = site.folder.top, session.workspace
    forcing = False
    try:
        if site.top:
            with workspace.locked():
                workspace.catch_up(writing=True)
                worktree_edits.absorb(workspace, top / session.inner)
            forcing = _put_aside(session, session.git.at(top), trash, force)
        session.git.do("worktree", "remove", *(("--force",) if forcing else ()), str(top))
    except (GitFailed, OSError):
        trash.put_back()
        raise
    worktree_edits.forget(workspace, top / session.inner)
    if session.dirs.checkout.is_relative_to(top):
        workspace.notify(f"The folder that you were in is gone. Go back with: cd {session.dirs.root}")


def _put_aside(session: Session, git: Git, trash: Trash, force: bool) -> bool:
    """Save all that no commit holds, since git deletes ignored files unasked. It says whether git will need force."""
    changes = status.changes(git, ignored=True)
    loose = [change.path.rstrip("/") for change in changes if change.state in ("??", "!!")]
    tracked = [change for change in changes if change.state not in ("??", "!!")]
    unexpected = (change for change in changes if change.state != "!!" and not secrets.is_secret(git.top, change))
    if not force and any(session.is_code(change.path) for change in unexpected):
        raise GitFailed(f"Something was written in {git.top} just as it was to be removed.")
    inner = submodules.inner_repositories(git, loose)
    for change in tracked:
        if change.staged and change.unstaged and change.submodule[0] == "N" and change.state[0] in "AMT":
            place = trash.folder / ".staged"  # this version is in the index alone
            git.do("checkout-index", "--force", f"--prefix={place}/", "--", change.path)
    for path in (*(change.path for change in tracked), *status.unwatched(git)):
        trash.copy(git.top / path, path)
    for path in (*loose, *inner):
        trash.move(git.top / path, path)
    for path in inner:
        files.make_folder(git.top / path)  # so that git sees a submodule that is not checked out
    trash.move(git.folder / "modules", ".git-modules")
    return bool(tracked or inner)
