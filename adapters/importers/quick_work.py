"""GSD's quick tasks: the folders under `quick/`, the table of them in STATE.md, and a QUICK.md."""

import re
from collections import defaultdict
from collections.abc import Mapping

from gsd_journal.adapters.importers import by_document
from gsd_journal.adapters.importers.gsd_v1 import planning_plans
from gsd_journal.adapters.importers.model import FileLine, FoundDocument, FoundItem, FoundProject
from gsd_journal.adapters.importers.names import unpadded
from gsd_journal.domain.core.items import Source as Origin
from gsd_journal.domain.core.items import Task
from gsd_journal.projections.documents import quick_reader, summary_reader
from gsd_journal.projections.markdown import frontmatter
from gsd_journal.projections.markdown.markup import normalise
from gsd_journal.projections.markdown.source import Source, columns_of, key

_FILE = re.compile(r"(?i)(?:milestones/[^/]+[-/])?quick/(?:([^/]+)/)?([^/]+)\.md")
_ID = re.compile(r"(\d{6}-[0-9a-z]{3}|\d{1,6})(?:-|$)")
_HEADING = re.compile(r"(?i)^(?:phase )?quick\b[^:：—]{0,40}(?:[:：]|—) *+| summary$")
_DATE = re.compile(r"^\*\*(?:Date|Completed):\*\* *+(.+)", re.MULTILINE)
_FAST = re.compile(r"\| *+(\d{4}-\d\d-\d\d) *+\| *+fast *+\|([^|]*+)\|")
_COLUMNS = {
    **dict.fromkeys(("#", "id"), "id"),
    **dict.fromkeys(("description", "task", "title", "name"), "title"),
    **{name: name for name in ("date", "commit", "status", "directory")},
}


def add(project: FoundProject, place: FileLine, name: str, created: str = "") -> FoundItem:
    """`name` is what a person knows it by in GSD."""
    task = FoundItem(Task, "", place, source=Origin(tool="gsd", id=name), created=created)
    project.quick.append(task)
    return task


def title_from(text: str) -> str:
    """The first line of a text that has no title, cut at a word if it is long."""
    line = " ".join(text.strip().partition("\n")[0].split())
    return line if len(line) <= 120 else f"{line[:120].rpartition(' ')[0] or line[:119]}…"


def read(project: FoundProject, documents: Mapping[str, FoundDocument]) -> None:
    """`documents` are by their path in the folder, or in one of its workstreams."""
    folders: dict[str, dict[str, FoundDocument]] = defaultdict(dict)
    for path, document in documents.items():
        if (found := _FILE.fullmatch(path)) and (found[1] or found[2].upper() not in ("README", "INDEX")):
            folders[found[1] or re.sub(r"(?i)-(?:PLAN|SUMMARY)$", "", found[2])][found[2]] = document
    tasks = {name: _folder(project, name, folders[name]) for name in sorted(folders, key=_age)}
    for path, document in documents.items():
        if path.upper() == "STATE.MD":
            _table(project, document, tasks)
        elif path.upper() == "QUICK.MD":
            _list(project, document)
    for task in tasks.values():
        if task.status == "pending" and task.source:
            project.remark(task.place, f"Quick task {task.source['id']} has a plan and no summary: open.")


def _age(name: str) -> tuple[int, str]:
    """Numbers in their order. What follows a day counts the time in base 36, and so sorts as text."""
    return len(name.partition("-")[0]), name


def _name(typed: str) -> str:
    """A number alone would be no id beside those of other things."""
    return f"quick-{unpadded(typed)}" if typed.isdecimal() else typed


def _day(name: str) -> str:
    """Newer ids begin with the day, as in 260326-uwc."""
    day = re.match(r"(?:20)?(\d\d)-?(\d\d)-?(\d\d)-", name)
    return frontmatter.moment(f"20{day[1]}-{day[2]}-{day[3]}") if day else ""


def _folder(project: FoundProject, name: str, files: dict[str, FoundDocument]) -> FoundItem:
    named = None if re.match(r"\d{4}-\d\d-\d\d", name) else _ID.match(name)
    plan = next((each for file, each in files.items() if planning_plans.is_plan(file, each.text)), None)
    summary = next((each for file, each in files.items() if file.upper().endswith("SUMMARY")), None)
    first = plan or summary or next(iter(files.values()))
    task = add(project, FileLine(first.source), _name(named[1]) if named else name, _day(name))
    task.status, first.read = "pending" if plan else "parked", True
    if plan:
        values = planning_plans.values_of(plan.text)
        task.learn(
            {"title": title_from(str(values["title"]))} | {name: values[name] for name in ("description", "files")}
        )
    if summary and by_document.says_something(summary):
        found, dated = summary_reader.summary(summary.text), _DATE.search(summary.text)
        task.status, task.report, summary.read = "complete", found.report, True
        task.report["at"] = task.report["at"] or (frontmatter.moment(dated[1]) if dated else "")
        task.learn({"title": title_from(_HEADING.sub("", found.title))})
    text = normalise(first.text)
    slug = name[named.end() if named else 0 :].replace("-", " ").capitalize()
    task.learn({"title": slug or f"Quick task {name}", "description": text[frontmatter.read(text).end :].strip()})
    return task


def _table(project: FoundProject, state: FoundDocument, tasks: Mapping[str, FoundItem]) -> None:
    """A row is a finished task, whether or not its folder is still there. Its words are the person's own."""
    source = Source(state.text)
    within = [range(each.line, stop) for each, stop in source.sections() if key(each.text).startswith("quick tasks")]
    unclaimed = dict(tasks)
    for table in source.tables():
        columns = columns_of(table, _COLUMNS)
        for number in table.rows if "title" in columns and any(table.line in each for each in within) else ():
            cells = source.row(number, columns, columns.index("title")).values
            if cells.get("title") and not _FAST.match(source.lines[number]):
                _row(project, FileLine(state.source, number + 1), cells, unclaimed)
    for number, line in enumerate(source.lines):  # GSD appends these to the file, wherever its table stands
        if (fast := _FAST.match(line)) and number not in source.literal and fast[2].strip():
            cells = {"id": f"fast-{fast[1]}", "date": fast[1], "title": fast[2].strip()}
            _row(project, FileLine(state.source, number + 1), cells, {})


def _row(project: FoundProject, place: FileLine, cells: Mapping[str, str], unclaimed: dict[str, FoundItem]) -> None:
    name, day = _name(cells.get("id", "").strip("*`")), frontmatter.moment(cells.get("date", ""))
    linked = (each for each in re.split(r"[\s/\[\]()`]", cells.get("directory", "")) if each in unclaimed)
    namesakes = (each for each, task in unclaimed.items() if task.source and task.source["id"] == name)
    folder = next(linked, None) or next(namesakes, None)
    task = (
        unclaimed.pop(folder) if folder else add(project, place, name or f"quick-{cells.get('date', '')}", _day(name))
    )
    task.fields["title"] = title_from(cells["title"])
    task.learn({"description": cells["title"], "detail:Commit": cells.get("commit", "")})
    task.created = task.created or day
    if not re.search(r"(?i)progress|pending|planned|open|blocked", cells.get("status", "")):
        task.status = "complete"
        task.report["at"] = task.report.get("at") or day


def _list(project: FoundProject, document: FoundDocument) -> None:
    for entry in quick_reader.quick_tasks(quick_reader.with_ids(normalise(document.text), 0)).entries:
        task = add(project, FileLine(document.source, entry.line + 1), f"quick-{entry.label}")
        task.learn(entry.values | {"depends": []})
        task.status = "complete" if entry.values.get("done") else "pending"
        by_document.take_status(task, entry.values.get("standing", ""))
        document.read = True
    if document.path == "QUICK.md":
        project.remark(FileLine(document.source), "This stays as it is, so quick tasks are listed in .gsd/QUICK+.md.")
