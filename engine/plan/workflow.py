"""`project.workflow`: the steps of an agent's work. Each is one command, and repeating it changes nothing more.

They are the use cases and deciders of the other commands. Units to plan are plain data, as `gsd plan` reads them.
"""

from collections.abc import Mapping, Sequence
from typing import Any, Unpack

from gsd_journal.adapters.input.plan_file import unit_from
from gsd_journal.domain.core.event import filled
from gsd_journal.domain.core.items import Decision, Milestone, Slice
from gsd_journal.domain.core.state import find
from gsd_journal.domain.plan import replanning, verdicts
from gsd_journal.domain.plan.whole_plan import PlanChanges, PlannedMilestone, PlannedSlice, PlannedTask
from gsd_journal.domain.records import knowledge, registers
from gsd_journal.engine.core.item_commands import act_on, create, titled
from gsd_journal.engine.core.workspace import Subject
from gsd_journal.engine.plan import work_queue
from gsd_journal.engine.plan.milestones import id_suffix
from gsd_journal.engine.plan.slices import Slices
from gsd_journal.engine.plan.units import CompletionFields, Names
from gsd_journal.engine.records.registers import DecisionFields, save_document
from gsd_journal.projections.markdown.markup import normalise

Data = Mapping[str, Any]


class Workflow(Subject):
    def reserve_milestone(self) -> str:
        """Hand out the next milestone id. The milestone is parked until it is planned or described."""
        return self._workspace.execute(lambda context: replanning.reserve(context, id_suffix(self._workspace)))

    def plan_milestone(self, milestone: Data) -> tuple[str, PlanChanges]:
        """Add or update a milestone and its `slices`, and give its id with what changed."""
        spec = unit_from(PlannedMilestone, milestone)
        return self._workspace.execute(lambda context: replanning.plan_milestone(context, spec))

    def plan_slice(self, slice: str, fields: Data, tasks: Sequence[Data] = ()) -> PlanChanges:
        """Update a slice. `tasks`, if there are any, replace its unfinished ones."""
        spec = unit_from(PlannedSlice, {**fields, **filled({"tasks": list(tasks)})})
        return self._workspace.execute(
            lambda context: replanning.plan_slice(context, find(context.state, Slice, slice), spec)
        )

    def replan_slice(self, slice: str, tasks: Sequence[Data], *, removed: Names = (), account: str = "") -> PlanChanges:
        """Add, update and remove some tasks. `account` says why, and is added to the slice's REPLAN."""
        specs, why = [unit_from(PlannedTask, task) for task in tasks], normalise(account)
        return self._workspace.execute(
            lambda context: replanning.replan(context, find(context.state, Slice, slice), specs, removed, why)
        )

    def reassess(
        self,
        after: str,
        summary: str,
        *,
        added: Sequence[Data] = (),
        modified: Sequence[Data] = (),
        removed: Names = (),
    ) -> PlanChanges:
        """Record the review of the roadmap after a closed slice, and change the slices that remain."""
        new, old = ([unit_from(PlannedSlice, each) for each in specs] for specs in (added, modified))
        return self._workspace.execute(
            lambda context: replanning.reassess(context, find(context.state, Slice, after), summary, new, old, removed)
        )

    def reorder(self, milestones: Names) -> list[str]:
        """Put these milestones first among the open ones, in this order, and give the queue."""
        return self._workspace.execute(lambda context: replanning.reorder(context, milestones))

    def complete_slice(
        self, slice: str, summary: str = "", *, uat: str = "", **report: Unpack[CompletionFields]
    ) -> str:
        """As `slices.complete`."""
        return Slices(self._workspace).complete(slice, summary, uat=uat, **report)

    def judge(self, unit: str, verdict: str, notes: str = "") -> str:
        """As `milestones.validate` or `slices.uat`, unless that very verdict stands."""
        kind: type[Slice | Milestone] = Slice if "/" in unit else Milestone
        return act_on(self._workspace, kind, unit, verdicts.judge, verdict, notes, once=True)

    def save_document(self, kind: str, text: str, unit: str | None = None) -> str:
        """As `documents.save`, but PROJECT adds the milestones that it lists, and a CONTEXT names a reserved one."""
        return save_document(self._workspace, kind, text, unit, then=replanning.follow_document)

    def save_decision(self, text: str, *, supersedes: str | None = None, **fields: Unpack[DecisionFields]) -> str:
        """As `decisions.add`, unless it is already the last word on that question."""
        values = titled(Decision, text, fields)
        return create(self._workspace, lambda context: registers.add_decision(context, values, supersedes, once=True))

    def save_requirement(self, fields: Data, id: str | None = None) -> str:
        """Update the requirement with this id, or else with this `description`, or else add one. It gives the id."""
        return create(self._workspace, lambda context: registers.save_requirement(context, fields, id))

    def remember(self, kind: str, text: str, details: Mapping[str, str] | None = None) -> str:
        """As `knowledge.add`, but if an entry says the same, it takes the details."""
        return create(self._workspace, lambda context: knowledge.remember(context, kind, text, details))

    def renew(self, work: work_queue.ReadyWork) -> bool:
        """Renew this actor's claim on work that `next` gave, and say whether it is still held and still to be done."""
        return work_queue.renew(self._workspace, work)
