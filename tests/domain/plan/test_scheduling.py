"""Random plans, worked by several runners that start and finish in a random order."""

from datetime import timedelta
from itertools import combinations, count

from hypothesis import given, settings
from hypothesis import strategies as st

from gsd_journal.domain.core.errors import Taken
from gsd_journal.domain.core.items import Milestone, Slice, Task
from gsd_journal.domain.core.state import address, document, lineage
from gsd_journal.domain.plan import completion, editing, statuses
from gsd_journal.domain.plan.readiness import Absence
from gsd_journal.domain.plan.schedule import Policy, ready
from gsd_journal.domain.plan.waves import waves
from gsd_journal.domain.records import documents
from gsd_journal.domain.runs import attempt_events, worker_events
from gsd_journal.domain.runs.attempts import running
from gsd_journal.domain.runs.guardrails import Budget, LocalFacts, available
from gsd_journal.domain.runs.workers import to_start, worker_of
from sweeps import examples
from world import World

POLICY = Policy(uat=False, reassess=False)
TERMS = attempt_events.AttemptTerms(timedelta(hours=1), Budget(), POLICY)


@st.composite
def plans(draw):
    def level(label, fewest, fields):
        labels = [label.format(number) for number in range(1, draw(st.integers(fewest, 3)) + 1)]
        after = ([other for other in labels[:place] if draw(st.booleans())] for place in range(len(labels)))
        return [{"id": id, "title": id, "depends_on": ids} | fields() for id, ids in zip(labels, after, strict=True)]

    def tasks():
        return {"tasks": level("T0{}", 0, lambda: {"files": draw(st.lists(st.sampled_from("abc"), max_size=1))})}

    return level("M00{}", 1, lambda: {"slices": level("S0{}", 1, tasks)})


def unmet(world, unit):
    return [uid for above in lineage(world.state, unit) for uid in above.depends_on if not world.state.get(uid).closed]


def share_a_file(one, other):
    return one.kind == other.kind == "task" and one.parent == other.parent and bool(set(one.files) & set(other.files))


def idle_units(world):
    """What could be worked on, worked out without the scheduler."""
    state = world.state
    busy = [state.get(attempt.parent) for attempt in running(state)]
    discussing = any(attempt.work == "discuss-slice" for attempt in running(state))
    for unit in (unit for kind in (Milestone, Slice, Task) for unit in state.each(kind, None)):
        below = [child for kind in (Slice, Task) for child in state.each(kind, unit.uid)]
        undiscussed = unit.kind == "slice" and not below and not document(state, "CONTEXT", unit.uid)
        taken = any(other.uid == unit.uid or share_a_file(unit, other) for other in busy) or (
            undiscussed and discussing
        )
        if not (unit.closed or unmet(world, unit) or taken) and all(child.closed for child in below):
            yield address(state, unit)


def finish(context, attempt):
    unit = context.state.get(attempt.parent)
    if attempt.work == "discuss-slice":
        yield from documents.save(context, "context", unit, "Agreed")
    elif attempt.work == "plan-slice":
        yield from editing.add(context, Task, unit, {"title": "Planned"})
    else:
        yield from completion.finish(context, unit, {})
    yield from attempt_events.end(context, attempt, "passed")


@settings(max_examples=examples(60))
@given(plans(), st.randoms(use_true_random=False))
def test_nothing_runs_early_or_twice_and_nothing_waits_needlessly(plan, chance):
    world, numbers = World(plan), count()
    state = world.state
    while True:
        offered = list(available(state, POLICY, LocalFacts(world.now)))
        assert bool(offered) == bool(list(idle_units(world)))
        for work in set(ready(state, POLICY)) - set(offered):
            try:
                world.when(attempt_events.begin, f"a{next(numbers)}", work, TERMS)
            except Taken:
                continue
            raise AssertionError(f"{work} was not offered, and yet it could begin")
        if offered and (not running(state) or chance.random() < 0.7):
            work = chance.choice(offered)
            assert not unmet(world, world[work.id])
            world.when(attempt_events.begin, f"a{next(numbers)}", work, TERMS)
        elif running(state):
            world.when(finish, chance.choice(running(state)))
        else:
            break
        assert [attempt.work for attempt in running(state)].count("discuss-slice") <= 1
        busy = [state.get(attempt.parent) for attempt in running(state)]
        assert not any(one.uid == other.uid or share_a_file(one, other) for one, other in combinations(busy, 2))
    assert set(state.tally(Milestone)) == {"complete"}


@settings(max_examples=examples(40))
@given(plans(), st.integers(1, 4), st.randoms(use_true_random=False))
def test_every_slot_is_filled_but_only_with_milestones_whose_dependencies_are_merged(plan, most, chance):
    world, driven, unmerged, merged = World(plan), set(), set(), set()
    state = world.state
    everything = {unit.uid: set(unit.depends_on) for unit in state.each(Milestone)}
    for uid in everything:
        world.when(lambda _, uid=uid: worker_events.queue(uid, discuss=False))
    while merged != set(everything):
        absent = dict.fromkeys(unmerged, Absence("merged", "gsd worktree merge"))
        for unit in to_start(state, POLICY, LocalFacts(world.now, absent), ["world"], driven, most):
            world.when(worker_events.start, unit.uid)
            driven.add(unit.uid)
        could = {uid for uid, needs in everything.items() if needs <= merged} - unmerged - merged
        assert driven <= could and len(driven) == min(most, len(could))
        uid = chance.choice(sorted(driven | unmerged))
        if uid in unmerged:
            unmerged.remove(uid)
            merged.add(uid)
            continue
        driven.remove(uid)
        if chance.random() < 0.8:  # or else its worker has died
            for slice_ in list(state.each(Slice, uid)):
                world.when(statuses.skip, slice_)
            world.when(completion.complete, state.get(uid), {})
            world.when(lambda _, uid=uid: worker_events.end(worker_of(state, uid), "finished"))
            unmerged.add(uid)


@settings(max_examples=examples(40))
@given(plans())
def test_a_wave_follows_its_dependencies_and_shares_no_file(plan):
    state = World(plan).state
    for slice_ in state.each(Slice, None):
        found = waves(state, slice_)
        place = {task.uid: number for number, wave in enumerate(found) for task in wave}
        assert len(place) == sum(state.tally(Task, slice_.uid).values())
        assert all(place[uid] < place[task.uid] for wave in found for task in wave for uid in task.depends_on)
        assert not any(share_a_file(*pair) for wave in found for pair in combinations(wave, 2))
