"""Rules, patterns and lessons, and the free text that people keep around them in KNOWLEDGE.md."""

from collections.abc import Mapping

from gsd_journal.domain.core.envelope import Envelope
from gsd_journal.domain.core.errors import one_of
from gsd_journal.domain.core.event import Added, Context, Deciding, Event, Removed, difference, filled
from gsd_journal.domain.core.items import KNOWLEDGE, Knowledge, Lesson, Notes, Pattern, Rule
from gsd_journal.domain.core.labels import next_label
from gsd_journal.domain.core.merge3 import merge
from gsd_journal.domain.core.model import Model
from gsd_journal.domain.core.values import DocumentPath, LongText, Text, Title, same_words
from gsd_journal.domain.plan.editing import Edited

SORTS: dict[str, type[Knowledge]] = {"rule": Rule, "pattern": Pattern, "lesson": Lesson}


class KnowledgeData(Model):
    title: Title = ""
    details: dict[Text, Text] = {}
    raw: Text = ""


class KnowledgeAdded(KnowledgeData, Added):
    kinds = KNOWLEDGE


class KnowledgeEdited(Edited):
    kinds = KNOWLEDGE
    to: KnowledgeData
    was: KnowledgeData


class NotesWritten(Event):
    """The free text changed from `was`. If another clone changed it too, both changes are kept."""

    verb = "written"
    kinds = ("notes",)
    creates = True
    text: LongText
    was: LongText
    original: LongText = ""
    path: DocumentPath = ""

    def evolve(self, item: Notes, record: Envelope) -> None:
        item.text = merge(self.was, self.was if item.gone else item.text, self.text)
        item.original, item.path = self.original or item.original, self.path or item.path


def sort_of(name: str) -> type[Knowledge]:
    return SORTS[one_of(name.strip().lower(), KNOWLEDGE, "kind of knowledge")]


def add(
    context: Context,
    kind: type[Knowledge],
    text: str,
    details: Mapping[str, str] | None = None,
    *,
    raw: str = "",
    label: str = "",
    uid: str = "",
) -> Deciding[str]:
    """Add an entry, under the label that a person typed if that is free, and give its uid."""
    state = context.state
    if not label or state.named(kind, label, gone=True):
        label = next_label(state, kind)
    uid = uid or context.new_uid()
    values = filled({"details": filled(details or {}), "raw": raw})
    yield KnowledgeAdded(label=label, title=text, rank=state.last_rank(kind) + 1, **values).of(uid, kind.kind)
    return uid


def remember(context: Context, kind: str, text: str, details: Mapping[str, str] | None) -> Deciding[str]:
    """Add an entry. If one says the same, it takes the details instead, unless a person typed it."""
    known = next((each for each in context.state.each(sort_of(kind)) if same_words(text, each.title)), None)
    if known is None:
        return (yield from add(context, sort_of(kind), text, details))
    if not known.raw and (edits := difference(known, {"details": dict(details or {})})):
        yield KnowledgeEdited(**edits).on(known)
    return known.uid


def forget(entry: Knowledge) -> Deciding[None]:
    yield Removed(was=entry.title).on(entry)
