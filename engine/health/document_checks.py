"""What `doctor` says of the documents: each one against what the journal would write."""

from collections.abc import Iterator

from gsd_journal.adapters.disk.rendered_files import RenderedFiles, digest, only_formatted
from gsd_journal.domain.core.errors import Refusal
from gsd_journal.engine.core import catch_up, knowledge_import, knowledge_sync
from gsd_journal.engine.core.findings import Finding
from gsd_journal.engine.core.redactions import progress
from gsd_journal.engine.core.workspace import Workspace
from gsd_journal.engine.git.repository import named
from gsd_journal.journal.views.whole import WholeViews
from gsd_journal.projections import catalog


def findings(workspace: Workspace, views: WholeViews) -> Iterator[Finding]:
    journal = workspace.journal
    if journal.copy.refused():  # they would differ by its events, and to import that would record them twice
        return
    if (operation := journal.dirs.busy()) or journal.copy.lacks_work(journal.log.rendered(), fetched=True):
        why = f"Git is in the middle of a {operation}" if operation else "This checkout is behind the journal"
        yield Finding("files", f"{why}, so its documents were not checked.", "gsd replay", fault=False)
        return
    with journal.rendered_files().in_bulk() as disk:
        yield from _compared(workspace, views, disk)


def _compared(workspace: Workspace, views: WholeViews, disk: RenderedFiles) -> Iterator[Finding]:
    journal, behind = workspace.journal, catch_up.files_behind(workspace.journal)
    due, outdated, as_checked_out = [], [], progress.as_checked_out(journal)
    for slot in catalog.slots_of(views, views.items()):
        if (page := catalog.render(views, slot)) is None:
            continue
        path, text = f".gsd/{page.path}", as_checked_out(page.text)
        try:
            found = disk.read(page.path)
        except OSError as error:
            yield Finding("files", f"{path} cannot be read: {error.strerror}.", "move it away, then: gsd replay")
            continue
        if found is not None and slot == catalog.KNOWLEDGE:
            yield from _typed_rules(workspace, path)
        elif found is not None and _says(found, text):
            continue
        elif behind and _is_due(disk, page.path, text, found):
            due.append(path)
        elif found is None:
            yield Finding("files", f"{path} is missing.", "gsd replay")
        elif digest(found) == disk.last_digest(page.path):
            outdated.append(path)
        else:
            cure = f"gsd import {path} to take the edit in, or gsd replay to set it aside"
            yield Finding("files", f"{path} differs from the journal.", cure)
    if due:
        message = f"The next command writes these again from the journal, from which they differ: {named(due)}."
        yield Finding("files", message, "gsd status", fault=False)
    if outdated:
        yield Finding("files", f"Another release wrote these otherwise: {named(outdated)}.", "gsd replay", fault=False)


def _says(found: bytes, text: str) -> bool:
    return found == (data := text.encode()) or digest(found) == digest(data) or only_formatted(found, text)


def _is_due(disk: RenderedFiles, path: str, text: str, found: bytes | None) -> bool:
    """Whether a crash or git has left it so. A hand edit of a document that has not changed since is neither."""
    return found is None or disk.last_digest(path) != digest(text.encode()) or path in disk.committed


def _typed_rules(workspace: Workspace, path: str) -> Iterator[Finding]:
    try:
        waiting = knowledge_sync.edited(workspace.journal) and knowledge_import.rehearse_import(workspace)
    except Refusal as refusal:
        cure = "correct it, or set it aside with: gsd replay"
        yield Finding("files", f"{path} could not be taken in. {refusal}", cure)
    else:
        if waiting:
            yield Finding("files", f"{path} has edits, which the next command takes in.", "gsd status", fault=False)
