"""The root's planning files, as git steps commit them."""

import os
import posixpath
from collections.abc import Iterable, Sequence

from gsd_journal.adapters.disk import files, scaffold
from gsd_journal.adapters.disk.project_dirs import rule_against_journal
from gsd_journal.adapters.git import commits, queries, secrets, status, trees
from gsd_journal.engine.core.branches import adoption, notices, stash
from gsd_journal.engine.core.open_journal import Journal
from gsd_journal.engine.core.pending_render import PendingRender
from gsd_journal.engine.git import signing
from gsd_journal.engine.git.session import Session
from gsd_journal.journal.store.grounds import ACCEPTED
from gsd_journal.journal.store.written_files import WrittenFile
from gsd_journal.journal.sync import own_events
from gsd_journal.projections.document_paths import loose_role


def uncommitted(session: Session) -> list[status.FileChange]:
    found = (change for change in status.changes(session.git) if session.is_plan(change.path))
    return [change for change in found if not secrets.is_secret(session.git.top, change)]


def has_news(session: Session) -> bool:
    """Whether a commit in the root would hold anything of the plan that no other commit holds."""
    with session.workspace.reading():
        journal = session.workspace.journal
        unwritten = own_events.uncarried(journal.log) & journal.copy.unsent()
        news = journal.log.positions(positions=unwritten, quiet=False, last=1) or _frees_work(journal)
        news = bool(news or signing.in_root(session))
    return bool(news or uncommitted(session) or uncommitted_blocks(session) or tracked_documents(session))


def _frees_work(journal: Journal) -> bool:
    """Whether this clone has released a claim that teammates may have been told of, and has yet to tell them."""
    log, unsent = journal.log, journal.copy.unsent()
    releases = log.items_at(positions=log.written_in(journal.streams(), unsent), types=["*.released"])
    claims = (log.positions(item=uid, types=["*.claimed"], before=position, last=1) for position, uid in releases)
    return any(not unsent.issuperset(claim) for claim in claims)


def warn_if_ignored(session: Session) -> None:
    """Documents that are committed without their journal give another clone nothing to work from."""
    if rule := rule_against_journal(session.dirs.gsd):
        session.notify(
            f"The journal is not committed, because git ignores it ({rule}). To share it, change that line; "
            "to keep the plans private, set git.commit_docs: false"
        )


def keep_git_files(session: Session, *, with_code: bool = False) -> None:
    """Only a commit `with_code` puts our lines back into a `.gitignore` that they were taken out of."""
    scaffold.keep_git_files(session.dirs, session.preferences, adding=with_code)


def prepare(session: Session, *, with_code: bool = False, packing: bool = True) -> None:
    """Make the root's files fit to commit, and pack the journal's untracked files."""
    workspace = session.workspace
    with workspace.locked():
        workspace.catch_up(writing=True)
        keep_git_files(session, with_code=with_code)
        if not session.preferences.commit_docs:
            unstage(session)
            return
        warn_if_ignored(session)
        changes, journal = uncommitted(session), workspace.journal
        with journal.database.transaction():
            stash.release(journal)
        waiting = journal.copy.lacks_work(journal.log.head()) or journal.written.due()
        may_show_a_secret = journal.log.binding_redactions() and PendingRender.KNOWLEDGE in journal.pending
        if waiting or may_show_a_secret or any("D" in change.state for change in changes):
            # What a switch of branch or a slip of the hand took away is written again, and not committed as gone.
            with journal.database.transaction():
                journal.mark_pending(PendingRender.CHECKOUT)
            workspace.publish(ordinary=True)
            changes = uncommitted(session)
        if not packing:  # another file will carry their events, and then these go
            loose = {f"{session.plans}/journal/events/{name}" for name in journal.copy.loose()}
            commits.untrack(session.git, [each.path for each in changes if each.state[0] == "A" and each.path in loose])
        elif (names := _untracked_files(session, changes)) or (not with_code and _frees_work(journal)):
            found = _events_in(session, set(names) - journal.copy.loose())
            visiting = found - journal.grounds.among(found, *ACCEPTED)
            if whose := notices.counted(journal, visiting - journal.log.written_in(journal.streams(), visiting)):
                session.notify(
                    f"This also commits {whose}, from journal files that were lying untracked in the checkout. If "
                    "they are left over from a look at a branch, take each back with gsd undo."
                )
            with journal.database.transaction():
                adoption.keep(workspace, found)
                journal.copy.pack(names)


def untracked_events(session: Session) -> set[int]:
    return _events_in(session, _untracked_files(session, uncommitted(session)))


def _untracked_files(session: Session, changes: Sequence[status.FileChange]) -> list[str]:
    tracked = {change.path for change in changes if not change.untracked}
    paths = (posixpath.split(change.path) for change in changes if change.path not in tracked)
    return [name for folder, name in paths if folder == f"{session.plans}/journal/events"]


def _events_in(session: Session, names: Iterable[str]) -> set[int]:
    return {position for name in names for position in session.workspace.journal.copy.positions_in(name) or ()}


def written(session: Session, path: str) -> WrittenFile | None:
    """What gsd last wrote to this path, if it is that of a document."""
    inside = path.startswith(f"{session.plans}/")
    return session.workspace.journal.written.get(path.removeprefix(f"{session.plans}/")) if inside else None


def generated(session: Session, paths: Iterable[str]) -> list[str]:
    """The documents among these paths. A migrated file that has no role never changes, and is as good as the user's."""
    with session.workspace.locked():
        found = ((path, written(session, path)) for path in paths)
        return [path for path, file in found if file and file.role != loose_role(file.path)]


def tracked_documents(session: Session) -> list[str]:
    """Those that `git.journal_only` has yet to take out of git."""
    if not session.preferences.journal_only:
        return []
    tracked = queries.paths(session.dirs.gsd, "ls-files")
    return generated(session, (f"{session.plans}/{path}" for path in tracked or ()))


def untrack_documents(session: Session) -> set[str]:
    """Stage what `git.journal_only` takes out of git, and give those paths. The files stay."""
    if not session.preferences.journal_only:
        return set()
    commits.untrack(session.git, tracked_documents(session))
    return set(generated(session, (change.path for change in uncommitted(session) if change.state[0] == "D")))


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


def newer_than(session: Session, commit: str, *, committed: bool) -> list[str]:
    """The root's uncommitted planning files, and those that it has `committed` since it parted from this commit.

    None is ever deleted. Committed journal files are never among them: their commands count, or do not, by themselves.
    """
    if not session.preferences.commit_docs:
        return []
    git, paths = session.git, {each.path for each in uncommitted(session)}
    if committed:
        changed = trees.differences(git, trees.merge_base(git, "HEAD", commit) or commit, "HEAD")
        paths |= {each.path for each in changed if not each.path.startswith(f"{session.plans}/journal/")}
    return sorted(path for path in paths if session.is_plan(path) and os.path.lexists(git.top / path))
