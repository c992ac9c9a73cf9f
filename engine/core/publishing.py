"""From the journal to the files: the travelling copy first, then the documents that changed."""

from collections.abc import Callable, Container
from functools import cached_property
from typing import TYPE_CHECKING

from gsd_journal.adapters.disk import files
from gsd_journal.adapters.disk.rendered_files import digest
from gsd_journal.adapters.preferences.model import Preferences
from gsd_journal.domain.core.items import Document
from gsd_journal.engine.core import catch_up, knowledge_sync
from gsd_journal.engine.core.branches import sighting
from gsd_journal.engine.core.open_journal import Journal
from gsd_journal.engine.core.pending_render import PendingRender
from gsd_journal.engine.core.redactions import progress
from gsd_journal.projections import catalog
from gsd_journal.projections.catalog import Page, Slot
from gsd_journal.projections.documents import state_md

if TYPE_CHECKING:
    from gsd_journal.adapters.disk.drift import Drift

_NAMED = 3


class Publisher:
    """One round of writing, under the write lock. What fails is reported, and the next command tries it again."""

    def __init__(self, journal: Journal, preferences: Preferences) -> None:
        self.journal, self.preferences, self.notify = journal, preferences, journal.notify
        self._held: Container[str] = ()
        if sighting.last(journal).stash:
            from gsd_journal.engine.core.branches import stash

            self._held = stash.held(journal)
        self._stashed: dict[str, Slot] = {}
        """The documents that were not written because a stash holds them."""
        self.files, self._as_checked_out = journal.rendered_files(), progress.as_checked_out(journal)
        self._thorough = journal.pending.looks_at_every_file()
        self.failures: list[OSError] = []

    def publish(self, *, ordinary: bool, insist: bool = False) -> None:
        """Only an `ordinary` write brings a checkout that is behind up to date. `insist` overrules hand edits."""
        journal = self.journal
        unchanged = catch_up.git_fingerprint(journal) == journal.database.get_meta("signs")
        files.drop_swapped(journal.dirs.runtime)
        if ordinary and knowledge_sync.vanished(journal):
            journal.mark_pending(PendingRender.KNOWLEDGE)
        self._publish(ordinary, insist)
        if unchanged:  # or else git has been at work meanwhile, and the next command must look
            journal.database.set_meta("signs", catch_up.git_fingerprint(journal))

    def _publish(self, ordinary: bool, insist: bool) -> None:
        journal, self.files.for_a_read = self.journal, not ordinary
        checkpoint, head = journal.log.rendered(), journal.log.last_visible()
        behind, fresh = journal.copy.lacks_work(checkpoint), journal.copy.lacks_work(head, after=checkpoint)
        operation = journal.dirs.busy()
        whole = ordinary and not operation and PendingRender.EVERYTHING in journal.pending.due(ordinary=True)
        if ordinary and (behind or self._shows_fetched(checkpoint)):
            self._note_what_is_lacking()
            whole = not operation
        if fresh or (whole and journal.copy.lacks_work(head, fetched=True)):  # claims alone must not dirty the tree
            self._attempt(lambda: journal.copy.export(0 if ordinary and not operation else checkpoint, fetched=whole))
        changing = ordinary or fresh or PendingRender.PULLED in journal.pending
        self._attempt(lambda: journal.copy.mask_exposed(committed_too=changing and not operation))
        if operation:
            if ordinary:
                self.notify(f"The documents will follow with the first command after the {operation}.")
            return
        if PendingRender.RECOUNTED in journal.pending:
            from gsd_journal.engine.core.branches import leftovers

            self._attempt(leftovers.clear_away, journal, self._write)
            journal.set_pending(journal.pending & ~PendingRender.RECOUNTED)
        free = ordinary or self.preferences.git.journal_only
        if not (free or fresh) and journal.copy.lacks_work(checkpoint, fetched=True):
            # Documents of another branch's work, or a stash's, would stop git from going back to it.
            postpone(journal)
            journal.set_pending(journal.pending.put_off(behind=behind))
        # With part of the journal refused, a read would only take that part out of the committed documents.
        elif ordinary or not journal.copy.refused():
            due = journal.pending.due(ordinary=ordinary)
            self._documents(checkpoint, due, insist, waiting=free or fresh or bool(due))
            if not self.failures:
                journal.log.set_rendered(head)
                if due:
                    journal.set_pending(journal.pending & ~due)
        self._attempt(self.files.write_untracked, "STATE.md", state_md.render(journal.views, self.preferences.policy()))
        if self.failures:
            error = self.failures[0]
            self.notify(
                f"The journal is safe, but {error.filename2 or error.filename or 'a file'} could not be written "
                f"({error.strerror}). Once that is put right, any command brings the files up to date."
            )

    @cached_property
    def _drift(self) -> "Drift":
        from gsd_journal.adapters.disk.drift import Drift

        drift = Drift(str(self.journal.dirs.gsd), self.journal.database, thorough=self._thorough)
        self.files.suspects = drift.files
        return drift

    def _drifted(self) -> list[Slot]:
        return list(map(Slot._make, self._drift.files.values()))

    def _note_what_is_lacking(self) -> None:
        """As after a pull of the events that the checkout lacks. But each file that differs is due, prose too."""
        journal, views = self.journal, self.journal.views
        lacking = map(views.remembered, journal.log.distinct("item", positions=journal.copy.unsent(), quiet=False))
        journal.written.add_due([*catalog.slots_of(views, filter(None, lacking), related=True), *self._drifted()])
        journal.mark_pending(PendingRender.PULLED | PendingRender.RELATED)

    def _shows_fetched(self, checkpoint: int) -> bool:
        """Whether a document that is to be written would tell of fetched events. Then those are written out too."""
        journal, views = self.journal, self.journal.views
        if self.preferences.git.journal_only or not journal.copy.lacks_work(checkpoint, fetched=True):
            return False
        uids = journal.log.distinct("item", positions=journal.log.aside.ahead(), quiet=False)
        fetched = filter(None, map(views.remembered, uids))
        theirs = {slot for item in fetched for slot in catalog.affected(views, item)}
        ours = {slot for item in views.changed_after(checkpoint) for slot in catalog.affected_or_related(views, item)}
        ours.update(map(Slot._make, journal.written.due()))
        ours.update([catalog.KNOWLEDGE] if PendingRender.KNOWLEDGE in journal.pending else ())
        return not theirs.isdisjoint([*ours, *(self._drifted() if journal.pending.compares_files() else ())])

    def _documents(self, checkpoint: int, due: PendingRender, insist: bool, *, waiting: bool) -> None:
        """Write those of the changed items and, with `waiting`, those that a recount or a stash has left due."""
        journal, views, everything = self.journal, self.journal.views, PendingRender.EVERYTHING in due
        related = PendingRender.RELATED in journal.pending
        if everything:
            from gsd_journal.journal.views.whole import WholeViews

            views = WholeViews(views)
            slots = dict.fromkeys(catalog.slots_of(views, views.items()))
        else:
            slots = dict.fromkeys(catalog.slots_of(views, views.changed_after(checkpoint), related=related))
        slots |= dict.fromkeys(left := list(map(Slot._make, journal.written.due())) if waiting else [])
        if PendingRender.KNOWLEDGE in due:
            slots[catalog.KNOWLEDGE] = None
        moving = everything or (related and bool(slots))
        drifted = self._drifted() if due.compares_files() else []
        with self.files.in_bulk():
            for slot in slots:
                if page := catalog.render(views, slot):
                    if moving:
                        journal.written.vacate(slot, page.path)
                    self._write(slot, page, insist)
        if due.compares_files():
            self._mend_drift([slot for slot in drifted if slot not in slots])
            if not journal.copy.refused():
                self._adopt_leftovers()
                self._drift.remember()
        if moving or due.compares_files():
            self._clear_vacated()
        if left and not self.failures:
            journal.written.clear_due()
        journal.written.add_due(self._stashed.values())
        self._report(ordinary=not self.files.for_a_read)

    def _clear_vacated(self) -> None:
        """Where no document belongs any longer. What git tracks becomes a stub, as deleting it could conflict."""
        vacated, stub = self.journal.written.paths_of((None, None)), digest(catalog.STUB.encode())
        if fresh := [path for path in vacated if self.files.last_digest(path) != stub]:
            from gsd_journal.engine.core.branches import leftovers

            self._attempt(leftovers.delete_untracked, self.journal, fresh)
        for path in self.journal.written.paths_of((None, None)):
            self._attempt(self.files.write, path, catalog.STUB, (None, None))

    def _report(self, *, ordinary: bool) -> None:
        if self.files.replaced_committed and (replaced := self._unexplained()):
            self.notify(
                f"Wrote {_named(replaced)} again from the journal. The committed text differed, as it does "
                "after a merge. If somebody had edited it, git keeps that text, and gsd import can take it in."
            )
        if self._stashed and ordinary:
            self.notify(
                f"A stash holds {_named(list(self._stashed))}, and git would not pop it over a newer version. So that "
                "is written once the stash is popped or dropped. Do either before you commit the plan."
            )

    def _unexplained(self) -> list[str]:
        """The replaced documents that were not simply what their own commit's events say."""
        from gsd_journal.engine.core.branches import revision
        from gsd_journal.journal.views.at_moment import StateAtMoment

        journal, found = self.journal, []
        head = sighting.last(journal).head
        moment = revision.moment_of(journal, revision.files_of(journal, head) if head else {})[0]
        state = StateAtMoment(journal.views, journal.log, moment)
        for path, ((owner, role), committed) in self.files.replaced_committed.items():
            page = catalog.render(state, Slot(owner or "", role)) if role else None
            found += [] if page and digest(page.text.encode()) == committed else [path]
        return found

    def _write(self, slot: Slot, page: Page, insist: bool = False) -> None:
        page = page._replace(text=self._as_checked_out(page.text))
        if page.path in self._held and not insist:
            self._stashed[page.path] = slot
        elif slot == catalog.KNOWLEDGE:
            self._attempt(knowledge_sync.write, self.journal, self.files, page, insist)
        else:
            self._attempt(lambda: self.files.write(page.path, page.text, slot, insist=insist))

    def _mend_drift(self, drifted: list[Slot]) -> None:
        """Put right what git has changed. A change to someone's prose stays, unless it looks like a merge's work."""
        views, returned = self.journal.views, self.journal.copy.returned(forget=True)
        again = views.changed_after(returned - 1) if returned and drifted else ()
        merged = {slot for item in again for slot in catalog.affected(views, item)}
        for slot in drifted:
            if page := catalog.render(views, slot):
                own = page.verbatim and slot not in merged and files.is_file(self.journal.dirs.gsd / page.path)
                prose = own and self.files.read(page.path)
                if not prose or catalog.MARK in prose or self._joins_versions(slot, page, prose):
                    self._write(slot, page)

    def _joins_versions(self, slot: Slot, page: Page, prose: bytes) -> bool:
        """Whether the file has gained lines, but none that the journal has not seen in this document."""
        held = self.journal.views.named(Document, slot.role, slot.owner, gone=True)
        texts = (record.data.get("text", "") for record in (self.journal.log.of_item(held.uid) if held else ()))
        lines, rendered = prose.splitlines(), page.text.encode().splitlines()
        seen = {*rendered, *(line for text in texts for line in text.encode().splitlines())}
        return len(lines) > len(rendered) and seen.issuperset(lines)

    def _adopt_leftovers(self) -> None:
        """Git brings another clone's documents under the labels they had there. What lost its label is obsolete."""
        saved = None
        for path in self._drift.unknown():
            data = self.files.read(path) or b""
            if catalog.MARK not in data:
                saved = saved or {digest(each.text.encode()) for each in self.journal.views.each(Document, None)}
                if not saved & {digest(data), digest(data.partition(b"\n---\n\n")[2])}:
                    continue
            if path in self.files.committed or digest(data) == digest(catalog.STUB.encode()):
                self.files.remember(path, digest(data), (None, None))

    def _attempt(self, action: Callable[..., None], *arguments: object) -> None:
        try:
            action(*arguments)
        except OSError as error:
            self.failures.append(error)


def postpone(journal: Journal) -> None:
    """Leave the documents of the new events, and those events' file, to the next write."""
    changed = journal.views.changed_after(journal.log.rendered())
    journal.written.add_due(slot for item in changed for slot in catalog.affected_or_related(journal.views, item))
    journal.log.set_rendered(journal.log.last_visible())


def _named(paths: list[str]) -> str:
    return ", ".join(f".gsd/{path}" for path in paths[:_NAMED]) + (", …" if paths[_NAMED:] else "")
