"""Whether a milestone's branch has the code of the quick tasks that it needs, which are committed beside it."""

from collections.abc import Iterator

from gsd_journal.domain.core.state import State
from gsd_journal.domain.git.steps import Worktree, last_step
from gsd_journal.domain.plan.readiness import Absence
from gsd_journal.engine.core.workspace import Workspace


def not_on_branch(workspace: Workspace, state: State, record: Worktree) -> Iterator[tuple[tuple[str, str], Absence]]:
    """Only a commit that gsd made is known, and git is asked only where there is one."""
    for task in workspace.journal.views.quick_tasks_needed_in(record.parent):
        step = last_step(state, task.uid, "task") if task.status == "complete" else None
        commit = step.commit if step else ""
        if commit and _holds(workspace, record.target, commit) and not _holds(workspace, record.branch, commit):
            place = f"-C .gsd-worktrees/{record.name} " if record.isolation == "worktree" else ""
            yield (record.parent, task.uid), Absence(f"on {record.branch}", f"git {place}merge {record.target}")


def _holds(workspace: Workspace, branch: str, commit: str) -> bool:
    from gsd_journal.adapters.git.queries import ask

    return ask(workspace.dirs.root, "merge-base", "--is-ancestor", commit, f"refs/heads/{branch}") is not None
