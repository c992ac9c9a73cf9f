"""What a `.planning` roadmap lists: phases, and the milestones that group them."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from gsd_journal.adapters.importers.model import FileLine, FoundItem
from gsd_journal.adapters.importers.names import natural
from gsd_journal.adapters.importers.put_off import PutOff


class PlanCount(NamedTuple):
    place: FileLine
    done: int | None
    total: int


@dataclass(eq=False)
class Phase:
    number: str
    title: str
    place: FileLine
    listed: bool = True
    """It is announced here. A heading or a row of progress more likely speaks of a phase listed elsewhere."""
    done: bool = False
    put_off: PutOff = ""
    completed: str = ""
    gist: str = ""
    """What its line in the checklist says, which stands in for a goal."""
    goal: str = ""
    depends: str = ""
    text: str = ""
    """What the roadmap says under its heading."""
    plans: dict[str, tuple[bool, str]] = field(default_factory=dict)
    """Whether each plan that it names is ticked, and what it says of it."""
    checklist: FileLine | None = None
    """The first open checkbox under its heading that is no criterion."""
    folders: list[str] = field(default_factory=list)
    counts: list[PlanCount] = field(default_factory=list)
    tasks: dict[str, FoundItem] = field(default_factory=dict)
    """By `plan_key`, what its plans have become."""
    unwritten: list[str] = field(default_factory=list)
    """The plans that it names, and that have no files."""

    def count(self, place: FileLine, found: re.Match[str] | None) -> None:
        if found:
            self.counts.append(PlanCount(place, int(found[1]) if found[1] else None, int(found[2])))

    def absorb(self, other: "Phase") -> None:
        self.counts += other.counts
        for name in ("title", "done", "put_off", "completed", "gist", "goal", "depends", "text", "plans", "checklist"):
            setattr(self, name, getattr(self, name) or getattr(other, name))


@dataclass(eq=False)
class PhaseGroup:
    """A milestone. One with no version holds the phases that belong to no other."""

    version: str
    place: FileLine
    title: str = ""
    shipped: bool = False
    under_way: bool = False
    put_off: PutOff = ""
    completed: str = ""
    goal: str = ""
    after: str = ""
    """If it has a name in place of a version, the version that it follows."""
    span: tuple[str, str] | None = None
    phases: dict[str, Phase] = field(default_factory=dict)

    def spans(self, number: str) -> bool:
        whole = natural(number.partition(".")[0])
        return bool(self.span and natural(self.span[0].partition(".")[0]) <= whole <= natural(self.span[1]))
