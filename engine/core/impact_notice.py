"""Telling whoever changes a decision, a requirement or a Rule how much work was done under the old one."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from gsd_journal.domain.core.envelope import Envelope
from gsd_journal.engine.core.open_journal import Journal

if TYPE_CHECKING:
    from gsd_journal.domain.records.impact import Search

_NAMED = 3


def search(journal: Journal, now: str) -> "Search":
    from gsd_journal.domain.records.impact import Search
    from gsd_journal.journal.views.past_work import PastWork

    own_stream = journal.database.get_meta("stream") if journal.streams() else None
    return Search(journal.views, PastWork(journal.log, own_stream or ""), now)


def announce(journal: Journal, command: Iterable[Envelope], notify: Callable[[str], None]) -> None:
    """After a command's events are folded. One that changes no guidance reads nothing."""
    records = [record for record in command if record.kind in ("decision", "requirement", "rule")]
    if not records:
        return
    from gsd_journal.domain.records.guidance import concerned

    if not (uids := dict.fromkeys(filter(None, map(concerned, records)))):
        return
    from gsd_journal.domain.records.impact import with_predecessors

    views, found = journal.views, search(journal, records[0].time)
    touched = {
        item.label: {
            each.unit.uid: each.unit for older in with_predecessors(views, item) for each in found.under(older)
        }
        for item in filter(None, map(views.remembered, uids))
        if found.is_changed_by(item, records[0].command)
    }
    labels = [label for label, units in touched.items() if units]
    work = {uid: unit for units in touched.values() for uid, unit in units.items()}.values()
    if not work:
        return
    finished = sum(unit.closed for unit in work)
    counts = " and ".join(f"{n:,} {how}" for n, how in ((finished, "finished"), (len(work) - finished, "running")) if n)
    noun = ("task" if all(unit.kind == "task" for unit in work) else "unit") + "s" * (len(work) > 1)
    old = ", ".join(labels[:_NAMED]) + f" and {len(labels) - _NAMED} more" * (len(labels) > _NAMED)
    one = "" if labels[1:] else f" {labels[0]}"
    notify(f"{counts} {noun} may rest on the old {old}. To see which, and why, run: gsd impact{one}")
