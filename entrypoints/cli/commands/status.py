"""`gsd status`."""

from collections.abc import Iterator

from gsd_journal.domain.core.items import UNITS
from gsd_journal.engine.plan.status import DoneCount, ProjectStatus, StatusNode
from gsd_journal.entrypoints.cli import terminal
from gsd_journal.entrypoints.cli.app import App, at_option, subcommand
from gsd_journal.entrypoints.cli.terminal import bar, glyph, one_line, paint


@subcommand("status", "gsd status")
@at_option
def command(app: App, at: str | None) -> None:
    """Show where the project stands, and what to do next."""
    status = app.project.status(at=at)
    app.emit(status, _lines(status))


def _lines(status: ProjectStatus) -> Iterator[str]:
    active = [unit["id"] for unit in (status["milestone"], status["slice"], status["task"]) if unit]
    if status["tree"]:
        yield from _tree(status["tree"], active, [], status["left_out"])
        yield ""
        counts = (_count(count, status["skipped"][level], f" {level}") for level, count in status["progress"].items())
        yield f"{paint('Done', 'bold')}   {' · '.join(counts)}"
    quick = status["quick"]
    parts = (
        (quick["open"], "open"),
        (quick["inbox"], "in the inbox"),
        (quick["complete"], "done"),
        (quick["skipped"], "skipped"),
    )
    if any(count for count, _ in parts):
        yield f"{paint('Quick', 'bold')}  {' · '.join(f'{count:,} {what}' for count, what in parts if count)}"
    yield f"{paint('Phase', 'bold')}  {status['phase']}"
    yield from (
        f"{paint('Held', 'red')}   {one_line(text, 400)}"
        for text in status["blockers"]
        if text != status["next_action"]
    )
    for asked in status["questions"]:
        yield f"{paint('Asks', 'yellow')}   {asked['id']}: {one_line(' '.join(asked['question'].split()), 400)}"
    yield f"{paint('Next', 'bold')}   {one_line(status['next_action'], 400)}"
    yield from (f"{paint('Note', 'yellow')}   {text}" for text in status["notices"] if text not in terminal.warned)


def _count(count: DoneCount, skipped: int, what: str = "") -> str:
    return terminal.share(count["done"] - skipped, count["total"], what, skipped=skipped)


def _tree(branches: list[StatusNode], active: list[str], above: list[str], left_out: int) -> Iterator[str]:
    indent = "  " * len(above)
    for branch in branches:
        current = branch["id"] in active[:1]
        name = f"{branch['id']} {one_line(branch['title'], 70)}"
        tasks, skipped = branch["tasks"], branch["skipped"]
        mark = glyph("active" if current and branch["status"] == "pending" else branch["status"])
        aside = paint(f"  {branch['status']}", "dim") if branch["status"] in ("blocked", "parked", "skipped") else ""
        if branch["claimed_by"]:
            aside += paint(f"  claimed by {one_line(branch['claimed_by'], 40)}", "dim")
        count = (
            f"  {bar(tasks['done'] - skipped, tasks['total'], skipped=skipped)} {_count(tasks, skipped)}"
            if tasks["total"]
            else ""
        )
        yield f"{indent}{mark} {paint(name, 'bold') if current else name}{count}{aside}"
        yield from _tree(branch["children"], active[1:], [*above, branch["id"]], branch["left_out"])
    if left_out:
        kind = UNITS[len(above)]
        listing = f"gsd {kind} list {'/'.join(above)}".strip()
        yield paint(f"{indent}… and {left_out:,} more {kind}{'s' * (left_out > 1)}: {listing}", "dim")
