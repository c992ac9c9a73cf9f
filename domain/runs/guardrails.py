"""What may run beside what. Every way of starting work asks here, so the answer is the same for all of them."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from gsd_journal.domain.core.errors import Refusal, Run, Taken, WrongState, missing
from gsd_journal.domain.core.items import PROJECT, Claimable, Settings, Slice, Task, Unit
from gsd_journal.domain.core.state import State, address, document, lineage
from gsd_journal.domain.plan import holds
from gsd_journal.domain.plan.readiness import ALL_AT_HAND, AbsentCode, closed, obstacle, unmerged_dependency
from gsd_journal.domain.plan.schedule import Policy, Work, WorkKind, assigned_elsewhere, pieces, ready, under_discussion
from gsd_journal.domain.plan.waves import clash
from gsd_journal.domain.records.migration_origin import spending_limit
from gsd_journal.domain.runs.attempts import Attempt, running, spent

PLANNERS: tuple[WorkKind, ...] = ("discuss-slice", "research-slice", "plan-slice")
REVIEWS: tuple[WorkKind, ...] = ("run-uat", "reassess-roadmap")


class OverBudget(Refusal):
    """No further unit may start."""

    code = "over-budget"


class Budget(NamedTuple):
    """Ceilings in US dollars, on all attempts and on those of parallel workers; and one in tokens."""

    overall: float | None = None
    workers: float | None = None
    tokens: int | None = None


class LocalFacts(NamedTuple):
    """What the state alone cannot tell."""

    now: str
    unmerged: AbsentCode = ALL_AT_HAND
    actor: str = ""
    """Who would do the work."""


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
    if reason := assigned_elsewhere(state, work, lambda: facts.actor):
        return reason
    return unmerged_dependency(state, unit, facts.unmerged) if isinstance(unit, Unit) else None


def _clash(one: object, other: object) -> bool:
    return isinstance(one, Task) and isinstance(other, Task) and one.parent == other.parent and clash(one, other)


def out_of_turn(state: State, work: Work) -> Refusal | None:
    """Why a stage cannot be run even on request. Research, a UAT and a reassessment may be asked for again."""
    unit = state.get(work.uid)
    if isinstance(unit, Settings):
        return holds.waiting(state, unit) if unit.question else None
    if not isinstance(unit, Unit):
        return missing(f"There is no {work.id} any more.")
    line = [above for above in lineage(state, unit) if isinstance(above, Unit)]
    review = work.kind in REVIEWS
    if review and unit.status != "complete":
        return WrongState(
            f"{work.id} is not complete, so there is nothing to review yet. Run: ", Run(f"gsd run {work.id}")
        )
    finished = next((above for above in (line[:1] if review else line) if above.closed), None)
    if finished:
        return closed(state, finished)
    asked = holds.holding(state, holds.asking(state), unit)
    return obstacle(state, unit) or (holds.waiting(state, asked) if asked else None)


def achieved(state: State, work: Work) -> bool:
    """Whether an attempt at planning or at a review has left in the journal what it was for."""
    unit = state.get(work.uid)
    if not isinstance(unit, Unit):
        return work.uid != PROJECT or any(pieces(state, PROJECT, work.kind))
    if work.kind in ("run-uat", "validate-milestone"):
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
    if budget.tokens is not None and (used := state.total("tokens")) >= budget.tokens:
        return OverBudget(
            f"The budget is used up: {used:,} tokens are spent, and token_ceiling is {budget.tokens:,}. "
            "To go on, raise it in .gsd/PREFERENCES.md."
        )
    return None


def has_cost(state: State, attempts: Iterable[Attempt], cap: float | None) -> bool:
    most = spending_limit(state, cap)
    return most is not None and round(sum(each.cost for each in attempts), 6) >= most


def require_budget(state: State, budget: Budget, worker: bool) -> None:
    if reason := over_budget(state, budget, worker):
        raise reason
