"""`gsd adopt`."""

from collections.abc import Iterator

import click

from gsd_journal.domain.history.undo_chains import counted
from gsd_journal.engine.history.adopting import Adoption
from gsd_journal.entrypoints.cli.app import App, subcommand
from gsd_journal.entrypoints.cli.events import command_row
from gsd_journal.entrypoints.cli.terminal import one_line, paint

_SHOWN = 10


@subcommand("adopt", "gsd adopt origin/pr --dry-run\ngsd adopt origin/pr\ngsd adopt --command 3f9a61c2")
@click.argument("revision", metavar="[REV]", required=False)
@click.option("--command", "commands", multiple=True, metavar="ID", help="Only this command. Repeatable.")
@click.option("--actor", metavar="NAME", help="Only those by this actor, and by agents such as NAME/worker-1.")
@click.option("--all", "everything", is_flag=True, help="All that is set aside, from every branch.")
@click.option("--dry-run", is_flag=True, help="List those commands, and take nothing in.")
def command(
    app: App, revision: str | None, commands: tuple[str, ...], actor: str | None, everything: bool, dry_run: bool
) -> None:
    """Take in a branch's commands without its code. Your next commit carries them.

    Without REV, it takes them from what is set aside. It refuses to take one without those that it builds on.
    """
    chosen = revision is not None or actor is not None or bool(commands)
    if chosen == everything and (chosen or not dry_run):
        raise click.UsageError("Give REV, --command or --actor, or else --all. To see what is aside, give --dry-run.")
    adoption = app.project.adopt(revision, all=everything, actor=actor, commands=commands, dry_run=dry_run)
    lines = _lines(adoption, dry_run) if adoption.commands else "Nothing to adopt: all of it counts already."
    app.emit(adoption._asdict() | {"dry_run": dry_run}, lines)


def _lines(adoption: Adoption, dry_run: bool) -> Iterator[str]:
    shown = adoption.adopted if dry_run else adoption.adopted[:_SHOWN]
    whose = f"{counted(adoption.commands)} by {', '.join(adoption.actors)}"
    yield one_line(f"{'Would adopt' if dry_run else 'Adopted'} {whose}.")
    yield from (f"  {command_row(each)}" for each in shown)
    if more := adoption.commands - len(shown):
        yield f"  and {more:,} more"
    if dry_run:
        yield from (one_line(f"{old} would become {new}.") for old, new in adoption.renumbered.items())
        yield "Nothing was adopted. To take only some, give --command ID for each, or --actor NAME."
    else:
        yield paint("To take that back, for good even if its branch is merged, run: gsd undo --adopted", "dim")
