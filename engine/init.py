"""Starting a project."""

from contextlib import nullcontext

from gsd_journal.adapters.codebase.scan import survey
from gsd_journal.adapters.disk import scaffold
from gsd_journal.adapters.git import sparse
from gsd_journal.adapters.importers.trackers import locations
from gsd_journal.domain.core.errors import one_of
from gsd_journal.domain.core.event import Context, Deciding
from gsd_journal.domain.core.items import Layout
from gsd_journal.domain.records import settings
from gsd_journal.engine.core import presence
from gsd_journal.engine.core.workspace import Workspace
from gsd_journal.engine.records import codebase
from gsd_journal.projections.documents.codebase_reader import CodebaseNotes

LAYOUTS: tuple[Layout, ...] = ("documented", "nested")


def initialise(workspace: Workspace, layout: str | None) -> bool:
    """Set up whatever of the project is missing, and say whether it is new."""
    dirs = workspace.dirs
    chosen = None if layout is None else one_of(layout, LAYOUTS, "layout")

    def decide(context: Context) -> Deciding[bool]:
        if new := (yield from settings.initialise(context, chosen)):
            yield from codebase.record(context, survey(dirs.checkout, workspace.notify), CodebaseNotes({}, {}))
        return new

    _ = workspace.preferences  # broken preferences are refused before anything is made
    with nullcontext() if dirs.documents() else workspace.starting(), workspace.locked():
        workspace.catch_up(writing=True)
        scaffold.write_preferences(dirs)
        git = workspace.preferences.git  # which also leaves the new file validated for the first read
        scaffold.keep_git_files(dirs, git)
        new = workspace.write(decide)
    for found in locations.within(*dirs.way_up()) if new else ():
        workspace.notify(f"There is work in {found.title} here. To bring it in, run: gsd migrate --from {found.tool}")
    if git.commit_docs and not sparse.includes(dirs):
        workspace.notify(str(presence.sparse(dirs)))
    return new
