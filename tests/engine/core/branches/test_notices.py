"""What gsd says as the trunk moves, and that its advice works."""

import re

import pytest

from support import Repo


def bad_rule(member):
    member.project.knowledge.add("rule", "Bad")


def follow(member, advice):
    for command in re.findall(r"gsd (undo --commit \w+|commit)", advice):
        member.gsd(*command.split(), *["--yes"] * command.startswith("undo"))


def revert(member, how="squash"):
    member.git("revert", "--no-edit", *["-m1"] * (how == "merge"), "HEAD")


@pytest.mark.parametrize("how", ["squash", "merge"])
def test_a_revert_on_the_trunk_is_told_once_with_the_undo_that_takes_it_back(team, how):
    team.propose(bad_rule)
    team.merge("pr", how)
    ann, host = team.join("ann"), team.join("host")
    merged = ann.git("rev-parse", "HEAD")
    ann.said()
    revert(host, how)
    host.git("push", "-q")
    ann.git("pull", "-q")
    assert "main has lost the journal files of 1 command" in (said := ann.said()) and said.endswith(merged[:12])
    host.git("commit", "-qm", "More", "--allow-empty")
    host.git("push", "-q")
    ann.git("pull", "-q")
    assert "has lost" not in ann.said()
    [finding] = (each for each in ann.project.doctor() if "has lost" in each.message)
    follow(ann, finding.cure)
    assert ann.project.doctor() == []
    ann.save()
    ann.git("push", "-q")
    assert ann.rules() == team.join("ben").rules() == []


def test_a_purge_is_not_taken_for_a_revert(team):
    ann = team.join("ann")
    bad_rule(ann)
    ann.save()
    ann.said()
    ann.git("reset", "-q", "--hard", "HEAD~1")
    assert "has lost" not in (said := ann.said()) and "That is your own work" in said


def test_the_audits_cure_for_a_revert_takes_the_commands_back(team):
    team.propose(bad_rule)
    team.merge("pr")
    ann = team.join("ann")
    ann.git("switch", "-qc", "revert")
    revert(ann)
    cure = ann.project.audit(base="main").findings[0].cure
    ann.git(*re.search("git (checkout .*)", cure)[1].split())
    ann.commit()
    follow(ann, cure)
    assert ann.project.audit(base="main").ok
    assert [(each["title"], each["change"]) for each in ann.project.history.review("HEAD", base="main")] == [
        ("Bad", "removed")
    ]


@pytest.mark.parametrize("fetched", [False, True])
def test_a_sync_says_nothing_that_it_takes_back(team, fetched):
    ann = team.propose(bad_rule)
    ann.said()
    team.merge("pr")
    team.propose(lambda each: each.project.decisions.add("Theirs"), "other")
    team.merge("other")
    ann.git("switch", "-q", "main")
    if fetched:
        ann.git("fetch", "-q")
    ann.project.worktrees.sync()
    assert (ann.said(), ann.rules(), ann.decisions()) == ("", ["Bad"], ["Theirs"])


def test_a_sync_still_says_what_stays_aside_and_an_adoption_does_not_say_what_it_ends(team):
    ann = team.propose(bad_rule)
    ann.said()
    ann.git("switch", "-q", "main")
    ann.project.worktrees.sync()
    assert "Set aside 1 command" in ann.said()
    ann.look_at("pr")
    ann.said()
    ann.git("switch", "-q", "main")
    ann.project.adopt("pr")
    assert ann.said() == ""


def test_a_detached_checkout_is_not_advised_to_adopt(team):
    team.propose(bad_rule)
    ann = team.join("ann")
    ann.git("checkout", "-q", "origin/pr")
    assert "This checkout brings" in (said := ann.said()) and "adopt" not in said


def test_a_teammate_is_sent_to_the_first_pull_request_and_not_to_init(repo, tmp_path):
    repo.git("clone", "-q", ".", str(tmp_path / "ben"))
    ben = Repo(tmp_path / "ben")
    assert "git pull" in ben.gsd("sync", code=1).stderr
    repo.git("switch", "-qc", "plan")
    repo.gsd("init")
    repo.gsd("milestone", "add", "First")
    repo.gsd("commit")
    ben.git("fetch", "-q")
    said = ben.gsd("diff", "main...origin/plan", code=1).stderr
    assert "gsd init" not in said
    switch, diff = re.search("git (switch .*) && gsd (.*)", said).groups()
    ben.git(*switch.split())
    assert "M001 First" in ben.gsd(*diff.split()).stdout
    repo.git("branch", "-f", "main", "plan")
    repo.git("clone", "-q", "--branch", "main", ".", str(tmp_path / "cy"))
    cy = Repo(tmp_path / "cy")
    cy.git("reset", "-q", "--hard", "HEAD~1")
    assert cy.gsd("sync", code=1).stderr.endswith("origin/main has one. To get it, run: git pull\n")
