"""KNOWLEDGE.md is written from both sides. This keeps the two from overwriting each other."""

import json
import zlib
from collections.abc import Sequence
from typing import TYPE_CHECKING

from gsd_journal.adapters.disk import files
from gsd_journal.adapters.disk.rendered_files import RenderedFiles, digest
from gsd_journal.domain.core import limits
from gsd_journal.domain.core.items import KNOWLEDGE, NOTES, Notes
from gsd_journal.domain.core.state import State
from gsd_journal.engine.core.open_journal import Journal, PendingRender

if TYPE_CHECKING:
    from gsd_journal.domain.core.event import Context, Deciding
    from gsd_journal.engine.core.workspace import Workspace
    from gsd_journal.projections.catalog import Page
    from gsd_journal.projections.documents.knowledge import Rendering

_SLOT = ("", "KNOWLEDGE")


def path_of(journal: Journal) -> str:
    query = "SELECT path FROM files WHERE owner = ? AND role = ?"
    if path := journal.database.value(query, _SLOT):
        return str(path)
    notes = journal.views.get(NOTES)
    return (isinstance(notes, Notes) and notes.path) or "KNOWLEDGE.md"


def edited(journal: Journal) -> bool:
    """Whether the file holds something that has not been seen. A missing or empty file says nothing."""
    path = path_of(journal)
    try:
        data = files.read(f"{journal.dirs.gsd}/{path}", limits.DOCUMENT + 1) or b""
    except OSError:
        return False
    return bool(data.strip()) and digest(data) != journal.database.value(
        "SELECT digest FROM files WHERE path = ?", (path,)
    )


def vanished(journal: Journal) -> bool:
    """Only a write puts the file back, since an editor may be in the middle of saving it."""
    try:
        return not files.read(f"{journal.dirs.gsd}/{path_of(journal)}", 1)
    except OSError:
        return True


def import_edits(workspace: "Workspace") -> None:
    """Record what was typed into the file. Call it under the write lock."""
    from gsd_journal.projections.documents.knowledge import STAMP
    from gsd_journal.projections.documents.knowledge_merge import overruled

    journal = workspace.journal
    path = path_of(journal)
    text = files.read_text(journal.dirs.gsd / path, limits.DOCUMENT, "utf-8")
    stamps = STAMP.findall(text.replace("\r", ""))
    if journal.copy.refused() and not all(_rendering(journal, stamp) for stamp in stamps):
        return  # its new rules may be those of the refused file, and would later stand twice
    whole = _if_nothing_is_new(workspace, text) if workspace.preferences.journal_url else None
    if whole is None:
        whole = workspace.record(lambda context: take_in(journal, context, text))
    with journal.database.transaction(durable=False):
        disk = RenderedFiles(journal.dirs, journal.database, workspace.notify)
        if not whole and path not in disk.committed:
            where = " under Patterns or Lessons, whose entries belong to gsd" if stamps else ""
            disk.set_aside(path, text.encode(), where)
        if (differences := overruled(journal.views, text)) and path not in disk.committed:
            workspace.notify(
                f".gsd/{path} was not saved from its latest version, so the two were merged. {differences} "
                "To change that, reload the file and edit it again."
            )
        disk.remember(path, digest(text.encode()), _SLOT)
        journal.mark_pending(PendingRender.KNOWLEDGE)


def rehearse_import(workspace: "Workspace") -> bool:
    """Whether `import_edits` would record anything. It refuses what that would refuse."""
    text = files.read_text(workspace.dirs.gsd / path_of(workspace.journal), limits.DOCUMENT, "utf-8")
    return _if_nothing_is_new(workspace, text) is None


def _if_nothing_is_new(workspace: "Workspace", text: str) -> bool | None:
    """What `take_in` says, unless it has something to record. A file that git brought needs no server to be read."""
    journal = workspace.journal
    head = journal.log.head()

    def rehearsal(context: "Context") -> "Deciding[bool | None]":
        whole = yield from take_in(journal, context, text)
        return whole if journal.log.head() == head else None

    return workspace.record(rehearsal, dry_run=True)


def take_in(
    journal: Journal, context: "Context", text: str, kinds: Sequence[str] = ("rule",), **notes: str
) -> "Deciding[bool]":
    """The rule that merges a saved text, from this file or any copy of it. It says whether it took in everything."""
    from gsd_journal.projections.documents import knowledge_merge

    def texts() -> dict[tuple[str, str], str]:
        marks = ",".join("?" * len(KNOWLEDGE))
        records = journal.log.select(f"item IN (SELECT uid FROM view_items WHERE kind IN ({marks}))", KNOWLEDGE)
        titled = ((record, record.data.get("to", record.data).get("title")) for _, record in records)
        return {(record.kind, title): record.item for record, title in titled if title}

    def frames() -> list[str]:
        return [record.data["text"] for record in journal.log.of_item(NOTES)]

    history = knowledge_merge.EarlierVersions(lambda stamp: _rendering(journal, stamp), texts, frames)
    return knowledge_merge.take_in(context, text, history, kinds, **notes)


def _rendering(journal: Journal, stamp: str) -> "Rendering | None":
    """The rendering that a stamp names, made again from the journal as it then was."""
    from gsd_journal.journal.views.at_moment import StateAtMoment
    from gsd_journal.journal.views.moment import Moment
    from gsd_journal.projections.documents import knowledge

    if stored := journal.database.value("SELECT snapshot FROM stamps WHERE stamp = ?", (stamp,)):  # by release 1.0
        return knowledge.Rendering(*json.loads(zlib.decompress(stored)))
    states: list[State] = [journal.views]
    if position := journal.database.get_meta(f"stamp {stamp}"):
        states.append(StateAtMoment(journal.views, journal.log, Moment(range(position + 1, journal.log.head() + 1))))
    renderings = ((state, knowledge.snapshot(state)) for state in states)
    return next((rendering for state, rendering in renderings if knowledge.stamp(state, rendering) == stamp), None)


def write(journal: Journal, disk: RenderedFiles, page: "Page", insist: bool) -> None:
    """Write the rendering, and note when its stamp held. A save that came since the import is left for the next."""
    from gsd_journal.projections.documents import knowledge

    stamp = knowledge.stamp(journal.views, knowledge.snapshot(journal.views))
    journal.database.set_meta(f"stamp {stamp}", journal.log.head())
    if insist or not edited(journal) or digest(disk.read(page.path) or b"") == digest(page.text.encode()):
        disk.write(page.path, page.text, _SLOT, insist=insist)
