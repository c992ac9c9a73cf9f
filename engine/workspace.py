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

from gsd_journal.adapters import locks, preferences
from gsd_journal.adapters.fingerprints import fingerprint
from gsd_journal.adapters.home import Home
from gsd_journal.domain.errors import Refusal
from gsd_journal.domain.items import PROJECT
from gsd_journal.domain.record import timestamp
from gsd_journal.engine import catching_up, rules
from gsd_journal.engine.journal import Journal, Owed
from gsd_journal.journal.database import Damaged, explained
from gsd_journal.journal.envelope import TooNew
from gsd_journal.journal.views import Views

if TYPE_CHECKING:
    from gsd_journal.domain.event import Rule
    from gsd_journal.journal.appending import Command

R = TypeVar("R")
WRITER_WAIT, READER_WAIT = 30, 5


class _Rehearsed(Exception):
    """Rolls a dry run back."""


def now() -> str:
    return timestamp(datetime.now(UTC))


class Workspace:
    def __init__(
        self,
        home: Home,
        actor: str | None = None,
        on_notice: Callable[[str], None] | None = None,
        progress: Callable[[int, int], None] | None = None,
    ) -> None:
        self.home, self.progress, self._actor, self._on_notice = home, progress, actor, on_notice
        self.notices: list[str] = []
        self.founding = False
        """Set by `init` and `migrate`, the only commands that may start a journal."""
        self.only_looking = False
        self._journal: Journal | None = None
        self._expected = False
        """A project that has been open is restored, whatever has become of its folder since."""
        self._preferences: tuple[str, preferences.Preferences] | None = None
        self._mutex, self._lock = RLock(), -1

    @cached_property
    def actor(self) -> str:
        name = self._actor or os.environ.get("GSD_ACTOR")
        if not name:
            from gsd_journal.adapters.git.questions import user_name

            name = user_name(self.home.root) or os.environ.get("USER") or "unknown"
        return name.encode(errors="replace").decode()

    @property
    def preferences(self) -> preferences.Preferences:
        state = fingerprint(*preferences.candidates(self.home))
        if self._preferences is None or self._preferences[0] != state:
            if self.home.own.keep_preferences():
                self.notify("PREFERENCES.md, which git ignores, was gone. It is back as gsd last saw it.")
                state = fingerprint(*preferences.candidates(self.home))
            self._preferences = state, preferences.load(self.home)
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
        from gsd_journal.engine import presence

        home = self.home
        with self._explaining():
            ours = home.database.exists() and not presence.is_foreign(home.database)
            absent = not (ours or presence.has_journal(home))
            if absent and not presence.cleaned_away(home):
                presence.require_room(home)
                if not dry_run and (aside := home.own.start_afresh()):
                    self.notify(f"What this clone had kept of an earlier project here is now in {aside}")
            elif absent:
                self.notify(
                    "Git ignores this project, so it is taken to have been cleaned away, and is brought back. "
                    f"To start a new one instead, delete both .gsd and {home.own.private.parent}"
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

    def execute(self, rule: "Rule[R]", *, dry_run: bool = False) -> R:
        """Carry out one command, and then any git steps that wait."""
        result = self.write(rule, dry_run=dry_run)
        if not dry_run and self._lock < 0 and self.has_steps():
            from gsd_journal.engine import steps

            steps.resume(self)
        return result

    def write(self, rule: "Rule[R]", *, dry_run: bool = False) -> R:
        """Carry out one command, and leave git steps alone."""
        with self.locked():
            self.catch_up(writing=True)
            before = self.journal.log.head()
            result = self.record(rule, dry_run=dry_run)
            if self.journal.log.last_loud() > before:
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
            with locks.in_turn(self.home, "write.lock", wait) as self._lock:
                try:
                    if opening:
                        self._open_or_create()
                    yield
                finally:
                    self._lock = -1
                    self._keep_spare_copy()

    def catch_up(self, *, writing: bool = False, render: bool = True) -> None:
        """Under the lock: take in events from elsewhere and hand-edited Rules, and finish an interrupted render."""
        from gsd_journal.engine import presence, spare

        journal, url = self.journal, self.preferences.journal_url
        with journal.database.transaction(write=False):
            behind = catching_up.behind(journal) or not spare.in_step(journal)
        if behind:
            catching_up.take_in_events(self)
        self._warn_of_refused_files()
        if writing and (newer := journal.copy.too_new()):
            raise TooNew(f"Nothing was recorded: .gsd/journal/events/{newer[0]} needs a newer gsd-journal.")
        if url:
            from gsd_journal.engine import sharing

            behind = sharing.synchronise(self, url, writing=writing) or behind
        if self.founding and not self._founded():
            return
        if not self._founded():
            raise presence.absence(self.home)
        if self.only_looking:
            return
        if behind:
            imported = catching_up.take_in_rules(self)
            if render and (imported or catching_up.files_behind(journal)):
                self.publish(ordinary=imported)
        catching_up.take_in_copy(self)

    def record(self, rule: "Rule[R]", *, dry_run: bool = False) -> R:
        """Under the lock: decide, append and fold, in one transaction. No file is written."""
        if not dry_run and (url := self.preferences.journal_url):
            from gsd_journal.engine import sharing

            return sharing.record(self, url, rule)
        with suppress(_Rehearsed), self.journal.database.transaction():
            result, command = self.decide(rule)
            if dry_run:
                raise _Rehearsed
        if command.events and not dry_run:
            with suppress(OSError):  # the command is durable, whatever becomes of this note
                Journal.note_tip(self._lock, command.last.stream, command.last.version)
        return result

    def decide(self, rule: "Rule[R]") -> tuple[R, "Command"]:
        """Inside a transaction: run a rule, appending each event that it yields."""
        from pydantic import ValidationError

        from gsd_journal.domain.event import Context
        from gsd_journal.domain.values import explain
        from gsd_journal.journal.appending import Command, new_id

        if os.environ.get("GSD_UNIT_KIND", "").endswith(("-slice", "-task")):  # an agent at work on one unit
            from gsd_journal.domain.guardrails import confined

            rule = confined(rule, os.environ.get("GSD_UNIT", ""))
        journal, time = self.journal, now()
        command = Command(journal.store, journal.writable_stream(self._lock), self.actor, time)
        try:
            deciding = rule(Context(journal.views, self.actor, time, new_id, self.notify))
            while True:
                command.append(next(deciding))
        except StopIteration as finished:
            result: R = finished.value
        except ValidationError as error:
            place, problem = explain(error)
            name = next((step for step in reversed(place) if isinstance(step, str)), "value")
            raise Refusal(f"The {'id' if name == 'label' else name[:60]} {problem}.") from None
        command.finish()
        if any(record.kind == "command" for record, _ in command.events):
            journal.owe(Owed.RELATED)
        return result, command

    def publish(self, *, ordinary: bool, insist: bool = False) -> None:
        """Under the lock: bring the files up to date. The journal already holds the command, so this only warns."""
        from gsd_journal.engine.publishing import Publisher

        journal = self.journal
        try:
            with explained(self.home.database), journal.database.transaction(durable=False):
                unchanged = catching_up.signs(journal) == journal.database.recall("signs")
                if ordinary and rules.vanished(journal):
                    journal.owe(Owed.KNOWLEDGE)
                Publisher(journal, self.preferences.policy(), self.notify).publish(ordinary=ordinary, insist=insist)
                if unchanged:  # or else git has been at work meanwhile, and the next command must look
                    journal.database.note("signs", catching_up.signs(journal))
        except Refusal as refusal:
            self.notify(f"The command is recorded, but the files are not up to date: {refusal.__cause__ or refusal}")

    def _open(self) -> bool:
        if self._journal and self._journal.replaced():
            self.close()
        if self._journal is None and self.home.database.exists():
            self._journal, self._expected = Journal(self.home), True
        return self._journal is not None

    def _open_or_create(self) -> None:
        from gsd_journal.engine.settling_in import settle_in

        home, lost = self.home, not self._open()
        if lost:
            Journal.create(home)
            self._open()
        if lost or not home.own.in_place():
            settle_in(self.journal, self.preferences)

    def _keep_spare_copy(self) -> None:
        from gsd_journal.engine import spare

        try:
            if self._journal and not self.home.staged_database:
                spare.keep(self._journal)
        except sqlite3.DatabaseError:  # whoever met the damage reports it
            pass
        except OSError as error:
            cause = "it is read-only" if error.errno == errno.EBADF else error.strerror
            self.notify(
                f"The journal's spare copy could not be written ({cause}). Until a later command can, "
                "git clean would lose what was recorded."
            )

    def _current(self) -> bool:
        own = self.home.own
        if own.left_out() or not (self._open() and own.in_place()) or self.preferences.journal_url:
            return False
        with self.journal.database.transaction(write=False):
            return not catching_up.behind(self.journal) and self._founded() and not catching_up.copy_edited(self)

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
        from gsd_journal.engine import presence

        home = self.home
        presence.require_whole(home)
        presence.require_own_files(home)
        if self._open() or self._expected or self.founding or presence.has_journal(home) or presence.cleaned_away(home):
            return
        if not (home.gsd.is_dir() and self.preferences.journal_url) or home.documents():
            raise presence.absence(home)

    def _warn_of_refused_files(self) -> None:
        for name, problem in self.journal.copy.refused().items():
            self.notify(f".gsd/journal/events/{name} was refused, and its events are left out: {problem}")

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            with explained(self.home.database):
                yield
        except Refusal:
            raise
        except OSError as error:
            place = error.filename or self.home.gsd
            raise Refusal(f"{place}: {error.strerror}. Put that right, and try again.") from error
