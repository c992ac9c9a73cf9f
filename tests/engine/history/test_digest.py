import re
import subprocess
import sys
from datetime import timedelta

import mistune
import pytest

from agent_scripts import Agent
from gsd_journal.engine import Refusal
from gsd_journal.engine.core import writer
from gsd_journal.journal.store import event_log
from mcp_support import Caller
from team import T01, T02

T03 = "M001/S02/T03"
NOTHING = "Nothing was finished, decided or noted in this range."


def head(project):
    return project.history.log(limit=1)[0]["position"]


def ids(project, key="finished", unit=None, **range):
    return [each["id"] for each in project.history.digest(unit, **range)[key]]


def test_it_tells_who_did_what_and_how_the_work_stands(repo, planned):
    with repo.open(actor="dev/mcp-1f") as agent, repo.open(actor="Dev") as dev, repo.open(actor="ci") as ci:
        dev.decisions.add("Storage", choice="Files")
        dev.requirements.add("Invoices are kept", owner="M001/S01")
        start = head(planned)
        agent.tasks.complete(T01, "Made the table\n\nAnd much more.")
        ci.tasks.complete(ci.tasks.quick("Fix the typo", labels=["bug"], verify="true"), check=True)
        dev.tasks.skip(T02, reason="Nobody wants drafts")
        dev.slices.complete("M001/S01")
        dev.slices.uat("M001/S01", verdict="pass")
        dev.slices.reassess("M001/S01")
        dev.decisions.add("Storage", choice="SQLite", supersedes="D001")
        dev.requirements.update("R001", status="validated")
        agent.tasks.claim(T03)
        agent.note(T03, "Rates differ\nby country")
        agent.tasks.capture("Totals are slow")
        ci.tasks.block(ci.tasks.quick("Rotate the keys"), reason="No access")
        ci.ask(ci.tasks.quick("Pick a font"), "Serif?")
        ci.tasks.quick("Tidy up")
        ci.tasks.quick("Stop the leak", priority=0, assignee="ops")
    assert (
        repo.gsd("digest", "--since", start).stdout
        == f"""\
## Digest since position {start}

### Finished milestones and slices

- M001/S01 Invoices (Dev)

### Finished

**ci**

- Q001 Fix the typo `bug`

**dev**

- M001/S01/T01 Add the table — Made the table

### Skipped

- M001/S01/T02 Save a draft — Nobody wants drafts (Dev)

### Decisions

- D002 Storage — SQLite (Dev; supersedes D001)

### Requirements validated

- R001 Invoices are kept (Dev)

### Checks

- Passed, run by gsd: `true` for Q001
- No check: M001/S01/T01

### Verdicts

- M001/S01 Invoices — acceptance test: pass (Dev)

### Notes

- M001/S02/T03 Add VAT — Rates differ by country (dev)

### Captured

- Q002 Totals are slow (dev; from M001/S02/T03; in the inbox)

### In progress

- M001/S02/T03 Add VAT (dev)

### Blocked or waiting

- Q004 Pick a font — waiting for an answer: Serif?
- Q003 Rotate the keys — blocked: No access

### Next

- Q006 Stop the leak (P0; assigned to ops)
- Q005 Tidy up
"""
    )
    facts = repo.json("digest", "--since", start)
    assert facts == planned.history.digest(since=start)
    assert (facts["finished"][0]["actor"], facts["finished"][0]["person"]) == ("dev/mcp-1f", "dev")
    assert Caller(repo.path)("gsd_digest", since=start).strip() == facts["text"].strip()


def test_an_empty_range_says_so_and_has_no_empty_sections(project):
    assert project.history.digest()["text"] == f"## Digest\n\n{NOTHING}\n"


def test_undone_and_reopened_work_is_not_done(planned):
    for write in (
        lambda: planned.tasks.complete(T01),
        lambda: planned.decisions.add("Hasty"),
        lambda: planned.note(T01, "Hasty"),
        lambda: planned.tasks.capture("Hasty"),
        lambda: planned.tasks.skip(T02),
    ):
        write()
        planned.history.undo()
    planned.tasks.complete(T01)
    planned.tasks.reopen(T01)
    planned.requirements.update(planned.requirements.add("Kept", status="validated"), status="active")
    assert NOTHING in planned.history.digest()["text"]


def test_work_counts_for_its_last_completion_and_not_for_an_undone_reopening(repo, planned):
    planned.tasks.complete(T01)
    start = head(planned)
    planned.tasks.reopen(T01)
    planned.history.undo()
    assert ids(planned, since=start) == []
    planned.tasks.reopen(T01)
    with repo.open(actor="ci") as ci:
        ci.tasks.complete(T01)
    assert [each["person"] for each in planned.history.digest(since=start)["finished"]] == ["ci"]


def test_a_completion_that_is_redone_in_the_range_counts_there(planned):
    planned.tasks.complete(T01)
    planned.history.undo()
    start = head(planned)
    planned.history.undo()
    assert ids(planned, since=start) == [T01]


def test_rewording_a_summary_is_not_finishing_the_work(repo, planned):
    planned.tasks.complete(T01, "Made it")
    start = head(planned)
    path = next((repo.path / ".gsd").rglob("T01-SUMMARY.md"))
    path.write_text(path.read_text().replace("Made it", "Built it"))
    repo.gsd("import", path, "--yes", env={"GSD_ACTOR": "editor"})
    assert ids(planned, since=start) == []
    assert [(each["person"], each["summary"]) for each in planned.history.digest()["finished"]] == [
        ("tester", "Built it")
    ]


def test_a_moved_unit_goes_by_its_present_id_and_place(planned):
    quick = planned.tasks.quick("Fix the typo")
    planned.tasks.complete(quick)
    moved = planned.move(quick, to="M001/S02")
    taken_up = planned.move(planned.tasks.capture("Totals are slow"), to="M001/S02")
    assert ids(planned) == ids(planned, unit="M001/S02") == ids(planned, unit=quick) == [moved]
    assert ids(planned, "captured") == [taken_up]
    assert ids(planned, unit="M001/S01") == []


def test_a_unit_keeps_to_what_is_in_it_or_filed_under_it(planned):
    planned.tasks.complete(T01)
    planned.tasks.complete(planned.tasks.quick("Elsewhere"))
    planned.tasks.block(T03)
    for scope in ("M001/S01", "M001/S02"):
        planned.note(planned.decisions.add("Storage", scope=scope), "Why?")
        planned.requirements.add("Kept", owner=scope, status="validated")
        planned.tasks.capture("Slow", origin=scope)
    keys = ("finished", "decisions", "notes", "requirements", "captured", "blocked", "next")
    assert [ids(planned, key, "M001/S01") for key in keys] == [[T01], ["D001"], ["D001"], ["R001"], ["Q002"], [], [T02]]


def test_an_actor_has_their_own_and_their_agents_work_and_what_they_may_take(repo, project):
    for actor in ("dev/mcp-1f", "devops"):
        with repo.open(actor=actor) as own:
            own.tasks.complete(own.tasks.quick("Done"))
            own.tasks.claim(own.tasks.quick("Begun"))
            own.tasks.block(own.tasks.quick("Stuck"))
            own.tasks.quick("Theirs", assignee=actor.partition("/")[0])
    found = [ids(project, key, actor="@Dev") for key in ("finished", "in_progress", "blocked", "next")]
    assert found == [["Q001"], ["Q002"], ["Q003"], ["Q004"]]


def test_a_skipped_slice_stands_for_its_tasks_and_a_discarded_milestone_holds_nothing_up(planned):
    planned.tasks.block(T01)
    planned.slices.skip("M001/S02")
    planned.milestones.discard("M001")
    assert [ids(planned, key) for key in ("skipped", "finished", "blocked")] == [["M001/S02", "M001"], [], []]


def test_a_lapsed_claim_is_not_in_progress_and_a_failing_verdict_holds_up(planned):
    planned.tasks.claim(planned.tasks.quick("Left"), ttl=timedelta(milliseconds=1))
    planned.tasks.complete(T01)
    planned.tasks.complete(T02)
    planned.slices.complete("M001/S01")
    planned.slices.uat("M001/S01", verdict="fail", notes="No totals")
    digest = planned.history.digest()
    assert digest["in_progress"] == []
    assert "- M001/S01 Invoices — the verdict is fail: No totals" in digest["text"]


def test_checks_that_gsd_ran_stand_apart_from_claims_and_from_those_not_run(repo, project):
    tasks = project.tasks
    for _ in range(2):
        tasks.complete(tasks.quick("Checked", verify="true"), check=True)
    tasks.complete(tasks.quick("Claimed"), evidence=[{"command": "make test", "checked": True}])
    tasks.complete(tasks.quick("Excused", verify="make e2e"), unchecked="No browser")
    tasks.complete(tasks.quick("Other evidence", verify="make lint"), evidence=[{"command": "ls", "exit_code": 2}])
    Agent(repo, verification_max_retries=0)
    repo.commit()
    repo.gsd("run", tasks.quick("Failing", verify="exit 3"), code=None)
    assert re.search(r"### Checks\n\n(.*?)\n\n", project.history.digest()["text"], re.DOTALL)[1].split("\n") == [
        "- **Failed**, run by gsd: `exit 3` (exit 3) for Q006",
        "- Passed, run by gsd: `true` for Q001, Q002",
        "- Claimed, not run by gsd: `make test` for Q003",
        "- Claimed, not run by gsd: `ls` (exit 2) for Q005",
        "- Not run: `make e2e` for Q004 (No browser)",
        "- Not run: `make lint` for Q005",
    ]


def test_long_lists_say_what_they_leave_out_but_finished_work_is_whole(project):
    for number in range(60):
        project.tasks.complete(project.tasks.quick(f"Done {number}"))
    for number in range(23):
        project.note(project.tasks.quick("Open"), f"Note {number}")
    digest = project.history.digest()
    assert (len(digest["finished"]), len(digest["next"]), digest["left_out"]) == (60, 5, {"notes": 3})
    for words in ("Done 0\n", "Note 22", "- and 3 more: `gsd log --type noted`", "Q005 and 55 more", "gsd next --all"):
        assert words in digest["text"]


def test_only_the_events_of_what_changed_in_the_range_are_read(project, monkeypatch):
    for _ in range(30):
        project.tasks.complete(project.tasks.quick("Old"))
    start, read, decode = head(project), [], event_log.decode
    project.tasks.complete(project.tasks.quick("New"))
    monkeypatch.setattr(event_log, "decode", lambda line: read.append(line) or decode(line))
    assert ids(project, since=start) == ids(project, unit="Q031") == ["Q031"]
    assert len(read) < 10


def test_since_a_tag_is_a_release_note_and_until_one_ends_it(repo, planned):
    for task, tag in ((T01, "v1.0"), (T02, "v1.1")):
        planned.tasks.complete(task)
        repo.commit()
        repo.git("tag", "-am", "Release", tag)
    planned.tasks.complete(planned.tasks.quick("Since"))
    assert ids(planned, since="v1.0") == [T02, "Q001"]
    note = planned.history.digest(since="v1.0", until="v1.1")
    assert note["text"].startswith("## Digest since v1.0 until v1.1\n")
    assert ([each["id"] for each in note["finished"]], note["next"]) == ([T02], [])


def test_since_main_is_the_branchs_own_work_without_what_is_fetched_or_set_aside(team):
    dev, ci = team.join("dev"), team.join("ci")
    dev.git("switch", "-qc", "other")
    dev.project.tasks.complete(dev.project.tasks.quick("On another branch"))
    dev.commit()
    dev.look_at("main")
    dev.git("switch", "-qc", "feature")
    dev.project.tasks.complete(T01)
    dev.commit()
    ci.project.decisions.add("On the trunk since")
    ci.commit()
    ci.git("push", "-q")
    dev.git("fetch", "-q")
    assert ids(dev.project, "decisions") == ["D001"]
    for base in ("main", "origin/main"):
        assert [ids(dev.project, key, since=base) for key in ("finished", "decisions")] == [[T01], []]


def test_a_day_is_named_by_its_date(repo, monkeypatch):
    with repo.open() as project:
        for day in (10, 13, 16):
            monkeypatch.setattr(writer, "now", lambda day=day: f"2020-03-{day}T12:00:00.000Z")
            project.set_up()
            project.tasks.complete(project.tasks.quick("Work"))
        digest = project.history.digest(since="12 March 2020", until="14 March 2020")
    assert digest["text"].startswith("## Digest since 2020-03-12 until 2020-03-14\n")
    assert [each["id"] for each in digest["finished"]] == ["Q002"]


def test_migrated_work_goes_by_its_own_date_and_is_nobodys(repo):
    folder = ".gsd/milestones/M001"
    repo.write(f"{folder}/M001-ROADMAP.md", "# M001: Billing\n\n## Slices\n\n- [ ] **S01: Invoices** `depends:[]`\n")
    tasks = "- [x] **T01: Dated**\n- [x] **T02: Undated**\n- [ ] **T03: Open**\n"
    repo.write(f"{folder}/slices/S01/S01-PLAN.md", f"# S01: Invoices\n\n## Tasks\n\n{tasks}")
    summary = "---\nid: T01\ncompleted_at: 2020-03-10T12:00:00Z\n---\n\n# T01: Dated\n\n**Made it**\n"
    repo.write(f"{folder}/slices/S01/tasks/T01-SUMMARY.md", summary)
    repo.commit()
    repo.git("tag", "before")
    repo.gsd("migrate", "--yes")
    with repo.open() as project:
        whole = project.history.digest()
        assert [(each["id"], each["actor"]) for each in whole["finished"]] == [(T02, None), (T01, None)]
        assert "**Before the migration**" in whole["text"]
        assert ids(project, since="2020-03-01", until="2020-04-01") == [T01]
        assert ids(project, actor="tester") == ids(project, since="before") == []
        lately = project.history.digest(since="yesterday")
        assert (lately["finished"], lately["left_out"]) == ([], {"undated": 1})


HOSTILE = [
    "fixes #12, closes org/repo#3 and GH-4",
    "Resolves https://github.com/org/repo/issues/5",
    "thanks @dev (@org/team) a@example.com \\@x `@y` &#64;z",
    "<img src=x> <!-- **b** _i_ ~~s~~ [a](b) ![a](b) `c` | &amp; $x$ :tada: www.example.com",
    "# Heading #",
]


@pytest.mark.parametrize("words", HOSTILE)
def test_users_words_stay_words_and_reach_nobody(repo, project, words):
    with repo.open(actor=words.replace("/", " ")) as own:
        lines = f"x {words}\n\n# {words}\n- {words}"
        own.tasks.complete(own.tasks.quick(words, labels=[words], verify=words), lines, unchecked=lines)
        own.tasks.block(own.tasks.quick(words, assignee=words), reason=lines)
        own.note(own.decisions.add(words, choice=lines), lines)
        own.tasks.claim(own.tasks.quick(words))
        own.tasks.capture(words)
    html = mistune.create_markdown(escape=False, plugins=["strikethrough", "table", "url"])(
        project.history.digest()["text"]
    )
    assert set(re.findall(r"<([^/>\s]+)", html)) == {"h2", "h3", "p", "strong", "ul", "li", "code"}
    assert (html.count("<h2"), html.count("<h3"), html.count("<strong")) == (1, 7, 1)
    assert not re.search(r"@\w|#\d|GH-\d|://|:tada:|\$", re.sub("<code>.*?</code>", "", html))
    assert f"Q001 {mistune.escape(words)}" in re.sub("</?code>", "", html)


def test_ordinary_words_are_not_escaped(project):
    title = "Don't re-read user_id in C# (v2.1) — it costs $5 & 10% at 12:30:45!"
    project.tasks.complete(project.tasks.quick(title), "Ask @ops, see #12.")
    assert f"- Q001 {title} — Ask `@ops`, see `#12`.\n" in project.history.digest()["text"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"unit": "M009"}, "There is no unit M009"),
        ({"since": "whenever"}, "is not a position, a date or time, or a git revision"),
        ({"actor": "nobody"}, "nobody has recorded nothing here. Those who have are tester."),
        ({"actor": " "}, "name is empty"),
    ],
)
def test_bad_input_is_refused_in_plain_words(planned, arguments, words):
    with pytest.raises(Refusal, match=words):
        planned.history.digest(**arguments)


def test_it_loads_no_heavy_library(repo, planned):
    planned.tasks.complete(T01, "Done <b>")
    planned.status()
    script = "import sys; from gsd_journal.entrypoints.cli.root import run; run(); print(*sys.modules, file=sys.stderr)"
    command = [sys.executable, "-c", script, "digest", "--since", "yesterday"]
    done = subprocess.run(command, cwd=repo.path, capture_output=True, text=True, check=True)
    assert T01 in done.stdout
    assert not set(done.stderr.split()) & {"pydantic", "eventsourcing", "yaml", "mistune"}
