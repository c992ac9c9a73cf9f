"""Starting a project."""

from contextlib import nullcontext

from gsd_journal.adapters import scaffold
from gsd_journal.adapters.git import sparse
from gsd_journal.adapters.survey import survey
from gsd_journal.domain import project
from gsd_journal.domain.errors import Refusal
from gsd_journal.domain.event import Context, Deciding
from gsd_journal.engine import codebase, presence
from gsd_journal.engine.workspace import Workspace
from gsd_journal.projections.codebase_reader import Notes

LAYOUTS = ("documented", "nested")


def initialise(workspace: Workspace, layout: str | None) -> bool:
    """Set up whatever of the project is missing, and say whether it is new."""
    home = workspace.home
    if layout not in (None, *LAYOUTS):
        raise Refusal(f"{layout!r} is not a layout. Choose from: {', '.join(LAYOUTS)}.")

    def rule(context: Context) -> Deciding[bool]:
        if new := (yield from project.initialise(context, layout)):
            yield from codebase.record(context, survey(home.checkout, workspace.notify), Notes({}, {}))
        return new

    _ = workspace.preferences  # broken preferences are refused before anything is made
    with nullcontext() if home.documents() else workspace.starting(), workspace.locked():
        workspace.catch_up(writing=True)
        scaffold.write_preferences(home)
        git = workspace.preferences.git  # which also leaves the new file validated for the first read
        scaffold.keep_git_files(home, git)
        new = workspace.write(rule)
    if git.commit_docs and not sparse.includes(home):
        workspace.notify(str(presence.sparse(home)))
    return new
