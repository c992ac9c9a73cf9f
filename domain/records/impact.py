"""The work that was done under guidance which has changed since, and marking it as looked at."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple, Protocol

from gsd_journal.domain.core.envelope import Envelope
from gsd_journal.domain.core.event import Deciding, Event, filled
from gsd_journal.domain.core.fold import Happened, fold
from gsd_journal.domain.core.items import UNITS, Decision, Item, Requirement, Rule, Unit
from gsd_journal.domain.core.labels import register
from gsd_journal.domain.core.state import State, lineage, units
from gsd_journal.domain.core.values import Text, Uid
from gsd_journal.domain.git.steps import Step
from gsd_journal.domain.records.guidance import Guidance, rewordings
from gsd_journal.domain.records.reach import Closeness, Ground, Reach
from gsd_journal.domain.runs.attempts import running


class LookedAt(Event):
    """Somebody has held the work against these changes. It stands for no later one."""

    verb = "looked_at"
    kinds = UNITS
    since = 2
    optional = True
    guidance: list[Uid]
    changes: list[Text]
    """The events, by their places in fold order."""
    reason: Text = ""

    def evolve(self, item: Unit, record: Envelope) -> None:
        """The unit stays as it is. Only a search for impact reads this."""


class Past(Protocol):
    """What a search for impact needs to know of the journal. Events stand in fold order, without those undone."""

    def of_item(self, uid: str) -> list[Happened]: ...

    def of_units(self, uids: Collection[str], verbs: Sequence[str]) -> dict[str, list[Envelope]]: ...

    def had_seen(self, author: Envelope, other: Envelope) -> bool | None: ...

    def holding(self, clues: Iterable[str]) -> set[str]:
        """The uids of the units in which, or in whose git steps, any of these texts stands in any letter case."""

    def finished_within(self, uids: Collection[str] | None) -> set[str]:
        """The uids of the complete units among and under these or, for `None`, in the project."""


class Change(NamedTuple):
    """From guidance as some work knew it to what it is now."""

    now: Item
    then: Item
    successors: list[Decision]
    reworded: list[tuple[str, str, str]]
    """Each field with its old and its new text."""


class Affected(NamedTuple):
    unit: Unit
    ground: Ground
    change: Change
    missed: list[Envelope]
    """The guidance's events that the work is not known to have had."""
    certain: bool
    """It is known not to have had the change."""


class _Work(NamedTuple):
    unit: Unit
    moments: list[Envelope]
    """Its completion, of which two clones may each have one, or what began the work that is going on."""
    looked_at: set[str]


def changed(state: State) -> Iterator[Guidance]:
    """All that may have changed."""
    rules = sorted(state.each(Rule, gone=True), key=lambda rule: rule.label)
    entries: tuple[Guidance, ...] = (*register(state, Decision), *register(state, Requirement), *rules)
    return (each for each in entries if {"edited", "removed"} & {*each.verbs_seen} or _successors(state, each))


def with_predecessors(state: State, item: Item) -> list[Item]:
    """It, and the decisions whose place it took, latest first."""
    line = {item.uid: item}
    while isinstance(item, Decision) and (older := state.get(item.supersedes)) and older.uid not in line:
        item = line[older.uid] = older
    return list(line.values())


def look_at(found: Iterable[Affected], reason: str) -> Deciding[None]:
    by_unit: dict[str, list[Affected]] = {}
    for each in found:
        by_unit.setdefault(each.unit.uid, []).append(each)
    for same in by_unit.values():
        changes = sorted({record.order for each in same for record in each.missed})
        guidance = [each.change.now.uid for each in same]
        yield LookedAt(guidance=guidance, changes=changes, **filled({"reason": reason.strip()})).on(same[0].unit)


class Search:
    """For one state. It keeps what it has read of each unit, since several changes may touch the same."""

    def __init__(self, state: State, past: Past, now: str) -> None:
        self._state, self._past, self._now = state, past, now
        self._work: dict[str, _Work] = {}

    def under(self, guidance: Item) -> list[Affected]:
        """The work that rests on what it was, with the closest ties first and otherwise in the plan's order."""
        state, history = self._state, _History(self._state, self._past, guidance)
        if not history.changes:
            return []
        widest = Reach(state, [*history.versions, *with_predecessors(state, guidance)[1:]])
        mentioning = self._past.holding(widest.clues())
        around = mentioning | widest.homes.keys()
        candidates = self._past.finished_within(None if widest.everywhere else around) | self._begun.keys()
        found = [each for work in self._works(candidates) if (each := history.effect_on(work))]
        loose = [each for each in found if each.ground.closeness == Closeness.MEANWHILE]
        if loose and self._tied_before(widest, mentioning, history.changes[0].order):
            found = [each for each in found if each.ground.closeness != Closeness.MEANWHILE]

        def place(each: Affected) -> tuple[object, ...]:
            line = lineage(state, each.unit)
            return each.ground.closeness, each.unit.quick, [(part.rank, part.first_order) for part in line]

        return sorted(found, key=place)

    def is_changed_by(self, guidance: Item, command: str) -> bool:
        return any(record.command == command for record in _History(self._state, self._past, guidance).changes)

    def _tied_before(self, reach: Reach, uids: Iterable[str], order: str) -> bool:
        """Whether any unit had a tie of its own by then. What is written later, as in mending it, alters no answer."""
        for unit in units(self._state, uids):
            steps = [step for step in self._state.each(Step, unit.uid) if step.first_order < order]
            then = fold(None, (each for each in self._past.of_item(unit.uid) if each[0].order < order))
            if isinstance(then, Unit) and reach.own_ground(then, steps):
                return True
        return False

    @cached_property
    def _begun(self) -> dict[str, list[Envelope]]:
        """By its uid, what began each unit that is being worked on."""
        state = self._state
        claimed = (unit for unit in state.listed("claimed") if isinstance(unit, Unit) and unit.holder(self._now))
        claims = self._past.of_units([unit.uid for unit in claimed], ("claimed", "released", "completed", "reopened"))
        begun = {uid: _first_claim(records) for uid, records in claims.items()}
        for attempt in running(state):  # a run holds its claim from one attempt to the next
            begun[attempt.parent] = [record for record, _ in self._past.of_item(attempt.uid)[:1]]
        return {unit.uid: begun[unit.uid] for unit in units(state, begun) if not unit.closed}

    def _works(self, uids: set[str]) -> Iterator[_Work]:
        histories = self._past.of_units(uids - self._work.keys(), ("completed", "reopened", "looked_at"))
        for unit in units(self._state, histories):
            records = histories[unit.uid]
            looks = (record.data.get("changes", ()) for record in records if record.type.endswith(".looked_at"))
            moments = self._begun.get(unit.uid) or _completions(records)
            self._work[unit.uid] = _Work(unit, moments, {order for look in looks for order in look})
        return (self._work[uid] for uid in uids if uid in self._work)


class _History:
    """One piece of guidance over time."""

    def __init__(self, state: State, past: Past, guidance: Item) -> None:
        self._state, self._past, self._now = state, past, guidance
        self._events = [each for each in past.of_item(guidance.uid) if each[1].verb in ("added", "edited", "removed")]
        self._replacing = [(newer, self._replacement(newer)) for newer in _successors(state, guidance)]
        self._known: dict[tuple[str, ...], tuple[Change, Reach] | None] = {}
        self.versions: list[Item] = []
        self.changes: list[Envelope] = []
        """The events that made it say something else."""
        if not self._events or not self._events[0][1].creates or self._lives_on():
            return
        self.versions = [self._folded(self._events[: count + 1]) for count in range(len(self._events))]
        steps = zip(self._events[1:], self.versions, self.versions[1:], strict=False)
        changes = [record for (record, _), old, new in steps if old.gone != new.gone or rewordings(old, new)]
        changes += [record for _, record in self._replacing]
        # A migration brings a decision together with the one that replaced it.
        born = self._events[0][0].command
        self.changes = sorted((each for each in changes if each.command != born), key=lambda record: record.order)

    def effect_on(self, work: _Work) -> Affected | None:
        for moment in work.moments:
            if found := self._effect_at(work, moment):
                return found
        return None

    def _effect_at(self, work: _Work, moment: Envelope) -> Affected | None:
        def had(record: Envelope) -> bool | None:
            return record.order in work.looked_at or self._past.had_seen(moment, record)

        doubts = {answer for answer in map(had, self.changes) if not answer}
        if not doubts or any(had(record) for _, record in self._replacing):
            return None
        # Two clones may each have read the same typed Rule in.
        if work.unit.closed and all(had(record) is False for record, event in self._events if event.creates):
            return None
        missed = [record for record, _ in self._events[1:] if not had(record)]
        if (known := self._without(missed)) and (ground := known[1].ground(work.unit)):
            missed += [record for _, record in self._replacing]
            return Affected(work.unit, ground, known[0], missed, False in doubts)
        return None

    def _without(self, missed: list[Envelope]) -> tuple[Change, Reach] | None:
        """How it differs from what it would be without these events, if it does, and whom that version reached."""
        if (key := tuple(record.order for record in missed)) not in self._known:
            now, then = self._now, self._folded([each for each in self._events if each[0].order not in key])
            change = Change(now, then, [newer for newer, _ in self._replacing], rewordings(then, now))
            # An owner may be named after the work is done, while a Rule held only where its scope then was.
            versions = [then] if isinstance(now, Rule) else [now, then, *with_predecessors(self._state, now)[1:]]
            differs = not then.gone and (now.gone or change.successors or change.reworded)
            self._known[key] = (change, Reach(self._state, versions)) if differs else None
        return self._known[key]

    def _folded(self, events: list[Happened]) -> Item:
        version = fold(None, events)
        assert version
        version.label = self._now.label
        return version

    def _replacement(self, newer: Decision) -> Envelope:
        return next(record for record, _ in self._past.of_item(newer.uid) if _supersedes(record, self._now.uid))

    def _lives_on(self) -> bool:
        """A Rule that was taken out may have stood twice, or have been typed again."""
        now = self._now
        return now.gone and any(not rewordings(now, other) for other in self._state.each(type(now)))


def _supersedes(record: Envelope, uid: str) -> bool:
    return bool(record.data.get("to", record.data).get("supersedes") == uid)


def _successors(state: State, guidance: Item) -> list[Decision]:
    found = state.referrers(guidance.uid) if isinstance(guidance, Decision) else ()
    return [newer for newer in found if isinstance(newer, Decision)]


def _completions(records: list[Envelope]) -> list[Envelope]:
    """Those since it was last reopened. One that gives its time only says otherwise of the one before."""
    found: list[Envelope] = []
    for record in records:
        if record.type.endswith(".reopened"):
            found = []
        elif record.type.endswith(".completed") and not (found and record.data.get("at") is not None):
            found.append(record)
    return found


def _first_claim(records: list[Envelope]) -> list[Envelope]:
    """The claim that the later ones only renew."""
    first: list[Envelope] = []
    until = ""
    for record in records:
        if not record.type.endswith(".claimed"):
            first, until = [], ""
            continue
        renews = first and first[0].actor == record.actor and record.time <= until
        first, until = first if renews else [record], record.data["until"]
    return first
