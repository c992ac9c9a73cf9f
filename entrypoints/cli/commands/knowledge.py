"""`gsd knowledge`."""

import click

from gsd_journal.domain.core.items import KNOWLEDGE
from gsd_journal.entrypoints.cli.app import TEXT, App, choice, given, group, subcommand, text_option
from gsd_journal.entrypoints.cli.terminal import one_line, table

command = group("knowledge", "Keep rules, patterns and lessons.", 'gsd knowledge add rule "Money is integer cents"')
_COLUMNS = {"rule": ("scope", "why"), "pattern": ("where", "notes"), "lesson": ("root_cause", "fix", "scope")}


@subcommand("add", 'gsd knowledge add rule "Money is integer cents" --why "Floats round"', of=command)
@click.argument("kind", type=choice(*KNOWLEDGE))
@click.argument("text", type=TEXT)
@text_option("--scope", help="Where a rule or lesson applies.")
@text_option("--why", help="The reason for a rule.")
@text_option("--where", help="Where a pattern is used.")
@text_option("--notes", help="More on a pattern.")
@text_option("--root-cause", help="What lay behind a lesson.")
@text_option("--fix", help="What put a lesson right.")
def add(app: App, kind: str, text: str, **flags: str | None) -> None:
    """Add an entry to KNOWLEDGE.md. Rules can also be typed straight into the file."""
    if strays := [name for name in given(flags) if name not in _COLUMNS[kind]]:
        raise click.UsageError(f"A {kind} has no --{strays[0].replace('_', '-')}.")
    details = {name.replace("_", " ").title(): value for name, value in given(flags).items()}
    app.done(app.project.knowledge.add(kind, text, details), "recorded.")


@subcommand("list", "gsd knowledge list", of=command)
@click.argument("kind", type=choice(*KNOWLEDGE), required=False)
def list_(app: App, kind: str | None) -> None:
    """List the entries: all, or those of one kind."""
    found = app.project.knowledge.list(kind)
    app.emit(found, table((each["id"], each["kind"], one_line(each["text"])) for each in found) or ["Nothing yet."])


@subcommand("forget", "gsd knowledge forget K001", of=command)
@click.argument("id")
def forget(app: App, id: str) -> None:
    """Take an entry out. The journal still has it."""
    app.done(app.project.knowledge.forget(id), "forgotten.")
