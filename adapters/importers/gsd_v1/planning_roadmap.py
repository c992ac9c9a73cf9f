"""Reading a `.planning` roadmap: its milestones, and its phases, each of which it may mention several times."""

import re
from collections import defaultdict

from gsd_journal.adapters.importers.gsd_v1.done_words import is_done, says_done
from gsd_journal.adapters.importers.gsd_v1.phase_ids import ID, NUMBER, PhaseIds, is_backlog
from gsd_journal.adapters.importers.gsd_v1.phases import Phase, PhaseGroup
from gsd_journal.adapters.importers.gsd_v1.planning_plans import plan_name
from gsd_journal.adapters.importers.model import FileLine
from gsd_journal.adapters.importers.names import alike
from gsd_journal.adapters.importers.put_off import PutOff, put_off
from gsd_journal.projections.markdown import wrapping
from gsd_journal.projections.markdown.frontmatter import moment
from gsd_journal.projections.markdown.markup import plain
from gsd_journal.projections.markdown.source import Entry, Source, columns_of, key
from gsd_journal.projections.markdown.unit_list import FIELD

VERSION = re.compile(r"(?<![\w.])v\d{1,6}(?:\.\d{1,6}){0,3}(?!\w)", re.IGNORECASE)
_PHASE = re.compile(
    r"\s{0,4}(?:(?P<heading>#{1,5})|[-*+]|\d{1,3}\.)\s++(?:~~)?"
    r"(?:\[(?P<box>[ xX~-]?)\]|(?P<tick>[✅✓])|[^\w\s*~\[]{1,2})?\s*+(?:~~)?(?P<bold>\*\*)?(?:~~)?"
    rf"(?:(?:\[[\w.]{{1,40}}\] )?(?i:Phase)\s++|\[\w{{1,30}}\.\d{{1,3}}\] )(?P<id>{ID})"
    r"(?P<tag>\s*+[\[(][^()\[\]]{1,80}[\])])?(?P<early>\*\*)?\s*+(?:[:：—–]|--?\s|\.\s)(?P<late>\*\*)?\s*+"
)
_PHASE_CELL = re.compile(rf"[*\s]*+(?:Phase\s++)?({ID})(?:[.:]?\s++(?![-–]\s*+\d)[—–-]?(.*)|\.?\**$)")
_GROUP = re.compile(
    rf"[\W_]*+(?:(?:Current|Active|Next)\W++)?(?:Milestone\W++)?(?:({VERSION.pattern})|Milestone\s++(\d{{1,4}})\b)",
    re.IGNORECASE,
)
_TITLE_END = re.compile(
    r"\*\*|~~|\]\(| (?:[—–]|--?) | [✅✓⏸]| ?<!--"
    r"| [\[(](?:\d|inserted|phases?\b|backlog|complete|shipped|in progress|planned|(?:done|closed|archived)[)\]]"
    r"|deferred|postponed|parked|paused|on hold|cancel|abandoned|dropped|skipped|superseded)",
    re.IGNORECASE,
)
_RANGE = re.compile(rf"Phases?\s++({NUMBER})(?:\s*+[-–—]\s*+({NUMBER}))?")
_PLAN = re.compile(
    r"\s*+[-*+] \[([ xX])\] [*`]{0,2}(?:Plan )?((?:\d|\w++-\d\d-\d)[\w.-]*+)[*`]{0,2}\s*+[:—–-]*+[*\s]*+(.*)"
)
_PLAN_COUNT = re.compile(r"[\s*]*+(?:(\d{1,3}) ?/ ?)?(\d{1,3})(?=\**$| plans?\b| complete)")
_PLANS_OF = re.compile(r"\((?:(\d{1,3})/)?(\d{1,3}) plans?\b")
_NAMED_GROUP = re.compile(r"\s*+(?:[✅🚧📋]\s*+)([^(]{1,80}?) \(Phases? \d")
_DASH = re.compile(r" (?:[—–]|--?) ")
_STATUS = re.compile(
    r"(?i)[*_ ]*+(?:[^\w\x00-\x7f]|\d++/\d|completed?\b|done\b|shipped|in progress|not started|planned)"
)
_COMPLETED_ON = re.compile(r" \(completed [\d-]{10}\)$")
_ALL_PLANS = re.compile(r"([1-9]\d?)/\1 (?:plans? )?complete", re.IGNORECASE)
_COLUMNS = {name: name for name in ("phase", "milestone", "status", "completed", "name", "plans")}
_COLUMNS["plans complete"] = "plans"
_FIELDS = {"goal": "goal", "objective": "goal", "depends on": "depends", "dependencies": "depends"}
_GOAL = re.compile(r"\*\*(?:Milestone )?Goal(?::\*\*|\*\*:)", re.IGNORECASE)
_STEP = re.compile(r"[-*+] \[ \] (?!TBD)")
_CRITERIA = re.compile(r"(?i)criteria|verif|accept|\bUAT\b|requirements")
_CURRENT = re.compile(r"> \*\*(?:Current )?Milestone\b")
_SHIPPED = re.compile(r"✅|\b(?:shipped|completed?)\b", re.IGNORECASE)
_SHELF = re.compile(r"#++\W++(?:backlog|(?:deferred|parked)(?: milestones)?)\W*+$", re.IGNORECASE)
_UNDER_WAY = re.compile(r"🚧|🔄|\bin progress\b", re.IGNORECASE)


class Roadmap:
    def __init__(self, text: str, path: str, code: str = "") -> None:
        """`code` is the project's, which may stand before an id."""
        self.path, self.source = path, Source(text)
        self.ids = PhaseIds(self.source.text, code)
        self.phase_lines: set[int] = set()
        self.plan_lines: set[int] = set()
        """The lines that were read as phases, and as plans."""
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
            elif phase.put_off == "cancelled" and phase.number not in removed:
                self.removed.append((phase.place, phase.number))
            elif phase.number not in removed:
                self.add(self.home_of(phase, version if version in self.groups else None), phase)

    def __contains__(self, number: object) -> bool:
        return bool(self.homes.get(str(number)))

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

    def is_copied(self, plan: str, phase: Phase) -> bool:
        """Whether a plan that is listed under this phase is named for another, which lists it too."""
        number = self.ids.split(plan, self)[0]
        others = (group.phases[number] for group in self.homes.get(number, ()) if number != phase.number)
        return "-" in plan and any(plan in other.plans for other in others)

    def home_of(self, phase: Phase, version: str | None = None) -> PhaseGroup:
        """The group of a phase that stands under none."""
        homes = self.homes[phase.number]
        if found := self.having(phase) or [group for group in homes if not group.shipped]:
            return found[-1]
        again = any(group.spans(phase.number) and not group.shipped for group in self.groups.values())
        if homes and not (phase.listed or again):
            return homes[-1]
        if is_backlog(phase.number):
            return self.group("backlog", phase.place)
        if own := self.groups.get(
            version or (f"v{phase.number.partition('-')[0]}.0" if self.ids.by_milestone else "-")
        ):
            return own
        spanning = [group for group in self.groups.values() if group.spans(phase.number) and group not in homes]
        beside = self.homes[phase.number.partition(".")[0]] if "." in phase.number else []
        unshipped = [group for group in self.groups.values() if not group.shipped and group.version != "backlog"]
        unshipped = [group for group in unshipped if not group.put_off]
        under_way = [group for group in unshipped if group.under_way]
        return next(iter([*spanning[::-1], *beside[::-1], *under_way, *unshipped]), None) or self.group("", phase.place)

    def _walk(self) -> list[Phase]:
        source, loose = self.source, []
        stops = {heading.line: (heading.level, stop) for heading, stop in source.sections()}
        group: PhaseGroup | None = None
        until, folded, shelf = 0, False, 0
        for number, line in enumerate(source.lines):
            place = FileLine(self.path, number + 1)
            if number in source.literal:
                continue
            if (folded and "</details>" in line) or (not folded and number >= until):
                group, folded = None, False
            if number in stops and _SHELF.match(line):
                shelf = stops[number][1]
            if mention := self._mention(line):
                if phase := self._phase(mention, number, stops.get(number)):
                    self.phase_lines.add(number)
                    if group and not is_backlog(phase.number) and not self._elsewhere(group, phase):
                        self.add(group, phase)
                    else:
                        loose.append(phase)
            elif "<summary>" in line:
                summary = re.sub(r"</?\w+>", "", line.partition("<summary>")[2])
                named = self._named(summary, place) or (None if group else self._unversioned(summary, place))
                group, folded = named or group, folded or bool(named)
            elif number in stops and stops[number][0] > 1 and (named := self._named(line, place, number < shelf)):
                group, until = named, until if folded else stops[number][1]
            elif not self.phase_lines and _CURRENT.match(line) and (named := self._named(line, place)):
                named.under_way = not named.shipped
            elif group is None and line.startswith(("- ", "* ")):
                self._named(re.sub(r"^. \[[xX]\]", "✅", line), place, number < shelf)
            elif group and not group.phases and (goal := _GOAL.match(line)):
                group.goal = self._wrapped("goal", number, goal.end())[0]
            elif group and not group.phases and (named_field := FIELD.match(line)) and key(named_field[2]) == "status":
                group.put_off = group.put_off or put_off(line[named_field.end() :])
        return loose

    def _elsewhere(self, group: PhaseGroup, phase: Phase) -> bool:
        """Whether this is only the details of another milestone's phase, left under this one's heading."""
        belongs = phase.listed or phase.number in group.phases or group.spans(phase.number)
        return not belongs and bool(self.having(phase))

    def _named(self, text: str, place: FileLine, shelved: bool = False) -> PhaseGroup | None:
        """The milestone that a line begins with, and what the line says of it."""
        found = _GROUP.match(text)
        if found is None or (text.startswith(("- ", "* ")) and not re.search(r"\*\*|\[|Phase|[✅🚧📋⏸]|~~", text)):
            return None
        group, rest = self.group(found[1].lower() if found[1] else f"v{found[2]}", place), text[found.end() :]
        end = _TITLE_END.search(rest, 2 if rest.startswith((" — ", " - ", " – ")) else 0)
        name = plain(rest[: end.start() if end else None]).strip(" :—–-")
        if not group.title and name and key(name) not in ("phases", "phase details"):
            group.title = f"{found[1]} {name}" if found[1] else name
        remarks = text[: found.end()] + (rest[end.start() :] if end else "")
        group.under_way = group.under_way or bool(_UNDER_WAY.search(remarks))
        if says_done(remarks) and not group.under_way and not put_off(_SHIPPED.split(remarks)[0]):
            group.shipped, group.completed = True, group.completed or moment(remarks)
        struck: PutOff = "cancelled" if "~~" in text[: found.end()] else ""
        said = put_off(rest[end.start() :] if end else "") or put_off(text[: found.end()]) or struck
        group.put_off = group.put_off or said or ("deferred" if shelved and not group.under_way else "")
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

    def _wrapped(self, name: str, number: int, column: int) -> tuple[str, int]:
        """A field's value, and the last line that it goes on in."""
        entry = Entry(number, 0, 0)
        last = wrapping.take(self.source, entry, f"detail:{name}", number, column)
        return entry.values[f"detail:{name}"], last

    def _mention(self, line: str) -> re.Match[str] | None:
        found = _PHASE.match(line)
        return None if found is None or found["heading"] == "#" or self.ids.is_range(found["id"]) else found

    def _phase(self, mention: re.Match[str], line: int, section: tuple[int, int] | None) -> Phase | None:
        number, place = self.ids.key(mention["id"]), FileLine(self.path, line + 1)
        if "~~" in mention[0]:
            self.removed.append((place, number))
            return None
        if not (section or mention["box"] is not None or mention["tick"] or mention["bold"]):
            return None
        last = line if section else self._wrapped("title", line, mention.end())[1]
        rest = " ".join([mention.string[mention.end() :], *map(str.strip, self.source.lines[line + 1 : last + 1])])
        bold = mention["bold"] and not (mention["early"] or mention["late"]) and "**" in rest
        title, after = _split_title(rest, bool(bold), bool(section))
        phase = Phase(number, plain(title), place, listed=not section)
        ticked = mention["box"] in ("x", "X") or mention["tick"]
        phase.done = bool(ticked or (section and says_done(after)))
        phase.completed = moment(after) if phase.done else ""
        phase.put_off = put_off(mention["tag"] or "") or put_off(after)
        phase.count(place, _PLANS_OF.search(after))
        if section:
            self._details(phase, line + 1, section[1])
            return phase
        if summary := re.match(r"\*\* [—–-]++ (?!completed)(.+)", after):
            phase.gist = _COMPLETED_ON.sub("", plain(summary[1]))
        end_of_item = self.source.last_of_run(last, lambda each: each.startswith(" ") and not _PHASE.match(each))
        for below in range(last + 1, end_of_item + 1):
            self._plan(phase, below)
        return phase

    def _plan(self, phase: Phase, number: int) -> None:
        if number not in self.source.literal and (plan := _PLAN.match(self.source.lines[number])):
            name = plan_name(self.ids.without_code(plan[2]))
            phase.plans[name] = plan[1] != " ", self._wrapped("title", number, plan.start(3))[0]
            self.plan_lines.add(number)

    def _details(self, phase: Phase, first: int, stop: int) -> None:
        kept, taken, criteria = [], 0, False
        for number in range(first, stop):
            line = "" if number in self.source.literal else self.source.lines[number]
            if line.startswith(("</details>", "<details>")) or (line.startswith("#") and _PHASE.match(line)):
                break
            named = FIELD.match(line)
            name = key(named[2]) if named else ""
            if named and name in _FIELDS and not getattr(phase, _FIELDS[name]):
                value, taken = self._wrapped(name, number, named.end())
                setattr(phase, _FIELDS[name], value)
            if number <= taken:
                continue
            if named and name == "status":
                phase.put_off = phase.put_off or put_off(line[named.end() :])
                if is_done(re.split(r"(?<=\w)\W", line[named.end() :], maxsplit=1)[0]):
                    phase.done, phase.completed = True, phase.completed or moment(line)
            elif named and name == "plans":
                phase.done = phase.done or bool(_ALL_PLANS.search(line))
                phase.count(FileLine(self.path, number + 1), _PLAN_COUNT.match(line, named.end()))
            if line.startswith(("**", "#")) or (named and line.endswith(":")):
                criteria = bool(_CRITERIA.search(line[:80]))
            elif _STEP.match(line) and not criteria:
                phase.checklist = phase.checklist or FileLine(self.path, number + 1)
            self._plan(phase, number)
            kept.append(self.source.lines[number])
        phase.text = "\n".join(kept).strip().removesuffix("---").strip()

    def _progress(self) -> list[tuple[str, Phase]]:
        found = []
        for table in self.source.tables():
            columns = columns_of(table, _COLUMNS)
            for number in table.rows if "phase" in columns and "status" in columns else ():
                cells = self.source.row(number, columns, columns.index("phase")).values
                named = _PHASE_CELL.match(cells.get("phase", ""))
                # GSD updates a row as if the table had no column for the milestone, which moves the status left.
                shifted = key(cells.get("plans", "")) == "complete"
                status = "complete" if shifted else cells.get("status", "").lower()
                if named and not self.ids.is_range(named[1]):
                    title = cells.get("name") or (named[2] or "").strip(" *")
                    phase = Phase(self.ids.key(named[1]), title, FileLine(self.path, number + 1))
                    phase.done = is_done(status)
                    phase.put_off = put_off(status) or ("deferred" if "deferred" in status else "")
                    phase.count(phase.place, _PLAN_COUNT.match(cells.get("plans", "")))
                    phase.completed = moment(cells.get("completed", ""))
                    version = VERSION.search(cells.get("milestone", ""))
                    found.append((version[0].lower() if version else "", phase))
        return found


def _split_title(text: str, bold: bool, heading: bool) -> tuple[str, str]:
    """A title, and the remarks after it. A dash is part of a bold one, and of a heading's if no status follows."""
    for end in _TITLE_END.finditer(text[:2000]):
        after = text[end.start() :]
        stated = (_STATUS.match(text, end.end()) and not _describes(after)) or put_off(after[:20])
        if not (_DASH.fullmatch(end[0]) and (bold or (heading and not stated))):
            return text[: end.start()], after
    return text, ""


def _describes(remarks: str) -> bool:
    return is_done(remarks) and not says_done(remarks)
