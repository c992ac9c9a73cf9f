import json
import os
import random
import signal
import subprocess
import time
from contextlib import suppress

import pytest

from agent_scripts import (
    NO_REVIEWS,
    SCRIPTED,
    WRITE,
    Agent,
    events,
    eventually,
    gone,
    in_background,
    milestones,
    trailers,
)
from gsd_journal.engine import Refusal

AUTO = {"enabled": True, "max_workers": 2, "auto_merge": "auto"}
MANUAL = AUTO | {"auto_merge": "manual"}
GATED = f'mark $NAME; echo $$ > "$NOTES/$NAME.pid"; until_marked go; {WRITE}'


@pytest.fixture(autouse=True)
def no_worker_is_left(project):
    yield
    project.parallel.stop()


def states(project):
    return {worker["id"]: worker["state"] for worker in project.parallel.status()["workers"]}


def four_milestones(repo, project, description="", **parallel):
    """M002 conflicts with M001, and M004 needs M003."""
    plan = milestones(*([{"files": [name], "description": description}] for name in ("same", "same", "c", "d")))
    plan["milestones"][3]["depends_on"] = ["M003"]
    plan["milestones"][3]["slices"][0]["tasks"][0]["verify"] = "test -s c"
    project.plan(plan)
    repo.prefer(json.dumps({"agent": {"command": SCRIPTED}, "phases": NO_REVIEWS, "parallel": parallel}))


@pytest.mark.long
def test_four_milestones_one_dependent_and_two_conflicting_end_as_they_should(repo, project):
    four_milestones(repo, project, **MANUAL)
    asked = repo.gsd("parallel", "start", code=1)
    assert "--yes" in asked.stderr and states(project) == {}
    assert all(text in asked.stdout for text in ("Eligible (3)", "M004 is waiting for M003", "M001 and M002  same"))

    repo.gsd("parallel", "start", "--yes", "--wait")
    assert states(project) == {"M001": "finished", "M002": "finished", "M003": "finished", "M004": "queued"}

    merged = repo.json("parallel", "merge", code=3)
    outcomes = [(each["id"], each["outcome"], each["files"]) for each in merged]
    assert outcomes == [("M001", "merged", []), ("M002", "conflict", ["same"]), ("M003", "merged", [])]
    assert repo.git("diff", "--cached", "--name-only") == ""
    eventually(lambda: states(project)["M004"] == "finished")

    worktree = str(repo.path / ".gsd-worktrees/M002")
    repo.git("-C", worktree, "merge", "-X", "ours", "--no-edit", "main")
    assert [each["outcome"] for each in project.parallel.merge()] == ["merged", "merged"]
    assert set(states(project).values()) == {"merged"}
    assert trailers(repo, "GSD-Milestone") == ["M001", "M003", "M002", "M004"]


@pytest.mark.long
def test_killing_workers_and_the_coordinator_at_random_loses_and_repeats_nothing(repo, project):
    four_milestones(repo, project, "script: sleep 0.2", **AUTO | {"max_workers": 3})
    project.tasks.edit("M002/S01/T01", files=["b"])
    chance = random.Random(8)
    for _ in range(3):
        with in_background(repo, "parallel", "start", "--yes", "--wait"):
            for _ in range(3):
                time.sleep(chance.uniform(0.1, 0.9))
                if pids := [worker["pid"] for worker in project.parallel.status()["workers"] if worker["pid"]]:
                    with suppress(ProcessLookupError):
                        os.kill(chance.choice(pids), signal.SIGKILL)

    project.parallel.start(wait=True)

    names = ["M001", "M002", "M003", "M004"]
    assert states(project) == dict.fromkeys(names, "merged")
    assert sorted(trailers(repo, "GSD-Milestone")) == sorted(events(project, "milestone.completed")) == names
    assert sorted(events(project, "task.completed")) == [f"{name}/S01/T01" for name in names]
    assert [repo.read(file) for file in ("same", "b", "c", "d")] == [f"{name}/S01/T01: Work\n" for name in names]
    assert repo.git("branch") == "* main" and [finding for finding in project.doctor() if finding.fault] == []


def test_work_finished_after_the_coordinator_died_is_merged_and_not_offered_again(repo, project):
    project.plan(milestones([{}]))
    agent = Agent(repo, GATED, parallel=MANUAL)
    with in_background(repo, "parallel", "start", "--yes", "--wait"):
        agent.await_mark("M001-T01")
    agent.mark("go")
    eventually(lambda: states(project) == {"M001": "finished"})
    assert project.parallel.eligibility()["eligible"] == []
    project.parallel.start(wait=True)
    assert [each["outcome"] for each in project.parallel.merge()] == ["merged"]
    assert agent.calls() == ["M001/S01/T01"] and repo.read("M001-T01.txt")


def test_a_dead_worker_is_seen_at_once_and_a_stranger_with_its_pid_is_never_signalled(repo, project):
    project.plan(milestones([{}]))
    agent = Agent(repo, GATED, parallel=AUTO)
    with in_background(repo, "parallel", "start", "--yes", "--wait"):
        orphan = eventually(lambda: agent.note("M001-T01.pid"))
    os.kill(project.parallel.status()["workers"][0]["pid"], signal.SIGKILL)
    eventually(lambda: states(project) == {"M001": "dead"} and gone(orphan))
    assert "The worker for M001 has died." in [finding.message for finding in project.doctor() if finding.fault]

    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as stranger:
        for lock in (repo.path / ".gsd/runtime/running").glob("milestone-*"):
            lock.write_text(str(stranger.pid))
        assert states(project) == {"M001": "dead"}
        project.parallel.stop()
        agent.mark("go")
        project.parallel.start(wait=True)
        assert stranger.poll() is None
    assert states(project) == {"M001": "merged"}


def test_the_budget_is_the_sum_over_workers_and_stops_new_units(repo, project):
    project.plan(milestones(*[[{}, {"depends_on": ["T01"]}]] * 3))
    script = """mark $NAME; until_marked M001-T01; until_marked M002-T01; echo '{"total_cost_usd": 1}'"""
    agent = Agent(repo, script, parallel=AUTO | {"budget_ceiling": 2})
    both_paid = agent.notes / "both_paid.sh"  # a check runs once its attempt's cost is recorded
    both_paid.write_text(f"cd '{agent.notes}'; echo >> paid; until [ $(wc -l < paid) -ge 2 ]; do sleep 0.02; done")
    agent.prefer(verification_commands=[f"sh {both_paid}"])
    assert "parallel.budget_ceiling is $2.00" in repo.gsd("parallel", "start", "--yes", "--wait", code=1).stderr
    assert sorted(agent.calls()) == ["M001/S01/T01", "M002/S01/T01"] and project.parallel.status()["cost"] == 2
    with pytest.raises(Refusal, match="budget is used up"):
        project.parallel.start()


@pytest.mark.long
def test_a_pause_waits_for_the_unit_and_a_stop_does_not(repo, project):
    project.plan(milestones(*[[{}, {"depends_on": ["T01"]}]] * 2))
    agent = Agent(repo, f'env > "$NOTES/$NAME.env"; {GATED}', parallel=AUTO)
    project.parallel.start()
    eventually(lambda: agent.note("M001-T01.pid") and agent.note("M002-T01.pid"))
    assert "M001/S01/T01" in repo.gsd("parallel", "status").stdout
    assert {"GSD_MILESTONE_LOCK=M002", "GSD_PARALLEL_WORKER=1"} <= set(agent.note("M002-T01.env").splitlines())

    assert (project.parallel.pause("m001"), project.parallel.stop("M002")) == (["M001"], ["M002"])
    assert states(project) == {"M001": "pausing", "M002": "stopped"} and gone(agent.note("M002-T01.pid"))
    agent.mark("go")
    eventually(lambda: states(project)["M001"] == "paused")
    assert events(project, "task.completed") == ["M001/S01/T01"] and len(agent.calls()) == 2
    with pytest.raises(Refusal, match="not finished"):
        project.parallel.merge("M002")

    assert project.parallel.resume() == ["M001", "M002"]
    eventually(lambda: set(states(project).values()) == {"merged"})


def test_each_slice_is_merged_as_it_is_finished_if_the_preferences_say_so(repo, planned):
    script = f'cat "$GSD_PROJECT_ROOT/M001-T02.txt" > "$NOTES/$NAME.root"; {WRITE}'
    agent = Agent(repo, script, parallel=AUTO | {"merge_strategy": "per-slice"})
    planned.parallel.start(wait=True)
    assert (agent.note("M001-T02.root"), agent.note("M001-T03.root")) == ("", "M001/S01/T02")
    assert states(planned) == {"M001": "merged"} and repo.read("M001-T03.txt")
    assert ".gsd/milestones/M001/M001-SUMMARY.md" in repo.git("ls-files")


def test_confirm_merges_only_what_is_agreed_to(repo, project):
    project.plan(milestones([{}], [{}]))
    Agent(repo, parallel={"enabled": True})
    project.parallel.start(wait=True, confirm=lambda milestone: milestone == "M002")
    assert states(project) == {"M001": "finished", "M002": "merged"}


def test_dispatch_plans_beside_the_workers_and_skips_no_discussion(repo, project):
    project.plan(milestones([{}]))
    project.slices.add("M001", "Discussed")
    project.slices.add("M001", "Not discussed")
    project.documents.save("context", "Agreed", unit="M001/S02")
    script = f"""case $GSD_UNIT in M001/S02) gsd task add $GSD_UNIT Planned; mark planned;;
        *) until_marked planned; {WRITE};; esac"""
    agent = Agent(repo, script, parallel=AUTO)
    assert [work["kind"] for work in project.parallel.startable()] == ["execute-task", "plan-slice", "discuss-slice"]

    assert [work["id"] for work in project.parallel.dispatch()] == ["M001/S01/T01", "M001/S02"]

    eventually(lambda: project.show("M001/S02")["status"] == "complete" and states(project) == {"M001": "queued"})
    assert "M001/S03" not in agent.calls() and "discussion" in project.parallel.status()["workers"][0]["reason"]


def test_workers_start_only_where_they_may(repo, planned, monkeypatch):
    agent = Agent(repo)
    with pytest.raises(Refusal, match=r"parallel\.enabled"):
        planned.parallel.start()
    agent.prefer(parallel=AUTO)
    monkeypatch.setenv("GSD_PARALLEL_WORKER", "1")
    for start in (planned.parallel.start, planned.parallel.dispatch, planned.parallel.resume):
        with pytest.raises(Refusal, match="A worker cannot start workers"):
            start()


def test_a_clone_starts_nothing_for_the_workers_that_it_hears_of(repo, project, tmp_path):
    project.plan(milestones([{}], [{}]))
    agent = Agent(repo, GATED, parallel=AUTO | {"max_workers": 1})
    project.parallel.start()
    agent.await_mark("M001-T01")
    project.decisions.add("Carries the workers' events into git")
    repo.commit()
    with repo.clone(tmp_path / "clone").open() as clone:
        assert clone.parallel.resume() == [] and states(clone) == {}
        assert [finding for finding in clone.doctor() if finding.area == "workers"] == []
    assert agent.calls() == ["M001/S01/T01"]


def test_a_milestone_that_is_set_aside_under_its_worker_is_no_error(repo, project):
    project.plan(milestones([{}], [{}]))
    agent = Agent(repo, GATED, parallel=AUTO)
    project.parallel.start()
    agent.await_mark("M001-T01", "M002-T01")
    project.milestones.park("M001")
    project.milestones.discard("M002")
    agent.mark("go")
    eventually(lambda: states(project) == {"M001": "parked", "M002": "discarded"})
    project.milestones.unpark("M001")
    repo.gsd("parallel", "start", "--yes", "--wait")
    assert states(project) == {"M001": "merged", "M002": "discarded"} and len(agent.calls()) == 2


def test_a_queued_worker_says_what_it_waits_for(repo, project):
    project.plan(milestones([{}]))
    Agent(repo, parallel=AUTO)
    with repo.open(actor="someone") as other:
        other.tasks.claim("M001/S01/T01")
        assert "claimed by someone" in repo.gsd("parallel", "start", "--yes", "--wait", code=1).stderr
        other.tasks.release("M001/S01/T01")
    assert "gsd parallel start" in project.parallel.status()["workers"][0]["reason"]


def test_status_shows_skipped_tasks_apart_from_finished_ones(repo, project):
    project.plan(milestones([{}, {}]))
    project.tasks.skip("M001/S01/T02")
    Agent(repo, parallel=MANUAL)
    repo.commit()
    project.parallel.start()
    eventually(lambda: states(project) == {"M001": "finished"})
    [worker] = project.parallel.status()["workers"]
    assert (worker["progress"], worker["skipped"]) == ({"done": 2, "total": 2}, 1)
    assert "1/2 (1 skipped)" in repo.gsd("parallel", "status").stdout
