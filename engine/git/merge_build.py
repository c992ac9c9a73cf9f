"""Building a merge away from every checkout, and moving a branch onto it without harm to anyone's files."""

import os
from collections.abc import Container, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from gsd_journal.adapters.disk import files
from gsd_journal.adapters.git import checkouts, commits, pre_commit, scratch, status, submodules, trees
from gsd_journal.adapters.git.command import Git, GitFailed
from gsd_journal.domain.git.step_events import Conflicted
from gsd_journal.domain.git.steps import Step
from gsd_journal.engine.core.branches import sighting
from gsd_journal.engine.git import carrying, planning_files
from gsd_journal.engine.git.cargo import loading
from gsd_journal.engine.git.cargo.packing import Cargo
from gsd_journal.engine.git.inventory import Site
from gsd_journal.engine.git.repository import named
from gsd_journal.engine.git.results import Conflict, Declined
from gsd_journal.engine.git.session import Session


def ref(step: Step) -> str:
    return f"refs/gsd/landing/{step.uid}"


def landed(session: Session, step: Step, onto: str) -> str | None:
    """The commit that an earlier go at this step built, if the target has it."""
    built = session.git.commit_at(ref(step))
    return built if built and session.git.contains(onto, built) else None


def merged(session: Session, site: Site, onto: str, tip: str) -> trees.Merge:
    """The merge of a site's branch. A conflict outside the code does not count: see `composed`."""
    git, record, ours = session.git, site.record, onto
    if not trees.merge_base(git, onto, tip):
        raise Declined(f"{site.branch} has no history in common with its target. Merge it by hand with git.")
    earlier = record and record.commit and git.commit_at(record.commit) and git.commit_at(record.landed)
    if record and earlier and git.contains(onto, record.commit) and git.contains(tip, earlier):
        # A squash leaves no trace of what it took. This commit supplies one, so that only newer work is merged.
        ours = git.do("commit-tree", "--no-gpg-sign", "-p", onto, "-p", earlier, "-m", "base", f"{onto}^{{tree}}")
    return trees.merge(git, ours, tip)


def conflict(session: Session, step: Step, paths: list[str], *advice: object) -> Conflict:
    paths = session.for_event(paths) or paths
    session.record(Conflicted(files=paths).of(step.worktree))
    listing = "".join(f"\n  {named([path])}" for path in paths)
    problem = f"{step.branch} conflicts with {step.target}, so nothing was merged:{listing}\n"
    return Conflict(problem, *advice, files=paths)


def composed(session: Session, tree: str, onto: str, cargo: Cargo | None = None, kept: Container[str] = ()) -> str:
    """A tree with this one's code and `kept` paths, and the `.gsd/` of `onto` with the cargo added."""
    git = session.git.using(session.spare_index)
    git.do("read-tree", tree)
    foreign = (each for each in trees.staged_since(git, onto) if not (session.is_code(each.path) or each.path in kept))
    commits.set_entries(git, {each.path: each.old for each in foreign})
    if cargo:
        loading.stage(git, cargo)
    return git.do("write-tree")


@contextmanager
def scratch_checkout(
    session: Session, branch: str, head: str, source: Git, tree: str, *, parent: str | None = None
) -> Iterator[Git]:
    """A checkout at `head` with `tree` staged, and with what `source` has installed, for hooks and checks to run in.

    It stands in for `branch`. With a `parent`, its next commit is a merge of that too.
    """
    with scratch.checkout(session.git, session.worktrees, head, branch) as git:
        if parent:
            scratch.fill(git, head)
            git.do("merge", "--quiet", "--strategy=ours", "--no-commit", "--no-ff", "--no-squash", parent)
        scratch.fill(git, tree)
        scratch.fill_submodules(git, (source.top, session.git.top))
        scratch.lend_ignored(source, git.top, [path for path in status.ignored(source) if session.is_code(path)])
        yield git


def restage(session: Session, git: Git) -> None:
    """Take up what a hook has rewritten among the staged code."""
    changes = status.changes(git)
    commits.stage(git, [each.path for each in changes if each.staged and each.unstaged and session.is_code(each.path)])


def hook_refusal(session: Session, git: Git) -> GitFailed | None:
    """The pre-commit hook has two goes at what is staged, since a formatter fails only the first time."""
    if not pre_commit.refusal(git):
        return None
    restage(session, git)
    return pre_commit.refusal(git)


def require_room(git: Git, tree: str, planning: Sequence[str] = ()) -> None:
    """Refuse if moving this checkout to `tree` would meet anything that is not committed there."""
    changes = status.changes(git)
    commits.require_at_rest(git, changes)
    carried = set(planning)
    moving = [each for each in trees.differences(git, "HEAD", tree) if each.path not in carried]
    arrived = {each.path for each in moving} - {each.path for each in trees.staged_since(git, tree)}
    arrived -= {each.path for each in changes if each.unstaged}  # these are as they will be, as after a crash
    moving = [each for each in moving if each.path not in arrived]
    dirty = {each.path.rstrip("/") for each in changes if each.submodule[0] == "N"} - carried - arrived
    above_dirty = {str(folder) for path in dirty for folder in PurePosixPath(path).parents}
    # By inode, since a file system that ignores case finds a renamed file under its new name too.
    leaving = {
        os.lstat(path).st_ino for each in moving if each.deleted and os.path.lexists(path := git.top / each.path)
    }
    overlap = [
        each.path
        for each in moving
        if each.path in above_dirty
        or dirty.intersection((each.path, *map(str, PurePosixPath(each.path).parents)))
        or (each.added and any(path.lstat().st_ino not in leaving for path in _in_the_way(git.top, each)))
    ]
    if overlap:
        raise Declined(
            f"That would overwrite files in {git.top} that are not committed: {named(overlap)}. "
            "They are as they were. Commit them or move them away, and run the command again."
        )
    git.await_index()


def _in_the_way(top: Path, added: trees.Difference) -> Iterator[Path]:
    """The files that a new path would displace. Git's status does not show those that are ignored."""
    place = top
    for part in PurePosixPath(added.path).parts:
        place /= part
        if place.is_symlink() or not place.is_dir():
            if os.path.lexists(place):
                yield place
            return
    if not submodules.pointed_at(added.new):
        yield from (place / name for name in files.walk(place))


def advance(session: Session, git: Git | None, branch: str, old: str, new: str, planning: Sequence[str] = ()) -> None:
    """Move a branch forward, along with the checkout that has it, if one does."""
    if git is None:
        session.git.do("update-ref", "-m", "gsd: merge", f"refs/heads/{branch}", new, old)
        return
    if git.branch() != branch or git.commit_at("HEAD") != old:
        raise GitFailed(f"{git.top} has moved on while the merge was being built.")
    leaving = {each.path for each in trees.differences(git, old, new) if each.deleted} if planning else set()
    carrying.put_back(session, planning_files.generated(session, leaving.intersection(planning)))
    with carrying.carried(session, [path for path in planning if path not in leaving], new):
        options = ("--quiet", "--ff-only", "--no-squash", "--no-autostash", "--no-overwrite-ignore")
        git.do("merge", *options, new)


def switch(session: Session, branch: str, commit: str, *, new: bool = False) -> None:
    """Put the root on a branch. The user's changes come along, and so do the preferences of a branch of ours."""
    git, head = session.git, session.git.ask("rev-parse", "HEAD")
    with session.workspace.reading():
        ours = git.branch() in sighting.last(session.workspace.journal).kept
    planning = planning_files.newer_than(session, commit, committed=ours) if head != commit else []
    arriving = {each.path for each in trees.differences(git, commit, head) if each.added}.intersection(planning)
    if not arriving:
        where = ("--no-track", "--create", branch, commit) if new else ("--no-guess", branch)
        with carrying.carried(session, planning, commit):
            git.do("switch", "--quiet", "--no-overwrite-ignore", "--no-recurse-submodules", *where)
        return
    # `git switch` would delete the planning files that the branch lacks, so its parts are done one by one.
    tree = composed(session, commit, commit, Cargo(planning))
    require_room(git, tree, planning)
    with carrying.carried(session, planning, tree):
        git.do("update-index", "-q", "--ignore-submodules", "--refresh")
        git.do("read-tree", "-m", "-u", "--no-recurse-submodules", head, tree)
    if new:
        git.do("update-ref", f"refs/heads/{branch}", commit, "")
    git.do("symbolic-ref", "-m", f"checkout: moving from {git.branch()} to {branch}", "HEAD", f"refs/heads/{branch}")
    commits.set_entries(git, {each.path: each.old for each in trees.staged_since(git, commit) if each.path in planning})
    git.do("hook", "run", "--ignore-missing", "post-checkout", "--", head, commit, "1")


def holder(session: Session, branch: str) -> Git | None:
    """The checkout that has a branch. Moving one under a rebase would be undone by `git rebase --abort`."""
    found = (each for each in checkouts.listed(session.git) if each.has(branch) and each.present)
    return next((session.git.at(each.top) for each in found), None)
