"""Backlog.md: a markdown file for each task, milestone and decision."""

import re
from functools import partial
from pathlib import Path

from gsd_journal.adapters.disk import files
from gsd_journal.adapters.importers import load_folder
from gsd_journal.adapters.importers.model import FileLine, FoundItem
from gsd_journal.adapters.importers.names import natural, unpadded
from gsd_journal.adapters.importers.trackers import backlog_file
from gsd_journal.adapters.importers.trackers.backlog_file import Page
from gsd_journal.adapters.importers.trackers.entries import (
    STATUS,
    Entry,
    Tracker,
    meaning,
    set_criteria,
    text_of,
    texts_of,
)
from gsd_journal.adapters.importers.trackers.json_rows import Row
from gsd_journal.adapters.importers.trackers.locations import BACKLOG_SETTINGS
from gsd_journal.domain.core.items import Decision, Milestone, Slice
from gsd_journal.projections.markdown import frontmatter
from gsd_journal.projections.markdown.markup import normalise

OLD_ID = "Old id"
"""The heading under which a decision keeps it."""
_TASKS = ("tasks/", "completed/", "drafts/", "archive/tasks/", "archive/drafts/")
_MILESTONES, _DECISIONS = ("milestones/", "archive/milestones/"), ("decisions/",)


def read(folder: Path, shown: str) -> Tracker:
    settings = _settings(folder)
    loaded = load_folder.load(folder, wanted=_is_wanted)
    tracker = Tracker(key=partial(_key, (settings.take("task_prefix") or "task").casefold()))
    tracker.left = [f"{shown}/{path}" for path in (*loaded.others, *loaded.links)]
    tracker.remarks += loaded.remarks(shown)

    def pages(folders: tuple[str, ...]) -> list[tuple[str, Page]]:
        found = []
        for top in folders:
            paths = sorted((path for path in loaded.texts if path.lower().startswith(top)), key=natural)
            parsed = [backlog_file.read(loaded.texts[path], f"{shown}/{path}") for path in paths]
            found += [(top, page) for page in sorted(parsed, key=_ordinal) if page.id]
            if unread := [page.place.path for page in parsed if not page.id]:
                tracker.left += unread
                more = f" So are {len(unread) - 1:,} more in {top}" if unread[1:] else ""
                tracker.remark(FileLine(unread[0], 1), f"Left out, as it has no frontmatter with an id.{more}")
        return found

    milestones: dict[str, Entry] = {}
    wanted: set[Entry | None] = set()
    for top, page in pages(_MILESTONES):
        milestone = _milestone(page, page.place.path if page.id.casefold() in milestones else page.id)
        wanted |= set() if top.startswith("archive/") else {milestone}
        for name in (page.id, page.id.lower().removeprefix("m-"), milestone.title):
            milestones.setdefault(name.casefold(), milestone)
    statuses = texts_of(settings.get("statuses")) or ["Done"]
    for top, page in pages(_TASKS):
        name, task = text_of(page.fields.get("milestone")), tracker.add(_task(page, top, statuses))
        if name:
            named = Entry(name.casefold(), name, task.place, tracked=False, least=Milestone)
            task.parent = milestones.setdefault(name.casefold(), named)
    _nest(tracker)
    wanted |= {task.parent for task in tracker.entries}
    tracker.entries[:0] = (each for each in dict.fromkeys(milestones.values()) if each in wanted)
    tracker.decisions = [_decision(page) for _, page in pages(_DECISIONS)]
    return tracker


def _is_wanted(path: str) -> bool:
    return path.lower().startswith((*_TASKS, *_MILESTONES, *_DECISIONS)) and not path.lower().endswith("/readme.md")


def _settings(folder: Path) -> Row:
    found = (path for path in (folder / "config.yml", folder.parent / BACKLOG_SETTINGS) if files.is_file(path))
    text = next((normalise(load_folder.read(path)) for path in found), "")
    text = f"---\n{text.removeprefix('---')}\n---\n"
    return backlog_file.fields_of(text, frontmatter.read(text))


def _key(prefix: str, id: str) -> str:
    """`BACK-12.01`, `task-12.1` and `12.1` are one, since a project may have changed its prefix."""
    return unpadded(id.casefold().removeprefix(f"{prefix}-").removeprefix("task-"))


def _ordinal(page: Page) -> float:
    """The order that people gave by dragging cards comes first."""
    typed = text_of(page.fields.get("ordinal"))
    return float(typed) if re.fullmatch(r"-?\d+(\.\d+)?", typed) else float("inf")


def _task(page: Page, folder: str, statuses: list[str]) -> Entry:
    fields, sections = page.fields, page.sections
    task = Entry(page.id, fields.take("title"), page.place, comments=page.comments, remarks=page.remarks)
    word = fields.take("status")
    is_last = word.casefold() == statuses[-1].casefold()
    if folder == "completed/" and meaning(word) != "skipped":
        task.status = "complete"
    elif is_last and not meaning(word) and "complete" not in map(meaning, statuses):
        task.status = "complete"
        task.shared_remarks.append(f"“{word[:40]}” is complete, as it is the last of the project's statuses")
    elif folder.startswith("archive/") and meaning(word) not in ("complete", "skipped"):
        task.set_aside("skipped", "was archived")
        task.keep(STATUS, word)
        task.shared_remarks.append("Skipped, as they were archived unfinished")
    else:
        task.stand(word)
    if folder == "drafts/":
        task.set_aside("parked", "was a draft")
    if folder == "tasks/" and task.closed != is_last:
        theirs = "done" if is_last else "open"
        task.shared_remarks.append(f"“{word[:40]}” is {task.status}, though Backlog.md takes it for {theirs}")
    assignee, *others = texts_of(fields.pop("assignee", None)) or [""]
    task.values = {
        "description": backlog_file.take(sections, "", "description"),
        "priority": fields.take("priority"),
        "assignee": assignee,
        "labels": texts_of(fields.pop("labels", None)),
    }
    set_criteria(task, backlog_file.take(sections, "acceptance criteria"))
    task.created = fields.take("created_date")
    task.finished, task.summary = fields.take("completed_date"), backlog_file.take(sections, "final summary")
    task.depends_ids = texts_of(fields.pop("dependencies", None))
    task.parent_ids = texts_of(fields.take("parent_task_id", "parent"))
    task.least = Slice if text_of(fields.get("type")).lower() == "epic" else task.least
    task.keep("Also assigned to", others)
    task.keep_all({name: value for name, value in fields.items() if name != "ordinal"})
    for heading, text in sections.items():
        task.keep(heading, text)
    return task


def _nest(tracker: Tracker) -> None:
    """A task that names no parent may have one by its dotted id, or be listed among another's subtasks."""
    by_key = {tracker.key(task.id): task for task in reversed(tracker.entries)}
    for task in tracker.entries:
        if not task.parent_ids and (parent := by_key.get(tracker.key(task.id).rpartition(".")[0])):
            task.parent_ids.append(parent.id)
    for task in tracker.entries:
        for child in filter(None, (by_key.get(tracker.key(id)) for id in texts_of(task.details.get("Subtasks")))):
            child.parent_ids = child.parent_ids or [task.id]


def _milestone(page: Page, id: str) -> Entry:
    milestone = Entry(id, page.fields.take("title"), page.place, tracked=False, least=Milestone)
    milestone.values["description"] = backlog_file.take(page.sections, "", "description")
    milestone.keep_all(page.fields | page.sections)
    return milestone


def _decision(page: Page) -> FoundItem:
    decision, sections = FoundItem(Decision, "", page.place), page.sections
    status = page.fields.take("status")
    standing = f" ({status})" if status.lower() not in ("", "accepted") else ""
    choice, rationale = backlog_file.take(sections, "decision"), backlog_file.take(sections, "", "context")
    title = f"{page.fields.take('title') or page.id}{standing}"
    decision.learn({"title": title, "choice": choice, "rationale": rationale, "when": page.fields.take("date")})
    decision.learn({f"detail:{heading}": text for heading, text in {**sections, OLD_ID: page.id}.items()})
    return decision
