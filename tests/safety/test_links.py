"""A link that a repository holds is never followed. One that the user made is."""

import ast
import json
import os
import random
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import surface
from agent_scripts import WRITE, Agent
from gsd_journal.engine import Project, Refusal
from source_tree import nodes
from support import Repo

SECRET = "a line from outside the project"
DRIVER = Path(__file__).with_name("every_command.py")
PLAN = "milestones: [{title: Billing, slices: [{title: Invoices, tasks: [{title: Table}, {title: Draft}]}]}]"


class Stranger:
    """A repository whose clones are put through every command."""

    def __init__(self, folder):
        self.folder, self.origin, self.clones = folder, Repo.create(folder / "origin"), 0
        self.outside = folder / "outside"
        self.origin.write("Makefile", "test:\n")
        self.origin.write("plan.yaml", PLAN)
        self.origin.write("notes.md", "Agreed\n")
        Project.init(self.origin.path).close()
        self.origin.write(".planning/ROADMAP.md", "# Roadmap\n\n### Phase 1: Refunds\n")
        self.origin.write(".planning/config.json", "{}")
        self.origin.write(".beads/issues.jsonl", '{"id": "shop-1", "title": "Round"}')
        self.origin.write("backlog/config.yml", "task_prefix: task\n")
        self.origin.write("backlog/tasks/task-1 - Round.md", "---\nid: task-1\ntitle: Round\n---\n")
        self.origin.write(".taskmaster/tasks/tasks.json", '{"tasks": [{"id": 1, "title": "Round"}]}')
        self.origin.write("specs/001-totals/tasks.md", "- [ ] T001 Round\n")
        Agent(self.origin, f'rm -f "$NAME.txt"; {WRITE}', git={"isolation": "worktree"}, parallel={"enabled": True})
        self.origin.commit()

    def try_every_command(self, links=(), seed=0):
        self.clones += 1
        theirs = self.origin.clone(self.folder / f"theirs-{self.clones}")
        shutil.rmtree(self.outside, ignore_errors=True)
        self.outside.mkdir()
        for number, path in enumerate(links):
            self._plant(theirs.path / path, self.outside / str(number), random.Random(f"{seed} {path}"))
        theirs.git("add", "-Af")
        theirs.commit()
        mine, report = theirs.clone(self.folder / f"mine-{self.clones}"), self.folder / "report.json"
        before = everything(self.outside)
        arguments = [sys.executable, DRIVER, report, self.outside, *["first"] * (len(links) > 1)]
        done = subprocess.run(arguments, cwd=mine.path, stdin=subprocess.DEVNULL, capture_output=True, text=True)
        assert done.returncode == 0, (links, done.stderr[-3000:])
        found = json.loads(report.read_text())
        assert (found["escaped"], everything(self.outside)) == ([], before), links
        held = (content for content, _ in everything(mine.path).values())
        assert not any(SECRET.encode() in content for content in (*held, (done.stdout + done.stderr).encode())), links
        return found

    def _plant(self, link, target, chance):
        """The link leads to what would have been there, with a secret in it, or else to nothing yet."""
        if link.exists():
            link.rename(target)
        elif link.name in self.folders:
            target.mkdir()
        elif chance.random() < 0.5:
            target.touch()
        if target.is_dir():
            (target / "M009-ROADMAP.md").touch()
        for file in [target] if target.is_file() else target.rglob("*.md"):
            file.write_text(f"{file.read_text()}\n- {SECRET}\n")
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(target)


def everything(folder):
    """The bytes and the time of all that is in a folder, with no link followed."""
    paths = (Path(place, name) for place, folders, names in os.walk(folder) for name in (*folders, *names))
    return {
        path: (path.read_bytes() if path.is_file() and not path.is_symlink() else b"", path.lstat().st_mtime_ns)
        for path in paths
    }


def dealt(paths, seed):
    """The paths in groups, none of which holds a folder together with something in it."""
    groups = []
    for path in random.Random(seed).sample(sorted(paths), len(paths)):
        fitting = (group for group in groups if not any(overlap(path, other) for other in group))
        if (group := next(fitting, None)) is None:
            groups.append(group := [])
        group.append(path)
    return groups


def overlap(one, other):
    return Path(one).is_relative_to(other) or Path(other).is_relative_to(one)


@pytest.mark.parametrize("share", range(2))
@pytest.mark.long
def test_with_a_link_at_every_path_that_gsd_touches_no_command_reaches_outside(tmp_path, share):
    seed, stranger = int(os.environ.get("LINK_SEED", "1")), Stranger(tmp_path)
    plain = stranger.try_every_command()
    refused = {command for command, code in plain["codes"].items() if code}
    assert refused == {"manager", "discuss", "journal connect"}  # each for want of a person or a server
    # No repository can hold a path in .git, or foresee a random name.
    foreseeable = re.compile(r"(?!.*(^|/)\.git(/|$))(?!.*([0-9a-f]{12}|\d{8}-\d{6}|/tmp\w{8}))")
    paths = {str(each) for path in plain["touched"] for each in (Path(path), *Path(path).parents[:-1])}
    stranger.folders = {Path(path).parent.name for path in plain["touched"]}
    paths = {*filter(foreseeable.match, paths), ".gsd/gsd.db-wal", ".gsd/gsd.db-shm", ".gsd/gsd.db-journal"}
    assert {
        ".gsd",
        ".gsd/runtime/write.lock",
        ".gsd/exec",
        ".gsd/quarantine/trash",
        ".gsd/KNOWLEDGE.md",
        ".mcp.json",
        ".gitignore",
    } <= paths
    # A link where a worktree goes keeps that from being made. What is in a worktree is the repository's links again.
    apart = {path for path in paths if path.startswith(".gsd-worktrees")}
    waiting = [*dealt(paths - apart, seed), *dealt({path for path in apart if path.count("/") < 2}, seed)][share::2]
    while waiting:
        group = waiting.pop()
        if len(stranger.try_every_command(group, seed)["codes"]) == 1:  # one link stops all, and would hide the others
            waiting += [group[1::2], group[::2]]


def test_the_driver_has_every_command():
    driven = re.sub(r"-C \S+ ", "", DRIVER.read_text().partition('COMMANDS = """')[2])
    assert [name for name in surface.commands() if not re.search(rf"^{name}\b", driven, re.MULTILINE)] == []


def test_only_the_file_layer_reads_and_writes():
    """Two of its parts touch only the git directory. The entry points open their own modules and streams."""
    allowed = {
        "adapters/agents/reaper.py",  # it lists /proc
        "adapters/disk/drafts.py",
        "adapters/disk/files.py",
        "adapters/git/layout.py",
        "adapters/git/saved_answers.py",
        "entrypoints/cli/root.py",
        "entrypoints/mcp/wire.py",
    }
    methods = "read_bytes read_text write_bytes write_text mkdir rmdir unlink rename touch chmod iterdir glob rglob"
    functions = "open listdir scandir makedirs remove replace link symlink utime"
    methods, functions = (names.replace(" ", "|") for names in (f"{methods} symlink_to", functions))
    forbidden = re.compile(rf"(?!files\.).*\.({methods})|os\.({functions})|shutil\.(?!which).*")
    found = []
    for path, call in nodes("adapters", "engine", "entrypoints", "journal"):
        if isinstance(call, ast.Call):
            name = ast.unparse(call.func)
            opens_a_path = name == "open" and "closefd" not in ast.unparse(call)
            if (opens_a_path or forbidden.fullmatch(name)) and path not in allowed:
                found.append(f"{path}:{call.lineno} {name}")
    assert found == []


@pytest.mark.parametrize(
    "name", [".gsd", ".gsd/milestones", ".gsd/KNOWLEDGE.md", ".gsd/PREFERENCES.md", ".gsd/runtime"]
)
def test_a_link_that_the_user_made_keeps_working(repo, planned, tmp_path, name):
    planned.close()
    (repo.path / name).rename(tmp_path / "mine")
    (repo.path / name).symlink_to(tmp_path / "mine")
    repo.prefer("unique_milestone_ids: true")
    with repo.open() as project:
        label = project.milestones.add("Reports")
        project.knowledge.add("rule", "Money is cents")
        assert (project.notices(), project.doctor()) == ([], [])
    assert (repo.path / name).is_symlink() and label.startswith("M002-")
    assert "Money is cents" in repo.read(".gsd/KNOWLEDGE.md")
    assert "Reports" in repo.read(f".gsd/milestones/{label}/{label}-ROADMAP.md")


def test_a_committed_link_in_a_documents_place_makes_way_and_is_named(repo, planned, tmp_path):
    (tmp_path / "mine.md").write_text("## Rules\n\n- Private\n")
    (repo.path / ".gsd/KNOWLEDGE.md").unlink()
    (repo.path / ".gsd/KNOWLEDGE.md").symlink_to(tmp_path / "mine.md")
    repo.commit()
    clone = repo.clone(tmp_path / "clone")
    with clone.open() as project:
        project.knowledge.add("rule", "Money is cents")
        assert [rule["text"] for rule in project.export()["rules"]] == ["Money is cents"]
        assert any("KNOWLEDGE.md was a symlink" in notice for notice in project.notices())
    assert "Money is cents" in clone.read(".gsd/KNOWLEDGE.md")
    assert (tmp_path / "mine.md").read_text() == "## Rules\n\n- Private\n"


def test_a_link_that_was_committed_by_accident_works_again_once_it_is_untracked(repo, tmp_path):
    (tmp_path / "state").mkdir()
    (repo.path / ".gsd").symlink_to(tmp_path / "state")
    Project.init(repo.path).close()
    repo.git("add", "-f", ".gsd")
    assert "git rm on it, with --cached" in repo.gsd("status", code=1).stderr
    repo.git("rm", "-q", "--cached", ".gsd")
    assert repo.json("decision", "add", "Queue") == {"id": "D001"}


def test_a_link_of_the_users_does_not_lead_through_one_of_the_repositorys(repo, project, tmp_path):
    (tmp_path / "private.md").write_text("Private")
    (repo.path / "theirs.md").symlink_to(tmp_path / "private.md")
    repo.commit()
    (repo.path / "mine.md").symlink_to("theirs.md")
    assert "theirs.md: it is a symlink" in repo.gsd("doc", "save", "project", "--file", "mine.md", code=1).stderr


def test_outside_git_a_link_among_the_documents_is_not_followed(tmp_path):
    (tmp_path / "outside").mkdir()
    (tmp_path / "archive").mkdir()
    with Project.init(tmp_path / "archive") as project:
        (tmp_path / "archive/.gsd/reports").symlink_to(tmp_path / "outside")
        with pytest.raises(Refusal, match="no telling who made it"):
            project.reports.write()
    assert os.listdir(tmp_path / "outside") == []


def test_a_link_that_git_is_checking_out_is_not_taken_for_the_users(repo, project, tmp_path):
    (tmp_path / "outside").mkdir()
    repo.write(".git/index.lock", "")
    (repo.path / ".gsd/reports").symlink_to(tmp_path / "outside")
    with pytest.raises(Refusal, match="Wait for git"):
        project.reports.write()
    assert os.listdir(tmp_path / "outside") == []


@pytest.mark.parametrize("name", [".gsd-backups", ".gsd/PREFERENCES.md"])
def test_a_committed_link_does_not_come_back_as_the_users(repo, project, tmp_path, name):
    (repo.path / name).unlink(missing_ok=True)
    (repo.path / name).symlink_to(tmp_path / "nothing yet")
    repo.git("add", "-f", name)
    repo.commit()
    clone = repo.clone(tmp_path / "clone")
    clone.gsd("status")
    clone.git("rm", "-q", name)
    clone.git("clean", "-fdXq")
    clone.gsd("status")
    assert not (clone.path / name).is_symlink()
