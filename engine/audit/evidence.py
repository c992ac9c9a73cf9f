"""The journal's files as the audit reads them: checked where they are new, and otherwise only skimmed."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property

from gsd_journal.adapters.disk.event_files import EventFiles
from gsd_journal.domain.audit import redaction
from gsd_journal.domain.core.envelope import Envelope
from gsd_journal.domain.core.items import PROJECT
from gsd_journal.engine.audit.comparison import EVENTS, Comparison
from gsd_journal.engine.core.findings import Finding
from gsd_journal.journal.store.codec import SealedEvent, TooNew, Unreadable
from gsd_journal.journal.store.masked_lines import require_honest
from gsd_journal.journal.store.upcasting import event_of
from gsd_journal.journal.sync import alterations, event_file, signature_file
from gsd_journal.journal.sync.alterations import Alteration
from gsd_journal.journal.sync.archive import Archive
from gsd_journal.journal.sync.verification import EventKey, key

_NAMED = 20


class Evidence:
    def __init__(self, folder: EventFiles, since: Comparison | None) -> None:
        self.folder, self.since = folder, since
        self._damage: list[Finding] = []
        names = folder.names()
        self._kept = {
            name for name in names if since and EVENTS + name in since.earlier and EVENTS + name not in since.changed
        }
        self.examined = [each for name in sorted(names - self._kept) for each in self._checked(name)]
        """The events in the files that are new or have changed. Without a base, that is all."""
        self._replaced = list(self._as_they_were())
        records = [record for record, _ in self.examined]
        redacted = {
            (each.stream, each.version)
            for record in self._redactions_in(records)
            for each in redaction.maskings(record)
        }
        places = alterations.neighbours(records) | redacted | set(map(key, self._replaced))
        self._untouched = [record for record, _ in self.earlier.at(places)]
        self._before = {key(record): record for record in (*self._untouched, *self._replaced)}

    @cached_property
    def earlier(self) -> Archive:
        """The files that are as they were."""
        return Archive(map(self._unchecked, sorted(self._kept)))

    @cached_property
    def new(self) -> list[Envelope]:
        """The events that were added, or masked, since the base. One that was only packed again is not among them."""
        found = {(key(record), record.masked): record for record, _ in self.examined}.values()
        return [record for record in found if not (was := self.before(record)) or was.masked != record.masked]

    @cached_property
    def redactions(self) -> list[Envelope]:
        records = [record for record, _ in (*self.earlier.of_item(PROJECT), *self.examined)]
        return list({record.hash: record for record in self._redactions_in(records)}.values())

    def before(self, record: Envelope) -> Envelope | None:
        """The event as the base has it."""
        return self._before.get(key(record))

    def at(self, place: EventKey) -> Envelope | None:
        """One of those that were examined, or that a redaction among them names."""
        return next(iter(self._held.get(place, ())), None)

    def findings(self) -> Iterator[Finding]:
        yield from self._damage
        redacted = redaction.ranges_by_hash(self.redactions)
        suspects = [record for record, _ in self.examined]
        suspects += [record for record in self._untouched if record.hash in redacted]
        lost = {key(each.record): each for each in alterations.losses(self._replaced, self._held)}
        wrong = {key(each.record): each for each in alterations.misfits(suspects, self._held, redacted)}
        found = list((wrong | lost).values())
        yield from map(self._finding, found[:_NAMED])
        if found[_NAMED:]:
            yield Finding("journal", f"So it is with {len(found) - _NAMED:,} more events.", self._restore())

    @cached_property
    def _held(self) -> alterations.Copies:
        return alterations.by_place([*(record for record, _ in self.examined), *self._untouched])

    def _finding(self, found: Alteration) -> Finding:
        exposed = found.problem == alterations.EXPOSED
        cure = "on this branch, run: gsd replay && gsd commit" if exposed else self._restore()
        return Finding("journal", f"{described(found.record)} {found.problem}.", cure)

    def _restore(self) -> str:
        if not self.since:
            return f"restore its file from git's history: git log -- .gsd/{EVENTS}"
        deepen = "" if self.since.exact else f"if {self.since.name} has only moved on, fetch more history. Otherwise "
        return f"{deepen}restore the files: git checkout {self.since.fork[:12]} -- .gsd/{EVENTS}"

    def _checked(self, name: str) -> list[SealedEvent]:
        try:
            events = event_file.parse(self.folder.read(name))
            for record, _ in events:
                event_of(record)
                require_honest(record)
        except Unreadable as error:
            cure = "upgrade gsd-journal" if isinstance(error, TooNew) else self._restore()
            self._damage.append(Finding("journal", f".gsd/{EVENTS}{name} is refused: {error}", cure))
            return []
        return events

    def _unchecked(self, name: str) -> bytes:
        with suppress(Unreadable):
            return self.folder.read(name)
        return b""

    def _as_they_were(self) -> Iterator[Envelope]:
        for path, data in self.since.replaced() if self.since else ():
            name = path.removeprefix(EVENTS)
            if data is None:
                message = f".gsd/{path} has changed, and this clone lacks what it held before."
                self._damage.append(Finding("journal", message, "clone without --filter"))
            elif name.endswith(".jsonl"):
                with suppress(Unreadable):  # it was damaged then, and may have been mended
                    yield from (record for record, _ in event_file.parse(data))
            elif name.endswith(signature_file.SUFFIX) and signature_file.parse(data) != signature_file.parse(
                self._unchecked(name)
            ):
                self._damage.append(
                    Finding("journal", f"The signature .gsd/{path} was removed or altered.", self._restore())
                )

    @staticmethod
    def _redactions_in(records: list[Envelope]) -> Iterator[Envelope]:
        return (record for record in records if record.type == redaction.TYPE)


def described(record: Envelope) -> str:
    return f"The {record.type[:60]} by {record.actor[:60]!r} at {record.time} (command {record.command[:8]})"
