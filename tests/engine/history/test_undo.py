import re
from contextlib import suppress
from random import Random

import pytest

from actions import NAMES, act
from gsd_journal.engine import AlreadyDone, Refusal

T01, T02, T03 = "M001/S01/T01", "M001/S01/T02", "M001/S02/T03"


def last(project):
    return project.history.log(limit=1)[0]["command"]


def refusal_of(project, command):
    before = project.history.log()
    with pytest.raises(Refusal) as refused:
        project.history.undo(command)
    assert project.history.log() == before
    return str(refused.value)


def state_of(repo, project):
    """Less the two traces that an undo leaves on purpose: stubs of documents, and the stamp of the rules."""
    kept = {name: text for name, text in repo.documents().items() if b"no longer applies" not in text}
    return project.export(), {name: re.sub(rb"gsd:rules \w+", b"", text) for name, text in kept.items()}


@pytest.mark.parametrize("seed", range(3))
def test_undoing_any_command_restores_the_state_before_it_and_undoing_that_redoes(repo, planned, seed):
    random, undone = Random(seed), set()
    for name in random.sample(NAMES * 2, len(NAMES) * 2):
        before, seen = state_of(repo, planned), planned.history.log(limit=1)[0]["position"]
        act(planned, random, name)
        new = [
            entry for entry in planned.history.log(since=seen) if not entry["type"].endswith(("claimed", "released"))
        ]
        if any(entry["type"].startswith("step.") for entry in new):  # a closeout's commit is not undone
            continue
        after, commands = state_of(repo, planned), list(dict.fromkeys(entry["command"] for entry in new))
        undos = [planned.history.undo(command)["command"] for command in reversed(commands)]
        assert state_of(repo, planned) == before, name
        for undo in reversed(undos):
            planned.history.undo(undo)
            undone.add(name)
        assert state_of(repo, planned) == after, name
    assert len(undone) > 15
    assert [finding for finding in planned.doctor() if finding.fault] == []


@pytest.mark.parametrize("seed", range(2))
def test_a_whole_history_can_be_unwound_from_its_end(planned, seed):
    random, states = Random(seed), []
    planned.milestones.complete = lambda name, summary: None  # a closeout's commit could not be undone
    for _ in range(50):
        before, seen = planned.export(), last(planned)
        act(planned, random, random.choice([name for name in NAMES if name not in ("go on", "undo")]))
        types = [entry["type"] for entry in planned.history.log(last(planned))]
        if last(planned) != seen and not all(type.endswith(("claimed", "released")) for type in types):
            states.append((last(planned), before))
    assert len(states) > 15
    for command, before in reversed(states):
        planned.history.undo(command)
        assert planned.export() == before


@pytest.mark.parametrize("seed", range(3))
def test_no_undo_that_is_accepted_leaves_finished_work_on_unfinished_work(planned, seed):
    random, accepted = Random(seed), 0
    steps = ["go on", "go on", "task add", "slice add", "skip", "edit", "plan", "decision"]
    for _ in range(70):
        act(planned, random, random.choice(steps))
        with suppress(Refusal):
            planned.history.undo(random.choice(planned.history.log(limit=12))["command"])
            accepted += 1
        for milestone in planned.export()["milestones"]:
            groups = [(milestone, milestone["slices"]), *((each, each["tasks"]) for each in milestone["slices"])]
            for parent, units in groups:
                still_open = {unit["id"] for unit in units if unit["status"] not in ("complete", "skipped")}
                assert not (still_open and parent["status"] == "complete")
                assert not any(still_open & {*unit["depends_on"]} for unit in units if unit["status"] == "complete")
    assert accepted > 10


def finish_the_slice(project):
    project.tasks.complete(T01)
    project.tasks.complete(T02)
    project.slices.complete("M001/S01")


CASES = {
    "a later edit of the field": (lambda p: p.tasks.edit(T01, title="A"), lambda p: p.tasks.edit(T01, title="B")),
    "an edit of what it added": (lambda p: p.milestones.add("New"), lambda p: p.milestones.edit("M002", vision="V")),
    "a child": (lambda p: p.milestones.add("New"), lambda p: p.slices.add("M002", "Under")),
    "a document": (lambda p: p.milestones.add("New"), lambda p: p.documents.save("research", "Text\n", "M002")),
    "a dependency": (lambda p: p.milestones.add("New"), lambda p: p.milestones.edit("M001", depends_on=["M002"])),
    "a successor": (lambda p: p.decisions.add("Old"), lambda p: p.decisions.add("New", supersedes="D001")),
    "a finished dependent": (lambda p: p.tasks.skip(T01), lambda p: p.tasks.complete(T02)),
    "a task of a dependent slice": (finish_the_slice, lambda p: p.tasks.complete(T03)),
    "a finished parent": (
        lambda p: (p.tasks.complete(T01), p.tasks.complete(T02)),
        lambda p: p.slices.complete("M001/S01"),
    ),
    "a new task in a reopened slice": (
        lambda p: (finish_the_slice(p), p.slices.reopen("M001/S01")),
        lambda p: p.tasks.add("M001/S01", "More"),
    ),
    "work that a pass let through": (
        lambda p: (finish_the_slice(p), p.slices.uat("M001/S01", "fail"), p.slices.uat("M001/S01", "pass")),
        lambda p: p.tasks.complete(T03),
    ),
    "work after unparking": (
        lambda p: (p.milestones.park("M001"), p.milestones.unpark("M001")),
        lambda p: p.tasks.complete(T01),
    ),
    "a cycle": (
        lambda p: p.tasks.edit(T02, remove_depends_on=["T01"]),
        lambda p: p.tasks.edit(T01, depends_on=["T02"]),
    ),
    "a parent finished since the undo": (
        lambda p: (p.tasks.complete(T01), p.tasks.complete(T02), p.tasks.add("M001/S01", "More"), p.history.undo()),
        lambda p: p.slices.complete("M001/S01"),
    ),
    "another successor since the undo": (
        lambda p: (p.decisions.add("Old"), p.decisions.add("New", supersedes="D001"), p.history.undo()),
        lambda p: p.decisions.add("Newer", supersedes="D001"),
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_later_work_that_depends_on_a_command_is_named_and_must_go_first(planned, case):
    commands = []
    for step in CASES[case]:
        step(planned)
        commands.append(last(planned))
    planned.requirements.add("Unrelated")
    message = refusal_of(planned, commands[0])
    assert message.count("\n  ") == 1
    assert message.endswith(f"gsd undo {commands[1][:8]}")
    for command in reversed(commands):
        planned.history.undo(command)


def test_later_work_on_other_fields_stays(planned):
    planned.tasks.edit(T01, title="Renamed")
    renaming = last(planned)
    planned.tasks.edit(T01, description="Kept")
    planned.tasks.complete(T01)
    planned.history.undo(renaming[:6].upper())
    task = planned.show(T01)
    assert (task["title"], task["description"], task["status"]) == ("Add the table", "Kept", "complete")


def test_a_state_that_the_rules_allowed_before_may_return(planned):
    planned.tasks.complete(T01)
    planned.tasks.complete(T02)
    planned.tasks.reopen(T01)
    planned.tasks.complete(T01)
    again = last(planned)
    planned.tasks.edit(T02, title="Renamed")
    planned.history.undo(again)
    assert [planned.show(task)["status"] for task in (T01, T02)] == ["pending", "complete"]


def test_a_redo_waits_for_what_it_was_built_on_to_be_redone(planned):
    planned.milestones.add("New")
    adding = last(planned)
    planned.slices.add("M002", "Under")
    first, second = planned.history.undo()["command"], planned.history.undo(adding)["command"]
    assert refusal_of(planned, first).endswith(f"gsd undo {second[:8]}")
    planned.history.undo(second)
    planned.history.undo(first)
    assert planned.show("M002/S01")["title"] == "Under"


def test_a_bare_undo_is_the_actors_own_and_passes_over_the_rules_it_just_imported(repo, planned):
    planned.decisions.add("Mine")
    with repo.open(actor="other") as other:
        other.decisions.add("Theirs")
    repo.write(".gsd/KNOWLEDGE.md", repo.read(".gsd/KNOWLEDGE.md").replace("## Rules\n", "## Rules\n\n- Typed\n"))
    assert [entry["id"] for entry in planned.history.undo()["events"]] == ["D001"]
    assert [each["decision"] for each in planned.export()["decisions"]] == ["Theirs"]
    assert [each["text"] for each in planned.export()["rules"]] == ["Typed"]
    assert planned.decisions.add("Next") == "D003"
    with repo.open(actor="nobody") as nobody:
        assert "nobody has no command to undo" in refusal_of(nobody, None)


def test_a_bare_undo_passes_over_git_outcomes_and_a_commit_of_the_planning_files(repo, planned):
    repo.prefer('agent: {command: [sh, -c, "mkdir db; echo work > db/schema.sql"]}')
    repo.commit()
    repo.gsd("run", T01, env={"GSD_ACTOR": "tester"})
    commit = repo.git("rev-parse", "HEAD")
    assert "attempt ended: outcome passed" in [entry["text"] for entry in planned.history.log(T01)]
    undo = planned.history.undo()
    assert [entry["type"] for entry in undo["events"]] == ["task.completed"]
    assert f"git revert {commit[:12]}" in undo["git"][-1]
    planned.decisions.add("Mine")
    planned.worktrees.commit_planning()
    assert [entry["id"] for entry in planned.history.undo()["events"]] == ["D001"]


def test_what_cannot_be_undone_says_what_to_do_instead(repo, planned):
    planned.tasks.claim(T01)
    assert f"gsd task release {T01}" in refusal_of(planned, None)
    assert "only been set up" in refusal_of(planned, planned.history.log()[0]["command"])
    assert refusal_of(planned, T01).endswith(f"gsd log {T01}")
    assert "There is no command ffffffff" in refusal_of(planned, "ffffffff")
    first = planned.history.log("M001")[0]
    plan = first["command"]
    assert refusal_of(planned, str(first["position"])).endswith(f"gsd undo {plan[:8]}")
    with repo.open(actor="other") as other:
        assert f"tester has claimed {T01}" in refusal_of(other, plan)
    undo = planned.history.undo(plan)["command"]
    with pytest.raises(AlreadyDone, match=f"gsd undo {undo[:8]}"):
        planned.history.undo(plan)


def test_the_command_says_what_it_took_back_and_the_log_marks_it(repo, planned):
    planned.tasks.complete(T01, "Made it")
    assert f"{T01} completed" in repo.gsd("undo").stdout
    entries = planned.history.log(T01)
    assert [(each["type"], each["undone"]) for each in entries[1:]] == [
        ("task.completed", True),
        ("command.undone", False),
    ]
    assert planned.history.undo()["text"].startswith("redid")
    assert planned.show(T01)["summary"] == "Made it"


def test_after_a_claim_and_a_release_the_way_back_is_a_command_that_can_be_undone(planned):
    planned.decisions.add("Storage")
    planned.tasks.claim("M001/S01/T01")
    planned.tasks.release("M001/S01/T01")
    with pytest.raises(Refusal, match=r"what came before it \(D001 added") as refused:
        planned.history.undo()
    planned.history.undo(str(refused.value).split()[-1])
    assert planned.decisions.list() == []
