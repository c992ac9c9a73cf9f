"""Whether a folder holds a project and, where it does not seem to, why not and what to do."""

import os
import shlex
from pathlib import Path

from gsd_journal.adapters import files
from gsd_journal.adapters.home import Home, rule_against_journal
from gsd_journal.adapters.own_files import DATABASE, SPARE
from gsd_journal.domain.errors import Refusal
from gsd_journal.engine.settling_in import lost_link
from gsd_journal.journal.database import Damaged, NotOurs, require_ours


def is_foreign(database: Path) -> bool:
    """Whether there is a file here that is not a journal, as GSD Pi's database is not."""
    try:
        if files.is_file(database):
            require_ours(database)
    except (NotOurs, Damaged):
        return True
    return False


def has_journal(home: Home) -> bool:
    """Whether `.gsd/` has something to restore a database from."""
    tracked = home.gsd / DATABASE
    return home.has_events() or (
        DATABASE in home.own.displaced() and files.is_file(tracked) and not is_foreign(tracked)
    )


def cleaned_away(home: Home) -> bool:
    """Whether the journal is one that git ignores, and so one that `git clean` deletes without anyone meaning to."""
    spared = os.path.exists(home.gsd / "runtime" / SPARE)  # then somebody chose what to delete
    kept = home.own.has_lasting(SPARE) and not (spared or is_foreign(home.gsd / DATABASE))
    return kept and bool(rule_against_journal(home.gsd))


def require_whole(home: Home) -> None:
    """Without its preferences, a project would run with its checks and its isolation off."""
    if home.own.left_out():
        raise sparse(home)


def require_own_files(home: Home) -> None:
    displaced = [f".gsd/{name}" for name in home.own.displaced() if name in (DATABASE, "runtime")]
    if displaced and home.git_dir and not os.access(home.git_dir, os.W_OK):
        raise Refusal(
            f"Git tracks {' and '.join(displaced)}, so gsd keeps its own in {home.git_dir}, which cannot be written "
            "here. To untrack them, follow what this says where git can write: gsd doctor"
        )


def require_room(home: Home) -> None:
    """Before a journal is started: refuse a place where it could not be committed, or would be a second one."""
    if problem := _elsewhere(home):
        raise problem


def absence(home: Home) -> Refusal:
    """Why there is no project to open."""
    if problem := _elsewhere(home):
        return problem
    if home.documents():
        return Refusal(f"{home.gsd} holds documents but no journal. To bring them in, run: gsd migrate")
    if is_foreign(home.gsd / DATABASE):
        return NotOurs(home.gsd / DATABASE)
    if home.own.has_lasting(SPARE):
        return Refusal(
            f"The gsd project in {home.root} is gone, but this clone has a spare copy of its journal. "
            "To bring it back, run: gsd recover\nTo start a new one, run: gsd init"
        )
    planning = ", or gsd migrate to bring in .planning/" if home.nearest(".planning") else ""
    return Refusal(f"There is no gsd project in {home.root}. To start one, run: gsd init{planning}")


def sparse(home: Home) -> Refusal:
    folder = shlex.quote(str((home.root / ".gsd").relative_to(home.top or home.root)))
    return Refusal(
        f"This is a sparse checkout that leaves {folder} out, so git takes the project's files away. "
        f"In {home.top}, run: git sparse-checkout add {folder}"
    )


def _elsewhere(home: Home) -> Refusal | None:
    """Why the project of this folder is not in it, if there is a reason."""
    from gsd_journal.adapters.git.questions import ask

    git_directory = not home.top and {"HEAD", "objects", "refs"} <= set(files.names(home.root))
    if git_directory or ask(home.root, "rev-parse", "--is-bare-repository") == "true\n":
        return Refusal(f"{home.root} is a bare repository. Run this in one of its worktrees: git worktree list")
    if target := lost_link(home):
        return Refusal(
            f"{home.root / '.gsd'} was a link to this project's files, and is gone. "
            f"To bring it back, run: ln -s {shlex.join([target, str(home.root / '.gsd')])}"
        )
    return _in_head(home)


def _in_head(home: Home) -> Refusal | None:
    """The last commit may hold a project, here or on the way to the caller's folder, whose files are not there."""
    from gsd_journal.adapters.git.questions import ask, paths

    for folder in dict.fromkeys((*home.way_up(), home.checkout, home.root)):
        held = paths(folder / ".gsd", "ls-tree", "-r", "--name-only", "HEAD") or ()
        vital = [path for path in held if path.startswith("journal/events/") or path.lower() == "preferences.md"]
        if any(not (folder / ".gsd" / path).exists() and not (folder / ".gsd" / path).is_symlink() for path in vital):
            if ask(folder, "config", "--type=bool", "core.sparseCheckout") == "true\n":
                return sparse(Home.at(folder))
            if any(path.endswith(".jsonl") for path in vital):
                return Refusal(
                    f"The last commit holds a gsd project in {folder}, but its files are not there. "
                    "In that folder, bring them back with: git checkout HEAD -- .gsd\n"
                    "To start a new project instead, first commit their removal."
                )
    return None
