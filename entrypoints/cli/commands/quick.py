"""`gsd quick`."""

from typing import Any

import click

from gsd_journal.domain.core.items import Task
from gsd_journal.entrypoints.cli import units
from gsd_journal.entrypoints.cli.app import TEXT, App, field_options, given, subcommand


@subcommand("quick", 'gsd quick "Fix a typo"\ngsd task complete Q001 --commit')
@click.argument("title", type=TEXT)
@field_options(Task)
@units.adding
def command(app: App, title: str, **flags: Any) -> None:
    """Add a task that belongs to no slice.

    Every task command takes its id, such as Q001. To list them, run `gsd task list --quick`.
    """
    app.done(app.project.tasks.quick(title, **given(flags)), "added.")
