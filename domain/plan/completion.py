"""Finishing a unit, and what is said of finished work."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal

from gsd_journal.domain.core.envelope import Envelope
from gsd_journal.domain.core.errors import AlreadyDone, Run, WrongState
from gsd_journal.domain.core.event import Context, Deciding, Event, filled
from gsd_journal.domain.core.items import (
    ALSO_FINISHED,
    CREDITS,
    NOT_CHECKED,
    OPEN,
    UNITS,
    Evidence,
    Milestone,
    Requirement,
    Task,
    Unit,
)
from gsd_journal.domain.core.model import Model
from gsd_journal.domain.core.state import State, address, children, filed_under
from gsd_journal.domain.core.values import Text, Time, matching, several
from gsd_journal.domain.plan.claims import require_free
from gsd_journal.domain.plan.readiness import require_ready
from gsd_journal.domain.plan.schedule import failures
from gsd_journal.domain.plan.statuses import set_status
from gsd_journal.domain.runs.attempts import Attempt, running

GIST = 200
"""How much of its first line a summary lends to that of the unit above it."""
_MOST_GISTS, _NAMED = 1000, 10


class CheckRun(Model):
    command: Text
    exit_code: int = 0
    verdict: Text = ""
    duration_ms: int = 0


class OwnCheck(CheckRun):
    """One that gsd ran itself."""

    tree: Annotated[str, matching(r"([0-9a-f]{40}|[0-9a-f]{64})?")] = ""
    """The code that it ran on. Outside git there is none."""


Checks = Sequence[OwnCheck]


class CompletionData(Model):
    """What is said of finished work."""

    summary: Text = ""
    outcome: dict[Text, Text] = {}
    key_files: list[Text] = []
    key_decisions: list[Text] = []
    evidence: list[CheckRun] = []


class Staged(CompletionData, Event):
    """A task's completion, held back until the attempt's checks pass."""

    verb = "staged"
    kinds = ("attempt",)
    quiet = True
    irreversible = ("A staged summary cannot be undone. To replace it, complete the task again.",)

    def evolve(self, item: Attempt, record: Envelope) -> None:
        item.report = filled(self.data())


class Completed(CompletionData, Event):
    verb = "completed"
    kinds = UNITS
    since_format_2 = ("checks",)
    checks: list[OwnCheck] = []
    at: Time | Literal[""] | None = None
    """When, if that was not now: work that was done before it was imported. Empty if nobody knows."""

    def evolve(self, item: Unit, record: Envelope) -> None:
        twice = isinstance(item, Task) and item.status == "complete" and self.at is None
        earlier = {ALSO_FINISHED: _account(item)} if twice else {}
        set_status(item, "complete")
        item.summary, item.outcome = self.summary, self.outcome | earlier
        item.unchecked = item.outcome.pop(NOT_CHECKED, "")
        item.credits = item.outcome.pop(CREDITS, "")
        item.key_files, item.key_decisions = self.key_files, self.key_decisions
        item.evidence = [_evidence(run) for run in (*self.evidence, *self.checks)]
        item.completed = record.time if self.at is None else self.at
        item.retest = item.failed


def _evidence(run: CheckRun) -> Evidence:
    said = Evidence(command=run.command, exit_code=run.exit_code, verdict=run.verdict, duration_ms=run.duration_ms)
    if isinstance(run, OwnCheck):
        said["checked"], said["tree"] = True, run.tree
    return said


def _account(task: Unit) -> str:
    said = task.outcome | filled({CREDITS: task.credits})
    sections = (text if name == ALSO_FINISHED else f"{name}: {text}" for name, text in said.items())
    files = task.key_files and f"Files: {', '.join(task.key_files)}"
    return "\n\n".join(filter(None, (task.summary or "No summary was given.", *sections, files or "")))


def complete(context: Context, unit: Unit, report: Mapping[str, Any], checks: Checks = ()) -> Deciding[None]:
    """Finish a unit. `report` holds fields of `Completed`. During an attempt at a task, this only stages them."""
    attempts = running(context.state, unit.uid) if isinstance(unit, Task) and not unit.closed else []
    if not attempts:
        yield from finish(context, unit, report, checks)
        return
    yield Staged(**_reported(context, {name: report.get(name) for name in CompletionData.fields()})).on(attempts[-1])
    name = address(context.state, unit)
    context.notify(f"{name} is being run, so its summary is only staged. It completes once its checks pass.")


def finish(context: Context, unit: Unit, report: Mapping[str, Any], checks: Checks = ()) -> Deciding[None]:
    _require_finishable(context, unit)
    said = _reported(context, {**report, "checks": list(checks)})
    if said.get("evidence") and not checks:
        said["outcome"] = {NOT_CHECKED: "The evidence is as its author reported it."} | said.get("outcome", {})
    if credits := context.credits(unit, said):
        said["outcome"] = {**said.get("outcome", {}), CREDITS: credits}
    yield Completed(**said).on(unit)
    if isinstance(unit, Milestone):
        _point_out_requirements(context, unit)


def _point_out_requirements(context: Context, milestone: Milestone) -> None:
    owned = filed_under(context.state, Requirement, milestone)
    if active := [each.label for each in owned if each.status == "active"]:
        more = f" and {len(active) - _NAMED} more" if active[_NAMED:] else ""
        context.notify(
            f"{milestone.label} is complete, but {', '.join(active[:_NAMED])}{more} of its requirements "
            f"{'are' if active[1:] else 'is'} still active. For one that is met, run: "
            f"gsd requirement update {active[0]} --status validated"
        )


def revise(unit: Unit, changed: Mapping[str, Any]) -> Deciding[None]:
    """Say otherwise of finished work. When it was done, and what that rests on, stay as they are."""
    report = {name: getattr(unit, name) for name in CompletionData.fields()} | {
        "outcome": unit.outcome | filled({NOT_CHECKED: unit.unchecked, CREDITS: unit.credits}),
        "evidence": [run for run in unit.evidence if "checked" not in run],
        "checks": [OwnCheck.known_part(run) for run in unit.evidence if "checked" in run],
    }
    yield Completed.parse(filled(report) | {"at": unit.completed, **changed}).on(unit)


def _require_finishable(context: Context, unit: Unit) -> None:
    state = context.state
    name = address(state, unit)
    if unit.status == "complete":
        again = Run(f"gsd {unit.kind} reopen {name}")
        raise AlreadyDone(f"{name} is already complete. To work on it again, run: ", again)
    require_ready(state, unit)
    if child := next(children(state, unit, status=OPEN), None):
        way_out = Run(f"gsd {child.kind} skip {(other := address(state, child))}")
        raise WrongState(f"{name} still has open work: {other}. Finish it, or run: ", way_out)
    if isinstance(unit, Milestone) and (failed := failures(state, unit)):
        raise WrongState(f"{name} cannot complete. ", failed[0])
    if isinstance(unit, Task):
        require_free(context, unit)


def _reported(context: Context, report: Mapping[str, Any]) -> dict[str, Any]:
    files, decisions = (several(report.get(name) or ()) for name in ("key_files", "key_decisions"))
    said = {"key_files": [*map(context.relative, files)], "key_decisions": decisions}
    return filled({**report, **said, "evidence": _as_claims(report.get("evidence"))})


def _as_claims(evidence: Any) -> Any:
    """Evidence that was copied from another unit may say that gsd ran it, which is not so of this one."""
    if isinstance(evidence, list | tuple):
        return list(map(_as_claims, evidence))
    if isinstance(evidence, Mapping):
        return {name: value for name, value in evidence.items() if name not in ("checked", "tree")}
    return evidence


def rolled_up(state: State, unit: Unit) -> dict[str, Any]:
    """A report on a slice or a milestone, made of the summaries of what is in it."""
    done = list(children(state, unit, status=("complete",)))
    gists = ((child.summary.strip() or child.title).partition("\n")[0][:GIST] for child in done)
    lines = [f"- {child.label}: {gist}" for child, gist in zip(done, gists, strict=True)]
    return {
        "summary": "\n".join([unit.title[:GIST], "", *lines[:_MOST_GISTS]]).strip(),
        "key_files": list(dict.fromkeys(path for child in done for path in child.key_files)),
        "key_decisions": list(dict.fromkeys(text for child in done for text in child.key_decisions)),
    }
