"""`gsd init`."""

import click

from gsd_journal.entrypoints.cli.app import App, choice, subcommand


@subcommand("init", "gsd init")
@click.option("--layout", type=choice("documented", "nested"), help="How documents are filed. GSD Pi 3 reads nested.")
def command(app: App, layout: str | None) -> None:
    """Start a project in this repository. It is safe to repeat."""
    created, root = app.project.set_up(layout=layout), app.project.root
    first = 'gsd milestone add "Title", or for a small job: gsd quick "Title"'
    text = f"Started a project in {root}/.gsd. Next: {first}" if created else f"{root} is set up."
    app.emit({"root": str(root), "created": created}, text)
