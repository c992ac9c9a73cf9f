"""Telling cheaply whether a display has anything new to show."""

from typing import NamedTuple

from gsd_journal.adapters.disk.fingerprints import checksum, fingerprint
from gsd_journal.adapters.preferences import preference_files
from gsd_journal.domain.core.state import State
from gsd_journal.domain.runs.attempts import running
from gsd_journal.engine.core.branches import sighting
from gsd_journal.engine.core.workspace import Workspace, now
from gsd_journal.engine.display.scene import held_now
from gsd_journal.engine.runs import output


class Pulse(NamedTuple):
    """Each part changes when that does."""

    project: str
    output: str = ""
    """What the agents that are running have printed."""


def pulse(workspace: Workspace, state: State) -> Pulse:
    """A claim that lapses and a run that dies change the board too, though neither is an event."""
    dirs, journal = workspace.dirs, workspace.journal
    recorded = journal.database.identity, journal.log.head(), journal.log.recounts()
    around = fingerprint(*preference_files.candidates(dirs)), sighting.last(journal)
    held = list(held_now(workspace, state, now()))
    printed = (output.path_of(dirs, each.uid, stream) for each in running(state) for stream in output.PRINTED)
    return Pulse(checksum(ascii((recorded, around, held)).encode()), checksum(fingerprint(*printed).encode()))
