"""Reading a `.planning` roadmap: its milestones, and its phases, each of which it may mention several times."""

import re
from collections import defaultdict
from dataclasses import dataclass, field

from gsd_journal.adapters.importers.gsd_v1.planning_plans import NUMBER, number_of, plan_name
from gsd_journal.adapters.importers.model import FileLine
from gsd_journal.adapters.importers.names import alike, natural
from gsd_journal.projections.markdown.frontmatter import moment
from gsd_journal.projections.markdown.markup import plain
from gsd_journal.projections.markdown.source import Source, columns_of, key
from gsd_journal.projections.markdown.unit_list import FIELD

VERSION = re.compile(r"(?<![\w.])v\d{1,6}(?:\.\d{1,6}){0,3}(?!\w)", re.IGNORECASE)
_PHASE = re.compile(
    r"\s{0,4}(?:#{2,5}|[-*+]|\d{1,3}\.)\s++(~~)?"
    r"(?:\[([ xX~-]?)\]|([✅✓])|[^\w\s*~]{1,2})?\s*+(~~)?(\*\*)?(~~)?"
    rf"(?i:Phase)\s++({NUMBER})(?:\s*+[\[(]INSERTED[\])])?(\*\*)?\s*+(?:[:：—–]|--?\s|\.\s)(\*\*)?\s*+"
)
_PHASE_CELL = re.compile(rf"[*\s]*+(?:Phase\s++)?({NUMBER})(?:[.:]?\s++(?![-–]\s*+\d)[—–-]?(.*)|\.?\**$)")
_GROUP = re.compile(
    rf"[\W_]*+(?:(?:Current|Active|Next)\W++)?(?:Milestone\W++)?(?:({VERSION.pattern})|Milestone\s++(\d{{1,4}})\b)",
    re.IGNORECASE,
)
_TITLE_END = re.compile(
    r"\*\*|~~|\]\(| (?:[—–]|--?) | [✅✓]"
    r"| [\[(](?:\d|inserted|phases?\b|backlog|complete|shipped|in progress|planned)",
    re.IGNORECASE,
)
_RANGE = re.compile(rf"Phases?\s++({NUMBER})(?:\s*+[-–—]\s*+({NUMBER}))?")
_PLAN = re.compile(r"\s*+[-*+] \[([ xX])\] [*`]{0,2}(\d[\w.-]*+)[*`]{0,2}\s*+[:—–-]*+\s*+(.*)")
_NAMED_GROUP = re.compile(r"\s*+(?:[✅🚧📋]\s*+)([^(]{1,80}?) \(Phases? \d")
_DONE = re.compile(r"[✅✓]|(?<!not )(?<!partially )(?<!partly )\b(?:completed?|done|shipped)\b")
_ALL_PLANS = re.compile(r"([1-9]\d?)/\1 (?:plans? )?complete", re.IGNORECASE)
_GOAL = re.compile(r"\*\*(?:Milestone )?Goal(?::\*\*|\*\*:)", re.IGNORECASE)
_SHIPPED = re.compile(r"✅|\b(?:shipped|completed?)\b", re.IGNORECASE)
_UNDER_WAY = re.compile(r"🚧|🔄|\bin progress\b", re.IGNORECASE)


@dataclass(eq=False)
class Phase:
    number: str
    title: str
    place: FileLine
    listed: bool = True
    """It is announced here. A heading or a row of progress more likely speaks of a phase listed elsewhere."""
    done: bool = False
    deferred: bool = False
    completed: str = ""
    gist: str = ""
    """What its line in the checklist says, which stands in for a goal."""
    goal: str = ""
    depends: str = ""
    text: str = ""
    """What the roadmap says under its heading."""
    plans: dict[str, tuple[bool, str]] = field(default_factory=dict)
    """Whether each plan that it names is ticked, and what it says of it."""
    folders: list[str] = field(default_factory=list)

    def absorb(self, other: "Phase") -> None:
        for name in ("title", "done", "deferred", "completed", "gist", "goal", "depends", "text", "plans"):
            setattr(self, name, getattr(self, name) or getattr(other, name))


@dataclass(eq=False)
class PhaseGroup:
    """A milestone. One with no version holds the phases that belong to no other."""

    version: str
    place: FileLine
    title: str = ""
    shipped: bool = False
    under_way: bool = False
    completed: str = ""
    goal: str = ""
    after: str = ""
    """If it has a name in place of a version, the version that it follows."""
    span: tuple[str, str] | None = None
    phases: dict[str, Phase] = field(default_factory=dict)

    def spans(self, number: str) -> bool:
        whole = natural(number.partition(".")[0])
        return bool(self.span and natural(self.span[0].partition(".")[0]) <= whole <= natural(self.span[1]))


class Roadmap:
    def __init__(self, text: str, path: str) -> None:
        self.path, self.source = path, Source(text)
        self.groups: dict[str, PhaseGroup] = {}
        self.removed: list[tuple[FileLine, str]] = []
        self.homes: dict[str, list[PhaseGroup]] = defaultdict(list)
        """The groups that have a phase of each number: numbers may start again."""
        self.title = next((plain(each.text) for each in self.source.headings if each.level == 1), "")
        loose, rows = self._walk(), self._progress()
        stated = {phase.number: version for version, phase in rows if version in self.groups}
        for phase in loose:
            self.add(self.home_of(phase, stated.get(phase.number)), phase)
        removed = {number for _, number in self.removed}
        for version, phase in rows:
            homes = self.homes[phase.number]
            if homes := [group for group in homes if group.version == version] or homes:
                self.add(homes[-1], phase)
            elif phase.number not in removed:
                self.add(self.home_of(phase, version if version in self.groups else None), phase)

    def group(self, version: str, place: FileLine) -> PhaseGroup:
        return self.groups.get(version) or self.groups.setdefault(version, PhaseGroup(version, place))

    def add(self, group: PhaseGroup, phase: Phase) -> Phase:
        if phase.number in group.phases:
            group.phases[phase.number].absorb(phase)
        else:
            group.phases[phase.number] = phase
            self.homes[phase.number].append(group)
        return group.phases[phase.number]

    def having(self, phase: Phase) -> list[PhaseGroup]:
        """The groups that have a phase with its number and a title like its own."""
        return [group for group in self.homes[phase.number] if alike(group.phases[phase.number].title, phase.title)]

    def home_of(self, phase: Phase, version: str | None = None) -> PhaseGroup:
        """The group of a phase that stands under none."""
        homes = self.homes[phase.number]
        if found := self.having(phase) or [group for group in homes if not group.shipped]:
            return found[-1]
        again = any(group.spans(phase.number) and not group.shipped for group in self.groups.values())
        if homes and not (phase.listed or again):
            return homes[-1]
        if phase.number.startswith("999"):
            return self.group("backlog", phase.place)
        if version:
            return self.groups[version]
        spanning = [group for group in self.groups.values() if group.spans(phase.number) and group not in homes]
        beside = self.homes[phase.number.partition(".")[0]] if "." in phase.number else []
        unshipped = [group for group in self.groups.values() if not group.shipped and group.version != "backlog"]
        under_way = [group for group in unshipped if group.under_way]
        return next(iter([*spanning[::-1], *beside[::-1], *under_way, *unshipped]), None) or self.group("", phase.place)

    def _walk(self) -> list[Phase]:
        source, loose = self.source, []
        stops = {heading.line: (heading.level, stop) for heading, stop in source.sections()}
        group: PhaseGroup | None = None
        until, folded = 0, False
        for number, line in enumerate(source.lines):
            place = FileLine(self.path, number + 1)
            if number in source.literal:
                continue
            if (folded and "</details>" in line) or (not folded and number >= until):
                group, folded = None, False
            if mention := _PHASE.match(line):
                if phase := self._phase(mention, number, stops.get(number)):
                    if group and not phase.number.startswith("999") and not self._elsewhere(group, phase):
                        self.add(group, phase)
                    else:
                        loose.append(phase)
            elif "<summary>" in line:
                summary = re.sub(r"</?\w+>", "", line.partition("<summary>")[2])
                named = self._named(summary, place) or (None if group else self._unversioned(summary, place))
                group, folded = named or group, folded or bool(named)
            elif number in stops and stops[number][0] > 1 and (named := self._named(line, place)):
                group, until = named, until if folded else stops[number][1]
            elif group is None and line.startswith(("- ", "* ")):
                self._named(re.sub(r"^. \[[xX]\]", "✅", line), place)
            elif group and not group.phases and (goal := _GOAL.match(line)):
                group.goal = self._wrapped(number, goal.end())[0]
        return loose

    def _elsewhere(self, group: PhaseGroup, phase: Phase) -> bool:
        """Whether this is only the details of another milestone's phase, left under this one's heading."""
        belongs = phase.listed or phase.number in group.phases or group.spans(phase.number)
        return not belongs and bool(self.having(phase))

    def _named(self, text: str, place: FileLine) -> PhaseGroup | None:
        """The milestone that a line begins with, and what the line says of it."""
        found = _GROUP.match(text)
        if found is None or (text.startswith(("- ", "* ")) and not re.search(r"\*\*|\[|Phase|[✅🚧📋]", text)):
            return None
        group, rest = self.group(found[1].lower() if found[1] else f"v{found[2]}", place), text[found.end() :]
        end = _TITLE_END.search(rest, 2 if rest.startswith((" — ", " - ", " – ")) else 0)
        name = plain(rest[: end.start() if end else None]).strip(" :—–-")
        if not group.title and name and key(name) not in ("phases", "phase details"):
            group.title = f"{found[1]} {name}" if found[1] else name
        remarks = text[: found.end()] + (rest[end.start() :] if end else "")
        group.under_way = group.under_way or bool(_UNDER_WAY.search(remarks))
        if _SHIPPED.search(remarks) and not group.under_way:
            group.shipped, group.completed = True, group.completed or moment(remarks)
        if not group.span and (span := _RANGE.search(rest)):
            group.span = span[1], span[2] or span[1]
        return group

    def _unversioned(self, text: str, place: FileLine) -> PhaseGroup | None:
        """A milestone that is folded away like any other, under a name alone."""
        found = _NAMED_GROUP.match(text)
        if found is None:
            return None
        before = [group.after or group.version for group in self.groups.values() if group.phases]
        group = self.group(found[1].lower(), place)
        group.title, group.after = plain(found[1]), before[-1] if before else "v"
        group.shipped, group.completed = "✅" in text, moment(text)
        return group

    def _wrapped(self, number: int, column: int) -> tuple[str, int]:
        """A field's value, and the last line that it goes on in."""
        lines = self.source.lines
        last = self.source.last_of_run(number, lambda line: re.match(r"\s*+[^\W\d]", line) and not FIELD.match(line))
        return plain(" ".join([lines[number][column:], *map(str.strip, lines[number + 1 : last + 1])])), last

    def _phase(self, mention: re.Match[str], line: int, section: tuple[int, int] | None) -> Phase | None:
        rest, place = mention.string[mention.end() :], FileLine(self.path, line + 1)
        if mention[1] or mention[4] or mention[6]:
            self.removed.append((place, number_of(mention[7])))
            return None
        if not (section or mention[2] is not None or mention[3] or mention[5]):
            return None
        bold = mention[5] and not (mention[8] or mention[9]) and "**" in rest
        searched = rest[: rest.index("**") + 2].replace(" — ", " + ").replace(" - ", " + ") if bold else rest
        end = _TITLE_END.search(searched)
        title, after = (rest[: end.start()], rest[end.start() :]) if end else (rest, "")
        phase = Phase(number_of(mention[7]), plain(title), place, listed=not section)
        ticked = mention[2] in ("x", "X") or mention[3]
        phase.done = bool(ticked or (section and re.search(r"(?i)[✅✓]|\bcomplete", after)))
        phase.completed = moment(after) if phase.done else ""
        if section:
            self._details(phase, line + 1, section[1])
        elif summary := re.match(r"\*\* [—–-]++ (?!completed)(.+)", after):
            phase.gist = plain(summary[1])
        return phase

    def _details(self, phase: Phase, first: int, stop: int) -> None:
        kept, taken = [], 0
        for number in range(first, stop):
            line = self.source.lines[number]
            if line.startswith(("</details>", "<details>")) or (line.startswith("#") and _PHASE.match(line)):
                break
            named = FIELD.match(line)
            name = key(named[2]) if named else ""
            if named and name in ("goal", "depends on"):
                value, taken = self._wrapped(number, named.end())
                setattr(phase, name.partition(" ")[0], value)
            if number <= taken:
                continue
            if named and name == "status" and _DONE.match(line[named.end() :].strip(" *").lower()):
                phase.done, phase.completed = True, phase.completed or moment(line)
            elif named and name == "plans" and _ALL_PLANS.search(line):
                phase.done = True
            if plan := _PLAN.match(line):
                phase.plans[plan_name(plan[2])] = plan[1] != " ", plain(plan[3])
            kept.append(line)
        phase.text = "\n".join(kept).strip().removesuffix("---").strip()

    def _progress(self) -> list[tuple[str, Phase]]:
        found = []
        for table in self.source.tables():
            columns = columns_of(table, {name: name for name in ("phase", "milestone", "status", "completed", "name")})
            for number in table.rows if "phase" in columns and "status" in columns else ():
                cells = self.source.row(number, columns, columns.index("phase")).values
                named = _PHASE_CELL.match(cells.get("phase", ""))
                status = cells.get("status", "").lower()
                if named and not re.search("removed|cancelled", status):
                    title = cells.get("name") or (named[2] or "").strip(" *")
                    phase = Phase(number_of(named[1]), title, FileLine(self.path, number + 1))
                    phase.done, phase.deferred = bool(_DONE.search(status)), "deferred" in status
                    phase.completed = moment(cells.get("completed", ""))
                    version = VERSION.search(cells.get("milestone", ""))
                    found.append((version[0].lower() if version else "", phase))
        return found
