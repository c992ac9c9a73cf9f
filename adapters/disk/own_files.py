"""The files that are one clone's own: its database, locks, caches, agents' output and quarantine.

They stand in `.gsd/`, which is all that a sandboxed agent may write. But there a commit can put someone else's in their
place, and `git clean` deletes them. Neither reaches into the git directory, so each has a *second place* there, under
`gsd/files/`:

- What must not be lost has a second name there, and is brought back from it.
- While git tracks anything at one of these paths, it is *displaced*: the second place is the only one in use.
"""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from gsd_journal.adapters.disk import files
from gsd_journal.adapters.git.layout import git_dir_of, top_of
from gsd_journal.adapters.git.tracking import tracked

DATABASE, SPARE, BACKUPS = "gsd.db", "spare.jsonl", ".gsd-backups"
_PARTS = {
    DATABASE: (DATABASE, f"{DATABASE}-wal", f"{DATABASE}-shm", f"{DATABASE}-journal"),
    **{name: (name,) for name in ("runtime", "exec", "quarantine")},
}
_PREFERENCES = ("PREFERENCES.md", "preferences.md")
_ALWAYS_TRACKED = (*_PREFERENCES, ".gitattributes")
_IN_PLACE = "in-place"
"""A file in both places of `runtime/`. While both are there, nothing has to be kept or brought back."""


class OwnFiles:
    def __init__(self, root: Path, gsd: Path, top: Path | None, second: Path | None) -> None:
        """`top` is that of the root's checkout, and `second` is the second place of `gsd`. Both need git."""
        self.root, self.gsd = root, gsd
        self._second = second or gsd
        self.private = self._second / "runtime"
        """A folder for what no sandboxed agent needs to write, and nobody else may."""
        self._exposed = bool(top and gsd.is_relative_to(top))
        """Whether `git clean` reaches the folder. Behind a link that leads elsewhere, other clones may share it."""
        holder = top_of(gsd) if second else None  # not the root's checkout, if the folder is a submodule
        git_dir = git_dir_of(holder) if holder else None
        self._holder = (holder, git_dir) if holder and git_dir else None
        self._prefix = "".join(f"{part}/" for part in gsd.relative_to(holder or gsd).parts)
        self._watched = tuple(self._prefix + name for names in (*_PARTS.values(), _ALWAYS_TRACKED) for name in names)
        self._answer: dict[str, bool] | None = None
        self._places = {name: gsd / name for name in _PARTS}
        self._displaced: list[str] = []

    def place(self, name: str) -> Path:
        """Where the database, `runtime`, `exec` or `quarantine` is in use."""
        self._ask_git()
        return self._places[name]

    def folders(self) -> list[Path]:
        """`runtime`, `exec` and `quarantine`, in each place that they have."""
        used = [self.place(name) for name in _PARTS if name != DATABASE]
        return [*used, *filter(None, map(self._second_place, used))]

    def is_second(self, path: Path) -> bool:
        """Whether this is only the second name of a file."""
        return self._second != self.gsd and not any(map(path.is_relative_to, (self.gsd, *self._places.values())))

    def displaced(self) -> list[str]:
        self._ask_git()
        return self._displaced

    def left_out(self) -> bool:
        """Whether a sparse checkout has taken the project's own tracked files away."""
        answer = self._ask_git()
        absent = (name for name in _ALWAYS_TRACKED if answer.get(self._prefix + name) is False)
        return any(not os.path.lexists(self.gsd / name) for name in absent)

    def quarantine(self, name: str, data: bytes, tag: str = "") -> Path:
        """Save this in a new folder under `quarantine/`, whose name ends in `tag`."""
        place = self.place("quarantine") / f"{_fresh_name()}{tag}" / name
        files.write(place, data, durable=True)  # the original is about to be replaced
        self.keep(place)
        return place

    def set_aside(self, paths: list[Path]) -> Path | None:
        """Move those of these files that exist into one folder under `quarantine/`, and give it."""
        present = [path for path in paths if os.path.lexists(path)]
        if not present:
            return None
        folder = self.place("quarantine") / _fresh_name()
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
        for path in (
            *map(self.place, ("quarantine", "exec")),
            self.place("runtime") / "leftovers",
            self.root / BACKUPS,
        ):
            if second := self._second_place(path):
                with suppress(OSError):
                    _mirror(second, path)
                self.keep(path)
        for name in _PARTS[DATABASE] if self._second_place(self.place(DATABASE)) else ():  # a stand-in is out of date
            with suppress(OSError):
                files.delete(self._second / name)

    def keep_preferences(self) -> bool:
        """Keep a file that git does not track. Bring back one that git ignores and that is gone, and say so.

        It may be what keeps the plans private, and both `git clean` and a switch of branch delete it unasked.
        """
        if any(self._prefix + name in self._ask_git() for name in _PREFERENCES):
            return False
        paths = [self.gsd / name for name in _PREFERENCES]
        if present := list(filter(os.path.lexists, paths)):
            for path in present:
                self.keep(path)
            return False
        for path in paths:
            if (second := self._second_place(path)) and os.path.exists(second):
                from gsd_journal.adapters.git.queries import ignoring_rule

                if ignoring_rule(path):
                    _mirror(second, path)
                    return True
        return False

    def start_afresh(self) -> Path | None:
        """Move aside what is kept of an earlier project here, and say where to."""
        spare = self.place("runtime") / SPARE
        if not self._exposed:
            return self.set_aside([spare])
        if not os.path.exists(self.private / SPARE):
            return None
        files.move(self._second, aside := self._second.with_name(f"{self._second.name}-{_fresh_name()}"))
        files.delete(spare)
        self._answer = None
        return aside

    def has_lasting(self, name: str) -> bool:
        return any(map(files.is_file, self._names_of(name)))

    @contextmanager
    def lasting(self, name: str, *, create: bool = True) -> Iterator[int]:
        """Open a file of `runtime/` that stays one and the same file through a `git clean`."""
        (first, second), flags = self._names_of(name), os.O_RDWR | os.O_CREAT if create else os.O_RDONLY
        descriptor = files.descriptor(first, flags) if first == second else _open_under_both(first, second, flags)
        try:
            yield descriptor
        finally:
            os.close(descriptor)

    def _names_of(self, name: str) -> tuple[str, str]:
        first = f"{self.place('runtime')}/{name}"
        return first, f"{self.private}/{name}" if self._exposed else first

    def _second_place(self, path: Path) -> Path | None:
        """Nothing for a path that needs none."""
        if self._exposed and path.is_relative_to(self.gsd):
            return self._second / path.relative_to(self.gsd)
        if self._second != self.gsd and path.is_relative_to(self.root / BACKUPS):
            return self._second.parent / path.relative_to(self.root)
        return None

    def _ask_git(self) -> dict[str, bool]:
        answer = tracked(*self._holder, self._watched) if self._holder else None
        if answer is not None and answer is not self._answer:
            self._answer = answer
            held = {path[len(self._prefix) :].partition("/")[0].lower() for path in answer}
            for name, parts in _PARTS.items():
                self._places[name] = self._choose_place(name, not held.isdisjoint(parts)) / name
            self._displaced = [name for name, place in self._places.items() if place.parent != self.gsd]
        return answer or {}

    def _choose_place(self, name: str, held: bool) -> Path:
        """What was the repository's does not become this clone's own by `git rm --cached`, so it is remembered."""
        note = self.private / f"displaced-{name}"
        if held == os.path.exists(note):
            return self._second if held else self.gsd
        with suppress(OSError):  # the git directory may be read-only
            if held:
                files.write(note, b"")
            else:
                aside = self._second / "quarantine" / _fresh_name()
                for each in (each for each in files.names(self.gsd) if each.lower() in _PARTS[name]):
                    files.move(self.gsd / each, aside / each)
                files.delete(note)
                files.delete(self.private / _IN_PLACE)
                return self.gsd
        return self._second


def _fresh_name() -> str:
    return f"{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(2).hex()}"


def _mirror(source: Path, target: Path, *, replacing: bool = False) -> None:
    """Give `target` each file of `source` that it lacks; with `replacing`, also each that is another by now.

    Links are left out. One that the repository held would come back untracked, and so pass for the user's.
    """
    for name in files.walk(source) if os.path.isdir(source) else [""]:
        one, other = str(source / name), str(target / name)
        there = _identity(other)
        wanted = there is None or (replacing and there != _identity(one))
        if wanted and os.path.isfile(one) and not os.path.islink(one):
            try:
                files.hard_link(one, other)
            except OSError:  # on another disk, or one without hard links
                files.delete(other)
                files.copy(one, other)


def _open_under_both(first: str, second: str, flags: int) -> int:
    """Open the one file that has both names, and give it whichever it lacks. Of two files, the second counts."""
    here, there = _identity(first), _identity(second)
    if here and here == there:
        with suppress(FileNotFoundError):  # unless it was deleted just now
            return files.descriptor(first, flags & ~os.O_CREAT)
    if here and not there and not os.path.islink(first):  # an earlier release or a sandboxed agent may be using it
        with suppress(OSError):
            files.hard_link(first, second, replacing=False)
    try:
        descriptor = files.descriptor(second, flags)
    except OSError:  # that folder is read-only, which still allows a lock on a file that is there
        return files.descriptor(second, os.O_RDONLY) if there else files.descriptor(first, flags)
    if flags & os.O_CREAT:
        with suppress(OSError):
            files.hard_link(second, first)
    return descriptor


def _identity(path: str) -> tuple[int, int] | None:
    try:
        stat = os.lstat(path)
    except OSError:
        return None
    return stat.st_dev, stat.st_ino
