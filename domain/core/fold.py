"""From an item's events to the item. Pulls, undo, replay and time travel all come down to this."""

from collections.abc import Container, Iterable
from typing import TYPE_CHECKING

from gsd_journal.domain.core.envelope import Envelope
from gsd_journal.domain.core.items import KINDS, Item

if TYPE_CHECKING:
    from gsd_journal.domain.core.event import Event

Happened = tuple[Envelope, "Event"]
Undoings = dict[str, list[str]]
"""Each undo command with the commands that it takes back, in fold order."""


def fold(item: Item | None, events: Iterable[Happened], undone: Container[str] = ()) -> Item | None:
    """The item after these events, which are in fold order. Without a creating event there is no item."""
    for record, event in events:
        stands, order = event.quiet or record.command not in undone, record.order
        if item is None:
            if not event.creates:
                continue
            item = KINDS[record.kind](
                uid=record.item, gone=True, created=record.time, stream=record.stream, first_order=order
            )
            event.evolve(item, record)  # even if undone: its label stays reserved
            item.gone = not stands
        elif item.kind != record.kind or not event.verb:
            continue
        elif stands:
            if event.creates and item.gone:
                item = _blank(item)
            event.evolve(item, record)
            item.gone = item.gone and not event.creates
        else:
            event.leave_trace(item)
        item.last_order = order
        if event.verb not in item.verbs_seen:
            item.verbs_seen.append(event.verb)
    return item


def _blank(item: Item) -> Item:
    kept = ("uid", "label", "requested_label", "gone", "created", "stream", "first_order", "verbs_seen", "places")
    return type(item)(**{name: getattr(item, name) for name in kept})


def undoings_of(undos: Iterable[Envelope]) -> Undoings:
    undoings: Undoings = {}
    for record in sorted(undos, key=lambda record: record.order):
        undoings.setdefault(record.command, []).append(record.item)
    return undoings


def undone_commands(undoings: Undoings) -> frozenset[str]:
    """The commands that are taken back by an undo that still stands."""
    undone: set[str] = set()
    for command, targets in reversed(undoings.items()):
        if command not in undone:
            undone.update(targets)
    return frozenset(undone)
