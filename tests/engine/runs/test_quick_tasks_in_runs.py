import pytest

from agent_scripts import WRITE, Agent, milestones, trailers
from gsd_journal.engine import Refusal

T01, T02 = "M001/S01/T01", "M001/S01/T02"


@pytest.mark.parametrize("preferences", [{}, {"git": {"isolation": "worktree"}, "parallel": {"enabled": True}}])
def test_auto_does_quick_tasks_around_the_milestones_and_commits_each(repo, project, preferences):
    agent = Agent(repo, **preferences)
    project.tasks.quick("Needed by the plan", verify="test -e Q001.txt")
    project.tasks.quick("Urgent", priority=0)
    project.plan(milestones([{}, {"depends_on": ["Q001"], "verify": "test -e Q001.txt"}]))
    project.tasks.quick("After the plan", depends_on=[T02])
    project.tasks.quick("Another's", assignee="other")
    project.tasks.capture("Only an idea")
    repo.commit()
    assert project.agents.auto().blockers == []
    assert [name.partition("/")[0] for name in agent.calls()] == ["Q002", "Q001", "M001", "M001", "Q003"]
    assert [name for name in trailers(repo, "GSD-Task") if name[0] == "Q"] == ["Q002", "Q001", "Q003"]
    assert project.show("Q001")["evidence"][0]["checked"] and project.show("Q001")["key_files"] == ["Q001.txt"]
    assert project.show("M001")["status"] == "complete"


def test_auto_takes_the_milestone_with_the_most_urgent_task_first(repo, project):
    agent = Agent(repo)
    project.plan(milestones([{}], [{}, {"priority": 0}]))
    project.tasks.quick("Soon", priority=1)
    repo.commit()
    project.agents.auto()
    assert agent.calls() == ["M002/S01/T02", "M002/S01/T01", "Q001", T01]


def test_a_quick_task_that_fails_is_blocked_and_the_others_go_on(repo, project):
    agent = Agent(repo, f'[ "$GSD_UNIT" = Q001 ] || {{ {WRITE}; }}', verification_max_retries=0)
    project.tasks.quick("Fails", verify="false")
    project.tasks.quick("Passes")
    repo.commit()
    [blocker] = project.agents.auto().blockers
    assert blocker.startswith("Q001 is blocked") and agent.calls() == ["Q001", "Q002"]
    assert project.status()["blockers"] == [blocker]


def test_run_takes_one_quick_task_but_not_another_persons(repo, project):
    agent = Agent(repo)
    project.plan(milestones([{"assignee": "other"}]))
    project.tasks.quick("Typo")
    repo.commit()
    assert [step["outcome"] for step in project.agents.run("Q001").steps] == ["passed"]
    with pytest.raises(Refusal, match="assigned to other"):
        project.agents.run(T01)
    assert "assigned to other" in project.agents.auto().blockers[0] and agent.calls() == ["Q001"]


def test_an_agent_captures_without_leaving_its_work_and_a_note_steers_the_next(repo, project):
    script = f"""
    gsd capture "Seen in $GSD_UNIT_KIND"
    case $GSD_UNIT_KIND in
        plan-slice) gsd task add $GSD_UNIT One; gsd task add $GSD_UNIT Two;;
        *) gsd note {T02} "Use the table of $GSD_UNIT"; {WRITE};;
    esac"""
    agent = Agent(repo, script)
    project.slices.add(project.milestones.add("Billing"), "Invoices")
    repo.commit()
    assert project.agents.auto().blockers == []
    assert [each["origin"] for each in project.tasks.inbox()] == agent.calls() == ["M001/S01", T01, T02]
    assert f"Use the table of {T01}" in agent.note("M001-T02.prompt")


@pytest.mark.parametrize(
    "command",
    [
        f"move {T01} --to quick",
        f"task split {T01} A B",
        f"task remove {T01}",
        f"task park {T02}",
        f"move {T02} --to inbox",
        "slice remove M001/S01",
    ],
)
def test_an_agent_cannot_reshape_its_way_past_a_check(repo, project, command):
    agent = Agent(repo, f'gsd {command} 2> "$NOTES/said"; echo $? > "$NOTES/code"; {WRITE}')
    project.plan(milestones([{"verify": "true"}, {"verify": "true"}]))
    repo.commit()
    project.agents.run(T01)
    assert agent.note("code") == "1", agent.note("said")
    assert [(each["id"], each["status"]) for each in project.tasks.list()] == [(T01, "complete"), (T02, "pending")]
