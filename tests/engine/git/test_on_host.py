"""What a team meets on the host: dropped requests, names that are taken, and branches that move there."""

import subprocess
from contextlib import closing

import pytest

from git_support import branches, head, program
from gsd_journal.engine import Refusal
from team import T01, Member, Team


@pytest.fixture
def team(repo, planned):
    repo.prefer("git: {isolation: worktree}\nphases: {skip_uat: true}")
    planned.worktrees.commit_planning()
    with closing(Team(repo)) as team:
        yield team


@pytest.fixture
def ann(team):
    return team.join("ann")


@pytest.fixture
def asked(tmp_path, monkeypatch):
    program(tmp_path / "bin", monkeypatch, "gh", f'#!/bin/sh\necho "$@" > {tmp_path}/asked\necho the/pull/1\n')
    return tmp_path / "asked"


def started(member, milestone):
    return Member(member.project.milestones.start(milestone).path)


def with_code(member, milestone, name, text="one\n"):
    place = started(member, milestone)
    place.write(name, text)
    place.commit(name)
    return place


def follow(member, *commands):
    for command in commands:
        subprocess.run(command, shell=True, cwd=member.path, check=True, capture_output=True)


def advice(said, about):
    [line] = (line for line in said.splitlines() if about in line)
    return line.rpartition(": ")[2]


def merge_and_keep(team, branch):
    tip = head(team.host, branch)
    team.merge(branch)
    team.host.git("branch", branch, tip)


@pytest.mark.parametrize("how", ["gsd", "gsd after a sync", "git"])
def test_what_only_rode_along_outlasts_a_dropped_branch_and_rides_with_the_next(team, ann, how):
    ann.project.decisions.add("Keep")
    ann.project.worktrees.sync()
    spike = Member(ann.project.worktrees.add("spike"))
    spike.project.knowledge.add("rule", "Rejected")
    assert "takes along 1 command by ann" in ann.gsd("worktree", "push", "spike").stderr
    if how == "git":
        follow(ann, f"git worktree remove {spike.path}", "git branch -D worktree/spike")
    else:
        if "sync" in how:
            ann.project.worktrees.sync()
        ann.project.worktrees.remove("spike", force=True)
    assert (ann.decisions(), ann.rules()) == (["Keep"], [])
    started(ann, "M001")
    ann.project.worktrees.push("M001")
    team.merge("milestone/M001")
    ben = team.join("ben")
    assert (ben.decisions(), ben.rules()) == (["Keep"], [])
    ann.project.worktrees.sync()
    ann.project.worktrees.remove("M001", force=True)
    team.host.git("update-ref", "refs/heads/main", "main~1")
    follow(ann, "git fetch", "git reset --hard origin/main")
    assert ann.decisions() == []


@pytest.mark.parametrize("isolation", ["worktree", "branch"])
def test_a_dropped_milestone_branch_takes_its_work_and_leaves_its_plan(ann, isolation):
    ann.project.tasks.edit(T01, title="Planned before")
    ann.project.decisions.add("Keep")
    ann.project.worktrees.sync()
    place = Member(ann.project.milestones.start("M001", isolation=isolation).path)
    place.write("table.sql", "")
    place.project.worktrees.complete_task(T01, "Rejected")
    ann.project.worktrees.push("M001")
    ann.project.worktrees.remove("M001", force=True)
    task = ann.project.show(T01)
    assert (task["title"], task["status"], ann.decisions()) == ("Planned before", "pending", ["Keep"])
    assert ann.faults() == []


@pytest.mark.parametrize("fetched", [True, False], ids=["after a sync", "before it"])
def test_two_milestones_that_had_one_id_keep_apart_on_the_host(team, ann, asked, fetched):
    ben = team.join("ben")
    ben.project.milestones.add("Ben's")
    if not fetched:
        with_code(ben, "M002", "ben.py")
    for title in ("One", "Two"):
        ann.project.decisions.add(title)
    ann.project.milestones.add("Ann's")
    ann.save()
    ann.git("push", "-q")
    with_code(ann, "M002", "ann.py")
    ann.project.worktrees.push("M002")
    assert "take it in" not in ben.gsd("sync").stderr
    if fetched:
        with_code(ben, "M002", "ben.py")
    own = ben.project.worktrees.push("M002", pull_request=True).branch
    assert own != "milestone/M002" and f"--head {own} " in asked.read_text()
    assert ben.project.worktrees.push("M002").branch == own
    theirs = with_code(ben, "M003", "more.py")
    assert sorted(path.name for path in theirs.path.glob("*.py")) == ["ann.py", "more.py"]
    assert ben.project.worktrees.push("M003").branch == "milestone/M002"
    cy = team.join("cy")
    assert cy.project.show("M002")["title"] == "Ann's" and (started(cy, "M002").path / "more.py").exists()


@pytest.mark.parametrize("command", [("sync",), ("milestone", "start", "M001"), ("worktree", "push", "M001")])
def test_a_milestone_that_is_handed_back_says_how_to_take_the_work_in(team, ann, command):
    started(ann, "M001")
    ann.project.worktrees.push("M001")
    with_code(ben := team.join("ben"), "M001", "ben.py").project.tasks.complete(T01, "By Ben")
    ben.project.worktrees.push("M001")
    if "start" in command:
        ann.git("fetch", "-q")
    follow(ann, advice(ann.gsd(*command, code=None).stderr, "M001 lacks here"))
    assert ann.project.show(T01)["summary"] == "By Ben" and "lacks here" not in ann.gsd("sync").stderr
    assert ann.project.worktrees.push("M001").branch == "milestone/M001"


@pytest.mark.parametrize("earlier", ["merged", "a teammate's"])
def test_planning_is_sent_although_the_host_has_a_branch_of_that_name(team, ann, asked, earlier):
    def send(member, title):
        member.project.decisions.add(title)
        member.project.worktrees.sync()
        member.project.worktrees.add("plan")
        return member.project.worktrees.push("plan", pull_request=True).branch

    send(ann if earlier == "merged" else team.join("ben"), "One")
    first = head(team.host, "worktree/plan")
    if earlier == "merged":
        merge_and_keep(team, "worktree/plan")
    second = send(ann, "Two")
    assert head(team.host, "worktree/plan") == first and f"--head {second} " in asked.read_text()
    team.merge(second)
    assert [each.removed for each in ann.project.worktrees.sync().worktrees] == [True] and ann.holds("Two")


def test_a_refused_push_is_to_be_run_again_as_it_was_asked(team, ann):
    started(ann, "M001")
    team.host.write("hooks/pre-receive", "#!/bin/sh\necho closed today; exit 1\n")
    (team.host.path / "hooks/pre-receive").chmod(0o755)
    with pytest.raises(Refusal, match="closed today") as refused:
        ann.project.worktrees.push("M001", pull_request=True)
    assert list(refused.value.next) == ["gsd worktree push M001 --pr"]


def test_an_empty_branch_gets_no_request_and_is_not_taken_for_merged(ann, asked):
    ann.project.decisions.add("Not synced")
    ann.project.worktrees.add("plan")
    with pytest.raises(Refusal, match=r"no pull request was opened.*1 command by ann") as refused:
        ann.project.worktrees.push("plan", pull_request=True)
    assert not asked.exists()
    follow(ann, *refused.value.next)
    assert "Not synced" in asked.read_text()
    ann.project.decisions.add("Later")
    assert "leaves out 1 command by ann" in ann.gsd("worktree", "push", "plan").stderr


@pytest.mark.parametrize("went_on", [False, True], ids=["at once", "after more work"])
def test_a_milestone_that_was_merged_early_is_told_how_to_go_on(team, ann, went_on):
    with_code(ann, "M001", "x.py")
    ann.project.worktrees.push("M001")
    merge_and_keep(team, "milestone/M001")
    if went_on:
        with_code(ann, "M001", "x.py", "two\n")
    follow(ann, advice(ann.gsd("sync").stderr, "would conflict"))
    assert ann.gsd("sync").stderr == ""
    with_code(ann, "M001", "x.py", "three\n")
    team.merge(ann.project.worktrees.push("M001").branch)
    assert team.host.git("show", "main:x.py") == "three"


@pytest.mark.parametrize("merged_here", [False, True])
def test_a_closeout_offers_a_review_and_a_local_merge_can_still_have_one(team, ann, asked, merged_here):
    place = with_code(ann, ann.project.milestones.add("Small"), "x.py")
    review = advice(place.gsd("milestone", "complete", "M002").stderr, "deferred")
    if merged_here:
        ann.project.worktrees.merge("M002")
        review = advice(ann.gsd("sync").stderr, "protected")
    follow(ann, review)
    [branch] = set(branches(team.host)) - {"main"}
    assert team.host.git("show", f"{branch}:x.py") == "one" and asked.exists() != merged_here


def test_an_adoption_that_was_undone_on_a_branch_stays_undone_when_that_is_dropped(team, ann):
    team.propose(lambda ben: ben.project.decisions.add("Rejected"))
    ann.git("fetch", "-q")
    ann.project.adopt("origin/pr")
    ann.project.milestones.start("M001", isolation="branch")
    ann.save()
    ann.gsd("undo", "--adopted", "--yes")
    ann.save()
    ann.git("switch", "-q", "main")
    ann.project.worktrees.remove("M001", force=True)
    assert ann.decisions() == []
