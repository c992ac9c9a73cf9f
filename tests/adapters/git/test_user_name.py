"""The actor is always git's user name of the moment, although most writes do not ask git for it."""

import os

import pytest

from gsd_journal.engine import Project


@pytest.fixture
def actor(repo, project, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("USER", "login")
    return lambda: Project(repo.path).actor


def test_each_place_that_can_set_the_name_is_noticed(repo, actor, tmp_path, monkeypatch):
    assert actor() == "login"
    (tmp_path / ".config/git").mkdir(parents=True)
    (tmp_path / ".config/git/config").write_text("[user]\nname = xdg\n")
    assert actor() == "xdg"
    (tmp_path / ".gitconfig").write_text("[user]\nname = home\n")
    assert actor() == "home"
    (tmp_path / "other").write_text("[user]\nname = other\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "other"))
    assert actor() == "other"
    repo.git("config", "extensions.worktreeConfig", "true")
    for flag in ("--local", "--worktree"):
        repo.git("config", flag, "user.name", f"é{flag}")
        assert actor() == f"é{flag}"
    monkeypatch.setenv("GIT_CONFIG_PARAMETERS", "'user.name=given'")
    assert actor() == "given"


def test_a_name_in_an_included_file_is_followed_even_if_that_file_comes_later(repo, actor, tmp_path):
    repo.git("config", "user.name", "own")
    repo.git("config", "includeIf.onbranch:main.path", str(tmp_path / "work"))
    assert actor() == "own"
    (tmp_path / "work").write_text("[user]\nname = work\n")
    assert actor() == "work"
    repo.git("switch", "-qc", "side")
    assert actor() == "own"


def test_git_is_not_asked_twice(repo, actor, monkeypatch):
    repo.git("config", "user.name", "own")
    assert actor() == "own"
    monkeypatch.setenv("PATH", "")
    assert actor() == "own"


def test_a_file_is_found_as_git_finds_it_and_told_by_its_content(repo, actor, tmp_path, monkeypatch):
    file = repo.path.parent / "relative"
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", "../relative")
    for name in ("one", "two"):
        file.write_text(f"[user]\nname = {name}\n")
        os.utime(file, (0, 0))
        assert actor() == name
