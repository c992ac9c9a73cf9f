"""`gsd recover`."""

import click

from gsd_journal.entrypoints.cli.app import App, subcommand


@subcommand("recover", "gsd recover\ngsd recover --skip")
@click.option("--skip", is_flag=True, help="Give up the git steps that failed, instead of trying them again.")
def command(app: App, skip: bool) -> None:
    """Finish interrupted git steps, and restore a lost or damaged database. It is safe to repeat."""
    actions = app.project.recover(skip=skip)
    app.emit({"actions": actions}, actions or ["Found nothing to finish or restore."])
