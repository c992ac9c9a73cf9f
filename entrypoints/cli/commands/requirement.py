"""`gsd requirement`."""

from typing import Any

import click

from gsd_journal.domain.core.items import REQUIREMENT_STATUSES, Requirement
from gsd_journal.entrypoints.cli import items
from gsd_journal.entrypoints.cli.app import TEXT, App, choice, field_options, given, group, subcommand, text_option
from gsd_journal.entrypoints.cli.terminal import one_line, table

command = group("requirement", "Record and track requirements.", 'gsd requirement add "Export as CSV"')
items.add_show(command, "requirement", "R001")


@subcommand("add", 'gsd requirement add "Export as CSV" --owner M001/S01', of=command)
@click.argument("title", type=TEXT)
@field_options(Requirement)
def add(app: App, title: str, **flags: Any) -> None:
    """Record a requirement."""
    app.done(app.project.requirements.add(title, **given(flags)), "recorded.")


@subcommand("update", "gsd requirement update R001 --status validated", of=command)
@click.argument("id")
@text_option("--title", help="A new title.")
@field_options(Requirement)
def update(app: App, id: str, **flags: Any) -> None:
    """Change a requirement."""
    app.done(app.project.requirements.update(id, **given(flags)), "updated.")


@subcommand("list", "gsd requirement list --status active", of=command)
@click.option("--status", type=choice(*REQUIREMENT_STATUSES), help="Only those in this status.")
def list_(app: App, status: str | None) -> None:
    """List the requirements."""
    found = app.project.requirements.list(status=status)
    app.emit(
        found, table((each["id"], each["status"], one_line(each["title"])) for each in found) or ["No requirements."]
    )
