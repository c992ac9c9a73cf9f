"""What happened since the last command: a crash, a pull, a saved rule. Every command deals with that first."""

import json
import os
from contextlib import suppress
from functools import reduce
from operator import or_

from gsd_journal.adapters.disk.fingerprints import fingerprint
from gsd_journal.adapters.preferences.model import GitPreferences
from gsd_journal.engine.core import knowledge_sync
from gsd_journal.engine.core.branches import sighting
from gsd_journal.engine.core.open_journal import Journal
from gsd_journal.engine.core.pending_render import PendingRender
from gsd_journal.engine.core.redactions import progress

_GIT_FILES = {
    "index": PendingRender(0),
    "HEAD": PendingRender.CHECKOUT,
    "ORIG_HEAD": PendingRender.CHECKOUT | PendingRender.PULLED,
    "reftable/tables.list": PendingRender(0),
}
"""Git touches these when it has changed files, has changed commits, and has merged. The last stands for any ref."""


def git_fingerprint(journal: Journal) -> str:
    """Changes when git or anyone else may have changed the travelling copy, at the cost of five `stat` calls."""
    git_dir = journal.dirs.git_dir
    return fingerprint(journal.dirs.events, *(f"{git_dir}/{name}" for name in _GIT_FILES if git_dir))


def behind(journal: Journal, preferences: GitPreferences) -> bool:
    """Whether `catch_up` has anything to do. It is asked before every read, so it loads nothing heavy."""
    return bool(
        _views_behind(journal)
        or git_fingerprint(journal) != journal.database.get_meta("signs")
        or sighting.outdated(journal, preferences)
        or journal.copy.mended()
        or progress.behind(journal)
        or ((files_behind(journal) or knowledge_sync.waiting(journal)) and not journal.dirs.busy())
    )


def _views_behind(journal: Journal) -> bool:
    return not journal.views.usable() or journal.log.folded() != journal.log.head()


def files_behind(journal: Journal) -> bool:
    return (
        journal.log.rendered() < journal.log.last_visible()
        or journal.pending.starts_a_render()
        or not os.path.exists(f"{journal.dirs.gsd}/STATE.md")
    )


def take_in_events(journal: Journal, preferences: GitPreferences) -> None:
    """Bring the views up to date with the store, and the store with what git holds."""
    from gsd_journal.engine.core import spare_sync

    if _views_behind(journal):
        replay_views(journal)
    with suppress(OSError):  # the next command tries again
        spare_sync.restore(journal)
    with journal.database.transaction():
        before, now = journal.database.get_meta("signs") or "", git_fingerprint(journal)
        if now != before or journal.copy.mended() or sighting.outdated(journal, preferences):
            _follow_git(journal, preferences, _moves_of_git(journal, before.split()[1:], now.split()[1:]))
            journal.database.set_meta("signs", now)


def _follow_git(journal: Journal, preferences: GitPreferences, moved: PendingRender) -> None:
    from gsd_journal.engine.core.branches import counting, stash

    tips = {stream: journal.log.last_version(stream) for stream in journal.streams()}
    stashed, only_switched = stash.held(journal), moved == PendingRender.CHECKOUT
    brought = counting.follow_git(journal, preferences)
    if continued := [stream for stream, tip in tips.items() if journal.log.last_version(stream) != tip]:
        journal.leave_stream(disowning=continued)  # by a copy of this clone, or by a forger
    if behind := journal.copy.lacks_work(journal.log.head(), fetched=True):
        moved &= ~PendingRender.PULLED
    work_is_back = (journal.pending.was_put_off() and not behind) or stashed - stash.held(journal)
    if (brought and not only_switched) or work_is_back:  # a stash leaves no sign of a merge
        moved |= PendingRender.PULLED
    if preferences.journal_only != bool(journal.database.get_meta("journal only")):  # git takes or brings documents
        journal.database.set_meta("journal only", preferences.journal_only)
        moved |= PendingRender.PULLED
    journal.mark_pending(moved)


def _moves_of_git(journal: Journal, before: list[str], now: list[str]) -> PendingRender:
    """What git has done to the checkout between two fingerprints."""
    changed = [name for name, old, new in zip(_GIT_FILES, before, now, strict=False) if old != new]
    if journal.dirs.top and now[-1:] != ["-"] and before[-1:] != now[-1:]:  # its refs are not files, so it is asked
        from gsd_journal.adapters.git.queries import whereabouts

        branch, head, merged_from = found = whereabouts(journal.dirs.top)
        old_branch, old_head, old_merged_from = json.loads(journal.database.get_meta("refs") or "null") or found
        journal.database.set_meta("refs", json.dumps(found))
        changed += ["HEAD"] * (branch != old_branch)
        changed += ["ORIG_HEAD"] * (merged_from != old_merged_from or head != old_head == merged_from)
    return reduce(or_, (_GIT_FILES[name] for name in changed), PendingRender(0))


def replay_views(journal: Journal) -> int:
    """Rebuild every view from the stored events, and give their number."""
    from gsd_journal.journal.views.updater import replay

    with journal.database.transaction():
        replay(journal.views, journal.log, journal.progress)
        journal.mark_pending(PendingRender.EVERYTHING)
        return journal.log.head()
