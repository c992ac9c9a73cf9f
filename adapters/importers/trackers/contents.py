"""What an entry says, as the fields of the kind of unit that it becomes. What has no field stays as text."""

from collections import Counter
from collections.abc import Iterable
from textwrap import shorten
from typing import Any

from gsd_journal.adapters.importers.model import FoundItem
from gsd_journal.adapters.importers.trackers.entries import Entry, at, text_of
from gsd_journal.domain.core import limits
from gsd_journal.domain.core.errors import TooLarge
from gsd_journal.domain.core.items import Comment, Milestone, Slice, Task
from gsd_journal.projections.markdown.frontmatter import moment
from gsd_journal.projections.markdown.markup import bullets

_LONGEST_TITLE, _LONGEST_AIM = 160, 600
_AIMS = {Milestone: "vision", Slice: "goal"}
_FIELDS = (*Milestone.declared, *Slice.declared, *Task.declared)
_OURS = {name.lower() for each in _FIELDS for name in (each.name, each.label, each.heading, *each.aliases)}
_OURS |= {"status", "depends on", "dependencies", "tasks", "slices", "source", "created", "comments", "summary"}
"""Text under such a heading would be read back as that field, and a `Verification` would be run."""


def title_of(entry: Entry) -> str:
    whole = _whole_title(entry)
    if len(whole) <= _LONGEST_TITLE:
        return whole
    return f"{shorten(whole[: 2 * _LONGEST_TITLE], _LONGEST_TITLE, placeholder='') or whole[:_LONGEST_TITLE]}…"


def fill(found: FoundItem, entry: Entry, tool: str) -> None:
    """`tool` is what people call it."""
    values = dict(entry.values)
    if title_of(entry) != _whole_title(entry) and entry.title:
        values["description"] = f"{entry.title}\n\n{values.get('description', '')}".strip()
    if aim := _AIMS.get(found.kind):
        first, _, rest = values.get("description", "").partition("\n\n")
        if len(first) <= _LONGEST_AIM and not first.startswith("#"):
            values |= {aim: first, "description": rest.strip()}
    declared = {each.name: each for each in found.kind.declared}
    found.fields, details = {"title": title_of(entry)}, {}
    for name, value in values.items():
        if (field := declared.get(name)) and field.can_hold(value):
            found.fields[name] = _held(entry, field.tidy(value) if field.tidy else value)
        else:
            details[name.capitalize()] = bullets(value) if name == "criteria" else text_of(value)
    found.created = moment(entry.created)
    details["Created"] = "" if found.created else entry.created
    if found.status == "complete":
        found.report = {"at": moment(entry.finished), "summary": _held(entry, entry.summary)}
    else:
        details["Summary"] = entry.summary
    details["Finished"] = "" if found.report.get("at") else entry.finished
    for heading, text in (each for each in (*details.items(), *entry.details.items()) if each[1]):
        heading = " ".join(heading.split())[:200] or "Other"
        heading = _held(entry, f"{heading} in {tool}" if heading.lower().rstrip(":") in _OURS else heading)
        found.details[heading] = _held(entry, f"{found.details.get(heading, '')}\n\n{text}".strip())


def new_comments(entry: Entry, tool: str, held: Iterable[Comment]) -> list[Comment]:
    """They are told apart by author and time, since the text of one that is `held` may have been redacted."""
    there = Counter((each["actor"], each["time"]) for each in held if "tool" in each)
    undated = Counter(actor for actor, _ in there.elements())
    new = []
    for author, typed, text in dict.fromkeys(each for each in entry.comments if each.text.strip()):
        author, time = _held(entry, author or "someone"), moment(typed)
        if not (there[author, time] if time else undated[author] > 0):
            new.append(Comment(actor=author, time=time, text=_held(entry, text.strip()), tool=tool))
        there[author, time] = max(0, there[author, time] - 1)
        undated[author] -= 1
    return new


def _whole_title(entry: Entry) -> str:
    title = entry.title or entry.values.get("description", "").partition("\n")[0] or entry.id
    return " ".join(title.encode(errors="replace").decode().split())


def _held(entry: Entry, value: Any) -> Any:
    """A text or a list of them as an event can hold it. JSON can spell half a character."""
    if isinstance(value, list):
        return [_held(entry, each) for each in value]
    if len(data := value.encode(errors="replace")) > limits.TEXT:
        raise TooLarge(
            f"{at(entry.place)}: {entry.id[:200]} has a text that is larger than the limit of "
            f"{limits.spell(limits.TEXT)}, so nothing was written. Shorten it."
        )
    return data.decode()
