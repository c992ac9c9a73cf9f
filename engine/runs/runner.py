"""What all parts of one run share: who is running, what has been done, and whether to go on."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING, Literal, TypedDict

from gsd_journal.adapters.disk.locks import Busy
from gsd_journal.domain.core.errors import Refusal, Run, Unavailable
from gsd_journal.domain.core.items import Unit
from gsd_journal.domain.core.state import State, address
from gsd_journal.domain.plan.schedule import Policy, Work, WorkKind
from gsd_journal.domain.runs.attempts import Attempt, AttemptStatus
from gsd_journal.domain.runs.growth import Growth
from gsd_journal.domain.runs.guardrails import Budget, hindrance
from gsd_journal.domain.runs.workers import WorkerState, worker_of
from gsd_journal.engine.core.workspace import Workspace
from gsd_journal.engine.runs import liveness
from gsd_journal.engine.runs.budgets import budget_of
from gsd_journal.engine.runs.local_facts import local_facts_of
from gsd_journal.engine.runs.surroundings import HomeBranch, Visitors

if TYPE_CHECKING:
    from gsd_journal.adapters.agents.presets.answer import Trouble
    from gsd_journal.domain.runs.attempt_events import Failure

POLL = 0.05
_MOST_AGENT_FAILURES, _MOST_HOOK_FAILURES = 3, 2


class RunStep(TypedDict):
    id: str
    kind: Literal[WorkKind, "merge"]
    outcome: AttemptStatus
    reason: str
    cost: float
    tokens: int


def step_of(work: Work, attempt: Attempt) -> RunStep:
    status, reason = attempt.status, attempt.reason
    return RunStep(id=work.id, kind=work.kind, outcome=status, reason=reason, cost=attempt.cost, tokens=attempt.tokens)


def own_step(id: str, kind: Literal[WorkKind, "merge"]) -> RunStep:
    """One that gsd has done without an agent."""
    return RunStep(id=id, kind=kind, outcome="passed", reason="", cost=0, tokens=0)


class AttemptFailed(Exception):
    """An attempt did not do its work."""

    def __init__(self, failure: "Failure", retry: bool = True, trouble: "Trouble | None" = None) -> None:
        self.failure, self.retry, self.trouble = failure, retry, trouble


class Interrupted(Exception):
    """The run was asked to pause or to stop."""


class CannotGoOn(Unavailable):
    """Something that every unit needs is missing or out of order, so no other would fare better."""


@dataclass
class Runner:
    workspace: Workspace
    on_step: Callable[[RunStep], None] | None = None
    background: bool = False
    """It is part of a parallel run, and bound by that run's limits."""
    controlled_by: str = ""
    """The uid of the milestone whose `pause` and `stop` apply to it."""
    drives: str = ""
    """The uid of the milestone whose lock it holds."""
    asked_for: str = ""
    """The uid of the unit that `gsd run` was given."""
    discuss: bool = False
    steps: list[RunStep] = field(default_factory=list)
    started: set[str] = field(default_factory=set)
    """The milestones whose checkout it has seen to."""
    occupied: ExitStack = field(default_factory=ExitStack)
    """Its marks on those checkouts. Were one removed between two units, the next would run on the wrong branch."""
    agent_failures: set[str] = field(default_factory=set)
    """The units at which the agent has failed since it last ended well."""
    hook_failures: set[str] = field(default_factory=set)
    """The tasks that were blocked over the commit hook since it last passed one."""
    given_up: list[CannotGoOn] = field(default_factory=list)
    shared_checks: list[str] = field(default_factory=list)
    """The `verification_commands` that it began with. No agent can take one away."""
    passing: set[Path] = field(default_factory=set)
    """The checkouts in which its last task passed those."""
    foreign: set[str] = field(default_factory=set)
    """The files of which it has said that a closeout will take them."""
    ceilings_passed: set[str] = field(default_factory=set)
    growth: Growth = field(default_factory=Growth)
    home: HomeBranch = field(default_factory=HomeBranch)
    cancelled: Event = field(default_factory=Event)
    visitors: Visitors = field(default_factory=Visitors)

    def __post_init__(self) -> None:
        self.visitors.pause(self.workspace)  # the first call notes what the run begins with
        self.home.note(self.workspace)
        self.shared_checks = self.shared_checks or self.workspace.preferences.verification_commands

    @property
    def worker(self) -> bool:
        return self.background and bool(self.drives)

    @property
    def policy(self) -> Policy:
        return self.workspace.preferences.policy(attended=self.discuss)

    @property
    def budget(self) -> Budget:
        return budget_of(self.workspace.preferences)

    @property
    def cost(self) -> float:
        return round(sum(step["cost"] for step in self.steps), 6)

    @contextmanager
    def for_thread(self) -> Iterator["Runner"]:
        """The same run through a connection of its own, so that a slow git step in one thread holds up no other."""
        own = self.workspace.another(self.workspace.dirs, self.workspace.notify)
        with closing(own):
            yield replace(self, workspace=own)

    def hindrance(self, state: State, work: Work) -> Refusal | None:
        return hindrance(state, work, local_facts_of(self.workspace, state), self.workspace.actor)

    def tell(self, step: RunStep) -> None:
        if step["outcome"] != "running":
            self.steps.append(step)
        if self.on_step:
            self.on_step(step)

    def runaway(self, state: State, work: Work) -> Refusal | None:
        return self.growth.refusal(state, work, self.workspace.preferences.auto_supervisor.max_extra_work)

    def warn_about(self, unit: Unit, remark: str) -> None:
        with self.workspace.reading() as state:
            self.workspace.notify(f"In {address(state, unit)}, {remark}.")

    def must_stop(self) -> bool:
        return self.cancelled.is_set() or self._worker_state() in ("stopping", "stopped")

    def between_units(self) -> None:
        while True:
            if self.cancelled.is_set() or self._worker_state() in ("pausing", "paused", "stopping", "stopped"):
                raise Interrupted
            if not (pause := self.visitors.pause(self.workspace)):
                return
            if not self.controlled_by:
                raise pause
            self.workspace.notify(str(pause))
            time.sleep(10 * POLL)

    def give_up(self, reason: CannotGoOn) -> CannotGoOn:
        """Let no further unit begin, in any thread."""
        self.given_up.append(reason)
        return reason

    def require_working_agent(self) -> None:
        """A fault that is not the task's would otherwise get every task in the plan blocked, each at a price."""
        if self.given_up:
            raise self.given_up[0]
        faults = (
            ("The agent itself failed at", self.agent_failures, _MOST_AGENT_FAILURES),
            ("The pre-commit hook refused", self.hook_failures, _MOST_HOOK_FAILURES),
        )
        for what, units, most in faults:
            if len(failed := sorted(units)) >= most:
                problem = f"{what} {', '.join(failed)} in a row, so nothing more was tried. "
                unblock = "\nThen take up each blocked task with: ", Run("gsd task unblock UNIT")
                raise CannotGoOn(problem, "To see why, run: ", Run(f"gsd output {failed[0]}"), *unblock)

    @contextmanager
    def slot(self, needed: bool = False) -> Iterator[None]:
        """Wait to be one of the `max_workers` agents that workers and waves may run between them."""
        with ExitStack() as stack:
            while (needed or self.background) and not self._take_slot(stack):
                self.between_units()
                time.sleep(POLL)
            yield

    def _take_slot(self, stack: ExitStack) -> bool:
        for number in range(self.workspace.preferences.parallel.max_workers):
            with suppress(Busy):
                stack.enter_context(liveness.holding(self.workspace.dirs, "slot", str(number), wait=0))
                return True
        return False

    def _worker_state(self) -> WorkerState:
        if not self.controlled_by:
            return "running"
        with self.workspace.reading() as state:
            worker = worker_of(state, self.controlled_by, self.workspace.journal.streams())
            return worker.status if worker else "stopping"
