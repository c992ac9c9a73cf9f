"""Whether this clone has agreed to the journal server that the repository names.

A connection hands over `PGPASSWORD` and every event, so the repository's word is not enough for one.
"""

import json
import os
from contextlib import suppress

from gsd_journal.adapters import files
from gsd_journal.adapters.home import Home
from gsd_journal.engine.journal import Journal

_NOTE = "journal-server"


def give(home: Home, url: str) -> None:
    files.make_folder(home.own.private)
    files.replace(home.own.private / _NOTE, _note(home, url))


def is_given(journal: Journal, url: str) -> bool:
    home = journal.home
    if (noted := files.read(home.own.private / _NOTE)) is not None:
        return noted == _note(home, url)
    if connected := _connected_by_release_1_0(journal, url):
        with suppress(OSError):
            give(home, url)
    return connected


def _note(home: Home, url: str) -> bytes:
    """Outside git it stands in `.gsd/`, where an archive could bring one. So it names the very folder that it is in."""
    return json.dumps([url, None if home.git_dir else os.stat(home.own.private).st_ino]).encode()


def _connected_by_release_1_0(journal: Journal, url: str) -> bool:
    """That release asked nobody. It left a bookmark in the database, and the address in its cache of preferences."""
    home = journal.home
    if home.own.displaced() or not journal.database.recall("server") or not (home.git_dir or journal.streams()):
        return False
    try:
        cached = json.loads(files.read(home.runtime / "preferences.json") or "{}")
        return any(values["journal"]["url"] == url for values in cached.values())
    except (ValueError, TypeError, KeyError, AttributeError):
        return False
