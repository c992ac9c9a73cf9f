"""The state as the JSON-shaped values that the API, the command line and the MCP server give."""

from collections import Counter
from collections.abc import Iterator
from copy import deepcopy
from functools import cache
from typing import Any, TypedDict

from gsd_journal.domain.core.items import (
    COMMENTED,
    KINDS,
    QUICK,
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
    UnitStatus,
)
from gsd_journal.domain.core.labels import register
from gsd_journal.domain.core.priorities import PRIORITIES
from gsd_journal.domain.core.state import (
    State,
    address,
    address_or_project,
    addresses,
    children,
    mention,
    relative_address,
    shown_status,
    successor,
    units,
)
from gsd_journal.domain.plan.holds import asking
from gsd_journal.domain.plan.readiness import ALL_AT_HAND, AbsentCode
from gsd_journal.domain.plan.schedule import Policy, Who
from gsd_journal.domain.plan.standing import ProjectPhase, blocked_quick_tasks, focus, focus_in, next_action, progress

Json = dict[str, Any]
_INTERNAL = {"waits", "ignored", "claim", "judged", "retest", "started", "skipped_with_slice", "raw", "unit", "credits"}
_INTERNAL |= {"created_in_source", "title_in_source"}


class UnitReference(TypedDict):
    id: str
    title: str


class DoneCount(TypedDict):
    done: int
    total: int


class StatusNode(TypedDict):
    id: str
    title: str
    status: UnitStatus
    claimed_by: str | None
    tasks: DoneCount
    skipped: int
    """How many of its tasks are done only in that they were skipped."""
    children: list["StatusNode"]
    left_out: int
    """How many more it has than the `children` that are given, if any are."""


class QuickCount(TypedDict):
    open: int
    inbox: int
    complete: int
    skipped: int


class Question(TypedDict):
    id: str
    question: str


class ProviderWait(TypedDict):
    id: str
    cause: str
    """`rate-limit` or `outage`."""
    until: str


class ProjectStatus(TypedDict):
    milestone: UnitReference | None
    slice: UnitReference | None
    task: UnitReference | None
    phase: ProjectPhase
    next_action: str
    progress: dict[str, DoneCount]
    skipped: dict[str, int]
    """At each level of `progress`, how many of those that are done were skipped."""
    quick: QuickCount
    blockers: list[str]
    questions: list[Question]
    waiting: list[ProviderWait]
    notices: list[str]
    tree: list[StatusNode]
    """The units around the active ones, at most `NEARBY` at each level."""
    left_out: int
    """How many milestones the `tree` lacks."""


NEARBY = 12


def status(
    state: State,
    policy: Policy,
    now: str,
    here: Milestone | None = None,
    absent: AbsentCode = ALL_AT_HAND,
    who: Who = str,
) -> ProjectStatus:
    """`here` is the milestone that the caller's checkout is for."""
    here = None if here is None or here.closed else here
    active = focus_in(state, here) if here else focus(state)
    line = [unit for unit in (active.milestone, active.slice, active.task) if unit]
    references = [UnitReference(id=unit.label, title=unit.title) if unit else None for unit in active[:3]]
    counts, quick = progress(state), Counter(state.tally(Task, QUICK))
    tree = _tree(state, (Milestone, Slice, Task), "", [unit.uid for unit in line], now)
    return ProjectStatus(
        milestone=references[0],
        slice=references[1],
        task=references[2],
        phase=active.phase,
        next_action=next_action(state, policy, active, here, absent, who),
        progress={level: DoneCount(done=count["done"], total=count["total"]) for level, count in counts.items()},
        skipped={level: count["skipped"] for level, count in counts.items()},
        quick=QuickCount(
            open=quick["pending"] + quick["blocked"],
            inbox=quick["parked"],
            complete=quick["complete"],
            skipped=quick["skipped"],
        ),
        blockers=list(map(str, [*active.blockers, *(() if here else blocked_quick_tasks(state))])),
        questions=[Question(id=address_or_project(state, each), question=each.question) for each in asking(state)],
        waiting=[],
        notices=[],
        tree=tree,
        left_out=sum(state.tally(Milestone).values()) - len(tree),
    )


def _tree(state: State, levels: tuple[type[Unit], ...], parent: str, active: list[str], now: str) -> list[StatusNode]:
    uids = [line.uid for line in state.lines(levels[0], parent)]
    centre = uids.index(active[0]) if active else len(uids)
    start = max(0, min(centre - 3, len(uids) - NEARBY))
    branches = []
    for unit in units(state, uids[start : start + NEARBY]):
        tally = state.tally(Task, unit.uid)
        count = DoneCount(done=tally.get("complete", 0) + tally.get("skipped", 0), total=sum(tally.values()))
        below = _tree(state, levels[1:], unit.uid, active[1:], now) if unit.uid in active and levels[1:] else []
        shown, holder = shown_status(state, unit, now), unit.holder(now) if now else None
        branches.append(
            StatusNode(
                id=unit.label,
                title=unit.title,
                status=shown,
                claimed_by=holder,
                tasks=count,
                skipped=tally.get("skipped", 0),
                children=below,
                left_out=sum(state.tally(levels[1], unit.uid).values()) - len(below) if below else 0,
            )
        )
    return branches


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


def claimed(branches: list[StatusNode], above: str = "") -> Iterator[tuple[str, StatusNode]]:
    """The units in a status tree that somebody holds, each with its whole address."""
    for branch in branches:
        if branch["claimed_by"]:
            yield above + branch["id"], branch
        yield from claimed(branch["children"], f"{above}{branch['id']}/")
