"""Documents that no commit holds follow a switch of branch. They must not go on saying what no longer counts."""

import os
from collections.abc import Callable

from gsd_journal.adapters.disk import files
from gsd_journal.adapters.disk.fingerprints import fingerprint
from gsd_journal.adapters.disk.rendered_files import digest
from gsd_journal.adapters.git.queries import as_committed, paths
from gsd_journal.engine.core.open_journal import Journal
from gsd_journal.journal.store.written_files import WrittenFile
from gsd_journal.projections import catalog
from gsd_journal.projections.catalog import Page, Slot


def clear_away(journal: Journal, write: Callable[[Slot, Page], None]) -> None:
    """Write again, or delete, the due documents that are still as we wrote them. A committed one is left alone."""
    gsd, written = journal.dirs.gsd, journal.written
    outdated: dict[WrittenFile, tuple[Slot, Page] | None] = {}
    for slot in (*map(Slot._make, written.due()), None):
        for file in filter(None, map(written.get, written.paths_of(slot or (None, None)))):
            stat = fingerprint(f"{gsd}/{file.path}")
            if stat not in (file.stat, "-"):
                continue
            page = slot and catalog.render(journal.views, slot)
            in_place = page and page.path == file.path
            if stat == "-" and not in_place:
                written.forget(file.path)
            elif stat != "-" and not (page and in_place and digest(page.text.encode()) == file.digest):
                outdated[file] = (slot, page) if slot and page else None
    if not outdated:
        return
    concerned = {*(file.path for file in outdated), *(new[1].path for new in outdated.values() if new)}
    committed, tracked = as_committed(gsd, concerned), set(paths(gsd, "ls-files", among=concerned) or ())
    for file, new in outdated.items():
        if file.path not in tracked and not (new and new[1].path == file.path):
            _delete(journal, file)
        if new and file.path not in committed and new[1].path not in committed:
            write(*new)


def delete_untracked(journal: Journal, obsolete: list[str]) -> None:
    """Delete those of these documents that git does not track, if they are still as we wrote them."""
    gsd = journal.dirs.gsd
    tracked = set(paths(gsd, "ls-files", among=obsolete) or ()) if journal.dirs.git_dir else set()
    for file in filter(None, map(journal.written.get, set(obsolete) - tracked)):
        if fingerprint(f"{gsd}/{file.path}") in (file.stat, "-"):
            _delete(journal, file)


def _delete(journal: Journal, file: WrittenFile) -> None:
    """Its text has the last word, since a `stat` misses what was saved just before it was noted, or just now."""
    path = file.path
    if (data := files.read(journal.dirs.gsd / path)) and digest(data) != file.digest:
        return
    files.delete(journal.dirs.gsd / path)
    journal.written.forget(path)
    while path := os.path.dirname(path):
        files.delete_if_empty(journal.dirs.gsd / path)
