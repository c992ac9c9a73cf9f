"""A migrated project as events. They are the ordinary ones, without the guards: what happened cannot be refused."""

from collections.abc import Iterator
from typing import Any

from gsd_journal.adapters.importers.model import FoundDocument, FoundItem, FoundProject
from gsd_journal.domain.core.event import Context, Deciding, Event, filled
from gsd_journal.domain.core.items import KINDS, Decision, Document, Milestone, Slice, Task
from gsd_journal.domain.core.labels import next_unit_label
from gsd_journal.domain.core.state import State, lineage, lookup_unit
from gsd_journal.domain.plan import completion, statuses, verdicts
from gsd_journal.domain.plan.editing import ADDED, Relinked
from gsd_journal.domain.records.comments import Noted
from gsd_journal.domain.records.documents import DocumentSaved, derived_uid
from gsd_journal.domain.records.registers import DecisionAdded, RequirementAdded
from gsd_journal.projections.document_paths import loose_role
from gsd_journal.projections.migrated import snapshot


def items(context: Context, project: FoundProject) -> Deciding[None]:
    state = context.state
    ranks: dict[tuple[str, str], float] = {}
    under_way = next((each for each in project.milestones.values() if each.status == "pending" and each.children), None)
    for found in (*project.units(), *project.decisions, *project.requirements):
        if found.present:
            yield from _growth(found)
            continue
        kind = found.kind.kind
        parent = found.parent.uid if found.parent else ""
        rank = ranks[kind, parent] = (ranks.get((kind, parent)) or state.last_rank(KINDS[kind], parent)) + 1
        waits = [other.uid for other in found.depends if isinstance(other, FoundItem)]
        values: dict[str, Any] = {
            "label": _label(state, found),
            "title": found.title,
            "rank": rank,
            "details": found.details,
        }
        values |= found.fields
        if found.kind in ADDED:
            values |= {"parent": parent, "depends_on": waits, "created_in_source": found.created}
            values |= {"tool": found.source["tool"], "old_id": found.source["id"]} if found.source else {}
            yield ADDED[found.kind](**filled(values)).of(found.uid)
            for event in (*_status_events(found, context.now, found is under_way), *_notes(found)):
                yield event.of(found.uid, kind)
        elif found.kind is Decision:
            unit = _named(state, values.get("when"), values.get("scope"))
            yield DecisionAdded(**filled(values | {"unit": unit, "supersedes": "".join(waits[:1])})).of(found.uid)
        else:
            yield RequirementAdded(**filled(values | {"unit": _named(state, values.get("owner"))})).of(found.uid)


def _label(state: State, found: FoundItem) -> str:
    """Its own, or else the next. A task gets the next if it is a quick one, or if its own is taken."""
    above = state.remembered(found.parent.uid) if found.parent else None
    if found.label and (found.kind is not Task or (above and not state.named(Task, found.label, above.uid, gone=True))):
        return found.label
    return next_unit_label(state, found.kind, lineage(state, above) if above else ())


def _growth(found: FoundItem) -> Deciding[None]:
    """What a source that is read again adds to a unit that it has brought before."""
    events: list[Event] = [statuses.Reopened()] if found.reopens else []
    events += [Relinked(added=[other.uid for other in found.new_waits])] if found.new_waits else []
    yield from (event.of(found.uid, found.kind.kind) for event in (*events, *_notes(found)))


def _notes(found: FoundItem) -> Iterator[Event]:
    for each in found.comments:
        yield Noted(text=each["text"], tool=each["tool"], **filled({"by": each["actor"], "at": each["time"]}))


def _named(state: State, *texts: str | None) -> str:
    units = (lookup_unit(state, text.split()[0]) for text in texts if text)
    return next((unit.uid for unit in units if unit), "")


def _status_events(unit: FoundItem, now: str, under_way: bool) -> Iterator[Event]:
    why = filled({"reason": unit.reason[:2000]})
    if unit.status == "complete":
        at = unit.report.get("at", "")
        yield completion.Completed.parse(filled(unit.report) | {"at": at if at < now else ""})
    elif unit.status == "skipped" and unit.kind is Milestone:
        yield statuses.Discarded(**why)
    elif unit.status == "skipped":
        with_slice = unit.kind is Task and unit.parent and unit.parent.status == "skipped"
        yield statuses.Skipped(**why, **filled({"with_slice": with_slice}))
    elif unit.status == "parked":
        yield (statuses.TaskParked if unit.kind is Task else statuses.Parked)(**why)
    elif unit.status == "blocked":
        yield statuses.Blocked(**why)
    elif under_way:
        yield statuses.MilestoneStarted()
    if unit.verdict:
        yield (verdicts.Tested if unit.kind is Slice else verdicts.Validated).parse({"verdict": unit.verdict})


def documents(context: Context, project: FoundProject) -> Deciding[None]:
    state = context.state
    unwritten = {each.uid for each in (*project.units(), *project.decisions, *project.requirements) if each.unwritten}
    for document in project.documents:
        parent, role = slot_of(document)
        existing = state.named(Document, role, parent)
        if existing is None or existing.text != document.text:
            basis, replaces = _basis(state, document, unwritten), existing and derived_uid(existing.text)
            values = {"parent": parent, "path": document.path, "basis": basis, "replaces": replaces}
            saved = DocumentSaved(role=role, text=document.text, **filled(values))
            yield saved.of(existing.uid if existing else derived_uid("document", role, parent))


def slot_of(document: FoundDocument) -> tuple[str, str]:
    return document.owner.uid if document.owner else "", document.role or loose_role(document.path)


def _basis(state: State, document: FoundDocument, unwritten: set[str]) -> dict[str, Any]:
    lines = {found.uid: line for found, line in document.lines.items()}
    shown = snapshot.facts(state, state.get(document.owner.uid) if document.owner else None, document.role, lines)
    if shown is None:
        return {}
    gains = bool(document.owner) or document.role not in snapshot.OVERVIEWS
    return snapshot.basis({uid: facts for uid, facts in shown.items() if not (gains and uid in unwritten)}, lines)
