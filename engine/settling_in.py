"""What a clone needs once, and again after `git clean`: its own files in place, and git told to ignore them."""

import os
from contextlib import suppress

from gsd_journal.adapters import files
from gsd_journal.adapters.home import Home
from gsd_journal.adapters.preferences import Preferences
from gsd_journal.engine.journal import Journal

_LINK = "link"


def settle_in(journal: Journal, preferences: Preferences) -> None:
    from gsd_journal.adapters import scaffold
    from gsd_journal.engine import consent

    home = journal.home
    with suppress(OSError):  # in a sandbox, which leaves this to a later command
        consent.take_over_from_release_1_0(journal, preferences.journal.url)
    home.own.bring_back()
    home.name_as_main_checkout()
    scaffold.keep_excludes(home, preferences.git)
    if home.linked:
        with suppress(OSError):
            files.write(home.own.private / _LINK, os.fsencode(home.gsd))


def lost_link(home: Home) -> str:
    """Where `.gsd` led, if it was a link and is gone. Git ignores such a link, so `git clean` deletes it."""
    target = os.fsdecode(files.read(home.own.private / _LINK) or b"")
    return target if os.path.isdir(target) and not os.path.lexists(home.root / ".gsd") else ""
