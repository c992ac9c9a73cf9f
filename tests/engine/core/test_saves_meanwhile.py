"""An editor takes no lock, and neither does git: a save or a checkout can land at any moment of a command."""

import os
from itertools import count
from types import SimpleNamespace

import pytest

from gsd_journal.adapters.disk import drafts, files
from gsd_journal.engine.core import worktree_edits
from gsd_journal.engine.git import merge_build, syncing
from support import Repo

FILE = ".gsd/KNOWLEDGE.md"


def rules(project):
    return sorted(rule["text"] for rule in project.knowledge.list("rule"))


def with_rule(text, rule):
    return text.replace("## Rules\n\n", f"## Rules\n\n- {rule}\n")


def type_rule(repo, rule):
    repo.write(FILE, with_rule(repo.read(FILE), rule))


def interrupted(command, interruption, moment, name="KNOWLEDGE.md"):
    """Interrupt it before its nth use of a file, and say whether it came to that."""
    uses = count(1)

    def counting(real):
        def use(*paths):
            if str(paths[-1]).endswith(name) and next(uses) == moment:
                interruption()
            return real(*paths)

        return use

    with pytest.MonkeyPatch.context() as patch:
        for module, function in ((files, "real"), (drafts, "exchange"), (os, "replace")):
            patch.setattr(module, function, counting(getattr(module, function)))
        command()
    return next(uses) > moment


@pytest.mark.parametrize("how", ["in place", "by rename"])
@pytest.mark.parametrize("command", ["a write", "a replay"])
def test_a_rule_that_is_saved_at_any_moment_is_taken_in(repo, project, command, how):
    def save():
        text = with_rule(buffer, f"Rule {moment:02}")
        repo.write(FILE, text) if how == "in place" else repo.write("draft", text).rename(repo.path / FILE)

    def act():
        project.knowledge.add("lesson", f"Lesson {moment}") if command == "a write" else project.replay()

    for moment in count(1):
        buffer = repo.read(FILE)
        if not interrupted(act, save, moment):
            break
        assert (rules(project)[moment - 1 :], repo.quarantined()) == ([f"Rule {moment:02}"], [])
    assert moment > 3


@pytest.mark.parametrize("name", ["DECISIONS.md", "STATE.md"])
def test_an_edit_of_another_document_that_is_saved_at_any_moment_is_kept(repo, project, name):
    def save():
        repo.write(f".gsd/{name}", f"{buffer}Edit {moment}.\n")

    def act():
        project.decisions.add("Any") if name == "DECISIONS.md" else project.milestones.add("Any")

    for moment in count(1):
        act()
        buffer = repo.read(f".gsd/{name}")
        if not interrupted(act, save, moment, name):
            break
        assert f"Edit {moment}.".encode() in b"".join([repo.read(f".gsd/{name}").encode(), *repo.quarantined()])
    assert moment > 3


@pytest.mark.parametrize("written", [0, -20], ids=["emptied", "half written"])
def test_an_editor_that_is_writing_in_place_is_waited_for(repo, project, monkeypatch, written):
    project.knowledge.add("rule", "Use cents")
    data = with_rule(repo.read(FILE), "Typed").encode()
    with open(repo.path / FILE, "wb", buffering=0) as editor:

        def finish(*_):
            editor.write(data[editor.tell() :])

        editor.write(data[:written])
        clock = SimpleNamespace(time=lambda: os.fstat(editor.fileno()).st_mtime, sleep=finish)
        monkeypatch.setattr(files, "time", clock)
        project.decisions.add("Any write")
        finish()
    assert (rules(project), repo.quarantined()) == (["Typed", "Use cents"], [])


def test_a_disk_that_cannot_exchange_files_still_gets_its_documents(repo, project, monkeypatch):
    monkeypatch.setattr(drafts, "exchange", lambda *_: False)
    project.knowledge.add("lesson", "Written the plain way")
    assert "the plain way" in repo.read(FILE) and not list(repo.path.rglob(f"*{drafts.SUFFIX}"))


@pytest.fixture
def visitor(team):
    """A clone that knows of a branch with a Rule and a pattern of its own."""
    team.propose(lambda ben: [ben.project.knowledge.add(kind, f"Their {kind}") for kind in ("rule", "pattern")])
    (ann := team.join("ann")).project.status()
    return ann


def test_a_rule_typed_on_anothers_branch_follows_you_back(visitor):
    visitor.look_at("pr")
    type_rule(visitor, "Mine")
    assert rules(visitor.project) == ["Mine", "Their rule"]
    visitor.git("switch", "-q", "--force", "main")
    assert (rules(visitor.project), visitor.faults()) == (["Mine"], [])


def test_a_checkout_that_is_under_way_is_no_edit_by_hand(visitor):
    visitor.write(FILE, visitor.git("show", f"origin/pr:{FILE}") + "\n")
    visitor.project.status()
    visitor.git("switch", "-q", "--force", "pr")
    assert (rules(visitor.project), visitor.quarantined()) == (["Their rule"], [])
    visitor.git("switch", "-q", "--force", "main")
    assert rules(visitor.project) == []


def test_a_typed_rule_is_not_taken_for_gits_because_a_checkout_has_put_its_own_text_there_since(visitor, monkeypatch):
    def read_and_then_check_out(*arguments, real=files.read_stream):
        text = real(*arguments)
        if "- Mine" in text:
            visitor.git("restore", FILE)
        return text

    visitor.look_at("pr")
    type_rule(visitor, "Mine")
    with monkeypatch.context() as patch:
        patch.setattr(files, "read_stream", read_and_then_check_out)
        visitor.project.status()
    visitor.git("switch", "-q", "--force", "main")
    assert rules(visitor.project) == ["Mine"]


def test_a_sync_that_ends_just_after_git_has_moved_loses_no_rule_that_was_committed_without_its_event(
    team, monkeypatch
):
    def advance_and_end(*arguments, real=merge_build.advance):
        real(*arguments)
        raise KeyboardInterrupt

    ann = team.join("ann")
    ann.project.knowledge.add("rule", "Ours")
    team.propose(lambda ben: type_rule(ben, "Theirs"))
    team.merge("pr")
    monkeypatch.setattr(merge_build, "advance", advance_and_end)
    with pytest.raises(KeyboardInterrupt):
        ann.project.worktrees.sync()
    assert rules(ann.project) == ["Ours", "Theirs"]


def test_a_rule_typed_while_sync_fetches_a_commit_that_untracks_the_file_is_taken_in(team, monkeypatch):
    def fetch_while_typing(*arguments, real=syncing._fetch):
        real(*arguments)
        type_rule(ann, "Typed")

    ann, ben = team.join("ann"), team.join("ben")
    ben.prefer("git: {journal_only: true}")
    ben.save()
    ben.git("push", "-q")
    monkeypatch.setattr(syncing, "_fetch", fetch_while_typing)
    ann.project.worktrees.sync()
    assert (rules(ann.project), ann.faults()) == (["Typed"], [])


def test_a_rule_typed_into_a_worktrees_copy_during_a_push_is_taken_in(team, monkeypatch):
    def type_and_overwrite(*arguments, real=worktree_edits.overwrite):
        type_rule(place, "Typed")
        real(*arguments)

    ann = team.join("ann")
    with (place := Repo(ann.project.worktrees.add("spike"))).open() as project:
        project.knowledge.add("lesson", "Learnt there")
    monkeypatch.setattr(worktree_edits, "overwrite", type_and_overwrite)
    ann.project.worktrees.push("spike")
    assert rules(ann.project) == ["Typed"]


def test_a_folder_that_is_moved_away_in_the_middle_of_a_replay_is_written_anew(repo, planned, monkeypatch):
    def move_first(*arguments, real=files.replace_if):
        assert next(tries) < 20, "it goes round in circles"
        if not (repo.path / "moved").exists():
            (repo.path / ".gsd/milestones/M001").rename(repo.path / "moved")
        return real(*arguments)

    tries, before = count(), repo.documents()
    for name in (each for each in before if each.startswith("milestones/")):
        repo.write(f".gsd/{name}", "Edited\n")
    monkeypatch.setattr(files, "replace_if", move_first)
    planned.replay()
    assert repo.documents() == before


def test_a_typed_rule_that_comes_with_a_refused_file_is_taken_in_once_that_is_mended(team):
    ann, ben = team.join("ann"), team.join("ben")
    ann.project.knowledge.add("rule", "Ours")
    ben.project.knowledge.add("rule", "Recorded")
    type_rule(ben, "Typed")
    [file] = [each for each in (ben.path / ".gsd/journal/events").iterdir() if "Recorded" in each.read_text()]
    for content in (file.read_bytes()[:-20], file.read_bytes()):
        file.write_bytes(content)
        ben.commit()
        ben.git("push", "-q")
        ann.project.worktrees.sync()
    assert rules(ann.project) == ["Ours", "Recorded", "Typed"]
