"""Recording what was typed into KNOWLEDGE.md, or into a copy of it."""

import json
import zlib
from collections.abc import Callable, Sequence
from functools import partial
from io import BytesIO

from gsd_journal.adapters.disk import files
from gsd_journal.adapters.disk.rendered_files import digest
from gsd_journal.adapters.git import holdings, revisions
from gsd_journal.domain.core import limits
from gsd_journal.domain.core.errors import Refusal
from gsd_journal.domain.core.event import Context, Decider, Deciding, NewEvent
from gsd_journal.domain.core.items import KNOWLEDGE, NOTES, KnowledgeKind, Lesson, Pattern, Rule
from gsd_journal.domain.core.state import State
from gsd_journal.domain.core.tokens import MASK
from gsd_journal.engine.core.branches import sighting
from gsd_journal.engine.core.knowledge_sync import SLOT, is_unseen, note_carried, path_of, was_carried
from gsd_journal.engine.core.open_journal import Journal
from gsd_journal.engine.core.pending_render import PendingRender
from gsd_journal.engine.core.publishing import postpone
from gsd_journal.engine.core.redactions import progress
from gsd_journal.engine.core.writer import Source, Writer
from gsd_journal.journal.store.grounds import ACCEPTED
from gsd_journal.journal.views.at_moment import StateAtMoment
from gsd_journal.journal.views.moment import Moment
from gsd_journal.projections.documents import knowledge, knowledge_merge


def import_edits(writer: Writer) -> None:
    """Record what was typed into the file. Call it under the write lock.

    The file is read once, and git is asked about that text: by then an editor or a checkout may have put another there.
    """
    journal = writer.journal
    if was_carried(journal):
        try:
            settled = _import_committed(writer)
        except Refusal as refusal:
            settled = True
            writer.notify(f"The KNOWLEDGE.md that was pulled is not taken in, and stays in git. {refusal}")
        if settled:
            note_carried(journal, None)
    path = path_of(journal)
    files.await_save(file := journal.dirs.gsd / path)
    data = files.read(file, limits.DOCUMENT + 1) or b""
    if not is_unseen(data, journal.rendered_files().last_digest(path)):
        return
    journal.knowledge_tried = data
    text = files.read_stream(BytesIO(data), file, limits.DOCUMENT, "utf-8")
    version = revisions.Version(file, data)
    if _may_be_of_a_refused_file(journal, text):
        return
    if _has_masks_of_a_branch(journal, text):
        if not version.is_in("HEAD"):
            writer.notify(f".gsd/{path} is not taken in until the trunk has this branch's redaction, or you leave it.")
        return
    whole = _if_nothing_is_new(writer, text)
    if whole is None:
        whole = _record(writer, version, text)
    with journal.database.transaction(durable=False):
        disk, masked = journal.rendered_files(), _masking(journal, text)(text)
        differences = knowledge_merge.overruled(journal.views, masked)
        typed = (differences or not whole) and not version.was_committed()
        if typed and not whole:
            where = (
                " under Patterns or Lessons, whose entries belong to gsd"
                if knowledge.STAMP.search(text.replace("\r", ""))
                else ""
            )
            disk.set_aside(path, masked.encode(), where)
        if typed and differences:
            writer.notify(
                f".gsd/{path} was not saved from its latest version, so the two were merged. {differences} "
                "To change that, reload the file and edit it again."
            )
        disk.remember(path, digest(data), SLOT)
        journal.mark_pending(PendingRender.KNOWLEDGE)


def _import_committed(writer: Writer) -> bool:
    """Record the Rules that HEAD's version has with no event, and say whether that is settled or has to wait."""
    journal, file, git = writer.journal, writer.dirs.gsd / path_of(writer.journal), writer.preferences.git
    seen = sighting.last(journal)
    if seen.head and git.commit_docs and not git.journal_only:
        text = revisions.text_in(file.parent, seen.head, file.name)
        if _may_be_of_a_refused_file(journal, text) or _has_masks_of_a_branch(journal, text):
            return False
        if _if_nothing_is_new(writer, text) is None:
            _record_brought(writer, text, revisions.last_change(file, head=seen.head), seen)
            journal.mark_pending(PendingRender.KNOWLEDGE)
    return True


def _may_be_of_a_refused_file(journal: Journal, text: str) -> bool:
    """Its new rules would then later stand twice."""
    stamps = knowledge.STAMP.findall(text.replace("\r", ""))
    return bool(journal.copy.refused()) and not all(_rendering(journal, stamp) for stamp in stamps)


def _has_masks_of_a_branch(journal: Journal, text: str) -> bool:
    """Until their redaction binds, a masked rule would pass for another than ours."""
    return MASK in text and bool(progress.only_looked_at(journal))


def _record(writer: Writer, version: revisions.Version, text: str) -> bool:
    """What git has brought is nobody's edit here. It is recorded as carried already, by the commit that holds it."""
    journal, file, git = writer.journal, version.file, writer.preferences.git
    seen = sighting.last(journal)
    if seen.head and git.commit_docs and not git.journal_only:
        if version.is_in(seen.head):
            return _record_brought(writer, text, revisions.last_change(file, head=seen.head), seen)
        if seen.head != journal.database.get_meta("knowledge read at"):  # the edit may be on top of such a text
            _import_committed(writer)
            journal.database.set_meta("knowledge read at", seen.head)
        if version.is_stored():
            return _record_brought(writer, text, "", seen)
    decide = partial(take_in, journal, text=text, with_aside=True)
    return _record_frame_apart(writer, decide) if _shows_a_branchs_entries(journal) else writer.record(decide)


def _shows_a_branchs_entries(journal: Journal) -> bool:
    """Whether the file has someone else's entries or text, which count only while their branch is looked at."""
    grounds, log = journal.grounds, journal.log
    found = log.positions(types=[f"{kind}.*" for kind in (*KNOWLEDGE, "notes")])
    held = grounds.among(found, "checkout")
    visiting = held - log.written_in(journal.streams(), held) | grounds.among(found, "text")
    return bool(visiting - grounds.among(visiting, *ACCEPTED))


def _record_frame_apart(writer: Writer, decide: Decider[bool]) -> bool:
    """The frame names every entry, and so goes aside with that branch. As a command of their own, typed Rules stay."""
    frame: list[NewEvent] = []

    def entries(context: Context) -> Deciding[bool]:
        deciding = decide(context)
        while True:
            try:
                event = next(deciding)
            except StopIteration as end:
                return bool(end.value)
            if event.kind == "notes":
                frame.append(event)
            else:
                yield event

    whole = writer.record(entries)
    writer.record(lambda _: (event for event in frame))
    return whole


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
