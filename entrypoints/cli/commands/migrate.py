"""`gsd migrate`."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Literal

import click

from gsd_journal.engine.migration.preview import MigrationResult
from gsd_journal.entrypoints.cli import terminal
from gsd_journal.entrypoints.cli.app import App, choice, subcommand

_LISTED = 12


@subcommand("migrate", "gsd migrate --dry-run\ngsd migrate --yes")
@click.argument("path", required=False)
@click.option("--from", "source", type=choice("planning", "gsd"), help="The folder to read, where both exist.")
@click.option("--dry-run", is_flag=True, help="Show the plan, and write nothing.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask.")
def command(app: App, path: str | None, source: Literal["gsd", "planning"] | None, dry_run: bool, yes: bool) -> None:
    """Bring in a GSD project: .gsd/ with or without GSD Pi's database, or .planning/.

    Every document goes into the journal whole and stays where it is. With PATH, that project is read into this one.
    To go back to GSD Pi, delete .gsd/gsd.db* and .gsd/journal/events/, and move its database back from .gsd-backups/.
    """

    def approve(plan: MigrationResult) -> None:
        if not app.as_json:
            terminal.show(*_preview(plan))
        app.confirm("Migrate?", yes)

    result = app.project.migration.migrate(path, source=source, dry_run=dry_run, approve=approve)
    if dry_run and (result["remarks"] or any(result["counts"].values())):
        lines = [*_preview(result), "Nothing was written. To migrate, run this again without --dry-run."]
    elif result["changed"]:
        kept = [f"What was replaced is in {result['backup']}/"] if result["backup"] else []
        lines = [*kept, f"Migrated {result['source']}. Next: gsd status"]
    else:
        source_path = result["source"]
        lines = [f"There is nothing to add: {source_path} is in the journal. For a later edit, run: gsd import FILE"]
    app.emit(result | {"dry_run": dry_run}, lines)


def _preview(plan: MigrationResult) -> Iterator[str]:
    counts = plan["counts"]
    yield terminal.paint(f"From {plan['source']}, into the {plan['layout']} layout", "bold")
    for name, count in counts.items():
        if name != "tasks_done" and (count or name in ("milestones", "slices", "tasks")):
            done = f", {counts['tasks_done']:,} done" if name == "tasks" else ""
            yield f"{count:>7,} {name if count != 1 else name[:-1]}{done}"
    if plan["codebase_map"]:
        yield from ("", "There is no CODEBASE.md, so the migration writes one from the code.")
    if plan["remarks"]:
        yield from ("", terminal.paint("Judgement calls", "bold"))
    for remark in plan["remarks"]:
        place = remark["path"] + (f":{remark['line']}" if remark["line"] else "")
        yield f"  {terminal.paint(terminal.one_line(place), 'dim')}  {terminal.one_line(remark['message'], 400)}"
    for heading, paths in (("Kept whole, as text", plan["text_only"]), ("Not documents, so left out", plan["left"])):
        if paths:
            yield from ("", terminal.paint(heading, "bold"), *_listing(paths))
    yield ""


def _listing(paths: list[str]) -> Iterator[str]:
    """The paths, with a crowded folder as a count."""
    folders: dict[str, list[str]] = defaultdict(list)
    for path in map(terminal.one_line, paths):
        folders["/".join(path.split("/")[:2])].append(f"  {path}")
    for top, inside in folders.items():
        yield from inside if len(inside) <= _LISTED else [f"  {top}/  {len(inside):,} files, which --json lists"]
