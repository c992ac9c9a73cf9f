"""The signs in a `.planning/STATE.md`: the milestone, phase and plan that it calls current, and its counts."""

import re
from collections.abc import Iterator, Mapping

from gsd_journal.adapters.importers.gsd_v1.phase_ids import ID, is_backlog
from gsd_journal.adapters.importers.gsd_v1.phases import Phase, PhaseGroup
from gsd_journal.adapters.importers.gsd_v1.planning_plans import key_among
from gsd_journal.adapters.importers.gsd_v1.planning_roadmap import VERSION, Roadmap
from gsd_journal.adapters.importers.model import FileLine, FoundDocument, FoundItem, Sign
from gsd_journal.adapters.importers.rows import rows
from gsd_journal.adapters.importers.signs import Ahead, Count, Current, Unread
from gsd_journal.projections.markdown.source import Source, key
from gsd_journal.projections.markdown.unit_list import FIELD

_PHASE = re.compile(rf"\W*+(?:Phase )?({ID})(?!/[A-Z])")
_PLAN = re.compile(r"\W*+(?:\d{1,3}(?:/| of )(?P<total>\d{1,3})\b|(?P<name>\d[\d.]*+(?:-\d++)++))")
_FINISHED = re.compile(
    r"(?i)[✅✓]|(?<!not )(?<![a-z])(?:completed?|done|shipped|archived|finished|executed|verified)\b"
)
_BETWEEN = re.compile(r"(?i)verif|between|next milestone|idle")
_OVER = re.compile(
    r"(?i)\W*+(?:v[\d.]++ )?(?:(?:milestone|all phases)[ _](?:v[\d.]++ )?complete|(?:milestone )?shipped)"
)
_AT_WORK = re.compile(r"(?i)\W*+(?:executing|in.progress|ready.to.(?:plan|execute)(?! next)|discussing|not started)")


class StateFile:
    def __init__(
        self,
        document: FoundDocument,
        roadmap: Roadmap,
        milestones: Mapping[PhaseGroup, FoundItem],
        slices: Mapping[Phase, FoundItem],
    ) -> None:
        self.path, self.source = document.source, Source(document.text)
        self.roadmap, self.milestones, self.slices = roadmap, milestones, slices
        self.places: dict[str, FileLine] = {}
        self.said: dict[str, str] = {}
        """Each field where it first stands. GSD derives the frontmatter from the text, so the text comes first."""
        lines, front = self.source.lines, self.source.text.count("\n", 0, self.source.front.end)
        for number in (*(n for n in range(front, len(lines)) if n not in self.source.literal), *range(front)):
            if found := FIELD.match(lines[number]):
                name = key(found[2]).removeprefix("current ")
                if name not in self.said and (number < front or not name.startswith(("total", "completed"))):
                    self.places[name] = FileLine(self.path, number + 1)
                    self.said[name] = lines[number][found.end() :].strip(" \"'*")[:300]
        self.status = self.said.get("status", "")

    def signs(self, has_todo_files: bool) -> Iterator[Sign]:
        version = VERSION.match(self.said.get("milestone", ""))
        group = self.roadmap.groups.get(version[0].lower()) if version else None
        # GSD writes a version of its own where the roadmap names none.
        if version and any(VERSION.fullmatch(name) for name in self.roadmap.groups):
            finished = True if _OVER.match(self.status) else False if _AT_WORK.match(self.status) else None
            yield Current(self.places["milestone"], version[0], self.milestones.get(group) if group else None, finished)
        yield from self._position(group)
        yield from self._counts(group)
        todos = (row for row in rows(self.source) if row.section.endswith("todos") and row.shape in ("box", "bullet"))
        listed = next((row for row in todos if row.open and not re.match(r"(?i)no(?:ne)?\b|$", row.text)), None)
        if listed and not has_todo_files:
            yield Unread(FileLine(self.path, listed.line + 1), "This list of todos", "quick task")

    def _position(self, group: PhaseGroup | None) -> Iterator[Sign]:
        named = _PHASE.match(self.said.get("phase", ""))
        if not named or self.roadmap.ids.is_range(named[1]):
            return
        place, number = self.places["phase"], self.roadmap.ids.key(named[1])
        homes, name = self.roadmap.homes.get(number, []), f"Phase {number}"
        if homes:
            phase = (group if group and group in homes else homes[-1]).phases[number]
            order = list(self.slices.values())
            earlier = [] if is_backlog(number) else order[: order.index(self.slices[phase])]
            yield Current(place, name, self.slices[phase], self._phase_finished())
            yield Ahead(place, name, [each for each in earlier if each.parent and each.parent.status == "pending"])
            yield from self._plan(phase)
        elif number != "0":  # which means that none has begun
            yield Current(place, name, None)

    def _phase_finished(self) -> bool | None:
        """The status may be of the phase, of one of its plans or of the phase before, so it only ever gives doubt."""
        at_work = _AT_WORK.match(self.status)
        if _FINISHED.search(self.said["phase"]):
            return None if at_work else True
        resting = _FINISHED.search(f"{self.status} {self.said.get('plan', '')}") or _BETWEEN.search(self.status)
        return None if resting and not at_work else False

    def _plan(self, phase: Phase) -> Iterator[Sign]:
        found = _PLAN.match(self.said.get("plan", ""))
        if not found or not phase.tasks or phase.unwritten or self.slices[phase].closed:
            return
        if found["total"]:
            readings = [list(phase.tasks.values())]
            yield Count(self.places["plan"], "plans", None, int(found["total"]), readings, self.slices[phase])
        elif key_among(found["name"], phase.number, phase.tasks) not in phase.tasks:
            yield Current(self.places["plan"], f"Plan {found['name']}", None)

    def _counts(self, group: PhaseGroup | None) -> Iterator[Sign]:
        """GSD counts the current milestone, or what is in phases/, or everything, by its release and the roadmap."""
        scopes = [
            *([list(group.phases.values())] if group and group.phases else []),
            [phase for phase in self.slices if not is_backlog(phase.number)],
            [phase for phase in self.slices if any(folder.startswith("phases/") for folder in phase.folders)],
            [phase for phase, slice_ in self.slices.items() if slice_.parent and not slice_.parent.closed],
            list(self.slices),
        ]
        readings = {
            "phases": [[self.slices[phase] for phase in scope] for scope in scopes],
            "plans": [[task for phase in scope for task in phase.tasks.values()] for scope in scopes],
        }
        for noun, units in readings.items():
            if total := self._number(f"total {noun}"):
                yield Count(self.places[f"total {noun}"], noun, self._number(f"completed {noun}"), total, units)

    def _number(self, name: str) -> int | None:
        found = re.match(r"[0-9]{1,6}", self.said.get(name, ""))
        return int(found[0]) if found else None
