"""`gsd show`."""

import click

from gsd_journal.entrypoints.cli import items
from gsd_journal.entrypoints.cli.app import App, at_option, subcommand


@subcommand("show", "gsd show M001/S01")
@click.argument("id")
@at_option
def command(app: App, id: str, at: str | None) -> None:
    """Show a unit, decision, requirement, rule, pattern or lesson, whole."""
    item = app.project.show(id, at=at)
    app.emit(item, items.whole(item))
