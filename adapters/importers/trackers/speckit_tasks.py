"""A spec-kit feature's `tasks.md`: its phases, their tasks, and the order in which they are to be done."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby, pairwise

from gsd_journal.adapters.importers.model import FileLine
from gsd_journal.adapters.importers.names import usable_label, words
from gsd_journal.adapters.importers.trackers import speckit_lines
from gsd_journal.adapters.importers.trackers.entries import Entry, Tracker
from gsd_journal.adapters.importers.trackers.speckit_lines import ID, PARALLEL, goes_on, is_heading, plain_id
from gsd_journal.domain.core.items import Slice
from gsd_journal.projections.markdown.headings import outline
from gsd_journal.projections.markdown.markup import plain

_PHASE = re.compile(r"\W*+phase\s++[\w.]++", re.IGNORECASE)
_ABOUT = re.compile(r"\*\*(goal|purpose|independent test)(?::\*\*|\*\*:)(.*+)", re.IGNORECASE)
_SPAN = rf"({ID})(?: ?(?:\.\.++|[-–]) ?({ID}))?"
_LIST = rf"(?:{_SPAN}(?:(?:[,&+/ ]|and\b)++(?=T-?\d))?)++"
_DEPENDS = re.compile(rf"depends(?: on)?[:* ]++(?P<on>{_LIST})", re.IGNORECASE)
_BLOCKS = re.compile(rf"[-*\s]*+(?P<on>{_LIST}) blocks? (?P<waiting>{_LIST})", re.IGNORECASE)
_LONGEST_SPAN = 100


class TaskList:
    def __init__(self, tracker: Tracker, feature: Entry, path: str, text: str) -> None:
        self.tracker, self.feature, self.path = tracker, feature, path
        self.document = outline(text)
        self.starts = speckit_lines.starts(self.document)
        self.ids = {plain_id(start["id"]) for start in self.starts.values()}

    def read(self) -> None:
        lines, feature = self.document.lines, self.feature
        cuts = {each.line: each.text for each in self.document.headings if each.level < 3 or _PHASE.match(each.text)}
        cuts = {0: "Tasks"} | {line: title for line, title in cuts.items() if line not in self.starts}
        rest: list[str] = []
        phases: dict[Entry, list[Entry]] = {}
        seen = Counter[str]()
        for span in (range(*ends) for ends in pairwise([*cuts, len(lines)])):
            if self.starts.keys().isdisjoint(span):
                rest += lines[span.start : span.stop]
                self._point_out(span)
                continue
            title, place = cuts[span.start], FileLine(self.path, span.start + 1)
            seen[name := " ".join(words(_PHASE.sub("", title, 1))[:12]) or title[:80]] += 1  # numbers shift
            phase = Entry(f"{feature.id}/{name}/{seen[name]}", plain(title), place, False, Slice, parent=feature)
            self.tracker.add(phase)
            phases[phase] = list(self._tasks(phase, span))
        tasks = [task for each in phases.values() for task in each]
        _label(tasks)
        _follow_words(feature, tasks, rest)
        _follow_order(feature, phases)
        if any(map(is_heading, self.starts.values())):
            feature.shared_remarks.append("A task that is a heading is done if it says so, or has every box ticked")
        if notes := "\n".join(rest).strip():
            feature.documents["NOTES"] = self.path, f"{notes}\n"

    def _tasks(self, phase: Entry, span: range) -> Iterator[Entry]:
        """A task has the lines that are wrapped or indented under it, or all under its heading."""
        lines = self.document.lines
        blocks: list[tuple[int, str, list[str]]] = []
        own, group, inside = [], "", False
        for number in span:
            line = lines[number]
            wrapped = bool(number and lines[number - 1].strip()) and goes_on(line)
            if number in self.starts:
                blocks.append((number, group, []))
                inside = True
            elif line.startswith("#") and number not in self.document.literal:
                group, inside = line.strip("# ") if number != span.start else "", False
            elif inside and (wrapped or not line[:1].strip() or is_heading(self.starts[blocks[-1][0]])):
                blocks[-1][2].append(line)
            else:
                inside = False
                own.append(number)
        for number, group, below in blocks:
            task = speckit_lines.task(self.feature.id, FileLine(self.path, number + 1), self.starts[number], below)
            task.parent = phase
            task.keep("Group", group)
            yield self.tracker.add(task)
        self._point_out(own)
        _describe(phase, [lines[number] for number in own])

    def _point_out(self, numbers: Iterable[int]) -> None:
        lines = self.document.lines
        if unread := [number for number in numbers if speckit_lines.looks_like_work(lines[number], self.ids)]:
            more = f" So are {len(unread) - 1:,} more below it." if unread[1:] else ""
            message = f"Kept as text, and gives no task: “{lines[unread[0]].strip()[:80]}”.{more}"
            self.tracker.remark(FileLine(self.path, unread[0] + 1), message)


def _describe(phase: Entry, lines: list[str]) -> None:
    rest = []
    for line in lines:
        name = (about := _ABOUT.match(line)) and ("demo" if about[1].lower() == "independent test" else "description")
        if about and name and name not in phase.values:
            phase.values[name] = about[2].strip()
        elif line.strip() != "---":
            rest.append(line)
    phase.keep("Notes", re.sub(r"\n{3,}", "\n\n", "\n".join(rest)))


def _label(tasks: list[Entry]) -> None:
    """A task keeps its number, since the feature's other documents name it by that."""
    seen = Counter[str]()
    for task in tasks:
        seen[(label := usable_label(task.label)).lower()] += 1
        task.label = label if seen[label.lower()] == 1 else f"{label}_{seen[label.lower()]}"


def _follow_words(feature: Entry, tasks: list[Entry], rest: list[str]) -> None:
    places = {plain_id(task.label): place for place, task in enumerate(tasks)}

    def named(text: str) -> Iterator[Entry | str]:
        for first, last in re.findall(_SPAN, text, re.IGNORECASE):
            start, end = places.get(plain_id(first), -1), places.get(plain_id(last or first), -1)
            known = 0 <= start <= end < start + _LONGEST_SPAN
            yield from tasks[start : end + 1] if known else (f"{feature.id}/{id}" for id in (first, last) if id)

    def wait(task: Entry, text: str) -> None:
        for other in named(text):
            if isinstance(other, Entry):
                task.depends.append(other)
            else:
                task.depends_ids.append(other)

    for task in tasks:
        for found in _DEPENDS.finditer(f"{task.title}\n{task.values['description']}"):
            wait(task, found["on"])
    for found in filter(None, map(_BLOCKS.match, rest)):
        for waiting in named(found["waiting"]):
            if isinstance(waiting, Entry):
                wait(waiting, found["on"])


def _follow_order(feature: Entry, phases: dict[Entry, list[Entry]]) -> None:
    """Phases go in turn, and so do the tasks of each, but for neighbours that are marked as parallel."""
    left = {phase: tasks for phase, every in phases.items() if (tasks := [task for task in every if not task.closed])}
    for earlier, later in pairwise(left):
        later.depends.append(earlier)
    for tasks in left.values():
        steps = [list(step) for _, step in groupby(tasks, lambda task: PARALLEL in task.values["labels"] or task)]
        for before, step in pairwise(steps):
            for task in step:
                task.depends += before
    if left:
        feature.shared_remarks.append("Open phases go in turn, as do their tasks but for neighbours marked [P]")
