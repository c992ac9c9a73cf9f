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
def command(
    app: App, scope: str | None, kind: str | None, claim: bool, ttl: timedelta | None, everything: bool
) -> None:
    """Give the first unclaimed work that is ready, in the project or in one unit."""
    if everything and claim:
        raise click.UsageError("--claim takes one unit, so it cannot go with --all.")
    first = None if everything else app.project.next(scope, kind=kind, claim=claim, ttl=ttl)
    found = app.project.ready(scope, kind=kind) if everything else [first] if first else []
    rows = ((work["id"], work["kind"], one_line(work["title"])) for work in found)
    app.emit(found if everything else first, table(rows) or ["Nothing is ready. To see why, run: gsd status"])
