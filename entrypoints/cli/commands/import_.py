"""`gsd import`."""

from typing import TYPE_CHECKING

import click

from gsd_journal.entrypoints.cli import terminal
from gsd_journal.entrypoints.cli.app import App, subcommand

if TYPE_CHECKING:
    from gsd_journal.engine.migration.import_file import ImportResult


@subcommand("import", "gsd import .gsd/milestones/M001/S01-PLAN.md --yes")
@click.argument("file", type=click.Path(readable=False))
@click.option("--dry-run", is_flag=True, help="Say what would change, and record nothing.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask.")
def command(app: App, file: str, dry_run: bool, yes: bool) -> None:
    """Take in what you changed by hand in one document: ticks, titles, fields, new entries and prose.

    FILE is a document under .gsd/, or the copy under .gsd/quarantine/ that a warning named. For an edit that only git
    has, first bring the file back with `git restore --source COMMIT FILE`. An import removes no item.
    """

    def listing(plan: "ImportResult") -> list[str]:
        return [terminal.paint(plan["path"], "bold"), *(f"  {terminal.one_line(line)}" for line in plan["changes"])]

    def approve(plan: "ImportResult") -> None:
        if not app.as_json:
            terminal.show(*listing(plan))
        app.confirm("Import?", yes)

    result = app.project.migration.import_file(file, dry_run=dry_run, approve=approve)
    lines = [f"There is nothing to import: the journal has all that {result['path']} says."]
    if result["changed"]:
        lines = ["Imported. To take it back, run: gsd undo"]
    elif result["changes"]:
        lines = [*listing(result), "Nothing was recorded."]
    app.emit(result | {"dry_run": dry_run}, lines)
