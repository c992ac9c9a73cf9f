"""Asking git where the root, the trunk and the kept branches stand."""

import json
from pathlib import Path

from gsd_journal.adapters.disk import files
from gsd_journal.adapters.git import holdings, queries
from gsd_journal.adapters.git.holdings import Ref
from gsd_journal.adapters.git.layout import common_dir, git_dir_of
from gsd_journal.adapters.preferences.model import GitPreferences
from gsd_journal.domain.git.steps import OUR_BRANCHES, Worktree
from gsd_journal.engine.core.branches import sighting, trunk
from gsd_journal.engine.core.branches.sighting import Sighting
from gsd_journal.engine.core.open_journal import Journal

_OWN = ("HEAD", "logs/HEAD", "reftable/tables.list")
_SHARED = ("packed-refs", "reftable/tables.list", "refs/heads", "refs/stash", "logs/refs/stash")
_LENT = "lent"


def look(journal: Journal, preferences: GitPreferences) -> tuple[Sighting, str]:
    """How things stand, and a sign that was taken before git was asked. Without git, nothing is watched."""
    watched = sighting.last(journal).watched
    while True:
        sign = sighting.sign(journal, watched, preferences)
        found = _ask(journal, preferences)
        if found.watched == watched:
            return found, sign
        watched = found.watched


def lent(journal: Journal) -> set[str]:
    """The object ids of the journal files that `gsd commit` has put in the user's own worktrees."""
    return set(json.loads(journal.database.get_meta(_LENT) or "[]"))


def set_lent(journal: Journal, blobs: set[str]) -> None:
    journal.database.set_meta(_LENT, json.dumps(sorted(blobs)))


def _ask(journal: Journal, preferences: GitPreferences) -> Sighting:
    top, git_dir = journal.dirs.top, journal.dirs.git_dir
    if not (top and git_dir) or (refs := holdings.refs(top)) is None:
        return Sighting()
    current, head = next(((name, ref.commit) for name, ref in refs.items() if ref.is_head), ("", ""))
    if not head:
        current, head, _ = queries.whereabouts(top)
    branch = current.removeprefix("refs/heads/") if current != head else ""
    name = trunk.pinned(journal, preferences, refs, branch)
    local, remote = trunk.refs_of(name, refs) if name else ("", "")
    tips = {ground: refs[ref].commit for ground, ref in (("trunk", local), ("fetched", remote)) if ref in refs}
    wanted = sorted(_kept(journal, refs))
    kept = {each: refs[ref].commit for each in wanted if (ref := f"refs/heads/{each}") in refs}
    common = common_dir(git_dir)
    paths = [*(git_dir / each for each in _OWN), *(common / each for each in (*_SHARED, local, remote) if each)]
    paths += [common / "refs/heads" / each for each in wanted]
    elsewhere = []
    if lent(journal):
        folders = [common / "worktrees" / each for each in sorted(files.names(common / "worktrees"))]
        paths += [common / "worktrees", *(folder / each for folder in folders for each in _OWN)]
        elsewhere = _worktree_heads(top)
    stash = refs["refs/stash"].commit if "refs/stash" in refs else ""
    upstream = remote.removeprefix("refs/remotes/")
    return Sighting(branch, head, name, upstream, tips, kept, elsewhere, stash, list(map(str, paths)))


def _kept(journal: Journal, refs: dict[str, Ref]) -> set[str]:
    """A name alone proves nothing, since a pull request's branch can have any. Nor does another clone's event."""
    streams, home = journal.streams(), journal.dirs.worktrees
    living = journal.views.each(Worktree, None, status=("open", "merged"), gone=True)
    first = journal.log.beginnings([each.uid for each in living if each.stream in streams])
    recorded = {record.data.get("branch", "") for record in journal.log.select(positions=first).values()}
    at_home = {(name.removeprefix("refs/heads/"), Path(ref.checkout)) for name, ref in refs.items() if ref.checkout}
    own = {name for name, top in at_home if name.startswith(OUR_BRANCHES) and top == home / name.partition("/")[2]}
    return (recorded | own) - {""}


def _worktree_heads(root: Path) -> list[str]:
    """In a paused rebase, the commit that it began from stands for the worktree as well."""
    found = set()
    for facts in queries.worktree_facts(queries.insist(root, "worktree", "list", "--porcelain", "-z")):
        if (top := Path(facts["worktree"]).resolve()) != root and (git_dir := git_dir_of(top)):
            began = (files.read(git_dir / each / "orig-head") or b"" for each in ("rebase-merge", "rebase-apply"))
            found |= {facts.get("HEAD", ""), *(commit.decode().strip() for commit in began)}
    return sorted(commit for commit in found if commit.strip("0"))
