"""What the user is told after a recount."""

import shlex
from collections.abc import Collection, Iterable
from typing import Unpack

from gsd_journal.domain.core.items import Unit
from gsd_journal.domain.core.state import address
from gsd_journal.engine.core.branches.news import News
from gsd_journal.engine.core.branches.sighting import Sighting
from gsd_journal.engine.core.open_journal import Journal
from gsd_journal.journal.store.event_log import EventFilter
from gsd_journal.journal.store.grounds import ACCEPTED
from gsd_journal.journal.sync.recount import Recounted

_NAMED = 3


def of_the_set(journal: Journal, news: News, now: Sighting) -> None:
    """One notice, which an ordinary pull of the trunk does without."""
    went, fetched = journal.log.aside.among(news.went), news.came & journal.log.aside.ahead()
    visiting = news.came - journal.grounds.among(news.came, *ACCEPTED, "for now") if now.tips else set()
    visiting -= journal.log.written_in(journal.streams(), visiting)
    trunk, elsewhere = now.trunk or "the trunk", now.branch not in (now.trunk, "") and not journal.dirs.busy()
    keeping = f" To keep that when you leave, run: gsd adopt {shlex.quote(now.branch)}." if elsewhere else ""
    sentences = (
        (visiting, f"This checkout brings {{}}, which {trunk} does not have.{keeping}"),
        (fetched, f"{now.upstream} brings {{}}, whose code this checkout lacks. To get it, run: gsd sync."),
        (news.came_back - visiting - fetched, "Brought back {}, which had been set aside."),
    )
    said = [words.replace("{}", whose, 1) for positions, words in sentences if (whose := counted(journal, positions))]
    if whose := counted(journal, went):
        said += [f"Set aside {whose}, which neither this checkout nor {trunk} holds.", _way_back(journal, went, news)]
    if said:
        journal.notify(" ".join(said))


def _way_back(journal: Journal, went: set[int], news: News) -> str:
    """Never all that is set aside, among which is whatever was once looked at and rejected."""
    log, merge = journal.log.with_aside(), "A merge of its branch brings it back."
    own = log.written_in(journal.streams(), went - news.typed)
    if not (commands := log.distinct("command", positions=own, quiet=False)):
        return f"{merge} To choose from what is aside, run: gsd adopt --dry-run"
    alone = len(commands) == len(log.distinct("command", positions=went, quiet=False))
    whose = "That is your own work." if alone else f"That includes {len(commands):,} of your own."
    if commands[_NAMED:]:
        actors = log.distinct("actor", positions=own, quiet=False)
        choice = f" --actor {shlex.quote(actors[0])}" * (len(actors) == 1)
        return f"{whose} {merge} To choose what to keep here, run: gsd adopt{choice} --dry-run"
    return f"{whose} {merge} To keep just yours here, run: gsd adopt {only(commands)}"


def only(commands: Iterable[str]) -> str:
    """The flags that have `gsd adopt` take just these."""
    return " ".join(f"--command {command[:8]}" for command in commands)


def of_the_plan(journal: Journal, changes: Recounted) -> None:
    """What has come of two clones' work meeting."""
    views = journal.views
    for uid, was in changes.relabelled:
        if item := views.get(uid):
            if journal.log.positions(item=uid, before=changes.arrived.start, last=1):
                journal.reassigned[item.kind, item.parent, was] = uid
            name, title = address(views, item), repr(item.title[:60])
            moved = f"Two clones both created {was}, so {title} is now {name}."
            journal.notify(f"{title} is {name} again." if item.label == item.requested_label else moved)
    if changes.arrived and journal.database.format > 1:
        _tell_of_unknown(journal, changes.arrived)
    _tell_of_twice_finished(journal, changes)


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
    from gsd_journal.domain.core.event import class_of

    def unknown(**wanted: Unpack[EventFilter]) -> set[str]:
        return {record.type for record in journal.log.select(**wanted).values() if not class_of(record)}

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
