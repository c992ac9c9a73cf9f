"""SIGKILL before and after each git call. Each run starts from a copy of one repository, put back at one path."""

import itertools
import shutil
import subprocess

import pytest

from git_support import Shop, branches, dirt, killed, with_trailer
from gsd_journal.engine import Project
from support import Repo
from sweeps import sampled

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")


def every_kill(repo, folder, action, choose=iter):
    """Yields the project after each kill, and last after a run to the end."""
    saved, database = repo.path.with_name("saved"), repo.path / ".gsd/gsd.db"
    shutil.copytree(repo.path, saved, symlinks=True)
    same_file = repo.path.with_name("database")  # a copy of the database would count as another clone's
    same_file.hardlink_to(database)

    def act():
        with Project(folder, actor="tester") as project:
            action(project)

    for call, when in choose((call, when) for call in itertools.count(1) for when in ("before", "after")):
        died = killed(repo.path, act, f"{call} {when}")
        with repo.open() as project:
            yield project
        if not died:
            assert call > 1
            return
        shutil.rmtree(repo.path)
        shutil.copytree(saved, repo.path, symlinks=True)
        same_file.write_bytes(database.read_bytes())
        database.unlink()
        database.hardlink_to(same_file)


def recover_twice(project):
    project.recover()
    project.notices()
    assert project.recover() == []
    assert [finding for finding in project.doctor() if finding.fault] == []


def prepared(repo, mode):
    repo.write(".gitignore", "data.db\n")
    with Project.init(repo.path, actor="tester") as project:
        return Shop.of(repo, project, f"isolation: {mode}")


@pytest.mark.parametrize("mode", ["worktree", "branch"])
def test_a_killed_start_happens_wholly_or_not_at_all(repo, mode):
    prepared(repo, mode)
    for project in every_kill(repo, repo.path, lambda project: project.milestones.start("M001")):
        recover_twice(project)
        started = project.show("M001")["status"] == "active"
        assert [each.path.exists() for each in project.worktrees.list()] == [True] * started
        assert len(project.history.log(type="worktree.created")) == started


@pytest.mark.parametrize("mode", ["none", "worktree"])
def test_a_killed_closeout_commits_exactly_once(repo, mode):
    shop = prepared(repo, mode)
    place = shop.start()
    shop.project.close()
    place.write("code.txt", "code")
    for project in every_kill(repo, place.path, lambda project: project.milestones.complete("M001")):
        recover_twice(project)
        complete = project.show("M001")["status"] == "complete"
        assert len(with_trailer(repo, "GSD-Unit: M001", "--all")) == complete
        assert len(project.history.log(type="step.committed")) == complete
        assert place.read("code.txt") == "code" and not (complete and dirt(place))


@pytest.mark.parametrize("mode", ["worktree", "branch"])
def test_a_killed_merge_lands_exactly_once_and_loses_nothing(repo, mode):
    shop = prepared(repo, mode)
    place = shop.start(code="code")
    shop.complete_in(place)
    shop.project.decisions.add("Planned meanwhile")
    shop.project.close()
    place.write("late.txt", "late")
    place.write("data.db", "rows")
    repo.write("README.md", "mine")
    repo.git("add", "README.md")
    for project in every_kill(repo, repo.path, lambda project: project.worktrees.merge("M001"), sampled):
        if not with_trailer(repo, "GSD-Milestone: M001", "main"):
            assert any("unmerged" in notice for notice in project.status()["notices"])
        recover_twice(project)
        if not project.history.log(type="worktree.merged"):
            assert project.history.log(type="step.requested")[-1]["data"]["action"] == "closeout"
            continue
        assert len(with_trailer(repo, "GSD-Milestone: M001", "--all")) == 1
        assert (repo.read("code.txt"), repo.read("late.txt"), branches(repo)) == ("code", "late", ["main"])
        assert dirt(repo) == ["M  README.md", *["?? late.txt"] * (mode == "branch")]
        assert [path.read_text() for path in repo.path.rglob("data.db") if ".git" not in path.parts] == ["rows"]
        assert repo.git("worktree", "list").count("\n") == 0 and project.status()["notices"] == []


def test_recovery_waits_for_a_git_that_outlived_gsd(repo):
    shop = prepared(repo, "none")
    shop.hook("pre-commit", 'until [ -s ../pid ]; do sleep 0.05; done; kill -9 "$(cat ../pid)"; sleep 1')
    with subprocess.Popen(["gsd", "milestone", "complete", "M001"], cwd=repo.path) as process:
        Repo(repo.path.parent).write("pid", str(process.pid))
    assert process.returncode == -9
    with repo.open() as project:
        assert project.recover() == ["The closeout commit of M001 is finished."]
    assert len(with_trailer(repo, "GSD-Unit: M001")) == 1
    assert (repo.path / ".gsd/reports/M001-report.html").exists()
