"""Starting and finishing units, where one command both changes the plan and asks for a git step."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, cast, get_args

from gsd_journal.domain.core.errors import one_of
from gsd_journal.domain.core.event import Context, Decider, Deciding
from gsd_journal.domain.core.items import Milestone, Task
from gsd_journal.domain.core.state import find, lineage, units
from gsd_journal.domain.git.step_events import Requested, requesting, settled
from gsd_journal.domain.git.steps import BranchIsolation, Isolation, last_step, open_worktrees, unsettled
from gsd_journal.domain.plan import completion
from gsd_journal.engine.core.workspace import Workspace
from gsd_journal.engine.git import inventory
from gsd_journal.engine.git.results import Closeout, CloseoutVerdict, MilestoneStart
from gsd_journal.engine.git.session import Session, write_report
from gsd_journal.engine.git.step_runner import session
from gsd_journal.engine.git.steps import committing, creating


def start(workspace: Workspace, name: str, isolation: str | None) -> MilestoneStart:
    kinds: tuple[Isolation, ...] = get_args(Isolation)
    mode = workspace.preferences.git.isolation if isolation is None else one_of(isolation, kinds, "kind of isolation")
    with workspace.reading() as state:
        milestone = find(state, Milestone, name)
        completion.require_ready(state, milestone)
        uid, label = milestone.uid, milestone.label
        streams = workspace.journal.streams()
        for other in units(state, milestone.depends_on):
            if isinstance(other, Milestone) and open_worktrees(state, other.uid, streams):
                cure = f"gsd worktree merge {other.label}"
                workspace.notify(f"{label} depends on {other.label}, which is unmerged: {cure}")
        if not isolation:  # a change of preference does not move work that is under way
            mode = next((each.isolation for each in open_worktrees(state, uid, streams)), mode)

    if mode != "none" and not workspace.dirs.git_dir:
        workspace.notify(f"git.isolation is {mode}, but this is not a git repository, so it acts as none.")
    elif mode != "none":
        with session(workspace) as opened:
            if opened.git.commit_at("HEAD"):
                return _isolate(opened, uid, label, mode)
        workspace.notify(
            f"git.isolation is {mode}, but the repository has no commit yet, so it acts as none until there is one."
        )

    def starting(context: Context) -> Deciding[None]:
        yield from _starting(context, label)
        for step in unsettled(context.state, workspace.journal.streams()):
            if (step.action, step.parent, step.status) == ("create", uid, "failed"):  # it is to do without its branch
                yield settled(step, "dropped")

    workspace.execute(starting)
    return MilestoneStart(label, workspace.dirs.checkout, None, "none")


def _starting(context: Context, label: str, request: Requested | None = None) -> Deciding[str]:
    yield from completion.start(context, find(context.state, Milestone, label))
    return (yield from requesting(context, request)) if request else ""


def _isolate(opened: Session, uid: str, label: str, mode: BranchIsolation) -> MilestoneStart:
    found = inventory.sites(opened)
    site = inventory.of_unit(found, uid)
    mode = "worktree" if site and site.folder else mode
    if creating.ready(opened, site, mode):
        opened.workspace.write(lambda context: _starting(context, label))
    else:
        # The name may be that of a milestone that had this id before, or of another project's.
        taken = any(each.name.lower() == label.lower() for each in found) or opened.git.tip(f"milestone/{label}")
        request = creating.request(opened, found, site, uid, f"milestone/{label}{f'-{uid[:6]}' if taken else ''}", mode)
        opened.run(opened.workspace.write(lambda context: _starting(context, label, request)))
        site = inventory.of_branch(opened, request.branch)
    assert site
    return MilestoneStart(label, site.top / opened.inner if site.top else opened.dirs.root, site.branch, mode)


def complete(workspace: Workspace, name: str, report: Mapping[str, Any]) -> Closeout:
    with workspace.reading() as state:
        milestone = find(state, Milestone, name)
        uid, label, again = milestone.uid, milestone.label, milestone.status == "complete"

    def completing(context: Context, request: Requested | None = None) -> Deciding[str]:
        milestone = find(context.state, Milestone, label)
        if milestone.status == "complete":
            return ""
        yield from completion.complete(context, milestone, report)
        return (yield from requesting(context, request)) if request else ""

    if not workspace.dirs.git_dir:
        workspace.execute(completing)
        write_report(workspace, label)
        return closeout(workspace, label)
    with session(workspace) as opened:
        if not again:
            place = committing.place(opened, committing.where_work_is(opened, uid, committed=True))
            isolation = opened.preferences.isolation if place["base"] else "none"
            request = Requested(action="closeout", parent=uid, isolation=isolation, **place)
            earlier = opened.unsettled(action="closeout", parent=uid)
            workspace.write(lambda context: completing(context, request))
            opened.drop(earlier)
        opened.reports_due.add(uid)
        for step in opened.unsettled(action="closeout", parent=uid):
            opened.run(step.uid)
    return closeout(workspace, label)


def closeout(workspace: Workspace, name: str) -> Closeout:
    with workspace.reading() as state:
        milestone = find(state, Milestone, name)
        last = last_step(state, milestone.uid, "closeout")
        if last is None or last.verdict == "dropped":
            return Closeout(milestone.label, "nothing-to-commit" if workspace.dirs.git_dir else "no-repository", None)
        verdict = last.verdict or ("commit-failed" if last.status == "failed" else "pending")
        return Closeout(milestone.label, cast(CloseoutVerdict, verdict), last.commit or None)


def commit_task(
    workspace: Workspace,
    name: str,
    *,
    checkout: Path | None = None,
    verify: bool = True,
    leave: Sequence[str] = (),
    first: Decider[bool] | None = None,
) -> str | None:
    """Commit a task's work. `first` is a decider for the same command, which says whether to commit at all."""
    with session(workspace) as opened:
        with workspace.reading() as state:
            task = find(state, Task, name)
            uid, milestone = task.uid, lineage(state, task)[0].uid
            last = last_step(state, uid, "task")
            since = task.status == "complete" and last and last.created >= task.completed and last.verdict != "dropped"
            if last and since and last.status == "complete":
                return last.commit or None
        if failed := opened.unsettled(action="task", parent=uid):
            if since:
                return opened.run(failed[-1].uid).commit or None
            opened.drop(failed)
        git = opened.around(checkout) if checkout else committing.where_work_is(opened, milestone, committed=False)
        left = [path.encode(errors="replace").decode() for path in leave]
        request = Requested(action="task", parent=uid, verify=verify, leave=left, **committing.place(opened, git))

        def decide(context: Context) -> Deciding[str]:
            wanted = not first or (yield from first(context))
            return (yield from requesting(context, request)) if wanted else ""

        step = workspace.write(decide)
        return (opened.run(step).commit or None) if step else None
