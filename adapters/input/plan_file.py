"""A plan as YAML or JSON text, or as plain data, read into the domain's `Plan`."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, TypeVar

from gsd_journal.adapters.input.yaml_input import YamlSource, key_of
from gsd_journal.domain.core import limits
from gsd_journal.domain.core.errors import Invalid, Run, TooLarge
from gsd_journal.domain.core.model import Model
from gsd_journal.domain.core.state import LEVELS
from gsd_journal.domain.core.values import TOO_MANY_VALUES, BadValue, too_many_values
from gsd_journal.domain.plan.whole_plan import Plan, PlannedMilestone, PlannedSlice, PlannedTask

M = TypeVar("M", bound=Model)
_FIELDS = [field for kind in LEVELS for field in kind.declared]
_ALIASES = {key_of(name): field.name for field in _FIELDS for name in (field.flag, field.parameter)}
_ALIASES["acceptance_criteria"] = "criteria"
_LISTS = ("depends_on", *(field.name for field in _FIELDS if field.many))
_NESTED = ("milestones", "slices", "tasks")
_ESCAPED = bytes(range(32)) + b"\\|`*<[]~_&\x7f"
_WIDE = re.compile("[\U00010000-\U0010ffff]")
"""One such character makes Python give four bytes to every character of a document."""
_SPLIT = "Split it, and apply each part."


def parse(text: str, name: object) -> Plan:
    fenced = re.fullmatch(r"(\s*)```\w*+(.*)```", text.rstrip(), re.DOTALL)  # as it is when copied from a chat
    source = YamlSource(fenced[1] + fenced[2] if fenced else text, name)
    data = source.load()
    if not isinstance(data, dict):
        raise Invalid(
            f"{name}, line 1: a plan begins with `milestones:`. For an example, run: ", Run("gsd plan --help")
        )
    try:
        return from_data(data)
    except BadValue as error:
        fields = (Plan, PlannedMilestone, PlannedSlice, PlannedTask)[min(len(error.place) // 2, 3)].fields()
        choices = f"; choose from {', '.join(sorted(fields))}" if error.unknown else ""
        raise source.refusal_at(error.place, error.problem + choices) from None


def from_data(data: Any) -> Plan:
    if too_many_values(data):
        raise TooLarge(f"The plan {TOO_MANY_VALUES}. {_SPLIT}")
    plan = Plan.parse(_Tidier().tidy(data))
    _refuse_huge_documents(plan, "milestones")
    return plan


def unit_from(model: type[M], data: Mapping[str, Any]) -> M:
    """One unit of a plan, with those in it."""
    return model.parse(_Tidier().tidy(dict(data)))


def _refuse_huge_documents(unit: Model, name: str) -> None:
    """A unit's document holds its own text and that of the units directly under it."""
    key = next((key for key in _NESTED if getattr(unit, key, None)), "")
    below = getattr(unit, key, [])
    texts = [text for each in (unit, *below) for text in _texts(each)]
    escapes = sum(len(data) - len(data.translate(None, _ESCAPED)) for data in map(str.encode, texts))
    wide = any(not text.isascii() and _WIDE.search(text) for text in texts)
    if (sum(map(len, texts)) + 5 * escapes) * (4 if wide else 2) > limits.PLANNED_DOCUMENT:
        raise TooLarge(
            f"The plan's {name} would make a document that takes more memory than the limit of "
            f"{limits.spell(limits.PLANNED_DOCUMENT)}. Shorten the text, or spread it over more units."
        )
    for index, each in enumerate(below if key != "tasks" else ()):
        _refuse_huge_documents(each, f"{key}[{index}]" if isinstance(unit, Plan) else f"{name}.{key}[{index}]")


def _texts(unit: Model) -> Iterator[str]:
    for name, value in unit.given().items():
        if isinstance(value, dict):
            yield from (*value, *value.values())
        elif value and name not in _NESTED:
            yield from [value] if isinstance(value, str) else value


class _Tidier:
    """Counts as it goes, since a unit or a dependency costs far more memory than the few bytes that ask for it."""

    def __init__(self) -> None:
        self.units = self.names = 0

    def tidy(self, entry: Any, depth: int = 0) -> Any:
        """A field may be spelt as its flag or parameter, one value may be a list, and an empty one says nothing."""
        if not isinstance(entry, dict) or depth > len(_NESTED):
            return entry
        self.units += depth > 0
        if self.units > limits.PLAN_UNITS:
            raise TooLarge(f"The plan holds more than the limit of {limits.PLAN_UNITS:,} units. {_SPLIT}")
        tidied = {}
        for typed, value in entry.items():
            key = key_of(str(typed))
            key = _ALIASES.get(key, key)
            if key in tidied:
                key = f"{typed} (a second time)"
            if key in _LISTS and isinstance(value, str):
                value = self._split(value) if key in ("depends_on", "labels") else [value]
            if key == "priority" and type(value) is int:
                value = str(value)
            if isinstance(value, list):
                value = [self.tidy(each, depth + 1) if key in _NESTED else each for each in value if each is not None]
            if value is not None:
                tidied[key] = value
        return tidied

    def _split(self, names: str) -> list[str]:
        self.names += names.count(",")
        if self.names > limits.PLAN_VALUES:
            raise TooLarge(f"The plan {TOO_MANY_VALUES}. {_SPLIT}")
        return [name.strip() for name in names.split(",")]
