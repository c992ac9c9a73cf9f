"""The project's two registers: decisions and requirements."""

import re
from collections.abc import Mapping
from typing import Any

from gsd_journal.domain.core.errors import WrongState
from gsd_journal.domain.core.event import Added, Context, Deciding, difference, filled
from gsd_journal.domain.core.items import Decision, Requirement
from gsd_journal.domain.core.labels import next_label
from gsd_journal.domain.core.model import Model
from gsd_journal.domain.core.state import State, find, lookup_unit, successor
from gsd_journal.domain.core.values import Text, Title, Uid, same_words
from gsd_journal.domain.plan.editing import Edited
from gsd_journal.domain.plan.schedule import active_milestone

_ADDRESS = re.compile(r"[MS]\d[\w./-]{0,200}", re.IGNORECASE)


class DecisionData(Model):
    item = Decision
    title: Title = ""
    supersedes: Uid = ""
    unit: Uid = ""
    details: dict[Text, Text] = {}


class DecisionAdded(DecisionData, Added):
    kinds = ("decision",)


class DecisionEdited(Edited):
    kinds = ("decision",)
    to: DecisionData
    was: DecisionData


class RequirementData(Model):
    item = Requirement
    title: Title = ""
    unit: Uid = ""
    details: dict[Text, Text] = {}


class RequirementAdded(RequirementData, Added):
    kinds = ("requirement",)


class RequirementEdited(Edited):
    kinds = ("requirement",)
    to: RequirementData
    was: RequirementData


def add_decision(
    context: Context, fields: Mapping[str, Any], supersedes: str | None = None, *, once: bool = False
) -> Deciding[str]:
    """With `once`, a decision that is already the last word on its question is not added again."""
    state = context.state
    older = find(state, Decision, supersedes) if supersedes else None
    question = (fields["title"], fields.get("scope", ""))
    for last in [each for each in state.each(Decision) if (each.title, each.scope) == question][-1:] if once else ():
        same = all(getattr(last, name) == value for name, value in filled(fields).items())
        if same and (older is None or older.uid == last.supersedes) and not successor(state, last):
            return last.uid
    if older and (newer := successor(state, older)):
        raise WrongState(f"{older.label} is already superseded by {newer.label}. Use: --supersedes {newer.label}")
    named = lookup_unit(state, fields.get("scope") or "") or lookup_unit(state, fields.get("when") or "")
    unit = named or context.milestone_here() or active_milestone(state)
    values = filled({**fields, "supersedes": older and older.uid, "unit": unit and unit.uid})
    uid = context.new_uid()
    yield DecisionAdded(**values | _placed(state, Decision) | {"title": fields["title"]}).of(uid)
    return uid


def add_requirement(context: Context, fields: Mapping[str, Any]) -> Deciding[str]:
    values = filled(_tidied(context, fields))
    uid = context.new_uid()
    yield RequirementAdded(**values | _placed(context.state, Requirement) | {"title": fields["title"]}).of(uid)
    return uid


def update_requirement(context: Context, requirement: Requirement, fields: Mapping[str, Any]) -> Deciding[None]:
    if edits := difference(requirement, _tidied(context, fields)):
        yield RequirementEdited(**edits).on(requirement)


def save_requirement(context: Context, fields: Mapping[str, Any], name: str | None) -> Deciding[str]:
    """Update the requirement with this name, or else with this `description`, or else add one."""
    state, description = context.state, fields.get("description") or ""
    alike = (each for each in state.each(Requirement) if same_words(description, each.description, each.title))
    known = find(state, Requirement, name) if name else next(alike, None)
    if known is None:
        return (yield from add_requirement(context, {"title": description, **fields}))
    retitled = description and known.title == known.description
    yield from update_requirement(context, known, {"title": description, **fields} if retitled else fields)
    return known.uid


def _placed(state: State, kind: type[Decision | Requirement]) -> dict[str, Any]:
    return {"label": next_label(state, kind), "rank": state.last_rank(kind) + 1}


def _tidied(context: Context, fields: Mapping[str, Any]) -> dict[str, Any]:
    values = dict(fields)
    if values.get("status"):
        values["status"] = "-".join(values["status"].lower().replace("_", " ").split())
    if values.get("owner") is not None:
        unit = lookup_unit(context.state, values["owner"])
        if unit is None and _ADDRESS.fullmatch(owner := values["owner"].strip()):  # it may be planned later
            context.notify(
                f"There is no unit {owner} yet, so the owner is kept as text. "
                "To change it, run: gsd requirement update ID --owner UNIT"
            )
        values["unit"] = unit.uid if unit else ""
    return values
