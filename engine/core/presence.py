"""Whether a folder holds a project and, where it does not seem to, why not and what to do."""

import os
import shlex
from pathlib import Path

from gsd_journal.adapters.disk import files
from gsd_journal.adapters.disk.own_files import DATABASE, SPARE
from gsd_journal.adapters.disk.project_dirs import ProjectDirs, rule_against_journal
from gsd_journal.adapters.git import revisions
from gsd_journal.adapters.git.queries import ask, paths, prefix
from gsd_journal.domain.core.errors import NoProject, Refusal, Run, Unavailable
from gsd_journal.engine.core.clone_setup import lost_link
from gsd_journal.journal.store.database import Damaged, NotOurs, require_ours

_LATEST_BRANCHES = 20


def is_foreign(database: Path) -> bool:
    """Whether there is a file here that is not a journal, as GSD Pi's database is not."""
    try:
        if files.is_file(database):
            require_ours(database)
    except (NotOurs, Damaged):
        return True
    return False


def has_journal(dirs: ProjectDirs) -> bool:
    """Whether `.gsd/` has something to restore a database from."""
    tracked = dirs.gsd / DATABASE
    return dirs.has_events() or (
        DATABASE in dirs.own.displaced() and files.is_file(tracked) and not is_foreign(tracked)
    )


def cleaned_away(dirs: ProjectDirs) -> bool:
    """Whether the journal is one that git ignores, and so one that `git clean` deletes without anyone meaning to."""
    spared = os.path.exists(dirs.gsd / "runtime" / SPARE)  # then somebody chose what to delete
    kept = dirs.own.has_lasting(SPARE) and not (spared or is_foreign(dirs.gsd / DATABASE))
    return kept and bool(rule_against_journal(dirs.gsd))


def require_whole(dirs: ProjectDirs) -> None:
    """Without its preferences, a project would run with its checks and its isolation off."""
    if dirs.own.left_out():
        raise sparse(dirs)


def require_own_files(dirs: ProjectDirs) -> None:
    displaced = [f".gsd/{name}" for name in dirs.own.displaced() if name in (DATABASE, "runtime")]
    if displaced and dirs.git_dir and not os.access(dirs.git_dir, os.W_OK):
        raise Unavailable(
            f"Git tracks {' and '.join(displaced)}, so gsd keeps its own in {dirs.git_dir}, which cannot be written "
            "here. To untrack them, follow what this says where git can write: ",
            Run("gsd doctor"),
        )


def require_room(dirs: ProjectDirs) -> None:
    """Before a journal is started: refuse a place where it could not be committed, or would be a second one."""
    if problem := _elsewhere(dirs):
        raise problem


def absence(dirs: ProjectDirs) -> Refusal:
    """Why there is no project to open."""
    if problem := _elsewhere(dirs):
        return problem
    if dirs.documents():
        return NoProject(f"{dirs.gsd} holds documents but no journal. To bring them in, run: ", Run("gsd migrate"))
    if is_foreign(dirs.gsd / DATABASE):
        return NotOurs(dirs.gsd / DATABASE)
    if dirs.own.has_lasting(SPARE):
        return NoProject(
            f"The gsd project in {dirs.root} is gone, but this clone has a spare copy of its journal. "
            "To bring it back, run: ",
            Run("gsd recover"),
            "\nTo start a new one, run: ",
            Run("gsd init"),
        )
    if problem := _on_another_branch(dirs, upstream := _upstream(dirs)):
        return problem
    from gsd_journal.adapters.importers.trackers.locations import within

    others = (
        [".planning/"]
        if dirs.nearest(".planning")
        else [f"its work in {each.title}" for each in within(*dirs.way_up())]
    )
    planning = (", or ", Run("gsd migrate"), f" to bring in {others[0]}") if others else ()
    theirs = ("\nIf a teammate has started one, get theirs instead: ", Run("git pull")) if upstream else ()
    return NoProject(
        f"There is no gsd project in {dirs.root}. To start one, run: ", Run("gsd init"), *planning, *theirs
    )


def _on_another_branch(dirs: ProjectDirs, upstream: str) -> Refusal | None:
    """A team's project arrives by its first pull request, and nobody else should start one."""
    events = f"{prefix(dirs.root)}.gsd/journal/events"
    unmerged = revisions.unmerged_branches(dirs.root, _LATEST_BRANCHES) if dirs.top else []
    for branch in sorted(unmerged, key=lambda name: name != upstream):
        if ask(dirs.root, "cat-file", "-e", "--end-of-options", f"{branch}:{events}") is not None:
            problem = f"There is no gsd project in this checkout yet, but {branch} has one. "
            if branch == upstream:
                return NoProject(problem, "To get it, run: ", Run("git pull"))
            look = f"git switch --detach {shlex.quote(branch)} && gsd diff @{{-1}}...HEAD"
            return NoProject(problem, "To review it, run: ", Run(look), "\nOnce it is merged, run: ", Run("git pull"))
    return None


def _upstream(dirs: ProjectDirs) -> str:
    return (ask(dirs.root, "rev-parse", "--abbrev-ref", "@{upstream}") or "").strip() if dirs.top else ""


def sparse(dirs: ProjectDirs) -> Refusal:
    folder = shlex.quote(str((dirs.root / ".gsd").relative_to(dirs.top or dirs.root)))
    return NoProject(
        f"This is a sparse checkout that leaves {folder} out, so git takes the project's files away. "
        f"In {dirs.top}, run: ",
        Run(f"git sparse-checkout add {folder}"),
    )


def _elsewhere(dirs: ProjectDirs) -> Refusal | None:
    """Why the project of this folder is not in it, if there is a reason."""
    git_directory = not dirs.top and {"HEAD", "objects", "refs"} <= set(files.names(dirs.root))
    if git_directory or ask(dirs.root, "rev-parse", "--is-bare-repository") == "true\n":
        return NoProject(
            f"{dirs.root} is a bare repository. Run this in one of its worktrees: ", Run("git worktree list")
        )
    if target := lost_link(dirs):
        return NoProject(
            f"{dirs.root / '.gsd'} was a link to this project's files, and is gone. To bring it back, run: ",
            Run(f"ln -s {shlex.join([target, str(dirs.root / '.gsd')])}"),
        )
    return _in_head(dirs)


def _in_head(dirs: ProjectDirs) -> Refusal | None:
    """The last commit may hold a project, here or on the way to the caller's folder, whose files are not there."""
    for folder in dict.fromkeys((*dirs.way_up(), dirs.checkout, dirs.root)):
        held = paths(folder / ".gsd", "ls-tree", "-r", "--name-only", "HEAD") or ()
        vital = [path for path in held if path.startswith("journal/events/") or path.lower() == "preferences.md"]
        if any(not (folder / ".gsd" / path).exists() and not (folder / ".gsd" / path).is_symlink() for path in vital):
            if ask(folder, "config", "--type=bool", "core.sparseCheckout") == "true\n":
                return sparse(ProjectDirs(folder))
            if any(path.endswith(".jsonl") for path in vital):
                return NoProject(
                    f"The last commit holds a gsd project in {folder}, but its files are not there. "
                    "In that folder, bring them back with: ",
                    Run("git checkout HEAD -- .gsd"),
                    "\nTo start a new project instead, first commit their removal.",
                )
    return None
