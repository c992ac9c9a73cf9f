import subprocess

import pytest

from gsd_journal.engine import Refusal
from support import Repo

T01, T02, T03 = "M001/S01/T01", "M001/S01/T02", "M001/S02/T03"


def tasks_of(story):
    return {unit["id"]: unit["how"] for unit in story["units"] if unit["kind"] == "task"}


def ids(entries):
    return [entry["id"] for entry in entries]


def test_a_path_leads_to_its_tasks_and_to_what_was_decided_and_required_for_them(repo, planned):
    planned.milestones.add("Elsewhere")
    planned.decisions.add("Storage", choice="Files", scope="M001/S01")
    planned.decisions.add("Rates", scope="M001/S02")
    planned.decisions.add("Storage", choice="SQLite", scope="M002", supersedes="D001")
    planned.decisions.add("Migrations", rationale="They rewrite db/schema.sql.", scope="M002")
    planned.requirements.add("Kept for ten years", owner="M001/S01")
    planned.requirements.add("Taxed", owner="M001/S02")
    planned.requirements.add("Cited")
    planned.tasks.edit(T02, inputs=["`./db/` — all of it"], description="Meets R003")
    planned.tasks.complete(T01, "Made it", key_files=["db/schema.sql"])
    story = planned.history.why("db/schema.sql")
    assert ids(story["units"]) == ["M001", "M001/S01", T01, T02]
    assert tasks_of(story) == {T01: ["planned", "changed"], T02: ["input"]}
    assert (ids(story["decisions"]), ids(story["requirements"])) == (["D001", "D003", "D004"], ["R001", "R003"])
    assert tasks_of(planned.history.why("db")) == tasks_of(story)
    planned.tasks.edit(T03, files=["src/*.py"])
    assert list(tasks_of(planned.history.why("src/tax.py"))) == [T03]
    planned.history.undo()
    with pytest.raises(Refusal, match=r"no file, unit or id src/tax\.py"):
        planned.history.why("src/tax.py")
    assert "Storage: Files  superseded by D003" in repo.gsd("why", "db/schema.sql").stdout


def test_an_id_tells_its_own_story(planned):
    planned.decisions.add("Storage", scope="M001/S01")
    planned.decisions.add("Storage again", supersedes="D001")
    planned.tasks.edit(T03, description="As D001 says")
    story = planned.history.why("d001")
    assert (ids(story["units"]), ids(story["decisions"])) == (["M001", "M001/S01", "M001/S02", T03], ["D001", "D002"])
    assert [entry["type"] for entry in planned.history.why(T03)["events"]] == ["task.added", "task.edited"]


def test_a_path_is_read_from_the_callers_folder_or_worktree(repo, planned, tmp_path):
    repo.write("db/schema.sql", "--\n")
    repo.commit()
    repo.git("worktree", "add", "-q", "-b", "side", str(tmp_path / "side"))
    expected = planned.history.why("db/schema.sql")
    assert Repo(tmp_path / "side/db").json("why", "schema.sql") == expected
    for spelling in ("schema.sql:12", "../db/./schema.sql", "db/schema.sql", str(repo.path / "db/schema.sql")):
        assert planned.history.why(spelling, folder=repo.path / "db") == expected
    assert planned.history.why("README.md")["units"] == []
    with pytest.raises(Refusal, match="outside the project"):
        planned.history.why("../side")


def test_trailers_lead_through_a_rename_and_a_squash_that_swallowed_them(repo, planned):
    repo.commit()
    repo.git("switch", "-qc", "feature")
    for name, task in (("db/schema.sql", T01), ("tax.py", T03)):
        repo.write(name, f"The text of {name}\n")
        repo.commit(f"Write {name}\n\nGSD-Task: {task}")
    assert ids(planned.history.why(T03)["commits"]) == [repo.git("rev-parse", "HEAD")]
    repo.git("switch", "-q", "main")
    repo.git("merge", "-q", "--squash", "feature")
    repo.git("commit", "-q", "--no-edit")
    repo.git("mv", "db/schema.sql", "db/tables.sql")
    repo.commit("Rename")
    story = planned.history.why("db/tables.sql")
    assert tasks_of(story) == {T01: ["planned", "committed"]}
    assert [commit["units"] for commit in story["commits"]] == [[T01], []]


@pytest.fixture
def merged(repo, planned):
    """M001 was done on its own branch, with a commit for T02, and then squashed into main."""
    repo.prefer("git: {isolation: worktree}")
    repo.commit()
    planned.milestones.start("M001")
    worktree = Repo(repo.path / ".gsd-worktrees/M001")
    planned.tasks.complete(T01)
    worktree.write("draft.py", "print()\n")
    worktree.gsd("task", "complete", T02, "--summary", "Drafts are saved", "--commit")
    commit = worktree.git("rev-parse", "HEAD")
    planned.slices.complete("M001/S01")
    planned.slices.skip("M001/S02")
    planned.milestones.complete("M001")
    planned.worktrees.merge("M001")
    return commit


def test_a_tasks_commit_is_known_after_a_squash_and_in_a_fresh_clone(repo, planned, merged, tmp_path):
    squash = repo.git("log", "-1", "--format=%H", "--", "draft.py")
    assert squash != merged
    told = " ".join(entry["text"] for entry in planned.history.log("M001"))
    assert merged[:12] in told
    assert squash[:12] in told
    repo.git("clone", "-q", "--no-local", ".", str(tmp_path / "fresh"))
    with Repo(tmp_path / "fresh").open() as fresh:
        for project in (planned, fresh):
            story = project.history.why("draft.py")
            assert tasks_of(story) == {T02: ["changed", "committed"]}
            assert {commit["id"]: commit["units"] for commit in story["commits"]} == {merged: [T02], squash: ["M001"]}


def test_undo_leaves_git_alone_and_the_revert_that_it_names_keeps_the_journal(repo, planned, merged):
    tip, squash = repo.git("rev-parse", "HEAD"), repo.git("log", "-1", "--format=%H", "--", "draft.py")
    with pytest.raises(Refusal, match=f"git revert {squash[:12]}"):
        planned.history.undo()
    undo = planned.history.undo(planned.history.log(type="milestone.completed")[0]["command"])
    assert (planned.show("M001")["status"], repo.git("rev-parse", "HEAD")) == ("active", tip)
    for line in undo["git"]:
        subprocess.run(line, shell=True, cwd=repo.path, check=True)
    assert repo.git("diff", "--name-only", "--diff-filter=D", tip) == "draft.py"
    assert repo.git("status", "--porcelain") == ""
    assert planned.show("M001")["status"] == "active"


@pytest.mark.parametrize(
    ("pattern", "path"), [("src/**/*.py", "src/tax.py"), ("app/[id]/*.tsx", "app/[id]/page.tsx"), ("src/*.py", "src")]
)
def test_a_planned_pattern_covers_its_files_and_its_folder(planned, pattern, path):
    planned.tasks.edit(T02, files=[pattern])
    assert tasks_of(planned.history.why(path)) == {T02: ["planned"]}
