"""What a decider may ask about a project, and how people's names for items are resolved."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple, Protocol, TypeVar

from gsd_journal.domain.core.errors import Invalid, NotFound, Run, missing
from gsd_journal.domain.core.forwarding import left_behind
from gsd_journal.domain.core.items import (
    PROJECT,
    REGISTERS,
    Amount,
    Claimable,
    Decision,
    Document,
    Item,
    Listing,
    Milestone,
    Requirement,
    Settings,
    Slice,
    Task,
    Unit,
    UnitStatus,
    old_id,
)

T = TypeVar("T", bound=Item)
Filed = TypeVar("Filed", Decision, Requirement)
LEVELS: tuple[type[Unit], ...] = (Milestone, Slice, Task)


class ItemRow(NamedTuple):
    """An item without its prose: cheap enough to list by the thousand."""

    uid: str
    label: str
    title: str
    status: str


class State(Protocol):
    """Items by uid, name and parent. Removed items, and those under them, are seen only where a method says so."""

    def get(self, uid: str) -> Item | None: ...

    def remembered(self, uid: str) -> Item | None:
        """The item even if it is gone."""

    def named(self, kind: type[T], label: str, parent: str = "", *, gone: bool = False) -> T | None:
        """The item with this label, in any letter case."""

    def each(
        self,
        kind: type[T],
        parent: str | None = "",
        *,
        status: Sequence[str] = (),
        priority: str | None = None,
        gone: bool = False,
    ) -> Iterator[T]:
        """The items under a parent in their order, loaded as they are asked for. `None` means under any parent."""

    def lines(self, kind: type[Item], parent: str = "", *, last: int | None = None) -> list[ItemRow]: ...

    def finished(self, within: str) -> Iterator[Task]:
        """The closed tasks that `tally` counts in a unit or in `QUICK`, the latest completed first."""

    def quick_entries(self, render: Callable[[Task], str]) -> list[tuple[str, str]]:
        """Each quick task's status and text, in their order. A text may be one that was made for an earlier call."""

    def referrers(self, uid: str) -> list[Item]:
        """The items whose `references` hold this uid, other than its children."""

    def listed(self, listing: Listing) -> list[Item]:
        """The items that are on this list, oldest first."""

    def known_as(self, old_id: str) -> list[Item]:
        """The items that have this among their `old_ids`, oldest first."""

    def total(self, amount: Amount) -> int:
        """The sum over all items, gone or not."""

    def tally(self, kind: type[Item], within: str = "") -> dict[str, int]:
        """How many there are in each status, in the project or at any depth under one unit.

        Quick tasks are counted apart from the project's, within `QUICK`.
        """

    def priorities(self, within: str = "") -> set[str]:
        """Those of the pending tasks that `tally` counts, but for the usual one."""

    def highest(self, kind: type[Item], within: str = "") -> int:
        """The highest number ever used in a label, at any depth under one unit. No branch seen has used the next."""

    def last_rank(self, kind: type[Item], parent: str = "") -> float: ...

    def namesakes(self, task: Task) -> list[str]:
        """The uids of the tasks, gone or not, that have this label in its milestone, oldest first."""


def settings(state: State) -> Settings:
    found = state.get(PROJECT)
    return found if isinstance(found, Settings) else Settings(uid=PROJECT)


def lineage(state: State, item: Item) -> list[Item]:
    """The item's milestone, slice and so on down to the item itself."""
    line = [item]
    while line[0].parent and len(line) <= len(LEVELS) and (parent := state.remembered(line[0].parent)):
        line.insert(0, parent)
    return line


def address(state: State, item: Item) -> str:
    """What people call it: `M001/S01/T01` or `D004`."""
    return "/".join(part.label for part in lineage(state, item))


def addresses(state: State, unit: Item) -> list[str]:
    """Its address, and the others that find it because it or a unit above it has moved."""
    found, higher = [], LEVELS[: LEVELS.index(type(unit))] if type(unit) in LEVELS else ()
    for place in (unit, *filter(None, (state.remembered(each.uid) for each in left_behind(unit)))):
        above = state.remembered(place.parent) if place.parent else None
        starts = [f"{each}/" for each in addresses(state, above)] if above and type(above) in higher else [""]
        found += [start + place.label for start in starts]
    return found


def address_or_project(state: State, item: Item) -> str:
    return address(state, item) or "PROJECT"


def relative_address(state: State, item: Item, seen_from: Item) -> str:
    """A sibling's bare label, and anything else's whole address."""
    return item.label if item.parent == seen_from.parent else address(state, item)


def units(state: State, uids: Iterable[str]) -> list[Unit]:
    return [found for uid in uids if isinstance(found := state.get(uid), Unit)]


def children(state: State, unit: Unit, *, status: Sequence[str] = ()) -> Iterator[Unit]:
    below = LEVELS[LEVELS.index(type(unit)) + 1 :]
    return state.each(below[0], unit.uid, status=status) if below else iter(())


def filed_under(state: State, kind: type[Filed], unit: Unit) -> list[Filed]:
    """The decisions that were made for a unit or for anything in it, or the requirements that those own."""

    def is_inside(entry: Filed) -> bool:
        owner = state.get(entry.unit) if entry.unit else lookup_unit(state, getattr(entry, "owner", ""))
        return owner is not None and unit.uid in (above.uid for above in lineage(state, owner))

    return list(filter(is_inside, state.each(kind)))


def document(state: State, role: str, owner: str = "") -> Document | None:
    return state.named(Document, role, owner)


def lookup_unit(state: State, name: str, *, gone: bool = False) -> Unit | None:
    """The unit that has this address, or that had it before a move."""
    parts = name.strip().strip("/").split("/")
    found = _follow(state, LEVELS, parts) if len(parts) <= len(LEVELS) else None
    if len(parts) == 1 and not (found and state.get(found.uid)):
        found = _follow(state, [Task], parts) or found
    return found if found and (gone or state.get(found.uid)) else None


def _follow(state: State, levels: Sequence[type[Unit]], labels: Sequence[str]) -> Unit | None:
    """The way leads through removed units too, since what was in one may have moved out of it."""
    found: Item | None = None
    for level, label in zip(levels, labels, strict=False):
        found = state.named(level, label, found.uid if found else "", gone=True)
        if (found := state.remembered(found.moved_to) if found and found.moved_to else found) is None:
            break
    return found if isinstance(found, Unit) else None


def lookup(state: State, name: str, *, gone: bool = False) -> Item | None:
    """The unit, decision, requirement or piece of knowledge that has this name, here or in the tool it came from."""
    registers = (state.named(kind, name.strip(), gone=gone) for kind in REGISTERS)
    return lookup_unit(state, name, gone=gone) or next(filter(None, registers), None) or by_old_id(state, name)


def came_as(state: State, name: str) -> list[Unit]:
    """The units that had this id in another tool, with those that are still wanted first."""
    found = [each for each in state.known_as(old_id(name)) if isinstance(each, Unit)]
    exact = [unit for unit in found if unit.old_ids()[0] == old_id(name)]
    return sorted(exact or found, key=lambda unit: unit.status == "skipped")


def by_old_id(state: State, name: str) -> Unit | None:
    found = came_as(state, name)
    return found[0] if len(found) == 1 else None


def sharing_old_id(state: State, name: str, found: Sequence[Unit]) -> str:
    listed = ", ".join(address(state, unit) for unit in found[:5]) + (", …" if found[5:] else "")
    return f"{len(found):,} units came with the id {name.strip()}: {listed}."


def find(state: State, kind: type[T], name: str) -> T:
    """The item of this kind, or of any kind under it, that has this name."""
    noun = getattr(kind, "kind", kind.__name__.lower())
    exact = state.named(kind, name.strip()) if kind.prefix else None
    found = exact or lookup(state, name)
    if isinstance(found, kind):
        return found
    example = {"milestone": "M001", "slice": "M001/S01", "task": "M001/S01/T01"}.get(noun)
    misspelt = example and example.count("/") != name.count("/") and not (kind is Task and name[:1] in ("Q", "q"))
    spelling = f" A {noun} is written like {example}." if misspelt else ""
    if found:
        raise Invalid(f"{address(state, found)} is a {found.kind}, not a {noun}.{spelling}")
    if namesakes := came_as(state, name):
        raise Invalid(f"{sharing_old_id(state, name, namesakes)} Name the one that you mean.")
    if (gone := lookup(state, name, gone=True)) and gone.gone and "removed" in gone.verbs_seen:
        raise NotFound(f"There is no {noun} {name}: it was removed. See by whom with: ", Run(f"gsd log {name.strip()}"))
    raise missing(f"There is no {noun} {name}.{spelling}", "status" if kind in (Item, Unit) else f"{noun} list")


def find_claimable(state: State, name: str) -> Claimable:
    """A unit or, by the name `PROJECT`, the project's own planning."""
    return settings(state) if name.strip().upper() == "PROJECT" else find(state, Unit, name)


def shown_status(state: State, unit: Unit, now: str = "") -> UnitStatus:
    """A pending unit is active once a task in it is complete or, given the time, while it is a claimed task."""
    if unit.status != "pending":
        return unit.status
    begun = (now and unit.holder(now)) if isinstance(unit, Task) else state.tally(Task, unit.uid).get("complete")
    return "active" if begun else "pending"


def successor(state: State, decision: Decision) -> Decision | None:
    """The decision that supersedes this one; the latest, if two clones each made one."""
    newer = [other for other in state.referrers(decision.uid) if isinstance(other, Decision)]
    return max(newer, key=lambda other: other.first_order, default=None)


def mention(state: State, text: str, uid: str) -> str:
    """Text that may be the address of the unit with this uid, spelt as that unit is labelled now."""
    unit = state.get(uid) if uid else None
    if unit is None:
        return text
    line, parts = lineage(state, unit), text.strip().lower().split("/")
    named = len(parts) == len(line) and all(
        part in (above.requested_label.lower(), above.label.lower()) for part, above in zip(parts, line, strict=True)
    )
    moved = any(above.places for above in line) and text.strip().lower() in map(str.lower, addresses(state, unit))
    return address(state, unit) if named or moved else text
