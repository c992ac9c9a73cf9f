"""Chosen commands as the files of a commit. Its documents are rendered from just the events that it will hold."""

from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from gsd_journal.adapters.disk import files
from gsd_journal.adapters.git import holdings, queries, revisions
from gsd_journal.domain.core import limits
from gsd_journal.domain.core.items import Item, Milestone
from gsd_journal.domain.core.merge3 import merge
from gsd_journal.domain.core.state import State
from gsd_journal.engine.core.branches import delivery, notices, revision
from gsd_journal.engine.git import planning_files, signing
from gsd_journal.engine.git.cargo.choice import Choice
from gsd_journal.engine.git.session import Session
from gsd_journal.engine.git.signing import Unsigned
from gsd_journal.journal.store.codec import Unreadable
from gsd_journal.journal.store.erasures import Erasures
from gsd_journal.journal.store.grounds import Ground
from gsd_journal.journal.sync import event_file
from gsd_journal.journal.views.at_moment import StateAtMoment
from gsd_journal.projections import catalog
from gsd_journal.projections.catalog import Page, Slot
from gsd_journal.projections.markdown.markup import normalise

_IN_GIT: tuple[Ground, ...] = ("trunk", "fetched", "branch")


class Cargo(NamedTuple):
    """Paths are relative to the top of a checkout."""

    as_in_root: list[str] = []
    written: dict[str, bytes] = {}
    untracked: list[str] = []
    """The generated documents that `git.journal_only` takes out of git."""
    unsigned: Unsigned = Unsigned([], {})


class Packing:
    """What is to be added to the commit `base`. Use it under the write lock."""

    def __init__(self, session: Session, choice: Choice, base: str) -> None:
        self.session, self.choice, self.base = session, choice, base
        self.journal = session.workspace.journal
        self._held = revision.files_of(self.journal, base)
        self._moment = revision.moment_of(self.journal, self._held)[0]

    def for_pull_request(self) -> Cargo:
        chosen = self.choice.for_pull_request(self._moment.later)
        if whose := notices.counted(self.journal, self.choice.note_riders(chosen)):
            self.session.notify(
                f"{self.choice.branch} takes along {whose} from outside it. If it is dropped, that stays in your plan."
            )
        return self._pack(chosen, edits=False)

    def for_merge(self) -> Cargo:
        return self._pack(self.choice.for_merge(self._moment.later), edits=self.choice.at_home)

    def _pack(self, chosen: set[int], *, edits: bool) -> Cargo:
        """With `edits`, a document that the root has for the same events goes as it is there, edited or formatted."""
        session, journal = self.session, self.journal
        as_in_root, slots = self._from_root(edits)
        written, masked = self._masked_files(chosen)
        written |= self._event_files(chosen)
        if not session.preferences.journal_only:
            state = self._state(chosen)
            for slot in {
                *slots,
                *self._slots(state, chosen | masked | (set() if edits else self._on_the_branch_alone())),
            }:
                if page := catalog.render(state, slot):
                    path, in_root = f"{session.plans}/{page.path}", journal.dirs.gsd / page.path
                    same = edits and (state is journal.views or page == catalog.render(journal.views, slot))
                    if same and files.is_file(in_root):
                        as_in_root.append(path)
                    else:
                        written[path] = self._with_typed_text(slot, page).encode()
        ignored = queries.ignored(session.git.top, [*as_in_root, *written])
        written = {path: data for path, data in written.items() if path not in ignored}
        untracked = planning_files.generated(session, self._in_base) if session.preferences.journal_only else []
        carried = chosen if any(map(session.is_journal, written)) else set()
        unsigned = signing.in_commit(session, self.base, lambda: set(self._moment.later) - carried)
        return Cargo(sorted(set(as_in_root) - ignored), written, untracked, unsigned)

    def _from_root(self, edits: bool) -> tuple[list[str], list[Slot]]:
        """The user's own files that the root has changed, and the slots of the documents that it has."""
        session, paths, slots = self.session, [], []
        for path in planning_files.newer_than(session, self.base, committed=self.choice.at_home):
            file = self.journal.written.get(inner := path.removeprefix(f"{session.plans}/"))
            if file and file.role is not None:
                slots.append(Slot(file.owner or "", file.role))
            elif (edits and not session.preferences.journal_only) if file else not inner.startswith("journal/"):
                paths.append(path)
        return paths, slots

    def _event_files(self, chosen: set[int]) -> dict[str, bytes]:
        """Claims and git steps alone are not worth a file."""
        log, unit = self.journal.log, self.choice.unit
        completion = delivery.completion_of(self.journal, unit) if isinstance(unit, Milestone) else ""
        unmarked = completion and completion not in delivery.marks(self._held.values())
        marking = set(log.positions(command=completion)) if unmarked else set()
        marking &= chosen | (marking - set(self._moment.later))
        if not (marking or log.positions(positions=chosen, quiet=False, last=1)):
            return {}
        folder, found = f"{self.session.plans}/journal/events", {}
        for name, held, data in event_file.new_files(log, chosen | marking):
            found[f"{folder}/{name if marking.isdisjoint(held) else delivery.marked(name, completion)}"] = data
        return found

    def _masked_files(self, chosen: set[int]) -> tuple[dict[str, bytes], set[int]]:
        """The base's files that show what the commit's redactions name, masked, and the positions of those events."""
        log, grounds, found = self.journal.log, self.journal.grounds, {}
        if all(each in self._moment.later and each not in chosen for each in log.binding_redactions()):
            return {}, set()
        erasures = Erasures(log)
        named = set(erasures.named())
        suspects = {blob for kind in _IN_GIT for blob in grounds.keys_of(kind, named)}
        known = {blob for kind in _IN_GIT for blob in grounds.keys(kind)}
        with holdings.reading(self.session.dirs.root, limits.JOURNAL_FILE) as content:
            for blob in self._held.keys() - (known - suspects):
                with suppress(Unreadable):
                    if new := event_file.with_lines(content(blob) or b"", erasures.masked):
                        found[f"{self.session.plans}/journal/events/{self._held[blob]}"] = new
        return found, named if found else set()

    def _on_the_branch_alone(self) -> set[int]:
        """What earlier commits have carried. Since then git may have joined their documents with the trunk's."""
        log, grounds = self.journal.log, self.journal.grounds
        unmerged = grounds.missing("trunk", log.head()).difference(self._moment.later)
        return unmerged - grounds.among(unmerged, "fetched")

    def _state(self, chosen: set[int]) -> State:
        views, log = self.journal.views, self.journal.log
        moment = self._moment._replace(later=set(self._moment.later) - chosen)
        differs = moment.foreign or log.positions(positions=moment.later, quiet=False, last=1)
        return StateAtMoment(views, log, moment) if differs else views

    def _slots(self, state: State, chosen: set[int]) -> Iterable[Slot]:
        log = self.journal.log
        uids = new = set(log.distinct("item", positions=chosen, quiet=False))
        while new := set(log.distinct("item", commands=new)) - uids:  # an undo's item is a command
            uids |= new
        items: list[Item] = list(filter(None, map(state.remembered, uids)))
        rivals = [uid for each in catalog.rivals(state, items) for uid in self.journal.views.subtree(each.uid)]
        items += filter(None, map(state.remembered, rivals))
        return catalog.slots_of(state, items, related=True)

    def _with_typed_text(self, slot: Slot, page: Page) -> str:
        """KNOWLEDGE.md keeps what was typed and committed on that branch, where no gsd has taken it in."""
        if slot != catalog.KNOWLEDGE:
            return page.text
        committed = normalise(revisions.text_in(self.session.dirs.root / ".gsd", self.base, page.path))
        before = catalog.render(self._state(set()), slot)
        stamped = before and before.text.split("\n")[:2] == committed.split("\n")[:2]
        return merge(before.text, page.text, committed) if before and stamped else page.text

    @cached_property
    def _in_base(self) -> list[str]:
        return [f"{self.session.plans}/{path}" for path in holdings.files(self.session.dirs.root, ".gsd", self.base)]
