"""What a source says of its own work, held against what was read from it, so that no misreading passes in silence.

Each format's reader notes these signs as it goes. They are judged last, when statuses and labels are final.
"""

from collections.abc import Sequence
from typing import NamedTuple

from gsd_journal.adapters.importers.model import FileLine, FoundItem, FoundProject
from gsd_journal.domain.core.items import Milestone


class Unread(NamedTuple):
    """A row or a file that looks like work, and gave none."""

    place: FileLine
    what: str
    noun: str
    held: FoundItem | None = None
    """The unit that it keeps from being taken for finished."""

    def objection(self) -> str:
        stays = f" So {self.held.address} stays open." if self.held and not self.held.closed else ""
        return f"{self.what} looks like a {self.noun}, but gave none, and is kept as text.{stays}"


class Current(NamedTuple):
    """The work that is said to be in hand, or to have just been finished."""

    place: FileLine
    name: str
    unit: FoundItem | None
    finished: bool | None = False
    """Nothing, where the words leave it open."""

    def objection(self) -> str:
        unit, said = self.unit, f"{self.name} is called {'finished' if self.finished else 'current'} here"
        if unit is None:
            return f"{said}, but no such work was read."
        if self.finished:
            left = next((each for each in unit.children.values() if not each.closed), None)
            unfinished = not unit.closed and (left or unit.kind is not Milestone)
            return f"{said}, but {(left or unit).address} is open." if unfinished else ""
        if self.finished is False and (unit.closed or unit.status == "parked"):
            return f"{said}, but {unit.address} is {unit.status}."
        return ""


class Ahead(NamedTuple):
    """Current work, and the units before it in their order. One of those that is open would be offered first."""

    place: FileLine
    name: str
    earlier: Sequence[FoundItem]

    def objection(self) -> str:
        first = next((each for each in self.earlier if each.status == "pending"), None)
        return f"{self.name} is called current here, but {first.address} comes before it, and is open." if first else ""


class Count(NamedTuple):
    """How many units there are said to be, and how many of them done. Either may be unsaid."""

    place: FileLine
    noun: str
    done: int | None
    total: int | None
    readings: Sequence[Sequence[FoundItem]]
    """The units that it may be counting, the likeliest first. One that fits is enough."""
    within: FoundItem | None = None

    def objection(self) -> str:
        if any(map(self._fits, self.readings)):
            return ""
        units = self.readings[0]
        said = " of ".join(str(each) for each in (self.done, self.total) if each is not None)
        where = f"{self.within.address} has" if self.within else "the files gave"
        return (
            f"This counts {said} {self.noun}{'' if self.done is None else ' done'}, "
            f"but {where} {len(units)}, with {_complete(units)} complete."
        )

    def _fits(self, units: Sequence[FoundItem]) -> bool:
        closed = sum(each.closed for each in units)  # work that was skipped is counted as done by some
        return self.total in (None, len(units)) and (self.done is None or _complete(units) <= self.done <= closed)


def _complete(units: Sequence[FoundItem]) -> int:
    return sum(each.status == "complete" for each in units)


def note_unread(project: FoundProject, place: FileLine, what: str, noun: str, open_in: FoundItem | None) -> None:
    """`open_in` is the unit that it would be open work of, which only the source's own word may then finish."""
    said_finished = open_in and open_in.kind is Milestone and open_in.summarised
    held = open_in if open_in and open_in.status == "pending" and not said_finished else None
    if held:
        held.stated = True
    project.signs.append(Unread(place, what, noun, held))


def compare(project: FoundProject) -> None:
    for sign in project.signs:
        if objection := sign.objection():
            project.remark(sign.place, objection)
