import tempfile
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gsd_journal.adapters.importers.gsd import gsd_files
from gsd_journal.adapters.importers.gsd_v1 import planning_folder
from gsd_journal.adapters.importers.judgement_calls import settle
from gsd_journal.domain.core.errors import Refusal
from gsd_journal.projections.documents import plan_reader, register_reader, roadmap_reader
from gsd_journal.projections.markdown import frontmatter
from old_projects import NESTED, PLANNING, faults, lay_out, outline
from support import Repo
from sweeps import examples


def read(parsed, *names):
    return [tuple(entry.values.get(name) for name in names) for entry in parsed.entries]


def test_frontmatter_need_not_be_yaml():
    text = (
        '---\ntitle: @a: `b` # c\nKey-Files:\n  created: [a.py, "b, c.py"]\n  modified:\n    - d.py\nx: (none)\n---\n'
    )
    assert frontmatter.read(text).values == {
        "title": ["@a: `b` # c"],
        "key_files": ["a.py", "b, c.py", "d.py"],
        "x": [],
    }


@pytest.mark.parametrize(
    ("line", "values"),
    [
        (
            "- [X] **S02: A | b** `risk:low` `depends:[S01-S03, M009/S02]`",
            ("S02", "A | b", True, ["S01", "S02", "S03", "M009/S02"]),
        ),
        ("- [ ] **STH: Theme** `risk:low` `depends:[]`", ("STH", "Theme", False, [])),
        ("**S11p1 — Tax** · risk: med", ("S11p1", "Tax", None, None)),
        ("## Slice S02 — Tax ✅\n\nDepends on: S01", ("S02", "Tax", True, ["S01"])),
        (
            "| ID | Slice | Risk | Deps | Done |\n|-|-|-|-|-|\n| S02 | Complete a|b | low | none | ⬜ |",
            ("S02", "Complete a|b", False, []),
        ),
        ("| # | Slice | Status |\n|-|-|-|\n| 1 | **S02: Tax** | completed |", ("S02", "Tax", True, None)),
        (
            "| Clave | Nombre | Riesgo | Espera | Hecho |\n|-|-|-|-|-|\n| S02 | IVA | low | S01 | ✅ |",
            ("S02", "IVA", True, ["S01"]),
        ),
    ],
)
def test_a_slice_is_read_in_every_form(line, values):
    assert read(roadmap_reader.roadmap(f"# M001: X\n\n{line}\n"), "label", "title", "done", "depends") == [values]


def test_a_description_may_hold_headings_and_an_open_fence_but_an_example_is_no_task():
    text = (
        "```\n- [ ] **T09: Example**\n```\n\n- [x] **T01: A** — First\n\n## Steps\n1. Go\n  - Estimate: 5m\n"
        "- [ ] **T02: B**\n  ```sh\n- [ ] **T03: C**\n"
    )
    found = read(plan_reader.slice_plan(text), "label", "estimate", "description")
    assert [label for label, *_ in found] == ["T01", "T02", "T03"]
    assert found[0] == ("T01", "5m", "First\n\n## Steps\n1. Go")


@pytest.mark.parametrize(
    ("text", "found"),
    [
        (
            "| # | When | Scope | Decision | Choice | Why | Revisable? |\n|-|-|-|-|-|-|-|\n| 7 | | | A | B | | |",
            [("D007", "A")],
        ),
        ("## D004: 저장소\n- **결정**: SQLite\n", [("D004", "저장소")]),
        ("## Storage\n- **Date:** today\n- **Why:** small\n", [("", "Storage")]),
        (
            '- "Use tabs"\n- **D003**: Use spaces\n- 2 is enough\n',
            [("", "Use tabs"), ("D003", "Use spaces"), ("", "2 is enough")],
        ),
        ("## 저장소\n- **결정**: A\n- **이유**: B\n## 언어\n- **결정**: C\n", [("", "저장소"), ("", "언어")]),
        ("- D3 draws the charts\n", [("", "D3 draws the charts")]),
        ("| # | Decision |\n|-|-|\n\n## Later\n\n| D009 | a | b | Cut off | c | d | e |\n", [("D009", "Cut off")]),
        ("## D001 — Storage\n\n| Option | Decision |\n|-|-|\n| Redis | no |\n", [("D001", "Storage")]),
        ("# Decisions\n\n| ID | Decision |\n|---|---|\n", []),
    ],
)
def test_decisions_are_read_in_every_form(text, found):
    assert read(register_reader.decisions(text), "label", "title") == found


def test_requirements_are_read_in_every_form():
    text = (
        "## Active (Constraints)\n### ROOM-01 — A\n## Out of Scope\n### R002 - B\n- status: Validated\n### R003: C\n"
        "## More\n- **FOUND-01** — deferred: D\n- SHA-256 is used\n"
    )
    assert read(register_reader.requirements(text), "label", "title", "status") == [
        ("ROOM-01", "A", "active"),
        ("R002", "B", "validated"),
        ("R003", "C", "out-of-scope"),
        ("FOUND-01", "D", "deferred"),
    ]


@pytest.mark.parametrize(
    ("text", "statuses"),
    [
        ("### R001 — A\n- Status: not validated\n### R002 — B\n- Status: partially validated\n", ["active"] * 2),
        ("### R001 — A\n- Status: validated, and the old code removed\n", ["validated"]),
        ("| ID | Class | Status |\n|-|-|-|\n| R001 | core | blocked |\n", ["active"]),
        ("## v2 Requirements\n- [ ] **FR-1.1**: A\n## v3 Requirements\n- **FR2**: B\n", ["active", "deferred"]),
    ],
)
def test_a_requirement_has_the_status_that_its_words_mean(text, statuses):
    assert [entry.values["status"] for entry in register_reader.requirements(text).entries] == statuses


LINES = sorted({line for text in (NESTED | PLANNING).values() for line in text.split("\n")})
SCRAPS = ["|", "**", "`", "```", "<!--", "---", "\r", "\ufeff", "#", "## T05 — X", "### S03: Y", " — ", "~~", "²", "\\"]
SCRAPS += ["| ID | Slice | Done |\n|--|--|", "| S04 |", "<tasks>", "- Status:", "  - Skipped", "- ✅ **M002: Z**", "\n"]
_piece = st.one_of(st.sampled_from(LINES), st.sampled_from(SCRAPS), st.text(max_size=4))


@st.composite
def mangled(draw, files):
    """These files, each with a few pieces put in and a few characters cut out."""
    result = {}
    for name, text in files.items():
        for place, cut, piece, alone in draw(
            st.lists(st.tuples(st.integers(0, len(text)), st.integers(0, 30), _piece, st.booleans()), max_size=4)
        ):
            text = text[:place] + (f"\n{piece}\n" if alone else piece) + text[place + cut :]
        result[name] = text
    return result


@settings(max_examples=examples(60))
@given(mangled(NESTED), mangled(PLANNING))
def test_no_text_breaks_a_reader(gsd, old):
    for reader, files in ((gsd_files, gsd), (planning_folder, old)):
        found_project = reader.read(
            {name.partition("/")[2]: text for name, text in files.items() if name.endswith(".md")}, "."
        )
        settle(found_project, ".", None, in_place=True)
        uids = [each.uid for each in (*found_project.units(), *found_project.decisions, *found_project.requirements)]
        assert len(set(uids)) == len(uids)


@settings(max_examples=examples(15))
@given(mangled(NESTED | {".gsd/ROADMAP.md": "## M001: A\n- [ ] **S02: Tax**\n"}), st.data())
def test_whatever_was_migrated_can_be_changed_and_imported(files, data):
    with tempfile.TemporaryDirectory() as folder, (repo := lay_out(Repo(folder), files)).open() as project:
        project.migration.migrate()
        assert {name: repo.read(name) for name in files} == files
        for name in outline(project):
            units = (project.milestones, project.slices, project.tasks)[name.count("/")]
            units.edit(name, title="Renamed")
            with suppress(Refusal):
                units.reopen(name)
            with suppress(Refusal):
                (project.slices, project.tasks, project.decisions)[name.count("/")].add(
                    *[name, "New"][name.count("/") > 1 :]
                )
        for each in project.export()["requirements"]:
            project.requirements.update(each["id"], status="deferred")
        project.requirements.add("New")
        assert faults(project) == []
        for name, text in data.draw(mangled({name: repo.read(name) for name in files})).items():
            with suppress(Refusal):
                project.migration.import_file(repo.write(name, text))
        project.replay()
        assert faults(project) == []
