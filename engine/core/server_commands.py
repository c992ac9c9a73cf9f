"""`gsd journal connect` and `gsd journal move`: choosing where the live journal is."""

import os

from gsd_journal.adapters.preferences.preference_files import file_in
from gsd_journal.adapters.preferences.writer import set_journal_url
from gsd_journal.domain.core.errors import Run, Unavailable, WrongState
from gsd_journal.engine.core import server_consent
from gsd_journal.engine.core.postgres_sync import Unreached, needing_driver, synchronise
from gsd_journal.engine.core.workspace import Workspace

_OVERRIDDEN = "GSD_JOURNAL_URL is set, and overrides the preferences. Unset it, or change it to match."


def connect(workspace: Workspace) -> str:
    """Agree to the server that the preferences name, and come level with it."""
    url = workspace.preferences.journal.url
    if not url or url == "local":
        raise WrongState(
            "The preferences name no journal server. To move the journal to one, run: ", Run("gsd journal move URL")
        )
    with workspace.locked():
        server_consent.give(workspace.dirs, url)
        workspace.catch_up(writing=True)
    if os.environ.get("GSD_JOURNAL_URL", url) != url:
        workspace.notify(_OVERRIDDEN)
    return _without_passwords(url)


def move(workspace: Workspace, destination: str) -> int:
    """Give the destination every event, and only then point the project at it."""
    dirs, local = workspace.dirs, destination.strip().lower() == "local"
    public = None if local else _without_passwords(destination)
    with workspace.locked():
        if public and public == workspace.preferences.journal.url:
            server_consent.give(dirs, public)
        try:
            workspace.catch_up(writing=True)
        except Unreached as refusal:
            raise Unavailable(
                refusal,
                " If that server is gone for good, pull the others' commits, and leave it with the events "
                "that are here: ",
                Run("GSD_JOURNAL_URL=local gsd journal move local"),
            ) from None
        if not local:
            synchronise(workspace.journal, workspace.preferences, destination, writing=True)
        server_consent.give(dirs, public or "local")
        workspace.publish(ordinary=True)
        set_journal_url(file_in(dirs.gsd), public, dirs.runtime)
        if local and workspace.preferences.journal.url:  # the user's own preferences name a server
            set_journal_url(file_in(dirs.gsd), "local", dirs.runtime)
        if public and public != destination.rstrip("?&"):
            workspace.notify("The password was not saved. Give it in PGPASSWORD, ~/.pgpass or GSD_JOURNAL_URL.")
        if os.environ.get("GSD_JOURNAL_URL", destination) != destination:
            workspace.notify(_OVERRIDDEN)
        return workspace.journal.log.head()


def _without_passwords(url: str) -> str:
    with needing_driver():
        from gsd_journal.journal.postgres.url import without_passwords
    return without_passwords(url)
