"""`gsd inbox`."""

from gsd_journal.entrypoints.cli import items
from gsd_journal.entrypoints.cli.app import App, subcommand
from gsd_journal.entrypoints.cli.terminal import paint

_WAYS = "Settle each with: gsd task unpark ID, gsd move ID --to SLICE, or gsd task skip ID"


@subcommand("inbox", "gsd inbox\ngsd task unpark Q002\ngsd move Q003 --to M001/S02\ngsd task skip Q004")
def command(app: App) -> None:
    """List what has been captured, and not yet settled."""
    found = app.project.tasks.inbox()
    app.emit(found, [*items.rows(found), "", paint(_WAYS, "dim")] if found else "The inbox is empty.")
