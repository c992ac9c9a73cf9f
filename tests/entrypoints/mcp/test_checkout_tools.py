from pathlib import Path

from mcp_support import M1, Caller
from support import Repo


def finish(call):
    call.finish_first_slice()
    call("gsd_skip_slice", M1, sliceId="S02")


def test_an_isolated_milestone_is_closed_out_in_its_checkout_and_merged(call, repo):
    repo.prefer("git: {isolation: worktree}")
    started = call.json("gsd_milestone_start", M1)
    assert call.json("gsd_milestone_start", M1) == started
    checkout = Repo(started["checkout"])
    checkout.write("bill.py", "TOTAL = 1\n")
    finish(call)
    closeout = call.json("gsd_complete_milestone", M1, projectDir=started["checkout"])
    assert closeout == {"id": "M001", "verdict": "milestone-branch", "commit": checkout.git("rev-parse", "HEAD")}
    assert not (repo.path / "bill.py").exists()
    assert [each["status"] for each in call.json("gsd_worktree", action="list")] == ["unmerged"]
    assert "gsd_worktree" in call.refused("gsd_worktree", action="remove", name="M001")

    landed = Caller(checkout.path).json("gsd_worktree", action="merge")
    assert call.json("gsd_worktree", action="merge", name="M001")["commit"] == landed["commit"]
    assert repo.git("show", "HEAD:bill.py") == "TOTAL = 1"


def test_a_closeout_that_bypassed_isolation_says_so(call, repo):
    repo.prefer("git: {isolation: branch}")
    finish(call)
    assert call.json("gsd_complete_milestone", M1)["verdict"] == "isolation-bypassed"
    assert any("git.isolation is branch" in notice for notice in call.notices)


def test_a_failed_closeout_is_a_verdict_and_a_retry_commits(call, planned, repo):
    hook = repo.write(".git/hooks/pre-commit", "#!/bin/sh\necho 'lint is unhappy'\nexit 1\n")
    hook.chmod(0o755)
    finish(call)
    failed = call.json("gsd_complete_milestone", M1)
    assert failed["verdict"] == "commit-failed" and "lint is unhappy" in failed["error"]
    assert planned.show("M001")["status"] == "complete"
    hook.unlink()
    assert call.json("gsd_complete_milestone", M1)["commit"] == repo.git("rev-parse", "HEAD")


def test_a_worktree_of_ones_own_is_added_and_a_conflict_names_its_file(call, repo):
    assert "name is required" in call.refused("gsd_worktree", action="add")
    added = call.json("gsd_worktree", action="add", name="spike")
    assert call.json("gsd_worktree", action="path", name="spike") == added
    for checkout in (Repo(added["checkout"]), repo):
        checkout.write("README.md", f"# {checkout.path.name}\n")
        checkout.commit()
    assert "README.md" in call.refused("gsd_worktree", action="merge", name="spike")
    assert [each["removed"] for each in call.json("gsd_worktree", action="clean")] == [False]
    assert call.json("gsd_worktree", action="remove", name="spike", force=True)["removed"]
    assert not Path(added["checkout"]).exists()


def test_an_agent_reviews_a_branch_sees_what_is_aside_commits_and_syncs(team):
    team.propose(lambda stranger: stranger.project.knowledge.add("rule", "Theirs"))
    ann = team.join("ann")
    call = Caller(ann.path)
    assert "`K001` `Theirs` **added**" in call("gsd_history", branch="origin/pr")
    ann.look_at("pr")
    ann.look_at("main")
    assert call.json("gsd_journal_query", eventType="rule", all=True)[0]["aside"]
    team.merge("pr")
    assert call.json("gsd_worktree", action="sync")["moved"] and ann.rules() == ["Theirs"]
    ann.project.decisions.add("Mine")
    assert call.json("gsd_worktree", action="commit")["commit"] == ann.git("rev-parse", "HEAD")
