"""`gsd doc`."""

import click

from gsd_journal.domain.core import limits
from gsd_journal.entrypoints.cli.app import App, group, read_input, subcommand

command = group("doc", "Save and read prose documents.", "gsd doc save context M001 --file notes.md")


@subcommand("save", "gsd doc save context M001 --file notes.md", of=command)
@click.argument("kind")
@click.argument("unit", required=False)
@click.option("--file", required=True, metavar="FILE", help="The markdown to save, or - for stdin.")
def save(app: App, kind: str, unit: str | None, file: str) -> None:
    """Put a document in the journal, and write it under .gsd/.

    For a UNIT, KIND is context or research. For the project it is project, codebase, research, stack, features,
    architecture or pitfalls.
    """
    path = f".gsd/{app.project.documents.save(kind, read_input(file, limits.DOCUMENT), unit)}"
    app.emit({"id": path, "path": path}, f"Saved {path}")


@subcommand("show", "gsd doc show context M001", of=command)
@click.argument("kind")
@click.argument("unit", required=False)
def show(app: App, kind: str, unit: str | None) -> None:
    """Print a saved document."""
    text = app.project.documents.read(kind, unit)
    app.emit({"text": text}, text.replace("\r\n", "\n").rstrip("\n"))
