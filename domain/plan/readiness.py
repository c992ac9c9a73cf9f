"""Whether a unit may be worked on, and if not, why. Commands and the scheduler share this one answer."""

from collections.abc import Container

from gsd_journal.domain.core.items import Milestone, Slice, Task, Unit
from gsd_journal.domain.core.state import State, address, lineage, relative_address, units


def obstacle(state: State, unit: Unit) -> str | None:
    """What holds up the unit, its slice or its milestone, with the way out."""
    reasons = (own_obstacle(state, above) for above in lineage(state, unit) if isinstance(above, Unit))
    return next(filter(None, reasons), None)


def own_obstacle(state: State, unit: Unit) -> str | None:
    if unit.status in ("parked", "blocked"):
        name, why = address(state, unit), f" ({unit.reason})" if unit.reason else ""
        way_out = "milestone unpark" if unit.status == "parked" else "task unblock"
        return f"{name} is {unit.status}{why}. To go on, run: gsd {way_out} {name}"
    unmet = next((other for other in units(state, unit.depends_on) if not satisfies(other)), None)
    if unmet is None:
        return None
    other = address(state, unmet)
    waiting = f"{address(state, unit)} is waiting for {relative_address(state, unmet, unit)}"
    if isinstance(unmet, Milestone):
        cure = ", which was discarded. Reopen it" if unmet.closed else ". Finish it"
        return f"{waiting}{cure}, or run: gsd milestone edit {unit.label} --remove-depends-on {other}"
    if isinstance(unmet, Slice) and unmet.closed:
        return f"{waiting}, which failed its UAT. Put that right, then run: gsd slice uat {other} --verdict pass"
    return f"{waiting}. Finish it, or run: gsd {unmet.kind} skip {other}"


def satisfies(dependency: Unit) -> bool:
    """Skipped work lets its dependents go on, but a discarded milestone never delivered what they need."""
    if isinstance(dependency, Milestone):
        return dependency.status == "complete"
    return dependency.closed and (isinstance(dependency, Task) or not dependency.failed)


def unmerged_dependency(state: State, milestone: Unit, unmerged: Container[str]) -> str | None:
    """A dependency whose uid is among the `unmerged` has yet to deliver its code, complete or not."""
    for other in units(state, (uid for uid in milestone.depends_on if uid in unmerged)):
        return f"{milestone.label} is waiting for {other.label} to be merged. Run: gsd worktree merge {other.label}"
    return None
