"""What is settled once for the whole project."""

from typing import Literal

from pydantic import TypeAdapter, field_validator

from gsd_journal.domain.core.envelope import Envelope
from gsd_journal.domain.core.event import Context, Deciding, Event
from gsd_journal.domain.core.items import PROJECT, Settings
from gsd_journal.domain.core.state import settings
from gsd_journal.domain.core.values import DocumentPath, Text, Uid
from gsd_journal.domain.records.migration_origin import Origin, command_of


class Initialised(Event):
    verb = "initialised"
    kinds = ("project",)
    creates = True
    irreversible = "There is nothing of yours to undo: the project has only been set up."
    layout: Literal["documented", "nested", "phases"]

    def evolve(self, item: Settings, record: Envelope) -> None:
        if item.gone:  # of two clones that each ran `init`, the first decides
            item.label, item.layout = "PROJECT", self.layout


class Migrated(Event):
    """The other events of its command hold what was brought in."""

    verb = "imported"
    kinds = ("migration",)
    creates = True
    irreversible = "A migration cannot be undone, since the project rests on it. `gsd migrate --help` has the way back."
    source: Text
    folders: dict[Uid, Text] = {}
    reserved: list[Text] = []

    @field_validator("folders")
    @classmethod
    def _inside(cls, folders: dict[str, str]) -> dict[str, str]:
        paths = TypeAdapter(DocumentPath)
        for folder in folders.values():
            paths.validate_python(f"{folder}/any.md")
        return folders

    def evolve(self, item: Origin, record: Envelope) -> None:
        item.label, item.title = "MIGRATION", item.title or self.source
        item.sources = item.sources | {command_of(record.order): self.source}
        item.folders, item.reserved = self.folders | item.folders, sorted({*item.reserved, *self.reserved})


def initialise(context: Context, layout: str | None) -> Deciding[bool]:
    """Set the project up unless it has been, and say whether this did."""
    if context.state.get(PROJECT) is None:
        yield Initialised.model_validate({"layout": layout or "documented"}).of(PROJECT)
        return True
    if layout not in (None, current := settings(context.state).layout):
        context.notify(f"The project keeps its {current} layout: committed files are never moved.")
    return False
