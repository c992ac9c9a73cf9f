"""Whatever is in a file, a reader gives a value or a refusal. How their time grows is in benchmarks/readers.py."""

import json
from collections import Counter
from contextlib import suppress
from pathlib import Path

import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from gsd_journal.adapters.input import plan_file
from gsd_journal.adapters.preferences import reader
from gsd_journal.domain.core.envelope import Envelope
from gsd_journal.domain.core.event import event_class
from gsd_journal.domain.core.items import Milestone
from gsd_journal.domain.core.state import children
from gsd_journal.domain.plan import whole_plan
from gsd_journal.engine import Refusal
from gsd_journal.journal.store.codec import seal
from gsd_journal.journal.sync import event_file
from gsd_journal.journal.sync.verification import vet
from gsd_journal.journal.views.updater import ViewUpdater
from gsd_journal.projections import catalog
from gsd_journal.projections.documents import knowledge_reader
from surface import event_classes
from world import World


def texts(*words):
    return st.lists(st.sampled_from(words) | st.characters(codec="utf-8"), max_size=30).map("".join)


YAML = (
    "\n",
    "\n  ",
    "\n- ",
    "\n  - ",
    ": ",
    "[",
    "]",
    "{",
    "}",
    ", ",
    "&a ",
    "*a",
    "<<: ",
    "? ",
    "'",
    '"',
    "!",
    "|",
    "1",
)
PLAN = ("milestones:", "slices:", "tasks:", "title: a", "id: ", "depends_on: ", "T01", "M001", "files: ", "details: ")
PREFERENCES = (
    "---\n",
    "```yaml\n",
    "```",
    "## Git\n",
    "git:",
    "mode: ",
    "agent:",
    "command: ",
    "parallel:",
    "journal:",
)
MARKDOWN = (
    "\n",
    "## Rules\n",
    "|",
    "| # ",
    "---",
    "|---|\n",
    "- ",
    "  ",
    "K001",
    "```",
    "<!--",
    "\\",
    "1. ",
    "===",
    "a",
)


def units_of(random, levels=("milestones", "slices", "tasks")):
    """A plan, or the part of one below a unit, in which a unit may wait for an earlier sibling."""
    found = []
    for number in range(1, random.randint(1, 3) + 1):
        found.append({"id": f"{levels[0][0]}0{number}", "title": random.choice(("a", "No", "1.0", *YAML[2:]))})
        if number > 1 and random.random() < 0.5:
            found[-1]["depends_on"] = random.choice(found[:-1])["id"]
        if levels[1:] and random.random() < 0.7:
            found[-1] |= units_of(random, levels[1:])
    return {levels[0]: found}


def titles(units):
    return [[unit.title, titles(getattr(unit, "slices", None) or getattr(unit, "tasks", None) or ())] for unit in units]


def test_any_plan_is_applied_whole_or_refused():
    """Plans as YAML and as JSON, of which two in five have a slip of the hand."""
    outcomes = Counter()

    @settings(max_examples=300)
    @given(st.randoms(use_true_random=True), texts(*YAML, *PLAN))
    def whole_or_nothing(random, slip):
        def stored(parent=None):
            below = children(world.state, parent) if parent else world.state.each(Milestone)
            return [[unit.title, stored(unit)] for unit in below]

        text, world = random.choice([yaml.safe_dump, json.dumps])(units_of(random)), World()
        if random.random() < 0.4:
            place = random.randrange(len(text))
            text = text[:place] + slip[: random.randrange(30)] + text[place + random.randrange(3) :]
        try:
            plan = plan_file.parse(text, "plan")
            world.when(whole_plan.apply, plan)
        except Refusal:
            outcomes["refused"] += 1
            assert stored() == []
        else:
            outcomes["applied"] += 1
            assert stored() == titles(plan.milestones)

    whole_or_nothing()
    assert outcomes["applied"] > outcomes["refused"] > 30


@settings(max_examples=300)
@given(st.sampled_from(["{}", "---\n{}\n---\n"]), texts(*YAML, *PREFERENCES))
def test_any_preferences_are_valid_or_refused(wrapper, text):
    with suppress(Refusal):
        found = reader.validated([(Path("own"), ""), (Path("shared"), wrapper.format(text))])
        assert found.git.isolation in ("none", "branch", "worktree")


@settings(max_examples=300)
@given(texts(*MARKDOWN).map(lambda text: "## Rules\n" + text.replace("\r", "")))
def test_any_knowledge_is_read_as_entries_that_are_lines_of_it(text):
    reading = knowledge_reader.read(text)
    assert all(entry.raw == "\n".join(reading.lines[entry.start : entry.end]) for entry in reading.entries)
    assert all(entry.text.strip() for entry in reading.entries)


UIDS = st.sampled_from(["u1", "u2", "u3", "u4", "u9", "project", "notes"])
VALUES = UIDS | st.sampled_from(["M001", "T01", "pass", "", 1, True, ["u1"], ["u2", "u3"], {}, {"title": "x"}, None])


@st.composite
def foreign_events(draw):
    """Well-sealed events of real types that name the wrong items, parents and dependencies."""
    name = draw(st.sampled_from(sorted(event_classes())))
    event = event_class(name)
    data = {key: draw(VALUES) for key in event.fields() if key in event.required() or draw(st.integers(0, 5)) == 0}
    return name, draw(UIDS), data, draw(st.integers(1, 3))


@settings(max_examples=150)
@given(st.lists(foreign_events(), max_size=25))
def test_any_events_from_elsewhere_are_refused_or_fold_and_render(events):
    world = World("[{title: A, slices: [{title: a, tasks: [{title: b}, {title: c, depends_on: [T01]}]}]}]")
    sources = {}
    for number, (name, uid, data, clock) in enumerate(events):
        record = Envelope(name, 1, uid, data, world.now, "other", f"c{number}", f"s{number}", 1, clock, "")
        sources[str(number)] = event_file.parse(event_file.encode([seal(record)[1]]))
    with world.database.transaction():
        updater = ViewUpdater(world.state, world.log)
        updater.take_in(vet(world.log, sources).new)
        updater.finish()
    for item in world.state.changed_after(-1):
        for slot in catalog.affected_or_related(world.state, item):
            page = catalog.render(world.state, slot)
            assert page is None or ".." not in page.path.split("/")


@given(st.binary() | st.recursive(VALUES, st.lists).map(lambda value: json.dumps(value).encode()))
def test_any_bytes_are_refused_as_a_journal_file(data):
    for content in (data, event_file.encode([data])):
        with suppress(Refusal):
            raise AssertionError(event_file.parse(content))
