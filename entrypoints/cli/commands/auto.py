"""`gsd auto`."""

import click

from gsd_journal.entrypoints.cli import runs
from gsd_journal.entrypoints.cli.app import App, subcommand


@subcommand("auto", "gsd auto\ngsd auto M002")
@click.argument("milestone", required=False)
def command(app: App, milestone: str | None) -> None:
    """Run the agent on unit after unit until all is done, in the project or in one milestone.

    A task is committed once its checks pass. After Ctrl-C or a crash, run it again to carry on.
    """
    with runs.interruptible("auto", milestone):
        runs.conclude(app, app.project.agents.auto(milestone, on_step=runs.narrator(app)))
