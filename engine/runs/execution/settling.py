"""Clearing up what earlier work has left in a milestone, before anything is built on it."""

from gsd_journal.domain.core.errors import Run, WrongState
from gsd_journal.domain.core.items import Task, Unit
from gsd_journal.domain.core.state import address, find, lineage, units
from gsd_journal.domain.git.steps import open_worktrees, unsettled
from gsd_journal.engine.core.workspace import Workspace
from gsd_journal.engine.git.step_runner import session
from gsd_journal.engine.runs.execution import hooks
from gsd_journal.engine.runs.local_facts import branched_here
from gsd_journal.engine.runs.runner import Runner


def settle(runner: Runner, milestone: str) -> None:
    """`milestone` may also be a quick task's id."""
    workspace = runner.workspace
    with workspace.reading() as state:
        uid = find(state, Unit, milestone).uid
    with hooks.sending_back_commits(runner, milestone):
        finish_steps(workspace, uid)
    _account_for_task_worktrees(workspace, uid)
    hooks.check_waves(runner, uid)


def _account_for_task_worktrees(workspace: Workspace, milestone: str) -> None:
    """A person may close a task that a wave left in its own worktree. Only they know if the work there is wanted."""
    with workspace.reading() as state:
        for task in units(state, sorted(branched_here(workspace, state))):
            if isinstance(task, Task) and task.closed and lineage(state, task)[0].uid == milestone:
                name = open_worktrees(state, task.uid)[0].name
                id = address(state, task)
                kept = f"{id} is {task.status}, but its worktree was never merged."
                discard = Run(f"gsd worktree remove {name} --force")
                if task.status == "complete":
                    reopen = " To have the next run check and land it, run: ", Run(f"gsd task reopen {id}")
                    raise WrongState(kept, *reopen, "\nTo discard it, run: ", discard)
                workspace.notify(f"{kept} To discard it, run: {discard}")


def finish_steps(workspace: Workspace, milestone: str) -> None:
    """Take up the git steps in this milestone that were interrupted or that failed."""

    def waiting() -> list[str]:
        with workspace.reading() as state:
            steps = unsettled(state, workspace.journal.streams())
            return [step.uid for step in steps if lineage(state, step)[0].uid == milestone]

    if waiting():
        with session(workspace) as opened:
            for uid in waiting():
                opened.run(uid)
