"""What the open questions hold back."""

from gsd_journal.domain.core.errors import Run, WrongState
from gsd_journal.domain.core.items import CLOSED, Claimable, Unit
from gsd_journal.domain.core.state import State, address_or_project, lineage

_QUOTED = 200


def asking(state: State, within: Unit | None = None) -> list[Claimable]:
    """What has an open question: in any open milestone or among the quick tasks, or at any depth in one unit."""
    lines = ((item, lineage(state, item)) for item in state.listed("asking") if isinstance(item, Claimable))
    standing = ((item, line) for item, line in lines if line[0].kind == "task" or line[0].status not in CLOSED)
    return [item for item, line in standing if not within or within.uid in (each.uid for each in line)]


def holding(state: State, asked: list[Claimable], unit: Unit, *, closing: bool = False) -> Claimable | None:
    """The one of these that holds a unit: itself, one above it or one that they depend on; for `closing`, one in it."""
    line = [above for above in lineage(state, unit) if isinstance(above, Unit)]
    own, needed = {above.uid for above in line}, {uid for above in line for uid in above.depends_on}
    for item in asked:
        around = {above.uid for above in lineage(state, item)}
        if item.uid in own or around & needed or (closing and unit.uid in around):
            return item
    return None


def waiting(state: State, asked: Claimable) -> WrongState:
    name, words = address_or_project(state, asked), " ".join(asked.question[: 2 * _QUOTED].split())
    quoted = words if len(words) <= _QUOTED else words[: _QUOTED - 1] + "…"
    return WrongState(f"{name} is waiting for an answer to “{quoted}” Run: ", Run(f'gsd answer {name} "TEXT"'))
