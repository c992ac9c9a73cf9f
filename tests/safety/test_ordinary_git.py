"""Nothing is lost to `git clean`, an older branch or a teammate's commit."""

import os
import shutil
import sqlite3
import subprocess
import sys
from itertools import count

import pytest

from agent_scripts import WRITE, Agent, events, milestones
from git_support import Shop, after_a_refusal, changed_by, dirt, head, killed, with_trailer
from gsd_journal.adapters.disk import locks
from gsd_journal.adapters.disk.project_dirs import ProjectDirs
from gsd_journal.engine import Project, Refusal
from support import Repo

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")


def clean(repo):
    repo.git("clean", "-fdXq")
    assert not (repo.path / ".gsd/gsd.db").exists()


@pytest.mark.parametrize("plans", ["shared", "private"])
@pytest.mark.parametrize("inner", ["", "service"])
def test_git_clean_loses_no_command_quarantined_edit_or_preference(repo, plans, inner):
    place = Repo(repo.path / inner)
    place.prefer(f"git: {{commit_docs: {plans == 'shared'}}}")
    with Project.init(place.path) as project:
        project.plan(milestones([{}]))
        project.decisions.add("Queue")
        repo.commit()
        place.write(".gsd/DECISIONS.md", "My own words")
        project.decisions.add("Money")
        project.tasks.claim("M001/S01/T01")
        log, documents = project.history.log(), place.documents()
    clean(place)
    assert (place.json("log"), place.documents(), place.quarantined()) == (log, documents, [b"My own words"])
    place.gsd("slice", "skip", "M001/S01")
    place.gsd("milestone", "complete", "M001")
    assert bool(place.git("ls-files", ".gsd")) == (plans == "shared")
    assert place.json("doctor")["findings"] == []


def test_what_only_another_branch_lacks_comes_back_and_a_read_writes_none_of_it(repo, planned):
    repo.commit()
    planned.decisions.add("Only in the database")
    repo.git("stash", "-qu")
    repo.git("stash", "drop")
    clean(repo)
    assert ([each["decision"] for each in planned.decisions.list()], dirt(repo)) == (["Only in the database"], [])


def test_the_files_of_a_removed_worktree_outlast_git_clean(repo, project):
    shop = Shop.of(repo, project)
    shop.start().write("draft.txt", "draft")
    shop.worktrees.remove("M001", force=True)
    clean(repo)
    project.status()
    assert shop.trash() == {"draft.txt": b"draft"}


@pytest.mark.parametrize("commit_docs", [True, False])
@pytest.mark.parametrize("isolation", ["none", "worktree"])
def test_a_run_outlasts_git_clean(repo, project, isolation, commit_docs):
    cleaning = 'git -C "$GSD_PROJECT_ROOT" clean -fdXq'
    script = f"""echo early; gsd task complete "$GSD_UNIT" --summary "Staged"; {cleaning}; gsd decision add "$NAME"
        {WRITE}; {cleaning}; echo '{{"total_cost_usd": 5}}'"""
    agent = Agent(repo, script, git={"isolation": isolation, "commit_docs": commit_docs})
    project.set_up()
    (agent.notes / "clean.sh").write_text(cleaning)  # a check may not name the root itself
    project.plan(milestones([{"verify": f"sh {agent.notes}/clean.sh"}, {}]))
    repo.commit()
    repo.gsd("auto")
    assert agent.calls() == ["M001/S01/T01", "M001/S01/T02"]
    attempts = repo.json("output", "M001")
    assert [(each["outcome"], each["cost"], each["stdout"][:5]) for each in attempts] == [("passed", 5, "early")] * 2
    assert (project.show("M001/S01/T01")["summary"], len(project.decisions.list())) == ("Staged", 2)
    assert (project.status()["phase"], project.doctor()) == ("complete", [])
    assert repo.read("M001-T02.txt") == "M001/S01/T02\n"


def test_a_lock_is_still_held_after_git_clean(repo, project):
    with locks.holding(ProjectDirs(repo.path), "write.lock", 0):
        clean(repo)
        with pytest.raises(locks.Busy), locks.holding(ProjectDirs(repo.path), "write.lock", 0):
            pass


@pytest.mark.parametrize(("cleaned_before", "connection"), [(False, 1), (False, 2), (True, 1), (True, 2), (True, 3)])
def test_a_clean_just_as_the_database_is_opened_or_made_refuses_nothing(
    repo, project, monkeypatch, connection, cleaned_before
):
    project.decisions.add("First")
    project.close()
    if cleaned_before:
        clean(repo)
    connect, calls = sqlite3.connect, count(1)

    def cleaning_first(*arguments, **options):
        if next(calls) == connection:
            clean(repo)
        return connect(*arguments, **options)

    monkeypatch.setattr(sqlite3, "connect", cleaning_first)
    assert project.decisions.add("Second") == "D002" and next(calls) > connection
    assert [each["decision"] for each in repo.json("decision", "list")] == ["First", "Second"]


WRITER = """
import os
from gsd_journal.engine import Project, Refusal
with Project() as project:
    acknowledged = 0
    for _ in range(1000):
        try:
            os.write(1, project.decisions.add("d").encode() + b"\\n")
        except Refusal:
            continue
        if (acknowledged := acknowledged + 1) == 15:
            break
"""


@pytest.mark.long
def test_writers_beside_repeated_cleaning_lose_nothing_that_was_acknowledged(repo, project):
    repo.commit()
    reading, writing = os.pipe()
    writers = [subprocess.Popen([sys.executable, "-c", WRITER], cwd=repo.path, stdout=writing) for _ in range(3)]
    os.close(writing)
    acknowledged = []
    with open(reading) as answers:
        for label in answers:  # each write is answered by a clean, so a slow machine gets no more of them
            acknowledged.append(label.strip())
            subprocess.run(["git", "clean", "-fdXq"], cwd=repo.path, capture_output=True)
    assert [writer.wait() for writer in writers] == [0] * 3
    assert len(set(acknowledged)) == len(acknowledged) == 45
    assert set(acknowledged) <= {each["id"] for each in project.decisions.list()}


def test_a_spare_copy_that_a_crash_cut_short_gives_its_whole_commands(repo, planned):
    planned.decisions.add("Whole")
    planned.plan({"milestones": [{"title": "Torn", "slices": [{"title": "Rest"}]}]})
    planned.close()
    spare = repo.path / ".gsd/runtime/spare.jsonl"
    os.truncate(spare, spare.read_bytes().index(b'"Rest"'))
    shutil.rmtree(repo.path / ".gsd")
    repo.gsd("recover")
    state = repo.json("export")
    assert ([each["title"] for each in state["milestones"]], len(state["decisions"])) == (["Billing"], 1)


def test_a_project_that_was_deleted_on_purpose_stays_gone_and_can_be_started_anew(repo, planned):
    planned.close()
    shutil.rmtree(repo.path / ".gsd")
    assert "gsd recover" in repo.gsd("status", code=1).stderr and not (repo.path / ".gsd").exists()
    assert "earlier project" in repo.gsd("init").stderr
    assert repo.json("export")["milestones"] == []


def test_a_linked_folder_whose_link_was_cleaned_away_is_named(repo, tmp_path):
    (tmp_path / "state").mkdir()
    (repo.path / ".gsd").symlink_to(tmp_path / "state")
    with Project.init(repo.path) as project:
        project.decisions.add("Queue")
    clean(repo)
    subprocess.run(repo.gsd("init", code=1).stderr.rpartition("run: ")[2], shell=True, check=True)
    assert len(repo.json("decision", "list")) == 1


@pytest.mark.parametrize("commit_docs", [True, False])
@pytest.mark.parametrize("fresh", [False, True])
def test_runtime_files_stay_ignored_on_a_branch_from_before_the_project(repo, tmp_path, fresh, commit_docs):
    start = head(repo)
    repo.prefer(f"git: {{commit_docs: {commit_docs}}}")
    repo.gsd("init")
    repo.commit()
    place = repo.clone(tmp_path / "clone") if fresh and commit_docs else repo
    place.gsd("report")
    place.git("switch", "-qc", "release", start)
    assert (place.path / ".gsd/gsd.db").exists() and dirt(place) == []


@pytest.mark.parametrize("loss", ["deleted", "cleaned", "damaged"])
def test_recover_finishes_a_closeout_although_the_database_was_lost(repo, project, loss):
    after_a_refusal(Shop.of(repo, project, "isolation: none"), lambda: project.milestones.complete("M001"))
    project.close()
    database = repo.path / ".gsd/gsd.db"
    {"deleted": database.unlink, "cleaned": lambda: clean(repo), "damaged": lambda: os.truncate(database, 50)}[loss]()
    assert "The closeout commit of M001 is finished." in repo.json("recover")["actions"]
    assert (len(with_trailer(repo, "GSD-Unit: M001")), repo.json("recover")["actions"]) == (1, [])


@pytest.mark.parametrize("command", ["commit", "milestone complete M001"])
def test_recover_does_not_take_a_teammates_commit_for_its_own(repo, project, tmp_path, command):
    shop = Shop.of(repo, project, "isolation: none")
    mate = repo.clone(tmp_path / "mate")
    project.decisions.add("Mine")
    hook = shop.hook("pre-commit", "exit 1")
    repo.gsd(*command.split(), code=3)
    hook.unlink()
    message = repo.read(".git/COMMIT_EDITMSG") if command == "commit" else "chore: close\n\nGSD-Unit: M001"
    mate.write("theirs.txt", "")
    mate.commit("chore: update planning files" if command == "commit" else message)
    repo.git("pull", "-q", "--ff-only", str(mate.path))
    project.recover()
    assert repo.git("grep", "-l", "Mine", "HEAD", "--", ".gsd/journal")
    assert [each["data"]["commit"] for each in project.history.log(type="step.committed")] == [head(repo)]


def test_a_commit_that_a_kill_hid_is_found_after_a_rebase(repo, project, tmp_path):
    Shop.of(repo, project, "isolation: none")
    repo.git("config", "core.logAllRefUpdates", "false")
    mate = repo.clone(tmp_path / "mate")
    mate.write("theirs.txt", "")
    mate.commit()
    project.close()
    assert killed(repo.path, lambda: repo.open().milestones.complete("M001"), "2 after")
    repo.git("pull", "-q", "--rebase", str(mate.path))
    repo.write("later.txt", "")
    project.recover()
    assert with_trailer(repo, "GSD-Unit: M001") == [head(repo)] == [project.milestones.complete("M001").commit]


@pytest.mark.parametrize("before", [None, "*.pyc\n", "*.pyc\r\n*.log"])
def test_gsd_commit_takes_its_own_lines_in_gitignore_and_none_of_the_users(repo, before):
    if before:
        repo.write(".gitignore", before)
        repo.commit()
    repo.gsd("init")
    repo.gsd("commit")
    assert dirt(repo) == [] and ".gitignore" in changed_by(repo)
    repo.write(".gitignore", "mine\n" + repo.read(".gitignore").replace(".gsd/exec/", "outdated"))
    repo.git("commit", "-qam", "An older block")
    repo.write(".gitignore", f"{repo.read('.gitignore')}uncommitted\n")
    repo.gsd("commit")
    assert "outdated" not in repo.git("show", "HEAD:.gitignore")
    assert (dirt(repo), repo.git("diff", "--numstat")) == ([" M .gitignore"], "1\t0\t.gitignore")


def test_a_step_that_keeps_failing_can_be_skipped(repo, project):
    shop = Shop.of(repo, project, "isolation: none")
    shop.hook("pre-commit", "exit 1")
    assert "gsd recover --skip" in repo.gsd("milestone", "complete", "M001", code=3).stderr
    assert repo.json("recover", "--skip")["actions"] == ["The closeout commit of M001 is skipped."]
    assert (project.status()["notices"], project.doctor(), project.recover()) == ([], [], [])


@pytest.mark.parametrize("way_on", ["milestone start M001", "auto"])
def test_after_a_failed_start_turning_isolation_off_is_a_way_on(repo, project, way_on):
    agent = Agent(repo, git={"isolation": "worktree"})
    project.plan(milestones([{}]))
    repo.commit()
    repo.write(".git/worktrees", "a file where git needs a folder")
    with pytest.raises(Refusal):
        project.milestones.start("M001")
    assert events(project, "step.failed")
    agent.prefer(git={"isolation": "none"})
    repo.gsd(*way_on.split())
    assert (project.recover(), project.doctor()) == ([], [])


@pytest.mark.parametrize("way_on", ["recover", "commit"])
def test_plans_that_are_made_private_after_a_failed_commit_do_not_stay_staged(repo, project, way_on):
    after_a_refusal(Shop(repo.path), project.worktrees.commit_planning)
    repo.prefer("git: {commit_docs: false}")
    repo.gsd(way_on)
    assert repo.git("ls-files", ".gsd") == ""


def test_a_commit_that_failed_follows_its_branch_through_a_rename(repo, project):
    after_a_refusal(Shop.of(repo, project, "isolation: none"), lambda: project.milestones.complete("M001"))
    repo.git("branch", "-m", "trunk")
    project.recover()
    assert with_trailer(repo, "GSD-Unit: M001") == [head(repo, "trunk")]


def test_a_late_commit_names_what_it_took(repo, project):
    after_a_refusal(Shop.of(repo, project, "isolation: none"), lambda: project.milestones.complete("M001"))
    repo.commit("By hand")
    repo.write("later.txt", "")
    assert "took what was left: later.txt" in repo.gsd("recover").stderr


@pytest.mark.parametrize("loss", ["a clean that spares the journal", "a look at an older branch"])
def test_plans_stay_private_although_git_deleted_the_preferences(repo, project, loss):
    repo.commit()
    repo.git("branch", "shared")
    repo.prefer("git: {commit_docs: false}")
    project.worktrees.commit_planning()
    repo.git("rm", "-rq", "--cached", ".gsd")
    repo.commit()
    project.close()
    repo.gsd("decision", "add", "Secret")
    if loss == "a clean that spares the journal":
        (repo.path / ".gsd/PREFERENCES.md").unlink()
    else:
        repo.git("switch", "-q", "shared")
        repo.gsd("status")
        repo.git("switch", "-qf", "main")
    assert "It is back" in repo.gsd("commit").stderr
    assert repo.git("ls-files", ".gsd") == ""


def test_a_cleaned_private_project_does_not_hand_its_commands_to_the_one_around_it(repo, project):
    inner = Repo(repo.path / "service")
    inner.prefer("git: {commit_docs: false}")
    inner.gsd("init")
    inner.gsd("decision", "add", "Secret")
    repo.commit()
    clean(inner)
    assert (inner.json("decision", "add", "Another"), project.decisions.list()) == ({"id": "D002"}, [])


def test_a_migrations_backup_outlasts_git_clean_behind_a_linked_folder(repo, tmp_path):
    Repo(tmp_path / "state").write("NOTES.md", "Mine")
    (repo.path / ".gsd").symlink_to(tmp_path / "state")
    repo.write(".planning/ROADMAP.md", "# Roadmap\n\n### Phase 1: Refunds\n")
    backup = repo.json("migrate", "--from", "planning", "--yes")["backup"]
    repo.commit()
    repo.git("clean", "-fdXq", ".gsd-backups")
    repo.gsd("recover")
    assert repo.read(f"{backup}/NOTES.md") == "Mine"
