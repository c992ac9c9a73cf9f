"""`gsd plan`."""

import click

from gsd_journal.domain.core import limits
from gsd_journal.entrypoints.cli.app import App, read_input, subcommand

_LISTED = 20


@subcommand("plan", "gsd plan plan.yaml --dry-run")
@click.argument("file")
@click.option("--dry-run", is_flag=True, help="Say what would change, and record nothing.")
@click.option(
    "--prune", is_flag=True, help="Remove the units that the plan leaves out, unless they hold finished work."
)
def command(app: App, file: str, dry_run: bool, prune: bool) -> None:
    """Apply a YAML or JSON plan as one command. FILE may be - for stdin.

    A unit is matched by its id, or without one by its title. It takes the fields of `add`:

    \b
      milestones:
        - title: Billing
          slices:
            - title: Invoices
              tasks:
                - {id: T01, title: Add the table, files: [db/schema.sql]}
                - {title: Save a draft, depends_on: [T01], verify: pytest -q}
    """
    name = "The plan on stdin" if file == "-" else file
    changes = vars(app.project.plan(read_input(file, limits.PLAN), prune=prune, dry_run=dry_run, name=name))
    lines = [
        f"{'Would be ' + what if dry_run else what.title()}: {', '.join(ids[:_LISTED])}"
        + (f" and {len(ids) - _LISTED:,} more" if len(ids) > _LISTED else "")
        for what, ids in changes.items()
        if ids
    ]
    app.emit(changes | {"dry_run": dry_run}, lines or ["No unit was added, changed or removed."])
