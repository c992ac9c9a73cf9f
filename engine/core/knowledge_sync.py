"""KNOWLEDGE.md is written from both sides. This keeps the two from overwriting each other."""

from typing import TYPE_CHECKING

from gsd_journal.adapters.disk import files
from gsd_journal.adapters.disk.rendered_files import RenderedFiles, digest
from gsd_journal.domain.core import limits
from gsd_journal.domain.core.items import NOTES, Notes
from gsd_journal.engine.core.branches import sighting
from gsd_journal.engine.core.open_journal import Journal

if TYPE_CHECKING:
    from gsd_journal.projections.catalog import Page

SLOT = ("", "KNOWLEDGE")
_CARRIED = "knowledge carried from"


def path_of(journal: Journal) -> str:
    if paths := journal.written.paths_of(SLOT):
        return paths[0]
    notes = journal.views.get(NOTES)
    return (isinstance(notes, Notes) and notes.path) or "KNOWLEDGE.md"


def edited(journal: Journal) -> bool:
    """Whether the file holds something that has not been seen. A missing or empty file says nothing."""
    path = path_of(journal)
    try:
        data = files.read(f"{journal.dirs.gsd}/{path}", limits.DOCUMENT + 1)
    except OSError:
        return False
    return is_unseen(data, journal.rendered_files().last_digest(path))


def is_unseen(data: bytes | None, *seen: str | None) -> bool:
    return bool(data and data.strip() and digest(data) not in seen)


def is_committed(journal: Journal) -> bool:
    from gsd_journal.adapters.git.queries import as_committed

    return (path := path_of(journal)) in as_committed(journal.dirs.gsd, [path])


def read_again_if_committed(journal: Journal) -> None:
    """Entries have been set aside. If the last commit has them in its text all the same, they are that commit's."""
    if not edited(journal) and (file := journal.written.get(path_of(journal))) and is_committed(journal):
        journal.written.put(file._replace(digest=""))


def note_carried(journal: Journal, head: str | None) -> None:
    """Git is about to leave this commit, while the file stays as it is. With `None`, the new version has been read."""
    journal.database.set_meta(_CARRIED, head)


def was_carried(journal: Journal) -> bool:
    """Whether HEAD has a version that the file has never shown. Rules may have been committed in it with no event."""
    return journal.database.get_meta(_CARRIED) not in (None, sighting.last(journal).head)


def waiting(journal: Journal) -> bool:
    return was_carried(journal) or edited(journal)


def vanished(journal: Journal) -> bool:
    """Only a write puts the file back, since an editor may be in the middle of saving it."""
    try:
        return not files.read(f"{journal.dirs.gsd}/{path_of(journal)}", 1)
    except OSError:
        return True


def write(journal: Journal, disk: RenderedFiles, page: "Page", insist: bool) -> None:
    """Write the rendering, and note when its stamp held. A save that came since the import is left for the next.

    To `insist` overrules only a text that the import has refused.
    """
    from gsd_journal.projections.documents import knowledge

    stamp = knowledge.stamp(journal.views, knowledge.snapshot(journal.views))
    journal.database.set_meta(f"stamp {stamp}", journal.log.head())
    if page.path != path_of(journal) and edited(journal) and not insist:
        return
    while True:
        on_disk = disk.read_to_replace(page.path)
        overruled = insist and (on_disk or b"")[: limits.DOCUMENT + 1] == journal.knowledge_tried
        waits = not overruled and is_unseen(on_disk, disk.last_digest(page.path), digest(page.text.encode()))
        if waits or disk.write_over(on_disk, page.path, page.text, SLOT, insist=insist):
            return
