"""What was done under a decision, a requirement or a Rule that has changed since."""

import json
import subprocess
import sys
from datetime import timedelta

import pytest

from gsd_journal.engine import AlreadyDone, Refusal
from mcp_support import Caller
from team import T01, T02

T03, S01, S02 = "M001/S02/T03", "M001/S01", "M001/S02"


def named(project, id=None):
    return [each["id"] for each in project.impact.list(id)]


def ties(project):
    return {each["id"]: each["tie"] for each in project.impact.list()}


def finish(project, *tasks):
    for task in tasks or (T01, T02, T03):
        if task == T03:
            project.slices.complete(S01)
        project.tasks.complete(task)


def decide(project, **fields):
    return project.decisions.add("Storage", **{"choice": "SQLite"} | fields)


def supersede(project, older="D001"):
    return project.decisions.add("Storage", choice="PostgreSQL", supersedes=older)


def retype(repo, old, new):
    text = repo.read(".gsd/KNOWLEDGE.md")
    assert old in text
    repo.write(".gsd/KNOWLEDGE.md", text.replace(old, new))


def test_superseding_says_how_much_work_rests_on_the_old_decision_and_impact_says_why(planned, repo):
    decide(planned, scope=S01)
    planned.tasks.complete(T01)
    planned.tasks.claim(T02)
    said = repo.gsd("decision", "add", "Storage", "--choice", "PostgreSQL", "--supersedes", "D001").stderr
    assert "1 finished and 1 running tasks may rest on the old D001" in said and said.endswith("gsd impact D001\n")
    because = "D001 was made for M001/S01. D001 “Storage: SQLite” was superseded by D002 “Storage: PostgreSQL”."
    found = [(each["id"], each["because"], each["running"]) for each in repo.json("impact", "D001")]
    assert found == [(T01, because, False), (T02, because, True)]
    assert f"gsd task reopen {T01}" in repo.gsd("impact").stdout


def test_only_work_finished_while_the_guidance_stood_is_named(planned):
    finish(planned, T01)
    decide(planned, scope="M001")
    finish(planned, T02)
    assert named(planned) == []
    supersede(planned)
    finish(planned, T03)
    assert named(planned) == [T02]


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"scope": S02}, {T03: "D001 was made for M001/S02"}),
        ({"scope": "arch", "when": T02}, {T02: "D001 was made for M001/S01/T02"}),
        ({"choice": "One table, in db/schema.sql."}, {T01: "It touches db/schema.sql, and D001 names it"}),
        ({"constraint": "Keep schema.sql short"}, {T01: "It touches db/schema.sql, and D001 names schema.sql"}),
        ({"scope": "tax"}, {T03: "Its slice M001/S02 is about tax, the scope of D001"}),
        ({"scope": "table-layout", "when": "M001/S02 planning"}, {T03: "D001 was made for M001/S02"}),
        ({}, dict.fromkeys((T01, T02, T03), "D001 was made during M001, and nothing ties it to particular work")),
    ],
)
def test_a_decision_reaches_what_it_names_or_else_the_milestone_that_it_was_made_in(planned, fields, expected):
    decide(planned, **fields)
    finish(planned)
    planned.tasks.complete(planned.tasks.quick("Elsewhere"))
    supersede(planned)
    assert ties(planned) == expected


def test_work_that_names_a_decision_rests_on_it_and_the_rest_of_the_milestone_does_not(planned):
    decide(planned)
    planned.slices.edit(S02, goal="As d001 says")
    planned.tasks.edit(T01, description="See D0011")
    planned.tasks.complete(T01)
    planned.tasks.complete(T02, key_decisions=["Followed D001"])
    finish(planned, T03)
    supersede(planned)
    assert ties(planned) == {T02: "Its summary names D001", T03: "Its slice M001/S02 names D001"}


def test_a_slice_is_named_when_only_its_own_summary_tells(planned):
    decide(planned)
    finish(planned, T01, T02)
    planned.slices.complete(S01, "Built on D001")
    supersede(planned)
    assert ties(planned) == {S01: "Its summary names D001"}


def test_naming_the_decision_while_mending_one_task_hides_no_other(planned):
    decide(planned)
    finish(planned, T01, T02)
    supersede(planned)
    planned.tasks.reopen(T02)
    planned.tasks.complete(T02, "Moved off D001")
    assert named(planned) == [T01]


def test_a_file_that_only_the_tasks_commit_changed_ties_it(planned, repo):
    decide(planned, choice="Rates are in src/rates.py")
    finish(planned, T01)
    repo.commit()
    repo.write("src/rates.py", "VAT = 20\n")
    repo.gsd("task", "complete", T02, "--commit")
    supersede(planned)
    assert named(planned) == [T02]


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"owner": S02}, {T03: "M001/S02 owns R002"}),
        ({"owner": "S02"}, {T03: "M001/S02 owns R002"}),
        ({"owner": T01, "supporting": "S02"}, {T01: f"{T01} owns R002", T03: "M001/S02 supports R002"}),
        ({"category": "constraint"}, dict.fromkeys((T01, T02, T03), "R002 is a constraint on all work")),
        ({}, {}),
    ],
)
def test_a_requirement_reaches_those_who_deliver_it(planned, fields, expected):
    planned.requirements.add("Other")
    planned.requirements.add("Kept for ten years", **fields)
    finish(planned)
    planned.requirements.update("R002", title="Kept for seven years")
    assert ties(planned) == expected
    assert bool(planned.notices()) == bool(expected)


def test_a_range_names_each_requirement_in_it(planned):
    for title in "ABC":
        planned.requirements.add(title)
    planned.tasks.edit(T02, description="Covers R001-R003")
    finish(planned)
    planned.requirements.update("R002", description="More")
    assert ties(planned) == {T02: "Its plan names R002"}


def test_a_requirements_status_owner_and_proof_are_no_change(planned):
    planned.requirements.add("Kept for ten years", owner=S01)
    finish(planned)
    planned.requirements.update("R001", status="validated", validation="By a test", notes="Done", owner="M001")
    planned.requirements.update("R001", title="Kept for  **ten** years.")
    assert (named(planned), planned.notices()) == ([], [])


def test_changing_it_back_clears_the_older_work_and_names_what_was_done_between(planned):
    planned.requirements.add("Ten years", owner=S01)
    finish(planned, T01)
    planned.requirements.update("R001", title="Seven years")
    finish(planned, T02)
    planned.requirements.update("R001", title="Ten years")
    assert [(each["id"], each["change"]) for each in planned.impact.list()] == [
        (T02, "R001 was changed: “Seven years” → “Ten years”")
    ]


@pytest.mark.parametrize(
    ("scope", "expected"),
    [("", [T01, T02, T03]), ("global", [T01, T02, T03]), (S02, [T03]), ("db/", [T01]), ("*.sql", [T01]), ("ui", [])],
)
def test_a_rule_reaches_the_work_in_its_scope(planned, scope, expected):
    planned.knowledge.add("rule", "Money is integer cents", {"Scope": scope})
    finish(planned)
    planned.knowledge.forget("K001")
    assert named(planned, "K001") == expected


def test_a_rule_edited_or_deleted_by_hand_counts_but_its_formatting_and_its_reason_do_not(planned, repo):
    planned.knowledge.add("rule", "Money is integer cents", {"Why": "Floats round"})
    finish(planned, T01)
    retype(repo, "integer cents", "**integer** `cents`.")
    retype(repo, "Floats round", "Floats drift")
    assert (planned.status()["notices"], named(planned)) == ([], [])
    assert planned.history.log("K001", type="edited")

    retype(repo, "`cents`", "mills")
    assert "1 finished task may rest on the old K001" in planned.status()["notices"][0]
    finish(planned, T02)
    assert named(planned) == [T01]

    retype(repo, next(line for line in repo.read(".gsd/KNOWLEDGE.md").splitlines(True) if "mills" in line), "")
    assert "2 finished tasks" in planned.status()["notices"][0]
    assert all(each["change"].endswith("was removed") for each in planned.impact.list())


def test_taking_out_a_rule_that_stands_twice_changes_nothing(planned):
    for _ in range(2):
        planned.knowledge.add("rule", "Money is integer cents")
    finish(planned, T01)
    planned.knowledge.forget("K001")
    assert named(planned) == []


def test_a_decision_reworded_in_its_document_counts(planned, repo):
    decide(planned, scope=S01)
    finish(planned, T01)
    repo.write(".gsd/DECISIONS.md", repo.read(".gsd/DECISIONS.md").replace("SQLite", "DuckDB"))
    assert repo.gsd("import", ".gsd/DECISIONS.md", "--yes").stderr.count("gsd impact D001") == 1
    assert planned.impact.list()[0]["change"] == "D001 was changed: choice “SQLite” → “DuckDB”"


@pytest.mark.parametrize(
    "change",
    [supersede, lambda it: it.requirements.update("R001", title="Other"), lambda it: it.knowledge.forget("K001")],
)
def test_an_undone_change_does_not_count_until_it_is_redone(planned, change):
    decide(planned)
    planned.requirements.add("Fast", owner=S01)
    planned.knowledge.add("rule", "Cents")
    finish(planned, T01)
    change(planned)
    planned.history.undo()
    assert named(planned) == []
    planned.history.undo()
    assert named(planned) == [T01]


def test_work_that_was_looked_at_is_named_again_by_the_next_change(planned):
    planned.requirements.add("Ten years", owner=S01)
    finish(planned, T01, T02)
    planned.requirements.update("R001", title="Seven years")
    planned.impact.mark(T01, reason="It keeps them all")
    assert named(planned) == [T02]
    assert planned.history.log(limit=1)[0]["text"] == "looked at after the change to R001: It keeps them all"
    planned.requirements.update("R001", status="validated")
    assert named(planned) == [T02]
    planned.requirements.update("R001", title="Five years")
    assert [each["change"][18:] for each in planned.impact.list()] == [
        "“Seven years” → “Five years”",
        "“Ten years” → “Five years”",
    ]


def test_work_that_was_looked_at_rests_on_the_decision_that_took_over(planned):
    decide(planned, scope=S01)
    finish(planned, T01, T02)
    supersede(planned)
    planned.impact.mark(T01)
    planned.notices()
    supersede(planned, "D002")
    assert planned.notices()[0].startswith("2 finished tasks may rest on the old D002")
    assert [(each["id"], each["guidance"]) for each in planned.impact.list("D002")] == [(T02, "D001"), (T01, "D002")]


def test_a_look_is_for_the_change_that_it_names_and_can_be_undone(planned):
    decide(planned)
    planned.knowledge.add("rule", "Cents")
    finish(planned)
    supersede(planned)
    planned.knowledge.forget("K001")
    assert len(planned.impact.mark(S01, "D001")) == 2
    assert (named(planned, "D001"), named(planned, S01)) == ([T03], [T01, T02])
    planned.impact.mark("all")
    planned.replay()
    assert named(planned) == []
    with pytest.raises(AlreadyDone, match="gsd impact"):
        planned.impact.mark(T01)
    planned.history.undo()
    assert len(named(planned)) == 4


def test_only_a_look_needs_format_2_and_it_changes_no_document(planned, repo):
    def lines():
        return [json.loads(line) for path in repo.path.glob(".gsd/journal/events/*") for line in path.open()]

    decide(planned)
    finish(planned, T01)
    supersede(planned)
    documents = repo.documents()
    assert named(planned) and {line.get("format", 1) for line in lines()} == {1}
    planned.impact.mark(T01)
    assert [line["optional"] for line in lines() if line.get("type") == "task.looked_at"] == [True]
    assert repo.documents() == documents


def test_doing_the_work_again_clears_it_but_rewording_its_summary_does_not(planned, repo):
    decide(planned)
    planned.tasks.complete(T01, "Made the table")
    supersede(planned)
    [summary] = [f".gsd/{name}" for name in repo.documents() if name.endswith("T01-SUMMARY.md")]
    repo.write(summary, repo.read(summary).replace("Made the table", "Made a table"))
    repo.gsd("import", summary, "--yes")
    assert (planned.show(T01)["summary"], named(planned)) == ("Made a table", [T01])
    planned.tasks.reopen(T01)
    assert named(planned) == []
    planned.tasks.complete(T01)
    assert named(planned) == []


def test_claimed_work_is_named_through_renewals_until_it_is_taken_up_anew(planned):
    decide(planned)
    planned.tasks.claim(T01)
    supersede(planned)
    planned.tasks.claim(T01, ttl=timedelta(hours=1))
    assert named(planned) == [T01]
    planned.tasks.release(T01)
    assert named(planned) == []
    planned.tasks.claim(T01)
    assert named(planned) == []


def test_an_attempt_that_is_running_is_named(planned, repo):
    decide(planned, scope=T01)
    script = "gsd decision add Storage --supersedes D001 && gsd impact --json > ../seen.json; exit 1"
    repo.prefer(f"agent: {{command: {json.dumps(['sh', '-c', script])}}}")
    repo.commit()
    repo.gsd("run", T01, code=None)
    seen = json.loads((repo.path.parent / "seen.json").read_text())
    assert [(each["id"], each["running"]) for each in seen] == [(T01, True)]


@pytest.mark.parametrize(
    ("call", "advice"),
    [
        (lambda impact: impact.list("D009"), "gsd status"),
        (lambda impact: impact.list("P001"), "gsd impact"),
        (lambda impact: impact.mark([]), "gsd impact --looked-at M001/S01/T01"),
    ],
)
def test_a_wrong_name_is_refused_with_what_to_type(planned, call, advice):
    planned.knowledge.add("pattern", "Repositories")
    with pytest.raises(Refusal) as refused:
        call(planned.impact)
    assert refused.value.next == [advice]


def test_a_long_list_is_cut_and_users_text_stays_text(planned, repo):
    planned.knowledge.add("rule", "Be \x1b[31mred")
    for number in range(12):
        planned.tasks.complete(planned.tasks.quick(f"Fix \x1b[2J{number}"))
    planned.knowledge.forget("K001")
    short, whole = repo.gsd("impact").stdout, repo.gsd("impact", "K001").stdout
    assert "and 2 more: gsd impact K001" in short and "Q012" not in short
    assert "Q012" in whole and "\x1b" not in whole


def test_an_agent_is_told_and_can_list_and_mark(planned, repo):
    call = Caller(repo.path)
    decide(planned)
    finish(planned, T01, T02)
    call("gsd_decision_save", decision="Storage", supersedes="D001")
    assert "gsd impact D001" in call.notices[0]
    assert call("gsd_impact", id="D001", lookedAt=T01) == "Marked 1 as looked at"
    assert call.json("gsd_impact") == [{"id": T02, "because": planned.impact.list()[0]["because"]}]


def test_counting_loads_no_heavy_library_and_other_writes_do_not_count(planned, repo):
    def loaded(*command):
        script = "import sys; from gsd_journal.entrypoints.cli.root import run; run(); print(*sys.modules)"
        done = subprocess.run([sys.executable, "-c", script, *command], cwd=repo.path, capture_output=True, text=True)
        return set(done.stdout.split())

    planned.requirements.add("Fast", owner=S01)
    decide(planned)
    planned.tasks.edit(T02, description="See D001")
    finish(planned, T01)
    counter = "gsd_journal.journal.views.past_work"
    assert counter not in loaded("requirement", "update", "R001", "--status", "validated")
    assert loaded("requirement", "update", "R001", "--title", "Slow") & {counter, "pydantic", "mistune"} == {counter}
    assert loaded("decision", "add", "Other", "--supersedes", "D001") & {counter, "pydantic"} == {counter}
