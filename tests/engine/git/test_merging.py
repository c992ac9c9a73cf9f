import shutil
import subprocess

import pytest

from git_support import Shop, branches, changed_by, dirt, head, program, with_trailer
from gsd_journal.domain.core.errors import NeedsAttention, Refusal
from gsd_journal.engine import Project
from gsd_journal.engine.git.results import CheckFailed, Conflict
from support import Repo

both_modes = pytest.mark.parametrize("mode", ["worktree", "branch"])


@pytest.fixture
def shop(repo, project):
    return Shop.of(repo, project, milestones=("Billing", "Reports"))


def test_a_milestone_lands_as_one_commit_on_the_branch_it_started_from(repo, planned):
    repo.git("branch", "-m", "master")
    shop = Shop.of(repo, planned, milestones=())
    before, place = head(shop), shop.start(one="1")
    place.write("dirty.txt", "2")
    planned.tasks.complete("M001/S01/T01")
    planned.tasks.skip("M001/S01/T02")
    planned.slices.complete("M001/S01")
    assert place.json("wt", "merge") == {"name": "M001", "target": "master", "commit": head(shop), "removed": True}
    assert shop.git("log", "--format=%P%n%B", "-1").split("\n") == [
        *(before, "feat: billing", ""),
        *("Completed slices:", "- S01: Invoices", ""),
        *("Completed tasks:", "- S01/T01: Add the table", ""),
        *("Milestone: M001 - Billing", "GSD-Milestone: M001", "Branch: milestone/M001"),
    ]
    assert {"one.txt", "dirty.txt", ".gsd/milestones/M001/T01-SUMMARY.md"} <= set(changed_by(shop))
    assert (dirt(shop), branches(shop), list(place.path.parent.iterdir())) == ([], ["master"], [])
    assert {"worktree.created", "worktree.committed", "worktree.merged", "worktree.removed"} <= set(shop.events())
    assert shop.git("show", shop.git("for-each-ref", "--format=%(refname)", "refs/gsd") + ":dirty.txt") == "2"
    assert shop.worktrees.merge("M001").commit == head(shop)


@both_modes
def test_the_users_files_and_stashes_are_untouched_and_not_in_the_commit(repo, project, mode):
    for name in ("staged", "unstaged", "stashed", "deleted"):
        repo.write(name, "old")
    repo.write(".git/info/exclude", "ignored\n")
    repo.git("config", "merge.autoStash", "true")
    repo.git("config", "status.showUntrackedFiles", "no")
    shop = Shop.of(repo, project, f"isolation: {mode}")
    shop.complete_in(shop.start(code="code"))
    shop.write("stashed", "stash")
    shop.git("stash", "-q", "--", "stashed")
    shop.write("staged", "index")
    shop.git("add", "staged")
    (shop.path / "deleted").unlink()
    names = ("staged", "unstaged", "untracked", "ignored")
    for name in names:
        shop.write(name, f"my {name}\r\n")
    project.milestones.add("Planned meanwhile")

    def mine():
        code = [line for line in dirt(shop) if ".gsd" not in line]
        return code, [*map(shop.read, names)], shop.git("show", ":staged"), shop.git("stash", "list", "--format=%H")

    before = mine()
    shop.worktrees.merge()
    assert mine() == before and dirt(shop) == before[0]
    assert [path for path in changed_by(shop) if not path.startswith(".gsd/")] == ["code.txt"]
    assert ".gsd/milestones/M002/M002-ROADMAP.md" in changed_by(shop)
    assert (branches(shop), shop.git("branch", "--show-current"), project.doctor()) == (["main"], "main", [])


@pytest.mark.parametrize("mine", ["README.md", "new.txt", "new.txt/inside", "ignored.txt"])
def test_an_overlap_with_the_users_files_is_refused_first(shop, mine):
    place = shop.start(new="new", ignored="tracked there")
    place.write("README.md", "theirs")
    shop.write(".git/info/exclude", "ignored.txt\n")
    shop.write(mine, "mine")
    before = head(shop), dirt(shop)
    with pytest.raises(Refusal, match=f"not committed: {mine.split('/')[0]}"):
        shop.worktrees.merge("M001")
    assert (head(shop), shop.read(mine), shop.git("diff", "--cached")) == (before[0], "mine", "")


def test_a_conflict_changes_nothing_holds_up_no_other_merge_and_can_be_resolved(shop):
    first, _ = shop.start("M001", same="theirs"), shop.start("M002", other="other")
    shop.write("same.txt", "ours")
    shop.commit()
    before = head(shop), head(first)
    failed = shop.gsd("worktree", "merge", "M001", code=3).stderr
    assert "\n  same.txt\n" in failed and "git merge main" in failed
    assert (head(shop), head(first), dirt(shop), dirt(first)) == (*before, [], [])
    assert "same.txt" in shop.project.status()["notices"][0] and "worktree.conflicted" in shop.events()
    assert shop.worktrees.merge("M002").removed
    subprocess.run(["git", "merge", "main"], cwd=first.path, capture_output=True)
    with pytest.raises(Refusal, match="middle of a merge"):
        shop.worktrees.merge("M001")
    first.write("same.txt", "both")
    first.commit()
    shop.worktrees.merge("M001")
    assert (shop.read("same.txt"), shop.read("other.txt"), shop.quarantined()) == ("both", "other", [])


def test_decisions_and_rules_from_the_root_and_two_worktrees_each_appear_once(shop):
    places = [shop.start("M001", one="1"), shop.start("M002", two="2"), shop]
    for number, place in enumerate(places):
        with place.open() as project:
            project.decisions.add(f"Decision {number}")
        place.write(
            ".gsd/KNOWLEDGE.md", place.read(".gsd/KNOWLEDGE.md").replace("## Rules\n", f"## Rules\n\n- Rule {number}\n")
        )
    places[0].write(".gsd/milestones/M001/M001-ROADMAP.md", "typed into the copy")
    places[0].commit()
    shop.worktrees.merge("M001")
    shop.worktrees.merge("M002")
    for number in range(3):
        assert shop.git("show", "HEAD:.gsd/KNOWLEDGE.md").count(f"Rule {number}") == 1
        assert shop.git("show", "HEAD:.gsd/DECISIONS.md").count(f"Decision {number}") == 1
    assert shop.quarantined().count(b"typed into the copy") == 1
    assert "typed" not in shop.read(".gsd/milestones/M001/M001-ROADMAP.md") and dirt(shop) == []


def test_a_deleted_target_is_never_guessed(shop):
    place = shop.start(code="code")
    shop.git("branch", "-m", "trunk")
    with pytest.raises(Refusal, match="main, does not exist"):
        shop.worktrees.merge("M001")
    assert place.read("code.txt") == "code" and not shop.worktrees.clean()[0].removed
    assert shop.worktrees.merge("M001", into="trunk").commit == head(shop)


def test_main_branch_takes_the_merge_while_the_root_stays_where_it_is(repo, project):
    shop = Shop.of(repo, project, "isolation: worktree, main_branch: develop")
    with pytest.raises(Refusal, match="no branch develop"):
        shop.start()
    shop.git("branch", "develop")
    before = head(shop)
    shop.start(code="code")
    assert shop.worktrees.merge().commit == head(shop, "develop")
    assert head(shop) == before and not (shop.path / "code.txt").exists()


def test_when_commits_fail_the_work_stays_and_nothing_is_called_merged(shop):
    place = shop.start()
    place.write("new.txt", "new")
    hook = shop.hook("pre-commit", "echo not today; exit 1")
    with pytest.raises(NeedsAttention, match="not today"):
        shop.worktrees.merge("M001")
    assert place.read("new.txt") == "new" and "worktree.merged" not in shop.events()
    hook.unlink()
    shop.worktrees.merge("M001")
    assert (shop.read("new.txt"), shop.project.doctor()) == ("new", [])


def test_commits_on_a_detached_worktree_are_never_dropped(shop):
    place = shop.start()
    place.git("switch", "-q", "--detach")
    place.write("lost.txt", "found")
    place.commit()
    stray = head(place)
    for attempt in (shop.worktrees.merge, shop.worktrees.remove):
        with pytest.raises(Refusal, match=r"detached|unmerged"):
            attempt("M001")
    assert not shop.worktrees.clean()[0].removed
    shop.worktrees.remove("M001", force=True)
    assert shop.git("for-each-ref", "--contains", stray, "refs/gsd")


def test_a_detached_root_is_refused(shop):
    shop.start(code="code")
    shop.git("switch", "-q", "--detach")
    for attempt, name in ((shop.worktrees.merge, "M001"), (shop.milestones.start, "M002"), (shop.worktrees.add, "x")):
        with pytest.raises(Refusal, match="detached"):
            attempt(name)
    assert shop.project.show("M002")["status"] == "pending"


@pytest.mark.parametrize("committed", [False, True])
def test_a_repository_inside_the_worktree_is_refused_by_name(shop, committed):
    place = shop.start()
    app = Repo.create(place.path / "app")
    if committed:
        place.commit()
    with pytest.raises(Refusal, match="app/"):
        shop.worktrees.merge("M001")
    assert not shop.worktrees.clean()[0].removed and app.git("log", "--format=%s") == "Start"


def test_a_submodules_commit_reaches_the_root_and_its_uncommitted_edit_stops_the_merge(shop, tmp_path):
    submodule = ("-c", "protocol.file.allow=always", "submodule", "-q")
    shop.git(*submodule, "add", str(Repo.create(tmp_path / "library").path), "lib")
    shop.commit()
    place = shop.start()
    place.git(*submodule, "update", "--init")
    library = Repo(place.path / "lib")
    library.write("feature", "new")
    with pytest.raises(Refusal, match="submodule lib has uncommitted"):
        shop.worktrees.merge("M001")
    library.commit()
    assert shop.worktrees.merge("M001").removed
    assert Repo(shop.path / "lib").git("show", f"{head(shop, 'HEAD:lib')}:feature") == "new"


def test_ignored_files_secrets_and_hidden_edits_go_to_a_reported_trash(shop):
    shop.write(".git/info/exclude", "data.db\n.venv/\n")
    shop.write("data.db", "the root's")
    place = shop.start(code="code")
    place.git("update-index", "--assume-unchanged", "README.md")
    kept = {"data.db": b"rows", ".venv/tool": b"tool", ".env": b"A=1", "README.md": b"hidden"}
    for name, data in kept.items():
        place.write(name, data)
    assert shop.worktrees.merge("M001").removed
    assert shop.trash() == {name.split("/")[-1]: data for name, data in kept.items()}
    assert ".gsd/quarantine/trash/M001" in shop.said()
    assert shop.read("data.db") == "the root's" and ".env" not in changed_by(shop)


def test_commits_are_signed_and_hooked_whatever_git_dir_says(shop, tmp_path, monkeypatch):
    signer = shop.hook("sign", 'cat >/dev/null; printf "\\n[GNUPG:] SIG_CREATED \\n" >&2; echo signature', "../tools")
    shop.write(".git/info/exclude", ".hooks/\nnode_modules/\n")
    shop.hook("pre-commit", "node_modules/lint", ".hooks")
    for key, value in (("gpg.program", signer), ("commit.gpgSign", "true"), ("core.hooksPath", ".hooks")):
        shop.git("config", key, str(value))
    decoy, place = Repo.create(tmp_path / "decoy"), shop.start()
    config, untouched = shop.read(".git/config"), head(decoy)
    shop.hook("lint", f"echo ran >> {tmp_path}/log", place.path / "node_modules")
    place.write("code.txt", "code")
    with monkeypatch.context() as patch:
        patch.setenv("GIT_DIR", str(decoy.path / ".git"))
        patch.setenv("GIT_INDEX_FILE", str(decoy.path / ".git/index"))
        closeout = shop.complete_in(place).commit
        working = signer.read_text()
        signer.write_text("#!/bin/sh\nexit 1\n")
        with pytest.raises(NeedsAttention, match="sign"):
            shop.worktrees.merge("M001")
        signer.write_text(working)
        (tmp_path / "log").unlink()
        squash = shop.worktrees.merge("M001").commit
    assert all("\ngpgsig signature" in shop.git("cat-file", "commit", commit) for commit in (closeout, squash))
    assert ((tmp_path / "log").read_text(), shop.read(".git/config")) == ("ran\n", config)
    assert (head(decoy), dirt(decoy)) == (untouched, [])


def test_a_formatter_may_rewrite_the_squash(shop):
    shop.start(code="messy")
    shop.hook("pre-commit", "grep -q tidy code.txt || { echo tidy > code.txt; exit 1; }")
    assert shop.worktrees.merge("M001").removed and shop.read("code.txt") == "tidy\n"


def test_filters_keep_pointers_in_commits_and_content_on_disk(shop):
    shop.git("config", "filter.big.clean", "sed s/content/pointer/")
    shop.git("config", "filter.big.smudge", "sed s/pointer/content/")
    shop.write(".gitattributes", "*.bin filter=big\n")
    shop.write("old.bin", "old content\n")
    shop.commit()
    place = shop.start()
    assert place.read("old.bin") == "old content\n"
    place.write("new.bin", "new content\n")
    shop.worktrees.merge("M001")
    assert (shop.read("new.bin"), shop.git("show", "HEAD:new.bin"), dirt(shop)) == ("new content\n", "new pointer", [])


def test_an_index_lock_is_named_and_left(shop):
    shop.start(code="code")
    before, lock = head(shop), shop.write(".git/index.lock", "")
    with pytest.raises(NeedsAttention, match=r"index\.lock"):
        shop.worktrees.merge("M001")
    assert shop.project.status() and lock.exists() and head(shop) == before
    lock.unlink()
    shop.project.recover()
    assert shop.read("code.txt") == "code"


@both_modes
def test_the_merge_strategy_keeps_the_commits(repo, project, mode):
    shop = Shop.of(repo, project, f"isolation: {mode}, merge_strategy: merge")
    before, tip = head(shop), head(shop.start(code="code"))
    shop.worktrees.merge()
    assert shop.git("log", "-1", "--format=%P").split() == [before, tip]
    assert with_trailer(shop, "GSD-Milestone: M001") == [head(shop)] and dirt(shop) == []


def test_the_check_sees_the_merged_result_and_the_merge_is_pushed(repo, project, tmp_path):
    shop = Shop.of(repo, project, "isolation: worktree, pre_merge_check: cat a.txt b.txt, auto_push: true, remote: hub")
    shop.git("init", "-q", "--bare", str(tmp_path / "hub"))
    shop.git("remote", "add", "hub", str(tmp_path / "hub"))
    shop.start(a="a")
    with pytest.raises(CheckFailed, match=r"b\.txt: No such file"):
        shop.worktrees.merge()
    shop.write("b.txt", "b")
    shop.commit()
    assert shop.worktrees.merge().commit == head(Repo(tmp_path / "hub"), "main")


def test_a_kept_worktree_lands_again_without_meeting_its_own_squash(shop):
    place = shop.start(code="first")
    assert not shop.worktrees.merge("M001", keep=True).removed
    assert shop.worktrees.list()[0].status == "merged"
    shop.write("other.txt", "other")
    shop.commit()
    place.write("code.txt", "second")
    shop.worktrees.merge("M001")
    assert (shop.read("code.txt"), shop.read("other.txt")) == ("second", "other")


def test_work_that_arrives_during_the_merge_is_kept(shop):
    place = shop.start(code="code")
    shop.hook("post-merge", f"echo late > {place.path}/late.txt")
    assert not shop.worktrees.merge("M001").removed
    assert place.read("late.txt") == "late\n" and "late.txt" in shop.said()


def test_a_branch_milestone_keeps_what_a_teammate_planned_meanwhile(repo, project, tmp_path):
    shop = Shop.of(repo, project, "isolation: branch", ("Billing", "Reports"))
    clone = shop.clone(tmp_path / "clone")
    with clone.open() as theirs:
        theirs.decisions.add("Theirs")
    clone.prefer("git: {isolation: branch}\nunique_milestone_ids: false")
    clone.commit()
    shop.start(code="code")
    project.decisions.add("Ours")
    shop.milestones.complete("M001")
    shop.git("fetch", "-q", str(clone.path), "main:main")
    shop.worktrees.merge()
    assert sorted(each["decision"] for each in project.export()["decisions"]) == ["Ours", "Theirs"]
    assert "unique_milestone_ids" in shop.read(".gsd/PREFERENCES.md") and "Theirs" in shop.read(".gsd/DECISIONS.md")


def test_a_second_branch_milestone_starts_from_the_target_and_not_from_the_first(repo, project):
    shop = Shop.of(repo, project, "isolation: branch", ("Billing", "Reports"))
    shop.complete_in(shop.start("M001", one="1"))
    shop.start("M002", two="2")
    assert not (shop.path / "one.txt").exists() and project.show("M001")["status"] == "complete"
    shop.worktrees.merge("M002")
    shop.worktrees.merge("M001")
    assert (shop.read("one.txt"), shop.read("two.txt"), branches(shop)) == ("1", "2", ["main"])
    assert (dirt(shop), project.doctor(), shop.quarantined()) == ([], [], [])


def test_a_branch_milestone_brings_its_plans_when_the_root_has_left_it(repo, project):
    repo.prefer("git: {isolation: branch}")
    project.milestones.start(project.milestones.add("Billing"))
    repo.write("code.txt", "code")
    project.milestones.complete("M001")
    repo.git("switch", "-q", "main")
    project.worktrees.merge("M001")
    assert {"code.txt", ".gsd/PREFERENCES.md", ".gsd/milestones/M001/M001-SUMMARY.md"} <= set(changed_by(repo))
    assert (dirt(repo), project.doctor()) == ([], [])


@pytest.mark.parametrize("tracked", [False, True])
def test_our_uncommitted_lines_in_gitignore_block_no_merge_but_the_users_do(repo, tracked):
    if tracked:
        repo.write(".gitignore", "old\n")
        repo.commit()
    with Project.init(repo.path) as project:
        Repo(project.worktrees.add("app")).write(".gitignore", "node_modules\n")
        ours = repo.read(".gitignore")
        repo.write(".gitignore", ours + "mine\n")
        with pytest.raises(Refusal, match=r"not committed: \.gitignore"):
            project.worktrees.merge()
        repo.write(".gitignore", ours)
        project.worktrees.merge()
    assert repo.read(".gitignore").startswith("node_modules\n") and dirt(repo) == [" M .gitignore"]


def test_a_legacy_worktree_is_listed_and_merged_as_it_is(shop):
    shop.git("worktree", "add", "-q", "-b", "milestone/M001", ".gsd/worktrees/M001")
    place = Repo(shop.path / ".gsd/worktrees/M001")
    place.write("code.txt", "code")
    assert [(each.name, each.path) for each in shop.worktrees.list()] == [("M001", place.path)]
    assert shop.complete_in(place).verdict == "milestone-branch"
    assert "M001 is complete but unmerged" in shop.project.status()["notices"][0]
    shop.worktrees.merge("m001")
    assert with_trailer(shop, "GSD-Milestone: M001") and shop.read("code.txt") and not place.path.exists()


def test_with_a_symlinked_gsd_the_worktree_stands_beside_the_link_and_no_plan_is_committed(repo, tmp_path):
    (tmp_path / "state").mkdir()
    (repo.path / ".gsd").symlink_to(tmp_path / "state")
    with Project.init(repo.path) as project:
        shop = Shop.of(repo, project)
        assert shop.start(code="code").path == repo.path / ".gsd-worktrees/M001"
        shop.worktrees.merge()
    assert changed_by(shop) == ["code.txt"]


def test_a_project_in_a_subfolder_works_in_the_same_subfolder_of_its_worktree(repo):
    inner = Repo(repo.path / "services/shop")
    inner.prefer("git: {}")
    with Project.init(inner.path) as project:
        shop = Shop.of(inner, project)
        place = shop.start()
        assert place.path == inner.path / ".gsd-worktrees/M001/services/shop"
        place.write("code.txt", "code")
        shop.complete_in(place)
        shop.worktrees.merge()
        assert project.history.log(type="step.committed")[-1]["data"]["files"] == ["code.txt"]
    assert (inner.read("code.txt"), dirt(repo)) == ("code", [])


def test_a_relabelled_milestone_keeps_its_branch(repo, project, tmp_path):
    shop = Shop.of(repo, project, milestones=())
    clone = shop.clone(tmp_path / "clone")
    with clone.open() as theirs:
        theirs.milestones.add("Theirs")
    project.decisions.add("So that ours is the later")
    shop.start(project.milestones.add("Ours"), ours="ours")
    shutil.copytree(clone.path / ".gsd/journal/events", shop.path / ".gsd/journal/events", dirs_exist_ok=True)
    assert "M002" in "".join(project.status()["notices"])
    assert not (shop.start("M001").path / "ours.txt").exists()
    shop.worktrees.merge("M002")
    assert shop.git("log", "-1", "--format=%s") == "feat: ours" and shop.read("ours.txt")


def test_push_puts_the_plans_beside_the_code_and_clean_sees_the_squash(shop, tmp_path, monkeypatch):
    hub = tmp_path / "hub"
    shop.git("clone", "-q", "--bare", ".", str(hub))
    shop.git("remote", "add", "origin", str(hub))
    program(tmp_path / "bin", monkeypatch, "gh", f'#!/bin/sh\necho "$@" > {tmp_path}/asked\necho the/pull/1\n')
    place = shop.start(code="code")
    shop.complete_in(place)
    config = shop.read(".git/config")
    pushed = shop.worktrees.push(pull_request=True)
    assert (pushed.pull_request, pushed.commit) == ("the/pull/1", head(Repo(hub), "milestone/M001"))
    assert "pr create --base main --head milestone/M001 --title feat: billing" in (tmp_path / "asked").read_text()
    assert ".gsd/milestones/M001/M001-SUMMARY.md" in changed_by(place)
    assert shop.worktrees.push().commit == pushed.commit and shop.read(".git/config") == config

    server = Repo(hub).clone(tmp_path / "server")
    server.git("merge", "-q", "--squash", "origin/milestone/M001")
    server.commit("Billing (#1)")
    server.write("code.txt", "changed since")
    server.commit()
    shop.worktrees.commit_planning()
    shop.git("pull", "-q", "--no-rebase", "--no-edit", str(server.path), "main")
    assert shop.worktrees.clean()[0].removed
    assert (shop.quarantined(), shop.project.status()["notices"]) == ([], [])


def test_a_secret_among_the_plans_stays_out_of_the_merge(shop):
    shop.start(code="code")
    shop.write(".gsd/.env", "A=1")
    shop.worktrees.merge("M001")
    assert dirt(shop) == ["?? .gsd/.env"]


def test_a_worktree_with_another_inside_it_is_merged_but_kept(shop):
    shop.write(".git/info/exclude", "side/\n")
    place = shop.start(code="code")
    place.git("worktree", "add", "-q", "side")
    assert not shop.worktrees.merge("M001").removed and (place.path / "side/code.txt").exists()


def test_a_conflict_carries_its_files(shop):
    shop.start(same="theirs")
    shop.write("same.txt", "ours")
    shop.commit()
    with pytest.raises(Conflict) as raised:
        shop.worktrees.merge("M001")
    assert raised.value.files == ["same.txt"] and shop.project.recover() == []
