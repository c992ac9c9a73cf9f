import subprocess

import pytest

from git_support import Shop, branches, head
from gsd_journal.domain.core.errors import Refusal
from gsd_journal.engine import Project
from gsd_journal.engine.git.results import Conflict
from support import Repo

PAUSED_REBASE = ("rebase", "-q", "--exec", "false", "HEAD~")


@pytest.fixture
def shop(repo, project):
    return Shop.of(repo, project)


def pause(repo, *operation):
    subprocess.run(["git", *operation], cwd=repo.path, capture_output=True)
    assert repo.git("branch", "--show-current") == ""


def follow(refusal, repo):
    """Run the command that ends the first line of a refusal."""
    command = str(refusal.value).split("\n")[0].rpartition(": ")[2]
    subprocess.run(command, shell=True, cwd=repo.path, check=True, capture_output=True)


@pytest.mark.parametrize("operation", [PAUSED_REBASE, ("bisect", "start", "HEAD", "HEAD~2")])
def test_a_target_that_another_worktree_is_rebasing_or_bisecting_is_not_moved(shop, tmp_path, operation):
    shop.start(code="code")
    shop.commit()
    shop.git("switch", "-qc", "side")
    shop.git("worktree", "add", "-q", str(tmp_path / "trunk"), "main")
    pause(Repo(tmp_path / "trunk"), *operation)
    with pytest.raises(Refusal, match=r"main is checked out in .*trunk"):
        shop.worktrees.merge("M001")
    assert head(shop, "main") == head(shop)


@pytest.mark.parametrize("in_root", [True, False])
def test_a_rebase_is_named_and_not_taken_for_a_detached_head(shop, in_root):
    place = shop.start(code="code")
    shop.commit()
    pause(shop if in_root else place, *PAUSED_REBASE)
    with pytest.raises(Refusal, match="middle of a rebase"):
        shop.worktrees.merge("M001")


@pytest.mark.parametrize("leaving", ["branch -m feature", "switch -c feature", "switch --detach"])
def test_the_advice_for_a_worktree_that_left_its_branch_lands_its_work(shop, leaving):
    place = shop.start()
    place.git(*leaving.split())
    place.write("code.txt", "code")
    place.commit()
    with pytest.raises(Refusal, match="not on milestone/M001") as refusal:
        shop.worktrees.merge("M001")
    follow(refusal, shop)
    assert shop.worktrees.merge("M001").removed and shop.read("code.txt") == "code"


def test_a_worktree_that_git_has_lost_is_not_merged_without_its_files(shop):
    place = shop.start(code="code")
    place.write("draft.txt", "draft")
    (place.path / ".git").unlink()
    with pytest.raises(Refusal, match="git worktree repair"):
        shop.worktrees.merge("M001")
    shop.git("worktree", "repair")
    assert shop.worktrees.merge("M001").removed and shop.read("draft.txt") == "draft"


def test_a_moved_project_names_the_repair_and_calls_nothing_clean_or_merged(shop, tmp_path):
    shop.start().write("draft.txt", "draft")
    shop.project.close()
    moved = Repo(shop.path.rename(tmp_path / "new place"))
    with moved.open() as project:
        for action in (project.worktrees.list, project.worktrees.merge, lambda: project.milestones.complete("M001")):
            with pytest.raises(Refusal, match="has moved") as refusal:
                action()
        follow(refusal, moved)
        assert project.worktrees.merge("M001").removed and moved.read("draft.txt") == "draft"


def test_two_projects_in_one_repository_each_merge_their_own_first_milestone(repo):
    shops = []
    for name in ("api", "web"):
        repo.write(f"{name}/.gsd/PREFERENCES.md", "")
        shops.append(Shop.of(Repo(repo.path / name), Project.init(repo.path / name)))
    api, web = shops
    with api.project, web.project:
        api.start(code="api")
        api.worktrees.add("spike")
        assert web.worktrees.list() == []
        with pytest.raises(Refusal, match="another name"):
            web.worktrees.add("spike")
        web.start(code="web")
        assert web.worktrees.merge("M001").removed and not (api.path / "code.txt").exists()
        assert api.worktrees.merge("M001").removed
    assert (api.read("code.txt"), web.read("code.txt")) == ("api", "web")


def test_a_branch_in_the_way_of_the_name_is_refused_before_anything_is_recorded(shop):
    shop.git("branch", "milestone")
    events = shop.events()
    with pytest.raises(Refusal, match="git branch -m milestone"):
        shop.start()
    assert (shop.events(), branches(shop)) == (events, ["main", "milestone"])


@pytest.mark.parametrize(("theirs", "mine"), [("out", "out/run.log"), ("run.log/first", "run.log")])
def test_an_ignored_file_where_a_folder_arrives_or_the_reverse_is_refused_first(shop, theirs, mine):
    place = shop.start()
    place.write(theirs, "theirs")
    place.commit()
    shop.write(".git/info/exclude", "*.log\n")
    shop.write(mine, "mine")
    assert f"not committed: {theirs}" in shop.gsd("worktree", "merge", code=1).stderr
    assert (shop.read(mine), shop.project.status()["notices"]) == ("mine", [])


def test_a_tracked_folder_and_a_tracked_file_may_change_places(shop):
    shop.write("tool/main.py", "old")
    shop.commit()
    place = shop.start()
    place.git("rm", "-qr", "tool", "README.md")
    place.write("tool", "file")
    place.write("README.md/index", "folder")
    assert shop.worktrees.merge().removed
    assert (shop.read("tool"), shop.read("README.md/index")) == ("file", "folder")


def test_a_conflict_between_a_file_and_a_folder_names_the_real_path(shop):
    shop.start().write("two\nlines", "file")
    shop.write("two\nlines/index", "folder")
    shop.commit()
    with pytest.raises(Conflict, match=r"\n  two\\nlines\n") as conflict:
        shop.worktrees.merge()
    assert conflict.value.files == ["two\nlines"]


def test_commits_left_behind_on_a_detached_head_outlive_the_worktree(shop):
    place = shop.start(code="code")
    place.git("switch", "-q", "--detach")
    place.write("idea.txt", "idea")
    place.commit()
    left = head(place)
    place.git("switch", "-q", "-")
    assert shop.worktrees.merge().removed
    kept = shop.git("for-each-ref", "--format=%(refname)", "--contains", left)
    assert kept.startswith("refs/gsd/kept/") and kept in shop.said()


@pytest.mark.parametrize("mode", ["worktree", "branch"])
def test_a_merge_into_another_branch_clears_the_milestones_away(repo, project, mode):
    shop = Shop.of(repo, project, f"isolation: {mode}")
    shop.start(code="code")
    shop.git("branch", "-m", "main", "trunk")
    assert shop.worktrees.merge(into="trunk").removed
    assert (branches(shop), shop.read("code.txt")) == (["trunk"], "code")


def test_the_retry_after_a_conflict_goes_to_the_branch_that_was_named(shop):
    shop.start(same="theirs")
    shop.git("switch", "-qc", "release")
    shop.write("same.txt", "ours")
    shop.commit()
    with pytest.raises(Conflict, match="run again: gsd worktree merge M001 --into release"):
        shop.worktrees.merge(into="release")
