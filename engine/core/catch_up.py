"""What happened since the last command: a crash, a pull, a saved rule. Every command deals with that first."""

import json
import os
from contextlib import suppress
from functools import reduce
from operator import or_
from typing import TYPE_CHECKING

from gsd_journal.adapters.disk.fingerprints import fingerprint
from gsd_journal.domain.core.errors import Refusal
from gsd_journal.domain.core.items import Item
from gsd_journal.domain.core.state import address
from gsd_journal.engine.core import knowledge_sync
from gsd_journal.engine.core.open_journal import Journal, PendingRender
from gsd_journal.journal.sync.travelling_copy import Arrived

if TYPE_CHECKING:
    from gsd_journal.engine.core.workspace import Workspace

_SIGNS = {
    "index": PendingRender(0),
    "HEAD": PendingRender.CHECKOUT,
    "ORIG_HEAD": PendingRender.CHECKOUT | PendingRender.PULLED,
    "reftable/tables.list": PendingRender(0),
}
"""Git touches these when it has changed files, has changed commits, and has merged. The last stands for any ref."""


def git_fingerprint(journal: Journal) -> str:
    """Changes when git or anyone else may have changed the travelling copy, at the cost of five `stat` calls."""
    git_dir = journal.dirs.git_dir
    return fingerprint(journal.dirs.events, *(f"{git_dir}/{name}" for name in _SIGNS if git_dir))


def behind(journal: Journal) -> bool:
    """Whether `catch_up` has anything to do. It is asked before every read, so it loads nothing heavy."""
    return bool(
        _views_behind(journal)
        or git_fingerprint(journal) != journal.database.get_meta("signs")
        or journal.copy.mended()
        or ((files_behind(journal) or knowledge_sync.edited(journal)) and not journal.dirs.busy())
    )


def _views_behind(journal: Journal) -> bool:
    return not journal.views.usable() or journal.log.folded() != journal.log.head()


def files_behind(journal: Journal) -> bool:
    return bool(
        journal.log.checkpoint("files") < journal.log.last_visible()
        or journal.pending & (PendingRender.EVERYTHING | PendingRender.PULLED)
        or not os.path.exists(f"{journal.dirs.gsd}/STATE.md")
    )


def take_in_events(workspace: "Workspace") -> None:
    """Bring the views up to date with the store, and the store with the travelling copy."""
    from gsd_journal.engine.core import spare_sync

    journal = workspace.journal
    if _views_behind(journal):
        replay_views(workspace)
    with suppress(OSError):  # the next command tries again
        spare_sync.level(journal)
    with journal.database.transaction():
        before, now = journal.database.get_meta("signs") or "", git_fingerprint(journal)
        tips = {stream: journal.log.last_version(stream) for stream in journal.streams()}
        names = journal.copy.survey() if now != before or journal.copy.mended() else []
        arrived = journal.copy.read(names, journal.store, workspace.progress) if names else Arrived()
        if continued := [stream for stream, tip in tips.items() if journal.log.last_version(stream) != tip]:
            journal.leave_stream(disowning=continued)  # by a copy of this clone, or by a forger
        moved = _moves_of_git(journal, before.split()[1:], now.split()[1:])
        if moved and journal.copy.lacks_work(journal.log.head()):
            moved &= ~PendingRender.PULLED
        if arrived.events:
            moved |= PendingRender.PULLED
        if PendingRender.PUT_OFF in journal.pending and not journal.copy.lacks_work(journal.log.head()):
            moved |= (
                PendingRender.PULLED
            )  # the missing work is back, perhaps from a stash, which leaves no sign of a merge
        journal.mark_pending(moved)
        note_arrivals(workspace, arrived)
        journal.database.set_meta("signs", now)


def _moves_of_git(journal: Journal, before: list[str], now: list[str]) -> PendingRender:
    """What git has done to the checkout between two sets of signs."""
    changed = [name for name, old, new in zip(_SIGNS, before, now, strict=False) if old != new]
    if journal.dirs.top and now[-1:] != ["-"] and before[-1:] != now[-1:]:  # its refs are not files, so it is asked
        from gsd_journal.adapters.git.queries import whereabouts

        branch, head, merged_from = found = whereabouts(journal.dirs.top)
        old_branch, old_head, old_merged_from = json.loads(journal.database.get_meta("refs") or "null") or found
        journal.database.set_meta("refs", json.dumps(found))
        changed += ["HEAD"] * (branch != old_branch)
        changed += ["ORIG_HEAD"] * (merged_from != old_merged_from or head != old_head == merged_from)
    return reduce(or_, (_SIGNS[name] for name in changed), PendingRender(0))


def note_arrivals(workspace: "Workspace", arrived: Arrived) -> None:
    """Note what events from elsewhere mean for the files, and tell the user what they should know of them."""
    journal = workspace.journal
    if arrived.events:
        journal.mark_pending(
            PendingRender.RELATED | PendingRender.EVERYTHING if arrived.relabelled else PendingRender.RELATED
        )
    for uid, was in arrived.relabelled:
        item: Item | None = journal.views.get(uid)
        if item:
            name = address(journal.views, item)
            workspace.notify(f"Two clones both created {was}. The later one, {item.title[:60]!r}, is now {name}.")
    if arrived.gaps:
        workspace.notify("Some events follow others that this clone has not seen. Those may be on another branch.")


def replay_views(workspace: "Workspace") -> int:
    """Rebuild every view from the stored events, and give their number."""
    from gsd_journal.journal.views.updater import fold_lines

    journal = workspace.journal
    with journal.database.transaction():
        journal.views.reset()
        fold_lines(journal.views, journal.log, journal.log.lines(), journal.log.head(), workspace.progress)
        journal.mark_pending(PendingRender.EVERYTHING)
        return journal.log.head()


def take_in_rules(workspace: "Workspace") -> bool:
    """Import hand-edited Rules, and say whether that recorded anything. A file that cannot be read stops nothing."""
    journal = workspace.journal
    head = journal.log.head()
    if knowledge_sync.edited(journal) and not journal.dirs.busy():
        try:
            knowledge_sync.import_edits(workspace)
        except Refusal as refusal:
            workspace.notify(f"KNOWLEDGE.md was not taken in, and is left as it is. {refusal}")
    return journal.log.head() != head


def copy_edited(workspace: "Workspace") -> bool:
    """Whether the caller stands in a worktree whose copy of `.gsd/` has changed."""
    if workspace.dirs.checkout == workspace.dirs.root:
        return False
    from gsd_journal.engine.core.worktree_edits import edited

    return edited(workspace, workspace.dirs.checkout)


def take_in_copy(workspace: "Workspace") -> None:
    if workspace.dirs.checkout != workspace.dirs.root:
        from gsd_journal.engine.core.worktree_edits import absorb

        try:
            absorb(workspace, workspace.dirs.checkout)
        except Refusal as refusal:
            workspace.notify(f"This worktree's copy of .gsd/ was not taken in. {refusal}")
