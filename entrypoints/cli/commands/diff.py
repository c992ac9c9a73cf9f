"""`gsd diff`."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import click

from gsd_journal.engine.history.diff import ItemChange
from gsd_journal.entrypoints.cli.app import App, subcommand
from gsd_journal.entrypoints.cli.terminal import one_line, paint
from gsd_journal.projections.log_lines import by_heading, contrast

_MARKS = {"added": ("+", "green"), "removed": ("-", "red"), "changed": ("~", "yellow")}
_BECAME = {"complete": "completed", "active": "started"}
_PATCH_LINES = 20


@subcommand("diff", "gsd diff yesterday\ngsd diff v1.0 HEAD\ngsd diff main..feature")
@click.argument("start", metavar="WHEN")
@click.argument("end", metavar="[WHEN]", required=False)
def command(app: App, start: str, end: str | None) -> None:
    """Say what changed in the project between two moments, or since one.

    WHEN is a position from `gsd log`, a date or time, or a git revision.
    """
    if end is None and ".." in start and "..." not in start:
        start, _, rest = start.partition("..")
        end = rest or None
    changes = app.project.history.diff(start, end)
    app.emit(changes, _lines(changes) if changes else "Nothing changed.")


def _lines(changes: list[ItemChange]) -> Iterator[str]:
    for change in changes:
        title = "" if change["title"] == change["id"] else f" {one_line(change['title'], 90)}"
        head = f"{paint(*_MARKS[change['change']])} {paint(one_line(change['id']), 'bold')}{title}"
        yield f"{head}  {paint(_verb(change), 'dim')}"
        yield from _fields(change)
        for line in change["patch"][:_PATCH_LINES]:
            yield "    " + paint(one_line(line), {"+": "green", "-": "red"}.get(line[:1], "dim"))
        if len(change["patch"]) > _PATCH_LINES:
            yield paint(f"    and {len(change['patch']) - _PATCH_LINES:,} more lines", "dim")
    counts = Counter((change["kind"], _verb(change)) for change in changes)
    yield ""
    yield " · ".join(f"{n:,} {kind.rstrip('s')}{'s' * (n > 1)} {verb}" for (kind, verb), n in counts.items())


def _fields(change: ItemChange) -> Iterator[str]:
    for field, values in change["fields"].items():
        if field != "completed":
            for name, *both in by_heading(field.replace("_", " "), values["before"], values["after"]):
                old, new = contrast(*both)
                before = f"{_value(old)} → " if old else ""
                yield f"    {paint(one_line(name, 60) + ':', 'dim')} {before}{_value(new)}"


def _verb(change: ItemChange) -> str:
    status = change["status"] or ""
    if change["change"] == "added" and status in ("complete", "skipped", "blocked", "parked"):
        return f"added and {_BECAME.get(status, status)}"
    if moved := change["fields"].get("status"):
        if status in ("pending", "active") and moved["before"] in ("complete", "skipped"):
            return "reopened"
        if change["kind"] != "requirement" and status != "pending" and moved["before"] != "parked":
            return _BECAME.get(status, status)
    successor = change["fields"].get("superseded_by")
    return "superseded" if successor and successor["after"] else change["change"]


def _value(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, dict):
        value = [f"{name} {each}" for name, each in value.items()]
    return one_line(", ".join(map(_value, value)) if isinstance(value, list) else str(value or ""), 100) or "(none)"
