"""A new repository and an empty project, made once. With `--warm`, the fixtures copy them."""

import os
import shutil

from gsd_journal.engine import Project
from support import Repo


class Templates:
    def __init__(self, folder):
        self._repo, self._environment = Repo.create(folder / "repo"), _environment()
        self._project = self.repo(folder / "project")
        Project.init(self._project.path, actor="tester").close()

    def repo(self, path):
        repo = Repo(shutil.copytree(self._repo.path, path))
        repo.git("update-index", "--refresh")
        return repo

    def suits(self, repo):
        """Whether nothing has happened that could make a project here begin otherwise."""
        return _files(repo) == _files(self._repo) and _environment() == self._environment

    def project(self, repo):
        copies, present = {}, _files(repo)
        for name, time in _files(self._project).items():
            source, target = self._project.path / name, repo.path / name
            if present.get(name) != time:
                target.parent.mkdir(parents=True, exist_ok=True)
                if (first := copies.setdefault(source.stat().st_ino, target)) == target:
                    shutil.copy2(source, target)
                else:
                    target.hardlink_to(first)
        project = repo.open()
        with project._workspace.locked():  # or the copy would count as another clone, and begin a second stream
            journal = project._workspace.journal
            journal.database.set_meta("place", journal._place())
        return project


def _files(repo):
    """When each was written. The index is left out, since each copy refreshes its own."""
    paths = (os.path.join(folder, name) for folder, _, names in os.walk(repo.path) for name in names)
    start = len(str(repo.path)) + 1
    return {path[start:]: os.lstat(path).st_mtime_ns for path in paths if not path.endswith("/.git/index")}


def _environment():
    return os.environ | {"PYTEST_CURRENT_TEST": ""}
