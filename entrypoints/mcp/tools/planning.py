"""Tools that plan, replan and reassess."""

import re
from typing import Annotated, Any

from gsd_journal.domain.core.items import Milestone, Slice, Task
from gsd_journal.domain.plan.whole_plan import PlanChanges
from gsd_journal.entrypoints.mcp.arguments import Arguments, Ids, Listed, Prose, objects, spell, texts, with_fields
from gsd_journal.entrypoints.mcp.tool import Answer, Call, OfMilestone, OfSlice, label, tool, within

_QUOTED_PATH = re.compile(r"`([^`]+)`(\s[^`]*)?")
_SLICE_SECTIONS = texts("successCriteria", "proofLevel", "integrationClosure", "observabilityImpact")


@with_fields(Task)
class TaskPlan(Arguments):
    synonyms = {"id": "task_id", "depends": "depends_on"}
    task_id: str | None = None
    title: str | None = None
    depends_on: Ids | None = None

    def planned(self, slice_: str) -> dict[str, Any]:
        fields, notes = self.declared(Task), []
        # Agents write a path as markdown, often with a remark after it. The engine compares and opens the bare path.
        for name in (each.name for each in Task.declared if each.shape == "paths" and each.name in fields):
            quoted = [_QUOTED_PATH.fullmatch(path.strip()) for path in fields[name]]
            fields[name] = [match[1] if match else path for match, path in zip(quoted, fields[name], strict=True)]
            notes += [match[0] for match in quoted if match and match[2]]
        if notes:
            details = fields["details"]
            details["File Notes"] = "\n".join(filter(None, (details.get("File Notes"), spell(notes))))
        return dict(
            fields, id=self.task_id and label(slice_, self.task_id), title=self.title, depends_on=self.depends_on
        )


@with_fields(Slice)
class SliceChange(Arguments):
    synonyms = {"id": "slice_id", "depends_on": "depends"}
    slice_id: str | None = None
    title: str | None = None
    depends: Ids | None = None

    def planned(self, milestone: str) -> dict[str, Any]:
        id = self.slice_id and label(milestone, self.slice_id)
        return dict(self.declared(Slice), id=id, title=self.title, depends_on=self.depends)


class SlicePlan(SliceChange):
    sections = _SLICE_SECTIONS
    unlisted = ("isSketch",)
    is_sketch: bool = False
    """It changes nothing: any slice without tasks is still to be planned."""


def _changes(applied: PlanChanges) -> str:
    changes = [f"{what.title()} {', '.join(names)}." for what, names in vars(applied).items() if names]
    return " ".join(changes) or "Nothing changed."


@tool("gsd_milestone_generate_id", "gsd_generate_milestone_id", keeps_prose=False)
def generate_id(call: Call, given: Arguments) -> Answer:
    """Reserve the next milestone id."""
    return call.project.workflow.reserve_milestone()


@with_fields(Milestone)
class PlanMilestone(Arguments):
    sections = {
        "keyRisks": objects("risk", "whyItMatters"),
        "proofStrategy": objects("riskOrUnknown", "retireIn", "whatWillBeProven"),
        **texts("verificationContract", "verificationIntegration", "verificationOperational", "verificationUat"),
        **texts("requirementCoverage", "boundaryMapMarkdown"),
    }
    unlisted = ("status",)
    milestone_id: str | None = None
    title: str | None = None
    slices: Annotated[list[SlicePlan], Listed] = []
    depends_on: Ids | None = None
    status: str = "active"


@tool("gsd_plan_milestone", "gsd_milestone_plan", commands=["milestone add"])
def plan_milestone(call: Call, given: PlanMilestone) -> Answer:
    """Add or update a milestone and its slices. New ones need a title. Omitted slices stay."""
    id = given.milestone_id and given.milestone_id.strip()
    slices = [each.planned(id or "") for each in given.slices]
    name, applied = call.project.workflow.plan_milestone(
        dict(given.declared(Milestone), id=id, title=given.title, depends_on=given.depends_on, slices=slices)
    )
    if given.status not in ("active", "queued", "pending"):
        call.warn("A plan does not set the status. Use gsd_milestone_park or gsd_complete_milestone.")
    if any("Tasks" in each.prose() for each in given.slices):
        call.warn("The slices' tasks are kept only as notes. To add them, call gsd_plan_slice for each slice.")
    return f"Planned milestone {name}. {_changes(applied)}"


@with_fields(Slice)
class PlanSlice(OfSlice):
    sections = _SLICE_SECTIONS
    unlisted = ("title", "demo", "risk", "depends")
    tasks: Annotated[list[TaskPlan], Listed] = []
    title: str | None = None
    depends: Ids | None = None


@tool("gsd_plan_slice", "gsd_slice_plan")
def plan_slice(call: Call, given: PlanSlice) -> Answer:
    """Set a slice's tasks. Omitted unfinished tasks are removed. Paths are relative; verify is a shell command."""
    fields = dict(given.declared(Slice), title=given.title, depends_on=given.depends)
    applied = call.project.workflow.plan_slice(given.unit, fields, [task.planned(given.unit) for task in given.tasks])
    return f"Planned slice {given.unit}. {_changes(applied)}"


class PlanTask(TaskPlan, OfSlice):
    pass


@tool("gsd_plan_task", "gsd_task_plan", "gsd_replan_task", commands=["task add", "task edit"])
def plan_task(call: Call, given: PlanTask) -> Answer:
    """Add or update one open task."""
    applied = call.project.workflow.replan_slice(given.unit, [given.planned(given.unit)])
    return f"Planned a task of {given.unit}. {_changes(applied)}"


class ReplanSlice(OfSlice):
    sections = texts("blockerTaskId", "blockerDescription", "whatChanged")
    updated_tasks: Annotated[list[TaskPlan], Listed] = []
    removed_task_ids: Ids = []


@tool("gsd_replan_slice", "gsd_slice_replan")
def replan_slice(call: Call, given: ReplanSlice) -> Answer:
    """After a blocker: add, change or remove a slice's open tasks, and say why."""
    applied = call.project.workflow.replan_slice(
        given.unit,
        [task.planned(given.unit) for task in given.updated_tasks],
        removed=[label(given.unit, name) for name in given.removed_task_ids],
        account=given.account(),
    )
    return f"Replanned slice {given.unit}. {_changes(applied)}"


class SliceChanges(Arguments):
    modified: Annotated[list[SliceChange], Listed] = []
    added: Annotated[list[SliceChange], Listed] = []
    removed: Ids = []


class ReassessRoadmap(OfMilestone):
    synonyms = {"slice_id": "completed_slice_id"}
    completed_slice_id: str
    verdict: Prose = ""
    assessment: Prose = ""
    slice_changes: SliceChanges | None = None


@tool("gsd_reassess_roadmap", "gsd_roadmap_reassess", commands=["slice reassess", "slice add", "slice edit"])
def reassess_roadmap(call: Call, given: ReassessRoadmap) -> Answer:
    """Record the roadmap review after a closed slice, with any changes to the open slices."""
    changes, after = given.slice_changes or SliceChanges(), within(given.unit, given.completed_slice_id)
    parts = (given.verdict and f"**Outcome:** {given.verdict}", given.assessment, given.account(), changes.account())
    applied = call.project.workflow.reassess(
        after,
        "\n\n".join(filter(None, parts)),
        added=[each.planned(given.unit) for each in changes.added],
        modified=[each.planned(given.unit) for each in changes.modified],
        removed=[label(given.unit, name) for name in changes.removed],
    )
    asked = changes.added or changes.modified or changes.removed
    return f"Reassessed the roadmap after {after}. {_changes(applied) if asked else 'It stands.'}"
