"""`gsd why`."""

from collections.abc import Iterator
from pathlib import Path

import click

from gsd_journal.adapters.input.dates import local
from gsd_journal.engine.core.as_json import Json
from gsd_journal.engine.history.why import Story, StoryCommit, StoryItem
from gsd_journal.entrypoints.cli.app import App, subcommand
from gsd_journal.entrypoints.cli.events import event_text, who
from gsd_journal.entrypoints.cli.terminal import glyph, one_line, paint, table

_OTHER_COMMITS = 5


@subcommand("why", "gsd why src/tax.py\ngsd why D004\ngsd why M001/S01/T01")
@click.argument("subject", metavar="PATH-or-ID")
def command(app: App, subject: str) -> None:
    """Tell the story of a file, a folder, a unit or an id.

    For a path: the tasks that planned or changed it, their commits, and the decisions and requirements behind them.
    """
    story = app.project.history.why(subject, folder=Path.cwd())
    app.emit(story, _lines(story))


def _lines(story: Story) -> Iterator[str]:
    yield paint(f"{one_line(story['id'])}  {one_line(story['title'])}".rstrip(), "bold")
    others = [_commit(commit) for commit in story["commits"] if not commit["units"]]
    hidden = [f"{len(others) - _OTHER_COMMITS:,} earlier ones, and:"] if len(others) > _OTHER_COMMITS else []
    made: dict[str, list[StoryCommit]] = {}
    for commit in story["commits"]:
        for name in commit["units"]:
            made.setdefault(name, []).append(commit)
    sections = {
        "Work": [line for unit in story["units"] for line in _unit(unit, made.get(unit["id"], []), story["id"])],
        "Decisions": [line for decision in story["decisions"] for line in _decision(decision)],
        "Requirements": [
            f"{paint(each['id'], 'bold')} {one_line(each['title'])}  {paint(each['status'], 'dim')}"
            for each in story["requirements"]
        ],
        "Other commits": hidden + others[-_OTHER_COMMITS:],
        "History": table(
            (
                paint(local(each["time"]), "dim"),
                who(each["actor"], each["signed_by"], 40),
                event_text(each | {"id": None}),
            )
            for each in story["events"]
        ),
    }
    if story["kind"] == "path" and not story["units"]:
        yield "No task planned or changed it."
    for heading, lines in sections.items():
        if lines:
            yield from ("", paint(heading, "cyan"), *(f"  {line}" for line in lines))


def _unit(unit: StoryItem, commits: list[StoryCommit], subject: str) -> Iterator[str]:
    indent = "  " * unit["id"].count("/")
    aside = ", ".join(filter(None, [*unit["how"], unit["completed"] and f"done {local(unit['completed'])[:10]}"]))
    head = f"{indent}{glyph(unit['status'])} {paint(unit['id'], 'bold')} {one_line(unit['title'], 90)}"
    yield f"{head}  {paint(aside, 'dim')}" if aside else head
    if unit["summary"].strip() and (unit["kind"] == "task" or unit["id"] == subject):
        yield f"{indent}    {one_line(unit['summary'].strip().splitlines()[0], 120)}"
    yield from (f"{indent}    {_commit(commit)}" for commit in commits)


def _commit(commit: StoryCommit) -> str:
    return f"{paint(commit['id'][:10], 'yellow')} {one_line(commit['subject'], 90) or '(not in this clone)'}"


def _decision(decision: Json) -> Iterator[str]:
    choice = f": {one_line(decision['choice'], 120)}" if decision["choice"] else ""
    newer = paint(f"  superseded by {decision['superseded_by']}", "red") if decision["superseded_by"] else ""
    yield f"{paint(decision['id'], 'bold')} {one_line(decision['decision'], 120)}{choice}{newer}"
    if decision["rationale"]:
        yield f"     {paint('Why:', 'dim')} {one_line(decision['rationale'], 300)}"
