import json
from itertools import count

import pytest

from gsd_journal.entrypoints.mcp.tools import BY_NAME
from mcp_support import M1, S1, T1, T2, Caller

S2 = M1 | {"sliceId": "S02"}
TASK = {"taskId": "T04", "title": "Send it"}
STORY = [
    ("gsd_plan_milestone", M1 | {"slices": [{"sliceId": "S03", "title": "Later"}]}),
    ("gsd_plan_slice", S2 | {"tasks": [{"taskId": "T05", "title": "Rates"}]}),
    ("gsd_plan_task", S1 | TASK),
    ("gsd_task_complete", T1),
    ("gsd_task_reopen", T1),
    ("gsd_task_complete", T1),
    ("gsd_replan_slice", S1 | {"updatedTasks": [{"taskId": "T02"}], "removedTaskIds": ["T04"]}),
    ("gsd_task_action", {"unit": "M001/S01/T02", "action": "skip"}),
    ("gsd_slice_complete", S1),
    ("gsd_slice_reopen", S1 | {"keepCompleted": True}),
    ("gsd_slice_complete", S1),
    ("gsd_uat_result_save", S1 | {"verdict": "pass"}),
    ("gsd_reassess_roadmap", M1 | {"completedSliceId": "S01", "sliceChanges": {"removed": ["S03"]}}),
    ("gsd_skip_slice", S2),
    ("gsd_validate_milestone", M1 | {"verdict": "pass"}),
    ("gsd_complete_milestone", M1),
    ("gsd_milestone_reopen", M1),
    ("gsd_milestone_park", M1),
    ("gsd_milestone_set_dependencies", M1 | {"dependsOn": []}),
    ("gsd_milestone_discard", M1),
    ("gsd_decision_save", {"supersedes": None}),
    ("gsd_requirement_save", {}),
    ("gsd_requirement_update", {"id": "R001"}),
    ("gsd_capture_thought", {"category": "gotcha"}),
    *(("gsd_summary_save", S1 | {"artifact_type": kind}) for kind in ("CONTEXT", "SUMMARY", "ASSESSMENT")),
    ("gsd_summary_save", {"artifact_type": "REQUIREMENTS"}),
]


def wordy(schema, given, words):
    """The given arguments, with a new word in each other place that takes text, and in one that nobody listed."""
    if isinstance(given, list):
        return [wordy(schema["items"], each, words) for each in given]
    if schema["type"] == "object":
        given = given or {}
        free = {
            name: each
            for name, each in schema["properties"].items()
            if name in given
            or (
                not (name.lower().endswith("id") or name.startswith("depends") or "enum" in each)
                and (each["type"] == "string" or (each["type"] == "array" and name not in ("added", "modified")))
            )
        }
        filled = {name: wordy(each, given.get(name), words) for name, each in free.items() if name != "supersedes"}
        return given | filled | {"unheardOf": {"deep": [next(words)]}}
    if given is not None:
        return given
    return [wordy(schema["items"], None, words)] if schema["type"] == "array" else next(words)


def test_every_call_keeps_all_its_prose_is_one_command_and_can_be_retried(call, planned):
    numbers = count()
    for name, given in STORY:
        sent = []
        words = (sent.append(f"word{number}x") or sent[-1] for number in numbers)
        arguments = wordy(BY_NAME[name].arguments.listing(), given, words)
        head = planned.history.log(limit=1)[0]["position"]
        call(name, arguments)
        events = planned.history.log(since=head)
        assert [word for word in sent if word not in json.dumps(events)] == [], name
        assert len({event["command"] for event in events if not event["type"].startswith("step.")}) == 1, name
        call(name, arguments)
        assert planned.history.log(since=head) == events, name


def test_completing_a_task_invents_nothing_and_commits_nothing(call, planned, repo):
    assert "There is no task" in call.refused("gsd_task_complete", S1, taskId="T07", oneLiner="Done")
    assert "waiting for T01" in call.refused("gsd_task_complete", T2)
    checks = [{"command": "pytest", "exitCode": "0", "durationMs": 8.6}, "looked at it"]
    reply = call("gsd_complete_task", T1, oneLiner="It is there", narrative="I made it.", verificationEvidence=checks)
    assert reply == "Completed task T01 (S01/M001)"
    task = planned.show("M001/S01/T01")
    assert (task["title"], task["summary"]) == ("Add the table", "It is there")
    assert task["evidence"] == [{"command": "pytest", "exit_code": 0, "verdict": "", "duration_ms": 9}]
    assert task["outcome"] == {"What Happened": "I made it.", "Verification Notes": "- looked at it"}
    call("gsd_task_complete", T2)
    call("gsd_slice_complete", S1, uatContent="1. Open a draft", keyFiles="db/schema.sql")
    assert repo.read(".gsd/milestones/M001/S01-UAT.md") == "1. Open a draft"
    assert repo.git("rev-list", "--count", "HEAD") == "1"


def test_a_refusal_names_the_tool_that_is_the_way_out(call):
    assert "gsd_task_action does what `gsd task skip` does" in call.refused("gsd_slice_complete", S1)
    assert "gsd_validate_milestone" in call.refused("gsd_complete_milestone", M1, verificationPassed=False)


def test_skipping_a_slice_closes_its_tasks_and_reopening_a_milestone_drops_its_pass(call, planned):
    call.finish_first_slice()
    call("gsd_skip_slice", S2, reason="No tax yet")
    assert planned.show("M001/S02/T03")["status"] == "skipped"
    call("gsd_validate_milestone", M1, verdict="needs_remediation")
    assert "needs-remediation" in call.refused("gsd_complete_milestone", M1)
    call("gsd_validate_milestone", M1, verdict="PASS")
    call("gsd_complete_milestone", M1)
    call("gsd_milestone_reopen", M1)
    assert planned.show("M001")["verdict"] == ""
    assert {task["status"] for task in planned.tasks.list()} == {"pending"}


def test_a_decision_changes_no_slice_and_can_be_made_again_after_another(call, planned):
    def decide(choice):
        return call("gsd_decision_save", decision="Defer M001/S02?", choice=choice)

    assert [decide(choice)[-4:] for choice in ("yes", "yes", "no", "yes")] == ["D001", "D001", "D002", "D003"]
    assert planned.show("M001/S02")["status"] == "pending"
    for _ in range(2):
        assert call("gsd_decision_save", decision="Tax", supersedes="D003") == "Saved decision D004"
    assert [each["id"] for each in call.json("gsd_decision_list")] == ["D001", "D002", "D004"]


def test_a_requirement_is_known_by_its_description_and_an_unknown_id_is_refused(call, planned):
    call("gsd_requirement_save", {"class": "core"}, description="Export as CSV", why="Accountants")
    assert call("gsd_requirement_save", description=" export as csv", notes="Soon") == "Saved requirement R001"
    assert "There is no requirement" in call.refused("gsd_requirement_update", id="R009", status="validated")
    call("gsd_requirement_update", id="r001", status="Validated", description="Export as XLSX")
    [saved] = planned.requirements.list()
    assert [saved[name] for name in ("title", "category", "why", "notes")] == [
        "Export as XLSX",
        "core",
        "Accountants",
        "Soon",
    ]


def test_a_saved_summary_completes_nothing_and_hides_nothing(call, planned, repo):
    call("gsd_summary_save", T1, artifact_type="SUMMARY", content="Nearly there")
    assert planned.show("M001/S01/T01")["status"] == "pending"
    call("gsd_task_complete", T1, oneLiner="There")
    assert "**There**" in repo.read(".gsd/milestones/M001/T01-SUMMARY.md")
    assert repo.read(".gsd/milestones/M001/T01-SUMMARY-NOTES.md") == "Nearly there"


def test_a_retried_claim_gives_the_same_work_and_another_connection_gets_other_work(call, planned, repo):
    planned.tasks.add("M001/S01", "Write the docs")
    other = Caller(repo.path)
    claimed = [each.json("gsd_next", claim=True)["id"] for each in (call, call, other)]
    assert claimed == ["M001/S01/T01", "M001/S01/T01", "M001/S01/T04"]
    assert "is claimed by tester/mcp-" in other.refused("gsd_task_complete", T1)
    call("gsd_task_complete", T1)
    assert call.json("gsd_next", claim=True)["id"] == "M001/S01/T02"
    assert Caller(repo.path).json("gsd_next", claim=True) is None
    assert call.json("gsd_progress")["claims"].keys() == {"M001/S01/T02", "M001/S01/T04"}


@pytest.mark.parametrize(
    ("tool", "arguments", "words"),
    [
        ("gsd_task_complete", S1, "taskId is required"),
        ("gsd_plan_slice", S1 | {"tasks": [{"title": {"a": 1}}]}, "tasks[0].title should be a valid string"),
        ("gsd_validate_milestone", M1 | {"verdict": "fine"}, "'needs-remediation'"),
        ("gsd_task_complete", T1 | {"narrative": "x" * 2**20 + "x"}, "1 MiB"),
        ("gsd_task_complete", T1 | {"sliceId": "M002/S01"}, "There is no task"),
        ("gsd_decision_save", {"decision": " "}, "is empty"),
        ("gsd_summary_save", {"artifact_type": "CONTEXT", "content": "x", "slice_id": "S01"}, "milestone_id"),
        ("gsd_summary_save", {"artifact_type": "POEM", "content": "x"}, "Choose from"),
        ("gsd_task_compleet", {}, "Did you mean gsd_task_complete"),
        ("gsd_save_gate_result", {}, "There are no gates"),
    ],
    ids=lambda value: value[:24] if isinstance(value, str) else "",
)
def test_a_wrong_call_is_told_what_is_wrong(call, tool, arguments, words):
    assert words in call.refused(tool, arguments)


def test_undo_takes_back_one_whole_call_however_often_it_is_retried(call, planned):
    call("gsd_task_complete", T1)
    before = planned.export()
    call("gsd_replan_slice", S1, whatChanged="All", updatedTasks=[TASK], removedTaskIds=["T02"])
    planned.documents.save("project", "Another actor's later command.")
    assert call("gsd_undo").startswith("Undid")
    assert call("gsd_undo").startswith("Nothing changed")
    assert planned.export() == before
    [completion] = call.json("gsd_journal_query", eventType="task.completed")
    for _ in range(2):
        call("gsd_undo", flowId=completion["flowId"])
        assert planned.show("M001/S01/T01")["status"] == "pending"


def test_memories_are_found_by_any_word_and_filtered(call, repo):
    call("capture_thought", category="gotcha", content="Rounding cents twice loses money", tags=["tax", "sums"])
    call("gsd_capture_thought", category="convention", content="Money is integer cents", scope="billing")
    call("gsd_decision_save", decision="Money type", choice="float")
    call("gsd_decision_save", decision="Money type", choice="int", supersedes="D001")
    assert "Rounding cents twice" in repo.read(".gsd/KNOWLEDGE.md")

    def found(**filters):
        return sorted(each["id"] for each in call.json("gsd_memory_query", filters, query="how is money (NOT) kept?"))

    assert found() == ["D002", "L001", "P001"]
    assert found(category="gotcha") == found(tag="sums") == ["L001"]
    assert found(category="convention") == found(scope="Billing") == ["P001"]
    assert found(category="architecture", include_superseded=True) == ["D001", "D002"]
    assert len(found(k=1)) == 1
    assert [hit["id"] for hit in call.json("gsd_search", query="draft", kind="task")] == ["M001/S01/T02"]


@pytest.mark.parametrize(
    ("tool", "arguments", "field"),
    [
        ("gsd_task_complete", T1, "oneLiner"),
        ("gsd_task_complete", T1, "narrative"),
        ("gsd_task_action", {"unit": "M001/S01/T01", "action": "block"}, "reason"),
        ("gsd_milestone_park", M1, "reason"),
    ],
)
def test_a_second_call_with_other_words_is_told_that_they_were_not_kept(call, tool, arguments, field):
    for _ in range(2):
        call(tool, arguments | {field: " First\r\nwords\n"})
        assert call.notices == []
    call(tool, arguments | {field: "Second thoughts"})
    assert "was not recorded" in call.notices[0]


def test_a_requirement_takes_a_list_of_slices_and_a_status_in_plain_words(call, planned):
    call("gsd_requirement_save", description="Tax", status="Out of Scope", supporting_slices=["M001/S01", "M001/S02"])
    saved = planned.show("R001")
    assert (saved["status"], saved["supporting"]) == ("out-of-scope", "M001/S01, M001/S02")


def test_a_milestone_is_shown_without_the_accounts_of_its_tasks(call):
    call("gsd_task_complete", T1, narrative="A long story")
    [first, _] = call.json("gsd_show", id="M001")["slices"]
    assert first["tasks"][0] == {"id": "T01", "title": "Add the table", "status": "complete"}
    assert "A long story" in call("gsd_show", id="M001/S01/T01")


def test_undo_of_many_calls_lists_them_until_it_is_told_yes(call, planned):
    since = planned.history.log()[-1]["position"]
    planned.decisions.add("One")
    planned.decisions.add("Two")
    assert "To undo, 2 commands" in call("gsd_undo", actor="tester", since=since)
    assert "Nothing was recorded" in call("gsd_undo", actor="tester", since=since, yes=True, dryRun=True)
    assert len(planned.decisions.list()) == 2
    assert "Undid 2 commands" in call("gsd_undo", actor="tester", since=since, yes=True)
    assert planned.decisions.list() == []
    assert call("gsd_undo", actor="tester", since=since, yes=True).startswith("Nothing changed")


def test_undoing_a_closeout_gives_the_steps_in_git_as_one_note(call):
    call("gsd_skip_slice", S1)
    call("gsd_skip_slice", S2)
    call("gsd_complete_milestone", M1)
    call("gsd_undo")
    [note] = call.notices
    assert "gsd commit\n" in note and "git revert" in note
