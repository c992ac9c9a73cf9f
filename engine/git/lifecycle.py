"""Starting and finishing units, where one command both changes the plan and asks for a git step."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, cast, get_args

from gsd_journal.adapters.git.command import Git
from gsd_journal.domain.core.errors import one_of
from gsd_journal.domain.core.event import Context, Deciding
from gsd_journal.domain.core.items import Milestone, Task
from gsd_journal.domain.core.state import address, find, lineage, lookup, units
from gsd_journal.domain.core.text import storable
from gsd_journal.domain.git.step_events import Requested, requesting, settled
from gsd_journal.domain.git.steps import BranchIsolation, Isolation, last_step, open_worktrees, unsettled
from gsd_journal.domain.plan import completion, readiness, statuses
from gsd_journal.engine.core.branches import adoption
from gsd_journal.engine.core.branches.here import milestone_at
from gsd_journal.engine.core.workspace import Workspace
from gsd_journal.engine.git import hand_off, inventory, on_host
from gsd_journal.engine.git.cargo import loading
from gsd_journal.engine.git.repository import Repository
from gsd_journal.engine.git.results import Closeout, CloseoutVerdict, MilestoneStart
from gsd_journal.engine.git.session import Session, write_report
from gsd_journal.engine.git.step_runner import session
from gsd_journal.engine.git.steps import committing, creating
from gsd_journal.engine.runs.local_facts import absent_code


def start(workspace: Workspace, name: str, isolation: str | None) -> MilestoneStart:
    kinds: tuple[Isolation, ...] = get_args(Isolation)
    mode = workspace.preferences.git.isolation if isolation is None else one_of(isolation, kinds, "kind of isolation")
    _adopt_if_only_pushed(workspace, name, mode)
    with workspace.reading() as state:
        milestone = find(state, Milestone, name)
        readiness.require_ready(state, milestone)
        uid, label = milestone.uid, milestone.label
        streams, absent = workspace.journal.streams(), absent_code(workspace, state)
        for other in units(state, milestone.depends_on):
            if other.uid in absent:
                workspace.notify(f"{label} depends on {other.label}, which is unmerged: {absent[other.uid].cure}")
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

    if workspace.dirs.git_dir and (pushed := hand_off.find(Repository(workspace), label, uid)):
        workspace.notify(
            f"{label} has work on {pushed.name}, which this checkout lacks. To continue that, run: "
            f"gsd worktree add {label}"
        )

    def starting(context: Context) -> Deciding[None]:
        yield from _starting(context, label)
        for step in unsettled(context.state, workspace.journal.streams()):
            if (step.action, step.parent, step.status) == ("create", uid, "failed"):  # it is to do without its branch
                yield settled(step, "dropped")

    workspace.execute(starting)
    return MilestoneStart(label, workspace.dirs.checkout, None, "none")


def _adopt_if_only_pushed(workspace: Workspace, name: str, mode: Isolation) -> None:
    """A milestone may have been planned on its own branch, and then this clone has yet to hear of it."""
    with workspace.reading() as state:
        unknown = mode != "none" and workspace.dirs.git_dir and not lookup(state, name)
    if unknown and (pushed := hand_off.find(Repository(workspace), name)) and not pushed.milestone.closed:
        adoption.adopt(workspace, pushed.commit)


def _starting(context: Context, label: str, request: Requested | None = None) -> Deciding[str]:
    yield from statuses.start(context, find(context.state, Milestone, label))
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
        taken = taken or opened.git.commit_at(f"refs/remotes/{opened.preferences.remote}/milestone/{label}")
        branch, base = f"milestone/{label}{f'-{uid[:6]}' if taken else ''}", ""
        if pushed := None if site else hand_off.find(opened, label, uid):
            branch, base = branch if opened.git.tip(pushed.branch) else pushed.branch, pushed.commit
            opened.notify(f"{label} continues {pushed.name}, with the work that was pushed there.")
        request = creating.request(opened, found, site, uid, branch, mode, base=base)
        if pushed and pushed.branch != branch:
            on_host.set_name(opened, request.worktree, pushed.branch)
        loading.keep_plan(opened, uid, request.base)
        opened.run(opened.workspace.write(lambda context: _starting(context, label, request)))
        site = inventory.of_branch(opened, request.branch)
    assert site
    on_host.tell_news(opened, site)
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
    first: Callable[[Context, list[str]], Deciding[bool]] | None = None,
) -> str | None:
    """Commit a task's work. `first` is a decider for the same command, which says whether to commit at all.

    It is given the files that the commit would change, so that the summary can name them.
    """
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
        _point_out_if_misplaced(opened, git, uid)
        left = [storable(path) for path in leave]
        changed = committing.code_changes(opened, git, leave) if first else []
        request = Requested(action="task", parent=uid, verify=verify, leave=left, **committing.place(opened, git))

        def decide(context: Context) -> Deciding[str]:
            wanted = not first or (yield from first(context, changed))
            return (yield from requesting(context, request)) if wanted else ""

        step = workspace.write(decide)
        return (opened.run(step).commit or None) if step else None


def _point_out_if_misplaced(opened: Session, git: Git, uid: str) -> None:
    with opened.workspace.reading() as state:
        here = milestone_at(opened.workspace.journal, state, git.top / opened.inner)
        [task] = units(state, [uid])
        if here and here.uid != (own := lineage(state, task)[0]).uid:
            whose = "is a quick task" if task.quick else f"belongs to {own.label}"
            opened.notify(
                f"{address(state, task)} {whose}, but this is {here.label}'s checkout. So its commit is "
                f"made on {git.branch()}, and lands with {here.label}."
            )
