"""`gsd web`."""

import click

from gsd_journal.engine import Project
from gsd_journal.entrypoints.cli import terminal
from gsd_journal.entrypoints.cli.app import App, subcommand


@subcommand("web", "gsd web --open")
@click.option(
    "--port", type=click.IntRange(0, 65535), default=0, metavar="N", help="Listen here, not on any free port."
)
@click.option("--open", "show", is_flag=True, help="Open it in the browser.")
def command(app: App, port: int, show: bool) -> None:
    """Serve the live board to this machine's browser, until interrupted.

    It prints its address first. Whoever has that can read the project, and act in your name.
    """
    import webbrowser
    from threading import Thread

    from gsd_journal.entrypoints.web.server import Server

    def open_browser(address: str) -> None:
        if not webbrowser.open(address):
            terminal.warn("No browser was found. Open the address in one yourself.")

    with Project.open(on_progress=terminal.progress) as project, Server(project, port) as server:
        app.emit({"url": server.address}, server.address)
        terminal.warn(f"The board acts as {terminal.one_line(project.actor)}. Press Ctrl-C to stop it.")
        if show:  # some browsers do not return until they are closed
            Thread(target=open_browser, args=[server.address], daemon=True).start()
        server.serve()
