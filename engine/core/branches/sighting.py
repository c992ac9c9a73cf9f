"""The refs that decide what counts, as they were last seen. A few `stat` calls tell whether to ask git again."""

import json
from typing import NamedTuple

from gsd_journal.adapters.disk.fingerprints import fingerprint
from gsd_journal.adapters.preferences.model import GitPreferences
from gsd_journal.engine.core.open_journal import Journal

_KEY, _SIGN = "sighting", "sighting's sign"


class Sighting(NamedTuple):
    branch: str = ""
    """The root's. It is empty on a detached HEAD."""
    head: str = ""
    trunk: str = ""
    upstream: str = ""
    """The trunk's remote-tracking branch, such as `origin/main`."""
    tips: dict[str, str] = {}
    """The commits of those two, each under the ground that it gives."""
    kept: dict[str, str] = {}
    """The branches that gsd keeps here for a milestone or a worktree, with their commits."""
    elsewhere: list[str] = []
    """The commits that the user's own worktrees are at."""
    stash: str = ""
    watched: list[str] = []
    """The files that change when any of that does."""
    complete: bool = True
    """Every journal file in those commits could be read."""


def last(journal: Journal) -> Sighting:
    return Sighting(**json.loads(journal.database.get_meta(_KEY) or "{}"))


def sign(journal: Journal, watched: list[str], preferences: GitPreferences) -> str:
    settings = (preferences.main_branch, preferences.commit_docs, preferences.journal_only)
    return ascii([*settings, str(journal.dirs.git_dir), fingerprint(*watched)])


def outdated(journal: Journal, preferences: GitPreferences) -> bool:
    return bool(sign(journal, last(journal).watched, preferences) != journal.database.get_meta(_SIGN))


def save(journal: Journal, sighting: Sighting, sign: str) -> None:
    journal.database.set_meta(_KEY, json.dumps(sighting._asdict()))
    journal.database.set_meta(_SIGN, sign)


def expire(journal: Journal) -> None:
    """Have the next command ask git, although no ref may have moved."""
    journal.database.set_meta(_SIGN, None)
