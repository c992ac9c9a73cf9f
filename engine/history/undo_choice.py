"""Which commands a commit brought, or an actor recorded in a period."""

from typing import NamedTuple

from gsd_journal.adapters.git import revisions
from gsd_journal.domain.core.envelope import Envelope
from gsd_journal.domain.core.errors import Invalid, NotFound, Run, Unavailable
from gsd_journal.engine.core.branches.revision import EVENTS, files_of, moment_of
from gsd_journal.engine.core.open_journal import Journal
from gsd_journal.engine.core.workspace import Workspace
from gsd_journal.engine.history import last_adoption, log
from gsd_journal.journal.views.moment import Moment, When


class Chosen(NamedTuple):
    commands: list[str]
    """In the order of their arrival, with those that are set aside."""
    commit: str = ""
    """The commit that brought them, if all that it brought was asked for."""


def choose(workspace: Workspace, revision: str | None, actor: str | None, since: When, until: When) -> Chosen:
    """The commands that meet every condition that is given. Call it while reading."""
    if revision is None and (actor is None or since is None):
        raise Invalid(
            "Say which commands to undo: those of a commit, or those of an actor since some moment. For example: ",
            Run("gsd undo --commit HEAD --dry-run"),
            " or ",
            Run("gsd undo --actor NAME --since yesterday --dry-run"),
        )
    journal, wanted = workspace.journal, log.matching(workspace, since=since, until=until, actor=actor)
    events = journal.log.with_aside()
    if actor is not None and not events.positions(actor=wanted["actor"], last=1):
        raise NotFound(f"{actor[:60]!r} has recorded nothing here. The actor heads each command in: ", Run("gsd log"))
    if revision is None:
        return Chosen(list(dict.fromkeys(events.commands_of(events.positions(**wanted)))))
    commit = revisions.require_commit(workspace.dirs.checkout, revision)
    brought, unknown = _brought_by(journal, commit)
    if unknown:
        workspace.notify(f"{revision} also brought commands that this clone has never taken in. They are left.")
    whole = not wanted
    wanted["positions"] = brought.intersection(wanted.get("positions", brought))
    return Chosen(list(dict.fromkeys(events.commands_of(events.positions(**wanted)))), commit if whole else "")


def last_adopted(journal: Journal) -> Chosen:
    if not (commands := last_adoption.read(journal).commands):
        raise NotFound("Nothing was undone: no adoption is known here. To see what was recorded, run: ", Run("gsd log"))
    return Chosen(commands)


def _brought_by(journal: Journal, commit: str) -> tuple[set[int], list[Envelope]]:
    """The events that its first parent lacks, in whichever files: the positions of those held here, and the others."""
    parent = revisions.first_parent(journal.dirs.root, commit)
    if parent and not revisions.commit_of(journal.dirs.root, parent):
        raise Unavailable(
            f"This clone lacks the parent of {commit[:12]}, so it cannot tell what that brought. First run: ",
            Run("git fetch --deepen=1"),
        )
    if not (files := files_of(journal, commit, since=parent)):
        return set(), []
    added = _held(journal, commit, files)
    earlier = _held(journal, parent, files_of(journal, parent) if parent else {})
    had = {record.hash for record in earlier.foreign}
    unknown = [record for record in added.foreign if record.hash not in had]
    positions = set(earlier.later).difference(added.later)
    # A moment takes an event that is set aside for a foreign one.
    stored = {record.hash: journal.log.find(record.stream, record.version) for record in unknown}
    aside = {digest: found[0] for digest, found in stored.items() if found and found[1].hash == digest}
    return positions.union(aside.values()), [record for record in unknown if record.hash not in aside]


def _held(journal: Journal, commit: str, files: dict[str, str]) -> Moment:
    moment, refused = moment_of(journal, files)
    for name, error in refused.items():
        raise type(error)(
            f"Nothing was undone: {EVENTS}/{name} in {commit[:12]} cannot be read: {error}. Choose by actor instead: ",
            Run("gsd undo --actor NAME --since WHEN"),
        )
    return moment
