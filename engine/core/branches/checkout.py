"""What the root's checkout holds: its journal files, and a KNOWLEDGE.md that git brought."""

from collections.abc import Mapping
from functools import cached_property

from gsd_journal.adapters.git import holdings, queries
from gsd_journal.engine.core import knowledge_sync
from gsd_journal.engine.core.branches import stash
from gsd_journal.engine.core.branches.revision import EVENTS
from gsd_journal.engine.core.branches.sighting import Sighting
from gsd_journal.engine.core.open_journal import Journal
from gsd_journal.journal.store.grounds import OWN
from gsd_journal.journal.sync.recount import Recount


class Checkout:
    def __init__(self, journal: Journal, recount: Recount, seen: Sighting) -> None:
        self.journal, self.copy, self.recount, self.seen = journal, journal.copy, recount, seen
        self.folder = journal.dirs.root
        self.popped: set[int] = set()
        """The events in loose files that have come back, as from a stash."""

    def follow(self, *, head_moved: bool, retry: bool) -> None:
        """Take in the new files, and bring their grounds up to date. With `retry`, refused ones are read again."""
        copy, recount = self.copy, self.recount
        changed, left = copy.compare()
        names = {*changed, *(copy.refused() if retry else ())}
        replaced = copy.read(names, recount.read)
        recount.withdraw("checkout", replaced)
        copy.set_loose(replaced, False)
        present, grounded = copy.names(), recount.grounds.keys("checkout").keys()
        loose = copy.loose()
        self.popped = {at for name in names & loose for at in copy.positions_in(name) or ()}
        self._note_departures({name: held for name, held in left.items() if name in loose})
        if head_moved and loose & present:
            self._carried({name: copy.positions_in(name) or [] for name in loose & present & self._in_head})
        newcomers = {name: copy.positions_in(name) or [] for name in sorted(present - grounded - loose)}
        for name, held in newcomers.items():
            self._note_newcomer(name, held)
        if newcomers and loose & present:  # what a merge has brought need not be committed a second time
            copy.take_out({position for name in newcomers.keys() & self._in_head for position in newcomers[name]})
        if gone := grounded - present:  # a file that was only deleted by hand is still HEAD's
            recount.withdraw("checkout", gone - self._in_head)
        if not self.seen.stash:
            copy.set_loose(loose - present, False)
        self._follow_text()

    def _note_newcomer(self, name: str, held: list[int]) -> None:
        """A file that git does not track may be one of ours, of which a crash or a lost database left no note."""
        recount = self.recount
        if held and (recount.first or len(recount.grounds.among(held, *OWN)) == len(set(held))):
            if name not in self._tracked:
                recount.adopt(set(held) - recount.grounds.among(held, *OWN))
                self.copy.set_loose([name], True)
                return
            if recount.first and name in self._in_head:
                recount.carried(held)
        recount.give("checkout", name, held)

    def _note_departures(self, left: Mapping[str, list[int]]) -> None:
        """Loose files that a commit took away with it, as opposed to a stash or `git clean`."""
        if not (left and self.seen.head):
            return
        branches = (ref.commit for name, ref in (holdings.refs(self.folder) or {}).items() if "refs/heads/" in name)
        carriers = holdings.carriers(self.folder, EVENTS, self.seen.head, set(branches))
        self._carried({name: held for name, held in left.items() if name in carriers or name in self._in_head})
        commits = {commit for name in left for commit in carriers.get(name, ())}
        on_trunk = holdings.contained(self.folder, commits, self.seen.tips.values())
        for name, held in left.items():
            if holding := on_trunk & carriers.get(name, set()):  # it was reverted there before gsd saw it
                self.recount.give("trunk", name, held, min(holding))

    def _carried(self, files: Mapping[str, list[int]]) -> None:
        for name, held in files.items():
            self.recount.carried(held)
            self.recount.give("checkout", name, held)
        self.copy.set_loose(files, False)
        if files:
            self.recount.withdraw("checkout", files.keys() - self._in_head)
            stash.release(self.journal)

    def _follow_text(self) -> None:
        """What was read from a committed KNOWLEDGE.md counts where that commit does, or while git's text is there."""
        recount, seen = self.recount, self.seen
        if not (keys := recount.grounds.keys("text").keys()):
            return
        for commit in holdings.contained(self.folder, keys - {""}, seen.tips.values()):
            recount.give("trunk", commit, recount.grounds.of("text", keys=[commit]), commit)
            recount.withdraw("text", [commit])
        standing = holdings.contained(self.folder, keys - {""}, {seen.head, *seen.kept.values()} - {""})
        if "" in keys and not knowledge_sync.is_committed(self.journal):
            standing.add("")
        recount.withdraw("text", keys - standing)

    @cached_property
    def _in_head(self) -> set[str]:
        return set(holdings.files(self.folder, EVENTS, self.seen.head)) if self.seen.head else set()

    @cached_property
    def _tracked(self) -> set[str]:
        return set(queries.paths(self.journal.dirs.events, "ls-files") or ()) | self._in_head
