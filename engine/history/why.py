"""`why`: from a file or an item to the work, the commits, the decisions and the requirements around it."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Literal, TypedDict

from gsd_journal.adapters.disk.project_dirs import WORKTREES, ProjectDirs
from gsd_journal.adapters.git import revisions
from gsd_journal.adapters.git.revisions import Logged
from gsd_journal.domain.core.errors import Invalid, NotFound, Run
from gsd_journal.domain.core.items import Decision, Item, ItemKind, Requirement, Unit
from gsd_journal.domain.core.state import (
    address,
    addresses,
    children,
    lineage,
    lookup,
    lookup_unit,
    shown_status,
    successor,
)
from gsd_journal.domain.core.state import units as units_of
from gsd_journal.domain.core.text import storable
from gsd_journal.domain.git.steps import Step
from gsd_journal.engine.core import as_json
from gsd_journal.engine.core.as_json import Json
from gsd_journal.engine.core.workspace import Workspace
from gsd_journal.engine.history import log
from gsd_journal.engine.history.search import indexed
from gsd_journal.journal.views.mentions import Bearing, Mentions

StoryKind = Literal[ItemKind, "path"]
_MOST_ARGUMENTS = 2000
_HOW: tuple[Bearing, ...] = ("planned", "input", "changed", "committed")


class StoryItem(TypedDict):
    id: str
    kind: ItemKind
    title: str
    status: str
    summary: str
    completed: str
    how: list[Bearing]
    """How it bears on a path: `planned`, `input`, `changed` (as its summary says) or `committed`."""


class StoryCommit(TypedDict):
    id: str
    time: str
    author: str
    subject: str
    """Empty if this clone lacks the commit, as after a squash elsewhere."""
    units: list[str]


class Story(TypedDict):
    id: str
    """The item's id, or the path from the project's root."""
    kind: StoryKind
    title: str
    units: list[StoryItem]
    """In the plan's order, each after its milestone and slice."""
    commits: list[StoryCommit]
    decisions: list[Json]
    requirements: list[Json]
    events: list[log.LogEntry]
    """An item's own events. A path has none."""


def explain(workspace: Workspace, subject: str, folder: Path | None) -> Story:
    if not subject.strip() or "\0" in subject:
        raise Invalid("Give a path, a unit or an id, as in: ", Run("gsd why src/tax.py"))
    dirs = workspace.dirs
    with indexed(workspace, Mentions) as index:
        if item := log.ever_named(index.views, subject):
            return _StoryBuilder(index, dirs.checkout).about_item(item, log.own_entries(workspace.journal, item))
        for path in _possible_paths(dirs, subject, folder):
            story = _StoryBuilder(index, dirs.checkout).about_path(path)
            if story["units"] or story["commits"] or story["decisions"] or os.path.lexists(dirs.checkout / path):
                return story
    raise NotFound(
        f"There is no file, unit or id {subject}, now or in the history. To look for it, run: ", Run("gsd search WORDS")
    )


def _possible_paths(dirs: ProjectDirs, subject: str, folder: Path | None) -> Iterator[str]:
    """A path from the caller's folder or else from the root, with or without a line number."""
    inside = False
    for base in dict.fromkeys((os.path.realpath(folder or dirs.checkout), str(dirs.checkout))):
        for name in dict.fromkeys((subject, re.sub(r"(:\d+)+\Z", "", subject))):
            full = Path(os.path.normpath(os.path.join(base, name)))
            full = full.parent.resolve() / full.name
            if top := next((top for top in (dirs.checkout, dirs.root) if full.is_relative_to(top)), None):
                parts, inside = full.relative_to(top).parts, True
                path = "/".join(parts[2:] if parts[:1] == (WORKTREES,) else parts) or "."
                yield storable(path)
    if not inside:
        raise Invalid(f"{subject} is outside the project. Give a path inside {dirs.checkout}.")


class _StoryBuilder:
    def __init__(self, index: Mentions, checkout: Path) -> None:
        self.index, self.state, self.checkout = index, index.views, checkout
        self.units: dict[str, set[str]] = defaultdict(set)
        self.steps: dict[str, Step] = {}
        self.reasons: set[str] = set()
        """The uids of the decisions and requirements."""

    def about_path(self, path: str) -> Story:
        logged = revisions.changing(self.checkout, path)
        for name in {path, *(commit.former_path for commit in logged if commit.former_path)}:
            for uid, how in self.index.of_path(storable(name)):
                self._take(self.state.get(uid), how)
        commits = self._commits(logged)
        self._find_reasons()
        return self._story(path, "path", "", commits, [])

    def about_item(self, item: Item, events: list[log.LogEntry]) -> Story:
        state, name = self.state, address(self.state, item)
        if isinstance(item, Unit):
            work = list(self._within(item))
        else:
            linked = [*map(state.get, self.index.naming([name])), *self._named_by([item.uid])]
            work = [unit for unit in linked if isinstance(unit, Unit)]
            for other in (*linked, *self._succession(item)):
                self._take(other)
        for unit in work:
            self._take(unit)
            for step in state.each(Step, unit.uid):
                self._take(step)
        logged = revisions.naming(
            self.checkout, {each.partition("/")[0] for unit in work for each in addresses(state, unit)}
        )
        ours = {unit.uid for unit in work}
        commits = self._commits([each for each in logged if ours & {unit.uid for unit in self._credited(each)}])
        if isinstance(item, Unit):
            self._find_reasons()
        return self._story(name, item.kind, item.title, commits, events)

    def _take(self, item: Item | None, how: str = "") -> None:
        if isinstance(item, Step) and item.commit:
            self.steps[item.commit] = item
            self._take(self.state.get(item.parent), how)
        elif isinstance(item, Unit):
            self.units[item.uid].add(how)
            for above in lineage(self.state, item):
                self.units[above.uid].add("")
        elif isinstance(item, Decision | Requirement):
            self.reasons.add(item.uid)

    def _within(self, unit: Unit) -> Iterator[Unit]:
        yield unit
        for child in children(self.state, unit):
            yield from self._within(child)

    def _succession(self, item: Item) -> Iterator[Item]:
        """The item, with the decisions that it replaced and those that replaced it."""
        chain = {item.uid: item}
        pending = [item] if isinstance(item, Decision) else []
        while pending:
            decision = pending.pop()
            for other in (self.state.get(decision.supersedes), successor(self.state, decision)):
                if isinstance(other, Decision) and other.uid not in chain:
                    chain[other.uid] = other
                    pending.append(other)
        return iter(chain.values())

    def _named_by(self, uids: Iterable[str]) -> list[Item | None]:
        return [self.state.get(key) or lookup(self.state, key) for key in self.index.named_by(uids)]

    def _find_reasons(self) -> None:
        """What was decided or required for the units, or is cited by them, and what has replaced it since."""
        names = [name for unit in units_of(self.state, self.units) for name in addresses(self.state, unit)]
        for other in (*map(self.state.get, self.index.naming([*self.units, *names])), *self._named_by(self.units)):
            if isinstance(other, Decision | Requirement):
                self.reasons.update(each.uid for each in self._succession(other))

    def _credited(self, commit: Logged) -> list[Unit]:
        """The journal knows a commit's unit by uid. A trailer has only the label of its day."""
        if step := self.steps.get(commit.id):
            return units_of(self.state, [step.parent])
        return [unit for name in dict.fromkeys(commit.units) if (unit := lookup_unit(self.state, name))]

    def _commits(self, logged: list[Logged]) -> list[StoryCommit]:
        """These commits and those of the steps, oldest first. Their units join the story."""
        found = {each.id: each for each in reversed(logged)}
        missing = sorted(self.steps.keys() - found.keys())
        found |= {commit: Logged(commit, self.steps[commit].created, "", "", []) for commit in missing}
        found |= {each.id: each for each in revisions.described(self.checkout, missing[:_MOST_ARGUMENTS])}
        credited = {each.id: self._credited(each) for each in found.values()}
        known = {*self.units, *(units[0].uid for units in credited.values() if len(units) == 1)}
        commits = []
        for each in sorted(found.values(), key=lambda each: each.time):
            if len(units := credited[each.id]) > 1:  # a squash names many, and most had nothing to do with this
                milestones = dict.fromkeys(lineage(self.state, unit)[0].uid for unit in units)
                units = [unit for unit in units if unit.uid in known] or units_of(self.state, milestones)
            for unit in units:
                self._take(unit, "committed")
            names = [address(self.state, unit) for unit in units]
            commits.append(
                StoryCommit(id=each.id, time=each.time, author=each.author, subject=each.subject, units=names)
            )
        return commits

    def _story(
        self, id: str, kind: StoryKind, title: str, commits: list[StoryCommit], events: list[log.LogEntry]
    ) -> Story:
        state = self.state
        units = units_of(state, self.units)
        units.sort(key=lambda unit: [(part.rank, part.first_order) for part in lineage(state, unit)])
        reasons = sorted(filter(None, map(state.get, self.reasons)), key=lambda item: (item.rank, item.first_order))
        return Story(
            id=id,
            kind=kind,
            title=title,
            units=[self._involved(unit, kind == "path") for unit in units],
            commits=commits,
            decisions=[as_json.describe(state, item) for item in reasons if isinstance(item, Decision)],
            requirements=[as_json.describe(state, item) for item in reasons if isinstance(item, Requirement)],
            events=events,
        )

    def _involved(self, unit: Unit, of_path: bool) -> StoryItem:
        return StoryItem(
            id=address(self.state, unit),
            kind=unit.kind,
            title=unit.title,
            status=shown_status(self.state, unit),
            summary=unit.summary if unit.status == "complete" else "",
            completed=unit.completed,
            how=[how for how in _HOW if of_path and how in self.units[unit.uid]],
        )
