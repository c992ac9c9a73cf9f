"""What every event is, and the few that apply to many kinds of item."""

from collections.abc import Callable, Generator, Mapping, Sequence
from typing import Any, ClassVar, Literal, NamedTuple, Self, TypeVar

from gsd_journal.domain.core.envelope import Envelope
from gsd_journal.domain.core.forwarding import place_of
from gsd_journal.domain.core.items import KNOWLEDGE, UNITS, Item, ItemKind, Milestone, Unit
from gsd_journal.domain.core.model import Model
from gsd_journal.domain.core.registry import definition, domain_modules
from gsd_journal.domain.core.state import State
from gsd_journal.domain.core.values import BadValue, Label, Rank, Text, Uid

_CLASSES: dict[str, type["Event"]] = {}
R = TypeVar("R")


class Event(Model):
    """Something that happened to one item. Its stored type is the item's kind, a dot and its verb."""

    verb: ClassVar[str]
    kinds: ClassVar[tuple[ItemKind | Literal["command"], ...]]
    schema_version: ClassVar[int] = 1
    since: ClassVar[int] = 1
    """The first format of the journal that can hold it."""
    optional: ClassVar[bool] = False
    """A release that does not know it may pass over it, since nothing that such a release knows depends on it."""
    creates: ClassVar[bool] = False
    """It brings its item into being if there is none."""
    quiet: ClassVar[bool] = False
    """It changes no projection, travels with the next ordinary write, and stands even if its command is undone."""
    relabels: ClassVar[bool] = False
    """It gives its item another address, so all that names the item reads differently."""
    irreversible: ClassVar[Sequence[str]] = ()
    """If its command cannot be undone, the parts of the refusal that says what to do instead."""

    def __init_subclass__(cls) -> None:
        if "kinds" in vars(cls):
            _CLASSES.update({f"{kind}.{cls.verb}": cls for kind in cls.kinds})

    @classmethod
    def upcast(cls, data: dict[str, Any], version: int) -> dict[str, Any]:
        """Data stored at `version`, in the shape of the version after it."""
        return data

    @classmethod
    def restore(cls, data: dict[str, Any], version: int) -> Self:
        for older in range(version, cls.schema_version):
            data = cls.upcast(data, older)
        try:
            return cls.parse(data)
        except BadValue:
            return cls.parse(cls.known_part(data))

    def evolve(self, item: Any, record: Envelope) -> None:
        """Change the item. This never fails, because events of two clones can meet in any order."""
        vars(item).update(self.given())

    def leave_trace(self, item: Any) -> None:
        """What remains of it once its command is undone."""

    def is_continued(self) -> bool:
        """Whether the next event of its command is part of the same change, so that both can be folded at once."""
        return False

    def on(self, item: Item) -> "NewEvent":
        return NewEvent(item.kind, item.uid, self)

    def of(self, uid: str, kind: str | None = None) -> "NewEvent":
        return NewEvent(kind or self.kinds[0], uid, self)


class Unknown(Event):
    """An optional event of a later release. It is carried along, and changes nothing."""

    verb = ""
    quiet = True


class NewEvent(NamedTuple):
    kind: str
    uid: str
    event: Event


Deciding = Generator[NewEvent, None, R]
"""A decider at work. Each event it yields is in the state when it resumes; if it raises, none of them is kept."""


class Context(NamedTuple):
    """All that a decider knows of the world."""

    state: State
    actor: str
    now: str
    new_uid: Callable[[], str]
    notify: Callable[[str], None]
    relative: Callable[[str], str] = str
    """A path inside the project as every clone can read it."""
    milestone_here: Callable[[], Milestone | None] = lambda: None
    """The one that the caller's checkout is for."""
    credits: Callable[[Unit, Mapping[str, Any]], str] = lambda unit, report: ""
    """What gsd has to add to the summary of a unit that is finished with this report."""


Decider = Callable[[Context], Deciding[R]]


def event_class(type_name: str) -> type[Event] | None:
    return definition(_CLASSES, type_name)


def every_type() -> set[str]:
    list(domain_modules())  # an event is known once its module is loaded
    return set(_CLASSES)


def class_of(record: Envelope) -> type[Event] | None:
    """Nothing if its type, or its schema, is a later release's."""
    known = event_class(record.type)
    return known if known and record.schema <= known.schema_version else None


def filled(values: Mapping[str, Any]) -> dict[str, Any]:
    """The values that say something, so that a new item's event holds no blanks."""
    return {name: value for name, value in values.items() if value}


def difference(item: Item, values: Mapping[str, Any]) -> dict[str, Any]:
    """The `to` and `was` of an edit, or nothing if it would change nothing. `None` leaves a field alone."""
    wanted = {name: value for name, value in values.items() if value is not None}
    if "details" in wanted:
        wanted["details"] = filled(item.details | wanted["details"])
    to = {name: value for name, value in wanted.items() if value != getattr(item, name) or name in item.overwritten}
    return {"to": to, "was": {name: getattr(item, name) for name in to}} if to else {}


def overwrite(item: Item, to: Mapping[str, Any], was: Mapping[str, Any]) -> None:
    """Set fields, and remember each value that the author could not have seen when replacing it."""
    for name, value in to.items():
        current = getattr(item, name)
        if current == was.get(name, current):
            item.overwritten.pop(name, None)
        elif current != value:
            item.overwritten[name] = current
        setattr(item, name, value)


class Added(Event):
    """An item with a label. Adding it a second time changes nothing, unless it had been removed."""

    verb = "added"
    creates = True
    label: Label
    parent: Uid = ""
    rank: Rank = 0

    def evolve(self, item: Any, record: Envelope) -> None:
        if item.gone:
            self.begin(item, record)

    def begin(self, item: Any, record: Envelope) -> None:
        fields = self.given()
        item.requested_label = item.requested_label or self.label
        fields["label"] = item.label or self.label
        vars(item).update(fields)


class Removed(Event):
    verb = "removed"
    kinds = (*UNITS, *KNOWLEDGE)
    reason: Text = ""
    was: Text = ""
    """The title that the author saw, which shows a rewording made at the same time in another clone."""
    since_format_2 = ("place",)
    place: Text = ""
    """Where the author saw a unit that had moved. One that another clone has moved meanwhile is still wanted."""

    def evolve(self, item: Item, record: Envelope) -> None:
        if not item.moved or self.place == place_of(item.parent, item.requested_label):
            item.gone, item.overwritten = True, filled({"removed": self.was})
