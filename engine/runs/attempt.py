"""One piece of work, tried until it passes or its retries are used up."""

import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from datetime import timedelta
from pathlib import Path
from typing import Any, NamedTuple

from gsd_journal.adapters.agents import contract, processes
from gsd_journal.adapters.agents.contract import AgentAnswer
from gsd_journal.adapters.agents.processes import ProcessResult
from gsd_journal.adapters.disk import files, locks
from gsd_journal.adapters.git.queries import ask
from gsd_journal.domain.core.errors import Refusal
from gsd_journal.domain.core.event import Context, Deciding, filled
from gsd_journal.domain.core.items import Slice, Task
from gsd_journal.domain.core.state import State
from gsd_journal.domain.plan import completion
from gsd_journal.domain.plan.schedule import PIECEMEAL, Work, pieces
from gsd_journal.domain.runs import attempt_events as rules
from gsd_journal.domain.runs.attempts import FAILURES, Attempt, AttemptOutcome, CheckoutKind, streak
from gsd_journal.domain.runs.guardrails import achieved
from gsd_journal.engine.records.context import gather
from gsd_journal.engine.runs import checks, liveness, output
from gsd_journal.engine.runs.agent_documents import AgentDocuments
from gsd_journal.engine.runs.local_facts import local_facts_of
from gsd_journal.engine.runs.runner import AgentUnavailable, Interrupted, Runner, RunStep
from gsd_journal.engine.runs.stray_changes import StrayChanges
from gsd_journal.projections.agent import prompts

_SLACK = timedelta(minutes=10)
"""How much longer than its timeouts an attempt's claim lasts, for its git steps."""
_FEEDBACK = 8000
"""Characters of a failed attempt's output that the next one is shown."""


class Workplace(NamedTuple):
    folder: Path
    owner: CheckoutKind


class AttemptFailed(Exception):
    """An attempt did not do its work. `reason` goes into the journal, so it holds no output."""

    def __init__(self, reason: str, outcome: AttemptOutcome = "failed", *, retry: bool = True) -> None:
        self.reason, self.outcome, self.retry = reason, outcome, retry


Deliver = Callable[["AttemptRun", dict[str, Any]], object]
"""Completes a task whose checks have passed, with this report, and ends the attempt."""


def run_attempts(
    runner: Runner, work: Work, place: Workplace, deliver: Deliver | None = None, forced: bool = False
) -> RunStep:
    """Give the last attempt's step. `forced` work is done because it was asked for, although it may not be due."""
    runner.require_working_agent()
    isolated = place.owner != "root" or runner.workspace.preferences.git.isolation == "branch"
    branch = _branch(place.folder) if isolated else ""
    while True:
        runner.between_units()
        runner.warn_of_budget()
        attempt = AttemptRun(runner, work, place, branch)
        with liveness.attempting(runner.workspace, attempt.uid) as lock:
            again = attempt.make(lock, deliver, forced)
        runner.tell(step := attempt.step())
        if not again:
            return step


def _branch(folder: Path) -> str:
    return (ask(folder, "branch", "--show-current") or "").strip()


class AttemptRun:
    def __init__(self, runner: Runner, work: Work, place: Workplace, branch: str = "") -> None:
        self.branch = branch
        """The one that the work belongs on, if that matters."""
        self.runner, self.workspace, self.work, self.place = runner, runner.workspace, work, place
        self.preferences, self.uid = runner.workspace.preferences, os.urandom(8).hex()

    def make(self, lock: int, deliver: Deliver | None, forced: bool) -> bool:
        """Make the attempt, and say whether to make another."""
        preferences = self.preferences
        commands = self._checks()
        seconds = preferences.auto_supervisor.hard_timeout_minutes * 60
        seconds += len(commands) * preferences.verification_timeout_seconds
        resumed = self.begin(timedelta(seconds=min(seconds, 1e8)) + _SLACK, forced)
        self.runner.tell(self.step())
        try:
            if deliver is None:
                self._plan_or_review(lock)
            else:
                self._execute(lock, resumed, commands, deliver)
        except AttemptFailed as failure:
            return self._fail(failure)
        return False

    def begin(self, lease: timedelta, forced: bool) -> bool:
        runner, policy = self.runner, None if forced else self.runner.policy

        def decide(context: Context) -> Deciding[bool]:
            yield from liveness.end_abandoned(self.workspace, context)
            unmerged = local_facts_of(self.workspace, context.state).unmerged
            terms = rules.AttemptTerms(lease, runner.budget, policy, self.place.owner, runner.background, unmerged)
            return (yield from rules.begin(context, self.uid, self.work, terms))

        return self.workspace.write(decide)

    def ending(self, context: Context, outcome: AttemptOutcome = "passed", reason: str = "") -> Deciding[None]:
        return rules.end(context, self._in(context.state), outcome, reason)

    def step(self) -> RunStep:
        with self.workspace.reading() as state:
            attempt, work = self._in(state), self.work
            return RunStep(id=work.id, kind=work.kind, outcome=attempt.status, reason=attempt.reason, cost=attempt.cost)

    def environment(self) -> dict[str, str]:
        values = contract.environment(self.workspace.dirs, self.work.id, self.work.kind)
        values["GSD_ACTOR"] = self.workspace.actor
        if self.runner.background or self.place.owner == "task":
            values |= {"GSD_MILESTONE_LOCK": self.work.id.partition("/")[0], "GSD_PARALLEL_WORKER": "1"}
            values |= filled({"GSD_WORKER_MODEL": self.preferences.parallel.worker_model})
        return values

    def prompt(self, written: AgentDocuments, commands: list[str]) -> str:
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
        orders = prompts.instructions(self.work, written.expected, commands)
        return "\n".join(filter(None, (orders, carry_on, feedback, gather(self.workspace, self.work.id).text)))

    def note(self, text: str) -> None:
        """Add to what the checks printed, which the next attempt is shown."""
        with files.appending(output.place_for(self.workspace.dirs, self.uid, "checks")) as file:
            file.write((text if text.endswith("\n") else f"{text}\n").encode(errors="replace"))

    def _in(self, state: State) -> Attempt:
        attempt = state.remembered(self.uid)
        assert isinstance(attempt, Attempt)
        return attempt

    def _in_use(self) -> AbstractContextManager[object]:
        """Keep the worktree from being removed under the agent."""
        dirs, parts = self.workspace.dirs, self.place.folder.parts
        if ".gsd-worktrees" not in parts:
            return nullcontext()
        return locks.occupying(dirs, parts[parts.index(".gsd-worktrees") + 1])

    def _checks(self) -> list[str]:
        with self.workspace.reading() as state:
            task = state.get(self.work.uid)
            return checks.commands_for(state, task, self.preferences) if isinstance(task, Task) else []

    def _run_agent(self, lock: int, written: AgentDocuments, commands: list[str]) -> AgentAnswer:
        dirs, limits = self.workspace.dirs, self.preferences.auto_supervisor
        prompt, environment = self.prompt(written, commands), self.environment()
        environment["PATH"] = contract.path_to_gsd(dirs)
        try:
            done = processes.run(
                contract.require_command(self.preferences),
                self.place.folder,
                input=prompt,
                environment=environment,
                timeout=limits.hard_timeout_minutes * 60,
                idle_timeout=(limits.idle_timeout_minutes or 0) * 60,
                stdout=output.place_for(dirs, self.uid, "stdout"),
                stderr=output.place_for(dirs, self.uid, "stderr"),
                locks=[lock],
                stop=self.runner.must_stop,
            )
        except processes.CannotStart as refusal:
            raise AgentUnavailable("agent.command: ", refusal) from None
        answer = contract.answer(done.stdout)
        self.workspace.write(lambda context: self._returning(context, done, answer))
        if done.ending == "stopped":
            raise Interrupted
        if failure := self._failure_of(done, answer):
            self.runner.agent_failures.add(self.work.id)
            raise failure
        self.runner.agent_failures.clear()
        try:
            written.take_in()
        except Refusal as refusal:
            self.note(str(refusal))
            raise AttemptFailed("a document that the agent wrote could not be taken in") from None
        return answer

    def _failure_of(self, done: ProcessResult, answer: AgentAnswer) -> AttemptFailed | None:
        limits = self.preferences.auto_supervisor
        if done.ending == "timed-out":
            return AttemptFailed(f"the agent timed out at {limits.hard_timeout_minutes:g} minutes", "timed-out")
        if done.ending == "idle":
            silence = limits.idle_timeout_minutes
            return AttemptFailed(f"the agent timed out, silent for {silence:g} minutes", "timed-out")
        if done.ending == "prompted":
            return AttemptFailed("the agent tried to use the terminal, which an unattended run cannot")
        if done.code:
            return AttemptFailed(f"the agent exited with {done.code}")
        return AttemptFailed("the agent reported an error") if answer.error else None

    def _returning(self, context: Context, done: ProcessResult, answer: AgentAnswer) -> Deciding[None]:
        attempt = self._in(context.state)
        summarised = done.ok and not answer.error and answer.summary
        if summarised and self.work.kind == "execute-task" and "summary" not in attempt.report:
            yield completion.Staged(**attempt.report, summary=answer.summary).on(attempt)
        more = filled({"cost": answer.cost, "cut_short": done.ending != "exited" or answer.error})
        yield rules.Returned(exit_code=done.code, **more).on(attempt)

    @contextmanager
    def _watching_for_stray_changes(self, written: AgentDocuments) -> Iterator[None]:
        strays = StrayChanges(self.workspace, self.place.folder)
        try:
            yield
        finally:
            with self.workspace.reading() as state:
                attempt = self._in(state)
            for warning in strays.warnings(attempt, {name for names in written.names.values() for name in names}):
                self.note(warning := f"During {self.work.kind} of {self.work.id}, {warning}")
                self.workspace.notify(warning)

    def _plan_or_review(self, lock: int) -> None:
        written = AgentDocuments(self.workspace, self.work, self.place.folder)
        try:
            with self._in_use(), self._watching_for_stray_changes(written):
                answer = self._run_agent(lock, written, [])
        except AttemptFailed as failure:
            with self.workspace.reading() as state:
                failure.retry = self.work.kind in PIECEMEAL or not achieved(state, self.work)
            raise

        def decide(context: Context) -> Deciding[None]:
            unit = context.state.get(self.work.uid)
            if self.work.kind == "reassess-roadmap" and isinstance(unit, Slice) and not unit.reassessed:
                yield from completion.reassess(context, unit, answer.summary)
            if not achieved(context.state, self.work):
                raise AttemptFailed(f"the agent recorded no {prompts.PRODUCT[self.work.kind]}")
            failed = self.work.kind == "run-uat" and isinstance(unit, Slice) and unit.failed
            yield from self.ending(context, reason="the slice failed it" if failed else "")

        self.workspace.write(decide)

    def _execute(self, lock: int, resumed: bool, commands: list[str], deliver: Deliver) -> None:
        with self._in_use():
            if not resumed:
                self._run_agent(lock, AgentDocuments(self.workspace, self.work, self.place.folder), commands)
            report = self._verify(lock, commands)
        deliver(self, report)

    def _verify(self, lock: int, commands: list[str]) -> dict[str, Any]:
        """Run the checks, and give the task's report."""
        with self.workspace.reading() as state:
            task, report = state.get(self.work.uid), dict(self._in(state).report)
            if not isinstance(task, Task) or task.status != "pending":
                raise AttemptFailed(f"the task was {task.status if task else 'removed'} while it ran", retry=False)
            earlier = (each.report for each in reversed(streak(state, task.uid, self.work.kind)))
            summary = next((each["summary"] for each in earlier if "summary" in each), task.title)
        if self.branch and _branch(self.place.folder) != self.branch:
            raise AttemptFailed(f"the agent left the branch {self.branch}, where its work belongs")
        evidence = list(report.get("evidence", ()))
        for command in commands:
            timeout, stop = self.preferences.verification_timeout_seconds, self.runner.must_stop
            checked = checks.check(command, self.place.folder, timeout, self.environment(), [lock], stop)
            self.note(f"$ {command}\n{checked['output']}")
            if checked["verdict"] != "pass":
                if stop():
                    raise Interrupted
                outcome: AttemptOutcome = "timed-out" if checked["verdict"] == "timed-out" else "failed"
                raise AttemptFailed(checks.complaint(checked), outcome)
            evidence.append({name: value for name, value in checked.items() if name != "output"})
        return {"summary": summary} | report | {"evidence": evidence}

    def _fail(self, failure: AttemptFailed) -> bool:
        if failure.outcome not in FAILURES:
            self.workspace.write(lambda context: self.ending(context, failure.outcome, failure.reason))
            return False
        preferences = self.preferences
        most = preferences.verification_max_retries if preferences.verification_auto_fix and failure.retry else 0
        limits = most, preferences.per_unit_cost_cap_usd
        return self.workspace.write(
            lambda context: rules.fail(context, self._in(context.state), failure.outcome, failure.reason, *limits)
        )
