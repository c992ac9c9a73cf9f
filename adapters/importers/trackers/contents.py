"""What an entry says, as the fields of the kind of unit that it becomes. What has no field stays as text."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

from gsd_journal.adapters.importers.model import FoundItem
from gsd_journal.adapters.importers.trackers.entries import STATUS, TYPE, Entry, at, meaning, text_of
from gsd_journal.domain.core import limits
from gsd_journal.domain.core.errors import TooLarge
from gsd_journal.domain.core.items import Comment, Milestone, Slice, Task
from gsd_journal.domain.core.titles import cut_short
from gsd_journal.domain.core.values import several
from gsd_journal.projections.markdown.frontmatter import moment
from gsd_journal.projections.markdown.markup import bullets

_LONGEST_TITLE, _LONGEST_AIM = 160, 600
_MOST_COMMENTS = 1000
"""Each stores its unit anew, so those past this many are kept as text."""
_AIMS = {Milestone: "vision", Slice: "goal"}
_FIELDS = (*Milestone.declared, *Slice.declared, *Task.declared)
_OURS = {name.lower() for each in _FIELDS for name in (each.name, each.label, each.heading, *each.aliases)}
_OURS |= {"status", "depends on", "dependencies", "tasks", "slices", "source", "created", "comments", "summary"}
"""Text under such a heading would be read back as that field, and a `Verification` would be run."""


def title_of(entry: Entry) -> str:
    whole = _whole_title(entry)
    return whole if len(whole) <= _LONGEST_TITLE else cut_short(whole, _LONGEST_TITLE)


def fill(found: FoundItem, entry: Entry, tool: str) -> None:
    """`tool` is what people call it."""
    values = dict(entry.values)
    if title_of(entry) != _whole_title(entry) and entry.title:
        values["description"] = f"{entry.title}\n\n{values.get('description', '')}".strip()
    if found.kind is Task:
        values["labels"] = [*added_labels(entry.details), *values.get("labels", ())]
    if aim := _AIMS.get(found.kind):
        first, _, rest = values.get("description", "").partition("\n\n")
        if len(first) <= _LONGEST_AIM and not first.startswith("#"):
            values |= {aim: first, "description": rest.strip()}
    declared = {each.name: each for each in found.kind.declared}
    found.fields, details = {"title": title_of(entry)}, {}
    for name, value in values.items():
        if (field := declared.get(name)) and field.can_hold(value):
            found.fields[name] = _within_limit(entry, field.tidy(value) if field.tidy else value)
        else:
            details[name.capitalize()] = bullets(value) if name == "criteria" else text_of(value)
    details["Later comments"] = bullets(", ".join(filter(None, each)) for each in entry.comments[_MOST_COMMENTS:])
    found.created = moment(entry.created)
    details["Created"] = "" if found.created else entry.created
    if found.status == "complete":
        found.report = {"at": moment(entry.finished), "summary": _within_limit(entry, entry.summary)}
    else:
        details["Summary"] = entry.summary
    details["Finished"] = "" if found.report.get("at") else entry.finished
    for heading, text in (each for each in (*details.items(), *entry.details.items()) if each[1]):
        heading = " ".join(heading.split())[:200] or "Other"
        heading = f"{heading} in {tool}" if heading.lower().rstrip(":") in _OURS else heading
        found.details[heading] = _within_limit(entry, f"{found.details.get(heading, '')}\n\n{text}".strip())


def added_labels(details: Mapping[str, str]) -> list[str]:
    """Those by which a task's type and old status can be listed. The first label decides the type of its commit."""
    kind = details.get(TYPE, "").lower()
    labels = [kind] if kind != "task" and re.fullmatch(r"[\w-]{1,40}", kind) else []
    return [*labels, "was-in-progress"] if meaning(details.get(STATUS, "")) == "active" else labels


def new_comments(entry: Entry, tool: str, held: Iterable[Comment]) -> list[Comment]:
    """They are told apart by their times, since the words of one that is `held` may have been redacted."""
    there = Counter(each["time"] for each in held if "tool" in each)
    said = [(moment(each.time), each) for each in dict.fromkeys(entry.comments[:_MOST_COMMENTS]) if each.text.strip()]
    there[""] = (there - Counter(time for time, _ in said)).total()  # one without a time got that of its import
    new = []
    for time, (author, _, text) in said:
        there[time] -= 1
        if there[time] < 0:
            actor, text = _within_limit(entry, [author or "someone", text.strip()])
            new.append(Comment(actor=actor, time=time, text=text, tool=tool))
    return new


def _whole_title(entry: Entry) -> str:
    return " ".join(
        (entry.title or entry.values.get("description", "").partition("\n")[0].lstrip("# ") or entry.id).split()
    )


def _within_limit(entry: Entry, value: Any) -> Any:
    if any(len(text.encode()) > limits.TEXT for text in several(value)):
        raise TooLarge(
            f"{at(entry.place)}: {entry.name} has a text that is larger than the limit of "
            f"{limits.spell(limits.TEXT)}, so nothing was written. Shorten it."
        )
    return value
