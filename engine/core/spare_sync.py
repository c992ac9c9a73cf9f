"""Keeping the database and its spare copy level, so that whichever is lost, the other has every command."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from gsd_journal.adapters.disk import files
from gsd_journal.adapters.disk.fingerprints import checksum
from gsd_journal.adapters.disk.own_files import DATABASE, SPARE
from gsd_journal.engine.core.branches import sighting
from gsd_journal.engine.core.open_journal import Journal
from gsd_journal.engine.core.pending_render import PendingRender
from gsd_journal.journal.sync.spare_copy import Bookmark, SpareCopy, Standing, Versions

if TYPE_CHECKING:
    from gsd_journal.journal.sync.salvage import SalvagedDatabase


def keep(journal: Journal) -> None:
    """Under the lock: add the database's new events."""
    with journal.dirs.own.lasting(SPARE) as descriptor:
        spare = SpareCopy(descriptor)
        last = spare.bookmark()
        if last and _continues(journal, last) and (new := _bookmark(journal, spare)) != last:
            standing = _standing(journal) if new.recounts != last.recounts else None
            spare.append((line for _, line in journal.log.lines(last.position)), new, standing)


def restore(journal: Journal) -> None:
    """Under the lock, with the views current: bring back what only the spare copy has."""
    if journal.dirs.staged_database:
        return
    with journal.dirs.own.lasting(SPARE) as descriptor:
        spare = SpareCopy(descriptor)
        if _continues(journal, last := spare.trim()):
            if not journal.log.head():
                _take_from_tracked_database(journal)
            return

        from gsd_journal.journal.sync import own_events, salvage

        with journal.database.transaction():
            own_events.note_own(journal.log, journal.streams())
            head = journal.log.head()
            salvage.take_in(journal.views, journal.log, spare.lines())
            journal.leave_stream()  # this database is a new or an old one, and may not have been the last to write
            if last.place == _place(journal, spare):
                journal.claim_streams(last.streams)
            _stand_as_before(journal, spare.standing(), head)
            journal.mark_pending(PendingRender.EVERYTHING)
            if journal.dirs.has_events():  # then what the checkout lacks is another branch's, and not unwritten
                journal.log.set_rendered(journal.log.last_visible())
        held = set(map(checksum, spare.lines()))
        lacking = (line for _, line in journal.log.lines() if checksum(line) not in held)
        spare.append(lacking, _bookmark(journal, spare), _standing(journal))


def write_anew(journal: Journal) -> None:
    """Under the lock: have it hold just the lines that the database does. It stays the same file."""
    with journal.dirs.own.lasting(SPARE) as descriptor:
        os.ftruncate(descriptor, 0)
        spare = SpareCopy(descriptor)
        spare.append((line for _, line in journal.log.lines()), _bookmark(journal, spare), _standing(journal))


def in_step(journal: Journal) -> bool:
    """Whether `restore` has nothing to do."""
    try:
        with journal.dirs.own.lasting(SPARE, create=False) as descriptor:
            last = SpareCopy(descriptor).bookmark()
    except OSError:
        last = Bookmark()
    return bool(last and journal.log.head() and _continues(journal, last))


def take_from(journal: Journal, database: Path) -> None:
    """Take the whole commands of a database that is not to be opened."""
    from gsd_journal.journal.sync import salvage

    with _copy_of(database) as salvaged, journal.database.transaction():
        salvage.take_in(journal.views, journal.log, salvaged.lines())


def _take_from_tracked_database(journal: Journal) -> None:
    """One that git tracks may be all that the repository has of the journal, or have been in use here until now."""
    dirs = journal.dirs
    if DATABASE in dirs.own.displaced() and files.is_file(tracked := dirs.gsd / DATABASE):
        with _copy_of(tracked) as salvaged:
            used_here = salvaged.place().startswith(journal.location())
        if used_here or not dirs.has_events():
            take_from(journal, tracked)


@contextmanager
def _copy_of(database: Path) -> Iterator["SalvagedDatabase"]:
    from gsd_journal.journal.sync.salvage import SalvagedDatabase

    with files.temporary_folder() as folder:
        for suffix in ("", "-wal"):
            if files.is_file(part := f"{database}{suffix}"):
                files.copy(files.real(part), folder / f"copy.db{suffix}")
        yield SalvagedDatabase(folder / "copy.db")


def _standing(journal: Journal) -> Standing:
    from gsd_journal.journal.store.grounds import runs
    from gsd_journal.journal.sync.own_events import uncarried

    def versions(positions: set[int]) -> Versions:
        return [(stream, *run) for stream, held in journal.log.versions_of(positions).items() for run in runs(held)]

    return Standing(versions(uncarried(journal.log)), versions(journal.log.aside.positions()), journal.trunk)


def _stand_as_before(journal: Journal, standing: Standing, head: int) -> None:
    """Of the events after `head`, those that a commit had carried count until git has been asked about them."""
    log, restored = journal.log, set(range(head + 1, journal.log.head() + 1))
    own, aside = (
        restored.intersection(position for run in versions for position in log.positions_of(*run))
        for versions in (standing.uncarried, standing.aside)
    )
    journal.grounds.give("for now", "", restored - own)
    recount = journal.recount()
    recount.updater.set_aside(aside)
    recount.finish()
    journal.trunk = journal.trunk or standing.trunk
    sighting.expire(journal)


def _continues(journal: Journal, last: Bookmark) -> bool:
    return _hash_at(journal, last.position) == last.hash


def _bookmark(journal: Journal, spare: SpareCopy) -> Bookmark:
    head, recounts = journal.log.head(), journal.log.recounts()
    return Bookmark(head, _hash_at(journal, head), _place(journal, spare), journal.streams(), recounts)


def _hash_at(journal: Journal, position: int) -> str:
    return "".join(checksum(line)[:16] for line in journal.log.lines_at([position]))


def _place(journal: Journal, spare: SpareCopy) -> str:
    """A copy of the folder is another clone, whatever its files say."""
    return checksum(b"%s%d" % (journal.location(), os.fstat(spare.descriptor).st_ino))[:16]
