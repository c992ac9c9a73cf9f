"""`gsd worktree`, also `gsd wt` and `gsd -w`."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from copy import copy
from pathlib import Path
from typing import Any, NamedTuple

import click

from gsd_journal.engine.git.results import InReview
from gsd_journal.entrypoints.cli.app import App, group, subcommand
from gsd_journal.entrypoints.cli.terminal import one_line, paint, table

command = group(
    "worktree", "List, merge and remove worktrees and milestone branches. Short: wt.", "gsd worktree merge M001"
)
command.invoke_without_command, command.no_args_is_help = True, False
_STYLES = {"clean": "dim", "merged": "green", "unmerged": "cyan", "uncommitted": "yellow"}


@click.pass_context
def _list_by_default(context: click.Context) -> None:
    if context.invoked_subcommand is None:
        context.invoke(list_)


command.callback = _list_by_default


def _plain(value: NamedTuple) -> dict[str, Any]:
    return {name: str(field) if isinstance(field, Path) else field for name, field in value._asdict().items()}


@subcommand("list", "gsd worktree list", of=command)
def list_(app: App) -> None:
    """List worktrees and milestone branches. The numbers count from where each left its target."""
    found = app.project.worktrees.list()
    rows = [
        (
            paint(one_line(each.name), "bold"),
            paint(each.status + ", in use" * each.in_use, _STYLES[each.status]),
            f"{each.branch} → {each.target or '?'}",
            f"{each.commits} commit{'s' * (each.commits != 1)}",
            f"{each.files} file{'s' * (each.files != 1)} +{each.added} -{each.removed}",
            str(each.path or "not checked out"),
        )
        for each in found
    ]
    app.emit([*map(_plain, found)], table(rows) or ["No worktrees."])


@subcommand("add", 'cd "$(gsd worktree add spike)"', of=command)
@click.argument("name")
def add(app: App, name: str) -> None:
    """Make a worktree unless it exists, and print its path. Its branch is worktree/NAME."""
    path = str(app.project.worktrees.add(name))
    app.emit({"id": name, "name": name, "path": path}, path)


@subcommand("path", 'cd "$(gsd worktree path M001)"', of=command)
@click.argument("name")
def path(app: App, name: str) -> None:
    """Print where a worktree is."""
    path = str(app.project.worktrees.path(name))
    app.emit({"name": name, "path": path}, path)


@subcommand("merge", "gsd worktree merge M001", of=command)
@click.argument("name", required=False)
@click.option("--into", metavar="BRANCH", help="Land on this branch, instead of the one recorded at the start.")
@click.option("--keep", is_flag=True, help="Keep the worktree and its branch, to go on working there.")
def merge(app: App, name: str | None, into: str | None, keep: bool) -> None:
    """Land a worktree or a milestone's branch, then remove it.

    The planning files come along. Without NAME: the one that you are in, or the only one.
    A conflict merges nothing, and exits with 3. With git.auto_pr, it opens a pull request instead.
    """
    landed = app.project.worktrees.merge(name, into=into, keep=keep)
    if isinstance(landed, InReview):
        line = f"{paint(landed.name, 'bold')} is pushed, and lands on {landed.target} by pull request."
        app.emit(_plain(landed) | {"in_review": True}, line)
        return
    what = f"is merged into {landed.target} as {landed.commit[:12]}." if landed.commit else "had nothing to merge."
    app.emit(_plain(landed), f"{paint(landed.name, 'bold')} {what}{' Its branch is removed.' * landed.removed}")


@subcommand("clean", "gsd worktree clean", of=command)
def clean(app: App) -> None:
    """Remove the worktrees that are empty or merged. A squash made elsewhere counts as merged."""
    found = app.project.worktrees.clean()
    lines = [
        f"{paint(each.name, 'bold')} is {'removed' if each.removed else f'kept: {each.reason}'}." for each in found
    ]
    app.emit([*map(_plain, found)], lines or ["No worktrees."])


@subcommand("remove", "gsd worktree remove spike --force", of=command)
@click.argument("name")
@click.option("--force", "-f", is_flag=True, help="Remove pending work too. It can be brought back.")
def remove(app: App, name: str, force: bool) -> None:
    """Remove a worktree and its branch. Short: rm."""
    removal = app.project.worktrees.remove(name, force=force)
    kept = f" Its last commit is kept at {removal.ref}" if removal.ref else ""
    app.emit(_plain(removal), f"{paint(removal.name, 'bold')} is removed.{kept}")


_rm = copy(remove)
_rm.name, _rm.hidden = "rm", True
command.add_command(_rm)


@subcommand("push", "gsd worktree push M001 --pr", of=command)
@click.argument("name", required=False)
@click.option("--pr", "pull_request", is_flag=True, help="Then open a pull request, with GitHub's gh.")
def push(app: App, name: str | None, pull_request: bool) -> None:
    """Commit the branch's own part of the plan, and push it for review."""
    pushed = app.project.worktrees.push(name, pull_request=pull_request)
    line = f"{paint(pushed.name, 'bold')} is pushed to {pushed.remote} as {pushed.branch}."
    app.emit(_plain(pushed), filter(None, (line, pushed.pull_request)))


@subcommand("open", "gsd -w spike\ngsd -w spike -- make test", of=command)
@click.argument("name", required=False)
@click.argument("program", nargs=-1, metavar="[-- COMMAND...]")
def open_(app: App, name: str | None, program: tuple[str, ...]) -> None:
    """Open your agent or shell in a worktree, made if need be. Short: gsd -w.

    On exit it is removed if it holds no work, nobody else is in it, and no open milestone owns it.
    """
    with _stdout_to_stderr() if app.as_json else nullcontext():
        visit = app.project.worktrees.open(name or None, program)
    kept = [
        f"{paint(visit.name, 'bold')} is kept: {visit.reason}.",
        f"  To resume:   gsd -w {visit.name}",
        f"  To merge:    gsd worktree merge {visit.name}",
        f"  For review:  gsd worktree push {visit.name} --pr",
        f"  To discard:  gsd worktree remove {visit.name} --force",
    ]
    app.emit(
        _plain(visit), f"{paint(visit.name, 'bold')} holds no unmerged work, and is removed." if visit.removed else kept
    )
    click.get_current_context().exit(visit.exit_code)


@contextmanager
def _stdout_to_stderr() -> Iterator[None]:
    """Keep what a child prints out of our JSON."""
    stdout = os.dup(1)
    os.dup2(2, 1)
    try:
        yield
    finally:
        os.dup2(stdout, 1)
        os.close(stdout)


class _Opening(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Click drops `--`, and would take the command's first word for a missing NAME."""
        if "--" in args and all(word.startswith("-") for word in args[: args.index("--")]):
            args = ["", *args]
        return super().parse_args(ctx, args)


command.add_command(
    _Opening("open", callback=open_.callback, params=open_.params, help=open_.help, epilog=open_.epilog)
)
