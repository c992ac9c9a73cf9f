"""Which branch is this clone's trunk. It is pinned, or else a branch could name itself in its own preferences."""

import re
from collections.abc import Iterator

from gsd_journal.adapters.git import holdings, queries, revisions
from gsd_journal.adapters.git.holdings import Ref
from gsd_journal.adapters.preferences import preference_files
from gsd_journal.adapters.preferences.model import GitPreferences
from gsd_journal.domain.core.errors import Refusal
from gsd_journal.domain.git.steps import OUR_BRANCHES
from gsd_journal.engine.core.branches import revision
from gsd_journal.engine.core.open_journal import Journal

Refs = dict[str, Ref]
_HEEDED = "main_branch"
"""The last value of that preference that was acted on, or that the user overruled."""


def pinned(journal: Journal, preferences: GitPreferences, refs: Refs, branch: str) -> str:
    """The trunk's name, which is empty where there is none. `branch` is the root's."""
    name, wanted = journal.trunk, preferences.main_branch
    if not _tips(name, refs):
        name = next(_guesses(journal, refs, branch), name)
    if wanted and wanted != journal.database.get_meta(_HEEDED) and _tips(wanted, refs):
        if wanted == name or _on_good_word(journal, wanted, _tips(name, refs)):
            pin(journal, name := wanted, preferences)
        else:
            journal.notify(
                f"These preferences name {wanted} as git.main_branch, but the trunk's do not, so the trunk is still "
                f"{name}. To change that, run: gsd trunk {wanted}"
            )
    journal.trunk = name
    return name


def pin(journal: Journal, name: str, preferences: GitPreferences) -> None:
    journal.trunk = name
    journal.database.set_meta(_HEEDED, preferences.main_branch)


def refs_of(name: str, refs: Refs) -> tuple[str, str]:
    """The branch and its remote-tracking one, which need not exist. Git's configuration says which, and no commit."""
    local = f"refs/heads/{name}"
    upstream = refs[local].upstream if local in refs else ""
    same_name = upstream.startswith("refs/remotes/") and upstream.endswith(f"/{name}")
    return local, upstream if same_name else f"refs/remotes/origin/{name}"


def _tips(name: str, refs: Refs) -> list[str]:
    return [refs[ref].commit for ref in refs_of(name, refs) if ref in refs]


def _guesses(journal: Journal, refs: Refs, branch: str) -> Iterator[str]:
    """The remote's default, or else where the project began. A clone of one other branch has no trunk."""
    root = journal.dirs.root
    defaults = [name for name, ref in refs.items() if name.endswith("/HEAD") and ref.leads_to]
    for default in sorted(defaults, key=lambda name: name != "refs/remotes/origin/HEAD"):
        yield refs[default].leads_to.removeprefix(default.removesuffix("HEAD"))
    unpushed = f"refs/remotes/origin/{branch}" not in refs
    for name in ("main", "master"):
        if _holds_project(journal, _tips(name, refs)) or (unpushed and f"refs/remotes/origin/{name}" in refs):
            yield name
    fetched = queries.ask(root, "config", "--get-all", "remote.origin.fetch") or "*"
    if "*" in fetched and queries.ask(root, "rev-parse", "--is-shallow-repository") != "true\n":
        moves = queries.ask(root, "log", "--walk-reflogs", "--no-show-signature", "--format=%gs", "HEAD", "--") or ""
        first = re.findall(r"^checkout: moving from (\S+) to ", moves, re.MULTILINE)[-1:]
        yield from (name for name in first if _holds_project(journal, _tips(name, refs)))
        yield from [branch] if branch and not branch.startswith(OUR_BRANCHES) else first


def _holds_project(journal: Journal, tips: list[str]) -> bool:
    return any(revision.files_of(journal, tip) for tip in tips)


def _on_good_word(journal: Journal, wanted: str, tips: list[str]) -> bool:
    """Whether the trunk's own preferences name that branch, or the user does, or there is no plan to protect."""
    if not _holds_project(journal, tips) or any(_named_in(journal, tip) == wanted for tip in tips):
        return True
    file = preference_files.file_in(journal.dirs.gsd)
    if _main_branch(journal, preference_files.text_of(file)) != wanted:  # then the user's own file has it
        return True
    return _named_in(journal, "HEAD") != wanted and not holdings.has_content_of(file)


def _named_in(journal: Journal, commit: str) -> object:
    return _main_branch(journal, revisions.text_in(journal.dirs.root / ".gsd", commit, *preference_files.NAMES))


def _main_branch(journal: Journal, text: str) -> object:
    from gsd_journal.adapters.preferences.reader import read

    try:
        return read(preference_files.file_in(journal.dirs.gsd), text, lenient=True).values.get(("git", "main_branch"))
    except Refusal:
        return None
