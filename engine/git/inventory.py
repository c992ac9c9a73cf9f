"""The isolated work in this clone: what git has, matched with what the journal says of it."""

import json
import re
import shlex
from contextlib import suppress
from copy import copy
from pathlib import Path
from typing import NamedTuple

from gsd_journal.adapters.disk import files
from gsd_journal.adapters.disk.project_dirs import WORKTREES
from gsd_journal.adapters.git import checkouts, scratch, secrets, status, trees
from gsd_journal.adapters.git.checkouts import Checkout
from gsd_journal.adapters.git.layout import git_dir_of
from gsd_journal.domain.core.errors import Invalid, NotFound, Run, Unavailable, missing
from gsd_journal.domain.core.items import Milestone, Unit
from gsd_journal.domain.git.step_events import WorktreeFound
from gsd_journal.domain.git.steps import OUR_BRANCHES, Worktree
from gsd_journal.engine.git.repository import Repository
from gsd_journal.engine.git.results import WorktreeStatus


class Site(NamedTuple):
    """A branch of ours, a worktree of ours, or both."""

    name: str
    branch: str
    tip: str | None
    folder: Checkout | None
    """Its own worktree, which may be on another branch by now, or deleted."""
    holder: Checkout | None
    """Wherever the branch is checked out."""
    record: Worktree | None
    unit: Unit | None
    ours: bool
    """Whether this clone's own events speak of it."""

    @property
    def label(self) -> str:
        """What people call it. A milestone's id may have changed since its branch was named."""
        return self.unit.label if isinstance(self.unit, Milestone) else self.name

    @property
    def top(self) -> Path | None:
        return self.folder.top if self.folder and self.folder.present else None

    @property
    def off_branch(self) -> bool:
        return bool(self.folder and self.folder.branch != self.branch)

    @property
    def orphaned(self) -> bool:
        """A branch that nothing uses any more, or one that was deleted behind our back."""
        return not (self.folder or self.holder or (self.tip and self.record and self.record.isolation == "branch"))


def sites(repository: Repository) -> list[Site]:
    git, workspace = repository.git, repository.workspace
    known = checkouts.listed(git)
    tips = {branch: tip for branch, tip in checkouts.branches(git).items() if not branch.endswith(scratch.SUFFIX)}
    homes = repository.worktree_folders()
    _require_unmoved(known, homes)
    folders = {each.top.name: each for each in known if each.top.parent in homes and each.top.name[0] != "."}
    with workspace.reading() as state:
        streams = workspace.journal.streams()
        living = state.each(Worktree, None, status=("open", "merged"), gone=True)
        records = {each.name: copy(each) for each in sorted(living, key=lambda each: each.stream in streams)}

        def site(name: str, branch: str, folder: Checkout | None) -> Site:
            record = next((each for each in records.values() if each.branch == branch), None)
            unit = state.get(record.parent) if record else None
            if not record and branch.startswith("milestone/"):
                unit = state.named(Milestone, name)
            holder = next((each for each in known if each.branch == branch), None)
            owner = copy(unit) if isinstance(unit, Unit) else None
            ours = bool(record and record.stream in streams)
            return Site(name, branch, tips.get(branch), folder, holder, record, owner, ours)

        found = [site(name, _branch_of(each, records.get(name), tips), each) for name, each in folders.items()]
        with_folder = {each.branch for each in found}
        # Another project in this repository has an M001 of its own.
        theirs = {each.branch for each in known if each.top.parent.name == WORKTREES}
        for branch in tips:
            name = branch.partition("/")[2]
            recorded = name in records and records[name].branch == branch
            ours = recorded or (branch.startswith(OUR_BRANCHES[:2]) and branch not in theirs)
            if ours and branch not in with_folder and re.fullmatch(r"\w[\w.-]*", name):
                found.append(site(name, branch, None))
        for name, record in records.items():
            if record.stream in streams and record.status == "open" and record.branch not in (*with_folder, *tips):
                found.append(site(name, record.branch, None))
    return sorted(found, key=lambda each: each.label.lower())


def _require_unmoved(known: list[Checkout], homes: tuple[Path, ...]) -> None:
    """Git knows worktrees by absolute paths. Once the project has moved, their files would pass for gone."""
    lost = (each.top for each in known if not each.present and each.top.parent not in homes)
    places = (parent / top.name for top in lost for parent in homes if parent.name == top.parent.name)
    if moved := [str(place) for place in places if (place / ".git").is_file() and not git_dir_of(place)]:
        raise Unavailable(
            "The project has moved, and git has lost its worktrees. Run: ",
            Run(f"git worktree repair {shlex.join(moved)}"),
        )


def _branch_of(folder: Checkout, record: Worktree | None, tips: dict[str, str]) -> str:
    if record and record.branch.startswith(OUR_BRANCHES):
        return record.branch
    usual = [prefix + folder.top.name for prefix in OUR_BRANCHES]
    if folder.branch.startswith((*OUR_BRANCHES, "gsd/")):
        return folder.branch
    return next((branch for branch in usual if branch in tips), usual[1])


def lookup(found: list[Site], name: str) -> Site | None:
    wanted = name.strip().rstrip("/")
    for spelling in (str, str.lower):
        for field in ("label", "name", "branch"):
            if site := next((each for each in found if spelling(getattr(each, field)) == spelling(wanted)), None):
                return site
    return None


def find(repository: Repository, name: str | None) -> Site:
    """The named site. With no name: the one that the caller is in, or else the only one."""
    if name is not None:
        if site := lookup(sites(repository), name):
            return site
        raise missing(f"There is no worktree or milestone branch {name}.", "worktree list")
    active = [site for site in sites(repository) if not site.orphaned]
    here = repository.around(repository.dirs.checkout).top
    candidates = [site for site in active if (place := site.folder or site.holder) and place.top == here] or active
    if len(candidates) == 1:
        return candidates[0]
    if not candidates:
        raise NotFound("There is no worktree or milestone branch. To make one, run: ", Run("gsd worktree add NAME"))
    raise Invalid(f"There are several worktrees. Name one of: {', '.join(site.label for site in candidates)}.")


def of_unit(found: list[Site], uid: str) -> Site | None:
    return next((site for site in found if site.unit and site.unit.uid == uid), None)


def of_branch(repository: Repository, branch: str) -> Site | None:
    return next((site for site in sites(repository) if site.branch == branch), None)


def target_of(repository: Repository, site: Site) -> str:
    """The integration branch as it was recorded; for work that the journal never saw begin, as it would be now."""
    if site.record and site.record.target:
        return site.record.target
    gsd = repository.dirs.gsd
    for path in (gsd / f"{site.name}-META.json", gsd / "milestones" / site.name / f"{site.name}-META.json"):
        with suppress(OSError, ValueError, KeyError, TypeError):  # where GSD Pi records it
            return str(json.loads(files.read(path) or "")["integrationBranch"])
    current = repository.git.branch()
    return repository.preferences.main_branch or ("" if current.startswith(OUR_BRANCHES[:2]) else current)


def merge_command(repository: Repository, site: Site, target: str) -> Run:
    """What a person types to merge a site into this branch."""
    into = "" if target == target_of(repository, site) else f" --into {shlex.quote(target)}"
    return Run(f"gsd worktree merge {site.label}{into}")


def as_found(repository: Repository, site: Site) -> WorktreeFound:
    """The event by which this clone takes on a site that it did not make."""
    return WorktreeFound(
        parent=site.unit.uid if site.unit else "",
        name=site.name,
        branch=site.branch,
        target=target_of(repository, site),
        isolation="worktree" if site.folder else "branch",
    )


def uncommitted(repository: Repository, site: Site, *, but_secrets: bool = False) -> list[str]:
    """The code in its own worktree that no commit holds."""
    if not site.top:
        return []
    changes = (change for change in status.changes(repository.git.at(site.top)) if repository.is_code(change.path))
    return [change.path for change in changes if not (but_secrets and secrets.is_secret(site.top, change))]


def status_of(repository: Repository, site: Site) -> WorktreeStatus:
    """`clean` and `merged` are proofs that nothing would be lost with it."""
    return "uncommitted" if uncommitted(repository, site) else status_of_commits(repository, site)


def _is_awaited(repository: Repository, site: Site) -> bool:
    """Whether an open milestone depends on it. That starts from the integration branch, so the code must be there."""
    with repository.workspace.reading() as state:
        others = state.referrers(site.unit.uid) if site.unit else ()
        return any(isinstance(other, Milestone) and not other.closed for other in others)


def has_landed(repository: Repository, target: str, tip: str) -> bool:
    """A branch with no code has landed once its journal files have."""
    git = repository.git
    if trees.once_held(git, target, tip, repository.is_code):
        return True
    base = trees.merge_base(git, target, tip)
    paths = [each.path for each in trees.differences(git, base, tip)] if base else []
    if any(map(repository.is_code, paths)):
        return False
    if events := {path for path in paths if path.endswith(".jsonl")}:
        return events.isdisjoint(each.path for each in trees.differences(git, target, tip))
    return trees.once_held(git, target, tip, repository.is_plan)


def status_of_commits(repository: Repository, site: Site) -> WorktreeStatus:
    git, target, record = repository.git, target_of(repository, site), site.record
    places = ("refs/heads", f"refs/remotes/{repository.preferences.remote}")
    base = repository.preferences.pr_target_branch
    names = filter(None, (target, base if base and not _is_awaited(repository, site) else None))
    refs = [f"{place}/{name}" for name in names for place in places]
    targets = list(dict.fromkeys(filter(None, map(git.commit_at, refs))))
    result: WorktreeStatus = "clean"
    for tip in {site.tip, site.folder.head if site.folder else None}:
        if not tip or not tip.strip("0") or any(git.contains(each, tip) for each in targets):
            continue
        landing = git.commit_at(record.commit) if record and record.commit and record.landed == tip else None
        # `--into` lands it on any branch, and not only on the recorded one.
        holding = landing and git.ask("for-each-ref", "--format=%(refname)", "--contains", landing, "refs/heads", *refs)
        landed = holding and any(ref != f"refs/heads/{site.branch}" for ref in holding.split())
        if not (landed or any(has_landed(repository, each, tip) for each in targets)):
            return "unmerged"
        result = "merged"
    return result
