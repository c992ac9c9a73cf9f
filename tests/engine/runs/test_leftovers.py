"""What a run says, and where it stops, when a checkout holds changes that are not the task's."""

import pytest

from agent_scripts import WRITE, Agent, events, milestones
from gsd_journal.engine import Project
from support import Repo

T01, T02, T03 = (f"M001/S01/T0{number}" for number in (1, 2, 3))
BREAKS = f"if [ $GSD_UNIT = {T01} ]; then touch broken; else {WRITE}; fi"
SHARED = {"verification_commands": ["test ! -e broken"], "verification_max_retries": 0}


def remarks(project, task):
    return project.show(task)["outcome"].get("Noticed by gsd", "")


def closeout_warnings(project):
    return [each.partition(": ")[2].partition(". ")[0] for each in project.notices() if "The closeout" in each]


@pytest.mark.parametrize("then", ["true", "gsd ask $GSD_UNIT Which"], ids=["at once", "after a question"])
def test_files_that_changed_around_a_kill_are_named_before_and_after_their_commit(repo, project, then):
    project.plan(milestones([{"files": ["a"]}]))
    Agent(repo, "echo x >> a; kill_gsd")
    repo.write("before.txt", "mine")
    repo.gsd("auto", code=-9)
    repo.write("notes.txt", "draft")
    repo.write("README.md", "mine")
    repo.write(".env", "KEY=1")
    Agent(repo, f"echo x >> a; if first; then {then}; fi")

    said = repo.gsd("auto", code=None).stderr
    if then != "true":
        project.answer(T01, "This")
        project.agents.auto()

    assert "cannot tell who changed README.md, notes.txt. " in said and "these files too: before.txt. " in said
    assert remarks(project, T01).startswith("- the commit takes README.md, notes.txt, which somebody else may have")


@pytest.mark.parametrize(
    ("script", "task"),
    [
        ("echo $GSD_UNIT >> a", {}),
        ("echo $GSD_UNIT >> a", {"files": ["a"]}),
        (f"[ $GSD_UNIT = {T01} ] && echo x > a || {{ touch b; git add a; git commit -qm Mine; }}", {}),
    ],
    ids=["changed", "named", "committed by the agent"],
)
def test_a_commit_that_takes_a_blocked_tasks_changes_says_so(repo, project, script, task):
    project.plan(milestones([{"verify": "false"}, task, {}]))
    Agent(repo, f"if [ $GSD_UNIT = {T03} ]; then echo y >> a; else {script}; fi", verification_max_retries=0)
    project.agents.auto()
    remark = f"the commit takes a, where {T01} had left changes that never passed"
    assert (remarks(project, T02), remarks(project, T03)) == (f"- {remark}", "")
    assert f"In {T02}, {remark}." in project.notices()


def test_that_holds_between_tasks_that_are_taken_up_again(repo, project):
    project.plan(milestones([{}, {}, {}]))
    Agent(repo, "echo $GSD_UNIT >> a; if first; then gsd ask $GSD_UNIT Which; fi")
    project.agents.auto()
    for task in (T01, T02):
        project.answer(task, "This")
    project.agents.auto()
    assert all(f"the commit takes a, where {other} had left" in remarks(project, T01) for other in (T02, T03))
    assert remarks(project, T02) == ""


def test_a_check_that_passes_beside_a_blocked_tasks_changes_says_so(repo, project):
    project.plan(milestones([{"verify": "false"}, {"verify": "test -e M001-T01.txt"}, {}]))
    Agent(repo, verification_max_retries=0)
    project.agents.auto()
    assert f"the checks may have needed M001-T01.txt, where {T01} had left" in remarks(project, T02)
    assert (project.show(T03)["status"], remarks(project, T03)) == ("complete", "")


def test_a_commit_that_takes_your_earlier_changes_says_so_and_not_of_the_tasks_own(repo, project):
    project.plan(milestones([{}]))
    Agent(repo, f"{WRITE}; echo x >> README.md; if first; then gsd ask $GSD_UNIT Which; fi")
    repo.write("README.md", "mine\n")
    project.agents.auto()
    project.answer(T01, "This")
    project.agents.auto()
    assert remarks(project, T01) == "- the commit takes README.md, which had uncommitted changes before the task began"


@pytest.mark.parametrize(
    ("first", "then", "isolation", "why"),
    [
        ({}, "true", "none", "is blocked"),
        ({"verify": "false"}, "true", "worktree", "is blocked"),
        ({}, "git add broken; git commit -qm Mine", "none", "is blocked"),
        ({}, "gsd ask $GSD_UNIT Which", "none", "is waiting for an answer"),
    ],
    ids=["blocked by it", "blocked by its own", "committed", "asking"],
)
def test_no_task_is_begun_where_another_left_a_shared_check_failing(repo, project, first, then, isolation, why):
    project.plan(milestones([first, {}, {}]))
    agent = Agent(repo, f"{BREAKS}; {then}", git={"isolation": isolation}, **SHARED)
    for _ in range(2):
        [blocker] = project.agents.auto().blockers
        assert f"{T01} {why}" in blocker and "`test ! -e broken` exited with 1. Put that right" in blocker
    assert agent.calls() == [T01]


def test_each_way_out_of_a_failing_shared_check_works(repo, project):
    project.plan(milestones([{}, {}, {}]))
    agent = Agent(repo, BREAKS, **SHARED)
    assert f"gsd run {T02}" in project.agents.auto().blockers[0]
    project.agents.run(T02)
    (repo.path / "broken").unlink()
    project.agents.auto()
    assert (agent.calls(), events(project, "task.completed")) == ([T01, T02, T03], [T03])
    repo.write("broken", "")
    Agent(repo, "rm -f broken", **SHARED)
    project.tasks.unblock(T01)
    project.agents.auto()
    assert events(project, "task.completed") == [T03, T01]


def test_a_failing_shared_check_stops_a_run_outside_git_too(tmp_path):
    (folder := tmp_path / "plain").mkdir()
    with Project.init(folder) as project:
        project.plan(milestones([{}, {}]))
        agent = Agent(Repo(folder), BREAKS, **SHARED)
        assert "No more tasks were begun" in project.agents.auto().blockers[0] and agent.calls() == [T01]


@pytest.mark.parametrize(("kind", "unit"), [("execute-task", T01), ("run-uat", "M001/S01")])
def test_a_resumed_run_names_your_files_that_its_closeout_will_take(repo, project, kind, unit):
    project.plan(milestones([{}]))
    script = f"""[ $GSD_UNIT_KIND = run-uat ] || {{ {WRITE}; }}
        if [ $GSD_UNIT_KIND = {kind} ] && first; then gsd ask $GSD_UNIT Which
        elif [ $GSD_UNIT_KIND = run-uat ]; then gsd slice uat $GSD_UNIT --verdict pass; fi"""
    Agent(repo, script, phases={"skip_reassess": True})
    project.agents.auto()
    repo.write("notes.txt", "draft")
    project.answer(unit, "This")
    assert project.agents.auto().blockers == [] and closeout_warnings(project) == ["notes.txt"]
