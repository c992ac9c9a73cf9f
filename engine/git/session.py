"""Taking a git step from its request to its record."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from copy import copy
from functools import cached_property
from typing import TypedDict, Unpack

from gsd_journal.adapters.git import sparse
from gsd_journal.adapters.git.ssh_signatures import SigningKey
from gsd_journal.domain.core.errors import NeedsAttention, Refusal, Run
from gsd_journal.domain.core.event import NewEvent
from gsd_journal.domain.git.step_events import Failed, Requested, requesting, settled
from gsd_journal.domain.git.steps import Action, Step, StepStatus, StepVerdict, describe, unsettled
from gsd_journal.engine.core import presence
from gsd_journal.engine.core.workspace import Workspace
from gsd_journal.engine.git.repository import Repository
from gsd_journal.engine.git.results import Declined

StepFunctions = Mapping[Action, Callable[["Session", Step], StepVerdict]]


class StepFilter(TypedDict, total=False):
    action: Action
    status: StepStatus
    parent: str
    name: str
    branch: str


class Session(Repository):
    """The repository, for the one process that may take git steps."""

    def __init__(self, workspace: Workspace, lock: int, functions: StepFunctions) -> None:
        super().__init__(workspace, lock)
        if self.preferences.commit_docs and not sparse.includes(self.dirs):
            raise presence.sparse(self.dirs)
        self._functions, self.spare_index = functions, self.dirs.own.private / "git.index"
        self.reports_due: set[str] = set()
        """The uids of the milestones whose reports are written once the lock is released."""

    @cached_property
    def signing_key(self) -> SigningKey | None:
        return SigningKey.of(self.git)

    def step(self, uid: str) -> Step:
        with self.workspace.reading() as state:
            found = state.remembered(uid)
            assert isinstance(found, Step)
            return copy(found)

    def unsettled(self, **matching: Unpack[StepFilter]) -> list[Step]:
        with self.workspace.reading() as state:
            steps = unsettled(state, self.workspace.journal.streams())
            return [copy(step) for step in steps if matching.items() <= vars(step).items()]

    def record(self, *events: NewEvent) -> None:
        self.workspace.write(lambda _: (event for event in events))

    def drop(self, steps: list[Step]) -> None:
        if steps:
            self.record(*(settled(step, "dropped") for step in steps))

    def take(self, request: Requested) -> Step:
        """Request a step and do it."""
        return self.run(self.workspace.write(lambda context: requesting(context, request)))

    def run(self, uid: str) -> Step:
        """Do a requested step, or what is left of it, and give it as it was settled."""
        step = self.step(uid)
        if step.action in ("closeout", "merge"):
            self.reports_due.add(step.parent)
        try:
            verdict = self._functions[step.action](self, step)
        except Declined as refusal:
            self.record(settled(step, refusal.verdict))
            raise
        except (Refusal, OSError) as error:
            with suppress(Refusal):  # then it stays pending, which is as good
                self.record(Failed().of(uid))
            with self.workspace.reading() as state:
                what = describe(state, step)
            cause = f"{error.filename}: {error.strerror}." if isinstance(error, OSError) and error.filename else error
            again = "\nNothing is lost. Once that is put right, run: ", Run("gsd recover")
            skip = "\nTo go on without it, run: ", Run("gsd recover --skip")
            raise NeedsAttention(f"{what} did not finish. ", cause, *again, *skip) from error
        self.record(settled(step, verdict))
        return self.step(uid)


def write_report(workspace: Workspace, label: str) -> None:
    """Write a complete milestone's report. It can be written again at any time, so a failure only warns."""
    from gsd_journal.engine.records.reports import Reports

    try:
        Reports(workspace).write(label)
    except (Refusal, OSError) as error:
        workspace.notify(f"{label} is complete, but its report was not written: {error} Run: gsd report {label}")
