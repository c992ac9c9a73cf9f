"""Items on a terminal: one whole, or units as the rows of a list."""

from collections.abc import Iterable, Iterator
from typing import Any

import click

from gsd_journal.domain.core.errors import Invalid, Run
from gsd_journal.entrypoints.cli.app import App, at_option, subcommand
from gsd_journal.entrypoints.cli.terminal import glyph, one_line, paint, table

_DRAWN = ("id", "kind", "title", "decision", "text", "slices", "tasks", "waves", "documents", "details", "outcome")
_USUAL_PRIORITY = 2


def add_show(parent: click.Group, kind: str, example: str) -> None:
    @subcommand("show", f"gsd {kind} show {example}", of=parent)
    @click.argument("id")
    @at_option
    def show(app: App, id: str, at: str | None) -> None:
        """Show one, whole."""
        item = app.project.show(id, at=at)
        if item["kind"] != kind:
            raise Invalid(f"{item['id']} is a {item['kind']}, not a {kind}. Run: ", Run(f"gsd show {item['id']}"))
        app.emit(item, whole(item))


def rows(units: Iterable[dict[str, Any]]) -> list[str]:
    return table(
        (glyph(unit["status"]), unit["id"], unit["status"], one_line(unit["title"]) + _tags(unit)) for unit in units
    )


def _tags(unit: dict[str, Any]) -> str:
    tags = (
        _priority(unit),
        unit.get("assignee") and f"@{one_line(unit['assignee'].removeprefix('@'), 40)}",
        *(f"[{one_line(label, 40)}]" for label in unit.get("labels", ())),
        unit.get("source") and f"was {one_line(unit['source']['id'], 40)}",
        unit.get("claimed_by") and f"claimed by {one_line(unit['claimed_by'], 40)}",
        unit.get("origin") and unit["status"] == "parked" and f"from {unit['origin']}",
    )
    return paint(f"  {text}", "dim") if (text := " ".join(filter(None, tags))) else ""


def _priority(unit: dict[str, Any]) -> str:
    return "" if unit.get("priority", _USUAL_PRIORITY) == _USUAL_PRIORITY else f"P{unit['priority']}"


def whole(item: dict[str, Any]) -> Iterator[str]:
    title = item.get("title") or item.get("decision") or item.get("text") or ""
    yield paint(f"{item['id']}  {one_line(title, 2000)}", "bold")
    facts = {name.replace("_", " ").capitalize(): value for name, value in item.items() if name not in _DRAWN}
    facts["Priority"] = _priority(item)
    facts["Comments"] = list(map(_comment, item.get("comments", ())))
    if isinstance(source := item.get("source"), dict):
        facts["Source"] = one_line(f"{source['id']} in {source['tool']}", 400)
    facts["Evidence"] = list(map(_evidence, item.get("evidence", ())))
    facts["Answers"] = [f"{each['question']}\n  {each['by']}: {each['answer']}" for each in item.get("answers", ())]
    facts |= item["details"] | item.get("outcome", {}) | {"Documents": list(item.get("documents", ()))}
    for name, value in facts.items():
        if value:
            yield f"  {paint(one_line(name) + ':', 'dim')} {_text(value)}".replace("\n", "\n    ")
    below = {unit["id"]: unit for unit in item.get("slices") or item.get("tasks") or ()}
    if not below:
        return
    yield ""
    waves = item.get("waves", [])
    places = {
        label: f"Wave {number}" if label == wave[0] else "" for number, wave in enumerate(waves, 1) for label in wave
    }
    rows = [(place, below[label]) for label, place in places.items()]
    rows += [("" if not waves else "No wave", unit) for label, unit in below.items() if label not in places]
    yield from table((paint(place, "dim"), glyph(unit["status"]), unit["id"], _title(unit)) for place, unit in rows)


def _comment(comment: dict[str, str]) -> str:
    from gsd_journal.adapters.input.dates import local

    where = f" in {comment['tool']}" if "tool" in comment else ""
    return f"{one_line(comment['actor'], 60)}{where}, {local(comment['time'])}: {comment['text']}"


def _evidence(run: dict[str, Any]) -> str:
    source = "run by gsd" if run.get("checked") else "claimed, not run by gsd"
    tree = f" on tree {run['tree'][:12]}" if run.get("tree") else ""
    verdict = f"{one_line(run['verdict'])}, " if run["verdict"] else ""
    return (
        f"{one_line(run['command'], 2000)}: {verdict}exit {run['exit_code']}, {run['duration_ms']} ms ({source}{tree})"
    )


def _title(unit: dict[str, Any]) -> str:
    waits = ", ".join(unit["depends_on"])
    return one_line(unit["title"]) + _tags(unit) + (paint(f"  ← {waits}", "dim") if waits else "")


def _text(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{name} {each}" for name, each in value.items())
    if isinstance(value, list):
        entries = list(map(_text, value))
        return "".join(f"\n- {entry}" for entry in entries) if " " in "".join(entries) else ", ".join(entries)
    return "yes" if value is True else str(value)
