"""`gsd note`."""

import click

from gsd_journal.entrypoints.cli.app import TEXT, App, subcommand


@subcommand("note", 'gsd note M001/S01/T02 "The parser is done; the writer is not"')
@click.argument("id")
@click.argument("text", type=TEXT)
def command(app: App, id: str, text: str) -> None:
    """Comment on a unit, a decision or a requirement.

    Whoever works on it next finds the note in their context, so this also hands work over, or steers a run.
    """
    app.done(app.project.note(id, text), "has your note.")
