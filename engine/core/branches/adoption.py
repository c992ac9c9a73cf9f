"""`gsd adopt` and `gsd trunk`: the user's word on what counts in this clone."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from gsd_journal.adapters.git import holdings, revisions
from gsd_journal.domain.core.errors import NotFound, Refusal, Run
from gsd_journal.engine.core.branches import counting, notices, revision, sighting, trunk
from gsd_journal.engine.core.branches.commits import Commits
from gsd_journal.engine.core.branches.news import News
from gsd_journal.engine.core.workspace import Workspace
from gsd_journal.journal.store.grounds import ACCEPTED
from gsd_journal.journal.sync.recount import Recounted


class Taken(NamedTuple):
    positions: set[int]
    """The events that count now and did not, or did only while the checkout held them."""
    changes: Recounted


def adopt(workspace: Workspace, source: str) -> None:
    """All that a revision holds."""
    with workspace.locked():
        workspace.catch_up(writing=True)
        with workspace.journal.database.transaction():
            taken = take(workspace, source)
            counting.note_changes(workspace.journal, taken.changes, workspace.preferences.git)
        publish(workspace, taken)


def take(workspace: Workspace, source: str | None, only: Collection[str] | None = None) -> Taken:
    """Inside a transaction: have a revision's events count, or else those that are aside. No file is touched."""
    journal = workspace.journal
    recount, aside = journal.recount(), journal.log.aside
    if source is None:
        wanted = aside.positions() - aside.yielded()
    else:
        commits, commit = Commits(journal, recount), revisions.require_commit(workspace.dirs.checkout, source)
        wanted = set[int]().union(*commits.take_in(revision.files_of(journal, commit)).values())
        for name, error in commits.refused.items():
            raise type(error)(f"Nothing was adopted: {revision.EVENTS}/{name} in {source} is refused: {error}")
    wanted -= journal.grounds.among(wanted, *ACCEPTED) - aside.among(wanted)
    if only is not None:
        wanted.intersection_update(journal.log.with_aside().positions(commands=only))
    recount.adopt(wanted)
    return Taken(wanted, recount.finish())


def publish(workspace: Workspace, taken: Taken) -> None:
    workspace.catch_up(writing=True, render=False)  # which hands them to a server
    if workspace.journal.log.positions(positions=taken.positions, quiet=False, last=1):
        workspace.publish(ordinary=True)


@contextmanager
def told_at_the_end(workspace: Workspace) -> Iterator[None]:
    """Around a command that changes what counts: one notice says what has come of it, and of what git did before."""
    with workspace.locked():
        journal = workspace.journal
        journal.untold = news = News()
    try:
        yield
    finally:
        journal.untold = None
        with suppress(Refusal), workspace.reading():
            if workspace.journal is journal:
                notices.of_the_set(journal, news, sighting.last(journal))


def keep(workspace: Workspace, positions: Collection[int]) -> None:
    """Under the lock: have these events, which count, go on counting whatever becomes of what holds them."""
    journal = workspace.journal
    with journal.database.transaction():
        recount = journal.recount()
        recount.adopt(set(positions) - journal.grounds.among(positions, "uncarried", "quiet", "trunk", "fetched"))
        recount.finish()


def choose_trunk(workspace: Workspace, name: str | None) -> str | None:
    if name is not None:
        with workspace.locked():
            workspace.catch_up()
            refs = holdings.refs(workspace.dirs.root) or {}
            if refs.keys().isdisjoint(trunk.refs_of(name, refs)):
                raise NotFound(f"There is no branch {name[:100]}. See them with: ", Run("git branch --all"))
            with workspace.journal.database.transaction():
                trunk.pin(workspace.journal, name, workspace.preferences.git)
                sighting.expire(workspace.journal)
    with workspace.reading():
        return workspace.journal.trunk or None
