"""How a source that is read again differs from what it brought before. That stays as it is, so this only says so."""

from collections.abc import Mapping

from gsd_journal.adapters.importers.model import FileLine, FoundItem, FoundProject
from gsd_journal.adapters.importers.trackers.contents import title_of
from gsd_journal.adapters.importers.trackers.entries import Entry
from gsd_journal.adapters.importers.trackers.known import Known
from gsd_journal.domain.core.items import Unit
from gsd_journal.domain.core.tokens import MASK


def point_out(project: FoundProject, known: Known, homes: Mapping[Entry, FoundItem], place: FileLine) -> None:
    for entry in (each for each, home in homes.items() if home.present):
        entry.remarks, entry.shared_remarks = [], []  # which were made when it came
        if unit := known.units.get(entry):
            _compare(entry, unit, homes)
    ids = {entry.id.casefold() for entry in known.units}
    missing = (unit for unit, id in known.left.items() if id not in ids and not (unit.gone or unit.closed))
    if names := [unit.source["id"] for unit in missing if unit.source]:
        project.remark(place, f"No longer in the source, but they stay open here: {', '.join(names)}")


def _compare(entry: Entry, unit: Unit, homes: Mapping[Entry, FoundItem]) -> None:
    home, differences = homes[entry], []
    is_open = entry.status == "pending" and all(each.status in ("pending", "complete") for each in entry.above())
    if entry.closed and not home.closed:
        differences.append("Closed")
    elif is_open and (unit.came_complete or unit.status in ("parked", "blocked", "skipped")):
        differences.append("Open")
    if title_of(entry) != unit.title_in_source and MASK not in unit.title_in_source:
        differences.append("Retitled")
    if unit.source and unit.source["id"].casefold() != entry.id.casefold():
        differences.append("Under a new id")
    entry.shared_remarks += (f"{each} in the source, but they stay as they are here" for each in differences)
    for other in (homes[each] for each in entry.depends if each in homes and not home.closed):
        if other.present and other.kind is home.kind and not other.closed and other not in home.depends:
            entry.remarks.append(f"depends on {other.name} in the source, but not here.")
