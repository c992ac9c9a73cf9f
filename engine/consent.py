"""Whether this clone has agreed to the journal server that the repository names.

A connection hands over `PGPASSWORD` and every event, so the repository's word is not enough for one.
"""

import json
import os
from contextlib import suppress

from gsd_journal.adapters import files
from gsd_journal.adapters.fingerprints import fingerprint
from gsd_journal.adapters.home import Home
from gsd_journal.adapters.preferences import Preferences
from gsd_journal.engine.journal import Journal

_NOTE = "journal-server"


def give(home: Home, url: str) -> None:
    files.make_folder(home.own.private)
    files.replace(home.own.private / _NOTE, _note(home, url))


def awaited(home: Home, preferences: Preferences) -> str | None:
    """The server's address, if only the repository names it and this clone has not agreed."""
    url = preferences.journal_url
    if not (url and preferences.journal_url_is_the_projects):
        return None
    noted = files.read(home.own.private / _NOTE)
    return url if noted is None or noted != _note(home, url) else None


def take_over_from_release_1_0(journal: Journal, named_now: str | None) -> None:
    """That release asked nobody. It left a bookmark in the database, and the address in its cache of preferences.

    The cache has no address yet where `journal move` was the last command.
    Anyone can write those two, so the database must also have been in use here. Ask before this release uses it.
    """
    home = journal.home
    cache = home.runtime / "preferences.json"
    if not (cached := files.read(cache)):
        return
    if journal.database.recall("server") and _was_in_use_here(journal):
        with suppress(ValueError, TypeError, KeyError, AttributeError):
            [url] = (values["journal"]["url"] for values in json.loads(cached).values())
            give(home, url or named_now or "local")
    files.delete(cache)


def _was_in_use_here(journal: Journal) -> bool:
    """It knows the inode of itself or of a document, and the nanosecond at which that was written."""
    written = journal.database.execute("SELECT path, stat FROM files WHERE stat != '-'")
    return bool(journal.streams()) or any(stat == fingerprint(f"{journal.home.gsd}/{path}") for path, stat in written)


def _note(home: Home, url: str) -> bytes:
    """Outside git it stands in `.gsd/`, where an archive could bring one. So it names the very folder that it is in."""
    return json.dumps([url, None if home.git_dir else os.stat(home.own.private).st_ino]).encode()
