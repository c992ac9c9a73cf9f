"""`gsd adopt`."""

import click

from gsd_journal.entrypoints.cli.app import App, subcommand
from gsd_journal.entrypoints.cli.terminal import one_line


@subcommand("adopt", "gsd adopt origin/pr\ngsd adopt --all")
@click.argument("revision", metavar="[REV]", required=False)
@click.option("--all", "everything", is_flag=True, help="Take in all that is set aside.")
def command(app: App, revision: str | None, everything: bool) -> None:
    """Take in a branch's commands without its code. Your next commit carries them.

    Read them first with `gsd diff HEAD...REV`, or `gsd log --all`.
    """
    if (revision is None) != everything:
        raise click.UsageError("Name a branch or a commit, or give --all.")
    adopted = app.project.adopt(revision, all=everything)
    words = f"Adopted {adopted.commands:,} command{'s' * (adopted.commands > 1)} by {', '.join(adopted.actors)}."
    app.emit(adopted._asdict(), one_line(words) if adopted.commands else "Nothing to adopt: all of it counts already.")
