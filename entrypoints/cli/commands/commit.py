"""`gsd commit`."""

from gsd_journal.entrypoints.cli.app import App, subcommand


@subcommand("commit", "gsd commit && git pull")
def command(app: App) -> None:
    """Commit what changed under .gsd/ and gsd's own lines in ignore files: the step before a pull or a push.

    In a linked worktree, it commits that worktree's own work on its branch.
    """
    commit = app.project.worktrees.commit_planning()
    app.emit({"commit": commit}, f"Committed the planning files as {commit[:12]}." if commit else "Nothing to commit.")
