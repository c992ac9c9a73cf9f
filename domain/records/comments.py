"""Notes on a unit, a decision or a requirement. They are only ever added, so those of two clones both stand."""

from typing import Literal

from gsd_journal.domain.core.envelope import Envelope
from gsd_journal.domain.core.errors import Invalid
from gsd_journal.domain.core.event import Context, Deciding, Event
from gsd_journal.domain.core.items import COMMENTED, Comment, Item
from gsd_journal.domain.core.values import Label, Text, Time
from gsd_journal.domain.records.documents import derived_uid


class Noted(Event):
    verb = "noted"
    kinds = COMMENTED
    since = 2
    text: Text
    tool: Label = ""
    """The tracker in which it was written, `by` whom and `at` what time, if it was not written here."""
    by: Text = ""
    at: Time | Literal[""] = ""

    def evolve(self, item: Item, record: Envelope) -> None:
        key, comment = record.order, Comment(actor=record.actor, time=record.time, text=self.text)
        if self.tool:  # two clones that each bring it in arrive at one note
            key = derived_uid(self.by, self.at, self.text)
            comment = Comment(actor=self.by, time=self.at or record.time, text=self.text, tool=self.tool)
        item.comments = item.comments | {key: comment}


def note(context: Context, item: Item, text: str) -> Deciding[None]:
    if item.kind not in COMMENTED:
        raise Invalid(f"{item.label} is a {item.kind}, which takes no notes. Write in .gsd/KNOWLEDGE.md instead.")
    if not text.strip():
        raise Invalid("The note is empty. Put it in words.")
    yield Noted(text=text.strip()).on(item)
