"""Choosing what a migration reads: the project's GSD folder, or one of its trackers."""

import os
import shlex
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import get_args

from gsd_journal.adapters.disk.project_dirs import ProjectDirs
from gsd_journal.adapters.importers.model import FileLine
from gsd_journal.adapters.importers.trackers import locations
from gsd_journal.adapters.importers.trackers.locations import TOOLS, Location
from gsd_journal.domain.core.errors import Invalid, NotFound, Run, WrongState, one_of
from gsd_journal.domain.records.migration_origin import SourceKind, is_gsd, origin
from gsd_journal.engine.migration import gsd_plan, tracker_plan
from gsd_journal.engine.migration.preview import MigrationPlan
from gsd_journal.journal.views.current import Views

Chooser = Callable[[list[SourceKind]], SourceKind]


def plan(
    dirs: ProjectDirs,
    path: str | os.PathLike[str] | None,
    choice: SourceKind | None,
    choose: Chooser | None,
    state: Views | None,
    pi: bool,
) -> MigrationPlan:
    """`state` is the journal that the project has already, and `pi` says that its `gsd.db` is GSD Pi's."""
    if choice is not None:
        one_of(choice, get_args(SourceKind), "source")
    came = origin(state) if state else None
    done = list(came.sources.values()) if came else []
    given = None if path is None else Path(os.path.abspath(path))
    found = locations.around(given) if given else locations.within(*dirs.way_up(), dirs.root)
    from_gsd = any(map(is_gsd, done))
    unread = pi or (not from_gsd and bool(found) and gsd_plan.has_unknown_plans(dirs, state))
    if choice is None and found:
        again = [each.tool for each in found if tracker_plan.name(dirs, each) in done]
        gsd = gsd_plan.kind_at(given) if given else gsd_plan.kind_here(dirs, unread)
        if again and not unread:
            choice = _one_of_several(again, choose, path)
        elif given or not from_gsd:
            choice = _first_time(gsd, found, choose, path)
    if choice is None or choice == "gsd" or choice == "planning":
        made = gsd_plan.make(dirs, path, choice, state, pi)
    elif unread:
        raise WrongState(".gsd/ holds a GSD project that has to come in first. Run: ", Run("gsd migrate --from gsd"))
    else:
        made = tracker_plan.make(dirs, _of_tool(choice, found, given or dirs.root), state)
    for other in found:
        if other.tool != choice and tracker_plan.name(dirs, other) not in done:
            advice = f"Left out. To bring in this {other.title} tracker too, run: {_command(other.tool, path)}"
            made.found_project.remark(FileLine(tracker_plan.shown(dirs, other)), advice)
    return made


def _first_time(
    gsd: SourceKind | None, found: list[Location], choose: Chooser | None, path: object
) -> SourceKind | None:
    """With nobody to ask, GSD's folder comes first: scripts that were written for release 1.0 count on that."""
    if gsd and not choose:
        return None
    choice = _one_of_several([*filter(None, [gsd]), *(each.tool for each in found)], choose, path)
    return None if choice == gsd else choice


def _one_of_several(kinds: Sequence[SourceKind], choose: Chooser | None, path: object) -> SourceKind:
    if len(kinds) == 1:
        return kinds[0]
    if choose:
        return one_of(choose(list(kinds)), kinds, "source that is here")
    commands = (part for kind in kinds for part in ("\n  ", Run(_command(kind, path))))
    raise Invalid("There are several trackers here, so nothing was written. Choose one:", *commands)


def _of_tool(tool: locations.ToolName, found: list[Location], place: Path) -> Location:
    for each in found:
        if each.tool == tool:
            return each
    title, usual = TOOLS[tool].title, TOOLS[tool].usual_place
    raise NotFound(f"There is no {title} tracker, such as {usual}, in {place}. Give its path.")


def _command(kind: str, path: object) -> str:
    return shlex.join(["gsd", "migrate", *([str(path)] if path else []), "--from", kind])
