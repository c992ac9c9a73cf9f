"""Tools that record decisions, requirements, documents and what was learnt."""

import re
from typing import Annotated

from pydantic import Field

from gsd_journal.domain.core.errors import Invalid
from gsd_journal.domain.core.items import PROJECT_ROLES, Decision, Requirement
from gsd_journal.entrypoints.mcp.arguments import (
    STRINGS,
    Arguments,
    Ids,
    Prose,
    SnakeArguments,
    Word,
    texts,
    with_fields,
)
from gsd_journal.entrypoints.mcp.tool import Answer, Call, tool, within

_VERDICT = re.compile(r"^(?:verdict:|\*\*verdict:\*\*)[^\w\n]*(pass|fail|partial)(?:ed)?[^\w\n]*$", re.I | re.M)
_MOST_AFFECTED = 100


@with_fields(Decision)
class SaveDecision(SnakeArguments):
    decision: Prose
    revisable: Prose = "Yes"
    made_by: Prose = "agent"
    supersedes: str | None = None


@tool("gsd_decision_save", "gsd_save_decision", commands=["decision add"])
def save_decision(call: Call, given: SaveDecision) -> Answer:
    """Record a decision. supersedes is the id of one that it replaces."""
    id = call.project.workflow.save_decision(given.decision, supersedes=given.supersedes, **given.declared(Decision))
    return f"Saved decision {id}"


@with_fields(Requirement)
class SaveRequirement(SnakeArguments):
    description: Prose


@tool("gsd_requirement_save", "gsd_save_requirement", commands=["requirement add"])
def save_requirement(call: Call, given: SaveRequirement) -> Answer:
    """Record a requirement, or update the one with this description."""
    return f"Saved requirement {call.project.workflow.save_requirement(given.declared(Requirement))}"


@with_fields(Requirement)
class UpdateRequirement(SnakeArguments):
    unlisted = ("class", "why", "source")
    id: str = Field(min_length=1)


@tool("gsd_requirement_update", "gsd_update_requirement", commands=["requirement update"])
def update_requirement(call: Call, given: UpdateRequirement) -> Answer:
    """Change the given fields of a requirement."""
    return f"Updated requirement {call.project.workflow.save_requirement(given.declared(Requirement), given.id)}"


class GetImpact(Arguments):
    id: str = ""
    looked_at: Ids = []
    reason: str = ""


@tool("gsd_impact", commands=["impact"], keeps_prose=False)
def impact(call: Call, given: GetImpact) -> Answer:
    """Work done under a decision, rule or requirement that has changed. lookedAt clears those units."""
    impact, id = call.project.impact, given.id or None
    if given.looked_at:
        marked = dict.fromkeys(each["id"] for each in impact.mark(given.looked_at, id, reason=given.reason))
        return f"Marked {len(marked):,} as looked at"
    found = impact.list(id)
    if left_out := len(found[_MOST_AFFECTED:]):
        call.warn(f"{left_out:,} more are left out. Give the id of a change, or of a unit.")
    return [{"id": each["id"], "because": each["because"]} for each in found[:_MOST_AFFECTED]]


class SaveSummary(SnakeArguments):
    artifact_type: str
    content: Prose
    milestone_id: str | None = None
    slice_id: str | None = None
    task_id: str | None = None

    @property
    def unit(self) -> str | None:
        if (self.slice_id and not self.milestone_id) or (self.task_id and not self.slice_id):
            raise Invalid("A task_id needs its slice_id, and a slice_id its milestone_id. Add what is missing.")
        unit = self.milestone_id
        for below in filter(None, (self.slice_id, self.task_id)):
            unit = within(unit or "", below)
        return unit


@tool("gsd_summary_save", "gsd_save_summary", commands=["doc save"])
def save_summary(call: Call, given: SaveSummary) -> Answer:
    """Save a markdown document; completes nothing. artifact_type for a unit: CONTEXT, RESEARCH, SUMMARY, ASSESSMENT.
    Without ids: PROJECT, RESEARCH, STACK, FEATURES, ARCHITECTURE, PITFALLS, CODEBASE."""
    workflow, unit, kind = call.project.workflow, given.unit, given.artifact_type.strip().upper().replace("_", "-")
    text = f"{given.content.rstrip()}\n\n{given.account()}\n" if given.prose() else given.content
    if kind == "ASSESSMENT" and unit and unit.count("/") == 1 and (stated := _VERDICT.search(text)):
        return f"Recorded UAT {stated[1].lower()} for {workflow.judge(unit, stated[1], text)}"
    if kind == "REQUIREMENTS":
        call.warn("REQUIREMENTS.md lists what gsd_requirement_save has recorded. Your text is kept as a draft.")
        if not text.strip():
            return "REQUIREMENTS.md is up to date"
    # These three are generated from the record, so an agent's own text stands beside them.
    kind += {"REQUIREMENTS": "-DRAFT", "SUMMARY": "-NOTES", "ASSESSMENT": "-NOTES"}.get(kind, "")
    owner = None if kind in PROJECT_ROLES and kind != "RESEARCH" else unit
    return f"Saved .gsd/{workflow.save_document(kind, text, owner)}"


class Thought(Arguments):
    sections = {**texts("scope"), "tags": STRINGS}
    content: Prose
    category: Annotated[str, Word] = "pattern"


@tool("gsd_capture_thought", "capture_thought", commands=["knowledge add"])
def capture_thought(call: Call, given: Thought) -> Answer:
    """Remember something for later work. category: gotcha (kept as a lesson), pattern, convention, architecture,
    preference or environment."""
    kind = "lesson" if given.category in ("gotcha", "lesson") else "pattern"
    details = given.prose() | ({} if given.category == kind else {"Category": given.category})
    return f"Saved {kind} {call.project.workflow.remember(kind, given.content, details)}"
