"""Tools for the work beside the plan: quick tasks, the inbox, notes, lists, and reshaping."""

from typing import Annotated, Any

from gsd_journal.domain.core.items import Task
from gsd_journal.entrypoints.mcp.arguments import Arguments, Ids, Limit, Prose, Strings, Word, spell, with_fields
from gsd_journal.entrypoints.mcp.tool import Answer, Call, tool

_LISTED = ("id", "title", "status", "assignee", "labels", "claimed_by", "depends_on", "origin")


@with_fields(Task)
class Quick(Arguments):
    synonyms = {"depends": "depends_on"}
    title: str
    depends_on: Ids = []


@tool("gsd_quick", commands=["quick"])
def quick(call: Call, given: Quick) -> Answer:
    """Add a task that belongs to no slice, such as a small fix. Complete it with its id as taskId."""
    name = call.project.tasks.quick(given.title, depends_on=given.depends_on, once=True, **given.declared(Task))
    return f"Added {name}"


@with_fields(Task)
class Capture(Arguments):
    synonyms = {"title": "text", "unit": "origin", "from": "origin"}
    unlisted = ("origin", *(each.parameter for each in Task.declared), "expectedOutput")
    text: Prose
    origin: str | None = None


@tool("gsd_capture", commands=["capture"])
def capture(call: Call, given: Capture) -> Answer:
    """Put a bug or an idea in the inbox, and go on."""
    return f"Captured {call.project.tasks.capture(given.text, origin=given.origin, once=True, **given.declared(Task))}"


class Note(Arguments):
    synonyms = {"unit": "id", "note": "text"}
    id: str
    text: Prose


@tool("gsd_note", commands=["note"])
def note(call: Call, given: Note) -> Answer:
    """Leave a note on a unit, decision or requirement."""
    project, text = call.project, "\n\n".join(filter(None, (given.text.strip(), spell(given.prose()))))
    item = project.show(given.id)
    repeated = any((last["actor"], last["text"]) == (project.actor, text) for last in item.get("comments", [])[-1:])
    return f"Noted on {item['id'] if repeated else project.note(given.id, text)}"


class ListTasks(Arguments):
    synonyms = {"unit": "scope", "milestone_id": "scope", "label": "labels"}
    scope: str | None = None
    status: Annotated[str, Word] | None = None
    assignee: str | None = None
    labels: Strings = []
    priority: str | None = None
    ready: bool = False
    waiting: bool = False
    quick: bool = False
    limit: Limit = 100


@tool("gsd_task_list", effect="reads", commands=["task list"])
def list_tasks(call: Call, given: ListTasks) -> Answer:
    """Tasks, with their owners and claims. The inbox is those that are quick and parked."""
    filters = given.model_dump(include=ListTasks.model_fields.keys() - {"scope", "limit"})
    found = call.project.tasks.list(given.scope, **filters)
    if len(found) > given.limit:
        call.warn(f"These are the first {given.limit} of {len(found)}. Raise limit for more.")
    return [
        {name: task[name] for name in _LISTED if task[name]} | {"priority": task["priority"]}
        for task in found[: given.limit]
    ]


@tool("gsd_inbox", "gsd_captures", effect="reads", commands=["inbox"])
def inbox(call: Call, given: Arguments) -> Answer:
    """What has been captured. Settle each with gsd_move, or gsd_task_action (unpark or skip)."""
    return list_tasks(call, ListTasks(status="parked", quick=True))


@with_fields(Task)
class EditTask(Arguments):
    synonyms = {"id": "unit", "task_id": "unit"}
    unit: str
    title: str | None = None
    depends_on: Ids = []
    remove_depends_on: Ids = []


@tool("gsd_task_edit", commands=["task edit"])
def edit_task(call: Call, given: EditTask) -> Answer:
    """Change a task, planned or quick. A list replaces the old one."""
    links: dict[str, Any] = {"depends_on": given.depends_on, "remove_depends_on": given.remove_depends_on}
    return f"Edited {call.project.tasks.edit(given.unit, title=given.title, **links, **given.declared(Task))}"


class Move(Arguments):
    synonyms = {"id": "unit", "parent": "to"}
    unit: str
    to: str | None = None
    before: str | None = None


@tool("gsd_move", commands=["move"], keeps_prose=False)
def move(call: Call, given: Move) -> Answer:
    """Move a task to a slice, quick or inbox, or a slice to a milestone; or a unit before a sibling."""
    return f"It is now {call.project.move(given.unit, to=given.to, before=given.before)}"


class Split(Arguments):
    synonyms = {"id": "unit", "task_id": "unit"}
    unit: str
    titles: Strings


@tool("gsd_task_split", commands=["task split"], keeps_prose=False)
def split(call: Call, given: Split) -> Answer:
    """Split a task into parts with these titles. What waited for it waits for them all."""
    project = call.project
    if whole := (task := project.show(given.unit))["details"].get("Part of"):
        beside = project.tasks.list(task["id"].rpartition("/")[0] or None, quick="/" not in task["id"])
        parts = {each["title"] for each in beside if each["details"].get("Part of") == whole}
        if [task["title"]] == given.titles[:1] and parts.issuperset(given.titles):
            return f"{task['id']} is split already."
    return f"Split into {', '.join(project.tasks.split(given.unit, given.titles))}"
