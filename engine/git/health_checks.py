"""What `doctor` finds in git: waiting steps, unmerged milestones, and worktrees and branches that nothing owns."""

from collections.abc import Iterator

from gsd_journal.adapters.disk import files, locks
from gsd_journal.adapters.git import holdings
from gsd_journal.domain.core.errors import Refusal
from gsd_journal.domain.core.items import Milestone
from gsd_journal.engine.core.findings import Finding
from gsd_journal.engine.core.workspace import Workspace
from gsd_journal.engine.git import inventory, pending_steps
from gsd_journal.engine.git.inventory import Site
from gsd_journal.engine.git.repository import Repository


def findings(workspace: Workspace) -> list[Finding]:
    if not workspace.dirs.git_dir:
        return []
    with workspace.reading() as state:
        waiting = list(pending_steps.waiting_steps(workspace, state))
        found = list(pending_steps.waiting_merges(workspace, state))
    if waiting and locks.holder_note(workspace.dirs, "git.lock") is not None:
        return [Finding("git", "A git step is under way, so git was not checked.", "gsd doctor, later", fault=False)]
    try:
        repository = Repository(workspace)
        sites = inventory.sites(repository)
        refs = holdings.refs(repository.git.top) or {}
        reviewed = {name.removeprefix("refs/heads/") for name, ref in refs.items() if ref.upstream}
        own = (site for site in sites if site.ours or site.folder or site.branch not in reviewed)
        found += [finding for site in own for finding in _orphans(site)]
        found += _files_left(repository, sites)
    except Refusal as refusal:
        found.append(Finding("git", str(refusal), "put git right, then: gsd doctor"))
    return [*waiting, *found]


def _orphans(site: Site) -> Iterator[Finding]:
    decide = f"gsd worktree merge {site.label} to land it, or gsd worktree remove {site.label} to let it go"
    milestone = site.unit if isinstance(site.unit, Milestone) else None
    if site.folder and not site.top:
        yield Finding("git", f"The worktree {site.label} is orphaned: {site.folder.top} is missing.", decide)
    elif site.orphaned and not site.tip:
        cure = f"git branch {site.branch} COMMIT to bring it back, or gsd worktree clean if it was merged"
        yield Finding("git", f"The branch {site.branch} was deleted without gsd.", cure, fault=False)
    elif site.orphaned:
        ours = not site.record or site.record.status != "open" or site.ours
        yield Finding("git", f"The branch {site.branch} is orphaned: no worktree has it.", decide, fault=ours)
    elif site.off_branch and site.folder:
        message = f"The worktree {site.label} is on {site.folder.branch or 'a detached HEAD'}, not on {site.branch}."
        yield Finding("git", message, f"git switch {site.branch} in it, and git merge what is to be kept", fault=False)
    elif site.branch.startswith("milestone/") and (milestone is None or milestone.status == "skipped"):
        why = "was discarded" if milestone else "is not in the journal"
        yield Finding("git", f"{site.branch} is orphaned: its milestone {why}.", decide, fault=False)
    elif milestone and milestone.status == "complete" and not site.record:
        yield Finding("git", f"{site.label} is complete but unmerged.", decide, fault=False)


def _files_left(repository: Repository, sites: list[Site]) -> Iterator[Finding]:
    tops = [site.top for site in sites if site.top]
    for parent in repository.worktree_folders():
        for folder in (parent / name for name in sorted(files.names(parent))):
            if not folder.is_symlink() and folder not in tops and folder.name[0] != "." and files.names(folder):
                cure = "save what you need from it, and delete it"
                yield Finding("git", f"{folder} is orphaned: git does not know it as a worktree.", cure)
    for git in (repository.git, *map(repository.git.at, tops)):
        if (lock := git.folder / "index.lock").exists():
            yield Finding("git", f"{lock} exists.", "delete it, if no git is at work", fault=False)
