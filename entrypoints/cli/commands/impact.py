"""`gsd impact`."""

from collections.abc import Iterator, Sequence

import click

from gsd_journal.engine.records.impact import AffectedWork
from gsd_journal.entrypoints.cli.app import App, subcommand, text_option
from gsd_journal.entrypoints.cli.terminal import glyph, one_line, paint

_SHOWN = 10


@subcommand("impact", 'gsd impact\ngsd impact D004\ngsd impact D004 --looked-at M001/S01 --reason "Uses no SQL"')
@click.argument("id", required=False)
@click.option(
    "--looked-at",
    metavar="UNIT",
    multiple=True,
    help="Take the work in this unit, or `all`, off the list until the next change. Repeatable.",
)
@text_option("--reason", help="Why that work can stay as it is.")
def command(app: App, id: str | None, looked_at: tuple[str, ...], reason: str | None) -> None:
    """Name the work that was done under a decision, rule or requirement that has changed since.

    ID keeps to one of those, or to the work in one unit.
    """
    if looked_at:
        marked = app.project.impact.mark(looked_at, id, reason=reason or "")
        names = list(dict.fromkeys(each["id"] for each in marked))
        more = f" and {len(names) - _SHOWN:,} more" if names[_SHOWN:] else ""
        app.emit(marked, f"Marked as looked at: {', '.join(names[:_SHOWN])}{more}")
    elif reason is not None:
        raise click.UsageError("--reason goes with --looked-at UNIT.")
    else:
        found = app.project.impact.list(id)
        app.emit(found, _lines(found, id))


def _lines(found: Sequence[AffectedWork], id: str | None) -> Iterator[str]:
    if not found:
        yield "No finished or running work is known to rest on guidance that has changed."
        return
    changes: dict[str, list[AffectedWork]] = {}
    for each in found:
        changes.setdefault(each["change"], []).append(each)
    for change, work in changes.items():
        yield paint(one_line(change, 600), "bold")
        shown = work if id else work[:_SHOWN]
        yield from (line for each in shown for line in _work(each))
        if more := len(work) - len(shown):
            yield f"  and {more:,} more: gsd impact {work[0]['guidance']}"
        yield ""
    first = found[0]
    yield f"If it can stay as it is, run: gsd impact {first['guidance']} --looked-at {first['id']}"
    if done := next((each for each in found if not each["running"]), None):
        yield f"To do it again, run: gsd {done['kind']} reopen {done['id']}"
    if going := next((each for each in found if each["running"]), None):
        yield f'To tell whoever is at work on it, run: gsd note {going["id"]} "{going["guidance"]} has changed"'


def _work(work: AffectedWork) -> Iterator[str]:
    mark, aside = (glyph("active"), paint("  running", "dim")) if work["running"] else (glyph("complete"), "")
    yield f"  {mark} {paint(work['id'], 'bold')} {one_line(work['title'], 90)}{aside}"
    doubt = "" if work["certain"] else " Nothing shows whether its author had the change."
    yield f"      {one_line(work['tie'], 300)}.{doubt}"
