"""`project.worktrees`."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Unpack

from gsd_journal.adapters.disk import locks
from gsd_journal.adapters.git import commits, pre_commit, status, trees
from gsd_journal.domain.core.errors import Invalid, Refusal, Run, WrongState
from gsd_journal.domain.core.event import Context, Deciding
from gsd_journal.domain.core.items import Milestone, Task
from gsd_journal.domain.core.state import address, find, lookup_unit
from gsd_journal.domain.git.step_events import Requested
from gsd_journal.engine.core.branches.adoption import told_at_the_end
from gsd_journal.engine.core.workspace import Subject
from gsd_journal.engine.git import inventory, lifecycle, planning_files, shell, syncing
from gsd_journal.engine.git.inventory import Site
from gsd_journal.engine.git.repository import Repository
from gsd_journal.engine.git.results import (
    Sync,
    TaskCommit,
    WorktreeInfo,
    WorktreeMerge,
    WorktreePush,
    WorktreeRemoval,
    WorktreeVisit,
)
from gsd_journal.engine.git.step_runner import session
from gsd_journal.engine.git.steps import committing, creating, integrating, merging, pushing, removing
from gsd_journal.engine.plan.units import CompletionFields
from gsd_journal.engine.runs.checks.completing import complete, proof_for

_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}")


class Worktrees(Subject):
    """A worktree's name is a milestone's id, or one that a person chose."""

    def list(self) -> Sequence[WorktreeInfo]:
        """Every worktree, and every milestone that is on a branch in the root."""
        repository = Repository(self._workspace)
        return [_listed(repository, site) for site in inventory.sites(repository) if not site.orphaned]

    def add(self, name: str) -> Path:
        """Make a worktree unless it exists, and give its path. Naming an open milestone starts that in a worktree."""
        with session(self._workspace) as opened:
            found = inventory.sites(opened)
            site = inventory.lookup(found, name)
            if site and site.top and not opened.unsettled(action="create", branch=site.branch):
                return site.top / opened.inner
            with self._workspace.reading() as state:
                milestone = site.unit if site else state.named(Milestone, name)
            if not isinstance(milestone, Milestone) or (site and milestone.closed):
                if not (site or _NAME.fullmatch(name)):
                    raise Invalid(f"{name[:70]!r} cannot name a worktree. Use up to 64 letters, digits, - and _.")
                uid = milestone.uid if milestone else ""
                step = opened.take(creating.request(opened, found, site, uid, f"worktree/{name}", "worktree"))
                return opened.worktrees / step.name / opened.inner
            if not opened.git.commit_at("HEAD"):
                raise creating.no_commit()
        return lifecycle.start(self._workspace, milestone.label, "worktree").path

    def path(self, name: str) -> Path:
        repository = Repository(self._workspace)
        site = inventory.find(repository, name)
        if path := _path(repository, site):
            return path
        raise WrongState(
            f"{site.branch} is not checked out. To give it a worktree, run: ", Run(f"gsd worktree add {site.label}")
        )

    def merge(self, name: str | None = None, *, into: str | None = None, keep: bool = False) -> WorktreeMerge:
        """Land a worktree or a milestone's branch, and remove it unless it is to `keep` going.

        A conflict raises `Conflict`, and leaves both branches as they were.
        """
        with session(self._workspace) as opened:
            if name and (landed := merging.already_landed(opened, name)):
                return landed
            return merging.request(opened, inventory.find(opened, name), into=into, keep=keep)

    def clean(self) -> Sequence[WorktreeRemoval]:
        """Remove every worktree that is merged or empty, and say of each other one why it is kept."""
        with session(self._workspace) as opened:
            return removing.clean(opened)

    def remove(self, name: str, *, force: bool = False) -> WorktreeRemoval:
        """Remove a worktree and its branch. With `force`, pending work goes to the trash and under `refs/gsd/`."""
        with session(self._workspace) as opened:
            site = inventory.find(opened, name)
            if not force and (work := removing.pending_work(opened, site)):
                land = Run(f"gsd worktree merge {site.label}")
                discard = "\nTo discard it, run: ", Run(f"gsd worktree remove {site.label} --force")
                raise WrongState(f"{site.label} was kept: {work}. To land that, run: ", land, *discard)
            return removing.discard(opened, site, force=force, insist=True)

    def push(self, name: str | None = None, *, pull_request: bool = False) -> WorktreePush:
        """Commit the branch's own part of the plan and push it; with `pull_request`, open one through `gh`."""
        with session(self._workspace) as opened:
            return pushing.request(opened, inventory.find(opened, name), pull_request=pull_request)

    def open(self, name: str | None = None, command: Sequence[str] = ()) -> WorktreeVisit:
        """Run a command, the interactive agent or a shell in a worktree. One that nothing came of is then removed."""
        workspace = self._workspace
        command = command or workspace.preferences.agent.interactive
        repository = Repository(workspace)
        found = inventory.sites(repository)
        known = inventory.lookup(found, name) if name else None
        name = known.name if known else name or shell.fresh_name([site.name for site in found])
        failure, code = None, 0
        with locks.occupying(workspace.dirs, name) as lock:
            path = self.add(name)
            try:
                code = shell.run_interactive(command, path, {"GSD_PROJECT_ROOT": str(workspace.dirs.root)}, lock)
            except Refusal as refusal:
                failure = refusal
        with session(workspace) as opened:
            site = inventory.lookup(inventory.sites(opened), name)
            if site and site.unit and not site.unit.closed:
                removal = WorktreeRemoval(site.label, False, f"{site.unit.label} is still open")
            else:
                removal = removing.discard(opened, site) if site else WorktreeRemoval(name, True)
        if failure:
            raise failure
        return WorktreeVisit(removal.name, path, code, removal.removed, removal.reason)

    @contextmanager
    def occupying(self, name: str) -> Iterator[int]:
        """Mark a worktree as in use, so that nothing removes it. The mark goes when its descriptor is closed."""
        found = inventory.sites(Repository(self._workspace)) if self._workspace.dirs.git_dir else []
        site = inventory.lookup(found, name)
        with locks.occupying(self._workspace.dirs, site.name if site else name) as lock:
            yield lock

    def commit_planning(self) -> str | None:
        """Commit what changed under `.gsd/` and our lines in ignore files, and give the commit, if any.

        In a linked worktree, that is the worktree's own work, on its own branch.
        """
        with session(self._workspace) as opened:
            planning_files.keep_git_files(opened)
            if not opened.preferences.commit_docs:
                planning_files.unstage(opened)
            opened.drop(opened.unsettled(action="planning"))
            if not opened.preferences.commit_docs:
                why = ".gsd is a symlink" if opened.dirs.linked else "git.commit_docs is false"
                self._workspace.notify(f"{why}, so the planning files are not committed.")
                return None
            git = opened.around(opened.dirs.checkout)
            if git.top == opened.git.top and not planning_files.has_news(opened):
                planning_files.warn_if_ignored(opened)
                return None
            commits.require_at_rest(git)
            return opened.take(Requested(action="planning", **committing.place(opened, git))).commit or None

    def sync(self) -> Sync:
        """Fetch, bring the root's branch up to date without making a commit, and remove the merged worktrees."""
        with told_at_the_end(self._workspace), session(self._workspace) as opened:
            return syncing.sync(opened)

    def complete_task(
        self,
        task: str,
        summary: str = "",
        *,
        check: bool = False,
        unchecked: str | None = None,
        **report: Unpack[CompletionFields],
    ) -> TaskCommit:
        """As `tasks.complete` without a question, and commit the task's work in the same command."""
        proof = proof_for(self._workspace, task, check, unchecked)
        with self._workspace.reading() as state:
            name = address(state, find(state, Task, task))

        def completing(context: Context, changed: list[str]) -> Deciding[bool]:
            unit = find(context.state, Task, name)
            if unit.status == "complete":
                return True
            said = {"summary": summary, **report, "key_files": report.get("key_files") or changed}
            return (yield from complete(self._workspace, context, unit, said, proof))

        return TaskCommit(name, lifecycle.commit_task(self._workspace, name, first=completing))

    def commit_task(
        self, task: str, *, checkout: Path | None = None, verify: bool = True, leave: Sequence[str] = ()
    ) -> str | None:
        """Commit a checkout's changes as a task's work, all but the paths to `leave`, and give the commit if any.

        A complete task is committed once, however often this is asked. Without `verify`, hooks are skipped.
        """
        return lifecycle.commit_task(self._workspace, task, checkout=checkout, verify=verify, leave=leave)

    def changed(self, checkout: Path) -> Sequence[str]:
        """The uncommitted paths outside `.gsd/`, relative to the project's root."""
        repository = Repository(self._workspace)
        return repository.from_root(change.path for change in status.changes(repository.around(checkout)))

    def checkout_of(self, milestone: str) -> Path:
        """Where a milestone's work is done: its worktree or else the root, where a quick task's is too."""
        with self._workspace.reading() as state:
            quick = isinstance(found := lookup_unit(state, milestone), Task) and found.quick
        uid = "" if quick else self._milestone(milestone)
        if not (uid and self._workspace.dirs.git_dir):
            return self._workspace.dirs.root
        repository = Repository(self._workspace)
        return integrating.checkout_of(repository, uid).top / repository.inner

    def tip(self, milestone: str) -> str:
        """The last commit where a milestone's work is done; empty before the first."""
        return integrating.checkout_of(Repository(self._workspace), self._milestone(milestone)).commit_at("HEAD") or ""

    def add_for_task(self, task: str) -> Path:
        """A task's own worktree, made from its milestone's tip unless it exists."""
        with session(self._workspace) as opened:
            return integrating.add(opened, task)

    def integrate(self, task: str) -> str | None:
        """Put the commits in a task's worktree on its milestone's branch as one, past the hooks, and remove it.

        A conflict raises `Conflict`, and leaves both as they were.
        """
        with session(self._workspace) as opened:
            site = integrating.site_of(opened, task)
            if site is None:
                return None
            # The milestone may have been given a worktree since the task's was made.
            target = integrating.checkout_of(opened, self._milestone(task.partition("/")[0])).branch()
            return removing.take_step(opened, site, Requested(action="integrate", target=target)).commit or None

    def remove_for_task(self, task: str) -> None:
        """Put a task's worktree aside, if it has one, so that the task can start afresh."""
        with session(self._workspace) as opened:
            if site := integrating.site_of(opened, task):
                removing.discard(opened, site, force=True, insist=True)

    def run_hooks(self, milestone: str, since: str) -> None:
        """Run the pre-commit hook once on all that a milestone has committed since a commit, or raise `CheckFailed`."""
        uid = self._milestone(milestone)
        with session(self._workspace) as opened:
            if pre_commit.is_installed(opened.git):
                opened.drop(opened.unsettled(action="hooks", parent=uid))
                branch = integrating.checkout_of(opened, uid).branch()
                opened.take(Requested(action="hooks", parent=uid, base=since, branch=branch))

    def _milestone(self, name: str) -> str:
        with self._workspace.reading() as state:
            return find(state, Milestone, name).uid


def _path(repository: Repository, site: Site) -> Path | None:
    top = site.top or (site.holder.top if site.holder and site.holder.present else None)
    return top / repository.inner if top else None


def _listed(repository: Repository, site: Site) -> WorktreeInfo:
    git, target = repository.git, inventory.target_of(repository, site)
    onto = git.tip(target) if target else None
    tip = site.folder.head if site.folder and site.folder.head.strip("0") else site.tip
    onto = onto or (git.commit_at(site.record.base) if site.record and site.record.base else None)
    base = trees.merge_base(git, onto, tip) if onto and tip else None
    counts = trees.line_counts(git, base, tip) if base and tip else {}
    lines = [count for path, count in counts.items() if repository.is_code(path)]
    return WorktreeInfo(
        name=site.label,
        branch=site.branch,
        path=_path(repository, site),
        status=inventory.status_of(repository, site),
        commits=int(git.ask("rev-list", "--count", tip, f"^{onto}", "--")) if onto and tip else 0,
        files=len(lines),
        added=sum(added for added, _ in lines),
        removed=sum(removed for _, removed in lines),
        target=target,
        milestone=site.unit.label if isinstance(site.unit, Milestone) else None,
        in_use=locks.in_use(repository.dirs, site.name),
    )
