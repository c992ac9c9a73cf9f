"""Committing some of a checkout's changes through the user's hooks, and finding such a commit again."""

from collections.abc import Callable, Container, Sequence
from pathlib import Path

from gsd_journal.adapters.disk import files
from gsd_journal.adapters.git import status
from gsd_journal.adapters.git.command import Git, GitFailed, entries
from gsd_journal.adapters.git.queries import operation_under_way
from gsd_journal.adapters.git.status import FileChange
from gsd_journal.domain.core.errors import Run

_UTF_8 = ("-c", "i18n.commitEncoding=UTF-8")
"""Our messages are that in every locale."""


def commit(
    git: Git,
    message: str,
    wanted: Callable[[FileChange], bool],
    spare: Path,
    *,
    verify: bool = True,
    as_staged: Container[str] = (),
    mark: str = "",
) -> str | None:
    """Commit the wanted changes, if there are any. Whatever else is staged stays staged, and out of the commit.

    A hook that rewrites files fails the first time, so a failed commit is staged and tried once more.
    `spare` is a place for an index of our own. Of the paths `as_staged`, only what is staged is committed.
    `marked` finds the commit again by its `mark`.
    """
    before = git.commit_at("HEAD")
    for last in (False, True):
        changes = status.changes(git)
        require_at_rest(git, changes)
        chosen = {change: None for change in changes if wanted(change)}
        others = [change for change in changes if change.staged and change not in chosen]
        if not chosen and not any(change.path in as_staged for change in others):
            break
        deleted = (change for change in chosen if change.state[1] == "D")
        set_entries(git, {change.path: "0 " + "0" * len(change.committed.partition(" ")[2]) for change in deleted})
        stage(git, [change.path for change in chosen if change.state[1] not in ".D"])
        committing = _without(git, [change for change in others if change.path not in as_staged], spare)
        if committing.find("diff", "--cached", "--quiet", "--no-ext-diff", "--ignore-submodules=none") is not None:
            break
        try:
            commit_staged(committing, message, verify=verify, mark=mark)
        except GitFailed:
            if last:
                raise
        else:
            if committing is not git:  # what a hook staged went into our index only
                stage(git, [change.path for change in chosen if "D" not in change.state])
            break
    after = git.ask("rev-parse", "HEAD") if before else git.commit_at("HEAD")
    return after if after != before else None


def commit_staged(git: Git, message: str, *, verify: bool = True, mark: str = "") -> None:
    settings = (*_UTF_8, "-c", "core.logAllRefUpdates=true")
    options = ("--quiet", "--cleanup=whitespace", *(() if verify else ("--no-verify",)), "--file=-")
    git.do(*settings, "commit", *options, input=f"{message}\n".encode(), prompts=True, reason=mark and _reason(mark))


def are_signed(git: Git) -> bool:
    return git.find("config", "--type=bool", "--get", "commit.gpgSign") == "true"


def commit_tree(git: Git, tree: str, parent: str, message: str) -> str:
    """A commit that no hook sees, and that no branch holds yet."""
    signing = ("-S",) if are_signed(git) else ()
    return git.do(*_UTF_8, "commit-tree", *signing, "-p", parent, tree, input=f"{message}\n".encode(), prompts=True)


def stage(git: Git, paths: Sequence[str]) -> None:
    if paths:
        git.do("update-index", "--add", "--remove", "--replace", "-z", "--stdin", input="\0".join([*paths, ""]))


def untrack(git: Git, paths: Sequence[str]) -> None:
    if paths:
        git.do("update-index", "--force-remove", "-z", "--stdin", input="\0".join([*paths, ""]))


def set_entries(git: Git, objects: dict[str, str]) -> None:
    """Give paths of the index these modes and objects, and touch no file. Mode 0 takes a path out."""
    if objects:
        git.do("update-index", "-z", "--index-info", input="".join(f"{o}\t{path}\0" for path, o in objects.items()))


def require_at_rest(git: Git, changes: Sequence[FileChange] = ()) -> None:
    """A commit in the middle of a merge would conclude it, conflict markers and all."""
    if operation := operation_under_way(git.top):
        raise GitFailed(f"{git.top} is in the middle of a {operation}. Finish or abort that.")
    if conflicted := [change.path for change in changes if change.conflicted]:
        raise GitFailed(f"{conflicted[0]} in {git.top} has an unresolved conflict. Resolve it, and git add it.")
    require_whole(git)


def require_whole(git: Git) -> None:
    """In a worktree that was never filled, every file would pass for deleted."""
    if (git.folder / "locked").exists() and not (git.folder / "index").exists():
        raise GitFailed(f"Git was killed while it filled {git.top}. Run: ", Run(f"git worktree remove -f -f {git.top}"))


def marked(git: Git, mark: str, line: str, ref: str, base: str) -> str | None:
    """The commit with this mark and this line in its message, or what a rebase has made of it, if `ref` still has it.

    A teammate's commit can have the very same message. The mark is in this clone's reflog, which git writes as it
    moves the branch.
    """
    options = ("-z", "--no-show-signature", "--format=%H %at %ae", "--fixed-strings", f"--grep={line}")
    made = entries(git.ask("log", "--walk-reflogs", *options, f"--grep-reflog={_reason(mark)}:", ref, "--"))
    since = (f"^{base}",) if base else ()
    held = entries(git.ask("log", "--reverse", *options, "--ignore-missing", ref, *since, "--")) if made else []
    authorship = {each.partition(" ")[2] for each in made}
    kept = (*(each for each in held if each in made), *(each for each in held if each.partition(" ")[2] in authorship))
    return kept[0].partition(" ")[0] if kept else None


def _reason(mark: str) -> str:
    return f"commit (gsd {mark})"


def files_of(git: Git, made: str) -> list[str]:
    options = ("-r", "-z", "--root", "--name-only", "--no-commit-id", "--diff-merges=first-parent")
    return entries(git.ask("diff-tree", *options, made))


def _without(git: Git, withheld: Sequence[FileChange], spare: Path) -> Git:
    if not withheld:
        return git
    private = git.using(spare)
    files.copy(git.folder / "index", spare)
    set_entries(private, {change.path: change.committed for change in withheld})
    return private
