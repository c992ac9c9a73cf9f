"""`gsd run`."""

import click

from gsd_journal.domain.plan.schedule import NAMED_STAGES
from gsd_journal.entrypoints.cli import runs
from gsd_journal.entrypoints.cli.app import App, choice, subcommand


@subcommand("run", "gsd run M001/S01/T01\ngsd run M001/S05 --stage plan")
@click.argument("unit")
@click.option("--stage", type=choice(*NAMED_STAGES), help="Which stage. The default is the unit's next.")
def command(app: App, unit: str, stage: str | None) -> None:
    """Run the agent on one task, or on one stage of a slice, of a milestone or of PROJECT."""
    with runs.interruptible("run", unit, stage and f"--stage {stage}"):
        runs.conclude(app, app.project.agents.run(unit, stage=stage, on_step=runs.narrator(app)))
