"""What WHEN means: a position from the log, a date or time, or a git revision."""

from datetime import UTC, datetime

from gsd_journal.adapters.input import dates
from gsd_journal.domain.core.envelope import Envelope, timestamp
from gsd_journal.domain.core.errors import NotFound, Refusal, Run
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
    first, last = journal.log.time_span()
    if timestamp(found.end) <= first or timestamp(found.start) > max(last, timestamp(datetime.now(UTC))):
        side = "before the project began" if timestamp(found.end) <= first else "in the future"
        raise _outside(journal, f"{when} is {side}.")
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
            return Moment.at(int(text), head)
        problem = f"There is no position {text[:100]}."
    try:
        if span := dates.span(text, datetime.now(UTC)):
            return span
    except Refusal as refusal:  # a tag may look like a date
        problem = str(refusal)
    # A short number is a mistaken position, even if some commit's id begins with it.
    if (len(text) >= 7 or not text.isdecimal()) and (moment := _revision(journal, text)):
        return moment
    raise _outside(journal, problem)


def _before(journal: Journal, time: datetime) -> Moment:
    return Moment(set(journal.log.positions(from_time=timestamp(time))))


def _revision(journal: Journal, revision: str) -> Moment | None:
    from gsd_journal.adapters.git import revisions

    folder = journal.dirs.checkout
    if not (commit := revisions.commit_of(folder, revision)):
        return None
    files = revisions.files_in(folder, commit, _EVENTS)
    if not files:
        raise _outside(journal, f"The revision {revision} holds no journal: {_EVENTS}/ is not in its tree.")
    later = set(range(1, journal.log.head() + 1))
    foreign: dict[str, Envelope] = {}
    for name, object_id in files.items():
        # A journal file never changes, so one that the checkout has need not be read again.
        if name.isprintable() and (known := journal.copy.positions_in(name)) is not None:
            later.difference_update(known)
        elif name.endswith(".jsonl"):
            for record in _records(revisions.content(folder, object_id), f"{_EVENTS}/{name} in {revision}"):
                if position := journal.log.place_of(record):
                    later.discard(position)
                else:
                    foreign[record.order] = record
    return Moment(later, list(foreign.values()))


def _records(data: bytes, place: str) -> list[Envelope]:
    try:
        return [record for record, _ in event_file.parse(data)]
    except Unreadable as error:
        raise type(error)(f"{place} cannot be read: {error}. Choose another revision.") from None


def _outside(journal: Journal, problem: str) -> NotFound:
    first, last = map(dates.local, journal.log.time_span())
    extent = f"The history runs from position 1 ({first}) to {journal.log.head()} ({last})."
    return NotFound(f"{problem} {extent} To see it, run: ", Run("gsd log"))
