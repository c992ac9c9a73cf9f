"""Opening a session: the git steps' lock, the function for each step, and the steps that a crash left."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from copy import copy

from gsd_journal.adapters.disk import locks
from gsd_journal.adapters.git.command import INSIDE_STEP
from gsd_journal.domain.core.errors import Refusal, WrongState
from gsd_journal.domain.git.steps import Step, describe
from gsd_journal.engine.core.workspace import Workspace
from gsd_journal.engine.git.session import Session, StepFunctions, write_report
from gsd_journal.engine.git.steps import committing, creating, integrating, merging, pushing, removing

WAIT = 900
"""Seconds to wait for another step, whose hooks and checks may be slow."""
_FUNCTIONS: StepFunctions = {
    "create": creating.create,
    "closeout": committing.close_out,
    "task": committing.commit_task,
    "planning": committing.commit_planning,
    "merge": merging.merge,
    "integrate": integrating.integrate,
    "hooks": integrating.run_hooks,
    "push": pushing.push,
    "remove": removing.remove,
}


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
                raise WrongState("A hook cannot take a git step while the step that runs it is under way.") from None
            workspace.notify("Waiting for another git step to finish.")
            lock = stack.enter_context(locks.holding(dirs, "git.lock", WAIT))
        opened = Session(workspace, lock, _FUNCTIONS)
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
        finish_pending(opened)
        yield opened


def finish_pending(opened: Session) -> list[str]:
    """Do the interrupted steps, tell how each went, and give the lines of those that were finished."""
    done, problems = finish(opened, opened.unsettled(status="pending"))
    for line in (*done, *problems):
        opened.notify(str(line))
    return done


def finish(opened: Session, steps: list[Step]) -> tuple[list[str], list[Refusal]]:
    """Do these steps. It gives a line for each that was finished, and the refusal of each that was not."""
    done, problems = [], []
    for step in steps:
        if opened.step(step.uid).status == "complete":  # an earlier one made it needless
            continue
        try:
            dropped = opened.run(step.uid).verdict == "dropped"
        except Refusal as refusal:
            problems.append(refusal)
        else:
            with opened.workspace.reading() as state:
                done.append(f"{describe(state, step)} is {'no longer needed' if dropped else 'finished'}.")
    return done, problems
