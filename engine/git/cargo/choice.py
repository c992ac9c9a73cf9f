"""Choosing commands by whose they are, whatever branch the root is on. Call these under the write lock."""

from collections.abc import Collection, Iterable
from pathlib import Path

from gsd_journal.adapters.git import checkouts
from gsd_journal.domain.core.errors import Run
from gsd_journal.domain.core.items import PROJECT, Decision, Requirement, Unit
from gsd_journal.domain.git.steps import Worktree
from gsd_journal.engine.core.branches import notices, revision, sighting
from gsd_journal.engine.core.writer import place_name
from gsd_journal.engine.git.repository import Repository
from gsd_journal.engine.git.results import Declined
from gsd_journal.journal.store.grounds import ACCEPTED, OWN
from gsd_journal.journal.sync.foundations import commands_at, foundations
from gsd_journal.journal.sync.own_events import note_own

_LEFT_OVER = "left over"


class Choice:
    """For one branch: a milestone's, a worktree's, or one that the user has checked out in a worktree of theirs."""

    def __init__(
        self, repository: Repository, branch: str, target: str, checkout: Path | None, unit: Unit | None
    ) -> None:
        self.repository, self.branch, self.unit = repository, branch, unit
        self.at_home = repository.git.branch() in {branch, target} - {""}
        """The root is on the branch or on its target, so what it holds is no stranger's."""
        self.journal = journal = repository.workspace.journal
        self.log, self.grounds = journal.log, journal.grounds
        with journal.database.transaction():
            note_own(self.log, journal.streams())
        self._places = {ascii(branch), *([place_name(repository.dirs, checkout)] if checkout else [])}
        self._places |= self._worktrees_in(unit) if unit else set()

    def own_work(self) -> set[int]:
        """The commands made for its milestone or in its worktree. A branch that is only looked at has none."""
        found = self.grounds.of("made", keys=self._places) | (self._about(self.unit) if self.unit else set())
        return self._trusted(self._whole(found))

    def others_work(self) -> set[int]:
        """What has been done in other worktrees and for other unmerged milestones, whose code is elsewhere."""
        repository, views = self.repository, self.journal.views
        seen = sighting.last(self.journal)
        places = {place_name(repository.dirs, each.top / repository.inner) for each in checkouts.listed(repository.git)}
        places |= set(map(ascii, seen.kept))
        own_files = revision.files_of(self.journal, seen.kept[self.branch]) if self.branch in seen.kept else {}
        found = self.grounds.of("branch", keys=self.grounds.keys("branch").keys() - own_files.keys())
        found -= self.grounds.among(found, "trunk") | self.grounds.of("branch", keys=own_files)
        for each in views.each(Worktree, None, status=("open",)):
            unit = views.get(each.parent)
            if each.branch in seen.kept and each.branch != self.branch and isinstance(unit, Unit):
                found |= self._since(each.uid, self._about(unit))
                places |= self._worktrees_in(unit)
        return self._whole(found | self.grounds.of("made", keys=places - self._places)) - self.own_work()

    def for_pull_request(self, lacking: Collection[int]) -> set[int]:
        """Its own work, and what the last `gsd sync` found left over."""
        last = self.journal.database.get_meta(_LEFT_OVER) or 0
        left_over = self.unsent(position for position in self.grounds.of(*OWN) if position <= last)
        return self.completed(self.own_work() | left_over.intersection(lacking), lacking)

    def unsent(self, positions: Iterable[int]) -> set[int]:
        """Those of these that no branch holds, and that are no other branch's to send."""
        found = set(positions)
        found -= self.grounds.among(found, "trunk", "fetched", "branch")
        return found and found - self.others_work()

    def note_riders(self, going: Collection[int]) -> set[int]:
        """Give what of a commit only rides along, and have that outlast the branch.

        So does what was planned of a milestone before it had a branch.
        """
        own = done_here = self.own_work()
        if self.unit and (records := self.journal.views.lines(Worktree, self.unit.uid, last=1)):
            done_here = self._since(records[0].uid, own) | self.grounds.of("made", keys=self._places)
        riders = self.grounds.among(going, "uncarried") - done_here
        new = riders | (self.grounds.of("riding") - done_here)
        while new:  # or a rider would outlast its own undo
            undos = self.log.positions(items=self.log.distinct("command", positions=new), types=["command.undone"])
            riders |= (new := self.grounds.among(self._whole(undos), "uncarried") - riders)
        with self.journal.database.transaction():
            self.grounds.release("riding", done_here | riders)
            self.grounds.give("riding", "", riders)
        return riders - own

    def for_merge(self, lacking: Collection[int]) -> set[int]:
        """All that this clone has accepted, as in a commit on the trunk, but for the work of other branches."""
        accepted = self.grounds.among(lacking, *ACCEPTED) - self.log.aside.ahead()
        return self.completed((accepted - self.others_work()) | self.own_work(), lacking)

    def completed(self, wanted: set[int], lacking: Collection[int]) -> set[int]:
        """Those of these that a commit lacks, with their undos and with all else that they build on."""
        log, views, chosen = self.log, self.journal.views, set[int]()
        loud = self._whole(log.positions(positions=wanted, quiet=False))
        new = (loud | self._whole(log.positions(item=PROJECT, quiet=False))) if loud else set()
        while new:
            chosen |= new
            needed = set(log.positions(items=log.distinct("command", positions=new), types=["command.undone"]))
            needed = self._trusted(needed)
            for command in commands_at(log, new.intersection(lacking)):
                needed |= foundations(views, log, command)
            new = self._whole(needed) - chosen
        chosen.intersection_update(lacking)
        if visiting := chosen - self._trusted(chosen):
            raise Declined(
                f"That work builds on {notices.counted(self.journal, visiting)}, which "
                "only the root's branch holds. Merge that branch first or, to take its plan without its code, run: ",
                Run(f"gsd adopt {sighting.last(self.journal).branch or 'HEAD'}"),
            )
        for command in commands_at(log, (wanted - loud).intersection(lacking)):
            if all(each in chosen or each not in lacking for each in foundations(views, log, command)):
                chosen.update(command)
        return chosen

    def _about(self, unit: Unit) -> set[int]:
        views = self.journal.views
        uids = set(views.subtree(unit.uid))
        filed: tuple[Decision | Requirement, ...]
        filed = (*views.each(Decision, gone=True), *views.each(Requirement, gone=True))
        return set(self.log.positions(items=uids | {each.uid for each in filed if each.unit in uids}))

    def _since(self, worktree: str, positions: set[int]) -> set[int]:
        [begun] = self.log.beginnings([worktree])
        return {position for position in positions if position >= begun}

    def _worktrees_in(self, unit: Unit) -> set[str]:
        views, repository = self.journal.views, self.repository
        uids = set(views.subtree(unit.uid))
        names = (each.name for each in views.each(Worktree, None, gone=True) if each.parent in uids)
        return {place_name(repository.dirs, repository.worktrees / name / repository.inner) for name in names}

    def _whole(self, positions: Iterable[int]) -> set[int]:
        return set(self.log.positions(commands=self.log.distinct("command", positions=list(positions))))

    def _trusted(self, positions: set[int]) -> set[int]:
        if self.at_home:
            return positions
        return self.grounds.among(positions, *ACCEPTED) | self.log.written_in(self.journal.streams(), positions)


def leave_over(repository: Repository) -> None:
    """Have what no commit has carried by now ride with the next pull request."""
    journal = repository.workspace.journal
    journal.database.set_meta(_LEFT_OVER, journal.log.head())
