"""Enough of an archive to render the documents of a few milestones, and those of the whole project."""

import json
import re
from collections.abc import Collection, Iterable, Iterator

from gsd_journal.domain.core.envelope import Envelope
from gsd_journal.domain.core.items import KNOWLEDGE, UNITS
from gsd_journal.journal.store.codec import SealedEvent
from gsd_journal.journal.sync.archive import Archive

_ALWAYS = ("project", "migration", "command", "milestone", "decision", "requirement", "notes", *KNOWLEDGE, "document")
_UID = re.compile(r"\b[0-9a-f]{16}\b")


def items_changed_by(archive: Archive, records: Iterable[Envelope]) -> set[str]:
    """An undo changes the items of the commands that it takes back."""
    found, commands, new = set[str](), set[str](), list(records)
    while new:
        found.update(record.item for record in new)
        named = {uid for record in new if record.kind == "command" for uid in _named_in(record)} - commands
        commands |= named
        new = archive.of_commands(named)
    return found


def around(archive: Archive, uids: Collection[str], *, quick: bool) -> list[SealedEvent]:
    """The whole milestones that these items are in, the project's own records, and all that those name.

    With `quick`, or if one of them is a quick task, the quick tasks too.
    """
    tops = _with_ancestors(archive, uids)
    quick = quick or not tops.isdisjoint(archive.of_kind("task"))
    wanted = {*tops, *(archive.of_kind("task") if quick else ())}
    below = set(wanted)
    while below := {child for uid in below for child in archive.children(uid)} - wanted:
        wanted |= below
    wanted.update(*map(archive.of_kind, _ALWAYS))
    found: list[SealedEvent] = []
    new = wanted
    while new:
        events = [each for uid in new for each in archive.of_item(uid) if each[0].kind in (*_ALWAYS, *UNITS)]
        found += events
        new = {uid for record, _ in events for uid in _named_in(record)} - wanted
        wanted = wanted | new
    return found


def _with_ancestors(archive: Archive, uids: Collection[str]) -> set[str]:
    found, new = set[str](), set(uids)
    while new:
        found |= new
        new = {str(record.data.get("parent", "")) for uid in new for record, _ in archive.of_item(uid)} - found - {""}
    return found


def _named_in(record: Envelope) -> Iterator[str]:
    yield record.item
    yield from _UID.findall(json.dumps(record.data))
