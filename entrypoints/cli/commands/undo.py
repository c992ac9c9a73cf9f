"""`gsd undo`."""

import sys
from collections.abc import Iterator
from typing import Any

import click

from gsd_journal.domain.history.undo_chains import counted
from gsd_journal.engine.history.undo import UndoResult
from gsd_journal.engine.history.undo_many import UndoManyResult
from gsd_journal.entrypoints.cli.app import App, subcommand
from gsd_journal.entrypoints.cli.events import command_row, event_text
from gsd_journal.entrypoints.cli.terminal import paint, show
from gsd_journal.entrypoints.undo_plan import plan_lines

_SHOWN, _SHOWN_OF_MANY = 10, 30


@subcommand(
    "undo", "gsd undo\ngsd undo 3f9a61c2\ngsd undo --commit HEAD\ngsd undo --actor ci --since yesterday --dry-run"
)
@click.argument("command_id", metavar="[COMMAND-ID]", required=False)
@click.option("--commit", metavar="REV", help="All that this commit added to its first parent.")
@click.option("--actor", metavar="NAME", help="All by this actor, and by agents such as NAME/worker-1. Needs --since.")
@click.option("--since", metavar="WHEN", help="After a log position or a git revision, or from a date or time.")
@click.option("--until", metavar="WHEN", help="Only what had happened by then.")
@click.option("--adopted", is_flag=True, help="All that the last gsd adopt took in.")
@click.option("--with-dependents", is_flag=True, help="Also take back the later work that depends on those.")
@click.option("--dry-run", is_flag=True, help="List those commands, and record nothing.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask.")
def command(app: App, command_id: str | None, dry_run: bool, yes: bool, **many: Any) -> None:
    """Take back your last command, or the one with this id from `gsd log`. Undoing an undo redoes.

    With --commit, --adopted, or --actor and --since, it takes back many commands as one, and asks first. It refuses if
    later work depends on what is to go, and it never changes git's history.
    """
    if not dry_run and all(value in (None, False) for value in many.values()):
        undo = app.project.history.undo(command_id)
        app.emit(undo, _lines(undo))
    elif command_id is not None:
        raise click.UsageError("Those options are for many commands. Give them with --commit or --actor, and no id.")
    else:
        _undo_many(app, dry_run, yes, many)


def _undo_many(app: App, dry_run: bool, yes: bool, many: dict[str, Any]) -> None:
    def approve(plan: UndoManyResult) -> None:
        if not (app.as_json and yes):
            show(*plan_lines(plan, command_row, _SHOWN_OF_MANY), stream=sys.stderr if app.as_json else sys.stdout)
        app.confirm(f"Undo {counted(len(plan['undone']))}?", yes)

    result = app.project.history.undo_many(**many, dry_run=dry_run, approve=approve)
    if undo := result["command"]:
        lines = [f"Undid {counted(len(result['undone']))}.", _way_back(undo)]
    else:
        lines = [*plan_lines(result, command_row), "Nothing was recorded."]
    app.emit(result | {"dry_run": dry_run}, lines)


def _lines(undo: UndoResult) -> Iterator[str]:
    events = undo["events"]
    yield undo["text"].partition(":")[0].capitalize() + ":"
    yield from (f"  {event_text(entry | {'undone': False})}" for entry in events[:_SHOWN])
    if len(events) > _SHOWN:
        yield f"  and {len(events) - _SHOWN:,} more"
    if undo["git"]:
        yield "Git still has its changes. To take those back too, run:"
        yield from (f"  {line}" for line in undo["git"])
    yield _way_back(undo["command"])


def _way_back(undo: str) -> str:
    return paint(f"If that was a mistake, run: gsd undo {undo[:8]}", "dim")
