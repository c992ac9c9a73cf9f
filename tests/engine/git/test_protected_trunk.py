"""Pull requests that carry their own work, `gsd sync`, and handing a milestone over."""

import shutil
from contextlib import closing
from itertools import count

import pytest

from git_support import branches, dirt, head, killed, program
from gsd_journal.engine import Refusal
from sweeps import sampled
from team import T01, T02, Member, Team

OTHER = "M002/S01/T01"
MORE = """
milestones:
  - {title: Reports, slices: [{title: Totals, tasks: [{title: Add the sums}]}]}
  - {title: Export, depends_on: [M002], slices: [{title: Files, tasks: [{title: Write CSV}]}]}
"""


@pytest.fixture(params=["false", "true"], ids=["with documents", "journal only"])
def team(request, repo, planned):
    planned.plan(MORE)
    repo.prefer(f"git: {{isolation: worktree, journal_only: {request.param}}}\nphases: {{skip_uat: true}}")
    planned.worktrees.commit_planning()
    with closing(Team(repo)) as team:
        team.journal_only = request.param == "true"
        yield team


@pytest.fixture
def ann(team):
    return team.join("ann")


def started(member, milestone):
    return Member(member.project.milestones.start(milestone).path)


def finish_reports(member):
    place = started(member, "M002")
    place.write("sums.py", "sums\n")
    place.project.worktrees.complete_task(OTHER, "Summed")
    place.project.slices.complete("M002/S01")
    place.project.milestones.complete("M002")
    return place


def test_a_pull_request_holds_its_own_work_with_documents_of_just_that(team, ann):
    one, two = started(ann, "M001"), started(ann, "M002")
    two.project.tasks.complete(OTHER, "Other work")
    two.project.decisions.add("Other decision")
    ann.project.knowledge.add("rule", "Other rule")
    one.project.tasks.complete(T01, "Own work")
    one.project.knowledge.add("lesson", "Own lesson")
    one.project.decisions.add("Own decision")
    one.project.requirements.add("Regretted")
    ann.project.history.undo(one.project.history.log(limit=1)[0]["command"])
    ann.project.worktrees.push("M001")
    assert not ann.holds("Other", "origin/milestone/M001")
    ben = team.join("ben", "--branch", "milestone/M001")
    assert (ben.decisions(), ben.project.requirements.list()) == (["Own decision"], [])
    assert (ben.project.show(T01)["summary"], dirt(ben), ben.project.doctor()) == ("Own work", [], [])
    assert ann.holds("Own lesson", "origin/milestone/M001", ".gsd/KNOWLEDGE.md") != team.journal_only
    assert ann.project.worktrees.push("M001").commit == head(ben)


@pytest.mark.parametrize("how", ["squash", "merge"])
def test_sync_follows_the_host_with_no_commit_and_leftovers_ride_with_the_next_request(team, ann, how):
    finish_reports(ann)
    ann.project.knowledge.add("rule", "Left over")
    waiting = started(ann, "M001")
    ann.project.worktrees.push("M002")
    assert ann.project.next("M003") is None and ann.project.worktrees.sync().worktrees == []
    team.merge("milestone/M002", how)
    ann.git("fetch", "-q")
    assert "M002 is merged" in ann.said() and "worktree merge" not in ann.said()
    done = ann.json("sync")
    assert (done["moved"], [(each["name"], each["removed"]) for each in done["worktrees"]]) == (True, [("M002", True)])
    assert (head(ann), branches(ann), ann.read("sums.py")) == (
        head(team.host, "main"),
        ["main", "milestone/M001"],
        "sums\n",
    )
    assert (ann.rules(), ann.project.next("M003")["id"], ann.faults()) == (["Left over"], "M003/S01/T01", [])
    assert not ann.holds("Left over") and "merge" not in ann.said()
    waiting.git("merge", "-q", "main")
    ann.project.worktrees.push("M001")
    team.merge("milestone/M001", how)
    ann.project.worktrees.sync()
    assert ann.holds("Left over") and dirt(ann) == []
    assert team.join("ben").project.export() == ann.project.export()


def test_a_rejected_request_goes_aside_with_its_worktree(team, ann):
    spike = Member(ann.project.worktrees.add("spike"))
    spike.project.knowledge.add("rule", "Rejected")
    spike.project.milestones.add("Rejected too")
    ann.project.worktrees.push("spike")
    assert ann.rules() == ["Rejected"]
    ann.project.worktrees.remove("spike", force=True)
    assert (ann.rules(), dirt(ann), ann.faults()) == ([], [], [])
    assert not (ann.path / ".gsd/milestones/M004").exists()


def test_a_request_with_only_plans_is_seen_to_be_merged(team, ann):
    ann.project.milestones.add("Planned in the root")
    ann.project.worktrees.sync()
    ann.project.worktrees.add("plan")
    ann.project.worktrees.push("plan")
    team.merge("worktree/plan")
    assert [each.removed for each in ann.project.worktrees.sync().worktrees] == [True]
    assert ann.holds("Planned in the root") and (dirt(ann), ann.faults()) == ([], [])


def test_two_requests_conflict_on_the_host_unless_only_the_journal_is_committed(team, ann):
    for member, milestone in ((ann, "M001"), (team.join("ben"), "M002")):
        started(member, milestone).project.decisions.add(f"For {milestone}")
        member.project.worktrees.push(milestone)
    team.merge("milestone/M001")
    if team.journal_only:
        team.merge("milestone/M002")
        ann.project.worktrees.sync()
        assert ann.read(".gsd/DECISIONS.md").count("| For M00") == 2 and dirt(ann) == []
    else:
        with pytest.raises(AssertionError, match=r"DECISIONS\.md"):
            team.merge("milestone/M002")


def test_switching_journal_only_either_way_loses_nothing(team, ann):
    ben = team.join("ben")
    ann.write(".gsd/milestones/M001/sketch.md", "Mine\n")
    for wanted in (not team.journal_only, team.journal_only):
        ann.prefer(f"git: {{journal_only: {str(wanted).lower()}}}")
        ann.project.knowledge.add("rule", f"While {wanted}")
        documents = ann.documents()
        ann.save()
        ann.git("push", "-q")
        ben.project.worktrees.sync()
        tracked = [path for path in ann.git("ls-files").split() if path.startswith(".gsd") and path.endswith(".md")]
        assert (tracked == [".gsd/PREFERENCES.md", ".gsd/milestones/M001/sketch.md"]) == wanted
        for member in (ann, ben):
            assert (member.documents(), dirt(member), member.faults()) == (documents, [], [])


def test_sync_leaves_a_diverged_trunk_alone_and_its_advice_works(team, ann):
    ann.project.knowledge.add("rule", "Committed by habit")
    ann.save()
    finish_reports(ben := team.join("ben"))
    ben.project.worktrees.push("M002")
    team.merge("milestone/M002")
    with pytest.raises(Refusal, match=r"has commits that origin/main lacks") as refused:
        ann.project.worktrees.sync()
    ann.git(*refused.value.next[-1].partition(" && ")[0].split()[1:])
    ann.project.worktrees.sync()
    started(ann, "M003")
    ann.project.worktrees.push("M003")
    assert head(ann) == head(team.host, "main") and ann.holds("Committed by habit", "origin/milestone/M003")


def test_a_start_continues_the_pushed_branch_and_its_first_owner_is_not_told_to_merge(team, ann):
    place = started(ann, "M002")
    place.write("sums.py", "sums\n")
    place.project.worktrees.complete_task(OTHER, "Summed")
    ann.project.worktrees.push("M002")
    ben = team.join("ben")
    theirs = started(ben, "M002")
    assert (theirs.read("sums.py"), ben.project.show(OTHER)["summary"]) == ("sums\n", "Summed")
    theirs.project.slices.complete("M002/S01")
    theirs.project.milestones.complete("M002")
    ben.project.worktrees.push("M002")
    team.merge("milestone/M002")
    ann.git("fetch", "-q")
    assert "worktree merge" not in ann.said()
    for member in (ann, ben):
        member.project.worktrees.sync()
        assert (branches(member), member.project.doctor(), dirt(member)) == (["main"], [], [])


def test_a_milestone_that_was_planned_on_its_branch_can_be_handed_over_but_a_namesake_is_not_taken(team, ann):
    started(ann, ann.project.milestones.add("Only there"))
    ann.project.worktrees.push("M004")
    ben, cy = team.join("ben"), team.join("cy")
    assert head(started(ben, "M004")) == head(team.host, "milestone/M004")
    assert head(started(cy, cy.project.milestones.add("Another"))) == head(cy)


@pytest.mark.parametrize("by", ["gsd", "git"])
def test_a_teammates_milestone_is_waited_for_until_its_code_is_here(team, ann, by):
    finish_reports(ann)
    ann.project.worktrees.push("M002") if by == "gsd" else ann.git("push", "-q", "origin", "milestone/M002")
    ann.save()
    ann.git("push", "-q")
    ben = team.join("ben")
    assert ben.project.show("M002")["status"] == "complete" and ben.project.next("M003") is None
    early = started(ben, "M003")
    assert "waiting for M002" in early.project.status()["next_action"]
    team.merge("milestone/M002", "merge")
    ben.project.worktrees.sync()
    if by == "gsd":
        assert early.project.next() is None and "merge main" in early.project.status()["next_action"]
    early.git("merge", "-q", "main")
    assert early.project.next()["id"] == "M003/S01/T01"


def test_commands_in_a_worktree_concern_its_milestone(ann):
    started(ann, "M001")
    two = started(ann, "M002")
    assert (two.project.next(claim=True)["id"], ann.project.next()["id"]) == (OTHER, T01)
    assert (two.project.status()["milestone"]["id"], ann.project.status()["milestone"]["id"]) == ("M002", "M001")
    two.project.decisions.add("Cache")
    assert "| M002 |" in ann.read(".gsd/DECISIONS.md") and "M001" not in ann.read(".gsd/DECISIONS.md")
    two.write("one.py", "")
    two.project.worktrees.complete_task(T01)
    assert "this is M002's checkout" in two.said()


def test_a_commit_in_the_users_own_worktree_carries_what_was_done_there(team, ann, tmp_path):
    ann.git("worktree", "add", "-qb", "feature", str(tmp_path / "mine"))
    mine, before = Member(tmp_path / "mine"), head(ann)
    ann.project.requirements.add("In the root")
    mine.project.knowledge.add("rule", "In mine")
    assert mine.save() == head(mine) and mine.save() is None
    mine.write("table.sql", "")
    mine.project.worktrees.complete_task(T01, "With its code")
    assert mine.holds("In mine") and mine.holds("With its code", path=".gsd") and not mine.holds("In the root")
    assert (head(ann), dirt(mine), ann.rules()) == (before, [], ["In mine"])
    mine.git("commit", "-q", "--amend", "-m", "Reworded")
    assert mine.project.next()["id"] == T02
    ann.git("worktree", "remove", str(mine.path))
    assert (ann.rules(), ann.project.next()["id"], len(ann.project.requirements.list())) == ([], T01, 1)


@pytest.mark.parametrize("action", ["merge", "push"])
def test_a_merge_or_a_push_takes_commands_by_whose_they_are_while_the_root_looks_elsewhere(team, ann, action):
    def their_work(stranger):
        stranger.project.knowledge.add("rule", "Their rule")
        stranger.project.tasks.edit(OTHER, verify="Their command")

    team.propose(their_work)
    finish_reports(ann)
    ann.git("fetch", "-q")
    ann.git("switch", "-qf", "pr")
    getattr(ann.project.worktrees, action)("M002")
    where = "main" if action == "merge" else "origin/milestone/M002"
    assert ann.holds("Summed", where, ".gsd/journal") and not ann.holds("Their", where)


def test_work_that_builds_on_the_branch_being_looked_at_is_not_merged(team, ann):
    team.propose(lambda stranger: stranger.project.tasks.edit(OTHER, title="Their title"))
    ann.git("fetch", "-q")
    started(ann, "M002")
    ann.git("switch", "-qf", "pr")
    finish_reports(ann)
    with pytest.raises(Refusal, match="builds on 1 command by stranger"):
        ann.project.worktrees.merge("M002")
    assert head(ann, "main") == head(team.host, "main")


def test_a_local_merge_leaves_another_milestones_work_off_the_trunk(ann):
    started(ann, "M001").project.tasks.complete(T01, "Not merged yet")
    finish_reports(ann)
    ann.project.worktrees.merge("M002")
    assert ann.holds("Summed", path=".gsd") and not ann.holds("Not merged yet")
    assert (ann.project.show(T01)["status"], ann.faults()) == ("complete", [])


def test_branches_in_the_root_carry_their_own_work_too(team, ann):
    for milestone, task in (("M001", T01), ("M002", OTHER)):
        ann.project.milestones.start(milestone, isolation="branch")
        ann.write(f"{milestone}.py", "")
        ann.project.worktrees.complete_task(task, f"Work of {milestone}")
    ann.project.slices.complete("M002/S01")
    ann.project.milestones.complete("M002")
    ann.project.worktrees.push("M002")
    assert ann.holds("Work of M002", path=".gsd") and not ann.holds("Work of M001")
    team.merge("milestone/M002")
    assert ann.project.worktrees.sync().branch == "main"
    assert (head(ann), ann.project.show(T01)["status"], ann.faults()) == (head(team.host, "main"), "complete", [])


def test_a_requests_description_says_what_it_does_to_the_plan(ann, tmp_path, monkeypatch):
    program(tmp_path / "bin", monkeypatch, "gh", f'#!/bin/sh\necho "$@" > {tmp_path}/asked\necho the/pull/1\n')
    finish_reports(ann).project.knowledge.add("rule", "Ping @everyone")
    ann.project.worktrees.push("M002", pull_request=True)
    asked = (tmp_path / "asked").read_text()
    assert "### Rules and commands\n\n- `K001` `Ping @everyone` **added**" in asked and "GSD-Milestone: M002" in asked


def test_journal_only_is_switched_by_pull_request_under_a_teammates_uncommitted_work(team, ann):
    ben, wanted = team.join("ben"), not team.journal_only
    ben.project.decisions.add("Uncommitted")
    ann.prefer(f"git: {{journal_only: {str(wanted).lower()}}}")
    ann.project.worktrees.add("switch")
    ann.project.worktrees.push("switch")
    team.merge("worktree/switch")
    ben.project.worktrees.sync()
    assert bool(ben.git("ls-files", ".gsd/PROJECT.md")) != wanted
    assert "Uncommitted" in ben.read(".gsd/DECISIONS.md") and ben.faults() == []
    assert [each.removed for each in ann.project.worktrees.sync().worktrees] == [True]
    assert (dirt(ann), ann.faults()) == ([], [])


def test_what_the_host_has_merged_is_not_merged_here_again(team, ann):
    finish_reports(ann)
    ann.project.worktrees.push("M002")
    assert "worktree merge" not in ann.said()
    team.merge("milestone/M002")
    ann.git("fetch", "-q")
    with pytest.raises(Refusal, match="gsd sync"):
        ann.project.worktrees.merge("M002")


def test_neither_a_merge_of_the_trunk_nor_a_sync_is_taken_for_news_or_an_edit(team, ann):
    place = started(ann, "M001")
    finish_reports(ben := team.join("ben"))
    ben.project.worktrees.push("M002")
    team.merge("milestone/M002")
    place.git("pull", "-q", "--no-rebase", "origin", "main")
    place.project.tasks.complete(T01)
    assert (place.project.worktrees.push().name, ann.quarantined()) == ("M001", [])
    cy = team.join("cy")
    cy.said()
    team.merge("milestone/M001")
    assert cy.gsd("sync").stderr == ""


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_sync_that_is_killed_anywhere_is_finished_by_the_next(team, ann, tmp_path):
    finish_reports(ann).project.close()
    ann.project.worktrees.push("M002")
    ann.project.knowledge.add("rule", "Left over")
    team.merge("milestone/M002")
    expected = ann.project.export()
    ann.project.close()
    shutil.copytree(ann.path, tmp_path / "saved", symlinks=True)
    for number in sampled(count(1)):
        shutil.rmtree(ann.path)
        shutil.copytree(tmp_path / "saved", ann.path, symlinks=True)
        if not killed(ann.path, lambda: ann.open().worktrees.sync(), f"{number} after"):
            break
        with ann.open() as project:
            project.worktrees.sync()
            assert (head(ann), branches(ann), project.export()) == (head(team.host, "main"), ["main"], expected)
            assert [each for each in project.doctor() if each.fault] == ann.quarantined() == []
    assert number > 3


def test_sync_says_that_it_has_not_pushed(team, ann):
    assert "sends nothing" not in ann.gsd("sync").stderr
    ann.commit("Mine")
    assert "main has commits that the host lacks" in ann.gsd("sync").stderr
