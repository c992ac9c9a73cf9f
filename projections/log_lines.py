"""An event as one line that a person can read. An event type without wording of its own is told by its fields."""

from collections.abc import Iterable, Iterator
from typing import Any

from gsd_journal.domain.core.envelope import Envelope
from gsd_journal.domain.core.event import class_of
from gsd_journal.domain.core.items import Document, Item
from gsd_journal.domain.core.state import State, lineage
from gsd_journal.domain.git.steps import Step, Worktree
from gsd_journal.projections.document_paths import loose_role

_HIDDEN = ("label", "parent", "rank", "unit", "raw", "origin")
_STEPS = {"create": "branch setup", "closeout": "closeout commit", "task": "task commit", "remove": "branch removal"}
_STEPS |= {"planning": "planning commit", "integrate": "task merge"}
_LEAD, _SPOKEN = 16, 1000
_GIST = ("choice", "verdict", "summary", "reason", "notes")
"""The fields that say most about what happened to a unit, a decision or a requirement."""


def name_of(state: State, item: Item | None) -> str | None:
    """The id of the item as it is labelled now or, if its kind has no ids, that of the unit that it belongs to."""
    labels = [part.label for part in lineage(state, item) if part.prefix] if item else []
    return "/".join(labels) or None


def id_of(state: State, item: Item) -> str:
    """`name_of`, or for what belongs to no unit its role, such as PROJECT, or else its path."""
    if isinstance(item, Document) and item.label == loose_role(item.path):
        return name_of(state, item) or item.path
    return name_of(state, item) or item.label or "KNOWLEDGE"


def title_of(item: Item) -> str:
    return (item.path or item.label) if isinstance(item, Document) else item.title or "KNOWLEDGE.md"


def brief(text: object, most: int = 72) -> str:
    words = " ".join(str(text)[: most * 4].split())
    return words if len(words) <= most else words[: most - 1].rstrip() + "…"


def contrast(old: Any, new: Any) -> tuple[Any, Any]:
    """Two long texts from just before they begin to differ, so that a line has room to show how they do."""
    if not (isinstance(old, str) and isinstance(new, str)):
        return old, new
    same = next((at for at, (one, other) in enumerate(zip(old, new, strict=False)) if one != other), None)
    start = (min(len(old), len(new)) if same is None else same) - _LEAD
    return (f"…{old[start:]}", f"…{new[start:]}") if start > _LEAD else (old, new)


def by_heading(name: str, old: Any, new: Any) -> list[tuple[str, Any, Any]]:
    """A changed field with its two values or, if it holds texts by heading, each of those that differs."""
    if not isinstance(new, dict):
        return [(name, old, new)]
    old = old or {}
    return [(key, old.get(key), new.get(key)) for key in old | new if old.get(key) != new.get(key)]


def sentence(state: State, record: Envelope) -> str:
    """What happened, without the id of what it happened to."""
    item, data = state.remembered(record.item), record.data
    verb = record.type.partition(".")[2].replace("_", " ")
    if record.optional and not class_of(record):
        return f"recorded {brief(record.type)}, which this release passes over"
    if record.kind == "command":
        return f"undid command {record.item[:8]}"
    if record.kind == "notes":
        return "edited the text of KNOWLEDGE.md"
    if record.type == "project.redacted":
        return f"redacted a text in {len(data['events']):,} event{'s' * (len(data['events']) != 1)}"
    if record.type == "run.ended":
        return _joined(f"run ended ({data['outcome']})", (brief(reason, 200) for reason in data["reasons"][:3]))
    if record.type == "run.budget_reached":
        return f"budget reached: {brief(data['reason'], 200)}"
    if isinstance(item, Document):
        return f"{verb} the document {item.path or item.label}"
    if isinstance(item, Step):
        return _git_step(item, verb, data)
    if isinstance(item, Worktree):
        where = f" into {item.target} as {data['commit'][:12]}" if verb == "merged" and data["commit"] else ""
        return _joined(f"branch {item.branch} {verb}{where}", _fields({"files": data.get("files")}))
    if item is None or not item.prefix:
        return _joined(f"{record.kind} {verb}", _fields(data))
    if verb == "edited":
        was = dict(_shown(data["was"]))
        edits = (edit for name, new in _shown(data["to"]) for edit in by_heading(name, was.get(name), new))
        return _joined(verb, (_edit(name, old, "" if new is None else new) for name, old, new in edits))
    if verb == "relinked":
        links = (("now waits for", data.get("added")), ("no longer waits for", data.get("removed")))
        return "; ".join(f"{words} {_names(state, uids)}" for words, uids in links if uids)
    if verb == "claimed":
        return f"claimed for {data['work']}"
    if verb in ("asked", "answered", "noted"):
        return f"{verb}: {brief(data.get('answer') or data.get('question') or data.get('text', ''), _SPOKEN)}"
    if verb == "looked at":
        return _joined(
            f"looked at after the change to {_names(state, data['guidance'])}", [brief(data.get("reason", ""))]
        )
    if verb == "relocated":
        return f"moved {brief(data.get('route', ''), 400)}".strip()
    gist = [brief(data[name]) for name in _GIST if data.get(name)]
    if data.get("supersedes"):
        gist.append(f"supersedes {_names(state, [data['supersedes']])}")
    done = f" (done {data['at'][:16].replace('T', ' ')} UTC)" if data.get("at") else ""
    return _joined(f"{verb} {record.kind} “{brief(data.get('title') or item.title)}”{done}", gist)


def _git_step(step: Step, verb: str, data: dict[str, Any]) -> str:
    head = f"git: {_STEPS.get(step.action, step.action)}"
    if verb == "committed":
        return _joined(f"{head} is {data['commit'][:12]}", _fields({"files": data.get("files")}))
    return f"{head} {verb}" + (f" ({data['verdict']})" if "verdict" in data else "")


def _edit(name: str, old: object, new: object) -> str:
    old, new = contrast(old, new)
    return f"{name} {_value(old)} → {_value(new)}" if old else f"{name} {_value(new)}"


def _fields(data: dict[str, Any]) -> Iterator[str]:
    return (f"{name} {_value(value, quoted=False)}" for name, value in _shown(data) if value or type(value) is int)


def _shown(data: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    return ((name.replace("_", " "), value) for name, value in data.items() if name not in _HIDDEN)


def _value(value: object, *, quoted: bool = True) -> str:
    if isinstance(value, list | dict):
        value = ", ".join(map(str, value))
    return f"“{brief(value, 48)}”" if quoted else brief(value, 48)


def _names(state: State, uids: list[str]) -> str:
    return ", ".join(name_of(state, state.remembered(uid)) or "an item of another branch" for uid in uids)


def _joined(head: str, details: Iterable[str]) -> str:
    return ": ".join(filter(None, (head, "; ".join(details))))
