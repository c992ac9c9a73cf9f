"""What a revert has taken off the trunk. It counts on in the clones that saw it there, and in no other."""

import json
from collections.abc import Collection
from typing import NamedTuple

from gsd_journal.adapters.git import holdings, revisions
from gsd_journal.domain.core.fold import undone_commands
from gsd_journal.engine.core.branches import notices, revision
from gsd_journal.engine.core.branches.sighting import Sighting
from gsd_journal.engine.core.findings import Finding
from gsd_journal.engine.core.open_journal import Journal
from gsd_journal.journal.store.grounds import Ground

_TOLD = "reverted"
_TRUNKS: tuple[Ground, ...] = ("trunk", "fetched")


class Reverted(NamedTuple):
    commands: set[str]
    """Those that nobody has undone."""
    files: set[str]
    """The keys under which the trunk held them."""
    tips: set[str]


def tell(journal: Journal, was: Sighting, seen: Sighting) -> None:
    """Inside a transaction. Each command is told of once, and a trunk that has only grown costs one listing."""
    moved = (kind for kind in _TRUNKS if kind in was.tips and seen.tips.get(kind) not in (None, was.tips[kind]))
    if not any(_files(journal, kind) - revision.files_of(journal, seen.tips[kind]).keys() for kind in moved):
        return
    found, told = _reverted(journal, seen), set(json.loads(journal.database.get_meta(_TOLD) or "[]"))
    if found.commands != told:
        journal.database.set_meta(_TOLD, json.dumps(sorted(found.commands)))
    if found.commands - told:
        finding = _finding(journal, seen, found)
        journal.notify(f"{finding.message} {finding.cure[0].upper()}{finding.cure[1:]}")


def findings(journal: Journal, seen: Sighting) -> list[Finding]:
    return [_finding(journal, seen, found)] if (found := _reverted(journal, seen)).commands else []


def _files(journal: Journal, kind: Ground) -> set[str]:
    """Those that the trunk was seen to hold. A key that is the commit itself stands for Rules that were typed."""
    return {key for key, commit in journal.grounds.keys(kind).items() if key != commit}


def _reverted(journal: Journal, seen: Sighting) -> Reverted:
    grounds, log, tips = journal.grounds, journal.log, set(seen.tips.values())
    if not (tips and seen.complete):
        return Reverted(set(), set(), tips)
    tips -= {tip for tip in tips if holdings.contained(journal.dirs.root, [tip], tips - {tip})}
    present = {blob for tip in tips for blob in revision.files_of(journal, tip)}
    gone = {key for kind in _TRUNKS for key in _files(journal, kind)} - present
    lost = grounds.of(*_TRUNKS, keys=gone)
    if not (lost and (lost := lost - grounds.of(*_TRUNKS, keys=present))):
        return Reverted(set(), set(), tips)
    commands, undoings = set(log.distinct("command", positions=lost, quiet=False)), log.undoings()
    commands -= {*undone_commands(undoings), *(undo for undo in undoings if commands.issuperset(undoings[undo]))}
    standing = set(log.positions(commands=commands, quiet=False))
    return Reverted(commands, {key for key in gone if standing & grounds.of(*_TRUNKS, keys=[key])}, tips)


def _finding(journal: Journal, seen: Sighting, found: Reverted) -> Finding:
    whose = notices.counted(journal, journal.log.positions(commands=found.commands))
    commits = [
        commit
        for tip in sorted(found.tips)
        for commit in revisions.adding(journal.dirs.root, tip, revision.EVENTS, found.files)
    ]
    message = (
        f"{seen.trunk} has lost the journal files of {whose}, as by a revert. What they held still counts here, "
        "though not in a fresh clone, and your next commit of the plan publishes it again."
    )
    return Finding("journal", message, f"to take it back for everyone, run: {undoing(commits)}", fault=False)


def undoing(commits: Collection[str]) -> str:
    """What takes back the commands that these commits brought."""
    return " && ".join(f"gsd undo --commit {commit[:12]}" for commit in dict.fromkeys(commits or ["REV"]))
