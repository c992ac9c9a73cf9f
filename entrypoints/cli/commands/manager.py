"""`gsd manager`."""

import sys

from gsd_journal.domain.core.errors import Run, Unavailable
from gsd_journal.engine import Project
from gsd_journal.entrypoints.cli import terminal
from gsd_journal.entrypoints.cli.app import App, subcommand


@subcommand("manager", "gsd manager")
def command(app: App) -> None:
    """Open the live dashboard: stages, tasks, workers, cost, events and what could start now.

    Press d to dispatch all that is safe to run together, t to discuss the next slice, and q to leave. The keys p, r, s
    and m pause, resume, stop and merge the highlighted milestone, and their capitals do so for all. Enter shows a
    unit whole, and ? the keys. With --json it prints what it would show, once.
    """
    from gsd_journal.entrypoints.dashboard.snapshot import take

    if app.as_json:
        app.emit(take(app.project)._asdict())
        return
    with Project.open() as project:  # not app.project, whose notices would be printed over the screen
        if not (sys.stdin.isatty() and sys.stdout.isatty()):
            raise Unavailable("The dashboard needs a terminal. Without one, run: ", Run("gsd manager --json"))
        from gsd_journal.entrypoints.dashboard.app import Dashboard

        dashboard = Dashboard(project)
        dashboard.run()
    if dashboard.failure:
        terminal.warn("The dashboard has closed, but workers go on. To see them, run: gsd parallel status")
        raise dashboard.failure
