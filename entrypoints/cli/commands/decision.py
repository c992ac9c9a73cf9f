"""`gsd decision`."""

from typing import Any

import click

from gsd_journal.domain.core.items import Decision
from gsd_journal.entrypoints.cli import items
from gsd_journal.entrypoints.cli.app import TEXT, App, field_options, given, group, subcommand
from gsd_journal.entrypoints.cli.terminal import one_line, paint, table

command = group("decision", "Record and list decisions.", 'gsd decision add "Queue backend" --choice SQLite')
items.add_show(command, "decision", "D001")


@subcommand("add", 'gsd decision add "Queue backend" --choice SQLite --rationale "No server needed"', of=command)
@click.argument("text", type=TEXT)
@field_options(Decision)
@click.option("--supersedes", metavar="ID", help="The decision that this one replaces.")
def add(app: App, text: str, **flags: Any) -> None:
    """Record a decision. None is ever deleted: a later one supersedes it."""
    app.done(app.project.decisions.add(text, **given(flags)), "recorded.")


@subcommand("list", "gsd decision list", of=command)
def list_(app: App) -> None:
    """List the decisions, superseded ones too."""
    decisions = app.project.decisions.list()
    app.emit(decisions, table((each["id"], _line(each)) for each in decisions) or ["No decisions."])


def _line(decision: dict[str, Any]) -> str:
    text = one_line(" → ".join(filter(None, (decision["decision"], decision["choice"]))))
    return paint(f"{text} (superseded by {decision['superseded_by']})", "dim") if decision["superseded_by"] else text
