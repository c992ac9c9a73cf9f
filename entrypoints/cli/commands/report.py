"""`gsd report`."""

import webbrowser

import click

from gsd_journal.entrypoints.cli import terminal
from gsd_journal.entrypoints.cli.app import App, subcommand


@subcommand("report", "gsd report M001")
@click.argument("milestone", required=False)
@click.option("--open", "show", is_flag=True, help="Open it in the browser.")
def command(app: App, milestone: str | None, show: bool) -> None:
    """Write the HTML report on a milestone, or on the whole project.

    It is one file under .gsd/reports/, and needs no network.
    """
    path = app.project.reports.write(milestone)
    app.emit({"path": str(path)}, f"Wrote {path}")
    if show and not webbrowser.open(path.as_uri()):
        terminal.warn("No browser was found. Open the file in one yourself.")
