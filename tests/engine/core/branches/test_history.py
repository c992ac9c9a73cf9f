"""What counts as git's history is rewritten, fetched, stashed and walked back."""

import json
import shutil

import pytest

from git_support import dirt, program
from gsd_journal.engine import Refusal
from gsd_journal.journal.store.codec import decode, seal
from gsd_journal.journal.sync import event_file
from team import T01, T02


@pytest.fixture
def ann(team):
    member = team.join("ann")
    member.said()
    return member


def pushed(member, *titles):
    for title in titles:
        member.project.decisions.add(title)
    member.save()
    member.git("push", "-q")


def test_a_branch_that_was_committed_and_deleted_with_no_gsd_between_does_not_land(ann):
    ann.git("switch", "-qc", "experiment")
    ann.project.decisions.add("Abandoned")
    ann.commit()
    ann.git("switch", "-q", "main")
    ann.git("branch", "-qD", "experiment")
    assert "Set aside 1 command by ann" in ann.said()
    assert (ann.decisions(), ann.aside()) == ([], ["decision.added"])


@pytest.mark.parametrize("seen", [False, True])
@pytest.mark.parametrize(
    ("change", "counts"),
    [("reset --hard HEAD~1", False), ("commit --amend -m Again", True), ("revert --no-edit HEAD", True)],
)
def test_a_reset_sets_aside_and_neither_an_amend_nor_a_revert_does(ann, seen, change, counts):
    ann.project.decisions.add("Committed")
    ann.commit()
    if seen:
        ann.project.status()
    ann.git(*change.split())
    assert ann.decisions() == ["Committed"] * counts


@pytest.mark.parametrize("away", ["stash -u", "clean -fd"])
def test_a_stash_or_a_clean_carries_nothing(ann, away):
    ann.project.decisions.add("Uncommitted")
    ann.git(*away.split())
    assert (ann.decisions(), ann.aside()) == (["Uncommitted"], [])


@pytest.mark.parametrize("options", [["-u"], []])
def test_a_write_does_not_trap_a_stash(ann, options):
    ann.project.decisions.add("Before")
    ann.project.milestones.add("Before")
    ann.write("README.md", "My work\n")
    ann.git("stash", "-q", *options)
    ann.project.decisions.add("Meanwhile")
    ann.project.slices.add("M002", "Meanwhile")
    assert "A stash holds" in ann.said()
    ann.git("stash", "pop", "-q")
    assert ann.decisions() == ["Before", "Meanwhile"] and ann.read("README.md") == "My work\n"
    assert "Meanwhile" in ann.read(".gsd/DECISIONS.md") and "Meanwhile" in ann.read(
        ".gsd/milestones/M002/M002-ROADMAP.md"
    )
    assert ann.faults() == []


def test_a_commit_of_the_plan_does_not_wait_for_a_stash(ann):
    ann.project.decisions.add("Before")
    ann.git("stash", "-q")
    ann.project.decisions.add("Meanwhile")
    ann.save()
    assert ann.holds("Meanwhile", path=".gsd/DECISIONS.md") and ann.faults() == []


def test_a_fetch_counts_but_dirties_nothing_and_offers_no_work_that_needs_its_code(team, ann):
    ben = team.join("ben")
    ben.project.worktrees.complete_task(T01, "Ben's summary")
    ben.git("push", "-q")
    ann.git("fetch", "-q")
    assert "origin/main brings 1 command by ben" in ann.said()
    assert (ann.project.show(T01)["status"], ann.project.next(), dirt(ann), ann.save()) == ("complete", None, [], None)
    assert "gsd sync" in ann.project.status()["next_action"]
    ann.project.requirements.add("Unrelated")
    ann.git("pull", "-q", "--ff-only")
    assert (ann.project.next()["id"], ann.faults()) == (T02, [])


def test_a_document_that_tells_of_fetched_commands_is_committed_with_them(team, ann):
    pushed(team.join("ben"), "Ben's")
    ann.git("fetch", "-q")
    ann.project.decisions.add("Ann's")
    ann.save()
    assert ann.holds("Ben's", path=".gsd/DECISIONS.md") and ann.holds("Ben's", path=".gsd/journal")


def test_a_force_push_takes_away_with_no_file_moving_even_from_a_copy_in_the_checkout(team, ann):
    ben = team.join("ben")
    pushed(ben, "Purged")
    ann.git("fetch", "-q")
    ann.project.decisions.add("Kept")
    assert "Purged" in ann.read(".gsd/DECISIONS.md")
    ben.git("push", "-qf", "origin", "HEAD~1:main")
    ann.git("fetch", "-q")
    assert ann.decisions() == ["Kept"]
    ann.commit()
    assert ann.holds("Kept") and not ann.holds("Purged")


def test_a_kept_branch_counts_what_is_pulled_into_it_until_it_is_deleted(team, ann):
    team.propose(lambda stranger: stranger.project.decisions.add("Pulled"))
    place = type(ann)(ann.project.worktrees.add("spike"))
    place.git("pull", "-q", "--no-rebase", "origin", "pr")
    assert ann.decisions() == ["Pulled"]
    ann.git("pack-refs", "--all")
    assert ann.decisions() == ["Pulled"]
    ann.git("worktree", "remove", str(place.path))
    ann.git("branch", "-qD", "worktree/spike")
    assert ann.decisions() == [] and "Pulled" not in ann.read(".gsd/DECISIONS.md")


def test_nothing_goes_aside_while_a_rebase_is_paused(team, ann):
    ann.git("switch", "-qc", "side")
    ann.write("README.md", "Ours\n")
    ann.commit()
    ann.project.decisions.add("Not yet replayed")
    ann.save()
    ann.git("switch", "-q", "main")
    ann.write("README.md", "Theirs\n")
    ann.commit()
    ann.git("switch", "-q", "side")
    assert not ann.tries("rebase", "main")
    assert ann.decisions() == ["Not yet replayed"]
    ann.git("rebase", "--abort")
    ann.git("switch", "-q", "main")
    assert ann.decisions() == []


def test_the_outcome_of_a_step_counts_wherever_its_request_does(ann):
    ann.project.worktrees.complete_task(T01)
    ann.git("switch", "-qc", "side")
    ann.project.decisions.add("Which takes the outcome along")
    ann.commit()
    ann.git("switch", "-q", "main")
    assert "pending" not in ann.said()
    assert ann.aside() == ["decision.added"] and ann.project.recover() == []


def test_branches_that_interleave_in_one_stream_leave_no_notice_and_no_fault(team, ann):
    ann.git("switch", "-qc", "side")
    ann.project.requirements.add("Between")
    ann.save()
    ann.git("switch", "-q", "main")
    pushed(ann, "After")
    ben = team.join("ben")
    assert (ben.said(), ben.decisions(), ben.project.doctor()) == ("", ["After"], [])


def test_an_event_that_is_aside_yields_its_place_and_has_no_say_in_the_clock(team, ann):
    ben = team.join("ben")
    pushed(ben, "First")
    ann.git("pull", "-q")
    ben.project.decisions.add("Real")
    [file] = [path for path in (ben.path / ".gsd/journal/events").iterdir() if "Real" in path.read_text()]
    real = [decode(line) for line in file.read_bytes().splitlines()[:-1]]
    forged = [seal(each._replace(clock=10**9, actor="forger"))[1] for each in real]
    team.propose(lambda stranger: stranger.write(".gsd/journal/events/x.jsonl", event_file.encode(forged)))
    ann.git("fetch", "-q")
    ann.look_at("pr")
    pushed(ben)
    ann.git("switch", "-q", "main")
    ann.git("pull", "-q")
    assert [each["actor"] for each in ann.project.history.log(type="decision")] == ["ben", "ben"]
    assert ann.project.adopt(all=True).commands == 0
    ann.project.decisions.add("Mine")
    ann.save()
    assert not ann.holds('"clock":100000') and ann.faults() == []


def test_a_branch_cannot_name_itself_the_trunk(team, ann):
    team.propose(lambda each: (each.project.decisions.add("Theirs"), each.prefer("git: {main_branch: pr}")))
    for member in (ann, team.join("ben", "--branch", "pr")):
        member.git("fetch", "-q")
        member.git("switch", "-q", "pr")
        assert "the trunk is still main" in member.said()
        member.look_at("main")
        assert (member.project.trunk(), member.decisions()) == ("main", [])


@pytest.mark.parametrize("word", ["command", "edit", "trunk's preferences"])
def test_the_user_or_the_trunk_changes_the_trunk(team, ann, word):
    ann.git("branch", "develop")
    if word == "command":
        assert ann.json("trunk", "develop") == {"trunk": "develop"}
    else:
        ann.prefer("git: {main_branch: develop}")
    if word == "trunk's preferences":
        ann.commit()
    assert ann.project.trunk() == "develop"
    ann.git("clean", "-qfdX")
    assert ann.project.trunk() == "develop"
    with pytest.raises(Refusal, match="no branch"):
        ann.project.trunk("nowhere")


def test_the_trunk_is_found_without_a_default_and_a_shallow_clone_of_a_branch_has_none(team):
    team.propose(lambda stranger: stranger.project.decisions.add("Theirs"))
    team.host.git("branch", "-m", "main", "mainline")
    ann, ben = team.join("ann"), team.join("ben", "--depth=1", "--branch", "pr")
    ann.git("remote", "set-head", "origin", "--delete")
    ann.look_at("pr")
    assert (ann.project.trunk(), ben.project.trunk(), ben.decisions()) == ("mainline", None, ["Theirs"])


def test_a_read_starts_no_git_once_it_has_seen_the_last_change(team, ann, tmp_path, monkeypatch):
    team.propose(lambda stranger: stranger.project.decisions.add("Theirs"))
    ann.project.milestones.start("M001", isolation="worktree")
    ann.git("fetch", "-q")
    ann.git("switch", "-q", "pr")
    ann.gsd("status")
    program(
        tmp_path / "bin",
        monkeypatch,
        "git",
        f'#!/bin/sh\necho "$@" >> {tmp_path}/ran\nexec {shutil.which("git")} "$@"\n',
    )
    for command in ("status", "next", "log"):
        ann.gsd(command)
    assert not (tmp_path / "ran").exists()


def test_a_task_that_two_clones_finished_keeps_both_summaries(team, ann):
    ben = team.join("ben")
    for member in (ann, ben):
        member.project.tasks.complete(T01, f"The way of {member.path.name}")
        member.save()
    ben.git("push", "-q")
    ann.git("pull", "-q", "--rebase")
    assert f"Two clones both finished {T01}" in ann.said()
    for text in (ann.read(".gsd/milestones/M001/T01-SUMMARY.md"), json.dumps(ann.project.show(T01))):
        assert (text.count("The way of ann"), text.count("The way of ben")) == (1, 1)
    assert [each.fault for each in ann.project.doctor() if T01 in each.message] == [False]
    ann.project.tasks.reopen(T01)
    ann.project.tasks.complete(T01, "Agreed")
    assert ann.project.doctor() == []


def test_a_project_that_is_begun_on_a_branch_for_review_has_the_hosts_trunk(repo, tmp_path):
    repo.git("clone", "-q", "--bare", ".", str(tmp_path / "host.git"))
    repo.git("remote", "add", "origin", str(tmp_path / "host.git"))
    repo.git("push", "-q", "origin", "main")
    repo.git("switch", "-qc", "plan")
    repo.gsd("init")
    assert repo.gsd("trunk").stdout == "main\n"
