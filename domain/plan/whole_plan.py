"""A whole plan as one command: new units are added, known ones updated, and omitted ones pruned on request."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count

from gsd_journal.domain.core.errors import Invalid
from gsd_journal.domain.core.event import Context, Deciding, filled
from gsd_journal.domain.core.items import Milestone, Slice, Task, Unit
from gsd_journal.domain.core.labels import highest_task, number_of, numbered, reclaim, restart_in_each_slice, tidy
from gsd_journal.domain.core.model import Model
from gsd_journal.domain.core.state import LEVELS, address, children, lineage, units
from gsd_journal.domain.core.values import Label, Text
from gsd_journal.domain.plan.dependencies import refuse_cycles
from gsd_journal.domain.plan.editing import (
    ADDED,
    MilestoneData,
    SliceData,
    TaskData,
    arrange,
    change,
    near,
    spelt_out,
    tidied,
)
from gsd_journal.domain.plan.readiness import require_open
from gsd_journal.domain.plan.reshaping import holds_finished_work, removal, require_unneeded


class Planned(Model):
    id: Label | None = None
    depends_on: list[Text] | None = None


class PlannedTask(TaskData, Planned):
    pass


class PlannedSlice(SliceData, Planned):
    tasks: list[PlannedTask] | None = None


class PlannedMilestone(MilestoneData, Planned):
    slices: list[PlannedSlice] | None = None


class Plan(Model):
    milestones: list[PlannedMilestone]


@dataclass
class PlanChanges:
    """The addresses of the units that a plan changed."""

    added: list[str] = field(default_factory=list)
    updated: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)


@dataclass(eq=False)
class _Node:
    spec: Planned
    kind: type[Unit]
    labels: list[str]
    uid: str
    existing: Unit | None
    below: list["_Node"] | None = None


def apply(
    context: Context, plan: Plan, prune: bool = False, *, prune_from: int = 0, remove: Sequence[Unit] = ()
) -> Deciding[PlanChanges]:
    """Apply a plan, and prune the units in `remove`.

    `prune_from` is the first level at which omitted units are pruned: 1 spares milestones, and 2 slices as well.
    """
    planner = _Planner(context, prune_from if prune else len(LEVELS))
    nodes = planner.place(plan.milestones, None, _numbers(Milestone, context.state.highest(Milestone), plan.milestones))
    yield from planner.record(nodes, None)
    for unit in remove:
        yield from planner.prune(unit)
    require_unneeded(context.state, planner.pruned, "pruned")
    refuse_cycles(context.state, planner.linked)
    return planner.applied


class _Planner:
    """Labels and uids are settled first, so that a unit may depend on one that stands later in the plan."""

    def __init__(self, context: Context, prune_from: int) -> None:
        self.context, self.state, self.prune_from = context, context.state, prune_from
        self.applied = PlanChanges()
        self.by_address: dict[str, _Node] = {}
        self.tasks_by_label: dict[tuple[str, str], list[_Node]] = defaultdict(list)
        self.linked: list[str] = []
        self.pruned: dict[str, str] = {}

    def place(self, specs: Sequence[Planned], parent: _Node | None, fresh: Iterator[str]) -> list[_Node]:
        above, parent_uid = (parent.labels, parent.uid) if parent else ([], "")
        kind = LEVELS[len(above)]
        chosen = {spec.id.lower() for spec in specs if spec.id}
        by_title: dict[str, list[str]] = defaultdict(list)
        for line in reversed(self.state.lines(kind, parent_uid)):
            if line.label.lower() not in chosen:
                by_title[line.title].append(line.label)
        nodes = []
        for spec in specs:
            title = spec.given().get("title")
            namesakes = by_title.get(title or "")
            label = tidy(kind, spec.id) if spec.id else namesakes.pop() if namesakes else next(fresh)
            existing = self.state.named(kind, label, parent_uid)
            labels = [*above, existing.label if existing else label]
            name = "/".join(labels)
            if name.lower() in self.by_address:
                raise Invalid(f"The plan lists {name} twice. Give each {kind.kind} an id of its own.")
            if not existing and title is None:
                raise Invalid(f"The plan's new {kind.kind} {name} has no title. Give it one.")
            uid = existing.uid if existing else reclaim(self.state, kind, label, parent_uid) or self.context.new_uid()
            nodes.append(self.by_address.setdefault(name.lower(), _Node(spec, kind, labels, uid, existing)))
            if kind is Task:
                self.tasks_by_label[labels[0], label.lower()].append(nodes[-1])
        for node in nodes:
            if isinstance(node.spec, PlannedMilestone) and (slices := node.spec.slices) is not None:
                node.below = self.place(slices, node, _numbers(Slice, self.state.highest(Slice, node.uid), slices))
                self.place_tasks(node, dict(zip(node.below, (each.tasks for each in slices), strict=True)))
        return nodes

    def place_tasks(self, milestone: _Node, slices: dict[_Node, list[PlannedTask] | None]) -> None:
        everywhere = [task for tasks in slices.values() for task in tasks or ()]
        fresh = _numbers(Task, self.state.highest(Task, milestone.uid), everywhere)
        for slice_, tasks in slices.items():
            if restart_in_each_slice(self.state):
                fresh = _numbers(Task, highest_task(self.state, milestone.uid, slice_.uid), tasks or ())
            slice_.below = None if tasks is None else self.place(tasks, slice_, fresh)

    def record(self, nodes: list[_Node], parent: _Node | None) -> Deciding[None]:
        state, depth, parent_uid = self.state, len(parent.labels) if parent else 0, parent.uid if parent else ""
        kind = LEVELS[depth]
        rank = state.last_rank(kind, parent_uid)
        if parent and any(node.existing is None for node in nodes):
            require_open(state, lineage(state, units(state, [parent_uid])[0]))
        for node in nodes:
            given = node.spec.given()
            fields = {name: given[name] for name in given.keys() - {"id", "depends_on", "slices", "tasks"}}
            waits = list(dict.fromkeys(self.resolve(node, name) for name in node.spec.depends_on or ()))
            if node.existing is None:
                rank += 1
                values = filled({"parent": parent_uid, "depends_on": waits} | tidied(self.context, kind, fields))
                yield ADDED[kind](label=node.labels[-1], rank=rank, **values).of(node.uid)
                self.applied.added.append("/".join(node.labels))
            else:
                dropped = (
                    [] if node.spec.depends_on is None else [uid for uid in node.existing.waits if uid not in waits]
                )
                if (yield from change(self.context, node.existing, fields, waits, dropped)):
                    self.applied.updated.append("/".join(node.labels))
            if waits:
                self.linked.append(node.uid)
            if node.below is not None:
                yield from self.record(node.below, node)
        listed = [node.uid for node in nodes]
        if depth >= self.prune_from:
            kept = set(listed)
            for unit in [unit for unit in state.each(kind, parent_uid) if unit.uid not in kept]:
                yield from self.prune(unit)
        order = [line.uid for line in state.lines(kind, parent_uid)]
        if len(order) == len(listed) and order != listed:  # only a plan that lists every sibling states their order
            yield from arrange(units(state, listed))

    def resolve(self, node: _Node, name: str) -> str:
        whole = spelt_out(node.labels[:-1], name)
        planned, known = self.by_address.get(whole.lower()), near(self.state, node.labels[:-1], name)
        if planned and planned.kind is node.kind:
            return planned.uid
        if isinstance(known, node.kind):
            return known.uid
        elsewhere = self.tasks_by_label.get((node.labels[0], name.strip().lower()), [])
        if node.kind is Task and len(elsewhere) == 1:
            return elsewhere[0].uid
        raise Invalid(
            f"{'/'.join(node.labels)} depends on {name}, and there is no such {node.kind.kind} "
            "in the plan or the project. Correct the id."
        )

    def prune(self, unit: Unit) -> Deciding[None]:
        name = address(self.state, unit)
        if holds_finished_work(self.state, unit):
            self.context.notify(f"{name} is not in the plan, but was kept: it holds finished work.")
            return
        for child in list(children(self.state, unit)):
            yield from self.prune(child)
        yield removal(unit, "pruned")
        self.applied.removed.append(name)
        self.pruned[unit.uid] = name


def _numbers(kind: type[Unit], highest: int, specs: Sequence[Planned]) -> Iterator[str]:
    chosen = {number_of(kind, spec.id) for spec in specs if spec.id}
    return (numbered(kind, n) for n in count(highest + 1) if n not in chosen)
