"""Which requirements bear on a unit, and why."""

import re
from collections.abc import Iterator
from enum import IntEnum

from gsd_journal.domain.core.items import Milestone, Requirement, Slice, Task, Unit
from gsd_journal.domain.core.labels import register
from gsd_journal.domain.core.state import State, lineage, lookup_unit, units

_CONSTRAINT = re.compile(r"\bconstraints?\b", re.IGNORECASE)
_ADDRESS = re.compile(r"\w++(?:[./-]\w++)*+")
_MILESTONE = re.compile(r"m\d[\w.-]*", re.IGNORECASE)
_RANGE = re.compile(r"\b([a-z]{1,20}-?)(\d{1,4})(?:-| ?(?:–|\.\.) ?| through )\1(\d{1,4})\b")
_LONGEST_RANGE = 50


class Tie(IntEnum):
    """Closest first."""

    CITED = 1
    OWNED = 2
    SUPPORTED = 3
    CONSTRAINT = 4
    UNOWNED = 5
    ELSEWHERE = 6


def ties(state: State, unit: Unit | None) -> list[tuple[Tie, Requirement]]:
    """Every requirement, whatever its status, with what ties it to this unit or to those above it. Closest first."""
    line = units(state, (above.uid for above in lineage(state, unit))) if unit else []
    citing = [each for each in line if each is line[-1] or (isinstance(unit, Task) and isinstance(each, Slice))]
    text = spelt_out("\n".join(text for each in citing for text in plan_texts(each)))
    near, home = {each.uid for each in line}, line[0].label if line and isinstance(line[0], Milestone) else ""

    def tie(requirement: Requirement) -> Tie:
        if cites(text, requirement.label):
            return Tie.CITED
        owners, supporters = delivered_by(state, requirement, home)
        if any(owner.uid in near for owner in owners):
            return Tie.OWNED
        if any(each.uid in near for each in supporters):
            return Tie.SUPPORTED
        if is_constraint(requirement):
            return Tie.CONSTRAINT
        # "M009/S01" is a unit that is still to be planned, while "none" and "TBD" are nobody.
        return Tie.ELSEWHERE if owners or any(map(str.isdigit, requirement.owner)) else Tie.UNOWNED

    return sorted(((tie(each), each) for each in register(state, Requirement)), key=lambda pair: pair[0])


def delivered_by(state: State, requirement: Requirement, home: str) -> tuple[list[Unit], Iterator[Unit]]:
    """Its owners, and the units that support it. A bare slice with no milestone to go by is one of `home`."""
    owners = units(state, [requirement.unit]) or list(named_units(state, requirement.owner, home))
    planned = _MILESTONE.match(requirement.owner.strip())  # its owner need not exist yet
    milestone = lineage(state, owners[0])[0].label if owners else planned[0] if planned else home
    return owners, named_units(state, requirement.supporting, milestone)


def is_constraint(requirement: Requirement) -> bool:
    """It binds the whole project, whoever owns it."""
    return bool(_CONSTRAINT.search(requirement.category))


def plan_texts(unit: Unit) -> Iterator[str]:
    yield unit.title
    for field in unit.declared:
        value = getattr(unit, field.name)
        yield from value if field.many else [value]
    yield from unit.details.values()
    yield from (each["answer"] for each in unit.answers)
    yield from (each["text"] for each in unit.comments.values())


def spelt_out(text: str) -> str:
    """In lower case, and with each id of a range such as R001-R003."""

    def ids(found: re.Match[str]) -> str:
        first, last = int(found[2]), int(found[3])
        between = range(first + 1, last) if last - first <= _LONGEST_RANGE else ()
        return " ".join(
            found[1] + each for each in (found[2], *(str(n).zfill(len(found[2])) for n in between), found[3])
        )

    return _RANGE.sub(ids, text.lower())


def cites(text: str, label: str) -> bool:
    """A migrated id that is a bare number or a plain word would be found in any text."""
    label = label.lower()
    if label not in text or label.isalpha() or not any(map(str.isalpha, label)):
        return False
    return bool(re.search(rf"(?<![^\W_]){re.escape(label)}(?![^\W_]|\.\d)", text))


def named_units(state: State, text: str, milestone: str) -> Iterator[Unit]:
    """The units in a list as people type it. A bare slice is in the milestone last named, or else in the one given."""
    names = _ADDRESS.findall(spelt_out(text))
    for name, following in zip(names, [*names[1:], ""], strict=False):
        if _MILESTONE.fullmatch(first := name.partition("/")[0]):
            milestone = first
            if name == first and re.match(r"s\d", following) and f"{name} {following}" in text.lower():
                continue  # "M001 S02" is one slice
        if unit := lookup_unit(state, name) or lookup_unit(state, f"{milestone}/{name}"):
            yield unit
