"""Running git in one checkout. A failure is always an error, and a git that writes outlives us."""

import os
import re
import subprocess
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryFile

from gsd_journal.adapters.disk import files
from gsd_journal.adapters.git.layout import git_dir_of
from gsd_journal.adapters.git.queries import scrubbed_environment
from gsd_journal.domain.core.errors import Refusal, Run, Unavailable

OLDEST = (2, 38)
"""The first git with `merge-tree --write-tree`."""
INSIDE_STEP = "GSD_GIT_STEP"
"""Set for hooks, whose own `gsd` must not wait for the step that runs them."""
_LOCK_WAIT, _SHOWN = 3, 8000
_VERSIONS: dict[str, str] = {}
"""By PATH, the git that was found new enough."""


class GitFailed(Refusal):
    """Git or a hook said no. The same thing may work once a person has dealt with the cause."""

    code = "git-failed"


def entries(output: str) -> list[str]:
    return output.split("\0")[:-1]


def _require_checkout(top: Path) -> None:
    """Or else git would look for another repository: the one around it, or committed files that pass for one."""
    if not git_dir_of(top):
        raise GitFailed(f"{top} is not a git checkout. See what is wrong with: ", Run("gsd doctor"))


@dataclass(frozen=True)
class Git:
    top: Path
    lock: int = -1
    """The descriptor of the git steps' lock. Without it, nothing can be written."""
    hooks: Path | None = None
    """The root's `core.hooksPath`. A relative one that git ignores would be missing from any other checkout."""
    index: Path | None = None

    @classmethod
    def open(cls, top: Path, lock: int = -1) -> "Git":
        git = cls(top, lock)
        path = os.environ.get("PATH", "")
        version = _VERSIONS.get(path) or git.ask("version")
        if tuple(map(int, re.findall(r"\d+", version)[:2])) < OLDEST:
            raise Unavailable(f"gsd needs git {OLDEST[0]}.{OLDEST[1]} or newer, and this is {version}. Upgrade git.")
        _VERSIONS[path] = version
        hooks = git.find("config", "--type=path", "--get", "core.hooksPath")
        return replace(git, hooks=top / hooks) if hooks else git

    def at(self, top: Path) -> "Git":
        _require_checkout(top)
        return replace(self, top=top, index=None)

    def using(self, index: Path) -> "Git":
        """With an index of our own, which starts empty."""
        files.make_folder(index.parent)
        files.delete(index)
        files.delete(f"{index}.lock")
        return replace(self, index=index)

    @property
    def folder(self) -> Path:
        """This checkout's git directory."""
        return git_dir_of(self.top) or self.top / ".git"

    def ask(self, *arguments: str) -> str:
        return self.answer(*arguments, codes=(0,))[1]

    def find(self, *arguments: str) -> str | None:
        """The answer to a question to which git says no with exit code 1."""
        code, output = self.answer(*arguments)
        return None if code else output

    def refuses(self, *arguments: str) -> bool:
        """Whether git says no to a dry run."""
        return self._run(arguments, subprocess.DEVNULL)[0] == 1

    def answer(self, *arguments: str, codes: Sequence[int] = (0, 1)) -> tuple[int, str]:
        code, output, complaint = self._run(arguments, subprocess.DEVNULL, GIT_OPTIONAL_LOCKS="0")
        if code not in codes or (code and not output and re.search("fatal|error|fail", complaint)):
            raise self._failure(arguments, code, complaint)
        return code, output.removesuffix("\n")

    def do(self, *arguments: str, input: str | bytes = "", prompts: bool = False, reason: str = "") -> str:
        """Change something. A command that `prompts`, as for a passphrase, keeps our terminal if we have one.

        Text as `input` names paths, and so is in the locale's encoding. A `reason` goes into the reflog.

        The lock's own file is git's stdin. So if we are killed, the lock is held until git has finished, and yet no
        hook or daemon inherits it.
        """
        deadline, alone = time.monotonic() + _LOCK_WAIT, not (prompts and os.isatty(2))
        variables = {INSIDE_STEP: "1"} | ({"GIT_REFLOG_ACTION": reason} if reason else {})
        while True:
            os.ftruncate(self.lock, 0)
            with open(self.lock, "r+b", closefd=False) as file:
                file.seek(0)
                file.write(os.fsencode(input))
            os.lseek(self.lock, 0, os.SEEK_SET)
            code, output, complaint = self._run(arguments, self.lock, alone, **variables)
            if not code:
                return output.removesuffix("\n")
            if f"{self.folder}/index.lock" not in complaint or time.monotonic() > deadline:
                raise self._failure(arguments, code, output + complaint)
            self.await_index()

    def await_index(self) -> None:
        lock, deadline = self.folder / "index.lock", time.monotonic() + _LOCK_WAIT
        while lock.exists():
            if time.monotonic() > deadline:
                raise GitFailed(f"{lock} exists, so another git may be at work. If none is, delete that file.")
            time.sleep(0.05)

    def content(self, name: str) -> bytes:
        """A file such as `HEAD:path`, which is empty if there is none."""
        if not (blob := self.find("rev-parse", "--quiet", "--verify", name)):
            return b""
        code, output, complaint = self._run(("cat-file", "blob", blob), subprocess.DEVNULL)
        if code:
            raise self._failure(("cat-file",), code, complaint)
        return os.fsencode(output)

    def commit_at(self, revision: str) -> str | None:
        return self.find("rev-parse", "--quiet", "--verify", f"{revision}^{{commit}}")

    def tip(self, branch: str) -> str | None:
        return self.commit_at(f"refs/heads/{branch}")

    def branch(self) -> str:
        """The branch that is checked out, or nothing when HEAD is detached."""
        return (self.find("symbolic-ref", "--quiet", "HEAD") or "").removeprefix("refs/heads/")

    def contains(self, commit: str, ancestor: str) -> bool:
        return self.find("merge-base", "--is-ancestor", ancestor, commit) is not None

    def _run(self, arguments: Sequence[str], stdin: int, alone: bool = False, **variables: str) -> tuple[int, str, str]:
        options = ("-c", f"core.hooksPath={self.hooks}") if self.hooks and stdin >= 0 else ()
        environment = scrubbed_environment() | variables | ({"GIT_INDEX_FILE": str(self.index)} if self.index else {})
        _require_checkout(self.top)
        with TemporaryFile() as out, TemporaryFile() as err:  # a pipe would break when we die, and take git along
            try:
                process = subprocess.Popen(
                    ["git", *options, *arguments],
                    cwd=self.top,
                    env=environment,
                    stdin=stdin,
                    stdout=out,
                    stderr=err,
                    start_new_session=alone,
                )
            except OSError as error:
                raise GitFailed(f"git could not be run in {self.top} ({error.strerror}). Is it installed?") from None
            try:
                code = process.wait()
            finally:
                process.wait()  # after Ctrl-C too, so that nothing is cleared away under it
            out.seek(0)
            err.seek(max(0, err.seek(0, os.SEEK_END) - _SHOWN))
            return code, os.fsdecode(out.read()), os.fsdecode(err.read())

    def _failure(self, arguments: Sequence[str], code: int, output: str) -> GitFailed:
        said = output[-_SHOWN:].strip() or f"It ended with code {code}."
        name = next(word for before, word in pairwise(("", *arguments)) if "-c" not in (before, word))
        return GitFailed(f"git {name} failed in {self.top}:\n{said}")
