"""`gsd journal`."""

import click

from gsd_journal.entrypoints.cli.app import App, group, subcommand

command = group("journal", "Choose where the live journal is kept.", "gsd journal move local")


@subcommand("connect", "gsd journal connect", of=command)
def connect(app: App) -> None:
    """Agree, for this clone, to the server that journal.url names.

    It will be sent the project's events, and your password if it asks. Until then, it is not contacted.
    """
    url = app.project.connect_journal()
    app.emit({"url": url}, f"This clone is connected to {url}")


@subcommand("move", "gsd journal move postgresql://gsd@db.example.com/billing\ngsd journal move local", of=command)
@click.argument("destination", metavar="URL|local")
def move(app: App, destination: str) -> None:
    """Move the live journal to PostgreSQL, for agents on several hosts, or back to SQLite alone.

    It copies every event and then sets journal.url in PREFERENCES.md, without any password.
    """
    count = app.project.move_journal(destination)
    place = "local" if destination.lower() == "local" else "postgresql"
    app.emit({"events": count, "journal": place}, f"The live journal is now {place}, with {count:,} events.")
