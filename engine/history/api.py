"""Questioning the journal: what happened, how things stood, why, and taking a command back."""

from collections.abc import Callable, Iterator, Sequence
from os import PathLike
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING

from gsd_journal.domain.core.errors import Invalid, Refusal
from gsd_journal.domain.core.values import several
from gsd_journal.engine.core.workspace import Subject
from gsd_journal.engine.history import log
from gsd_journal.engine.history.log import LogEntry
from gsd_journal.journal.views.moment import When

if TYPE_CHECKING:
    from gsd_journal.engine.history.following import Follower
    from gsd_journal.engine.history.search import SearchHit
    from gsd_journal.engine.history.undo import UndoResult
    from gsd_journal.engine.history.undo_many import UndoManyResult
    from gsd_journal.engine.history.why import Story
    from gsd_journal.projections.changes import ItemChange, ProposedChange
    from gsd_journal.projections.digest_facts import Digest

_POLL_SECONDS = 0.2
_PAGE = 2000


class History(Subject):
    def log(
        self,
        id: str | None = None,
        *,
        since: When = None,
        until: When = None,
        type: str | Sequence[str] = (),
        actor: str | None = None,
        limit: int | None = None,
        all: bool = False,
    ) -> list[LogEntry]:
        """Events, oldest first; with `limit`, only the latest.

        `id` is a unit (with all under it), an id such as D004, or a command. `type` is `task.completed`, either half
        of that, or a pattern with `*`. `since` leaves out the position or revision that it names. With `all`,
        what is set aside is there too.
        """
        return list(self.events(id, since=since, until=until, type=type, actor=actor, limit=limit, all=all))

    def events(
        self,
        id: str | None = None,
        *,
        since: When = None,
        until: When = None,
        type: str | Sequence[str] = (),
        actor: str | None = None,
        limit: int | None = None,
        all: bool = False,
    ) -> Iterator[LogEntry]:
        """What `log` gives, read as it is asked for, so that a long history is never held whole."""
        workspace = self._workspace
        with workspace.reading():
            journal, last = workspace.journal, _checked(limit)
            wanted = log.matching(workspace, id, since, until, type, actor)
            found = (journal.log.with_aside() if all else journal.log).positions(last=last, **wanted)
            if "types" in wanted and not found and not journal.log.positions(types=wanted["types"], last=1):
                known = ", ".join(journal.log.distinct("type"))
                workspace.notify(f"No event here has that type. The types are: {known}.")
            page = log.entries(journal, all=all, positions=found[:_PAGE])
        yield from page
        for start in range(_PAGE, len(found), _PAGE):
            with workspace.reading():
                page = log.entries(workspace.journal, all=all, positions=found[start : start + _PAGE])
            yield from page

    def follow(
        self,
        id: str | None = None,
        *,
        since: When = None,
        type: str | Sequence[str] = (),
        actor: str | None = None,
        limit: int | None = None,
        stop: Event | None = None,
        all: bool = False,
    ) -> Iterator[list[LogEntry]]:
        """What `log` gives, and then each batch of new events, from any process or a pull, until `stop` is set."""
        workspace, stop = self._workspace, stop or Event()
        with workspace.reading():
            journal, last = workspace.journal, _checked(limit)
            batch = log.entries(journal, last=last, all=all, **log.matching(workspace, id, since, None, type, actor))
            seen, file = journal.log.head(), journal.database.identity
        yield batch
        while not stop.wait(_POLL_SECONDS):
            try:
                with workspace.reading():
                    journal = workspace.journal
                    batch = []
                    if journal.log.head() > seen and journal.database.identity == file:
                        wanted = log.matching(workspace, id, types=type, actor=actor) | {"after": seen}
                        batch = log.entries(journal, all=all, **wanted)
                    seen, file = journal.log.head(), journal.database.identity
            except Refusal as refusal:  # such as preferences caught in the middle of an edit
                workspace.notify(str(refusal))
                continue
            if batch:
                yield batch

    def follower(self, name: str, *, type: str | Sequence[str] = (), from_now: bool = False) -> "Follower":
        """What feeds a projection of your own. This clone remembers, by `name`, which events it has had.

        A new one begins with the first event or, with `from_now`, with the next. `type` is as for `log`.
        """
        from gsd_journal.engine.history.following import Follower

        if not (name.strip() and name.isprintable()):
            raise Invalid(f"{name[:60]!r} cannot name a follower. Give it one line of text.")
        return Follower(self._workspace, f"“{name}”", several(type), from_now)  # gsd's own have no quotes

    def diff(self, start: str | int, end: When = None) -> list["ItemChange"]:
        """What was added, removed and changed from one moment to another, or to now, in the plan's order."""
        from gsd_journal.engine.history.diff import between

        return between(self._workspace, start, end)

    def digest(
        self,
        unit: str | None = None,
        *,
        since: When = None,
        until: When = None,
        actor: str | None = None,
        release: bool = False,
    ) -> "Digest":
        """Who did what, and what is blocked and next: as markdown in `text`, and as data. The range is as for `log`.

        For a `release`, the text holds only the finished tasks, by milestone, and the decisions.
        """
        from gsd_journal.engine.history.digest import compose

        return compose(self._workspace, unit, since, until, actor, release)

    def review(self, revision: str, *, base: str = "HEAD") -> list["ProposedChange"]:
        """What merging a revision would do to the plan of `base`, Rules and commands first. It takes nothing in."""
        from gsd_journal.engine.history.proposal import of_merge

        return of_merge(self._workspace, base, revision)

    def write_documents(self, at: When, into: str | PathLike[str]) -> list[str]:
        """Write the markdown as it stood then into a folder outside `.gsd/`, and give the files' names."""
        from gsd_journal.engine.history.time_travel import write_documents

        return write_documents(self._workspace, at, Path(into))

    def undo(self, command: str | None = None) -> "UndoResult":
        """Take back the actor's last command, or the one whose id begins like this. Undoing an undo redoes."""
        from gsd_journal.engine.history.undo import take_back

        return take_back(self._workspace, command)

    def undo_many(
        self,
        *,
        commit: str | None = None,
        actor: str | None = None,
        since: When = None,
        until: When = None,
        adopted: bool = False,
        with_dependents: bool = False,
        dry_run: bool = False,
        approve: Callable[["UndoManyResult"], object] | None = None,
    ) -> "UndoManyResult":
        """Take back, as one command, all that a commit brought, an actor did since some moment, or was last `adopted`.

        `actor`, `since` and `until` are as for `log`, and also narrow a `commit`. It refuses if other work depends on
        those commands, unless that is to go too. `approve` is shown the plan first, and raises to stop it.
        """
        from gsd_journal.engine.history.undo_choice import choose, last_adopted
        from gsd_journal.engine.history.undo_many import take_back_many

        if adopted and (commit, actor, since, until) != (None,) * 4:
            raise Invalid("What was last adopted is taken back whole. Leave out the commit, the actor and the times.")
        workspace = self._workspace
        with workspace.reading():
            chosen = last_adopted(workspace.journal) if adopted else choose(workspace, commit, actor, since, until)
        return take_back_many(workspace, chosen, with_dependents, dry_run, approve)

    def why(self, subject: str, *, folder: str | PathLike[str] | None = None) -> "Story":
        """The story of a unit, an id, or a path. A relative path starts at `folder`, or else at the project's root."""
        from gsd_journal.engine.history.why import explain

        return explain(self._workspace, subject, None if folder is None else Path(folder))

    def search(self, query: str, *, kind: str | Sequence[str] = (), limit: int = 20) -> list["SearchHit"]:
        """The items that hold every word, best first. Phrases, `prefix*`, OR, NOT, `-word` and brackets work."""
        from gsd_journal.engine.history.search import search

        return search(self._workspace, query, [kind] if isinstance(kind, str) else kind, _checked(limit) or 0)


def _checked(limit: int | None) -> int | None:
    if limit is not None and limit < 0:
        raise Invalid(f"The limit is {limit}. Give a number from 0 up.")
    return limit and min(limit, 2**62)
