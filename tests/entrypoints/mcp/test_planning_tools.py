import pytest

from gsd_journal.engine import Refusal
from mcp_support import M1, S1, T1


def tasks(project, slice_="M001/S01"):
    return {task["id"]: task["status"] for task in project.show(slice_)["tasks"]}


def test_a_milestone_may_depend_on_one_that_is_not_complete(call, planned):
    reply = call("gsd_plan_milestone", milestoneId="M002", title="A/B — tests", dependsOn=["M001"])
    assert reply == "Planned milestone M002. Added M002."
    assert planned.show("M002")["depends_on"] == ["M001"]


@pytest.mark.parametrize(
    ("slices", "cause"),
    [
        ([{"sliceId": "S01", "depends": ["S02"]}, {"sliceId": "S02", "depends": ["S01"]}], "cycle"),
        ([{"sliceId": "S01", "depends": ["S09"]}], "S09"),
        ([{"sliceId": "S01"}, {"sliceId": "s01"}], "twice"),
        ([{"sliceId": "../S01"}], "cannot be an id"),
    ],
)
def test_a_wrong_plan_records_nothing(call, planned, slices, cause):
    before = planned.export()
    slices = [each | {"title": "Work"} for each in slices]
    assert cause in call.refused("gsd_plan_milestone", milestoneId="M002", title="Next", slices=slices)
    assert planned.export() == before


def test_a_reserved_id_is_not_worked_on_until_it_is_described(call, planned):
    assert [call("gsd_milestone_generate_id") for _ in range(3)] == ["M002", "M003", "M004"]
    call("gsd_plan_milestone", milestoneId="M002", title="Reports")
    call("gsd_summary_save", artifact_type="CONTEXT", milestone_id="M003", content="# M003: Exports\n\nAs CSV.")
    waiting = [(work["id"], work["title"]) for work in planned.ready(kind="plan-milestone")]
    assert waiting == [("M002", "Reports"), ("M003", "Exports")]


def test_planning_a_slice_again_keeps_finished_tasks_and_drops_omitted_ones(call, planned):
    call("gsd_task_complete", T1)
    call("gsd_plan_slice", S1, tasks=[{"taskId": "T01", "title": "Add the table"}, {"taskId": "T05", "title": "New"}])
    assert tasks(planned) == {"T01": "complete", "T05": "pending"}
    call("gsd_plan_slice", S1, tasks=[{"taskId": "T05"}])
    assert "finished work" in call.notices[0]
    call("gsd_plan_slice", S1, goal="Bill people", tasks=[])
    assert (tasks(planned), tasks(planned, "M001/S02")) == ({"T01": "complete", "T05": "pending"}, {"T03": "pending"})


def test_paths_become_relative_and_one_outside_the_project_is_refused(call, planned, repo):
    call("gsd_plan_task", S1, taskId="T09", title="Docs", files=str(repo.path / "docs/a.md"), expectedOutput='["b"]')
    task = planned.show("M001/S01/T09")
    assert (task["files"], task["outputs"]) == (["docs/a.md"], ["b"])
    call("gsd_plan_task", S1, taskId="T09", inputs=["`db/schema.sql` — for the columns", "`[id].ts`"])
    task = planned.show("M001/S01/T09")
    assert (task["files"], task["inputs"]) == (["docs/a.md"], ["db/schema.sql", "[id].ts"])
    assert task["details"] == {"File Notes": "- `db/schema.sql` — for the columns"}
    assert "outside the project" in call.refused("gsd_plan_task", S1, taskId="T09", files=["/elsewhere/a"])


def test_closed_and_missing_units_cannot_be_planned(call):
    call.finish_first_slice()
    assert "gsd_slice_reopen" in call.refused("gsd_plan_slice", S1, goal="More")
    assert "There is no slice" in call.refused("gsd_plan_slice", M1, sliceId="S07", goal="More")
    assert "There is no" in call.refused("gsd_milestone_set_dependencies", milestoneId="M007", dependsOn=[])


def test_a_replan_changes_open_tasks_and_keeps_each_account(call, planned, repo):
    call("gsd_task_complete", T1, blockerDiscovered=True)
    assert "gsd_replan_slice" in call.notices[0]
    new = {"taskId": "T04", "title": "Use a queue"}
    call("gsd_replan_slice", S1, blockerTaskId="T01", whatChanged="A queue", updatedTasks=[new], removedTaskIds=["T02"])
    planned.tasks.block("M001/S01/T04", reason="No broker")
    call("gsd_replan_slice", S1, whatChanged="A table", updatedTasks=[new | {"title": "Use a table"}])
    assert tasks(planned) == {"T01": "complete", "T04": "pending"}
    assert all(words in repo.read(".gsd/milestones/M001/S01-REPLAN.md") for words in ("A queue", "A table"))


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"removedTaskIds": ["T01"]}, "T01 is complete"),
        ({"updatedTasks": [{"taskId": "T01", "title": "Other"}]}, "T01 is complete"),
        ({"removedTaskIds": ["T08"]}, "There is no task"),
        ({"removedTaskIds": ["T02"], "updatedTasks": [{"taskId": "T02"}]}, "both"),
        ({"removedTaskIds": ["T02"], "updatedTasks": [{"title": "After", "dependsOn": "T02"}]}, "depends on it"),
    ],
)
def test_a_wrong_replan_records_nothing(call, repo, changes, cause):
    call("gsd_task_complete", T1)
    before = repo.documents()
    assert cause in call.refused("gsd_replan_slice", S1 | changes, whatChanged="Much")
    assert repo.documents() == before


def test_a_reassessment_changes_the_roadmap_and_leaves_the_uat_result(call, planned, repo):
    review = M1 | {"completedSliceId": "S01", "verdict": "roadmap-adjusted", "assessment": "Tax can wait."}
    assert "still open" in call.refused("gsd_reassess_roadmap", review)
    call.finish_first_slice()
    call("gsd_summary_save", S1, artifact_type="ASSESSMENT", content="---\nverdict: PASS\n---\nAll clicked through.")
    for wrong in ({"added": [{"sliceId": "S02", "title": "Other"}]}, {"removed": ["S01"]}):
        call.refused("gsd_reassess_roadmap", review, sliceChanges=wrong)
    changes = {"added": [{"sliceId": "S03", "title": "Refunds", "depends": ["S01"]}], "removed": ["S02"]}
    call("gsd_reassess_roadmap", review, sliceChanges=changes)
    assert [each["id"] for each in planned.slices.list()] == ["M001/S01", "M001/S03"]
    assessment = repo.read(".gsd/milestones/M001/S01-ASSESSMENT.md")
    assert all(words in assessment for words in ("verdict: PASS", "All clicked through.", "Tax can wait."))


def test_the_project_document_adds_the_milestones_that_it_lists(call, planned):
    lines = ["# Shop", "## Milestone Sequence", "- [x] M001: Other", "- [ ] M002: Reports — monthly totals", "## Later"]
    call("gsd_summary_save", artifact_type="PROJECT", content="\r\n".join([*lines, "- [ ] M009: A dream"]))
    found = [(each["id"], each["title"], each["vision"], each["status"]) for each in planned.milestones.list()]
    assert found == [("M001", "Billing", "", "pending"), ("M002", "Reports", "monthly totals", "pending")]


def test_the_queue_is_reordered_and_relinked(call, planned):
    for title in ("Second", "Third"):
        planned.milestones.add(title, depends_on=["M001"])
    assert call("gsd_milestone_reorder", order=["m003"]) == "The queue is M003, M001, M002"
    call("gsd_milestone_set_dependencies", milestoneId="M003", dependsOn=[])
    assert planned.status()["milestone"]["id"] == "M003"


def test_tasks_inside_a_milestones_plan_are_said_not_to_be_added(call):
    call("gsd_plan_milestone", title="Refunds", slices=[{"title": "Form", "tasks": [{"title": "Draw it"}]}])
    assert "gsd_plan_slice" in call.notices[0]


def test_only_a_milestone_has_its_dependencies_set(call):
    assert "not a milestone" in call.refused("gsd_milestone_set_dependencies", milestoneId="M001/S01", dependsOn=[])


def test_a_hyphen_in_a_listed_milestones_title_stays_in_the_title(call, planned):
    call("gsd_summary_save", artifact_type="PROJECT", content="## Milestone Sequence\n- [ ] M002: Tax - EU — All rates")
    assert planned.show("M002")["title"] == "Tax - EU"


def test_a_reserved_milestone_stays_parked_until_the_project_says_what_it_is(call, planned):
    assert call("gsd_milestone_generate_id") == "M002"
    call("gsd_summary_save", artifact_type="PROJECT", content="## Milestone Sequence\n- [ ] M002: Untitled")
    assert planned.show("M002")["status"] == "parked"
    call("gsd_summary_save", artifact_type="PROJECT", content="## Milestone Sequence\n- [ ] M002: Tax — All rates")
    assert [planned.show("M002")[name] for name in ("status", "title", "vision")] == ["pending", "Tax", "All rates"]


def test_a_new_milestone_that_shares_a_title_does_not_rewrite_the_others_finished_slice(planned):
    planned.slices.skip("M001/S01")
    with pytest.raises(Refusal, match="M001 has this title already"):
        planned.workflow.plan_milestone({"title": "Billing", "slices": [{"id": "S01", "title": "Other"}]})
    assert planned.show("M001/S01")["title"] == "Invoices"
