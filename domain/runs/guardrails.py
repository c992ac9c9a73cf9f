"""What may run beside what. Every way of starting work asks here, so the answer is the same for all of them."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from gsd_journal.domain.core.errors import Refusal, Run, Taken, WrongState, missing
from gsd_journal.domain.core.items import PROJECT, Claimable, Document, Slice, Task, Unit
from gsd_journal.domain.core.state import State, address, document, lineage, lookup_unit
from gsd_journal.domain.plan.readiness import ALL_AT_HAND, AbsentCode, closed, obstacle, unmerged_dependency
from gsd_journal.domain.plan.schedule import Policy, Work, WorkKind, pieces, ready, under_discussion
from gsd_journal.domain.plan.waves import clash
from gsd_journal.domain.records.migration_origin import spending_limit
from gsd_journal.domain.runs.attempts import running, spent

if TYPE_CHECKING:
    from gsd_journal.domain.core.event import Context, Decider, Deciding

R = TypeVar("R")
PLANNERS: tuple[WorkKind, ...] = ("discuss-slice", "research-slice", "plan-slice")
REVIEWS: tuple[WorkKind, ...] = ("run-uat", "reassess-roadmap")


class OverBudget(Refusal):
    """No further unit may start."""

    code = "over-budget"


class Budget(NamedTuple):
    """Ceilings in US dollars: on all attempts, and on those of parallel workers."""

    overall: float | None = None
    workers: float | None = None


class LocalFacts(NamedTuple):
    """What the state alone cannot tell."""

    now: str
    unmerged: AbsentCode = ALL_AT_HAND


def available(state: State, policy: Policy, facts: LocalFacts, scope: Unit | None = None) -> Iterator[Work]:
    """The ready work that could start this moment, beside all that is running."""
    return (work for work in ready(state, policy, scope) if not hindrance(state, work, facts))


def hindrance(state: State, work: Work, facts: LocalFacts, actor: str | None = None) -> Refusal | None:
    """Why work that is ready cannot start just now. A claim does not hinder its own `actor`."""
    unit = state.get(work.uid)
    assert isinstance(unit, Claimable)
    line = lineage(state, unit)
    for attempt in running(state):
        other = state.get(attempt.parent or PROJECT)
        # A planner records its plan piece by piece, so nothing under its unit starts until it has ended.
        above = other is not None and other.uid in (each.uid for each in line)
        if other and (above or attempt.work == work.kind == "discuss-slice" or _clash(unit, other)):
            name = address(state, other)
            why = "" if name == work.id else f"{work.id} cannot run beside {name}. "
            return Taken(
                why, f"{name} is already running ({attempt.work}, by {attempt.actor}). Try again when it has ended."
            )
    discussed = under_discussion(state, facts.now) if work.kind in PLANNERS else None
    for held, kind in ((unit, work.kind), (discussed, "discuss-slice")):
        holder = held.holder(facts.now, kind) if held and (held.uid == work.uid or kind == work.kind) else None
        if held and holder and (holder != actor or held.uid != work.uid):
            name = address(state, held)
            release = Run(f"gsd task release {name} --force")
            return Taken(f"{name} is claimed by {holder} ({kind}). Wait for that, or run: ", release)
    return unmerged_dependency(state, unit, facts.unmerged) if isinstance(unit, Unit) else None


def _clash(one: object, other: object) -> bool:
    return isinstance(one, Task) and isinstance(other, Task) and one.parent == other.parent and clash(one, other)


def out_of_turn(state: State, work: Work) -> Refusal | None:
    """Why a stage cannot be run even on request. Research, a UAT and a reassessment may be asked for again."""
    unit = state.get(work.uid)
    if not isinstance(unit, Unit):
        return missing(f"There is no {work.id} any more.")
    line = [above for above in lineage(state, unit) if isinstance(above, Unit)]
    review = work.kind in REVIEWS
    if review and unit.status != "complete":
        return WrongState(
            f"{work.id} is not complete, so there is nothing to review yet. Run: ", Run(f"gsd run {work.id}")
        )
    finished = next((above for above in (line[:1] if review else line) if above.closed), None)
    return closed(state, finished) if finished else obstacle(state, unit)


def achieved(state: State, work: Work) -> bool:
    """Whether an attempt at planning or at a review has left in the journal what it was for."""
    unit = state.get(work.uid)
    if not isinstance(unit, Unit):
        return work.uid != PROJECT or any(pieces(state, PROJECT, work.kind))
    if work.kind == "run-uat":
        return bool(unit.verdict) and unit.claim is None  # a verdict ends the claim, which tells it from an old one
    if work.kind == "reassess-roadmap":
        return isinstance(unit, Slice) and unit.reassessed
    if role := {"discuss-slice": "CONTEXT", "research-slice": "RESEARCH"}.get(work.kind):
        return document(state, role, unit.uid) is not None
    return unit.closed or any(pieces(state, unit.uid, work.kind))


def over_budget(state: State, budget: Budget, worker: bool) -> OverBudget | None:
    ceilings = (("budget_ceiling", budget.overall, False), ("parallel.budget_ceiling", budget.workers, True))
    for key, amount, by_workers in ceilings[: 1 + worker]:
        ceiling = spending_limit(state, amount)
        if ceiling is not None and (total := spent(state, by_workers=by_workers)) >= ceiling:
            return OverBudget(
                f"The budget is used up: ${total:.2f} is spent, and {key} is ${ceiling:.2f}. "
                "To go on, raise it in .gsd/PREFERENCES.md."
            )
    return None


def require_budget(state: State, budget: Budget, worker: bool) -> None:
    if reason := over_budget(state, budget, worker):
        raise reason


def confined(decide: "Decider[R]", unit_name: str) -> "Decider[R]":
    """The decider as an agent may use it while its attempt runs.

    A slice's planner changes no other unit or document. A task's executor completes no other task, whose checks would
    then never run.
    """

    def within(context: "Context") -> "Deciding[R]":
        state = context.state
        own = lookup_unit(state, unit_name)
        deciding = decide(context)
        works = {attempt.work for attempt in running(state, own.uid)} if own else set()
        if own is None or works.isdisjoint((*PLANNERS, "execute-task")):
            return (yield from deciding)
        while True:
            try:
                new = next(deciding)
            except StopIteration as finished:
                result: R = finished.value
                return result
            yield new
            item = state.remembered(new.uid)
            if isinstance(own, Task):
                if isinstance(item, Task) and new.event.verb == "completed":
                    raise WrongState(
                        f"The agent at {address(state, own)} may not complete {address(state, item)}, "
                        "which has a run and checks of its own. Say in your summary what you did of it."
                    )
            elif isinstance(item, Unit | Document) and own.uid not in (above.uid for above in lineage(state, item)):
                raise WrongState(
                    f"The planner of {address(state, own)} may change only that slice and its documents, "
                    f"not {address(state, item)}. Say in its plan what is needed elsewhere."
                )

    return within
