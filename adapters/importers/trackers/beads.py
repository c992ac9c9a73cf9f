"""beads: one issue to each line of `.beads/issues.jsonl`."""

from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from gsd_journal.adapters.disk import files
from gsd_journal.adapters.importers.model import FileLine
from gsd_journal.adapters.importers.trackers import json_rows
from gsd_journal.adapters.importers.trackers.entries import (
    TYPE,
    Entry,
    OldComment,
    Tracker,
    at,
    letters,
    set_criteria,
    text_of,
    texts_of,
)
from gsd_journal.adapters.importers.trackers.json_rows import Row
from gsd_journal.domain.core.envelope import timestamp
from gsd_journal.domain.core.errors import Invalid, NotFound, Run
from gsd_journal.domain.core.items import Milestone, Slice, Task, Unit
from gsd_journal.projections.markdown.frontmatter import moment

_EXPORTS = ("issues.jsonl", "beads.jsonl")
_STORES = {"dolt", "embeddeddolt", "beads.db"}
_LEVELS: dict[str, type[Unit]] = {"epic": Slice, "milestone": Milestone}
_NOT_WORK = ("message", "gate", "molecule", "agent", "convoy", "role", "rig", "event", "mergerequest")
_BLOCKING = ("blocks", "conditionalblocks", "waitsfor")
_DERIVED = {"_type", "content_hash", "compaction_level", "original_size", "compacted_at_commit"}
_DERIVED |= {"comment_count", "dependency_count", "dependent_count"}
_EXPORT = Run("bd export -o .beads/issues.jsonl")


def read(folder: Path, shown: str) -> Tracker:
    tracker = Tracker(lasting_ids=True)
    exports = [name for name in _EXPORTS if (files.read(folder / name, 4096) if files.is_file(folder / name) else b"")]
    if not exports:
        raise NotFound(f"{shown} has no issues.jsonl, or an empty one. To have beads write it, run: ", _EXPORT)
    whole = FileLine(f"{shown}/{exports[0]}")
    for other in exports[1:]:
        tracker.remark(FileLine(f"{shown}/{other}"), f"Left out, since {exports[0]} comes first.")
    if _STORES.intersection(files.names(folder)):
        tracker.remark(whole, f"beads keeps its own database, which may be ahead of this. To be sure, run: {_EXPORT}")
    deleted = {row.take("id") for row in _lines(folder, shown, "deletions.jsonl")}
    tombstones = 0
    for *older, row in _versions(_lines(folder, shown, exports[0]), tracker):
        if letters(text_of(row.get("status"))) == "tombstone":
            tombstones += 1
            continue
        entry = tracker.add(_entry(row))
        for each in older:
            entry.remarks.append(f"is also on line {each.place.line}, which is no newer: kept as text.")
            entry.keep("Other version", each)
        if entry.id in deleted:
            entry.set_aside("skipped", "was deleted")
    if tombstones:
        tracker.remark(whole, f"Left out, as they were deleted: {tombstones:,} with the status tombstone.")
    ids = {entry.id for entry in tracker.entries}
    for entry in tracker.entries:
        parent, _, number = entry.id.rpartition(".")
        if not entry.parent_ids and number.isdecimal() and parent in ids:
            entry.parent_ids.append(parent)
    return tracker


def _lines(folder: Path, shown: str, name: str) -> Iterator[Row]:
    text = json_rows.text_in(folder / name) if files.is_file(folder / name) else ""
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            place = FileLine(f"{shown}/{name}", number)
            yield from json_rows.rows([json_rows.decode(line, place)], place, "the file")


def _versions(rows: Iterator[Row], tracker: Tracker) -> Iterator[list[Row]]:
    """The rows of each id, the newest last. A merge in git can leave several."""
    by_id: dict[str, list[Row]] = {}
    for row in rows:
        if (kind := text_of(row.get("_type")) or "issue") != "issue" or "_schema" in row:
            tracker.remark(row.place, f"Left out, as this is a {kind if kind != 'issue' else 'header'}, not an issue.")
        elif id := text_of(row.get("id")):
            by_id.setdefault(id, []).append(row)
        else:
            raise Invalid(f"{at(row.place)}: this issue has no id, so nothing was written. Give it one, or remove it.")
    return (sorted(same, key=lambda row: moment(text_of(row.get("updated_at")))) for same in by_id.values())


def _entry(row: Row) -> Entry:
    kind = row.take("issue_type", "type")
    entry = Entry(row.take("id"), row.take("title"), row.place, least=_LEVELS.get(letters(kind), Task))
    entry.stand(row.take("status"))
    entry.created, entry.finished = row.take("created_at"), row.take("closed_at")
    entry.summary = row.take("close_reason")
    minutes = row.take("estimated_minutes")
    entry.values = {
        "description": row.take("description", "body"),
        "priority": row.take("priority"),
        "assignee": row.take("assignee"),
        "labels": texts_of(row.pop("labels", None)),
        "estimate": f"{minutes}m" if minutes.strip("0") else "",
    }
    criteria = row.pop("acceptance_criteria", None)
    set_criteria(entry, criteria.replace("\\n-", "\n-") if isinstance(criteria, str) else criteria)
    entry.keep(TYPE, kind if letters(kind) != "task" else "")
    for each in json_rows.rows(row.pop("comments", None), row.place, "comments"):
        if text := each.take("text", "body", "content"):
            entry.comments.append(OldComment(each.take("author"), each.take("created_at"), text))
        else:
            entry.keep("Comments", each)
    _link(entry, row)
    if letters(kind) in _NOT_WORK or any(
        row.get(name) is True for name in ("ephemeral", "wisp", "is_template", "pinned")
    ):
        entry.set_aside("parked", "not work that beads hands out")
    elif moment(until := text_of(row.get("defer_until"))) > timestamp(datetime.now(UTC)):
        entry.set_aside("parked", f"deferred until {until}")
    entry.keep_all({name: row[name] for name in row if name not in _DERIVED})
    return entry


def _link(entry: Entry, row: Row) -> None:
    listed = row.pop("dependencies", None) or []
    for each in listed if isinstance(listed, list) else texts_of(listed):
        link = each.tidied() if isinstance(each, Row) else Row(id=each)
        other, kind = link.take("depends_on_id", "id"), link.take("type", "dependency_type") or "blocks"
        typed, kind = kind, letters(kind)
        if not other:
            entry.keep("Links", each)
            entry.remarks.append("has a link that names no other issue: kept as text.")
        elif kind == "parentchild":
            entry.parent_ids.append(other)
        elif kind in _BLOCKING:
            entry.depends_ids.append(other)
        if other and kind not in ("parentchild", "blocks"):
            entry.keep("Links", f"{typed} {other}")
    entry.depends_ids += texts_of(row.pop("blocked_by", None))
    entry.parent_ids += texts_of(row.take("parent", "parent_id"))
