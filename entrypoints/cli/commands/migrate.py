"""`gsd migrate`."""

from collections import defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING, cast, get_args

import click

from gsd_journal.domain.records.migration_origin import SourceKind, is_gsd
from gsd_journal.entrypoints.cli import terminal
from gsd_journal.entrypoints.cli.app import App, choice, subcommand

if TYPE_CHECKING:
    from gsd_journal.engine.migration.preview import MigrationResult

_LISTED = 12


@subcommand("migrate", "gsd migrate --dry-run\ngsd migrate --yes\ngsd migrate --from beads")
@click.argument("path", required=False)
@click.option("--from", "source", type=choice(*get_args(SourceKind)), help="What to read, where there are several.")
@click.option("--dry-run", is_flag=True, help="Show the plan, and write nothing.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask.")
def command(app: App, path: str | None, source: SourceKind | None, dry_run: bool, yes: bool) -> None:
    """Bring in a project of GSD, beads, Backlog.md, task-master or spec-kit.

    The source stays where it is. With PATH, that project is read into this one. A tracker can be read again, which
    adds what is new. A migration cannot be undone: to try one out, commit it on a branch. To go back to GSD Pi, and
    give up all that gsd has recorded, move .gsd/gsd.db* and .gsd/journal/events/ away, and its database back from
    .gsd-backups/.
    """

    def approve(plan: "MigrationResult") -> None:
        if not app.as_json:
            terminal.show(*_preview(plan))
        app.confirm("Migrate?", yes)

    def choose(kinds: list[SourceKind]) -> SourceKind:
        question = "There are several sources here. Which one"
        return cast(SourceKind, click.prompt(question, type=choice(*kinds), err=True))

    asking = choose if app.can_ask and not yes else None
    result = app.project.migration.migrate(path, source=source, dry_run=dry_run, approve=approve, choose=asking)
    if dry_run and (result["remarks"] or any(result["counts"].values())):
        lines = [*_preview(result), "Nothing was written. To migrate, run this again without --dry-run."]
    elif result["changed"]:
        kept = [f"What was replaced is in {result['backup']}/"] if result["backup"] else []
        lines = [*kept, f"Migrated {result['source']}. Next: gsd status"]
    else:
        edits = " For a later edit, run: gsd import FILE" if is_gsd(result["source"]) else ""
        lines = [*_remarks(result), f"There is nothing to add: {result['source']} is in the journal.{edits}"]
    app.emit(result | {"dry_run": dry_run}, lines)


def _preview(plan: "MigrationResult") -> Iterator[str]:
    counts = plan["counts"]
    layout = f", into the {plan['layout']} layout" if is_gsd(plan["source"]) else ""
    yield terminal.paint(f"From {plan['source']}{layout}", "bold")
    for name, count in counts.items():
        if not name.endswith("_done") and (count or name in ("milestones", "slices", "tasks")):
            done = f", {counts[f'{name}_done']:,} done" if f"{name}_done" in counts else ""
            yield f"{count:>7,} {(name if count != 1 else name[:-1]).replace('_', ' ')}{done}"
    if plan["codebase_map"]:
        yield from ("", "There is no CODEBASE.md, so the migration writes one from the code.")
    if plan["remarks"]:
        yield from ("", terminal.paint("Judgement calls", "bold"))
    yield from _remarks(plan)
    for heading, paths in (("Kept whole, as text", plan["text_only"]), ("Left out", plan["left"])):
        if paths:
            yield from ("", terminal.paint(heading, "bold"), *_listing(paths))
    yield ""


def _remarks(plan: "MigrationResult") -> Iterator[str]:
    for remark in plan["remarks"]:
        place = remark["path"] + (f":{remark['line']}" if remark["line"] else "")
        goes_on = remark["message"].startswith(" ")  # a command, which is to be copied whole
        where = "" if goes_on else f"{terminal.paint(terminal.one_line(place), 'dim')}  "
        yield f"  {where}{terminal.one_line(remark['message'], 2000)}"


def _listing(paths: list[str]) -> Iterator[str]:
    """The paths, with a crowded folder as a count."""
    folders: dict[str, list[str]] = defaultdict(list)
    for path in map(terminal.one_line, paths):
        folders["/".join(path.split("/")[:2])].append(f"  {path}")
    for top, inside in folders.items():
        yield from inside if len(inside) <= _LISTED else [f"  {top}/  {len(inside):,} files, which --json lists"]
