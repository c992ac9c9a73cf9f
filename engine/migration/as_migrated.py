"""Items as migrations brought them, without what has been done to them here."""

from collections.abc import Callable

from gsd_journal.domain.core.fold import fold
from gsd_journal.domain.core.items import Item
from gsd_journal.domain.records.migration_origin import ORIGIN
from gsd_journal.journal.store.event_log import Log
from gsd_journal.journal.store.upcasting import event_of
from gsd_journal.journal.views.current import Views


def as_migrated(state: Views | None) -> Callable[[str], Item | None]:
    """A look-up by uid, which finds nothing that was made here. Only what has been touched since is folded again."""
    if state is None:
        return lambda uid: None
    log = Log(state.database)
    migrations = set(log.distinct("command", item=ORIGIN))
    touched = set(log.distinct("item", commands=set(log.distinct("command")) - migrations))

    def look_up(uid: str) -> Item | None:
        if uid not in touched:
            return state.remembered(uid)
        return fold(None, ((record, event_of(record)) for record in log.of_item(uid) if record.command in migrations))

    return look_up
