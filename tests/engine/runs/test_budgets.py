import json

from agent_scripts import WRITE, Agent, milestones
from gsd_journal.journal.views.current import Views


def saying(value):
    return f"{WRITE}; echo '{json.dumps(value)}'"


def test_the_budget_binds_when_the_result_ends_an_array(repo, project):
    project.plan(milestones([{}] * 4))
    result = {"type": "result", "result": "Did it", "total_cost_usd": 4}
    agent = Agent(repo, saying([{"type": "system"}, result]), budget_ceiling=5)
    assert "$8.00 is spent" in project.agents.auto().blockers[0] and len(agent.calls()) == 2
    assert "cannot bind" not in " ".join(project.notices())


def test_a_ceiling_in_tokens_binds_where_no_cost_is_reported(repo, project):
    project.plan(milestones([{}] * 4))
    used = {"type": "turn.completed", "usage": {"input_tokens": 500, "output_tokens": 100}}
    agent = Agent(repo, saying(used), budget_ceiling=5, token_ceiling=1000)
    run = project.agents.auto()
    assert "1,200 tokens are spent" in run.blockers[0] and [step["tokens"] for step in run.steps] == [600, 600]
    assert "budget_ceiling cannot bind" in " ".join(project.notices())
    project.replay()
    assert project.agents.auto().steps == [] and len(agent.calls()) == 2


def test_a_client_that_reports_no_cost_is_pointed_out_before_it_runs(repo, project):
    repo.prefer("agent: {preset: codex}\nbudget_ceiling: 5")
    assert "budget_ceiling cannot bind. To bound it, set token_ceiling." in repo.gsd("auto", code=None).stderr


def test_what_a_removed_task_cost_is_still_spent(repo, project):
    project.plan(milestones([{}]))
    Agent(repo, saying({"total_cost_usd": 6}), budget_ceiling=5)
    project.agents.run("M001/S01/T01")
    project.tasks.reopen("M001/S01/T01")
    project.workflow.plan_slice("M001/S01", {}, [{"id": "T02", "title": "Another"}])
    assert "$6.00 is spent" in project.agents.auto().blockers[0]


def test_a_run_loads_no_attempt_of_another_milestone(repo, project, monkeypatch):
    project.plan(milestones([{}], [{}]))
    script = f"[ $GSD_UNIT_KIND != run-uat ] || gsd slice uat $GSD_UNIT --verdict pass; {saying({'total_cost_usd': 1})}"
    Agent(repo, script, budget_ceiling=100, phases={})
    project.agents.auto("M001")
    old, loaded, fetch = {entry["item"] for entry in project.history.log(type="attempt")}, set(), Views._fetch
    monkeypatch.setattr(Views, "_fetch", lambda views, uid: loaded.add(uid) or fetch(views, uid))
    assert project.agents.auto().cost == 2
    assert len(old) == 2 and loaded and loaded.isdisjoint(old)


def test_status_says_when_the_budget_stops_runs(repo, project):
    project.plan(milestones([{}, {}]))
    agent = Agent(repo, saying({"total_cost_usd": 6}), budget_ceiling=5)
    assert "budget" not in repo.gsd("status").stdout
    project.agents.auto()
    assert "The budget is used up: $6.00 is spent" in repo.gsd("status").stdout
    agent.prefer(budget_enforcement="warn")
    assert "budget" not in repo.gsd("status").stdout
