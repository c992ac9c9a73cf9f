"""Deciding again which events count, after some have gained or lost a ground. It costs what has changed."""

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import NamedTuple

from gsd_journal.domain.core.items import Item
from gsd_journal.journal.store.codec import Unreadable
from gsd_journal.journal.store.event_log import Log
from gsd_journal.journal.store.grounds import COUNTING, OWN, Ground
from gsd_journal.journal.sync import intake
from gsd_journal.journal.sync.foundations import commands_at, foundations
from gsd_journal.journal.sync.own_events import REACHED, note_own
from gsd_journal.journal.views.current import Views
from gsd_journal.journal.views.updater import Progress, Relabelled, ViewUpdater


class Recounted(NamedTuple):
    arrived: range
    """The positions of the events that this clone did not have."""
    went: set[int]
    came_back: set[int]
    caught_up: set[int]
    """Those that had only been fetched, and now have another ground."""
    former: Sequence[Item]
    """The items that lost events, as they were before."""
    relabelled: Sequence[Relabelled]

    def __bool__(self) -> bool:
        return any(self)


class Recount:
    """Use it inside one transaction: give and withdraw grounds, and then `finish`."""

    def __init__(self, views: Views, log: Log, streams: Collection[str], progress: Progress | None = None) -> None:
        self.views, self.log, self.grounds, self._progress = views, log, log.grounds, progress
        self.updater = ViewUpdater(views, log)
        self.first = log.database.get_meta(REACHED) is None
        """The database is new, or release 1.0 wrote it."""
        self._head = log.head()
        self._touched: set[int] = set()
        note_own(log, streams)

    def read(self, names: Iterable[str], content: Callable[[str], bytes]) -> dict[str, list[int] | Unreadable]:
        """Take in files. Their events need a ground, or they go aside."""
        return intake.read(self.log, self.updater, names, content, self._progress)

    def give(self, kind: Ground, key: str, positions: Collection[int], seen: str = "") -> None:
        self.grounds.give(kind, key, positions, seen)
        self._touched.update(positions)

    def withdraw(self, kind: Ground, keys: Collection[str]) -> None:
        self._touched |= self.grounds.withdraw(kind, keys) if keys else set()

    def carried(self, positions: Collection[int]) -> None:
        """A commit holds these events, so from now on they count where it does. Those that ride wait for the trunk."""
        if riding := self.grounds.among(positions, "riding"):
            landed = self.grounds.among(riding, "trunk", "fetched")
            self.grounds.release("riding", landed)
            positions = set(positions) - (riding - landed)
        if uncarried := self.grounds.among(positions, "uncarried"):
            self.grounds.release("uncarried", uncarried)
            self._touched |= uncarried
        self.grounds.release("made", positions)

    def adopt(self, positions: Collection[int]) -> None:
        self.log.aside.stop_following(positions)
        self.give("uncarried", "", positions)

    def finish(self, *, keep: bool = False) -> Recounted:
        """Fold what counts now. With `keep`, whatever has lost its grounds goes on counting until a later recount."""
        log, aside = self.log, self.log.aside
        arrived = range(self._head + 1, log.head() + 1)
        self._touched.update(arrived)
        touched, followers = self._touched, aside.followers()
        held = self.grounds.by_kind(asked := {*touched, *followers}, COUNTING)
        own = held["uncarried"] | held["quiet"]
        firm = set().union(*(held[kind] for kind in COUNTING if kind not in OWN))
        was_aside = aside.among({*asked, *(leader for leaders in followers.values() for leader in leaders)})
        absent = (was_aside - asked) | (asked - own - firm) | (aside.yielded() & was_aside if was_aside else set())
        for position in sorted(own.intersection(followers) - firm):
            if not absent.isdisjoint(followers[position]):
                absent.add(position)
        went, came_back = absent - was_aside, was_aside - absent
        if keep:
            self.grounds.give("for now", "", went)
            went = set()
        went |= self._followers_of(went, followers)
        former = self.updater.set_aside(went)
        self.updater.bring_back(came_back)
        others = set().union(*(positions for kind, positions in held.items() if kind != "fetched"))
        was_ahead = aside.ahead()
        if (ahead := (was_ahead - asked) | (held["fetched"] - others - absent)) != was_ahead:
            aside.set_ahead(ahead)
        log.database.set_meta(REACHED, log.head())
        if touched:
            log.note_recount()
        return Recounted(arrived, went, came_back, was_ahead - ahead - went, former, self.updater.finish())

    def _followers_of(self, leaving: set[int], known: dict[int, list[int]]) -> set[int]:
        """The uncarried events that build on these. Each is tied to them, so that it comes back when they do."""
        later = range(min(leaving), self._head + 1) if leaving else ()
        own = self.grounds.among(later, *OWN) - leaving
        own -= self.grounds.among(own, *(kind for kind in COUNTING if kind not in OWN))
        gone = set(leaving)
        for command in commands_at(self.log, own):
            if leaders := foundations(self.views, self.log, command) & gone:
                gone.update(command)
                for position in command:
                    self.log.aside.follow(position, {*leaders, *known.get(position, ())})
        return gone - leaving
