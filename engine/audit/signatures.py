"""Who vouches for an event, by a set of signature files and a list of allowed signers."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, MutableMapping
from contextlib import suppress
from hashlib import sha256
from itertools import accumulate
from pathlib import Path

from gsd_journal.adapters.disk import files
from gsd_journal.adapters.disk.event_files import EventFiles
from gsd_journal.adapters.git import revisions, ssh_signatures
from gsd_journal.domain.audit import redaction
from gsd_journal.domain.core.envelope import Envelope
from gsd_journal.journal.store.codec import Unreadable
from gsd_journal.journal.sync import signature_file
from gsd_journal.journal.sync.signature_file import Signature

SIGNERS = "allowed_signers"
Covering = dict[str, list[Signature]]
"""By hash, the signatures that list it. None of them has been checked."""


def signers_at(gsd: Path, commit: str) -> str:
    return revisions.text_in(gsd, commit, SIGNERS).replace("\r\n", "\n")


def covering(names: Iterable[str], read: Callable[[str], bytes], records: Collection[Envelope]) -> Covering:
    wanted = {hash for record in records for hash in (record.hash, record.masked)}
    found: Covering = defaultdict(list)
    for name in sorted(signature_file.that_may_cover(names, records)):
        with suppress(Unreadable, OSError):
            if signature := signature_file.parse(read(name)):
                for hash in wanted.intersection(signature.hashes()):
                    found[hash].append(signature)
    return dict(found)


def covering_in(folder: EventFiles, records: Collection[Envelope]) -> Covering:
    return covering(files.names(folder.dirs.events), folder.read, records)


class Vouchers:
    def __init__(
        self, covering: Covering, signers: str, redactions: Iterable[Envelope], verdicts: MutableMapping[str, bool]
    ) -> None:
        """`verdicts` remembers what `ssh-keygen` has said under these signers."""
        self._covering, self._signers, self._verdicts = covering, signers, verdicts
        self._redactors: dict[str, set[str]] = defaultdict(set)
        self._digests: dict[Signature, str] = {}
        for record in redactions:
            for each in redaction.maskings(record):
                self._redactors[each.hash].add(record.actor)

    def of(self, record: Envelope) -> str | None:
        """The principal who vouches for a line as it stands: its actor or, if it is masked, a redactor."""
        if not record.masked:
            return self.author_of(record)
        return next(self._signers_of(record.masked, sorted(self._redactors[record.hash])), None)

    def author_of(self, record: Envelope) -> str | None:
        """The one who vouches for it as it was first written."""
        return next(self._signers_of(record.hash, [record.actor]), None)

    def is_listed(self, hash: str) -> bool:
        return hash in self._covering

    def _signers_of(self, hash: str, actors: Iterable[str]) -> Iterator[str]:
        """A principal covers its agents, as `ci` does `ci/mcp-1f`."""
        principals = [name for actor in actors for name in accumulate(actor.split("/", 7), "{}/{}".format)]
        for signature in self._covering.get(hash, ()) if self._signers else ():
            yield from (name for name in principals if self._verifies(signature, name))

    def _verifies(self, signature: Signature, principal: str) -> bool:
        if signature not in self._digests:
            self._digests[signature] = sha256(b"".join(signature)).hexdigest()
        if (key := f"{self._digests[signature]} {principal}") not in self._verdicts:
            self._verdicts[key] = ssh_signatures.verifies(*signature, self._signers, principal)
        return self._verdicts[key]
