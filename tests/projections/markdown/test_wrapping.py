import pytest

from gsd_journal.projections.documents import plan_reader, register_reader, summary_reader
from gsd_journal.projections.markdown import frontmatter


@pytest.mark.parametrize(
    ("lines", "name", "value"),
    [
        ("  - Files: `a.py`,\n    `b.py`\n", "files", ["a.py", "b.py"]),
        ("  - Verify: `pytest -q\n    tests`\n", "verify", "pytest -q tests"),
        ("  - Verify: make lint &&\n    make test\n", "verify", "make lint && make test"),
        ("  - Verify: make lint\n    make test\n", "verify", "make lint\nmake test"),
        ("  - Verify: `make test`\n    It takes a while.\n", "verify", "make test"),
        ("  - Done when: totals\n    add up\n  - Why: tax\n", "detail:Done when", "totals add up"),
        ("  - Criteria: it is\n    fast; it is right\n", "criteria", ["it is fast", "it is right"]),
    ],
)
def test_a_tasks_field_goes_on_over_its_wrapped_lines(lines, name, value):
    parsed = plan_reader.slice_plan(f"- [ ] **T01: Sum**\n{lines}- [ ] **T02: Print**\n")
    assert parsed.entries[0].values[name] == value
    assert [entry.label for entry in parsed.entries] == ["T01", "T02"]


@pytest.mark.parametrize(
    "below", ["**Demo:** It runs", "Owner: finance", "- a list", "## Tasks", "<tasks>", "---", "| a |"]
)
def test_a_value_ends_at_another_field_or_block(below):
    assert (
        plan_reader.slice_plan(f"# S01: A\n\n**Goal:** Totals\nadd up\n{below}\n").head.values["goal"]
        == "Totals add up"
    )


def test_records_and_headlines_are_read_whole():
    [requirement] = register_reader.requirements("- [ ] **PAY-01**: Pay by\n  card\n").entries
    assert requirement.values["title"] == "Pay by card"
    [decision] = register_reader.decisions("## D001 — Queue\n\n**Decision:** Use\nSQLite\n**Why:** Small\n").entries
    assert (decision.values["choice"], decision.values["rationale"]) == ("Use SQLite", "Small")
    assert (
        summary_reader.summary("# T01\n\n**Drafts survive\na restart.**\n").report["summary"]
        == "Drafts survive a restart."
    )


@pytest.mark.parametrize(
    ("typed", "values"),
    [
        ("2 # after the schema", ["2"]),
        ("[]  # none [yet]", []),
        ('["01-01"] # see [x]', ["01-01"]),
        ('# these\n  - "a #1" # new\n  - b.py  # changed', ["a #1", "b.py"]),
        ('[\n  "a", # first\n  "b"\n]', ["a", "b"]),
        ("\n  - Closes issue #12 and # of rows", ["Closes issue #12 and # of rows"]),
        (">-\n  Two\n  lines", ["Two lines"]),
        ("\n  - A long\n    sentence\n  - Next", ["A long sentence", "Next"]),
        ("\n  created:\n    - a.py\n  modified: [b.py]", ["a.py", "b.py"]),
    ],
)
def test_frontmatter_has_its_comments_left_out_and_its_wrapped_lines_joined(typed, values):
    assert frontmatter.read(f"---\nkey: {typed}\n---\n").values["key"] == values
