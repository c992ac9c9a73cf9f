from mcp_support import S1, T1, Caller

T01 = "M001/S01/T01"


def test_an_agent_does_a_quick_task_by_tools_alone_and_a_retry_adds_nothing(repo, planned):
    call = Caller(repo.path)
    assert {call("gsd_quick", title="Typo", priority=0, labels="bug") for _ in range(2)} == {"Added Q001"}
    assert call.json("gsd_next", claim=True)["id"] == "Q001"
    assert {call("gsd_capture", text="Slow export\nOn large files") for _ in range(2)} == {"Captured Q002"}
    assert {call("gsd_note", id="Q001", text="Found it") for _ in range(2)} == {"Noted on Q001"}
    assert call("gsd_task_complete", taskId="Q001", oneLiner="Fixed") == "Completed task Q001"
    shown = call.json("gsd_show", id="Q001")
    assert (shown["status"], shown["priority"], len(shown["comments"])) == ("complete", 0, 1)
    assert [(each["id"], each["origin"]) for each in call.json("gsd_captures")] == [("Q002", "Q001")]
    assert call("gsd_move", unit="Q002", to="M001/S02") == "It is now M001/S02/T04"
    assert call("gsd_task_split", unit="Q002", titles=["A", "B"]) == "Split into M001/S02/T04, M001/S02/T05"
    assert call("gsd_task_split", unit="Q002", titles=["A", "B"]) == "M001/S02/T04 is split already."
    call("gsd_task_edit", unit="M001/S02/T05", assignee="tester", criteria=["Fast"])
    assert [each["id"] for each in call.json("gsd_task_list", assignee="tester")] == ["M001/S02/T05"]
    assert call("gsd_task_reopen", taskId="Q001") == "Reopened task Q001"


def test_only_a_call_that_brings_nothing_new_is_taken_for_a_retry(repo, planned):
    call, more = Caller(repo.path), {"priority": "high", "assignee": "me", "files": ["./a.py"]}
    assert [call("gsd_quick", title="Typo", **each) for each in ({}, more, more)] == ["Added Q001", *["Added Q002"] * 2]
    assert call("gsd_quick", title="Typo", dependsOn=["Q001"]) == "Added Q003"
    idea = {"text": "Slow\n\nOn large files", "description": "Seen twice"}
    assert {call("gsd_capture", **idea) for _ in range(2)} == {"Captured Q004"}
    assert call("gsd_capture", **idea, labels=["bug"]) == "Captured Q005"
    assert call("gsd_task_split", unit="Q001", titles=["A", "B"]) == "Split into Q001, Q006"
    assert call("gsd_task_split", unit="Q001", titles=["A", "B"]) == "Q001 is split already."
    assert call("gsd_task_split", unit="Q001", titles=["A", "C"]) == "Split into Q001, Q007"
    assert call.json("gsd_next", claim=True, scope="M001")["id"] == T01
    assert call.json("gsd_next", claim=True, scope="M001", mine=True) is None


def test_a_priority_in_words_is_kept_as_prose_and_a_wrong_number_is_refused(repo, planned):
    call = Caller(repo.path)
    call("gsd_plan_task", T1, priority="first, since all else needs it")
    assert planned.show(T01)["details"] == {"Priority": "first, since all else needs it"}
    call("gsd_plan_task", T1, priority="High")
    assert planned.show(T01)["priority"] == 1
    for wrong in (5, -1, "P9"):
        assert "from 0, the highest, to 4" in call.refused("gsd_plan_task", S1, title="New", priority=wrong)
