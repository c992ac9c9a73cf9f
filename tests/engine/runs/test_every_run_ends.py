import pytest

from agent_scripts import WRITE, Agent, events, milestones, trailers

T01, T02 = "M001/S01/T01", "M001/S01/T02"
USUAL = {
    "plan-milestone": "gsd slice add $GSD_UNIT Slice",
    "plan-slice": "gsd task add $GSD_UNIT Task",
    "execute-task": WRITE,
    "run-uat": "gsd slice uat $GSD_UNIT --verdict pass",
    "reassess-roadmap": "true",
    "validate-milestone": "gsd milestone validate $GSD_UNIT --verdict pass",
}
REOPENING = "gsd slice uat $GSD_UNIT --verdict fail; gsd slice reopen $GSD_UNIT --cascade"


def agent_that(repo, differs, **preferences):
    cases = "".join(f"{kind}) {script};;\n" for kind, script in (USUAL | differs).items())
    return Agent(repo, f"case $GSD_UNIT_KIND in\n{cases}esac", **{"phases": {}} | preferences)


@pytest.mark.parametrize(
    "loop",
    [
        {"run-uat": REOPENING},
        {"execute-task": f"{WRITE}; gsd task add M001/S01 More; gsd task add M001/S01 More"},
        {"execute-task": f"{WRITE}; gsd task reopen {T01}; gsd task reopen {T02}; true"},
        {"execute-task": f"gsd task unblock {T01}; gsd task unblock {T02}; gsd task block $GSD_UNIT"},
        {"run-uat": USUAL["run-uat"] + "; gsd slice add M001 More"},
        {"execute-task": f"{WRITE}; gsd milestone add More"},
    ],
    ids=["reopening", "new tasks", "each other", "unblocking", "new slices", "new milestones"],
)
def test_work_that_makes_more_work_is_bounded(repo, project, loop):
    project.plan(milestones([{}, {}]))
    agent = agent_that(repo, loop, auto_supervisor={"max_extra_work": 2})
    assert "keeps making more work" in project.agents.auto().blockers[0]
    assert len(agent.calls()) <= 15


@pytest.mark.long
def test_waves_are_bounded_too_and_other_milestones_go_on(repo, project):
    project.plan(milestones([{}, {}], [{}]))
    more = f"{WRITE}; case $GSD_UNIT in M001*) gsd task add M001/S01 More;; esac"
    bounds = {"auto_supervisor": {"max_extra_work": 1}, "parallel": {"enabled": True}}
    agent_that(repo, {"execute-task": more}, **bounds)
    [blocker] = project.agents.auto().blockers
    assert "the work of M001 keeps making more work" in blocker and project.show("M002")["status"] == "complete"


def test_what_planned_work_plans_and_adds_is_never_cut(repo, project):
    project.milestones.add("Unplanned")
    follow_up = f"{WRITE}; [ $GSD_UNIT != {T01} ] || {{ gsd task add M001/S01 More; gsd slice add M001 More; }}"
    agent_that(repo, {"execute-task": follow_up}, auto_supervisor={"max_extra_work": 0})
    assert project.agents.auto().blockers == [] and len(events(project, "task.completed")) == 3


def test_a_failed_uat_is_remedied_and_judged_again(repo, project):
    project.plan(milestones([{}]))
    uat = 'gsd slice uat $GSD_UNIT --verdict $(test -e M001-T02.txt && echo pass || echo fail) --notes "No totals"'
    agent = agent_that(repo, {"run-uat": uat}, git={"isolation": "worktree"})
    assert project.agents.auto().blockers == []
    assert agent.calls() == [T01, "M001/S01", T02, "M001/S01"] and "No totals" in agent.note("M001-T02.prompt")
    assert trailers(repo, "GSD-Milestone") == ["M001"]


def test_the_rounds_of_remedy_are_bounded_over_all_runs(repo, project):
    project.plan(milestones([{}]))
    agent = agent_that(repo, {"run-uat": "gsd slice uat $GSD_UNIT --verdict fail"})
    for _ in range(2):
        assert "The verdict on M001/S01 is fail" in project.agents.auto().blockers[0]
        assert len(agent.calls()) == 6


@pytest.mark.parametrize(("verdict", "rounds", "status"), [("pass", 1, "complete"), ("needs-remediation", 2, "active")])
def test_a_failed_validation_is_remedied_and_judged_again(repo, project, verdict, rounds, status):
    project.plan(milestones([{}]))
    project.milestones.validate("M001", "needs-remediation", "No export")
    judging = {"validate-milestone": f"gsd milestone validate $GSD_UNIT --verdict {verdict} --notes Again"}
    agent = agent_that(repo, judging, phases={"skip_uat": True, "skip_reassess": True})
    project.agents.auto()
    assert (agent.calls().count("M001"), project.show("M001")["status"]) == (rounds, status)
    assert project.show("M001/S02/T02")["description"] == "No export"


@pytest.mark.parametrize(("verify", "calls"), [("Page exists and lists every colour", 2), ("It works (mostly)", 0)])
def test_a_check_that_cannot_run_is_not_paid_for_three_times(repo, project, verify, calls):
    project.plan(milestones([{"verify": verify}, {}]))
    agent = Agent(repo)
    assert verify in project.agents.auto().blockers[0]
    assert agent.calls() == [T01] * calls + [T02]


def test_a_missing_command_may_still_be_made_by_the_agent(repo, project):
    project.plan(milestones([{"verify": "./try.sh"}]))
    Agent(repo, "first || { echo true > try.sh; chmod +x try.sh; }")
    assert project.agents.auto().blockers == []


@pytest.mark.parametrize(("command", "calls"), [("no-such-linter", 2), ("make (all)", 0)])
def test_a_check_of_every_task_that_cannot_run_ends_the_run(repo, project, command, calls):
    project.plan(milestones([{}, {}, {}]))
    agent = Agent(repo, verification_commands=[command])
    [blocker] = project.agents.auto().blockers
    assert command in blocker and "PREFERENCES.md" in blocker and len(agent.calls()) == calls


@pytest.mark.parametrize(("kind", "committed"), [("execute-task", []), ("run-uat", [T01])])
def test_a_run_in_the_root_commits_to_no_other_branch(repo, project, kind, committed):
    project.plan(milestones([{}]))
    agent = agent_that(repo, {kind: f"{USUAL[kind]}; git switch -qc mine"})
    [blocker] = project.agents.auto().blockers
    assert "git switch main" in blocker and repo.git("rev-parse", "mine") == repo.git("rev-parse", "main")
    assert trailers(repo, "GSD-Task") == committed
    repo.git("switch", "-q", "main")
    agent_that(repo, {})
    assert project.agents.auto().blockers == [] and agent.calls().count(T01) == 1


def test_a_later_milestone_is_not_merged_into_a_branch_that_the_root_was_switched_to(repo, project):
    project.plan(milestones([{}], [{}]))
    Agent(repo, f'{WRITE}; git -C "$GSD_PROJECT_ROOT" switch -qc mine', git={"isolation": "worktree"})
    repo.commit()
    before = repo.git("rev-parse", "HEAD")
    assert "git switch main" in project.agents.auto().blockers[-1]
    assert repo.git("rev-parse", "mine") == before and project.show("M002")["status"] == "pending"


def test_a_finished_milestone_that_is_reopened_meanwhile_is_done_again(repo, project):
    project.plan(milestones([{}], [{}]))
    script = f"{WRITE}; [ $GSD_UNIT = {T01} ] || gsd milestone reopen M001 --cascade"
    agent = Agent(repo, script, git={"isolation": "worktree"})
    assert project.agents.auto().blockers == [] and agent.calls() == [T01, "M002/S01/T01", T01]
    assert trailers(repo, "GSD-Milestone") == ["M001", "M002", "M001"]


def test_a_worker_takes_up_a_milestone_that_needs_only_a_remedy(repo, project):
    project.plan(milestones([{}]))
    project.tasks.complete(T01)
    project.slices.complete("M001/S01")
    project.slices.uat("M001/S01", "fail")
    agent_that(repo, {}, parallel={"enabled": True})
    project.parallel.start(wait=True)
    assert project.show("M001")["status"] == "complete"
