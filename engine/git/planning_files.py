"""The root's planning files, as git steps commit them and carry them from branch to branch."""

import os
import posixpath
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from gsd_journal.adapters.disk import files, scaffold
from gsd_journal.adapters.disk.project_dirs import rule_against_journal
from gsd_journal.adapters.git import commits, secrets, status, trees
from gsd_journal.adapters.git.command import GitFailed
from gsd_journal.engine.core.pending_render import PendingRender
from gsd_journal.engine.git.session import Session


def uncommitted(session: Session) -> list[status.FileChange]:
    found = (change for change in status.changes(session.git) if session.is_plan(change.path))
    return [change for change in found if not secrets.is_secret(session.git.top, change)]


def warn_if_ignored(session: Session) -> None:
    """Documents that are committed without their journal give another clone nothing to work from."""
    if rule := rule_against_journal(session.dirs.gsd):
        session.notify(
            f"The journal is not committed, because git ignores it ({rule}). To share it, change that line; "
            "to keep the plans private, set git.commit_docs: false"
        )


def prepare(session: Session, *, fewest: int = 1, with_code: bool = False) -> None:
    """Make the files fit to commit, and pack the journal's untracked files if there are at least `fewest`.

    Only a commit `with_code` puts our lines back into a `.gitignore` that they were taken out of.
    """
    workspace = session.workspace
    with workspace.locked():
        workspace.catch_up(writing=True)
        scaffold.keep_git_files(session.dirs, session.preferences, adding=with_code)
        if not session.preferences.commit_docs:
            unstage(session)
            return
        warn_if_ignored(session)
        changes, journal = uncommitted(session), workspace.journal
        if journal.copy.lacks_work(journal.log.head()) or any("D" in change.state for change in changes):
            # What a switch of branch or a slip of the hand took away is written again, and not committed as gone.
            with journal.database.transaction():
                journal.mark_pending(PendingRender.CHECKOUT)
            workspace.publish(ordinary=True)
            changes = uncommitted(session)
        tracked = {change.path for change in changes if not change.untracked}
        paths = (posixpath.split(change.path) for change in changes if change.path not in tracked)
        loose = [name for folder, name in paths if folder == f"{session.plans}/journal/events"]
        if len(loose) >= fewest:
            with journal.database.transaction():
                journal.copy.pack(loose)


def unstage(session: Session) -> None:
    """A commit that failed before the plans were made private has left them staged, for the user's next to take."""
    if session.unsettled(status="failed"):
        staged = [change for change in uncommitted(session) if change.state[0] in "AM"]
        commits.set_entries(session.git, {change.path: change.committed for change in staged})


def uncommitted_blocks(session: Session) -> dict[str, bytes]:
    """Each of the user's ignore files whose block of ours is not committed: as HEAD has it, with that block.

    What else the user has changed in such a file is theirs to commit, and so is all of one that they have staged.
    """
    git, found = session.git, {}
    paths = [str(path.relative_to(git.top)) for path in scaffold.shared_files(session.dirs)]
    for change in status.changes(git, only=paths):
        if change.path in paths and not change.conflicted and not (git.top / change.path).is_symlink():
            block = scaffold.block_of(files.read(git.top / change.path) or b"")
            committed = git.content(f"HEAD:{change.path}")
            wanted = scaffold.with_block(committed, block)
            if block and wanted != committed and (not change.staged or git.content(f":0:{change.path}") == wanted):
                found[change.path] = wanted
    return found


def stage_blocks(session: Session) -> set[str]:
    """Stage our blocks alone, and give the paths of their files."""
    git, contents = session.git, uncommitted_blocks(session)
    blobs = {path: git.do("hash-object", "-w", "--stdin", input=data) for path, data in contents.items()}
    modes = {path: "100755" if os.stat(git.top / path).st_mode & 0o100 else "100644" for path in blobs}
    commits.set_entries(git, {path: f"{modes[path]} {blob}" for path, blob in blobs.items()})
    return set(blobs)


def newer_than(session: Session, commit: str) -> list[str]:
    """The planning files that the root has changed since it parted from this commit. None is ever deleted."""
    if not session.preferences.commit_docs:
        return []
    git = session.git
    base = trees.merge_base(git, "HEAD", commit) or commit
    paths = {each.path for each in trees.differences(git, base, "HEAD")} | {each.path for each in uncommitted(session)}
    return sorted(path for path in paths if session.is_plan(path) and os.path.lexists(git.top / path))


@contextmanager
def carried(session: Session, paths: Sequence[str], commit: str) -> Iterator[None]:
    """Let git move the root to a commit while these files stay as they are.

    Git refuses to move over a changed file, even to the same content, unless the index already has the new version.
    """
    git, wanted = session.git, set(paths)
    differing = [each for each in trees.staged_since(git, commit) if each.path in wanted] if wanted else []
    commits.set_entries(git, {each.path: each.old for each in differing})
    try:
        yield
    except GitFailed:
        if git.commit_at("HEAD") != commit:  # or else it did move, and only a hook failed afterwards
            commits.set_entries(git, {each.path: each.new for each in differing})
        raise


def own_gitignore(session: Session, tree: str) -> list[str]:
    """The root's `.gitignore`, if this tree changes it and our lines are all that is uncommitted in it."""
    git, path = session.git, str(session.inner / ".gitignore")
    if (git.top / path).is_symlink():
        return []
    states = [change.state for change in status.changes(git, only=[path]) if change.path == path]
    if states not in (["??"], [".M"]) or path not in (each.path for each in trees.differences(git, "HEAD", tree)):
        return []
    committed = git.content(f"HEAD:{path}")
    users = scaffold.without_block(files.read(git.top / path) or b"")
    return [path] if users.strip().splitlines() == committed.strip().splitlines() else []


@contextmanager
def gitignore_aside(session: Session, tree: str) -> Iterator[None]:
    """Take our uncommitted lines out of `.gitignore` while git replaces that file, so that they block no merge."""
    paths = own_gitignore(session, tree)
    for path in paths:
        if session.git.ask("ls-files", "--", f":(literal){path}"):
            session.git.do("checkout-index", "--force", "--index", "--", path)
        else:
            files.delete(session.git.top / path)
    try:
        yield
    finally:
        if paths:
            scaffold.keep_git_files(session.dirs, session.preferences)
