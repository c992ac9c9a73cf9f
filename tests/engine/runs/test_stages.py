from pathlib import Path

import pytest

from agent_scripts import WRITE, Agent, in_background, milestones
from gsd_journal.engine import Refusal

PLAN = """\
# S02: Second

**Goal:** Make it so

## Tasks

- [ ] **T07: Write the code**
  - Files: `code.txt`
  - Verify: true
"""


@pytest.fixture
def sliced(project):
    """S01 has a task. S02 and S03 have none, and S04 waits for S01."""
    project.plan(milestones([{}]))
    for title, after in (("Second", []), ("Third", []), ("Fourth", ["S01"])):
        project.slices.add("M001", title, depends_on=after)
    return project


def test_a_slice_is_planned_while_another_executes_unless_it_depends_on_it(repo, sliced):
    script = f"""case $GSD_UNIT_KIND in
        execute-task) mark executing; until_marked go; {WRITE};;
        *) gsd task add $GSD_UNIT Planned;; esac"""
    agent = Agent(repo, script, git={"isolation": "worktree"})
    with in_background(repo, "run", "M001/S01") as executing:
        agent.await_mark("executing")
        assert sliced.agents.run("M001/S02", stage="plan").blockers == []
        with pytest.raises(Refusal, match="M001/S04 is waiting for S01"):
            sliced.agents.run("M001/S04", stage="plan")
        with pytest.raises(Refusal, match="Another task is being executed"):
            sliced.agents.run("M001/S02", stage="execute")
        agent.mark("go")
        assert executing.wait() == 0
    assert Path(agent.note("M001-S02.folder")) == repo.path
    assert Path(agent.note("M001-T01.folder")) == repo.path / ".gsd-worktrees/M001"


@pytest.mark.parametrize(
    ("isolation", "folder", "afterwards"),
    [
        ("none", "milestones/M001", ""),
        ("none", "milestones/M001", "gsd slice edit $GSD_UNIT --demo Rendered-over"),
        ("none", "milestones/M001/slices/S02", ""),
        ("worktree", "milestones/M001", "gsd status"),
    ],
)
def test_a_planners_own_documents_are_taken_in_and_no_others(repo, sliced, isolation, folder, afterwards):
    script = f"""[ $GSD_UNIT = M001/S02 ] || {{ write_named_files; exit; }}
        mkdir -p .gsd/{folder}; cd .gsd/{folder}; cp "$NOTES/plan" S02-PLAN.md
        echo Agreed > S02-CONTEXT.md; echo Not mine > S03-CONTEXT.md; sed s/S02/S03/ S02-PLAN.md > S03-PLAN.md
        {afterwards}"""
    agent = Agent(repo, script, git={"isolation": isolation}, verification_max_retries=0)
    (agent.notes / "plan").write_text(PLAN)

    assert "M001/S03 failed at plan-slice" in sliced.agents.auto().blockers[0]

    second, third = sliced.show("M001/S02"), sliced.show("M001/S03")
    assert [(task["id"], task["files"], task["status"]) for task in second["tasks"]] == [
        ("T07", ["code.txt"], "complete")
    ]
    assert second["documents"]["context"] == "Agreed\n"
    assert (third["tasks"], third["documents"]) == ([], {})


def test_a_plan_that_was_written_just_before_a_kill_is_not_lost(repo, sliced):
    agent = Agent(repo, 'if first; then cp "$NOTES/plan" .gsd/milestones/M001/S02-PLAN.md; kill_gsd; fi')
    (agent.notes / "plan").write_text(PLAN)
    repo.gsd("run", "M001/S02", code=-9)
    repo.gsd("run", "M001/S02")
    assert sliced.show("M001/S02/T07")["verify"] == "true"


def test_a_tick_in_a_plan_completes_nothing(repo, sliced):
    agent = Agent(repo, 'cp "$NOTES/plan" .gsd/milestones/M001/S02-PLAN.md')
    (agent.notes / "plan").write_text(PLAN.replace("[ ]", "[x]"))
    sliced.agents.run("M001/S02", stage="plan")
    assert sliced.show("M001/S02/T07")["status"] == "pending"


def test_a_planner_cannot_change_another_slice_by_command(repo, sliced):
    Agent(repo, "gsd task add M001/S03 Theirs; gsd task add $GSD_UNIT Mine")
    sliced.agents.run("M001/S02", stage="plan")
    assert "may change only that slice" in sliced.agents.output("M001/S02")[0]["stderr"]
    assert [len(sliced.show(name)["tasks"]) for name in ("M001/S02", "M001/S03")] == [1, 0]


def test_a_uat_that_is_run_again_must_give_a_new_verdict(repo, planned):
    Agent(repo, verification_max_retries=0)
    with pytest.raises(Refusal, match="not complete"):
        planned.agents.run("M001/S01", stage="uat")
    planned.agents.run("M001/S01")
    planned.slices.uat("M001/S01", "fail")
    assert "recorded no verdict" in planned.agents.run("M001/S01", stage="uat").blockers[0]
    Agent(repo, "gsd slice uat $GSD_UNIT --verdict pass")
    assert planned.agents.run("M001/S01", stage="uat").blockers == []


def test_discussions_go_one_at_a_time_and_in_order(repo, sliced):
    script = 'mark talking; until_marked go; cp "$GSD_PROMPT_FILE" ".gsd/milestones/M001/${GSD_UNIT#*/}-CONTEXT.md"'
    agent = Agent(repo, script)
    with pytest.raises(Refusal, match="M001/S02 comes before M001/S03"):
        sliced.agents.discuss("M001/S03")
    with in_background(repo, "discuss") as discussing:
        agent.await_mark("talking")
        with pytest.raises(Refusal, match="already running"):
            sliced.agents.discuss()
        assert sliced.next(kind="discuss-slice") is None
        agent.mark("go")
        assert discussing.wait() == 0
    assert sliced.show("M001/S02")["documents"]["context"].startswith("# Discuss M001/S02")
    assert sliced.next(kind="discuss-slice")["id"] == "M001/S03"


def test_a_discussion_that_yields_nothing_stays_open(repo, sliced):
    Agent(repo, "true")
    assert "left no context for M001/S02" in repo.gsd("discuss", code=1).stderr
    assert sliced.next(kind="discuss-slice")["id"] == "M001/S02"


def test_a_roadmap_that_a_planner_wrote_gives_the_milestone_its_slices(repo, project):
    project.milestones.add("Billing")
    roadmap = "# M001: Billing\n\n## Slices\n\n- [ ] **S01: Invoices**\n- [ ] **S02: Tax** `depends:[S01]`\n"
    agent = Agent(repo, 'cd .gsd/milestones/M001; cp "$NOTES/roadmap" M001-ROADMAP.md; echo Agreed > M001-CONTEXT.md')
    (agent.notes / "roadmap").write_text(roadmap)
    assert project.agents.run("M001").blockers == []
    shown = project.show("M001")
    assert [(each["title"], each["depends_on"]) for each in shown["slices"]] == [("Invoices", []), ("Tax", ["S01"])]
    assert shown["documents"]["context"] == "Agreed\n" and repo.quarantined() == []


@pytest.mark.parametrize(
    ("kind", "add", "end"),
    [
        ("plan-slice", "task add $GSD_UNIT", "exit 1"),
        ("plan-slice", "task add $GSD_UNIT", "kill_gsd; exit"),
        ("plan-milestone", "slice add $GSD_UNIT", "kill_gsd; exit"),
        ("plan-requirements", "requirement add", "exit 1"),
    ],
)
def test_a_plan_that_was_cut_short_goes_back_to_its_planner(repo, project, kind, add, end):
    project.milestones.add("Billing")
    if kind == "plan-slice":
        project.slices.add("M001", "Invoices")
    project.documents.save("project", "A shop")
    script = f"if first; then gsd {add} Beginning; {end}; fi; gsd {add} Rest"
    depth, unit = ("deep", "PROJECT") if kind == "plan-requirements" else ("light", "M001")
    agent = Agent(repo, script, verification_max_retries=0, planning_depth=depth)
    repo.gsd("run", unit, code=1 if end == "exit 1" else -9)

    assert [(step["kind"], step["outcome"]) for step in project.agents.run(unit).steps] == [(kind, "passed")]

    assert "Beginning.\nAdd only what is missing" in agent.note(f"{agent.calls()[-1].replace('/', '-')}.prompt")
    assert project.next()["kind"] != kind


@pytest.mark.parametrize("how", ["running a task", "adding a task"])
def test_a_person_can_take_up_a_partial_plan(repo, sliced, how):
    Agent(repo, "gsd task add $GSD_UNIT One; gsd task add $GSD_UNIT Two; exit 1", verification_max_retries=0)
    assert "gsd run M001/S02/T02" in sliced.agents.run("M001/S02").blockers[0]
    assert sliced.next("M001/S02")["kind"] == "plan-slice"
    Agent(repo)
    sliced.agents.run("M001/S02/T02") if how == "running a task" else sliced.tasks.add("M001/S02", "Three")
    assert sliced.next("M001/S02")["kind"] == "execute-task"


def test_a_partial_plan_can_be_finished_as_a_file_in_the_worktree(repo, project):
    project.plan(milestones([]))
    script = """[ $GSD_UNIT_KIND = plan-slice ] || { write_named_files; exit; }
        if first; then gsd task add $GSD_UNIT Begun; exit 1; fi
        mkdir -p .gsd/milestones/M001; cp "$NOTES/plan" .gsd/milestones/M001/S01-PLAN.md"""
    agent = Agent(repo, script, git={"isolation": "worktree"})
    (agent.notes / "plan").write_text(PLAN.replace("S02", "S01"))
    assert project.agents.auto().blockers == []
    assert project.show("M001/S01/T07")["status"] == "complete" and repo.quarantined() == []


def test_what_a_planner_changes_beyond_its_own_documents_is_pointed_out(repo, sliced):
    script = """gsd task add $GSD_UNIT Mine; echo Early > code.py; cd .gsd/milestones/M001
        echo Agreed > S02-CONTEXT.md; echo Not mine > S03-CONTEXT.md"""
    Agent(repo, script)
    repo.write("mine.txt", "from before")
    warned = repo.gsd("run", "M001/S02").stderr
    assert "M001/S02, code.py changed" in warned and "M001/S02, .gsd/milestones/M001/S03-CONTEXT.md changed" in warned
    assert "code.py" in sliced.agents.output("M001/S02")[0]["checks"] and repo.read("code.py")


def test_a_planner_is_not_blamed_for_a_task_that_ran_beside_it(repo, sliced):
    script = f"""case $GSD_UNIT_KIND in
        execute-task) mark executing; until_marked planning; {WRITE}; mark written; until_marked go;;
        *) mark planning; until_marked written; gsd task add $GSD_UNIT Planned;; esac"""
    agent = Agent(repo, script)
    with in_background(repo, "run", "M001/S01"):
        agent.await_mark("executing")
        assert repo.gsd("run", "M001/S02").stderr == "note: The agent is sh, from agent.command.\n"
