import shutil
import subprocess

import pytest

from agent_scripts import Agent, milestones
from git_support import Shop, branches, head, killed, program
from gsd_journal.domain.core.errors import NeedsAttention
from gsd_journal.engine import Refusal
from mcp_support import Caller
from support import Repo

REVIEWED = "isolation: worktree, auto_push: true, auto_pr: true, pr_target_branch: develop"
ADDRESS = "https://github.invalid/team/shop/pull/1"


class Hub(Repo):
    """A remote with main and develop, and a `gh` that notes its arguments."""

    def __init__(self, repo, tmp_path, monkeypatch):
        super().__init__(tmp_path / "hub")
        repo.git("clone", "-q", "--bare", ".", str(self.path))
        repo.git("remote", "add", "origin", str(self.path))
        self.git("branch", "develop")
        self.notes, self.start = tmp_path / "asked", head(self, "main")
        self.script = lambda text: program(tmp_path / "bin", monkeypatch, "gh", f"#!/bin/sh\n{text}\n")
        self.mend()

    def mend(self):
        self.script(f"printf '%s ' \"$@\" > {self.notes}; echo {ADDRESS}")

    def asked(self):
        return self.notes.read_bytes().decode() if self.notes.exists() else ""

    def is_untouched(self):
        return head(self, "main") == head(self, "develop") == self.start

    def has_only_a_request(self):
        return self.is_untouched() and "--base develop --head milestone/M001" in self.asked()


@pytest.fixture
def shop(repo, project):
    return Shop.of(repo, project, REVIEWED)


@pytest.fixture
def hub(repo, tmp_path, monkeypatch):
    return Hub(repo, tmp_path, monkeypatch)


def test_a_merge_asks_for_a_review_and_ends_once_the_request_is_pulled(shop, hub, tmp_path):
    place = shop.start(code="code")
    shop.complete_in(place)
    place.write("late.txt", "late")
    landed = shop.json("worktree", "merge")
    assert landed == {"name": "M001", "target": "develop", "commit": None, "removed": False, "in_review": True}
    assert hub.has_only_a_request() and hub.git("show", "milestone/M001:late.txt") == "late"
    assert not (shop.path / "code.txt").exists()

    server = hub.clone(tmp_path / "server")
    server.git("switch", "-q", "develop")
    server.git("merge", "-q", "--squash", "origin/milestone/M001")
    server.commit("Billing (#1)")
    server.git("push", "-q")
    shop.git("fetch", "-q")
    hub.notes.unlink()
    with pytest.raises(Refusal, match="merged into origin/develop, but main does not have it") as refusal:
        shop.worktrees.merge()
    subprocess.run(str(refusal.value).partition("run: ")[2], shell=True, cwd=shop.path, check=True)
    assert (branches(shop), shop.read("code.txt"), hub.asked(), head(hub, "main")) == (["main"], "code", "", hub.start)


@pytest.mark.parametrize("command", [("auto",), ("parallel", "start", "--yes", "--wait")])
def test_an_unattended_run_opens_a_request_and_leaves_the_trunk_alone(repo, project, hub, command):
    git = {"isolation": "worktree", "auto_pr": True, "pr_target_branch": "develop"}
    Agent(repo, mode="solo", git=git, parallel={"enabled": True, "auto_merge": "auto"})
    project.plan(milestones([{}]))
    repo.commit()
    assert "gsd parallel merge" not in repo.gsd(*command).stdout
    assert hub.has_only_a_request() and hub.git("show", "milestone/M001:M001-T01.txt")
    assert [each["outcome"] for each in repo.json("parallel", "merge")] == ["in-review"]


def test_a_run_on_branches_in_the_root_opens_a_request_for_each_and_holds_back_what_depends(repo, project, hub):
    agent = Agent(repo, mode="solo", git={"isolation": "branch", "auto_pr": True})
    plan = milestones([{}], [{}], [{}])
    plan["milestones"][2]["depends_on"] = ["M001"]
    project.plan(plan)
    repo.commit()
    assert "M003 is waiting for M001 to be merged" in repo.gsd("auto", code=None).stderr
    assert hub.is_untouched() and branches(hub) == ["develop", "main", "milestone/M001", "milestone/M002"]
    assert "M001-T01.txt" not in hub.git("ls-tree", "milestone/M002") and len(agent.calls()) == 2


def test_a_waiting_merge_is_recovered_as_a_request(shop, hub):
    shop.prefer("git: {isolation: worktree, auto_push: true}")
    shop.start(code="code")
    hook = shop.hook("pre-commit", "exit 1")
    with pytest.raises(NeedsAttention):
        shop.worktrees.merge()
    hook.unlink()
    shop.prefer(f"git: {{{REVIEWED}}}")
    shop.gsd("recover")
    assert hub.has_only_a_request()


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_request_is_opened_wherever_the_merge_is_killed(shop, hub):
    shop.start(code="code")
    shop.project.close()
    count = 1
    while killed(shop.path, lambda: shop.open().worktrees.merge(), f"{count} after"):
        shop.gsd("recover")
        assert hub.has_only_a_request()
        hub.notes.unlink()
        count += 1
    assert count > 1


@pytest.mark.parametrize("way_on", ["cause", "preference"])
@pytest.mark.parametrize("cause", ["gh", "remote"])
def test_a_failed_request_loses_nothing_and_traps_nobody(shop, hub, cause, way_on):
    shop.start(code="code")
    hub.script("echo not logged in >&2; exit 1") if cause == "gh" else shop.git("remote", "rename", "origin", "other")
    with pytest.raises(NeedsAttention, match=r"set git\.auto_pr to false .* run: gsd worktree merge M001"):
        shop.worktrees.merge()
    assert hub.is_untouched() and not any(each.fault for each in shop.project.doctor())
    if way_on == "preference":
        shop.prefer("git: {isolation: worktree}")
        assert shop.worktrees.merge().removed and shop.read("code.txt") == "code"
    else:
        hub.mend() if cause == "gh" else shop.git("remote", "rename", "other", "origin")
        shop.worktrees.merge()
        assert hub.has_only_a_request() and ADDRESS in shop.said()


def test_a_missing_gh_is_named(shop, hub, tmp_path, monkeypatch):
    shop.start(code="code")
    (tmp_path / "only").mkdir()
    (tmp_path / "only/git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", str(tmp_path / "only"))
    with pytest.raises(NeedsAttention, match="gh, which is not installed"):
        shop.worktrees.merge()


def test_the_check_before_a_merge_comes_before_a_request_too(shop, hub):
    shop.prefer(f"git: {{{REVIEWED}, pre_merge_check: test -e good.txt}}")
    place = shop.start(code="code")
    with pytest.raises(NeedsAttention, match="pre_merge_check"):
        shop.worktrees.merge()
    assert branches(hub) == ["develop", "main"]
    place.write("good.txt", "")
    shop.worktrees.merge()
    assert hub.has_only_a_request()


def test_work_with_no_code_lands_here_and_is_not_pushed(shop, hub):
    shop.complete_in(shop.start())
    assert shop.worktrees.merge().removed and hub.is_untouched() and not hub.asked()


def test_push_honours_the_target_without_auto_pr(shop, hub):
    shop.prefer("git: {isolation: worktree, pr_target_branch: develop}")
    shop.start(code="code")
    assert shop.worktrees.push(pull_request=True).pull_request == ADDRESS and hub.has_only_a_request()


@pytest.mark.parametrize(
    ("fork", "upstream", "config", "preference"),
    [
        ("origin", "upstream", None, ""),
        ("mine", "origin", "remote.pushDefault", ""),
        ("mine", "origin", "branch.milestone/M001.pushRemote", ""),
        ("mine", "origin", None, "remote: mine"),
        ("mine", "team", "remote.pushDefault", "remote: team"),
    ],
)
def test_from_a_fork_the_branch_goes_there_and_the_request_upstream(
    shop, hub, tmp_path, fork, upstream, config, preference
):
    mine = Repo(tmp_path / "mine")
    shop.git("clone", "-q", "--bare", ".", str(mine.path))
    shop.git("remote", "remove", "origin")
    for name, url, folder in (
        (fork, "git@hub.invalid:me/shop.git", mine),
        (upstream, "https://hub.invalid/team/shop", hub),
    ):
        shop.git("remote", "add", name, url)
        shop.git("config", f"url.{folder.path}.insteadOf", url)
    if config:
        shop.git("config", config, fork)
    shop.prefer(f"git: {{isolation: worktree, {preference}}}")
    shop.start(code="code")
    assert shop.worktrees.push(pull_request=True).remote == fork
    assert "--base main --repo hub.invalid/team/shop --head me:milestone/M001 " in hub.asked()
    assert "milestone/M001" in branches(mine) and "milestone/M001" not in branches(hub)


def test_a_title_and_an_answer_outside_the_locale_get_through(repo, project, hub):
    Shop.of(repo, project, REVIEWED, milestones=("請求 €",)).start(code="code")
    hub.script(f"printf '%s ' \"$@\" > {hub.notes}; printf '\\342\\234\\223 \\377\\n{ADDRESS}\\n'")
    narrow = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    assert repo.json("worktree", "push", "--pr", env=narrow)["pull_request"] == ADDRESS
    assert "--title feat: 請求 € " in hub.asked()


def test_a_request_that_is_over_is_not_opened_again(shop, hub):
    shop.complete_in(shop.start(code="code"))
    shop.worktrees.merge()
    hub.git("branch", "-D", "milestone/M001")
    with pytest.raises(Refusal, match=r"(?s)merged or closed.*gsd worktree remove M001 --force"):
        shop.worktrees.merge()
    assert "milestone/M001" not in branches(hub)


@pytest.mark.parametrize("awaited", [True, False])
def test_a_branch_that_only_the_requests_base_has_is_kept_while_a_milestone_waits_for_it(shop, hub, awaited):
    shop.milestones.add("Reports", depends_on=["M001"] * awaited)
    shop.complete_in(shop.start(code="code"))
    shop.worktrees.merge()
    hub.git("branch", "-f", "develop", "milestone/M001")
    shop.git("fetch", "-q")
    assert [removal.removed for removal in shop.worktrees.clean()] == [not awaited]


def test_an_agent_is_told_that_a_merge_only_asked_for_a_review(shop, hub):
    shop.complete_in(shop.start(code="code"))
    assert Caller(shop.path).json("gsd_worktree", action="merge")["in_review"] is True
