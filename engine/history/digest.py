"""`digest`: what was done in a range, by whom and on what evidence, and how the work stands now."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import TypeVar, cast

from gsd_journal.adapters.input import dates
from gsd_journal.domain.core.actors import acts_for, person_of
from gsd_journal.domain.core.envelope import Envelope, timestamp
from gsd_journal.domain.core.errors import Invalid, NotFound, Run
from gsd_journal.domain.core.items import COMMENTED, UNITS, Decision, Item, Milestone, Requirement, Task, Unit, UnitKind
from gsd_journal.domain.core.state import State, address, find, lookup_unit, successor
from gsd_journal.domain.core.text import storable
from gsd_journal.domain.records.migration_origin import command_of
from gsd_journal.engine.core.workspace import Workspace
from gsd_journal.engine.history import digest_checks
from gsd_journal.engine.history.digest_outlook import Outlook
from gsd_journal.engine.history.period import Choice, Deed, Period
from gsd_journal.engine.history.when import Edge, Revision
from gsd_journal.journal.store.event_log import Log
from gsd_journal.journal.views.current import Views
from gsd_journal.journal.views.moment import When
from gsd_journal.projections import digest as wording
from gsd_journal.projections.digest_facts import (
    Digest,
    DigestCapture,
    DigestDecision,
    DigestEntry,
    DigestFacts,
    DigestNote,
    DigestSkip,
    DigestVerdict,
    DigestWork,
)
from gsd_journal.projections.log_lines import brief

E = TypeVar("E")
_MOST, _MOST_OF_RECORD, _MOST_NAMED = 20, 50, 10


def compose(
    workspace: Workspace, unit: str | None, since: When, until: When, actor: str | None, release: bool
) -> Digest:
    left_out: dict[str, int] = {}

    def latest(key: str, entries: Iterable[E], most: int = _MOST) -> list[E]:
        left_out[key] = max(0, len(found := list(entries)) - most)
        return found[-most:]

    def first(key: str, entries: Iterable[E]) -> list[E]:
        left_out[key] = max(0, len(found := list(entries)) - _MOST)
        return found[:_MOST]

    with workspace.reading() as state:
        within = None if unit is None else _unit(state, unit, since)
        who = None if actor is None else _known(workspace.journal.log, actor)
        period = Period(workspace, since, until)
        past = _Past(workspace.journal.views, period, within, who)
        outlook = None if period.end else Outlook(workspace, state, within, who)
        finished = past.finished()
        checks, left_out["checks"] = digest_checks.grouped(state, finished, past.failed_runs())
        coming, more_ready = outlook.next() if outlook else ([], False)
        facts = DigestFacts(
            unit=address(state, within) if within else None,
            title=within.title if within else None,
            since=_spelt(period.start),
            until=_spelt(period.end, upper=True),
            actor=who,
            finished=[_work(state, deed) for deed in finished],
            skipped=latest("skipped", past.skipped(), _MOST_OF_RECORD),
            decisions=latest("decisions", past.decisions(), _MOST_OF_RECORD),
            requirements=latest("requirements", past.requirements(), _MOST_OF_RECORD),
            checks=checks,
            verdicts=latest("verdicts", past.verdicts()),
            notes=latest("notes", past.notes()),
            captured=latest("captured", past.captured()),
            in_progress=first("in_progress", outlook.in_progress() if outlook else ()),
            blocked=first("blocked", outlook.held() if outlook else ()),
            next=coming,
            more_ready=more_ready,
            left_out={},
        )
        left_out["undated"] = past.undated()
        milestones = {row.label: row.title for row in state.lines(Milestone)} if release else {}
    facts["left_out"] = {key: count for key, count in left_out.items() if count}
    return Digest(text=wording.release_note(facts, milestones) if release else wording.markdown(facts), **facts)


def _unit(state: State, name: str, since: When) -> Unit:
    try:
        return find(state, Unit, name)
    except NotFound as error:
        hint = () if since else ("\nFor what came after a tag or a date, run: ", Run("gsd digest --since WHEN"))
        raise NotFound(error, *hint) from None


class _Past:
    """The deeds of a period that concern one unit and one actor, or any."""

    def __init__(self, views: Views, period: Period, within: Unit | None, actor: str | None) -> None:
        self._state, self._period, self._within, self._actor = views, period, within, actor
        self._inside = set(views.subtree(within.uid)) if within else None

    def finished(self) -> list[Deed]:
        types = [f"{kind}.{verb}" for kind in UNITS for verb in ("completed", "reopened")]
        return list(self._of_units(types, _completion))

    def failed_runs(self) -> Iterator[Deed]:
        return self._of_units(["attempt.ended"], lambda _, ends: [end for end in ends if end.data.get("checks")])

    def skipped(self) -> Iterator[DigestSkip]:
        types = ["task.skipped", "slice.skipped", "milestone.discarded"]
        for deed in self._of_units(types, lambda unit, skips: skips[-1:] if unit.status == "skipped" else ()):
            unit = cast(Unit, deed.item)
            # Its slice stands for a task that went with it.
            if not deed.record.data.get("with_slice") or isinstance(self._within, Task):
                yield DigestSkip(**_entry(self._state, deed), kind=_kind(unit), reason=unit.reason)

    def decisions(self) -> Iterator[DigestDecision]:
        for deed in self._filed(["decision.added"], lambda _, added: added[:1]):
            decision = cast(Decision, deed.item)
            older, newer = self._state.get(decision.supersedes), successor(self._state, decision)
            yield DigestDecision(
                **_entry(self._state, deed),
                choice=decision.choice,
                supersedes=older.label if older else None,
                superseded_by=newer.label if newer else None,
            )

    def requirements(self) -> Iterator[DigestEntry]:
        validated = self._filed(["requirement.added", "requirement.edited"], _validation)
        return (_entry(self._state, deed) for deed in validated)

    def verdicts(self) -> Iterator[DigestVerdict]:
        types = ["slice.tested", "milestone.validated"]
        for deed in self._of_units(types, lambda unit, judged: judged[-1:] if cast(Unit, unit).verdict else ()):
            unit = cast(Unit, deed.item)
            entry = _entry(self._state, deed)
            yield DigestVerdict(**entry, kind=_kind(unit), verdict=unit.verdict, notes=unit.verdict_notes)

    def notes(self) -> Iterator[DigestNote]:
        for deed in self._filed([f"{kind}.noted" for kind in COMMENTED], lambda _, notes: notes):
            yield DigestNote(**_entry(self._state, deed), text=deed.record.data["text"])

    def captured(self) -> Iterator[DigestCapture]:
        for deed in self._filed(["task.parked"], _capture):
            task = cast(Task, deed.item)
            origin = self._state.get(task.origin)
            entry = _entry(self._state, deed)
            yield DigestCapture(**entry, status=task.status, origin=address(self._state, origin) if origin else None)

    def undated(self) -> int:
        return sum(1 for deed in self._period.undated if self._concerns(deed.item) and not self._actor)

    def _of_units(self, types: Sequence[str], choose: Choice) -> Iterator[Deed]:
        return filter(self._is_theirs, self._period.deeds(types, choose, self._inside))

    def _filed(self, types: Sequence[str], choose: Choice) -> Iterator[Deed]:
        """For what may belong to a unit without standing in it."""
        found = (deed for deed in self._period.deeds(types, choose) if self._is_theirs(deed))
        return (deed for deed in found if self._concerns(deed.item, deed.record.type == "task.parked"))

    def _is_theirs(self, deed: Deed) -> bool:
        return self._actor is None or acts_for(deed.actor, self._actor)

    def _concerns(self, item: Item, by_origin: bool = False) -> bool:
        if self._inside is None or item.uid in self._inside:
            return True
        if isinstance(item, Requirement) and not item.unit:  # its owner may have been planned after it
            return bool((owner := lookup_unit(self._state, item.owner)) and owner.uid in self._inside)
        if isinstance(item, Decision | Requirement):
            return item.unit in self._inside
        return by_origin and isinstance(item, Task) and item.origin in self._inside


def _completion(unit: Item, records: list[Envelope]) -> Sequence[Envelope]:
    """A completion that names its time is a migration's if it is the first, and otherwise only rewords the summary."""
    reopenings = [index for index, record in enumerate(records, 1) if record.type.endswith(".reopened")]
    since = records[max(reopenings, default=0) :] if unit.status == "complete" else []
    return [record for record in since if record.data.get("at") is None][-1:] or since[:1]


def _validation(requirement: Item, records: list[Envelope]) -> Sequence[Envelope]:
    changes = [record for record in records if record.data.get("to", record.data).get("status") == "validated"]
    return changes[-1:] if requirement.status == "validated" else ()


def _capture(task: Item, parkings: list[Envelope]) -> Sequence[Envelope]:
    """It was added as a quick task, and parked by the same command."""
    was_quick = not task.parent or any(place.startswith("/") for place in task.places)
    return [each for each in parkings if was_quick and command_of(each.order) == command_of(task.first_order)]


def _entry(state: State, deed: Deed) -> DigestEntry:
    item = deed.item
    return DigestEntry(id=address(state, item), title=item.title, actor=deed.actor or None, time=deed.time or None)


def _work(state: State, deed: Deed) -> DigestWork:
    unit = cast(Unit, deed.item)
    return DigestWork(
        **_entry(state, deed),
        kind=_kind(unit),
        person=person_of(deed.actor) or None,
        summary=wording.headline(unit.summary),
        labels=list(unit.labels) if isinstance(unit, Task) else [],
    )


def _kind(unit: Unit) -> UnitKind:
    return cast(UnitKind, unit.kind)


def _known(log: Log, typed: str) -> str:
    """A mistyped name would pass for somebody who did nothing."""
    name = storable(typed).strip().removeprefix("@")
    if not name:
        raise Invalid("The actor's name is empty. Give one, or leave it out.")
    if log.positions(actor=name, last=1):
        return name
    people = sorted({brief(person_of(each), 40) for each in log.distinct("actor")})
    known = ", ".join(people[:_MOST_NAMED]) + (
        f" and {len(people) - _MOST_NAMED:,} more" if people[_MOST_NAMED:] else ""
    )
    problem = f"{brief(name)} has recorded nothing here. Those who have are {known}."
    raise NotFound(f"{problem} To see what they did, run: ", Run("gsd digest"))


def _spelt(edge: Edge | None, *, upper: bool = False) -> str | None:
    """`yesterday` would mean another day to whoever reads it later."""
    if edge is None:
        return None
    if isinstance(edge.given, Revision):
        return edge.given.name
    if not isinstance(edge.given, datetime):
        return f"position {edge.given}"
    last = edge.given - datetime.resolution * upper
    return dates.local(timestamp(last)).removesuffix(" 23:59:59" if upper else " 00:00:00")
