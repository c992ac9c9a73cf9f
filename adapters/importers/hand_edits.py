"""A hand-edited document as commands: what differs from the text that it was edited from, and only that."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from typing import Any

from gsd_journal.adapters.importers.model import fields_of
from gsd_journal.domain.core.event import Context, Deciding, difference, filled
from gsd_journal.domain.core.items import Decision, Item, ItemKind, Milestone, Requirement, Slice, Task, Unit
from gsd_journal.domain.core.labels import next_label
from gsd_journal.domain.core.state import address, children, find
from gsd_journal.domain.plan import completion, editing, statuses, verdicts
from gsd_journal.domain.records import registers
from gsd_journal.projections.documents import quick, summary_reader
from gsd_journal.projections.documents.summary import split_headline
from gsd_journal.projections.markdown.equivalence import says_the_same
from gsd_journal.projections.markdown.source import Entry, ParsedDocument
from gsd_journal.projections.migrated.snapshot import HEAD

_SETTING_ASIDE: dict[tuple[ItemKind, str], Callable[[Context, Any, str], Deciding[None]]] = {
    ("slice", "skipped"): statuses.skip,
    ("task", "skipped"): statuses.skip,
    ("task", "blocked"): statuses.block,
    ("task", "parked"): statuses.park,
    ("milestone", "parked"): statuses.park,
    ("milestone", "discarded"): statuses.discard,
}


def pair(old: Sequence[Entry], new: Sequence[Entry]) -> dict[Entry, Entry]:
    """For each new entry the old one that it is: the same in id and title, or else in id."""
    paired: dict[Entry, Entry] = {}
    for names in (("label", "title"), ("label",)):
        used, free = set(paired.values()), defaultdict(list)
        for entry in reversed(old):
            if entry not in used:
                free[_identity(entry, names)].append(entry)
        for entry in new:
            if entry not in paired and (candidates := free.get(_identity(entry, names))):
                paired[entry] = candidates.pop()
    return paired


def _identity(entry: Entry, names: Sequence[str]) -> tuple[str, ...]:
    return (entry.group if entry.label[:1] == "S" else "", *(str(entry.values.get(name, "")).lower() for name in names))


def _differs(was: Any, now: Any, exact: bool) -> bool:
    """Whether a value was changed by more than a formatter. In an `exact` one, every character counts."""
    if not (was and now) or was == now or exact:
        return (was or None) != (now or None)
    if isinstance(was, list):
        return len(was) != len(now) or not all(map(says_the_same, was, now))
    return not (isinstance(was, str) and says_the_same(was, now))


class Editor:
    """Turns the differences between two readings into events, under the rules that the commands have."""

    def __init__(self, context: Context, owner: Unit | None, role: str) -> None:
        self.context, self.state, self.owner = context, context.state, owner
        listed = {"DECISIONS": Decision, "REQUIREMENTS": Requirement, quick.ROLE: Task}.get(role, Milestone)
        self.kind: type[Item] = listed if owner is None else Slice if isinstance(owner, Milestone) else Task
        self.changes: list[str] = []
        self.lines: dict[str, int] = {}
        """By uid, where each item stands in the edited text."""
        self.touched: dict[str, set[str]] = defaultdict(set)
        self.dropped: set[str] = set()
        self.mislabelled: dict[str, str] = {}

    def documents(self, old: ParsedDocument, new: ParsedDocument, uids: dict[Entry, str]) -> Deciding[None]:
        """`uids` says which item each old entry is."""
        earlier = pair(old.entries, new.entries)
        work: list[tuple[Item, dict[str, Any], dict[str, Any]]] = []
        for entry in new.entries:
            before = earlier.get(entry)
            if before is None and not entry.group.startswith("M"):
                item = yield from self._add(entry)
                uid = item.uid
                work.append((item, entry.values | {"depends": [], "done": False, "standing": ""}, entry.values))
            elif before and (uid := uids.get(before, "")):
                work += [(item, before.values, entry.values) for item in filter(None, [self.state.get(uid)])]
            else:
                continue
            self.lines.setdefault(uid, entry.line)
        # A formatter that wraps lines can cut a value short for the readers, which go line by line.
        edited = not says_the_same(old.source.text, new.source.text)
        for item, was, now in work if edited else ():
            yield from self._update(item, was, now, item.uid)
        if self.owner and edited:
            yield from self._update(self.owner, old.head.values, new.head.values, HEAD)
            yield from self._reorder(self.owner, [uids[entry] for entry in old.entries if entry in uids])
        self.dropped = set(uids.values()) - self.lines.keys()
        for item in sorted(filter(None, map(self.state.get, self.dropped)), key=lambda item: item.first_order):
            self.context.notify(
                f"{address(self.state, item)} is missing from the file, and is put back: an import removes nothing."
                + (
                    f" To remove it, run: gsd {item.kind} remove {address(self.state, item)}"
                    if isinstance(item, Unit)
                    else ""
                )
            )

    def outcome(self, role: str, old: str, new: str) -> Deciding[None]:
        """A summary's headline and key files, or a verdict."""
        unit = self.owner
        assert unit
        if says_the_same(old, new):
            return
        if role == "SUMMARY":
            was, now = (summary_reader.summary(text).report for text in (old, new))
            changed = {name: value for name, value in now.items() if _differs(was[name], value, name == "key_files")}
            if "summary" in changed:  # only the headline is read, so the rest of the summary stays
                changed["summary"] = f"{changed['summary']}\n\n{split_headline(unit.summary)[1]}".strip()
            if changed and unit.status == "complete":
                yield from completion.revise(unit, changed)
                self._say(unit, "its summary is revised")
        elif isinstance(unit, Milestone | Slice):
            verdict = summary_reader.verdict(new, unit.kind)
            if verdict not in ("", unit.verdict, summary_reader.verdict(old, unit.kind)):
                yield from verdicts.judge(self.context, unit, verdict, unit.verdict_notes)
                self._say(unit, f"its verdict is now {verdict}")

    def _say(self, item: Item, what: str) -> None:
        self.changes.append(f"{address(self.state, item)}: {what}")

    def _add(self, entry: Entry) -> Deciding[Item]:
        state, kind, parent_uid = self.state, self.kind, self.owner.uid if self.owner else ""
        holder = state.named(kind, entry.label, parent_uid) if entry.label else None
        title = entry.values.get("title") or entry.label
        if holder and holder.title == title:  # it was only missing from the file
            return holder
        label = None if holder or not entry.label else entry.label
        fields = self._fields(kind, entry.values, entry.values) | {"title": title}
        if issubclass(kind, Unit):
            uid = yield from editing.add(self.context, kind, self.owner, fields, label)
        else:
            uid = self.context.new_uid()
            label = label if label and not state.named(kind, label, gone=True) else next_label(state, kind)
            if amended := entry.values.get("amends"):
                fields["supersedes"] = find(state, Decision, amended).uid
            added = registers.DecisionAdded if kind is Decision else registers.RequirementAdded
            yield added(**filled(fields), label=label, rank=state.last_rank(kind) + 1).of(uid)
        item = state.get(uid)
        assert item
        if entry.label and item.label != entry.label:
            self.mislabelled[uid] = entry.label
        self._say(item, f"added, as {title[:80]!r}")
        return item

    def _fields(self, kind: type[Item], values: dict[str, Any], names: Collection[str]) -> dict[str, Any]:
        """These values as an event's fields, with blanks for those that were deleted."""
        blanks: dict[str, Any] = {field.name: [] if field.many else "" for field in kind.declared}
        fields = {name: blanks.get(name, "") for name in names if name in blanks or name.startswith("detail:")}
        typed = {name: values[name] for name in names if name in values}
        checked = (field for field in kind.declared if field.tidy and field.name in typed)
        tidy = {field.name: typed.pop(field.name) for field in checked if not field.is_prose(typed[field.name])}
        fields |= fields_of(kind, typed) | editing.tidied(self.context, kind, tidy)
        if kind is Decision and "rationale" in fields:
            rationale, _, constraint = f"\n{fields['rationale']}".partition("\nConstraint: ")
            fields |= {"rationale": rationale.strip(), "constraint": constraint}
        details = {name[7:]: fields.pop(name) for name in list(fields) if name.startswith("detail:")}
        return fields | ({"details": details} if details else {})

    def _update(self, item: Item, was: dict[str, Any], now: dict[str, Any], place: str) -> Deciding[None]:
        exact = {field.name for field in item.declared if field.shape in ("paths", "command")}
        names = [name for name in now | was if _differs(was.get(name), now.get(name), name in exact)]
        if place == HEAD and "title" in names and says_the_same(f"# {was.get('title')}", f"# {now.get('title')}"):
            names.remove("title")
        self.touched[place].update(names)
        fields = self._fields(type(item), now, names)
        for name, value in difference(item, fields).get("to", {}).items():
            shown = f" is now {value[:80]!r}" if isinstance(value, str) else " changed"
            self._say(item, f"{name.replace('_', ' ')}{shown}")
        if isinstance(item, Unit):
            waits, waited = now.get("depends", []), was.get("depends", [])
            added = [each for each in waits if each not in waited]
            removed = [each for each in waited if each not in waits]
            yield from editing.edit(self.context, item, fields, added, removed)
            if added or removed:
                self._say(item, f"depends on {', '.join(waits) or 'nothing'}")
            if "done" in names or "standing" in names:
                yield from self._restate(item, now)
        elif isinstance(item, Requirement):
            yield from registers.update_requirement(self.context, item, fields)
        elif edits := difference(item, fields):
            yield registers.DecisionEdited(**edits).on(item)

    def _restate(self, unit: Unit, now: dict[str, Any]) -> Deciding[None]:
        word, _, reason = now.get("standing", "").partition(":")
        word, before = word.strip().lower(), unit.status
        unticked = unit.closed and now.get("done") is False
        aside = None if unticked else _SETTING_ASIDE.get((unit.kind, word))
        finished = now.get("done") or word == "complete"
        if aside and unit.status != word.replace("discarded", "skipped"):
            yield from aside(self.context, unit, reason.strip())
        elif isinstance(unit, Task) and unit.status == "blocked" and (finished or not aside):
            yield from statuses.unblock(self.context, unit)
        elif unit.status == "parked" and (finished or not aside):
            yield from statuses.unpark(self.context, unit)
        elif unit.closed and not (finished or aside):
            yield from statuses.reopen(self.context, unit)
        unit = find(self.state, Unit, address(self.state, unit))
        if finished and not unit.closed:
            yield from completion.complete(self.context, unit, {})
            if isinstance(unit, Task) and unit.verify:
                name = address(self.state, unit)
                self.context.notify(f"{name} is ticked, but its check was not run. To run it: gsd check {name}")
        if (after := find(self.state, Unit, address(self.state, unit)).status) != before:
            self._say(unit, f"{before} -> {after}")

    def _reorder(self, parent: Unit, earlier: list[str]) -> Deciding[None]:
        siblings = {unit.uid: unit for unit in children(self.state, parent)}
        typed = [uid for uid in self.lines if uid in siblings]
        if typed != [uid for uid in dict.fromkeys((*earlier, *typed)) if uid in self.lines and uid in siblings]:
            following = iter(typed)
            yield from editing.arrange([siblings[next(following) if uid in self.lines else uid] for uid in siblings])
            self._say(parent, f"its order is now {', '.join(siblings[uid].label for uid in typed)}")
