"""The checkout that is audited, and how its `.gsd/` differs from the commit that it grew from."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from gsd_journal.adapters.git import holdings, queries, revisions
from gsd_journal.domain.core import limits
from gsd_journal.domain.core.errors import NotFound, Run

EVENTS = "journal/events/"


class Comparison:
    """Paths are relative to `.gsd/`."""

    def __init__(self, checkout: Path, base: str) -> None:
        self._checkout, self.name = checkout, base
        if not (commit := revisions.commit_of(checkout, base)):
            raise NotFound(
                f"There is no branch or commit {base[:100]} in this clone. A checkout for CI may lack it. Run: ",
                Run("git fetch origin BRANCH:refs/remotes/origin/BRANCH"),
            )
        self.base = commit
        found = queries.ask(checkout, "merge-base", commit, "HEAD")
        self.fork = (found or commit).strip()
        """What the base has gained since this commit is not missing from the checkout."""
        self.exact = bool(found) or commit == revisions.first_parent(checkout, "HEAD")
        """Otherwise the history is too shallow to tell that commit, and the base stands in for it."""

    @cached_property
    def earlier(self) -> dict[str, str]:
        """The object ids of the journal's files and signatures at the fork."""
        return {
            EVENTS + name: blob
            for name, blob in holdings.files(self._checkout, f".gsd/{EVENTS[:-1]}", self.fork).items()
        }

    @cached_property
    def changed(self) -> set[str]:
        """What was added, changed or deleted since, in a commit or only in the checkout."""
        start = f"{queries.prefix(self._checkout)}.gsd/"
        between = ("diff-tree", "-r", "-z", "--name-only", "--no-renames", self.fork, "HEAD")
        since = ("status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=all")
        committed, uncommitted = (
            queries.insist(self._checkout, "--literal-pathspecs", *asking, "--", start).split("\0")[:-1]
            for asking in (between, since)
        )
        return {path.removeprefix(start) for path in (*committed, *(entry[3:] for entry in uncommitted))}

    def is_as_it_was(self, path: str) -> bool:
        return path in self.earlier and path not in self.changed

    @cached_property
    def later(self) -> dict[str, str]:
        """By name, the object ids of the journal's files and signatures that the base has gained since the fork."""
        return holdings.files(self._checkout, f".gsd/{EVENTS[:-1]}", self.base, since=self.fork)

    @cached_property
    def reverted(self) -> list[str]:
        """The commits that had brought the journal files which are gone or changed."""
        blobs = {self.earlier[path] for path in self.changed & self.earlier.keys()}
        return revisions.adding(self._checkout, self.fork, f".gsd/{EVENTS[:-1]}", blobs)

    def gained(self) -> Iterator[bytes]:
        with holdings.reading(self._checkout, limits.JOURNAL_FILE) as content:
            yield from (content(blob) or b"" for name, blob in self.later.items() if name.endswith(".jsonl"))

    def replaced(self) -> Iterator[tuple[str, bytes | None]]:
        """The journal's files and signatures that have changed or gone, as they were. A partial clone may lack one."""
        with holdings.reading(self._checkout, limits.JOURNAL_FILE) as content:
            yield from ((path, content(self.earlier[path])) for path in sorted(self.changed & self.earlier.keys()))
