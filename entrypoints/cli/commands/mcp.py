"""`gsd mcp`."""

import os
import sys
from pathlib import Path
from shutil import which

import click

from gsd_journal.entrypoints.cli import terminal
from gsd_journal.entrypoints.cli.app import App, Group, choice, subcommand


@click.group("mcp", cls=Group, invoke_without_command=True, epilog="\b\nExample:\n  gsd mcp install claude\n  gsd mcp")
@click.pass_context
def command(context: click.Context) -> None:
    """Serve the project's tools to a coding agent, over stdio. The agent's client starts this itself."""
    if context.invoked_subcommand is None:
        from gsd_journal.entrypoints.mcp.server import serve

        if sys.stdin.isatty():
            terminal.warn("This waits for an MCP client on stdin; Ctrl-D ends it. See: gsd mcp install --help")
        serve(Path.cwd())


@subcommand("install", "gsd mcp install claude", of=command)
@click.argument(
    "client", type=choice("claude", "claude-code", "gemini", "gemini-cli", "codex", "cursor"), metavar="CLIENT"
)
def install(app: App, client: str) -> None:
    """Add the server to this project's settings for a client, and keep all else that is there.

    CLIENT is claude (Claude Code), gemini (Gemini CLI), codex or cursor.
    """
    installed = app.project.install_mcp(client, program=_this_program())
    what = "Added the server {} to" if installed.changed else "The server {} is already in"
    app.emit(installed._asdict(), [f"{what.format(installed.server)} {installed.path}.", installed.next_step])


def _this_program() -> str:
    """Its bare name if that finds it, so that the settings also work for those who share them."""
    program = os.path.abspath(sys.argv[0])
    for name in (os.path.basename(program), "gsdj"):
        if (found := which(name)) and os.path.samefile(Path(found).resolve().parent, Path(program).resolve().parent):
            return name
    terminal.warn(f"{program} is not on your PATH, so the settings name it in full and suit this machine alone.")
    return program
