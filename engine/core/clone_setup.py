"""What a clone needs once, and again after `git clean`: its own files in place, and git told to ignore them."""

import os
from contextlib import suppress

from gsd_journal.adapters.disk import files, scaffold
from gsd_journal.adapters.disk.project_dirs import ProjectDirs
from gsd_journal.adapters.preferences.model import Preferences
from gsd_journal.engine.core import server_consent
from gsd_journal.engine.core.open_journal import Journal

_LINK = "link"


def set_up_clone(journal: Journal, preferences: Preferences) -> None:
    dirs = journal.dirs
    with suppress(OSError):  # in a sandbox, which leaves this to a later command
        server_consent.take_over_from_release_1_0(journal, preferences.journal.url)
    dirs.own.bring_back()
    dirs.name_as_main_checkout()
    scaffold.keep_excludes(dirs, preferences.git)
    if dirs.linked:
        with suppress(OSError):
            files.write(dirs.own.private / _LINK, os.fsencode(dirs.gsd))


def lost_link(dirs: ProjectDirs) -> str:
    """Where `.gsd` led, if it was a link and is gone. Git ignores such a link, so `git clean` deletes it."""
    target = os.fsdecode(files.read(dirs.own.private / _LINK) or b"")
    return target if os.path.isdir(target) and not os.path.lexists(dirs.root / ".gsd") else ""
