"""`gsd slice`."""

from typing import Any, get_args

import click

from gsd_journal.domain.core.items import Slice, UatVerdict
from gsd_journal.entrypoints.cli import units
from gsd_journal.entrypoints.cli.app import TEXT, App, choice, field_options, given, group, subcommand, text_option

command = group("slice", "Plan, finish and review the slices of a milestone.", 'gsd slice add M001 "Invoices"')
units.add_shared(command, "slice", "M001/S01")


@subcommand("add", 'gsd slice add M001 "Tax" --risk high --depends-on S01', of=command)
@click.argument("milestone")
@click.argument("title", type=TEXT)
@field_options(Slice)
@units.adding
def add(app: App, milestone: str, title: str, **flags: Any) -> None:
    """Add a slice at the end of a milestone."""
    app.done(app.project.slices.add(milestone, title, **given(flags)), "added.")


@subcommand("edit", 'gsd slice edit M001/S01 --goal "A draft invoice can be saved"', of=command)
@click.argument("unit")
@field_options(Slice)
@units.editing
def edit(app: App, unit: str, **flags: Any) -> None:
    """Change a slice."""
    app.done(app.project.slices.edit(unit, **given(flags)), "edited.")


@subcommand("complete", 'gsd slice complete M001/S01 --summary "Drafts can be saved"', of=command)
@click.argument("unit")
@units.summary
def complete(app: App, unit: str, summary: str) -> None:
    """Finish a slice whose tasks are closed."""
    app.done(app.project.slices.complete(unit, summary), "is complete.")


@subcommand("uat", "gsd slice uat M001/S01 --verdict pass", of=command)
@click.argument("unit")
@click.option("--verdict", required=True, type=choice(*get_args(UatVerdict)), help="The result.")
@text_option("--notes", "--summary", default="", help="What was tried and found.")
def uat(app: App, unit: str, verdict: str, notes: str) -> None:
    """Record a user acceptance test. A fail holds up dependent slices and the milestone."""
    app.done(app.project.slices.uat(unit, verdict, notes), f"tested: {verdict}.")


@subcommand("reassess", 'gsd slice reassess M001/S01 --summary "The roadmap stands"', of=command)
@click.argument("unit")
@text_option("--summary", default="", help="What the review concluded.")
def reassess(app: App, unit: str, summary: str) -> None:
    """Record that the roadmap was reviewed after this slice."""
    app.done(app.project.slices.reassess(unit, summary), "reassessed.")
