"""A branch of ours as the host has it: under which name, and what has become of it there."""

import shlex

from gsd_journal.adapters.git import trees
from gsd_journal.domain.core.errors import Run
from gsd_journal.domain.core.items import Milestone
from gsd_journal.engine.git import hand_off, inventory
from gsd_journal.engine.git.inventory import Site
from gsd_journal.engine.git.repository import Repository


def remote_of(repository: Repository, branch: str) -> str:
    """Where a branch goes for review. Whoever works from a fork tells git so, as the preferences are the team's."""
    chosen = (
        repository.git.find("config", "--get", key) for key in (f"branch.{branch}.pushRemote", "remote.pushDefault")
    )
    return next(filter(None, chosen), repository.preferences.remote)


def name_of(repository: Repository, site: Site) -> str:
    """It is the branch's own, unless other work had that first, here or there."""
    with repository.workspace.reading():
        noted = site.record and repository.workspace.journal.database.get_meta(f"pushed as {site.record.uid}")
        return str(noted or site.branch)


def set_name(repository: Repository, worktree: str, name: str) -> None:
    workspace = repository.workspace
    with workspace.locked(), workspace.journal.database.transaction():
        workspace.journal.database.set_meta(f"pushed as {worktree}", name)


def other_use(repository: Repository, site: Site, name: str, commit: str) -> str:
    """What a branch on the host holds, if that is no work for this site to take in."""
    if hand_off.is_merged(repository, commit):
        return "work that is merged already"
    if not isinstance(site.unit, Milestone):
        return "" if site.record and site.record.pushed else "work from another worktree"
    owner = hand_off.owner(repository, name, commit)
    return f"another milestone, {owner.title[:60]!r}" if owner and owner.uid != site.unit.uid else ""


def pull_command(repository: Repository, site: Site, remote: str, name: str) -> Run:
    return _in_checkout(repository, site, "pull", "--no-rebase", "--no-edit", remote, name)


def tell_news(repository: Repository, site: Site) -> None:
    """Say what the last fetch means for a branch. Pulling is adopting, so that is left to the user."""
    if not (site.tip and site.holder and site.holder.present):
        return
    git, remote, name = repository.git, remote_of(repository, site.branch), name_of(repository, site)
    theirs = git.commit_at(f"refs/remotes/{remote}/{name}")
    if theirs and not git.contains(site.tip, theirs) and not other_use(repository, site, name, theirs):
        pull = pull_command(repository, site, remote, name)
        repository.notify(f"{remote}/{name} has work that {site.label} lacks here. To take it in, run: {pull}")
    target = inventory.target_of(repository, site)
    if pushed := _squashed(repository, site, site.tip, target):
        how = ("merge", "--no-edit", target) if pushed == site.tip else ("rebase", "--onto", target, pushed)
        repository.notify(
            f"What {site.label} pushed is merged, but its branch still begins before that, so its next pull request "
            f"would conflict. Run: {_in_checkout(repository, site, *how)}"
        )


def _squashed(repository: Repository, site: Site, tip: str, target: str) -> str:
    """The commit that was pushed last, if the target has its changes in a commit that the branch has yet to meet."""
    if not (site.record and site.record.pushed and target):
        return ""
    with repository.workspace.reading():
        pushes = repository.workspace.journal.log.select(item=site.record.uid, types=["worktree.pushed"], last=1)
    git, last = repository.git, "".join(each.data["tip"] for each in pushes.values())
    pushed, onto = last and git.commit_at(last), git.tip(target)
    if not (pushed and onto) or git.contains(onto, pushed) or not git.contains(tip, pushed):
        return ""
    fork = trees.merge_base(git, onto, tip)
    unmet = (
        fork and inventory.has_landed(repository, onto, pushed) and not inventory.has_landed(repository, fork, pushed)
    )
    return pushed if unmet else ""


def _in_checkout(repository: Repository, site: Site, *words: str) -> Run:
    """In the root, git would stop at the uncommitted documents."""
    if site.holder and site.holder.top != repository.git.top:
        return Run(shlex.join(["git", "-C", str(site.holder.top), *words]))
    return Run(f"gsd commit && git {shlex.join(words)}")
