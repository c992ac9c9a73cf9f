"""A field that people fill in, declared once on its item.

From the declaration follow its event data, its key in a plan, its flag, its MCP parameter, its place in documents,
their readers and splices, and its line in an agent's context.
"""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple

Shape = Literal["paths", "command", "line", "names", "prose", "list"]
"""What a field holds: `paths`, `names` and `list` several texts, and the others one. An agent's context has them in
this order, since its end is cut off first."""


class Field(NamedTuple):
    """A name that is left empty follows from the field's own."""

    shape: Shape
    help: str
    name: str = ""
    label: str = ""
    """What documents call it."""
    heading: str = ""
    """What they call it where it has a section of its own."""
    aliases: tuple[str, ...] = ()
    """What other tools' documents call it, in lower case."""
    in_context: str | None = ""
    """What an agent's context calls it. `None` leaves it out."""
    flag: str = ""
    parameter: str = ""
    """Its name in MCP tools."""
    tag: bool = False
    """It shows only as a tag after its unit's title, in the list that the unit stands in."""
    choices: tuple[str, ...] = ()
    default: str = ""
    tidy: Callable[[Any], Any] | None = None
    """From a value as it is typed to the one that is held. It may raise `ValueError`."""
    since: int = 1
    """The first format of the journal that can hold it. Only an event that gives it a value needs that format."""

    @property
    def many(self) -> bool:
        return self.shape in ("paths", "names", "list")

    def can_hold(self, value: Any) -> bool:
        try:
            return self.tidy is None or self.tidy(value) is not None
        except ValueError:
            return False

    def is_prose(self, value: Any) -> bool:
        """Whether these are words that it cannot hold, such as a priority with its reason, and not a wrong number."""
        return not self.can_hold(value) and not any(map(str.isdigit, str(value).strip()[:2]))

    def named(self, name: str) -> "Field":
        label = self.label or name.replace("_", " ").title()
        heading = self.heading or label
        return self._replace(
            name=name,
            label=label,
            heading=heading,
            in_context=heading.capitalize() if self.in_context == "" else self.in_context,
            flag=self.flag or name.replace("_", "-"),
            parameter=self.parameter or name,
        )


def declare(shape: Shape, help: str, **options: Any) -> Any:
    """A `Field`, to stand where an item's attribute has its default."""
    return Field(shape, help, **options)
