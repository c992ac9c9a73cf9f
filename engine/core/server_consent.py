"""Whether this clone has agreed to the journal server that the repository names.

A connection hands over `PGPASSWORD` and every event, so the repository's word is not enough for one.
"""

import json
import os
from contextlib import suppress

from gsd_journal.adapters.disk import files
from gsd_journal.adapters.disk.fingerprints import fingerprint
from gsd_journal.adapters.disk.project_dirs import ProjectDirs
from gsd_journal.adapters.preferences.model import Preferences
from gsd_journal.engine.core.open_journal import Journal

_NOTE = "journal-server"


def give(dirs: ProjectDirs, url: str) -> None:
    files.make_folder(dirs.own.private)
    files.replace(dirs.own.private / _NOTE, _note(dirs, url))


def awaited(dirs: ProjectDirs, preferences: Preferences) -> str | None:
    """The server's address, if only the repository names it and this clone has not agreed."""
    url = preferences.journal_url
    if not (url and preferences.journal_url_is_the_projects):
        return None
    noted = files.read(dirs.own.private / _NOTE)
    return url if noted is None or noted != _note(dirs, url) else None


def take_over_from_release_1_0(journal: Journal, named_now: str | None) -> None:
    """That release asked nobody. It left a bookmark in the database, and the address in its cache of preferences.

    The cache has no address yet where `journal move` was the last command.
    Anyone can write those two, so the database must also have been in use here. Ask before this release uses it.
    """
    dirs = journal.dirs
    cache = dirs.runtime / "preferences.json"
    if not (cached := files.read(cache)):
        return
    if journal.database.get_meta("server") and _was_in_use_here(journal):
        with suppress(ValueError, TypeError, KeyError, AttributeError):
            [url] = (values["journal"]["url"] for values in json.loads(cached).values())
            give(dirs, url or named_now or "local")
    files.delete(cache)


def _was_in_use_here(journal: Journal) -> bool:
    """It knows the inode of itself or of a document, and the nanosecond at which that was written."""
    written = (file for file in journal.written.all() if file.stat != "-")
    return bool(journal.streams()) or any(file.stat == fingerprint(journal.dirs.gsd / file.path) for file in written)


def _note(dirs: ProjectDirs, url: str) -> bytes:
    """Outside git it stands in `.gsd/`, where an archive could bring one. So it names the very folder that it is in."""
    return json.dumps([url, None if dirs.git_dir else os.stat(dirs.own.private).st_ino]).encode()
