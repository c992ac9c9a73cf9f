"""The envelope around every event."""

from datetime import UTC, datetime
from typing import Any, NamedTuple


class Envelope(NamedTuple):
    type: str
    schema: int
    item: str
    data: dict[str, Any]
    time: str
    actor: str
    command: str
    stream: str
    version: int
    clock: int
    previous: str
    hash: str = ""

    @property
    def kind(self) -> str:
        return self.type.partition(".")[0]

    @property
    def order(self) -> str:
        """Its place in the order in which every clone folds. Wall time is for display only."""
        return f"{self.clock:016d}.{self.stream}.{self.version:012d}"


def timestamp(moment: datetime) -> str:
    """A time as events hold it: UTC to the millisecond, so that the texts sort as the times do."""
    return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
