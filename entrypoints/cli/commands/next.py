"""`gsd next`."""

from datetime import timedelta

import click

from gsd_journal.domain.plan.schedule import KINDS_OF_WORK
from gsd_journal.entrypoints.cli.app import DURATION, App, choice, subcommand
from gsd_journal.entrypoints.cli.terminal import one_line, table


@subcommand("next", "gsd next --kind execute-task --claim")
@click.argument("scope", required=False)
@click.option("--kind", type=choice(*KINDS_OF_WORK), metavar="KIND", help="Only this kind, such as execute-task.")
@click.option("--claim", is_flag=True, help="Claim it in the same step, so that nobody else is given it.")
@click.option("--ttl", type=DURATION, help="How long the claim lasts. The default is 30m.")
@click.option("--all", "everything", is_flag=True, help="List all that is ready.")
@click.option("--mine", is_flag=True, help="Only the tasks that are assigned to you.")
def command(
    app: App, scope: str | None, kind: str | None, claim: bool, ttl: timedelta | None, everything: bool, mine: bool
) -> None:
    """Give the most pressing work that is ready, in the project or in one unit.

    Work that is claimed is left out, and so is a task that is assigned to somebody else.
    """
    if everything and claim:
        raise click.UsageError("--claim takes one unit, so it cannot go with --all.")
    first = None if everything else app.project.next(scope, kind=kind, claim=claim, ttl=ttl, mine=mine)
    found = app.project.ready(scope, kind=kind, mine=mine) if everything else [first] if first else []
    rows = ((work["id"], work["kind"], one_line(work["title"])) for work in found)
    whose = f" for {one_line(app.project.actor, 60)}" if mine else ""
    app.emit(found if everything else first, table(rows) or [f"Nothing is ready{whose}. To see why, run: gsd status"])
