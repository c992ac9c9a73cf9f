"""Questions about git's history: what a revision holds, and which commits changed a path."""

import os
import re
from collections.abc import Collection, Iterable, Sequence
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from gsd_journal.adapters.git.queries import ask, insist, prefix
from gsd_journal.domain.core import limits
from gsd_journal.domain.core.envelope import timestamp
from gsd_journal.domain.core.errors import NotFound, Run

# A squash moves the trailers of the commits that it swallows into its body, indented or not.
_TRAILER = re.compile(r"^[ \t]*GSD-(?:Task|Unit|Milestone):[ \t]*(\S+)", re.MULTILINE | re.IGNORECASE)
_RENAME = re.compile(r"\nR\d+\0([^\0]*)\0")
_KEPT = ("--glob=refs/gsd/*", "--branches=milestone/*")
"""Where a milestone's own commits are, before a squash and after it."""


class Logged(NamedTuple):
    id: str
    time: str
    author: str
    subject: str
    units: list[str]
    """What its trailers name, as labelled when it was made."""
    former_path: str = ""
    """What the path that was asked about was called before this commit renamed it."""


def commit_of(folder: Path, revision: str) -> str | None:
    if "\0" in revision or revision.startswith(("-", "^")):
        return None
    found = ask(folder, "rev-parse", "--verify", "--quiet", "--end-of-options", revision)
    return found and (ask(folder, "rev-parse", "--verify", "--quiet", f"{found.strip()}^{{commit}}") or "").strip()


def require_commit(folder: Path, revision: str) -> str:
    if commit := commit_of(folder, revision):
        return commit
    raise NotFound(f"There is no branch or commit {revision[:100]}. See them with: ", Run("git branch --all"))


def unmerged_branches(folder: Path, most: int) -> list[str]:
    """Those that hold commits which HEAD lacks, here or at a remote, the latest first."""
    options = ("--no-merged=HEAD", "--sort=-committerdate", f"--count={most}", "--format=%(refname:short) %(symref)")
    listing = (ask(folder, "for-each-ref", *options, "refs/heads", "refs/remotes") or "").split("\n")
    return [name for name, _, target in (line.partition(" ") for line in listing) if name and not target]


def time_of(folder: Path, commit: str) -> str:
    """When it was committed."""
    seconds = insist(folder, "log", "-1", "--no-show-signature", "--format=%ct", commit, "--").strip()
    return timestamp(datetime.fromtimestamp(int(seconds or 0), UTC))


def ever_held(folder: Path, commit: str, path: str) -> bool:
    """Whether a commit, or one in its history, has this path."""
    asking = ("--literal-pathspecs", "rev-list", "-1", commit, "--", prefix(folder) + path)
    return bool((ask(folder, *asking) or "").strip())


def content(folder: Path, object_id: str) -> bytes:
    return os.fsencode(ask(folder, "cat-file", "blob", object_id) or "")


def text_in(folder: Path, commit: str, *names: str) -> str:
    """The first of these files of a folder that a commit has. It is empty if there is none, or it is too large."""
    for name in names:
        size = ask(folder, "cat-file", "-s", path := f"{commit}:{prefix(folder)}{name}")
        if size and int(size) <= limits.DOCUMENT:
            return content(folder, path).decode("utf-8-sig", errors="replace")
    return ""


def changing(folder: Path, path: str) -> list[Logged]:
    """The commits that changed a path, through renames, and those made for a unit on a branch that HEAD lacks."""
    relative, path = f"--relative={prefix(folder)}", prefix(folder) + path
    landed = _log(folder, "--follow", "--name-status", relative, "HEAD", "--", path)
    return landed + _log(folder, "--grep=GSD-", *_KEPT, "--not", "HEAD", "--", path)


def naming(folder: Path, units: Iterable[str]) -> list[Logged]:
    """The commits with a trailer that begins with one of these addresses."""
    patterns = [f"--grep=GSD-{key}: {unit}" for unit in units for key in ("Task", "Unit", "Milestone")]
    return _log(folder, "--fixed-strings", *patterns, "HEAD", *_KEPT, "--") if patterns else []


def described(folder: Path, commits: Sequence[str]) -> list[Logged]:
    """Those of these commits that this clone has."""
    return _log(folder, "--no-walk", "--ignore-missing", *commits, "--") if commits else []


def first_parent(folder: Path, commit: str) -> str:
    """As the commit itself names it, so also where a shallow clone ends. It is empty for a first commit."""
    found = re.match(r"tree \w+\nparent (\w+)", insist(folder, "cat-file", "commit", commit))
    return found[1] if found else ""


def merges_among(folder: Path, commits: Sequence[str]) -> set[str]:
    return set(_present(folder, commits, "--merges"))


def any_touches(folder: Path, commits: Sequence[str], path: str) -> bool:
    options = ("--stdin", "-r", "-m", "--root", "--name-only", "--no-commit-id", "--", prefix(folder) + path)
    present = _present(folder, commits)
    return bool(present and ask(folder, "--literal-pathspecs", "diff-tree", *options, lines=present))


def changes_more_than(folder: Path, commit: str, path: str) -> bool:
    """Whether it differs from its first parent outside this path."""
    trees = (first_parent(folder, commit) or "--root", commit)
    outside = f":(top,literal,exclude){prefix(folder)}{path}"
    return bool(ask(folder, "diff-tree", "-r", "--name-only", "--no-commit-id", *trees, "--", outside))


def _present(folder: Path, commits: Sequence[str], *options: str) -> list[str]:
    listing = ("rev-list", "--no-walk", "--ignore-missing", *options, "--stdin")
    return (ask(folder, *listing, lines=commits) or "").split() if commits else []


def changed_by_hand(top: Path, trailer: str, others: Iterable[str]) -> set[str]:
    """The paths that HEAD's own commits changed: not its merges, those with this trailer, or those of the others."""
    own = ("--no-merges", "--fixed-strings", "--invert-grep", f"--grep={trailer}", "--ignore-missing", "--stdin")
    commits = insist(top, "rev-list", *own, lines=["HEAD", *(f"^{each}" for each in others)]).split()
    listing = insist(top, "diff-tree", "--stdin", "-r", "-z", "--name-only", "--no-commit-id", lines=commits)
    return set(listing.split("\0")[:-1])


def last_change(file: Path, *options: str, head: str = "HEAD") -> str:
    """The commit in a history that last changed a file."""
    asking = ("--literal-pathspecs", "rev-list", "-1", *options, head, "--", prefix(file.parent) + file.name)
    return (ask(file.parent, *asking) or "").strip()


class Version:
    """What git knows of these bytes as a file's content, whatever that file holds by now."""

    def __init__(self, file: Path, data: bytes) -> None:
        self.file, self._data, self._path = file, data, prefix(file.parent) + file.name

    @cached_property
    def _blob(self) -> str:
        return (ask(self.file.parent, "hash-object", "--stdin", f"--path={self._path}", lines=self._data) or "").strip()

    def is_in(self, commit: str) -> bool:
        held = ask(self.file.parent, "rev-parse", "--quiet", "--verify", f"{commit}:{self._path}")
        return held is not None and held.strip() == self._blob

    def is_stored(self) -> bool:
        """As it is when git has brought the file itself."""
        return bool(self._blob) and ask(self.file.parent, "cat-file", "-e", self._blob) is not None

    def was_committed(self) -> bool:
        """On any branch, since a checkout writes its files before it moves HEAD."""
        finding = ("log", "-1", "--all", "--no-show-signature", "--format=%H", f"--find-object={self._blob}", "--")
        return self.is_stored() and (
            self.is_in("HEAD") or bool(ask(self.file.parent, "--literal-pathspecs", *finding, self._path))
        )


def adding(folder: Path, tip: str, below: str, files: Collection[str]) -> list[str]:
    """The commits, latest first, with which these files of a subfolder came onto a branch. Give names or object ids."""
    walk = ("--literal-pathspecs", "log", "--no-show-signature", "--first-parent", "-m", "--root", "--format=%H")
    asking = (*walk, "--raw", "--no-abbrev", "--no-renames", "--diff-filter=A", tip, "--", prefix(folder) + below)
    found, commit = [], ""
    for line in (ask(folder, *asking) or "").split("\n"):
        if not line.startswith(":"):
            commit = line or commit
        elif line.split()[3] in files or line.rpartition("/")[2] in files:
            found.append(commit)
    return list(dict.fromkeys(found))


def first_with(file: Path) -> str | None:
    """The oldest commit in which a file was as it is now."""
    folder, path = file.parent, prefix(file.parent) + file.name
    blob = (ask(folder, "hash-object", "--", path) or "").strip()
    finding = ("log", "--all", "--no-show-signature", "--format=%H", f"--find-object={blob}", "--", path)
    commits = (blob and ask(folder, "--literal-pathspecs", *finding)) or ""
    return next(reversed(commits.split()), None)


def _log(folder: Path, *arguments: str) -> list[Logged]:
    mark = os.urandom(8).hex()
    options = ("-z", "--no-show-signature", "--encoding=UTF-8", f"--format={mark}%H%x00%at%x00%an%x00%s%x00%B")
    found = []
    for entry in (ask(folder, "--literal-pathspecs", "log", *options, *arguments) or "").split(mark)[1:]:
        commit, seconds, author, subject, body, changes = entry.split("\0", 5)
        author, subject = (os.fsencode(text).decode(errors="replace") for text in (author, subject))
        renamed = _RENAME.match(changes)
        time = timestamp(datetime.fromtimestamp(int(seconds or 0), UTC))
        found.append(Logged(commit, time, author, subject, _TRAILER.findall(body), renamed[1] if renamed else ""))
        if changes.startswith("\nC"):  # it began as a copy, and the rest is another file's history
            break
    return found
