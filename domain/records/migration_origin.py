"""Where a migrated project came from."""

from typing import Literal

from gsd_journal.domain.core.items import PROJECT, Item
from gsd_journal.domain.core.state import State

ORIGIN = "migration"
SourceKind = Literal["gsd", "planning", "beads", "backlog", "taskmaster", "speckit"]


class Origin(Item):
    kind = "migration"
    sources: dict[str, str] = {}
    """What each migration read, by the place of its command in fold order."""
    folders: dict[str, str] = {}
    """By uid, the folders under `.gsd/` that units came with, where the layout would have named them otherwise."""
    reserved: list[str] = []
    """Paths under `.gsd/` where something stands that no document may replace."""

    def brought(self, other: Item) -> bool:
        return command_of(other.first_order) in self.sources

    def source_of(self, other: Item) -> str:
        return self.sources.get(command_of(other.first_order), "")


def is_gsd(source: str) -> bool:
    """Any other source is a tracker, and goes by its tool's name."""
    return source.endswith((".gsd", ".planning"))


def command_of(order: str) -> str:
    return order.rpartition(".")[0]


def origin(state: State) -> Origin | None:
    found = state.get(ORIGIN)
    return found if isinstance(found, Origin) else None


def spending_limit(state: State, amount: float | None) -> float | None:
    """To GSD a limit of 0 is none, so it is none in a project that began there. In any other it allows nothing."""
    if amount == 0 and (came := origin(state)) and (project := state.get(PROJECT)) and is_gsd(came.source_of(project)):
        return None
    return amount
