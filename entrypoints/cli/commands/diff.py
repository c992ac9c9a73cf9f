"""`gsd diff`."""

from collections.abc import Iterator, Sequence

import click

from gsd_journal.entrypoints.cli.app import App, choice, subcommand
from gsd_journal.entrypoints.cli.terminal import one_line, paint
from gsd_journal.projections import changes as wording
from gsd_journal.projections.changes import PATCH_LINES, ItemChange

_MARKS = {"added": ("+", "green"), "removed": ("-", "red"), "changed": ("~", "yellow")}
_WHOLE = 2**40


@subcommand("diff", "gsd diff yesterday\ngsd diff v1.0 HEAD\ngsd diff main...pr --format md")
@click.argument("start", metavar="WHEN")
@click.argument("end", metavar="[WHEN]", required=False)
@click.option("--format", "form", type=choice("text", "md"), default="text", help="md is for a pull request.")
def command(app: App, start: str, end: str | None, form: str) -> None:
    """Say what changed in the project between two moments, or since one.

    WHEN is a position from `gsd log`, a date or time, or a git revision. A...B says what merging the revision B
    would do to A's plan, with new Rules, commands and the ids that would change first. It takes nothing in.
    """
    history = app.project.history
    changes: Sequence[ItemChange]
    if end is None and "..." in start:
        base, _, proposal = start.partition("...")
        changes = history.review(proposal or "HEAD", base=base or "HEAD")
    elif end is None and ".." in start:
        start, _, end = start.partition("..")
        changes = history.diff(start, end or None)
    else:
        changes = history.diff(start, end)
    if form == "md":
        app.emit(changes, wording.markdown(changes).rstrip("\n"))
    else:
        app.emit(changes, _lines(changes) if changes else "Nothing changed.")


def _lines(changes: Sequence[ItemChange]) -> Iterator[str]:
    headed = any(change.get("binding") for change in changes)
    for heading, chosen in wording.sections(changes):
        if headed:
            yield paint(heading, "bold")
        yield from (line for change in chosen for line in _entry(change, whole=bool(change.get("binding"))))
        yield ""
    yield wording.tally(changes)


def _entry(change: ItemChange, *, whole: bool) -> Iterator[str]:
    def cut(text: str, most: int) -> str:
        return one_line(text, _WHOLE if whole else most)

    title = "" if change["title"] == change["id"] else f" {cut(change['title'], 90)}"
    head = f"{paint(*_MARKS[change['change']])} {paint(one_line(change['id']), 'bold')}{title}"
    yield f"{head}  {paint(wording.verb(change), 'dim')}"
    for name, old, new in wording.fields(change, whole=whole):
        yield f"    {paint(one_line(name, 60) + ':', 'dim')} {f'{cut(old, 100)} → ' if old else ''}{cut(new, 100)}"
    shown = change["patch"] if whole else change["patch"][:PATCH_LINES]
    yield from ("    " + paint(cut(line, 200), {"+": "green", "-": "red"}.get(line[:1], "dim")) for line in shown)
    if len(change["patch"]) > len(shown):
        yield paint(f"    and {len(change['patch']) - len(shown):,} more lines", "dim")
