"""task-master: `tasks.json`, with the tasks of each tag and their subtasks."""

import re
from pathlib import Path

from gsd_journal.adapters.importers.model import FileLine
from gsd_journal.adapters.importers.trackers import json_rows
from gsd_journal.adapters.importers.trackers.entries import Entry, OldComment, Tracker, set_criteria, text_of, texts_of
from gsd_journal.adapters.importers.trackers.json_rows import Row
from gsd_journal.domain.core.errors import Invalid
from gsd_journal.domain.core.items import Milestone

_USUAL_TAG = "master"
_PROGRESS = re.compile(r"</?info added on ([^<>\n]{1,60})>")


def read(path: Path, shown: str) -> Tracker:
    tracker, whole = Tracker(), json_rows.decode(json_rows.text_in(path), FileLine(shown, 1))
    if not isinstance(whole, Row):
        raise Invalid(f"{shown}, line 1: this is not task-master's, which is an object of tags or of tasks.")
    tags = {text_of(name): value for name, value in whole.items() if isinstance(value, Row) and "tasks" in value}
    if isinstance(whole.get("tasks"), list):  # as before there were tags
        tags = {_USUAL_TAG: whole} | tags if _USUAL_TAG not in tags else tags | {"untagged": whole}
    for name in (name for name in whole if text_of(name) not in (*tags, "tasks", "meta", "metadata")):
        tracker.remark(
            getattr(whole[name], "place", whole.place), f"Left out, as it has no list of tasks: {text_of(name)[:60]}"
        )
    for name, tag in tags.items():
        tasks, group, scope = json_rows.rows(tag["tasks"], tag.place, "tasks"), None, ""
        if name != _USUAL_TAG and tasks:
            group, scope = tracker.add(Entry(name, name, tag.place, tracked=False, least=Milestone)), f"{name}/"
            about = tag.get("metadata")
            group.values["description"] = about.take("description") if isinstance(about, Row) else ""
            group.shared_remarks.append("task-master offers one tag's work at a time, while gsd offers these too")
        for position, row in enumerate(tasks, 1):
            _task(tracker, row, scope, row.take("id") or f"#{position}").parent = group
    return tracker


def _task(tracker: Tracker, row: Row, scope: str, number: str) -> Entry:
    subtasks = _subtasks(row)
    depends = [scope + each for each in texts_of(row.pop("dependencies", None))]
    task = tracker.add(_entry(row, scope + number, depends))
    if "Subtasks" in task.details:
        task.remarks.append("has subtasks that are only words: kept as text.")
    ids = [each.take("id") or f"#{position}" for position, each in enumerate(subtasks, 1)]
    siblings = set(ids)

    def address(name: str) -> str:
        """A subtask's dependency is a whole address, a sibling's number or, from 100 on, a task's."""
        sibling = "." not in name and (name in siblings or len(name) < 3)
        return f"{number}.{name}" if sibling else name

    for id, each in zip(ids, subtasks, strict=True):
        for name in ("parent_task_id", "parent_id"):
            each.pop(name, None)
        own = id if id.startswith(f"{number}.") else f"{number}.{id}"
        each["dependencies"] = [address(name) for name in texts_of(each.get("dependencies"))]
        each["priority"] = each.get("priority") or task.values["priority"]
        _task(tracker, each, scope, own).parent = task
    return task


def _subtasks(row: Row) -> list[Row]:
    """A model may have written one as its title alone, which then stays in the row."""
    listed = row.pop("subtasks", None)
    every = listed if isinstance(listed, list) else [listed]
    row["subtasks"] = [each for each in every if each and not isinstance(each, Row)]
    return [each.tidied() for each in every if isinstance(each, Row)]


def _entry(row: Row, id: str, depends: list[str]) -> Entry:
    entry = Entry(id, row.take("title"), row.place, depends_ids=depends, created=row.take("created_at"))
    entry.finished = row.take("completed_at")
    entry.stand(row.take("status"))
    entry.values = {
        "description": row.take("description"),
        "priority": row.take("priority"),
        "assignee": row.take("assignee"),
        "labels": texts_of(row.pop("tags", None)) + texts_of(row.pop("labels", None)),
    }
    set_criteria(entry, row.pop("acceptance_criteria", None))
    details, *parts = _PROGRESS.split(text_of(row.pop("details", None)))
    entry.keep("Details", details)
    for index in range(0, len(parts), 2):
        if index % 4 == 0:
            entry.comments.append(OldComment("", parts[index], parts[index + 1]))
        else:
            entry.keep("Details", parts[index + 1])
    entry.keep_all(row)
    return entry
