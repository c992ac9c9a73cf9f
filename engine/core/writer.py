"""Who is acting, under which preferences, and the two halves of a write: recording events, and publishing them."""

import os
from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager, suppress
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeVar

from gsd_journal.adapters.disk.fingerprints import fingerprint
from gsd_journal.adapters.disk.project_dirs import ProjectDirs
from gsd_journal.adapters.git.saved_answers import user_name
from gsd_journal.adapters.preferences import preference_files
from gsd_journal.adapters.preferences.model import Preferences
from gsd_journal.domain.core.envelope import timestamp
from gsd_journal.domain.core.errors import Refusal
from gsd_journal.domain.core.items import Milestone, Unit
from gsd_journal.domain.core.text import storable
from gsd_journal.engine.core.branches import sighting
from gsd_journal.engine.core.open_journal import Journal, Notify, Progress
from gsd_journal.engine.core.pending_render import PendingRender
from gsd_journal.journal.store.database import explained

if TYPE_CHECKING:
    from gsd_journal.domain.core.event import Decider
    from gsd_journal.journal.store.appending import Command
    from gsd_journal.journal.store.codec import SealedEvent

R = TypeVar("R")


class Source(NamedTuple):
    """Where a command comes from: the place that it was `made` in, or the commit whose `text` it was read from."""

    ground: Literal["made", "text"]
    key: str


class _Rehearsed(Exception):
    """Rolls a dry run back."""


def place_name(dirs: ProjectDirs, checkout: Path) -> str:
    return ascii(dirs.shown(checkout))


def now() -> str:
    return timestamp(datetime.now(UTC))


class Writer:
    """What may be done once the journal is open and locked. `Workspace` adds the opening, locking and catching up."""

    def __init__(
        self, dirs: ProjectDirs, actor: str | None, on_notice: Notify | None, progress: Progress | None
    ) -> None:
        self.dirs, self.progress, self._actor, self._on_notice = dirs, progress, actor, on_notice
        self.notices: list[str] = []
        self.last_command = ""
        """The id of the one that it last carried out, unless that had nothing to record."""
        self._journal: Journal | None = None
        self._preferences: tuple[str, Preferences] | None = None
        self._lock = -1
        """The write lock's descriptor, while it is held."""

    @cached_property
    def actor(self) -> str:
        dirs = self.dirs
        name = self._actor or os.environ.get("GSD_ACTOR") or user_name(dirs.top or dirs.root, dirs.git_dir)
        return storable(name or os.environ.get("USER") or "unknown")

    @property
    def preferences(self) -> Preferences:
        state = fingerprint(*preference_files.candidates(self.dirs))
        if self._preferences is None or self._preferences[0] != state:
            if self.dirs.own.keep_preferences():
                self.notify("PREFERENCES.md, which git ignores, was gone. It is back as gsd last saw it.")
                state = fingerprint(*preference_files.candidates(self.dirs))
            self._preferences = state, preference_files.load(self.dirs)
            for warning in self._preferences[1].warnings:
                self.notify(warning)
        return self._preferences[1]

    @property
    def journal(self) -> Journal:
        """The open journal. Use it inside `reading`, `locked` or a decider."""
        assert self._journal
        return self._journal

    def notify(self, message: str) -> None:
        if message not in self.notices:
            self.notices.append(message)
            if self._on_notice:
                self._on_notice(message)

    def take_notices(self) -> list[str]:
        taken, self.notices = self.notices, []
        return taken

    def record(self, decide: "Decider[R]", *, dry_run: bool = False, source: Source | None = None) -> R:
        """Under the lock: decide, append and fold, in one transaction. No file is written."""
        from gsd_journal.engine.core.impact_notice import announce

        source = source or self.made_in(self.dirs.checkout)

        def append() -> tuple[R, "Command"]:
            head, was, appended = self.journal.log.head(), self.journal.database.format, self._append(decide)
            if self.journal.database.format > was and not dry_run and self._has_teammates():
                self.notify("The journal now needs format 2. A teammate on release 1.0 must upgrade to read it.")
            if not dry_run:
                self.last_command = appended[1].id if appended[1].events else ""
                announce(self.journal, (record for record, _ in appended[1].events), self.notify)
                self._warn_of_tokens(appended[1].events)
            if source != ("made", ""):
                self.journal.grounds.give(*source, range(head + 1, self.journal.log.head() + 1))
            return appended

        if not dry_run and (url := self.preferences.journal_url) and source.ground == "made":
            from gsd_journal.engine.core import postgres_sync

            return postgres_sync.record(self.journal, self.preferences, url, append)
        with suppress(_Rehearsed), self.journal.database.transaction():
            result, command = append()
            if dry_run:
                raise _Rehearsed
        if command.events and not dry_run:
            with suppress(OSError):  # the command is durable, whatever becomes of this note
                Journal.note_tip(self._lock, command.last.stream, command.last.version)
        return result

    def milestone_here(self) -> Milestone | None:
        """The one that the caller's checkout is for."""
        if self.dirs.checkout == self.dirs.root and not sighting.last(self.journal).kept:
            return None
        from gsd_journal.engine.core.branches.here import milestone_at

        return milestone_at(self.journal, self.journal.views, self.dirs.checkout)

    def made_in(self, checkout: Path) -> Source:
        """The source of what is done in a worktree, or in the root while that is on a branch of ours."""
        if checkout != self.dirs.root:
            return Source("made", place_name(self.dirs, checkout))
        seen = sighting.last(self.journal)
        return Source("made", ascii(seen.branch) if seen.branch in seen.kept else "")

    def _append(self, decide: "Decider[R]") -> tuple[R, "Command"]:
        """Inside a transaction: run a decider, appending each event that it yields."""
        from gsd_journal.domain.core.event import Context
        from gsd_journal.journal.store.appending import Command, new_id

        if os.environ.get("GSD_UNIT_KIND"):  # an agent at work on one unit
            from gsd_journal.domain.runs.confinement import confined

            decide = confined(decide, os.environ.get("GSD_UNIT", ""))
        journal, time = self.journal, now()
        command = Command(journal.views, journal.log, journal.writable_stream(self._lock), self.actor, time)
        try:
            outside = (new_id, self.notify, self.dirs.relative, self.milestone_here, self._credits)
            deciding = decide(Context(journal.views, self.actor, time, *outside))
            while True:
                command.append(next(deciding))
        except StopIteration as finished:
            result: R = finished.value
        command.finish()
        if command.renames:
            journal.mark_pending(PendingRender.RELATED)
        if any(record.kind == "worktree" for record, _ in command.events):
            sighting.expire(journal)
        return result, command

    def publish(self, *, ordinary: bool, insist: bool = False) -> None:
        """Under the lock: bring the files up to date. The journal already holds the command, so this only warns."""
        from gsd_journal.engine.core.publishing import Publisher

        try:
            with self._explaining_sqlite(), self.journal.database.transaction(durable=False):
                Publisher(self.journal, self.preferences).publish(ordinary=ordinary, insist=insist)
        except Refusal as refusal:
            self.notify(f"The command is recorded, but the files are not up to date: {refusal.__cause__ or refusal}")

    def _credits(self, unit: Unit, report: Mapping[str, Any]) -> str:
        from gsd_journal.projections.documents.credits import compose

        return compose(self.journal.views, self.actor, unit, report)

    def _warn_of_tokens(self, events: Iterable["SealedEvent"]) -> None:
        from gsd_journal.domain.core.tokens import kind_in

        if kind := next(filter(None, (kind_in(line.decode()) for _, line in events)), ""):
            self.notify(
                f"What was just recorded holds what looks like {kind}. If it is a secret, take it out before you "
                "commit, by giving it to: gsd redact -"
            )

    def _has_teammates(self) -> bool:
        log = self.journal.log
        return log.head() > sum(map(log.last_version, self.journal.streams()))

    def _explaining_sqlite(self) -> AbstractContextManager[None]:
        return explained(self.dirs.database, lambda: self._journal.database if self._journal else None)
