"""`gsd capture`."""

from typing import Any

import click

from gsd_journal.domain.core.items import Task
from gsd_journal.entrypoints.cli import units
from gsd_journal.entrypoints.cli.app import TEXT, App, field_options, given, subcommand


@subcommand("capture", 'gsd capture "The export drops the last row" --label bug')
@click.argument("text", type=TEXT)
@click.option("--from", "origin", metavar="UNIT", help="Where you noticed it. The default is what you have claimed.")
@field_options(Task)
@units.depends_on
def command(app: App, text: str, **flags: Any) -> None:
    """Put something in the inbox, for later.

    It is a quick task that nobody is given. The text's first line is its title.
    """
    app.done(app.project.tasks.capture(text, **given(flags)), "is in the inbox.")
