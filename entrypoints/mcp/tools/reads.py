"""Tools that read the project as it stands."""

from contextlib import suppress
from typing import Annotated, Literal

from gsd_journal.domain.core.items import CLOSED
from gsd_journal.engine import Project, Refusal
from gsd_journal.engine.core.as_json import Json
from gsd_journal.engine.plan.status import claimed
from gsd_journal.entrypoints.mcp.arguments import Arguments, Limit, Word
from gsd_journal.entrypoints.mcp.tool import Answer, Call, OfMilestone, tool


def concise(item: Json) -> Json:
    """An item without its blank fields, and with the units in it in outline: whole, they overflow a client's limit."""
    nested = {name: [_outline(each) for each in item[name]] for name in ("slices", "tasks") if name in item}
    return {name: value for name, value in (item | nested).items() if value or name == "priority"}


def _outline(unit: Json) -> Json:
    return concise({name: unit[name] for name in ("id", "title", "status", "depends_on", "tasks") if name in unit})


def _only(item: Json, *names: str) -> Json:
    return {name: item[name] for name in names if item[name]}


def _progress(project: Project) -> Json:
    status = project.status()
    claims = {name: unit["claimed_by"] for name, unit in claimed(status["tree"])}
    return {name: value for name, value in status.items() if name != "tree"} | ({"claims": claims} if claims else {})


@tool("gsd_progress", "gsd_status", effect="reads", commands=["status"])
def progress(call: Call, given: Arguments) -> Answer:
    """The active milestone, slice and task, the phase, the next action and any blockers."""
    return _progress(call.project)


class GetContext(Arguments):
    synonyms = {"id": "unit", "unit_id": "unit"}
    unit: str
    max_tokens: int | None = None


@tool("gsd_context", effect="reads", commands=["context"])
def context(call: Call, given: GetContext) -> Answer:
    """Read before working on a unit (M001/S01/T01, or PROJECT): its plan, the Rules, earlier work and decisions."""
    return call.project.context(given.unit, max_tokens=given.max_tokens).text


class Show(Arguments):
    synonyms = {"unit": "id"}
    id: str


@tool("gsd_show", "gsd_decision_get", "gsd_requirement_get", effect="reads", commands=["show"])
def show(call: Call, given: Show) -> Answer:
    """A unit, decision, requirement or memory, whole; the units in it in outline."""
    return concise(call.project.show(given.id))


@tool("gsd_milestone_status", effect="reads")
def milestone_status(call: Call, given: OfMilestone) -> Answer:
    """A milestone's status, with task counts by slice."""
    project = call.project
    listed = next((each for each in project.milestones.list() if each["id"].lower() == given.unit.lower()), None)
    if listed is None:
        return {"milestoneId": given.unit, "found": False}
    slices = []
    for slice_ in project.show(listed["id"])["slices"]:
        total, done = len(slice_["tasks"]), sum(task["status"] in CLOSED for task in slice_["tasks"])
        counts = {"total": total, "done": done, "pending": total - done}
        slices.append({"id": slice_["id"], "status": slice_["status"], "taskCounts": counts})
    return {
        "milestoneId": listed["id"],
        "title": listed["title"],
        "status": listed["status"],
        "createdAt": listed["created"],
        "completedAt": listed["completed"] or None,
        "sliceCount": len(slices),
        "slices": slices,
    }


class GetRoadmap(Arguments):
    milestone_id: str | None = None


@tool("gsd_roadmap", effect="reads", commands=["milestone list", "slice list", "task list"])
def roadmap(call: Call, given: GetRoadmap) -> Answer:
    """Milestones and their slices; for one milestone, its tasks too."""
    project = call.project
    levels = (project.milestones.list, project.slices.list, project.tasks.list)
    top: Json = {"milestones": []}
    by_address = {"": top}
    for listing in levels if given.milestone_id else levels[:2]:
        for unit in listing(given.milestone_id):
            above, _, label = unit["id"].rpartition("/")
            by_address[unit["id"]] = entry = _outline(unit) | {"id": label}
            by_address.get(above, top).setdefault(f"{unit['kind']}s", []).append(entry)
    return top


class Query(Arguments):
    query: Annotated[Literal["all", "state", "status", "project", "requirements", "milestones"], Word] = "all"


@tool("gsd_query", "gsd_project_snapshot", effect="reads")
def query(call: Call, given: Query) -> Answer:
    """An overview of the project."""
    project = call.project
    found: Json = {
        "state": _progress(project),
        "milestones": [_only(each, "id", "title", "status") for each in project.milestones.list()],
        "requirements": [_only(each, "id", "title", "status", "owner") for each in project.requirements.list()],
        "project": None,
    }
    with suppress(Refusal):  # nobody has described the project yet
        found["project"] = project.documents.read("project")
    wanted = "state" if given.query == "status" else given.query
    return found if wanted == "all" else {wanted: found[wanted]}


@tool("gsd_knowledge", effect="reads", commands=["knowledge list"])
def knowledge(call: Call, given: Arguments) -> Answer:
    """Every Rule, pattern and lesson."""
    found: dict[str, list[Json]] = {"rules": [], "patterns": [], "lessons": []}
    for entry in call.project.knowledge.list():
        found[f"{entry['kind']}s"].append(_only(entry, "id", "text", "details"))
    return found


class ListDecisions(Arguments):
    scope: str = ""
    milestone_id: str = ""
    include_superseded: bool = False
    limit: Limit = 100


@tool("gsd_decision_list", effect="reads", commands=["decision list"])
def decisions(call: Call, given: ListDecisions) -> Answer:
    """The latest decisions that stand."""
    found = [
        concise(each)
        for each in call.project.decisions.list()
        if (given.include_superseded or not each["superseded_by"])
        and given.scope.lower() in ("", each["scope"].lower())
        and given.milestone_id.lower() in f"{each['scope']} {each['when']}".lower()
    ]
    if len(found) > given.limit:
        call.warn(f"These are the last {given.limit} of {len(found)}. Raise limit for more.")
    return found[-given.limit :]


class ListRequirements(Arguments):
    status: Annotated[str, Word] = ""


@tool("gsd_requirement_list", effect="reads", commands=["requirement list"])
def requirements(call: Call, given: ListRequirements) -> Answer:
    """The requirements."""
    return [concise(each) for each in call.project.requirements.list(status=given.status or None)]


@tool("gsd_doctor", effect="reads", commands=["doctor"])
def doctor(call: Call, given: Arguments) -> Answer:
    """Check the journal, the files and git."""
    return [finding._asdict() for finding in call.project.doctor()]


@tool("gsd_project_init", commands=["init"], keeps_prose=False)
def initialise(call: Call, given: Arguments) -> Answer:
    """Start a project here."""
    return f"{'Started a' if call.project.set_up() else 'There is already a'} project in {call.project.root}"
