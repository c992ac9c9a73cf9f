"""`gsd milestone`."""

from typing import Any, get_args

import click

from gsd_journal.domain.core.items import Milestone, ValidationVerdict
from gsd_journal.entrypoints.cli import units
from gsd_journal.entrypoints.cli.app import TEXT, App, choice, field_options, given, group, subcommand, text_option
from gsd_journal.entrypoints.cli.terminal import paint

command = group("milestone", "Plan, start and finish milestones.", 'gsd milestone add "Billing"')
units.add_shared(command, "milestone", "M001")


@subcommand("add", 'gsd milestone add "Billing" --vision "Customers pay by themselves"', of=command)
@click.argument("title", type=TEXT)
@field_options(Milestone)
@units.adding
def add(app: App, title: str, **flags: Any) -> None:
    """Add a milestone after the others."""
    app.done(app.project.milestones.add(title, **given(flags)), "added.")


@subcommand("edit", "gsd milestone edit M002 --depends-on M001", of=command)
@click.argument("unit")
@field_options(Milestone)
@units.editing
def edit(app: App, unit: str, **flags: Any) -> None:
    """Change a milestone. Criteria that are given replace the old ones."""
    app.done(app.project.milestones.edit(unit, **given(flags)), "edited.")


@subcommand("start", "gsd milestone start M001", of=command)
@click.argument("unit")
def start(app: App, unit: str) -> None:
    """Begin work, on a branch or in a worktree if git.isolation says so."""
    started = app.project.milestones.start(unit)
    where = {"none": ".", "branch": f" on {started.branch}.", "worktree": f" on {started.branch}, in {started.path}"}
    line = f"{paint(started.id, 'bold')} started{where[started.isolation]}"
    app.emit(started._asdict() | {"path": str(started.path)}, line)


@subcommand("complete", 'gsd milestone complete M001 --summary "Customers can pay"', of=command)
@click.argument("unit")
@units.summary
def complete(app: App, unit: str, summary: str) -> None:
    """Finish a milestone whose slices are closed, and make the closeout commit."""
    closeout = app.project.milestones.complete(unit, summary)
    commit = f" Its closeout commit is {closeout.commit[:12]}." if closeout.commit else ""
    app.emit(closeout._asdict(), f"{paint(closeout.id, 'bold')} is complete.{commit}")


@subcommand("validate", "gsd milestone validate M001 --verdict pass", of=command)
@click.argument("unit")
@click.option("--verdict", required=True, type=choice(*get_args(ValidationVerdict)), help="The result.")
@text_option("--notes", "--summary", default="", help="What was checked and found.")
def validate(app: App, unit: str, verdict: str, notes: str) -> None:
    """Record a verdict. Any but pass holds up completion until a later pass."""
    app.done(app.project.milestones.validate(unit, verdict, notes), f"validated: {verdict}.")
