"""Where the project stands, and what to do next."""

from collections import Counter
from collections.abc import Iterator
from typing import TypedDict

from gsd_journal.domain.core.items import (
    QUICK,
    Milestone,
    Slice,
    Task,
    Unit,
    UnitStatus,
)
from gsd_journal.domain.core.state import (
    State,
    address,
    address_or_project,
    shown_status,
    units,
)
from gsd_journal.domain.plan.holds import asking
from gsd_journal.domain.plan.readiness import ALL_AT_HAND, AbsentCode
from gsd_journal.domain.plan.schedule import Policy, Who
from gsd_journal.domain.plan.standing import ProjectPhase, blocked_quick_tasks, focus, focus_in, next_action, progress
from gsd_journal.domain.runs.attempts import running
from gsd_journal.engine.core.workspace import Workspace, now
from gsd_journal.engine.plan.work_queue import missing_code
from gsd_journal.engine.runs import waits
from gsd_journal.engine.runs.waits import ProviderWait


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


def at_present(workspace: Workspace) -> ProjectStatus:
    """With all that only this clone can see: its checkout, its runs and its git steps."""
    with workspace.reading() as state:
        policy, time, absent = workspace.preferences.policy(), now(), missing_code(workspace, state)
        status = of(state, policy, time, workspace.milestone_here(), absent, lambda: workspace.actor)
        status["waiting"] = list(waits.current(workspace.dirs, state))
        notices = list(_interruptions(workspace, state, time))
        notices += _spent_budget(workspace, state) if status["phase"] != "complete" else ()
    if workspace.has_git_history():
        from gsd_journal.engine.git.pending_steps import reminders

        notices += reminders(workspace)
    status["notices"] = [*workspace.take_notices(), *notices, *map(waits.told, status["waiting"])]
    return status


def _interruptions(workspace: Workspace, state: State, time: str) -> Iterator[str]:
    """Such a unit shows as claimed until a write ends its run."""
    if running(state):
        from gsd_journal.engine.runs import liveness

        for unit in units(state, sorted(liveness.interrupted(workspace, state, time))):
            yield f"The run of {address(state, unit)} was interrupted. To carry on, run: gsd auto"


def _spent_budget(workspace: Workspace, state: State) -> Iterator[str]:
    preferences = workspace.preferences
    cost, tokens = preferences.budget_ceiling, preferences.token_ceiling
    if (cost, tokens) != (None, None) and preferences.budget_enforcement != "warn":
        from gsd_journal.domain.runs.guardrails import Budget, over_budget

        if over := over_budget(state, Budget(cost, tokens=tokens), worker=False):
            yield f"No run will start an agent. {over}"


def of(
    state: State,
    policy: Policy,
    time: str,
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
    tree = _tree(state, (Milestone, Slice, Task), "", [unit.uid for unit in line], time)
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


def _tree(state: State, levels: tuple[type[Unit], ...], parent: str, active: list[str], time: str) -> list[StatusNode]:
    uids = [line.uid for line in state.lines(levels[0], parent)]
    centre = uids.index(active[0]) if active else len(uids)
    start = max(0, min(centre - 3, len(uids) - NEARBY))
    branches = []
    for unit in units(state, uids[start : start + NEARBY]):
        tally = state.tally(Task, unit.uid)
        count = DoneCount(done=tally.get("complete", 0) + tally.get("skipped", 0), total=sum(tally.values()))
        below = _tree(state, levels[1:], unit.uid, active[1:], time) if unit.uid in active and levels[1:] else []
        shown, holder = shown_status(state, unit, time), unit.holder(time) if time else None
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


def claimed(branches: list[StatusNode], above: str = "") -> Iterator[tuple[str, StatusNode]]:
    """The units in a status tree that somebody holds, each with its whole address."""
    for branch in branches:
        if branch["claimed_by"]:
            yield above + branch["id"], branch
        yield from claimed(branch["children"], f"{above}{branch['id']}/")
