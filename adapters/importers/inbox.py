"""What GSD kept for later: todos, notes, seeds, captures and the backlog. What is open goes to the inbox."""

import re
from collections.abc import Mapping

from gsd_journal.adapters.importers import by_document
from gsd_journal.adapters.importers.model import FileLine, FoundDocument, FoundItem, FoundProject
from gsd_journal.adapters.importers.quick_work import add, title_from
from gsd_journal.adapters.importers.rows import rows
from gsd_journal.domain.core.items import UnitStatus
from gsd_journal.projections.markdown import frontmatter, wrapping
from gsd_journal.projections.markdown.markup import plain
from gsd_journal.projections.markdown.source import Entry, Source, key
from gsd_journal.projections.markdown.unit_list import FIELD

_FILE = re.compile(r"(?i)(todos|notes|seeds)/(?:([^/]+)/)?(?:.+/)?(?!(?:README|INDEX|TEMPLATE)\.md)([^/]+)\.md")
_SEED = re.compile(r"(?i)SEED-\d++")
_LISTS = {"BACKLOG.MD": "backlog", "TODO.MD": "todo", "TODOS.MD": "todo"}
_ITEM = re.compile(r"[\s\d.)*+•>-]*+(?:\[.?\]|[^\x00-\x7f]++)\s*+(?:(999\.\d++) [—–-] )?|")
_NOTE = re.compile(r" \((added|promoted) (\d{4}-\d\d-\d\d)\)$")
_CLOSED: dict[str, UnitStatus] = {
    **dict.fromkeys(("done", "complete", "completed", "resolved", "closed", "implemented", "shipped"), "complete"),
    **dict.fromkeys(("cancelled", "canceled", "dropped", "rejected", "wontfix", "obsolete", "superseded"), "skipped"),
    **dict.fromkeys(("archive", "archived", "promoted"), "skipped"),
}
_PRIORITIES = {"critical": "0", "high": "1", "medium": "2", "low": "3"} | {f"p{n}": str(n) for n in range(5)}
_CAPTURED = (
    "text",
    "captured",
    "status",
    "classification",
    "resolution",
    "rationale",
    "resolved",
    "milestone",
    "executed",
)
_NO_WORK = ("note", "stop", "backtrack")
"""What triage calls a capture that asks for nothing to be built."""


def read(project: FoundProject, documents: Mapping[str, FoundDocument]) -> None:
    for path, document in documents.items():
        if not by_document.says_something(document):
            continue
        if found := _FILE.fullmatch(path):
            _file(project, document, found[1].lower(), (found[2] or "").lower(), found[3])
        elif path.upper() == "CAPTURES.MD":
            _captures(project, document)
        elif noun := _LISTS.get(path.upper()):
            _checklist(project, document, noun, Source(document.text))


def _file(project: FoundProject, document: FoundDocument, kind: str, folder: str, name: str) -> None:
    source = Source(document.text)
    front, seed = source.front, _SEED.match(name)
    # People keep other writing in those folders too, and a note that was promoted has become a todo.
    if (kind == "notes" and front.get("promoted").lower() != "false") or (kind == "seeds" and not (seed or front.end)):
        return
    created = frontmatter.moment(front.get("created", "date", "planted")) or frontmatter.moment(name[:10])
    task = add(project, FileLine(document.source), seed[0].upper() if seed else name, created)
    text = source.text[front.end :].strip()
    heading = next((plain(each.text) for each in source.headings if each.level == 1), "")
    opening = "" if text.startswith("#") else text
    title = front.get("title") or re.sub(r"(?i)^(?:SEED-\d++|todo): *+", "", heading) or opening
    task.learn({"title": title_from(title or name.replace("-", " ")), "description": text})
    files = [re.sub(r":\d[\d,-]*+$", "", each.split()[0]) for each in front.values.get("files", ()) if each.strip()]
    task.learn({"files": files, "priority": _PRIORITIES.get(front.get("priority").lower(), "")})
    task.learn({"detail:Area": front.get("area"), "detail:Trigger": front.get("trigger_when")})
    word = folder if folder in _CLOSED else front.get("status").lower()
    _settle(task, _CLOSED.get(word, "parked"), word, front.get("completed", "completed_at", "resolved"))
    document.read = True


def _settle(task: FoundItem, status: UnitStatus, why: str, when: str = "") -> None:
    task.status = status
    if status == "complete":
        task.report = {"at": frontmatter.moment(when)}
    elif status == "skipped":
        task.reason = why


def _captures(project: FoundProject, document: FoundDocument) -> None:
    source = Source(document.text)
    ends = [*(heading.line for heading in source.headings[1:]), len(source.lines)]
    before = len(project.quick)
    for heading, stop in zip(source.headings, ends, strict=False):
        said = _fields(source, heading.line, stop)
        if "text" not in said:
            continue
        place = FileLine(document.source, heading.line + 1)
        task = add(project, place, plain(heading.text)[:80], frontmatter.moment(said.get("captured", "")))
        task.learn({"title": title_from(said["text"]), "description": said["text"]})
        task.learn(
            {f"detail:{name.title()}": said.get(name, "") for name in ("classification", "resolution", "rationale")}
        )
        when = said.get("executed") or said.get("resolved", "")
        _settle(task, _outcome(said), said.get("resolution") or said.get("classification", ""), when)
        if task.status == "complete":
            task.report["summary"] = said.get("resolution", "")
        document.read = True
    if len(project.quick) == before:
        _checklist(project, document, "capture", source)


def _fields(source: Source, first: int, stop: int) -> dict[str, str]:
    """A capture's fields. Its text is as it was typed, so that goes on until the next field."""
    named = ((n, FIELD.match(source.lines[n])) for n in range(first + 1, stop) if n not in source.literal)
    starts = [(n, found) for n, found in named if found and found[1] and key(found[2]) in _CAPTURED]
    said: dict[str, str] = {}
    for (number, found), end in zip(starts, [*(n for n, _ in starts[1:]), stop], strict=False):
        text = source.text[source.starts[number] + found.end() : source.end_of(source.last_filled(number, end))].strip()
        if text:
            said.setdefault(key(found[2]), text)
    return said


def _outcome(said: Mapping[str, str]) -> UnitStatus:
    """To GSD "resolved" means triaged. What triage put off, or has not carried out, is still to be done."""
    triage, status = key(said.get("classification", "")), key(said.get("status", "").partition("\n")[0])
    if status not in _CLOSED or triage == "defer":
        return "parked"
    if triage in _NO_WORK:
        return "skipped"
    return "parked" if triage and status == "resolved" and "executed" not in said else _CLOSED[status]


def _checklist(project: FoundProject, document: FoundDocument, noun: str, source: Source) -> None:
    boxes = (row for row in rows(source) if row.shape == "box" and not row.nested and row.text)
    for count, row in enumerate(boxes, 1):
        entry, line = Entry(row.line, 0, 0), source.lines[row.line]
        lead = _ITEM.match(line)
        assert lead
        wrapping.take(source, entry, "title", row.line, lead.end())
        text = entry.values["title"]
        note = _NOTE.search(text[-40:])
        text = text.removesuffix(note[0]) if note else text
        day = frontmatter.moment(note[2]) if note else ""
        name = f"{noun}-{lead[1] or count}"
        task = add(project, FileLine(document.source, row.line + 1), name, day if row.open else "")
        task.learn({"title": title_from(text) or name, "description": text})
        why = "promoted to the roadmap" if note and note[1] == "promoted" else "struck through" if "~~" in line else ""
        _settle(task, "parked" if row.open else "skipped" if why else "complete", why)
        document.read = True
