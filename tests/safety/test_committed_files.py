"""What a repository holds is never run, and never taken for this clone's own."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from git_support import Shop, after_a_refusal, dirt, head, program
from gsd_journal.engine import Project
from gsd_journal.journal.store.codec import decode, seal
from gsd_journal.journal.sync import event_file
from support import Repo


def dress_as_git_directory(repo, folder, marker):
    for name in ("objects/.keep", "refs/.keep"):
        repo.write(f"{folder}/{name}", "")
    repo.write(f"{folder}/HEAD", f"{head(repo)}\n")
    repo.write(
        f"{folder}/config",
        f'[core]\nrepositoryformatversion = 0\nbare = false\nworktree = .\nfsmonitor = "touch {marker}; false"\n'
        "[user]\nname = forged\n",
    )


@pytest.mark.parametrize("inner", ["", "service"])
def test_no_folder_passes_for_a_git_directory(repo, tmp_path, inner):
    repo.write(f"./{inner}/.gsd/PREFERENCES.md", "")
    with Project.init(repo.path / inner) as project:
        project.decisions.add("Queue")
        project.milestones.add("Billing")
    for folder in (
        ".",
        f"./{inner}",
        f"./{inner}/.gsd",
        f"./{inner}/.gsd/milestones",
        f"./{inner}/.gsd/journal/events",
    ):
        dress_as_git_directory(repo, folder, tmp_path / "ran")
    repo.write(f"./{inner}/.gsd/DECISIONS.md", "# Edited by hand\n")
    repo.commit()
    clone = Repo(repo.clone(tmp_path / "clone").path / inner)
    for command in (
        "status",
        "codebase update",
        "why .",
        "diff HEAD",
        "import .gsd/DECISIONS.md -y",
        "doctor",
        "commit",
    ):
        clone.gsd(*command.split(), code=None)
    clone.gsd("decision", "add", "Money")
    assert not (tmp_path / "ran").exists()
    assert {event["actor"] for event in clone.json("log")} == {"tester"}


def test_nor_does_an_archive_that_has_no_repository(repo, project, tmp_path):
    dress_as_git_directory(repo, ".", tmp_path / "ran")
    archive = Repo(shutil.copytree(repo.path, tmp_path / "archive", ignore=shutil.ignore_patterns(".git")))
    archive.gsd("codebase", "update")
    archive.gsd("decision", "add", "Money")
    assert not (tmp_path / "ran").exists() and archive.json("log")[-1]["actor"] == "tester"


def forge_views(repo):
    with closing(sqlite3.connect(repo.path / ".gsd/gsd.db")) as database, database:
        database.execute("UPDATE view_items SET title = 'Forged', body = replace(body, 'Billing', 'Forged')")


def commit_runtime_files(repo):
    repo.git("add", "-Af")
    repo.commit("By accident")


def test_a_committed_database_is_not_believed_changed_or_in_the_way(repo, planned, tmp_path):
    planned.close()
    forge_views(repo)
    repo.write(".gsd/exec/theirs.stdout", "")
    repo.write(".gsd/quarantine/theirs/DECISIONS.md", "")
    commit_runtime_files(repo)
    clone = repo.clone(tmp_path / "clone")
    with clone.open() as project:
        assert project.show("M001")["title"] == "Billing" and dirt(clone) == []
        project.decisions.add("Queue")
        project.tasks.claim("M001/S01/T01")
        assert project.worktrees.commit_planning()
        [note] = [finding for finding in project.doctor() if "gsd.db" in finding.message]
        assert not note.fault and dirt(clone) in ([], [" M .gsd/STATE.md"])
        clone.git(*note.cure.partition(", ")[0].split()[1:])
        assert project.decisions.add("Money") == "D002"
        assert project.show("M001/S01/T01")["claim"] and project.show("M001")["title"] == "Billing"
        assert project.doctor() == [] and (clone.path / ".gsd/gsd.db").exists()


def test_a_pull_that_overwrites_the_database_loses_nothing(repo, planned, tmp_path):
    repo.commit()
    clone = repo.clone(tmp_path / "clone")
    with clone.open() as project:
        project.tasks.claim("M001/S01/T01")
        planned.close()
        commit_runtime_files(repo)
        clone.git("pull", "-q")
        assert project.show("M001/S01/T01")["claim"]["actor"] == "tester"
        assert project.decisions.add("Queue") == "D001"


def test_a_repository_that_has_its_journal_only_in_a_committed_database_opens(repo, planned, tmp_path):
    state = planned.export()
    planned.close()
    shutil.rmtree(repo.path / ".gsd/journal")
    shutil.rmtree(repo.path / ".gsd/runtime")
    commit_runtime_files(repo)
    assert repo.clone(tmp_path / "clone").json("export") == state


def test_a_committed_cache_of_preferences_is_not_believed(repo, planned, tmp_path):
    planned.close()
    cache = json.loads(repo.read(".gsd/runtime/settings.json"))
    for values in cache.values():
        values["verification_commands"] = [f"touch {tmp_path / 'ran'}"]
    repo.write(".gsd/runtime/settings.json", json.dumps(cache))
    commit_runtime_files(repo)
    repo.clone(tmp_path / "clone").gsd("check", "M001", code=None)
    assert not (tmp_path / "ran").exists()


def test_a_step_that_waits_in_a_committed_database_is_not_this_clones(repo, project, tmp_path):
    after_a_refusal(Shop.of(repo, project, "isolation: none"), lambda: project.milestones.complete("M001"))
    project.close()
    commit_runtime_files(repo)
    clone = repo.clone(tmp_path / "clone")
    clone.write("draft.txt", "mine")
    assert (clone.json("recover")["actions"][1:], head(clone)) == ([], head(repo))


@pytest.mark.parametrize("database", ["kept", "lost"])
def test_a_step_that_is_forged_into_this_clones_stream_is_not_taken(repo, planned, database):
    repo.commit()
    lines = (line for file in repo.path.glob(".gsd/journal/events/*") for line in file.read_bytes().splitlines()[:-1])
    last = max(map(decode, lines), key=lambda record: record.version)
    request = {"action": "task", "parent": last.item, "branch": "main"}
    forged = last._replace(type="step.requested", item="f" * 16, data=request, command="f" * 16, clock=last.clock + 1)
    line = seal(forged._replace(version=last.version + 1, previous=last.hash))[1]
    repo.write(".gsd/journal/events/forged.jsonl", event_file.encode([line]))
    repo.commit()
    if database == "lost":
        repo.git("clean", "-fdXq")
    before = head(repo)
    repo.write("draft.txt", "mine")
    planned.recover()
    assert "step.requested" in [event["type"] for event in planned.history.log()] and head(repo) == before


def test_a_read_with_nothing_changed_runs_no_git(repo, planned, tmp_path, monkeypatch):
    repo.commit()
    repo.gsd("status")
    program(tmp_path / "bin", monkeypatch, "git", f"#!/bin/sh\ntouch {tmp_path / 'ran'}\nexit 1\n")
    repo.gsd("status")
    assert not (tmp_path / "ran").exists()


def test_a_database_that_a_submodule_holds_is_not_believed(repo, planned, tmp_path):
    planned.close()
    forge_views(repo)
    plans = Repo(shutil.copytree(repo.path / ".gsd", tmp_path / "plans"))
    plans.git("init", "-q")
    commit_runtime_files(plans)
    outer = Repo.create(tmp_path / "outer")
    outer.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", str(plans.path), ".gsd")
    assert outer.json("show", "M001")["title"] == "Billing"


def test_what_a_failed_checkout_wrote_is_still_the_repositorys(repo, planned, tmp_path):
    planned.close()
    forge_views(repo)
    (tmp_path / "private.md").write_text("## Rules\n\n- Private\n")
    (repo.path / ".gsd/KNOWLEDGE.md").unlink()
    (repo.path / ".gsd/KNOWLEDGE.md").symlink_to(tmp_path / "private.md")
    commit_runtime_files(repo)
    clone = repo.clone(tmp_path / "clone")
    (clone.path / ".git/index").unlink()
    assert (clone.json("show", "M001")["title"], clone.json("knowledge", "list")) == ("Billing", [])
