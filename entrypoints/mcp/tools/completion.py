"""Tools that complete work and judge it."""

from typing import Annotated, Any, ClassVar

from pydantic import BeforeValidator

from gsd_journal.domain.core.errors import WrongState
from gsd_journal.domain.core.items import Evidence, UatVerdict, ValidationVerdict
from gsd_journal.engine import NeedsAttention
from gsd_journal.engine.plan.units import CompletionFields
from gsd_journal.entrypoints.mcp.arguments import (
    STRINGS,
    Arguments,
    Listed,
    Prose,
    Strings,
    Word,
    objects,
    spell,
    texts,
)
from gsd_journal.entrypoints.mcp.tool import Answer, Call, OfMilestone, OfSlice, OfTask, tool

_OUTPUT = 4000
"""Characters of a failing check's output that an agent is shown."""


class EvidenceArguments(Arguments):
    command: Prose = ""
    exit_code: int | None = None
    verdict: Prose = ""
    duration_ms: float = 0


def _as_check(value: object) -> object:
    return value if isinstance(value, dict) else {"command": value}


class Completion(OfMilestone):
    synonyms = {"summary": "one_liner"}
    unlisted: ClassVar[tuple[str, ...]] = ("verificationEvidence",)
    one_liner: Prose = ""
    key_files: Strings = []
    key_decisions: Strings = []
    verification_evidence: Annotated[list[Annotated[EvidenceArguments, BeforeValidator(_as_check)]], Listed] = []

    def report(self, call: Call, title: str = "") -> CompletionFields:
        """All that was said. A title renames nothing, and a check without an exit code is not given one."""
        checks = self.verification_evidence
        evidence = [
            Evidence(
                command=run.command, exit_code=run.exit_code, verdict=run.verdict, duration_ms=round(run.duration_ms)
            )
            for run in checks
            if run.exit_code is not None
        ]
        remarks = [
            " — ".join(filter(None, (run.command, run.verdict, spell(run.prose()))))
            for run in checks
            if run.exit_code is None or run.prose()
        ]
        outcome = self.prose()
        if remarks:
            outcome["Verification Notes"] = "\n\n".join(
                filter(None, (outcome.get("Verification Notes"), spell(remarks)))
            )
        if title and title != call.project.show(self.unit)["title"]:
            outcome["Delivered As"] = title
        return CompletionFields(
            outcome=outcome, key_files=self.key_files, key_decisions=self.key_decisions, evidence=evidence
        )


class CompleteTask(OfTask, Completion):
    sections = texts("narrative", "verification", "deviations", "knownIssues")
    unlisted = ("escalation",)
    blocker_discovered: bool = False
    check: bool = False
    unchecked: Prose = ""
    escalation: Any = None

    def question(self) -> str:
        """GSD's escalation, unless it says that the work may go on without an answer."""
        goes_on = isinstance(self.escalation, dict) and self.escalation.get("continueWithDefault") is True
        return "" if goes_on else spell(self.escalation or "")


@tool("gsd_task_complete", "gsd_complete_task", commands=["task complete"])
def complete_task(call: Call, given: CompleteTask) -> Answer:
    """Complete a task with its summary. check runs its checks first; unchecked says why not. Commits nothing."""
    report = given.report(call)
    if given.blocker_discovered:
        report["outcome"]["Blocker Discovered"] = "yes"
    if given.escalation:
        report["outcome"]["Escalation"] = spell(given.escalation)
    unchecked, question = given.unchecked.strip() or None, given.question().strip()
    with call.recording(given.unit, summary=given.one_liner, outcome=report["outcome"]):
        name = call.project.tasks.complete(
            given.unit, given.one_liner, check=given.check, unchecked=unchecked, question=question, **report
        )
    if given.blocker_discovered:
        call.warn("You found a blocker. If the remaining tasks must change, call gsd_replan_slice.")
    if question:
        call.warn(f"The escalation is put to a person. What follows from {name} waits for their answer.")
    elif given.escalation:
        call.warn("The escalation is kept in the summary. It says to go on, so nobody is asked.")
    *above, task = name.split("/")
    if call.project.show(name)["status"] != "complete":
        return f"Staged the summary of {name}. You can stop here."
    return f"Completed task {task}" + (f" ({'/'.join(reversed(above))})" if above else "")


class Check(Arguments):
    synonyms = {"id": "unit"}
    unit: str


@tool("gsd_check", effect="git", commands=["check"])
def check(call: Call, given: Check) -> Answer:
    """Run a unit's checks. Completing a task on the same code records them."""
    results = call.project.agents.check(given.unit)
    if not results:
        call.warn("There is nothing to check: no task has a verify command, and there are no verification_commands.")
    checks = [{**each, "output": each["output"][-_OUTPUT:] if each["verdict"] != "pass" else ""} for each in results]
    return {"passed": all(each["verdict"] == "pass" for each in results), "checks": checks}


class CompleteSlice(Completion, OfSlice):
    sections = {
        **texts("narrative", "verification", "deviations", "knownLimitations", "followUps"),
        **dict.fromkeys(("provides", "patternsEstablished"), STRINGS),
        "requirementsAdvanced": objects("id", "how"),
        "requirementsValidated": objects("id", "proof"),
    }
    slice_title: str = ""
    uat_content: Prose = ""


@tool("gsd_slice_complete", "gsd_complete_slice", commands=["slice complete"])
def complete_slice(call: Call, given: CompleteSlice) -> Answer:
    """Complete a slice whose tasks are closed. uatContent is its acceptance test script. Commits nothing."""
    report = given.report(call, given.slice_title)
    with call.recording(given.unit, summary=given.one_liner, outcome=report["outcome"]):
        name = call.project.workflow.complete_slice(given.unit, given.one_liner, uat=given.uat_content, **report)
    milestone, slice_ = name.split("/")
    return f"Completed slice {slice_} ({milestone})"


class UatResult(OfSlice):
    sections = texts("notes")
    verdict: Annotated[UatVerdict, Word]


@tool("gsd_uat_result_save", commands=["slice uat"])
def save_uat_result(call: Call, given: UatResult) -> Answer:
    """Record the result of a slice's acceptance test. A fail holds up what depends on it."""
    return f"Recorded UAT {given.verdict} for {call.project.workflow.judge(given.unit, given.verdict, given.account())}"


class ValidateMilestone(OfMilestone):
    sections = {
        **texts("successCriteriaChecklist", "sliceDeliveryAudit", "crossSliceIntegration", "requirementCoverage"),
        **texts("verificationClasses", "verdictRationale", "remediationPlan"),
        "remediationRound": {"type": "integer"},
    }
    verdict: Annotated[ValidationVerdict, Word]


@tool("gsd_validate_milestone", "gsd_milestone_validate", commands=["milestone validate"])
def validate_milestone(call: Call, given: ValidateMilestone) -> Answer:
    """Record a milestone's validation. Any verdict but pass holds up its completion."""
    name = call.project.workflow.judge(given.unit, given.verdict, given.account())
    return f"Validated milestone {name}: {given.verdict}"


class CompleteMilestone(Completion):
    sections = {
        **texts("narrative", "successCriteriaResults", "definitionOfDoneResults", "requirementOutcomes"),
        **texts("deviations", "followUps"),
        "lessonsLearned": STRINGS,
    }
    title: str = ""
    verification_passed: bool = True


@tool(
    "gsd_complete_milestone", "gsd_milestone_complete", effect="git", commands=["milestone complete"], keeps_prose=True
)
def complete_milestone(call: Call, given: CompleteMilestone) -> Answer:
    """Complete a milestone whose slices are closed, make the closeout commit in projectDir, and give its verdict."""
    if not given.verification_passed:
        raise WrongState(
            f"{given.unit} stays open, since its verification did not pass. "
            "Record what failed with gsd_validate_milestone, put it right, and call this again."
        )
    milestones = call.project.milestones
    if milestones.list(given.unit, status="complete"):
        call.warn(f"{given.unit} was already complete, and keeps the summary that it had.")
    try:
        return milestones.complete(given.unit, given.one_liner, **given.report(call, given.title))._asdict()
    except NeedsAttention as failure:  # the milestone is complete all the same
        return milestones.closeout(given.unit)._asdict() | {
            "error": f"{failure}\nCalling this again retries the commit."
        }
