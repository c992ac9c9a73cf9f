"""Landing a milestone or a worktree on its integration branch, and then clearing it away."""

import os
import shlex
from contextlib import nullcontext, suppress

from gsd_journal.adapters.agents import shell
from gsd_journal.adapters.git import commits, scratch, trees
from gsd_journal.adapters.git.command import INSIDE_STEP, Git, GitFailed
from gsd_journal.domain.core.errors import Refusal, Run, WrongState
from gsd_journal.domain.core.items import Milestone, Task
from gsd_journal.domain.core.state import address
from gsd_journal.domain.git import commit_messages
from gsd_journal.domain.git.step_events import Gathered, Merged, Requested
from gsd_journal.domain.git.steps import Step, StepVerdict, last_step
from gsd_journal.engine.core import worktree_edits
from gsd_journal.engine.git import carrying, inventory, merge_build, merge_checks, planning_files, review
from gsd_journal.engine.git.cargo import loading
from gsd_journal.engine.git.inventory import Site
from gsd_journal.engine.git.results import CheckFailed, InReview, WorktreeMerge
from gsd_journal.engine.git.session import Session
from gsd_journal.engine.git.steps import committing, creating, removing

BUILDS = 5
"""How often a merge is built for a target that keeps moving."""


class _Outdated(Exception):
    """The target is no longer as the merge was built for, and has not got it."""


def request(session: Session, site: Site, *, into: str | None, keep: bool) -> WorktreeMerge:
    if isinstance(site.unit, Task):
        with session.workspace.reading() as state:
            task = address(state, site.unit)
        first = (Run(f"gsd task reopen {task}"), ", and then ") if site.unit.closed else ()
        raise WrongState(f"{site.label} lands when the checks of {task} pass. Run: ", *first, Run(f"gsd run {task}"))
    merge_checks.require_no_task_under_way(session, site)
    creating.require_branch(session)
    commits.require_at_rest(session.git)
    target = into or _target(session, site)
    merge_checks.require_not_merged_on_host(session, site, target)
    for step in session.unsettled(branch=site.branch):
        if step.action in ("closeout", "task") or (step.action == "merge" and step.commit):
            done = session.run(step.uid)
            if not (current := inventory.of_branch(session, site.branch)):
                return WorktreeMerge(site.label, done.target, done.commit, True)
            site = current
    merge_checks.require_mergeable(session, site, target)
    step = removing.take_step(session, site, Requested(action="merge", target=target, keep=keep))
    if step.verdict == "in-review":
        return InReview(site.label, review.base_of(session, site, target), None, False)
    return WorktreeMerge(site.label, target, step.commit or None, inventory.of_branch(session, site.branch) is None)


def already_landed(session: Session, name: str) -> WorktreeMerge | None:
    """How a milestone was merged, if nothing is left of its branch. So a merge that a crash hid can be asked again."""
    if inventory.lookup(inventory.sites(session), name):
        return None
    with session.workspace.reading() as state:
        milestone = state.named(Milestone, name)
        last = last_step(state, milestone.uid, "create", "merge", "remove") if milestone else None
        if milestone and last and last.verdict == "merged":
            return WorktreeMerge(milestone.label, last.target, last.commit, True)
    return None


def merge(session: Session, step: Step) -> StepVerdict:
    git, site = session.git, inventory.of_branch(session, step.branch)
    scratch.discard(git, session.worktrees)
    commit: str | None = step.commit
    if not commit:
        onto = git.tip(step.target)
        commit = merge_build.landed(session, step, onto) if onto else None
        if not commit and site and session.preferences.auto_pr and not review.is_over(session, site, step.target):
            return _propose(session, step, site)
        if not commit and site:
            commit = _land(session, step, site)
        if commit or site:
            _record(session, step, site, commit)
    git.do("update-ref", "-d", merge_build.ref(step))
    if commit and session.preferences.auto_pr:
        session.notify(f"{step.target} has the merge here only: with git.auto_pr, gsd never pushes it.")
    elif commit and session.preferences.auto_push:
        _push(session, step.target)
    if not step.keep:
        removing.tear_down_merged(session, step)
    return "merged" if commit else "nothing-to-merge" if site else "dropped"


def _target(session: Session, site: Site) -> str:
    target, preferred = inventory.target_of(session, site), session.preferences.main_branch
    if target and preferred and not session.git.tip(target) and session.git.tip(preferred):
        session.notify(f"{target} is gone, so {site.label} goes to git.main_branch, which is {preferred}.")
        return preferred
    return target


def _propose(session: Session, step: Step, site: Site) -> StepVerdict:
    """Ask for a review of all that a merge would take, once it passes the check that a merge must pass."""
    git = session.git
    onto, tip = merge_checks.require_mergeable(session, site, step.target)
    tip = _gather(session, site) or tip
    if session.preferences.pre_merge_check:
        source, tree = git.at(site.top) if site.top else git, git.ask("rev-parse", f"{tip}^{{tree}}")
        with merge_build.scratch_checkout(session, site.branch, onto, source, tree) as apart:
            _check(session, site, step.target, apart)
    review.propose(session, step, site, tip)
    return "in-review"


def _land(session: Session, step: Step, site: Site) -> str | None:
    """Put the site's work on the target, and give the commit, unless the target has it all already."""
    for build in range(BUILDS):
        if build:
            session.notify(f"{step.target} has moved, so the merge of {site.label} is built again.")
            site = inventory.of_branch(session, step.branch) or site
        with suppress(_Outdated):
            return _build_and_land(session, step, site)
    raise GitFailed(f"{step.target} kept moving: the merge was built {BUILDS} times, and never in time.")


def _build_and_land(session: Session, step: Step, site: Site) -> str | None:
    git = session.git
    onto, tip = merge_checks.require_mergeable(session, site, step.target)
    holder = merge_build.holder(session, step.target)
    tip = _gather(session, site) or tip
    git.do("update-ref", removing.kept_ref(step), tip)
    result = merge_build.merged(session, site, onto, tip)
    changed = trees.differences(git, onto, result.tree)
    own = _plans_of_branch(session, site, changed)
    conflicts = [path for path in result.conflicts if session.is_code(path) or (path in own and _is_preferences(path))]
    if conflicts and not trees.once_held(git, onto, tip, session.is_code):
        raise merge_build.conflict(session, step, conflicts, *_advice(session, site, step))
    arriving = [each for each in changed if session.is_code(each.path)]
    if conflicts or not (arriving or _has_only_plans(session, site, onto, tip)):
        return None
    merge_checks.secure_submodules(session, site, tip, arriving)

    with session.workspace.locked():  # so that the documents and the events are of one moment
        cargo = loading.for_merge(session, site, step.target, onto)
        tree = merge_build.composed(session, result.tree, onto, cargo, own.difference(result.conflicts))
    planning = [*cargo.as_in_root, *cargo.written, *cargo.untracked]
    planning = [path for path in planning if os.path.lexists(git.top / path)]
    if clashing := _clashing_preferences(session, onto, tree, planning):
        cure = "Run ", Run(f"git merge {step.target}"), f" in {git.top}, and merge again."
        raise merge_build.conflict(session, step, clashing, *cure)
    if not trees.differences(git, onto, tree):
        return None
    on_branch = site.holder and site.holder.top == git.top
    if holder or (on_branch and not step.keep):
        gitignore = carrying.own_gitignore(session, tree) if holder else []
        merge_build.require_room(git, tree, [*planning, *gitignore])
    commit = _commit(session, site, step.target, onto, tip, tree)
    _advance(session, step, holder, onto, commit, planning)
    if not (holder or on_branch):
        session.notify(f"{step.target} has the merge. The root stays on {git.branch()}.")
    return commit


def _advance(session: Session, step: Step, holder: Git | None, onto: str, commit: str, planning: list[str]) -> None:
    """Move the target from `onto` to the merge, unless it has moved meanwhile, or been checked out or left."""
    git, now = session.git, merge_build.holder(session, step.target)
    if git.tip(step.target) != onto or (now and now.top) != (holder and holder.top):
        raise _Outdated
    git.do("update-ref", merge_build.ref(step), commit)
    try:
        with carrying.gitignore_aside(session, commit) if holder else nullcontext():
            merge_build.advance(session, holder, step.target, onto, commit, planning)
    except GitFailed:
        if (tip := git.tip(step.target)) and tip != onto and not git.contains(tip, commit):  # at the last moment
            raise _Outdated from None
        raise


def _gather(session: Session, site: Site) -> str | None:
    """Commit what is uncommitted in the worktree, and take in what was typed into its copy of the plans."""
    if not (top := site.top):
        return None
    with session.workspace.locked():
        session.workspace.catch_up(writing=True)
        worktree_edits.absorb(session.workspace, top / session.inner)
    made = committing.commit_changes(session, session.git.at(top), commit_messages.leftovers(site.label))
    if made and site.record:
        session.record(Gathered(commit=made).of(site.record.uid))
    return made


def _plans_of_branch(session: Session, site: Site, changed: list[trees.Difference]) -> set[str]:
    """The user's files that a branch which was worked on in the root committed under `.gsd/`. That was no copy."""
    if not (site.record and site.record.isolation == "branch" and session.preferences.commit_docs):
        return set()
    paths = {each.path for each in changed if session.is_plan(each.path) and not each.deleted}
    return {path for path in paths.difference(planning_files.generated(session, paths)) if not path.endswith(".jsonl")}


def _is_preferences(path: str) -> bool:
    return path.lower().endswith(".gsd/preferences.md")


def _has_only_plans(session: Session, site: Site, onto: str, tip: str) -> bool:
    """Whether this is a finished milestone that never had any code, as opposed to one whose code has landed."""
    finished = isinstance(site.unit, Milestone) and site.unit.status == "complete"
    base = trees.merge_base(session.git, onto, tip) or onto
    changed = (each.path for each in trees.differences(session.git, base, tip))
    untouched = bool(site.record and site.record.base == tip)
    return finished and (untouched or (base != tip and not any(map(session.is_code, changed))))


def _clashing_preferences(session: Session, onto: str, tree: str, planning: list[str]) -> list[str]:
    """The journal merges every other planning file. This one is the user's, and both sides may have changed it."""
    git = session.git
    paths = {path for path in planning if _is_preferences(path)}
    base = trees.merge_base(git, "HEAD", onto) if paths else None
    if not base:
        return []
    theirs, ours = ({each.path for each in trees.differences(git, onto, other)} for other in (base, tree))
    return sorted(paths & theirs & ours)


def _commit(session: Session, site: Site, target: str, onto: str, tip: str, tree: str) -> str:
    with session.workspace.reading() as state:
        message = commit_messages.merge(state, site.unit, site.name, site.branch)
    keeping = session.preferences.merge_strategy == "merge" and not session.git.contains(onto, tip)
    source = session.git.at(site.top) if site.top else session.git
    with merge_build.scratch_checkout(session, site.branch, onto, source, tree, parent=tip if keeping else None) as git:
        try:
            commits.commit_staged(git, message)
        except GitFailed:
            merge_build.restage(session, git)
            commits.commit_staged(git, message)
        commit = git.ask("rev-parse", "HEAD")
        _check(session, site, target, git)
    return commit


def _check(session: Session, site: Site, target: str, git: Git) -> None:
    """Run `git.pre_merge_check` on the result of the merge."""
    preferences, check = session.workspace.preferences, session.preferences.pre_merge_check
    commands = preferences.verification_commands if check in (True, "auto") else [str(check)] if check else []
    for command in commands:
        timeout, folder = preferences.verification_timeout_seconds, git.top / session.inner
        ran = shell.run_check(command, folder, timeout=timeout, environment={INSIDE_STEP: "1"})
        if not ran.ok:
            ending = f"exited with {ran.code}" if ran.ending == "exited" else f"timed out after {timeout:g} seconds"
            raise CheckFailed(
                f"{site.label} was not merged: git.pre_merge_check ({command}) {ending}.\n",
                f"{ran.stdout[-8000:].strip()}\n".lstrip(),
                f"Put that right on {site.branch}, then run: ",
                inventory.merge_command(session, site, target),
            )


def _advice(session: Session, site: Site, step: Step) -> tuple[str, ...]:
    place = site.top or (site.holder.top if site.holder else None)
    going = f"cd {shlex.quote(str(place))}" if place else f"git switch {shlex.quote(site.branch)}"
    saving = "" if site.top else "gsd commit && "
    resolve = Run(f"{going} && {saving}git merge {shlex.quote(step.target)}")
    again = inventory.merge_command(session, site, step.target)
    return "To resolve it, run: ", resolve, "\nThen mend those files, commit them, and run again: ", again


def _record(session: Session, step: Step, site: Site | None, commit: str | None) -> None:
    tip = session.git.commit_at(removing.kept_ref(step))
    if not tip:
        raise GitFailed(f"{removing.kept_ref(step)} is gone, so there is no telling what was merged.")
    partial = bool(site and isinstance(site.unit, Milestone) and not site.unit.closed)
    merged = Merged(landed=tip, commit=commit or session.git.tip(step.target) or "", partial=partial).of(step.worktree)
    session.record(merged, *([committing.committed(session, commit).on(step)] if commit else []))


def _push(session: Session, target: str) -> None:
    remote, branch = session.preferences.remote, f"refs/heads/{target}"
    try:
        session.git.do("push", "--quiet", "--", remote, f"{branch}:{branch}", prompts=True)
    except Refusal as error:
        session.notify(f"The merge has landed, but was not pushed. {error}\nRun: git push {remote} {target}")
