"""`gsd move`."""

import click

from gsd_journal.entrypoints.cli.app import App, subcommand
from gsd_journal.entrypoints.cli.terminal import paint


@subcommand("move", "gsd move M001/S02 --before M001/S01\ngsd move Q001 --to M001/S02\ngsd move M001/S03 --to M002")
@click.argument("unit")
@click.option("--to", metavar="PARENT", help="For a slice, a milestone. For a task, a slice, quick or inbox.")
@click.option("--before", metavar="UNIT", help="The sibling that it goes before.")
def command(app: App, unit: str, to: str | None, before: str | None) -> None:
    """Reorder a unit, or move it into another.

    There it gets a new id. The old one still finds it, and its history comes along.
    """
    if to is None and before is None:
        raise click.UsageError("Missing option '--before' or '--to'.")
    id = app.project.move(unit, before=before, to=to)
    renamed = to is not None and id.lower() != unit.strip().lower()
    app.emit({"id": id}, f"{unit.strip()} is now {paint(id, 'bold')}." if renamed else f"{paint(id, 'bold')} moved.")
