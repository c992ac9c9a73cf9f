"""Following git: one recount from the checkout, the trunk and the kept branches, and what comes of it."""

from itertools import chain

from gsd_journal.adapters.preferences.model import GitPreferences
from gsd_journal.domain.core.items import KNOWLEDGE, Item
from gsd_journal.engine.core import knowledge_sync
from gsd_journal.engine.core.branches import notices, refs, reverts, sighting, stash
from gsd_journal.engine.core.branches.checkout import Checkout
from gsd_journal.engine.core.branches.commits import Commits
from gsd_journal.engine.core.branches.news import News
from gsd_journal.engine.core.open_journal import Journal
from gsd_journal.engine.core.pending_render import PendingRender
from gsd_journal.journal.sync.recount import Recounted
from gsd_journal.projections import catalog


def follow_git(journal: Journal, preferences: GitPreferences) -> bool:
    """Inside a transaction: decide again what counts, and say whether the checkout has brought new events."""
    was = sighting.last(journal)
    now, sign = refs.look(journal, preferences) if sighting.outdated(journal, preferences) else (was, None)
    shared, brought = preferences.commit_docs and bool(now.watched), False
    news, typed = journal.untold or News(), journal.grounds.of("text")
    for retry in (False, True):  # what has just gone aside may have kept other events out
        recount, head = journal.recount(), journal.log.head()
        unwritten = journal.log.rendered() < journal.log.last_visible()
        checkout = Checkout(journal, recount, now)
        checkout.follow(head_moved=sign is not None, retry=retry)
        brought |= journal.log.head() > head
        commits = Commits(journal, recount)
        commits.follow(was, now)
        if now.stash != was.stash and not retry:
            stash.follow(journal, first=recount.first)
        if not shared:
            recount.give("for now", "", journal.log.aside.positions() - journal.log.aside.yielded())
        keep = not shared or bool(journal.dirs.busy())
        if not keep:
            recount.withdraw("for now", [""])
        changes = recount.finish(keep=keep)
        journal.copy.take_out(journal.log.aside.among(checkout.popped))
        pulled_in = set(changes.arrived) - journal.grounds.among(changes.arrived, "checkout", "trunk", "fetched")
        adopted = journal.grounds.among(pulled_in, "branch")
        note_changes(journal, changes, preferences, postpone=not (unwritten or adopted))
        news.add(changes, typed)
        if not (changes.went and (commits.refused or journal.copy.refused())):
            break
    if not journal.untold:
        notices.of_the_set(journal, news, now)
    if sign is not None:
        sighting.save(journal, now := now._replace(complete=not commits.refused), sign)
        reverts.tell(journal, was, now)
    return brought


def note_changes(journal: Journal, changes: Recounted, preferences: GitPreferences, *, postpone: bool = False) -> None:
    """Note what a recount means for the files. With `postpone`, its documents wait for a write or a pull."""
    if not changes:
        return
    views, log = journal.views, journal.log
    journal.copy.take_out(changes.went)
    journal.mark_pending(PendingRender.RELATED | PendingRender.RECOUNTED)
    if PendingRender.EVERYTHING not in journal.pending:
        slots = (catalog.affected_or_related(views, item) for item in _changed(journal, changes, preferences))
        journal.written.add_due(chain(*slots, (*catalog.REGISTERS, catalog.QUICK_TASKS) if changes.relabelled else ()))
    if postpone:
        log.set_rendered(log.head())
    if any(item.kind in (*KNOWLEDGE, "notes") for item in changes.former):
        knowledge_sync.read_again_if_committed(journal)
    notices.of_the_plan(journal, changes)


def _changed(journal: Journal, changes: Recounted, preferences: GitPreferences) -> list[Item]:
    """The items whose documents are due. Those of fetched events come with the pull, and would stand in its way."""
    views, log = journal.views, journal.log
    new = {*changes.arrived, *changes.came_back, *changes.caught_up}
    fetched = set() if preferences.journal_only else new & log.aside.ahead()
    uids = {item.uid for item in views.changed_after(min(log.rendered(), log.head() - 1))}
    uids -= set(log.distinct("item", positions=fetched))
    uids |= {*log.distinct("item", positions=new - fetched, quiet=False), *(item.uid for item in changes.former)}
    for uid, was in changes.relabelled:  # git may have joined its documents with those of the item that won
        item = views.remembered(uid)
        winner = item and views.named(type(item), was, item.parent, gone=True)
        uids.update(views.subtree(uid), views.subtree(winner.uid) if winner else ())
    return [*changes.former, *filter(None, map(views.remembered, uids))]
