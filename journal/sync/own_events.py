"""The events that were recorded here. They get their ground with the next recount, which spares each write that."""

from collections.abc import Collection

from gsd_journal.journal.store.event_log import Log

REACHED = "counted"
"""The key of the position up to which every event has been given its grounds."""


def uncarried(log: Log) -> set[int]:
    """The events that count for no other reason than that they were made or adopted here. It notes nothing."""
    unnoted = range((log.database.get_meta(REACHED) or 0) + 1, log.head() + 1)
    found = log.grounds.of("uncarried") | (set(unnoted) - log.grounds.among(unnoted, "text", "for now"))
    return found - log.aside.among(found)


def note_own(log: Log, streams: Collection[str]) -> None:
    """Give their ground to the events since the last recount. All that release 1.0 stored begins in this way."""
    reached, head = log.database.get_meta(REACHED) or 0, log.head()
    if head > reached:
        new = range(reached + 1, head + 1)
        quiet = log.quiet_commands(streams, after=reached)
        log.grounds.give("quiet", "", quiet)
        log.grounds.give("uncarried", "", set(new) - quiet - log.grounds.among(new, "text", "for now"))
        log.database.set_meta(REACHED, head)
