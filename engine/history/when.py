"""What WHEN means: a position from the log, a date or time, or a git revision."""

import json
from datetime import UTC, datetime

from gsd_journal.adapters.input import dates
from gsd_journal.domain.core.envelope import Envelope, timestamp
from gsd_journal.domain.core.errors import Refusal
from gsd_journal.engine.core.open_journal import Journal
from gsd_journal.journal.store.codec import Unreadable
from gsd_journal.journal.sync import event_file
from gsd_journal.journal.views.moment import Moment

_EVENTS = ".gsd/journal/events"


def moment_at(journal: Journal, when: str | int) -> Moment:
    """The history up to and including `when`. A day or a minute counts to its end."""
    found = _meaning(journal, when)
    if isinstance(found, Moment):
        return found
    first, last = _times(journal)
    if timestamp(found.end) <= first or timestamp(found.start) > max(last, timestamp(datetime.now(UTC))):
        side = "before the project began" if timestamp(found.end) <= first else "in the future"
        raise Refusal(f"{when} is {side}. {_extent(journal)}")
    return _before(journal, found.end)


def bound(journal: Journal, when: str | int, *, upper: bool) -> Moment:
    """The edge of a filter. A day or a minute counts as inside it, and may lie outside the history."""
    found = _meaning(journal, when)
    return found if isinstance(found, Moment) else _before(journal, found.end if upper else found.start)


def _meaning(journal: Journal, when: str | int) -> Moment | dates.Span:
    text, head = str(when).strip(), journal.log.head()
    problem = f"{text[:100]!r} is not a position, a date or time, or a git revision."
    if text.isdecimal():
        if len(text) < 19 and int(text) <= head:
            return Moment(range(int(text) + 1, head + 1))
        problem = f"There is no position {text[:100]}."
    try:
        if span := dates.span(text, datetime.now(UTC)):
            return span
    except Refusal as refusal:  # a tag may look like a date
        problem = str(refusal)
    # A short number is a mistaken position, even if some commit's id begins with it.
    if (len(text) >= 7 or not text.isdecimal()) and (moment := _revision(journal, text)):
        return moment
    raise Refusal(f"{problem} {_extent(journal)}")


def _before(journal: Journal, time: datetime) -> Moment:
    query = "SELECT position FROM view_events WHERE time >= ?"
    return Moment(set(journal.database.column(query, (timestamp(time),))))


def _revision(journal: Journal, revision: str) -> Moment | None:
    from gsd_journal.adapters.git import revisions

    folder = journal.dirs.checkout
    if not (commit := revisions.commit_of(folder, revision)):
        return None
    files = revisions.files_in(folder, commit, _EVENTS)
    if not files:
        raise Refusal(f"The revision {revision} holds no journal: {_EVENTS}/ is not in its tree. {_extent(journal)}")
    # A journal file never changes, so one that the checkout has need not be read again.
    known = dict(journal.database.execute("SELECT name, positions FROM segments WHERE problem IS NULL"))
    later = set(range(1, journal.log.head() + 1))
    foreign: dict[str, Envelope] = {}
    for name, object_id in files.items():
        if name in known:
            later.difference_update(json.loads(known[name]))
        elif name.endswith(".jsonl"):
            for record in _records(revisions.content(folder, object_id), f"{_EVENTS}/{name} in {revision}"):
                if held := journal.log.find(record.stream, record.version):
                    later.discard(held[0])
                else:
                    foreign[record.order] = record
    return Moment(later, list(foreign.values()))


def _records(data: bytes, place: str) -> list[Envelope]:
    try:
        return [record for record, _ in event_file.parse(data)]
    except Unreadable as error:
        raise Refusal(f"{place} cannot be read: {error}. Choose another revision.") from None


def _times(journal: Journal) -> tuple[str, str]:
    first, last = journal.database.execute("SELECT min(time), max(time) FROM view_events").fetchone()
    return first or "", last or ""


def _extent(journal: Journal) -> str:
    first, last = map(dates.local, _times(journal))
    return f"The history runs from position 1 ({first}) to {journal.log.head()} ({last}). To see it, run: gsd log"
