"""Ways of laying out a clone, formats of refs and locales: each works, or is refused by its name."""

import os
import shutil
import subprocess

import pytest

from git_support import Shop, changed_by, dirt, head
from gsd_journal.engine import NeedsAttention, Project, Refusal
from support import Repo


@pytest.mark.parametrize("operation", ["cherry-pick other", "revert --no-edit HEAD~", "merge other"])
def test_no_commit_is_made_and_no_document_written_in_the_middle_of_an_operation(repo, project, operation):
    Shop.of(repo, project, "isolation: none")
    for step in ("switch -qc other", "switch -q main", "status"):
        repo.git(*step.split())
        repo.write("README.md", step)
        repo.commit()
    assert subprocess.run(["git", *operation.split()], cwd=repo.path, capture_output=True).returncode
    repo.git("add", "README.md")
    before, documents = head(repo), repo.documents()
    with pytest.raises(NeedsAttention, match=f"middle of a {operation.split()[0]}"):
        project.milestones.complete("M001")
    assert (head(repo), repo.documents()) == (before, documents)


def test_a_branch_with_the_name_of_an_operation_is_no_operation(repo, project):
    repo.git("update-ref", "refs/heads/REVERT_HEAD", "HEAD")
    assert project.worktrees.commit_planning()


def test_the_first_read_after_a_merge_of_this_clones_branches_mends_what_git_joined(repo, planned):
    repo.commit()
    for step in ("switch -qc side", "switch -q main"):
        repo.git(*step.split())
        repo.gsd("doc", "save", "context", "M001/S01", "--file", "-", input=f"On {step}\n")
        repo.gsd("commit")
    repo.git("merge", "-q", "--no-edit", "side")
    planned.status()
    assert repo.read(".gsd/milestones/M001/S01-CONTEXT.md") == "On switch -q main\n"


def bare(repo, folder, *branches):
    """Worktrees of a bare clone, beside its git directory."""
    repo.git("clone", "-q", "--bare", ".", str(folder))
    for branch in branches:
        where = str(folder.parent / branch)
        Repo(folder).git("worktree", "add", "-q", where, *([branch] if branch == "main" else ["-b", branch]))
    return [Repo(folder.parent / branch) for branch in branches]


@pytest.mark.parametrize("name", [".git", ".bare", "shop.git"])
def test_the_worktrees_of_a_bare_repository_share_one_project_on_its_default_branch(repo, tmp_path, name):
    main, side = bare(repo, tmp_path / "bare" / name, "main", "side")
    side.gsd("init")
    main.prefer("git: {isolation: worktree}")
    main.gsd("plan", "-", input="milestones: [{title: Billing, slices: [{title: Tax, tasks: [{title: VAT}]}]}]")
    main.gsd("commit")
    side.gsd("task", "claim", "M001/S01/T01", env={"GSD_ACTOR": "first"})
    assert "first" in main.gsd("task", "claim", "M001/S01/T01", code=1).stderr
    Repo(main.json("milestone", "start", "M001")["path"]).write("code.txt", "code")
    main.gsd("worktree", "merge", "M001")
    assert main.git("grep", "-l", "Billing", "main", "--", ".gsd/journal") and main.read("code.txt") == "code"
    assert main.json("doctor")["ok"]


def test_the_project_outlasts_the_worktree_of_a_bare_repository_that_held_it(repo, planned, tmp_path):
    repo.commit()
    first, second = bare(repo, tmp_path / "bare/.git", "first", "second")
    first.gsd("task", "claim", "M001/S01/T01")
    assert second.json("show", "M001/S01/T01")["claim"]
    second.git("worktree", "remove", str(first.path))
    assert second.json("show", "M001/S01/T01")["claim"]


@pytest.mark.parametrize(("name", "standing"), [(".git", "."), ("shop.git", "shop.git")])
def test_a_bare_repository_itself_is_no_place_for_a_project(repo, planned, tmp_path, name, standing):
    repo.commit()
    bare(repo, tmp_path / "bare" / name, "main")
    place = Repo(tmp_path / "bare" / standing)
    assert all("bare repository" in place.gsd(command, code=1).stderr for command in ("status", "init"))
    assert not (place.path / ".gsd").exists()


def follow(repo, complaint):
    repo.git(*complaint.strip().rpartition(": git ")[2].split())


def test_a_sparse_clone_is_told_to_add_the_folder_and_starts_no_second_project(repo, planned, tmp_path):
    repo.commit()
    repo.git("clone", "-q", "--sparse", ".", str(tmp_path / "sparse"))
    clone = Repo(tmp_path / "sparse")
    for command in ("status", "init", "migrate --yes", "milestone add Other"):
        complaint = clone.gsd(*command.split(), code=1).stderr
        assert "sparse" in complaint and not (clone.path / ".gsd").exists()
    follow(clone, complaint)
    assert clone.json("export") == planned.export()


@pytest.mark.parametrize("patterns", ["app", "--no-cone /app"])
def test_no_git_step_is_taken_where_a_sparse_checkout_would_delete_the_project(repo, patterns):
    repo.write("app/main.py", "")
    repo.commit()
    repo.git("sparse-checkout", "set", *patterns.split())
    assert "sparse" in repo.gsd("init").stderr
    repo.prefer("git: {isolation: worktree}")
    repo.gsd("milestone", "add", "Billing")
    follow(repo, repo.gsd("milestone", "start", "M001", code=1).stderr)
    Repo(repo.json("milestone", "start", "M001")["path"]).write("app/code.txt", "code")
    repo.gsd("worktree", "merge", "M001")
    assert "isolation" in repo.read(".gsd/PREFERENCES.md") and repo.read("app/code.txt") == "code"


def test_a_project_does_not_run_without_the_preferences_that_a_sparse_checkout_took(repo, planned):
    repo.commit()
    repo.git("sparse-checkout", "set", "--no-cone", "/README.md")
    with pytest.raises(Refusal, match="git sparse-checkout add") as refusal:
        planned.decisions.add("Queue")
    follow(repo, str(refusal.value))
    assert planned.decisions.add("Queue") == "D001"


def test_init_starts_no_second_project_over_one_that_head_holds(repo, planned, tmp_path):
    repo.commit()
    clone = repo.clone(tmp_path / "clone")
    shutil.rmtree(clone.path / ".gsd")
    assert "git checkout HEAD -- .gsd" in clone.gsd("init", code=1).stderr
    clone.commit("Start over")
    assert clone.json("init")["created"]


@pytest.mark.parametrize("start", ["services/pay", "services/pay/src"])
def test_a_plan_in_a_subfolder_of_a_monorepo_is_migrated_there(repo, start):
    repo.write("services/pay/.planning/ROADMAP.md", "# Roadmap\n\n### Phase 1: Refunds\n")
    repo.write("services/pay/src/main.py", "")
    repo.commit()
    place, service = Repo(repo.path / start), Repo(repo.path / "services/pay")
    assert "gsd migrate" in place.gsd("status", code=1).stderr
    place.gsd("migrate", "--yes")
    place.gsd("commit")
    assert "Refunds" in place.gsd("export").stdout and not (repo.path / ".gsd").exists()
    assert all(path.startswith("services/pay/") for path in changed_by(repo)) and dirt(repo) == []
    assert service.json("export", "--at", "HEAD") == service.json("export")
    assert [each["subject"] for each in service.json("why", "src/main.py")["commits"]] == ["Work"]


def test_a_repository_that_git_distrusts_is_refused_with_gits_own_cure(repo, planned, tmp_path):
    repo.commit()
    clone, other = repo.clone(tmp_path / "clone"), {"GIT_TEST_ASSUME_DIFFERENT_OWNER": "1"}
    for command in ("status", "init", "commit", "doctor"):
        assert "safe.directory" in clone.gsd(command, code=1, env=other).stderr
    assert dirt(clone) == [] and not (clone.path / ".gsd/gsd.db").exists()


def test_without_git_installed_the_plan_still_works(repo, planned, tmp_path):
    repo.commit()
    path = {"PATH": os.path.dirname(shutil.which("gsd"))}
    assert repo.clone(tmp_path / "clone").json("decision", "add", "Queue", env=path) == {"id": "D001"}


@pytest.fixture
def latin_1(tmp_path):
    made = shutil.which("localedef") and subprocess.run(
        ["localedef", "-i", "de_DE", "-f", "ISO-8859-1", tmp_path / "de_DE.ISO-8859-1"], capture_output=True
    )
    if not made or made.returncode:
        assert not os.environ.get("CI"), "CI must have the locale sources"
        pytest.skip("needs localedef and the locale sources")
    return os.environ | {"LOCPATH": str(tmp_path), "LC_ALL": "de_DE.ISO-8859-1"}


def test_under_a_latin_1_locale_any_text_is_committed_checked_and_shown(repo, latin_1):
    def gsd(*arguments):
        done = subprocess.run(["gsd", *arguments], cwd=repo.path, env=latin_1, capture_output=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.decode("latin-1")

    repo.git("config", "user.name", "größe")
    repo.git("config", "i18n.commitEncoding", "ISO-8859-1")
    with Project.init(repo.path) as project:
        shop = Shop.of(repo, project, milestones=["Größe → Maß"])
        project.tasks.add(project.slices.add("M001", "Units"), "Arrow", verify="test -e →.txt")
        shop.start(**{"→": "code"})
        gsd("check", "M001")
        gsd("task", "complete", "M001/S01/T01", "--summary", "Maß".encode("latin-1"))
        gsd("worktree", "merge", "M001")
        assert "Größe -> Maß" in gsd("status") and "\\u" not in gsd("status")
        assert (project.show("M001/S01/T01")["summary"], project.history.log()[-1]["actor"]) == ("Maß", "größe")
    assert "Größe → Maß" in repo.git("log", "-1", "--encoding=UTF-8", "--format=%B")


def test_a_gitignore_that_a_sparse_checkout_leaves_out_is_not_written_over(repo):
    repo.write(".gitignore", "*.log\n")
    repo.write("app/main.py", "")
    repo.commit()
    repo.git("sparse-checkout", "set", "--no-cone", "/app/", "/.gsd/")
    repo.write("app/debug.log", "")
    with Project.init(repo.path) as project:
        project.milestones.complete(project.milestones.add("Billing"))
    assert all(path.startswith(".gsd/") for path in changed_by(repo)) and dirt(repo) == []


def test_a_closeout_leaves_out_the_private_plans_of_another_project(repo):
    for name, private in (("api", False), ("secret", True), ("web", False)):
        Repo(repo.path / name).prefer(f"git: {{commit_docs: {not private}, manage_gitignore: false}}")
        with Project.init(repo.path / name) as project:
            project.milestones.add("Billing")
    Repo(repo.path / "api").gsd("milestone", "complete", "M001")
    assert {path.partition("/")[0] for path in changed_by(repo)} == {"api", "web"}
