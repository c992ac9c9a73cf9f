"""A saved KNOWLEDGE.md as events: a three-way merge against the rendering that it was edited from."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple, cast

from gsd_journal.domain.core.errors import Invalid
from gsd_journal.domain.core.event import Context, Deciding, difference
from gsd_journal.domain.core.items import NOTES, Item, Knowledge, KnowledgeKind, Notes, Rule
from gsd_journal.domain.core.merge3 import merge
from gsd_journal.domain.core.state import State
from gsd_journal.domain.records import knowledge
from gsd_journal.domain.records.documents import derived_uid
from gsd_journal.projections.documents import knowledge as knowledge_file
from gsd_journal.projections.documents.knowledge import BLANK, STAMP, Rendering, marked, marker, snapshot
from gsd_journal.projections.documents.knowledge_reader import COLUMNS, HEADINGS, KnowledgeEntry, ParsedKnowledge, read
from gsd_journal.projections.markdown.equivalence import Token, says_the_same, tokens
from gsd_journal.projections.markdown.markup import normalise, table

_CONFLICT = re.compile(r"^(?:<{7}|>{7}|\|{7})(?: [^\n]*)?\n|^={7}\n", re.MULTILINE)
_COMPARED = 50
_NAMED = 3


class EarlierVersions(NamedTuple):
    """What the journal remembers of earlier versions of the file."""

    rendering: Callable[[str], Rendering | None]
    """The rendering that has this stamp."""
    texts: Callable[[], Mapping[tuple[str, str], str]]
    """For every kind and text that an entry ever had, that entry's uid."""
    frames: Callable[[], list[str]]


def take_in(
    context: Context, saved: str, history: EarlierVersions, kinds: Sequence[str] = ("rule",), **notes: str
) -> Deciding[bool]:
    """Record what was changed in entries of these kinds and in the free text; say whether that was everything.

    `notes` are further fields of `NotesWritten`, for a migrated file.
    """
    state, text = context.state, normalise(saved)
    held = state.get(NOTES)
    if not text.strip() or (isinstance(held, Notes) and text == normalise(held.original)):
        return True
    if not notes and _cut_short(text, knowledge_file.render(state)):
        return True
    stamps = STAMP.findall(text)
    conflicted = bool(re.search(r"^<{7} ", text, re.MULTILINE))
    reading = read(STAMP.sub("", _CONFLICT.sub("", text) if conflicted else text))
    current = snapshot(state)
    base = None
    if len(stamps) == 1 and not conflicted:
        base = history.rendering(stamps[0])
    elif not stamps and knowledge_file.untouched_original(state, current):
        base = current
    before = _entries(base or current)
    if not notes and not conflicted and _only_formatted(reading, base or current, before):
        return True
    matched = _match(reading.entries, before, rewording=base is not None)
    known = {(kind, _gist(words)): uid for (kind, words), uid in history.texts().items()}
    whole = True

    lines: list[str | None] = list(reading.lines)
    repeats: dict[tuple[str, str], int] = defaultdict(int)
    for entry in reading.entries:
        uid = matched.get(entry.start)
        words = entry.kind, _gist(entry.text)
        new_words = words not in known
        alike = uid is not None and _alike(entry, before[uid])
        if uid is None and base is None and not new_words and not notes:
            uid = known[words]  # a row that a merge brought back or doubled
            whole = whole and (bool(stamps) or uid in current.entries)
        elif entry.kind not in kinds:
            whole = whole and (alike if uid else not new_words)
        elif uid is None:
            repeats[entry.kind, entry.text] += 1
            uid = derived_uid(entry.kind, entry.text, str(repeats[entry.kind, entry.text]), *sorted(stamps))
            if not state.remembered(uid):
                yield from _add(context, uid, entry, entry.label)
        elif alike:
            unchanged_since = entry.raw != before[uid].raw == current.entries.get(uid)
            if unchanged_since and entry.kind == "rule" and (base or not stamps) and (item := state.get(uid)):
                yield from _edit(item, {"raw": entry.raw})  # the lines are the person's, however they came about
        elif isinstance(item := state.get(uid), Knowledge):
            unchanged_since = base is not None and current.entries.get(uid) == before[uid].raw
            if unchanged_since or new_words or (not stamps and entry.text == item.title):
                details = dict.fromkeys(item.details, "") | entry.details
                yield from _edit(item, {"title": entry.text, "details": details, "raw": entry.raw})
                _report_surplus(context, uid, entry)
        elif new_words:  # reworded here, and deleted meanwhile: the words stay
            uid = derived_uid(entry.kind, entry.text, *sorted(stamps))
            yield from _add(context, uid, entry, label="")
        lines[entry.start : entry.end] = [marker(uid) if uid else None, *[None] * (entry.end - entry.start - 1)]

    if base is not None:
        kept, free_text = set(matched.values()), set(lines)
        for uid, entry in before.items():
            deleted = entry.kind in kinds and uid not in kept and current.entries.get(uid) == entry.raw
            if deleted and isinstance(item := state.get(uid), Knowledge):
                if entry.raw.partition("\n")[0] in free_text:
                    _report_misplaced(context, item, has_section=item.kind in reading.tails)
                yield from knowledge.forget(item)

    frame = "\n".join(line for line in lines if line is not None)
    if base is not None:
        frame = merge(base.frame, current.frame, frame)
    elif stamps or conflicted:  # git's doing: the journal has merged all but the lines that it has never seen
        frame = merge(_without_new_lines(frame, [current.frame, *history.frames()]), current.frame, frame)
    if notes or snapshot(state, frame).text().rstrip() != snapshot(state).text().rstrip():
        yield knowledge.NotesWritten(text=frame, was=knowledge_file.stored_frame(state), **notes).of(NOTES)
    return whole


def overruled(state: State, saved: str) -> str:
    """After a save was taken in: how the rules now differ from what it said, in words, or nothing if they do not."""
    typed = [each for each in read(STAMP.sub("", normalise(saved))).entries if each.kind == "rule"]
    said = {_gist(each.text): each for each in typed}
    held = {_gist(rule.title): rule for rule in state.each(Rule)}
    kept = [rule for gist, rule in held.items() if gist not in said]
    left_out = [each for gist, each in said.items() if gist not in held]
    if kept and left_out:  # padding can change how the text of the same lines is read
        same = {_gist(rule.raw) for rule in kept} & {_gist(each.raw) for each in left_out}
        kept = [rule for rule in kept if _gist(rule.raw) not in same]
        left_out = [each for each in left_out if _gist(each.raw) not in same]
    differences = {
        "Kept": [f"{rule.label} {rule.title[:60]!r}" for rule in kept],
        "Left out": [repr(each.text[:60]) for each in left_out],
    }
    named = {what: names[:_NAMED] + ["…"] * (len(names) > _NAMED) for what, names in differences.items() if names}
    return " ".join(f"{what}: {', '.join(names)}." for what, names in named.items())


def _gist(text: str) -> tuple[Token, ...]:
    return tuple(tokens(text))


def _alike(new: KnowledgeEntry, old: KnowledgeEntry) -> bool:
    """A row that had a cell too many is read anew once its table has the column."""
    return says_the_same(new.raw, old.raw) and new.surplus == old.surplus


def _only_formatted(saved: ParsedKnowledge, rendering: Rendering, entries: Mapping[str, KnowledgeEntry]) -> bool:
    """Whether a formatter went over this rendering. A blank line alone can end an entry, so each is compared too."""
    return (
        len(saved.entries) == len(entries)
        and says_the_same("\n".join(saved.lines), rendering.text())
        and all(map(_alike, saved.entries, entries.values()))
    )


def _cut_short(text: str, whole: str) -> bool:
    """Whether a save is still being written, or died: it stops inside a line, with more than a few words to come."""
    rest = whole.removeprefix(text)
    inside_a_line = rest != whole and not text.endswith("\n") and not rest.startswith("\n")
    return inside_a_line and ("\n" in rest.strip() or rest.rstrip().endswith("|"))


def _report_misplaced(context: Context, item: Knowledge, has_section: bool) -> None:
    """Its lines are still in the file, but no longer read as an entry. That is more often a slip than a deletion."""
    heading = f"## {HEADINGS[cast(KnowledgeKind, item.kind)]}"
    if not has_section:
        raise Invalid(f"It holds {item.label} but no `{heading}` heading. Put the heading back, or delete those lines.")
    context.notify(
        f"{item.label} is no longer a {item.kind}: its lines are outside `{heading}`, or inside code or a comment. "
        "If that was a slip, move them back."
    )


def _report_surplus(context: Context, uid: str, entry: KnowledgeEntry) -> None:
    """The row does not show whether a pipe stands in its text, or a column is missing from its table."""
    if entry.surplus and (item := context.state.get(uid)):
        cells, pipes = ("a cell", "the pipe") if entry.surplus == 1 else (f"{entry.surplus} cells", "the pipes")
        context.notify(
            f"The row of {item.label} has {cells} too many, so {pipes} in {entry.text[:80]!r} "
            f"{'was' if entry.surplus == 1 else 'were'} read as part of the {entry.kind}. "
            "If that is right, write \\| there, or GitHub will not show the whole row. If you meant another column, "
            "add it to the table's header and the line under that, or take the cell out."
        )


def _add(context: Context, uid: str, entry: KnowledgeEntry, label: str) -> Deciding[None]:
    kind = knowledge.SORTS[entry.kind]
    yield from knowledge.add(context, kind, entry.text, entry.details, raw=entry.raw, label=label, uid=uid)
    _report_surplus(context, uid, entry)


def _edit(item: Item, values: Mapping[str, object]) -> Deciding[None]:
    if edits := difference(item, values):
        yield knowledge.KnowledgeEdited(**edits).on(item)


def _without_new_lines(frame: str, earlier: list[str]) -> str:
    headings = (f"## {HEADINGS[kind]}\n{table(columns, [])}" for kind, columns in COLUMNS.items())
    seen = {line.strip() for text in (BLANK, *headings, *earlier) for line in text.split("\n")}
    kept, new = [], False
    for line in frame.split("\n"):
        if line.strip():  # a blank line goes with the line before it
            new = line.strip() not in seen and not marked(line)
        if not new:
            kept.append(line)
    return "\n".join(kept)


def _entries(rendering: Rendering) -> dict[str, KnowledgeEntry]:
    """A rendering's entries by uid, read in the same way as the saved file's."""
    starts = {start: uid for uid, start in rendering.starts() if uid}
    return {starts[entry.start]: entry for entry in read(rendering.text()).entries if entry.start in starts}


def _match(saved: Sequence[KnowledgeEntry], before: Mapping[str, KnowledgeEntry], rewording: bool) -> dict[int, str]:
    """By first line, which earlier entry each saved one is: the same lines, the same words, the same id, or alike."""
    matched: dict[int, str] = {}
    free = dict(before)
    for field, form in (("raw", str), ("raw", _gist), ("text", str), ("text", _gist), ("label", str)):
        candidates: dict[tuple[str, object], list[str]] = defaultdict(list)
        for uid, entry in reversed(free.items()):
            candidates[entry.kind, form(getattr(entry, field))].append(uid)
        for entry in saved:
            value = entry.start not in matched and form(getattr(entry, field))
            if value and (uids := candidates.get((entry.kind, value))):
                if field == "label" and not rewording and _likeness(entry, free[uids[-1]]) < 0.5:
                    continue  # with no version to compare, this may be another clone's rule under the same id
                del free[matched.setdefault(entry.start, uids.pop())]
    unmatched = [entry for entry in saved if entry.start not in matched]
    if rewording and len(unmatched) <= _COMPARED and len(free) <= _COMPARED:
        for entry in unmatched:
            scores = {uid: _likeness(entry, old) for uid, old in free.items() if not (entry.label and old.label)}
            if scores and scores[best := max(scores, key=scores.__getitem__)] >= 0.5:
                del free[matched.setdefault(entry.start, best)]
    return matched


def _likeness(one: KnowledgeEntry, other: KnowledgeEntry) -> float:
    words = [re.findall(r"\w+", entry.text[:1000].lower()) for entry in (one, other)]
    return SequenceMatcher(None, words[0], words[1]).ratio() if one.kind == other.kind else 0
