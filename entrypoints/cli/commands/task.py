"""`gsd task`."""

from datetime import timedelta
from typing import Any

import click

from gsd_journal.domain.core.items import Task
from gsd_journal.entrypoints.cli import units
from gsd_journal.entrypoints.cli.app import DURATION, TEXT, App, field_options, given, group, subcommand
from gsd_journal.entrypoints.cli.terminal import one_line, paint

_NAMED = 10

command = group("task", "Add, list, claim and finish tasks, planned or quick.", 'gsd task add M001/S01 "Add the table"')
units.add_shared(
    command,
    "task",
    "M001/S01/T01",
    click.option("--assignee", metavar="NAME", help="Only this person's. `me` is you, and an empty name nobody."),
    click.option("--label", "labels", multiple=True, metavar="NAME", help="Only those with this label. Repeatable."),
    click.option("--priority", metavar="0-4", help="Only those of this priority."),
    click.option("--ready", is_flag=True, help="Only those that somebody could take now, most pressing first."),
    click.option("--waiting", is_flag=True, help="Only those that are blocked, or wait for another unit."),
    click.option("--quick", is_flag=True, help="Only those that belong to no slice."),
)


@subcommand("add", 'gsd task add M001/S01 "Save a draft" --depends-on T01 --verify "pytest -q"', of=command)
@click.argument("slice")
@click.argument("title", type=TEXT)
@field_options(Task)
@units.adding
def add(app: App, slice: str, title: str, **flags: Any) -> None:
    """Add a task at the end of a slice. Paths are relative to the project's root."""
    app.done(app.project.tasks.add(slice, title, **given(flags)), "added.")


@subcommand("edit", "gsd task edit M001/S01/T01 --file db/schema.sql", of=command)
@click.argument("unit")
@field_options(Task)
@units.editing
def edit(app: App, unit: str, **flags: Any) -> None:
    """Change a task. Files that are given replace the old ones."""
    app.done(app.project.tasks.edit(unit, **given(flags)), "edited.")


@subcommand("split", 'gsd task split M001/S01/T02 "Read the file" "Write the file"', of=command)
@click.argument("unit")
@click.argument("titles", metavar="TITLE...", nargs=-1, required=True, type=TEXT)
def split(app: App, unit: str, titles: tuple[str, ...]) -> None:
    """Make a task the first of several parts. What waited for it waits for them all."""
    ids = app.project.tasks.split(unit, titles)
    app.emit({"id": ids[0], "ids": ids}, f"Split into {', '.join(paint(id, 'bold') for id in ids)}.")


@subcommand("complete", 'gsd task complete M001/S01/T01 --summary "Added the invoices table"', of=command)
@click.argument("unit")
@units.summary
@click.option("--commit", is_flag=True, help="Also commit what is uncommitted, as this task's work.")
@click.option("--check", is_flag=True, help="Run its checks first, and refuse if they fail.")
@click.option("--unchecked", type=TEXT, metavar="REASON", help="Run no check, and record why.")
def complete(app: App, unit: str, summary: str, commit: bool, **checking: Any) -> None:
    """Finish a task whose dependencies are closed. Under verification_on_complete, --check is the default."""
    project = app.project
    if commit:
        id, made = project.worktrees.complete_task(unit, summary, **checking)
    else:
        id, made = project.tasks.complete(unit, summary, **checking), None
    line = f"{paint(id, 'bold')} is {'staged' if project.tasks.staged(id) else 'complete'}."
    if commit:
        line += f" Its commit is {made[:12]}." if made else " Nothing was committed."
    files = project.show(id)["key_files"] if made else []
    more = f", and {len(files) - _NAMED:,} more" if files[_NAMED:] else ""
    changed = [paint(f"It holds {', '.join(map(one_line, files[:_NAMED]))}{more}.", "dim")] if files else []
    app.emit({"id": id, "commit": made} if commit else {"id": id}, [line, *changed])


@subcommand("claim", "gsd task claim M001/S01/T01 --ttl 2h", of=command)
@click.argument("unit")
@click.option("--ttl", type=DURATION, default="30m", help="How long it lasts: 90s, 30m (the default) or 2h.")
def claim(app: App, unit: str, ttl: timedelta) -> None:
    """Hold a task, so that nobody else is given it. Claiming again renews the claim."""
    app.done(app.project.tasks.claim(unit, ttl=ttl), "is yours.")


@subcommand("release", "gsd task release M001/S01/T01", of=command)
@click.argument("unit")
@click.option("--force", is_flag=True, help="Release another actor's claim.")
def release(app: App, unit: str, force: bool) -> None:
    """Give up a claim."""
    app.done(app.project.tasks.release(unit, force=force), "is released.")
