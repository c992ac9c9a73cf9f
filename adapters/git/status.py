"""What is uncommitted in a checkout, whatever the user's settings would hide. Paths are relative to its top."""

from collections.abc import Sequence
from typing import NamedTuple

from gsd_journal.adapters.git.command import Git, entries


class FileChange(NamedTuple):
    path: str
    state: str
    """Git's two letters, for the index and the file: `.` is unchanged, `??` untracked and `!!` ignored."""
    submodule: str = "N..."
    committed: str = ""
    """Its mode and object in HEAD."""

    @property
    def untracked(self) -> bool:
        return self.state == "??"

    @property
    def staged(self) -> bool:
        return self.state[0] not in ".?!"

    @property
    def unstaged(self) -> bool:
        return self.state[1] != "."

    @property
    def conflicted(self) -> bool:
        return self.state == "UU"

    @property
    def repository(self) -> bool:
        """An untracked folder with a `.git` of its own, which git would commit as a bare pointer."""
        return self.untracked and self.path.endswith("/")

    @property
    def dirty_submodule(self) -> bool:
        return self.submodule[2:] != ".."


def changes(git: Git, *, ignored: bool = False, only: Sequence[str] = ()) -> list[FileChange]:
    """With `only` some paths, git need not look at the rest of the checkout."""
    options = ("--porcelain=v2", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=none")
    found, paths = [], (f":(literal){path}" for path in only)
    for entry in entries(git.ask("status", *options, f"--ignored={'matching' if ignored else 'no'}", "--", *paths)):
        if entry[0] == "1":
            _, state, submodule, mode, _, _, blob, _, path = entry.split(" ", 8)
            found.append(FileChange(path, state, submodule, f"{mode} {blob}"))
        elif entry[0] == "u":
            found.append(FileChange(entry.split(" ", 10)[10], "UU"))
        elif entry[0] in "?!":
            found.append(FileChange(entry[2:], entry[0] * 2))
    return found


def ignored(git: Git) -> list[str]:
    return [change.path.rstrip("/") for change in changes(git, ignored=True) if change.state == "!!"]


def unwatched(git: Git) -> list[str]:
    """Tracked files whose edits git was told not to look for."""
    return [entry[2:] for entry in entries(git.ask("ls-files", "-v", "-z")) if entry[0].islower() or entry[0] == "S"]
