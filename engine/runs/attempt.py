"""One piece of work, tried until it passes or its retries are used up."""

import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from datetime import timedelta
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from gsd_journal.adapters.agents import contract
from gsd_journal.adapters.agents.presets.answer import AgentAnswer
from gsd_journal.adapters.disk import locks
from gsd_journal.adapters.disk.project_dirs import WORKTREES
from gsd_journal.domain.core.errors import Refusal
from gsd_journal.domain.core.event import Context, Deciding, filled
from gsd_journal.domain.core.items import Claimable, Slice, Task, Unit
from gsd_journal.domain.core.state import State, units
from gsd_journal.domain.plan import completion, questions, verdicts
from gsd_journal.domain.plan.schedule import PIECEMEAL, Work, pieces
from gsd_journal.domain.runs import attempt_events as rules
from gsd_journal.domain.runs.attempt_events import Failure
from gsd_journal.domain.runs.attempts import FAILURES, Attempt, AttemptOutcome, CheckoutKind, streak
from gsd_journal.domain.runs.guardrails import achieved
from gsd_journal.engine.records.context import gather
from gsd_journal.engine.runs import agent_call, budgets, liveness, output, provider, waits
from gsd_journal.engine.runs.agent_documents import AgentDocuments
from gsd_journal.engine.runs.checks import commands
from gsd_journal.engine.runs.checks.verifier import Verifier
from gsd_journal.engine.runs.local_facts import local_facts_of
from gsd_journal.engine.runs.runner import AttemptFailed, Interrupted, Runner, RunStep, step_of
from gsd_journal.engine.runs.stray_changes import DroppedWork, RootChanges, StrayChanges
from gsd_journal.engine.runs.surroundings import branch_of
from gsd_journal.projections.agent import prompts

_SLACK = timedelta(minutes=10)
"""How much longer than its timeouts an attempt's claim lasts, for its git steps."""
_FEEDBACK = 8000
"""Characters of a failed attempt's output that the next one is shown."""
_REMARKS = "Noticed by gsd"
_ASKED = Failure("a person was asked", "interrupted")


class Workplace(NamedTuple):
    folder: Path
    owner: CheckoutKind


class Delivery(NamedTuple):
    """What a task whose checks have passed is completed with."""

    report: dict[str, Any]
    checks: completion.Checks
    remarks: list[str]


class TaskRun(NamedTuple):
    verifier: Verifier
    deliver: Callable[["AttemptRun", Delivery], object]
    """Completes the task, and ends the attempt."""


def run_attempts(
    runner: Runner, work: Work, place: Workplace, task: TaskRun | None = None, forced: bool = False
) -> RunStep:
    """Give the last attempt's step. `forced` work is done because it was asked for, although it may not be due."""
    isolated = place.owner != "root" or runner.workspace.preferences.git.isolation == "branch"
    branch, backoff = branch_of(place.folder) if isolated else "", provider.Backoff(runner, work)
    runner.require_working_agent()
    for tries in count():
        runner.between_units()
        budgets.warn_if_reached(runner.workspace, runner.ceilings_passed)
        attempt = AttemptRun(runner, work, place, branch)
        with liveness.attempting(runner.workspace, attempt.uid) as lock:
            failed = attempt.make(lock, task, forced, first=not tries)
            again = failed and fail(runner, attempt.uid, failed)
        runner.tell(step := attempt.step())
        if failed and failed.trouble:
            backoff.wait_out(failed.trouble)
        elif not again:
            break
    return step


def fail(runner: Runner, attempt: str, failed: AttemptFailed) -> bool:
    """End the attempt with this uid, and say whether to make another."""
    preferences, failure = runner.workspace.preferences, failed.failure
    retries = preferences.verification_max_retries if preferences.verification_auto_fix and failed.retry else 0

    def decide(context: Context) -> Deciding[bool]:
        found = _attempt(context.state, attempt)
        if failure.outcome in FAILURES:
            return (yield from rules.fail(context, found, failure, retries, preferences.per_unit_cost_cap_usd))
        yield from rules.end(context, found, failure.outcome, failure.reason)
        return False

    return runner.workspace.write(decide)


def _attempt(state: State, uid: str) -> Attempt:
    attempt = state.remembered(uid)
    assert isinstance(attempt, Attempt)
    return attempt


class AttemptRun:
    def __init__(self, runner: Runner, work: Work, place: Workplace, branch: str = "") -> None:
        self.branch = branch
        """The one that the work belongs on, if it has one of its own."""
        self.runner, self.workspace, self.work, self.place = runner, runner.workspace, work, place
        self.preferences, self.uid = runner.workspace.preferences, os.urandom(8).hex()

    def make(self, lock: int, task: TaskRun | None, forced: bool, first: bool) -> AttemptFailed | None:
        """Make the attempt. One that has not passed is left for the caller to end."""
        preferences = self.preferences
        seconds = preferences.auto_supervisor.hard_timeout_minutes * 60
        seconds += len(task.verifier.commands()) * preferences.verification_timeout_seconds if task else 0
        resumed = self.begin(timedelta(seconds=min(seconds, 1e8)) + _SLACK, forced)
        if first:
            with self.workspace.reading() as state:
                self.runner.growth.note(state, self.work, _attempt(state, self.uid))
        self.runner.tell(self.step())
        try:
            if task is None:
                self._plan_or_review(lock)
            else:
                self._execute(lock, resumed, task)
        except AttemptFailed as failed:
            return failed
        return None

    def begin(self, lease: timedelta, forced: bool) -> bool:
        runner, policy = self.runner, None if forced else self.runner.policy

        def decide(context: Context) -> Deciding[bool]:
            yield from liveness.end_abandoned(self.workspace, context)
            unmerged = local_facts_of(self.workspace, context.state).unmerged
            terms = rules.AttemptTerms(lease, runner.budget, policy, self.place.owner, runner.background, unmerged)
            return (yield from rules.begin(context, self.uid, self.work, terms))

        return self.workspace.write(decide)

    def ending(self, context: Context, outcome: AttemptOutcome = "passed", reason: str = "") -> Deciding[None]:
        return rules.end(context, _attempt(context.state, self.uid), outcome, reason)

    def completing(self, context: Context, delivery: Delivery) -> Deciding[bool]:
        report, checks, remarks = delivery
        if remarks:
            noticed = {_REMARKS: "\n".join(f"- {each}" for each in remarks)}
            report = report | {"outcome": report.get("outcome", {}) | noticed}
        yield from completion.finish(context, units(context.state, [self.work.uid])[0], report, checks)
        yield from self.ending(context)
        return True

    def complete(self, delivery: Delivery) -> None:
        self.workspace.write(lambda context: self.completing(context, delivery))

    def step(self) -> RunStep:
        with self.workspace.reading() as state:
            return step_of(self.work, _attempt(state, self.uid))

    def environment(self) -> dict[str, str]:
        values = contract.environment(self.workspace.dirs, self.work.id, self.work.kind)
        values["GSD_ACTOR"] = self.workspace.actor
        if self.runner.background or self.place.owner == "task":
            values |= {"GSD_MILESTONE_LOCK": self.work.id.partition("/")[0], "GSD_PARALLEL_WORKER": "1"}
            values |= filled({"GSD_WORKER_MODEL": self.preferences.parallel.worker_model})
        return values

    def prompt(self, written: AgentDocuments, checks: list[str]) -> str:
        dirs = self.workspace.dirs
        with self.workspace.reading() as state:
            failed = [each for each in streak(state, self.work.uid, self.work.kind) if each.status in FAILURES]
            found = pieces(state, self.work.uid, self.work.kind) if self.work.kind in PIECEMEAL else ()
            recorded = "; ".join(f"{piece.label} {piece.title[:80]}".strip() for piece in found)
        feedback, carry_on = "", recorded and prompts.carry_on(recorded)
        if failed:
            stdout, stderr, checked = (output.text_of(dirs, failed[-1].uid, stream) for stream in output.PRINTED)
            printed = checked[-_FEEDBACK:] or stdout[-_FEEDBACK // 2 :] + stderr[-_FEEDBACK // 2 :]
            feedback = prompts.retry(failed[-1].reason, printed)
        orders = prompts.instructions(self.work, written.expected, checks)
        briefing = gather(self.workspace, self.work.id, checkout=self.place.folder, checks_given=checks)
        return "\n".join(filter(None, (orders, carry_on, feedback, briefing.text)))

    def note(self, text: str) -> None:
        output.add_note(self.workspace.dirs, self.uid, text)

    def _in_use(self) -> AbstractContextManager[object]:
        """Keep the worktree from being removed under the agent."""
        dirs, parts = self.workspace.dirs, self.place.folder.parts
        if WORKTREES not in parts:
            return nullcontext()
        return locks.occupying(dirs, parts[parts.index(WORKTREES) + 1])

    def _run_agent(self, lock: int, written: AgentDocuments, verifier: Verifier | None = None) -> AgentAnswer:
        runner = self.runner
        with self.workspace.reading() as state:
            exchange = self._exchange(state)
        prompt = self.prompt(written, verifier.commands() if verifier else [])
        root, plan = RootChanges(self.workspace, self.place.folder), DroppedWork(self.workspace)
        ended = agent_call.call(runner, self.uid, lock, self.place.folder, prompt, self.environment())
        if verifier and ended.well and ended.answer.summary.endswith("?") and verifier.untouched():
            self.workspace.write(lambda context: self._asking(context, ended.answer.summary, exchange))
        asked = self.workspace.write(lambda context: self._returning(context, ended, exchange))
        self._warn([*root.warnings(), *plan.warnings(self.work)])
        if ended.process.ending == "stopped" and runner.must_stop():
            raise Interrupted
        if not ended.well:
            if trouble := ended.answer.trouble:
                raise AttemptFailed(Failure(f"it met {waits.CAUSES[trouble.kind]}", "interrupted"), trouble=trouble)
            if asked:
                raise AttemptFailed(_ASKED)
            runner.agent_failures.add(self.work.id)
            raise AttemptFailed(ended.failure(self.preferences.auto_supervisor))
        runner.agent_failures.clear()
        budgets.warn_if_unreported(self.workspace, ended.answer)
        try:
            written.take_in()
        except Refusal as refusal:
            self.note(str(refusal))
            raise AttemptFailed(Failure("a document that the agent wrote could not be taken in")) from None
        if asked:
            raise AttemptFailed(_ASKED)
        return ended.answer

    def _exchange(self, state: State) -> tuple[str, int]:
        """What has passed between its unit and a person."""
        unit = state.get(self.work.uid)
        return (unit.question, len(unit.answers)) if isinstance(unit, Claimable) else ("", 0)

    def _asking(self, context: Context, words: str, exchange: tuple[str, int]) -> Deciding[None]:
        """An agent that has done nothing but end on a question has asked it, though not with `gsd ask`."""
        task, said_done = context.state.get(self.work.uid), _attempt(context.state, self.uid).report
        silent = not said_done and self._exchange(context.state) == exchange
        if isinstance(task, Task) and task.status == "pending" and silent:
            yield from questions.ask(context, task, words)

    def _returning(self, context: Context, ended: agent_call.AgentEnding, exchange: tuple[str, int]) -> Deciding[bool]:
        """It says whether a person was asked meanwhile. Even if they have answered, the agent has yet to hear it."""
        attempt, (done, answer) = _attempt(context.state, self.uid), ended
        asked = context.state.get(self.work.uid) is not None and self._exchange(context.state) != exchange
        summarised = ended.well and not asked and answer.summary
        if summarised and self.work.kind == "execute-task" and "summary" not in attempt.report:
            yield completion.Staged(**attempt.report, summary=answer.summary).on(attempt)
        cut_short = done.ending != "exited" or answer.error or asked
        more = filled({"cost": answer.cost, "tokens": answer.tokens, "cut_short": cut_short})
        yield rules.Returned(exit_code=done.code, **more).on(attempt)
        return asked

    def _warn(self, warnings: list[str]) -> None:
        for warning in warnings:
            self.note(warning := f"During {self.work.kind} of {self.work.id}, {warning}")
            self.workspace.notify(warning)

    @contextmanager
    def _watching_for_stray_changes(self, written: AgentDocuments) -> Iterator[None]:
        strays = StrayChanges(self.workspace, self.place.folder)
        try:
            yield
        finally:
            self._warn(strays.warnings(self.uid, {name for names in written.names.values() for name in names}))

    def _plan_or_review(self, lock: int) -> None:
        written = AgentDocuments(self.workspace, self.work, self.place.folder)
        try:
            with self._in_use(), self._watching_for_stray_changes(written):
                answer = self._run_agent(lock, written)
        except AttemptFailed as failed:
            with self.workspace.reading() as state:
                failed.retry = self.work.kind in PIECEMEAL or not achieved(state, self.work)
            raise

        def decide(context: Context) -> Deciding[None]:
            unit, kind = context.state.get(self.work.uid), self.work.kind
            if kind == "reassess-roadmap" and isinstance(unit, Slice) and not unit.reassessed:
                yield from verdicts.reassess(context, unit, answer.summary)
            if not achieved(context.state, self.work):
                raise AttemptFailed(Failure(f"the agent recorded no {prompts.PRODUCT[kind]}"))
            failed = prompts.PRODUCT[kind] == "verdict" and isinstance(unit, Unit) and unit.failed
            yield from self.ending(context, reason=f"the {unit.kind} failed it" if unit and failed else "")

        self.workspace.write(decide)

    def _execute(self, lock: int, resumed: bool, task: TaskRun) -> None:
        with self._in_use():
            task.verifier.require_sound(self.note)
            if not resumed:
                written = AgentDocuments(self.workspace, self.work, self.place.folder)
                self._run_agent(lock, written, task.verifier)
            report = self._report()
            self._require_its_branch()
            checks, remarks = task.verifier.judge(lambda command: self._check(command, lock))
            self._require_its_branch()
        task.deliver(self, Delivery(report, checks, remarks))

    def _report(self) -> dict[str, Any]:
        with self.workspace.reading() as state:
            task = state.get(self.work.uid)
            if not isinstance(task, Task) or task.status != "pending":
                raise AttemptFailed(Failure(f"the task was {task.status if task else 'removed'} while it ran"), False)
            earlier = (each.report for each in reversed(streak(state, task.uid, self.work.kind)))
            summary = next((each["summary"] for each in earlier if "summary" in each), task.title)
            return {"summary": summary} | _attempt(state, self.uid).report

    def _require_its_branch(self) -> None:
        if self.branch and branch_of(self.place.folder) != self.branch:
            raise AttemptFailed(Failure(f"the agent left the branch {self.branch}, where its work belongs"))
        self.runner.home.require(self.workspace, self.place.folder, self.work.uid)

    def _check(self, command: str, lock: int) -> commands.CheckResult:
        timeout, stop = self.preferences.verification_timeout_seconds, self.runner.must_stop
        checked = commands.check(command, self.place.folder, timeout, self.environment(), [lock], stop)
        self.note(f"$ {command}\n{checked['output']}")
        return checked
