"""Projects with isolated work, hooks, and a git that kills its caller."""

import os
import shutil
import sys
from pathlib import Path

import pytest

from gsd_journal.engine import NeedsAttention
from support import Repo

_SHIM = """#!/bin/sh
[ -z "$GSD_GIT_STEP$EVERY_GIT_CALL" ] && exec "{git}" "$@"
read count < "{counter}"
count=$((count + 1))
echo $count > "{counter}"
[ "$count before" = "$KILL_AT" ] && kill -9 $PPID && exit 1
"{git}" "$@"
code=$?
[ "$count after" = "$KILL_AT" ] && kill -9 $PPID
exit $code
"""


class Shop(Repo):
    """A repository with a committed project, and that project open."""

    @classmethod
    def of(cls, repo, project, preferences="isolation: worktree", milestones=("Billing",)):
        shop = cls(repo.path)
        shop.project, shop.worktrees, shop.milestones = project, project.worktrees, project.milestones
        shop.prefer(f"git: {{{preferences}}}")
        for title in milestones:
            project.milestones.add(title)
        shop.commit("Plan")
        project.notices()
        return shop

    def start(self, milestone="M001", **files):
        """Start a milestone and commit these files, named without their `.txt`, where its work goes."""
        place = Repo(self.milestones.start(milestone).path)
        for name, text in files.items():
            place.write(f"{name}.txt", text)
        if files:
            place.commit()
        return place

    def complete_in(self, place, milestone="M001"):
        with place.open() as project:
            return project.milestones.complete(milestone)

    def hook(self, name, script, folder=".git/hooks"):
        return executable(self.write(f"{folder}/{name}", f"#!/bin/sh\n{script}\n"))

    def said(self):
        return "\n".join(self.project.notices())

    def events(self):
        return [event["type"] for event in self.project.history.log()]

    def trash(self):
        files = (path for path in self.path.glob(".gsd/quarantine/trash/**/*") if path.is_file())
        return {path.name: path.read_bytes() for path in files}


def after_a_refusal(shop, action):
    """Have a hook refuse the action's commit, and then take the hook away."""
    hook = shop.hook("pre-commit", "exit 1")
    with pytest.raises(NeedsAttention):
        action()
    hook.unlink()


def executable(path):
    path.chmod(0o755)
    return path


def head(repo, revision="HEAD"):
    return repo.git("rev-parse", revision)


def branches(repo):
    return repo.git("for-each-ref", "--format=%(refname:short)", "refs/heads").split()


def changed_by(repo, revision="HEAD"):
    return repo.git("show", "--name-only", "--format=", revision).split("\n")


def with_trailer(repo, trailer, *revisions):
    return repo.git("log", "--format=%H", f"--grep=^{trailer}$", *revisions).split()


def dirt(repo):
    return repo.git("status", "--porcelain", "--untracked-files=all").splitlines()


def program(folder, monkeypatch, name, script):
    """Put a script first on the PATH."""
    folder.mkdir(exist_ok=True)
    (folder / name).write_text(script)
    executable(folder / name)
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")


def killed(root, action, moment):
    """Do `action` in a child process that SIGKILL ends before or after its nth git call; say whether it came to that.

    Only the calls that write count, unless `EVERY_GIT_CALL` is set: a kill at any other leaves one of the same states.
    A fork spares each of hundreds of runs the imports. The calling process must have no database open.
    """
    folder = Path(root).parent / "shim"
    folder.mkdir(exist_ok=True)
    (folder / "count").write_text("0\n")
    (folder / "git").write_text(_SHIM.format(counter=folder / "count", git=shutil.which("git")))
    executable(folder / "git")
    child = os.fork()
    if not child:
        code = 1
        try:
            os.environ.update(PATH=f"{folder}{os.pathsep}{os.environ['PATH']}", KILL_AT=moment)
            action()
            code = 0
        except BaseException:
            sys.excepthook(*sys.exc_info())
        finally:
            os._exit(code)
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert code in (0, -9)
    return bool(code)
