"""Whether a unit may be worked on, and if not, why. Commands and the scheduler share this one answer."""

from collections.abc import Iterable, Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

from gsd_journal.domain.core.errors import Run, WrongState
from gsd_journal.domain.core.items import Milestone, Slice, Task, Unit
from gsd_journal.domain.core.state import State, address, lineage, relative_address, units


class Absence(NamedTuple):
    """Why a unit's code is not at hand: what has yet to become of it, and the command for that."""

    until: str
    cure: str
    merged_up_to: str = ""
    """Of a milestone that has been merged in part, where that merge stands in fold order."""


AbsentCode = Mapping[str | tuple[str, str], Absence]
"""By a unit's uid. Where only one milestone's checkout lacks it, by that milestone's uid and the unit's."""
ALL_AT_HAND: AbsentCode = MappingProxyType({})


def obstacle(state: State, unit: Unit) -> WrongState | None:
    """What holds up the unit, its slice or its milestone, with the way out."""
    reasons = (own_obstacle(state, above) for above in lineage(state, unit) if isinstance(above, Unit))
    return next(filter(None, reasons), None)


def own_obstacle(state: State, unit: Unit) -> WrongState | None:
    if unit.status in ("parked", "blocked"):
        name, why = address(state, unit), f" ({unit.reason})" if unit.reason else ""
        way_out = f"{unit.kind} unpark" if unit.status == "parked" else "task unblock"
        return WrongState(f"{name} is {unit.status}{why}. To go on, run: ", Run(f"gsd {way_out} {name}"))
    if (unmet := unmet_dependency(state, unit)) is None:
        return None
    other = address(state, unmet)
    cure, command = ". Finish it, or run: ", f"gsd {unmet.kind} skip {other}"
    if isinstance(unmet, Milestone):
        cure = ", which was discarded. Reopen it, or run: " if unmet.closed else cure
        command = f"gsd milestone edit {unit.label} --remove-depends-on {other}"
    elif isinstance(unmet, Slice) and unmet.closed:
        cure, command = ", which failed its UAT. Put that right, then run: ", f"gsd slice uat {other} --verdict pass"
    return WrongState(
        f"{address(state, unit)} is waiting for {relative_address(state, unmet, unit)}{cure}", Run(command)
    )


def unmet_dependency(state: State, unit: Unit) -> Unit | None:
    return next((other for other in units(state, unit.depends_on) if not satisfies(other)), None)


def is_discarded(state: State, unit: Unit) -> bool:
    """Whether its milestone has been given up, which leaves the units in it as they were."""
    return lineage(state, unit)[0].status == "skipped"


def require_open(state: State, line: Iterable[Any]) -> None:
    for unit in line:
        if unit.closed:
            raise closed(state, unit)


def require_ready(state: State, unit: Unit) -> None:
    require_open(state, lineage(state, unit))
    if reason := obstacle(state, unit):
        raise reason


def closed(state: State, unit: Unit) -> WrongState:
    name = address(state, unit)
    return WrongState(f"{name} is {unit.status}. To work on it again, run: ", Run(f"gsd {unit.kind} reopen {name}"))


def satisfies(dependency: Unit) -> bool:
    """Skipped work lets its dependents go on, but a discarded milestone never delivered what they need."""
    if isinstance(dependency, Milestone):
        return dependency.status == "complete"
    return dependency.closed and (isinstance(dependency, Task) or not dependency.failed)


def unmerged_dependency(state: State, unit: Unit, absent: AbsentCode) -> WrongState | None:
    """What the unit, or one above it, depends on may be complete, and yet its code be elsewhere."""
    for waiting in (line := lineage(state, unit)):
        for other in units(state, waiting.depends_on if isinstance(waiting, Unit) else ()):
            if (
                found := absent.get(other.uid)
                or absent.get((line[0].uid, other.uid))
                or _beside(state, unit, other, absent)
            ):
                name, needed = address(state, waiting), relative_address(state, other, waiting)
                return WrongState(f"{name} is waiting for {needed} to be {found.until}. Run: ", Run(found.cure))
    return None


def _beside(state: State, unit: Unit, needed: Unit, absent: AbsentCode) -> Absence | None:
    """A quick task is done in the root, which has a planned task's code only once its milestone's branch is merged."""
    found = absent.get(lineage(state, needed)[0].uid) if unit.quick and needed.status == "complete" else None
    return found if found and needed.last_order > found.merged_up_to else None
