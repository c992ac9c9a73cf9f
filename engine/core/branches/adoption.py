"""`gsd adopt` and `gsd trunk`: the user's word on what counts in this clone."""

from collections.abc import Collection
from typing import NamedTuple

from gsd_journal.adapters.git import holdings, revisions
from gsd_journal.domain.core.errors import Invalid, NotFound, Run
from gsd_journal.engine.core.branches import counting, revision, sighting, trunk
from gsd_journal.engine.core.branches.commits import Commits
from gsd_journal.engine.core.workspace import Workspace
from gsd_journal.journal.store.grounds import ACCEPTED


class Adoption(NamedTuple):
    commands: int
    """How many count now that did not, or did only while the checkout held them."""
    actors: list[str]


def adopt(workspace: Workspace, source: str | None, *, everything: bool) -> Adoption:
    if (source is None) != everything:
        raise Invalid("Name a branch or a commit, or else ask for all that is set aside: ", Run("gsd adopt --all"))
    commit = None if source is None else revisions.require_commit(workspace.dirs.checkout, source)
    with workspace.locked():
        workspace.catch_up(writing=True)
        journal = workspace.journal
        with journal.database.transaction():
            recount, aside = journal.recount(), journal.log.aside
            if commit:
                commits = Commits(journal, recount)
                wanted = set[int]().union(*commits.take_in(revision.files_of(journal, commit)).values())
                for name, error in commits.refused.items():
                    raise type(error)(f"Nothing was adopted: {revision.EVENTS}/{name} in {source} is refused: {error}")
            else:
                wanted = aside.positions() - aside.yielded()
            wanted -= journal.grounds.among(wanted, *ACCEPTED) - aside.among(wanted)
            recount.adopt(wanted)
            counting.note_changes(journal, recount.finish(), workspace.preferences.git)
        workspace.catch_up(writing=True, render=False)  # which hands them to a server
        log = journal.log
        commands, actors = (log.distinct(each, positions=wanted, quiet=False) for each in ("command", "actor"))
        if commands:
            workspace.publish(ordinary=True)
        return Adoption(len(commands), actors)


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
