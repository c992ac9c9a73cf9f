"""What the trunk and the kept branches hold. Their files are read from git, each once."""

from collections.abc import Collection, Mapping
from contextlib import suppress

from gsd_journal.adapters.git import holdings
from gsd_journal.domain.core import limits
from gsd_journal.engine.core.branches import delivery, refs, revision
from gsd_journal.engine.core.branches.sighting import Sighting
from gsd_journal.engine.core.open_journal import Journal
from gsd_journal.journal.store.codec import Unreadable
from gsd_journal.journal.store.grounds import Ground
from gsd_journal.journal.sync.recount import Recount

_TRUNKS: tuple[Ground, ...] = ("trunk", "fetched")
Files = dict[str, str]
"""Names by object id."""


class Commits:
    def __init__(self, journal: Journal, recount: Recount) -> None:
        self.journal, self.recount, self.grounds = journal, recount, recount.grounds
        self.folder = journal.dirs.root
        self.refused: dict[str, Unreadable] = {}
        """By name, the files that could not be read."""
        self._withdrawn: dict[str, set[int]] = {}

    def follow(self, was: Sighting, now: Sighting) -> None:
        was = was if was.complete else Sighting()
        if was.tips != now.tips and now.tips:
            self._follow_trunk(was.tips, now.tips)
        if (was.tips, was.kept, was.elsewhere) != (now.tips, now.kept, now.elsewhere):
            self._follow_branches(now)

    def take_in(self, files: Files) -> dict[str, Collection[int]]:
        """By object id, the positions of each file's events."""
        found: dict[str, Collection[int]] = {blob: self._known(blob, name) for blob, name in files.items()}
        if unread := [blob for blob, held in found.items() if not held]:
            with holdings.reading(self.folder, limits.JOURNAL_FILE) as content:
                read = self.recount.read(unread, lambda blob: revision.content_or_refusal(content(blob)))
            self.refused |= {files[blob]: each for blob, each in read.items() if isinstance(each, Unreadable)}
            found |= {blob: each for blob, each in read.items() if isinstance(each, list)}
        return found

    def _follow_trunk(self, was: Mapping[str, str], now: Mapping[str, str]) -> None:
        """What the trunk has held counts for as long as the commit at which it was seen is in the trunk's history."""
        tips, names = now.values(), list[str]()
        rewritten = not was or len(holdings.contained(self.folder, was.values(), tips)) < len(set(was.values()))
        for kind in _TRUNKS if rewritten else ():
            sighted = self.grounds.keys(kind)
            standing = holdings.contained(self.folder, set(sighted.values()), tips)
            lost = [key for key, commit in sighted.items() if commit not in standing]
            self._withdrawn |= {key: self.grounds.of(kind, keys=[key]) for key in lost}
            self.recount.withdraw(kind, lost)
        for kind in _TRUNKS:
            if (tip := now.get(kind)) and (rewritten or tip != was.get(kind)) and not self._is_pulled(kind, now):
                files = revision.files_of(self.journal, tip, "" if rewritten else was.get(kind, ""))
                self._give(kind, files, tip)
                names += files.values()
        delivery.note_on_trunk(self.journal, names, only=rewritten)

    def _is_pulled(self, kind: Ground, tips: Mapping[str, str]) -> bool:
        """Then the local branch speaks for both."""
        both = kind == "fetched" and "trunk" in tips
        return both and bool(holdings.contained(self.folder, [tips[kind]], [tips["trunk"]]))

    def _follow_branches(self, now: Sighting) -> None:
        trunk, lent = next(iter(now.tips.values()), ""), refs.lent(self.journal)
        held: Files = {}
        for tip in set(now.kept.values()) - {trunk}:
            held |= revision.files_of(self.journal, tip, trunk)
        for tip in now.elsewhere:
            held |= {blob: name for blob, name in revision.files_of(self.journal, tip, trunk).items() if blob in lent}
        self.recount.withdraw("branch", self.grounds.keys("branch").keys() - held.keys())
        self._give("branch", held)
        if landed := {blob for blob in lent if self.grounds.of("trunk", keys=[blob])}:
            refs.set_lent(self.journal, lent - landed)

    def _give(self, kind: Ground, files: Files, seen: str = "") -> None:
        new = {blob: name for blob, name in files.items() if not self.grounds.has(kind, blob)}
        refused = self.journal.copy.refused()  # the user is told that those are left out, so they are
        self.refused |= {name: Unreadable(refused[name]) for name in refused.keys() & new.values()}
        found = self.take_in({blob: name for blob, name in new.items() if name not in refused})
        for blob, held in found.items():
            self.recount.give(kind, blob, held, seen)
        self.recount.carried([position for held in found.values() for position in held])

    def _known(self, blob: str, name: str) -> Collection[int]:
        """A file's events, if it was read before: from another commit, or from the checkout."""
        if held := self._withdrawn.get(blob) or self.grounds.of(*_TRUNKS, "branch", keys=[blob]):
            return held
        copy = self.journal.copy
        with suppress(Unreadable):
            if (listed := copy.positions_in(name)) and holdings.object_id(copy.files.read(name), blob) == blob:
                return listed
        return ()
