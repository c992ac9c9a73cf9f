"""What each kind of document adds to the project that is being migrated."""

import re
from collections import defaultdict

from gsd_journal.adapters.importers.model import FileLine, FoundDocument, FoundItem, FoundProject
from gsd_journal.adapters.importers.names import same, usable_label, words
from gsd_journal.adapters.importers.put_off import put_off, set_aside
from gsd_journal.domain.core.items import Decision, Item, Milestone, Requirement, Slice, Task, UnitStatus
from gsd_journal.projections.catalog import STUB
from gsd_journal.projections.documents import plan_reader, register_reader, roadmap_reader, summary_reader
from gsd_journal.projections.markdown import frontmatter
from gsd_journal.projections.markdown.field_values import title_of
from gsd_journal.projections.markdown.markup import normalise
from gsd_journal.projections.markdown.source import Entry, ParsedDocument

_STATUSES: dict[str, UnitStatus] = {status: status for status in ("complete", "skipped", "blocked", "parked")}
_STATUSES["discarded"] = "skipped"


def says_something(document: FoundDocument) -> bool:
    return normalise(document.text).strip() not in ("", STUB.strip())


def read_listing(project: FoundProject, document: FoundDocument) -> None:
    """A milestone's roadmap, or a slice's plan."""
    owner = document.owner
    assert owner
    parsed = (roadmap_reader.roadmap if owner.kind is Milestone else plan_reader.slice_plan)(document.text)
    document.read, document.parsed = True, parsed
    values = parsed.head.values
    owner.learn(values | {"title": title_of(values.get("title", ""), owner.label)} if owner.label.isdigit() else values)
    if parsed.source.generated:
        take_status(owner, parsed.head.values.get("standing", ""), complete=True)
    else:
        _put_off(project, owner, parsed.head.values.get("standing", ""))
    add_entries(project, document, owner, parsed.entries)


def add_entries(project: FoundProject, document: FoundDocument, parent: FoundItem | None, entries: list[Entry]) -> None:
    seen: set[FoundItem] = set()
    for entry in entries:
        if parent and not _is_under(parent, entry.above):
            continue
        place = FileLine(document.source, entry.line + 1)
        unit = project.unit(parent, entry.label, place)
        if unit in seen and not same(unit.fields.get("title", ""), entry.values.get("title", "")):
            twin = FoundItem(unit.kind, unit.label, place, parent)
            unit = project.under(parent).setdefault(f"{unit.label}@{entry.line}", twin)
        seen.add(unit)
        unit.place = place if unit not in document.lines else unit.place
        document.lines.setdefault(unit, entry.line)
        unit.learn(entry.values)
        if entry.values.get("done") and not unit.stated:
            unit.status = "complete"
        take_status(unit, entry.values.get("standing", ""))


def _is_under(parent: FoundItem, above: list[str]) -> bool:
    """Whether a row's address is one in this list. M003 may stand for M003-g1w88x, and 3 for M003."""
    pairs = zip(reversed(above), reversed(parent.address.split("/")), strict=False)
    return all(_number(typed) == _number(label) for typed, label in pairs)


def _number(label: str) -> str:
    return label.lower().partition("-")[0].lstrip("ms0")


def read_overview(project: FoundProject, document: FoundDocument) -> None:
    """The roadmap at the top lists milestones, and in a hand-made project their slices too."""
    parsed = document.parsed = roadmap_reader.overview(document.text)
    add_entries(project, document, None, [entry for entry in parsed.entries if not entry.group])
    for milestone, line in document.lines.items():
        name = re.split(r" [(—–]", milestone.title, maxsplit=1)[0]
        _put_off(project, milestone, "" if parsed.source.generated else parsed.source.lines[line].replace(name, "", 1))
    for entry in parsed.entries:
        if entry.group:
            add_entries(project, document, project.unit(None, entry.group, FileLine(document.source)), [entry])
    document.read = bool(parsed.entries)


def _put_off(project: FoundProject, unit: FoundItem, remarks: str) -> None:
    if unit.kind is Milestone and unit.status != "complete" and (word := put_off(remarks)):
        set_aside(project, unit, word)
        unit.stated = True


def take_status(unit: FoundItem, standing: str, complete: bool = False) -> None:
    """Take a status that is spelt out, such as "Blocked: no key", if a unit of this kind can have it."""
    word, _, reason = standing.partition(":")
    status = _STATUSES.get(word.strip().lower())
    possible = {"complete": complete, "blocked": unit.kind is Task, "parked": unit.parent is None}
    if status and possible.get(status, True):
        unit.status, unit.reason, unit.stated = status, reason.strip(), True


def read_companion(document: FoundDocument) -> None:
    """Any document of a unit other than its listing."""
    unit, role = document.owner, document.role
    if unit is None or not says_something(document):
        return
    if role == "SUMMARY":
        found = summary_reader.summary(document.text)
        unit.report = found.report
        unit.summarised = not found.reopened and (unit.kind is Task or not found.failed)
        unit.learn({"title": title_of(re.sub(r"^(?:Slice|Task|Milestone) ", "", found.title), unit.label)})
    elif (unit.kind, role) in ((Slice, "ASSESSMENT"), (Milestone, "VALIDATION")):
        unit.verdict = summary_reader.verdict(document.text, unit.kind.kind)
    elif (unit.kind, role) == (Task, "PLAN"):
        values = plan_reader.task_plan(document.text).head.values
        if len(values.get("description", "")) > len(unit.fields.get("description", "")):
            unit.fields.pop("description", None)
        unit.learn({name: value for name, value in values.items() if not name.startswith("detail:")})
    elif (unit.kind, role) == (Milestone, "PARKED"):
        unit.reason = frontmatter.read(normalise(document.text)).get("reason")
        unit.status = "parked"
    elif unit.kind is Milestone and (role == "CONTEXT" or "title" not in unit.fields):
        values = roadmap_reader.context(document.text).head.values
        unit.learn({"title": values.get("title", ""), "depends": values["depends"]})
    else:
        return
    document.read = True


def read_decisions(project: FoundProject, document: FoundDocument) -> None:
    parsed = register_reader.decisions(document.text)
    # Where a section and a row share an id the row keeps it, as it does in GSD's database.
    parsed.entries.sort(key=lambda entry: bool(entry.bullet))
    for entry in parsed.entries:
        entry.values.setdefault("choice", entry.values.get("text", ""))
        entry.values["depends"] = [entry.values["amends"]] if "amends" in entry.values else []
    _register(project, document, parsed, Decision)


def read_requirements(project: FoundProject, document: FoundDocument) -> None:
    parsed = register_reader.requirements(document.text)
    traced = {mention.label: mention.values for mention in parsed.mentions}
    for entry in parsed.entries:
        if entry.values.get("text") and not entry.values.get("description"):
            entry.values["description"] = entry.values["text"]
        if not entry.values.get("owner"):
            entry.values["owner"] = traced.get(entry.label, {}).get("owner", "")
    _register(project, document, parsed, Requirement)


def _register(project: FoundProject, document: FoundDocument, parsed: ParsedDocument, kind: type[Item]) -> None:
    records, entries = project.decisions if kind is Decision else project.requirements, parsed.entries
    known: dict[str, list[FoundItem]] = defaultdict(list)
    for each in records:
        known[each.label].append(each)
    read: dict[FoundItem, Entry] = {}
    for entry in entries:
        place, label = FileLine(document.source, entry.line + 1), usable_label(entry.label) if entry.label else ""
        title = entry.values.get("title") or entry.values.get("description") or entry.values.get("choice") or label
        twins = (each for each in known[label] if _repeats(entry, title, each, read.get(each))) if label else iter(())
        if (record := next(twins, None)) is None:
            record = FoundItem(kind, label, place)
            records.append(record)
            known[label].append(record)
            read[record] = entry
        elif record.place.path == document.source:
            project.remark(place, f"{label} repeats line {record.place.line}, so the two are one {kind.kind}.")
        record.learn(entry.values | {"title": title})
        document.lines.setdefault(record, entry.line)
    document.read = bool(entries)
    if entries and document.role and not parsed.source.generated:
        for line in register_reader.unread(parsed):
            project.remark(FileLine(document.source, line + 1), f"This is not a {kind.kind}, and is kept as text.")


def _repeats(entry: Entry, title: str, record: FoundItem, first: Entry | None) -> bool:
    """Whether an entry is a record that has its id. `first` is that record's entry, if this document has it."""
    if first is None:  # an archive has it as it was worded then
        return same(record.title, title)
    # A section and a row may word one record differently, but two of a kind that differ are two records.
    names = ("choice", "description") if bool(first.bullet) == bool(entry.bullet) else ()
    agreeing = (same(first.values.get(name, ""), entry.values.get(name, "")) for name in names)
    return words(record.title) == words(title) and all(agreeing)
