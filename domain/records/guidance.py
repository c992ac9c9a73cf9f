"""Guidance is what work is done under: a decision, a requirement or a Rule. This says what counts as a change to it."""

import re

from gsd_journal.domain.core.envelope import Envelope
from gsd_journal.domain.core.items import Decision, Item, Requirement, Rule

Guidance = Decision | Requirement | Rule

_BINDING = {
    "decision": ("title", "choice", "constraint"),
    "requirement": ("title", "description"),
    "rule": ("title", "details"),
}
_REMARKS = ("why", "reason", "rationale", "added", "date", "source", "status", "notes")
"""The columns of a Rule's row that ask nothing of the work."""
_EMPHASIS = r"`|\\(?=\W)|(?<![\w/*])[*_]++(?=[\w`])|(?<=[\w`.])\*++(?![\w/.]\w)|(?<=[^\W_])_++(?!\w)|\.[\s*_]*+\Z"


def concerned(record: Envelope) -> str:
    """The uid of the guidance that this event may change, if any. It is cheap enough to ask of every event."""
    if record.kind not in _BINDING:
        return ""
    if record.type.endswith(".removed") or record.data.get("to", {}).keys() & _BINDING[record.kind]:
        return record.item
    return str(record.data.get("to", record.data).get("supersedes", ""))


def wording(item: Item) -> dict[str, str]:
    """What it asks of the work, by field or column."""
    said = {name: getattr(item, name) for name in _BINDING[item.kind] if name != "details"}
    columns = item.details.items() if isinstance(item, Rule) else ()
    return said | {name.lower(): text for name, text in columns if name.lower() not in _REMARKS}


def rewordings(then: Item, now: Item) -> list[tuple[str, str, str]]:
    """Each field that says something else, with both texts. Emphasis, wrapping and a last full stop say nothing."""
    old, new = wording(then), wording(now)
    fields = ((name, old.get(name, ""), new.get(name, "")) for name in old | new)
    return [(name, was, to) for name, was, to in fields if was != to and _words(was) != _words(to)]


def _words(text: str) -> list[str]:
    return re.findall(r"\w+|\S", re.sub(_EMPHASIS, "", text))
