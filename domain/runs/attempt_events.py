"""Beginning and ending attempts and waves. No event here holds output, which stays in `.gsd/exec/`."""

from datetime import timedelta
from typing import Annotated, NamedTuple

from gsd_journal.domain.core.envelope import Envelope
from gsd_journal.domain.core.errors import Run, Taken
from gsd_journal.domain.core.event import Context, Deciding, Event, filled
from gsd_journal.domain.core.items import PROJECT, Claimable, Task, Unit
from gsd_journal.domain.core.values import Label, Text, Uid, matching, such_that
from gsd_journal.domain.git.step_events import settled
from gsd_journal.domain.git.steps import last_step
from gsd_journal.domain.plan import claims
from gsd_journal.domain.plan.completion import Checks, OwnCheck, Staged
from gsd_journal.domain.plan.readiness import ALL_AT_HAND, AbsentCode
from gsd_journal.domain.plan.schedule import Policy, Work, ready
from gsd_journal.domain.plan.statuses import block, reopen
from gsd_journal.domain.plan.waves import Wave
from gsd_journal.domain.runs.attempts import (
    FAILURES,
    MOST_COST,
    MOST_TOKENS,
    Attempt,
    AttemptOutcome,
    CheckoutKind,
    streak,
)
from gsd_journal.domain.runs.guardrails import Budget, LocalFacts, has_cost, hindrance, out_of_turn, require_budget


class AttemptEvent(Event):
    quiet = True
    irreversible = (
        "What an unattended run did cannot be undone as a whole. To redo a task, run: ",
        Run("gsd task reopen UNIT"),
    )


class AttemptStarted(AttemptEvent):
    verb = "started"
    kinds = ("attempt",)
    creates = True
    parent: Uid = ""
    work: Label
    checkout: CheckoutKind = "root"
    worker: bool = False

    def evolve(self, item: Attempt, record: Envelope) -> None:
        if item.gone:
            vars(item).update(self.given(), status="running", actor=record.actor)


class Returned(AttemptEvent):
    """The agent's process has ended."""

    verb = "returned"
    kinds = ("attempt",)
    since_format_2 = ("tokens",)
    exit_code: int
    cost: Annotated[float, such_that(lambda cost: 0 <= cost <= MOST_COST, f"should be from 0 to {MOST_COST}")] = 0
    tokens: Annotated[int, such_that(lambda count: 0 <= count <= MOST_TOKENS, f"should be from 0 to {MOST_TOKENS}")] = 0
    cut_short: bool = False

    def evolve(self, item: Attempt, record: Envelope) -> None:
        item.cost, item.tokens, item.returned = self.cost, self.tokens, self.exit_code == 0 and not self.cut_short


class AttemptEnded(AttemptEvent):
    verb = "ended"
    kinds = ("attempt",)
    since_format_2 = ("checks",)
    outcome: AttemptOutcome
    reason: Text = ""
    final: bool = False
    checks: list[OwnCheck] = []
    """Those that it ran, if one of them failed. Otherwise they are in the task's completion."""

    def evolve(self, item: Attempt, record: Envelope) -> None:
        item.status, item.reason, item.final, item.ended = self.outcome, self.reason, self.final, record.time


class WaveStarted(AttemptEvent):
    verb = "started"
    kinds = ("wave",)
    creates = True
    parent: Uid
    base: Annotated[str, matching(r"[0-9a-f]{40,64}")]


class WaveChecked(AttemptEvent):
    """The repository's hooks have passed all that it committed."""

    verb = "checked"
    kinds = ("wave",)

    def evolve(self, item: Wave, record: Envelope) -> None:
        item.status = "complete"


class AttemptTerms(NamedTuple):
    lease: timedelta
    """How long other clones take the attempt to be running."""
    budget: Budget
    policy: Policy | None
    """What the work must be ready under. Without one, it was asked for by name."""
    checkout: CheckoutKind = "root"
    worker: bool = False
    unmerged: AbsentCode = ALL_AT_HAND


def begin(context: Context, uid: str, work: Work, terms: AttemptTerms) -> Deciding[bool]:
    """Start an attempt and claim its unit. It says whether an interrupted attempt had already seen the agent out."""
    state, (lease, budget, policy, checkout, worker, unmerged) = context.state, terms
    unit = state.get(work.uid)
    if policy is None and (reason := out_of_turn(state, work)):
        raise reason
    due = ready(state, policy, unit if isinstance(unit, Unit) else None) if policy else [work]
    if not isinstance(unit, Claimable) or not any((each.uid, each.kind) == (work.uid, work.kind) for each in due):
        raise Taken(f"{work.id} has moved on meanwhile. To see where it stands, run: ", Run("gsd status"))
    if reason := hindrance(state, work, LocalFacts(context.now, unmerged, context.actor), context.actor):
        raise Taken(reason)
    last = next(reversed(streak(state, work.uid, work.kind)), None)
    resumed = last if last and (last.status, last.returned, last.checkout) == ("interrupted", True, checkout) else None
    if work.kind != "discuss-slice" and not (resumed and isinstance(unit, Task)):
        require_budget(state, budget, worker)
    fields = {"parent": "" if work.uid == PROJECT else work.uid, "worker": worker}
    yield from claims.claim(context, unit, work.kind, min(lease, claims.LONGEST))
    yield AttemptStarted(work=work.kind, checkout=checkout, **filled(fields)).of(uid)
    started = state.get(uid)
    if resumed and started and isinstance(unit, Task) and resumed.stream == started.stream:
        yield Staged(**resumed.report).of(uid)
        yield Returned(exit_code=0).of(uid)
        return True
    return False


def end(
    context: Context,
    attempt: Attempt,
    outcome: AttemptOutcome,
    reason: str = "",
    final: bool = False,
    checks: Checks = (),
) -> Deciding[None]:
    said = {"reason": reason, "final": final, "checks": list(checks)}
    yield AttemptEnded(outcome=outcome, **filled(said)).on(attempt)
    unit = context.state.get(attempt.parent or PROJECT)
    if isinstance(unit, Claimable) and unit.holder(context.now, attempt.work) == attempt.actor:
        yield claims.Released().on(unit)


class Failure(NamedTuple):
    reason: str
    """It goes into the journal, so it holds no output."""
    outcome: AttemptOutcome = "failed"
    checks: Checks = ()


def fail(context: Context, attempt: Attempt, failure: Failure, retries: int, cap: float | None) -> Deciding[bool]:
    """End an attempt that failed, and say whether to try again. A task that is not tried again is blocked."""
    state, uid, (reason, outcome, checks) = context.state, attempt.parent or PROJECT, failure
    if attempt.status == "passed":
        yield from _take_back(context, uid, reason)
    earlier, unit = streak(state, uid, attempt.work, before=attempt.uid), state.get(uid)
    count = 1 + sum(each.status in FAILURES for each in earlier)
    capped = has_cost(state, (*earlier, attempt), cap)
    set_aside = unit is None or (isinstance(unit, Task) and unit.status != "pending")
    final = count > retries or capped or set_aside
    yield from end(context, attempt, outcome, reason, final, checks)
    if final and isinstance(unit, Task) and not set_aside:
        why = ", and per_unit_cost_cap_usd is reached" if capped else ""
        yield from block(context, unit, f"{reason}, after {count} attempt{'s' * (count > 1)}{why}; see gsd output")
    return not final


def _take_back(context: Context, uid: str, reason: str) -> Deciding[None]:
    """A task's commit holds its completion, so the hooks judge it only after that. Their refusal opens it again."""
    task, step = context.state.get(uid), last_step(context.state, uid, "task")
    if step and step.status != "complete":
        yield settled(step, "dropped")
    if isinstance(task, Task) and task.status == "complete":
        yield from reopen(context, task, reason)
