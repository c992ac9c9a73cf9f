"""The journal's files as the audit reads them: checked where they are new, and otherwise only skimmed."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property

from gsd_journal.adapters.disk.event_files import EventFiles
from gsd_journal.domain.audit.redaction import Redactions
from gsd_journal.domain.core.envelope import Envelope
from gsd_journal.domain.core.items import PROJECT
from gsd_journal.engine.audit.comparison import EVENTS, Comparison
from gsd_journal.engine.core.branches import reverts
from gsd_journal.engine.core.findings import Finding
from gsd_journal.journal.store.codec import SealedEvent, TooNew, Unreadable
from gsd_journal.journal.store.masked_lines import require_honest
from gsd_journal.journal.store.upcasting import event_of
from gsd_journal.journal.sync import alterations, archive, event_file, signature_file
from gsd_journal.journal.sync.alterations import Alteration
from gsd_journal.journal.sync.archive import Archive
from gsd_journal.journal.sync.verification import key

_NAMED = 20


class Evidence:
    def __init__(self, folder: EventFiles, since: Comparison | None) -> None:
        self.folder, self.since = folder, since
        self._damage: list[Finding] = []
        names = folder.names()
        kept = {name for name in names if since and since.is_as_it_was(EVENTS + name)}
        self.examined = [each for name in sorted(names - kept) for each in self._checked(name)]
        """The events in the files that are new or have changed. Without a base, that is all."""
        self._replaced = list(self._as_they_were())
        self._gained = [record for data in (since.gained() if since else ()) for record in _readable(data)]
        """What the base has that came after the fork. A merge would put it beside the checkout's events."""
        self._records = records = [record for record, _ in self.examined]
        places = alterations.neighbours(records) | Redactions(records).places | set(map(key, self._replaced))
        self.earlier = Archive(sorted(kept), self._unchecked, places if kept else ())
        """The files that are as they were."""
        self._untouched = self.earlier.at_places
        self.held = alterations.by_place([*records, *self._untouched])
        """Those that were examined, with their neighbours and those that they redact."""
        own = [*(record for record, _ in self.earlier.of_item(PROJECT)), *records]
        self._own_redactions, self.redactions = Redactions(own), Redactions([*own, *self._gained])
        self._at_fork = alterations.by_place([*self._untouched, *self._replaced])
        self._on_base = alterations.by_place([*self._untouched, *self._replaced, *self._gained])

    @cached_property
    def new(self) -> list[Envelope]:
        """The events that were added, or masked, since the fork. One that was only packed again is not among them."""
        found = {(key(record), record.masked): record for record in self._records}.values()
        return [each for each in found if each.masked not in (was.masked for was in self._at_fork.get(key(each), ()))]

    def is_on_base(self, record: Envelope) -> bool:
        return any(each.hash == record.hash for each in self._on_base.get(key(record), ()))

    def findings(self) -> Iterator[Finding]:
        yield from self._damage
        merged = alterations.by_place([*self._records, *self._untouched, *self._gained])
        wrong = (
            *alterations.exposures(self._untouched, self._own_redactions),
            *alterations.exposures(self._records, self.redactions),
            *alterations.misfits(self._records, merged, self.redactions),
            *alterations.losses(self._replaced, self.held),
        )
        found = list({key(each.record): each for each in wrong}.values())  # of each event, the gravest
        yield from map(self._finding, found[:_NAMED])
        if found[_NAMED:]:
            yield Finding("journal", f"So it is with {len(found) - _NAMED:,} more events.", self._restore())

    def _finding(self, found: Alteration) -> Finding:
        record, problem = found
        event = f"The {record.type[:60]} by {record.actor[:60]!r} at {record.time} (command {record.command[:8]})"
        masking = "on this branch, run: git fetch && gsd replay && gsd commit"
        cure = masking if problem == alterations.EXPOSED else self._restore()
        if problem == alterations.REMOVED and self.since:
            cure += (
                "\nThat leaves their commands in force. If a revert is meant to take those back, commit the files and "
                f"run: {reverts.undoing(self.since.reverted)} && gsd commit"
            )
        return Finding("journal", f"{event} {problem}.", cure)

    def _restore(self) -> str:
        if not self.since:
            return f"restore its file from git's history: git log -- .gsd/{EVENTS}"
        deepen = "" if self.since.exact else f"if {self.since.name} has only moved on, fetch more history. Otherwise "
        return f"{deepen}restore the files: git checkout {self.since.fork[:12]} -- .gsd/{EVENTS}"

    def _fault(self, message: str, cure: str = "") -> None:
        self._damage.append(Finding("journal", message, cure or self._restore()))

    def _checked(self, name: str) -> list[SealedEvent]:
        try:
            events = event_file.parse(self.folder.read(name))
            for record, line in events:
                event_of(record)
                require_honest(record)
                archive.require_plain(record, line)
        except Unreadable as error:
            self._fault(f".gsd/{EVENTS}{name} is refused: {error}", "upgrade gsd-journal" * isinstance(error, TooNew))
            return []
        return events

    def _unchecked(self, name: str) -> bytes:
        with suppress(Unreadable):
            return self.folder.read(name)
        return b""

    def _as_they_were(self) -> Iterator[Envelope]:
        for path, data in self.since.replaced() if self.since else ():
            if data is None:
                self._fault(f".gsd/{path} has changed, and this clone lacks what it held.", "clone without --filter")
            elif path.endswith(signature_file.SUFFIX):
                if signature_file.parse(data) != signature_file.parse(self._unchecked(path.removeprefix(EVENTS))):
                    self._fault(f"The signature .gsd/{path} was removed or altered.")
            elif path.endswith(".jsonl"):
                try:
                    yield from (record for record, _ in event_file.parse(data))
                except TooNew:
                    self._fault(f".gsd/{path} has changed, and held a newer release's events.", "upgrade gsd-journal")
                except Unreadable:  # it was damaged then, and may have been mended
                    continue


def _readable(data: bytes) -> list[Envelope]:
    with suppress(Unreadable):
        return [record for record, _ in event_file.parse(data) if event_of(record)]
    return []
