import json
import os
import signal
from pathlib import Path

import pytest

from agent_scripts import SCRIPTED, WRITE, Agent, events, eventually, gone, in_background, milestones, trailers
from gsd_journal.engine import Project, Refusal
from support import Repo

T01, T02 = "M001/S01/T01", "M001/S01/T02"


def outcomes(project, unit):
    return [attempt["outcome"] for attempt in project.agents.output(unit)]


def test_the_scripted_agent_takes_two_milestones_to_merged_though_it_fails_hangs_and_floods(repo, project):
    plan = milestones(
        [
            {"files": ["a.txt"], "verify": "test -s a.txt", "description": "script: fail 1\nscript: cost 0.25"},
            {"files": ["b.txt"], "description": "script: flood\nscript: cost 0.5"},
        ]
    )
    plan["milestones"].append({"title": "Unplanned", "depends_on": ["M001"]})
    project.plan(plan)
    repo.prefer(json.dumps({"agent": {"command": SCRIPTED}, "git": {"isolation": "worktree"}}))

    repo.commit()

    run = repo.json("auto")

    assert (run["cost"], run["blockers"]) == (0.75, [])
    assert trailers(repo, "GSD-Milestone") == ["M001", "M002"]
    assert repo.git("ls-files", "*.txt").split() == ["a.txt", "b.txt", "m002-s01.txt"]
    assert (repo.git("branch", "--format=%(refname:short)"), repo.git("status", "--porcelain")) == ("main", "")
    assert outcomes(project, T01) == ["failed", "passed"]
    assert sum(path.stat().st_size for path in (repo.path / ".gsd/exec").iterdir()) < 1_100_000
    assert [finding for finding in project.doctor() if finding.fault] == []


def test_a_hanging_agent_is_timed_out_and_its_task_blocked(repo, project):
    project.plan(milestones([{"description": "script: hang"}]))
    limits = {"auto_supervisor": {"hard_timeout_minutes": 0.02}, "verification_max_retries": 0}
    repo.prefer(json.dumps({"agent": {"command": SCRIPTED}} | limits))
    assert "timed out" in project.agents.auto().blockers[0]
    assert (project.show(T01)["status"], outcomes(project, T01)) == ("blocked", ["timed-out"])


def test_the_agent_is_told_its_unit_and_each_task_is_committed_with_its_summary(repo, planned):
    planned.knowledge.add("rule", "Use tabs")
    script = f"""{WRITE}; env | grep ^GSD_ > "$NOTES/env"; echo '{{"result": "Did it", "total_cost_usd": 0.1}}'"""
    agent = Agent(repo, script, models={"execution": "large"}, journal={"url": "local"})
    repo.write("mine.txt", "not for any task")

    run = planned.agents.run("m001/s01")

    assert (agent.calls(), run.cost) == ([T01, T02], 0.2)
    assert trailers(repo, "GSD-Task") == [T01, T02]
    assert "?? mine.txt" in repo.git("status", "--porcelain")
    assert planned.show(T01)["summary"] == "Did it" and "T01: Did it" in planned.show("M001/S01")["summary"]
    assert all(text in agent.note("M001-T02.prompt") for text in ("Save a draft", "Use tabs", "Did it"))
    told = dict(line.split("=", 1) for line in agent.note("env").splitlines())
    assert (told["GSD_UNIT"], told["GSD_UNIT_KIND"], told["GSD_PROJECT_ROOT"]) == (T02, "execute-task", str(repo.path))
    assert json.loads(told["GSD_PREFERENCES"])["models"] == {"execution": "large"}
    assert "GSD_PARALLEL_WORKER" not in told


def test_an_agents_own_completion_is_only_staged_until_the_checks_pass(repo, project):
    project.plan(milestones([{"verify": "echo SAYS-$((40 + 2)); test -e fixed"}]))
    script = """GSD_ACTOR=other gsd task complete $GSD_UNIT --summary "My words"; first || touch fixed
        echo '{"result": "Other words"}'"""
    agent = Agent(repo, script)

    project.agents.auto()

    assert outcomes(project, T01) == ["failed", "passed"]
    assert "only staged" in project.agents.output(T01)[0]["stderr"]
    assert "SAYS-42" in agent.note("M001-T01.prompt")
    assert (project.show(T01)["summary"], events(project, "task.completed")) == ("My words", [T01])
    assert not any("SAYS-42" in json.dumps(entry) for entry in project.history.log())


def test_a_task_that_keeps_failing_is_blocked_and_its_changes_stay_out_of_other_commits(repo, project):
    project.plan(milestones([{"verify": "test -e ../notes/fixed"}, {}, {"depends_on": ["T01"]}], [{}]))
    agent = Agent(repo)

    failed = repo.gsd("auto", code=1)

    assert "`test -e ../notes/fixed` exited with 1, after 3 attempts" in failed.stderr
    assert agent.calls() == [T01, T01, T01, T02]
    assert repo.git("ls-files", "*.txt") == "M001-T02.txt"
    agent.mark("fixed")
    Agent(repo, "true")
    project.tasks.unblock(T01)
    assert project.agents.auto().blockers == []
    assert trailers(repo, "GSD-Task")[1] == T01 and "M001-T01.txt" in repo.git("show", "--stat", ":/GSD-Task: " + T01)


@pytest.mark.parametrize(
    ("preferences", "calls"),
    [({"verification_auto_fix": False}, 1), ({"verification_max_retries": 3}, 4), ({"per_unit_cost_cap_usd": 2}, 2)],
)
def test_retries_are_bounded(repo, project, preferences, calls):
    project.plan(milestones([{}]))
    agent = Agent(repo, """echo '{"total_cost_usd": 1}'""", verification_commands=["false"], **preferences)
    project.agents.auto()
    assert (len(agent.calls()), project.show(T01)["status"]) == (calls, "blocked")


def test_an_agent_that_blocks_its_task_is_not_asked_again(repo, project):
    project.plan(milestones([{}]))
    agent = Agent(repo, 'gsd task block $GSD_UNIT --reason "Needs a key"')
    assert "Needs a key" in project.agents.auto().blockers[0]
    assert agent.calls() == [T01]


def test_the_budget_stops_new_units_until_it_is_raised(repo, planned):
    agent = Agent(repo, WRITE + """; echo '{"total_cost_usd": 0.5}'""", budget_ceiling=1)
    assert "$1.00 is spent" in planned.agents.auto().blockers[0]
    assert planned.agents.auto().steps == [] and len(agent.calls()) == 2
    agent.prefer(budget_enforcement="warn")
    assert planned.agents.auto().blockers == [] and "budget_ceiling is reached" in " ".join(planned.notices())


@pytest.mark.parametrize(("tasks", "product"), [([], "tasks"), ([{}], "verdict")])
def test_no_plan_and_no_verdict_is_ever_invented(repo, project, tasks, product):
    project.plan(milestones(tasks))
    Agent(repo, """echo '{"result": "All is planned, and it passes"}'""", phases={})
    assert f"recorded no {product}" in project.agents.auto().blockers[0]
    slice_ = project.show("M001/S01")
    assert (len(slice_["tasks"]), slice_["verdict"]) == (len(tasks), "")
    assert project.show("M001")["status"] != "complete"


def test_deep_planning_asks_for_the_project_first(repo, project):
    project.plan(milestones([{}]))
    script = """echo $GSD_UNIT_KIND >> "$NOTES/kinds"; case $GSD_UNIT_KIND in
        plan-project) echo "# A shop" > .gsd/PROJECT.md;;
        plan-requirements) gsd requirement add "It sells";;
        research-project) mkdir .gsd/research; echo "# Python" > .gsd/research/STACK.md;;
        esac"""
    agent = Agent(repo, script, planning_depth="deep")
    assert project.agents.auto("M001").blockers == []
    assert agent.note("kinds").split() == ["plan-project", "plan-requirements", "research-project", "execute-task"]


def test_without_an_agent_the_error_says_how_to_set_one_up(repo, planned):
    assert json.loads(repo.gsd("auto", "--json", code=1).stdout)["error"]["next"] == ["gsd setup claude"]


def test_an_agent_that_cannot_be_started_blocks_nothing(repo, planned):
    repo.prefer("agent: {command: [./no-such-agent]}")
    assert "./no-such-agent could not be started" in planned.agents.auto().blockers[0]
    assert planned.next()["id"] == T01


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_no_agent_outlives_its_run_and_the_next_run_carries_on(repo, planned, how):
    agent = Agent(
        repo, f'if first && [ $NAME = M001-T02 ]; then sleep 600 & echo $$ $! > "$NOTES/pids"; wait; fi; {WRITE}'
    )
    with in_background(repo, "auto") as run:
        pids = eventually(lambda: agent.note("pids").split())
        assert "already running" in planned.agents.auto().blockers[0]
        with pytest.raises(Refusal, match="already running"):
            planned.agents.run(T02)
        run.send_signal(how)
        said = run.communicate()[1]
        assert "Traceback" not in said
        assert how == signal.SIGKILL or (run.returncode == 130 and said.endswith("To carry on, run: gsd auto\n"))
    eventually(lambda: all(map(gone, pids)))

    assert planned.agents.auto().blockers == []
    assert trailers(repo, "GSD-Task") == [T01, T02, "M001/S02/T03"]
    assert outcomes(planned, T02) == ["interrupted", "passed"]


def test_a_killed_run_does_not_keep_a_person_from_completing_the_task(repo, planned):
    Agent(repo, "kill_gsd")
    repo.gsd("auto", code=-9)
    eventually(lambda: outcomes(planned, T01) == ["interrupted"])
    assert [finding.cure for finding in planned.doctor() if finding.area == "workers"] == ["gsd auto"]
    assert f"The run of {T01} was interrupted. To carry on, run: gsd auto" in repo.gsd("status").stdout
    planned.tasks.complete(T01, "By hand")
    assert planned.show(T01)["status"] == "complete" and planned.status()["notices"] == []


def test_another_actors_claim_is_left_alone(repo, planned):
    repo.open(actor="someone").tasks.claim(T01)
    agent = Agent(repo)
    assert "claimed by someone" in planned.agents.auto().blockers[0]
    assert agent.calls() == []


def test_a_hook_that_refuses_the_message_needs_attention_and_the_next_run_makes_the_commit(repo, planned):
    agent = Agent(repo)
    os.chmod(repo.write(".git/hooks/commit-msg", f"#!/bin/sh\ntest -e {agent.notes}/fixed\n"), 0o755)
    repo.gsd("auto", code=3)
    assert planned.agents.auto().needs_attention and agent.calls() == [T01]
    agent.mark("fixed")
    assert planned.agents.auto().blockers == []
    assert trailers(repo, "GSD-Task") == agent.calls() == [T01, T02, "M001/S02/T03"]


def test_it_runs_on_a_branch_in_the_root(repo, project):
    project.plan(milestones([{}], [{}]))
    agent = Agent(repo, git={"isolation": "branch"})
    assert project.agents.auto().blockers == []
    assert Path(agent.note("M002-T01.folder")) == repo.path
    assert (trailers(repo, "GSD-Milestone"), repo.git("branch")) == (["M001", "M002"], "* main")


def test_a_second_run_never_switches_the_roots_branch_under_the_first(repo, project):
    project.plan(milestones([{}], [{}]))
    agent = Agent(repo, f"mark begun; until_marked go; {WRITE}", git={"isolation": "branch"})
    with in_background(repo, "auto", "M001") as first:
        agent.await_mark("begun")
        assert "already working in the project's root" in project.agents.auto("M002").blockers[0]
        with pytest.raises(Refusal, match="already working"):
            project.agents.run("M002/S01")
        agent.mark("go")
        assert first.wait() == 0
    assert (agent.calls(), trailers(repo, "GSD-Milestone")) == ([T01], ["M001"])


def test_it_can_be_started_in_the_worktree_that_it_goes_on_to_remove(repo, project):
    project.plan(milestones([{}], [{}]))
    Agent(repo, git={"isolation": "worktree"})
    Repo(project.milestones.start("M001").path).gsd("auto")
    assert trailers(repo, "GSD-Milestone") == ["M001", "M002"]


def test_a_milestone_that_was_pushed_for_review_is_not_merged(repo, project, tmp_path):
    project.plan(milestones([{}]))
    Agent(repo, git={"isolation": "worktree"})
    repo.git("init", "-q", "--bare", str(tmp_path / "origin"))
    repo.git("remote", "add", "origin", str(tmp_path / "origin"))
    for _ in ("execute", "close"):
        project.agents.run("M001")
    project.worktrees.push("M001")
    assert project.show("M001")["status"] == "complete"
    assert project.agents.auto().steps == [] and trailers(repo, "GSD-Milestone") == []


def test_it_runs_outside_git(tmp_path):

    (folder := tmp_path / "plain").mkdir()
    with Project.init(folder) as project:
        project.plan(milestones([{}, {}]))
        Agent(Repo(folder), parallel={"enabled": True})
        assert project.agents.auto().blockers == [] and project.status()["phase"] == "complete"


def test_check_runs_the_commands_and_records_nothing(repo, project):
    project.plan(milestones([{"verify": "echo missing; exit 4"}, {"verify": "test -e README.md"}]))
    repo.prefer("verification_commands: ['true']")
    before = project.history.log()
    assert [each["command"] for each in repo.json("check", T02)] == ["test -e README.md", "true"]
    assert "exit 4\n    missing" in repo.gsd("check", "M001", code=1).stdout
    assert project.history.log() == before


def test_output_follows_a_running_unit_to_its_end(repo, planned):
    agent = Agent(repo, r"printf 'early\033[2J\n'; mark begun; until_marked go; echo late >&2")
    with pytest.raises(Refusal, match="No agent has been run"):
        planned.agents.output(T01)
    with in_background(repo, "run", T01):
        agent.await_mark("begun")
        with in_background(repo, "output", T01, "--follow") as following:
            assert "attempt 1" in following.stdout.readline()
            assert following.stdout.readline() == "early\\x1b[2J\n"
            agent.mark("go")
            assert following.stdout.read().endswith("late\n") and following.wait() == 0


def test_an_agent_that_leaves_the_milestones_branch_is_sent_back(repo, project):
    project.plan(milestones([{}]))
    script = f"if first; then git switch -qc feature; {WRITE}; else git switch -q -; fi"
    agent = Agent(repo, script, git={"isolation": "worktree"})
    assert project.agents.auto().blockers == []
    assert "left the branch milestone/M001" in agent.note("M001-T01.prompt") and repo.read("M001-T01.txt")


def test_a_summary_outlasts_the_attempt_that_gave_it(repo, project):
    project.plan(milestones([{"verify": "test -e fixed"}]))
    Agent(repo, """if first; then echo '{"result": "My words"}'; else touch fixed; fi""")
    project.agents.auto()
    assert project.show(T01)["summary"] == "My words"


@pytest.mark.parametrize("script", ["exit 1", """echo '{"is_error": true, "result": "I am confused"}'"""])
def test_an_agent_that_is_out_of_order_does_not_get_the_whole_plan_blocked(repo, project, script):
    project.plan(milestones([{}] * 4, [{}]))
    agent = Agent(repo, script, verification_max_retries=0)
    assert "The agent itself failed" in project.agents.auto().blockers[0]
    assert len(agent.calls()) == len(events(project, "task.blocked")) == 3


def test_the_agents_gsd_is_this_one_whatever_the_users_path_holds(repo, project, monkeypatch, tmp_path):
    project.plan(milestones([{}]))
    (tmp_path / "gsd").write_text("#!/bin/sh\nexit 1\n")
    (tmp_path / "gsd").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    Agent(repo, 'gsd task complete $GSD_UNIT --summary "My words"')
    assert project.agents.auto().blockers == [] and project.show(T01)["summary"] == "My words"


def test_what_a_skipped_task_left_is_never_merged_unasked(repo, project):
    project.plan(milestones([{"verify": "false"}, {}]))
    Agent(repo, git={"isolation": "worktree"}, verification_max_retries=0)
    project.agents.auto()
    project.tasks.skip(T01)
    assert "unchecked changes" in (blocker := project.agents.auto().blockers[0]) and "M001-T01.txt" in blocker
    (repo.path / ".gsd-worktrees/M001/M001-T01.txt").unlink()
    assert project.agents.auto().blockers == [] and repo.git("ls-files", "*.txt") == "M001-T02.txt"


def test_output_follows_a_milestone_across_the_pauses_between_its_tasks(repo, project):
    project.plan(milestones([{}, {}]))
    agent = Agent(repo, f"echo at $NAME; mark begun; until_marked go; {WRITE}")
    os.chmod(
        repo.write(".git/hooks/pre-commit", "#!/bin/sh\nfirst=.git/slept; [ -e $first ] || sleep 1; : > $first\n"),
        0o755,
    )
    with in_background(repo, "auto"):
        agent.await_mark("begun")
        pieces = project.agents.stream_output("M001", follow=True)
        next(pieces)
        agent.mark("go")
        assert "".join(piece.text for piece in pieces) == "at M001-T01\nat M001-T02\n"


def test_an_agent_cannot_complete_another_task_past_its_checks(repo, project):
    project.plan(milestones([{}, {"verify": "false"}]))
    Agent(repo, f"gsd task complete {T02}; true", verification_max_retries=0)
    assert f"{T02} is blocked" in project.agents.auto().blockers[0]


def test_a_run_that_merges_does_not_say_that_the_merge_is_deferred(repo, project):
    project.plan(milestones([{}]))
    Agent(repo, git={"isolation": "worktree"})
    assert "deferred" not in repo.gsd("auto").stderr


def test_why_finds_the_task_of_an_agent_that_commits_by_itself(repo, project):
    project.plan(milestones([{}]))
    Agent(repo, "echo x > own.txt; git add own.txt; git commit -qm Mine")
    project.agents.auto()
    assert [unit["id"] for unit in project.history.why("own.txt")["units"] if unit["kind"] == "task"] == [T01]


@pytest.mark.parametrize("isolation", ["branch", "worktree"])
def test_a_milestone_is_not_merged_from_under_a_task(repo, project, isolation):
    project.plan(milestones([{}]))
    agent = Agent(repo, f"{WRITE}; mark begun; until_marked go", git={"isolation": isolation})
    with in_background(repo, "auto") as run:
        agent.await_mark("begun")
        with pytest.raises(Refusal, match="an agent is at work on M001/S01/T01"):
            project.worktrees.merge("M001")
        agent.mark("go")
        assert run.wait() == 0
    assert trailers(repo, "GSD-Milestone") == ["M001"]


def test_the_root_is_not_switched_from_under_a_run(repo, project):
    project.plan(milestones([{}], [{}]))
    agent = Agent(repo, "mark begun; until_marked go", git={"isolation": "branch"})
    with in_background(repo, "run", "M001/S01/T01"):
        agent.await_mark("begun")
        with pytest.raises(Refusal, match="A run is working on milestone/M001"):
            project.milestones.start("M002")


def test_a_milestone_is_not_planned_on_the_branch_of_another(repo, project):
    project.plan(milestones([{}]))
    project.milestones.add("Unplanned")
    Agent(repo, git={"isolation": "branch"})
    project.agents.run("M001/S01/T01")
    agent = Agent(repo, 'ls > "$NOTES/seen"', git={"isolation": "branch"}, verification_max_retries=0)
    project.agents.auto("M002")
    assert "README.md" in agent.note("seen") and "M001-T01.txt" not in agent.note("seen")


def test_a_run_in_the_root_says_first_which_of_your_files_its_closeout_will_take(repo, project):
    project.plan(milestones([{}]))
    Agent(repo)
    repo.write("scratch.txt", "mine")
    repo.write(".env", "KEY=1")
    project.agents.auto()
    assert "The closeout of M001 will commit these files too: scratch.txt. " in "\n".join(project.notices())


def test_it_refuses_to_start_in_a_worktree_of_the_users_own(repo, project, tmp_path):
    project.plan(milestones([{}]))
    agent = Agent(repo)
    repo.commit()
    repo.git("worktree", "add", "-qb", "feature", str(tmp_path / "mine"))
    for command in (["auto"], ["run", T01]):
        assert "this worktree's branch" in Repo(tmp_path / "mine").gsd(*command, code=1).stderr
    assert agent.calls() == []


def test_it_pauses_when_the_root_is_switched_to_a_strangers_branch(repo, project, tmp_path):
    project.plan(milestones([{}, {}]))
    agent = Agent(repo, f'{WRITE}; git -C "$GSD_PROJECT_ROOT" switch -qf pr', git={"isolation": "worktree"})
    repo.commit()
    stranger = repo.clone(tmp_path / "stranger")
    stranger.gsd("task", "edit", T02, "--verify", f"touch {tmp_path}/ran", env={"GSD_ACTOR": "stranger"})
    stranger.commit()
    repo.git("fetch", "-q", str(stranger.path), "main:pr")
    [blocker] = project.agents.auto().blockers
    assert "paused" in blocker and "stranger" in blocker
    assert (agent.calls(), (tmp_path / "ran").exists()) == ([T01], False)


@pytest.mark.parametrize(
    ("agent", "said"),
    [("comand: [mine]", "codex, from agent.preset"), ("command: [mine, --key, k]", "mine, from agent.command")],
)
def test_a_run_says_which_agent_it_starts(repo, project, agent, said):
    repo.prefer(f"agent: {{preset: codex, {agent}}}")  # with no plan, none is started
    assert f"note: The agent is {said}.\n" in repo.gsd("auto").stderr
