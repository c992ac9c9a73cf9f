"""The plan for migrating another tool's tracker, for the first time or again."""

import os

from gsd_journal.adapters.disk.project_dirs import ProjectDirs
from gsd_journal.adapters.git.queries import ignoring_rule
from gsd_journal.adapters.importers.gsd_v1.planning_config import COMMIT_DOCS
from gsd_journal.adapters.importers.model import FileLine
from gsd_journal.adapters.importers.trackers.conversion import READERS, convert
from gsd_journal.adapters.importers.trackers.locations import Location
from gsd_journal.domain.core.errors import NotFound, Run
from gsd_journal.domain.core.items import PROJECT
from gsd_journal.domain.core.state import settings
from gsd_journal.engine.migration import preference_import
from gsd_journal.engine.migration.as_migrated import as_migrated
from gsd_journal.engine.migration.preview import MigrationPlan, lacks_map
from gsd_journal.journal.views.current import Views


def make(dirs: ProjectDirs, location: Location, state: Views | None) -> MigrationPlan:
    plan = MigrationPlan(name(dirs, location), shown(dirs, location))
    tracker = READERS[location.tool](location.path, plan.shown_as)
    if not (tracker.entries or tracker.decisions):
        unread = "".join(f"\n{each.path}: {each.message}" for each in tracker.remarks[:5])
        problem = f"{plan.shown_as} holds nothing to migrate."
        raise NotFound(f"{problem} To start a project, run: ", Run("gsd init"), unread)
    plan.found_project = project = convert(tracker, location, plan.source, plan.shown_as, state, as_migrated(state))
    project.layout, plan.left = settings(state).layout if state else "documented", tracker.left
    founding = not (state and state.get(PROJECT))
    plan.repeated = not (founding or any(plan.counts().values()) or any(each.new_waits for each in project.units()))
    plan.codebase_map = not plan.repeated and lacks_map(dirs, plan, state)
    first = location.path / os.path.relpath(tracker.entries[0].place.path, plan.shown_as) if tracker.entries else None
    if preference_import.mend(dirs, plan).git.commit_docs and not plan.repeated and first and ignoring_rule(first):
        advice = "Git ignores this, but the journal that gets it is committed. Stop here if it is private."
        if founding:
            plan.settings[COMMIT_DOCS], advice = False, "Git ignores this, so git.commit_docs is set to false."
        project.remark(FileLine(plan.shown_as), advice)
    return plan


def name(dirs: ProjectDirs, location: Location) -> str:
    """What the journal calls it: the same in every clone and worktree, and whatever the tool's own folder is."""
    if location.root == dirs.root:
        return location.tool
    if location.root.is_relative_to(dirs.checkout):
        return "/".join([*location.root.relative_to(dirs.checkout).parts, location.tool])
    return f"../{location.root.name}/{location.tool}"


def shown(dirs: ProjectDirs, location: Location) -> str:
    return os.path.relpath(location.path, dirs.checkout if location.path.is_relative_to(dirs.checkout) else dirs.root)
