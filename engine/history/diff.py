"""`diff`: what changed between two moments, in the project's own terms."""

from collections.abc import Iterator
from difflib import unified_diff
from typing import Any

from gsd_journal.domain.audit.redaction import TYPE, Redactions
from gsd_journal.domain.core.envelope import Envelope
from gsd_journal.domain.core.forwarding import left_behind, mover
from gsd_journal.domain.core.items import KINDS, KNOWLEDGE, PROJECT, UNITS, Decision, Document, Item, Notes, Unit
from gsd_journal.domain.core.state import State, address, lineage
from gsd_journal.engine.core import as_json
from gsd_journal.engine.core.workspace import Workspace
from gsd_journal.engine.history.when import moment_or_beginning
from gsd_journal.journal.store.erasures import named
from gsd_journal.journal.store.event_log import Log
from gsd_journal.journal.views.at_moment import StateAtMoment
from gsd_journal.journal.views.current import Views
from gsd_journal.journal.views.moment import Moment, When
from gsd_journal.projections.changes import FieldChange, ItemChange
from gsd_journal.projections.log_lines import id_of, sentence, title_of

_SECTIONS = (UNITS, ("decision",), ("requirement",), *((kind,) for kind in KNOWLEDGE), ("notes",), ("document",))
_MOST_COMPARED = 5000
_IN_THE_HEAD = ("id", "title", "decision", "text", "status")


def between(workspace: Workspace, start: str | int, end: When) -> list[ItemChange]:
    with workspace.reading() as views:
        before = moment_or_beginning(workspace, start)
        after = Moment() if end is None else moment_or_beginning(workspace, end)
        return between_moments(views, workspace.journal.log, before, after)


def between_moments(views: Views, log: Log, before: Moment, after: Moment) -> list[ItemChange]:
    old, new = (StateAtMoment(views, log, moment) for moment in (before, after))
    return [*compare(old, new), *redactions(log, new, before, after)]


def redactions(log: Log, state: State, before: Moment, after: Moment) -> Iterator[ItemChange]:
    """Those that only the second moment has. Comparing cannot show one, since it masks the past as well."""

    earlier = {record.hash for record in redactions_at(log, before)}
    for record in (each for each in redactions_at(log, after) if each.hash not in earlier):
        items = filter(None, (state.remembered(masked.item) for _, masked in named(log, Redactions([record]))))
        names = list(dict.fromkeys(id_of(state, item) for item in items))
        yield ItemChange(
            id=record.command[:8],
            kind="redaction",
            title=f"{record.actor} {sentence(state, record)}",
            change="added",
            status=None,
            fields={"in": FieldChange(before=None, after=names)} if names else {},
            patch=[],
        )


def redactions_at(log: Log, moment: Moment) -> list[Envelope]:
    counting = log.select(item=PROJECT, types=[TYPE]).items()
    return Redactions([*(record for at, record in counting if at not in moment.later), *moment.foreign]).records


def compare(old: StateAtMoment, new: StateAtMoment, *, with_content: bool = False) -> list[ItemChange]:
    """In the plan's order. `with_content`, an added item is given with what it says."""
    found = []
    changed = old.changed() | new.changed()
    for uid in _with_relatives(old, new, changed) | _renumbered(old, new, changed):
        before, after = old.get(uid), new.get(uid)
        state, item = (new, after) if after else (old, before)
        if item and (place := _place(state, item)) and (change := _change(old, before, new, after)):
            if with_content and after and not before:
                _add_content(change, new, after)
            found.append((place, change))
    return [change for _, change in sorted(found, key=lambda pair: pair[0])]


def _add_content(change: ItemChange, state: State, item: Item) -> None:
    if isinstance(item, Document | Notes):
        change["patch"] = patch([], _prose(item))
        return
    said = ((name, value) for name, value in _facts(state, item).items() if name not in _IN_THE_HEAD)
    change["fields"] = {
        name: FieldChange(before=None, after=value)
        for name, value in said
        if value and value != item.defaults.get(name) and (name != "priority" or getattr(item, name))
    }


def _with_relatives(old: State, new: State, uids: set[str]) -> set[str]:
    """An item can change with no event of its own: by going with its parent, or by being superseded."""
    found = set(uids)
    for uid in uids:
        before, after = old.get(uid), new.get(uid)
        state, item = (new, after) if after else (old, before)
        if isinstance(item, Decision):
            found.update(item.references())
        elif isinstance(item, Unit) and not (before and after):
            found.update(_under(state, item))
    return found


def _renumbered(old: StateAtMoment, new: StateAtMoment, uids: set[str]) -> set[str]:
    """Nor does it take an event to lose a label to a sibling, even to one that has since moved or gone."""
    items = (item for state in (old, new) for item in map(state.remembered, uids) if item and item.prefix)
    found: set[str] = set()
    for kind, parent in {(place.kind, place.parent) for item in items for place in (item, *left_behind(item))}:
        was, now = old.labels(kind, parent), new.labels(kind, parent)
        found.update(uid for uid, label in was.items() if now.get(uid, label) != label and uid == mover(uid))
    return found


def _under(state: State, item: Item) -> Iterator[str]:
    for kind in ("slice", "task", "document"):
        for child in state.each(KINDS[kind], item.uid):
            yield child.uid
            yield from _under(state, child)


def _place(state: State, item: Item) -> list[Any]:
    """Its place in the listing; nothing for a kind that is not part of the plan, such as a git step."""
    section = next((number for number, kinds in enumerate(_SECTIONS) if item.kind in kinds), None)
    return [] if section is None else [section, *((part.rank, part.first_order) for part in lineage(state, item))]


def _change(old: State, before: Item | None, new: State, after: Item | None) -> ItemChange | None:
    state, item = (new, after) if after else (old, before)
    assert item
    change = ItemChange(
        id=id_of(state, item),
        kind=item.kind,
        title=title_of(item),
        change="changed" if before and after else "added" if after else "removed",
        status=item.status if item.kind in (*UNITS, "requirement") else None,
        fields={},
        patch=[],
    )
    if not (before and after):
        return change
    if isinstance(before, Document | Notes) and isinstance(after, Document | Notes):
        change["patch"] = patch(_prose(before), _prose(after))
    else:
        was, now = _facts(old, before), _facts(new, after)
        if before.parent != after.parent:
            was["id"], now["id"] = address(old, before), address(new, after)
        elif before.rank != after.rank:
            was["place"], now["place"] = _among_siblings(old, before), _among_siblings(new, after)
        change["fields"] = {
            name: FieldChange(before=was[name], after=now[name]) for name in now if was[name] != now[name]
        }
    return change if change["fields"] or change["patch"] else None


def _facts(state: State, item: Item) -> dict[str, Any]:
    facts = as_json.describe(state, item)
    del facts["created"]
    facts |= (
        {"comments": [f"{each['actor']}: {each['text']}" for each in facts["comments"]]} if "comments" in facts else {}
    )
    facts |= {"priority": f"P{facts['priority']}"} if "priority" in facts else {}
    # A unit's shown status follows its tasks, whose changes are listed themselves.
    return facts | {"status": item.status} if isinstance(item, Unit) else facts


def _among_siblings(state: State, item: Item) -> int:
    return [line.uid for line in state.lines(type(item), item.parent)].index(item.uid) + 1


def _prose(item: Document | Notes) -> list[str]:
    from gsd_journal.projections.documents.knowledge import marked

    return [line for line in item.text.split("\n") if isinstance(item, Document) or not marked(line)]


def patch(before: list[str], after: list[str]) -> list[str]:
    if (
        before and before != after and len(before) + len(after) > _MOST_COMPARED
    ):  # comparing takes the square of the length
        return [f"@@ -1,{len(before)} +1,{len(after)} @@ too long to compare line by line"]
    return list(unified_diff(before, after, lineterm="", n=1))[2:]
