"""Recording what was typed into KNOWLEDGE.md, or into a copy of it."""

import json
import zlib
from collections.abc import Callable, Sequence
from functools import partial

from gsd_journal.adapters.disk import files
from gsd_journal.adapters.disk.rendered_files import digest
from gsd_journal.adapters.git import holdings, revisions
from gsd_journal.domain.core import limits
from gsd_journal.domain.core.event import Context, Deciding
from gsd_journal.domain.core.items import KNOWLEDGE, NOTES, KnowledgeKind, Lesson, Pattern, Rule
from gsd_journal.domain.core.state import State
from gsd_journal.domain.core.tokens import MASK
from gsd_journal.engine.core.branches import sighting
from gsd_journal.engine.core.knowledge_sync import SLOT, is_committed, path_of
from gsd_journal.engine.core.open_journal import Journal
from gsd_journal.engine.core.pending_render import PendingRender
from gsd_journal.engine.core.publishing import postpone
from gsd_journal.engine.core.redactions import progress
from gsd_journal.engine.core.writer import Source, Writer
from gsd_journal.journal.views.at_moment import StateAtMoment
from gsd_journal.journal.views.moment import Moment
from gsd_journal.projections.documents import knowledge, knowledge_merge


def import_edits(writer: Writer) -> None:
    """Record what was typed into the file. Call it under the write lock."""
    journal = writer.journal
    path = path_of(journal)
    text = files.read_text(journal.dirs.gsd / path, limits.DOCUMENT, "utf-8")
    stamps = knowledge.STAMP.findall(text.replace("\r", ""))
    if journal.copy.refused() and not all(_rendering(journal, stamp) for stamp in stamps):
        return  # its new rules may be those of the refused file, and would later stand twice
    if _has_masks_of_a_branch(journal, text):
        if not is_committed(journal):
            writer.notify(f".gsd/{path} is not taken in until the trunk has this branch's redaction, or you leave it.")
        return
    whole = _if_nothing_is_new(writer, text)
    if whole is None:
        whole = _record(writer, path, text)
    with journal.database.transaction(durable=False):
        disk, masked = journal.rendered_files(), _masking(journal, text)(text)
        differences = knowledge_merge.overruled(journal.views, masked)
        typed = (differences or not whole) and not is_committed(journal)
        if typed and not whole:
            where = " under Patterns or Lessons, whose entries belong to gsd" if stamps else ""
            disk.set_aside(path, masked.encode(), where)
        if typed and differences:
            writer.notify(
                f".gsd/{path} was not saved from its latest version, so the two were merged. {differences} "
                "To change that, reload the file and edit it again."
            )
        disk.remember(path, digest(text.encode()), SLOT)
        journal.mark_pending(PendingRender.KNOWLEDGE)


def _has_masks_of_a_branch(journal: Journal, text: str) -> bool:
    """Until their redaction binds, a masked rule would pass for another than ours."""
    return MASK in text and bool(progress.only_looked_at(journal))


def _record(writer: Writer, path: str, text: str) -> bool:
    """What git has brought is nobody's edit here. It is recorded as carried already, by the commit that holds it."""
    journal, file, git = writer.journal, writer.dirs.gsd / path, writer.preferences.git
    seen = sighting.last(journal)
    if seen.head and git.commit_docs and not git.journal_only:
        if is_committed(journal):
            return _record_brought(writer, text, revisions.last_change(file), seen)
        if seen.head != journal.database.get_meta("knowledge read at"):  # the edit may be on top of such a text
            journal.database.set_meta("knowledge read at", seen.head)
            committed = revisions.text_in(file.parent, seen.head, file.name)
            if _if_nothing_is_new(writer, committed) is None:
                _record_brought(writer, committed, revisions.last_change(file), seen)
        if holdings.has_content_of(file):
            return _record_brought(writer, text, "", seen)
    return writer.record(lambda context: take_in(journal, context, text, with_aside=True))


def _record_brought(writer: Writer, text: str, commit: str, seen: sighting.Sighting) -> bool:
    journal = writer.journal
    on_trunk = commit and holdings.contained(writer.dirs.root, [commit], seen.tips.values())
    unwritten = journal.log.rendered() < journal.log.last_visible()
    decide = partial(take_in, journal, text=text, with_aside=not commit)
    with journal.database.transaction():
        whole = writer.record(decide, source=Source("text", commit))
        if on_trunk:
            sighting.expire(journal)
        elif not unwritten:  # a look must not dirty the checkout
            postpone(journal)
    return whole


def rehearse_import(writer: Writer) -> bool:
    """Whether `import_edits` would record anything. It refuses what that would refuse."""
    text = files.read_text(writer.dirs.gsd / path_of(writer.journal), limits.DOCUMENT, "utf-8")
    return not _has_masks_of_a_branch(writer.journal, text) and _if_nothing_is_new(writer, text) is None


def _if_nothing_is_new(writer: Writer, text: str) -> bool | None:
    """What `take_in` says, unless it has something to record. A file that git brought needs no server to be read."""
    journal = writer.journal
    head = journal.log.head()

    def rehearsal(context: Context) -> Deciding[bool | None]:
        whole = yield from take_in(journal, context, text)
        return whole if journal.log.head() == head else None

    return writer.record(rehearsal, dry_run=True)


def take_in(
    journal: Journal,
    context: Context,
    text: str,
    kinds: Sequence[KnowledgeKind] = ("rule",),
    *,
    with_aside: bool = False,
    **notes: str,
) -> Deciding[bool]:
    """The decider that merges a saved text, from this file or any copy of it. It says whether it took in everything.

    `with_aside`, another branch's words are no news either: an editor or a stash may have kept them from a look.
    """
    log, masked = journal.log.with_aside() if with_aside else journal.log, _masking(journal, text)

    def texts() -> dict[tuple[str, str], str]:
        entries = (entry for kind in (Rule, Pattern, Lesson) for entry in journal.views.each(kind, None, gone=True))
        aside = log.distinct("item", positions=log.aside.positions(), types=[f"{kind}.*" for kind in KNOWLEDGE])
        records = log.select(items=[*aside, *(entry.uid for entry in entries)]).values()
        titled = ((record, record.data.get("to", record.data).get("title")) for record in records)
        return {
            (record.kind, each): record.item for record, title in titled if title for each in (masked(title), title)
        }

    def frames() -> list[str]:
        return [masked(record.data["text"]) for record in log.of_item(NOTES) if record.type == "notes.written"]

    history = knowledge_merge.EarlierVersions(lambda stamp: _rendering(journal, stamp), texts, frames)
    return knowledge_merge.take_in(context, masked(text), history, kinds, **notes)


def _masking(journal: Journal, text: str) -> Callable[[str], str]:
    """What takes redacted texts out of this file. It has none if its stamps are of renderings that can be made here."""
    stamps = knowledge.STAMP.findall(text.replace("\r", ""))
    if not journal.log.binding_redactions() or (stamps and all(_rendering(journal, each) for each in stamps)):
        return str
    from gsd_journal.engine.core.redactions import old_copies

    return old_copies.secret(journal, text).masked


def _rendering(journal: Journal, stamp: str) -> knowledge.Rendering | None:
    """The rendering that a stamp names, made again from the journal as it then was."""
    if stored := journal.written.snapshot(stamp):
        return knowledge.Rendering(*json.loads(zlib.decompress(stored)))
    states: list[State] = [journal.views]
    if position := journal.database.get_meta(f"stamp {stamp}"):
        states.append(StateAtMoment(journal.views, journal.log, Moment.at(position, journal.log.head())))
    renderings = ((state, knowledge.snapshot(state)) for state in states)
    return next((rendering for state, rendering in renderings if knowledge.stamp(state, rendering) == stamp), None)
