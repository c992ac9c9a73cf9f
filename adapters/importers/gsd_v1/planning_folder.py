"""Reading a `.planning/` folder (GSD v1): a phase becomes a slice, and a plan a task."""

import re
from collections import defaultdict
from itertools import pairwise

from gsd_journal.adapters.importers import by_document, inbox, quick_work
from gsd_journal.adapters.importers.gsd_v1 import planning_plans, planning_signs
from gsd_journal.adapters.importers.gsd_v1.phase_ids import in_order
from gsd_journal.adapters.importers.gsd_v1.phases import Phase, PhaseGroup
from gsd_journal.adapters.importers.gsd_v1.planning_plans import key_among
from gsd_journal.adapters.importers.gsd_v1.planning_roadmap import VERSION, Roadmap
from gsd_journal.adapters.importers.gsd_v1.planning_state import StateFile
from gsd_journal.adapters.importers.model import FileLine, FoundDocument, FoundItem, FoundProject
from gsd_journal.adapters.importers.names import natural, words
from gsd_journal.adapters.importers.put_off import set_aside
from gsd_journal.domain.core.items import RESEARCH_ROLES, Decision
from gsd_journal.projections.documents import register_reader, summary_reader
from gsd_journal.projections.markdown import frontmatter
from gsd_journal.projections.markdown.markup import plain
from gsd_journal.projections.markdown.source import Source, key

_Documents = dict[str, FoundDocument]
KEPT_IN = "planning"
"""The folder under `.gsd/` for the documents that have no place in its layout."""
_WORKSTREAM = re.compile(r"workstreams/([^/]+)/(.+)")
_ARCHIVE = re.compile(r"(?:milestones|archive|phases)/(?!(?:.*[-/])?(?:quick|todos|debug|research)(?:/|$))(?!\d).+")
_NO_WAIT = re.compile(
    r"(?i)\b(?:(?:parallel|independent|concurrent)[\w-]{0,12} (?:with|to|of)|alongside|not(?: on)?|before)"
    r" Phase(?:[^;.]|\.\d)*+"
)
"""A clause under "Depends on" that names a phase for another reason."""
_GENERATED_ROLES = ("PLAN", "ASSESSMENT")


def read(texts: dict[str, str], shown_as: str, taken: int = 0, code: str = "") -> FoundProject:
    """Milestones are numbered after the `taken` that the project has already. `code` is its `project_code`."""
    project = FoundProject()
    trees: dict[str, _Documents] = defaultdict(dict, {"": {}})
    for path, text in texts.items():
        project.documents.append(document := FoundDocument(f"{shown_as}/{path}", text, f"{KEPT_IN}/{path}"))
        inner = _WORKSTREAM.fullmatch(path)
        trees[inner[1] if inner else ""][inner[2] if inner else path] = document
    for workstream, documents in trees.items():
        folder = f"{shown_as}/workstreams/{workstream}" if workstream else shown_as
        _tree(project, documents, folder, workstream, taken, code)
    return project


def _tree(project: FoundProject, documents: _Documents, shown_as: str, workstream: str, taken: int, code: str) -> None:
    """A roadmap with its phases and registers: the project's, or those of a workstream."""
    top = {path.upper(): document for path, document in documents.items()}
    main = top.get("ROADMAP.MD") or FoundDocument(shown_as, "")
    roadmap, main.read = Roadmap(main.text, main.source, code), True
    for place, number in roadmap.removed:
        project.remark(place, f"Phase {number} is struck through or cancelled, and is kept as text.")
    for path, document in documents.items():
        if path.upper().endswith("ROADMAP.MD") and path.startswith(("milestones/", "archive/")):
            _archived(roadmap, document)
    inside: dict[str, _Documents] = defaultdict(dict)
    for path, document in documents.items():
        folder, _, name = path.rpartition("/")
        above, _, last = folder.rpartition("/")
        in_plans = last.lower() == "plans" and name[:-3] not in inside[above] and above.count("/")
        inside[above if in_plans else folder][name[:-3]] = document
    for folder in sorted(inside, key=lambda folder: (folder.startswith("phases/"), natural(folder))):
        _place_folder(roadmap, folder, inside[folder], FileLine(f"{shown_as}/{folder}"))
    earlier = len(project.requirements)
    if "PROJECT.MD" in top:
        _key_decisions(project, top["PROJECT.MD"])
    for path, document in documents.items():
        _project_file(project, path, document)
    first = taken + len(project.milestones) + 1
    builder = _Builder(project, roadmap, inside)
    builder.build(first, workstream, project.requirements[earlier:])
    quick_work.read(project, documents)
    inbox.read(project, documents)
    planning_signs.note(project, roadmap, builder.slices, documents)
    if "STATE.MD" in top:
        state = StateFile(top["STATE.MD"], roadmap, builder.milestones, builder.slices)
        project.signs += state.signs(has_todo_files=any(path.startswith("TODOS/") for path in top))


def _archived(roadmap: Roadmap, document: FoundDocument) -> None:
    """A shipped milestone's own roadmap has the details that the live one has dropped."""
    version = VERSION.search(document.path)
    if version is None:
        return
    old = Roadmap(document.text, document.source, roadmap.ids.code)
    own = roadmap.group(version[0].lower(), FileLine(document.source))
    listed, document.read = bool(own.phases), True
    removed = {number for _, number in roadmap.removed}
    own.shipped = not own.under_way and (own.shipped or not (listed or own.put_off))
    for group in old.groups.values():
        own.title = own.title or (group.title if group.version == own.version else "")
        for number, phase in group.phases.items():
            if homes := roadmap.having(phase):
                live = (own if own in homes else homes[0]).phases[number]
                phase.counts = [] if live.counts else phase.counts  # the archive's are of an earlier day
                live.absorb(phase)
            elif (not listed or own.spans(number)) and group.version in ("", own.version) and number not in removed:
                roadmap.add(own, phase)


def _place_folder(roadmap: Roadmap, folder: str, documents: _Documents, place: FileLine) -> None:
    *above, name = folder.lower().split("/")
    number, slug = roadmap.ids.split(name, roadmap)
    version = VERSION.search("/".join(above))
    if not number or not (above == ["phases"] or (version and _ARCHIVE.fullmatch("/".join(above)))):
        return
    phase = Phase(number, slug.replace("-", " ").capitalize(), place)
    homes, same = roadmap.homes[phase.number], roadmap.having(phase)
    free = [home for home in homes if not home.phases[phase.number].folders]
    if version:
        own = roadmap.groups.get(version[0].lower())
        homes = [own] if own and own in homes else [home for home in same if home in free and slug]
    else:
        homes = [home for home in same if home in free] or same or free
    if homes:
        group = homes[-1]
    elif not any(re.search(r"PLAN|SUMMARY|(?:CONTEXT|RESEARCH)$", name.upper()) for name in documents):
        return
    elif version:
        new = version[0].lower() not in roadmap.groups
        group = roadmap.group(version[0].lower(), place)
        group.shipped = group.shipped or (new and above[0] != "phases")
    else:
        group = roadmap.home_of(phase)
    roadmap.add(group, phase).folders.append(folder)


def _project_file(project: FoundProject, path: str, document: FoundDocument) -> None:
    name = path[:-3].upper()
    if name == "PROJECT" or (name.startswith("RESEARCH/") and name[9:] in RESEARCH_ROLES):
        _give_role(project, document, None, name.rpartition("/")[2])
    elif name == "REQUIREMENTS" or (name.endswith("REQUIREMENTS") and name.startswith(("MILESTONES/", "ARCHIVE/"))):
        by_document.read_requirements(project, document)
    elif name == "DECISIONS":
        by_document.read_decisions(project, document)
    elif name.startswith("DECISIONS/") and name[10:] not in ("README", "INDEX", "TEMPLATE"):
        _decision_file(project, document)


def _give_role(project: FoundProject, document: FoundDocument, owner: FoundItem | None, role: str) -> bool:
    if given := project.assign(document, owner, role):
        document.path = ""
    return given


def _add_decision(project: FoundProject, place: FileLine, values: dict[str, str]) -> None:
    project.decisions.append(decision := FoundItem(Decision, "", place))
    decision.learn(values)


def _key_decisions(project: FoundProject, document: FoundDocument) -> None:
    for entry in register_reader.decisions(document.text).entries:
        if not entry.bullet:
            _add_decision(project, FileLine(document.source, entry.line + 1), entry.values)
            document.read = True


def _decision_file(project: FoundProject, document: FoundDocument) -> None:
    source = Source(document.text)
    sections = ((key(heading.text), source.lines[heading.line + 1 : stop]) for heading, stop in source.sections())
    bodies = {name: "\n".join(lines).strip() for name, lines in sections}
    title = next((plain(heading.text) for heading in source.headings), document.path.rpartition("/")[2][:-3])
    whole = bodies.get(key(title)) or source.text[source.front.end :].strip()
    stated = {key(found[1]): found[2] for found in re.finditer(r"(?m)^(?:- )?\*\*(\w+):?\*\*:? *(.+)", source.text)}
    said = stated | bodies
    choice = said.get("decision") or said.get("choice", "")
    rationale = said.get("rationale") or said.get("why") or said.get("context") or whole
    when = source.front.get("date") or said.get("date", "")
    values = {"title": source.front.get("title") or title, "choice": choice, "rationale": rationale, "when": when}
    _add_decision(project, FileLine(document.source), values)
    document.read = True


class _Builder:
    def __init__(self, project: FoundProject, roadmap: Roadmap, inside: dict[str, _Documents]) -> None:
        self.project, self.roadmap, self.inside = project, roadmap, inside
        self.slices: dict[Phase, FoundItem] = {}
        self.milestones: dict[PhaseGroup, FoundItem] = {}
        self.decided = {tuple(words(decision.title)) for decision in project.decisions}

    def build(self, first: int, workstream: str, requirements: list[FoundItem]) -> None:
        groups = sorted(
            (group for group in self.roadmap.groups.values() if group.phases or group.title),
            key=lambda group: (group.version == "backlog", not group.version, natural(group.after or group.version)),
        )
        for index, group in enumerate(groups, first):
            milestone = self.milestones[group] = self.project.unit(None, f"M{index:03d}", group.place)
            project = re.sub(r"(?i)^roadmap\b\W*", "", self.roadmap.title) or "Current work"
            title = group.title or group.version.replace("backlog", "Backlog") or project
            milestone.learn({"title": f"{workstream}: {title}" if workstream else title, "vision": group.goal})
            milestone.report = {"at": group.completed}
            if group.shipped:
                milestone.status = "complete"
            elif group.version == "backlog":
                milestone.status, milestone.reason = "parked", "backlog"
            elif group.put_off:
                set_aside(self.project, milestone, group.put_off)
            milestone.stated = bool(group.version)
            for place, number in enumerate(in_order(group.phases), 1):
                self._slice(self.project.unit(milestone, f"S{place:02d}", group.phases[number].place), group, number)
        order = {group: index for index, group in enumerate(groups)}
        for group in groups:
            for phase in group.phases.values():
                self._link(group, phase, order)
        for requirement in requirements:
            numbers = self.roadmap.ids.mentioned(requirement.fields.get("owner", ""))
            if len(numbers) == 1 and len(homes := self.roadmap.homes[numbers[0]]) == 1:
                requirement.fields["owner"] = self.slices[homes[0].phases[numbers[0]]].address

    def _slice(self, slice_: FoundItem, group: PhaseGroup, number: str) -> None:
        phase = group.phases[number]
        self.slices[phase] = slice_
        slice_.learn({"title": phase.title or f"Phase {number}", "goal": phase.goal or phase.gist})
        slice_.learn({f"detail:Phase {number}": phase.text or "The roadmap gives no details."})
        plans = self._plans(slice_, phase)
        listed = {name: said for name, said in phase.plans.items() if not self.roadmap.is_copied(name, phase)}
        named = {key_among(name, number, plans): said for name, said in listed.items()}
        for place, name in enumerate(sorted(plans, key=natural), 1):
            task = self.project.unit(slice_, f"T{place:02d}", FileLine(next(iter(plans[name].values())).source))
            phase.tasks[name] = task
            self._task(task, f"{number}-{name}", plans[name], named.get(name, (False, "")))
        phase.unwritten = [name for name in listed if key_among(name, number, plans) not in plans]
        if unwritten := phase.unwritten:
            names = ", ".join(unwritten)
            self.project.remark(phase.place, f"{names}: only in the roadmap, so kept in {slice_.address}'s text.")
        tasks = slice_.children.values()
        ticked = all(phase.plans[name][0] for name in unwritten)
        worked_off = (tasks or unwritten) and ticked and all(task.summarised or task.closed for task in tasks)
        summarised = (slice_, "SUMMARY") in self.project.slots
        if phase.done or worked_off or summarised or (group.shipped and not phase.put_off):
            slice_.status = "complete"
            slice_.report = {"at": phase.completed or max((task.report.get("at", "") for task in tasks), default="")}
            if not (phase.done or group.shipped):
                self.project.remark_on(slice_, "is not ticked, but all its work is done: complete.")
        elif phase.put_off:
            set_aside(self.project, slice_, phase.put_off)

    def _plans(self, slice_: FoundItem, phase: Phase) -> dict[str, _Documents]:
        """Each plan's PLAN and SUMMARY. The phase's other files become the slice's."""
        plans: dict[str, _Documents] = {}
        first: dict[str, str] = {}
        for folder in phase.folders:
            files = {self.roadmap.ids.without_code(name): each for name, each in self.inside[folder].items()}
            slug, found = folder.rpartition("/")[2], planning_plans.sort_files(phase.number, files)
            for name, documents in found.plans.items():
                name += "" if first.setdefault(name, slug) == slug else f"-{slug}"  # two folders, one number
                plans[name] = documents | plans.get(name, {})
            for role, document in found.own:
                if role not in _GENERATED_ROLES:
                    _give_role(self.project, document, slice_, role)
        return plans

    def _task(self, task: FoundItem, name: str, documents: _Documents, said: tuple[bool, str]) -> None:
        task.status = "complete" if said[0] else "pending"
        task.learn({"title": said[1]})
        for role, document in documents.items():
            document.read = _give_role(self.project, document, task, role)
        if "PLAN" in documents:
            task.learn(planning_plans.values_of(documents["PLAN"].text))
        else:
            self.project.remark_on(task, "has no plan, and is imported from its summary.")
        if "SUMMARY" in documents and by_document.says_something(documents["SUMMARY"]):
            found = summary_reader.summary(documents["SUMMARY"].text)
            task.summarised, task.report = True, found.report
            task.learn({"title": re.sub(r"^Phase [^:]*+: | Summary$", "", found.title)})
            for text in found.report["key_decisions"]:
                if tuple(words(text)) not in self.decided:
                    self.decided.add(tuple(words(text)))
                    place = FileLine(documents["SUMMARY"].source)
                    _add_decision(self.project, place, {"title": text, "when": task.address})
        elif not task.closed and "PLAN" in documents and planning_plans.is_superseded(documents["PLAN"].text):
            task.status, task.reason = "skipped", "superseded"
        task.learn({"title": f"Plan {name}"})

    def _link(self, group: PhaseGroup, phase: Phase, order: dict[PhaseGroup, int]) -> None:
        slice_ = self.slices[phase]
        prose = re.sub(r"\([^()]*+\)", "", phase.depends)
        independent = prose.lower().startswith(("nothing", "none"))
        for number in () if independent else self.roadmap.ids.mentioned(_NO_WAIT.sub("", prose)):
            distances = {home: order[home] - order[group] for home in self.roadmap.homes[number]}
            nearest = sorted(distances, key=lambda home: (distances[home] > 0, abs(distances[home])))
            slice_.depends += [self.slices[home.phases[number]] for home in nearest[:1]]
        named = (other for other in group.phases.values() if other.title and words(other.title) == words(prose))
        slice_.depends = slice_.depends or [self.slices[other] for other in named]
        if not (slice_.depends or independent or frontmatter.says_nothing(prose)):
            slice_.details["Depends on"] = phase.depends
            self.project.remark_on(slice_, f"depends on {phase.depends[:80]!r}, which is kept as text.")
        waves: dict[int, list[FoundItem]] = defaultdict(list)
        for task in slice_.children.values():
            task.depends = [self._plan_named(group, phase, str(name)) for name in task.depends]
            if re.fullmatch(r"[0-9]{1,6}", wave := task.details.get("Wave", "")):
                waves[int(wave)].append(task)
        for earlier, later in pairwise(sorted(waves)):
            for task in waves[later]:  # waves run in order, even where a plan does not say what it waits for
                task.depends = task.depends or list(waves[earlier])

    def _plan_named(self, group: PhaseGroup, phase: Phase, name: str) -> "FoundItem | str":
        name = planning_plans.plan_name(self.roadmap.ids.without_code(name))
        if re.fullmatch(r"\d+\.\d+", name) and name not in self.roadmap:
            name = name.replace(".", "-")
        number, plan = self.roadmap.ids.split(name, self.roadmap)
        if plan[:1].isdigit() and number != phase.number:
            homes = [group] if number in group.phases else self.roadmap.homes[number]
            phase = homes[-1].phases[number] if homes else phase
        return phase.tasks.get(key_among(name, phase.number, phase.tasks), name)
