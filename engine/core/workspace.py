"""The one write path: catch up, import Rules, decide, append, render, react. Reads share its first steps."""

import errno
import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from functools import cached_property
from threading import RLock
from typing import TYPE_CHECKING, TypeVar

from gsd_journal.adapters.disk import locks
from gsd_journal.adapters.disk.fingerprints import fingerprint
from gsd_journal.adapters.disk.project_dirs import ProjectDirs
from gsd_journal.adapters.preferences import preference_files
from gsd_journal.adapters.preferences.model import Preferences
from gsd_journal.domain.core.envelope import timestamp
from gsd_journal.domain.core.errors import Refusal
from gsd_journal.domain.core.items import PROJECT
from gsd_journal.engine.core import catch_up, knowledge_sync
from gsd_journal.engine.core.open_journal import Journal, PendingRender
from gsd_journal.journal.store.codec import TooNew
from gsd_journal.journal.store.database import Damaged, explained
from gsd_journal.journal.views.current import Views

if TYPE_CHECKING:
    from gsd_journal.domain.core.event import Decider
    from gsd_journal.journal.store.appending import Command

R = TypeVar("R")
WRITER_WAIT, READER_WAIT = 30, 5


class _Rehearsed(Exception):
    """Rolls a dry run back."""


def now() -> str:
    return timestamp(datetime.now(UTC))


class Workspace:
    def __init__(
        self,
        dirs: ProjectDirs,
        actor: str | None = None,
        on_notice: Callable[[str], None] | None = None,
        progress: Callable[[int, int], None] | None = None,
    ) -> None:
        self.dirs, self.progress, self._actor, self._on_notice = dirs, progress, actor, on_notice
        self.notices: list[str] = []
        self.founding = False
        """Set by `init` and `migrate`, the only commands that may start a journal."""
        self.only_looking = False
        self._journal: Journal | None = None
        self._expected = False
        """A project that has been open is restored, whatever has become of its folder since."""
        self._preferences: tuple[str, Preferences] | None = None
        self._mutex, self._lock = RLock(), -1

    @cached_property
    def actor(self) -> str:
        name = self._actor or os.environ.get("GSD_ACTOR")
        if not name:
            from gsd_journal.adapters.git.queries import user_name

            name = user_name(self.dirs.root) or os.environ.get("USER") or "unknown"
        return name.encode(errors="replace").decode()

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
        """The open journal. Use it inside `reading`, `locked` or a rule."""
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

    def close(self) -> None:
        with self._mutex:
            if self._journal:
                self._journal.close()
            self._journal = None

    def expect_project(self) -> None:
        """Take it that there is a project here, although nothing of it may be left but its spare copy."""
        self._expected = True

    @contextmanager
    def starting(self, *, dry_run: bool = False) -> Iterator[None]:
        """For `init` and `migrate`: allow a journal to be started, unless the repository has one already."""
        from gsd_journal.engine.core import presence

        dirs = self.dirs
        with self._explaining():
            ours = dirs.database.exists() and not presence.is_foreign(dirs.database)
            absent = not (ours or presence.has_journal(dirs))
            if absent and not presence.cleaned_away(dirs):
                presence.require_room(dirs)
                if not dry_run and (aside := dirs.own.start_afresh()):
                    self.notify(f"What this clone had kept of an earlier project here is now in {aside}")
            elif absent:
                self.notify(
                    "Git ignores this project, so it is taken to have been cleaned away, and is brought back. "
                    f"To start a new one instead, delete both .gsd and {dirs.own.private.parent}"
                )
            self.founding = True
            try:
                yield
            finally:
                self.founding = False

    @contextmanager
    def looking(self) -> Iterator[None]:
        """For `doctor`: events from elsewhere are taken in, but nothing is recorded and no document is written."""
        with self._mutex:
            self.only_looking = True
            try:
                yield
            finally:
                self.only_looking = False

    @contextmanager
    def reading(self) -> Iterator[Views]:
        """One consistent state, with whatever has happened outside taken in. A read runs no git step."""
        with self._mutex, self._explaining():
            nested = self._journal and self._journal.database.connection.in_transaction
            if self._lock < 0 and not nested and not self._current():
                try:
                    with self._explaining(), self.locked(READER_WAIT):
                        self.catch_up()
                except Refusal as refusal:
                    usable = self._journal and not isinstance(refusal, Damaged | TooNew) and self._founded()
                    if not usable:
                        raise
                    self.notify(f"This may be out of date. {refusal}")
            with self.journal.database.transaction(write=False):
                self._warn_of_refused_files()
                yield self.journal.views

    def execute(self, rule: "Decider[R]", *, dry_run: bool = False) -> R:
        """Carry out one command, and then any git steps that wait."""
        result = self.write(rule, dry_run=dry_run)
        if not dry_run and self._lock < 0 and self.has_steps():
            from gsd_journal.engine.git import pending_steps

            pending_steps.resume(self)
        return result

    def write(self, rule: "Decider[R]", *, dry_run: bool = False) -> R:
        """Carry out one command, and leave git steps alone."""
        with self.locked():
            self.catch_up(writing=True)
            before = self.journal.log.head()
            result = self.record(rule, dry_run=dry_run)
            if self.journal.log.last_visible() > before:
                self.publish(ordinary=True)
            return result

    def has_steps(self) -> bool:
        """Whether any git step, this clone's or another's, has been requested and is not complete."""
        query = "SELECT 1 FROM view_tally WHERE within = '' AND kind = 'step' AND status != 'complete' AND count > 0"
        with self._mutex:
            return bool(self.journal.database.value(query))

    def has_git_history(self) -> bool:
        query = "SELECT 1 FROM view_tally WHERE within = '' AND kind = 'step'"
        with self._mutex:
            return bool(self.journal.database.value(query))

    @contextmanager
    def locked(self, wait: float = WRITER_WAIT, *, opening: bool = True) -> Iterator[None]:
        """Hold the project's write lock, with the journal open. It may be taken again by its holder."""
        with self._mutex, self._explaining():
            if self._lock >= 0:
                yield
                return
            if opening:
                self._require_project()
            with locks.in_turn(self.dirs, "write.lock", wait) as self._lock:
                try:
                    if opening:
                        self._open_or_create()
                    yield
                finally:
                    self._lock = -1
                    self._keep_spare_copy()

    def catch_up(self, *, writing: bool = False, render: bool = True) -> None:
        """Under the lock: take in events from elsewhere and hand-edited Rules, and finish an interrupted render."""
        from gsd_journal.engine.core import presence, spare_sync

        journal, url = self.journal, self.preferences.journal_url
        with journal.database.transaction(write=False):
            behind = catch_up.behind(journal) or not spare_sync.in_step(journal)
        if behind:
            catch_up.take_in_events(self)
        self._warn_of_refused_files()
        if writing and (newer := journal.copy.too_new()):
            raise TooNew(f"Nothing was recorded: .gsd/journal/events/{newer[0]} needs a newer gsd-journal.")
        if url:
            from gsd_journal.engine.core import postgres_sync

            behind = postgres_sync.synchronise(self, url, writing=writing) or behind
        if self.founding and not self._founded():
            return
        if not self._founded():
            raise presence.absence(self.dirs)
        if self.only_looking:
            return
        if behind:
            imported = catch_up.take_in_rules(self)
            if render and (imported or catch_up.files_behind(journal)):
                self.publish(ordinary=imported)
        catch_up.take_in_copy(self)

    def record(self, rule: "Decider[R]", *, dry_run: bool = False) -> R:
        """Under the lock: decide, append and fold, in one transaction. No file is written."""
        if not dry_run and (url := self.preferences.journal_url):
            from gsd_journal.engine.core import postgres_sync

            return postgres_sync.record(self, url, rule)
        with suppress(_Rehearsed), self.journal.database.transaction():
            result, command = self.decide(rule)
            if dry_run:
                raise _Rehearsed
        if command.events and not dry_run:
            with suppress(OSError):  # the command is durable, whatever becomes of this note
                Journal.note_tip(self._lock, command.last.stream, command.last.version)
        return result

    def decide(self, rule: "Decider[R]") -> tuple[R, "Command"]:
        """Inside a transaction: run a rule, appending each event that it yields."""
        from gsd_journal.domain.core.event import Context
        from gsd_journal.journal.store.appending import Command, new_id

        if os.environ.get("GSD_UNIT_KIND", "").endswith(("-slice", "-task")):  # an agent at work on one unit
            from gsd_journal.domain.runs.guardrails import confined

            rule = confined(rule, os.environ.get("GSD_UNIT", ""))
        journal, time = self.journal, now()
        command = Command(journal.store, journal.writable_stream(self._lock), self.actor, time)
        try:
            deciding = rule(Context(journal.views, self.actor, time, new_id, self.notify, self.dirs.relative))
            while True:
                command.append(next(deciding))
        except StopIteration as finished:
            result: R = finished.value
        command.finish()
        if any(record.kind == "command" for record, _ in command.events):
            journal.mark_pending(PendingRender.RELATED)
        return result, command

    def publish(self, *, ordinary: bool, insist: bool = False) -> None:
        """Under the lock: bring the files up to date. The journal already holds the command, so this only warns."""
        from gsd_journal.engine.core.publishing import Publisher

        journal = self.journal
        try:
            with explained(self.dirs.database), journal.database.transaction(durable=False):
                unchanged = catch_up.git_fingerprint(journal) == journal.database.get_meta("signs")
                if ordinary and knowledge_sync.vanished(journal):
                    journal.mark_pending(PendingRender.KNOWLEDGE)
                Publisher(journal, self.preferences.policy(), self.notify).publish(ordinary=ordinary, insist=insist)
                if unchanged:  # or else git has been at work meanwhile, and the next command must look
                    journal.database.set_meta("signs", catch_up.git_fingerprint(journal))
        except Refusal as refusal:
            self.notify(f"The command is recorded, but the files are not up to date: {refusal.__cause__ or refusal}")

    def _open(self) -> bool:
        if self._journal and self._journal.replaced():
            self.close()
        if self._journal is None and self.dirs.database.exists():
            self._journal, self._expected = Journal(self.dirs), True
        return self._journal is not None

    def _open_or_create(self) -> None:
        from gsd_journal.engine.core.clone_setup import settle_in

        dirs, lost = self.dirs, not self._open()
        if lost:
            Journal.create(dirs)
            self._open()
        if lost or not dirs.own.in_place():
            settle_in(self.journal, self.preferences)

    def _keep_spare_copy(self) -> None:
        from gsd_journal.engine.core import spare_sync

        try:
            if self._journal and not self.dirs.staged_database:
                spare_sync.keep(self._journal)
        except sqlite3.DatabaseError:  # whoever met the damage reports it
            pass
        except OSError as error:
            cause = "it is read-only" if error.errno == errno.EBADF else error.strerror
            self.notify(
                f"The journal's spare copy could not be written ({cause}). Until a later command can, "
                "git clean would lose what was recorded."
            )

    def _current(self) -> bool:
        own = self.dirs.own
        if own.left_out() or not (self._open() and own.in_place()) or self.preferences.journal_url:
            return False
        with self.journal.database.transaction(write=False):
            return not catch_up.behind(self.journal) and self._founded() and not catch_up.copy_edited(self)

    def _founded(self) -> bool:
        """Whether the journal holds a project, if only in files that were refused."""
        journal = self.journal
        return journal.views.usable() and bool(
            journal.database.value("SELECT 1 FROM view_items WHERE uid = ?", (PROJECT,))
            or journal.log.head()
            or journal.copy.refused()
        )

    def _require_project(self) -> None:
        """Refuse before anything is created in a folder that is not ours."""
        from gsd_journal.engine.core import presence

        dirs = self.dirs
        presence.require_whole(dirs)
        presence.require_own_files(dirs)
        if self._open() or self._expected or self.founding or presence.has_journal(dirs) or presence.cleaned_away(dirs):
            return
        if not (dirs.gsd.is_dir() and self.preferences.journal_url) or dirs.documents():
            raise presence.absence(dirs)

    def _warn_of_refused_files(self) -> None:
        for name, problem in self.journal.copy.refused().items():
            self.notify(f".gsd/journal/events/{name} was refused, and its events are left out: {problem}")

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            with explained(self.dirs.database):
                yield
        except Refusal:
            raise
        except OSError as error:
            place = error.filename or self.dirs.gsd
            raise Refusal(f"{place}: {error.strerror}. Put that right, and try again.") from error
