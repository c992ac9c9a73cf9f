"""Taking in journal files from anywhere, oldest first and a few at a time, so that memory does not grow with them."""

from collections.abc import Callable, Iterable

from gsd_journal.domain.core import limits
from gsd_journal.journal.store.codec import Unreadable
from gsd_journal.journal.store.event_log import Log
from gsd_journal.journal.sync import event_file
from gsd_journal.journal.sync.verification import key, vet
from gsd_journal.journal.views.updater import Progress, ViewUpdater

Content = Callable[[str], bytes]
"""A file by its name. It raises `Unreadable` for what cannot be a journal file."""
Read = dict[str, list[int] | Unreadable]
_PART = 2 * limits.MIB


def read(log: Log, updater: ViewUpdater, names: Iterable[str], content: Content, progress: Progress | None) -> Read:
    """For each file, the positions of its events or the reason why it was refused."""
    outlines = sorted(_outline(name, content) for name in names)
    found: Read = {}
    part: list[str] = []
    done, total, size = 0, sum(each.events for each in outlines), 0
    for each in outlines:
        part.append(each.name)
        done, size = done + each.events, size + each.size
        if size >= _PART or each is outlines[-1]:
            found |= _read_part(log, updater, part, content)
            part, size = [], 0
            if progress:
                progress(done, total)
    return found


def _read_part(log: Log, updater: ViewUpdater, names: Iterable[str], content: Content) -> Read:
    sources, refused = {}, {}
    for name in names:
        try:
            sources[name] = event_file.parse(content(name))
        except Unreadable as error:
            refused[name] = error
    vetted = vet(log, sources)
    positions = updater.take_in(vetted.new, vetted.yielding)
    updater.replace_lines(vetted.unmasked)
    placed = vetted.held | {key(new.record): at for new, at in zip(vetted.new, positions, strict=True)}
    accepted = {name: records for name, records in sources.items() if name not in vetted.refused}
    held = {name: [placed[key(record)] for record, _ in records] for name, records in accepted.items()}
    return {**held, **refused, **vetted.refused}


def _outline(name: str, content: Content) -> event_file.FileOutline:
    try:
        return event_file.outline(name, content(name))
    except Unreadable:
        return event_file.outline(name, b"")
