"""Items as the JSON-shaped values that the API, the command line and the MCP server give."""

from copy import deepcopy
from functools import cache
from typing import Any

from gsd_journal.domain.core.items import (
    COMMENTED,
    KINDS,
    REGISTERS,
    Claimable,
    Decision,
    Document,
    Item,
    Knowledge,
    Milestone,
    Requirement,
    Slice,
    Task,
    Unit,
)
from gsd_journal.domain.core.labels import register
from gsd_journal.domain.core.priorities import PRIORITIES
from gsd_journal.domain.core.state import (
    State,
    address,
    addresses,
    children,
    mention,
    relative_address,
    shown_status,
    successor,
    units,
)

Json = dict[str, Any]
_INTERNAL = {"waits", "ignored", "claim", "judged", "retest", "started", "skipped_with_slice", "raw", "unit", "credits"}
_INTERNAL |= {"created_in_source", "title_in_source"}


@cache
def _own_fields(kind: str) -> list[str]:
    shared = Item.defaults.keys() - {"details", "created"}
    return [name for name in KINDS[kind].defaults if name not in shared | _INTERNAL]


def describe(state: State, item: Item, now: str = "") -> Json:
    """An item without those under it. Without the time, nothing in it depends on claims."""
    values = {name: getattr(item, name) for name in _own_fields(item.kind)}
    values = {name: value if isinstance(value, str) else deepcopy(value) for name, value in values.items()}
    head: Json = {"id": item.label, "title": item.title, "status": item.status}
    if isinstance(item, Unit):
        waits = [relative_address(state, other, item) for other in units(state, item.depends_on)]
        head |= {"status": shown_status(state, item, now), "depends_on": waits}
        values["created"] = item.created_in_source or item.created
        if isinstance(item, Task):
            origin = state.remembered(item.origin) if item.origin else None
            values |= {"priority": PRIORITIES.index(item.priority), "origin": origin and address(state, origin)}
    elif isinstance(item, Decision):
        older, newer = state.get(item.supersedes), successor(state, item)
        head = {"id": item.label, "decision": item.title}
        values |= {"supersedes": older.label if older else None, "superseded_by": newer.label if newer else None}
        values |= {name: mention(state, values[name], item.unit) for name in ("scope", "when")}
    elif isinstance(item, Requirement):
        values["owner"] = mention(state, item.owner, item.unit)
    elif isinstance(item, Knowledge):
        head = {"id": item.label, "text": item.title}
    if item.kind in COMMENTED:
        values["comments"] = list(map(dict, item.comments.values()))
    return head | values


def nested(state: State, item: Item, now: str = "") -> Json:
    below = {"milestone": "slices", "slice": "tasks"}.get(item.kind)
    if below and isinstance(item, Unit):
        return describe(state, item, now) | {below: [nested(state, child, now) for child in children(state, item)]}
    return describe(state, item, now)


def listed(state: State, item: Item, now: str) -> Json:
    """An item under its whole address."""
    held = {"claimed_by": item.holder(now)} if isinstance(item, Unit) and now else {}
    return describe(state, item, now) | {"id": address(state, item), "kind": item.kind} | held


def whole(state: State, item: Item, now: str) -> Json:
    shown = nested(state, item, now) | {"id": address(state, item), "kind": item.kind}
    if isinstance(item, Claimable):
        shown["claim"] = dict(item.claim) if item.claim and item.holder(now) else None
        shown["documents"] = {saved.label.lower(): saved.text for saved in state.each(Document, item.uid)}
    if isinstance(item, Unit):
        shown["former_ids"] = addresses(state, item)[1:]
    if isinstance(item, Slice):
        from gsd_journal.domain.plan.waves import waves

        shown["waves"] = [[task.label for task in wave] for wave in waves(state, item)]
    return shown


def export(state: State) -> Json:
    registers = {f"{kind.kind}s": [describe(state, entry) for entry in register(state, kind)] for kind in REGISTERS}
    milestones = [nested(state, milestone) for milestone in state.each(Milestone)]
    return {"milestones": milestones, "quick": [describe(state, task) for task in state.each(Task)]} | registers
