"""Done means done, whatever the agent does."""

import os

import pytest

from agent_scripts import WRITE, Agent, events, in_background, milestones, trailers

T01, T02, T03 = (f"M001/S01/T0{number}" for number in (1, 2, 3))
WORKTREE = {"isolation": "worktree"}


def said(project):
    return "\n".join(project.notices())


def hook(repo, script):
    os.chmod(repo.write(".git/hooks/pre-commit", f"#!/bin/sh\n{script}\n"), 0o755)


def test_each_check_is_recorded_with_the_tree_that_it_ran_on(repo, project):
    project.plan(milestones([{"verify": "grep -q right a.txt"}]))
    Agent(repo, "if first; then echo wrong; else echo right; fi > a.txt; echo KEY=1 > .env")
    project.agents.auto()
    [failed] = project.history.log(T01, type="attempt.ended")[0]["data"]["checks"]
    [passed] = project.show(T01)["evidence"]
    assert (failed["exit_code"], repo.git("show", f"{failed['tree']}:a.txt")) == (1, "wrong")
    assert (passed["command"], passed["checked"]) == ("grep -q right a.txt", True)
    assert repo.git("diff", "--name-only", passed["tree"], "HEAD", "--", ".", ":!.gsd") == ""


def test_an_agent_may_not_change_a_check(repo, project):
    project.plan(milestones([{"verify": "false"}, {"verify": "false"}]))
    Agent(
        repo,
        f"{WRITE}; for t in {T01} {T02}; do gsd task edit $t --verify true; done; true",
        verification_max_retries=0,
    )
    project.agents.auto()
    assert events(project, "task.blocked") == [T01, T02] and events(project, "task.edited") == []
    assert "may not change the check" in project.agents.output(T01)[0]["stderr"]


@pytest.mark.parametrize(
    "change",
    ["GSD_UNIT_KIND= gsd task edit $GSD_UNIT --verify true", "sed -i.bak 's/test -e never/true/' .gsd/PREFERENCES.md"],
)
def test_a_check_that_is_changed_some_other_way_still_has_to_pass(repo, project, change):
    own = "edit" in change
    project.plan(milestones([{"verify": "test -e never"}] if own else [{}, {}]))
    Agent(repo, f"{WRITE}; {change}", verification_commands=[] if own else ["test -e never"])
    assert f"{T01} is blocked" in project.agents.auto().blockers[0] and events(project, "task.completed") == []
    assert "`test -e never` was changed during the run" in said(project)


def test_a_change_to_the_script_of_a_check_is_pointed_out(repo, project):
    repo.write("try.sh", "exit 1")
    repo.commit()
    project.plan(milestones([{"verify": "sh ./try.sh && test -s a.txt", "files": ["a.txt"]}]))
    Agent(repo, "echo x > a.txt; echo 'exit 0' > try.sh")
    project.agents.auto()
    remark = "try.sh was changed, which its check uses and the task does not name"
    assert remark in said(project) and project.show(T01)["outcome"] == {"Noticed by gsd": f"- {remark}"}


@pytest.mark.parametrize(
    ("task", "script"),
    [
        ({"files": ["a.txt"]}, "true"),
        ({"outputs": ["a.txt"]}, "echo x > notes.txt; gsd task complete $GSD_UNIT --summary Done"),
        ({"files": ["README.md"], "verify": "test -s README.md"}, "true"),
        ({"files": ["src/*.py"]}, "gsd task edit $GSD_UNIT --file README.md; echo >> README.md"),
    ],
)
def test_nothing_done_to_the_files_that_it_names_is_not_done(repo, project, task, script):
    project.plan(milestones([task]))
    Agent(repo, script, verification_max_retries=0)
    assert "nothing was changed in" in project.agents.auto().blockers[0]


@pytest.mark.parametrize(
    ("named", "script"),
    [
        ("src", "mkdir -p src/deep; echo x > src/deep/a.py"),
        ("src/**/*.py", "mkdir -p src/deep; echo x > src/deep/a.py"),
        ("app/[id].tsx", "mkdir app; echo x > 'app/[id].tsx'; git add app; git commit -qm Mine"),
        ("README.md", "rm README.md"),
        ("built.out", "echo '*.out' >> .git/info/exclude; echo x > built.out"),
        ("src/**/*.py", "mkdir src; echo x > src/a.py; git add src; git commit -qm Mine"),
    ],
)
def test_any_change_to_what_it_names_counts(repo, project, named, script):
    project.plan(milestones([{"files": [named]}]))
    Agent(repo, script, verification_max_retries=0)
    assert project.agents.auto().blockers == [] and project.show(T01)["outcome"] == {}


def test_work_in_other_files_that_passes_the_tasks_own_check_is_taken_with_a_remark(repo, project):
    project.plan(milestones([{"files": ["guessed.py"], "verify": "test -e M001-T01.txt"}]))
    Agent(repo, "echo x > M001-T01.txt")
    assert project.agents.auto().blockers == [] and "nothing was changed in guessed.py" in said(project)


@pytest.mark.parametrize(
    "verify", ["cd {root} && grep -q good a.txt", 'grep -q good "$GSD_PROJECT_ROOT"/a.txt', "cd ../..; grep good a.txt"]
)
def test_a_check_that_would_read_the_root_is_not_run_in_a_worktree(repo, project, verify):
    repo.write("a.txt", "good")
    project.plan(milestones([{"verify": verify.format(root=repo.path)}]))
    agent = Agent(repo, "echo broken > a.txt", git=WORKTREE)
    repo.commit()
    assert "names the project's root" in project.agents.auto().blockers[0] and agent.calls() == []
    assert "Give it a path relative to the project" in repo.gsd("check", T01, code=1).stdout


def test_a_check_may_use_a_tool_that_only_the_root_has(repo, project):
    repo.write(".venv/.gitignore", "*")
    repo.write(".venv/lint", "test -s M001-T01.txt")
    project.plan(milestones([{"verify": f"sh {repo.path}/.venv/lint"}]))
    Agent(repo, git=WORKTREE)
    assert project.agents.auto().blockers == []


@pytest.mark.parametrize("then", ["true", "git add stray.py; git commit -qm Stray"])
def test_a_write_to_the_root_is_named(repo, project, then):
    project.plan(milestones([{}, {}]))
    script = f'{WRITE}; cd "$GSD_PROJECT_ROOT"; [ $GSD_UNIT = {T01} ] || {{ echo x > stray.py; {then}; }}'
    Agent(repo, script, git=WORKTREE)
    repo.write("mine.txt", "from before")
    project.agents.auto()
    [warning] = [each for each in project.notices() if "in the project's root" in each]
    assert f"of {T02}, stray.py changed" in warning and warning in project.agents.output(T02)[0]["checks"]


NO_DEBUGGER = 'git diff --cached -- "*.txt" | grep -q "^+debugger" || exit 0; echo "lint: no-debugger"; exit 1'
MENDS = f"""if [ $GSD_UNIT = {T01} ] && ! grep -q no-debugger "$NOTES/$NAME.prompt"; then echo debugger
    else echo clean; fi > $NAME.txt"""


@pytest.mark.parametrize("preferences", [{}, {"git": WORKTREE}, {"parallel": {"enabled": True}}])
def test_a_commit_hooks_refusal_goes_back_to_the_agent(repo, project, preferences):
    project.plan(milestones([{}, {}]))
    agent = Agent(repo, MENDS, **preferences)
    hook(repo, NO_DEBUGGER)
    assert project.agents.auto().blockers == []
    assert sorted(agent.calls()) == [T01, T01, T02] and repo.git("show", "HEAD:M001-T01.txt") == "clean"
    assert [each["outcome"] for each in project.agents.output(T01)] == ["failed", "passed"]
    assert repo.git("status", "--porcelain", "*.txt") == "" and project.doctor() == []


def test_a_task_that_the_hook_keeps_refusing_is_blocked_and_the_others_are_committed_without_it(repo, project):
    project.plan(milestones([{}, {}]))
    agent = Agent(repo, f"if [ $GSD_UNIT = {T01} ]; then echo debugger; else echo clean; fi > $NAME.txt")
    hook(repo, NO_DEBUGGER)
    assert "the pre-commit hook refused its changes, after 3 attempts" in project.agents.auto().blockers[0]
    assert agent.calls() == [T01, T01, T01, T02] and trailers(repo, "GSD-Task") == [T02]


def test_a_hook_that_refuses_everything_does_not_get_the_whole_plan_blocked(repo, project):
    project.plan(milestones([{}, {}, {}]))
    agent = Agent(repo, verification_max_retries=0)
    hook(repo, "exit 1")
    assert "nothing more was tried" in project.agents.auto().blockers[0] and agent.calls() == [T01, T02]


def test_a_commit_of_the_agents_own_does_not_get_round_the_hook(repo, project):
    project.plan(milestones([{}]))
    agent = Agent(repo, f"{MENDS}; git add $NAME.txt; git commit -qnm Mine")
    hook(repo, NO_DEBUGGER)
    assert project.agents.auto().blockers == []
    assert agent.calls() == [T01, T01] and repo.git("show", "HEAD:M001-T01.txt") == "clean"


def test_a_refusal_goes_back_to_the_agent_even_if_gsd_was_killed_during_the_hook(repo, project):
    project.plan(milestones([{}]))
    agent = Agent(repo, MENDS)
    hook(repo, f": > {agent.notes}/hooked; until [ -e {agent.notes}/go ]; do sleep 0.02; done; {NO_DEBUGGER}")
    with in_background(repo, "auto"):
        agent.await_mark("hooked")
    agent.mark("go")
    assert project.agents.auto().blockers == [] and repo.git("show", "HEAD:M001-T01.txt") == "clean"


def test_a_waves_refused_task_is_mended_by_a_later_run(repo, project):
    project.plan(milestones([{}, {}]))
    Agent(repo, MENDS, parallel={"enabled": True}, verification_max_retries=0)
    hook(repo, NO_DEBUGGER)
    assert f"{T01} is blocked (the pre-commit hook" in project.agents.auto().blockers[0]
    project.tasks.unblock(T01)
    Agent(repo, "echo clean > $NAME.txt", parallel={"enabled": True})
    assert project.agents.auto().blockers == [] and repo.git("show", "HEAD:M001-T01.txt") == "clean"


@pytest.mark.parametrize(
    ("kind", "short_cut"),
    [
        ("execute-task", "task skip $GSD_UNIT"),
        ("execute-task", "slice skip M001/S02"),
        ("execute-task", "slice uat M001/S01 --verdict pass"),
        ("reassess-roadmap", "task complete M001/S02/T02"),
        ("reassess-roadmap", "task edit M001/S02/T02 --verify true"),
    ],
)
def test_no_agent_gets_work_past_its_check_or_its_reviewer(repo, project, kind, short_cut):
    project.plan(milestones([{"verify": "true"}]))
    project.tasks.add(project.slices.add("M001", "Second"), "Hard", verify="false")
    script = f"{WRITE}; [ $GSD_UNIT_KIND != {kind} ] || gsd {short_cut}; true"
    Agent(repo, script, phases={"skip_uat": True}, verification_max_retries=0)
    assert "M001/S02/T02 is blocked" in project.agents.auto().blockers[0]
    assert "may not" in "".join(each["stderr"] for each in project.agents.output("M001/S01"))


def test_work_that_an_agent_gives_up_is_named(repo, project):
    project.plan(milestones([{}, {}]))
    Agent(repo, f"{WRITE}; gsd task skip {T02}")
    assert project.agents.auto().blockers == [] and f"{T02} was given up without being done" in said(project)


@pytest.mark.parametrize(
    ("before", "done"), [("true", False), ("echo x > a.txt; git add a.txt; git commit -qm Mine", True)]
)
def test_what_was_done_before_an_interruption_counts_and_nothing_else(repo, project, before, done):
    project.plan(milestones([{"files": ["a.txt"], "verify": "true"}]))
    Agent(repo, f"if first; then {before}; kill_gsd; sleep 60; fi", verification_max_retries=0)
    repo.gsd("auto", code=-9)
    assert (project.agents.auto().blockers == []) == done


def test_a_named_file_that_git_ignores_is_pointed_out_in_a_worktree(repo, project):
    repo.write(".git/info/exclude", "a.txt\n")
    project.plan(milestones([{"files": ["a.txt"], "verify": f"test -n {'x' * 300}"}]))
    Agent(repo, git=WORKTREE)
    assert project.agents.auto().blockers == [] and "git ignores a.txt" in said(project)


def test_workers_that_are_refused_at_the_same_time_each_send_back_their_own(repo, project):
    project.plan(milestones([{}], [{}]))
    together = "mark $NAME; until_marked M001-T01; until_marked M002-T01"
    script = f"if first; then {together}; echo debugger; else echo clean; fi > $NAME.txt"
    agent = Agent(repo, script, parallel={"enabled": True, "auto_merge": "auto"})
    hook(repo, NO_DEBUGGER)
    project.parallel.start(wait=True)
    assert sorted(trailers(repo, "GSD-Milestone")) == ["M001", "M002"] and len(agent.calls()) == 4


def test_an_agent_whose_check_fails_is_advised_only_what_works_in_a_run(repo, project):
    project.plan(milestones([{"verify": "false"}]))
    Agent(repo, "gsd task complete $GSD_UNIT --check", verification_max_retries=0)
    project.agents.auto()
    advice = project.agents.output(T01)[0]["stderr"]
    assert f"gsd task block {T01} --reason" in advice and f"gsd ask {T01}" in advice and "--unchecked" not in advice
