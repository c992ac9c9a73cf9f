"""Judging work: a milestone's validation, and a slice's acceptance test and reassessment."""

from collections.abc import Sequence
from typing import Any

from gsd_journal.domain.core.envelope import Envelope
from gsd_journal.domain.core.event import Context, Deciding, Event, filled
from gsd_journal.domain.core.items import Milestone, Slice, UatVerdict, Unit, ValidationVerdict
from gsd_journal.domain.core.state import lineage
from gsd_journal.domain.core.values import Text
from gsd_journal.domain.plan.readiness import require_open


class Judged(Event):
    verdict: UatVerdict | ValidationVerdict
    notes: Text = ""

    def evolve(self, item: Unit, record: Envelope) -> None:
        item.verdict, item.verdict_notes, item.retest, item.claim = self.verdict, self.notes, False, None
        item.judged = record.order


class Validated(Judged):
    verb = "validated"
    kinds = ("milestone",)
    verdict: ValidationVerdict


class Tested(Judged):
    verb = "tested"
    kinds = ("slice",)
    verdict: UatVerdict


class Reassessed(Event):
    verb = "reassessed"
    kinds = ("slice",)
    summary: Text = ""

    def evolve(self, item: Slice, record: Envelope) -> None:
        item.reassessed, item.reassessment, item.claim = True, self.summary, None


def judge(
    context: Context, unit: Milestone | Slice, verdict: str, notes: str = "", *, once: bool = False
) -> Deciding[None]:
    """Record a milestone's validation, or a slice's user acceptance test. With `once`, not if that very one stands."""
    if once and not unit.retest and (unit.verdict, unit.verdict_notes) == (verdict.strip().lower(), notes):
        return
    line: Sequence[Any] = lineage(context.state, unit)
    require_open(context.state, line if unit.status == "skipped" else line[:1])
    event = Validated if isinstance(unit, Milestone) else Tested
    said: dict[str, Any] = {"verdict": verdict.strip().lower()} | filled({"notes": notes})
    yield event(**said).on(unit)


def reassess(context: Context, slice_: Slice, summary: str = "") -> Deciding[None]:
    require_open(context.state, lineage(context.state, slice_)[:1])
    yield Reassessed(**filled({"summary": summary})).on(slice_)
