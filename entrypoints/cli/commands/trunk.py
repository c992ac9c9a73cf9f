"""`gsd trunk`."""

import click

from gsd_journal.entrypoints.cli.app import App, subcommand


@subcommand("trunk", "gsd trunk\ngsd trunk develop")
@click.argument("branch", required=False)
def command(app: App, branch: str | None) -> None:
    """Show which branch is this clone's trunk, or choose another. What the trunk has held counts on every branch."""
    name = app.project.trunk(branch)
    app.emit({"trunk": name}, name or "This clone has no trunk.")
