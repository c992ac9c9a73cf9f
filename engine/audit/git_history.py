"""Where git keeps a secret, and how to rewrite that so that the journal stays whole.

The searching is done here and not by git, whose command line any user of the machine can read.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TypedDict

from gsd_journal.adapters.git import holdings, queries, revisions, traces
from gsd_journal.domain.audit.secret import Secret
from gsd_journal.domain.core import limits
from gsd_journal.domain.core.tokens import MASK
from gsd_journal.journal.store import masked_lines
from gsd_journal.journal.store.codec import SealedEvent, Unreadable
from gsd_journal.journal.sync import event_file

_MOST_DESCRIBED = 1000
_HASHES = 160
"""So much of a line's end holds the hashes that tell it from any other."""


class ExposedCommit(TypedDict):
    id: str
    subject: str
    in_message: bool
    """Its message holds the text. Otherwise only files that it brought do."""
    on_a_branch: bool
    """Otherwise only a stash, a reflog or another ref of this clone's has it."""


class GitHistory:
    """What any ref, any reflog or the index has under `.gsd/`."""

    def __init__(self, root: Path, secret: Secret) -> None:
        self._root, self._secret = root, secret
        self._committed, self._staged = list(traces.versions(root, ".gsd")), list(traces.staged(root, ".gsd"))
        self._holding: set[str] = set()
        self.events: dict[bytes, SealedEvent] = {}
        """By their lines, those that show the text. Some may be a branch's that this clone never took in."""
        if paths := {each.blob: each.path for each in (*self._committed, *self._staged)}:
            with holdings.reading(root, limits.JOURNAL_FILE) as content:
                for blob, path in paths.items():
                    self._search(blob, path, content(blob) or b"")

    def commits(self) -> list[ExposedCommit]:
        root, secret = self._root, self._secret
        bringing = {each.commit for each in self._committed if each.blob in self._holding}
        said = {commit: bool(secret.in_bytes.search(message)) for commit, message in traces.messages(root)}
        found = [commit for commit, in_message in said.items() if in_message or commit in bringing]
        subjects = {each.id: secret.masked(each.subject) for each in revisions.described(root, found[:_MOST_DESCRIBED])}
        tips = (queries.ask(root, "rev-parse", "--branches", "--remotes", "--tags") or "").split()
        shared = holdings.contained(root, found, tips)
        return [
            ExposedCommit(id=each, subject=subjects.get(each, ""), in_message=said[each], on_a_branch=each in shared)
            for each in found
        ]

    def staged(self) -> list[str]:
        """The paths at which the index has it, and no commit yet."""
        uncommitted = self._holding - {each.blob for each in self._committed}
        return [each.path for each in self._staged if each.blob in uncommitted]

    def purge_rules(self) -> Iterator[str]:
        """For git-filter-repo. Each event gets its masked line, since any other change would spoil its hash."""
        for record, line in self.events.values():
            if masked := masked_lines.masked(record, self._secret.ranges_in(record)):
                yield _rule(b"^.*" + re.escape(line[-_HASHES:]), masked[1])
        outside_events = rb'(?!.*"hash":"[0-9a-f]{64}"\}\r?$)'
        yield _rule(b"(?:%s)%s" % (self._secret.in_bytes.pattern, outside_events), MASK.encode())

    def _search(self, blob: str, path: str, data: bytes) -> None:
        if path.endswith(".jsonl") and self._secret.beginnings.in_bytes.search(data):
            with suppress(Unreadable):
                showing = {
                    line: (record, line) for record, line in event_file.parse(data) if self._secret.ranges_in(record)
                }
                self.events |= showing
                self._holding.update([blob] if showing else [])
        if self._secret.in_bytes.search(data):
            self._holding.add(blob)


def _rule(pattern: bytes, replacement: bytes) -> str:
    """In ASCII, and with no other arrow than its own."""
    found = re.sub(rb"[^ -~]", lambda byte: b"\\x%02x" % byte[0][0], pattern)
    put = re.sub(rb"[^ -~]|[\\>]", lambda byte: b"\\%03o" % byte[0][0], replacement)
    return f"regex:(?m){found.decode()}==>{put.decode()}"
