"""What is settled once for the whole project."""

from typing import Annotated

from gsd_journal.domain.core.envelope import Envelope
from gsd_journal.domain.core.errors import Run
from gsd_journal.domain.core.event import Context, Deciding, Event
from gsd_journal.domain.core.items import PROJECT, Layout, Settings
from gsd_journal.domain.core.state import settings
from gsd_journal.domain.core.values import Check, Text, Uid, document_path
from gsd_journal.domain.records.migration_origin import Origin, command_of


class Initialised(Event):
    verb = "initialised"
    kinds = ("project",)
    creates = True
    irreversible = ("There is nothing of yours to undo: the project has only been set up.",)
    layout: Layout

    def evolve(self, item: Settings, record: Envelope) -> None:
        if item.gone:  # of two clones that each ran `init`, the first decides
            item.label, item.layout = "PROJECT", self.layout


def _holds_documents(folder: str) -> str:
    return document_path(f"{folder}/any.md").removesuffix("/any.md")


class Migrated(Event):
    """The other events of its command hold what was brought in."""

    verb = "imported"
    kinds = ("migration",)
    creates = True
    irreversible = (
        "A migration cannot be undone, since the project rests on it. The way back is in: ",
        Run("gsd migrate --help"),
    )
    source: Text
    folders: dict[Uid, Annotated[Text, Check(_holds_documents)]] = {}
    reserved: list[Text] = []

    def evolve(self, item: Origin, record: Envelope) -> None:
        item.label, item.title = "MIGRATION", item.title or self.source
        item.sources = item.sources | {command_of(record.order): self.source}
        item.folders, item.reserved = self.folders | item.folders, sorted({*item.reserved, *self.reserved})


def initialise(context: Context, layout: Layout | None) -> Deciding[bool]:
    """Set the project up unless it has been, and say whether this did."""
    if context.state.get(PROJECT) is None:
        yield Initialised(layout=layout or "documented").of(PROJECT)
        return True
    if layout not in (None, current := settings(context.state).layout):
        context.notify(f"The project keeps its {current} layout: committed files are never moved.")
    return False
