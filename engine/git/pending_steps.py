"""What other commands need of the git steps: finishing them, and saying what waits. It loads git only if it must."""

from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from gsd_journal.adapters.disk.locks import Busy
from gsd_journal.adapters.git.layout import git_dir_of
from gsd_journal.domain.core.errors import NeedsAttention, Refusal, in_lines
from gsd_journal.domain.core.items import Milestone
from gsd_journal.domain.core.state import State
from gsd_journal.domain.git.steps import Step, bypassed, describe, open_worktrees, unsettled
from gsd_journal.engine.core.branches import delivery
from gsd_journal.engine.core.findings import Finding
from gsd_journal.engine.core.workspace import Workspace

if TYPE_CHECKING:
    from gsd_journal.domain.core.event import Context, Deciding


def resume(workspace: Workspace, *, retry: bool = False) -> list[str]:
    """Finish this clone's interrupted steps, and say what was done.

    After an ordinary write it neither waits nor fails. With `retry` it waits for a step that is under way, also tries
    those that failed, and raises `NeedsAttention` if any still does.
    """
    with workspace.reading() as state:
        if not any(retry or step.status == "pending" for step in unsettled(state, workspace.journal.streams())):
            return []
    from gsd_journal.engine.git.step_runner import finish, finish_pending, locked

    if retry:
        with locked(workspace) as session:
            done, problems = finish(session, session.unsettled())
        if problems:
            raise NeedsAttention(*in_lines([*done, *problems]))
        return done
    try:
        with suppress(Busy), locked(workspace, wait=False) as session:
            return finish_pending(session)
    except Refusal as refusal:
        workspace.notify(str(refusal))
    return []


def skip_failed(workspace: Workspace) -> list[str]:
    """Give up this clone's failed steps. It needs nothing of git, so it works whatever git's state is."""
    from gsd_journal.domain.git.step_events import settled

    def decide(context: "Context") -> "Deciding[list[str]]":
        failed = [step for step in unsettled(context.state, workspace.journal.streams()) if step.status == "failed"]
        lines = [f"{describe(context.state, step)} is skipped." for step in failed]
        yield from (settled(step, "dropped") for step in failed)
        return lines

    return workspace.write(decide)


def reminders(workspace: Workspace) -> list[str]:
    """What `status` says of git, from the journal alone."""
    with workspace.reading() as state:
        found = [*waiting_steps(workspace, state), *waiting_merges(workspace, state)]
        lines = [f"{finding.message} Run: {finding.cure}" for finding in found]
        last = state.last_closeout()
        if isinstance(last, Step) and last.verdict == "isolation-bypassed":
            milestone = state.get(last.parent)
            if milestone and milestone.status == "complete":
                lines.append(bypassed(milestone.label, last))
        return lines


def waiting_steps(workspace: Workspace, state: State) -> Iterator[Finding]:
    for step in unsettled(state, workspace.journal.streams()):
        how = "failed" if step.status == "failed" else "is pending"
        yield Finding("git", f"{describe(state, step)} {how}.", "gsd recover")


def waiting_merges(workspace: Workspace, state: State) -> Iterator[Finding]:
    streams, folder = workspace.journal.streams(), workspace.dirs.worktrees
    found = open_worktrees(state)
    here = {each.name: each for each in found if each.stream not in streams and git_dir_of(folder / each.name)}
    for worktree in (here | {each.name: each for each in found if each.stream in streams}).values():
        unit = state.get(worktree.parent)
        name = unit.label if isinstance(unit, Milestone) else worktree.name
        if isinstance(unit, Milestone) and delivery.is_on_trunk(workspace.journal, unit):
            yield Finding("git", f"{name} is merged, and {worktree.branch} is still here.", "gsd sync", fault=False)
        elif worktree.conflicts:
            message = f"{name} is unmerged: it conflicts with {worktree.target} in {', '.join(worktree.conflicts[:5])}."
            cure = f"git merge {worktree.target} on {worktree.branch}, resolve it, then gsd worktree merge {name}"
            yield Finding("git", message, cure, fault=False)
        elif isinstance(unit, Milestone) and unit.status == "complete":
            message = f"{name} is complete but unmerged: the merge of {worktree.branch} is deferred."
            cure = f"gsd worktree merge {name}, or for a review gsd worktree push {name} --pr"
            if worktree.pushed:
                cure = "gsd sync, once its pull request is merged"
            yield Finding("git", message, cure, fault=False)
