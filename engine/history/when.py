"""What WHEN means: a position from the log, a date or time, or a git revision."""

from datetime import UTC, datetime
from typing import NamedTuple

from gsd_journal.adapters.input import dates
from gsd_journal.domain.core.envelope import timestamp
from gsd_journal.domain.core.errors import NotFound, Refusal, Run
from gsd_journal.engine.core.open_journal import Journal
from gsd_journal.engine.core.workspace import Workspace
from gsd_journal.journal.views.moment import Moment


class Revision(NamedTuple):
    name: str
    commit: str


class Edge(NamedTuple):
    """One end of a range, with what it was given as: a position, a time or a revision."""

    moment: Moment
    given: int | datetime | Revision


def moment_at(journal: Journal, when: str | int) -> Moment:
    """The history up to and including `when`. A day or a minute counts to its end."""
    found = _meaning(journal, when)
    if isinstance(found, int):
        return Moment.at(found, journal.log.head())
    if isinstance(found, Revision):
        if (moment := _held_by(journal, found)) is None:
            raise _outside(journal, _no_journal(found))
        return moment
    if timestamp(found.end) <= journal.log.time_span()[0]:
        raise _outside(journal, f"{when} is before the project began.")
    return _through(journal, when, found)


def moment_or_beginning(workspace: Workspace, when: str | int) -> Moment:
    """The same, but a moment before the history began is its beginning."""
    found = _meaning(workspace.journal, when)
    if isinstance(found, dates.Span):
        return _through(workspace.journal, when, found)
    return _fixed(workspace, found)


def bound(workspace: Workspace, when: str | int, *, upper: bool) -> Edge:
    """The edge of a filter. A day or a minute counts as inside it, and may lie outside the history."""
    found = _meaning(workspace.journal, when)
    if isinstance(found, dates.Span):
        time = found.end if upper else found.start
        return Edge(_before(workspace.journal, time), time)
    return Edge(_fixed(workspace, found), found)


def time_of(journal: Journal, edge: Edge) -> str:
    """When that was by the clock. It is empty for the position before the first."""
    if isinstance(edge.given, datetime):
        return timestamp(edge.given)
    if isinstance(edge.given, int):
        return max((record.time for record in journal.log.select(before=edge.given + 1, last=1).values()), default="")
    from gsd_journal.adapters.git import revisions

    return revisions.time_of(journal.dirs.root, edge.given.commit)


def _meaning(journal: Journal, when: str | int) -> int | dates.Span | Revision:
    text = str(when).strip()
    problem = f"{text[:100]!r} is not a position, a date or time, or a git revision."
    if text.isdecimal():
        if len(text) < 19 and int(text) <= journal.log.head():
            return int(text)
        problem = f"There is no position {text[:100]}."
    try:
        if span := dates.span(text, datetime.now(UTC)):
            return span
    except Refusal as refusal:  # a tag may look like a date
        problem = str(refusal)
    # A short number is a mistaken position, even if some commit's id begins with it.
    if len(text) >= 7 or not text.isdecimal():
        from gsd_journal.adapters.git import revisions

        if commit := revisions.commit_of(journal.dirs.checkout, text):
            return Revision(text, commit)
    raise _outside(journal, problem)


def _through(journal: Journal, when: str | int, span: dates.Span) -> Moment:
    if timestamp(span.start) > max(journal.log.time_span()[1], timestamp(datetime.now(UTC))):
        raise _outside(journal, f"{when} is in the future.")
    return _before(journal, span.end)


def _before(journal: Journal, time: datetime) -> Moment:
    return Moment(set(journal.log.positions(from_time=timestamp(time))))


def _fixed(workspace: Workspace, found: int | Revision) -> Moment:
    journal = workspace.journal
    if isinstance(found, int):
        return Moment.at(found, journal.log.head())
    if (moment := _held_by(journal, found)) is not None:
        return moment
    if not _precedes_the_journal(workspace, found.commit):
        why = "" if workspace.preferences.git.commit_docs else " This project does not commit it."
        raise _outside(journal, f"{_no_journal(found)}{why} Give a date or a position instead.")
    return Moment.at(0, journal.log.head())


def _held_by(journal: Journal, revision: Revision) -> Moment | None:
    from gsd_journal.engine.core.branches.revision import EVENTS, files_of, moment_of

    if not (files := files_of(journal, revision.commit)):
        return None
    moment, refused = moment_of(journal, files)
    for name, error in refused.items():
        raise type(error)(f"{EVENTS}/{name} in {revision.name} cannot be read: {error}. Choose another revision.")
    return moment


def _precedes_the_journal(workspace: Workspace, commit: str) -> bool:
    """Of a commit that holds none. Where no commit does, that says nothing, and only its date can tell."""
    from gsd_journal.adapters.git import revisions
    from gsd_journal.engine.core.branches.revision import EVENTS

    journal = workspace.journal
    if revisions.ever_held(journal.dirs.root, commit, EVENTS):
        return False
    made, began = revisions.time_of(journal.dirs.root, commit)[:19], journal.log.time_span()[0][:19]  # git has seconds
    if not workspace.preferences.git.commit_docs:
        return made < began
    return made <= began or revisions.ever_held(journal.dirs.checkout, "HEAD", EVENTS)


def _no_journal(revision: Revision) -> str:
    from gsd_journal.engine.core.branches.revision import EVENTS

    return f"The revision {revision.name} holds no journal: {EVENTS}/ is not in its tree."


def _outside(journal: Journal, problem: str) -> NotFound:
    first, last = map(dates.local, journal.log.time_span())
    extent = f"The history runs from position 1 ({first}) to {journal.log.head()} ({last})."
    return NotFound(f"{problem} {extent} To see it, run: ", Run("gsd log"))
