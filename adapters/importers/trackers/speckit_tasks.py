"""A spec-kit feature's `tasks.md`: its phases, their tasks, and the order in which they are to be done."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby, pairwise

from gsd_journal.adapters.importers.model import FileLine
from gsd_journal.adapters.importers.names import usable_label
from gsd_journal.adapters.importers.trackers.entries import Entry, Tracker, set_criteria
from gsd_journal.domain.core.items import Slice
from gsd_journal.projections.markdown.headings import Structure, outline
from gsd_journal.projections.markdown.markup import plain

_ID = r"T\d++[a-z]?(?:\.\d++[a-z]?)*+(?![^\W_])"
_BOX = r"\s*+(?:#{1,6}\s++)?(?:(?:[-*+]|\d++[.)])\s*+)?\[\s*+(?P<tick>[^\]\s]?)\ufe0f?\s*+\]\s*+"
_NAMED = rf"[*_`~\[]*+(?P<id>{_ID}(?:[-–]T?\d++(?![^\W_]))?(?:-\w++)?)[*_`~\]:.]*+(?P<text>.*+)"
_TICKABLE, _HEADED = (re.compile(start + _NAMED, re.IGNORECASE) for start in (_BOX, r"#{2,6}\s++(?:Task\s++)?\W*?"))
_LIKE_WORK = re.compile(rf"\s*+(?:[-*+]|\d++[.)])\s*+\[ ?\]|.{{0,12}}\[.?\].{{0,12}}{_ID}", re.IGNORECASE)
_TAG = re.compile(r"[\s*]*+\[((?:P\d?|US\d[\w, -]*+))\](?!\()\**+", re.IGNORECASE)
_PHASE = re.compile(r"\W*+phase\s++([\w.]++)", re.IGNORECASE)
_ABOUT = re.compile(r"\*\*(goal|purpose|independent test)(?::\*\*|\*\*:)(.*+)", re.IGNORECASE)
_SPAN = rf"({_ID})(?: ?(?:\.\.++|[-–]) ?({_ID}))?"
_LIST = rf"(?:{_SPAN}(?:(?:[,&+/ ]|and\b)++(?=T\d))?)++"
_DEPENDS = re.compile(rf"depends(?: on)?[:* ]++(?P<on>{_LIST})", re.IGNORECASE)
_BLOCKS = re.compile(rf"[-*\s]*+(?P<on>{_LIST}) blocks? (?P<waiting>{_LIST})", re.IGNORECASE)
_DONE = re.compile(r"✅|✓|✔|\[x\]|\b(?:DONE|COMPLETED?)\b")
_TICKS = {"": "", "x": "done", "✓": "done", "✔": "done", "✅": "done"}
_LONGEST_SPAN = 100


def read(tracker: Tracker, feature: Entry, path: str, text: str) -> None:
    document = outline(text)
    starts = _matches(document, _TICKABLE) or _matches(document, _HEADED)
    cuts = {each.line: each.text for each in document.headings if each.level < 3 or _PHASE.match(each.text)}
    cuts = {0: "Tasks"} | {line: title for line, title in cuts.items() if line not in starts}
    rest: list[str] = []
    phases: dict[Entry, list[Entry]] = {}
    seen = Counter[str]()
    for start, end in pairwise([*cuts, len(document.lines)]):
        if not any(line in starts for line in range(start, end)):
            rest += document.lines[start:end]
            if _PHASE.match(cuts[start]) or not starts:
                _point_out(tracker, path, document, range(start, end))
            continue
        name = found[1] if (found := _PHASE.match(cuts[start])) else cuts[start]
        seen[name] += 1
        id, place = f"{feature.id}/{name}/{seen[name]}", FileLine(path, start + 1)
        phase = tracker.add(Entry(id, plain(cuts[start]), place, tracked=False, least=Slice, parent=feature))
        phases[phase] = list(_tasks(tracker, phase, document, starts, range(start, end)))
    tasks = [task for each in phases.values() for task in each]
    _label(tasks)
    _follow_words(feature, tasks, rest)
    _follow_order(feature, phases)
    if notes := "\n".join(rest).strip():
        feature.documents["NOTES"] = path, f"{notes}\n"


def _matches(document: Structure, pattern: re.Pattern[str]) -> dict[int, re.Match[str]]:
    lines = ((number, line) for number, line in enumerate(document.lines) if number not in document.literal)
    return {number: found for number, line in lines if (found := pattern.fullmatch(line))}


def _tasks(
    tracker: Tracker, phase: Entry, document: Structure, starts: dict[int, re.Match[str]], span: range
) -> Iterator[Entry]:
    """A task has the lines that are indented under it, or all those under its heading. The others are the phase's."""
    blocks: list[tuple[int, str, list[str]]] = []
    own, group, inside = [], "", False
    for number in span:
        line = document.lines[number]
        heading = line.startswith("#") and number not in document.literal
        if number in starts:
            blocks.append((number, group, []))
            inside = True
        elif heading:
            group, inside = line.strip("# ") if number != span.start else "", False
        elif inside and (not line.strip() or line[0].isspace() or starts[blocks[-1][0]].re is _HEADED):
            blocks[-1][2].append(line)
        else:
            inside = False
            own.append(number)
    for number, group, below in blocks:
        task = tracker.add(_task(phase, phase.place._replace(line=number + 1), starts[number], below))
        task.keep("Group", group)
        yield task
    _point_out(tracker, phase.place.path, document, own)
    _describe(phase, [document.lines[number] for number in own])


def _task(phase: Entry, place: FileLine, start: re.Match[str], below: list[str]) -> Entry:
    assert phase.parent
    label, text = "T" + start["id"][1:], start["text"]
    tags: list[str] = []
    while tag := _TAG.match(text):
        tags, text = [*tags, *tag[1].upper().replace(",", " ").split()], text[tag.end() :]
    text = text.strip().lstrip("-–—: ")
    text = text.replace("**", "", 1) if text.count("**") % 2 else text
    task = Entry(f"{phase.parent.id}/{label}", text, place, label=label, parent=phase)
    labels = ["parallel" if tag == "P" else tag for tag in tags]
    if start.re is _HEADED:  # it has no box, so those under it say how it stands
        boxes = {number: found["tick"] for number, line in enumerate(below) if (found := re.match(_BOX, line))}
        set_criteria(task, [below[number] for number in boxes])
        task.tracked, below = False, [line for number, line in enumerate(below) if number not in boxes]
        task.stand("done" if _DONE.search(start.string) or (boxes and all(boxes.values())) else "")
        phase.parent.shared_remarks.append("Their tasks are headings, each done if it says so or has every box ticked")
    else:
        task.stand(_TICKS.get(start["tick"].lower(), f"[{start['tick']}]"))
    task.values |= {"labels": labels, "description": _dedented(below)}
    return task


def _dedented(lines: list[str]) -> str:
    margin = min((len(line) - len(line.lstrip()) for line in lines if line.strip()), default=0)
    return "\n".join(line[margin:] for line in lines).strip()


def _describe(phase: Entry, lines: list[str]) -> None:
    rest = []
    for line in lines:
        name = (about := _ABOUT.match(line)) and ("demo" if about[1].lower() == "independent test" else "description")
        if about and name and name not in phase.values:
            phase.values[name] = about[2].strip()
        elif line.strip() != "---":
            rest.append(line)
    phase.keep("Notes", re.sub(r"\n{3,}", "\n\n", "\n".join(rest)))


def _point_out(tracker: Tracker, path: str, document: Structure, lines: range | list[int]) -> None:
    if unread := [number for number in lines if _LIKE_WORK.match(document.lines[number])]:
        more = f" So are {len(unread) - 1:,} more below it." if unread[1:] else ""
        tracker.remark(FileLine(path, unread[0] + 1), f"Kept as text, as it is no box with a task's id.{more}")


def _label(tasks: list[Entry]) -> None:
    """A task keeps its number, since the feature's other documents name it by that."""
    seen = Counter[str]()
    for task in tasks:
        seen[(label := usable_label(task.label)).lower()] += 1
        task.label = label if seen[label.lower()] == 1 else f"{label}_{seen[label.lower()]}"


def _follow_words(feature: Entry, tasks: list[Entry], rest: list[str]) -> None:
    places = {_plain_id(task.label): place for place, task in enumerate(tasks)}

    def named(text: str) -> Iterator[Entry | str]:
        for first, last in re.findall(_SPAN, text, re.IGNORECASE):
            start, end = places.get(_plain_id(first), -1), places.get(_plain_id(last or first), -1)
            known = 0 <= start <= end < start + _LONGEST_SPAN
            yield from tasks[start : end + 1] if known else (f"{feature.id}/{id}" for id in (first, last) if id)

    def wait(task: Entry, text: str) -> None:
        for other in named(text):
            task.depends.append(other) if isinstance(other, Entry) else task.depends_ids.append(other)

    for task in tasks:
        for found in _DEPENDS.finditer(f"{task.title}\n{task.values['description']}"):
            wait(task, found["on"])
    for found in filter(None, map(_BLOCKS.match, rest)):
        for waiting in named(found["waiting"]):
            if isinstance(waiting, Entry):
                wait(waiting, found["on"])


def _plain_id(id: str) -> str:
    return id[1:].lstrip("0").lower()


def _follow_order(feature: Entry, phases: dict[Entry, list[Entry]]) -> None:
    """Phases go in turn, and so do the tasks of each, but for neighbours that are marked as parallel."""
    left = {phase: tasks for phase, every in phases.items() if (tasks := [task for task in every if not task.closed])}
    for earlier, later in pairwise(left):
        later.depends.append(earlier)
    for tasks in left.values():
        steps = [list(step) for _, step in groupby(tasks, lambda task: "parallel" in task.values["labels"] or task)]
        for before, step in pairwise(steps):
            for task in step:
                task.depends += before
    if left:
        feature.shared_remarks.append("Open phases go in turn, as do their tasks but for neighbours marked [P]")
