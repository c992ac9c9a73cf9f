"""`gsd` itself: it finds the command, and turns every outcome into an exit code and never a traceback."""

import io
import os
import sys
from importlib import import_module

import click

from gsd_journal.domain.core.errors import NeedsAttention, Refusal, explained, unusable
from gsd_journal.entrypoints.cli import commands, terminal
from gsd_journal.entrypoints.cli.app import App, Group

_ALIASES = {"wt": "worktree"}


class _Commands(Group):
    """Loads only the command that was asked for."""

    other_words = {
        "task list": "list ls",
        "task list --waiting": "blocked",
        "next --all": "ready",
        "quick": "add create new",
        "task edit": "update edit dep",
        "task complete": "close done complete",
        "note": "comment",
        "status": "stats",
    }

    def list_commands(self, ctx: click.Context) -> list[str]:
        names = os.listdir(commands.__path__[0])
        return sorted(name.removesuffix(".py").rstrip("_") for name in names if name.endswith(".py") and name[0] != "_")

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        name = _ALIASES.get(cmd_name, cmd_name)
        if name not in self.list_commands(ctx):
            return None
        command: click.Command = import_module(f"{commands.__name__}.{'import_' if name == 'import' else name}").command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        from gsd_journal.entrypoints.cli.overview import JOBS

        width = max(map(len, self.list_commands(ctx)))
        for job, names in JOBS.items():
            found = ((name, self.get_command(ctx, name)) for name in names.split())
            with formatter.section(job):
                formatter.write_dl([(name.ljust(width), each.get_short_help_str(200)) for name, each in found if each])

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        self.format_commands(ctx, formatter)
        click.Command.format_options(self, ctx, formatter)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """`gsd -w` is short for `gsd worktree open`."""
        place = 0
        while place < len(args) and args[place].startswith("-C"):
            place += 2 if args[place] == "-C" else 1
        flag, _, name = args[place].partition("=") if place < len(args) else ("", "", "")
        if flag in ("-w", "--worktree"):
            args = [*args[:place], "worktree", "open", *([name] if name else []), *args[place + 1 :]]
        return super().parse_args(ctx, args)


@click.group(
    "gsd",
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog='\b\nExample:\n  gsd init\n  gsd quick "Fix a typo"\n  gsd milestone add "Billing"\n  gsd status',
)
@click.option("-C", "folder", metavar="DIR", help="Run as if started in DIR.")
@click.option("-w", "--worktree", is_flag=True, expose_value=False, help="Short for `gsd worktree open`.")
@click.version_option(package_name="gsd-journal", message="gsd-journal %(version)s")
@click.pass_obj
def cli(app: App, folder: str | None) -> None:
    """Plan work as milestones, slices and tasks, in a journal that survives crashes, merges and fresh clones.

    A unit is written M001, M001/S01 or M001/S01/T01, and a quick task Q001. A text flag takes - for stdin.
    """
    try:
        if folder:
            os.chdir(folder)
    except OSError as error:
        app.as_json = "--json" in sys.argv  # the subcommand will never be parsed
        raise unusable(error) from None


def _refuse(app: App, refusal: Refusal) -> int:
    terminal.complain(str(refusal))
    try:
        if app.as_json and not app.answered:
            app.emit({"error": {"code": refusal.code, "message": str(refusal), "next": refusal.next}})
    except OSError:  # nobody is reading, and what waits to be flushed must not change the exit code
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return 3 if isinstance(refusal, NeedsAttention) else 1


def run() -> int:
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        stream = getattr(sys, name)
        if stream is None:  # closed by the caller, which is no reason to fail after recording the command
            setattr(sys, name, os.fdopen(os.open(os.devnull, os.O_RDWR), mode))
        elif mode == "w" and isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors=terminal.PLAINER)
    app = App()
    try:
        code = cli.main(standalone_mode=False, obj=app)
    except click.ClickException as error:
        error.show()
        return error.exit_code
    except click.Abort:
        return 130
    except Refusal as refusal:
        return _refuse(app, refusal)
    except Exception as error:
        if os.environ.get("GSD_DEBUG"):
            raise
        return _refuse(app, explained(error))
    return code if isinstance(code, int) else 0
