"""Tools that hand out work, set it aside, reopen it and put it in order."""

from functools import partial
from typing import Annotated, Any, Literal

from gsd_journal.domain.core.errors import Invalid
from gsd_journal.domain.plan.schedule import WorkKind
from gsd_journal.entrypoints.mcp.arguments import Arguments, Ids, Prose, Word, spell
from gsd_journal.entrypoints.mcp.tool import TOOLS, Answer, Call, OfMilestone, OfSlice, OfTask, Tool, tool
from gsd_journal.entrypoints.verbs import VERBS, UnitVerb

RECORDED_WITH: dict[WorkKind, str] = {
    "plan-project": "gsd_summary_save (PROJECT)",
    "plan-requirements": "gsd_requirement_save",
    "research-project": "gsd_summary_save (RESEARCH)",
    "plan-milestone": "gsd_plan_milestone",
    "discuss-slice": "gsd_summary_save (CONTEXT)",
    "research-slice": "gsd_summary_save (RESEARCH)",
    "plan-slice": "gsd_plan_slice",
    "execute-task": "gsd_task_complete",
    "complete-slice": "gsd_slice_complete",
    "run-uat": "gsd_uat_result_save",
    "reassess-roadmap": "gsd_reassess_roadmap",
    "validate-milestone": "gsd_validate_milestone",
    "complete-milestone": "gsd_complete_milestone",
}


_TASK_VERBS = {verb.name: verb for verb in VERBS if verb.kind == "task"}


class Next(Arguments):
    synonyms = {"milestone_id": "scope", "unit": "scope"}
    scope: str | None = None
    kind: Annotated[str, Word] | None = None
    claim: bool = False
    mine: bool = False


@tool("gsd_next", commands=["next"], keeps_prose=False)
def next_work(call: Call, given: Next) -> Answer:
    """The first ready work, or null; optionally within a unit (scope) or of a kind (execute-task).
    claim holds it for you for 30 minutes; until it is done, claiming again renews it."""
    project, claims, asked = call.project, call.claims, (given.scope or None, given.kind or None, given.mine)
    held = given.claim and asked in claims and project.workflow.renew(claims[asked])
    work = claims[asked] if held else project.next(asked[0], kind=asked[1], claim=given.claim, mine=given.mine)
    if work is None:
        call.warn("Nothing unclaimed is ready. gsd_progress says what comes next, and who has claimed it.")
        return None
    if given.claim:
        claims[asked] = work
    return {**work, "recordWith": RECORDED_WITH[work["kind"]]}


class Reasoned(Arguments):
    reason: Prose = ""

    @property
    def why(self) -> str:
        return "\n".join(filter(None, (self.reason, spell(self.prose()))))


class TaskAction(Reasoned):
    unit: str
    action: Annotated[Literal["claim", "release", *_TASK_VERBS], Word]  # type: ignore[valid-type]
    force: bool = False


@tool("gsd_task_action", commands=[f"task {name}" for name in ("claim", "release", *_TASK_VERBS)])
def act_on_task(call: Call, given: TaskAction) -> Answer:
    """Act on a task, such as M001/S01/T01. force releases another's claim."""
    if given.action == "claim":
        return f"Claimed {call.project.tasks.claim(given.unit)}"
    if given.action == "release":
        return f"Released {call.project.tasks.release(given.unit, force=given.force)}"
    return _carry_out(_TASK_VERBS[given.action], call, given)


def _carry_out(verb: UnitVerb, call: Call, given: Any) -> Answer:
    why = given.why if verb.example_reason else ""
    with call.recording(given.unit, reason=why):
        name = verb.run(call.project, given.unit, why)
    return f"{verb.done.title()} {name if verb.kind == 'task' else f'{verb.kind} {name}'}"


class TaskWithReason(Reasoned, OfTask):
    pass


class SliceWithReason(Reasoned, OfSlice):
    pass


class MilestoneWithReason(Reasoned, OfMilestone):
    pass


def _as_tool(verb: UnitVerb) -> Tool:
    name, *aliases = verb.tools or [f"gsd_{verb.kind}_{verb.name}"]
    plain, reasoned = (OfSlice, SliceWithReason) if verb.kind == "slice" else (OfMilestone, MilestoneWithReason)
    arguments, command = reasoned if verb.example_reason else plain, f"{verb.kind} {verb.name}"
    run = partial(_carry_out, verb)
    return Tool(name, tuple(aliases), verb.help, arguments, run, "writes", (command,), arguments is reasoned)


TOOLS.extend(_as_tool(verb) for verb in VERBS if verb.kind != "task")


@tool("gsd_task_reopen", "gsd_reopen_task", commands=["task reopen"])
def reopen_task(call: Call, given: TaskWithReason) -> Answer:
    """Reopen a closed task."""
    return f"Reopened task {call.project.tasks.reopen(given.unit, reason=given.why)}"


class ReopenSlice(SliceWithReason):
    keep_completed: bool = False


@tool("gsd_slice_reopen", "gsd_reopen_slice", commands=["slice reopen"])
def reopen_slice(call: Call, given: ReopenSlice) -> Answer:
    """Reopen a closed slice and, unless keepCompleted, its tasks."""
    name = call.project.slices.reopen(given.unit, reason=given.why, cascade=not given.keep_completed)
    return f"Reopened slice {name}"


class ReopenMilestone(MilestoneWithReason):
    keep_completed: bool = False


@tool("gsd_milestone_reopen", "gsd_reopen_milestone", commands=["milestone reopen"])
def reopen_milestone(call: Call, given: ReopenMilestone) -> Answer:
    """Reopen a closed milestone and, unless keepCompleted, all in it."""
    name = call.project.milestones.reopen(given.unit, reason=given.why, cascade=not given.keep_completed)
    return f"Reopened milestone {name}"


class Reorder(Arguments):
    order: Ids


@tool("gsd_milestone_reorder", keeps_prose=False)
def reorder(call: Call, given: Reorder) -> Answer:
    """Put these milestones first, in this order."""
    if not given.order:
        raise Invalid("order is empty. List the ids of the milestones that come first.")
    return f"The queue is {', '.join(call.project.workflow.reorder(given.order))}"


class SetDependencies(OfMilestone):
    depends_on: Ids


@tool("gsd_milestone_set_dependencies", commands=["milestone edit"])
def set_dependencies(call: Call, given: SetDependencies) -> Answer:
    """Replace the milestones that one waits for."""
    project = call.project
    if project.show(given.unit)["kind"] != "milestone":  # a plan would take any other id for a new milestone
        raise Invalid(f"{given.unit} is not a milestone. A slice's or a task's dependencies are part of its plan.")
    name, _ = project.workflow.plan_milestone(
        {"id": given.unit, "depends_on": given.depends_on, "details": given.prose()}
    )
    return f"{name} depends on {', '.join(given.depends_on) or 'nothing'}"
