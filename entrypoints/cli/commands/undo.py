"""`gsd undo`."""

from collections.abc import Iterator

import click

from gsd_journal.engine.history.undo import UndoResult
from gsd_journal.entrypoints.cli.app import App, subcommand
from gsd_journal.entrypoints.cli.events import event_text
from gsd_journal.entrypoints.cli.terminal import paint

_SHOWN = 10


@subcommand("undo", "gsd undo\ngsd undo 3f9a61c2")
@click.argument("command_id", metavar="[COMMAND-ID]", required=False)
def command(app: App, command_id: str | None) -> None:
    """Take back your last command, or the one with this id from `gsd log`. Undoing an undo redoes.

    It refuses if later work depends on the command, and it never changes git's history.
    """
    undo = app.project.history.undo(command_id)
    app.emit(undo, _lines(undo))


def _lines(undo: UndoResult) -> Iterator[str]:
    events = undo["events"]
    yield undo["text"].partition(":")[0].capitalize() + ":"
    yield from (f"  {event_text(entry | {'undone': False})}" for entry in events[:_SHOWN])
    if len(events) > _SHOWN:
        yield f"  and {len(events) - _SHOWN:,} more"
    if undo["git"]:
        yield "Git still has its changes. To take those back too, run:"
        yield from (f"  {line}" for line in undo["git"])
    yield paint(f"If that was a mistake, run: gsd undo {undo['command'][:8]}", "dim")
