"""The lines of a spec-kit `tasks.md` that are a task, in the many ways that models write them."""

import re
from textwrap import dedent

from gsd_journal.adapters.importers.model import FileLine
from gsd_journal.adapters.importers.names import words
from gsd_journal.adapters.importers.trackers.entries import Entry, meaning, set_criteria
from gsd_journal.projections.markdown.headings import Structure

ID = r"T-?\d++[a-z]?(?:\.\d++[a-z]?)*+(?![^\W_])"
PARALLEL = "parallel"
_BULLET = r"\s*+(?:[-*+]|\d++[.)])\s*+"
_MARK = r"\[\s*+(?P<tick>(?!P\])[^\]\s]?)\ufe0f?\s*+\]|(?P<icon>[⬜☐✅☑])\ufe0f?"
_BOX = rf"(?:{_BULLET}|\s*+(?:#{{1,6}}\s++)?)(?:{_MARK})\s*+"
_TAG = rf"[\s*]{{0,4}}+\[(?!{ID})([A-Za-z][\w, -]{{0,30}}+)\](?!\()\**+"
_NAMED = (
    rf"(?P<tags>(?:{_TAG}){{0,6}}+)(?P<marks>[\s*_`~\[]{{0,8}}+)(?:Task\s++)?"
    rf"(?P<id>{ID}(?:[-–]T?\d++(?![^\W_]))?(?:-\w++)?)[*_`~\]:.]*+(?P<text>.*+)"
)
_TICKABLE, _HEADED, _BOXED, _TAGGED = (
    re.compile(pattern, re.IGNORECASE) for pattern in (_BOX + _NAMED, r"#{2,6}\s++\W{0,4}?" + _NAMED, _BOX, _TAG)
)
_LIKE_WORK = re.compile(rf"{_BULLET}(?:\[ ?\]|[⬜☐])|.{{0,12}}\[.?\].{{0,12}}{ID}", re.IGNORECASE)
_LISTED = re.compile(rf"(?:{_BULLET}|\||#++)\W{{0,8}}({ID})", re.IGNORECASE)
_BLOCK = re.compile(r"\s*+(?:$|[#>|<]|```|~~~|---|\*\*[^*]++(?::\*\*|\*\*:)|(?:[-*+]|\d++[.)])\s)")
_DONE = re.compile(r"[\s(\[*—–-]*+(?:[✅✓✔]|\[[xX]\]|(?<!NOT )(?:DONE|COMPLETED?)[\W]*+$)")
_STATUS = re.compile(r"[\s*-]*+status[*: ]++\W*+(\w[\w ]*+)", re.IGNORECASE)
_TICKS = dict.fromkeys("x✓✔✅☑", "done") | dict.fromkeys(("", "⬜", "☐"), "")


def starts(document: Structure) -> dict[int, re.Match[str]]:
    """By line, each box that has a task's id, and each such heading that does not merely stand over some of those."""
    lines = {number: line for number, line in enumerate(document.lines) if number not in document.literal}
    found = {number: match for number, line in lines.items() if (match := _TICKABLE.fullmatch(line))}
    boxed = {plain_id(match["id"]) for match in found.values()}
    headings = [each.line for each in document.headings]
    for number, end in zip(headings, [*headings[1:], len(document.lines)], strict=False):
        match = _HEADED.fullmatch(lines.get(number, ""))
        if match and plain_id(match["id"]) not in boxed and found.keys().isdisjoint(range(number, end)):
            found[number] = match
    return found


def is_heading(start: re.Match[str]) -> bool:
    return start.re is _HEADED


def goes_on(line: str) -> bool:
    """Whether it is more of the sentence on the line above."""
    return not _BLOCK.match(line)


def looks_like_work(line: str, ids: set[str]) -> bool:
    """`ids` are those of the tasks that were read."""
    listed = _LISTED.match(line)
    return bool(_LIKE_WORK.match(line) or (listed and plain_id(listed[1]) not in ids))


def plain_id(id: str) -> str:
    return id[1:].lstrip("-0").lower()


def task(feature: str, place: FileLine, start: re.Match[str], below: list[str]) -> Entry:
    label, text, labels = "T" + start["id"][1:], start["tags"] + start["text"], []
    position = 0
    while tag := _TAGGED.match(text, position):
        position = tag.end()
        labels += [PARALLEL if each.upper() == "P" else each for each in re.split(r", *", tag[1])]
    wrapped = 0 if is_heading(start) else next((n for n, line in enumerate(below) if not goes_on(line)), len(below))
    title, below = " ".join(map(str.strip, [text[position:], *below[:wrapped]])).lstrip("-–—: "), below[wrapped:]
    for mark in (each for each in ("**", "~~") if title.count(each) % 2):  # it was opened before the id
        title = title.replace(mark, "", 1)
    entry = Entry(f"{feature}/{label}", title, place, label=label)
    if is_heading(start):
        below = _take_heading(entry, start, below)
    else:
        tick = (start["icon"] or start["tick"]).lower()
        entry.stand(_TICKS.get(tick, f"[{tick}]"))
    if is_heading(start) or start["icon"]:  # to spec-kit, only a checkbox is an item
        entry.tracked, entry.id = False, " ".join([feature, *words(_DONE.sub("", title[:400]))[:8]])
    if "~~" in start["marks"] and not entry.closed:
        entry.set_aside("skipped", "was struck out")
        entry.shared_remarks.append("Skipped, as they are struck out")
    entry.values |= {"labels": labels, "description": dedent("\n".join(below)).strip()}
    return entry


def _take_heading(entry: Entry, start: re.Match[str], below: list[str]) -> list[str]:
    """It has no box, so its words or the boxes under it say how it stands. The other lines are given back."""
    boxes = {number: found["tick"] for number, line in enumerate(below) if (found := _BOXED.match(line))}
    set_criteria(entry, [below[number] for number in boxes])
    stated = next((found[1].strip() for line in below if (found := _STATUS.match(line))), "")
    marked = _DONE.search(start.string[:400])
    entry.stand(stated if meaning(stated) else "done" if marked or (boxes and all(boxes.values())) else "")
    return [line for number, line in enumerate(below) if number not in boxes]
