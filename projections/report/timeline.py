"""When the work happened: the moments worth telling, and a bar for each part on one time axis."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Literal, NamedTuple

from gsd_journal.domain.core.envelope import Envelope
from gsd_journal.domain.core.items import UNITS, Item, UnitStatus
from gsd_journal.projections.html.templates import instant
from gsd_journal.projections.html.unit_graph import UnitNode
from gsd_journal.projections.report.content import walk

Tone = UnitStatus | Literal["decision"]
TOLD: dict[str, tuple[str, Tone]] = {
    "milestone.added": ("planned", "pending"),
    "milestone.started": ("started", "active"),
    "milestone.parked": ("parked", "parked"),
    "milestone.unparked": ("taken up again", "active"),
    "milestone.validated": ("validated", "active"),
    "milestone.discarded": ("discarded", "skipped"),
    "slice.tested": ("tested", "active"),
    "task.claimed": ("begun", "active"),
    "task.blocked": ("blocked", "blocked"),
    "task.unblocked": ("unblocked", "active"),
    **{f"{kind}.skipped": ("skipped", "skipped") for kind in ("slice", "task")},
    **{f"{kind}.completed": ("completed", "complete") for kind in UNITS},
    **{f"{kind}.reopened": ("reopened", "parked") for kind in UNITS},
    "decision.added": ("decided", "decision"),
}
"""By type of event, what it is called and the status whose colour it takes."""


class TimelineEntry(NamedTuple):
    time: datetime
    item: Item
    verb: str
    tone: Tone
    note: str
    actor: str
    signed_by: str


class Bar(NamedTuple):
    """Its numbers are percentages of the axis."""

    node: UnitNode
    start: float
    end: float
    marks: list[float]
    """Where the units in it were completed."""
    seconds: float


class Chart(NamedTuple):
    start: datetime
    end: datetime
    bars: list[Bar]


def moments(
    records: Sequence[Envelope], items: Mapping[str, Item], signers: Sequence[str | None]
) -> list[TimelineEntry]:
    """In order of time. An import tells only the completions that it has dates for: the rest happened earlier."""
    imports = {record.command for record in records if record.data.get("at") is not None}
    found, begun = [], set()
    for record, signer in zip(records, signers, strict=True):
        time = instant(record.data.get("at") if record.command in imports else record.time)
        if time is None or record.item not in items or record.data.get("with_slice"):
            continue
        if record.type == "task.claimed":
            if record.item in begun:
                continue
            begun.add(record.item)
        note = str(record.data.get("verdict") or record.data.get("reason") or "")
        actor = "" if record.command in imports else record.actor
        found.append(TimelineEntry(time, items[record.item], *TOLD[record.type], note, actor, signer or ""))
    return sorted(found, key=lambda moment: moment.time)


def chart(rows: Iterable[UnitNode], told: Sequence[TimelineEntry]) -> Chart | None:
    """A bar runs from the first work in its unit to the last. Planning is not work."""
    row_of = {node.unit.uid: row for row in rows for node in walk([row])}
    work = [moment for moment in told if moment.item.uid in row_of and moment.tone != "pending"]
    if not work or work[0].time == work[-1].time:
        return None
    start, end = work[0].time, work[-1].time
    by_row: dict[UnitNode, list[TimelineEntry]] = {row: [] for row in row_of.values()}
    for moment in work:
        by_row[row_of[moment.item.uid]].append(moment)

    def place(moment: TimelineEntry) -> float:
        return round(100 * (moment.time - start) / (end - start), 1)

    def bar(row: UnitNode, own: list[TimelineEntry]) -> Bar:
        marks = sorted({place(moment) for moment in own if moment.tone == "complete"})
        return Bar(row, place(own[0]), place(own[-1]), marks, (own[-1].time - own[0].time).total_seconds())

    return Chart(start, end, [bar(row, own) for row, own in by_row.items() if own])
