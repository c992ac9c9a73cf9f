"""`project.workflow`: the steps of an agent's work. Each is one command, and repeating it changes nothing more.

Units to plan are given as plain data, with the fields that `gsd plan` reads.
"""

import os
import re
from collections.abc import Mapping, Sequence
from typing import Any, Unpack

from gsd_journal.domain.core.event import Context, Deciding, difference, filled
from gsd_journal.domain.core.items import Claimable, Decision, Milestone, Requirement, Slice, Unit
from gsd_journal.domain.core.state import State, address, find, lookup_unit, successor
from gsd_journal.domain.plan import claims, completion, replanning, schedule
from gsd_journal.domain.plan.whole_plan import PlanChanges, PlannedMilestone, PlannedSlice, PlannedTask
from gsd_journal.domain.records import documents, knowledge, registers
from gsd_journal.engine.core.as_json import ReadyWork
from gsd_journal.engine.core.workspace import Workspace
from gsd_journal.engine.plan.tasks import CLAIM_TIME
from gsd_journal.engine.plan.units import CompletionFields, Names, relative
from gsd_journal.engine.records.registers import DecisionFields
from gsd_journal.projections import catalog
from gsd_journal.projections.markdown.markup import normalise

Data = Mapping[str, Any]


class Workflow:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def reserve_milestone(self) -> str:
        """Hand out the next milestone id. The milestone is parked until it is planned or described."""
        suffix = f"-{os.urandom(3).hex()}" if self._workspace.preferences.unique_milestone_ids else ""
        return self._workspace.execute(lambda context: replanning.reserve(context, suffix))

    def plan_milestone(self, milestone: Data) -> tuple[str, PlanChanges]:
        """Add or update a milestone and its `slices`, and give its id with what changed."""
        return self._workspace.execute(
            lambda context: replanning.plan_milestone(context, PlannedMilestone.parse(milestone))
        )

    def plan_slice(self, slice: str, fields: Data, tasks: Sequence[Data] = ()) -> PlanChanges:
        """Update a slice. `tasks`, if there are any, replace its unfinished ones."""

        def rule(context: Context) -> Deciding[PlanChanges]:
            spec = PlannedSlice(**fields, **filled({"tasks": self._tasks(tasks)}))
            return replanning.plan_slice(context, find(context.state, Slice, slice), spec)

        return self._workspace.execute(rule)

    def replan_slice(self, slice: str, tasks: Sequence[Data], *, removed: Names = (), account: str = "") -> PlanChanges:
        """Add, update and remove some tasks. `account` says why, and is added to the slice's REPLAN."""
        return self._workspace.execute(
            lambda context: replanning.replan(
                context, find(context.state, Slice, slice), self._tasks(tasks), removed, normalise(account)
            )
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

        def rule(context: Context) -> Deciding[PlanChanges]:
            new, changed = ([PlannedSlice.parse(each) for each in specs] for specs in (added, modified))
            return replanning.reassess(context, find(context.state, Slice, after), summary, new, changed, removed)

        return self._workspace.execute(rule)

    def reorder(self, milestones: Names) -> list[str]:
        """Put these milestones first among the open ones, in this order, and give the queue."""
        return self._workspace.execute(lambda context: replanning.reorder(context, milestones))

    def complete_slice(
        self, slice: str, summary: str = "", *, uat: str = "", **report: Unpack[CompletionFields]
    ) -> str:
        """Complete a slice, and save `uat` as the script of its acceptance test."""
        key_files = relative(self._workspace.dirs, report.get("key_files"))

        def rule(context: Context) -> Deciding[str]:
            unit = find(context.state, Slice, slice)
            yield from completion.complete(context, unit, {"summary": summary, **report, "key_files": key_files})
            if uat.strip():
                yield from documents.save(context, "UAT", unit, normalise(uat))
            return address(context.state, unit)

        return self._workspace.execute(rule)

    def judge(self, unit: str, verdict: str, notes: str = "") -> str:
        """Record a milestone's validation or a slice's UAT result, unless that very one stands."""

        def rule(context: Context) -> Deciding[str]:
            state = context.state
            judged = find(state, Slice, unit) if "/" in unit else find(state, Milestone, unit)
            if judged.retest or (judged.verdict, judged.verdict_notes) != (verdict.strip().lower(), notes):
                yield from completion.judge(context, judged, verdict, notes)
            return address(state, judged)

        return self._workspace.execute(rule)

    def save_document(self, kind: str, text: str, unit: str | None = None) -> str:
        """As `documents.save`, but PROJECT adds the milestones that it lists, and a CONTEXT names a reserved one."""
        text = normalise(text)

        def rule(context: Context) -> Deciding[str]:
            state = context.state
            owner = find(state, Unit, unit) if unit else None
            saved = state.get((yield from documents.save(context, kind, owner, text)))
            assert saved
            if saved.label == "PROJECT":
                yield from replanning.enlist(context, text)
            elif saved.label == "CONTEXT" and isinstance(owner, Milestone):
                heading = re.search(rf"^# +{re.escape(owner.label)}: *(.+)", text, re.MULTILINE)
                yield from replanning.take_up(context, owner, heading[1].strip() if heading else "")
            page = catalog.render(state, catalog.Slot(saved.parent, saved.label))
            assert page
            return page.path

        return self._workspace.execute(rule)

    def save_decision(self, text: str, *, supersedes: str | None = None, **fields: Unpack[DecisionFields]) -> str:
        """Record a decision and give its id, unless it is already the last word on that question."""
        values: dict[str, Any] = {"title": text, **fields}

        def rule(context: Context) -> Deciding[str]:
            state = context.state
            older = find(state, Decision, supersedes).uid if supersedes else ""
            question = (text, fields.get("scope", ""))
            for last in [each for each in state.each(Decision) if (each.title, each.scope) == question][-1:]:
                same = all(getattr(last, name) == value for name, value in filled(values).items())
                if same and older in ("", last.supersedes) and not successor(state, last):
                    return last.label
            return _label(state, (yield from registers.add_decision(context, values, supersedes)))

        return self._workspace.execute(rule)

    def save_requirement(self, fields: Data, id: str | None = None) -> str:
        """Update the requirement with this id, or else with this `description`, or else add one. It gives the id."""

        def rule(context: Context) -> Deciding[str]:
            state, description = context.state, fields.get("description") or ""
            alike = (each for each in state.each(Requirement) if _same(description, each.description, each.title))
            known = find(state, Requirement, id) if id else next(alike, None)
            if known is None:
                return _label(state, (yield from registers.add_requirement(context, {"title": description, **fields})))
            retitled = description and known.title == known.description
            yield from registers.update_requirement(
                context, known, {"title": description, **fields} if retitled else fields
            )
            return known.label

        return self._workspace.execute(rule)

    def remember(self, kind: str, text: str, details: Mapping[str, str] | None = None) -> str:
        """Add a `rule`, `pattern` or `lesson`, and give its id. If one says the same, it takes the details."""

        def rule(context: Context) -> Deciding[str]:
            sort = knowledge.sort_of(kind)
            known = next((each for each in context.state.each(sort) if _same(text, each.title)), None)
            if known is None:
                return _label(context.state, (yield from knowledge.add(context, sort, text, details)))
            if not known.raw and (edits := difference(known, {"details": dict(details or {})})):
                yield knowledge.KnowledgeEdited(**edits).on(known)
            return known.label

        return self._workspace.execute(rule)

    def renew(self, work: ReadyWork) -> bool:
        """Renew this actor's claim on work that `next` gave, and say whether it is still held and still to be done."""
        policy = self._workspace.preferences.policy()

        def rule(context: Context) -> Deciding[bool]:
            state = context.state
            scope = lookup_unit(state, work["id"])
            for waiting in schedule.ready(state, policy, scope):
                item = state.get(waiting.uid)
                if (waiting.id, waiting.kind) == (work["id"], work["kind"]) and isinstance(item, Claimable):
                    if held := item.holder(context.now, waiting.kind) == context.actor:
                        yield from claims.claim(context, item, waiting.kind, CLAIM_TIME)
                    return held
            return False

        return self._workspace.execute(rule)

    def _tasks(self, tasks: Sequence[Data]) -> list[PlannedTask]:
        return [PlannedTask.parse(task) for task in tasks]


def _same(text: str, *others: str) -> bool:
    return bool(text.strip()) and text.strip().casefold() in (other.strip().casefold() for other in others)


def _label(state: State, uid: str) -> str:
    item = state.get(uid)
    assert item
    return item.label
