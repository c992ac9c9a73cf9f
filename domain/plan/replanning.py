"""Planning a piece at a time, as an agent does: one milestone's slices or one slice's tasks, and revising them."""

import re
from collections.abc import Sequence

from gsd_journal.domain.core.errors import Invalid, Run, WrongState
from gsd_journal.domain.core.event import Context, Deciding
from gsd_journal.domain.core.items import Document, Milestone, Slice, Task, Unit
from gsd_journal.domain.core.state import LEVELS, address, document, find, lineage, lookup_unit
from gsd_journal.domain.core.values import several
from gsd_journal.domain.plan import completion, statuses, verdicts, whole_plan
from gsd_journal.domain.plan.editing import add, arrange, change
from gsd_journal.domain.plan.readiness import require_open
from gsd_journal.domain.plan.whole_plan import Plan, PlanChanges, PlannedMilestone, PlannedSlice, PlannedTask
from gsd_journal.domain.records import documents

UNTITLED = "Untitled"
RESERVED = "its id is reserved, and it has no plan yet"
_SEQUENCE = re.compile(r"^#+ *Milestone Sequence.*\n((?:(?!#).*\n?)*)", re.IGNORECASE | re.MULTILINE)
_LISTED = re.compile(r"^ *[-*] +\[([ x])\] +\**(M\d[\w-]*)\**: *(\S.*)", re.IGNORECASE | re.MULTILINE)


def reserve(context: Context, suffix: str = "") -> Deciding[str]:
    """Hand out the next milestone id. It is parked until it is described, so one that goes unused is never run."""
    milestone = context.state.get((yield from add(context, Milestone, None, {"title": UNTITLED}, suffix=suffix)))
    assert isinstance(milestone, Milestone)
    yield from statuses.park(context, milestone, RESERVED)
    return milestone.label


def take_up(context: Context, milestone: Milestone, title: str = "", vision: str = "") -> Deciding[None]:
    """Put a reserved milestone in the queue, now that there is something to say of it."""
    if title.strip() and milestone.title == UNTITLED:
        yield from change(context, milestone, {"title": title, "vision": milestone.vision or vision})
    if (milestone.status, milestone.reason) == ("parked", RESERVED):
        yield from statuses.unpark(context, milestone)


def enlist(context: Context, project_text: str) -> Deciding[None]:
    """Add the milestones that PROJECT.md lists under Milestone Sequence. One that exists keeps its status."""
    sequence = _SEQUENCE.search(project_text)
    for tick, label, rest in _LISTED.findall(sequence[1] if sequence else ""):
        title, *vision = re.split(" — " if " — " in rest else " --? ", rest.strip(), maxsplit=1)
        title = title.strip("* ") or UNTITLED
        if known := context.state.named(Milestone, label):
            if title != UNTITLED:  # the generated list names a reserved one too, and says nothing of it
                yield from take_up(context, known, title, "".join(vision))
            continue
        yield from add(context, Milestone, None, {"title": title, "vision": "".join(vision)}, label)
        if tick != " ":
            yield from completion.complete(context, find(context.state, Milestone, label), {})


def follow_document(context: Context, saved: Document) -> Deciding[None]:
    """What an agent's document means for the plan: PROJECT lists milestones, and a CONTEXT names a reserved one."""
    if saved.label == "PROJECT":
        yield from enlist(context, saved.text)
    elif saved.label == "CONTEXT" and isinstance(owner := context.state.get(saved.parent), Milestone):
        heading = re.search(rf"^# +{re.escape(owner.label)}: *(.+)", saved.text, re.MULTILINE)
        yield from take_up(context, owner, heading[1].strip() if heading else "")


def plan_milestone(context: Context, spec: PlannedMilestone) -> Deciding[tuple[str, PlanChanges]]:
    """Add or update a milestone and the slices that it lists, and give its id. Other slices stay."""
    state = context.state
    applied = yield from whole_plan.apply(context, Plan(milestones=[spec]))
    label = spec.id or next(line.label for line in state.lines(Milestone) if line.title == spec.title)
    milestone = find(state, Milestone, label)
    _require_open_if_changed(context, milestone, applied)
    if not spec.id and any(find(state, Unit, name).closed for name in applied.updated):
        raise Invalid(
            f"{label} has this title already, and this plan would rewrite finished work in it. "
            f"Choose another title, or give the id {label} to change it."
        )
    yield from take_up(context, milestone)
    return milestone.label, applied


def plan_slice(context: Context, slice_: Slice, spec: PlannedSlice) -> Deciding[PlanChanges]:
    """Update a slice. If it lists tasks, they replace its unfinished ones; a finished task stays finished."""
    applied = yield from whole_plan.apply(context, _around(context, slice_, spec), prune=True, prune_from=2)
    _require_open_if_changed(context, slice_, applied)
    return applied


def revise(
    context: Context, parent: Unit, specs: Sequence[PlannedSlice] | Sequence[PlannedTask], removed: Sequence[str] = ()
) -> Deciding[PlanChanges]:
    """Add, update and remove some of a unit's slices or tasks. Closed ones cannot be touched."""
    state, name = context.state, address(context.state, parent)
    kind = LEVELS[LEVELS.index(type(parent)) + 1]
    listed = {spec.id.lower() for spec in specs if spec.id}
    doomed: dict[str, Unit] = {}
    for label in several(removed):
        if label.lower() in listed:
            raise Invalid(f"{name}/{label} is both planned and removed. Leave it out of one of the lists.")
        unit = state.named(kind, label, parent.uid, gone=True) or find(state, kind, f"{name}/{label}")
        if not unit.gone:
            require_open(state, [unit])
            doomed[unit.uid] = unit
    if isinstance(parent, Slice):
        plan = _around(context, parent, PlannedSlice.parse({"tasks": specs}))
    else:
        plan = Plan(milestones=[PlannedMilestone.parse({"id": parent.label, "slices": specs})])
    applied = yield from whole_plan.apply(context, plan, remove=list(doomed.values()))
    _require_open_if_changed(context, parent, applied)
    require_open(state, (lookup_unit(state, changed) for changed in applied.updated))
    return applied


def replan(
    context: Context, slice_: Slice, tasks: Sequence[PlannedTask], removed: Sequence[str], account: str
) -> Deciding[PlanChanges]:
    """Revise a slice's tasks, and add the account of why to its REPLAN. Changing a blocked task unblocks it."""
    state = context.state
    applied = yield from revise(context, slice_, tasks, removed)
    for task in [find(state, Task, name) for name in applied.updated]:
        if task.status == "blocked":
            yield from statuses.unblock(context, task)
    earlier = document(state, "REPLAN", slice_.uid)
    text = earlier.text.rstrip("\n") if earlier else f"# {slice_.label} Replan"
    if account.strip() and not text.endswith(account.strip()):
        require_open(state, lineage(state, slice_))
        yield from documents.save(context, "REPLAN", slice_, f"{text}\n\n{account.strip()}\n")
    return applied


def reassess(
    context: Context,
    after: Slice,
    summary: str,
    added: Sequence[PlannedSlice],
    modified: Sequence[PlannedSlice],
    removed: Sequence[str],
) -> Deciding[PlanChanges]:
    """Record the review of the roadmap after a closed slice, with the changes that it led to."""
    state = context.state
    milestone = lineage(state, after)[0]
    assert isinstance(milestone, Milestone)
    if not after.closed:
        close = Run(f"gsd slice complete {(name := address(state, after))}")
        raise WrongState(f"{name} is still open. Name a slice that is closed, or first run: ", close)
    for spec in modified:
        find(state, Slice, f"{milestone.label}/{spec.id}")
    for spec in added:
        holder = state.named(Slice, spec.id, milestone.uid) if spec.id else None
        if holder and holder.title != spec.title:
            raise Invalid(
                f"{address(state, holder)} exists already. Give the new slice another id, or modify that one."
            )
    applied = yield from revise(context, milestone, [*modified, *added], removed)
    if not (after.reassessed and after.reassessment == summary):
        yield from verdicts.reassess(context, after, summary)
    return applied


def reorder(context: Context, order: Sequence[str]) -> Deciding[list[str]]:
    """Put these milestones in this order, ahead of the other open ones, and give the queue."""
    state = context.state
    first = {unit.uid: unit for name in several(order) if (unit := find(state, Milestone, name))}
    others = [unit for unit in state.each(Milestone) if unit.uid not in first]
    queue = [*first.values(), *(unit for unit in others if not unit.closed)]
    whole = [*(unit for unit in others if unit.closed), *queue]
    if [unit.uid for unit in whole] != [line.uid for line in state.lines(Milestone)]:
        yield from arrange(whole)
    return [unit.label for unit in queue]


def _around(context: Context, slice_: Slice, spec: PlannedSlice) -> Plan:
    """A plan that speaks of this slice alone."""
    inner = PlannedSlice.parse(spec.given() | {"id": slice_.label})
    return Plan(milestones=[PlannedMilestone(id=lineage(context.state, slice_)[0].label, slices=[inner])])


def _require_open_if_changed(context: Context, unit: Unit, applied: PlanChanges) -> None:
    """A closed unit's plan cannot change, but sending it again is no mistake."""
    if applied != PlanChanges():
        require_open(context.state, lineage(context.state, unit))
