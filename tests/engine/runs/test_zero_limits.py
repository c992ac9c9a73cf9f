import pytest

from agent_scripts import WRITE, Agent

ZEROS = {"budget_ceiling": 0, "per_unit_cost_cap_usd": 0, "parallel": {"enabled": True, "budget_ceiling": 0}}


@pytest.mark.parametrize("command", [("auto",), ("parallel", "start", "--yes", "--wait")])
def test_a_limit_of_zero_is_none_in_a_migrated_project(repo, command):
    repo.write(".gsd/milestones/M001/M001-ROADMAP.md", "# M001: Billing\n\n## Slices\n\n- [ ] **S01: Bills**\n")
    repo.write(".gsd/milestones/M001/slices/S01/S01-PLAN.md", "# S01: Bills\n\n## Tasks\n\n- [ ] **T01: Table**\n")
    agent = Agent(repo, f"first && exit 1\n{WRITE}", **ZEROS)
    assert "budget_ceiling: 0 sets no limit" in repo.gsd("migrate", "--yes").stdout
    repo.commit()
    repo.gsd(*command)
    assert agent.calls() == ["M001/S01/T01"] * 2


def test_a_limit_of_zero_allows_nothing_in_a_project_that_began_here(planned, repo):
    repo.write(".planning/ROADMAP.md", "# Roadmap\n\n- [ ] **Phase 1: Launch**\n")
    planned.migration.migrate(source="planning")
    agent = Agent(repo, **ZEROS)
    assert "budget is used up" in repo.gsd("auto", code=None).stderr and agent.calls() == []
