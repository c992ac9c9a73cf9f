"""The files that are one clone's own: its database, locks, caches, agents' output and quarantine.

They stand in `.gsd/`, which is all that a sandboxed agent may write. But there a commit can put a stranger's in their
place, and `git clean` deletes them. Neither reaches into the git directory, so each has a *second place* there, under
`gsd/files/`:

- What must not be lost has a second name there, and is brought back from it.
- While git tracks anything at one of these paths, the second place is the only one in use.
"""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path

from gsd_journal.adapters import files
from gsd_journal.adapters.git.tracking import tracked

DATABASE, SPARE = "gsd.db", "spare.jsonl"
_PARTS = {
    DATABASE: (DATABASE, f"{DATABASE}-wal", f"{DATABASE}-shm", f"{DATABASE}-journal"),
    **{name: (name,) for name in ("runtime", "exec", "quarantine")},
}
_SETTINGS = ("PREFERENCES.md", "preferences.md", ".gitattributes")
_KEPT = ("quarantine", "exec", "runtime/leftovers", "../.gsd-backups")
_IN_PLACE = "in-place"
"""A file in both places of `runtime/`. While both are there, nothing has to be kept or brought back."""


class OwnFiles:
    def __init__(self, gsd: Path, top: Path | None, git_dir: Path | None, second: Path | None) -> None:
        self.gsd, self.second = gsd, second
        self._git = (top, git_dir) if top and git_dir and gsd.is_relative_to(top) else None
        """Nothing where git cannot reach the folder: outside a repository, or behind a link that leads out of it."""
        self._prefix = f"{gsd.relative_to(self._git[0])}/" if self._git else ""
        self._watched = tuple(self._prefix + name for names in (*_PARTS.values(), _SETTINGS) for name in names)
        self._answer: dict[str, bool] | None = None
        self._places = {name: gsd / name for name in _PARTS}

    def place(self, name: str) -> Path:
        """Where the database, `runtime`, `exec` or `quarantine` is in use."""
        self._ask_git()
        return self._places[name]

    @cached_property
    def private(self) -> Path:
        """A folder for what no sandboxed agent needs to write, and nobody else may."""
        return self.second / "runtime" if self.second else self.gsd / "runtime"

    def displaced(self) -> list[str]:
        """Those whose usual place git tracks."""
        return [name for name in _PARTS if self.place(name).parent != self.gsd]

    def left_out(self) -> bool:
        """Whether a sparse checkout has taken the project's own tracked files away."""
        absent = (path[len(self._prefix) :] for path, there in self._ask_git().items() if not there)
        return any(name in _SETTINGS and not os.path.lexists(self.gsd / name) for name in absent)

    def quarantine_folder(self, tag: str = "") -> Path:
        """A new folder under `quarantine/`. A `tag` ends its name."""
        return self.place("quarantine") / f"{_fresh_name()}{tag}"

    def quarantine(self, name: str, data: bytes, tag: str = "") -> Path:
        place = self.quarantine_folder(tag) / name
        files.write(place, data, durable=True)  # the original is about to be replaced
        self.keep(place)
        return place

    def set_aside(self, paths: list[Path]) -> Path | None:
        """Move those of these files that exist into one folder under `quarantine/`, and give it."""
        present = [path for path in paths if os.path.lexists(path)]
        if not present:
            return None
        folder = self.quarantine_folder()
        for path in present:
            files.move(path, folder / path.name)
        self.keep(folder)
        return folder

    def keep(self, path: Path) -> None:
        """Give a file, or all in a folder, its second name. What a sandbox prevents, a later command does."""
        if second := self._second_place(path):
            try:
                _mirror(path, second, replacing=True)
            except OSError:
                with suppress(OSError):
                    files.delete(self.place("runtime") / _IN_PLACE)

    def delete(self, path: Path) -> None:
        files.delete(path)
        if second := self._second_place(path):
            with suppress(OSError):
                files.delete(second)

    def in_place(self) -> bool:
        """Whether nothing was cleaned away or left without a second name since `bring_back`."""
        return all(os.path.exists(f"{folder}/{_IN_PLACE}") for folder in (self.place("runtime"), self.private))

    def bring_back(self) -> None:
        """Put back what `git clean` has deleted, and keep whatever has no second name yet."""
        for folder in (self.private, self.place("runtime")):
            with suppress(OSError):
                files.write(folder / _IN_PLACE, b"")
        if not (self._git and self.second):
            return
        displaced = self.displaced()
        for name in _KEPT:
            path, second = (Path(os.path.normpath(folder / name)) for folder in (self.gsd, self.second))
            if name.partition("/")[0] not in displaced:
                with suppress(OSError):
                    _mirror(second, path)
                self.keep(path)
        for name in () if DATABASE in displaced else _PARTS[DATABASE]:  # one that stood in for it is out of date
            with suppress(OSError):
                files.delete(self.second / name)

    def bring_back_preferences(self) -> None:
        """Where git ignores all of `.gsd/`, they were deleted too, and may be what keeps the plans private."""
        for name in _SETTINGS[:2]:
            if second := self._second_place(self.gsd / name):
                _mirror(second, self.gsd / name)

    def start_afresh(self) -> Path | None:
        """Move aside what is kept of an earlier project here, and say where to."""
        if not (self._git and self.second):
            return self.set_aside([self.gsd / "runtime" / SPARE])
        if not os.path.exists(self.private / SPARE):
            return None
        aside = self.second.with_name(f"{self.second.name}-{_fresh_name()}")
        usual = self.place("runtime") / SPARE
        files.move(self.second, aside)
        files.delete(usual)
        self._answer = None
        return aside

    def has_lasting(self, name: str) -> bool:
        return any(files.is_file(folder / name) for folder in self._runtime_folders())

    @contextmanager
    def lasting(self, name: str, *, create: bool = True) -> Iterator[int]:
        """Open a file of `runtime/` that stays one and the same file through a `git clean`."""
        descriptor = self._open_lasting(name, os.O_RDWR | os.O_CREAT if create else os.O_RDONLY)
        try:
            yield descriptor
        finally:
            os.close(descriptor)

    def _open_lasting(self, name: str, flags: int) -> int:
        usual, second = (f"{folder}/{name}" for folder in self._runtime_folders())
        here, there = _identity(usual), _identity(second)
        if usual == second or (here and here == there):
            with suppress(FileNotFoundError):  # unless it was cleaned away just now
                return files.descriptor(usual, flags if usual == second else flags & ~os.O_CREAT)
        if here and not there:  # an earlier release or a sandboxed agent made it, and may be using it
            with suppress(OSError):
                files.hard_link(usual, second, replacing=False)
        try:
            descriptor = files.descriptor(second, flags)
        except OSError:  # the git directory is read-only, which still allows a lock on a file that is there
            return files.descriptor(second, os.O_RDONLY) if there else files.descriptor(usual, flags)
        if flags & os.O_CREAT:
            with suppress(OSError):
                files.hard_link(second, usual)
        return descriptor

    def _runtime_folders(self) -> tuple[Path, Path]:
        usual = self.place("runtime")
        return usual, self.private if self._git else usual

    def _second_place(self, path: Path) -> Path | None:
        if not (self._git and self.second) or path.is_relative_to(self.second):
            return None
        return Path(os.path.normpath(self.second / os.path.relpath(path, self.gsd)))

    def _ask_git(self) -> dict[str, bool]:
        answer = tracked(*self._git, self._watched) if self._git else None
        if answer is not None and answer is not self._answer:
            self._answer = answer
            held = {path[len(self._prefix) :].partition("/")[0].lower() for path in answer}
            for name, parts in _PARTS.items():
                self._choose_place(name, not held.isdisjoint(parts))
        return answer or {}

    def _choose_place(self, name: str, held: bool) -> None:
        """What was the repository's does not become this clone's own by `git rm --cached`, so it is remembered."""
        assert self.second
        self._places[name] = (self.second if held else self.gsd) / name
        note = self.private / f"displaced-{name}"
        with suppress(OSError):
            if held and not note.exists():
                files.write(note, b"")
            elif not held and note.exists():
                self._places[name] = self.second / name
                aside = self.second / "quarantine" / _fresh_name()
                for each in files.names(self.gsd):
                    if each.lower() in _PARTS[name]:
                        files.move(self.gsd / each, aside / each)
                files.delete(note)
                files.delete(self.private / _IN_PLACE)
                self._places[name] = self.gsd / name


def _fresh_name() -> str:
    return f"{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(2).hex()}"


def _identity(path: str) -> tuple[int, int] | None:
    try:
        stat = os.lstat(path)
    except OSError:
        return None
    return stat.st_dev, stat.st_ino


def _mirror(source: Path, target: Path, *, replacing: bool = False) -> None:
    """Give `target` each file of `source` that it lacks; with `replacing`, also each that is another by now."""
    for name in files.walk(source) if os.path.isdir(source) else [""] * os.path.lexists(source):
        one, other = str(source / name), str(target / name)
        there = _identity(other)
        if there is None or (replacing and there != _identity(one)):
            try:
                files.hard_link(one, other)
            except OSError:  # on another disk, or one without hard links
                files.delete(other)
                files.copy(one, other)
