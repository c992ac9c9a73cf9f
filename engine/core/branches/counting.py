"""Following git: one recount from the checkout, the trunk and the kept branches, and what comes of it."""

from collections.abc import Collection
from itertools import chain
from typing import Unpack

from gsd_journal.adapters.preferences.model import GitPreferences
from gsd_journal.domain.core.items import KNOWLEDGE, Item, Unit
from gsd_journal.domain.core.state import address
from gsd_journal.engine.core import knowledge_sync
from gsd_journal.engine.core.branches import refs, sighting, stash
from gsd_journal.engine.core.branches.checkout import Checkout
from gsd_journal.engine.core.branches.commits import Commits
from gsd_journal.engine.core.branches.sighting import Sighting
from gsd_journal.engine.core.open_journal import Journal
from gsd_journal.engine.core.pending_render import PendingRender
from gsd_journal.journal.store.event_log import EventFilter
from gsd_journal.journal.store.grounds import ACCEPTED
from gsd_journal.journal.sync.recount import Recounted
from gsd_journal.projections import catalog

_NAMED = 3


def follow_git(journal: Journal, preferences: GitPreferences) -> bool:
    """Inside a transaction: decide again what counts, and say whether the checkout has brought new events."""
    was = sighting.last(journal)
    now, sign = refs.look(journal, preferences) if sighting.outdated(journal, preferences) else (was, None)
    shared, brought = preferences.commit_docs and bool(now.watched), False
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
        _tell(journal, changes, now)
        if not (changes.went and (commits.refused or journal.copy.refused())):
            break
    if sign is not None:
        sighting.save(journal, now._replace(complete=not commits.refused), sign)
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
        journal.written.add_due(chain(*slots, catalog.REGISTERS if changes.relabelled else ()))
    if postpone:
        log.set_rendered(log.head())
    if any(item.kind in (*KNOWLEDGE, "notes") for item in changes.former):
        knowledge_sync.read_again_if_committed(journal)
    for uid, was in changes.relabelled:
        if item := views.get(uid):
            name, title = address(views, item), repr(item.title[:60])
            moved = f"Two clones both created {was}. The later one, {title}, is now {name}."
            journal.notify(f"{title} is {name} again." if item.label == item.requested_label else moved)
    if changes.arrived and journal.database.format > 1:
        _tell_of_unknown(journal, changes.arrived)
    _tell_of_twice_finished(journal, changes)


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


def _tell(journal: Journal, changes: Recounted, now: Sighting) -> None:
    """One notice, which an ordinary pull of the trunk does without."""
    new = {*changes.arrived, *changes.came_back} - changes.went
    fetched = new & journal.log.aside.ahead()
    visiting = new - journal.grounds.among(new, *ACCEPTED, "for now") if now.tips else set()
    visiting -= journal.log.written_in(journal.streams(), visiting)
    trunk, elsewhere = now.trunk or "the trunk", now.branch != now.trunk and not journal.dirs.busy()
    keeping = f" To keep that when you leave, run: gsd adopt {now.branch or 'HEAD'}." if elsewhere else ""
    sentences = (
        (
            changes.went - set(changes.arrived),
            f"Set aside {{}}, which neither this checkout nor {trunk} holds. gsd log --all still shows what is "
            "aside. To take it in, run: gsd adopt BRANCH, or gsd adopt --all.",
        ),
        (visiting, f"This checkout brings {{}}, which {trunk} does not have.{keeping}"),
        (fetched, f"{now.upstream} brings {{}}, whose code this checkout lacks. To get it, run: gsd sync."),
        (changes.came_back - visiting - fetched, "Brought back {}, which had been set aside."),
    )
    said = [words.replace("{}", whose, 1) for positions, words in sentences if (whose := counted(journal, positions))]
    if said:
        journal.notify(" ".join(said))


def counted(journal: Journal, positions: Collection[int]) -> str:
    """How many commands these events are, and whose, in words. Claims and git steps are not worth a mention."""
    log = journal.log.with_aside()
    if not (positions and (count := len(log.distinct("command", positions=positions, quiet=False)))):
        return ""
    actors = [actor[:40] for actor in log.distinct("actor", positions=positions, quiet=False)]
    others = f" and {len(actors) - _NAMED} more" if actors[_NAMED:] else ""
    return f"{count:,} command{'s' * (count > 1)} by {', '.join(actors[:_NAMED])}{others}"


def _tell_of_unknown(journal: Journal, arrived: range) -> None:
    """Once for each type, however many events of it follow."""
    from gsd_journal.journal.store.upcasting import is_known

    def unknown(**wanted: Unpack[EventFilter]) -> set[str]:
        return {record.type for record in journal.log.select(**wanted).values() if not is_known(record)}

    types = unknown(after=arrived.start - 1, quiet=True)
    known = unknown(types=[*types], before=arrived.start, quiet=True) if types else set()
    if new := sorted(name[:60] for name in types - known):
        journal.notify(
            f"A newer gsd-journal has recorded {', '.join(new[:_NAMED])}. This one carries such events along, and "
            "passes over them. To see what they mean, upgrade."
        )


def _tell_of_twice_finished(journal: Journal, changes: Recounted) -> None:
    if changes.arrived.start == 1:  # in a fresh clone it is no news
        return
    uids = journal.log.distinct("item", positions={*changes.arrived, *changes.came_back}, types=["task.completed"])
    for item in filter(None, map(journal.views.get, uids)):
        if isinstance(item, Unit) and item.finished_twice:
            name = address(journal.views, item)
            journal.notify(f"Two clones both finished {name}. Its summary has both accounts: gsd show {name}")
