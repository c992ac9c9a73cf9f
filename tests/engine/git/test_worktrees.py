import json
import os
import shutil
import signal
import subprocess
import sys

import pytest

from agent_scripts import gone
from git_support import Shop, branches, changed_by, dirt, head, program
from gsd_journal.domain.core.errors import NeedsAttention, Refusal
from gsd_journal.engine.git.results import CheckFailed, Conflict
from support import Repo


@pytest.fixture
def shop(repo, project):
    return Shop.of(repo, project)


def test_list_measures_from_the_merge_base(shop):
    shop.start(code="one\ntwo\n")
    shop.worktrees.add("idle")
    Repo(shop.worktrees.add("dirty")).write("new", "new")
    shop.write("moved-on", "main")
    shop.commit()
    keys = ("name", "branch", "status", "commits", "files", "added", "removed")
    assert [tuple(map(each.get, keys)) for each in shop.json("wt", "list")] == [
        ("dirty", "worktree/dirty", "uncommitted", 0, 0, 0, 0),
        ("idle", "worktree/idle", "clean", 0, 0, 0, 0),
        ("M001", "milestone/M001", "unmerged", 1, 1, 2, 0),
    ]
    assert "milestone/M001 → main" in shop.gsd("wt").stdout


@pytest.mark.parametrize("name", ["../out", "-f", "a/b", "", ".landing", "a b"])
def test_a_bad_name_makes_nothing(shop, name):
    with pytest.raises(Refusal, match="cannot name a worktree"):
        shop.worktrees.add(name)
    assert branches(shop) == ["main"]


def test_clean_removes_only_what_is_proven_to_be_elsewhere_and_unused(shop):
    places = {name: Repo(shop.worktrees.add(name)) for name in ("empty", "untracked", "unmerged", "busy", "locked")}
    shop.git("config", "status.showUntrackedFiles", "no")
    places["untracked"].write("new.py", "new")
    places["unmerged"].write("new.py", "new")
    places["unmerged"].commit()
    shop.git("worktree", "lock", str(places["locked"].path))
    with shop.worktrees.occupying("busy"):
        reasons = {each.name: each.reason for each in shop.worktrees.clean()}
    assert reasons.pop("empty") == "" and not places["empty"].path.exists()
    expected = {"untracked": "new.py", "unmerged": "unmerged", "busy": "in use", "locked": "locked"}
    assert all(expected[name] in reason and places[name].path.exists() for name, reason in reasons.items())


def test_when_git_cannot_remove_a_worktree_nothing_else_does(shop, tmp_path, monkeypatch):
    shop.write(".git/info/exclude", "data.db\n")
    place = Repo(shop.worktrees.add("spike"))
    place.write("data.db", "rows")
    script = f'#!/bin/sh\n[ "$1 $2" = "worktree remove" ] && exit 1\nexec "{shutil.which("git")}" "$@"\n'
    program(tmp_path / "bin", monkeypatch, "git", script)
    with pytest.raises(NeedsAttention):
        shop.worktrees.clean()
    assert place.read("data.db") == "rows" and "worktree/spike" in branches(shop)


def test_remove_needs_force_for_pending_work_which_can_then_be_brought_back(shop):
    place = shop.start(code="committed")
    place.write("code.txt", "staged")
    place.git("add", "code.txt")
    place.write("code.txt", "edited")
    place.write("new.txt", "untracked")
    assert "--force" in shop.gsd("wt", "rm", "M001", code=1).stderr
    removal = shop.worktrees.remove("M001", force=True)
    assert shop.git("show", f"{removal.ref}:code.txt") == "committed" and branches(shop) == ["main"]
    assert sorted(shop.quarantined()) == [b"edited", b"staged", b"untracked"]


def test_the_trash_is_emptied_after_seven_days(shop):
    old, recent = (shop.write(f".gsd/quarantine/trash/{name}/file", name) for name in ("old", "recent"))
    for file, days in ((old, 8), (recent, 6)):
        os.utime(file.parent, (0, file.stat().st_mtime - days * 86400))
    shop.worktrees.add("spike")
    shop.worktrees.remove("spike")
    assert shop.quarantined() == [b"recent"]


def test_starting_again_brings_back_a_deleted_worktree_with_its_commits(shop):
    place = shop.start(code="code")
    events = shop.events()
    assert shop.milestones.start("M001") == ("M001", place.path, "milestone/M001", "worktree")
    assert shop.events() == events
    shutil.rmtree(place.path)
    assert "orphaned" in shop.project.doctor()[0].message
    with pytest.raises(Refusal, match="gsd milestone start M001"):
        shop.worktrees.checkout_of("M001")
    assert shop.start().read("code.txt") == "code" and shop.project.doctor() == []


def test_doctor_names_orphans_and_unmerged_milestones(shop):
    shop.complete_in(shop.start(code="code"))
    shop.git("branch", "milestone/M009")
    shop.write(".gsd-worktrees/stray/file", "file")
    found = [(finding.message, finding.fault) for finding in shop.project.doctor()]
    assert [fault for _, fault in found] == [False, True, True]
    assert all(word in message for word, (message, _) in zip(("unmerged", "M009", "stray"), found, strict=True))


@pytest.mark.parametrize(
    ("script", "said"),
    [("", ""), ("echo no luck; exit 4", "exited with 4.\nno luck"), ("exec sleep 60", "timed out")],
)
def test_the_post_create_hook_runs_once_and_its_failure_only_warns(repo, project, script, said):
    limit = f"worktree_post_create_timeout: {1 if said == 'timed out' else 60}"
    shop = Shop.of(repo, project, f"isolation: worktree, worktree_post_create: bin/up, {limit}")
    shop.hook("up", f'echo "$SOURCE_DIR $WORKTREE_DIR" >> made\n{script}', "bin")
    shop.start()
    place = shop.start()
    assert place.read("made") == f"{shop.path} {place.path}\n"
    notices = shop.said()
    assert said in notices and bool(notices) == bool(said)


def test_a_daemon_that_the_post_create_hook_starts_goes_on(repo, project):
    shop = Shop.of(repo, project, "isolation: worktree, worktree_post_create: bin/up")
    daemon = "import subprocess; print(subprocess.Popen(['sleep', '100'], start_new_session=True).pid)"
    shop.hook("up", f'"{sys.executable}" -c "{daemon}" > pid', "bin")
    pid = int(shop.start().read("pid"))
    assert not gone(pid)
    os.kill(pid, signal.SIGKILL)


def test_a_command_in_a_worktree_takes_in_its_rules_and_saves_other_edits_once(shop):
    place = shop.start()
    place.write(".gsd/KNOWLEDGE.md", place.read(".gsd/KNOWLEDGE.md").replace("## Rules\n", "## Rules\n\n- Test it\n"))
    place.write(".gsd/notes.md", "my notes")
    with place.open() as project:
        assert [rule["text"] for rule in project.export()["rules"]] == ["Test it"]
        project.knowledge.forget("K001")
        place.write(".gsd/more.md", "more")
        assert project.export()["rules"] == []
    assert sorted(shop.quarantined()) == [b"more", b"my notes"]


def test_w_removes_a_worktree_that_nothing_came_of(shop):
    done = shop.gsd("-w", "--", "sh", "-c", "git branch --show-current; exit 7", code=7)
    assert done.stdout.startswith("worktree/") and branches(shop) == ["main"]
    with pytest.raises(Refusal, match="could not be started"):
        shop.worktrees.open("spike", ["./no-such-agent"])
    assert branches(shop) == ["main"]


@pytest.mark.parametrize("work", ["touch new", "echo more >> README.md", "git commit -q --allow-empty -m Work"])
def test_w_keeps_work(shop, work):
    visit = shop.worktrees.open("spike", ["sh", "-c", work])
    assert not visit.removed and visit.path.exists()


def test_w_keeps_a_worktree_that_an_open_milestone_owns_or_somebody_is_in(shop):
    assert shop.worktrees.open("m001", ["true"]).reason == "M001 is still open"
    with shop.worktrees.occupying("spike"):
        assert "in use" in shop.worktrees.open("spike", ["true"]).reason


def test_w_tidies_up_after_ctrl_c_and_says_how_to_go_on(shop):
    command = ["gsd", "--worktree", "spike", "--", "sh", "-c", "touch new; echo ready; exec sleep 60"]
    with subprocess.Popen(command, cwd=shop.path, stdout=subprocess.PIPE, text=True, process_group=0) as process:
        assert process.stdout.readline() == "ready\n"
        os.killpg(process.pid, signal.SIGINT)
        said = process.stdout.read()
    assert process.returncode == 130
    assert all(line in said for line in ("gsd -w spike", "gsd worktree merge spike", "remove spike --force"))


@pytest.mark.parametrize("mode", ["none", "worktree"])
def test_a_waves_tasks_meet_on_one_branch_and_the_hook_runs_once(repo, planned, tmp_path, mode):
    shop = Shop.of(repo, planned, f"isolation: {mode}", ())
    place, worktrees = shop.start(), shop.worktrees
    since = worktrees.tip("M001")
    hook = shop.hook("pre-commit", f"git diff --cached --name-only >> {tmp_path}/seen")
    tasks = {"M001/S01/T01": "a", "M001/S01/T02": "b", "M001/S02/T03": "a"}
    for task, name in tasks.items():
        path = worktrees.add_for_task(task)
        (path / name).write_text(task)
        (path / "left").write_text("left")
        assert worktrees.changed(worktrees.add_for_task(task)) == [name, "left"]
        worktrees.commit_task(task, checkout=path, verify=False, leave=["left"])
        (path / "left").unlink()
    first, second, third = tasks
    worktrees.integrate(first)
    assert worktrees.integrate(second) == head(place) and worktrees.integrate(second) is None
    with pytest.raises(Conflict, match="refs/gsd/"):
        worktrees.integrate(third)
    worktrees.remove_for_task(third)
    assert (worktrees.add_for_task(third) / "a").read_text() == first
    assert changed_by(place) == ["b"] and place.git("log", "-1", "--format=%B").endswith(f"GSD-Task: {second}")

    worktrees.run_hooks("M001", since)
    assert (tmp_path / "seen").read_text() == "a\nb\n"
    hook.write_text("#!/bin/sh\ngrep -q tidy a || { echo tidy > a; exit 1; }\n")
    worktrees.run_hooks("M001", since)
    assert place.read("a") == "tidy\n" and not [line for line in dirt(place) if ".gsd" not in line]
    hook.write_text("#!/bin/sh\necho no; exit 1\n")
    with pytest.raises(CheckFailed, match="no"):
        worktrees.run_hooks("M001", since)


def test_a_milestone_that_was_merged_and_deleted_by_hand_is_cleaned_off_the_record(shop):
    place = shop.start(code="code")
    shop.complete_in(place)
    shop.git("merge", "-q", "milestone/M001")
    shop.git("worktree", "remove", str(place.path))
    shop.git("branch", "-d", "milestone/M001")
    assert shop.worktrees.list() == [] and shop.worktrees.clean()[0].removed
    assert (shop.project.status()["notices"], shop.project.doctor()) == ([], [])


def test_a_read_in_a_worktree_leaves_its_documents_for_the_next_write_to_look_through(shop):
    place, roadmap = shop.start(), ".gsd/milestones/M001/M001-ROADMAP.md"
    with place.open() as project:
        project.status()
        place.write(roadmap, "my roadmap")
        project.status()
        assert shop.quarantined() == []
        place.write(".gsd/PREFERENCES.md", "my preferences")
        project.milestones.add("Reports")
        preferences, document = project.notices()
    assert sorted(shop.quarantined()) == [b"my preferences", b"my roadmap"]
    assert "gsd import" in document and "copy it over to .gsd/PREFERENCES.md" in preferences


def test_w_with_json_prints_only_json(shop):
    done = shop.gsd("-w", "spike", "--json", "--", "echo", "hello")
    assert json.loads(done.stdout)["removed"] and done.stderr == "hello\n"
