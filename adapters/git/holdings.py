"""Which files the refs and commits of a repository hold. A question that git cannot answer is an error, never "none".

`folder` is one in a checkout. Files are those in its subfolder `below`, and their names are relative to that.
"""

import subprocess
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from gsd_journal.adapters.git import queries
from gsd_journal.adapters.git.layout import top_of
from gsd_journal.adapters.git.queries import ask, insist, prefix

_RECENT = 500
"""How many of HEAD's last positions are searched for a file."""
_CHUNK = 1 << 20


class Ref(NamedTuple):
    commit: str
    leads_to: str
    """For a symbolic ref, the ref that it names."""
    upstream: str
    is_head: bool
    checkout: str
    """The top of the worktree that has it."""


def refs(folder: Path) -> dict[str, Ref] | None:
    """The branches, the remote-tracking branches and the stash. Nothing if git is not installed."""
    fields = "%(refname)%00%(objectname)%00%(symref)%00%(upstream)%00%(HEAD)%00%(worktreepath)%00"
    listing = ask(folder, "for-each-ref", f"--format={fields}", "refs/heads", "refs/remotes", "refs/stash")
    if listing is None:
        return None
    rows = (row.split("\0") for row in listing.split("\0\n")[:-1])
    return {name: Ref(commit, to, upstream, head == "*", top) for name, commit, to, upstream, head, top in rows}


def files(folder: Path, below: str, commit: str, *, since: str = "") -> dict[str, str]:
    """The object id of each such file in a commit; with `since`, of those that differ from that commit's."""
    start = f"{prefix(folder)}{below}/"
    if since:
        options = ("-r", "-z", "--no-renames", "--diff-filter=AMT")
        fields = insist(folder, "--literal-pathspecs", "diff-tree", *options, since, commit, "--", start).split("\0")
        rows = ((*change.split()[1::2], path) for change, path in zip(fields[::2], fields[1::2], strict=False))
    else:
        entries = insist(folder, "--literal-pathspecs", "ls-tree", "-r", "-z", commit, "--", start).split("\0")[:-1]
        rows = ((*entry.partition("\t")[0].split()[::2], entry.partition("\t")[2]) for entry in entries)
    return {path.removeprefix(start): blob for mode, blob, path in rows if mode.startswith("100")}


def contained(folder: Path, commits: Collection[str], tips: Collection[str]) -> set[str]:
    """Those of these commits that are in the history of one of the tips."""
    if not (others := set(commits) - set(tips)) or not tips:
        return set(commits) - others
    listing = ("rev-list", "--ignore-missing", "--stdin")
    present = set(insist(folder, *listing, "--no-walk", lines=others).split())
    outside = insist(folder, *listing, lines=[*present, *(f"^{tip}" for tip in tips)]).split() if present else ()
    return (present - set(outside)) | (set(commits) - others)


def carriers(folder: Path, below: str, head: str, branches: Collection[str]) -> dict[str, set[str]]:
    """For each file that `head` lacks, the commits that hold it among these tips and HEAD's last positions."""
    recent = (ask(folder, "rev-list", "--walk-reflogs", f"--max-count={_RECENT}", "HEAD", "--") or "").split()
    options = ("--stdin", "-r", "-z", "--raw", "--no-renames", "--diff-filter=A")
    pairs = [f"{commit} {head}" for commit in {*recent, *branches} - {head}]
    start, commit = f"{prefix(folder)}{below}/", ""
    fields = iter(insist(folder, "--literal-pathspecs", "diff-tree", *options, "--", start, lines=pairs).split("\0"))
    found: dict[str, set[str]] = {}
    for field in fields:
        if field.startswith(":"):
            found.setdefault(next(fields).removeprefix(start), set()).add(commit)
        else:
            commit = field
    return found


def has_content_of(file: Path) -> bool:
    """Whether git holds a file's present text, as it does when it has brought the file itself."""
    blob = (ask(file.parent, "hash-object", "--", prefix(file.parent) + file.name) or "").strip()
    return bool(blob) and ask(file.parent, "cat-file", "-e", blob) is not None


def object_id(data: bytes, like: str) -> str:
    """What git calls a file with this content, in the repository that the id `like` is from."""
    import hashlib

    return hashlib.new("sha1" if len(like) == 40 else "sha256", b"blob %d\0%s" % (len(data), data)).hexdigest()


@contextmanager
def reading(folder: Path, limit: int) -> Iterator[Callable[[str], bytes | None]]:
    """What gives a file by its object id: nothing if it is larger than the limit, or not in this clone."""
    options = {"cwd": top_of(folder), "env": queries.environment(), "stderr": subprocess.DEVNULL}
    pipe = subprocess.PIPE
    with subprocess.Popen([*queries.GIT, "cat-file", "--batch"], stdin=pipe, stdout=pipe, **options) as git:  # type: ignore[call-overload]

        def content(blob: str) -> bytes | None:
            if git.poll() is not None:
                return None
            git.stdin.write(f"{blob}\n".encode())
            git.stdin.flush()
            header = git.stdout.readline().split()
            if len(header) != 3:
                return None
            if (size := int(header[2])) <= limit:
                return bytes(git.stdout.read(size + 1)[:-1])
            for start in range(0, size + 1, _CHUNK):
                git.stdout.read(min(_CHUNK, size + 1 - start))
            return None

        yield content
