import os
import random
import re
import signal
import subprocess
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gsd_journal.engine import Project
from sweeps import examples

FILE = ".gsd/KNOWLEDGE.md"
SEPARATOR = "|---|---|---|---|---|\n"


def rules(project):
    return {rule["id"]: rule["text"] for rule in project.export()["rules"]}


def types(project):
    return [event["type"] for event in project.history.log() if event["type"].startswith(("rule", "notes"))]


def edit(repo, old, new):
    text = repo.read(FILE)
    assert old in text
    repo.write(FILE, text.replace(old, new, 1))


@pytest.mark.parametrize(
    ("typed", "label", "text"),
    [
        ("| K007 | db | Use cents | Floats round | today |", "K007", "Use cents"),
        ("|  | db | Use cents | | |", "K001", "Use cents"),
        ("| 3 | db | Use cents |", "K003", "Use cents"),
        ("| db | Use cents | why | now |", "K001", "Use cents"),
        ("| Use cents |", "K001", "Use cents"),
        ("| K001 | db | Use `a | b` | why | now |", "K001", "Use `a | b`"),
        ("| K001 | db | Use cents | not `a | b` | now |", "K001", "Use cents"),
        ("- k6 runs the load tests", "K001", "k6 runs the load tests"),
        ("- K6-based tests only", "K001", "K6-based tests only"),
        ("- K006 Use cents", "K006", "Use cents"),
        ("| | | | | |\n\n| K002 | db | a \\| b<br>c | | |", "K002", "a | b\nc"),
        ("-\xa0Use cents", "K001", "Use cents"),
        ("- Use **cents**", "K001", "Use **cents**"),
        ("\n* **K004:** Use cents", "K004", "Use cents"),
        ("\n1. Use cents,\n   always\n   - even here", "K001", "Use cents,\nalways\n- even here"),
        ("\n### Money\n\n- Use cents\n\n```\n- not a rule\n## Patterns\n```", "K001", "Use cents"),
        ("\n### K012: Use cents\n\nFloats round.\n\n- Even in tests", "K012", "Use cents"),
    ],
)
def test_a_typed_rule_is_taken_in_and_its_lines_are_never_changed(repo, project, typed, label, text):
    edit(repo, SEPARATOR, f"{SEPARATOR}{typed}\n")
    assert rules(project) == {label: text}
    project.knowledge.add("pattern", "Another section")
    before = repo.read(FILE)
    assert f"{SEPARATOR}{typed}\n" in before
    (repo.path / FILE).unlink()
    project.replay()
    assert repo.read(FILE) == before
    assert repo.quarantined() == []


@pytest.mark.parametrize(
    "text",
    [
        "## K001 — Use cents\n\nFloats round.\n\n---\n\n## K002 — Log in UTC\n\n- Servers move\n",
        "## Rules\n\n### K001: Use cents\n\n###\xa0K002:\xa0Log in UTC\nServers move.\n",
        "## Stable rules and lessons\n- Use cents\n- Log in UTC\n\n## Why rules matter\n- Not one\n",
        "| # | When | Rule/Pattern |\n|---|---|---|\n| 1 | May | Use cents |\n| 2 | May | Log in UTC |\n\n- Not one\n",
    ],
    ids=["headings", "headings in the section", "qualified heading", "bare table"],
)
def test_rules_outside_the_template_are_migrated_and_can_be_added_to_and_forgotten(repo, text):
    repo.write(FILE, f"# Knowledge\n\n{text}")
    with repo.open() as project:
        project.migration.migrate()
        assert (rules(project), repo.read(FILE)) == (
            {"K001": "Use cents", "K002": "Log in UTC"},
            f"# Knowledge\n\n{text}",
        )
        project.knowledge.add("rule", "Test first")
        edit(repo, "Log in UTC", "Log only in UTC")
        project.knowledge.forget("K001")
        assert rules(project) == {"K002": "Log only in UTC", "K003": "Test first"}
        assert [repo.read(FILE).count(words) for words in ("Use cents", "in UTC", "Test first")] == [0, 1, 1]
        assert (project.doctor(), repo.quarantined()) == ([], [])


def test_adding_changing_and_removing_a_rule_are_one_event_each(repo, project):
    project.knowledge.add("rule", "Use cents")
    edit(repo, "Use cents | — | — |\n", "Use cents | — | — |\n| | | Log in UTC | | |\n")
    assert rules(project) == {"K001": "Use cents", "K002": "Log in UTC"}
    edit(repo, "Log in UTC", "Always log in UTC")
    assert rules(project) == {"K001": "Use cents", "K002": "Always log in UTC"}
    edit(repo, "| K001 | — | Use cents | — | — |\n", "")
    assert rules(project) == {"K002": "Always log in UTC"}
    assert types(project) == ["rule.added", "rule.added", "rule.edited", "rule.removed"]


def test_a_stale_buffer_deletes_nothing_and_brings_nothing_back(repo, project):
    project.knowledge.add("rule", "Old")
    stale = repo.read(FILE)
    project.knowledge.forget("K001")
    project.knowledge.add("rule", "Newer")
    repo.write(FILE, repo.read(FILE) + "\n## Notes\n\nNewer prose\n")
    project.status()
    for _ in range(2):
        repo.write(FILE, stale + "\n- Typed in the stale buffer\n")
        assert list(rules(project).values()) == ["Newer", "Typed in the stale buffer"]
    project.decisions.add("Any write")
    assert "Newer prose" in repo.read(FILE)
    [notice] = project.notices()
    assert "Kept: K002 'Newer'. Left out: 'Old'. To change that, reload" in notice


def test_a_save_that_stops_in_the_middle_of_a_line_deletes_nothing(repo, project):
    project.knowledge.add("rule", "Use cents")
    whole = repo.read(FILE)
    for end in ("gsd:ru", "| K001 | — | Use"):
        repo.write(FILE, whole[: whole.index(end) + len(end)])
        project.decisions.add("Any write")
        assert repo.read(FILE) == whole
    assert types(project) == ["rule.added"]


def test_a_slip_in_the_heading_deletes_no_rule_and_a_rule_moved_away_is_named(repo, project):
    project.knowledge.add("rule", "Use cents")
    edit(repo, "## Rules", "## Rles")
    assert rules(project) == {"K001": "Use cents"}
    assert "no `## Rules` heading" in project.notices()[0]
    edit(repo, "## Rles", "## Rules")
    assert (rules(project), project.notices()) == ({"K001": "Use cents"}, [])
    edit(repo, "| K001", "\n## Retired\n\n| K001")
    assert rules(project) == {}
    assert "K001 is no longer a rule" in project.notices()[0]


def test_a_rule_can_be_typed_again_after_it_was_deleted(repo, project):
    for label in ("K001", "K002"):
        edit(repo, SEPARATOR, f"{SEPARATOR}- Use cents\n")
        assert rules(project) == {label: "Use cents"}
        edit(repo, "- Use cents\n", "")
        assert rules(project) == {}


@pytest.mark.parametrize("content", [None, "", "# Project Knowledge\n\n## RULES\n\n- Another\n"])
def test_a_missing_empty_or_rewritten_file_deletes_nothing(repo, project, content):
    project.knowledge.add("rule", "Use cents")
    (repo.path / FILE).unlink() if content is None else repo.write(FILE, content)
    project.decisions.add("Anything")
    assert rules(project)["K001"] == "Use cents"
    assert "Use cents" in repo.read(FILE)
    assert ("Another" in rules(project).values()) == bool(content)


def test_windows_line_ends_and_a_bom_are_no_edit(repo, planned):
    planned.knowledge.add("rule", "Use cents")
    before = planned.history.log()
    for path in (repo.path / ".gsd").rglob("*"):
        if path.suffix in (".md", ".jsonl"):
            path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert planned.history.log() == before
    planned.tasks.complete("M001/S01/T01")
    assert (repo.quarantined(), planned.notices(), planned.doctor()) == ([], [], [])


def test_a_pattern_and_a_lesson_need_only_text(repo, project):
    assert [project.knowledge.add("pattern", "Repository"), project.knowledge.add("lesson", "WAL")] == ["P001", "L001"]
    assert "## Patterns\n\n| # | Pattern | Where | Notes |\n|---|---|---|---|\n| P001 | Repository |" in repo.read(FILE)
    assert "| L001 | WAL |" in repo.read(FILE).partition("## Lessons Learned")[2]


def test_an_edit_to_a_pattern_is_saved_and_changes_no_state(repo, project):
    project.knowledge.add("pattern", "Repository")
    edit(repo, "Repository", "Typed by hand")
    project.decisions.add("Anything")
    assert project.export()["patterns"][0]["text"] == "Repository"
    assert b"Typed by hand" in repo.quarantined()[0]
    assert re.search("under Patterns or Lessons.*gsd import", project.notices()[0])


def test_a_file_that_is_not_utf8_is_named_and_left_alone(repo, project):
    data = (repo.read(FILE) + "- Café\n").encode("cp1252")
    repo.write(FILE, data)
    project.knowledge.add("rule", "From a command")
    assert "Save the file as UTF-8" in project.notices()[0]
    assert (repo.path / FILE).read_bytes() == data
    repo.write(FILE, data.decode("cp1252"))
    assert list(rules(project).values()) == ["From a command", "Café"]


PIECES = [
    *("## Rules", "## Patterns", "# Top", "### Sub", "", "", "- a", "- b", "  more", "-", "1. K008: c", "prose"),
    *("| K009 | s | r | w | d |", "| x |", "| # | Rule |", "|---|---|", "a | b", "```", "<!--", "-->", "---", "==="),
    *("## K020 — d", "### K021 e", "## House rules"),
]


@settings(max_examples=examples(60))
@given(st.lists(st.sampled_from(PIECES), max_size=14))
def test_whatever_is_typed_survives_and_settles(tmp_path_factory, lines):
    folder = tmp_path_factory.mktemp("rules")
    with Project.init(folder, actor="tester") as project:
        path = folder / FILE
        path.write_text(path.read_text() + "\n".join(lines) + "\n")
        project.knowledge.add("rule", "From a command")
        saved = "".join(each.read_text() for each in [path, *folder.glob(".gsd/quarantine/*/*")])
        assert all(line in saved for line in lines)
        before, text = rules(project), path.read_text()
        assert "From a command" in before.values()
        path.write_text(text + "\n")
        assert rules(project) == before


def test_the_watcher_imports_each_kind_of_save_once(repo, project):
    path, aside = repo.path / FILE, repo.path / ".gsd/KNOWLEDGE.md~"

    def by_rename(text):
        aside.write_text(text)
        os.replace(aside, path)

    def by_moving_away(text):
        path.rename(aside)
        time.sleep(0.3)
        path.write_text(text)

    with subprocess.Popen(
        ["gsd", "watch"], cwd=repo.path, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as watch:
        try:
            assert "Watching" in watch.stderr.readline()
            for number, save in enumerate([path.write_text, by_rename, by_moving_away] * 2, 1):
                save(f"{path.read_text()}| | | Rule {number} | | |\n")
                assert watch.stdout.readline() == f"rule.added  K00{number}  Rule {number}\n"
        finally:
            watch.send_signal(signal.SIGINT)
        assert (watch.wait(), watch.stdout.read()) == (0, "")
    assert types(project) == ["rule.added"] * 6


def test_the_database_grows_in_step_with_the_entries_and_an_old_save_still_merges(repo, project):
    def size_after(count):
        for _ in range(count):
            project.knowledge.add("lesson", words.randbytes(100).hex())
        project.close()
        return (repo.path / ".gsd/gsd.db").stat().st_size

    words = random.Random(1)
    project.knowledge.add("rule", "Deleted by hand")
    stale, start = repo.read(".gsd/KNOWLEDGE.md"), size_after(0)
    project.knowledge.add("rule", "Added meanwhile")
    assert (small := size_after(40) - start) and size_after(80) - start < 4 * small
    repo.write(".gsd/KNOWLEDGE.md", "".join(line for line in stale.splitlines(True) if "Deleted" not in line))
    assert [rule["text"] for rule in project.export()["rules"]] == ["Added meanwhile"]
