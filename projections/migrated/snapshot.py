"""Documents that people or another tool wrote, and that say things about items which can change.

Such a document is held with a basis: a mark of each fact about those items at the time, and the line of each item's
entry. While the facts have their marks the text is given back as it is, and what differs is spliced in.
"""

import json
from collections.abc import Iterable, Mapping
from hashlib import sha256
from typing import Any

from gsd_journal.domain.core.items import CLOSED, Decision, Document, Item, Milestone, Requirement, Slice, Task, Unit
from gsd_journal.domain.core.labels import register
from gsd_journal.domain.core.state import LEVELS, State, children
from gsd_journal.projections.documents import comments, decisions, quick, requirements
from gsd_journal.projections.documents.roadmap import dependencies, standing

Facts = dict[str, Any]
HEAD = "head"
"""Stands for the document's own unit, where the units that it lists have their uids."""
OVERVIEWS = ("PROJECT", "ROADMAP", "QUEUE")
OUTCOMES = ("SUMMARY", "ASSESSMENT", "VALIDATION")
_OWN = {kind: ("label", "title", *(each.name for each in kind.declared if not each.tag), "notes") for kind in LEVELS}
_TASK = (*_OWN[Task], "depends", "details")
_SHOWN = {
    ("milestone", "ROADMAP"): (
        tuple(dict.fromkeys(("label", "title", "vision", "standing", "depends", *_OWN[Milestone], "details"))),
        ("label", "title", "done", "risk", "depends", "demo", "standing"),
    ),
    ("milestone", "CONTEXT"): (("label", "depends"), ()),
    ("milestone", "VALIDATION"): (("verdict", "verdict_notes"), ()),
    ("slice", "PLAN"): ((*_OWN[Slice], "standing", "details"), (*_TASK, "done", "estimate", "standing")),
    ("slice", "ASSESSMENT"): (("verdict", "verdict_notes", "reassessed", "reassessment"), ()),
    ("task", "PLAN"): (_TASK, ()),
    **{(kind, "SUMMARY"): (("finished", "completed", "summary"), ()) for kind in ("milestone", "slice", "task")},
}
"""For each kind of document, the facts that it shows of its own unit and of each unit under that."""


def facts(state: State, owner: Item | None, role: str, listed: Iterable[str] = ()) -> dict[str, Facts] | None:
    """What a document shows, or nothing if it is only prose. An overview shows the slices that it has `listed`."""
    if isinstance(owner, Unit):
        if (owner.kind, role) not in _SHOWN:
            return None
        own, theirs = _SHOWN[owner.kind, role]
        below = children(state, owner) if theirs else ()
        return {HEAD: _of_unit(state, owner, own)} | {unit.uid: _of_unit(state, unit, theirs) for unit in below}
    if role == "DECISIONS":
        made = register(state, Decision)
        notes = {name: text for each in made for name, text in _notes(each, each.label).items()}
        return {HEAD: notes} | {each.uid: decisions.cells(state, each) for each in made}
    if role == quick.ROLE:
        return {HEAD: {}} | {task.uid: _of_unit(state, task, _SHOWN["slice", "PLAN"][1]) for task in state.each(Task)}
    if role == "REQUIREMENTS":
        entries = register(state, Requirement)
        return {HEAD: _coverage(entries)} | {each.uid: _of_requirement(state, each) for each in entries}
    if role not in OVERVIEWS:
        return None
    shown: dict[str, Facts] = {HEAD: {}}
    for line in state.lines(Milestone):
        shown[line.uid] = {"label": line.label, "title": line.title, "done": line.status in CLOSED}
    for uid in listed:
        if uid not in shown and isinstance(unit := state.get(uid), Slice):
            shown[uid] = _of_unit(state, unit, ("label", "title", "done"))
    return shown


def mark(value: Any) -> str:
    """A short value itself, and a digest of any other."""
    if not value:
        return ""
    if isinstance(value, str) and len(value) < 12:
        return value
    return "yes" if value is True else sha256(json.dumps(value).encode()).hexdigest()[:12]


def marks(shown: Facts) -> dict[str, str]:
    return {name: mark(value) for name, value in shown.items() if value}


def basis(shown: Mapping[str, Facts], lines: Mapping[str, int]) -> dict[str, Any]:
    return {
        "marks": [[uid, marks(each)] for uid, each in shown.items()],
        "lines": {uid: line for uid, line in lines.items() if uid in shown},
    }


def unpacked(held: Document) -> tuple[dict[str, dict[str, str]], dict[str, int]]:
    """The marks and lines of a basis. It may come from another clone, so one of another shape counts as empty."""
    try:
        pairs = {str(uid): dict(each) for uid, each in held.basis["marks"]}
        return pairs, {str(uid): int(line) for uid, line in dict(held.basis["lines"]).items()}
    except (KeyError, TypeError, ValueError, OverflowError):
        return {}, {}


def _of_unit(state: State, unit: Unit, names: Iterable[str]) -> Facts:
    derived = {"done": unit.closed, "finished": unit.status == "complete", "standing": standing(unit, spell=str)}
    shown: Facts = {}
    for name in names:
        if name == "details":
            shown |= _details(unit)
        elif name == "notes":
            shown |= _notes(unit)
        elif name == "depends":
            shown[name] = dependencies(state, unit)
        else:
            shown[name] = derived[name] if name in derived else getattr(unit, name)
    return shown


def _details(item: Item) -> Facts:
    return {f"detail:{name}": text for name, text in item.details.items()}


def _notes(item: Item, about: str = "") -> Facts:
    return {f"note:{order} {comments.byline(each, about)}": each["text"] for order, each in item.comments.items()}


def _of_requirement(state: State, requirement: Requirement) -> Facts:
    named = {"label": requirement.label, "title": requirement.title, "done": requirement.status == "validated"}
    return named | requirements.values(state, requirement) | _details(requirement) | _notes(requirement)


def _coverage(entries: list[Requirement]) -> Facts:
    active = [each for each in entries if each.status == "active"]
    mapped = sum(bool(each.owner) for each in active)
    validated = [each.label for each in entries if each.status == "validated"]
    return {
        "count:active requirements": str(len(active)),
        "count:mapped to slices": str(mapped),
        "count:validated": f"{len(validated)} ({', '.join(validated)})" if validated else "0",
        "count:unmapped active requirements": str(len(active) - mapped),
    }
