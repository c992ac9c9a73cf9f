"""Who vouches for an event, by a set of signature files and a list of allowed signers."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from functools import cache
from hashlib import sha256
from itertools import accumulate
from pathlib import Path

from gsd_journal.adapters.disk import files
from gsd_journal.adapters.disk.event_files import EventFiles
from gsd_journal.adapters.git import holdings, revisions, ssh_signatures
from gsd_journal.domain.audit.redaction import Redactions
from gsd_journal.domain.core import limits
from gsd_journal.domain.core.envelope import Envelope
from gsd_journal.journal.store.codec import Unreadable
from gsd_journal.journal.sync import signature_file
from gsd_journal.journal.sync.signature_file import Signature, entry

SIGNERS = "allowed_signers"
Covering = dict[str, dict[str, Signature]]
"""By entry, the signatures that list it, by their files' names. None of them has been checked."""


def signers_at(gsd: Path, commit: str) -> str:
    return revisions.text_in(gsd, commit, SIGNERS).replace("\r\n", "\n")


def covering(names: Iterable[str], read: Callable[[str], bytes], records: Collection[Envelope]) -> Covering:
    wanted = set(map(entry, records))
    found: Covering = defaultdict(dict)
    for name in sorted(signature_file.that_may_cover(names, records)):
        with suppress(Unreadable, OSError):
            if signature := signature_file.parse(read(name)):
                for listed in wanted.intersection(signature.entries()):
                    found[listed][name] = signature
    return dict(found)


def covering_in(folder: EventFiles, records: Collection[Envelope]) -> Covering:
    return covering(files.names(folder.dirs.events), folder.read, records)


def covering_among(root: Path, blobs: Mapping[str, str], records: Collection[Envelope]) -> Covering:
    """In files that git has, each by its name with its object id."""
    with holdings.reading(root, limits.JOURNAL_FILE) as content:
        return covering(blobs, lambda name: content(blobs[name]) or b"", records)


class Vouchers:
    def __init__(self, covering: Covering, signers: str, redactions: Redactions, verdicts: dict[str, bool]) -> None:
        """`verdicts` remembers what `ssh-keygen` has said under these signers."""
        self._covering, self._signers, self._redactions, self._verdicts = covering, signers, redactions, verdicts
        self._digest = cache(lambda signature: sha256(b"".join(signature)).hexdigest())

    def of(self, record: Envelope) -> str | None:
        """The principal who vouches for a line as it stands: its actor or, if it is masked, its redactor."""
        vouching = self._redactions.giving(record) if record.masked else [record]
        return next(filter(None, (self.author_of(each) for each in vouching if not each.masked)), None)

    def author_of(self, record: Envelope) -> str | None:
        """The one who vouches for it as it was first written. A principal covers its agents, as `ci` does `ci/1`."""
        principals = list(accumulate(record.actor.split("/", 7), "{}/{}".format))
        listing = self._covering.get(entry(record), {}).values() if self._signers else ()
        return next((name for signature in listing for name in principals if self._verifies(signature, name)), None)

    def is_listed(self, record: Envelope) -> bool:
        return entry(record) in self._covering

    def _verifies(self, signature: Signature, principal: str) -> bool:
        """One that fails is asked about as a whole, so that a heap of false ones is not tried for every name."""
        verdicts, digest = self._verdicts, self._digest(signature)
        if (key := f"{digest} {principal}") not in verdicts and verdicts.get(digest, True):
            verdicts[key] = ssh_signatures.verifies(*signature, self._signers, principal)
            if digest not in verdicts:
                verdicts[digest] = verdicts[key] or ssh_signatures.is_genuine(*signature, self._signers)
        return verdicts.get(key, False)
