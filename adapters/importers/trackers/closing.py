"""The commands that close here what has been closed in the source."""

import shlex
from collections.abc import Iterator, Mapping

from gsd_journal.adapters.importers.model import FoundItem
from gsd_journal.adapters.importers.trackers.entries import Entry
from gsd_journal.domain.core.items import Milestone, Slice
from gsd_journal.domain.core.titles import cut_short
from gsd_journal.domain.git.commit_text import one_line

_MOST, _LONGEST_SUMMARY = 20, 300


def advice(closed: list[Entry], homes: Mapping[Entry, FoundItem], tool: str) -> Iterator[str]:
    """Each command follows those that it needs, and none is given that open work would have refused."""
    if not closed:
        return
    yield f"Closed in the source, but they stay open here: {', '.join(entry.name for entry in closed)}"
    left: dict[FoundItem, Entry | None] = {homes[entry]: entry for entry in closed}
    done: set[FoundItem] = set()
    while len(done) < _MOST and (unit := next((each for each in left if _can_close(each, left[each], done)), None)):
        if not done:
            yield "To close them here too, run:"
        yield f"  {_command(unit, left.pop(unit), tool)}"
        done.add(unit)
        if (above := unit.parent) and above.kind is Slice and not above.source:  # which later ones may wait for
            left[above] = None
    if rest := [entry.name for entry in left.values() if entry]:
        why = "For more commands, migrate again after these" if len(done) == _MOST else "Held up by what is open here"
        yield f"{why}: {', '.join(rest)}"


def _can_close(unit: FoundItem, entry: Entry | None, done: set[FoundItem]) -> bool:
    inside = [each for each in unit.children.values() if not (each.closed or each in done)]
    if entry and entry.status == "skipped":
        return not inside
    above = [each for each in (unit.parent, unit.parent and unit.parent.parent) if each]
    needed = (other for each in (unit, *above) for other in (*each.depends, *each.new_waits))
    unmet = any(isinstance(other, FoundItem) and not (other.closed or other in done) for other in needed)
    return not (inside or unmet or any(each.status == "parked" for each in above))


def _command(unit: FoundItem, entry: Entry | None, tool: str) -> str:
    gsd, text = f"gsd {unit.kind.kind}", one_line(entry.summary if entry else "").lstrip("- ") or f"Closed in {tool}"
    said = shlex.quote(text if len(text) <= _LONGEST_SUMMARY else cut_short(text, _LONGEST_SUMMARY))
    if entry and entry.status == "skipped":
        return f"{gsd} {'discard' if unit.kind is Milestone else 'skip'} {unit.address} --reason {said}"
    release = {"parked": "unpark", "blocked": "unblock"}.get(unit.status)
    first = f"{gsd} {release} {unit.address} && " if release else ""
    return f"{first}{gsd} complete {unit.address} --summary {said}"
