"""`gsd sync`."""

from gsd_journal.entrypoints.cli.app import App, subcommand


@subcommand("sync", "gsd sync")
def command(app: App) -> None:
    """Fetch, bring the root's branch up to date without making a commit, and remove merged worktrees.

    Planning that no commit holds stays as it is, and rides with your next pull request.
    """
    done = app.project.worktrees.sync()
    lines = [f"{done.branch} is now at {done.commit[:12]}." if done.moved else f"{done.branch} is up to date."]
    lines += [
        f"{each.name} is merged, and was removed." if each.removed else f"{each.name} was kept: {each.reason}."
        for each in done.worktrees
    ]
    app.emit(done._asdict() | {"worktrees": [each._asdict() for each in done.worktrees]}, lines)
