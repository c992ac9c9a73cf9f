"""Notes on a unit, a decision or a requirement. They are only ever added, so those of two clones both stand."""

from gsd_journal.domain.core.envelope import Envelope
from gsd_journal.domain.core.errors import Invalid
from gsd_journal.domain.core.event import Context, Deciding, Event
from gsd_journal.domain.core.items import COMMENTED, Comment, Item
from gsd_journal.domain.core.values import Text


class Noted(Event):
    verb = "noted"
    kinds = COMMENTED
    since = 2
    text: Text

    def evolve(self, item: Item, record: Envelope) -> None:
        item.comments = item.comments | {record.order: Comment(actor=record.actor, time=record.time, text=self.text)}


def note(context: Context, item: Item, text: str) -> Deciding[None]:
    if item.kind not in COMMENTED:
        raise Invalid(f"{item.label} is a {item.kind}, which takes no notes. Write in .gsd/KNOWLEDGE.md instead.")
    if not text.strip():
        raise Invalid("The note is empty. Put it in words.")
    yield Noted(text=text.strip()).on(item)
