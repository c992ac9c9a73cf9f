import json
import subprocess
from contextlib import suppress
from random import Random

import pytest

from actions import NAMES, act
from git_support import Shop
from gsd_journal.domain.history.undo import Undone
from gsd_journal.engine import AlreadyDone, Refusal
from gsd_journal.journal.store.event_log import Log
from old_projects import faults

T01, T02, T03 = "M001/S01/T01", "M001/S01/T02", "M001/S02/T03"


@pytest.fixture
def bot(repo, planned):
    with repo.open(actor="bot") as project:
        yield project


def last(project):
    return project.history.log(limit=1)[0]["command"]


def head(project):
    return project.history.log(limit=1)[0]["position"]


def undo_bot(project, since=0, **options):
    return project.history.undo_many(actor="bot", since=since, **options)


def ids(commands):
    return [each["command"] for each in commands]


def decisions(project):
    return [each["decision"] for each in project.decisions.list()]


def refused(project, **asked):
    before = project.history.log()
    with pytest.raises(Refusal) as refusal:
        project.history.undo_many(**asked)
    assert project.history.log() == before
    return refusal.value


def follow(place, lines):
    subprocess.run(["sh", "-c", "\n".join(lines)], cwd=place.path, check=True, capture_output=True)


def test_an_actors_commands_go_as_one_and_one_undo_brings_them_back(repo, planned, bot):
    bot.decisions.add("Earlier")
    before, since = planned.export(), head(planned)
    bot.milestones.add("Night")
    with repo.open(actor="Bot/worker-1") as worker:
        worker.slices.add("M002", "Under")
        worker.tasks.complete(T01)
    after, finished = planned.export(), head(planned)

    undo = undo_bot(planned, since)
    assert planned.export() == before
    undone = head(planned)
    assert {entry["command"] for entry in planned.history.log(since=finished)} == {undo["command"]}
    assert [entry["type"] for entry in planned.history.log(T01)][-2:] == ["task.completed", "command.undone"]

    redo = planned.history.undo()
    assert redo["text"].startswith("redid 3 commands: M002 added milestone") and len(redo["events"]) == 3
    assert planned.export() == after
    assert planned.history.log(T01)[-1]["command"] == redo["command"]
    assert (planned.export(at=undone), planned.export(at=finished)) == (before, after)
    assert planned.history.undo()["text"].startswith("undid 3 commands")
    planned.replay()
    assert planned.export() == before and faults(planned) == []


def test_others_work_between_is_kept_also_where_the_actor_then_wrote_over_it(planned, bot):
    bot.decisions.add("First")
    planned.tasks.edit(T01, title="Theirs")
    added = planned.tasks.add("M001/S01", "Theirs too")
    bot.tasks.edit(T01, title="Ours")
    bot.tasks.complete(added)
    planned.tasks.edit(T01, estimate="2h")
    undo = undo_bot(planned)
    assert len(undo["undone"]) == 3
    assert (planned.show(T01)["title"], planned.show(T01)["estimate"]) == ("Theirs", "2h")
    assert planned.show(added)["status"] == "pending"
    planned.history.undo(undo["command"])
    assert planned.show(T01)["title"] == "Ours"


def test_an_end_keeps_what_the_actor_did_afterwards(planned, bot):
    bot.decisions.add("Night")
    morning = head(planned)
    bot.decisions.add("Morning")
    undo_bot(planned, until=morning)
    assert decisions(planned) == ["Morning"]


def test_work_that_depends_on_them_is_named_and_can_go_too(planned, bot):
    before = planned.export()
    bot.milestones.add("Night")
    planned.slices.add("M002", "Between")
    between = last(planned)
    bot.tasks.add("M002/S01", "On that")
    planned.tasks.edit("M002/S01/T01", title="Later")
    later, after = last(planned), planned.export()

    assert ids(undo_bot(planned, dry_run=True)["dependents"]) == [later, between]
    refusal = refused(planned, actor="bot", since=0)
    assert refusal.next == [f"gsd undo {later[:8]}"]
    assert between[:8] in str(refusal) and "--with-dependents" in str(refusal)
    undo = undo_bot(planned, with_dependents=True)
    assert (len(undo["undone"]), ids(undo["dependents"])) == (4, [later, between])
    assert planned.export() == before
    planned.history.undo()
    assert planned.export() == after


def test_only_the_work_after_a_command_is_said_to_depend_on_it(planned, bot):
    bot.decisions.add("First")
    planned.tasks.complete(T01)
    bot.tasks.complete(T02)
    planned.slices.complete("M001/S01")
    assert ids(undo_bot(planned, dry_run=True)["dependents"]) == [last(planned)]


def test_a_redo_is_not_held_up_by_work_that_was_there_before_the_undo(planned, bot):
    bot.tasks.complete(T01)
    bot.tasks.complete(T02)
    planned.milestones.park("M001")
    after = planned.export()
    planned.history.undo(undo_bot(planned)["command"])
    assert planned.export() == after


def test_undos_among_them_are_as_if_they_had_not_run(planned, bot):
    planned.decisions.add("Theirs")
    theirs = last(planned)
    bot.decisions.add("Regretted")
    bot.history.undo()
    bot.decisions.add("Redone")
    bot.history.undo()
    bot.history.undo()
    bot.history.undo(theirs)
    bot.decisions.add("Undone by another")
    planned.history.undo(last(planned))
    assert decisions(planned) == ["Redone"]

    undo = undo_bot(planned)
    assert decisions(planned) == ["Theirs"]
    assert sorted(each["reason"] for each in undo["left"]) == ["already-undone"] * 2 + ["cancels-out"] * 3
    assert planned.history.undo()["text"].startswith("undid 1 command and redid 1 command")
    assert decisions(planned) == ["Redone"]


def test_a_command_stays_undone_when_the_undo_that_took_it_along_with_others_goes(planned, bot):
    planned.decisions.add("Theirs")
    bot.decisions.add("Ours")
    planned.worktrees.commit_planning()
    bot.history.undo_many(commit="HEAD")
    undo_bot(planned)
    assert decisions(planned) == ["Theirs"]


def test_asking_twice_changes_nothing_more(planned, bot):
    bot.decisions.add("One")
    bot.decisions.add("Two")
    undo_bot(bot)
    assert isinstance(refused(bot, actor="bot", since=0), AlreadyDone)


def test_facts_and_the_irreversible_are_left_and_named(repo, planned):
    planned.tasks.claim(T01)
    planned.tasks.release(T01)
    undo = planned.history.undo_many(actor="tester", since=0)
    assert [each["reason"] for each in undo["left"]] == ["fact", "fact", "irreversible"]
    assert planned.export()["milestones"] == []


def test_a_unit_that_another_holds_is_not_taken_from_under_them(planned, bot):
    task = bot.tasks.add("M001/S01", "Night")
    bot.decisions.add("Too")
    bot.tasks.claim(task)
    assert refused(planned, actor="bot", since=0).next == [f"gsd task release {task} --force"]


def test_a_claim_that_holds_again_is_pointed_out(planned, bot):
    bot.tasks.claim(T01)
    bot.tasks.complete(T01)
    undo_bot(planned)
    assert f"gsd task release {T01} --force" in planned.notices()[-1]


def test_what_is_recorded_while_the_plan_is_shown_is_not_undone_unseen(planned, bot):
    bot.milestones.add("Night")
    with pytest.raises(Refusal, match="meanwhile"):
        undo_bot(planned, approve=lambda plan: planned.slices.add("M002", "Just now"))
    planned.history.undo()
    undo_bot(planned, approve=lambda plan: bot.decisions.add("Just now"))
    assert decisions(planned) == ["Just now"] and len(planned.export()["milestones"]) == 1


@pytest.mark.parametrize(
    ("asked", "code"),
    [
        ({"actor": "tester"}, "invalid"),
        ({"since": 0}, "invalid"),
        ({"actor": "test", "since": 0}, "not-found"),
        ({"actor": "", "since": 0}, "not-found"),
        ({"commit": "--all"}, "not-found"),
        ({"commit": "HEAD"}, "not-found"),
    ],
)
def test_a_choice_that_is_vague_or_empty_is_refused_with_a_next_command(planned, asked, code):
    refusal = refused(planned, **asked)
    assert refusal.code == code and refusal.next


@pytest.mark.parametrize("seed", range(4))
def test_any_stretch_of_history_can_be_taken_back_and_redone(planned, bot, seed):
    random = Random(seed)
    for _ in range(15):
        act(planned, random)
    before, since = planned.export(), head(planned)
    for _ in range(40):
        act(bot, random, random.choice([*NAMES, "undo", "undo"]))
    after = planned.export()
    undo = undo_bot(bot, since)
    assert planned.export() == before
    planned.history.undo(undo["command"])
    assert planned.export() == after and faults(planned) == []


@pytest.mark.parametrize("seed", range(4))
def test_interleaved_work_is_left_sound_and_can_be_redone(planned, bot, seed):
    random = Random(seed)
    for _ in range(50):
        act(random.choice([planned, bot]), random, random.choice([name for name in NAMES if "claim" not in name]))
    for claim in planned.history.log(type="claimed"):
        with suppress(Refusal):
            planned.tasks.release(claim["id"], force=True)
    after = planned.export()
    undo = undo_bot(planned, with_dependents=True)
    assert faults(planned) == []
    for milestone in planned.export()["milestones"]:
        for parent in (each for each in milestone["slices"] if each["status"] == "complete"):
            assert {task["status"] for task in parent["tasks"]} <= {"complete", "skipped"}
    planned.history.undo(undo["command"])
    assert planned.export() == after


def test_the_undos_are_not_read_again_for_each_command(planned, bot, monkeypatch):
    readings, read = [], Log.undos
    monkeypatch.setattr(Log, "undos", lambda log: readings.append(1) or read(log))
    counts = []
    for size in (2, 20):
        since = head(planned)
        for number in range(size):
            bot.decisions.add(f"Number {number}")
        readings.clear()
        undo_bot(planned, since)
        counts.append(len(readings))
    assert counts[0] == counts[1]


def test_a_merge_brings_what_it_adds_to_its_first_parent_and_its_revert_is_given(team):
    def work(stranger):
        stranger.project.decisions.add("One")
        stranger.commit()
        stranger.project.decisions.add("Two")
        stranger.write("theirs.txt", "code\n")

    ann = team.join("ann")
    team.propose(work)
    ann.project.knowledge.add("rule", "Mine")
    ann.save()
    ann.git("push", "-q")
    team.merge("pr", "merge")
    ann.git("pull", "-q")
    undo = ann.project.history.undo_many(commit="HEAD")
    assert (ann.decisions(), ann.rules()) == ([], ["Mine"])
    follow(ann, undo["git"])
    assert not (ann.path / "theirs.txt").exists() and ann.faults() == []
    ann.git("push", "-q")
    bob = team.join("bob")
    assert bob.project.export() == ann.project.export()
    bob.project.history.undo(undo["command"])
    assert bob.decisions() == ["One", "Two"]


def test_a_commit_that_only_repacks_events_brings_nothing(repo, planned):
    repo.commit()
    planned.decisions.add("Kept")
    repo.commit()
    files = sorted((repo.path / ".gsd/journal/events").glob("*.jsonl"))
    lines = [line for file in files for line in file.read_text().splitlines()[:-1]]
    for file in files:
        file.unlink()
    trailer = json.dumps({"format": 1, "events": len(lines)})
    repo.write(".gsd/journal/events/2026-01-01-0123456789abcdef.jsonl", "\n".join([*lines, trailer, ""]))
    repo.commit("Pack")
    assert refused(planned, commit="HEAD").code == "not-found"
    assert planned.history.undo_many(commit="HEAD~1")["git"] == []
    assert decisions(planned) == []


def test_an_actor_narrows_a_commit_that_mixed_a_strangers_commands_with_ones_own(repo, planned, bot):
    repo.commit()
    bot.decisions.add("Rejected")
    planned.decisions.add("Mine")
    repo.write("mine.txt", "code\n")
    repo.commit()
    bot.decisions.add("Later")
    assert planned.history.undo_many(commit="HEAD", actor="bot")["git"] == []
    assert decisions(planned) == ["Mine", "Later"]


def test_where_a_shallow_clone_ends_is_not_taken_for_the_first_commit(team):
    ann = team.join("ann", "--depth", "1")
    assert refused(ann.project, commit="HEAD").next == ["git fetch --deepen=1"]


def test_it_goes_aside_with_the_branch_whose_commands_it_takes_back(team):
    team.propose(lambda stranger: [stranger.project.decisions.add(text) for text in ("One", "Two")])
    ann = team.join("ann")
    ann.look_at("pr")
    ann.project.history.undo_many(commit="HEAD")
    ann.git("restore", ".")
    ann.look_at("main")
    assert ann.aside().count("command.undone") == 2
    assert [each["reason"] for each in ann.project.history.undo_many(commit="pr", dry_run=True)["left"]] == [
        "aside"
    ] * 2
    ann.look_at("pr")
    assert (ann.decisions(), ann.aside()) == ([], [])


def test_it_rides_in_the_pull_request_of_the_work_that_it_takes_back(repo, planned, bot):
    shop = Shop.of(repo, planned, milestones=())
    place = shop.start()
    bot.tasks.complete(T01)
    bot.tasks.edit(T02, title="Night")
    undo_bot(planned)
    place.gsd("commit")
    assert planned.export(at="milestone/M001") == planned.export()
    assert place.git("grep", "-h", "command.undone", "HEAD", "--", ".gsd/journal").count("\n") == 1


def test_a_release_that_knows_only_single_undos_is_told_to_upgrade(team, monkeypatch):
    ann = team.join("ann")
    ann.project.decisions.add("Alone")
    ann.project.history.undo()
    ann.save()
    assert not ann.holds('"format":2') and not ann.holds('"schema":2')
    since = head(ann.project)
    ann.project.decisions.add("One")
    ann.project.decisions.add("Two")
    ann.project.history.undo_many(actor="ann", since=since)
    ann.save()
    ann.git("push", "-q")
    assert ann.holds('"format":2')
    monkeypatch.setattr(Undone, "schema_version", 1)
    with pytest.raises(Refusal, match="newer gsd-journal"):
        team.join("bob").project.decisions.add("Unaware")


def test_the_reverts_take_back_a_runs_commits_latest_first_and_keep_others(repo, planned, bot):
    repo.commit()
    for task, text in ((T01, "one\n"), (T02, "two\n")):
        repo.write("night.txt", text)
        repo.gsd("task", "complete", task, "--commit", env={"GSD_ACTOR": "bot"})
        repo.write(f"kept-{text.strip()}.txt", text)
        repo.commit()
    follow(repo, undo_bot(planned)["git"])
    assert sorted(path.name for path in repo.path.glob("*.txt")) == ["kept-one.txt", "kept-two.txt"]
    assert planned.show(T01)["status"] == "pending" and faults(planned) == []


@pytest.mark.parametrize("merged", [False, True])
def test_work_on_a_branch_is_reverted_there_or_else_by_its_merge_alone(repo, planned, merged):
    place, as_bot = Shop.of(repo, planned, milestones=()).start(), {"env": {"GSD_ACTOR": "bot"}}
    for task in (T01, T02, T03):
        place.write(f"{task[-3:]}.txt", "code\n")
        place.gsd("task", "complete", task, "--commit", **as_bot)
        if task != T01:
            place.gsd("slice", "complete", task[:-4], **as_bot)
    if merged:
        place.gsd("milestone", "complete", "M001", **as_bot)
        repo.gsd("worktree", "merge", "M001", **as_bot)
    assert len(list((repo if merged else place).path.glob("*.txt"))) == 3
    lines = undo_bot(planned)["git"]
    assert sum("git revert" in line for line in lines) == (1 if merged else 3)
    follow(repo, lines)
    assert list((repo if merged else place).path.glob("*.txt")) == []


def test_the_advised_revert_takes_along_nothing_that_is_staged(repo, planned):
    repo.write("made.txt", "code\n")
    repo.gsd("task", "complete", T01, "--commit", env={"GSD_ACTOR": "bot"})
    lines = undo_bot(planned)["git"]
    repo.write("mine.txt", "half done\n")
    repo.git("add", "mine.txt")
    with pytest.raises(subprocess.CalledProcessError) as stopped:
        follow(repo, lines)
    assert b"mine.txt" in stopped.value.stdout and repo.git("status", "--short") == "A  mine.txt"
    repo.git("reset", "-q")
    follow(repo, lines)
    assert not (repo.path / "made.txt").exists() and repo.git("status", "--short") == "?? mine.txt"


def test_the_command_shows_its_plan_and_needs_consent(repo, planned, bot):
    bot.decisions.add("Red \x1b[31m\nalert")
    bot.tasks.complete(T01)
    asking, before = ("undo", "--actor", "bot", "--since", "today"), planned.history.log()
    shown = repo.gsd(*asking, code=1)
    assert "To undo, 2 commands:" in shown.stdout and "\x1b" not in shown.stdout and "--yes" in shown.stderr
    assert repo.json(*asking, code=1)["error"]["code"] == "needs-consent"
    assert repo.json(*asking, "--dry-run")["command"] is None
    repo.gsd("undo", last(planned), "--dry-run", code=2)
    repo.gsd("undo", "--dry-run", code=1)
    assert planned.history.log() == before
    assert repo.json(*asking, "--yes")["command"] == last(planned)
    assert repo.gsd("undo").stdout.startswith("Redid 2 commands:")
