"""Writing what has changed into a held document, and leaving every other byte of it alone."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import NamedTuple

from gsd_journal.domain.core.items import Document, Milestone, Requirement, Slice, Task
from gsd_journal.domain.core.state import State
from gsd_journal.projections.documents import (
    plan,
    plan_reader,
    quick,
    quick_reader,
    register_reader,
    requirements,
    roadmap,
    roadmap_reader,
)
from gsd_journal.projections.markdown import markup
from gsd_journal.projections.markdown.escaping import EMPTY
from gsd_journal.projections.markdown.markup import COMMANDS, FIELDS, LISTS, inline, spell, spell_block
from gsd_journal.projections.markdown.source import Entry, ParsedDocument, Tail
from gsd_journal.projections.markdown.unit_table import NAMED
from gsd_journal.projections.migrated.snapshot import HEAD, OVERVIEWS, Facts, mark, marks, unpacked

READERS: dict[tuple[str, str], Callable[[str], ParsedDocument]] = {
    ("milestone", "ROADMAP"): roadmap_reader.roadmap,
    ("milestone", "CONTEXT"): roadmap_reader.context,
    ("slice", "PLAN"): plan_reader.slice_plan,
    ("task", "PLAN"): plan_reader.task_plan,
    ("", quick.ROLE): quick_reader.quick_tasks,
    ("", "DECISIONS"): register_reader.decisions,
    ("", "REQUIREMENTS"): register_reader.requirements,
    **{("", role): roadmap_reader.overview for role in OVERVIEWS},
}
"""By the kind of a document's owner, and its role."""
_NAMES = {"depends": "Depends on", "standing": "Status"} | {name: field.label for name, field in FIELDS.items()}
_LATER = {field.name for field in Task.declared if field.since > 1}
"""Release 1.0 read no task from these, although a document that it took in may have them."""
_OF_MILESTONES = _NAMES | {field.name: field.label for field in Milestone.declared}


class Edit(NamedTuple):
    start: int
    end: int
    text: str


def splice(state: State, held: Document, shown: Mapping[str, Facts]) -> str:
    was, lines = unpacked(held)
    owner = state.get(held.parent) if held.parent else None
    parsed = READERS[owner.kind if owner else "", held.label](held.text)
    text, at_line = parsed.source.text, {entry.line: entry for entry in parsed.entries}
    placed = {uid: at_line[line] for uid, line in lines.items() if line in at_line}
    if owner:
        placed |= _adopted(parsed, placed, was)
    mentions = _mentions(parsed)
    edits = list(
        _head(parsed, shown[HEAD], was.get(HEAD, {}), _OF_MILESTONES if isinstance(owner, Milestone) else _NAMES)
    )
    edits += [_removal(text, entry) for uid, entry in placed.items() if uid not in shown]
    places = _places(placed, shown, was) if owner else placed
    added: dict[Tail, list[str]] = defaultdict(list)
    for uid, now in shown.items():
        entry, before = placed.get(uid), was.get(uid, {})
        if uid == HEAD or (marks(now) == before and places.get(uid) is entry):
            continue
        tail = _tail(parsed, now.get("status", ""))
        if entry is None:
            if owner or held.label not in OVERVIEWS or _gains(parsed, held.label, uid in was):
                added[tail].append(_composed(state, parsed, uid, now, tail))
            if uid not in was and (trace := parsed.tails.get(register_reader.TRACE)):
                added[trace].append(_composed(state, parsed, uid, now, trace))
            continue
        own = list(_fields(entry, now, before))
        for mention in mentions.get(entry, ()):
            edits += _fields(mention, now, before, adding=False)
        block = _applied(text, own, entry.start, entry.end)
        restated = mark(now.get("status")) != before.get("status", "") and entry.group != now.get("status")
        if restated and entry.bullet == "- " and entry.group in parsed.tails:
            edits.append(_removal(text, entry))
            added[tail].append(block)
        else:
            edits += own if places[uid] is entry else [Edit(places[uid].start, places[uid].end, block)]
    edits += [_addition(parsed, tail, blocks) for tail, blocks in added.items()]
    return _in_original(held.text, edits)


def _adopted(parsed: ParsedDocument, placed: Mapping[str, Entry], was: Mapping[str, Facts]) -> dict[str, Entry]:
    """The rows that an earlier release could not read, of units that it took from their files."""
    taken = set(placed.values())
    free = {mark(entry.label): entry for entry in parsed.entries if entry not in taken}
    unplaced = (uid for uid in was if uid != HEAD and uid not in placed)
    return {uid: entry for uid in unplaced if (entry := free.pop(was[uid].get("label", ""), None))}


def _mentions(parsed: ParsedDocument) -> dict[Entry, list[Entry]]:
    """Each entry's further mentions. Entries that share an id have one each, in their order."""
    entries, mentions = defaultdict(list), defaultdict(list)
    for entry in parsed.entries:
        entries[entry.label].append(entry)
    for mention in parsed.mentions:
        mentions[mention.label].append(mention)
    return {
        entry: mentions[label][index : index + 1] if len(twins) > 1 else mentions[label]
        for label, twins in entries.items()
        for index, entry in enumerate(twins)
    }


def _gains(overview: ParsedDocument, role: str, known: bool) -> bool:
    """Whether a list of milestones takes one that it lacks. One that its author left out stays out."""
    return not known and (role == "PROJECT" or bool(overview.entries))


def _places(placed: Mapping[str, Entry], shown: Mapping[str, Facts], was: Mapping[str, Facts]) -> dict[str, Entry]:
    """Whose place each entry takes, now that units may have been moved."""
    order = [uid for uid in shown if uid in placed]
    if order == [uid for uid in was if uid in placed and uid in shown]:
        return dict(placed)
    return dict(zip(order, sorted((placed[uid] for uid in order), key=lambda entry: entry.line), strict=True))


def _changed(now: Facts, before: Facts) -> list[str]:
    return [name for name in now | before if mark(now.get(name)) != before.get(name, "")]


def _in_place(entry: Entry, name: str, now: Facts, before: Facts) -> Edit | None:
    spot, value = entry.spots.get(name), now.get(name, "")
    # Prose that the item was not read from is not the item's to replace.
    readings = [mark(each) for each in (entry.values.get(name), *entry.cut_short.get(name, ()))]
    foreign = name in ("description", *COMMANDS) and entry.values.get(name) and before.get(name) not in readings
    if spot is None or foreign or (name in _LATER and entry.values.get(name) and name not in before):
        return None
    return Edit(spot.start, spot.end, spot.write(value) if spot.write else spell(name, value) or EMPTY)


def _name(field: str, names: Mapping[str, str] = _NAMES) -> str:
    if field.startswith("note:"):
        return inline(field.partition(" ")[2])
    return inline(names.get(field) or (field[7:] if field.startswith("detail:") else field.replace("_", " ").title()))


def _fields(entry: Entry, now: Facts, before: Facts, adding: bool = True) -> Iterator[Edit]:
    for name in _changed(now, before):
        value = now.get(name, "")
        if edit := _in_place(entry, name, now, before):
            yield edit
        elif adding and entry.bullet and value and name != "done" and not _ticked(entry, name, value):
            label = "" if name == "standing" else f"{_name(name)}: "
            lead = "  > After this: " if name == "demo" else entry.bullet + label
            yield Edit(entry.end, entry.end, f"\n{lead}{spell(name, value)}")


def _ticked(entry: Entry, name: str, value: object) -> bool:
    """Whether a requirement's checkbox says all of this."""
    return name == "status" and "done" in entry.spots and value in ("validated", entry.group or "active")


def _head(parsed: ParsedDocument, now: Facts, before: Facts, names: Mapping[str, str]) -> Iterator[Edit]:
    head, end = parsed.head, parsed.source.end
    for name in _changed(now, before):
        value = now.get(name, "")
        if edit := _in_place(head, name, now, before):
            yield edit
        elif not value or name == "label" or name.startswith("count:"):
            continue
        elif name.startswith("detail:") or name in (*LISTS, "description"):
            yield Edit(end, end, f"\n\n{markup.section(_name(name, names), spell_block(name, value))}")
        else:
            line = f"**{_name(name, names)}:** {spell(name, value)}"
            yield Edit(head.end, head.end, f"\n\n{line}" if head.end else f"{line}\n\n")


def _removal(text: str, entry: Entry) -> Edit:
    start = entry.start
    while start and text[start - 1] == "\n":
        start -= 1
    # The first of a list leaves the blank line above it to the next.
    leads = entry.start - start > 1 and bool(text[entry.end + 1 : entry.end + 2].strip())
    return Edit(entry.start - 1 if leads else start, entry.end, "")


def _tail(parsed: ParsedDocument, status: str) -> Tail:
    if status in parsed.tails or not status:
        return parsed.tails[status]
    last = max(tail.offset for name, tail in parsed.tails.items() if name != register_reader.TRACE)
    return Tail(last, heading=f"## {requirements.SECTIONS[status]}")


def _composed(state: State, parsed: ParsedDocument, uid: str, now: Facts, tail: Tail) -> str:
    """A new entry, in the manner of those that the document has."""
    if tail.columns:
        now = now | {NAMED: f"{now['label']}: {now['title']}"}
        cells = (
            ("✅" if now.get(name) else "⬜") if name == "done" else spell(name, now.get(name, "")) or EMPTY
            for name in tail.columns
        )
        return f"| {' | '.join(cells)} |"
    item = state.get(uid)
    if isinstance(item, Requirement):
        return requirements.entry(state, item)
    last = next((entry for entry in reversed(parsed.entries) if not entry.group), None)
    if last and last.bullet == "- ":
        return _headed(parsed.source.lines[last.line].split()[0], now)
    if isinstance(item, Slice):
        return roadmap.slice_entry(state, item)
    named = f"{now['label']}: {inline(now['title'])}"
    if isinstance(item, Task):
        entry = plan.task_entry(state, item)
        tagged = "\n<tasks>" in parsed.source.text
        return entry.replace(f"**{named}**", f"**{item.label}**: {inline(item.title)}", 1) if tagged else entry
    if last and parsed.source.text[last.start : last.start + 3] in ("- ✅", "- ⬜", "- 🔄"):
        return f"- {'✅' if now['done'] else '⬜'} **{named}**"
    return f"- [{'x' if now['done'] else ' '}] {named}"


def _headed(hashes: str, now: Facts) -> str:
    """A unit among others that are headings. A checkbox there would make readers pass over the headings."""
    fields = (
        inline(value) if name == "standing" else f"{_name(name)}: {spell(name, value)}"
        for name, value in now.items()
        if value and name not in ("label", "title", "done", "description")
    )
    heading = f"{hashes} {now['label']}: {inline(now['title'])}{' ✅' if now['done'] else ''}"
    return markup.page(heading, markup.prose(now.get("description", "")), markup.bullets(fields)).rstrip()


def _addition(parsed: ParsedDocument, tail: Tail, blocks: list[str]) -> Edit:
    text, entries = parsed.source.text, parsed.entries
    spaced = blocks[0].startswith("#") or (len(entries) > 1 and text.endswith("\n\n", 0, entries[-1].start))
    gap = "\n\n" if spaced and not tail.columns else "\n"
    first = "\n\n" if not tail.columns and (tail.heading or not entries) else gap
    heading = f"\n\n{tail.heading}" if tail.heading else ""
    return Edit(tail.offset, tail.offset, heading + first + gap.join(blocks))


def _applied(text: str, edits: Iterable[Edit], position: int = 0, end: int | None = None) -> str:
    """The edited text, or the stretch of it that holds the edits."""
    pieces = []
    for edit in sorted(edits, key=lambda e: (e.start, e.end, e.text.startswith("\n"), e.text.startswith("\n\n## "))):
        pieces += [text[position : edit.start], edit.text]
        position = max(position, edit.end)
    return "".join([*pieces, text[position:end]])


def _in_original(original: str, edits: Iterable[Edit]) -> str:
    """Apply edits of the normalised text to the text as it was saved, with its BOM and its line ends."""
    bom = int(original.startswith("\ufeff"))
    doubled = [found.start() - bom - count for count, found in enumerate(re.finditer("\r\n", original))]
    first = re.search(r"\r\n?|\n", original)

    def place(offset: int) -> int:
        return offset + bom + bisect_left(doubled, offset)

    ending = first[0] if first else "\n"
    return _applied(original, (Edit(place(e.start), place(e.end), e.text.replace("\n", ending)) for e in edits))
