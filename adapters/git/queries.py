"""The few things that every command may need to ask git. None of them changes anything."""

import os
import subprocess
from collections.abc import Collection, Iterable
from pathlib import Path

from gsd_journal.adapters.git.layout import git_dir_of, top_of
from gsd_journal.domain.core.errors import Unavailable

GIT = ("git", "--no-optional-locks", "-c", "safe.bareRepository=explicit")
"""Should `.git` be damaged, the top's own files must not pass for a git directory either."""
_FEW = 200
# What `git rev-parse --local-env-vars` lists, less the configuration: each would aim git at another repository.
# The last four would change what our paths mean.
_REDIRECTING = (
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_DIR",
    "GIT_GRAFT_FILE",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_NAMESPACE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
    "GIT_GLOB_PATHSPECS",
    "GIT_ICASE_PATHSPECS",
    "GIT_LITERAL_PATHSPECS",
    "GIT_NOGLOB_PATHSPECS",
)
_STATE_FILES = {
    "rebase-apply/applying": "git am",
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "BISECT_LOG": "bisect",
}
"""Git has no command that tells of these. They are files in every format of refs."""
_STATE_REFS = {"MERGE_HEAD": "merge", "CHERRY_PICK_HEAD": "cherry-pick", "REVERT_HEAD": "revert"}


class GitRefuses(Unavailable):
    """Git will answer no question about this repository."""

    def __init__(self, top: Path, complaint: str) -> None:
        super().__init__(f"Git will not work in {top}, so gsd cannot either. It says:\n{complaint.strip()[-2000:]}")


def scrubbed_environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in _REDIRECTING}


def environment() -> dict[str, str]:
    """For a question. A partial clone must not go to its remote for the answer."""
    return scrubbed_environment() | {"GIT_NO_LAZY_FETCH": "1"}


def run(
    folder: Path, *arguments: str, lines: Iterable[str] | bytes = ()
) -> "subprocess.CompletedProcess[bytes] | None":
    """Run git at the top of the checkout that `folder` is in, unless there is none, or no git.

    Anywhere below the top, committed files could pass for a git directory, whose configuration names programs to run.
    So a path among the arguments is absolute, or begins with `prefix(folder)`.
    """
    top = top_of(folder)
    return _run(top, *arguments, lines=lines) if top else None


def ask(folder: Path, *arguments: str, lines: Iterable[str] | bytes = ()) -> str | None:
    """Git's answer, or nothing if it has none: outside a repository, before the first commit, or with no git."""
    done = run(folder, *arguments, lines=lines)
    if done and done.returncode and b"safe.directory" in done.stderr:
        raise GitRefuses(top_of(folder) or folder, os.fsdecode(done.stderr))
    return os.fsdecode(done.stdout) if done and not done.returncode else None


def insist(folder: Path, *arguments: str, lines: Iterable[str] = ()) -> str:
    """The answer to a question that must have one. `lines` are its input."""
    done = run(folder, *arguments, lines=lines)
    if done is None or done.returncode:
        raise GitRefuses(top_of(folder) or folder, os.fsdecode(done.stderr) if done else "git: not found")
    return os.fsdecode(done.stdout)


def prefix(folder: Path) -> str:
    """The way from the top of its checkout to a folder, as git's paths begin."""
    return "".join(f"{part}/" for part in folder.relative_to(top_of(folder) or folder).parts)


def paths(folder: Path, *arguments: str, among: Collection[str] = ()) -> list[str] | None:
    """What `ls-files` or `ls-tree` lists of a folder, relative to it. Only the paths `among` need be right."""
    start = prefix(folder)
    listing = ask(folder, "--literal-pathspecs", arguments[0], "-z", *arguments[1:], "--", *_narrowed(start, among))
    return None if listing is None else [path.removeprefix(start) for path in listing.split("\0")[:-1]]


def configured_name(folder: Path) -> tuple[str, bool]:
    """The user's name, and whether it stands in their own or the repository's file, with no other included."""
    done = _run(top_of(folder) or Path("/"), "config", "-z", "--show-scope", "--get-regexp", r"^(user\.name$|include)")
    parts = done.stdout.split(b"\0") if done else []
    found = [(scope, *entry.partition(b"\n")[::2]) for scope, entry in zip(parts[::2], parts[1::2], strict=False)]
    scope, name = next(((scope, value) for scope, key, value in reversed(found) if key == b"user.name"), (b"", b""))
    usual = scope in (b"global", b"local", b"worktree") and all(key == b"user.name" for _, key, _ in found)
    try:
        return name.decode().strip(), usual
    except UnicodeDecodeError:  # it was typed under another locale
        return os.fsdecode(name).strip(), False


def as_committed(folder: Path, among: Collection[str] = ()) -> set[str]:
    """The files under `folder`, relative to it, that are just as the last commit has them. See `paths` for `among`."""
    start, options = prefix(folder), ("--porcelain", "-z", "--no-renames", "--untracked-files=no")
    if not (tracked := paths(folder, "ls-tree", "-r", "--name-only", "HEAD", among=among)):
        return set()
    # Unlike `git diff`, `git status` compares contents without ever rewriting the index.
    changed = ask(folder, "--literal-pathspecs", "status", *options, "--", *_narrowed(start, among))
    if changed is None:
        return set()
    return set(tracked) - {entry[3:].removeprefix(start) for entry in changed.split("\0")}


def ignoring_rule(path: Path) -> str:
    """The file, line and pattern by which git ignores a path, if it does."""
    rule = ask(path.parent, "check-ignore", "--no-index", "--verbose", "--", f"./{prefix(path.parent)}{path.name}")
    place = (rule or "").partition("\t")[0]
    return "" if ":!" in place else place


def ignored(top: Path, paths: Collection[str]) -> set[str]:
    """Those of these paths that git ignores, and does not track."""
    done = run(top, "-c", "core.quotePath=false", "check-ignore", "--stdin", lines=paths) if paths else None
    return set(os.fsdecode(done.stdout).split("\n")[:-1]) if done else set()


def operation_under_way(top: Path) -> str | None:
    """The operation, such as a rebase, that a checkout is in the middle of."""
    git_dir = git_dir_of(top)
    if git_dir is None:
        return None
    paused = (operation for name, operation in _STATE_FILES.items() if (git_dir / name).exists())
    # As a rule none of the names resolves, which one process can tell.
    answers = (ask(top, "cat-file", "--batch-check=%(objectname)", lines=_STATE_REFS) or "").splitlines()
    # A branch or a tag may have such a name too, and then git gives that one's in full.
    named = (
        operation
        for name, operation in _STATE_REFS.items()
        if f"{name} missing" not in answers
        and ask(top, "rev-parse", "--quiet", "--verify", "--symbolic-full-name", name) in ("", f"{name}\n")
    )
    return next(paused, None) or next(named, None)


def whereabouts(top: Path) -> list[str]:
    """The branch that is checked out, its commit, and the commit from before the last merge, reset or rebase."""
    commits = (ask(top, "rev-parse", "--revs-only", "HEAD", "ORIG_HEAD") or "").split()
    head, before = [*commits, "", ""][:2]
    return [(ask(top, "symbolic-ref", "--quiet", "HEAD") or head).strip(), head, before]


def worktree_facts(listing: str) -> list[dict[str, str]]:
    """What `git worktree list --porcelain -z` says of each worktree, the main one first."""
    blocks = listing.split("\0\0")[:-1]
    return [dict(line.partition(" ")[::2] for line in block.split("\0")) for block in blocks]


def default_checkout(top: Path) -> tuple[bool, Path | None]:
    """Whether a worktree's repository is bare, and which worktree is on its default branch."""
    listed = worktree_facts(ask(top, "worktree", "list", "--porcelain", "-z") or "")
    default = (ask(top, "symbolic-ref", "--quiet", "main-worktree/HEAD") or "").strip()
    tops = (Path(facts["worktree"]).resolve() for facts in listed if facts.get("branch") == default)
    return bool(listed and "bare" in listed[0]), next(filter(git_dir_of, tops), None)


def _narrowed(start: str, among: Collection[str]) -> list[str]:
    return [start + path for path in among] if 0 < len(among) <= _FEW else [start or "."]


def _run(
    folder: Path, *arguments: str, lines: Iterable[str] | bytes = ()
) -> "subprocess.CompletedProcess[bytes] | None":
    given = lines if isinstance(lines, bytes) else os.fsencode("".join(f"{line}\n" for line in lines))
    try:
        return subprocess.run([*GIT, *arguments], cwd=folder, env=environment(), input=given, capture_output=True)
    except FileNotFoundError:
        return None
