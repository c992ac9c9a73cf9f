"""What WHEN means: a position from the log, a date or time, or a git revision."""

from datetime import UTC, datetime

from gsd_journal.adapters.input import dates
from gsd_journal.domain.core.envelope import timestamp
from gsd_journal.domain.core.errors import NotFound, Refusal, Run
from gsd_journal.engine.core.open_journal import Journal
from gsd_journal.journal.views.moment import Moment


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
    from gsd_journal.engine.core.branches.revision import EVENTS, files_of, moment_of

    folder = journal.dirs.checkout
    if not (commit := revisions.commit_of(folder, revision)):
        return None
    if not (files := files_of(journal, commit)):
        raise _outside(journal, f"The revision {revision} holds no journal: {EVENTS}/ is not in its tree.")
    moment, refused = moment_of(journal, files)
    for name, error in refused.items():
        raise type(error)(f"{EVENTS}/{name} in {revision} cannot be read: {error}. Choose another revision.")
    return moment


def _outside(journal: Journal, problem: str) -> NotFound:
    first, last = map(dates.local, journal.log.time_span())
    extent = f"The history runs from position 1 ({first}) to {journal.log.head()} ({last})."
    return NotFound(f"{problem} {extent} To see it, run: ", Run("gsd log"))
