"""Adopting with open eyes: a dry run, a choice of commands, and the way back."""

import re
import shlex

import pytest

from git_support import dirt
from gsd_journal.engine import Refusal


def their_work(stranger):
    project = stranger.project
    project.knowledge.add("rule", "Bad")
    project.decisions.add("Theirs")
    project.milestones.add("Their milestone")
    project.slices.add("M002", "Their slice")


@pytest.fixture
def ann(team):
    team.propose(their_work)
    member = team.join("ann")
    member.said()
    return member


def follow(member, advice):
    return member.gsd(*shlex.split(advice)[1:])


def refusal(action, *arguments, **options):
    with pytest.raises(Refusal) as raised:
        action(*arguments, **options)
    return raised.value


def test_a_dry_run_lists_the_commands_and_the_ids_that_would_change_and_leaves_no_trace(ann):
    for title in ("One", "Two"):
        ann.project.requirements.add(title)
    ann.project.decisions.add("Mine")
    ann.save()
    before = ann.project.history.log(all=True), ann.project.export()
    shown = ann.gsd("adopt", "origin/pr", "--dry-run").stdout
    assert "Would adopt 4 commands" in shown and "added rule “Bad”" in shown and "D001 would become D002." in shown
    planned = ann.project.adopt("origin/pr", dry_run=True)
    assert (ann.project.history.log(all=True), ann.project.export(), dirt(ann)) == (*before, [])
    assert ann.project.adopt("origin/pr") == planned and planned.renumbered == {"D001": "D002"}


def test_a_command_is_adopted_alone_but_never_without_what_it_builds_on(team, ann):
    _, decision, milestone, slice_ = (each["command"] for each in ann.project.adopt("origin/pr", dry_run=True).adopted)
    assert ann.project.adopt("origin/pr", commands=[decision[:8]]).commands == 1
    refused = refusal(ann.project.adopt, "origin/pr", commands=[slice_])
    assert milestone[:8] in str(refused) and len(ann.project.milestones.list()) == 1
    follow(ann, *refused.next)
    ann.save()
    ann.git("push", "-q")
    ben = team.join("ben")
    assert (ben.decisions(), ben.project.show("M002/S01")["title"]) == (["Theirs"], "Their slice")
    assert (ann.rules(), ben.rules(), ann.faults(), ben.faults(), ben.project.audit().ok) == ([], [], [], [], True)


@pytest.mark.parametrize("choice", [{"commands": ["ffffffff"]}, {"actor": "nobody"}, {"all": True}])
def test_a_choice_that_makes_no_sense_adopts_nothing(ann, choice):
    assert refusal(ann.project.adopt, "origin/pr", **choice).next[0].endswith("--dry-run")
    assert (ann.rules(), ann.aside()) == ([], [])


@pytest.mark.parametrize("by", ["advice", "actor"])
def test_what_i_committed_on_their_branch_is_named_as_mine_and_comes_back_alone(ann, by):
    ann.look_at("pr")
    ann.project.decisions.add("Mine")
    ann.save()
    ann.git("switch", "-q", "main")
    said = ann.said()
    assert "That includes 1 of your own" in said and "--all" not in said
    follow(ann, re.search("gsd adopt .*", said)[0] if by == "advice" else "gsd adopt --actor ann")
    assert (ann.decisions(), ann.rules()) == (["Mine"], [])


def test_a_rule_that_they_only_typed_is_not_called_mine(team, ann):
    row = "| | | Typed | | |\n"
    team.propose(
        lambda each: (their_work(each), each.write(".gsd/KNOWLEDGE.md", each.read(".gsd/KNOWLEDGE.md") + row)), "typed"
    )
    ann.git("fetch", "-q")
    ann.look_at("typed")
    assert "Typed" in ann.rules()
    ann.git("switch", "-q", "main")
    assert "your own" not in (said := ann.said()) and said.endswith("gsd adopt --dry-run")


def test_a_bare_undo_after_an_adoption_names_the_way_back_and_takes_nothing_older(ann):
    assert "no adoption" in str(refusal(ann.project.history.undo_many, adopted=True))
    ann.project.requirements.add("Mine")
    assert "gsd undo --adopted" in ann.gsd("adopt", "origin/pr", env={"GSD_ACTOR": "ann"}).stdout
    back, _ = refusal(ann.project.history.undo).next
    follow(ann, f"{back} --yes")
    assert (ann.rules(), ann.decisions(), len(ann.project.requirements.list())) == ([], [], 1)


def test_a_bare_undo_takes_back_what_i_did_since_an_adoption(ann):
    ann.project.adopt("origin/pr")
    ann.project.requirements.add("Since")
    assert "Since" in ann.project.history.undo()["text"] and ann.rules() == ["Bad"]
