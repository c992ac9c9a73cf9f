"""`gsd log`."""

import json
from contextlib import suppress
from itertools import chain, islice
from typing import Any

import click

from gsd_journal.entrypoints.cli import terminal
from gsd_journal.entrypoints.cli.app import App, subcommand
from gsd_journal.entrypoints.cli.events import by_command


@subcommand("log", "gsd log -n 20\ngsd log M001/S01 --type completed --since yesterday")
@click.argument("id", required=False)
@click.option("--since", metavar="WHEN", help="Only what came after a position or git revision, or from a date on.")
@click.option("--until", metavar="WHEN", help="Only what had happened by then.")
@click.option("--type", multiple=True, metavar="TYPE", help="Such as task.completed, task or completed. Repeatable.")
@click.option("--actor", metavar="NAME", help="Only what this actor, or an agent of theirs, did.")
@click.option("-n", "--limit", type=click.IntRange(min=0), metavar="N", help="Only the latest N events.")
@click.option("--all", is_flag=True, help="Also what is set aside, as it is another branch's.")
@click.option("-f", "--follow", is_flag=True, help="Go on printing events as they come; with --json, one to a line.")
def command(app: App, id: str | None, until: str | None, follow: bool, **filters: Any) -> None:
    """List what happened, oldest first, grouped by command.

    ID is a unit, with all that is under it, an id such as D004, or a command id.
    """
    if not follow:
        events = app.project.history.events(id, until=until, **filters)
        first = list(islice(events, 1))
        entries = chain(first, events)
        app.emit(entries, by_command(entries) if first else "No event matches.")
        return
    if until is not None:
        raise click.UsageError("--follow has no end, so it cannot go with --until.")
    with suppress(KeyboardInterrupt):
        for batch in app.project.history.follow(id, **filters):
            terminal.show(*(map(json.dumps, batch) if app.as_json else by_command(batch)))
