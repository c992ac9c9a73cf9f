"""From a tracker's files to the plan that a migration shows and carries out."""

from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

from gsd_journal.adapters.importers.judgement_calls import drop_cycles, identify
from gsd_journal.adapters.importers.model import FileLine, FoundDocument, FoundItem, FoundProject
from gsd_journal.adapters.importers.trackers import backlog, beads, contents, links, speckit, taskmaster, waits
from gsd_journal.adapters.importers.trackers.drift import Drift, Lookup
from gsd_journal.adapters.importers.trackers.entries import Entry, Tracker
from gsd_journal.adapters.importers.trackers.known import Known
from gsd_journal.adapters.importers.trackers.locations import Location, ToolName
from gsd_journal.adapters.importers.trackers.placing import Placing
from gsd_journal.domain.core.items import Document, Source, Task
from gsd_journal.domain.core.state import State

READERS: dict[ToolName, Callable[[Path, str], Tracker]] = {
    "beads": beads.read,
    "backlog": backlog.read,
    "taskmaster": taskmaster.read,
    "speckit": speckit.read,
}


def convert(
    tracker: Tracker, location: Location, source: str, shown: str, state: State | None, as_migrated: Lookup
) -> FoundProject:
    """`source` is its name in the journal, and `state` the project that it joins, if there is one."""
    project = FoundProject(remarks=tracker.remarks, decisions=tracker.decisions)
    links.resolve(tracker)
    known = Known(state, source, tracker)
    placing = Placing(project, known, location.title)
    placing.place(tracker.entries)
    homes = placing.homes
    for entry in (each for each in placing.new if each.tracked):
        homes[entry].source = Source(tool=location.tool, id=entry.id)
    waits.connect(tracker.entries, homes)
    entries = {home: entry for entry, home in homes.items()}
    identify({each: each.details[backlog.OLD_ID].casefold() for each in project.decisions}, "decision", source, state)
    for entry in (each for each, home in homes.items() if home.present):
        entry.remarks, entry.shared_remarks = [], []  # which were made when it came
    if state:
        own = {entry: homes[entry] for entry in tracker.entries if entry in homes}
        Drift(state, as_migrated, own, location.title).point_out(project, known, FileLine(shown))
    for unit, other in drop_cycles(project):
        if unit in entries:
            links.keep_as_text(entries[unit], entries.get(other, other).name, "which makes a cycle")
    for entry in reversed(placing.new):
        _fill(homes[entry], entry, location.title)
    for entry, home in homes.items():
        held = known.units[entry].comments.values() if entry in known.units else ()
        home.comments = contents.new_comments(entry, location.tool, held)
        for role, (path, text) in entry.documents.items():
            if text.strip() and not (state and state.named(Document, role, home.uid, gone=True)):
                project.documents.append(FoundDocument(path, text, role=role, owner=home, read=True))
    _remark(project, homes)
    return project


def _fill(found: FoundItem, entry: Entry, tool: str) -> None:
    """What is in it has been filled already."""
    contents.fill(found, entry, tool)
    if entry.groups and found.status == "complete":
        found.report["at"] = max(child.report.get("at", "") for child in found.children.values())
    if found.status in ("parked", "blocked"):
        entry.shared_remarks.append(f"{found.status.title()}, and so not offered ({found.reason})")
    elif found.closed or entry.groups:
        return
    elif assignee := found.fields.get("assignee"):
        entry.shared_remarks.append(f"Assigned to {assignee[:60]}, and so offered only to the actor of that name")
    elif found.kind is not Task:
        offered = (
            "what is in them, and then closing them" if found.children else "planning them, a discussion at a time"
        )
        entry.shared_remarks.append(f"They become {found.kind.kind}s, so the work that is offered is {offered}")


def _remark(project: FoundProject, homes: dict[Entry, FoundItem]) -> None:
    sharing: dict[str, list[Entry]] = defaultdict(list)
    for entry in homes:
        for message in entry.remarks:
            project.remark(entry.place, f"{entry.name} {message}")
        for message in dict.fromkeys(entry.shared_remarks):
            sharing[message].append(entry)
    for message, entries in sharing.items():
        project.remark(entries[0].place, f"{message}: {', '.join(entry.name for entry in entries)}")
