"""A project's folders, and finding them from any folder or worktree of its repository."""

import os
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from gsd_journal.adapters.disk import files
from gsd_journal.adapters.disk.own_files import DATABASE, OwnFiles
from gsd_journal.adapters.git.layout import common_dir, git_dir_of, top_of

WORKTREES = ".gsd-worktrees"
_OPERATION_FILES = frozenset(("MERGE_HEAD", "MERGE_MSG", "rebase-merge", "rebase-apply", "BISECT_LOG"))
_MAIN_CHECKOUT = "gsd/main-checkout"
"""In a repository that is bare or apart from its files: a file that names the checkout which holds the projects."""


class ProjectDirs:
    def __init__(
        self, root: Path, checkout: Path | None = None, start: Path | None = None, staged_database: Path | None = None
    ) -> None:
        self.root = root
        """The folder that holds `.gsd`."""
        self.checkout = checkout or root
        """What corresponds to `root` in the checkout that the caller stands in: `root` itself, or a worktree."""
        self.start = start or self.checkout
        """Where the caller stands."""
        self.top = top_of(root)
        self.git_dir = git_dir_of(self.top) if self.top else None
        """The top and the git directory of the root's checkout."""
        self.staged_database = staged_database
        """Where a migration builds its journal, while GSD Pi's database has the usual place."""

    @cached_property
    def gsd(self) -> Path:
        """`.gsd` with the user's symlinks resolved, so that every way in leads to one database."""
        return Path(files.real(self.root / ".gsd"))

    @cached_property
    def own(self) -> OwnFiles:
        return OwnFiles(self.root, self.gsd, self.top, self._second_place)

    @property
    def database(self) -> Path:
        return self.staged_database or self.own.place(DATABASE)

    @property
    def runtime(self) -> Path:
        return self.own.place("runtime")

    @cached_property
    def events(self) -> Path:
        return self.gsd / "journal" / "events"

    @property
    def worktrees(self) -> Path:
        return self.root / WORKTREES

    @property
    def linked(self) -> bool:
        return (self.root / ".gsd").is_symlink()

    def relative(self, path: str) -> str:
        """A path inside the project as every clone can read it. Any other is left as it is."""
        real = Path(os.path.realpath(os.path.dirname(path)), os.path.basename(path)) if os.path.isabs(path) else None
        inside = (real.relative_to(top) for top in (self.checkout, self.root) if real and real.is_relative_to(top))
        return str(next(inside, path))

    def shown(self, path: Path) -> str:
        """A path as a person in the root would type it."""
        if path.is_relative_to(self.gsd):
            return f".gsd/{path.relative_to(self.gsd)}"
        return str(path.relative_to(self.root) if path.is_relative_to(self.root) else path)

    def busy(self) -> str | None:
        """The operation, such as a rebase, that the root is in the middle of. Git is asked only on a hint."""
        if not (self.top and self.git_dir) or _OPERATION_FILES.isdisjoint(files.names(self.git_dir)):
            return None
        from gsd_journal.adapters.git.queries import operation_under_way

        return operation_under_way(self.top)

    def has_events(self) -> bool:
        return any(name.endswith(".jsonl") for name in files.names(self.events))

    def documents(self) -> list[Path]:
        """Planning documents, or folders of them, that stand in `.gsd/`."""

        def holds_one(name: str) -> bool:
            return any(path.lower().endswith(".md") for path in files.walk(self.gsd / name))

        return [
            self.gsd / name
            for name in files.names(self.gsd)
            if (name.lower().endswith(".md") and name.lower() != "preferences.md")
            or (name in ("milestones", "phases", "research") and holds_one(name))
        ]

    def way_up(self) -> list[Path]:
        """The folders from the caller's up to the project's, in the caller's checkout."""
        return [each for each in (self.start, *self.start.parents) if each.is_relative_to(self.checkout)]

    def nearest(self, name: str) -> Path | None:
        """The folder between the caller's and the project's that holds a folder of this name."""
        return next((each for each in self.way_up() if (each / name).is_dir()), None)

    def name_as_main_checkout(self) -> None:
        """Where git's layout does not say which checkout is the main one, the first that holds a project becomes it."""
        if self.top and self.git_dir and self.git_dir != self.top / ".git":
            common = common_dir(self.git_dir)
            if not _named_main_checkout(common) and _is_main_checkout(self.git_dir, self.top):
                with suppress(OSError):
                    files.replace(common / _MAIN_CHECKOUT, os.fsencode(self.top))

    @property
    def _second_place(self) -> Path | None:
        """A bare repository's main checkout can be removed like any worktree, and its own git directory with it."""
        if not (self.top and self.git_dir):
            return None
        common = common_dir(self.git_dir)
        main = _is_main_checkout(self.git_dir, self.top)
        return (common if main else self.git_dir) / "gsd" / "files" / self.root.relative_to(self.top) / ".gsd"


def locate(start: Path) -> ProjectDirs:
    """The project that `start` is in; failing that, the one that was cleaned away or that `gsd init` would make."""
    start = start.resolve()
    folders = [start, *start.parents]
    fallback = None
    while folders:
        depth, git_dir = next(((n, found) for n, each in enumerate(folders) if (found := git_dir_of(each))), (0, None))
        inside, top = (folders[: depth + 1], folders[depth]) if git_dir else (folders, start)
        main = _main_checkout(git_dir, top) if git_dir else None
        candidates = [(main / folder.relative_to(top), folder) for folder in inside] if main else []
        candidates += zip(inside, inside, strict=True)
        for root, checkout in candidates:
            if _holds_project(root):
                return ProjectDirs(root, checkout, start)
            if git_dir and os.path.isdir((gone := ProjectDirs(root, checkout, start))._second_place or ""):
                if rule_against_journal(root / ".gsd"):  # a private project, and not the outer one
                    return gone
                fallback = fallback or gone
        fallback = fallback or ProjectDirs(main or top, top, start)
        submodule = git_dir and not main and (top / ".git").is_file() and "modules" in git_dir.parts
        folders = folders[depth + 1 :] if submodule else []
    assert fallback
    return fallback


def _main_checkout(git_dir: Path, top: Path) -> Path | None:
    """The checkout that a linked worktree belongs to."""
    common = common_dir(git_dir)
    if common == git_dir:
        return None
    for folder in top.parents:  # one of ours: the root may itself be a linked worktree, or a submodule
        if folder.name == WORKTREES:
            return top_of(folder.parent)
    beside = common.parent if common.name == ".git" else None
    if beside and ((common / "index").exists() or (beside / ".gsd" / DATABASE).exists()):  # so git need not be asked
        return beside
    if named := _named_main_checkout(common):
        return named
    from gsd_journal.adapters.git.queries import default_checkout

    bare, on_default_branch = default_checkout(top)
    if not bare:
        return beside
    return None if (top / ".gsd" / DATABASE).exists() else on_default_branch


def _is_main_checkout(git_dir: Path, top: Path) -> bool:
    return _main_checkout(git_dir, top) in (None, top)


def _named_main_checkout(common: Path) -> Path | None:
    named = files.read(common / _MAIN_CHECKOUT)
    git_dir = git_dir_of(Path(os.fsdecode(named))) if named else None
    return Path(os.fsdecode(named)) if named and git_dir and common_dir(git_dir) == common else None


def rule_against_journal(gsd: Path) -> str:
    """The file, line and pattern by which git ignores the travelling copy in this folder, if it does."""
    from gsd_journal.adapters.git.queries import ignoring_rule

    return ignoring_rule(gsd / "journal" / "events" / "any.jsonl")


def _holds_project(folder: Path) -> bool:
    gsd = folder / ".gsd"
    if not gsd.is_dir():
        return False
    return gsd.resolve() not in (Path(files.global_folder()).resolve(), Path.home().resolve() / ".gsd") or (
        (gsd / DATABASE).exists()
    )
