"""Holding a checkout's documents against its own journal files, with no database."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from gsd_journal.adapters.disk import files, scaffold
from gsd_journal.adapters.disk.rendered_files import digest, only_formatted
from gsd_journal.adapters.git import queries
from gsd_journal.adapters.preferences import preference_files
from gsd_journal.domain.core import limits
from gsd_journal.domain.core.items import Milestone
from gsd_journal.engine.audit.evidence import Evidence
from gsd_journal.engine.core.findings import Finding
from gsd_journal.journal.store.codec import SealedEvent
from gsd_journal.journal.sync import excerpt
from gsd_journal.journal.sync.archive import Archive
from gsd_journal.journal.views.current import Views
from gsd_journal.journal.views.updater import views_of
from gsd_journal.projections import catalog
from gsd_journal.projections.catalog import Page

_STAMP = re.compile(rb"(?<=<!-- gsd:rules )[0-9a-f]{12}")
"""It says nothing, and a purge of git's history leaves it out of date."""
_REPORTS_WORK = re.compile(r"(milestones|phases)/.*-(ROADMAP|PLAN|SUMMARY|ASSESSMENT|VALIDATION)\.md")
_CURE = "on this branch, run gsd replay, or gsd import FILE to take an edit in; then gsd commit"


class Documents:
    def __init__(self, gsd: Path, evidence: Evidence) -> None:
        self._gsd, self._evidence, since = gsd, evidence, evidence.since
        self.count = 0
        """How many were compared."""
        self._placed = {each.item for each in evidence.new if each.type.endswith((".added", ".relocated"))}
        """The items that have asked for a label, which another may have lost to them."""
        self._changed = set(filter(_may_be_a_document, since.changed if since else files.walk(gsd)))

    def findings(self) -> list[Finding]:
        """With a base, only those are looked at that have changed since, or should have.

        They are first rendered from an excerpt of the journal. It takes the whole to find fault with one.
        """
        evidence = self._evidence
        if not evidence.since:
            return self._compare(_folded(evidence.examined), None)
        archive = evidence.earlier
        archive.add(evidence.examined)
        touched = excerpt.items_changed_by(archive, evidence.new)
        if not (touched or self._changed):
            return []
        uids = {*touched, *self._milestones_named(archive)}
        quick = any(path.lower().startswith("quick") for path in self._changed)
        if found := self._compare(_folded(excerpt.around(archive, uids, quick=quick)), touched):
            found = self._compare(_folded(archive.everything()), touched)
        return found

    def _compare(self, views: Views, touched: Collection[str] | None) -> list[Finding]:
        try:
            items = list(filter(None, map(views.remembered, touched or ())))
            placed = (each for each in items if each.uid in self._placed)
            rivals = (uid for each in catalog.rivals(views, placed) for uid in views.subtree(each.uid))
            due = catalog.pages_of(views, [*items, *filter(None, map(views.remembered, rivals))], related=True)
            if touched is None or not self._changed <= due.keys():
                others = catalog.pages_of(views, views.changed_after(-1)).items()
                due |= {path: page for path, page in others if touched is None or path in self._changed}
        finally:
            views.database.close()
        self.count = len(due)
        faults = (self._fault(due[path]) for path in sorted(due))
        return [*self._excusing_absent(filter(None, faults)), *self._strangers(sorted(self._changed - due.keys()))]

    def _fault(self, page: Page) -> tuple[str, str] | None:
        try:
            found = files.read(self._gsd / page.path, 4 * limits.PLANNED_DOCUMENT)
        except OSError as error:
            return page.path, f"cannot be read: {error.strerror}"
        if found is None:
            return None if page.text == catalog.STUB else (page.path, "is missing")
        found, text = (_STAMP.sub(b"", each) for each in (found, page.text.encode()))
        same = digest(found) == digest(text) or only_formatted(found, text.decode())
        return None if same else (page.path, "says otherwise than the journal")

    def _excusing_absent(self, faults: Iterable[tuple[str, str]]) -> Iterator[Finding]:
        """A document need not be there if the project does not commit it. But one that it did may not just go."""
        problems, start = dict(faults), queries.prefix(self._gsd)
        absent = {path for path, problem in problems.items() if problem == "is missing"}
        if absent and preference_files.stated(self._gsd, ("git", "journal_only")) is not True:
            absent -= self._changed
            absent = {
                path.removeprefix(start) for path in queries.ignored(self._gsd, [start + each for each in absent])
            }
        return (Finding("files", f".gsd/{path} {problems[path]}.", _CURE) for path in problems if path not in absent)

    def _strangers(self, paths: list[str]) -> Iterator[Finding]:
        """One that does not look like ours is somebody's own file, which is only worth knowing."""
        for path in paths:
            data = files.read(self._gsd / path, limits.DOCUMENT) if files.is_file(self._gsd / path) else None
            if data is not None and digest(data) != digest(catalog.STUB.encode()):
                ours = catalog.MARK in data or bool(_REPORTS_WORK.fullmatch(path))
                cure = _CURE if ours else "none needed, if it is your own"
                yield Finding("files", f".gsd/{path} is no document of the journal's.", cure, fault=ours)

    def _milestones_named(self, archive: Archive) -> list[str]:
        """Those in whose folders a document has changed and, beside a new one, those that asked for the same label."""
        firsts = ((uid, record) for uid in archive.of_kind(Milestone.kind) for record, _ in archive.of_item(uid)[:1])
        labels = {uid: str(record.data.get("label")) for uid, record in firsts}
        wanted = {part for path in self._changed for part in path.split("/")[:-1]}
        if not self._placed.isdisjoint(labels):
            wanted |= {label for label, count in Counter(labels.values()).items() if count > 1}
        return [uid for uid, label in labels.items() if label in wanted]


def _may_be_a_document(path: str) -> bool:
    return (
        path.lower().endswith(".md") and path not in preference_files.NAMES and not scaffold.is_runtime(f".gsd/{path}")
    )


def _folded(events: Iterable[SealedEvent]) -> Views:
    """Of an event's copies, a masked one."""
    ordered = sorted(events, key=lambda each: (each[0].order, bool(each[0].masked)))
    lines = {(record.stream, record.version): line for record, line in ordered}
    return views_of(enumerate(lines.values(), 1), "in .gsd/journal/events/")
