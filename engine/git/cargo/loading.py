"""Putting a cargo into an index, or into a worktree's copy of `.gsd/`."""

from gsd_journal.adapters.disk import files
from gsd_journal.adapters.git import commits, holdings
from gsd_journal.adapters.git.command import Git
from gsd_journal.domain.core.state import units
from gsd_journal.engine.core import worktree_edits
from gsd_journal.engine.core.branches import adoption, notices, refs, revision, sighting
from gsd_journal.engine.git import inventory, planning_files, signing
from gsd_journal.engine.git.cargo.choice import Choice
from gsd_journal.engine.git.cargo.packing import Cargo, Packing
from gsd_journal.engine.git.inventory import Site
from gsd_journal.engine.git.session import Session
from gsd_journal.journal.store.grounds import ACCEPTED
from gsd_journal.journal.sync import own_events


def stage(git: Git, cargo: Cargo) -> set[str]:
    """Stage it in an index of the root, whose files stay as they are, and give its paths."""
    commits.stage(git, cargo.as_in_root)
    hashing = ("hash-object", "-w", "--stdin", "--path")
    entries = {path: f"100644 {git.do(*hashing, path, input=data)}" for path, data in cargo.written.items()}
    commits.set_entries(git, entries)
    commits.untrack(git, cargo.untracked)
    return {*cargo.as_in_root, *cargo.written, *cargo.untracked}


def keep_plan(session: Session, milestone: str, base: str) -> None:
    """Before a milestone's branch begins at `base`: keep what we planned of it on a branch that `base` lacks."""
    workspace = session.workspace
    if session.git.commit_at("HEAD") == base:
        return
    with workspace.locked():
        workspace.catch_up(writing=True)
        journal = workspace.journal
        choice = Choice(session, "", "", None, next(iter(units(journal.views, [milestone])), None))
        lacking = revision.moment_of(journal, revision.files_of(journal, base))[0].later
        chosen = choice.completed(choice.own_work(), lacking)
        adoption.keep(workspace, chosen - journal.grounds.among(chosen, *ACCEPTED))


def for_merge(session: Session, site: Site, target: str, onto: str) -> Cargo:
    """Under the write lock."""
    if session.git.branch() in (target, site.branch):
        planning_files.prepare(session, packing=False)
    if not session.preferences.commit_docs:
        return Cargo()
    session.workspace.catch_up(writing=True)
    choice = Choice(session, site.branch, target, site.top and site.top / session.inner, site.unit)
    return _signed(session, Packing(session, choice, onto).for_merge())


def load(session: Session, git: Git, *, pushing: bool = False) -> set[str] | None:
    """Make ready the plan that a commit in this checkout is to carry.

    It gives the paths that it has staged, if nothing else of `.gsd/` is to be committed.
    """
    staged = _load(session, git, pushing)
    if staged is None and git.top == session.git.top:
        signing.sign_root(session)
    return staged


def left_behind(session: Session, site: Site) -> str:
    """Once a branch has its cargo: how much of the root's planning has yet to be sent, in words."""
    workspace = session.workspace
    with workspace.locked():
        workspace.catch_up(writing=True)
        journal = workspace.journal
        choice = Choice(session, site.branch, "", site.top and site.top / session.inner, site.unit)
        return notices.counted(journal, choice.unsent(own_events.uncarried(journal.log)))


def _signed(session: Session, cargo: Cargo) -> Cargo:
    return cargo._replace(written=cargo.written | signing.files_for(session, cargo.unsigned))


def _load(session: Session, git: Git, pushing: bool) -> set[str] | None:
    workspace, checkout = session.workspace, git.top / session.inner
    in_root, branch, tip = git.top == session.git.top, git.branch(), git.commit_at("HEAD")
    with workspace.locked():
        workspace.catch_up(writing=True)
        journal = workspace.journal
        kept = branch in sighting.last(journal).kept
        if not tip or (in_root and not kept):
            return None
        worktree_edits.absorb(workspace, checkout)
        site = inventory.of_branch(session, branch)
        target = inventory.target_of(session, site) if site else journal.trunk
        choice = Choice(session, branch, target, None if in_root else checkout, site.unit if site else None)
        if in_root and not (pushing or journal.log.positions(positions=choice.others_work(), quiet=False, last=1)):
            choice.note_riders(journal.grounds.of("uncarried"))
            return None
        planning_files.keep_git_files(session)
        cargo = _signed(session, Packing(session, choice, tip).for_pull_request())
        return _put(session, git, cargo, tip, lend=not kept)


def _put(session: Session, git: Git, cargo: Cargo, tip: str, *, lend: bool) -> set[str] | None:
    journal = session.workspace.journal
    events = {path: data for path, data in cargo.written.items() if session.is_journal(path)}
    if git.top == session.git.top:
        for path, data in events.items():
            files.replace(git.top / path, data, session.dirs.runtime)
        return stage(git, cargo)
    if lend and events:
        with journal.database.transaction():
            refs.set_lent(journal, refs.lent(journal) | {holdings.object_id(data, tip) for data in events.values()})
            sighting.expire(journal)
    contents = {path: files.read(session.git.top / path) or b"" for path in cargo.as_in_root} | cargo.written
    inner = {path.removeprefix(f"{session.plans}/"): data for path, data in contents.items()}
    worktree_edits.overwrite(session.workspace, git.top / session.inner, inner)
    for path in cargo.untracked:
        files.delete(git.top / path)
    return None
