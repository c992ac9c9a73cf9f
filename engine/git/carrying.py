"""Letting git move the root to another commit while its planning files are not committed."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from gsd_journal.adapters.disk import files, scaffold
from gsd_journal.adapters.disk.rendered_files import digest
from gsd_journal.adapters.git import commits, status, trees
from gsd_journal.adapters.git.command import GitFailed
from gsd_journal.engine.core.pending_render import PendingRender
from gsd_journal.engine.git.planning_files import written
from gsd_journal.engine.git.session import Session

_PATHS_ON_STDIN = ("--pathspec-from-file=-", "--pathspec-file-nul")


def put_back(session: Session, paths: Sequence[str]) -> None:
    """Put documents back as HEAD has them, since git will not delete a changed file. They are written again later."""
    if not paths:
        return
    with session.workspace.locked():
        session.workspace.take_in_rules()
        journal = session.workspace.journal
        disk = journal.rendered_files()
        for file in filter(None, (written(session, path) for path in paths)):
            if (data := disk.read(file.path)) and digest(data) != file.digest and file.path not in disk.committed:
                disk.set_aside(file.path, data)
        journal.mark_pending(PendingRender.CHECKOUT)
    listed = "\0".join(f":(literal){path}" for path in paths)
    session.git.do("restore", "--source=HEAD", "--staged", "--worktree", *_PATHS_ON_STDIN, input=listed)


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
