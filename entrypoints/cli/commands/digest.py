"""`gsd digest`."""

import click

from gsd_journal.entrypoints.cli.app import App, subcommand


@subcommand("digest", "gsd digest --since yesterday\ngsd digest --since v1.0 --release\ngsd digest M001 --since main")
@click.argument("unit", required=False)
@click.option("--since", metavar="WHEN", help="Only what came after a position or git revision, or from a date on.")
@click.option("--until", metavar="WHEN", help="Only what had happened by then, and nothing of how things stand now.")
@click.option("--actor", metavar="NAME", help="Only this person's work, with that of their agents.")
@click.option("--release", is_flag=True, help="Only the finished tasks, by milestone, and the decisions.")
def command(app: App, unit: str | None, since: str | None, until: str | None, actor: str | None, release: bool) -> None:
    """Write markdown for a stand-up, a release note or a pull request.

    It says who finished what, what was decided and checked, what is blocked and what is next, in the project or in
    one unit. Without --since it covers the whole history.
    """
    digest = app.project.history.digest(unit, since=since, until=until, actor=actor, release=release)
    app.emit(digest, digest["text"].rstrip("\n"))
