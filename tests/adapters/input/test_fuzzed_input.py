"""Whatever is in a file, a reader gives a value or a refusal. How their time grows is in benchmarks/readers.py."""

import json
from contextlib import suppress
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from gsd_journal.adapters.input import plan_file
from gsd_journal.adapters.preferences import reader
from gsd_journal.domain.core.envelope import Envelope
from gsd_journal.domain.core.event import event_class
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


@settings(max_examples=300)
@given(st.sampled_from(["", "milestones:\n- title: a\n  "]), texts(*YAML, *PLAN))
def test_any_plan_is_applied_whole_or_refused(start, text):
    with suppress(Refusal):
        plan, world = plan_file.parse(start + text, "plan"), World()
        assert len(world.when(whole_plan.apply, plan)) >= len(plan.milestones)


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
        folder = ViewUpdater(world.store.views, world.store.log)
        world.store.take_in(vet(world.store.log, sources).new, folder)
        folder.settle()
    for item in world.state.changed_after(-1):
        for slot in catalog.affected_or_related(world.state, item):
            page = catalog.render(world.state, slot)
            assert page is None or ".." not in page.path.split("/")


@given(st.binary() | st.recursive(VALUES, st.lists).map(lambda value: json.dumps(value).encode()))
def test_any_bytes_are_refused_as_a_journal_file(data):
    for content in (data, event_file.encode([data])):
        with suppress(Refusal):
            raise AssertionError(event_file.parse(content))
