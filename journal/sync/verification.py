"""Deciding which events from elsewhere to accept. A source is taken whole or refused whole."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from gsd_journal.domain.core.envelope import Envelope
from gsd_journal.journal.store.codec import SealedEvent, Unreadable
from gsd_journal.journal.store.erasures import Erasures
from gsd_journal.journal.store.event_log import Log
from gsd_journal.journal.store.masked_lines import require_honest, same_event
from gsd_journal.journal.store.upcasting import event_of
from gsd_journal.journal.views.updater import Foreign

EventKey = tuple[str, int]


@dataclass
class Vetted:
    new: list[Foreign] = field(default_factory=list)
    """The accepted events that this clone lacks, in fold order."""
    held: dict[EventKey, int] = field(default_factory=dict)
    """The positions of those that it has."""
    refused: dict[str, Unreadable] = field(default_factory=dict)
    yielding: set[int] = field(default_factory=set)
    """The positions of events that are set aside, and that accepted ones contradict."""
    unmasked: dict[int, bytes] = field(default_factory=dict)
    """By position, the true lines of events that were first seen with masks which nothing binding has asked for."""


def key(record: Envelope) -> EventKey:
    return record.stream, record.version


def vet(log: Log, sources: Mapping[str, Sequence[SealedEvent]]) -> Vetted:
    result, erasures = Vetted(), Erasures(log)
    tips: dict[str, int] = {}
    offered: dict[EventKey, tuple[Foreign, str]] = {}

    def held(stream: str, version: int) -> tuple[int, Envelope] | None:
        if stream not in tips:
            tips[stream] = log.last_version(stream)
        found = log.find(stream, version) if version <= tips[stream] else None
        return None if found and found[0] in result.yielding else found

    def gives_way(other: tuple[int, Envelope]) -> bool:
        """What was only looked at must not keep the real event out."""
        if aside := other[0] in log.aside and key(other[1]) not in result.held:
            result.yielding.add(other[0])
        return aside

    def require_same(record: Envelope, other: Envelope) -> None:
        if not same_event(record, other):
            raise Unreadable(f"it was altered: its {record.type} differs from another copy of that event")

    for name, records in sources.items():
        yielding = set(result.yielding)
        try:
            fresh: dict[EventKey, tuple[Foreign, str]] = {}
            for record, line in records:
                if (ours := held(*key(record))) and (same_event(record, ours[1]) or not gives_way(ours)):
                    require_same(record, ours[1])
                    result.held[key(record)] = ours[0]
                    if ours[1].masked and not record.masked and not erasures.accounts_for(ours[1]):
                        result.unmasked[ours[0]] = erasures.masked(record) or line
                elif twin := offered.get(key(record)) or fresh.get(key(record)):
                    require_same(record, twin[0].record)
                    if twin[0].record.masked and not record.masked:
                        fresh[key(record)] = Foreign(record, event_of(record), line), name
                else:
                    require_honest(record)
                    event = event_of(record)
                    before, after = held(record.stream, record.version - 1), held(record.stream, record.version + 1)
                    if (before and before[1].hash != record.previous and not gives_way(before)) or (
                        after and after[1].previous != record.hash and not gives_way(after)
                    ):
                        raise Unreadable(f"it was altered: its {record.type} does not fit its stream's hash chain")
                    fresh[key(record)] = Foreign(record, event, line), name
            offered |= fresh
        except Unreadable as error:
            result.refused[name], result.yielding = error, yielding

    for (stream, version), (arrival, _) in offered.items():
        if (earlier := offered.get((stream, version - 1))) and earlier[0].record.hash != arrival.record.previous:
            problem = f"it was altered: its {earlier[0].record.type} is not the event that the next one follows"
            again = vet(log, {name: records for name, records in sources.items() if name != earlier[1]})
            again.refused[earlier[1]] = Unreadable(problem)
            return again
    result.new = sorted((arrival for arrival, _ in offered.values()), key=lambda arrival: arrival.record.order)
    return result
