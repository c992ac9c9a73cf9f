from agent_scripts import Agent, eventually, in_background


def stages(project):
    cards = [card for milestone in project.board() for card in (milestone, *milestone["slices"])]
    return {card["id"]: card["stage"] + "*" * card["busy"] for card in cards}


def test_each_unit_shows_the_stage_that_is_next_or_why_there_is_none(planned):
    planned.milestones.add("Search", depends_on=["M001"])
    planned.slices.add("M001", "Receipts")
    planned.slices.add("M001", "Refunds")
    assert stages(planned) == {
        "M001": "execute",
        "M001/S01": "execute",
        "M001/S02": "waiting",
        "M001/S03": "discuss",
        "M001/S04": "waiting",
        "M002": "waiting",
    }
    planned.tasks.block("M001/S01/T01", reason="No keys")
    blocked, waiting, _, later = planned.board()[0]["slices"]
    assert blocked["stage"] == "blocked" and "gsd task unblock M001/S01/T01" in blocked["why"]
    assert "waiting for S01" in waiting["why"] and "one at a time" in later["why"]


def test_a_finished_slice_is_not_done_until_its_reviews_are(planned):
    for task in ("T01", "T02"):
        planned.tasks.complete(f"M001/S01/{task}")
    planned.slices.complete("M001/S01")
    seen = [stages(planned)["M001/S01"]]
    for verdict in ("fail", "pass"):
        planned.slices.uat("M001/S01", verdict=verdict)
        seen.append(stages(planned)["M001/S01"])
    planned.slices.reassess("M001/S01")
    assert [*seen, stages(planned)["M001/S01"]] == ["uat", "blocked", "reassess", "done"]


def test_a_finished_branch_is_to_be_merged_and_holds_up_what_depends_on_it(project, repo):
    repo.prefer("git: {isolation: worktree}")
    project.milestones.add("Search", depends_on=[project.milestones.add("Billing")])
    repo.commit()
    project.milestones.start("M001")
    repo.write(".gsd-worktrees/M001/billing.py", "")
    project.milestones.complete("M001")
    assert stages(project) == {"M001": "merge", "M002": "waiting"}
    project.worktrees.merge("M001")
    assert stages(project) == {"M001": "done", "M002": "plan"}


def test_work_is_busy_only_while_its_run_is_alive(planned, repo):
    agent = Agent(repo, "mark begun; until_marked never")
    with in_background(repo, "run", "M001/S01/T01"):
        agent.await_mark("begun")
        assert stages(planned) == {"M001": "execute*", "M001/S01": "execute*", "M001/S02": "waiting"}
    eventually(lambda: stages(planned)["M001"] == "execute")


def test_skipped_tasks_are_counted_beside_those_that_are_done(planned):
    planned.tasks.complete("M001/S01/T01")
    planned.tasks.skip("M001/S01/T02")
    [milestone] = planned.board()
    assert (milestone["tasks"], milestone["skipped"]) == ({"done": 2, "total": 3}, 1)
    assert [each["skipped"] for each in milestone["slices"]] == [1, 0]


def test_a_slice_waits_for_its_parked_task_and_says_the_way_out(planned):
    planned.tasks.complete("M001/S01/T01")
    planned.tasks.park("M001/S01/T02")
    card = planned.board()[0]["slices"][0]
    assert card["stage"] == "waiting" and "gsd task unpark M001/S01/T02" in card["why"]


def test_a_moved_task_counts_once_and_a_quick_one_in_no_milestone(planned):
    planned.tasks.claim(planned.tasks.quick("Fix the typo"))
    planned.note(planned.tasks.capture("Totals are slow"), "Very")
    planned.move("M001/S01/T02", to="M001/S02")
    [milestone] = planned.board()
    assert [each["tasks"]["total"] for each in (milestone, *milestone["slices"])] == [3, 1, 2]
    assert not milestone["busy"]
