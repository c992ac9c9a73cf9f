"""The one write path: catch up, import Rules, decide, append, render, react. Reads share its first steps."""

import errno
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import RLock
from typing import TYPE_CHECKING, TypeVar

from gsd_journal.adapters.disk.project_dirs import ProjectDirs
from gsd_journal.domain.core.errors import Refusal, Unavailable, unusable
from gsd_journal.domain.core.items import PROJECT
from gsd_journal.engine.core import catch_up, knowledge_sync
from gsd_journal.engine.core.open_journal import Journal, Notify, Progress
from gsd_journal.engine.core.redactions import progress
from gsd_journal.engine.core.writer import Writer, now
from gsd_journal.journal.store.codec import TooNew
from gsd_journal.journal.store.database import Damaged, SqliteError
from gsd_journal.journal.views.current import Views

if TYPE_CHECKING:
    from gsd_journal.domain.core.event import Decider

__all__ = ["WRITER_WAIT", "Subject", "Workspace", "now"]
R = TypeVar("R")
WRITER_WAIT, READER_WAIT = 30, 5


class Workspace(Writer):
    """A project's journal: opened when it is first needed, locked for a write, and caught up before each use."""

    def __init__(
        self,
        dirs: ProjectDirs,
        actor: str | None,
        on_notice: Notify | None,
        progress: Progress | None,
        resume_steps: Callable[["Workspace"], object],
    ) -> None:
        super().__init__(dirs, actor, on_notice, progress)
        self._resume_steps = resume_steps
        self.founding = False
        """Set by `init` and `migrate`, the only commands that may start a journal."""
        self.for_one_command = False
        """Then no read shows the caller anything before a write."""
        self._only_looking = False
        self._expected = False
        """A project that has been open is restored, whatever has become of its folder since."""
        self._mutex = RLock()

    def another(self, dirs: ProjectDirs, on_notice: Notify) -> "Workspace":
        """One for the same actor, with a connection of its own."""
        return Workspace(dirs, self.actor, on_notice, None, self._resume_steps)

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
            self._only_looking = True
            try:
                yield
            finally:
                self._only_looking = False

    @contextmanager
    def reading(self) -> Iterator[Views]:
        """One consistent state, with whatever has happened outside taken in. A read runs no git step."""
        with self._mutex, self._explaining():
            nested = self._journal and self._journal.database.connection.in_transaction
            if self._lock < 0 and not nested and not self._up_to_date():
                try:
                    with self._explaining(), self.locked(READER_WAIT):
                        self.catch_up()
                except Refusal as refusal:
                    usable = self._journal and not isinstance(refusal, Damaged | TooNew) and self._holds_project()
                    if not usable:
                        raise
                    self.notify(f"This may be out of date. {refusal}")
            if not self.for_one_command:
                self.journal.reassigned = {}
            with self.journal.database.transaction(write=False):
                self._warn_of_refused_files()
                yield self.journal.views

    def execute(self, decide: "Decider[R]", *, dry_run: bool = False) -> R:
        """Carry out one command, and then any git steps that wait."""
        result = self.write(decide, dry_run=dry_run)
        if not dry_run and self._lock < 0 and self.has_steps():
            self._resume_steps(self)
        return result

    def write(self, decide: "Decider[R]", *, dry_run: bool = False) -> R:
        """Carry out one command, and leave git steps alone."""
        with self.locked():
            self.catch_up(writing=True)
            before = self.journal.log.head()
            if reassigned := self.journal.reassigned:
                from gsd_journal.domain.core.reassigned import wary_of

                decide, self.journal.reassigned = wary_of(reassigned, decide), {}
            result = self.record(decide, dry_run=dry_run)
            if self.journal.log.last_visible() > before:
                self.publish(ordinary=True)
            return result

    def has_steps(self) -> bool:
        """Whether any git step, this clone's or another's, has been requested and is not complete."""
        with self._mutex:
            return any(count > 0 for status, count in self.journal.views.counts("step").items() if status != "complete")

    def has_git_history(self) -> bool:
        with self._mutex:
            return bool(self.journal.views.counts("step"))

    @contextmanager
    def locked(self, wait: float = WRITER_WAIT, *, opening: bool = True) -> Iterator[None]:
        """Hold the project's write lock, with the journal open. It may be taken again by its holder."""
        from gsd_journal.adapters.disk import locks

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
        """Under the lock: take in others' events, redactions and typed Rules, and finish an interrupted render."""
        from gsd_journal.engine.core import spare_sync

        journal, url = self.journal, self.preferences.journal_url
        with journal.database.transaction(write=False):
            behind = catch_up.behind(journal, self.preferences.git) or not spare_sync.in_step(journal)
        if behind:
            catch_up.take_in_events(journal, self.preferences.git)
        self._warn_of_refused_files()
        if writing and (newer := journal.copy.too_new()):
            raise TooNew(f"Nothing was recorded: .gsd/journal/events/{newer[0]} needs a newer gsd-journal.")
        if url:
            from gsd_journal.engine.core import postgres_sync

            behind |= postgres_sync.synchronise(
                journal, self.preferences, url, writing=writing, sending=not self._only_looking
            )
        if self.founding and not self._holds_project():
            return
        if not self._holds_project():
            from gsd_journal.engine.core.presence import absence

            raise absence(self.dirs)
        if self._only_looking:
            return
        if behind:
            recorded = self._erase() | self.take_in_rules()
            if render and (recorded or catch_up.files_behind(journal)):
                self.publish(ordinary=recorded)
        if self.dirs.checkout != self.dirs.root:
            from gsd_journal.engine.core.worktree_edits import absorb

            try:
                absorb(self, self.dirs.checkout)
            except Refusal as refusal:
                self.notify(f"This worktree's copy of .gsd/ was not taken in. {refusal}")

    def _erase(self) -> bool:
        if not progress.behind(self.journal):
            return False
        from gsd_journal.engine.core.redactions.erasure import catch_up_with_redactions

        return catch_up_with_redactions(self)

    def take_in_rules(self) -> bool:
        """Under the lock: import typed Rules, and say whether any are to be written out. A bad file stops nothing."""
        head = self.journal.log.head()
        if knowledge_sync.waiting(self.journal) and not self.dirs.busy():
            from gsd_journal.engine.core.knowledge_import import import_edits

            try:
                import_edits(self)
            except Refusal as refusal:
                self.notify(f"KNOWLEDGE.md was not taken in, and is left as it is. {refusal}")
        return self.journal.log.head() > max(head, self.journal.log.rendered())

    def _worktree_edited(self) -> bool:
        if self.dirs.checkout == self.dirs.root:
            return False
        from gsd_journal.engine.core.worktree_edits import edited

        return edited(self, self.dirs.checkout)

    def _open(self) -> bool:
        if self._journal and self._journal.replaced():
            self.close()
        if self._journal is None and self.dirs.database.exists():
            try:
                self._journal, self._expected = Journal(self.dirs, self.notify, self.progress), True
            except (OSError, Unavailable):
                if self.dirs.database.exists():  # or else it was deleted just now
                    raise
        return self._journal is not None

    def _open_or_create(self) -> None:
        dirs, lost = self.dirs, not self._open()
        if lost:
            self._create()
        if lost or not dirs.own.in_place():
            from gsd_journal.engine.core.clone_setup import set_up_clone

            set_up_clone(self.journal, self.preferences)

    def _create(self) -> None:
        """The `git clean` that took the database may still be at work, and take the new one too."""
        for attempts_left in (2, 1, 0):
            try:
                Journal.create(self.dirs)
                self._journal, self._expected = Journal(self.dirs, self.notify, self.progress), True
                return
            except (OSError, Unavailable):
                if not attempts_left:
                    raise

    def _keep_spare_copy(self) -> None:
        from gsd_journal.engine.core import spare_sync

        try:
            if self._journal and not self.dirs.staged_database:
                spare_sync.keep(self._journal)
        except SqliteError:  # whoever met the damage reports it
            pass
        except OSError as error:
            cause = "it is read-only" if error.errno == errno.EBADF else error.strerror
            self.notify(
                f"The journal's spare copy could not be written ({cause}). Until a later command can, "
                "git clean would lose what was recorded."
            )

    def _up_to_date(self) -> bool:
        own = self.dirs.own
        if own.left_out() or not (self._open() and own.in_place()) or self.preferences.journal_url:
            return False
        with self.journal.database.transaction(write=False):
            behind = catch_up.behind(self.journal, self.preferences.git)
            return not behind and self._holds_project() and not self._worktree_edited()

    def _holds_project(self) -> bool:
        """Whether the journal holds a project, if only in files that were refused."""
        journal = self.journal
        return journal.views.usable() and bool(
            journal.log.head() or journal.views.remembered(PROJECT) or journal.copy.refused()
        )

    def _require_project(self) -> None:
        """Refuse before anything is created in a folder that is not ours."""
        dirs = self.dirs
        if not (dirs.own.left_out() or dirs.own.displaced()) and self._open():
            return
        from gsd_journal.engine.core import presence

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
            with self._explaining_sqlite():
                yield
        except Refusal:  # a refused link is an OSError too
            raise
        except OSError as error:
            raise unusable(error, self.dirs.gsd) from error


class Subject:
    """A group of use cases, such as `project.tasks`."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
