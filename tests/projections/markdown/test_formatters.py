"""What a formatter changes is no edit, and a row that can be read in two ways is not read in silence."""

import re

import pytest

from gsd_journal.engine import Project
from gsd_journal.projections.markdown.equivalence import says_the_same

KNOWLEDGE = ".gsd/KNOWLEDGE.md"
WORDS = "Use a|b and parse_row, see https://a.io/b or www.a.io"


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("|a|b|\n|-|-|\n|1|2|", "| a   | b   |\n| --- | --- |\n| 1   | 2   |\n"),
        ("|a|\n|-|\n|1|2|", "| a |\n| - | - |\n| 1 | 2 |"),
        ("* a\n    + b", "- a\n  - b"),
        ("1. a\n1. b", "1. a\n2. b"),
        ("*a* __b__ ***c***", "_a_ **b** **_c_**"),
        ("2 * 3, a_b, [c] &lt;", r"2 \* 3, a\_b, \[c\] <"),
        ("# A\n- b\n- c\n\n\n\nd", "# A\n\n- b\n\n- c\n\nd\r\n"),
        ("> a b\nc `d e`", "> a\n> b c `d\n> e`"),
        ("A:\n===\n***", "# A\n\n---"),
        ('---\na: "it\'s b"\nc: [d,e]\n---\n', "---\na:\n  'it''s\n  b'\nc: ['d', e]\n---\n"),
        ("https://a.io/__b__/c, me@a.io www.a.io", "<https://a.io/__b__/c>, <me@a.io> <www.a.io>"),
        ("- a\n  ~~~sh\n   b\n  ~~~", "-   a\n\n    ```sh\n     b\n    ```"),
        ("- [X] a", "- [x] a"),
    ],
)
def test_a_formatted_text_says_the_same(one, other):
    assert says_the_same(one, other)
    assert says_the_same(other, one)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("a b", "a c"),
        ("a b", "ab"),
        ("a.", "a"),
        ("- [ ] a", "- [x] a"),
        ("- a\n- b", "- b\n- a"),
        ("- a\n- b", "- a\n  - b"),
        ("- a\n- b", "- a b"),
        ("# a", "## a"),
        ("# a\nb", "# a b"),
        ("a", "*a*"),
        ("a", "~~a~~"),
        ("*args", "_args"),
        ("a_b_c", "a*b*c"),
        ("`a  b`", "`a b`"),
        ("`*a*`", "`_a_`"),
        ("```\na\n b\n```", "```\na\nb\n```"),
        ("```\na\n\nb\n```", "```\na\nb\n```"),
        ("```sh\na\n```", "```py\na\n```"),
        ("    * a", "    - a"),
        ("<!-- *a* -->", "<!-- _a_ -->"),
        ("a <!-- b -->", "a"),
        ("|a|b|\n|-|-|\n|1||", "|a|b|\n|-|-|\n||1|"),
        ("|a|b|\n|-|-|\n|1|2|", "|a|b|\n|-|-|\n|1\\|2|"),
        ("https://a.io/_b_/c", "https://a.io/*b*/c"),
        ("[a](b)", "[a](c)"),
        ("---\na: b\n---\n", "---\na: c\n---\n"),
    ],
)
def test_an_edited_text_does_not(one, other):
    assert not says_the_same(one, other)


def formatted(text):
    """The kinds of change that prettier and markdownlint make."""
    text = re.sub(r"(?m)^(#.*?)[.!]?$", r"\1\n", text.replace("|---", "| --- ").replace(" | ", "    | "))
    text = re.sub(r"(?<![\w*\\])\*(\w+)\*", r"_\1_", re.sub(r"(?m)^\* ", "- ", text))
    return re.sub(r"https://a\.io/b|www\.a\.io", r"<\g<0>>", text)


def save(repo, text):
    """Save KNOWLEDGE.md, and give the entries and notices of the commands that follow."""
    (repo.path / KNOWLEDGE).write_text(text)
    notices = []
    with Project(repo.path, on_notice=notices.append) as project:
        project.status()
        return project.knowledge.list(), notices


@pytest.fixture
def known(repo, project):
    entries, _ = save(repo, f"{repo.read(KNOWLEDGE)}| | all | Be *brief* | | |\n\n* *Never* push, see https://a.io/b\n")
    assert len(entries) == 2
    for kind in ("rule", "pattern", "lesson"):
        project.knowledge.add(kind, WORDS)
    return project.knowledge.list()


@pytest.mark.parametrize("stamp", ["kept", "lost"])
def test_formatting_the_knowledge_records_nothing(repo, project, known, stamp):
    text, log = formatted(repo.read(KNOWLEDGE)), project.history.log()
    assert save(repo, text if stamp == "kept" else re.sub("<!-- gsd:rules.*\n", "", text)) == (known, [])
    assert project.history.log() == log


def test_a_rule_typed_into_formatted_knowledge_is_the_only_change(repo, known):
    entries, notices = save(repo, formatted(repo.read(KNOWLEDGE).replace("* *Never*", "* Test first\n* *Never*")))
    assert [entry for entry in entries if entry["text"] != "Test first"] == known
    assert (len(entries), notices) == (len(known) + 1, [])
    assert "- _Never_ push" in repo.read(KNOWLEDGE)


def test_importing_a_formatted_plan_changes_only_what_was_edited(repo, planned):
    planned.slices.add("M001", "Ship it!", goal=WORDS)
    planned.tasks.add("M001/S03", WORDS, description="* Be *brief*")
    path, task = repo.path / ".gsd/milestones/M001/S03-PLAN.md", planned.show("M001/S03/T04")
    path.write_text(formatted(path.read_text()).replace("**Goal:** Use", "**Goal:** Drop"))
    changes = planned.migration.import_file(path)["changes"]
    assert [change[:26] for change in changes] == ["M001/S03: goal is now 'Dro", "The text is kept as you wr"]
    assert planned.show("M001/S03/T04") == task


def test_importing_a_wrapped_plan_changes_no_item(repo, planned):
    planned.slices.add("M001", "Ship", goal="Customers pay online")
    path = repo.path / ".gsd/milestones/M001/S03-PLAN.md"
    path.write_text(path.read_text().replace("pay online", "pay\nonline"))
    planned.migration.import_file(path)
    assert planned.show("M001/S03")["goal"] == "Customers pay online"


def test_a_row_with_a_cell_too_many_says_once_how_it_was_read(repo, project):
    entries, notices = save(repo, f"{repo.read(KNOWLEDGE)}| | all | Use a | b | Speed | today |\n")
    assert [entry["text"] for entry in entries] == ["Use a | b"]
    assert len(notices) == 1
    assert "K001 has a cell too many" in notices[0]
    assert "'Use a | b' was read as part of the rule" in notices[0]
    assert save(repo, formatted(f"{repo.read(KNOWLEDGE)}| | all | Another | | |\n"))[1] == []


@pytest.mark.parametrize(
    ("old", "new", "text"),
    [("a | b", "a \\| b", "Use a | b"), ("Added |\n|", "Added | By |\n|---|", "Use a")],
    ids=["escaping the pipe", "adding the column"],
)
def test_either_reading_of_such_a_row_can_be_settled(repo, project, old, new, text):
    save(repo, f"{repo.read(KNOWLEDGE)}| | all | Use a | b | Speed | today |\n")
    entries, notices = save(repo, repo.read(KNOWLEDGE).replace(old, new))
    assert ([(entry["id"], entry["text"]) for entry in entries], notices) == ([("K001", text)], [])
