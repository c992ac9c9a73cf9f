"""The moment whose rendering a hand edit began from. An import takes only what differs from that."""

from collections import Counter
from contextlib import suppress
from pathlib import Path

from gsd_journal.adapters.disk import files
from gsd_journal.adapters.disk.rendered_files import digest
from gsd_journal.adapters.git import revisions
from gsd_journal.domain.core.errors import Refusal
from gsd_journal.domain.core.items import Document
from gsd_journal.engine.core.open_journal import Journal
from gsd_journal.engine.history.when import moment_at
from gsd_journal.journal.views.at_moment import StateAtMoment
from gsd_journal.journal.views.moment import Moment
from gsd_journal.projections import catalog
from gsd_journal.projections.catalog import Slot
from gsd_journal.projections.markdown.markup import normalise
from gsd_journal.projections.migrated import snapshot

_COMMANDS_SEARCHED = 200


def moment_edited(journal: Journal, file: Path, path: str, slot: Slot, text: str) -> Moment | None:
    """Nothing if that is the present. `path` is the document's own place under `.gsd/`."""
    gsd, file = journal.dirs.gsd, file.parent.resolve() / file.name
    if file == gsd / path:
        return _committed(journal, path, slot, text)
    quarantine = journal.dirs.own.place("quarantine")
    if file.is_relative_to(quarantine):  # a displaced edit's folder is named for the last command rendered
        command = file.relative_to(quarantine).parts[0].rpartition("-")[2]
        if len(command) == 8 and (last := journal.log.positions(command_prefix=command, last=1)):
            return Moment.at(last[0], journal.log.head())
    return _nearest(journal, slot, text)


def _rendering(journal: Journal, slot: Slot, moment: Moment) -> str:
    page = catalog.render(StateAtMoment(journal.views, journal.log, moment), slot)
    return page.text if page else ""


def _committed(journal: Journal, path: str, slot: Slot, text: str) -> Moment | None:
    """An edit that was brought back from git began from the journal in the commit that made it."""
    if commit := revisions.first_with(Path(files.real(journal.dirs.gsd / path))):
        with suppress(Refusal):  # which says that the commit has no journal
            moment = moment_at(journal, commit)
            # Taking a tick out gives the text that an earlier commit has, and is meant.
            return None if digest(_rendering(journal, slot, moment).encode()) == digest(text.encode()) else moment
    return None


def _nearest(journal: Journal, slot: Slot, text: str) -> Moment | None:
    """A worktree's copy does not say how old it is, so the rendering most like it is taken.

    Of equals, the oldest: a change that is seen again does nothing, while one that is missed would be taken back.
    """
    state = journal.views
    saved = state.named(Document, slot.role, slot.owner, gone=True)
    shown = snapshot.facts(state, state.get(slot.owner), slot.role, snapshot.unpacked(saved)[1] if saved else ()) or {}
    ends = journal.log.command_ends([slot.owner, *shown, *([saved.uid] if saved else [])], last=_COMMANDS_SEARCHED)
    wanted = _pieces(text)

    def distance(moment: Moment) -> int:
        found = _pieces(_rendering(journal, slot, moment))
        return (found - wanted).total() + (wanted - found).total()

    return min((Moment.at(end, journal.log.head()) for end in ends), key=distance, default=None)


def _pieces(text: str) -> Counter[str]:
    """Words tell apart two changes to one line, and lines tell where a word stands."""
    return Counter([*text.split(), *normalise(text).split("\n")])
