"""`gsd search`."""

from collections.abc import Iterator

import click

from gsd_journal.engine.history.search import SEARCHED, SearchHit
from gsd_journal.entrypoints.cli.app import App, choice, subcommand
from gsd_journal.entrypoints.cli.terminal import one_line, paint


@subcommand("search", "gsd search invoice tax\ngsd search '\"credit note\" OR refund* -draft' --kind task")
@click.argument("words", nargs=-1, required=True)
@click.option("--kind", multiple=True, type=choice(*SEARCHED), help="Only items of this kind. Repeatable.")
@click.option("-n", "--limit", type=click.IntRange(min=1), default=20, show_default=True, help="The most to show.")
def command(app: App, words: tuple[str, ...], kind: tuple[str, ...], limit: int) -> None:
    """Search units, summaries, decisions, requirements, knowledge and documents, best match first.

    Every word must match. A query may also hold "a phrase", a prefix*, OR, NOT or -word, and brackets.
    """
    hits = app.project.history.search(" ".join(words), kind=kind, limit=limit)
    app.emit(hits, (line for hit in hits for line in _lines(hit)) if hits else "Nothing matches.")


def _lines(hit: SearchHit) -> Iterator[str]:
    head = f"{paint(one_line(hit['id']), 'bold')}  {paint(hit['kind'], 'dim')}"
    if hit["snippet"] == hit["title"]:
        yield f"{head}  {_highlighted(hit)}"
    else:
        yield head if hit["title"] == hit["id"] else f"{head}  {one_line(hit['title'], 90)}"
        yield f"    {_highlighted(hit)}"


def _highlighted(hit: SearchHit) -> str:
    text = hit["snippet"]
    for start, end in reversed(hit["highlights"]):
        text = text[:start] + paint(text[start:end], "yellow") + text[end:]
    return text
