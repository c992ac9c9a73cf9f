"""Holding the git steps' lock, and taking a step from its request to its record."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from copy import copy
from importlib import import_module
from typing import Any

from gsd_journal.adapters.disk import locks
from gsd_journal.adapters.git import sparse
from gsd_journal.adapters.git.command import INSIDE_STEP
from gsd_journal.domain.core.errors import NeedsAttention, Refusal
from gsd_journal.domain.core.event import Context, Deciding, NewEvent
from gsd_journal.domain.git.step_events import Failed, Requested, Settled
from gsd_journal.domain.git.steps import Step, unsettled
from gsd_journal.engine.core import presence
from gsd_journal.engine.core.workspace import Workspace
from gsd_journal.engine.git.pending_steps import describe
from gsd_journal.engine.git.repository import Repository
from gsd_journal.engine.git.results import Declined

WAIT = 900
"""Seconds to wait for another step, whose hooks and checks may be slow."""
_DOERS = {
    "create": "creating.create",
    "closeout": "committing.close_out",
    "task": "committing.commit_task",
    "planning": "committing.commit_planning",
    "merge": "merging.merge",
    "integrate": "integrating.integrate",
    "hooks": "integrating.run_hooks",
    "push": "pushing.push",
    "remove": "removing.remove",
}


def requesting(context: Context, **fields: Any) -> Deciding[str]:
    uid = context.new_uid()
    yield Requested(**{name: value for name, value in fields.items() if value not in ("", None, [])}).of(uid)
    return uid


class Session(Repository):
    """The repository, for the one process that may take git steps."""

    def __init__(self, workspace: Workspace, lock: int) -> None:
        super().__init__(workspace, lock)
        if self.preferences.commit_docs and not sparse.includes(self.dirs):
            raise presence.sparse(self.dirs)
        self.spare_index = self.dirs.own.private / "git.index"
        self.reports_due: set[str] = set()
        """The uids of the milestones whose reports are written once the lock is released."""

    def step(self, uid: str) -> Step:
        with self.workspace.reading() as state:
            found = state.remembered(uid)
            assert isinstance(found, Step)
            return copy(found)

    def unsettled(self, **matching: str) -> list[Step]:
        with self.workspace.reading() as state:
            steps = unsettled(state, self.workspace.journal.streams())
            return [copy(step) for step in steps if matching.items() <= vars(step).items()]

    def record(self, *facts: NewEvent) -> None:
        def rule(context: Context) -> Deciding[None]:
            yield from facts

        self.workspace.write(rule)

    def drop(self, steps: list[Step]) -> None:
        if steps:
            self.record(*(Settled(verdict="dropped").of(step.uid) for step in steps))

    def take(self, **fields: Any) -> Step:
        """Request a step and do it."""
        return self.run(self.workspace.write(lambda context: requesting(context, **fields)))

    def run(self, uid: str) -> Step:
        """Do a requested step, or what is left of it, and give it as it was settled."""
        step = self.step(uid)
        module, _, function = _DOERS[step.action].partition(".")
        doer: Callable[[Session, Step], str] = getattr(import_module(f"{__package__}.steps.{module}"), function)
        if step.action in ("closeout", "merge"):
            self.reports_due.add(step.parent)
        try:
            verdict = doer(self, step)
        except Declined as refusal:
            self.record(Settled(verdict=refusal.verdict).of(uid))
            raise
        except (Refusal, OSError) as error:
            with suppress(Refusal):  # then it stays pending, which is as good
                self.record(Failed().of(uid))
            with self.workspace.reading() as state:
                what = describe(state, step)
            cause = f"{error.filename}: {error.strerror}." if isinstance(error, OSError) and error.filename else error
            raise NeedsAttention(
                f"{what} did not finish. {cause}\nNothing is lost. Once that is put right, run: gsd recover\n"
                "To go on without it, run: gsd recover --skip"
            ) from error
        self.record(Settled(verdict=verdict).of(uid))
        return self.step(uid)


@contextmanager
def locked(workspace: Workspace, *, wait: bool = True) -> Iterator[Session]:
    with workspace.reading():  # where there is no project, refuse before a lock file is made
        dirs = workspace.dirs
    with ExitStack() as stack:
        try:
            lock = stack.enter_context(locks.holding(dirs, "git.lock", 2 if wait else 0))
        except locks.Busy:
            if not wait:
                raise
            if os.environ.get(INSIDE_STEP):
                raise Refusal("A hook cannot take a git step while the step that runs it is under way.") from None
            workspace.notify("Waiting for another git step to finish.")
            lock = stack.enter_context(locks.holding(dirs, "git.lock", WAIT))
        opened = Session(workspace, lock)
        try:
            yield opened
        finally:
            stack.close()
            for uid in opened.reports_due:
                with workspace.reading() as state:
                    milestone = copy(state.get(uid))
                if milestone and milestone.status == "complete":
                    write_report(workspace, milestone.label)


@contextmanager
def session(workspace: Workspace) -> Iterator[Session]:
    """A session for new steps. Those that a crash left go first, since the new ones may build on them."""
    with locked(workspace) as opened:
        done, problems = finish(opened, opened.unsettled(status="pending"))
        for line in (*done, *problems):
            workspace.notify(line)
        yield opened


def write_report(workspace: Workspace, label: str) -> None:
    """Write a complete milestone's report. It can be written again at any time, so a failure only warns."""
    from gsd_journal.engine.records.reports import Reports

    try:
        Reports(workspace).write(label)
    except (Refusal, OSError) as error:
        workspace.notify(f"{label} is complete, but its report was not written: {error} Run: gsd report {label}")


def finish(opened: Session, steps: list[Step]) -> tuple[list[str], list[str]]:
    """Do these steps. It gives a line for each that was finished, and one for each that was not."""
    done, problems = [], []
    for step in steps:
        if opened.step(step.uid).status == "complete":  # an earlier one made it needless
            continue
        try:
            dropped = opened.run(step.uid).verdict == "dropped"
        except Refusal as refusal:
            problems.append(str(refusal))
        else:
            with opened.workspace.reading() as state:
                done.append(f"{describe(state, step)} is {'no longer needed' if dropped else 'finished'}.")
    return done, problems
